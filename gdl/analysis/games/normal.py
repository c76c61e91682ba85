"""The normal form: what every profile of pure strategies pays."""

import json
import math
from collections.abc import Callable
from itertools import product

import attrs
import numpy as np

from gdl.analysis.games.problems import NORMAL_FORM_TOO_LARGE
from gdl.analysis.games.tree import ROUNDING, Tree, filled, tree_of
from gdl.diagnostics import Diagnostic, GdlError
from gdl.jit.kernels import kernel
from gdl.model.arrays import Ints, Numbers
from gdl.model.game import GameTree

MOST_PROFILES = 10**6
"""The most strategy profiles that a normal form may have."""
_STEPS_AT_ONCE = 10**8
_LONG = 10**18


@attrs.frozen(kw_only=True, eq=False)
class NormalForm:
    """A pure strategy has an action at each of its player's sets, reachable or not.

    Strategies are numbered with the action at the last set changing fastest, and profiles with the
    last player's strategy changing fastest: `payoffs.reshape(*counts, -1)` has an axis a player.
    """

    game: GameTree
    """The tree that it was made from."""
    sets: tuple[Ints, ...]
    """For each player, the sets where they have a choice; their first set, if they never have."""
    counts: tuple[int, ...]
    """How many strategies each player has."""
    strides: Ints
    """A profile's number is the sum over sets of this times the position of the action."""
    payoffs: Numbers
    """Profiles × players."""
    errors: Numbers
    """A bound on the rounding error of each payoff."""

    def names(self, player: int) -> list[str]:
        """The player's strategies, each as its actions with spaces between; `-` if they never move."""
        offered = [list(map(self.game.action_name, self.game.choices(each))) for each in self.sets[player].tolist()]
        if len(offered) < 2:
            return offered[0] if offered else ["-"]
        return [" ".join(actions) for actions in product(*(map(_one_word, labels) for labels in offered))]

    def actions(self, profiles: Ints, sets: Ints) -> Ints:
        """Profiles × sets: the position of the action that each of those profiles takes at each of those sets."""
        strides = self.strides[sets]
        positions = profiles[:, None] // np.maximum(strides, 1) % np.diff(self.game.choice_start)[sets]
        return np.where(strides > 0, positions, 0)

    def policy(self, profile: int) -> Numbers:
        """The policy that plays the profile with that number."""
        game = self.game
        policy = filled(game, len(game.choice_label))
        (actions,) = self.actions(np.array([profile]), np.arange(len(game.points)))
        policy[game.choice_start[:-1] + actions] = filled(game, 1, 1)
        return policy


def _one_word(label: str) -> str:
    return label if label and not {" ", '"'} & set(label) else json.dumps(label, ensure_ascii=False)


def strategy_counts(game: GameTree) -> list[int]:
    """How many pure strategies each player has."""
    return [_count(game, np.flatnonzero(game.infoset_player == player)) for player in range(len(game.players))]


def _count(game: GameTree, sets: Ints) -> int:
    widths, times = np.unique(np.diff(game.choice_start)[sets], return_counts=True)
    return math.prod(map(pow, widths.tolist(), times.tolist()))


def size_refusal(game: GameTree, limit: int) -> Diagnostic | None:
    """The error, with the count, for a game that has more than `limit` profiles."""
    counts = strategy_counts(game)
    if (profiles := math.prod(counts)) <= limit:
        return None
    shape = f" ({' × '.join(map(_show_count, counts))})" if 1 < len(counts) <= 6 and profiles < _LONG else ""
    message = f"the normal form has {_show_count(profiles)} strategy profiles{shape}, and the limit is {limit:,}"
    return NORMAL_FORM_TOO_LARGE.at(game.span, message, "keep the game as a tree, or make it smaller")


def _show_count(count: int) -> str:
    return f"{count:,}" if count < _LONG else f"about 10^{round(math.log10(count))}"


def normal_form(
    game: GameTree, *, root: int = 0, limit: int = MOST_PROFILES, progress: Callable[[float], None] = lambda share: None
) -> NormalForm:
    """The normal form of a game, or of its subgame at the node `root`. It refuses a game past `limit` profiles."""
    if refusal := size_refusal(game, limit):
        raise GdlError(refusal)
    widths, inside = np.diff(game.choice_start), _sets_below(game, root)
    owned = [inside[game.infoset_player[inside] == player] for player in range(len(game.players))]
    sets = tuple(own[widths[own] > 1] if (widths[own] > 1).any() else own[:1] for own in owned)
    strides, profiles = np.zeros(len(widths), np.int64), 1
    for infoset in np.concatenate(sets)[::-1]:
        strides[infoset], profiles = profiles, profiles * int(widths[infoset])

    payoffs, errors = filled(game, (2, profiles, len(game.players)))
    node_strides = np.append(np.maximum(strides, 1), 1)[np.maximum(game.node_infoset, -1)]
    scratch = np.zeros((game.node_count, 2), np.int64), filled(game, game.node_count, 1)
    rounding, start, budget = 0 if game.is_exact else ROUNDING, 0, _STEPS_AT_ONCE // (1000 if game.is_exact else 1)
    play = _play_profiles.for_work(profiles * min(game.node_count, 100), game.is_exact)
    while start < profiles:
        start = play(tree_of(game), game.payoffs, node_strides, root, rounding, start, budget, scratch, payoffs, errors)
        progress(start / profiles)
    counts = tuple(_count(game, own) for own in sets)
    return NormalForm(game=game, sets=sets, counts=counts, strides=strides, payoffs=payoffs, errors=errors)


def _sets_below(game: GameTree, root: int) -> Ints:
    found, first, last = [], root, root + 1
    while first < last:
        found.append(game.node_infoset[first:last])
        first, last = game.child_start[first], game.child_start[last]
    sets = np.unique(np.concatenate(found))
    return sets[sets >= 0]


@kernel
def _play_profiles(
    tree: Tree,
    paid: Numbers,
    strides: Ints,
    root: int,
    rounding: float,
    profile: int,
    budget: int,
    scratch: tuple[Ints, Numbers],
    payoffs: Numbers,
    errors: Numbers,
) -> int:
    """Fill in profiles from `profile` on, for about `budget` steps, and return the next one."""
    waiting, reach = scratch
    while profile < len(payoffs) and budget > 0:
        waiting[0, 0], waiting[0, 1], count = root, 0, 1
        while count:
            count, budget = count - 1, budget - 1
            node, lotteries = waiting[count, 0], waiting[count, 1]
            first = np.int64(tree.child_start[node])
            width = np.int64(tree.child_start[node + 1]) - first
            if tree.mover[node] >= 0:
                child = first + profile // strides[node] % width
                waiting[count, 0], reach[child] = child, reach[node]
                count += 1
            elif width:
                for child in range(first, first + width):
                    waiting[count, 0], waiting[count, 1] = child, lotteries + 1
                    reach[child] = reach[node] * tree.probability[child]
                    count += 1
            else:
                for player in range(paid.shape[1]):
                    term = reach[node] * paid[node, player]
                    payoffs[profile, player] += term
                    if rounding:
                        errors[profile, player] += rounding * abs(term) * (1 + lotteries)
                        errors[profile, player] += rounding * abs(payoffs[profile, player]) * (lotteries > 0)
        profile += 1
    return profile

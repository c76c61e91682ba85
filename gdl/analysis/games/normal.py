"""The normal form: what every profile of pure strategies pays."""

import json
import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import attrs
import numpy as np

from gdl.analysis.games.problems import NORMAL_FORM_TOO_LARGE
from gdl.analysis.games.strategies import earlier_choices, list_strategies, strategy_counts
from gdl.analysis.games.tree import ROUNDING, Tree, along_plays, filled, tree_of
from gdl.diagnostics import Diagnostic, GdlError
from gdl.jit.kernels import kernel
from gdl.model.arrays import Bools, Ints, Numbers, to_whole_numbers
from gdl.model.game import GameTree

MOST_PROFILES = 10**6
"""The most strategy profiles that a normal form may have."""
_ACTIONS_FOR_A_PROFILE = 50
_STEPS_AT_ONCE = 10**8
_LONG = 10**18
_LIMB = 2**28  # sums of 2**25 numbers below this are exact in floats
Progress = Callable[[float], None]


@attrs.frozen(kw_only=True, eq=False)
class NormalForm:
    """A full strategy has an action at each of its player's sets; a reduced one, at those that it can reach.

    Strategies are numbered with the action at the last set changing fastest, and profiles with the
    last player's strategy changing fastest: `payoffs.reshape(*counts, -1)` has an axis a player.
    """

    game: GameTree
    """The tree that it was made from."""
    root: int
    """The node at which play starts."""
    sets: tuple[Ints, ...]
    """For each player, the sets where they have a choice; their first set, if they never have."""
    strategies: tuple[Ints, ...]
    """For each player, strategies × `sets`: the position of the action, or -1 where a reduced strategy has none."""
    payoffs: Numbers
    """Profiles × players."""
    errors: Numbers
    """A bound on the rounding error of each payoff."""

    @property
    def counts(self) -> tuple[int, ...]:
        """How many strategies each player has."""
        return tuple(map(len, self.strategies))

    def names(self, player: int) -> list[str]:
        """The player's strategies, each as its actions with spaces between: `*` for none, `-` if they never move."""
        offered = [list(map(self.game.action_name, self.game.choices(each))) for each in self.sets[player].tolist()]
        if len(offered) < 2:
            return offered[0] if offered else ["-"]
        words = [list(map(_one_word, labels)) for labels in offered]
        if self.strategies[player].min() >= 0:
            return list(map(" ".join, product(*words)))
        words = [[*own, "*"] for own in words]
        return [" ".join(map(list.__getitem__, words, actions)) for actions in self.strategies[player].tolist()]

    def played(self, profiles: Ints, player: int) -> Ints:
        """The player's strategy in each of those profiles."""
        return np.asarray(profiles // math.prod(self.counts[player + 1 :]) % self.counts[player])

    def actions(self, profiles: Ints) -> Ints:
        """Profiles × the game's sets: the position of the action, or -1 where a reduced strategy has none."""
        actions = np.zeros((len(profiles), len(self.game.points)), self.strategies[0].dtype)
        for player, sets in enumerate(self.sets):
            actions[:, sets] = self.strategies[player][self.played(profiles, player)]
        return actions

    def policy(self, profile: int) -> Numbers:
        """The policy that plays the profile with that number, and the first action where it has none."""
        return pure_policy(self.game, self.actions(np.array([profile]))[0])

    def reached(self, profiles: Ints) -> Bools:
        """Profiles × the game's sets: whether play may get there."""
        reached = np.zeros((len(profiles), len(self.game.points)), bool)
        tree = tree_of(self.game)._replace(probability=(self.game.node_probability > 0).astype(float))
        _play(self, tree, np.zeros((self.game.node_count, 0)), profiles, reached=reached)
        return reached

    def whole_payoffs(self, profiles: Ints) -> tuple[Numbers, int]:
        """The exact payoffs of those profiles, also in a game of floats: Python integers, and their denominator."""
        game = self.game.exact()
        paid = game.payoffs
        if (game.node_infoset == game.CHANCE).any():
            chances = np.where(np.arange(game.node_count) > self.root, game.node_probability, filled(game, 1, 1))
            paid = paid * along_plays(game, np.multiply, chances)[:, None]
        wholes, denominator = to_whole_numbers(paid)
        tree = tree_of(self.game)._replace(probability=np.ones(game.node_count))
        # Sums of long integers go through the compiled loop, a few digits at a time.
        signs, sizes = np.sign(wholes), abs(wholes)
        totals, unit = np.zeros((len(profiles), len(game.players)), object), 1
        while sizes.any():
            sums, _ = _play(self, tree, (signs * (sizes % _LIMB)).astype(float), profiles)
            totals += unit * sums.astype(np.int64).astype(object)
            sizes, unit = sizes // _LIMB, unit * _LIMB
        return totals, denominator


def pure_policy(game: GameTree, actions: Ints) -> Numbers:
    """The policy that takes the action with that position at each set, and the first for -1."""
    policy = filled(game, len(game.choice_label))
    policy[game.choice_start[:-1] + np.maximum(actions, 0)] = filled(game, 1, 1)
    return policy


def _one_word(label: str) -> str:
    is_plain = label not in ("", "*") and not {" ", '"'} & set(label)
    return label if is_plain else json.dumps(label, ensure_ascii=False)


def size_refusal(game: GameTree, limit: int, *, reduced: bool = False) -> Diagnostic | None:
    """The error, with the count, for a game that has more than `limit` profiles."""
    counts = strategy_counts(game, reduced=reduced)
    subject, fix = f"the {'reduced ' * reduced}normal form", "keep the game as a tree, or make it smaller"
    if (profiles := math.prod(counts)) > limit:
        shape = f" ({' × '.join(map(_show_count, counts))})" if 1 < len(counts) <= 6 and profiles < _LONG else ""
        message = f"{subject} has {_show_count(profiles)} strategy profiles{shape}, and the limit is {limit:,}"
        return NORMAL_FORM_TOO_LARGE.at(game.span, message, fix)
    choosing = game.infoset_player[np.diff(game.choice_start) > 1]
    actions, most = int(np.array(counts)[choosing].sum()), _ACTIONS_FOR_A_PROFILE * max(limit, MOST_PROFILES)
    if actions > most:
        message = f"the strategies of {subject} list {actions:,} actions, and the limit is {most:,}"
        return NORMAL_FORM_TOO_LARGE.at(game.span, message, fix)
    return None


def _show_count(count: int) -> str:
    return f"{count:,}" if count < _LONG else f"about 10^{round(math.log10(count))}"


def normal_form(
    game: GameTree,
    *,
    reduced: bool = False,
    root: int = 0,
    limit: int = MOST_PROFILES,
    progress: Progress = lambda share: None,
) -> NormalForm:
    """The normal form of a game, or the full one of its subgame at the node `root`. It refuses past `limit` profiles.

    With `reduced`, strategies have no action at the sets that they rule out, if recall is perfect.
    """
    reduced = reduced and root == 0
    if refusal := size_refusal(game, limit, reduced=reduced):
        raise GdlError(refusal)
    widths, inside = np.diff(game.choice_start), _sets_below(game, root)
    owned = [inside[game.infoset_player[inside] == player] for player in range(len(game.players))]
    sets = [own[widths[own] > 1] if (widths[own] > 1).any() else own[:1] for own in owned]
    strategies = [list_strategies(game, earlier) for earlier in earlier_choices(game, sets, reduced=reduced)]
    unpaid = filled(game, 0)
    form = NormalForm(game=game, root=root, sets=(*sets,), strategies=(*strategies,), payoffs=unpaid, errors=unpaid)
    payoffs, errors = _play(form, tree_of(game), game.payoffs, np.arange(math.prod(form.counts)), progress=progress)
    return attrs.evolve(form, payoffs=payoffs, errors=errors)


def _sets_below(game: GameTree, root: int) -> Ints:
    found, first, last = [], root, root + 1
    while first < last:
        found.append(game.node_infoset[first:last])
        first, last = game.child_start[first], game.child_start[last]
    sets = np.unique(np.concatenate(found))
    return sets[sets >= 0]


class _Plays(NamedTuple):
    """At a set, a strategy takes the action `actions[set_start[set] + strategy]`."""

    root: int
    profiles: Ints
    counts: Ints
    node_infoset: Ints
    set_start: Ints
    actions: Ints


def _play(
    form: NormalForm,
    tree: Tree,
    paid: Numbers,
    profiles: Ints,
    *,
    reached: Bools | None = None,
    progress: Progress = lambda share: None,
) -> tuple[Numbers, Numbers]:
    """What each profile gets of each column of `paid`, and a bound on its rounding error."""
    game, is_exact = form.game, paid.dtype == object
    # Sets with one action read the zeros at the start.
    columns = [np.zeros(max(form.counts), np.int8), *(own.ravel("F") for own in form.strategies)]
    set_start, start = np.zeros(len(game.points), np.int64), len(columns[0])
    for sets, own in zip(form.sets, form.strategies, strict=True):
        set_start[sets] = start + len(own) * np.arange(len(sets))
        start += own.size
    plays = _Plays(form.root, profiles, np.array(form.counts), game.node_infoset, set_start, np.concatenate(columns))

    shape = (2, len(profiles), paid.shape[1])
    payoffs, errors = filled(game, shape) if is_exact else np.zeros(shape)
    answers = payoffs, errors, np.zeros((0, 0), bool) if reached is None else reached
    scratch = np.zeros((game.node_count, 2), np.int64), np.ones(game.node_count, paid.dtype), plays.counts.copy()
    rounding, budget = (0, _STEPS_AT_ONCE // 1000) if is_exact else (ROUNDING, _STEPS_AT_ONCE)
    is_chancy = (game.node_infoset == game.CHANCE).any()
    steps = min(game.node_count, 100 if is_chancy else 3 * len(game.points) + 3)
    play, done = _play_profiles.for_work(len(profiles) * steps, is_exact), 0
    while done < len(profiles):
        done = play(tree, paid, plays, rounding, done, budget, scratch, answers)
        progress(done / len(profiles))
    return payoffs, errors


@kernel
def _play_profiles(
    tree: Tree,
    paid: Numbers,
    plays: _Plays,
    rounding: float,
    row: int,
    budget: int,
    scratch: tuple[Ints, Numbers, Ints],
    answers: tuple[Numbers, Numbers, Bools],
) -> int:
    """Fill in the answers from `row` on, for about `budget` steps, and return the next row."""
    waiting, reach, strategy = scratch
    payoffs, errors, reached = answers
    while row < len(payoffs) and budget > 0:
        rest = plays.profiles[row]
        for player in range(len(strategy) - 1, -1, -1):
            rest, strategy[player] = divmod(rest, plays.counts[player])
        waiting[0, 0], waiting[0, 1], count = plays.root, 0, 1
        while count:
            count, budget = count - 1, budget - 1
            node, lotteries = waiting[count, 0], waiting[count, 1]
            first, last = np.int64(tree.child_start[node]), np.int64(tree.child_start[node + 1])
            if tree.mover[node] >= 0:
                infoset = plays.node_infoset[node]
                child = first + plays.actions[plays.set_start[infoset] + strategy[tree.mover[node]]]
                waiting[count, 0], reach[child] = child, reach[node]
                count += 1
                if len(reached) and reach[node] > 0:
                    reached[row, infoset] = True
            elif first < last:
                for child in range(first, last):
                    waiting[count, 0], waiting[count, 1] = child, lotteries + 1
                    reach[child] = reach[node] * tree.probability[child]
                    count += 1
            else:
                for player in range(paid.shape[1]):
                    term = reach[node] * paid[node, player]
                    payoffs[row, player] += term
                    if rounding:
                        errors[row, player] += rounding * abs(term) * (1 + lotteries)
                        errors[row, player] += rounding * abs(payoffs[row, player]) * (lotteries > 0)
        row += 1
    return row

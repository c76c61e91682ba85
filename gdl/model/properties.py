"""Properties of models. `expect`, `gdl info`, the linter and learners all ask the same objects."""

from __future__ import annotations

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import attrs
import numpy as np

from gdl.diagnostics import Note, Span
from gdl.model.arrays import Ints, Numbers
from gdl.model.base import Game, Model
from gdl.model.game import GameTree
from gdl.model.graph import can_end
from gdl.model.markov import MarkovModel
from gdl.model.stochastic import StochasticGame
from gdl.text import listed, show_number


@attrs.frozen
class Witness:
    """The part of a model that shows it lacks a property."""

    text: str
    """What is so, worded to follow "but"."""
    span: Span | None = None
    """Where it is written."""
    notes: tuple[Note, ...] = ()
    """Other places and plays that bear on it."""


@attrs.frozen
class Property:
    """Something that a model has or lacks, for a learner's `needs` and `assumes`."""

    name: str
    """As it is written after `expect`."""
    meaning: str
    """What a learner needs, in words: `perfect recall`, `a zero-sum game`."""
    of: type[Model]
    """The kind of model that can have it."""
    witness: Callable[[Any], Witness | None] = attrs.field(repr=False)
    """Given a model of that kind, None if it has the property, and otherwise a `Witness`."""

    def holds(self, model: Model) -> bool:
        """Whether the model has it."""
        return self.witness(model) is None


BY_NAME: dict[str, Property] = {}
"""The built-in properties."""


def of_model(model: Model) -> dict[str, Witness | None]:
    """Each property of that kind of model, with a witness if the model lacks it."""
    return {name: each.witness(model) for name, each in BY_NAME.items() if isinstance(model, each.of)}


def _property(of: Any, meaning: str) -> Callable[[Callable[[Any], Witness | None]], Property]:
    def declare(witness: Callable[[Any], Witness | None]) -> Property:
        BY_NAME[witness.__name__] = Property(witness.__name__, meaning, of, witness)
        return BY_NAME[witness.__name__]

    return declare


def _two_plays(game: GameTree, text: str, first: int, second: int) -> Witness:
    notes = (
        Note(f"one play: {game.describe_play(first)}", game.place(first)),
        Note(f"the other: {game.describe_play(second)}", game.place(second)),
    )
    return Witness(text, game.place(second), notes)


def _later_nodes(game: GameTree) -> Ints:
    """The decisions that are not the first of their information set."""
    later = game.node_infoset >= 0
    later[game.infoset_node] = False
    return np.flatnonzero(later)


@_property(Game, "perfect information")
def perfect_information(game: GameTree | StochasticGame) -> Witness | None:
    """Every information set is one node. In a stochastic game, no two players have a choice to make at once."""
    if isinstance(game, StochasticGame):
        return _moves_at_once(game)
    later = _later_nodes(game)
    if not len(later):
        return None
    infoset = game.node_infoset[later[0]]
    text = f"{game.players[game.infoset_player[infoset]]} cannot tell two plays apart at `{game.infosets[infoset]}`"
    return _two_plays(game, text, game.infoset_node[infoset], later[0])


def _moves_at_once(game: StochasticGame) -> Witness | None:
    choosers = np.bincount(game.point_state[np.diff(game.choice_start) > 1])
    if not (choosers > 1).any():
        return None
    state = int(np.argmax(choosers > 1))
    movers = listed(game.players[game.point_player[point]] for point in game.decisions(state))
    return Witness(f"several players move at once at `{game.states[state]}`: {movers}", game.place(state))


@_property(Game, "perfect recall")
def perfect_recall(game: GameTree | StochasticGame) -> Witness | None:
    """No player forgets what they knew or did. In a stochastic game, the state is all that there is to know."""
    if isinstance(game, StochasticGame):
        return None
    # By induction, it is enough that a set's nodes agree on their player's last choice.
    later = _later_nodes(game)
    movers = game.infoset_player[game.node_infoset[later]]
    for player in np.unique(movers):
        nodes = later[movers == player]
        firsts = game.infoset_node[game.node_infoset[nodes]]
        last = _last_choices(game, player)
        differ = np.flatnonzero(last[nodes] != last[firsts])
        if len(differ):
            return _forgetting(game, player, firsts[differ[0]], nodes[differ[0]])
    return None


def _last_choices(game: GameTree, player: int) -> Ints:
    """The player's last choice on the way to each node, or -1. Pointer jumping takes log(depth) passes."""
    own = np.append(game.infoset_player[game.choice_point] == player, False)[game.node_choice]
    own[0] = True
    anchor = np.where(own, np.arange(game.node_count), game.parent)
    while not own[anchor].all():
        anchor = anchor[anchor]
    return game.node_choice[anchor]


def _forgetting(game: GameTree, player: int, first: int, second: int) -> Witness:
    def own_choices(node: int) -> list[int]:
        choices = (game.node_choice[step] for step in game.path(node))
        return [c for c in choices if c >= 0 and game.infoset_player[game.choice_point[c]] == player]

    pairs = zip_longest(own_choices(first), own_choices(second))
    choices = [choice for choice in next(pair for pair in pairs if pair[0] != pair[1]) if choice is not None]
    places = [game.infosets[int(game.choice_point[choice])] for choice in choices]
    if len(choices) == 1:
        what = f"whether they have already moved at `{places[0]}`"
    elif places[0] == places[1]:
        what = f"whether they chose `{game.action_name(choices[0])}` or `{game.action_name(choices[1])}`"
    else:
        what = f"whether they were at `{places[0]}` or `{places[1]}`"
    text = f"{game.players[player]}, at `{game.infosets[game.node_infoset[first]]}`, has forgotten {what}"
    return _two_plays(game, text, first, second)


@_property(GameTree, "imperfect recall")
def imperfect_recall(game: GameTree) -> Witness | None:
    """Some player forgets what they knew or did."""
    return Witness("no player ever forgets anything", game.span) if perfect_recall.holds(game) else None


def _tie(game: GameTree, only_partial: bool) -> Witness | None:
    for player, name in enumerate(game.players):
        ends = game.ends[np.argsort(game.payoffs[game.ends, player], kind="stable")]
        equal = game.payoffs[ends[1:]] == game.payoffs[ends[:-1]]
        ties = np.flatnonzero(equal[:, player] & ~(only_partial & equal.all(axis=1)))
        if len(ties):
            first, second = ends[ties[0] : ties[0] + 2]
            text = f"{name} gets {show_number(game.payoffs[first, player])} at two ends"
            if only_partial:
                text += f", where the payoffs of {game.players[np.argmin(equal[ties[0]])]} differ"
            return _two_plays(game, text, first, second)
    return None


@_property(GameTree, "a generic game")
def generic(game: GameTree) -> Witness | None:
    """No player has the same payoff at two ends."""
    return _tie(game, only_partial=False)


@_property(GameTree, "a weakly generic game")
def weakly_generic(game: GameTree) -> Witness | None:
    """Two ends that tie for one player tie for all."""
    return _tie(game, only_partial=True)


def _sums(game: GameTree) -> tuple[Numbers, Numbers]:
    """The sum of the payoffs at each end, and how far rounding can have moved it."""
    payoffs = game.payoffs[game.ends]
    rounding = 0 if game.is_exact else len(game.players) * np.finfo(float).eps
    with np.errstate(over="ignore"):
        return payoffs.sum(axis=1), (rounding * abs(payoffs)).sum(axis=1)


def _step_sums(game: StochasticGame) -> tuple[Numbers, Numbers, float]:
    """The sum of the expected rewards of each row, that of each state's final values, and what rounding may add."""
    final = game.objective.final_values if game.objective.has_final_values else None
    final = np.zeros((len(game.states), 1), game.branch_reward.dtype) if final is None else final
    largest = max(abs(game.branch_reward).max(initial=0), abs(final).max())
    slack = 0 if game.is_exact else 8 * len(game.players) * np.finfo(float).eps * largest
    return game.row_reward.sum(axis=1), final.sum(axis=1), slack


def _step_text(game: StochasticGame, row: int) -> str:
    actions = game.row_name(row)
    return f"at `{game.states[game.row_state[row]]}`" + (f" after {actions}" if actions else "")


def _unbalanced(game: StochasticGame, steps: Any, finals: Any) -> Witness | None:
    """A step or a final value whose sum over the players is not the one given for it."""
    sums, final_sums, slack = _step_sums(game)
    if len(off := np.flatnonzero(abs(sums - steps) > slack)):
        text = f"the rewards sum to {show_number(sums[off[0]], 15)} {_step_text(game, off[0])}"
        return Witness(text, game.place(game.row_state[off[0]]))
    if game.objective.is_finite and len(off := np.flatnonzero(abs(final_sums - finals) > slack)):
        text = f"the final values sum to {show_number(final_sums[off[0]], 15)} at `{game.states[off[0]]}`"
        return Witness(text, game.place(off[0]))
    return None


def _varying_total(game: StochasticGame) -> Witness | None:
    """If the total is K wherever play goes on, a step pays the share of K that ending and discounting take away."""
    sums, final_sums, _ = _step_sums(game)
    if not len(sums):
        return None
    if game.is_terminal.any():
        share = 1 - game.discount + game.discount * game.expected(game.is_terminal.astype(int))
        row = int(np.argmax(share))
        total = sums[row] / share[row] if share[row] else 0
        witness = _unbalanced(game, total * share, total * ~game.is_terminal)
    else:
        row, witness = 0, _unbalanced(game, sums[0], final_sums[0])
    if not witness:
        return None
    other = f", and the rewards to {show_number(sums[row], 15)} {_step_text(game, row)}"
    return attrs.evolve(witness, text=witness.text + other)


@_property(Game, "a zero-sum game")
def zero_sum(game: GameTree | StochasticGame) -> Witness | None:
    """The payoffs at every end sum to 0. In a stochastic game, each step's expected rewards and final values do."""
    if isinstance(game, StochasticGame):
        return _unbalanced(game, 0, 0)
    sums, slack = _sums(game)
    off = np.flatnonzero(abs(sums) > slack)
    if not len(off):
        return None
    end = game.ends[off[0]]
    return Witness(f"the payoffs sum to {show_number(sums[off[0]], 15)} {game.describe_play(end)}", game.place(end))


@_property(Game, "a constant-sum game")
def constant_sum(game: GameTree | StochasticGame) -> Witness | None:
    """The payoffs at every end have the same sum. In a stochastic game, so do the values wherever play goes on."""
    if isinstance(game, StochasticGame):
        return _varying_total(game)
    sums, slack = _sums(game)
    off = np.flatnonzero(abs(sums - sums[0]) > slack + slack[0])
    if not len(off):
        return None
    text = f"the payoffs sum to {show_number(sums[0], 15)} at one end and {show_number(sums[off[0]], 15)} at another"
    return _two_plays(game, text, game.ends[0], game.ends[off[0]])


@_property(GameTree, "payoffs above 0")
def positive_payoffs(game: GameTree) -> Witness | None:
    """Every payoff is above 0."""
    payoffs = game.payoffs[game.ends]
    row, player = np.unravel_index(np.argmin(payoffs), payoffs.shape)
    if payoffs[row, player] > 0:
        return None
    end = game.ends[row]
    text = f"{game.players[player]} gets {show_number(payoffs[row, player])} {game.describe_play(end)}"
    return Witness(text, game.place(end))


@_property(MarkovModel, "a model that can end from every state")
def episodic(mdp: MarkovModel) -> Witness | None:
    """It has a horizon, or can reach a terminal state from every state."""
    stuck = np.flatnonzero(~can_end(mdp))
    if mdp.horizon is not None or not len(stuck):
        return None
    return Witness(f"no terminal state can be reached from `{mdp.states[stuck[0]]}`", mdp.place(stuck[0]))

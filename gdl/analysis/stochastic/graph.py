"""What follows from which steps are possible, whoever chooses them."""

from __future__ import annotations

import numpy as np

from gdl.analysis.mdps import searches
from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.graph import MdpGraph
from gdl.diagnostics import Note
from gdl.model.arrays import Bools, Ints
from gdl.model.mdp import Mdp
from gdl.model.objective import Objective
from gdl.model.properties import Witness
from gdl.model.stochastic import StochasticGame
from gdl.text import listed

MOST_NOTES = 6


def joint_mdp(game: StochasticGame) -> Mdp:
    """The MDP in which one chooser picks the joint action, and each step pays 1. Its choices are the game's rows.

    It shares the game's arrays, and is for questions about the graph and about how long play can last.
    """
    is_step = np.arange(len(game.branch_target)) < game.branch_start[game.row_count]
    return Mdp(
        points=game.states,
        labels=("",),
        choice_start=game.row_start,
        choice_label=np.zeros(game.row_count, np.int32),
        objective=Objective(discount=game.discount, horizon=game.horizon),
        start_state=game.start_state,
        start_probability=game.start_probability,
        branch_start=game.branch_start,
        branch_target=game.branch_target,
        branch_probability=game.branch_probability,
        branch_reward=is_step.astype(int).astype(game.branch_reward.dtype),
        places=game.places,
        span=game.span,
    )


def _graph(game: StochasticGame) -> MdpGraph:
    return MdpGraph(Equations.of(joint_mdp(game).rounded()))


def strong_components(game: StochasticGame) -> tuple[Ints, Ints]:
    """The states in an order for backward induction, and where each component starts in it, and the last one ends.

    Play can go round within a component, and leaves it only for earlier ones. Shared lottery `k` is listed too, under
    its number as a target.
    """
    nodes = _graph(game).equations.with_lotteries_as_states()
    label, order = np.empty(nodes.states, np.int32), np.empty(nodes.states, np.uint32)
    search = searches.components.for_work(10 * nodes.transitions)
    search(nodes.rows, np.ones(nodes.choices, bool), False, label, order)
    return order.astype(np.int64), np.flatnonzero(np.diff(label[order], prepend=-1, append=-1))


def endless_play(game: StochasticGame) -> Witness | None:
    """A loop that the players can stay in for ever; None if play ends with probability 1 whatever they do.

    Discount and horizon play no part.
    """
    label, inside = _graph(game).end_components()
    return _loop(game, "play can go on for ever", label, inside) if inside.any() else None


def cycle(game: StochasticGame) -> Witness | None:
    """A way by which play may come back to a state, or None if there is none."""
    graph = _graph(game)
    returns_at_once = game.branch_target[: game.branch_start[game.row_count]] == np.repeat(
        game.row_state, graph.equations.lengths
    )
    if not returns_at_once.any() and graph.acyclic_order() is not None:
        return None
    label = graph.components()
    start, target, _, _ = game.compact_outcomes()
    returns = label[target] == np.repeat(label[game.row_state], np.diff(start[: game.row_count + 1]))
    return _loop(game, "play can come back to a state", label, np.logical_or.reduceat(returns, start[:-1]))


def _loop(game: StochasticGame, claim: str, label: Ints, inside: Bools) -> Witness:
    """Follow rows in the mask `inside`, among the states of one label, until a state comes again."""
    state = int(game.row_state[inside.argmax()])
    taken: dict[int, int] = {}
    while state not in taken:
        taken[state] = next(row for row in game.rows(state) if inside[row])
        targets = game.lottery(taken[state])[0]
        state = int(targets[label[targets] == label[state]].min())
    states = list(taken)
    states = states[states.index(state) :]
    notes = tuple(
        Note(f"at `{game.states[each]}`: {game.row_name(taken[each]) or 'nobody moves'}", game.place(each))
        for each in states[:MOST_NOTES]
    )
    names = listed((f"`{game.states[each]}`" for each in states), MOST_NOTES)
    return Witness(f"{claim}, in the loop through {names}", game.place(state), notes)

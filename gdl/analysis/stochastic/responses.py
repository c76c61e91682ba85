"""With the others' policies fixed, a player faces an MDP. Its solver gives the values, and proves their bounds."""

from __future__ import annotations

from typing import Any, NamedTuple

import attrs
import numpy as np

from gdl.analysis.mdps.equations import Equations
from gdl.analysis.mdps.methods import Goal, Guess, Method, Start
from gdl.analysis.mdps.solution import Solution
from gdl.analysis.mdps.values import optimal_values
from gdl.analysis.policies import read_policies, read_policy
from gdl.analysis.stochastic.sweeps import swept_values
from gdl.model.arrays import Bools, Numbers, items_of
from gdl.model.mdp import Mdp
from gdl.model.stochastic import StochasticGame

NO_MOVE = "-"
TOLERANCE = 1e-11


class StateValues(NamedTuple):
    """What a policy earns from each state. With a horizon, that is at stage 0."""

    values: Numbers
    """States × players."""
    error_bound: Any
    """How far any of them can be from the truth."""


def response_mdp(game: StochasticGame, policy: Any, player: int) -> Mdp:
    """The MDP that a player faces if the others follow the policy, which may leave that player out.

    It has the game's states. Where the player has no decision, its one action is `-`.
    """
    return facing(game, read_policy(game, policy, apart_from=player), game.point_player == player, merged=True)[player]


def chain(game: StochasticGame, policy: Any) -> list[Mdp]:
    """The Markov chain of a policy, with the rewards of each player in turn: MDPs whose one action is `-`."""
    return facing(game, read_policy(game, policy), np.zeros(len(game.points), bool), merged=True)


def facing(game: StochasticGame, policy: Numbers, kept: Bools, *, merged: bool = False) -> list[Mdp]:
    """For each player's rewards, the MDP in which only the `kept` decisions, at most one in a state, are made."""
    choice_start, branches = game.mixed_rows(policy, kept, merged=merged)
    label = np.full(choice_start[-1], len(game.labels))
    label[items_of(choice_start, game.point_state[kept])] = game.choice_label[kept[game.choice_point]]
    final = game.objective.final_values
    return [
        Mdp(
            points=game.states,
            labels=(*game.labels, NO_MOVE),
            choice_start=choice_start,
            choice_label=label,
            objective=attrs.evolve(game.objective, final_values=None if final is None else final[:, player]),
            start_state=game.start_state,
            start_probability=game.start_probability,
            branch_start=branches.start,
            branch_target=branches.target,
            branch_probability=branches.probability,
            branch_reward=branches.reward[:, player],
            places=game.places,
            span=game.span,
        )
        for player in range(len(game.players))
    ]


def state_values(game: StochasticGame, policy: Any) -> StateValues:
    """Each player's expected discounted sum of rewards from each state, if all follow the policy."""
    chains = facing(game, read_policy(game, policy), np.zeros(len(game.points), bool))
    solutions = [optimal_values(each, tolerance=TOLERANCE) for each in chains]
    values = np.column_stack([solution.values for solution in solutions])
    return StateValues(values, max(solution.error_bound for solution in solutions))


def q_values(game: StochasticGame, policy: Numbers, values: Numbers) -> Numbers:
    """For each choice, what its mover gets if the others follow the policy and the next state is worth `values`."""
    returns = game.row_reward + game.discount * game.expected(values)
    found = np.zeros(len(policy) + 1, returns.dtype)  # the last is that of `NO_CHOICE`
    for player in range(len(game.players)):
        np.add.at(found, game.row_choice[:, player], game.row_probability(policy, player) * returns[:, player])
    return found[:-1]


def response_policy(game: StochasticGame, policy: Numbers, player: int, response: Numbers) -> Numbers:
    """`policy`, with the player's part replaced by `response`, which is over the choices of their `response_mdp`."""
    own = game.point_player == player
    counts = (~game.is_terminal).astype(np.int64)
    counts[game.point_state[own]] = np.diff(game.choice_start)[own]
    joined = policy.copy()
    joined[own[game.choice_point]] = response[np.repeat(game.points_of(player) >= 0, counts)]
    return joined


@attrs.frozen
class _From(Method):
    """Policy iteration from values that are thought to be near the optimum's."""

    values: Numbers

    def guess(self, eq: Equations, goal: Goal, start: Start | None, watch: Any) -> Guess:
        if start is None and eq.discount < 1:  # at discount 1 the states have been numbered afresh
            seen = eq.appraise(np.ascontiguousarray(self.values))
            start = Start(seen.values, seen.best, seen.improvement)
        return self.search(eq, goal, start)


def respond(game: StochasticGame, policy: Numbers, player: int, near: Numbers | None = None) -> Solution:
    mdp = facing(game, policy, game.point_player == player)[player]
    return optimal_values(mdp, tolerance=TOLERANCE, method=None if near is None else _From(near))


def start_values(game: StochasticGame, policies: Any, *, responding: bool) -> Numbers:
    """Runs × players: what each earns from the start, by the policy or by a best response to it."""
    batch = read_policies(game, policies)
    firsts: dict[Any, int] = {}  # learners often end in the same place
    twin = [firsts.setdefault(tuple(row) if game.is_exact else row.tobytes(), run) for run, row in enumerate(batch)]
    found = np.empty((len(batch), len(game.players)), game.branch_reward.dtype)
    for run in firsts.values():
        values = swept_values(game, batch[run], responding)
        if values is None and responding:
            values = np.column_stack([respond(game, batch[run], each).values for each in range(len(game.players))])
        elif values is None:
            values = state_values(game, batch[run]).values
        found[run] = game.start_probability @ values[game.start_state]
    return found[twin]

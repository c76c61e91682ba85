"""Equilibria of stochastic games, against sGameSolver and Shapley's iteration. No side's time includes building.

sGameSolver needs Cython 0.29 and `--no-build-isolation`, so the `bench` extra lacks it. Its rows need it.
"""

import contextlib
import io
import signal
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import attrs
import numpy as np
from scipy.optimize import linprog

import gdl
from benchmarks.harness import EXAMPLES, Row, race, seconds
from gdl.model.names import ListedNames

RANDOM_GAMES = ((16, 2, 4), (64, 2, 4), (32, 3, 3), (200, 2, 4))
"""States, players, and actions for each."""
RINGS = (100, 316)
SAMPLED_STATES = 1_000
TOLERANCE = 1e-9
CAP = 10
"""Seconds for each of sGameSolver's methods."""


def rows(random_games: Any = RANDOM_GAMES, rings: Any = RINGS) -> Iterator[Row]:
    if find_spec("sgamesolver"):
        yield from (_random_game(*shape) for shape in random_games)
    yield from map(_pursuit, rings)


def _solve(game: gdl.StochasticGame) -> gdl.Result:
    return gdl.run(attrs.evolve(game), "equilibrium")  # a copy has nothing cached


def _random_game(states: int, players: int, actions: int) -> Row:
    np.NaN = np.nan  # sGameSolver uses this name, which NumPy 2 dropped
    import sgamesolver

    theirs = sgamesolver.SGame.random_game(states, players, actions, seed=0)
    game = _converted(theirs)
    regret = _regret(game, _solve(game).policy.array)
    (ours,) = race(lambda: _solve(game))
    finished = []
    for method in sgamesolver.homotopy.QRE, sgamesolver.homotopy.LogTracing:
        with _at_most(CAP), contextlib.redirect_stdout(io.StringIO()):
            homotopy = method(theirs)
            taken = seconds(homotopy.solver_setup) + seconds(homotopy.solve)
            if homotopy.equilibrium:
                finished.append((taken, method.__name__, homotopy.equilibrium.strategies.ravel()))
    work = f"equilibrium, random game of {states} states, {players} players, {actions} actions"
    if not finished:
        return Row(work, "sGameSolver", ours, CAP, 5, f"regret {regret:.1g}; the peer had no answer after {CAP} s")
    taken, name, weights = min(finished, key=lambda each: each[0])
    remark = f"regret {regret:.1g} against {_regret(game, weights):.1g}"
    return Row(work, f"sGameSolver's {name}", ours, taken, 5, remark)


@contextlib.contextmanager
def _at_most(limit: int) -> Iterator[None]:
    """Leave the block after so many seconds."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(limit)
    with contextlib.suppress(KeyboardInterrupt):
        yield
    signal.alarm(0)


def _converted(theirs: Any) -> gdl.StochasticGame:
    states, players, actions = theirs.num_states, theirs.num_players, int(theirs.num_actions_max)
    count = states * actions**players
    return gdl.StochasticGame(
        players=tuple(theirs.player_labels),
        states=ListedNames(theirs.state_labels),
        labels=tuple(map(str, range(actions))),
        point_start=np.arange(states + 1) * players,
        point_player=np.tile(np.arange(players), states),
        choice_start=np.arange(states * players + 1) * actions,
        choice_label=np.tile(np.arange(actions), states * players),
        row_start=np.arange(states + 1) * actions**players,
        objective=gdl.Objective(discount=float(theirs.delta[0])),
        start_state=[0],
        start_probability=[1.0],
        branch_start=np.arange(count + 1) * states,
        branch_target=np.tile(np.arange(states), count),
        branch_probability=theirs.phi.ravel(),
        branch_reward=np.repeat(np.moveaxis(theirs.u, 1, -1).reshape(count, players), states, axis=0),
    )


def _regret(game: gdl.StochasticGame, weights: Any) -> float:
    """The most that any player gains from any state."""
    policy = weights / np.bincount(game.choice_point, weights)[game.choice_point]
    return float(gdl.analysis.deviations(game, [policy])[0].gains.max())


def _pursuit(size: int) -> Row:
    game = gdl.load(EXAMPLES / "pursuit.game", size=size)
    result = _solve(game)
    (ours,) = race(lambda: _solve(game), rounds=3)
    values = result.values.array[:, 0]
    contested = np.flatnonzero(np.diff(game.point_start) == 2)
    sample = np.random.default_rng(0).choice(contested, min(SAMPLED_STATES, len(contested)), replace=False)
    returns = game.row_reward[:, 0] + game.discount * game.expected(values)
    found: list[float] = []
    taken = seconds(lambda: found.extend(_value(returns[game.rows(state)].reshape(5, 3)) for state in sample))
    assert abs(found - values[sample]).max() < 1e-6
    # From values of 0, the error falls by the discount in each sweep.
    sweeps = int(np.log(TOLERANCE) / np.log(game.discount)) + 1
    theirs = taken * len(contested) / len(sample) * sweeps
    remark = f"peer scaled from {len(sample):,} programs to {sweeps} sweeps; our bound {result.error_bound:.1g}"
    work = f"equilibrium, pursuit, {len(game.states):,} states"
    return Row(work, "Shapley's iteration with linprog", ours, theirs, 100, remark)


def _value(paid: Any) -> float:
    """The greatest v that some mixture of the rows earns against every column."""
    height, width = paid.shape
    goal, against = np.append(np.zeros(height), -1), np.column_stack([-paid.T, np.ones(width)])
    bounds = [(0, None)] * height + [(None, None)]
    return float(-linprog(goal, against, np.zeros(width), [1 + goal], [1], bounds).fun)

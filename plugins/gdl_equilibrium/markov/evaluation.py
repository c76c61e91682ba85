"""`evaluate` in a stochastic game."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

import gdl
from gdl_equilibrium.cutting import Room, brief
from gdl_equilibrium.markov.equilibrium import check
from gdl_equilibrium.markov.parts import Array
from gdl_equilibrium.markov.results import Stages, as_numbers, described, start_mean
from gdl_equilibrium.wording import FAILURES

ROUNDING = 1e-12


def evaluate(game: gdl.StochasticGame, policy: Array, tolerance: float, context: gdl.Context) -> gdl.Result:
    """A gain of up to `tolerance` does not count, nor does one that rounding can explain."""
    stages = check(game, [policy], context)
    if game.is_exact:
        allowed = np.full(len(game.players), Fraction(str(tolerance)))
    else:
        allowed = np.maximum(tolerance, 2 * stages[0].error_bound + ROUNDING * abs(stages[0].values).max(axis=0))
    gains = as_numbers(game, start_mean(game, stages[0].gains))
    deviations = {}
    if (deviators := gains > allowed).any():
        deviations["nash"] = _deviation(game, stages, deviators, on_path=True)
    if (deviators := np.any([stage.gains > allowed for stage in stages], axis=(0, 1))).any():
        deviations["subgame_perfect"] = _deviation(game, stages, deviators, on_path=False)
    best = [_best_choices(game, stage, allowed) for stage in stages]
    extra: dict[str, Any] = {kind: kind not in deviations for kind in ("nash", "subgame_perfect")}
    extra |= {"gains": gains.tolist(), "deviations": deviations, "best_responses": _responses(game, stages[0], best[0])}
    if game.objective.is_finite:
        extra["best_responses_by_stage"] = [_responses(game, *pair) for pair in zip(stages, best, strict=True)]
    extra["long_run"] = _long_run(game, policy)
    notes = ["This is a Nash equilibrium, and subgame perfect."]
    if kind := next(iter(deviations), None):
        notes = [FAILURES[kind], deviations[kind]["reason"]]
    tables = [brief(_gains_table, game, stages, best, gains)] if "nash" in deviations else []
    return gdl.Result(**described(game, stages, notes, **extra), error_bound=stages[0].error_bound, tables=tables)


def _long_run(game: gdl.StochasticGame, policy: Array) -> gdl.ByState:
    """Where play ends up: its distribution over states in the long run, or at the horizon."""
    chain = gdl.analysis.chain(game, policy)[0]
    shares = gdl.analysis.state_occupancy(chain, chain.uniform_policy()).long_run
    title = "at the horizon" if game.objective.is_finite else "long-run share"
    return gdl.ByState(game, as_numbers(game, shares), title=title, column="long_run")


def _best_choices(game: gdl.StochasticGame, stage: gdl.analysis.Deviations, allowed: Array) -> Array:
    """For each decision, the choice of a best response: the policy's own likeliest, if that is as good as any."""
    q, firsts = stage.best_q_values, game.choice_start[:-1]
    is_best = q >= np.maximum.reduceat(q, firsts)[game.choice_point] - allowed[game.choice_player]
    return np.asarray(np.lexsort((-stage.policy.astype(float), ~is_best, game.choice_point))[firsts])


def _responses(game: gdl.StochasticGame, stage: gdl.analysis.Deviations, best: Array) -> dict[str, gdl.ByChoice]:
    response = as_numbers(game, np.bincount(best, minlength=len(stage.policy)).astype(stage.policy.dtype))
    counts = stage.possible[game.point_state]
    return {
        name: gdl.ByChoice(game, response, np.flatnonzero(counts & (game.point_player == player)))
        for player, name in enumerate(game.players)
    }


def _gains_table(game: gdl.StochasticGame, stages: Stages, best: list[Array], gains: Array, room: Room) -> gdl.Table:
    rows = []
    for player, name in enumerate(game.players):
        words: list[str] = []
        total = 0
        for number, (stage, choices) in enumerate(zip(stages, best, strict=True)):
            counts = (game.point_player == player) & stage.possible[game.point_state]
            changed = np.flatnonzero(counts & (stage.policy[choices] != 1))
            total += len(changed)
            for point in changed[: room.items(room.rows) - len(words)]:
                state = game.states[game.point_state.item(point)]
                words.append(f"{state}{_when(game, number)}: {game.action_name(choices[point])}")
        rows.append([name, gains[player], room.some(words, total=total) or "nothing"])
    return gdl.Table(["player", "gain", "a best response changes"], rows)


def _when(game: gdl.StochasticGame, stage: int) -> str:
    return f" in stage {stage}" if game.objective.is_finite else ""


def _reached(game: gdl.StochasticGame, stages: Stages) -> Iterator[Array]:
    """For each stage, the states in which play by the policy may be."""
    chain = gdl.analysis.chain(game, stages[0].policy)[0].rounded()
    if not game.objective.is_finite:
        yield gdl.analysis.reachable(chain)
        return
    start, target, _, _ = chain.compact_outcomes()
    source, states = np.repeat(chain.row_state, np.diff(start)), game.start_state
    for _ in stages:
        reached = np.bincount(states, minlength=len(game.states)) > 0
        yield reached
        states = target[reached[source]]


def _deviation(game: gdl.StochasticGame, stages: Stages, deviators: Array, *, on_path: bool) -> dict[str, Any]:
    """The decision at which one of those players' actions falls shortest.

    On the path, a gain may need other changes later. Somewhere, though, it is enough to change one action.
    """
    found = []
    for stage, counts in zip(stages, _reached(game, stages) if on_path else [s.possible for s in stages], strict=True):
        q = stage.best_q_values if on_path else stage.q_values
        firsts = game.choice_start[:-1]
        gaps = np.maximum.reduceat(q, firsts) - np.add.reduceat(stage.policy * q, firsts)
        gaps = np.where(counts[game.point_state] & deviators[game.point_player], gaps, -1)
        found.append((gaps.max(), int(gaps.argmax()), q))
    number = max(range(len(stages)), key=lambda each: found[each][0])
    _, point, q = found[number]
    stage, choices = stages[number], game.choices(point)
    better = max(choices, key=q.__getitem__)
    played = [f"`{game.action_name(choice)}`" for choice in choices if stage.policy[choice] > 0]
    plan = played[0] if len(played) == 1 else "a mixture"
    state, player = game.point_state.item(point), game.point_player.item(point)
    worth, name = stage.values[state, player], game.players[player]
    digits = next((n for n in range(6, 17) if gdl.show_number(worth, n) != gdl.show_number(q[better], n)), 17)
    reason = (
        f"At `{game.states[state]}`{_when(game, number)}, {name} plays {plan} "
        f"and expects {gdl.show_number(worth, digits)}, but `{game.action_name(better)}` gives "
        f"{gdl.show_number(q[better], digits)}" + (f", with {name}'s best play afterwards." if on_path else ".")
    )
    where = {"state": game.states[state]} | ({"stage": number} if game.objective.is_finite else {})
    one = as_numbers(game, np.ones(1, q.dtype)).item()
    return {
        "player": name,
        **where,
        "better": {game.action_name(better): one},
        "gain": q[better] - worth,
        "reason": reason,
    }

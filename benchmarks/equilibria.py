"""`equilibrium` against Gambit's solvers and a bare call of HiGHS. No side's time includes building the game."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import attrs
import numpy as np
import pygambit
from scipy import optimize

import gdl
from benchmarks.harness import EXAMPLES, Row, capped, race

CAP = 10
"""Seconds for a peer, or 120 times our own time if that is more: a lower cap could not show the target."""
TREES = [
    ("kuhn", {}),
    ("reputation", {}),
    ("reputation", {"markets": 5}),
    ("kuhn3", {}),
    ("first_price", {"top": 12}),
]
ONE_SHOT = [((100, 100), ("lcp", "ipa", "gnm")), ((5,) * 5, ("ipa", "gnm", "logit"))]
# A die each. A bid claims at least so many of a face, with the highest face wild, and must top the last bid.
LIARS_DICE = """game "Liar's dice"
param faces = 6
players P[2]
start uniform seen by P[0] { for a in 1..faces { die(a) ->
  uniform seen by P[1] { for b in 1..faces { die(b) -> turn([a, b], 0, -1) } } } }
node turn(dice, me, last) = P[me] {
  for b in last + 1..2 * faces - 1 { bid(b) -> turn(dice, 1 - me, b) }
  if last >= 0 { liar -> showdown(dice, me, last) }
}
node showdown(dice, caller, last) =
  let stands = sum(d == last % faces + 1 or d == faces for d in dice) > last // faces
  if stands == (caller == 1) then (1, -1) else (-1, 1)
"""


def _solve(game: gdl.GameTree) -> gdl.Result:
    return gdl.run(attrs.evolve(game), "equilibrium")  # a copy has nothing derived from it yet


def _ours(game: gdl.GameTree) -> float:
    """Small games reach compiled code only after some work, as they do in a sweep."""
    race(lambda: _solve(game), rounds=100, budget=3)
    return race(lambda: _solve(game))[0]


def _gambit(method: str, game: pygambit.Game) -> list:
    match method:
        case "lcp":
            return pygambit.nash.lcp_solve(game, rational=False, stop_after=1).equilibria
        case "lp":
            return pygambit.nash.lp_solve(game, rational=False).equilibria
    return getattr(pygambit.nash, f"{method}_solve")(game).equilibria


def _capped(method: str, game: pygambit.Game, cap: float) -> tuple[float, list[float] | None]:
    """Gambit's time and payoffs, from a process that is ended after `cap` seconds. No payoffs if it found nothing."""

    def payoffs(found: list) -> list[float] | None:
        return [float(found[0].payoff(player)) for player in game.players] if found else None

    start = time.perf_counter()
    try:
        return capped(lambda: partial(_gambit, method, game), cap, read=payoffs)
    except EOFError:  # its process died, which counts only for the time that it spent
        return min(time.perf_counter() - start, cap), None


def _as_gambit(game: gdl.GameTree) -> pygambit.Game:
    with tempfile.TemporaryDirectory() as folder:
        gdl.save(game, Path(folder, "game.efg"))
        return pygambit.read_efg(str(Path(folder, "game.efg")))


def _tree_row(work: str, game: gdl.GameTree, method: str, cap: float) -> Row:
    ours = _ours(game)
    theirs, payoffs = _capped(method, _as_gambit(game), max(cap, 120 * ours))
    if payoffs is None:
        remark = f"Gambit had no answer after {theirs:.3g} s"
    else:
        remark = f"payoffs differ by {abs(np.subtract(payoffs, _solve(game).start_value)).max():.1g}"
    return Row(work, f"Gambit `{method}_solve`", ours, theirs, 100, remark)


def _highs_row(work: str, game: gdl.GameTree) -> Row:
    """The peer is given the finished matrices of the same program, and HiGHS's default options."""
    with mock.patch.object(optimize, "linprog", wraps=optimize.linprog) as spy:
        _solve(game)
    program = spy.call_args.kwargs | {"options": None}
    ours, theirs = race(lambda: _solve(game), lambda: optimize.linprog(**program))
    return Row(work, "HiGHS alone", ours, theirs, 1 / 1.5)


def _one_shot_row(shape: tuple[int, ...], methods: tuple[str, ...], seeds: int, cap: float) -> Row:
    """Mean times. Where a method finds nothing, only the time that it spent counts against it."""
    tables = [np.random.default_rng(seed).integers(10**6, size=(len(shape), *shape)) for seed in range(seeds)]
    games = [gdl.GameTree.from_arrays(*table) for table in tables]
    _ours(games[0])
    (ours,) = race(lambda: [_solve(game) for game in games])
    peers = [pygambit.Game.from_arrays(*table) for table in tables]
    runs = {method: [_capped(method, peer, cap) for peer in peers] for method in methods}
    totals = {method: sum(taken for taken, _ in runs[method]) for method in methods}
    best = min(totals, key=totals.__getitem__)
    remark = f"Gambit had no answer for {sum(payoffs is None for _, payoffs in runs[best])}, at {cap:g} s each at most"
    work = f"equilibrium, {seeds} random games of {' × '.join(map(str, shape))}"
    return Row(work, f"Gambit `{best}_solve`", ours / seeds, totals[best] / seeds, 2, remark)


def rows(cap: float = CAP, seeds: int = 12, faces: int = 6) -> Iterator[Row]:
    for name, params in TREES:
        work = ", ".join([f"equilibrium, {name}.game", *(f"{key}={value}" for key, value in params.items())])
        yield _tree_row(work, gdl.load(EXAMPLES / f"{name}.game", **params), "logit", cap)
    leduc = gdl.load(EXAMPLES / "leduc.game")
    yield _highs_row("equilibrium, Leduc poker", leduc)
    yield _tree_row("equilibrium, Leduc poker", leduc, "lp", cap)
    yield _highs_row("equilibrium, Liar's dice", gdl.loads(LIARS_DICE, faces=faces))
    # With six faces, Gambit takes minutes just to read the game.
    yield _tree_row("equilibrium, Liar's dice with four faces", gdl.loads(LIARS_DICE, faces=4), "lp", cap)
    for shape, methods in ONE_SHOT:
        yield _one_shot_row(shape, methods, seeds, cap / 10)

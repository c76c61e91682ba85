"""A fit of EWA, against L-BFGS-B on a NumPy likelihood from the same starts; and how its time grows with the rows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from scipy.optimize import minimize

import gdl
from benchmarks import ewa
from benchmarks.harness import Row, race
from gdl.fitting.candidates import candidates
from gdl.fitting.estimation import Estimation
from gdl.fitting.likelihood import Observations
from gdl.io.plays import write_plays
from gdl.model.plays import Plays

TRUTH = {"phi": 0.9, "rho": 0.7, "delta": 0.3, "precision": 0.02}
ROUNDS = 80
SPREAD = ewa.PAYOFFS.max() - ewa.PAYOFFS.min()


def _starts(plays: Plays) -> list[list[float]]:
    """Those that gdl climbs from. The peer pays nothing to find them."""
    estimation = Estimation.of(candidates(["ewa"], {}, [])[0], Observations.of(plays))
    learners = map(estimation.at, estimation.surface(estimation.likelihood).starts())
    return [[each.phi, each.rho, each.delta, each.precision * SPREAD] for each in learners]


def _by_numpy(experiment: ewa.Experiment, starts: list[list[float]]) -> float:
    def cost(point: list[float]) -> float:
        return -ewa.log_likelihoods(experiment, *point[:3], point[3] / SPREAD).sum()

    bounds = [(0, 1), (0, 1), (0, 1), (0, None)]
    return -min(minimize(cost, start, method="L-BFGS-B", bounds=bounds).fun for start in starts)


def _beside_numpy(sessions: int) -> Row:
    experiment = ewa.simulate(sessions, ROUNDS, **TRUTH)
    plays = ewa.as_plays(experiment)
    starts, fit = _starts(plays), gdl.fit(plays.games[0], plays, "ewa")
    assert abs(fit.log_likelihood - _by_numpy(experiment, starts)) < 1e-3
    ours, theirs = race(lambda: gdl.fit(plays.games[0], plays, "ewa"), lambda: _by_numpy(experiment, starts))
    remark = f"{len(starts)} starts; gdl's time includes choosing them, and the standard errors"
    return Row(f"fit ewa, {fit.observations:,} choices", "NumPy over subjects", ours, theirs, 10, remark)


def _growth(rows: int) -> Row:
    """From a CSV file, so that reading counts too."""
    with tempfile.TemporaryDirectory() as folder:
        jobs = []
        for size in rows, rows // 10:
            plays = ewa.as_plays(ewa.simulate(round(size / ROUNDS / ewa.ROOM), ROUNDS, **TRUTH))
            write_plays(plays, path := Path(folder, f"{size}.csv"))
            jobs.append(lambda game=plays.games[0], path=path: gdl.fit(game, path, "ewa"))
        for job in jobs:
            assert all(abs(each["value"] - TRUTH[name]) < 5 * each["se"] for name, each in job().estimates.items())
        large, small = race(*jobs, budget=20)
    return Row(f"fit ewa to a file of {rows:,} rows", "10 × a tenth of the rows", large, 10 * small, 0.8)


def rows(sessions: int = 6, most_rows: int = 1_000_000) -> Iterator[Row]:
    yield _beside_numpy(sessions)
    yield _growth(most_rows)

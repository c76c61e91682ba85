"""Whole processes, and the output for a million states."""

import sys
import tempfile
from pathlib import Path

import gdl
from benchmarks.harness import EXAMPLES, GDL, Row, make_bytecode, process, race

QUANTECON_SCRIPT = """
import numpy as np
from quantecon.markov import DiscreteDP

rewards = np.array([[-5.5, 5], [78, 5], [0, 0]])
moves = np.array([[[0.3, 0.7, 0], [1, 0, 0]], [[0, 0.2, 0.8], [1, 0, 0]], [[0, 0, 1], [0, 0, 1]]])
values = DiscreteDP(rewards, moves, 0.8).solve().v
assert np.allclose(values, [2325 / 38, 650 / 7, 0])
"""


def processes(work, ours, peer, theirs, target):
    jobs = process(GDL, *ours), process(sys.executable, "-c", theirs)
    race(*jobs, rounds=1)
    return Row(work, peer, *race(*jobs, rounds=9), target)


def outputs():
    mdp = gdl.load(EXAMPLES / "slippery_grid.game", size=1000)
    result = gdl.run(mdp, "bellman")
    with tempfile.TemporaryDirectory() as folder:
        jobs = {
            "the printed table": lambda: repr(result),
            "Parquet": lambda: result.save(Path(folder, "grid.parquet")),
            "JSON": lambda: result.save(Path(folder, "grid.json")),
            "CSV": lambda: result.save(Path(folder, "grid.csv")),
        }
        # One round: a second would find the states' names already made.
        *times, solve = race(*jobs.values(), lambda: gdl.run(mdp, "bellman"), rounds=1)
    for work, time in zip(jobs, times, strict=True):
        yield Row(f"{work} for a million states", "the solve", time, solve, 1)


def rows():
    make_bytecode()
    solve, learn = ["run", EXAMPLES / "environment1.game"], ["run", EXAMPLES / "chain_store.game"]
    yield processes("`gdl run environment1.game`", solve, "a QuantEcon script", QUANTECON_SCRIPT, 4)
    yield processes("`gdl run chain_store.game`", learn, "`import numba`", "import numba", 1 / 3)
    yield from outputs()

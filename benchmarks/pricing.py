"""The pricing runs of Calvano and others, beside a Numba loop that is written for that one model."""

import math
import runpy
from collections.abc import Iterator

import numba
import numpy as np

import gdl
from benchmarks.harness import EXAMPLES, Row, race
from gdl.learning.runner import available_cores

RUNS = 96
PRICES, DISCOUNT, STEP, BETA, PATIENCE = 15, 0.95, 0.15, 4e-6, 100_000


def profits() -> np.ndarray:
    """Own price × the rival's."""
    nash, monopoly = 1.472927, 1.924981
    price = np.linspace(nash - (monopoly - nash) / 10, monopoly + (monopoly - nash) / 10, PRICES)
    appeal = np.exp((2 - price) / 0.25)
    return ((price - 1) * appeal)[:, None] / (appeal[:, None] + appeal + 1)


@numba.njit
def settled_profit(profit, seed):
    """Like the plugin, it notes each state's greedy price, and lets exploration fall by a product."""
    np.random.seed(seed)
    values = np.empty((2, PRICES * PRICES, PRICES))
    values[:] = profit.sum(axis=1) / PRICES / (1 - DISCOUNT)
    greedy = np.full((2, PRICES * PRICES), values[0, 0].argmax())
    state, exploring, decay, quiet = np.random.randint(PRICES * PRICES), 1.0, math.exp(-BETA), 0
    prices = np.zeros(2, np.int64)
    while quiet < PATIENCE:
        for firm in range(2):
            mark = np.random.random()
            prices[firm] = int(mark / exploring * PRICES) if mark < exploring else greedy[firm, state]
        following, quiet = prices[0] * PRICES + prices[1], quiet + 1
        for firm in range(2):
            own, best = prices[firm], greedy[firm, state]
            target = profit[own, prices[1 - firm]] + DISCOUNT * values[firm, following, greedy[firm, following]]
            change = STEP * (target - values[firm, state, own])
            values[firm, state, own] += change
            if change < 0 if own == best else values[firm, state, own] >= values[firm, state, best]:
                greedy[firm, state] = values[firm, state].argmax()
                quiet = quiet if greedy[firm, state] == best else 0
        state, exploring = following, exploring * decay
    total = 0.0
    for _ in range(1000):
        first, second = greedy[0, state], greedy[1, state]
        state, total = first * PRICES + second, total + profit[first, second] + profit[second, first]
    return total / 2000


@numba.njit(parallel=True)
def by_hand(profit, runs):
    found = np.empty(runs)
    for run in numba.prange(runs):
        found[run] = settled_profit(profit, run)
    return found


def rows(runs: int = RUNS) -> Iterator[Row]:
    game, jobs = gdl.load(EXAMPLES / "pricing.game"), available_cores()
    learner = runpy.run_path(str(EXAMPLES / "gdl-calvano" / "gdl_calvano.py"))["Calvano"]
    numba.set_num_threads(jobs)
    found = {}

    def ours(runs: int = runs) -> None:
        found["ours"] = gdl.run(game, learner, runs=runs, seed=1, jobs=jobs).each_run["profit"]

    def theirs(runs: int = runs) -> None:
        found["theirs"] = by_hand(profits(), runs)

    ours(1), theirs(1)
    times = race(ours, theirs, rounds=3)
    error = math.sqrt((found["ours"].var() + found["theirs"].var()) / runs)
    assert abs(found["ours"].mean() - found["theirs"].mean()) < 4 * error
    remark = "both note the greedy prices; gdl also notes the runner-up, and solves each run for `nash_conv`"
    yield Row(f"`pricing.game`, {runs} runs until play settles", "a Numba loop for that model", *times, 2, remark)

"""Episodes under a fixed policy, in batches whose random numbers do not depend on the threads."""

from __future__ import annotations

import math
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_bellman.arrays import NO_CHOICE as NONE
from gdl_bellman.arrays import Array


def for_kernel(array: Array) -> Array:
    view = array.view(np.uint32 if array.dtype == np.int32 else array.dtype)
    view.flags.writeable = False
    return view


SHOWN_STEPS = 30
TRACED_STEPS = 10_000
KEPT_EPISODES = 10_000_000
PLAIN_STEPS = 30_000
"""Steps taken in plain Python before compiling pays. Both forms draw the same numbers."""
STRIDE = 20_000_000
"""Outcomes looked at between two checks for Ctrl-C."""


@attrs.define
class Moments:
    count: int = 0
    mean: float = 0
    squares: float = 0

    def add(self, numbers: Array) -> None:
        mean, total = float(numbers.mean()), self.count + len(numbers)
        step = mean - self.mean
        self.squares += float(((numbers - mean) ** 2).sum()) + step * step * self.count * len(numbers) / total
        self.count, self.mean = total, self.mean + step * (len(numbers) / total)

    def estimate(self) -> dict[str, float]:
        error = math.sqrt(self.squares / (self.count - 1) / self.count) if self.count > 1 else math.nan
        return {"mean": self.mean, "se": error}


@attrs.define
class Sample:
    returns: Moments = attrs.Factory(Moments)
    lengths: Moments = attrs.Factory(Moments)
    cut: int = 0
    idle: int = 0
    each: dict[str, Array] = attrs.Factory(dict)
    traces: list[Array] = attrs.Factory(list)
    """For each episode, a row of choice and outcome for each step."""


Batch = tuple[Array, Array, Array, Array]
"""Each episode's return, length, last state and trace."""


@attrs.define
class Sampler:
    mdp: gdl.Mdp
    weights: Array
    plan: Array | None
    stops: Array
    cap: int
    _stopping: threading.Event = attrs.Factory(threading.Event)
    _steps_taken: int = 0

    def sample(self, episodes: int, context: gdl.Context, traced: bool) -> Sample:
        """All the episodes, or after Ctrl-C those of the batches that were done."""
        sample, kept = Sample(), []
        size = min(max(episodes // 64, 16), 65_536)
        firsts, pending = iter(range(0, episodes, size)), deque[Future[Batch]]()
        self._steps_taken = episodes
        with ThreadPoolExecutor(context.jobs) as pool:
            try:
                while sample.returns.count < episodes:
                    while len(pending) < 2 * context.jobs and (first := next(firsts, None)) is not None:
                        random = np.random.default_rng([context.seed, first])
                        pending.append(pool.submit(self._batch, random, min(size, episodes - first), traced))
                    returns, lengths, last, traces = pending.popleft().result()
                    if episodes <= KEPT_EPISODES:
                        kept.append((returns, lengths))
                    if traced:
                        sample.traces += [trace[:length] for trace, length in zip(traces, lengths, strict=True)]
                    sample.cut += int((~self.stops[last]).sum())
                    sample.idle += int((self.stops[last] & ~self.mdp.is_terminal[last]).sum())
                    sample.lengths.add(lengths)
                    sample.returns.add(returns)
                    context.progress(sample.returns.count / episodes)
            except KeyboardInterrupt:
                if not sample.returns.count:
                    raise
            finally:
                self._stopping.set()
        if kept:
            sample.each = dict(zip(("return", "length"), map(np.concatenate, zip(*kept, strict=True)), strict=True))
        return sample

    def _batch(self, random: np.random.Generator, size: int, traced: bool) -> Batch:
        mdp, odds = self.mdp, np.cumsum(self.mdp.start_probability)
        states = mdp.start_state[np.searchsorted(odds[:-1], random.random(size) * odds[-1], "right")]
        batch = np.zeros(size), np.zeros(size, np.int64), states, np.zeros((size, TRACED_STEPS * traced, 2), np.int32)
        arrays = mdp.choice_start, mdp.outcome_start, mdp.outcome_state, mdp.outcome_probability, mdp.outcome_reward
        model = tuple(map(for_kernel, (*arrays, self.weights, self.stops)))
        plan = np.zeros((0, 0), np.int32) if self.plan is None else self.plan
        done, worth = 0, 1.0
        while done < size and not self._stopping.is_set():
            plain = self._steps_taken < PLAIN_STEPS
            play, budget = (_play.python, PLAIN_STEPS) if plain else (_play.compiled, STRIDE)
            done, worth, spent = play(model, plan, float(mdp.discount), self.cap, random, batch, done, worth, budget)
            self._steps_taken += spent // 4
        return batch


def _draw(odds: Array, starts: Array, row: int, random: np.random.Generator) -> int:
    """An item of that row. What rounding leaves over goes to the last that is possible."""
    first, last = int(np.int64(starts[row])), int(np.int64(starts[row + 1]))  # Numba's `int` keeps them unsigned
    if last - first == 1:
        return first
    left, drawn = random.random(), first
    for item in range(first, last):
        if odds[item] > 0:
            left, drawn = left - odds[item], item
            if left < 0:
                break
    return drawn


@gdl.kernel
def _play(
    model: tuple[Any, ...],
    plan: Array,
    discount: float,
    cap: int,
    random: np.random.Generator,
    batch: Batch,
    episode: int,
    worth: float,
    budget: int,
) -> tuple[int, float, int]:
    """Go on from that episode, whose next reward counts for `worth`, until the batch or the budget runs out."""
    choice_start, starts, target, odds, paid, weights, stops = model
    returns, lengths, states, traces = batch
    spent = 0
    while episode < len(returns) and spent < budget:
        state, step = states[episode], lengths[episode]
        if stops[state] or step == cap:
            episode, worth = episode + 1, 1.0
            continue
        choice = int(plan[step, state]) if len(plan) else NONE
        if choice == NONE:
            choice = _draw(weights, choice_start, state, random)
        outcome = _draw(odds, starts, choice, random)
        if step < traces.shape[1]:
            traces[episode, step, 0], traces[episode, step, 1] = choice, outcome
        returns[episode] += worth * paid[outcome]
        states[episode], lengths[episode], worth = target[outcome], step + 1, worth * discount
        spent += 4 + choice - int(choice_start[state]) + outcome - int(starts[choice])
    return episode, worth, spent

"""Dominance of a pure strategy by a mixture, decided in integers."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

import gdl
from gdl_equilibrium.preferences import Array

Mixture = dict[int, Fraction]
_MOST_PROFILES = 10**6
_MOST_WORK = 10**8
_LEAST_WORK = 10**4  # what a linear program costs, however few its payoffs
_MOST_GUESSING = 10**9
_GUESSES = 30


class Mixtures:
    """The search in one normal form. Its work is bounded, and `is_complete` says whether that sufficed."""

    def __init__(self, form: gdl.analysis.NormalForm, progress: Callable[[float], None]) -> None:
        self._form, self._progress, self._work = form, progress, 0
        self.is_complete = True

    @cached_property
    def _whole_payoffs(self) -> Array:
        return self._form.whole_payoffs(np.arange(len(self._form.payoffs)))[0]

    def dominating(
        self, player: int, profiles: Array, weakly: Array, strictly: Array
    ) -> Iterator[tuple[int, Mixture, bool]]:
        """Each dominated row of `profiles`, a mixture of rows that dominates it, and whether it does so strictly.

        `profiles` is the player's strategies × those of the others. The two masks say which rows to try for what.
        """
        suspects = np.flatnonzero(weakly | strictly)
        if len(profiles) < 3 or not len(suspects):
            return
        if profiles.size * len(suspects) <= _MOST_GUESSING:
            payoffs, errors = (each[profiles, player].astype(float) for each in (self._form.payoffs, self._form.errors))
            suspects = _not_shown_best(payoffs, errors, suspects)
        if not len(suspects):
            return
        if len(self._form.payoffs) > _MOST_PROFILES:
            self.is_complete = False
            return
        rows, alike = _distinct(self._whole_payoffs[profiles, player])
        is_suspect = np.isin(np.arange(len(profiles)), suspects)
        for row, strategies in zip(rows, alike, strict=True):
            if not is_suspect[first := strategies[0]]:
                continue
            if self._work > _MOST_WORK:
                self.is_complete = False
                return
            self._work += max(rows.size, _LEAST_WORK)
            self._progress(min(1, self._work / _MOST_WORK))
            mixture, is_strict = _dominator(rows - row, weakly[first], strictly[first])
            if named := {alike[rival][0]: share for rival, share in mixture.items()}:
                yield from ((strategy, named, is_strict) for strategy in strategies)


def _dominator(gains: Array, weakly: bool, strictly: bool) -> tuple[Mixture, bool]:
    weak = gdl.analysis.best_mixture(gains, gains.sum(axis=1)).rows if weakly else {}
    if strictly and (weak or not weakly) and (strict := gdl.analysis.best_mixture(gains).rows):
        return strict, True
    return weak, False


def _distinct(payoffs: Array) -> tuple[Array, list[list[int]]]:
    """The matrix without repeated rows and columns, and the strategies that each of its rows stands for."""
    columns = dict.fromkeys(map(tuple, payoffs.T.tolist()))
    alike = defaultdict(list)
    for strategy, row in enumerate(zip(*columns, strict=True)):
        alike[row].append(strategy)
    return np.array(list(alike), object), list(alike.values())


@np.errstate(all="ignore")
def _not_shown_best(payoffs: Array, errors: Array, suspects: Array) -> Array:
    """Drop the suspects that are the only best reply to some belief, which multiplicative weights look for."""
    gains = payoffs - payoffs.min(axis=0)
    ranges = gains.max(axis=0)
    ranges[ranges == 0] = np.inf
    gains /= ranges
    doubt = 1e-9 + 4 * ((errors + 2**-52 * abs(payoffs)) / ranges).max()
    scores = 8 * gains[suspects]
    for guess in range(_GUESSES):
        beliefs = np.exp(scores - scores.max(axis=1, keepdims=True))
        paid = beliefs / beliefs.sum(axis=1, keepdims=True) @ gains.T
        own = np.arange(len(suspects)), suspects
        lead = paid[own]
        paid[own] = -np.inf
        kept = ~(lead - paid.max(axis=1) > doubt)
        suspects, rivals = suspects[kept], paid.argmax(axis=1)[kept]
        if not len(suspects):
            break
        scores = scores[kept] + 4 / (1 + guess) ** 0.5 * (gains[suspects] - gains[rivals])
    return suspects

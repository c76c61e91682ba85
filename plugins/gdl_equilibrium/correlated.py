"""`correlated`"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import permutations
from typing import Any, NamedTuple

import attrs
import numpy as np

import gdl
from gdl_equilibrium.cutting import Room, brief, first_rows
from gdl_equilibrium.elimination import solve_near
from gdl_equilibrium.preferences import Array
from gdl_equilibrium.wording import Wording, legend

BAD_WEIGHTS = gdl.Problem("COR001", "bad-weights", "`weights` does not have one number for each player.")
UNCHECKED = gdl.Problem("COR002", "no-checked-distribution", "The linear program's answer failed its check.")
PROGRAM_TOO_LARGE = gdl.Problem("COR003", "program-too-large", "The linear program has too many coefficients.")
_MOST_COEFFICIENTS = 10**7
_MOST_EXACT_CELLS = 5 * 10**6
_MOST_PIVOTED_CELLS = 10**4
_MOST_DRAWN, _MOST_PRICED = 500, 250
_TOLERANCE = 1e-9
_DUST = 1e-14  # of probability
_SCALE = 100


def _numbers(given: Any) -> tuple[Fraction, ...]:
    parts = given.strip("()[] ").split(",") if isinstance(given, str) else np.atleast_1d(np.array(given, object))
    return tuple(Fraction(str(each)) for each in parts)


@attrs.frozen
class Correlated(gdl.Learner):
    """The correlated equilibrium with the highest sum of payoffs.

    A mediator draws a profile of strategies and tells each player their own. No one gains by doing otherwise.
    """

    accepts = gdl.GameTree
    source = "Aumann (1974), Subjectivity and correlation in randomized strategies"
    exact = True

    weights: Any = gdl.option(None, "The weight of each player's payoff in the sum: W,W,…", kind=_numbers)
    coarse: bool = gdl.option(False, "Whether players must commit to obey before they are told their strategy")

    def check(self, game: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        if self.weights is not None and len(self.weights) != len(game.players):
            message = (
                f"`weights` needs a number for each of the {len(game.players)} players, and has {len(self.weights)}"
            )
            yield BAD_WEIGHTS.at(None, message, f"give them in the order {', '.join(game.players)}")
        counts = gdl.analysis.strategy_counts(game, reduced=True)
        if refusal := gdl.analysis.size_refusal(game, gdl.analysis.MOST_PROFILES, reduced=True):
            yield refusal
        elif (size := math.prod(counts) * sum(count - 1 for count in counts)) > _MOST_COEFFICIENTS:
            message = f"the linear program has {size:,} coefficients, and the limit is {_MOST_COEFFICIENTS:,}"
            yield PROGRAM_TOO_LARGE.at(game.span, message, "make the game smaller")

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        form = gdl.analysis.normal_form(game, reduced=True)
        weights = np.array(self.weights or [Fraction(1)] * len(game.players))
        incentives = list(_incentives(form, self.coarse))
        payoffs = form.payoffs.astype(float)
        welfare = _centred(payoffs @ (weights / (max(abs(weights)) or 1)).astype(float))
        losses = _losses(incentives, payoffs, form.errors.astype(float))
        for method in ("highs-ds", "highs-ipm"):
            distribution, prices = context.aside(partial(_solve, welfare, losses, method))
            if is_optimal := _is_optimal(welfare, losses, distribution, prices):
                break
        if game.is_exact or not is_optimal:
            guess = _likely_basis(welfare, losses, distribution, prices) if is_optimal else _Basis([], [], [], [])
            distribution = _solve_exactly(form, weights, incentives, guess)
        return _result(form, distribution, self.coarse)


Incentive = tuple[int, Array, Array]
"""A player, the profiles in which they might disobey, and those that they would then play."""


def _incentives(form: gdl.analysis.NormalForm, coarse: bool) -> Iterator[Incentive]:
    for player, count in enumerate(form.counts):
        profiles = np.arange(len(form.payoffs)).reshape(math.prod(form.counts[:player]), count, -1)
        by_strategy = np.moveaxis(profiles, 1, 0).reshape(count, -1)
        if not coarse:
            yield from ((player, told, other) for told, other in permutations(by_strategy, 2))
        elif count > 1:
            yield from ((player, by_strategy.ravel(), np.tile(other, count)) for other in by_strategy)


def _centred(numbers: Array) -> Array:
    """Within ±1 of a median of 0, so that ordinary numbers keep their digits beside a huge one."""
    centred = numbers - np.median(numbers)
    return np.asarray(centred / (abs(centred).max() or 1))


def _losses(incentives: Sequence[Incentive], payoffs: Array, errors: Array) -> Any:
    """Incentives × profiles, sparse: what disobeying costs, with ties as 0 and each row scaled to at most 1."""
    from scipy import sparse

    rows, columns = [np.zeros(0)], [np.zeros(0, int)]
    for player, told, other in incentives:
        loss = payoffs[told, player] - payoffs[other, player]
        loss[abs(loss) <= errors[told, player] + errors[other, player]] = 0
        rows.append(loss / (abs(loss).max() or 1))
        columns.append(told)
    starts = np.cumsum(list(map(len, rows)))
    return sparse.csr_array((np.concatenate(rows), np.concatenate(columns), starts), (len(incentives), len(payoffs)))


def _solve(welfare: Array, losses: Any, method: str) -> tuple[Array, Array]:
    """HiGHS's guess at the distribution, and at the price of each incentive. Zeros if it has none."""
    from scipy.optimize import linprog

    zeros, ones = np.zeros(losses.shape[0]), np.ones((1, len(welfare)))
    tightest = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    # HiGHS's tolerances are absolute, so larger numbers get more digits.
    answer = linprog(-_SCALE * welfare, -losses, zeros, ones, [_SCALE], method=method, options=tightest)
    if not answer.success:
        return np.zeros_like(welfare), zeros
    distribution = np.where(answer.x > _DUST * _SCALE, answer.x, 0)
    return distribution / distribution.sum(), np.maximum(-answer.ineqlin.marginals / _SCALE, 0)


def _is_optimal(welfare: Array, losses: Any, distribution: Array, prices: Array) -> bool:
    """No one gains by disobeying, and by weak duality nothing else is better.

    Each test goes by the sizes of its own terms, so that one huge payoff hides nothing.
    """
    least_loss = np.minimum.reduceat(np.where(losses.data == 0, 1, abs(losses.data)), losses.indptr[:-1])
    is_obeyed = losses @ distribution >= -_TOLERANCE * (abs(losses) @ distribution + least_loss)
    excess = welfare + prices @ losses - welfare @ distribution
    sizes = abs(welfare) + abs(welfare) @ distribution + prices @ abs(losses)
    noise = _TOLERANCE * (sizes + abs(welfare[welfare != 0]).min(initial=1))
    return bool(distribution.any() and is_obeyed.all() and (excess <= noise).all())


class _Basis(NamedTuple):
    drawn: list[int]
    allowed: list[int]
    """The profiles that the prices do not rule out."""
    priced: list[int]
    binding: list[int]
    """The incentives that have no slack."""


def _likely_basis(welfare: Array, losses: Any, distribution: Array, prices: Array) -> _Basis:
    excess = welfare + prices @ losses - welfare @ distribution
    drawn, priced = distribution > 0, prices > 0
    allowed = drawn | ((excess > -_TOLERANCE) & (prices @ abs(losses) > 0))
    binding = priced | ((losses @ distribution < _TOLERANCE) & (abs(losses) @ distribution > 0))
    return _Basis(*(np.flatnonzero(each).tolist() for each in (drawn, allowed, priced, binding)))


def _solve_exactly(
    form: gdl.analysis.NormalForm, weights: Array, incentives: Sequence[Incentive], guess: _Basis
) -> Array:
    cells = len(form.payoffs) * len(incentives)
    if cells > _MOST_EXACT_CELLS:
        raise _too_large(form.game)
    payoffs, _ = form.whole_payoffs(np.arange(len(form.payoffs)))
    losses = np.zeros((len(payoffs), len(incentives) + 1), object)  # a spare column, in case there is no incentive
    for column, (player, told, other) in enumerate(incentives):
        losses[told, column] = payoffs[told, player] - payoffs[other, player]
    unit = math.lcm(*(weight.denominator for weight in weights))
    welfare = payoffs @ np.array([int(weight * unit) for weight in weights], object)
    is_solvable = 0 < len(guess.drawn) <= _MOST_DRAWN and len(guess.priced) <= _MOST_PRICED
    best = _at_basis(welfare, losses, guess) if is_solvable else None
    if not best:
        if (len(guess.allowed) * len(guess.binding) if guess.drawn else cells) > _MOST_PIVOTED_CELLS:
            raise _too_large(form.game)
        worth = welfare - welfare.min() + 1
        best = gdl.analysis.best_mixture(losses, worth, rows=guess.allowed, columns=guess.binding).rows
    distribution = np.zeros(len(payoffs), form.payoffs.dtype)
    distribution[list(best)] = list(best.values())
    return distribution


def _at_basis(welfare: Array, losses: Array, basis: _Basis) -> dict[int, Fraction] | None:
    """Profile → probability, from the basis's equations, if fractions confirm that it is obeyed and the best."""
    drawn, allowed, priced, binding = basis
    sums = np.vstack([np.ones(len(drawn), object), losses[np.ix_(drawn, binding)].T])
    shares = _solved(sums, [1] + [0] * len(binding))
    if shares.sum() != 1 or (shares < 0).any() or (_product(losses[drawn].T, shares) < 0).any():
        return None
    shortfalls = shares @ welfare[drawn] - welfare
    prices = _solved(losses[np.ix_(allowed, priced)], shortfalls[allowed].tolist())
    if (prices < 0).any() or (_product(losses[:, priced], prices) > shortfalls).any():
        return None
    return dict(zip(drawn, shares, strict=True))


def _solved(matrix: Array, sides: list[Any]) -> Array:
    """An x with matrix · x = sides, if there is one."""
    one = matrix.shape[1]
    rows = zip(matrix, sides, strict=True)
    equations = [{one: -side} | {int(at): row[at] for at in np.flatnonzero(row)} for row, side in rows]
    solved = solve_near(equations, lambda unknown: Fraction(unknown == one), known=one)
    return np.array([solved.get(unknown, Fraction(0)) for unknown in range(one)], object)


def _product(wholes: Array, fractions: Array) -> Array:
    """In integers, which are far quicker."""
    unit = math.lcm(*(each.denominator for each in fractions))
    return np.asarray(wholes @ np.array([int(each * unit) for each in fractions], object) * Fraction(1, unit))


def _too_large(game: gdl.GameTree) -> gdl.GdlError:
    if game.is_exact:
        return PROGRAM_TOO_LARGE.error(None, "the linear program is too large for fractions", "leave out --exact")
    message = "the answer in floats failed its check, and the linear program is too large for fractions"
    return UNCHECKED.error(None, message, "make the game smaller, or its payoffs more alike in size")


def _result(form: gdl.analysis.NormalForm, distribution: Array, coarse: bool) -> gdl.Result:
    players = form.game.players
    drawn = np.flatnonzero(distribution)
    drawn = drawn[np.argsort(-distribution[drawn].astype(float).round(12), kind="stable")]
    played = np.column_stack([form.played(drawn, player) for player in range(len(players))]).tolist()
    names = [form.names(player) for player in range(len(players))]
    entries = []
    for profile, strategies in zip(drawn, played, strict=True):
        named = dict(zip(players, map(list.__getitem__, names, strategies), strict=True))
        probability, payoffs = distribution.item(profile), form.payoffs[profile].tolist()
        entries.append({"strategies": named, "probability": probability, "payoffs": payoffs})
    promise = "ignoring the mediator from the start" if coarse else "disobeying, once told their own strategy"
    sets = [[form.game.infosets[each] for each in own] for own in form.sets]
    return gdl.Result(
        start_value=distribution[drawn] @ form.payoffs[drawn],
        extra={"distribution": entries, "strategy_sets": dict(zip(players, sets, strict=True))},
        tables=[*legend(form), brief(_table, form, played, entries)],
        notes=[f"No player gains by {promise}. Other distributions may give the same sum."],
    )


def _table(form: gdl.analysis.NormalForm, played: list[Any], entries: list[dict[str, Any]], room: Room) -> gdl.Table:
    wording = Wording(form, room)
    rows = [
        [*(wording.strategy(*each) for each in enumerate(strategies)), entry["probability"], entry["payoffs"]]
        for strategies, entry in zip(played[: room.rows], entries, strict=False)
    ]
    return first_rows([*form.game.players, "probability", "payoffs"], rows, "The mediator recommends", len(entries))

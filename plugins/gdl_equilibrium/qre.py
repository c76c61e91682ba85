"""`qre`"""

from collections.abc import Callable
from itertools import pairwise

import attrs
import numpy as np

import gdl
from gdl_equilibrium.action_values import Scaled, TreeValues, action_values, half_ranges
from gdl_equilibrium.logit import Logit
from gdl_equilibrium.paths import Array, Point, correct, follow

BRANCH_LOST = gdl.Problem("EQ012", "branch-lost", "The logit equilibria could not be followed to a precision.")
_ACCURACY = 1e-7
_UNIFORM = 1e-15  # a precision, for payoffs of range 1, that moves no probability
_SETTLED = 1e-3  # how far a probability moves while the precision grows e-fold
_LEAST_END, _MOST_END, _LAST = np.log([1e2, 1e12, 1e100])
_LOOK_AHEAD = 4  # how many times a precision to go on, to see whether the branch comes back to it
_MOST_WIDTH, _MOST_ROWS = 90, 10


class Branch:
    """The logit equilibria that start at uniform play. It is followed once, as far as it is asked for."""

    def __init__(self, game: gdl.GameTree, progress: Callable[[float], None] = lambda share: None) -> None:
        self._progress = progress
        self._half_unit = float(half_ranges(game).max()) or 1
        self._logit = Logit(action_values(game, Scaled.of(game, np.array(self._half_unit))))
        self._ahead = follow(self._logit, self._logit.start, accuracy=_ACCURACY, longest=0.25, faithful=True)
        self._points = [next(self._ahead)]

    def at(self, precision: float) -> Array:
        """Each choice's log-probability where the branch first has that precision."""
        target = self._parameter(precision)
        if target < _UNIFORM:
            return self._logit.logs(self._points[0])
        while all(point.position[-1] < target for point in reversed(self._points)):
            if not self._extend():
                reached = max(map(self._precision, self._points))
                message = f"the logit equilibria could be followed only to a precision of {reached:.3g}"
                raise BRANCH_LOST.error(None, message, "ask for less, or run `equilibrium` for their limit")
        after = next(i for i, point in enumerate(self._points) if point.position[-1] >= target)
        return self._logit.logs(self._between(self._points[after - 1], self._points[after], target))

    def crossings(self, precision: float) -> int:
        """How often the part that has been followed passes that precision."""
        target = self._parameter(precision)
        return sum(one != other for one, other in pairwise(point.position[-1] >= target for point in self._points))

    def explore(self, most: float = np.inf) -> None:
        """Follow it until play has all but stopped changing, or the precision has passed `most`."""
        while self._precision(self._points[-1]) <= most and not self._has_settled() and self._extend():
            pass

    def explored(self) -> tuple[list[float], Array]:
        """The precisions of the part that has been followed, and a row of log-probabilities for each."""
        return list(map(self._precision, self._points)), np.array(list(map(self._logit.logs, self._points)))

    def _has_settled(self) -> bool:
        last = self._points[-1]
        if last.position[-1] < _LEAST_END or last.tangent[-1] <= 0:
            return False
        before, now = (abs(np.exp(self._logit.logs(point)) * self._logit.decay(point)) for point in self._points[-2:])
        # A small change that is still gathering speed comes of payoffs that are small beside the range.
        return bool(last.position[-1] > _MOST_END or (now <= np.minimum(before + 1e-11, _SETTLED)).all())

    def _extend(self) -> bool:
        last = self._points[-1].position
        is_astray = not -1e-9 < last[-1] < _LAST or len(self._points) > 5000 + 20 * len(last)
        if is_astray or (point := next(self._ahead, None)) is None:
            return False
        self._points.append(point)
        self._progress(min(max(point.position[-1], 0) / np.log(1e6), 0.99))
        return True

    def _between(self, below: Point, above: Point, target: float) -> Point:
        """Narrow the arc by false position. Holding the precision fixed would fail where the branch turns."""
        for count in range(100):
            low, high = below.position[-1], above.position[-1]
            share = 0.5 if count % 3 == 2 else (target - low) / (high - low)
            chord = above.position - below.position
            point, _ = correct(self._logit, below.position + share * chord, chord / np.linalg.norm(chord), _ACCURACY)
            if point is None:
                break
            if abs(point.position[-1] - target) <= 1e-12 * target + _UNIFORM:
                return point
            below, above = (point, above) if point.position[-1] < target else (below, point)
        nearest = min(below, above, key=lambda point: abs(point.position[-1] - target))
        if np.linalg.norm(above.position - below.position) > 1e-3:
            raise BRANCH_LOST.error(None, "the logit equations are singular at this precision", "try one nearby")
        return nearest

    def _parameter(self, precision: float) -> float:
        return float(np.log1p(precision * self._half_unit * 2))

    def _precision(self, point: Point) -> float:
        return float(np.expm1(point.position[-1]) / self._half_unit / 2)


@attrs.frozen
class Qre(gdl.Learner):
    """The logit quantal response equilibrium, on the branch that starts at uniform play.

    At each information set, an action's probability is proportional to exp(precision × its value).
    Without a precision, the whole branch is given as a curve.
    """

    accepts = gdl.GameTree
    needs = (gdl.properties.perfect_recall,)
    source = "McKelvey and Palfrey (1995, 1998), Quantal response equilibria for normal and extensive form games"

    precision: float | None = gdl.option(
        None, "λ, per unit of payoff: 0 is uniform play", low=0, fitted=True, unit="1/payoff"
    )

    def predictor(self, game: gdl.GameTree) -> Callable[["Qre"], Array]:
        branch = Branch(game)
        return lambda learner: branch.at(learner.precision or 0)

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        if not len(game.points):  # no decisions, so no branch
            return _result(game, self.precision or 0, np.zeros(0))
        branch = Branch(game, context.progress)
        if self.precision is None:
            branch.explore()
            precisions, rows = branch.explored()
            return _with_curve(_result(game, precisions[-1], rows[-1]), game, precisions, np.exp(rows))
        result = _result(game, self.precision, branch.at(self.precision))
        branch.explore(_LOOK_AHEAD * self.precision)
        count = branch.crossings(self.precision)
        bends = f"The branch bends back, and passes this precision {count} times. This is the first."
        return attrs.evolve(result, notes=[bends] if count > 1 else [])


def _result(game: gdl.GameTree, precision: float, logs: Array) -> gdl.Result:
    """Beliefs come from the logarithms, since a probability may be too small for a float."""
    values, orders = TreeValues(game, Scaled(game.payoffs, abs(game.payoffs))), np.zeros(len(logs))
    policy = np.exp(logs)
    return gdl.Result(
        policy=gdl.ByChoice(game, policy),
        start_value=gdl.analysis.expected_payoffs(game, policy),
        q_values=gdl.ByChoice(game, values(logs, orders).q),
        beliefs=gdl.Beliefs(game, values.beliefs(logs, orders)),
        metrics={"nash_conv": {"mean": gdl.analysis.nash_conv(game, policy), "se": 0}},
        extra={"precision": precision},
    )


def _with_curve(result: gdl.Result, game: gdl.GameTree, precisions: list[float], policies: Array) -> gdl.Result:
    labels = [f"{game.points[point]}: {game.action_name(c)}" for c, point in enumerate(game.choice_point.tolist())]
    # The last action of each set has what the others leave.
    columns = np.setdiff1d(np.arange(len(labels)), game.choice_start[1:] - 1)
    widths = np.cumsum([len(labels[column]) + 2 for column in columns])
    columns = columns[: max(1, np.count_nonzero(widths <= _MOST_WIDTH))]
    steps = np.unique(np.linspace(0, len(precisions) - 1, _MOST_ROWS).round().astype(int))
    rows = [[precisions[step], *policies[step, columns].round(4).tolist()] for step in steps]
    notes = [f"The policy is that at the last precision, {precisions[-1]:.6g}. --plot draws the whole branch."]
    if any(later < earlier for earlier, later in pairwise(precisions)):
        notes.append("The branch bends back, so it has several equilibria at some precisions.")
    return attrs.evolve(
        result,
        curves={"probability": {"precision": precisions, "mean": policies.tolist(), "labels": labels}},
        tables=[gdl.Table(["precision", *(labels[column] for column in columns)], rows, "Along the branch")],
        notes=notes,
    )

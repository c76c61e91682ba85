"""`cfr-plus`"""

import attrs
import numpy as np

import gdl
from gdl_cfr.regret import Array, State, iterate, scaled_form

ITERATIONS = 10_000
_STEPS_AT_ONCE = 2 * 10**7
_UNREACHED = 1e-3  # beside uniform play, which every average begins with
_CHECKPOINTS_A_DECADE = (10, 15, 20, 30, 40, 50, 70)
_LEAST_GROWTH = 1.05
_UNDETERMINED = (
    "Play is undetermined where it all but never leads, at {:,} of {:,} information sets: "
    "an action there need not be a best reply. `equilibrium` checks every set."
)
TOLERANCE_MISSED = gdl.Problem(
    "CFR001", "tolerance-missed", "The iterations ran out before nash_conv met the tolerance.", severity="warning"
)


def _not_a_duel(game: gdl.GameTree) -> gdl.Witness | None:
    if len(game.players) > 2:
        return gdl.Witness(f"there are {len(game.players)} players", game.span)
    return gdl.properties.constant_sum.witness(game) if len(game.players) == 2 else None


DUEL = gdl.Property(
    "two_player_constant_sum", "one player, or two whose payoffs have a constant sum", gdl.GameTree, _not_a_duel
)


@attrs.frozen
class CfrPlus(gdl.Learner):
    """Counterfactual regret minimisation with regret matching+, for games of perfect recall.

    Players update in turn, and iteration t has weight t in the average policy, which is the answer.
    An episode is one iteration over the whole game; the default is 10,000.
    """

    accepts = gdl.GameTree
    needs = (gdl.properties.perfect_recall,)
    assumes = (DUEL,)
    unassured = "nash_conv may not fall to 0 (the learner `equilibrium` solves such games)"
    source = "Tammelin (2014), Solving large imperfect information games using CFR+"

    tolerance: float = gdl.option(0.0, "Stop at the first checkpoint where nash_conv is at most this", low=0)

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        form = scaled_form(game)
        state, most = State.initial(game, form), context.episodes or ITERATIONS
        steps = game.payoffs.size
        advance = iterate.python if context.debug else iterate.for_work(most * steps)
        curve: dict[int, float] = {}
        done = 0
        with context.until_interrupted():
            while done < most:
                checkpoint = self._next_checkpoint(done, curve.get(done, 0), most)
                while done < checkpoint:
                    done = min(checkpoint, done + 1 + _STEPS_AT_ONCE // steps)
                    advance(form, state, done)
                    context.progress(done / most)
                curve[done] = float(gdl.analysis.nash_conv(game, state.average_policy(game)))
                if self.tolerance and curve[done] <= self.tolerance:
                    break

        policy = state.average_policy(game)
        if context.interrupted:
            done = int(state.iterations[0])
            curve[done] = float(gdl.analysis.nash_conv(game, policy))
        missed = 0 < self.tolerance < curve[done] and not context.interrupted
        undetermined = _undetermined(game, policy)
        return gdl.Result(
            policy=gdl.ByChoice(game, policy),
            start_value=gdl.analysis.expected_payoffs(game, policy),
            metrics={"nash_conv": {"mean": curve[done], "se": 0}},
            curves={"nash_conv": {"episodes": list(curve), "mean": list(curve.values())}},
            extra={"undetermined": undetermined},
            notes=[_UNDETERMINED.format(len(undetermined), len(game.points))] if len(undetermined) else [],
            episodes=done,
            interrupted=context.interrupted,
            warnings=(_missed(self.tolerance, curve[done], done),) if missed else (),
        )

    def _next_checkpoint(self, done: int, nash_conv: float, most: int) -> int:
        """The next round number, or sooner if nash_conv will meet the tolerance by falling like 1 / t."""
        planned = next(each for each in _checkpoints(most) if each > done)
        if not self.tolerance:
            return planned
        return int(min(planned, 1 + done * max(nash_conv / self.tolerance, _LEAST_GROWTH)))


def _undetermined(game: gdl.GameTree, policy: Array) -> gdl.ByPoint:
    """The sets with a real choice that the policy does not reach. Regret there has no weight."""
    reach, usual = (gdl.analysis.reach_probabilities(game, each) for each in (policy, game.uniform_policy()))
    unreached = (reach <= _UNREACHED * usual) & (np.diff(game.choice_start) > 1)
    return gdl.ByPoint(game, unreached, np.flatnonzero(unreached), title="undetermined")


def _missed(tolerance: float, reached: float, iterations: int) -> gdl.Diagnostic:
    message = f"nash_conv is {reached:.3g} after {iterations:,} iterations, above the tolerance of {tolerance:g}"
    return TOLERANCE_MISSED.at(None, message, "allow more with --episodes")


def _checkpoints(last: int) -> list[int]:
    spaced = {step * 10**power // 10 for power in range(len(str(last))) for step in _CHECKPOINTS_A_DECADE}
    return [*sorted(step for step in spaced if step < last), last]

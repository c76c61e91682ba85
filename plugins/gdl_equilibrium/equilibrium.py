"""`equilibrium`"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

import gdl
from gdl_equilibrium.action_values import assured_payoffs, centred, half_ranges
from gdl_equilibrium.finish import Profile
from gdl_equilibrium.markov import equilibrium as markov
from gdl_equilibrium.markov.results import refusals
from gdl_equilibrium.rational import in_fractions
from gdl_equilibrium.search import Candidate, candidates

NOT_FOUND = gdl.Problem("EQ010", "no-equilibrium-found", "No profile passed the check of an equilibrium.")
NOT_RATIONAL = gdl.Problem(
    "EQ011", "not-rational", "The equilibrium could not be written in fractions.", severity="warning"
)
_IN_FLOATS = "no equilibrium in fractions was found, so the answer is in floating point"
_PATIENCE = 3  # how many paths end before a candidate that is not settled will do
_MOST_ROUNDED = 4  # how many equilibria are tried for one in fractions


class Checked(NamedTuple):
    """A profile, and what `gdl.analysis` finds of it. Errors are parts of the range of a player's payoffs."""

    game: gdl.GameTree
    profile: Profile
    assessment: gdl.analysis.Assessment
    nash_conv: Any
    nash_error: Any
    sequential_error: Any

    @classmethod
    def of(cls, game: gdl.GameTree, profile: Profile) -> "Checked":
        halves = half_ranges(game)
        # A player with one payoff has no regret, whatever rounding makes of it.
        cares, units = halves > 0, np.where(halves > 0, halves, 1)
        assessment = gdl.analysis.assess(game, profile.policy, profile.trembles)
        gains = gdl.analysis.deviation_gains(game, profile.policy) * cares
        regrets = assessment.regrets * cares[game.infoset_player] / units[game.infoset_player]
        return cls(game, profile, assessment, gains.sum(), (gains / units).sum() / 2, regrets.max(initial=0) / 2)

    def error(self, sequential: bool) -> Any:
        return np.maximum(self.nash_error, self.sequential_error) if sequential else self.nash_error


@attrs.frozen
class Equilibrium(gdl.Learner):
    """One sequential equilibrium of a game of perfect recall, with its beliefs, for any number of players.

    It follows the logit equilibria from uniform play towards their limit, after quicker guesses where the game
    allows them. Whatever it finds is checked by a separate step, at every information set.

    In a stochastic game it finds a Markov perfect equilibrium, and checks it in every state.
    """

    accepts = gdl.Game
    criteria = ("discounted", "total", "horizon", "final")
    needs = (gdl.properties.perfect_recall,)
    source = "Kreps and Wilson (1982), Sequential equilibria; Turocy (2010), Computing sequential equilibria"
    by_default = True
    last_resort = True
    exact = True

    tolerance: float = gdl.option(1e-9, "The most regret to accept, as a part of the range of payoffs", above=0)
    starts: int = gdl.option(20, "How many paths to follow before giving up", low=1)

    def check(self, game: gdl.Game) -> Iterator[gdl.Diagnostic]:
        yield from super().check(game)
        if isinstance(game, gdl.StochasticGame):
            yield from refusals(game)

    def run(self, game: gdl.GameTree | gdl.StochasticGame, context: gdl.Context) -> gdl.Result:
        if isinstance(game, gdl.StochasticGame):
            return self._markov(game, context)
        if game.is_exact and gdl.properties.perfect_information.holds(game):
            return self._result(Checked.of(game, Profile.of(gdl.analysis.subgame_perfect(game).policy)))
        found = self._found(game.rounded(), context)
        first = next(found)
        if not game.is_exact:
            return self._result(first)
        checked: Checked | None = first
        for _ in range(_MOST_ROUNDED if len(game.players) > 2 else self.starts):
            if checked and (exact := self._exact(game, checked, context)):
                return self._result(exact)
            checked = next(found, None)
        reason = "with three or more players, every equilibrium may be irrational" if len(game.players) > 2 else ""
        return attrs.evolve(self._result(first), warnings=(NOT_RATIONAL.at(None, _IN_FLOATS, reason),))

    def _markov(self, game: gdl.StochasticGame, context: gdl.Context) -> gdl.Result:
        rounded = game.rounded()
        stages, error = markov.checked(rounded, context, self.tolerance, self.starts)
        if not error <= self.tolerance:
            raise self._not_found(game, error)
        if game.is_exact and (exact := markov.in_fractions(game, stages, context)):
            return markov.result(game, exact)
        warning = NOT_RATIONAL.at(None, _IN_FLOATS, "in a stochastic game, every equilibrium may be irrational")
        return attrs.evolve(markov.result(rounded, stages), warnings=(warning,) if game.is_exact else ())

    def _not_found(self, game: gdl.Game, nearest: float) -> gdl.GdlError:
        came = f"the nearest had a regret of {nearest:.2g}" if nearest < np.inf else "every path was lost early"
        message = f"no equilibrium was found within {self.tolerance:g} of the range of payoffs: {came}"
        return NOT_FOUND.error(game.span, message, "raise `-o tolerance=`, or try more paths with `-o starts=`")

    def _found(self, game: gdl.GameTree, context: gdl.Context) -> Iterator[Checked]:
        """The candidates that pass the check: at least one, or else an error."""
        plain = centred(game)
        nearest, passed, paths = np.inf, False, 0
        unsettled: list[Candidate] = []
        for candidate in candidates(game, context, self.starts):
            if candidate and not candidate.settled:
                unsettled.append(candidate)
                continue
            paths += candidate is None
            if candidate:
                checked = Checked.of(plain, candidate.profile)
            elif unsettled and paths >= min(_PATIENCE, self.starts):
                checks = (Checked.of(plain, each.profile) for each in unsettled)
                checked, unsettled = min(checks, key=lambda each: each.error(sequential=True)), []
            else:
                continue
            error = checked.error(candidate is None or candidate.sequential)
            nearest = min(nearest, error)
            if error <= self.tolerance:
                passed = True
                yield checked._replace(game=game)
        if not passed:
            raise self._not_found(game, nearest)

    def _exact(self, game: gdl.GameTree, near: Checked, context: gdl.Context) -> Checked | None:
        sequential = near.sequential_error <= self.tolerance
        for profile in in_fractions(game, near.profile, sequential):
            context.progress(0.99)
            if (checked := Checked.of(game, profile)).error(sequential) == 0:
                return checked
        return None

    def _result(self, checked: Checked) -> gdl.Result:
        game, profile, assessment = checked.game, checked.profile, checked.assessment
        sequential = bool(checked.sequential_error <= (0 if game.is_exact else self.tolerance))
        off_path = np.flatnonzero(~assessment.on_path)
        shift = assured_payoffs(game)[game.infoset_player[game.choice_point]]
        extra: dict[str, Any] = {"sequential": sequential}
        unplayed = np.flatnonzero(np.bincount(game.choice_point, profile.order))
        extra["tremble_orders"] = gdl.ByChoice(game, profile.order, unplayed, column="tremble_order")
        extra["tremble_weights"] = gdl.ByChoice(game, profile.weight, unplayed, column="tremble_weight")
        if sequential:
            notes = ["A sequential equilibrium: every action played is a best reply to the beliefs. Others may exist."]
        else:
            extra["undetermined"] = gdl.ByPoint(game, ~assessment.on_path, off_path, title="undetermined")
            notes = ["A Nash equilibrium, which is not sequential. Others may exist, with the same start value."]
            notes.append(f"Play is undetermined at the {len(off_path):,} information sets that it never reaches.")
        return gdl.Result(
            policy=gdl.ByChoice(game, profile.policy),
            start_value=gdl.analysis.expected_payoffs(game, profile.policy),
            q_values=gdl.ByChoice(game, assessment.q_values + shift),
            metrics={"nash_conv": {"mean": checked.nash_conv, "se": 0}},
            extra=extra,
            beliefs=assessment.beliefs,
            notes=notes,
        )

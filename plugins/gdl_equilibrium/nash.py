"""`nash`"""

import math
from collections.abc import Callable, Iterator

import attrs

import gdl
from gdl_equilibrium.dominance import dominance
from gdl_equilibrium.findings import Findings
from gdl_equilibrium.mixed import extremes
from gdl_equilibrium.preferences import rank_strategies
from gdl_equilibrium.pure import pure_equilibria
from gdl_equilibrium.tables import presentation

_HIGHEST_LIMIT = 3 * 10**7  # two players' profiles then take a few gigabytes


@attrs.frozen
class Nash(gdl.Learner):
    """Every pure Nash equilibrium, every extreme mixed one of two players, and the dominated strategies.

    Pure equilibria are marked subgame perfect, perfect Bayesian, strict and undominated (no one plays a weakly
    dominated strategy), and sorted by those marks in that order. `policy` is the first equilibrium's.
    """

    accepts = gdl.GameTree
    source = "Nash (1951), Non-cooperative games"
    exact = True

    limit: int = gdl.option(
        gdl.analysis.MOST_PROFILES, "The most strategy profiles to list", low=1, high=_HIGHEST_LIMIT
    )
    mixed: int = gdl.option(
        18,
        "List mixed equilibria if that is no more work than with this many strategies each; 0 for never",
        low=0,
        high=gdl.analysis.LARGEST_SQUARE,
    )

    def check(self, game: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        if refusal := gdl.analysis.size_refusal(game, self.limit, reduced=self._reduces(game)):
            profiles = math.prod(gdl.analysis.strategy_counts(game, reduced=True))
            can_raise = self.limit < profiles <= _HIGHEST_LIMIT
            fix = f"raise it with -o limit={profiles}" if can_raise else "make the game smaller"
            solver = _tree_solver(game)
            yield attrs.evolve(refusal, fix=f"{fix}, or run `{solver}` for one equilibrium" if solver else fix)

    def _reduces(self, game: gdl.GameTree) -> bool:
        return bool(gdl.analysis.size_refusal(game, self.limit)) and gdl.properties.perfect_recall.holds(game)

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        def progress(start: float, stop: float) -> Callable[[float], None]:
            return lambda share: context.progress(start + (stop - start) * share)

        form = gdl.analysis.normal_form(game, reduced=self._reduces(game), limit=self.limit, progress=progress(0, 0.2))
        ranks = rank_strategies(form)
        dominated = dominance(form, ranks, progress(0.2, 0.3))
        pure = pure_equilibria(form, ranks, dominated, progress(0.3, 0.3))
        mixed, left_out = None, "it takes two players" if len(game.players) > 2 else ""
        if len(game.players) == 2 and self.mixed:
            left_out = "the search was stopped"
            try:
                with context.until_interrupted():
                    mixed = extremes(form, dominated.survivors, self.mixed, context, progress(0.3, 1))
                    left_out = ""
            except gdl.GdlError as error:
                if error.diagnostics[0].name != "normal-form-too-large":
                    raise
                left_out = error.diagnostics[0].message

        found = Findings(form, dominated, pure, mixed)
        tables, notes = presentation(found)
        if left_out:
            solver = _tree_solver(game) if not len(found) else None
            notes.append(
                f"Mixed equilibria are not listed: {left_out}." + (f" For one, run `{solver}`." if solver else "")
            )
        result = gdl.Result(
            extra=found.keys(), solutions=found, tables=tables, notes=notes, interrupted=context.interrupted
        )
        return _with_first(result, found) if len(found) else result


def _with_first(result: gdl.Result, found: Findings) -> gdl.Result:
    game, policy, profiles = found.form.game, found[0].policy, found.pure.profiles
    value = found.form.payoffs[profiles[0]] if len(profiles) else result.extreme_equilibria[0]["payoffs"]
    has_recall = gdl.properties.perfect_recall.holds(game)
    metrics = {"nash_conv": {"mean": gdl.analysis.nash_conv(game, policy), "se": 0}} if has_recall else {}
    return attrs.evolve(result, policy=policy, start_value=value, metrics=metrics)


def _tree_solver(game: gdl.GameTree) -> str | None:
    """A learner that finds an equilibrium without the normal form."""
    if gdl.properties.perfect_information.holds(game):
        return "backward-induction"
    return "equilibrium" if gdl.properties.perfect_recall.holds(game) else None

"""`nash`"""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_equilibrium.dominance import dominators, survivors
from gdl_equilibrium.preferences import Array, is_nash, is_strict, is_subgame_perfect, rank_strategies
from gdl_equilibrium.tables import notes, tables

_MOST_AXES = 64  # NumPy's limit


@attrs.frozen
class Nash(gdl.Learner):
    """Every pure Nash equilibrium of the normal form, and its dominated strategies.

    Each equilibrium is marked strict or not, and subgame perfect or not. `policy` is the first
    that is subgame perfect, or else the first. Dominance is by pure strategies.
    """

    accepts = gdl.GameTree
    source = "Nash (1951), Non-cooperative games"
    exact = True

    limit: int = gdl.option(gdl.analysis.MOST_PROFILES, "The most strategy profiles to list", low=1, high=10**9)

    def check(self, game: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        solver = "backward-induction" if gdl.properties.perfect_information.holds(game) else "cfr-plus"
        if refusal := gdl.analysis.size_refusal(game, self.limit, f"run {solver}, or raise it with -o limit=N"):
            yield refusal

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        form = gdl.analysis.normal_form(game, limit=self.limit, progress=context.progress)
        names = {name: form.names(player) for player, name in enumerate(game.players)}
        ranks = rank_strategies(form)
        profiles = np.flatnonzero(is_nash(ranks))
        perfect = is_subgame_perfect(form, profiles)
        found = {
            "strategy_sets": {
                name: [game.infosets[each] for each in sets] for name, sets in zip(names, form.sets, strict=True)
            },
            "strategies": names,
            "equilibria": _equilibria(form, names, profiles, is_strict(ranks)[profiles], perfect),
            **_dominance(names, ranks),
        }
        if len(names) < _MOST_AXES:
            found["normal_form"] = form.payoffs.reshape(*form.counts, -1)
        result = gdl.Result(extra=found, tables=list(tables(found)), notes=list(notes(found)))
        if not len(profiles):
            return result
        chosen = profiles[np.argmax(perfect)]
        policy = form.policy(chosen)
        recall = gdl.properties.perfect_recall.holds(game)
        return attrs.evolve(
            result,
            policy=gdl.ByChoice(game, policy),
            start_value=form.payoffs[chosen],
            metrics={"nash_conv": {"mean": gdl.analysis.nash_conv(game, policy), "se": 0}} if recall else {},
        )


def _equilibria(
    form: gdl.analysis.NormalForm, names: dict[str, list[str]], profiles: Array, strict: Array, perfect: Array
) -> list[dict[str, Any]]:
    played, rest = [], profiles
    for strategies in reversed(names.values()):
        rest, own = np.divmod(rest, len(strategies))
        played.append([strategies[each] for each in own.tolist()])
    columns = form.payoffs[profiles].tolist(), strict.tolist(), perfect.tolist(), *reversed(played)
    return [
        {"strategies": dict(zip(names, own, strict=True)), "payoffs": paid, "strict": only, "subgame_perfect": credible}
        for paid, only, credible, *own in zip(*columns, strict=True)
    ]


def _dominance(names: dict[str, list[str]], ranks: dict[int, Array]) -> dict[str, Any]:
    weak: dict[str, dict[str, str]] = {name: {} for name in names}
    strict: dict[str, dict[str, str]] = {name: {} for name in names}
    surviving, left, players = dict(names), survivors(ranks), list(names)
    for axis, (player, rank) in enumerate(ranks.items()):
        name = players[player]
        own = names[name]
        weak[name], strict[name] = (
            {own[strategy]: own[by] for strategy, by in enumerate(rivals.tolist()) if by >= 0}
            for rivals in dominators(rank, axis)
        )
        surviving[name] = [own[strategy] for strategy in left[player].tolist()]
    return {"weakly_dominated": weak, "strictly_dominated": strict, "survivors": surviving}

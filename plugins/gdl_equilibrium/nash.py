"""`nash`"""

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_equilibrium.dominance import Dominators, dominators, survivors
from gdl_equilibrium.preferences import Array, is_nash, is_strict, is_subgame_perfect, rank_strategies
from gdl_equilibrium.tables import notes, tables

_MOST_AXES = 64  # NumPy's limit
_HIGHEST_LIMIT = 3 * 10**7  # two players' profiles then take a few gigabytes


@attrs.frozen
class Nash(gdl.Learner):
    """Every pure Nash equilibrium of the normal form, and its dominated strategies.

    Equilibria are marked subgame perfect, strict and undominated (no one plays a weakly dominated
    strategy), and sorted by those marks in that order. `policy` is the first. Dominance is by pure strategies.
    """

    accepts = gdl.GameTree
    source = "Nash (1951), Non-cooperative games"
    exact = True

    limit: int = gdl.option(
        gdl.analysis.MOST_PROFILES, "The most strategy profiles to list", low=1, high=_HIGHEST_LIMIT
    )

    def check(self, game: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        if refusal := gdl.analysis.size_refusal(game, self.limit):
            profiles = math.prod(gdl.analysis.strategy_counts(game))
            fix = f"raise it with -o limit={profiles}" if profiles <= _HIGHEST_LIMIT else "make the game smaller"
            solver = _tree_solver(game)
            yield attrs.evolve(refusal, fix=f"{fix}, or run {solver} for one equilibrium" if solver else fix)

    def run(self, game: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        form = gdl.analysis.normal_form(game, limit=self.limit, progress=context.progress)
        names = {name: form.names(player) for player, name in enumerate(game.players)}
        ranks = rank_strategies(form)
        rivals = {player: dominators(rank, axis) for axis, (player, rank) in enumerate(ranks.items())}
        profiles, marks = _marked_equilibria(form, ranks, rivals)
        found = {
            "strategy_sets": {
                name: [game.infosets[each] for each in sets] for name, sets in zip(names, form.sets, strict=True)
            },
            "strategies": names,
            "equilibria": _named_equilibria(form, names, profiles, marks),
            **_dominance(names, rivals, survivors(ranks)),
        }
        if len(names) < _MOST_AXES:
            found["normal_form"] = form.payoffs.reshape(*form.counts, -1)
        recall, said = gdl.properties.perfect_recall.holds(game), list(notes(found))
        if not recall:
            said.append(
                "Recall is imperfect, so a policy that randomises at a set may pay more than any strategy here."
            )
        if not len(profiles):
            mixed = " For a mixed one, run cfr-plus." if _tree_solver(game) else ""
            said.append(f"There is no pure equilibrium.{mixed}")
        result = gdl.Result(extra=found, tables=list(tables(found)), notes=said)
        if not len(profiles):
            return result
        policy = form.policy(profiles[0])
        return attrs.evolve(
            result,
            policy=gdl.ByChoice(game, policy),
            start_value=form.payoffs[profiles[0]],
            metrics={"nash_conv": {"mean": gdl.analysis.nash_conv(game, policy), "se": 0}} if recall else {},
        )


def _tree_solver(game: gdl.GameTree) -> str | None:
    """A learner that is sure to find an equilibrium without the normal form."""
    if gdl.properties.perfect_information.holds(game):
        return "backward-induction"
    duel = len(game.players) == 1 or (len(game.players) == 2 and gdl.properties.constant_sum.holds(game))
    return "cfr-plus" if duel and gdl.properties.perfect_recall.holds(game) else None


def _played(form: gdl.analysis.NormalForm, profiles: Array, player: int) -> Array:
    """The player's strategy in each of those profiles."""
    return np.asarray(profiles // math.prod(form.counts[player + 1 :]) % form.counts[player])


def _marked_equilibria(
    form: gdl.analysis.NormalForm, ranks: dict[int, Array], rivals: dict[int, Dominators]
) -> tuple[Array, dict[str, Array]]:
    """The equilibrium profiles, the most refined first, and each mark for each of them."""
    profiles = np.flatnonzero(is_nash(ranks))
    undominated = np.ones(len(profiles), bool)
    for player, own in rivals.items():
        undominated &= own.weak[_played(form, profiles, player)] < 0
    strict, perfect = is_strict(ranks)[profiles], is_subgame_perfect(form, profiles)
    order = np.lexsort((~undominated, ~strict, ~perfect))
    return profiles[order], {
        "strict": strict[order],
        "subgame_perfect": perfect[order],
        "undominated": undominated[order],
    }


def _named_equilibria(
    form: gdl.analysis.NormalForm, names: dict[str, list[str]], profiles: Array, marks: dict[str, Array]
) -> list[dict[str, Any]]:
    played = [
        [own[each] for each in _played(form, profiles, player).tolist()] for player, own in enumerate(names.values())
    ]
    columns = {
        "strategies": [dict(zip(names, own, strict=True)) for own in zip(*played, strict=True)],
        "payoffs": form.payoffs[profiles].tolist(),
        **{name: mark.tolist() for name, mark in marks.items()},
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _dominance(names: dict[str, list[str]], rivals: dict[int, Dominators], left: dict[int, Array]) -> dict[str, Any]:
    weak: dict[str, dict[str, str]] = {name: {} for name in names}
    strict: dict[str, dict[str, str]] = {name: {} for name in names}
    surviving, players = dict(names), list(names)
    for player, both in rivals.items():
        name = players[player]
        own = names[name]
        weak[name], strict[name] = (
            {own[strategy]: own[by] for strategy, by in enumerate(each.tolist()) if by >= 0} for each in both
        )
        surviving[name] = [own[strategy] for strategy in left[player].tolist()]
    return {"weakly_dominated": weak, "strictly_dominated": strict, "survivors": surviving}

"""What `nash` found, and the keys of its result."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

import gdl
from gdl_equilibrium.dominance import Dominance
from gdl_equilibrium.mixed import Extreme, Extremes
from gdl_equilibrium.mixed_dominance import Mixture
from gdl_equilibrium.preferences import Array
from gdl_equilibrium.pure import MARKS, PureEquilibria
from gdl_equilibrium.wording import mixture_text

_MOST_AXES = 64  # NumPy's limit


@attrs.frozen(eq=False, slots=False)
class Findings(Sequence[gdl.Solution]):
    """As a sequence, it is the pure equilibria and then the extreme ones that mix."""

    form: gdl.analysis.NormalForm
    dominance: Dominance
    pure: PureEquilibria
    extremes: Extremes | None

    @cached_property
    def mixed(self) -> list[Extreme]:
        """The extreme equilibria that are not pure, if each has a policy. Those that play alike count once."""
        if not (self.extremes and self.extremes.has_recall):
            return []
        by_play: dict[tuple[Any, ...], Extreme] = {}
        for each in self.extremes.found:
            if not each.is_pure:
                by_play.setdefault(self.extremes.play(each), each)
        return list(by_play.values())

    def __len__(self) -> int:
        return len(self.pure.profiles) + len(self.mixed)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[each] for each in range(len(self))[position]]
        position, game, pure = range(len(self))[position], self.form.game, self.pure
        if position < len(pure.profiles):
            policy: Any = gdl.analysis.pure_policy(game, pure.actions[position])
            marks = [mark_text(mark) for mark in MARKS if pure.marks[mark][position]]
            return gdl.Solution(policy=gdl.ByChoice(game, policy), title=", ".join(["pure equilibrium", *marks]))
        assert self.extremes
        policy = self.extremes.policy(self.mixed[position - len(pure.profiles)])
        return gdl.Solution(policy=gdl.ByChoice(game, policy), title="mixed equilibrium")

    @cached_property
    def _names(self) -> list[list[str]]:
        return [self.form.names(player) for player in range(len(self.form.counts))]

    def _by_player(self, entries: Any) -> dict[str, Any]:
        return dict(zip(self.form.game.players, entries, strict=True))

    def keys(self) -> dict[str, Any]:
        form, game, dominance = self.form, self.form.game, self.dominance
        survivors = zip(self._names, dominance.survivors, strict=True)
        keys: dict[str, Any] = {"equilibrium_count": len(self.pure.profiles)}
        if self.extremes:
            keys["extreme_count"] = len(self.extremes.found)
        keys |= {
            "outcome_count": len(self.pure.outcomes),
            "strategy_sets": self._by_player([game.infosets[each] for each in sets] for sets in form.sets),
            "strategies": self._by_player(self._names),
            "equilibria": self._equilibria(),
            "outcomes": self._outcomes(),
            "extreme_equilibria": self._extreme_equilibria(self.extremes) if self.extremes else None,
            "weakly_dominated": self._by_player(map(_named, self._names, dominance.weak)),
            "strictly_dominated": self._by_player(map(_named, self._names, dominance.strict)),
            "survivors": self._by_player([names[each] for each in left.tolist()] for names, left in survivors),
            "normal_form": form.payoffs.reshape(*form.counts, -1) if len(form.counts) < _MOST_AXES else None,
        }
        return {key: value for key, value in keys.items() if value is not None}

    def _equilibria(self) -> list[dict[str, Any]]:
        profiles = self.pure.profiles
        played = [
            [names[each] for each in self.form.played(profiles, player).tolist()]
            for player, names in enumerate(self._names)
        ]
        columns = {
            "strategies": list(map(self._by_player, zip(*played, strict=True))),
            "payoffs": self.form.payoffs[profiles].tolist(),
            **{name: mark.tolist() for name, mark in self.pure.marks.items()},
        }
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _outcomes(self) -> list[dict[str, Any]]:
        game = self.form.game
        return [
            {
                "actions": _named_actions(game, outcome.actions),
                "payoffs": self.form.payoffs[self.pure.profiles[outcome.first]].tolist(),
                "count": outcome.equilibria,
                "first": outcome.first,
            }
            for outcome in self.pure.outcomes
        ]

    def _extreme_equilibria(self, extremes: Extremes) -> list[dict[str, Any]]:
        game, names = self.form.game, [extremes.form.names(player) for player in range(2)]
        number: Any = (lambda fraction: fraction) if game.is_exact else float
        listed = []
        for each in extremes.found:
            policy = extremes.policy(each)
            mixtures = (
                {own[strategy]: number(probability) for strategy, probability in mixture.items()}
                for own, mixture in zip(names, each.mixtures, strict=True)
            )
            listed.append(
                {
                    "strategies": self._by_player(mixtures),
                    "policy": None if policy is None else gdl.ByChoice(game, policy),
                    "payoffs": list(map(number, each.payoffs)),
                    "component": each.component,
                }
            )
        return listed


def mark_text(mark: str) -> str:
    return mark.replace("_", " ").replace("bayes", "Bayes")


def _named(names: list[str], dominators: dict[int, Mixture]) -> dict[str, str]:
    return {
        names[strategy]: mixture_text({names[rival]: share for rival, share in mixture.items()})
        for strategy, mixture in sorted(dominators.items())
    }


def _named_actions(game: gdl.GameTree, actions: Array) -> dict[str, str]:
    sets = np.flatnonzero(actions >= 0)
    choices = game.choice_start[sets] + actions[sets]
    return dict(zip(map(game.infosets.__getitem__, sets.tolist()), map(game.action_name, choices), strict=True))

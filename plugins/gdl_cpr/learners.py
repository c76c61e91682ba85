"""Each choice has an index: its initial value plus all that its player got from the episodes that used it.

A player picks in proportion to the indices.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

import gdl
from gdl_cpr.floors import block_for
from gdl_cpr.leaps import skipping

SOURCE = "J.-F. Laslier and B. Walliser, A reinforcement learning process in extensive form games (2004)"
MOST_CHOICES_IN_A_CURVE = 16
DEFAULT_RUNS, DEFAULT_EPISODES = 100, 10**5


def credit_action(action: Any, times: int, payoff: float) -> None:
    action.weight += times * payoff
    action.count += times


def credit_strategy(strategy: Any, times: int, payoff: float) -> None:
    credit_action(strategy, times, payoff)
    # An index that stands for very many strategies starts too high to show what was added to it.
    strategy.earned += times * payoff


@attrs.frozen
class Cpr(gdl.Reinforcement):
    """What the two forms share."""

    source = SOURCE
    by_default = True

    def run(self, model: gdl.GameTree, context: gdl.Context) -> gdl.Result:
        # A job of up to the default size is over long before the leap could be compiled.
        episodes = (context.runs or DEFAULT_RUNS) * (context.episodes or DEFAULT_EPISODES)
        if episodes <= DEFAULT_RUNS * DEFAULT_EPISODES and type(self) in _STEPPING:
            return _STEPPING[type(self)](**attrs.asdict(self, recurse=False)).run(model, context)
        return super().run(model, context)

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {"weight": self.initial_weights(layout), "count": 0}

    def workspace(self, tree: gdl.PlayTree) -> Any:
        return block_for(tree) if getattr(self, "leap", None) else super().workspace(tree)

    def _earned(self, layout: gdl.Layout, means: Mapping[str, Any]) -> Any:
        return means["earned"] if "earned" in means else means["weight"] - self.initial_weights(layout)

    def _action_values(self, layout: gdl.Layout, fields: Mapping[str, Any]) -> Any:
        """Runs × choices: the mean payoff in the game's own units; NaN for a choice never used."""
        game, counts = layout.model, layout.by_choice(fields["count"])
        means = layout.by_choice(self._earned(layout, fields)) / np.where(counts, counts, np.nan)
        return means - self.shifts(game)[game.infoset_player[game.choice_point]]

    def measure(self, layout: gdl.Layout, memory: Any) -> Mapping[str, Any]:
        if not 0 < len(layout.model.choice_label) <= MOST_CHOICES_IN_A_CURVE:
            return {}
        return {"action_values": self._action_values(layout, {name: memory[name] for name in memory.dtype.names})}

    def report(self, layout: gdl.Layout, memory: Any) -> Mapping[str, Any]:
        means = dict(zip(memory.dtype.names, _means_of_fields(memory), strict=True))
        game, values = layout.model, self._action_values(layout, means)
        return {
            **super().report(layout, memory),
            "indices": gdl.ByChoice(game, layout.by_choice(means["weight"])[0]),
            "counts": gdl.ByChoice(game, layout.by_choice(means["count"])[0]),
            "action_values": gdl.ByChoice(game, values[0], title="action values"),
        }


def _means_of_fields(memory: Any) -> Any:
    """Fields × 1 × records, in one pass over the runs."""
    return memory.view(float).mean(axis=0).reshape(-1, len(memory.dtype.names)).T[:, None, :]


@attrs.frozen
class ActionCpr(Cpr, gdl.ActionLearner):
    """Cumulative proportional reinforcement of the actions on the path played."""

    assumes = (gdl.properties.perfect_information, gdl.properties.generic)
    unassured = "the convergence theorem does not apply"
    only_raises_chosen = True
    leap = staticmethod(skipping(credit_action))

    @staticmethod
    def update(actions: Any, chosen: int, payoff: float, opt: Any) -> None:
        credit_action(actions[chosen], 1, payoff)

    def check(self, model: gdl.GameTree) -> Iterator[gdl.Diagnostic]:
        findings = list(super().check(model))
        errors = [finding for finding in findings if finding.severity == "error"]
        yield from errors or findings
        if not findings and (witness := gdl.properties.positive_payoffs.witness(self._shifted(model))):
            message = f"{self.unassured}: it assumes payoffs above 0, but {witness.text}"
            yield ZERO_PAYOFF.at(witness.span, message, "-o shift=auto makes each player's smallest payoff 1")

    def _shifted(self, game: gdl.GameTree) -> gdl.GameTree:
        return attrs.evolve(game, payoffs=self.payoffs(game))


ZERO_PAYOFF = gdl.Problem("CPR001", "zero-payoff", "A payoff of 0 is outside a-CPR's theorem.", severity="warning")


@attrs.frozen
class StrategyCpr(Cpr, gdl.StrategyLearner):
    """Cumulative proportional reinforcement of whole strategies, even those of players who never moved."""

    only_raises_chosen = True
    leap = staticmethod(skipping(credit_strategy))

    @staticmethod
    def update(strategies: Any, chosen: int, payoff: float, opt: Any) -> None:
        credit_strategy(strategies[chosen], 1, payoff)

    def initial_memory(self, layout: gdl.Layout) -> Mapping[str, ArrayLike]:
        return {**super().initial_memory(layout), "earned": 0}


_STEPPING: dict[type, type[Cpr]] = {
    kind: type(kind.__name__, (kind,), {"leap": None, "__module__": __name__}) for kind in (ActionCpr, StrategyCpr)
}

"""The arguments of each rule: those that it always takes, in order, and those that it may ask for by name."""

from __future__ import annotations

from types import FunctionType
from typing import Any

import attrs

from gdl.jit.kernels import Kernel


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


@attrs.frozen
class Signature:
    """A loop passes `usual` and then `optional`, as far as it offers them. What a rule leaves out costs nothing."""

    usual: tuple[str, ...] = attrs.field(converter=_names)
    optional: tuple[str, ...] = attrs.field(converter=_names, default="")

    def arguments_for(self, rule: FunctionType) -> list[str] | None:
        """What each of a rule's parameters is given, or None if they do not fit. The usual ones may have any names."""
        parameters = parameters_of(rule)
        asked = set(parameters).intersection(self.optional) if len(parameters) > len(self.usual) else set()
        if len(parameters) != len(self.usual) + len(asked) or rule.__code__.co_kwonlyargcount:
            return None
        usual = iter(self.usual)
        return [name if name in asked else next(usual) for name in parameters]

    def adapted(self, rule: Kernel[Any]) -> Kernel[Any]:
        """The rule as a function of all that the loop passes."""
        if not self.optional:
            return rule
        passed = ", ".join([*self.usual, *(f"{name}=None" for name in self.optional)])
        taken = ", ".join(self.arguments_for(rule.python) or ())
        scope: dict[str, Any] = {"__name__": __name__, "rule": rule}
        exec(compile(f"def call({passed}): return rule({taken})", __file__, "exec"), scope)
        return Kernel(scope["call"], forceinline=True)

    def __str__(self) -> str:
        return ", ".join(self.usual)


def parameters_of(function: FunctionType) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


GAME_RULES = {
    "update": Signature("actions chosen payoff opt", "run memory player forgone"),
    "probabilities": Signature("actions into opt", "run"),
    "choose": Signature("actions run opt"),
    "leap": Signature("tree memory run episodes workspace opt"),
}
MDP_RULES = {
    "update": Signature("actions chosen reward next_actions opt", "run memory start state next_state"),
    "update_on_policy": Signature(
        "actions chosen reward next_actions next_chosen opt", "run memory start state next_state"
    ),
    "review": Signature("actions chosen return_ opt", "run memory start state"),
    "choose": Signature("actions run opt", "memory start state"),
}

"""Several rules as one, for a loop in which each seat has its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from gdl.jit.kernels import Kernel
from gdl.learning.episodes.rules import Rules

RULE = [("seat_rule", np.int32)]
"""One more field for a seat: the number of its rule."""


def by_rule(kernels: Mapping[int, Any], parameters: str, *, is_sure: bool = False, shared: str = "") -> Kernel[Any]:
    """A function that calls the rule of `run`, with that rule's own part of a `joint_opt`.

    A rule that is not among the kernels does nothing, and if it `is_sure` to be there, the last needs no test.
    `shared` is a setting that the loop changes, and that is first copied to the rule's own.
    """
    scope: dict[str, Any] = {"__name__": __name__}
    lines, returns = [f"def call({parameters}):"], "" if "chosen" in parameters else "return "
    for number, kernel in kernels.items():
        scope[f"rule{number}"], own = kernel, f"opt.rule{number}"
        arguments = ", ".join(own if name == "opt" else name for name in parameters.split(", "))
        is_last = is_sure and number == max(kernels)
        lines.append(" if True:" if is_last else f" if run.seat_rule == {number}:")
        lines += [f"  {own}.{shared} = opt.{shared}"] if shared else []
        lines += [f"  {returns}rule{number}({arguments})", "  return 0"]
    exec(compile("\n".join([*lines, " return 0"]), __file__, "exec"), scope)
    return Kernel(scope["call"], forceinline=True)


def joint_rules(every: Sequence[Rules]) -> Rules:
    """For compiling the loop and for finding the line at fault, whichever rule it is in."""
    functions, signatures = dict(every[0].functions), dict(every[0].signatures)
    for number, rules in enumerate(every[1:], 1):
        functions |= {f"{name} {number}": function for name, function in rules.functions.items()}
        signatures |= {f"{name} {number}": signature for name, signature in rules.signatures.items()}
    return attrs.evolve(
        every[0],
        functions=functions,
        signatures=signatures,
        settings={name: value for rules in every for name, value in rules.settings.items()},
        fields=[name for rules in every for name in rules.fields],
        run_fields=[name for rules in every for name in rules.run_fields],
    )


def joint_opt(opts: Sequence[np.void], *for_loop: str) -> np.void:
    """The settings that the loop reads, from the first rule; and each rule's own, as `rule0`, `rule1`, …"""
    fields = {name: opts[0][name] for name in for_loop} | {f"rule{number}": opt for number, opt in enumerate(opts)}
    joint = np.zeros(1, np.dtype([(name, value.dtype) for name, value in fields.items()], align=True))
    for name, value in fields.items():
        joint[name] = value
    record: np.void = joint[0]
    return record

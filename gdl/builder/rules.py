"""Rules, and the steps in them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import attrs

from gdl.builder.values import Env, Values
from gdl.diagnostics import Span
from gdl.syntax import nodes


@attrs.define(eq=False, slots=False)
class Rule:
    """A node, a state, `start`, or a shared lottery. A state of a table, and `end`, are rules with no step."""

    name: str
    span: Span | None = None
    step: nodes.Step | None = None
    parameters: tuple[nodes.Name, ...] = ()
    is_state: bool = False

    def env(self, arguments: Values) -> Env:
        return dict(zip(self._keys, arguments))  # noqa: B905 (the counts are checked, and a keyword doubles the cost)

    @cached_property
    def _keys(self) -> list[int]:
        return list(map(id, self.parameters))

    @cached_property
    def only_ends(self) -> bool:
        """Whether it makes no move and no call."""
        return all(isinstance(step, _PLAIN) for step in steps_in(self.step))


END = Rule("end", is_state=True)
_PLAIN = nodes.Pay | nodes.End | nodes.Reward | nodes.Cost | nodes.If | nodes.LetStep


def steps_in(step: nodes.Step | None) -> Iterator[nodes.Step]:
    """A step and those that can follow it in its rule, as far as a decision."""
    pending: list[nodes.Node] = [step] if step else []
    while pending:
        node = pending.pop()
        if isinstance(node, nodes.Step):
            yield node
        if isinstance(node, nodes.If):
            pending += node.then, node.otherwise
        elif isinstance(node, nodes.Reward | nodes.Cost | nodes.LetStep | nodes.Show | nodes.Branch):
            pending.append(node.step)
        elif isinstance(node, nodes.Chance | nodes.For | nodes.When):
            pending += node.block

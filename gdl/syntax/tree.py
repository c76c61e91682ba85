"""What all syntax nodes share.

Every node's first field is its `span`, which equality ignores. Nodes are not hashable: key a dict by `id(node)`.
They are never changed once made, but for a step in parentheses that was parsed as a payoff (see `parentheses`).
A tree may be 10,000 levels deep, so go through it with `walk` or a stack.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, ClassVar, dataclass_transform

import attrs

from gdl.diagnostics import Span


@dataclass_transform(eq_default=False)
class _Record:
    """Makes each subclass an attrs class."""

    def __init_subclass__(cls) -> None:
        # Generated methods would recurse, and compiling them would slow every start-up.
        attrs.define(cls, eq=False, repr=False, slots=False, on_setattr=attrs.setters.NO_OP)


class Node(_Record):
    __match_args__: ClassVar[tuple[str, ...]]
    span: Span

    def fields(self) -> list[Any]:
        """All but the span, in order."""
        return [getattr(self, name) for name in self.__match_args__[1:]]

    def children(self) -> list[Node]:
        """The nodes directly inside this one."""
        parts = (part for field in self.fields() for part in (field if type(field) is tuple else (field,)))
        return [part for part in parts if isinstance(part, Node)]

    def __eq__(self, other: object) -> bool:
        pairs: list[tuple[Any, Any]] = [(self, other)]
        while pairs:
            left, right = pairs.pop()
            if type(left) is not type(right):
                return False
            if isinstance(left, Node):
                pairs += zip(left.fields(), right.fields(), strict=True)
            elif isinstance(left, tuple) and len(left) == len(right):
                pairs += zip(left, right, strict=True)
            elif isinstance(left, tuple) or (left.text != right.text if isinstance(left, Span) else left != right):
                return False
        return True

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.span.text[:60]!r} at {self.span}>"


def walk(root: Node) -> Iterator[Node]:
    """`root` and everything in it, each node before its children."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children())

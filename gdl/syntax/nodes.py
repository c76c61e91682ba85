"""The syntax tree of a `.game` file.

Every node's first field is its `span`, which equality ignores. Nodes are never changed once made, and are not
hashable: key a dict by `id(node)`. A tree may be 10,000 levels deep, so go through it with `walk` or a stack.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, ClassVar, Literal, TypeVar, dataclass_transform

import attrs

from gdl.diagnostics import Span

T = TypeVar("T")


@dataclass_transform(eq_default=False)
def _node(cls: type[T]) -> type[T]:
    # Generated methods would recurse, and compiling them would slow every start-up.
    return attrs.define(cls, eq=False, repr=False, slots=False, on_setattr=attrs.setters.NO_OP)


@_node
class Node:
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


# Expressions. Parentheses leave no node.


@_node
class Constant(Node):
    """A number (an `int` when whole), a string, `true` or `false`. Digits with a leading zero are a string."""

    value: int | Fraction | str | bool


@_node
class Name(Node):
    """An identifier in NFC, where it is used or where it is bound."""

    name: str


@_node
class List(Node):
    items: tuple[Expression, ...]


@_node
class Unpack(Node):
    """The pattern `[a, b]`."""

    items: tuple[Pattern, ...]


@_node
class Loop(Node):
    """`x in xs`, after `for`."""

    pattern: Pattern
    items: Expression


@_node
class Comprehension(Node):
    """`[item for x in xs, y in ys if condition]`, or the same as a call's one argument."""

    item: Expression
    loops: tuple[Loop, ...]
    condition: Expression | None


@_node
class Call(Node):
    function: Name
    arguments: tuple[Expression, ...]


@_node
class Index(Node):
    target: Expression
    index: Expression


@_node
class Unary(Node):
    operator: Literal["-", "+", "not"]
    operand: Expression


@_node
class Arithmetic(Node):
    """A flat run of one precedence, applied from the left: `+ -`, or `* / // %`, or a single `^`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@_node
class Comparison(Node):
    """A chain of `== != < <= > >= in` and `not in`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


@_node
class Logic(Node):
    operator: Literal["and", "or"]
    operands: tuple[Expression, ...]


@_node
class Range(Node):
    first: Expression
    last: Expression
    step: Expression | None


@_node
class Conditional(Node):
    condition: Expression
    then: Expression
    otherwise: Expression


Expression = (
    Constant
    | Name
    | List
    | Comprehension
    | Call
    | Index
    | Unary
    | Arithmetic
    | Comparison
    | Logic
    | Range
    | Conditional
)
Pattern = Name | Unpack


# The parts of a move.


@_node
class Label(Node):
    """`word` or `word(arguments)`. A number is in its one spelling; `bare` is true of an unquoted identifier."""

    word: str
    bare: bool
    arguments: tuple[Expression, ...] = ()


@_node
class Branch(Node):
    """Only `together` has several labels. Only `chance` has a probability (`_` is a `Name`), and may have no label."""

    labels: tuple[Label, ...]
    probability: Expression | None
    step: Step


@_node
class For(Node):
    loops: tuple[Loop, ...]
    condition: Expression | None
    block: Block


@_node
class When(Node):
    """`if condition { … }` among branches."""

    condition: Expression
    block: Block


@_node
class Let(Node):
    """`let pattern = value`, as a declaration or for the rest of a block."""

    pattern: Pattern
    value: Expression


Block = tuple[Branch | For | When | Let, ...]


# Steps. A player is an expression: a `Name`, a `Constant` or an `Index`.
# `seen_by` is None when everyone sees the move, and empty for `hidden`.


@_node
class Pay(Node):
    """`(3, 1)`, or `(me: 4)` with a player for each amount. Also the AMOUNT of `reward`: `reward e` has one amount."""

    amounts: tuple[Expression, ...]
    players: tuple[Expression, ...] | None = None


@_node
class End(Node):
    pass


@_node
class Reward(Node):
    amount: Pay
    step: Step


@_node
class Goto(Node):
    """A node or state; in a policy, an action."""

    target: Label


@_node
class If(Node):
    condition: Expression
    then: Step
    otherwise: Step


@_node
class LetStep(Node):
    pattern: Pattern
    value: Expression
    step: Step


@_node
class Decision(Node):
    player: Expression
    knows: tuple[Expression, ...] | None
    seen_by: tuple[Expression, ...] | None
    block: Block


@_node
class Together(Node):
    players: tuple[Expression, ...]
    seen_by: tuple[Expression, ...] | None
    block: Block


@_node
class Show(Node):
    label: Label
    seen_by: tuple[Expression, ...] | None
    step: Step


@_node
class Choose(Node):
    block: Block


@_node
class Chance(Node):
    """`chance` or `uniform`."""

    uniform: bool
    seen_by: tuple[Expression, ...] | None
    block: Block


Step = Pay | End | Reward | Goto | If | LetStep | Decision | Together | Show | Choose | Chance


# Declarations.


@_node
class Player(Node):
    """`A`, or `P[count]`."""

    name: Label
    count: Expression | None


@_node
class Players(Node):
    players: tuple[Player, ...]


@_node
class Param(Node):
    name: Name
    value: Expression


@_node
class Function(Node):
    name: Name
    parameters: tuple[Name, ...]
    body: Expression


@_node
class Require(Node):
    condition: Expression
    message: str | None


@_node
class Expect(Node):
    properties: tuple[Name, ...]


@_node
class Start(Node):
    step: Step


@_node
class Rule(Node):
    kind: Literal["node", "state"]
    name: Label
    parameters: tuple[Name, ...]
    step: Step


@_node
class Discount(Node):
    value: Expression


@_node
class Horizon(Node):
    value: Expression


@_node
class Table(Node):
    """`body` is the text between the braces."""

    body: Span


@_node
class TableFile(Node):
    name: str


@_node
class Terminal(Node):
    states: tuple[Label, ...]


@_node
class Policy(Node):
    name: Label
    block: Block


Declaration = (
    Players
    | Param
    | Let
    | Function
    | Require
    | Expect
    | Start
    | Rule
    | Discount
    | Horizon
    | Table
    | TableFile
    | Terminal
    | Policy
)


@_node
class File(Node):
    """`span` is the heading: `game` or `mdp`, and the title."""

    kind: Literal["game", "mdp"]
    title: str | None
    declarations: tuple[Declaration, ...]

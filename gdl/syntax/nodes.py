"""The syntax tree of a `.game` file."""

from __future__ import annotations

from fractions import Fraction
from typing import Literal

from gdl.diagnostics import Span
from gdl.syntax.tree import Node as Node
from gdl.syntax.tree import walk as walk

# Expressions. Parentheses leave no node.


class Constant(Node):
    """A number (an `int` when whole), a string, `true` or `false`. Digits with a leading zero are a string."""

    value: int | Fraction | str | bool


class Name(Node):
    """An identifier in NFC, where it is used or where it is bound."""

    name: str


class List(Node):
    items: tuple[Expression, ...]


class Unpack(Node):
    """The pattern `[a, b]`."""

    items: tuple[Pattern, ...]


class Loop(Node):
    """`x in xs`, after `for`."""

    pattern: Pattern
    items: Expression


class Comprehension(Node):
    """`[item for x in xs, y in ys if condition]`, or the same as a call's one argument."""

    item: Expression
    loops: tuple[Loop, ...]
    condition: Expression | None


class Call(Node):
    function: Name
    arguments: tuple[Expression, ...]


class Index(Node):
    target: Expression
    index: Expression


class Unary(Node):
    operator: Literal["-", "+", "not"]
    operand: Expression


class Arithmetic(Node):
    """A flat run of one precedence, applied from the left: `+ -`, or `* / // %`, or a single `^`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Comparison(Node):
    """A chain of `== != < <= > >= in` and `not in`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]


class Logic(Node):
    operator: Literal["and", "or"]
    operands: tuple[Expression, ...]


class Range(Node):
    first: Expression
    last: Expression
    step: Expression | None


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


class Label(Node):
    """`word` or `word(arguments)`. A number is in its one spelling; `bare` is true of an unquoted identifier."""

    word: str
    bare: bool
    arguments: tuple[Expression, ...] = ()


class Branch(Node):
    """Only `together` has several labels. Only `chance` has a probability (`_` is a `Name`), and may have no label.

    Only a policy has `who`: the player in `WHO, WHERE -> step`, or in `P[0] -> step`, which has no label. A word on
    its own is left as the label, since only the declarations tell a player from a rule.
    """

    labels: tuple[Label, ...]
    probability: Expression | None
    step: Step
    who: Expression | None = None


class For(Node):
    loops: tuple[Loop, ...]
    condition: Expression | None
    block: Block


class When(Node):
    """`if condition { … }` among branches."""

    condition: Expression
    block: Block


class Let(Node):
    """`let pattern = value`, as a declaration or for the rest of a block."""

    pattern: Pattern
    value: Expression


Block = tuple[Branch | For | When | Let, ...]


# Steps. A player is an expression: a `Name`, a `Constant` or an `Index`.
# `seen_by` is None when everyone sees the move, and empty for `hidden`.


class Pay(Node):
    """`(3, 1)`, or `(me: 4)` with a player for each amount. Also the AMOUNT of `reward`: `reward e` has one amount."""

    amounts: tuple[Expression, ...]
    players: tuple[Expression, ...] | None = None


class End(Node):
    pass


class Reward(Node):
    amount: Pay
    step: Step


class Cost(Node):
    """`cost AMOUNT then step`. The amounts are as written, not negated."""

    amount: Pay
    step: Step


class Goto(Node):
    """A node or state; in a policy, an action."""

    target: Label


class If(Node):
    condition: Expression
    then: Step
    otherwise: Step


class LetStep(Node):
    pattern: Pattern
    value: Expression
    step: Step


class Decision(Node):
    player: Expression
    knows: tuple[Expression, ...] | None
    seen_by: tuple[Expression, ...] | None
    block: Block


class Together(Node):
    players: tuple[Expression, ...]
    seen_by: tuple[Expression, ...] | None
    block: Block


class Pick(Node):
    """`together players pick labels as pattern then step`."""

    players: tuple[Expression, ...]
    seen_by: tuple[Expression, ...] | None
    labels: Expression
    pattern: Pattern
    step: Step


class Show(Node):
    label: Label
    seen_by: tuple[Expression, ...] | None
    step: Step


class Choose(Node):
    block: Block


class Chance(Node):
    """`chance` or `uniform`."""

    uniform: bool
    seen_by: tuple[Expression, ...] | None
    block: Block


Step = (
    Pay  # a payoff ends the play, as `end` does
    | End
    | Reward
    | Cost
    | Goto
    | If
    | LetStep
    | Decision
    | Together
    | Pick
    | Show
    | Choose
    | Chance
)


# Declarations.


class Player(Node):
    """`A`, or `P[count]`."""

    name: Label
    count: Expression | None


class Players(Node):
    players: tuple[Player, ...]


class Param(Node):
    name: Name
    value: Expression


class Function(Node):
    name: Name
    parameters: tuple[Name, ...]
    body: Expression


class Require(Node):
    condition: Expression
    message: str | None


class Expect(Node):
    properties: tuple[Name, ...]


class Minimize(Node):
    """The answer is wanted as a cost."""


class Start(Node):
    step: Step


class Rule(Node):
    kind: Literal["node", "state"]
    name: Label
    parameters: tuple[Name, ...]
    step: Step


class Discount(Node):
    value: Expression


class Average(Node):
    """The long-run average, in place of a discount."""


class Horizon(Node):
    value: Expression


class Final(Node):
    """The values of states at the horizon. Its branches' labels are patterns, as in a policy."""

    block: Block


class Table(Node):
    """`body` is the text between the braces."""

    body: Span


class TableFile(Node):
    name: str


class Terminal(Node):
    states: tuple[Label, ...]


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
    | Minimize
    | Start
    | Rule
    | Discount
    | Average
    | Horizon
    | Final
    | Table
    | TableFile
    | Terminal
    | Policy
)


class File(Node):
    """`span` is the heading: `game` or `mdp`, and the title."""

    kind: Literal["game", "mdp"]
    title: str | None
    declarations: tuple[Declaration, ...]

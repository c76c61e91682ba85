"""What each rule of the grammar makes, from its span and its parts. Sequences grow as lists and end as tuples."""

from __future__ import annotations

from typing import Any, Literal

from gdl.diagnostics import Span
from gdl.syntax import literals
from gdl.syntax import nodes as n
from gdl.syntax.problems import BAD_LABEL

Expressions = list[n.Expression]
Entries = list[n.Branch | n.For | n.When | n.Let]

# These nodes take a rule's parts just as they come.
param, binding, start, discount, horizon = n.Param, n.Let, n.Start, n.Discount, n.Horizon
end, reward, goto, if_step, let_step = n.End, n.Reward, n.Goto, n.If, n.LetStep
loop, conditional = n.Loop, n.Conditional


def optional_items(_: Span, items: list[Any] | None) -> list[Any]:
    return items or []


def _optional(items: Expressions | None) -> tuple[n.Expression, ...] | None:
    return None if items is None else tuple(items)


# Declarations


def heading(span: Span, kind: Literal["game", "mdp"], title: str | None = None) -> n.File:
    return n.File(span, kind, title and literals.string_value(title), ())


def file(_: Span, head: n.File, declarations: list[n.Declaration] | None = None) -> n.File:
    return n.File(head.span, head.kind, head.title, tuple(declarations or ()))


def players(span: Span, declared: list[n.Player]) -> n.Players:
    return n.Players(span, tuple(declared))


def new_player(span: Span, word: n.Label, count: n.Expression | None = None) -> n.Player:
    return n.Player(span, word, count)


def function(span: Span, called: n.Name, parameters: list[n.Name], body: n.Expression) -> n.Function:
    return n.Function(span, called, tuple(parameters), body)


def require(span: Span, condition: n.Expression, message: str | None = None) -> n.Require:
    return n.Require(span, condition, message and literals.string_value(message))


def minimize(span: Span) -> n.Minimize:
    return n.Minimize(span)


def expect(span: Span, properties: list[n.Name]) -> n.Expect:
    return n.Expect(span, tuple(properties))


def rule(
    span: Span, kind: Literal["node", "state"], called: n.Label, parameters: list[n.Name] | None, step: n.Step
) -> n.Rule:
    return n.Rule(span, kind, called, tuple(parameters or ()), step)


def table(span: Span, braced: str) -> n.Table:
    brace = span.end - len(braced)
    return n.Table(span, Span(span.source, brace + 1, span.end - 1))


def average(span: Span) -> n.Average:
    return n.Average(span)


def table_file(span: Span, path: str) -> n.TableFile:
    return n.TableFile(span, literals.unquote(path))


def terminal(span: Span, states: list[n.Label]) -> n.Terminal:
    return n.Terminal(span, tuple(states))


def policy(span: Span, called: n.Label, block: Entries) -> n.Policy:
    return n.Policy(span, called, tuple(block))


def final(span: Span, block: Entries) -> n.Final:
    return n.Final(span, tuple(block))


def unpack(span: Span, items: list[n.Pattern]) -> n.Unpack:
    return n.Unpack(span, tuple(items))


# Steps


def cost(span: Span, amount: n.Pay, step: n.Step) -> n.Cost:
    return n.Cost(span, amount, step)


def one_amount(span: Span, amount: n.Expression) -> n.Pay:
    return n.Pay(span, (amount,))


def amounts(span: Span, amount: n.Expression, rest: Expressions) -> n.Pay:
    return n.Pay(span, (amount, *rest))


def shares(span: Span, pairs: list[Expressions]) -> n.Pay:
    paid, sums = zip(*pairs, strict=True)
    return n.Pay(span, sums, paid)


def named_player(span: Span, word: n.Label) -> n.Expression:
    return n.Name(span, word.word) if word.bare else n.Constant(span, word.word)


def decision(
    span: Span, player: n.Expression, knows: Expressions | None, seen: Expressions | None, block: Entries
) -> n.Decision:
    return n.Decision(span, player, _optional(knows), _optional(seen), tuple(block))


def decision_seen_first(
    span: Span, player: n.Expression, seen: Expressions, knows: Expressions, block: Entries
) -> n.Decision:
    return decision(span, player, knows, seen, block)


def together(span: Span, movers: Expressions, seen: Expressions | None, block: Entries) -> n.Together:
    return n.Together(span, tuple(movers), _optional(seen), tuple(block))


def pick(
    span: Span, movers: Expressions, seen: Expressions | None, labels: n.Expression, pattern: n.Pattern, step: n.Step
) -> n.Pick:
    return n.Pick(span, tuple(movers), _optional(seen), labels, pattern, step)


def show(span: Span, label: n.Label, step: n.Step) -> n.Show:
    return n.Show(span, label, None, step)


def show_to(span: Span, label: n.Label, seen: Expressions, step: n.Step) -> n.Show:
    return n.Show(span, label, tuple(seen), step)


def choose(span: Span, block: Entries) -> n.Choose:
    return n.Choose(span, tuple(block))


def chance(span: Span, seen: Expressions | None, block: Entries) -> n.Chance:
    return n.Chance(span, False, _optional(seen), tuple(block))


def uniform(span: Span, seen: Expressions | None, block: Entries) -> n.Chance:
    return n.Chance(span, True, _optional(seen), tuple(block))


def for_block(span: Span, loops: list[n.Loop], block: Entries) -> n.For:
    return n.For(span, tuple(loops), None, tuple(block))


def filtered_for_block(span: Span, loops: list[n.Loop], condition: n.Expression, block: Entries) -> n.For:
    return n.For(span, tuple(loops), condition, tuple(block))


def when(span: Span, condition: n.Expression, block: Entries) -> n.When:
    return n.When(span, condition, tuple(block))


def branch(span: Span, labels: list[n.Label], step: n.Step) -> n.Branch:
    return n.Branch(span, tuple(labels), None, step)


def policy_branch(span: Span, who: n.Expression, where: n.Label, step: n.Step) -> n.Branch:
    return n.Branch(span, (where,), None, step, who)


def as_player(span: Span, label: n.Label) -> n.Expression:
    """A player reads as a pattern until its comma comes."""
    if label.arguments:
        raise BAD_LABEL.error(span, "this is not a player", "write `PLAYER, pattern -> STEP`, with the player first")
    return named_player(span, label)


def plain_policy_branch(span: Span, pattern: n.Label, step: n.Step) -> n.Branch:
    return n.Branch(span, (pattern,), None, step)


def player_policy_branch(span: Span, who: n.Expression, step: n.Step) -> n.Branch:
    return n.Branch(span, (), None, step, who)


def outcome(span: Span, label: n.Label, probability: n.Expression, step: n.Step) -> n.Branch:
    return n.Branch(span, (label,), probability, step)


def unlabelled_outcome(span: Span, probability: n.Expression, step: n.Step) -> n.Branch:
    return n.Branch(span, (), probability, step)


# Labels


def bare_word(span: Span, text: str) -> n.Label:
    return n.Label(span, literals.normal(text), True)


def quoted_word(span: Span, text: str) -> n.Label:
    return n.Label(span, literals.string_value(text), False)


def numeral(span: Span, top: str, bottom: str | None = None) -> n.Label:
    return signed_numeral(span, "", top, bottom)


def signed_numeral(span: Span, sign: str, top: str, bottom: str | None = None) -> n.Label:
    if bottom and not literals.number_value(bottom, span):
        raise BAD_LABEL.error(span, f"`{span.text}` divides by zero", f'to have it as text, write `"{span.text}"`')
    return n.Label(span, literals.spell_label(sign + top + (f"/{bottom}" if bottom else ""), span), False)


def bare_label(span: Span, word: n.Name, arguments: Expressions) -> n.Label:
    return n.Label(span, word.name, True, tuple(arguments))


def quoted_label(span: Span, text: str, arguments: Expressions) -> n.Label:
    return n.Label(span, literals.string_value(text), False, tuple(arguments))


def as_label(span: Span, written: n.Expression) -> n.Label:
    """In `chance`, a label reads as a probability until its colon comes."""
    match written:
        case n.Name(_, word):
            return n.Label(span, word, True)
        case n.Call(_, called, arguments):
            return n.Label(span, called.name, True, arguments)
        case n.Constant(_, str(word)):
            return n.Label(span, word, False)
    value = literals.numeral_value("".join(span.text.split()), span)
    if value is None:
        fix = "write a word or a number before the colon, or `word(…)` around a value to compute"
        raise BAD_LABEL.error(span, "this is not a label", fix)
    return n.Label(span, literals.spell_number(value), False)


# Expressions


def name(span: Span, text: str) -> n.Name:
    return n.Name(span, literals.normal(text))


def number(span: Span, text: str) -> n.Constant:
    is_text = text[0] == "0" and literals.LEADING_ZERO.fullmatch(text)
    return n.Constant(span, text if is_text else literals.number_value(text, span))


def string(span: Span, text: str) -> n.Constant:
    return n.Constant(span, literals.string_value(text))


def true(span: Span) -> n.Constant:
    return n.Constant(span, True)


def false(span: Span) -> n.Constant:
    return n.Constant(span, False)


def either(span: Span, operand: n.Expression, rest: Expressions) -> n.Logic:
    return n.Logic(span, "or", (operand, *rest))


def both(span: Span, operand: n.Expression, rest: Expressions) -> n.Logic:
    return n.Logic(span, "and", (operand, *rest))


def negation(span: Span, operand: n.Expression) -> n.Unary:
    return n.Unary(span, "not", operand)


def minus(span: Span, operand: n.Expression) -> n.Unary:
    return n.Unary(span, "-", operand)


def plus(span: Span, operand: n.Expression) -> n.Unary:
    return n.Unary(span, "+", operand)


def comparison(span: Span, run: list[Any]) -> n.Comparison:
    return n.Comparison(span, tuple(run[::2]), tuple(run[1::2]))


def range_of(span: Span, first: n.Expression, last: n.Expression, step: n.Expression | None = None) -> n.Range:
    return n.Range(span, first, last, step)


def arithmetic(span: Span, run: list[Any]) -> n.Arithmetic:
    return n.Arithmetic(span, tuple(run[::2]), tuple(run[1::2]))


def power(span: Span, base: n.Expression, exponent: n.Expression) -> n.Arithmetic:
    return n.Arithmetic(span, (base, exponent), ("^",))


def subscripts(
    span: Span, position: n.Expression, later: list[tuple[n.Expression, int]] | None = None
) -> list[tuple[n.Expression, int]]:
    """Each subscript with the place where its bracket opens, the last one first."""
    found = later or []
    found.append((position, span.start))
    return found


def index(span: Span, target: n.Expression, positions: list[tuple[n.Expression, int]]) -> n.Expression:
    ends = [span.end, *(opens for _, opens in positions[:-1])]
    for (position, _), stop in zip(reversed(positions), reversed(ends), strict=True):
        target = n.Index(Span(span.source, span.start, stop), target, position)
    return target


def call(span: Span, called: n.Name, arguments: Expressions) -> n.Call:
    return n.Call(span, called, tuple(arguments))


def list_of(span: Span, items: Expressions | None) -> n.List:
    return n.List(span, tuple(items or ()))


def comprehension(
    span: Span, item: n.Expression, loops: list[n.Loop], condition: n.Expression | None = None
) -> n.Comprehension:
    return n.Comprehension(span, item, tuple(loops), condition)


def bracketed(span: Span, inner: n.Comprehension) -> n.Comprehension:
    return n.Comprehension(span, inner.item, inner.loops, inner.condition)

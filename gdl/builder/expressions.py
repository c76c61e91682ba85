"""Expressions compiled to closures, which take single values and columns alike."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gdl.builder import blocks, problems
from gdl.builder.blocks import Evaluate, Gather, Interval, Rows
from gdl.builder.column_operations import apply
from gdl.builder.columns import COLUMNS, Coded, Unfit, any_column, by_distinct, either, list_of
from gdl.builder.limits import Fault, Meter, add_notes, wants_calls
from gdl.builder.operations import COMPARISONS, OPERATIONS, interval
from gdl.builder.resolution import Resolution, names_in
from gdl.builder.values import FALSE, TRUE, Env, Inexact, Value, check_count, in_call, weight
from gdl.diagnostics import GdlError, Span
from gdl.syntax import nodes

SMALL = 1 << 62
TRUTHS = frozenset({TRUE, FALSE})
ON_INTEGERS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv, "%": operator.mod}
# The operations that go through a whole list, and which of their arguments it is.
READS_LIST = {"in": 1, "not in": 1, "==": 0, "!=": 0} | dict.fromkeys(
    ["min", "max", "sum", "product", "any", "all", "sorted"], 0
)


class Code(NamedTuple):
    run: Evaluate
    uses: int
    """A bit for each local variable that it reads."""


def constant(value: Value) -> Code:
    return Code(lambda env: value, 0)


def uses_of(codes: Sequence[Code]) -> int:
    uses = 0
    for code in codes:
        uses |= code.uses
    return uses


def once(code: Code) -> Code:
    """Code that reads no variable is evaluated when first reached, and never again."""
    if code.uses:
        return code
    compute, value = code.run, None

    def run(env: Env) -> Value:
        nonlocal value
        if value is None:
            value = compute(env)
        return value

    return Code(run, 0)


def tupled(codes: Sequence[Code]) -> Callable[[Env], Env]:
    runs = [code.run for code in codes]
    match runs:
        case []:
            return lambda env: ()
        case [first]:
            return lambda env: (first(env),)
        case [first, second]:
            return lambda env: (first(env), second(env))
    return lambda env: tuple([run(env) for run in runs])


class Compiler:
    """`depth` is always the number of local variables in scope, and so the length of the environment."""

    def __init__(self, names: Resolution, meter: Meter, exact: bool) -> None:
        self.names, self.meter, self.exact = names, meter, exact
        self.constants: dict[int, Value] = {}
        self.functions: dict[int, Evaluate] = {}
        self.slots: dict[int, int] = {}

    def bind(self, variables: Sequence[nodes.Name], depth: int) -> int:
        """Give variables their places in the environment, and return its new depth."""
        self.slots.update((id(variable), slot) for slot, variable in enumerate(variables, depth))
        return depth + len(variables)

    def evaluate(self, node: nodes.Expression) -> Value:
        self.meter.renew()
        return self.compile(node, 0).run(())

    def each(self, expressions: Sequence[nodes.Expression], depth: int) -> list[Code]:
        return [self.compile(node, depth) for node in expressions]

    def variable(self, use: nodes.Node) -> Code:
        definition = id(self.names.definition(use))
        if definition in self.constants:
            return constant(self.constants[definition])
        return Code(operator.itemgetter(self.slots[definition]), 1 << self.slots[definition])

    def compile(self, node: nodes.Expression, depth: int) -> Code:
        if isinstance(node, nodes.Constant):
            return constant((FALSE, TRUE)[node.value] if isinstance(node.value, bool) else node.value)
        if isinstance(node, nodes.Name):
            return self.variable(node)
        code = self.compound(node, depth)
        return once(scoped(code, depth) if isinstance(node, nodes.Comprehension | nodes.Comparison) else code)

    def compound(self, node: nodes.Expression, depth: int) -> Code:
        span = node.span
        match node:
            case nodes.Arithmetic():
                result = self.compile(node.operands[0], depth)
                for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = self.arithmetic(sign, once(result), self.compile(operand, depth), span)
                return result
            case nodes.Comparison():
                return self.chain(node, depth)
            case nodes.Call() if definition := self.names.definition(node.function):
                return self.call(node, self.functions[id(definition)], self.each(node.arguments, depth))
            case nodes.Call():
                return self.operation(node.function.name, self.each(node.arguments, depth), span)
            case nodes.Index():
                return self.index(self.compile(node.target, depth), self.compile(node.index, depth), span)
            case nodes.Unary(operator="not"):
                return self.operation("not", [self.compile(node.operand, depth)], node.operand.span)
            case nodes.Unary():
                return self.arithmetic(node.operator, constant(0), self.compile(node.operand, depth), span)
            case nodes.Conditional():
                condition, then, otherwise = self.each([node.condition, node.then, node.otherwise], depth)
                return conditional(condition, then, otherwise, node.condition.span)
            case nodes.Logic():
                result = self.compile(node.operands[-1], depth)
                if not isinstance(node.operands[-1], nodes.Comparison | nodes.Logic):
                    result = conditional(result, constant(TRUE), constant(FALSE), node.operands[-1].span)
                for operand in node.operands[-2::-1]:
                    sides = (result, constant(FALSE)) if node.operator == "and" else (constant(TRUE), result)
                    result = conditional(self.compile(operand, depth), *sides, operand.span)
                return result
            case nodes.Range():
                return self.general(self.listed_range, self.ends(node, depth), span)
            case nodes.List():
                return self.general(lambda *items: list_of(items), self.each(node.items, depth), span)
        assert isinstance(node, nodes.Comprehension)
        return self.comprehension(node, depth)

    @staticmethod
    def listed_range(*ends: Value) -> Value:
        return by_distinct(lambda *single: tuple(interval(*single)), ends)

    def ends(self, node: nodes.Range, depth: int) -> list[Code]:
        step = self.compile(node.step, depth) if node.step else constant(1)
        return [*self.each([node.first, node.last], depth), step]

    def sequence(self, node: nodes.Expression, depth: int) -> Code:
        """A list to loop over. A range is not written out."""
        if not isinstance(node, nodes.Range):
            return self.compile(node, depth)
        ends = self.ends(node, depth)
        return once(self.general(lambda *at: Interval(*at) if any_column(at) else interval(*at), ends, node.span))

    def guarded(self, compute: Callable[..., Value], span: Span, name: str = "") -> Callable[[Env], Value]:
        """An operation on a tuple of values that gives its errors a place, and pays for its work."""
        meter, exact, read = self.meter, self.exact, READS_LIST.get(name)

        def run(values: Env) -> Value:
            try:
                if name and not COLUMNS.isdisjoint(map(type, values)):
                    result = apply(name, *values)
                    if exact and type(result) is Coded and Inexact in map(type, result.table):
                        raise Unfit
                    if not exact or type(result) is not Inexact:
                        return result
                else:
                    result = compute(*values)
            except Fault as fault:
                raise fault.at(span) from None
            if work := weight(result) if read is None else weight(values[read]):
                meter.spend(work, span)
            if exact and type(result) is Inexact:
                message = "this gives a floating-point number, which an exact model cannot hold"
                raise problems.INEXACT_VALUE.error(span, message, "write a fraction in its place, or drop `--exact`")
            return result

        return run

    def general(self, compute: Callable[..., Value], operands: list[Code], span: Span, name: str = "") -> Code:
        finish, values = self.guarded(compute, span, name), tupled(operands)
        return Code(lambda env: finish(values(env)), uses_of(operands))

    def operation(self, name: str, operands: list[Code], span: Span) -> Code:
        if name in ("any", "all"):
            return self.quantifier(name, operands[0], span)
        if name not in ("min", "max") or len(operands) != 2:
            return self.general(OPERATIONS[name], operands, span, name)
        left, right, slow, least = operands[0].run, operands[1].run, self.slow(name, span), name == "min"

        def run(env: Env) -> Value:
            a, b = left(env), right(env)
            if type(a) is int and type(b) is int:
                return a if (a < b) is least else b
            return slow((a, b))

        return Code(run, uses_of(operands))

    def quantifier(self, name: str, operand: Code, span: Span) -> Code:
        items, slow, meter = operand.run, self.slow(name, span), self.meter
        deciding, otherwise = (TRUE, FALSE) if name == "any" else (FALSE, TRUE)

        def run(env: Env) -> Value:
            values = items(env)
            if type(values) is tuple and len(values) < meter.left and TRUTHS.issuperset(values):
                meter.left -= len(values)
                return deciding if deciding in values else otherwise
            return slow((values,))

        return Code(run, operand.uses)

    def slow(self, name: str, span: Span) -> Callable[[Env], Value]:
        return self.guarded(OPERATIONS[name], span, name)

    def arithmetic(self, sign: str, first: Code, second: Code, span: Span) -> Code:
        if sign not in ON_INTEGERS:
            return self.operation(sign, [first, second], span)
        left, right, fast, slow = first.run, second.run, ON_INTEGERS[sign], self.slow(sign, span)
        takes_zero = sign in "+-*"

        def run(env: Env) -> Value:
            a, b = left(env), right(env)
            if type(a) is int and type(b) is int and (takes_zero or b) and -SMALL < (result := fast(a, b)) < SMALL:
                return result
            return slow((a, b))

        return Code(run, first.uses | second.uses)

    def index(self, first: Code, second: Code, span: Span) -> Code:
        target, position, slow = first.run, second.run, self.slow("[]", span)

        def run(env: Env) -> Value:
            a, b = target(env), position(env)
            return a[b] if isinstance(a, tuple) and type(b) is int and 0 <= b < len(a) else slow((a, b))

        return Code(run, first.uses | second.uses)

    def chain(self, node: nodes.Comparison, depth: int) -> Code:
        """`a < b < c` is `a < b and b < c`, with `b` evaluated once and kept as a variable."""
        left = self.compile(node.operands[0], depth)
        kept: list[tuple[Code, Code]] = []
        for sign, operand in zip(node.operators[:-1], node.operands[1:], strict=False):
            middle = Code(operator.itemgetter(depth + len(kept)), 1 << depth + len(kept))
            kept.append((self.compile(operand, depth + len(kept)), self.comparison(sign, left, middle, node.span)))
            left = middle
        sign, last = node.operators[-1], node.operands[-1]
        if sign.endswith("in") and isinstance(last, nodes.Range):
            test, ends = OPERATIONS[sign], [left, *self.ends(last, depth + len(kept))]
            result = self.general(lambda *at: by_distinct(lambda x, *to: test(x, interval(*to)), at), ends, node.span)
        else:
            result = self.comparison(sign, left, self.compile(last, depth + len(kept)), node.span)
        for value, link in reversed(kept):
            result = keeping(value, conditional(link, result, constant(FALSE), node.span))
        return Code(result.run, result.uses & (1 << depth) - 1)

    def comparison(self, sign: str, first: Code, second: Code, span: Span) -> Code:
        if sign not in COMPARISONS:
            return self.operation(sign, [first, second], span)
        left, right, test, slow = first.run, second.run, COMPARISONS[sign], self.slow(sign, span)

        def run(env: Env) -> Value:
            a, b = left(env), right(env)
            kind = type(a)
            if kind is type(b) and (kind is int or kind is str):
                return TRUE if test(a, b) else FALSE
            return slow((a, b))

        return Code(run, first.uses | second.uses)

    def call(self, node: nodes.Call, body: Evaluate, arguments: list[Code]) -> Code:
        values, meter = tupled(arguments), self.meter

        def run(env: Env) -> Value:
            given = values(env)
            meter.left -= 2
            if meter.left < 0:
                raise meter.exhausted(node.span)
            try:
                return body(given)
            except GdlError as error:
                if wants_calls(error):
                    add_notes(error, in_call(node.function.name, given, node.span))
                raise

        return Code(run, uses_of(arguments))

    def loops(
        self, node: nodes.For | nodes.Comprehension, depth: int
    ) -> tuple[Callable[[Gather], Gather], int, list[Code]]:
        """The head of a `for`: a function that wraps a body in it, the depth inside, and the code in it."""
        outside, sources = depth, []
        for each in node.loops:
            sources.append(self.sequence(each.items, depth))
            depth = self.bind(names_in(each.pattern), depth)
        conditions = [self.compile(node.condition, depth)] if node.condition else []

        def wrap(body: Gather) -> Gather:
            if node.condition:
                body = blocks.when(conditions[0].run, node.condition.span, body)
            for each, source in zip(node.loops[::-1], sources[::-1], strict=True):
                body = blocks.loop(source.run, each, body, self.meter)
            independent = len(sources) > 1 and not uses_of(sources) >> outside
            return blocks.in_turn([counting(sources, node.span), body]) if independent else body

        return wrap, depth, sources + conditions

    def comprehension(self, node: nodes.Comprehension, depth: int) -> Code:
        wrap, inside, head = self.loops(node, depth)
        code = self.compile(node.item, inside)
        item, uses = code.run, uses_of([*head, code]) & (1 << depth) - 1
        gather = wrap(lambda env, rows, out: out.append(item(env)))

        def run(env: Env) -> Value:
            out: list[Value] = []
            try:
                gather(env, None, out)
                return list_of(out)
            except Fault as fault:
                raise fault.at(node.span) from None
            except Unfit:  # the rows' lists differ in length
                return by_distinct(lambda *row: run(row), [v if uses >> k & 1 else None for k, v in enumerate(env)])

        if len(head) > 1 or not type(node.loops[0].pattern) is type(node.loops[0].items) is nodes.Name:
            return Code(run, uses)
        source, meter = head[0].run, self.meter

        def run_short(env: Env) -> Value:
            """For one loop over a named list of single values, where `run` would take longer than the items do."""
            values = source(env)
            if type(values) is not tuple or len(values) > meter.left or any_column(env):
                return run(env)
            meter.left -= len(values)
            try:
                return list_of([item((*env, value)) for value in values])
            except Fault as fault:
                raise fault.at(node.span) from None

        return Code(run_short, uses)


def scoped(code: Code, depth: int) -> Code:
    """Code that binds variables gets an environment of just the length that it was compiled for."""
    run = code.run
    return Code(lambda env: run(env if len(env) == depth else (env + (None,) * depth)[:depth]), code.uses)


def keeping(value: Code, body: Code) -> Code:
    first, then = value.run, body.run
    return Code(lambda env: then((*env, first(env))), value.uses | body.uses)


def counting(sources: Sequence[Code], span: Span) -> Gather:
    """Refuses loops that have too many combinations, before any is made."""

    def gather(env: Env, rows: Rows | None, out: list[Any]) -> None:
        count = 1
        for source in sources:
            values = source.run(env) if count else ()
            count *= len(values) if type(values) is range or isinstance(values, tuple) else 0
        try:
            check_count(count)
        except Fault as fault:
            raise fault.at(span) from None

    return gather


def conditional(condition: Code, yes: Code, no: Code, span: Span) -> Code:
    test, then, otherwise = condition.run, yes.run, no.run

    def run(env: Env) -> Value:
        value = test(env)
        if value is TRUE:
            return then(env)
        if value is FALSE:
            return otherwise(env)
        try:
            return either(value, env, then, otherwise)
        except Fault as fault:
            raise fault.at(span) from None

    return Code(run, condition.uses | yes.uses | no.uses)

"""Expressions and blocks compiled to closures, which take single values and columns alike."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from gdl.builder import blocks, problems
from gdl.builder.blocks import Entry, Gather, Interval, Pairs, Rows, bound, sides_of
from gdl.builder.columns.kinds import (
    LONGEST_LIST,
    Coded,
    Floats,
    Mixed,
    Scaled,
    Unfit,
    any_column,
    list_of,
    take,
    take_one,
    width,
)
from gdl.builder.columns.operations import apply
from gdl.builder.columns.rows import by_distinct, codes_of, even, merge
from gdl.builder.data import DataFiles
from gdl.builder.limits import LEVELS_ON_A_STACK, Fault, Meter, Recursive, add_notes, on_fresh_stack, wants_calls
from gdl.builder.operations import CONSTANTS, OPERATIONS, QUICK, READERS, interval
from gdl.builder.resolution import Resolution, names_in
from gdl.builder.values import FALSE, TRUE, Env, Inexact, Value, Values, check_count, in_call, weight
from gdl.diagnostics import GdlError, Span
from gdl.syntax import nodes

MOST_COUNTED = 64
FEW_ROWS = 16
"""So few rows are taken one by one if their lists are too long for columns."""
# The operations that go through a whole list, and which of their arguments it is.
READS_LIST = {"in": 1, "not in": 1} | dict.fromkeys(
    ["==", "!=", "min", "max", "sum", "product", "any", "all", "sorted"], 0
)


class Code(NamedTuple):
    run: Callable[..., Any]
    """An `Evaluate`, or for a block a `Gather`."""
    uses: frozenset[int] = frozenset()
    """The variables from outside it that it reads."""
    height: int = 0
    """How deep its closures call each other on one stack."""


def constant(value: Value) -> Code:
    return Code(lambda env: value)


def variable(key: int) -> Code:
    return Code(operator.itemgetter(key), frozenset([key]))


def made_of(parts: Sequence[Code], run: Callable[..., Any], binds: Iterable[int] = ()) -> Code:
    """The code for a closure that calls those parts, and binds some of their variables."""
    uses = frozenset().union(*[part.uses for part in parts]).difference(binds)
    height = 1 + max([part.height for part in parts], default=0)
    return Code(run, uses, height) if height < 2 * LEVELS_ON_A_STACK else Code(partial(on_fresh_stack, run), uses)


def once(code: Code) -> Code:
    """Code that reads no variable is evaluated when first reached, and never again."""
    if code.uses or not code.height:
        return code
    compute, value = code.run, None

    def run(env: Env) -> Value:
        nonlocal value
        if value is None:
            value = compute({})
        return value

    return code._replace(run=run)


def tupled(codes: Sequence[Code]) -> Callable[[Env], Values]:
    runs = [code.run for code in codes]
    match runs:
        case [first]:
            return lambda env: (first(env),)
        case [first, second]:
            return lambda env: (first(env), second(env))
        case [first, second, third]:
            return lambda env: (first(env), second(env), third(env))
    return lambda env: tuple([run(env) for run in runs])


def conditional(condition: Code, yes: Code, no: Code, span: Span) -> Code:
    """On columns, each side is evaluated only in its own rows."""
    test, then, otherwise = condition.run, yes.run, no.run

    def run(env: Env) -> Value:
        sides = sides_of(test(env), span)
        if type(sides) is bool:
            return then(env) if sides else otherwise(env)
        values = [
            side.run({key: take_one(env[key], rows) for key in side.uses})
            for side, rows in zip((yes, no), sides, strict=True)
        ]
        return merge(values, sides)

    return made_of([condition, yes, no], run)


def keeping(key: int, value: Code, body: Code) -> Code:
    """Code that sees a value as a variable."""
    first, then = value.run, body.run
    return made_of([value, body], lambda env: then({**env, key: first(env)}), [key])


def keys_of(pattern: nodes.Pattern) -> list[int]:
    return list(map(id, names_in(pattern)))


class Compiler(Recursive):
    def __init__(self, names: Resolution, meter: Meter, exact: bool, files: DataFiles | None = None) -> None:
        self.names, self.meter, self.exact, self.files = names, meter, exact, files
        self.constants: dict[int, Value] = {}
        self._functions: dict[int, tuple[list[int], Code, bool]] = {}
        """Each function's parameters, its body, and whether that holds a loop."""
        self._sources: dict[int, Code] = {}

    def evaluate(self, node: nodes.Expression) -> Value:
        """The value of an expression that has no local variable."""
        self.meter.renew()
        return self.compile(node).run({})

    def define(self, function: nodes.Function) -> None:
        loops = any(isinstance(node, nodes.Comprehension) for node in nodes.walk(function.body))
        self._functions[id(function.name)] = list(map(id, function.parameters)), self.compile(function.body), loops

    def each(self, expressions: Iterable[nodes.Expression]) -> list[Code]:
        return [self.compile(node) for node in expressions]

    def name(self, use: nodes.Name) -> Code:
        definition = self.names.definition(use)
        if definition is None:
            return self._applied(lambda _: CONSTANTS[use.name], [], use.span)
        key = id(definition)
        return constant(self.constants[key]) if key in self.constants else variable(key)

    def compile(self, node: nodes.Expression) -> Code:
        if isinstance(node, nodes.Constant):
            return constant((FALSE, TRUE)[node.value] if isinstance(node.value, bool) else node.value)
        return self.name(node) if isinstance(node, nodes.Name) else once(self.deeper(self._compound, node))

    def _compound(self, node: nodes.Expression) -> Code:
        span = node.span
        match node:
            case nodes.Arithmetic():
                result = self.compile(node.operands[0])
                for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                    result = self._operation(sign, [once(result), self.compile(operand)], span)
                return result
            case nodes.Comparison():
                return self._chain(node)
            case nodes.Call() if definition := self.names.definition(node.function):
                return self._call(node, *self._functions[id(definition)])
            case nodes.Call() if node.function.name in READERS:
                assert self.files
                read = partial(by_distinct, partial(self.files.value, node))
                return self._applied(read, self.each(node.arguments), span)
            case nodes.Call():
                return self._operation(node.function.name, self.each(node.arguments), span)
            case nodes.Index():
                return self._operation("[]", self.each([node.target, node.index]), span)
            case nodes.Unary(operator="not"):
                return self._operation("not", [self.compile(node.operand)], node.operand.span)
            case nodes.Unary():
                return self._operation(node.operator, [constant(0), self.compile(node.operand)], span)
            case nodes.Conditional():
                condition, then, otherwise = self.each([node.condition, node.then, node.otherwise])
                return conditional(condition, then, otherwise, node.condition.span)
            case nodes.Logic():
                return self._logic(node)
            case nodes.Range():
                listed = partial(by_distinct, lambda *ends: tuple(interval(*ends)))
                return self._applied(listed, self._ends(node), span)
            case nodes.List():
                return self._applied(list_of, self.each(node.items), span)
        assert isinstance(node, nodes.Comprehension)
        return self._comprehension(node)

    def _logic(self, node: nodes.Logic) -> Code:
        *others, last = node.operands
        result = self.compile(last)
        if not isinstance(last, nodes.Comparison | nodes.Logic):
            result = conditional(result, constant(TRUE), constant(FALSE), last.span)
        for operand in reversed(others):
            sides = (result, constant(FALSE)) if node.operator == "and" else (constant(TRUE), result)
            result = conditional(self.compile(operand), *sides, operand.span)
        return result

    def _ends(self, node: nodes.Range) -> list[Code]:
        return [*self.each([node.first, node.last]), self.compile(node.step) if node.step else constant(1)]

    def _guarded(
        self, compute: Callable[[Values], Value] | None, span: Span, name: str = ""
    ) -> Callable[[Values], Value]:
        """A function, or else the operation with that name, that gives its errors a place and pays for its work."""
        meter, exact, read = self.meter, self.exact, READS_LIST.get(name)

        def run(values: Values) -> Value:
            try:
                result = compute(values) if compute else apply(name, *values)
            except Fault as fault:
                raise fault.at(span) from None
            if type(result) is Scaled:
                return result
            if work := weight(result if read is None else values[read]):
                meter.spend(work, span)
            if exact and _is_inexact(result):
                message = "this gives a floating-point number, which an exact model cannot hold"
                raise problems.INEXACT_VALUE.error(span, message, "write a fraction in its place, or drop `--exact`")
            return result

        return run

    def _applied(self, compute: Callable[[Values], Value], operands: list[Code], span: Span) -> Code:
        finish, values = self._guarded(compute, span), tupled(operands)
        return made_of(operands, lambda env: finish(values(env)))

    def _operation(self, name: str, operands: list[Code], span: Span) -> Code:
        """An operator or built-in function. The commonest have a short cut for single whole numbers."""
        general = self._guarded(None, span, name)
        if len(operands) != 2:
            values = tupled(operands)
            return made_of(operands, lambda env: general(values(env)))
        left, right, quick = operands[0].run, operands[1].run, QUICK.get(name, lambda a, b: None)

        def run(env: Env) -> Value:
            a, b = left(env), right(env)
            result = quick(a, b) if type(b) is int else None
            return general((a, b)) if result is None else result

        return made_of(operands, run)

    def _chain(self, node: nodes.Comparison) -> Code:
        """`a < b < c` is `a < b and b < c`, with `b` evaluated once and kept as a variable."""
        first, *middle, last = node.operands
        lefts = [self.compile(first), *[variable(id(operand)) for operand in middle]]
        sign = node.operators[-1]
        if sign.endswith("in") and isinstance(last, nodes.Range):
            test = partial(by_distinct, lambda value, *ends: OPERATIONS[sign](value, interval(*ends)))
            result = self._applied(test, [lefts[-1], *self._ends(last)], node.span)
        else:
            result = self._operation(sign, [lefts[-1], self.compile(last)], node.span)
        for position, operand in reversed(list(enumerate(middle))):
            link = self._operation(node.operators[position], lefts[position : position + 2], node.span)
            result = keeping(id(operand), self.compile(operand), conditional(link, result, constant(FALSE), node.span))
        return result

    def _call(self, node: nodes.Call, parameters: list[int], body: Code, loops: bool) -> Code:
        arguments = self.each(node.arguments)
        values, evaluate, meter = tupled(arguments), body.run, self.meter

        def run(env: Env) -> Value:
            given, code = values(env), None
            meter.spend(2, node.span)
            if loops and any_column(given):  # finding the distinct rows costs less than a loop does
                code, example = codes_of(given)
                given = take(given, example)
            try:
                result = evaluate(dict(zip(parameters, given, strict=True)))
            except GdlError as error:
                if wants_calls(error):
                    add_notes(error, in_call(node.function.name, given, node.span))
                raise
            return result if code is None else take_one(result, code)

        return made_of([*arguments, body], run, parameters)

    def _comprehension(self, node: nodes.Comprehension) -> Code:
        item = self.compile(node.item)
        block = self._loops(node, item._replace(run=blocks.entry(None)))
        evaluate, gather, uses = item.run, block.run, block.uses

        def run(env: Env) -> Value:
            own = {key: env[key] for key in uses}
            rows = Rows(width(own.values())) if any_column(own.values()) else None
            entries: list[Entry] = []
            try:
                gather(own, rows, entries)
                items = [evaluate(inner) for _, inner, _ in entries]
                if rows is None or all(inner.parent is None for _, _, inner in entries):
                    return list_of(items)
                pairs = Pairs(entries, rows.size)
                lists = pairs.lists(pairs.join(items))
            except Fault as fault:
                raise fault.at(node.span) from None
            except Unfit:
                if rows is None or rows.size > FEW_ROWS:
                    raise
                return by_distinct(lambda *row: run(dict(zip(own, row, strict=True))), list(own.values()))
            return even(lists) if lists.length.min() == lists.length.max() <= LONGEST_LIST else lists

        return made_of([block], run)

    def block(self, block: nodes.Block) -> Code:
        """Code that lists a block's branches, each with the variables that it sees."""
        parts: list[Code] = []
        patterns: list[nodes.Pattern | None] = []
        for item in block:
            patterns.append(item.pattern if isinstance(item, nodes.Let) else None)
            if isinstance(item, nodes.Branch):
                parts.append(Code(blocks.entry(item)))
            elif isinstance(item, nodes.Let):
                parts.append(self.compile(item.value))
            elif isinstance(item, nodes.For):
                parts.append(self._loops(item, self.deeper(self.block, item.block)))
            else:
                parts.append(self._when(item.condition, self.deeper(self.block, item.block)))
        if len(parts) == 1 and not patterns[0]:
            return parts[0]
        steps = [(pattern, part.run) for pattern, part in zip(patterns, parts, strict=True)]

        def gather(env: Env, rows: Rows | None, out: list[Entry]) -> None:
            for pattern, run in steps:
                if pattern:
                    env = bound(env, pattern, run(env))
                else:
                    run(env, rows, out)

        return made_of(parts, gather, [key for pattern in patterns if pattern for key in keys_of(pattern)])

    def _when(self, condition: nodes.Expression, body: Code) -> Code:
        test = self.compile(condition)
        return made_of([test, body], blocks.when(test.run, condition.span, body.run))

    def _source(self, node: nodes.Expression) -> Code:
        """A list to loop over. A range is not written out."""
        if not isinstance(node, nodes.Range):
            return self.compile(node)
        return once(self._applied(_range_of, self._ends(node), node.span))

    def _loops(self, node: nodes.For | nodes.Comprehension, body: Code) -> Code:
        if node.condition:
            body = self._when(node.condition, body)
        for each in reversed(node.loops):
            source = self._sources[id(each)] = self._source(each.items)
            gather = blocks.loop(source.run, each, body.run, self.meter, has_branches=isinstance(node, nodes.For))
            body = made_of([source, body], gather, keys_of(each.pattern))
        loops, inner = list(node.loops), node
        while isinstance(inner, nodes.For) and _is_only_a_loop(inner) and len(loops) < MOST_COUNTED:
            (inner,) = inner.block  # type: ignore[assignment]
            loops += inner.loops[: MOST_COUNTED - len(loops)]
        sources = [self._sources[id(each)] for each in loops]
        if len(loops) == 1 or not all(source.uses <= body.uses for source in sources):
            return body
        return made_of([body], _counting(sources, node.span, body.run))


def _is_only_a_loop(node: nodes.For) -> bool:
    return not node.condition and len(node.block) == 1 and isinstance(node.block[0], nodes.For)


def _range_of(ends: Values) -> Value:
    return Interval(*ends) if any_column(ends) else interval(*ends)


def _is_inexact(value: Value) -> bool:
    return type(value) in (Inexact, Floats, Mixed) or (type(value) is Coded and Inexact in map(type, value.table))


def _counting(sources: Sequence[Code], span: Span, body: Gather) -> Gather:
    """Refuses nested loops that have too many combinations, before any is made."""

    def gather(env: Env, rows: Rows | None, out: list[Entry]) -> None:
        count = 1
        for source in sources:
            values = source.run(env) if count else ()
            count *= len(values) if isinstance(values, range | tuple) and type(values) is not Interval else 0
        try:
            check_count(count)
        except Fault as fault:
            raise fault.at(span) from None
        body(env, rows, out)

    return gather

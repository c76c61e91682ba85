"""What each operator and built-in function means, on single values."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cmp_to_key, lru_cache, partial, reduce
from typing import Any

import numpy as np

from gdl.builder import problems
from gdl.builder.limits import Fault
from gdl.builder.values import (
    FALSE,
    KINDS,
    TRUE,
    Truth,
    Value,
    brief,
    check_count,
    describe,
    from_number,
    holds,
    items,
    make_list,
    number,
    too_large,
    whole,
    wrong,
)
from gdl.syntax.literals import MAX_BITS
from gdl.text import counted

Operation = Callable[..., Value]
SMALL = 1 << 62


def _check_bits(bits: float) -> None:
    if bits > MAX_BITS:
        raise Fault(problems.TOO_MANY_BITS, f"this number needs more than {MAX_BITS:,} bits", "use smaller numbers")


def _undefined(message: str) -> Fault:
    return Fault(problems.UNDEFINED_RESULT, message, "rule that case out with `if`")


def _arithmetic(compute: Callable[[Any, Any], Any]) -> Operation:
    def operation(a: Value, b: Value) -> Value:
        try:
            result = compute(number(a), number(b))
        except ZeroDivisionError:
            raise _undefined("this divides by zero") from None
        except OverflowError:
            raise too_large() from None
        if type(result) is float:
            return from_number(result)
        top, bottom = result.as_integer_ratio()
        if top.bit_length() > MAX_BITS or bottom.bit_length() > MAX_BITS:
            _check_bits(math.inf)
        return top if bottom == 1 else result

    return operation


def _power(base: Any, exponent: Any) -> Any:
    if type(exponent) is int and type(base) is not float:
        size = max(abs(base.numerator), base.denominator)
        if size > 1:
            _check_bits(min(abs(exponent), 2 * MAX_BITS) * math.log2(size))
        return Fraction(base) ** exponent if exponent < 0 else base**exponent
    if base < 0 and exponent != int(exponent):
        raise _undefined("a negative number has no fractional power")
    if base == 0 and exponent < 0:
        raise ZeroDivisionError
    return _as_in_columns(np.power, base, exponent)


def _as_in_columns(function: Callable[..., Any], *numbers: Any) -> float:
    """NumPy's last digit can differ from that of `math`, and a result must not depend on how it was evaluated."""
    with np.errstate(all="ignore"):
        return float(function(*map(float, numbers)))


plus = _arithmetic(operator.add)
subtract = _arithmetic(operator.sub)
multiply = _arithmetic(operator.mul)
power = _arithmetic(_power)


def add(a: Value, b: Value) -> Value:
    if isinstance(a, tuple):
        check_count(len(a) + len(items(b)))
        return a + b if type(a) is tuple is type(b) else make_list(a + b)
    if type(a) is str:
        raise wrong("a number or a list", a, 'strings cannot be joined; keep the parts in a list, as in `h + ["b"]`')
    return plus(a, b)


def order(a: Value, b: Value) -> int:
    """-1, 0 or 1. Lists and strings go by their first difference."""
    kind = KINDS[type(a)]
    if kind != KINDS[type(b)]:
        message = f"{describe(a)} is compared with {describe(b)}"
        raise Fault(problems.MIXED_COMPARISON, message, "compare values of one kind")
    if kind == "list":
        for x, y in zip(a, b, strict=False):
            if difference := order(x, y):
                return difference
        a, b = len(a), len(b)
    elif kind != "string":
        a, b = number(a), number(b)
    return 0 if a == b else -1 if a < b else 1


def _comparison(test: Callable[[Any, Any], bool]) -> Operation:
    return lambda a, b: TRUE if test(order(a, b), 0) else FALSE


def contains(value: Value, among: Value) -> Truth:
    kind = type(value)
    if type(among) is str:
        if kind is not str:
            order(value, among)
        found = value in among
    elif type(among) is range:
        order(value, among.start)
        found = number(value) == int(number(value)) and int(number(value)) in among
    elif (kind is int or kind is str) and {kind}.issuperset(map(type, items(among))):
        found = value in among
    else:
        found = 0 in [order(value, item) for item in items(among)]
    return TRUE if found else FALSE


def negation(value: Value) -> Truth:
    return FALSE if holds(value) else TRUE


def _position(sequence: Sequence[Value], index: Value) -> int:
    position = whole(index)
    if not 0 <= position < len(sequence):
        message = f"index {brief(position)} is outside {brief(sequence)}, which has {counted(len(sequence), 'item')}"
        raise Fault(problems.OUT_OF_RANGE, message, "indices run from 0 to `len(xs) - 1`")
    return position


def item_at(sequence: Value, index: Value) -> Value:
    return sequence[_position(sequence if type(sequence) is str else items(sequence), index)]


def replace(sequence: Value, index: Value, value: Value) -> Value:
    changed = list(items(sequence))
    changed[_position(sequence, index)] = value
    return tuple(changed) if type(sequence) is tuple and not isinstance(value, tuple) else make_list(changed)


def interval(first: Value, last: Value, step: Value) -> Sequence[Value]:
    """`first..last by step`, left as a `range` where it can be."""
    start, stop, stride = number(first), number(last), number(step)
    if stride == 0:
        raise _undefined("a range cannot go by 0")
    if type(start) is type(stop) is type(stride) is int:
        count = (stop - start) // stride + 1
    else:
        count = (Fraction(stop) - Fraction(start)) // Fraction(stride) + 1
    check_count(count)
    if type(start) is int is type(stride):
        return range(start, start + max(count, 0) * stride, stride)
    return tuple([plus(first, multiply(k, step)) for k in range(count)])


def _extreme(pick: Callable[..., Any]) -> Operation:
    def operation(*values: Value) -> Value:
        among = items(values[0]) if len(values) == 1 else values
        if not among:
            raise _undefined(f"an empty list has no `{pick.__name__}`")
        if KINDS[type(among[0])] in ("string", "list"):
            return pick(among, key=cmp_to_key(order))
        return from_number(pick(map(number, among)))

    return operation


def clamp(value: Value, low: Value, high: Value) -> Value:
    if number(low) > number(high):
        raise _undefined(f"`clamp` has its low end, {brief(low)}, above its high end, {brief(high)}")
    return from_number(min(max(number(value), number(low)), number(high)))


def _round(value: Value) -> int:
    exact = Fraction(number(value))
    return math.floor(abs(exact) + Fraction(1, 2)) * (-1 if exact < 0 else 1)


def _sum(values: Value) -> Value:
    return plus(sum(values), 0) if {int}.issuperset(map(type, items(values))) else reduce(plus, values, 0)


def _trues(values: Value) -> int:
    if not {Truth}.issuperset(map(type, items(values))):
        for value in values:
            holds(value)
    return int(values.count(TRUE))


def _sorted(values: Value) -> Value:
    plain = {int}.issuperset(map(type, items(values)))
    return make_list(sorted(values) if plain else sorted(values, key=cmp_to_key(order)))


def comb(count: Value, taken: Value) -> int:
    n, k = whole(count), whole(taken)
    if n < 0:
        raise _undefined(f"there is no choosing from {brief(n)} things")
    k = min(k, n - k)
    if k <= 0:
        return int(k == 0)
    _check_bits(k)
    _check_bits(k * math.log2(n - k + 1) - math.lgamma(k + 1) / math.log(2))  # a lower bound
    result = math.comb(n, k)
    _check_bits(result.bit_length())
    return result


@lru_cache(1 << 14)
def binomial(successes: Value, trials: Value, chance: Value) -> Value:
    k, n, p = whole(successes), whole(trials), number(chance)
    if not 0 <= p <= 1:
        raise _undefined(f"`binomial(k, n, p)` needs p from 0 to 1, not {brief(chance)}")
    ways = comb(n, k)
    if not ways:
        return 0
    if type(p) is float and 0 < p < 1:
        return from_number(math.exp(math.log(ways) + k * math.log(p) + (n - k) * math.log1p(-p)))
    return multiply(ways, multiply(power(chance, k), power(subtract(1, chance), n - k)))


@lru_cache(1 << 14)
def binomial_cdf(successes: Value, trials: Value, chance: Value) -> Value:
    k, n, p = math.floor(number(successes)), whole(trials), number(chance)
    if not 0 <= p <= 1 or n < 0:
        raise _undefined(f"`binomial_cdf({brief(successes)}, {brief(trials)}, {brief(chance)})` is not defined")
    if k < 0 or k >= n or p in (0, 1):
        return int(k >= n or (k >= 0 and p == 0))
    if type(p) is float:
        from scipy.special import bdtr

        return from_number(float(bdtr(k, n, p)))
    wins, losses = p.numerator, p.denominator - p.numerator
    _check_bits(n * math.log2(p.denominator))
    total = term = losses**n
    for taken in range(k):
        term = term * (n - taken) * wins // ((taken + 1) * losses)
        total += term
    return from_number(Fraction(total, p.denominator**n))


def _floating(compute: Callable[..., float], name: str) -> Operation:
    def operation(*values: Value) -> Value:
        try:
            return from_number(compute(*map(number, values)))
        except ValueError:
            raise _undefined(f"`{name}({', '.join(map(brief, values))})` is not defined") from None
        except OverflowError:
            raise too_large() from None

    return lru_cache(1 << 14)(operation)


def _poisson(k: Any, mean: Any) -> float:
    if mean < 0 or type(k) is not int:
        raise ValueError
    if k < 0 or mean == 0:
        return float(k == 0)
    if k < 100 and mean < 500:
        return float(mean) ** k / math.factorial(k) * math.exp(-mean)
    return math.exp(k * _log(mean) - mean - math.lgamma(k + 1))


def _poisson_cdf(k: Any, mean: Any) -> float:
    if mean < 0:
        raise ValueError
    if k < 100:  # the usual case needs no SciPy, which is slow to import
        return min(math.fsum(_poisson(each, mean) for each in range(math.floor(k) + 1)), 1.0)
    from scipy.special import pdtr

    return float(pdtr(float(math.floor(k)), float(mean)))


def _log(x: Any) -> float:
    if x > 0 and (type(x) is float or 1e-300 < x < 1e300):
        return _as_in_columns(np.log, x)
    return math.log(x) if x <= 0 else math.log(x.numerator) - math.log(x.denominator)


def _normal_cdf(x: Any, mean: Any, sd: Any) -> float:
    if float(sd) <= 0:
        raise ValueError
    return math.erfc((float(mean) - float(x)) / (float(sd) * math.sqrt(2))) / 2


COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPERATORS: dict[str, Operation] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": _arithmetic(lambda a, b: Fraction(a, b) if type(a) is int is type(b) else a / b),
    "//": _arithmetic(operator.floordiv),
    "%": _arithmetic(operator.mod),
    "^": power,
    **{sign: _comparison(test) for sign, test in COMPARISONS.items()},
    "in": contains,
    "not in": lambda value, among: negation(contains(value, among)),
    "not": negation,
    "[]": item_at,
}
# Each function with its parameters, as a message shows them. None stands for one list or several values.
FUNCTIONS: dict[str, tuple[Operation, tuple[str, ...] | None]] = {
    "min": (_extreme(min), None),
    "max": (_extreme(max), None),
    "abs": (lambda x: from_number(abs(number(x))), ("x",)),
    "sign": (lambda x: (number(x) > 0) - (number(x) < 0), ("x",)),
    "floor": (lambda x: math.floor(number(x)), ("x",)),
    "ceil": (lambda x: math.ceil(number(x)), ("x",)),
    "round": (_round, ("x",)),
    "clamp": (clamp, ("x", "low", "high")),
    "sum": (_sum, ("xs",)),
    "product": (lambda xs: reduce(multiply, items(xs), 1), ("xs",)),
    "len": (lambda xs: len(xs if type(xs) is str else items(xs)), ("xs",)),
    "any": (lambda xs: TRUE if _trues(xs) else FALSE, ("xs",)),
    "all": (lambda xs: TRUE if _trues(xs) == len(xs) else FALSE, ("xs",)),
    "sorted": (_sorted, ("xs",)),
    "replace": (replace, ("xs", "i", "value")),
    "comb": (comb, ("n", "k")),
    "binomial": (binomial, ("k", "n", "p")),
    "binomial_cdf": (binomial_cdf, ("k", "n", "p")),
    "sqrt": (_floating(math.sqrt, "sqrt"), ("x",)),
    "exp": (_floating(partial(_as_in_columns, np.exp), "exp"), ("x",)),
    "log": (_floating(_log, "log"), ("x",)),
    "sin": (_floating(math.sin, "sin"), ("x",)),
    "cos": (_floating(math.cos, "cos"), ("x",)),
    "poisson": (_floating(_poisson, "poisson"), ("k", "mean")),
    "poisson_cdf": (_floating(_poisson_cdf, "poisson_cdf"), ("k", "mean")),
    "normal_cdf": (_floating(_normal_cdf, "normal_cdf"), ("x", "mean", "sd")),
}
READERS = {"column": ("file", "heading"), "matrix": ("file",)}
"""The functions that read a data file, with their parameters."""
PARAMETERS = {name: parameters for name, (_, parameters) in FUNCTIONS.items()} | READERS
CONSTANTS = {"pi": from_number(math.pi)}
OPERATIONS = OPERATORS | {name: operation for name, (operation, _) in FUNCTIONS.items()}


def _quick(compute: Callable[[int, int], int]) -> Operation:
    return lambda a, b: compute(a, b) if type(a) is int and -SMALL < a < SMALL and -SMALL < b < SMALL else None


def _quick_division(compute: Callable[[int, int], int]) -> Operation:
    return lambda a, b: compute(a, b) if type(a) is int and -SMALL < a < SMALL and b else None


def _quick_comparison(test: Callable[[int, int], bool]) -> Operation:
    return lambda a, b: (TRUE if test(a, b) else FALSE) if type(a) is int else None


QUICK: dict[str, Operation] = {
    "+": _quick(operator.add),
    "-": _quick(operator.sub),
    "*": _quick(operator.mul),
    "min": _quick(min),
    "max": _quick(max),
    "//": _quick_division(operator.floordiv),
    "%": _quick_division(operator.mod),
    **{sign: _quick_comparison(test) for sign, test in COMPARISONS.items()},
    "[]": lambda xs, index: xs[index] if isinstance(xs, tuple) and 0 <= index < len(xs) else None,
}
"""Short cuts for when the second of two values is a whole number. They return None where they do not apply."""

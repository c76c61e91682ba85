"""Every vertex of a polytope {x ≥ 0 : Mx ≤ 1}, for a matrix M of positive integers.

The walk goes from basis to basis. The variables are the coordinates and then the constraints' slacks, and ties in
the ratio test are broken lexicographically, so the bases are the vertices of a simple polytope close by.

It runs in floats, each with a bound on its error. An entry of a tableau, and a minor of one, is an integer over the
basis's determinant, so a small enough one is exactly 0. A basis at which any sign stays in doubt is done in integers.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gdl.analysis.games.pivoting import pivot
from gdl.analysis.games.tree import ROUNDING
from gdl.jit.kernels import kernel
from gdl.model.arrays import Bools, Floats, Ints, Numbers

_DOUBT = -2
_KEY_BITS = 62
_UNDERFLOW = 1e-280
_LARGEST_FLOATED = 10**60
_STEPS_AT_ONCE = 10**7
_FOUND, _WAITING = 0, 1


class _Search(NamedTuple):
    basic: Bools
    """Bases × variables."""
    positive: Bools
    """The same, true where a visited basis's variable is not 0."""
    keys: Ints
    """For each basis, the exclusive or of `variable_keys` over the variables that came or went since the first."""
    variable_keys: Ints
    """One bit each as far as there are bits, so that in a small polytope equal keys mean equal bases."""
    slots: Ints
    """A hash table of the bases' numbers + 1."""
    stack: Ints
    """The bases still to visit."""
    counts: Ints
    """How many bases are found, and how many are on the stack."""


class _Tableau(NamedTuple):
    entries: Numbers
    errors: Numbers
    row_variable: Ints
    column_variable: Ints
    place: Ints
    """Each variable's column; -1 for a basic one."""
    clear_row: Ints
    """For each column, the row that plainly wins its ratio test, or -1."""
    ratios: Floats
    """Work space for finding those."""


def most_vertices(constraints: int, dimension: int) -> int:
    """McMullen's upper bound, which holds for the bases too."""
    facets, low, high = constraints + dimension, dimension // 2, (dimension + 1) // 2
    return math.comb(facets - high, low) + math.comb(facets - low - 1, high - 1)


def vertices(matrix: Numbers, progress: Callable[[float], None]) -> tuple[Bools, Bools]:
    """Two arrays of bases × variables: which are basic, and which are positive. Bases may share a vertex."""
    search, most = _start(*matrix.shape), most_vertices(*matrix.shape)
    whole = np.column_stack([matrix, np.ones(len(matrix), object)])
    floats = np.ascontiguousarray(whole, float) if whole.max() < _LARGEST_FLOATED else None
    batch = max(1, _STEPS_AT_ONCE // whole.size)
    walk: Any = None
    while search.counts[_WAITING]:
        # In Python, integers are quicker than floats with error bounds.
        if floats is not None and not walk and _walk.for_work(3 * whole.size) is not _walk.python:
            walk = _compiled_walk()
        if not (walk and walk(search, floats, _blank(floats), batch)):
            _visit_exactly(search, whole)
        visited = search.counts[_FOUND] - search.counts[_WAITING]
        progress(visited / (visited + math.sqrt(search.counts[_WAITING] * most) / 2))  # the total is not known
    found = search.counts[_FOUND]
    return search.basic[:found], search.positive[:found]


@cache
def _compiled_walk() -> Any:
    example = np.ones((1, 2))
    return _walk.compiled_for(_start(1, 1), example, _blank(example), 1)


def _start(constraints: int, dimension: int) -> _Search:
    most, variables = most_vertices(constraints, dimension), constraints + dimension
    variable_keys = 1 << np.arange(variables, dtype=np.int64) % _KEY_BITS
    if variables > _KEY_BITS:
        variable_keys = np.random.default_rng(0).integers(2**_KEY_BITS, size=variables)
    search = _Search(
        basic=np.zeros((most, variables), bool),
        positive=np.zeros((most, variables), bool),
        keys=np.zeros(most, np.int64),
        variable_keys=variable_keys,
        slots=np.zeros(1 << most.bit_length(), np.int32),
        stack=np.zeros(most, np.int32),
        counts=np.ones(2, np.int64),
    )
    search.basic[0, dimension:] = True
    search.slots[0] = 1
    return search


def _blank(start: Any) -> _Tableau:
    rows, columns = start.shape[0], start.shape[1] - 1
    place = np.append(np.arange(columns), np.full(rows, -1))
    return _Tableau(
        entries=start.copy(),
        errors=np.zeros(start.shape, start.dtype),
        row_variable=np.arange(columns, columns + rows),
        column_variable=np.arange(columns),
        place=place,
        clear_row=np.full(columns, -1),
        ratios=np.zeros((3, columns)),
    )


def _exact_tableau(whole: Numbers, basic: Bools) -> tuple[_Tableau, int]:
    tableau, entries, determinant = _blank(whole), whole, 1
    for column in np.flatnonzero(basic[: whole.shape[1] - 1]).tolist():
        leaving = np.flatnonzero(~basic[tableau.row_variable]).tolist()
        row = next(row for row in leaving if entries[row, column])
        entries, determinant = pivot(entries, determinant, row, column)
        _swap(tableau, row, column)
    return tableau._replace(entries=entries), determinant


def coordinates(matrix: Numbers, basic: Bools) -> Numbers:
    """Integers in proportion to the coordinates of a basis's vertex."""
    dimension = matrix.shape[1]
    support, tight = np.flatnonzero(basic[:dimension]), np.flatnonzero(~basic[dimension:])
    system = np.ones((len(tight), len(support) + 1), object)
    system[:, :-1] = matrix[tight][:, support]
    tableau, _ = _exact_tableau(system, np.arange(2 * len(support)) < len(support))
    point = np.zeros(dimension, object)
    point[support[tableau.row_variable]] = tableau.entries[:, -1]
    return point


def _visit_exactly(search: _Search, whole: Numbers) -> None:
    search.counts[_WAITING] -= 1
    basis = search.stack[search.counts[_WAITING]]
    tableau, _ = _exact_tableau(whole, search.basic[basis])
    _visit(search, basis, tableau, 0, 1)


@kernel
def _walk(search: _Search, start: Floats, tableau: _Tableau, batch: int) -> bool:
    """Visit up to `batch` bases. False if one is in doubt: it is then on top of the stack."""
    determinant = _restart(tableau, start)
    for _ in range(batch):
        if not search.counts[_WAITING]:
            break
        search.counts[_WAITING] -= 1
        basis = search.stack[search.counts[_WAITING]]
        for attempt in range(2):
            if attempt:  # errors grow with each pivot, and the way from the origin is short
                determinant = _restart(tableau, start)
            determinant = _move(tableau, search.basic[basis], determinant)
            _find_clear_rows(tableau)
            if determinant and _visit(search, basis, tableau, ROUNDING, 1 / determinant):
                break
        else:
            search.stack[search.counts[_WAITING]] = basis
            search.counts[_WAITING] += 1
            return False
    return True


def _restart(tableau: _Tableau, start: Floats) -> float:
    """Go back to the origin, and return its determinant."""
    rows, columns = start.shape[0], start.shape[1] - 1
    for row in range(rows):
        tableau.row_variable[row], tableau.place[columns + row] = columns + row, -1
        for column in range(columns + 1):
            tableau.entries[row, column] = start[row, column]
            tableau.errors[row, column] = ROUNDING * start[row, column]
    for column in range(columns):
        tableau.column_variable[column] = tableau.place[column] = column
    return 1.0


def _move(tableau: _Tableau, basic: Bools, determinant: float) -> float:
    """Pivot to that basis, and return a bound on its determinant; 0 if a pivot may have been 0."""
    entries, errors = tableau.entries, tableau.errors
    for column in range(len(tableau.column_variable)):
        if not basic[tableau.column_variable[column]]:
            continue
        best, largest = -1, 0.0
        for row in range(len(entries)):
            size = abs(entries[row, column]) - 2 * errors[row, column] - _UNDERFLOW
            if not basic[tableau.row_variable[row]] and size > largest:
                best, largest = row, size
        if best < 0:
            return 0.0
        determinant *= abs(entries[best, column]) + errors[best, column]
        _pivot_floats(entries, errors, best, column)
        _swap(tableau, best, column)
    return determinant


def _pivot_floats(entries: Floats, errors: Floats, row: int, column: int) -> None:
    entry, error = entries[row, column], errors[row, column]
    entries[row, column], errors[row, column] = 1.0, 0.0
    inverse, most_inverse = 1 / entry, 1 / (abs(entry) - error)
    for j in range(entries.shape[1]):
        entries[row, j] *= inverse
        size = abs(entries[row, j])
        errors[row, j] = (errors[row, j] + size * error) * most_inverse + 2 * ROUNDING * size
    for i in range(len(entries)):
        if i != row:
            factor, factor_error = entries[i, column], errors[i, column]
            entries[i, column] = errors[i, column] = 0.0
            for j in range(entries.shape[1]):
                entries[i, j] -= factor * entries[row, j]
                product_error = _product_error(factor, factor_error, entries[row, j], errors[row, j], ROUNDING)
                errors[i, j] += product_error + ROUNDING * abs(entries[i, j])


def _product_error(one: Any, one_error: Any, other: Any, other_error: Any, rounding: float) -> Any:
    return (abs(one) + one_error) * other_error + (one_error + rounding * abs(one)) * abs(other)


def _swap(tableau: _Tableau, row: int, column: int) -> None:
    leaving, entering = tableau.row_variable[row], tableau.column_variable[column]
    tableau.row_variable[row], tableau.column_variable[column] = entering, leaving
    tableau.place[entering], tableau.place[leaving] = -1, column


def _sign(number: Any, error: Any, grain: float) -> int:
    """The sign of a multiple of at least `grain`. The error counts twice, to cover its own rounding."""
    if 2 * error + _UNDERFLOW < abs(number) < math.inf:
        return 1 if number > 0 else -1
    return 0 if abs(number) + 2 * error + _UNDERFLOW < grain / 2 else _DOUBT


def _find_clear_rows(tableau: _Tableau) -> None:
    """The ratio tests that need no tie broken: one row's entry over its right-hand side is surely the largest."""
    entries, errors, clear_row = tableau.entries, tableau.errors, tableau.clear_row
    highest, its_least, second = tableau.ratios[0], tableau.ratios[1], tableau.ratios[2]
    columns = len(clear_row)
    for column in range(columns):
        highest[column] = its_least[column] = second[column] = 0.0
    for row in range(len(entries)):
        side, side_error = entries[row, columns], 4 * errors[row, columns] + 4 * ROUNDING * entries[row, columns]
        if not side > side_error + _UNDERFLOW:
            for column in range(columns):
                clear_row[column] = -1
            return
        most, least = 1 / (side - side_error), 1 / (side + side_error)
        for column in range(columns):
            entry, error = entries[row, column], 2 * errors[row, column]
            high, low, top = (entry + error) * most, (entry - error) * least, highest[column]
            loser = min(high, top)
            second[column] = (loser if loser > second[column] else second[column]) + 0 * high  # NaN after an overflow
            highest[column] = max(high, top)
            its_least[column] = low if high > top else its_least[column]
            clear_row[column] = row if high > top else clear_row[column]
    for column in range(columns):
        if not its_least[column] > second[column] + _UNDERFLOW:
            clear_row[column] = -1


def _visit(search: _Search, basis: int, tableau: _Tableau, rounding: float, grain: float) -> bool:
    """Record the basis's positive variables, and stack its new neighbours. False if a sign is in doubt."""
    entries, errors = tableau.entries, tableau.errors
    for row in range(len(entries)):
        sign = _sign(entries[row, -1], errors[row, -1], grain)
        if sign == _DOUBT:
            return False
        search.positive[basis, tableau.row_variable[row]] = sign > 0
    for column in range(len(tableau.column_variable)):
        row = tableau.clear_row[column]
        if row < 0:
            row = _leaving_row(tableau, column, rounding, grain)
        if row == _DOUBT:
            return False
        _add(search, basis, tableau.column_variable[column], tableau.row_variable[row])
    return True


def _leaving_row(tableau: _Tableau, column: int, rounding: float, grain: float) -> int:
    """The ratio test: the row whose variable reaches 0 first as the column's grows, or `_DOUBT`."""
    first = -1
    for row in range(len(tableau.entries)):
        sign = _sign(tableau.entries[row, column], tableau.errors[row, column], grain)
        order = -1 if sign <= 0 or first < 0 else _compare_ratios(tableau, row, first, column, rounding, grain)
        if sign == _DOUBT or order == _DOUBT:
            return _DOUBT
        if sign > 0 and order < 0:
            first = row
    return first


def _compare_ratios(tableau: _Tableau, row: int, rival: int, column: int, rounding: float, grain: float) -> int:
    """-1 if the row's variable reaches 0 before the rival's as the column's grows, else 1 or `_DOUBT`."""
    entries, errors, dimension = tableau.entries, tableau.errors, len(tableau.column_variable)
    sign = _sign_of_minor(entries, errors, row, rival, dimension, column, rounding, grain)
    slack = dimension
    while sign == 0:  # as if each constraint were loosened by far less than the one before
        if tableau.place[slack] >= 0:
            sign = _sign_of_minor(entries, errors, row, rival, tableau.place[slack], column, rounding, grain)
        elif slack == tableau.row_variable[row]:
            sign = 1
        elif slack == tableau.row_variable[rival]:
            sign = -1
        slack += 1
    return sign


def _sign_of_minor(
    entries: Numbers, errors: Numbers, top: int, bottom: int, left: int, right: int, rounding: float, grain: float
) -> int:
    a, b, c, d = entries[top, left], entries[top, right], entries[bottom, left], entries[bottom, right]
    error = _product_error(a, errors[top, left], d, errors[bottom, right], rounding)
    error += _product_error(b, errors[top, right], c, errors[bottom, left], rounding)
    return _sign(a * d - b * c, error, grain)


def _add(search: _Search, basis: int, entering: int, leaving: int) -> None:
    """Stack that neighbour of the basis, unless it has been found before."""
    basic, slots, variables = search.basic, search.slots, len(search.variable_keys)
    key = search.keys[basis] ^ search.variable_keys[entering] ^ search.variable_keys[leaving]
    mixed = key % 2147483647 * 1103515245
    slot = (mixed >> 24) & (len(slots) - 1)
    while slots[slot]:
        known = slots[slot] - 1
        if search.keys[known] == key and (variables <= _KEY_BITS or _differ_in(basic, basis, known, entering, leaving)):
            return
        slot = (slot + 1) & (len(slots) - 1)
    new = search.counts[_FOUND]
    for variable in range(variables):
        basic[new, variable] = basic[basis, variable]
    basic[new, entering], basic[new, leaving] = True, False
    search.keys[new], slots[slot] = key, new + 1
    search.stack[search.counts[_WAITING]] = new
    search.counts[_FOUND] += 1
    search.counts[_WAITING] += 1


def _differ_in(basic: Bools, one: int, other: int, entering: int, leaving: int) -> bool:
    """Whether two bases differ in just those variables."""
    differences = 0
    for variable in range(basic.shape[1]):
        differences += int(basic[one, variable] != basic[other, variable])
    return bool(differences == 2 and basic[other, entering] and not basic[other, leaving])

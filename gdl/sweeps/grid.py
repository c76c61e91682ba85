"""From lists of values to cells: one learner, on one model, with one setting of its options."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from types import FunctionType
from typing import Any

import attrs
import numpy as np

from gdl.builder import Expression, evaluate
from gdl.diagnostics import GdlError, Source, Span, usage_error
from gdl.io.results.json import plain
from gdl.jit.fingerprints import fingerprint
from gdl.learning.configuring import Wanted, configure
from gdl.learning.learner import Learner
from gdl.learning.lineup import members
from gdl.sweeps import format_1

MOST_CELLS = 100_000
Grid = Mapping[str, Sequence[Any]]

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\.\.|.', re.DOTALL)
_NESTING = dict.fromkeys("([", 1) | dict.fromkeys(")]", -1)


@attrs.frozen
class Cell:
    name: str
    learner: int
    """Its place among the sweep's learners, each of which has its options set."""
    params: Mapping[str, Any]
    options: Mapping[str, Any]
    """Those that were asked for, or are not the learner's defaults."""
    episodes: int | None
    room: Mapping[str, Any] = attrs.Factory(dict)
    """Those of `subjects`, `matching` and `every` that were asked for. They are shown as options."""

    @cached_property
    def identity(self) -> dict[str, Any]:
        params = {name: shown(value) for name, value in self.params.items()}
        options = {name: shown(value) for name, value in {**self.room, **self.options}.items()}
        return {"learner": self.name, "params": params, "options": options, "episodes": self.episodes}

    @cached_property
    def key(self) -> str:
        return digest(self.identity)

    def seed(self, sweep_seed: int) -> int:
        """A seed that depends on what the cell is, and not on the rest of the grid."""
        return int(digest([sweep_seed, self.key])[:12], 16)


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:20]


def shown(value: Any) -> Any:
    """A setting as JSON, the same whether it was typed or came from Python."""
    if isinstance(value, Expression):
        try:
            value = _evaluated(value.text)
        except GdlError:  # it uses the model's names
            return value.text
    if isinstance(value, list | tuple):
        return [shown(each) for each in value]
    if isinstance(value, Fraction | float) and -1e300 < value < 1e300:
        return int(value) if value == int(value) else float(value)
    if isinstance(value, FunctionType):  # its `repr` differs from one process to the next
        code = format_1.digest_of(value) or fingerprint(value).digest or ""
        return f"{value.__name__} {code[:6]}"
    return plain(value)


def _evaluated(text: str) -> Any:
    return evaluate(Span(Source("<command line>", text), 0, len(text)))


def split_values(text: str) -> list[str]:
    """The values in `0.1,0.2` or `2..20 by 2`. What is inside brackets or quotes is left whole."""
    values = []
    for piece, is_range in _pieces(text):
        if not piece:
            raise usage_error(f"`{text}` has a comma with no value beside it", "write values as in 1,2,5")
        values += _expanded(piece) if is_range else [piece]
    return values


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """What lies between the outermost commas, and whether it is a range."""
    piece, depth, is_range = "", 0, False
    for token in _TOKEN.findall(text):
        depth += _NESTING.get(token, 0)
        if token == "," and depth == 0:
            yield piece.strip(), is_range
            piece, is_range = "", False
        else:
            piece += token
            is_range |= token == ".." and depth == 0
    yield piece.strip(), is_range


def _expanded(text: str) -> list[str]:
    fix = "write a rising range, as in 2..20 or 0..1 by 0.1"
    try:
        numbers = _evaluated(text)
    except GdlError as error:
        raise usage_error(f"cannot read the range `{text}`: {error.diagnostics[0].message}", fix) from None
    if isinstance(numbers, str) or not isinstance(numbers, Sequence) or not numbers:
        raise usage_error(f"the range `{text}` has no values", fix)
    _check_size(len(numbers))
    return [str(number) for number in numbers]


def as_grid(settings: Mapping[str, Any] | None) -> Grid:
    """Each name with its values. Text, a number or a dict is one value."""
    grid = {}
    for name, values in (settings or {}).items():
        several = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        grid[name] = [
            each.tolist() if isinstance(each, np.generic | np.ndarray) else each
            for each in (values if several else [values])
        ]
        if not grid[name]:
            raise usage_error(f"`{name}` is given no values", "give one or more")
    return grid


def combinations(grid: Grid) -> Iterator[dict[str, Any]]:
    _check_size(math.prod(map(len, grid.values())))
    return (dict(zip(grid, values, strict=True)) for values in product(*grid.values()))


def _check_size(count: int) -> None:
    if count > MOST_CELLS:
        raise usage_error(f"the grid has {count:,} cells, and the limit is {MOST_CELLS:,}", "give fewer values")


def make_cells(
    wanted: Sequence[Wanted],
    params: Grid,
    options: Grid,
    episodes: Sequence[int | None],
    rooms: Sequence[Mapping[str, Any]] = ({},),
) -> tuple[list[Learner], list[Cell]]:
    """The learners with their options set, and the distinct cells, those of one model together."""
    asked = [key.rpartition(".")[2].replace("-", "_") for key in options]
    variants: dict[str, tuple[str, Learner, dict[str, Any]]] = {}
    for name, learner in _configured(wanted, options):
        own = {
            prefix + field.name: getattr(member, field.name)
            for prefix, member in members(learner).items()
            for field in attrs.fields(type(member))
            if field.init and (field.alias in asked or not _is_default(field, getattr(member, field.name)))
        }
        variants.setdefault(Cell(name, 0, {}, own, None).key, (name, learner, own))
    _check_size(math.prod(map(len, params.values())) * len(variants) * len(episodes) * len(rooms))
    cells = [
        Cell(name, number, point, own, count, room)
        for point in combinations(params)
        for number, (name, learner, own) in enumerate(variants.values())
        for room in (rooms if learner.random else [{}])
        for count in episodes
    ]
    return [learner for _, learner, _ in variants.values()], list({cell.key: cell for cell in cells}.values())


def _configured(wanted: Sequence[Wanted], options: Grid) -> list[tuple[str, Learner]]:
    """Each learner in turn, with every setting of the options."""
    settings = [configure(wanted, setting) for setting in combinations(options)]
    return [named for variants in zip(*settings, strict=True) for named in variants]


def _is_default(field: attrs.Attribute[Any], value: Any) -> bool:
    return bool(shown(value) == shown(field.default))

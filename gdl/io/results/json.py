"""JSON. Infinities and fractions are strings, and a missing number is null."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from gdl.forks import write_with_polars
from gdl.model.views import View

LARGE_VIEW = 20_000

Piece = bytes | tuple[View[Any], str]
"""Finished text; or a large view, with the line end and indent that close it."""


def plain(value: Any) -> Any:
    """`value` as dicts, lists, strings, finite numbers, booleans and None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, View):
        return {name: plain(entry) for name, entry in zip(value, value.entries(), strict=True)}
    if isinstance(value, Mapping):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return str(value) if isinstance(value, Fraction) else repr(value)


def write_json(value: Any, file: BinaryIO) -> None:
    """Write `plain(value)` in UTF-8, with a line for each entry of a mapping of mappings or lists."""
    pieces = _pieces(value, "\n")
    for piece in pieces:
        if isinstance(piece, bytes):
            file.write(piece)
        else:
            from gdl.io.results.large_views import write_pieces

            write_with_polars(write_pieces, [piece, *pieces], file)
    file.write(b"\n")


def _pieces(value: Any, newline: str) -> Iterator[Piece]:
    if isinstance(value, View) and len(value) >= LARGE_VIEW and value.array.dtype.kind in "biuf":
        yield value, newline
    elif isinstance(value, View) and len(value):
        lines = (f"{newline}  {_text(name)}: {_text(entry)}" for name, entry in plain(value).items())
        yield f"{{{','.join(lines)}{newline}}}".encode()
    elif isinstance(value, Mapping) and _any_nested(value.values()):
        yield from _lines("{", [(f"{_text(str(key))}: ", each) for key, each in value.items()], "}", newline)
    elif isinstance(value, list | tuple) and _any_nested(value):
        yield from _lines("[", [("", each) for each in value], "]", newline)
    else:
        yield _text(plain(value)).encode()


def _any_nested(values: Iterable[Any]) -> bool:
    return any(isinstance(each, Mapping | list | tuple) for each in values)


def _lines(opening: str, items: list[tuple[str, Any]], closing: str, newline: str) -> Iterator[Piece]:
    for number, (key, each) in enumerate(items):
        yield f"{',' if number else opening}{newline}  {key}".encode()
        yield from _pieces(each, newline + "  ")
    yield f"{newline}{closing}".encode()


_text = json.JSONEncoder(ensure_ascii=False).encode

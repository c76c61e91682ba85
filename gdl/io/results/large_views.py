"""Large views as JSON, written by Polars a column at a time: Python would take longer than the solve."""

import json
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdl.io.results.json import Piece, plain
from gdl.model.arrays import Ints, items_of, starts_of
from gdl.model.views import ActionSets, ByChoice, ByPoint, View

POINTS_AT_ONCE = 1 << 18


def write_pieces(pieces: list[Piece], file: BinaryIO) -> None:
    quoted: dict[int, pl.Series] = {}
    for piece in pieces:
        if isinstance(piece, bytes):
            file.write(piece)
        else:
            view, newline = piece
            if id(view.names) not in quoted:
                quoted[id(view.names)] = _quoted(list(view.names))
            _write_view(view, quoted[id(view.names)], file, newline)


def _write_view(view: View[Any], names: pl.Series, file: BinaryIO, newline: str) -> None:
    """`names` have quotes. Each item is a CSV row, of the text before its number and the number, with no line end."""
    if isinstance(view, ByChoice):
        opening, closing, labels = "{", "}", _quoted(list(view.model.labels)) + ":"
    elif isinstance(view, ActionSets):
        opening, closing, labels = "[", "]", _quoted(list(view.model.labels)).append(pl.Series([""]))
    elif view.array.ndim > 1:
        opening, closing, labels = "[", "]", pl.Series([""])
    else:
        opening, closing, labels = "", "", pl.Series([""])
    firsts, others = ((before + labels).str.strip_chars_end() for before in (f": {opening}", ", "))
    file.write(b"{")
    for first in range(0, len(view), POINTS_AT_ONCE):
        points = view.points[first : first + POINTS_AT_ONCE]
        starts, label, numbers = _items(view, points)
        heads = f"{closing},{newline}  " + names.gather(points) + firsts.gather(label[starts])
        if not first:
            heads[0] = heads[0].removeprefix(f"{closing},")
        text = label + len(heads)
        text[starts] = np.arange(len(heads))
        columns = {"text": heads.append(others).gather(text)} | ({} if numbers is None else {"number": numbers})
        pl.DataFrame(columns).write_csv(
            file, include_header=False, separator=" ", line_terminator="", quote_style="never"
        )
    file.write(f"{closing}{newline}}}".encode())


def _items(view: View[Any], points: Ints) -> tuple[Ints, Ints, pl.Series | None]:
    """Where each point's items start, and their labels and numbers. An empty set has one item, with a blank label."""
    model = view.model
    if isinstance(view, ByPoint):
        numbers = view.array[points].ravel()
        return np.arange(0, len(numbers), len(numbers) // len(points)), np.zeros(len(numbers), int), _numbers(numbers)
    choices = items_of(model.choice_start, points)
    starts = starts_of(model.choice_start[points + 1] - model.choice_start[points])[:-1]
    if isinstance(view, ByChoice):
        return starts, model.choice_label[choices], _numbers(view.array[choices])
    kept = view.array[choices].astype(bool)
    label = np.where(kept, model.choice_label[choices], len(model.labels))
    kept[starts] |= ~np.logical_or.reduceat(kept, starts)
    return starts_of(kept)[starts], label[kept], None


def _quoted(texts: list[str]) -> pl.Series:
    column = pl.Series(texts, dtype=pl.String)
    odd = column.str.contains(r'["\\\x00-\x1f]').arg_true()
    return ('"' + column + '"').scatter(odd, [json.dumps(texts[i], ensure_ascii=False) for i in odd])


def _numbers(array: NDArray[Any]) -> pl.Series:
    odd = np.flatnonzero(~np.isfinite(array))
    if not len(odd):
        return pl.Series(array)
    return pl.Series(array).cast(pl.String).scatter(odd, [json.dumps(each) for each in plain(array[odd])])

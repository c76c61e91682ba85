"""Large views as JSON, written by Polars a column at a time: Python would take longer than the solve."""

import json
from typing import Any, BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gdl.model.arrays import items_of, starts_of
from gdl.model.views import ActionSets, ByChoice, View
from gdl.report.json import plain

POINTS_AT_ONCE = 1 << 17


def write_view(view: View[Any], file: BinaryIO, newline: str) -> None:
    """Each item is a row of pieces, and the pieces of all rows, end to end, are the JSON."""
    model = view.model
    names, labels = _quoted(list(model.points)), _quoted(list(model.labels))
    opening, closing = (
        "{}"
        if isinstance(view, ByChoice)
        else "[]"
        if isinstance(view, ActionSets) or view.array.ndim > 1
        else ("", "")
    )
    file.write(b"{")
    for first in range(0, len(view), POINTS_AT_ONCE):
        points = view.points[first : first + POINTS_AT_ONCE]
        if isinstance(view, ByChoice | ActionSets):
            choices = items_of(model.choice_start, points)
            counts = model.choice_start[points + 1] - model.choice_start[points]
            if isinstance(view, ActionSets):
                kept = view.array[choices].astype(bool)
                choices, counts = choices[kept], np.add.reduceat(kept, starts_of(counts)[:-1], dtype=np.int64)
            items = labels.gather(model.choice_label[choices])
            if isinstance(view, ByChoice):
                items = items + ": " + _numbers(view.array[choices])
        else:
            items = _numbers(view.array[points].ravel())
            counts = np.full(len(points), len(items) // len(points))
        starts = starts_of(counts)
        entries = pl.select(items.implode()).select(
            pl.first().list.slice(pl.lit(pl.Series(starts[:-1])), pl.lit(pl.Series(counts))).list.join(", ")
        )
        lines = pl.select(
            pl.concat_str(names.gather(points), pl.lit(": " + opening), entries.to_series(), pl.lit(closing))
        )
        file.write(f"{',' if first else ''}{newline}  ".encode())
        file.write(lines.to_series().str.join(f",{newline}  ").cast(pl.Binary).item())
    file.write(f"{newline}}}".encode())


def _quoted(texts: list[str]) -> pl.Series:
    column = pl.Series(texts, dtype=pl.String)
    odd = column.str.contains(r'["\\\x00-\x1f]').arg_true()
    return ('"' + column + '"').scatter(odd, [json.dumps(texts[i], ensure_ascii=False) for i in odd])


def _numbers(array: NDArray[Any]) -> pl.Series:
    odd = np.flatnonzero(~np.isfinite(array))
    return pl.Series(array).cast(pl.String).scatter(odd, [json.dumps(each) for each in plain(array[odd])])

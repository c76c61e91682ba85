"""Cutting a large, regular CSV file into cells with polars, making no Python object for each row."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from gdl.io.tables.cells import Cells, Coded, codes_from
from gdl.io.tables.numbers import THREE_DIGITS
from gdl.io.tables.sheets import Sheet
from gdl.model.arrays import Floats


def cut_large_sheet(sheet: Sheet) -> Cells | None:
    """None unless each line is blank or a full row; `cut_sheet` then reads the file or says what is wrong."""
    # Versions of Polars differ on whether blank lines at the top are rows.
    body = sheet.body.text
    text = body.lstrip("\n")
    frame = _frame(sheet, text.encode())
    if frame is None or ("#" in text and frame[:, 0].cast(pl.String).str.contains("^ *#").any()):
        return None
    if '"' in text and (len(frame) != text.count("\n") + (not text.endswith("\n")) or ' "' in text):
        return None
    lines = len(body) - len(text) + np.arange(len(frame))
    if frame[:, sheet.columns["prob"]].has_nulls():
        used = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, lines = frame.filter(used), lines[used.to_numpy()]
    column = {name: frame[:, position] for name, position in sheet.columns.items()}
    if frame.is_empty() or any(cells.has_nulls() for cells in column.values()):
        return None
    numbers = pl.concat([column["prob"], column["reward"]])
    if numbers.dtype == pl.String and (column["prob"] == sheet.headings[sheet.columns["prob"]].text).any():
        return None
    others = set(range(frame.width)) - set(sheet.columns.values())
    # polars lets go of the interpreter, so the states, which are the most work, are coded alongside the rest.
    with ThreadPoolExecutor(1) as pool:
        states = pool.submit(_coded, pl.concat([column["state"], column["next"]]))
        decimals = _decimals(numbers, sheet.separator)
        return Cells(
            layout=sheet.layout(lines),
            actions=_coded(column["action"]),
            numbers=_coded(numbers.gather(np.flatnonzero(np.isnan(decimals)))),
            decimals=decimals,
            separator=sheet.separator,
            warnings=sheet.ignored({at for at in others if frame[:, at].str.contains(r"\S").any()}),
            states=states.result(),
        )


def _frame(sheet: Sheet, data: bytes) -> pl.DataFrame | None:
    """The columns as text; but the numbers as floats if all are finite decimals whose point is beyond doubt."""
    texts = dict.fromkeys(map(str, range(len(sheet.headings))), pl.String)
    floats = {str(sheet.columns[name]): pl.Float64 for name in ("prob", "reward")}
    read = partial(pl.read_csv, data, has_header=False, separator=sheet.separator)
    if sheet.separator == ",":
        with suppress(pl.exceptions.PolarsError):
            frame = read(schema={**texts, **floats})
            if all(frame[name].is_finite().all() for name in floats):
                return frame
    with suppress(pl.exceptions.PolarsError):
        return read(schema=texts)
    return None


def _coded(cells: pl.Series) -> Coded:
    if cells.is_empty():
        return Coded.of([])
    # Tables come sorted, so most cells repeat the one above and need no hashing.
    changes = cells.ne_missing(cells.shift())
    heads = cells.filter(changes).alias("text").to_frame().with_row_index()
    first_use = heads.select(pl.col("index").first().over("text")).to_series().to_numpy()
    texts = heads["text"].gather(np.flatnonzero(first_use == np.arange(len(heads))))
    return Coded(texts.to_list(), codes_from(first_use)[np.cumsum(changes.to_numpy(), dtype=np.int32) - 1])


def _decimals(cells: pl.Series, separator: str) -> Floats:
    """The cells that are plain decimals, and NaN for those left to `numbers.read_numbers`."""
    values = cells.cast(pl.Float64, strict=False)
    if values.has_nulls():
        cells = cells.str.strip_chars()
        values = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        commas = cells.str.contains(",", literal=True).any()
    else:
        commas = False
    decimals: Floats = values.to_numpy(writable=True)
    decimals[np.isinf(decimals)] = np.nan
    if commas or separator != ",":
        doubtful = cells.str.contains(f"^{THREE_DIGITS}$").to_numpy()
        # One clear use of each mark is left too, as the evidence that settles the doubtful cells.
        for mark in ".,":
            clear = cells.str.contains(mark, literal=True).to_numpy() & ~doubtful & ~np.isnan(decimals)
            decimals[np.flatnonzero(clear)[:1]] = np.nan
        decimals[doubtful] = np.nan
    return decimals

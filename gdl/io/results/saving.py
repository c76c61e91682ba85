"""Results as files: JSON with everything, or one tidy table in CSV or Parquet."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gdl.diagnostics import Problem
from gdl.files import PathLike, format_of, replacing
from gdl.io.results.columns import TABLE_SUFFIXES, write_csv, write_parquet
from gdl.io.results.frames import numeric_columns
from gdl.io.results.json import plain, write_json
from gdl.io.results.tidy import Saveable, tidy_table

LARGE_FILE = Problem("L020", "large-file", "A result is large for a text file.", severity="note")
MOST_BYTES = 50 * 10**6


def check_results_path(path: PathLike) -> str:
    """Gives its suffix."""
    return format_of(path, (".json", *TABLE_SUFFIXES), "for LaTeX, end it in .tex")


def result_dict(result: Saveable) -> dict[str, Any]:
    return dict(plain(result.entries()))


def save_results(results: Sequence[Saveable], path: PathLike) -> None:
    suffix = check_results_path(path)
    sources = [source for result in results if result.model for source in result.model.sources]
    with replacing(path, keep=sources) as scratch, scratch.open("wb") as file:
        if suffix == ".parquet":
            write_parquet(tidy_table(results, numeric_columns), file)
        elif suffix == ".csv":
            write_csv(tidy_table(results), file)
        else:
            write_json([result.entries() for result in results], file)
    if suffix != ".parquet" and (size := Path(path).stat().st_size) > MOST_BYTES:
        fix = f"for a table that is smaller and quicker to read, write {Path(path).with_suffix('.parquet')}"
        LARGE_FILE.at(None, f"{path} takes {size / 10**6:,.0f} MB", fix).warn()

"""Results as files: JSON with everything, or one tidy CSV table."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gdl.diagnostics import usage_error
from gdl.files import PathLike, replacing
from gdl.io.results.columns import write_csv
from gdl.io.results.json import plain, write_json
from gdl.io.results.tidy import Saveable, tidy_table


def check_results_path(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (".json", ".csv"):
        raise usage_error(f"cannot tell the format of {path}", "end its name in .json or .csv")


def result_dict(result: Saveable) -> dict[str, Any]:
    return dict(plain(result.entries()))


def save_result(result: Saveable, path: PathLike) -> None:
    save_results([result], path)


def save_results(results: Sequence[Saveable], path: PathLike) -> None:
    check_results_path(path)
    sources = [source for result in results if result.model for source in result.model.sources]
    with replacing(path, keep=sources) as scratch, scratch.open("wb") as file:
        if Path(path).suffix.lower() == ".csv":
            write_csv(tidy_table(results), file)
        else:
            write_json([result.entries() for result in results], file)

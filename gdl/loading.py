"""From a file or a text to a model. A file's suffix says which format it is in."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs

from gdl.builder import MAX_SIZE, build
from gdl.builder.data import ReadFile
from gdl.diagnostics import Source, Span, usage_error
from gdl.files import UNREADABLE, PathLike, read_sheet, read_source
from gdl.io import warned
from gdl.model.base import Model

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
TABLES = (".csv", ".tsv")
_GAME_TEXT = re.compile(r"(?:\s|#.*)*+(?:game|mdp)\b")


def load(path: PathLike, params: Mapping[str, Any] | None = None, /, *, max_size: int = MAX_SIZE, **more: Any) -> Any:
    """The `GameTree` or `Mdp` in a `.game`, `.efg`, `.nfg` or `.csv` file. Keywords, or a dict, set its parameters.

    The parameters of a CSV table are `discount`, `terminal`, `start` and `horizon`.
    """
    return warned(read_model(read_input(path), {**(params or {}), **more}, max_size=max_size))


def loads(text: str, params: Mapping[str, Any] | None = None, /, *, max_size: int = MAX_SIZE, **more: Any) -> Any:
    """The model in a `.game` text; see `load`."""
    return warned(read_model(Source("<text>", text), {**(params or {}), **more}, max_size=max_size))


def read_model(
    source: Source,
    params: Mapping[str, Any],
    *,
    max_size: int = MAX_SIZE,
    read_file: ReadFile | None = None,
    progress: Callable[[str], object] | None = None,
) -> Model:
    """The model in a source, whose warnings are left in `model.warnings`. `read_file` reads the files it names.

    A long build calls `progress` with a line that says how much it has made.
    """
    names = [source.name]

    def read_named(name: str, span: Span) -> Source:
        named = read_file(name, span) if read_file else read_beside(source, name, span)
        names.append(named.name)
        return named

    model = _read_format(source, params, max_size, read_named, progress)
    return attrs.evolve(model, sources=tuple(Path(name).resolve() for name in names if os.path.isfile(name)))


def fixed(model: Model, policies: Iterable[str]) -> Model:
    """A game with those policies fixed, in turn."""
    for name in policies:
        model = model.fix(name)
    return model


def _read_format(
    source: Source,
    params: Mapping[str, Any],
    max_size: int,
    read_file: ReadFile,
    progress: Callable[[str], object] | None,
) -> Model:
    suffix = Path(source.name).suffix.lower()
    if is_table(source):
        from gdl.io.csv import read_csv

        return read_csv(source, params, max_size)
    if suffix in (".efg", ".nfg"):
        from gdl.io.gambit import read_efg, read_nfg

        if params:
            raise usage_error(f"{source.name} has no parameter `{next(iter(params))}`", "a Gambit file has none to set")
        return (read_efg if suffix == ".efg" else read_nfg)(source, max_size)
    if suffix not in ("", ".game") and not _GAME_TEXT.match(source.text):
        fix = "end its name in .csv, .efg or .nfg; or, for gdl's language, begin it with `game` or `mdp`"
        raise UNREADABLE.error(Span(source, 0, 0), f"the suffix {suffix} does not say what this file holds", fix)
    return build(source, params, max_size=max_size, read_file=read_file, progress=progress)


def is_table(source: Source) -> bool:
    """Whether a source is a table on its own. Excel gives its tab-separated "Unicode text" the suffix .txt."""
    suffix = Path(source.name).suffix.lower()
    return suffix in TABLES or (suffix == ".txt" and "\t" in source.text and not _GAME_TEXT.match(source.text))


def read_beside(source: Source, name: str, span: Span) -> Source:
    """The file that a source names, by a path from the source's folder."""
    return read_input(Path(source.name).parent / name, span)


def read_input(path: PathLike, named_at: Span | None = None) -> Source:
    """The text of a model or table. `named_at` is where a model names its table."""
    suffix = Path(path).suffix.lower()
    if suffix in WORKBOOKS:
        raise UNREADABLE.error(named_at, f"{path} is a workbook", "save its sheet as CSV, and name that file")
    if named_at or suffix in (*TABLES, ".txt"):
        return read_sheet(path, named_at)
    return read_source(path, named_at)

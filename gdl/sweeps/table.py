"""A finished sweep: its records as one tidy table."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from gdl.diagnostics import Diagnostic, usage_error
from gdl.files import PathLike
from gdl.io.results.columns import Column, Columns, frame_of, rows_of, save_table
from gdl.report.style import USUAL, Style
from gdl.report.terminal import Block, blocks_text, cell_text
from gdl.report.titles import column_title
from gdl.sweeps.grid import Cell
from gdl.sweeps.problems import NOTHING_KEPT
from gdl.sweeps.summary import failures_of, short_table, warnings_of
from gdl.sweeps.switches import switches
from gdl.sweeps.work import Record
from gdl.text import counted

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from gdl.report.sheet import AxesLike

_FIRST_STARTS = 3
_RESERVED = ("learner", "episodes", "runs", "run", "seed", "warnings", "error")


@attrs.frozen(eq=False, repr=False)
class Sweep:
    """What `gdl.sweep` returns."""

    _cells: Sequence[Cell]
    _records: Sequence[Record]
    seed: int
    """The seed that was given or drawn, from which each cell's own is made."""
    exact: bool
    """Whether fractions were asked for."""
    keep: Sequence[str]
    """The keys of each result that were added to the table."""
    resumed: int
    """How many cells were read from the folder, and not run."""
    sources: Sequence[Path]
    """The files that the model was read from, which `save` and `plot` do not replace."""

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each cell: its settings, its measures with their standard errors, and its error if it failed."""
        return frame_of(self._cell_columns)

    @cached_property
    def each_run(self) -> pl.DataFrame:
        """A row for each run, from a sweep made with `each_run=True`."""
        return frame_of(self._run_columns)

    @property
    def failed(self) -> int:
        """How many cells gave an error."""
        return sum("error" in record for record in self._records)

    def save(self, path: PathLike, *, each_run: bool = False) -> None:
        """Write `table`, or `each_run`, as CSV or Parquet. A `.tex` file gets the printed table."""
        from gdl.report.latex.frame import is_latex_path
        from gdl.report.latex.tables import to_latex

        if is_latex_path(path) and not each_run:
            to_latex(self, path)
        else:
            save_table(self._run_columns if each_run else self._cell_columns, path, self.sources)

    def plot(
        self,
        path: PathLike | None = None,
        *,
        panels: str | Sequence[str] = (),
        style: Style = USUAL,
        ax: AxesLike = None,
    ) -> Figure:
        """Each measure against the setting that has the most values, with a line for each value of the others.

        `panels`, `style` and `ax` are as in `gdl.plot`.
        """
        from gdl.sweeps.plot import plot_table

        title = next((record["title"] for record in self._records if record.get("title")), "")
        shown, titles = (self._cell_columns, self._varied, self._shown_measures), self._titles()
        return plot_table(*shown, title, path, self.sources, titles=titles, chosen=panels, style=style, ax=ax)

    def findings(self) -> Iterator[Diagnostic]:
        """Each kind of warning once, then the failures."""
        yield from warnings_of(self._records, self._describe)
        names = [*self._measure_names, *self._action_names]
        for key in self.keep:
            if names and not any(name == key or name.startswith(f"{key}[") for name in names):
                fix = "name a key that `gdl run --json` shows, such as policy"
                yield NOTHING_KEPT.at(None, f"no result has numbers under `{key}`", fix)
        yield from failures_of(self._records, self._describe)

    @cached_property
    def _cell_columns(self) -> Columns:
        columns = {**self._settings, **{name: self._recorded(name, int) for name in ("episodes", "runs", "seed")}}
        if any(record.get("fixed_policies") for record in self._records):
            columns["fixed_policies"] = self._recorded("fixed_policies", str)
        for name in self._measure_names:
            numbers = [record.get("measures", {}).get(name) for record in self._records]
            columns[self._unreserved(name)] = _measure_column(numbers)
            if self.exact and any(isinstance(each, str) for each in numbers):
                columns[f"{name}_exact"] = Column([each if isinstance(each, str) else None for each in numbers], str)
        for name in self._action_names:
            columns[name] = Column([record.get("actions", {}).get(name) for record in self._records], str)
        columns |= self._group_columns()
        cautions = ["; ".join(each["message"] for each in record.get("warnings", ())) for record in self._records]
        if any(cautions):
            columns["warnings"] = Column([text or None for text in cautions], str)
        return columns | {"error": self._recorded("error", str)}

    def _group_columns(self) -> Columns:
        """Where runs ended in different places, each place's share and means, the commonest first."""
        groups = [record.get("groups", ()) for record in self._records]
        columns = {}
        for rank in range(max(map(len, groups))):
            of_rank: list[Record] = [each[rank] if rank < len(each) else {} for each in groups]
            means = [group.get("measures", {}) for group in of_rank]
            columns[f"share_group{rank + 1}"] = _measure_column([group.get("share") for group in of_rank])
            for name in _keys(means):
                column = _measure_column([each.get(name) for each in means])
                columns[f"{self._unreserved(name)}_group{rank + 1}"] = column
        return columns

    @cached_property
    def _run_columns(self) -> Columns:
        kept = [record.get("each_run") or {} for record in self._records]
        counts = [max(map(len, measures.values()), default=0) for measures in kept]
        runs = [(row, run) for row, count in enumerate(counts) for run in range(count)]
        if not runs:
            raise usage_error("the sweep has no record of single runs", "sweep a sampling learner with each_run=True")
        columns = {}
        for name in [*self._settings, "episodes", "seed"]:
            of_cells = self._cell_columns[name]
            columns[name] = Column([of_cells.values[row] for row, _ in runs], of_cells.kind)
        columns["run"] = Column([run for _, run in runs], int)
        for name in _keys(kept):
            numbers = [_number(kept[row][name][run]) if name in kept[row] else None for row, run in runs]
            columns[self._unreserved(name)] = Column(numbers, float)
        return columns

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        return rows_of(self._cell_columns)

    @cached_property
    def _settings(self) -> Columns:
        """The learner, then a column for each parameter and option."""
        identities = [cell.identity for cell in self._cells]
        columns = {"learner": Column([cell.name for cell in self._cells], str)}
        taken = {*_RESERVED, *self._measure_names}
        for kind in ("param", "option"):
            for name in _keys(identity[f"{kind}s"] for identity in identities):
                values = [identity[f"{kind}s"].get(name) for identity in identities]
                columns[f"{kind}_{name}" if name in taken else name] = _setting_column(values)
                taken.add(name)
        return columns

    @cached_property
    def _varied(self) -> list[str]:
        varied = [name for name, column in self._settings.items() if len(set(column.values) - {None}) > 1]
        if len({cell.episodes for cell in self._cells}) > 1:
            varied.append("episodes")
        return varied or ["learner"]

    @cached_property
    def _measure_names(self) -> list[str]:
        return _keys(record.get("measures", ()) for record in self._records)

    @cached_property
    def _action_names(self) -> list[str]:
        return _keys(record.get("actions", ()) for record in self._records)

    @property
    def _shown_measures(self) -> list[str]:
        """The first start values, then actions, flags and counts, then the rest."""
        names = self._measure_names
        errors = {"error_bound", *(f"{name}_se" for name in names)}
        shown = [*self._action_names, *(self._unreserved(name) for name in names if name not in errors)]
        columns = self._cell_columns
        starts = [name for name in shown if name.startswith("start_")]
        discrete = [name for name in shown if columns[name].kind is not float or name.endswith("_count")]
        return list(dict.fromkeys([*starts[:_FIRST_STARTS], *discrete, *starts, *shown]))

    def _titles(self) -> dict[str, str]:
        """Words for each measure."""
        titles = {key: words for record in self._records for key, words in record.get("titles", {}).items()}
        return titles | {name: column_title(titles, name) for name in self._shown_measures}

    @staticmethod
    def _unreserved(measure: str) -> str:
        return f"measure_{measure}" if measure in _RESERVED else measure

    def _recorded(self, name: str, kind: type) -> Column:
        pairs = zip(self._cells, self._records, strict=True)
        return Column([record.get(name) or cell.identity.get(name) for cell, record in pairs], kind)

    def _describe(self, row: int) -> str:
        values = self._rows[row]
        settings = [
            f"{name}={cell_text(values[name])}"
            for name in self._varied
            if name != "learner" and values[name] is not None
        ]
        return " ".join([values["learner"], *settings])

    def _blocks(self, whole: bool = True) -> list[Block]:
        facts = [counted(len(self._cells), "cell")]
        if self.resumed:
            facts.append(f"{self.resumed:,} resumed")
        if self.failed:
            facts.append(f"{self.failed:,} failed")
        if any(row["seed"] is not None for row in self._rows):
            facts.append(f"seed {self.seed}")
        settings = list(dict.fromkeys(["learner", *self._varied]))
        table = short_table(self._rows, self._records, settings, self._shown_measures, whole)
        changes = switches(self._cell_columns, self._varied, self._shown_measures)
        return [f"sweep: {', '.join(facts)}", *table, *changes]

    def __repr__(self) -> str:
        return blocks_text(self._blocks(whole=False))

    def _repr_html_(self) -> str:
        from gdl.report.notebook import blocks_html

        return blocks_html(self._blocks(whole=False))


def _keys(mappings: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(key for mapping in mappings for key in mapping))


def _number(value: Any) -> float | None:
    """A number from JSON, where fractions and infinities are text."""
    return None if value is None else float(Fraction(value) if "/" in str(value) else value)


def _measure_column(values: list[Any]) -> Column:
    if {type(value) for value in values if value is not None} == {bool}:
        return Column(values, bool)
    return Column([_number(value) for value in values], float)


def _setting_column(values: list[Any]) -> Column:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values)):
        return Column(values, kinds.pop())
    if kinds <= {int, float} and all(abs(value or 0) < 1e300 for value in values):
        return Column([_number(value) for value in values], float)
    texts = [each if each is None or isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in values]
    return Column(texts, str)

"""What `gdl.fit` returns."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from gdl.diagnostics import Diagnostic, suggest
from gdl.files import PathLike, format_of, replacing
from gdl.fitting.clusters import Clusters
from gdl.fitting.likelihood import Likelihood, Observations
from gdl.io.results.columns import Column, Columns, frame_of, write_csv
from gdl.io.results.json import plain, write_json
from gdl.learning.learner import Learner
from gdl.learning.lineup import options_of
from gdl.report.style import USUAL, Style
from gdl.report.terminal import Block, blocks_text
from gdl.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    from matplotlib.figure import Figure

    from gdl.report.sheet import AxesLike

SUFFIXES = (".json", ".csv", ".tex")


class _Shown:
    """What one fit and several can both do."""

    __slots__ = ()

    @property
    def _fits(self) -> Sequence[Fit]:
        raise NotImplementedError

    @property
    def sources(self) -> Sequence[Path]:
        """The files of the game and the data, which `save` and `plot` do not replace."""
        return self._fits[0]._sources

    def to_polars(self) -> pl.DataFrame:
        """A row for each estimate, with its learner's scores. A learner with none has one row."""
        return frame_of(_columns(self._fits))

    def to_pandas(self) -> pd.DataFrame:
        """The same table, for pandas."""
        from gdl.io.frames import to_pandas

        return to_pandas(self.to_polars())

    def save(self, path: PathLike, *, style: Style = USUAL) -> None:
        """Write JSON, that table as CSV, or the printed tables as LaTeX, as the suffix says."""
        from gdl.report.latex.tables import to_latex

        suffix = format_of(path, SUFFIXES)
        if suffix == ".tex":
            to_latex(self, path, style=style)
            return
        with replacing(path, keep=self.sources) as scratch, scratch.open("wb") as file:
            if suffix == ".csv":
                write_csv([_columns(self._fits)], file)
            else:
                write_json([fit.to_dict() for fit in self._fits], file)

    def plot(
        self,
        path: PathLike | None = None,
        *,
        panels: str | Sequence[str] = (),
        style: Style = USUAL,
        ax: AxesLike = None,
    ) -> Figure:
        """Observed against predicted frequencies by round. `panels`, `style` and `ax` are as in `gdl.plot`."""
        from gdl.fitting.plot import plot_fits

        return plot_fits(self._fits, path, self.sources, panels, style, ax)

    def _blocks(self) -> list[Block]:
        from gdl.fitting.summary import fit_blocks

        return fit_blocks(self._fits)

    def __repr__(self) -> str:
        return blocks_text(self._blocks())

    def _repr_html_(self) -> str:
        from gdl.report.notebook import blocks_html

        return blocks_html(self._blocks())


@attrs.frozen(kw_only=True, eq=False, repr=False)
class Fit(_Shown):
    """The options of one learner that make the observed choices most likely."""

    learner: str
    """The learner's name."""
    fitted: Learner
    """The learner with those options, ready for `gdl.run`."""
    free: tuple[str, ...]
    """The options that were searched for."""
    held: tuple[str, ...]
    """The options that the user set."""
    estimates: Mapping[str, Mapping[str, Any]]
    """Option → `value`, `se`, a 95% `interval`, and `status`.

    The status is `estimated`, or says why `se` is None. `bound`: the value is at a bound. `limit`: the likelihood
    rises all the way to the value, which the option cannot take. `flat`: any value is as likely. `confounded`: so is
    any nearby, if other options make up for it. These last two have no interval.
    """
    log_likelihood: float
    """Of the observations. It is −∞ if one of them is impossible, which `warnings` names."""
    warnings: tuple[Diagnostic, ...]
    """What was found about this learner."""
    _clusters: Clusters
    _likelihood: Likelihood
    _sources: Sequence[Path]

    @property
    def _fits(self) -> Sequence[Fit]:
        return [self]

    @property
    def _observed(self) -> Observations:
        return self._likelihood.observations

    @property
    def options(self) -> dict[str, Any]:
        """The value of every option of `fitted`."""
        return options_of(self.fitted)

    @property
    def observations(self) -> int:
        """How many choices the subjects made among two or more actions."""
        return len(self._observed)

    @property
    def aic(self) -> float:
        """Akaike's criterion: 2 × free options − 2 × log-likelihood."""
        return 2 * len(self.free) - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """Schwarz's criterion: log(observations) × free options − 2 × log-likelihood."""
        return math.log(self.observations) * len(self.free) - 2 * self.log_likelihood

    def to_dict(self) -> dict[str, Any]:
        """The same data as one entry of `gdl fit --json`."""
        entries = {
            "learner": self.learner,
            "options": self.options,
            "treatments": [game.params for game in self._observed.plays.games],
            "version": __version__,
            "estimates": self.estimates,
            "log_likelihood": self.log_likelihood,
            "random_log_likelihood": self._observed.random_log_likelihood,
            "observations": self.observations,
            "aic": self.aic,
            "bic": self.bic,
            "clusters": {"by": self._clusters.by, "count": self._clusters.count},
            "warnings": [warning.message for warning in self.warnings],
        }
        return dict(plain(entries))


@attrs.frozen(eq=False, repr=False)
class Fits(_Shown):
    """A `Fit` for each learner, in the order given, by position or by name. It prints as a ranking."""

    _each: Sequence[Fit]

    @property
    def _fits(self) -> Sequence[Fit]:
        return self._each

    def __len__(self) -> int:
        return len(self._each)

    def __iter__(self) -> Iterator[Fit]:
        return iter(self._each)

    def __getitem__(self, key: int | str) -> Fit:
        if not isinstance(key, str):
            return self._each[key]
        names = [fit.learner for fit in self._each]
        if key not in names:
            raise KeyError(f"`{key}` was not fitted: {suggest(key, names)}")
        return self._each[names.index(key)]


def _columns(fits: Sequence[Fit]) -> Columns:
    rows = [(fit, name, fit.estimates.get(name, {})) for fit in fits for name in fit.estimates or [""]]
    intervals = [estimate.get("interval") or [None, None] for _, _, estimate in rows]
    scores = {"log_likelihood": float, "observations": int, "aic": float, "bic": float}
    return {
        "learner": Column([fit.learner for fit, _, _ in rows], str),
        "option": Column([name or None for _, name, _ in rows], str),
        **{key: Column([estimate.get(key) for _, _, estimate in rows], float) for key in ("value", "se")},
        "low": Column([low for low, _ in intervals], float),
        "high": Column([high for _, high in intervals], float),
        "status": Column([estimate.get("status") for _, _, estimate in rows], str),
        **{key: Column([getattr(fit, key) for fit, _, _ in rows], kind) for key, kind in scores.items()},
    }

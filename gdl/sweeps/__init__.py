"""`gdl.sweep`: learners over a grid of parameters and options, on local cores or a cluster.

grid --> cells --local or cluster--> work on each --> records --folder--> table, plot
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from gdl.builder import MAX_SIZE
from gdl.diagnostics import Diagnostic, GdlError
from gdl.files import PathLike
from gdl.learning.configuring import Wanted
from gdl.learning.learner import Learner
from gdl.learning.lineup import Lineup
from gdl.learning.runner import Request, available_cores, plan
from gdl.model.base import Model
from gdl.sweeps.folder import Asked, Folder
from gdl.sweeps.grid import Cell, Grid, as_grid, combinations, make_cells
from gdl.sweeps.software import needed_versions, packed
from gdl.sweeps.subject import Subject, subject_of
from gdl.sweeps.table import Sweep
from gdl.sweeps.work import Record, Study, pack

__all__ = ["Sweep", "sweep"]


def sweep(
    model: PathLike | Model,
    learners: Wanted | Sequence[Wanted] = (),
    /,
    *,
    params: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    episodes: float | Sequence[float] | None = None,
    subjects: int | Sequence[int] | None = None,
    matching: str | Sequence[str] | None = None,
    every: float | None = None,
    fix: str | Sequence[str] = (),
    runs: float | None = None,
    seed: int | None = None,
    exact: bool = False,
    keep: str | Sequence[str] = (),
    each_run: bool = False,
    out: PathLike | None = None,
    jobs: int | None = None,
    cluster: Any = None,
    max_size: int = MAX_SIZE,
    progress: Callable[[float], None] | None = None,
) -> Sweep:
    """Run learners on a model's file, for every combination of the values in `params`, `options` and `episodes`.

    `subjects` and `matching` may have several values too. They, `every` and a dict of rules are as in `gdl.run`.
    `fix` names policies that play for their players in every cell, as in `model.fix`.
    `keep` names more of each result to put in the table, such as `policy` or `values[A]`. Finished
    cells are saved in the folder `out`, and the same call goes on from them. `cluster` is a Dask
    scheduler's address, or a `Client`; without it, `jobs` local processes do the work.
    """
    request = Request(runs=runs, seed=seed, jobs=jobs)
    grid = as_grid(params)
    keep = [keep] if isinstance(keep, str) else list(keep)
    lengths = [Request(episodes=each).episodes for each in as_grid({"episodes": episodes})["episodes"]]
    subject = subject_of(model, grid, max_size, [fix] if isinstance(fix, str) else fix)
    wanted: Any = learners if isinstance(learners, list | tuple) else [learners]
    rooms = [
        _room(each) for each in combinations(as_grid({"subjects": subjects, "matching": matching, "every": every}))
    ]
    wanted = wanted or [name for name, _, _ in plan(next(_models(subject, grid)), (), {})]
    configured, cells = make_cells(wanted, grid, as_grid(options), lengths, rooms)
    _check_settings(subject, grid, {cell.name: configured[cell.learner] for cell in cells}, rooms[0])
    versions = needed_versions(configured)

    folder = None if out is None else Folder(Path(out))
    records: dict[str, Record] = {}
    seed = request.drawn_seed if request.seed is None else request.seed
    if folder:
        shared = {"model": subject.digest(), "runs": request.runs, "exact": exact, "keep": keep, "each_run": each_run}
        variants: dict[str, list[Learner]] = {}
        for number, name in {cell.learner: cell.name for cell in cells}.items():
            variants.setdefault(name, []).append(configured[number])
        asked = Asked(versions=versions, seed=request.seed, settings=shared | _axes(cells), learners=variants)
        seed, records = folder.open(asked, seed, cells)
    resumed = len(records)
    left = [cell for cell in cells if cell.key not in records]
    study = Study(
        subject=subject,
        learners=configured,
        versions=versions,
        runs=request.runs,
        seed=seed,
        exact=exact,
        keep=keep,
        each_run=each_run,
    )
    if left:
        with closing(_work(study, left, request.jobs or available_cores(), cluster)) as finished:
            for number, record in finished:
                if folder:
                    folder.save(left[number], record)
                records[left[number].key] = record
                if progress:
                    progress((len(records) - resumed) / len(left))
    done = Sweep(cells, [records[cell.key] for cell in cells], seed, exact, keep, resumed, subject.sources)
    for finding in done.findings():
        finding.warn()
    return done


def _work(study: Study, cells: Sequence[Cell], jobs: int, cluster: Any) -> Generator[tuple[int, Record]]:
    """Each cell's number and record, as it finishes."""
    packed_study = pack(study)
    packed_cells = [packed(cell, ()) for cell in cells]
    if cluster is None:
        from gdl.sweeps.local import run_locally

        yield from run_locally(packed_study, packed_cells, jobs)
    else:
        from gdl.sweeps.cluster import run_on_cluster

        yield from run_on_cluster(packed_study, packed_cells, cluster, study.versions)


def _room(asked: Mapping[str, Any]) -> dict[str, Any]:
    checked = Request(**asked)
    return {name: getattr(checked, name) for name, value in asked.items() if value is not None}


def _check_settings(subject: Subject, grid: Grid, named: Mapping[str, Learner], room: Mapping[str, Any]) -> None:
    """Refuse now what would fail in every cell: players that no model has, and settings that no learner heeds."""
    lineups = [learner for learner in named.values() if isinstance(learner, Lineup)]
    if not (lineups or room):
        return
    first_misfits: list[Diagnostic] = []
    for model in _models(subject, grid):
        misfits = [misfit for lineup in lineups for misfit in lineup.misfits(model)]
        if not misfits:
            return Request(**room).check(model, list(named.items()))
        first_misfits = first_misfits or misfits
        if not any("[" in player for player in model.players):  # else the players may vary
            break
    raise GdlError(*first_misfits)


def _models(subject: Subject, grid: Grid) -> Iterator[Model]:
    """Those that can be built. If none can, the first error is raised."""
    errors, built = [], False
    for params in combinations(grid):
        try:
            model = subject.build(params)
        except GdlError as error:
            errors.append(error)
        else:
            built = True
            yield model
    if not built:
        raise errors[0]


def _axes(cells: Sequence[Cell]) -> dict[str, list[Any]]:
    """The values of each axis of the grid, in an order that does not depend on how they were given."""
    axes: dict[str, dict[str, Any]] = {}
    for cell in cells:
        values = {"learners": cell.name, "episodes": cell.episodes}
        values |= {f"parameter {name}": value for name, value in cell.identity["params"].items()}
        values |= {f"option {cell.name}.{name}": value for name, value in cell.identity["options"].items()}
        for name, value in values.items():
            axes.setdefault(name, {})[repr(value)] = value
    return {name: [values[key] for key in sorted(values, key=_shortest_first)] for name, values in axes.items()}


def _shortest_first(text: str) -> tuple[int, str]:
    return len(text), text

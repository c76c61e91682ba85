"""Running cells on Dask distributed. The scheduler needs no gdl, and the workers no shared disk."""

from __future__ import annotations

import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from gdl.diagnostics import GdlError
from gdl.sweeps.problems import NO_CLUSTER, OTHER_LIBRARY, UNFIT_WORKER
from gdl.sweeps.software import LIBRARIES, installed_versions
from gdl.sweeps.work import Record, failure

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


def run_on_cluster(
    study: bytes, cells: Sequence[bytes], cluster: Any, versions: Mapping[str, str | None]
) -> Iterator[tuple[int, Record]]:
    """Each cell's number and record, as it finishes. Dask gives a lost worker's cells to the others."""
    with _client(cluster) as client:
        from distributed import as_completed

        _check_workers(client, versions)

        def run_remotely(cell: bytes, study: bytes) -> Record:
            from gdl.sweeps.work import run_cell

            return run_cell(study, cell, 1)

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task's result, unlike scattered data, the study can be made again if its worker dies.
            shared = client.submit(bytes, study, pure=False)
        numbers = {
            future: number for number, future in enumerate(client.map(run_remotely, cells, study=shared, pure=False))
        }
        try:
            for future in as_completed(list(numbers), loop=client.loop):
                yield numbers.pop(future), _outcome(future)
        finally:
            for future in (shared, *numbers):
                future.release()


def _outcome(future: Any) -> Record:
    from distributed import KilledWorker

    try:
        record: Record = future.result()
    except KilledWorker:
        return failure("its workers died", "if memory ran out, give them more")
    except (CancelledError, OSError):
        fix = "start it again, then repeat the command"
        raise NO_CLUSTER.error(None, "the connection to the scheduler was lost", fix) from None
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")
    return record


@contextmanager
def _client(cluster: Any) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise NO_CLUSTER.error(None, "a cluster needs Dask", "pip install 'gdl-lang[cluster]'") from None
    if isinstance(cluster, Client):
        yield cluster
        return
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        fix = "start one with `dask scheduler`, and give the address that it prints"
        raise NO_CLUSTER.error(None, f"cannot reach a Dask scheduler at {cluster}: {error}", fix) from None
    log = logging.getLogger("distributed.client")
    log.addFilter(_has_no_traceback)
    try:
        yield client
    finally:
        client.close()
        log.removeFilter(_has_no_traceback)


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs one when it loses its scheduler, which the sweep reports in its own words."""
    return not record.exc_info


def _surveyor() -> Callable[[list[str]], dict[str, str | None]]:
    """A function that travels whole, and so runs on a worker that has no gdl."""

    def survey(names: list[str]) -> dict[str, str | None]:
        from importlib.metadata import distributions

        found = {name: next((each.version for each in distributions(name=name)), None) for name in names}
        return {"Python": "{}.{}".format(*sys.version_info)} | found

    return survey


def _check_workers(client: Any, versions: Mapping[str, str | None]) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        fix = f"start some with `dask worker {client.scheduler.address}`"
        raise NO_CLUSTER.error(None, f"the scheduler has had no workers for {WORKER_SECONDS} s", fix) from None
    names = [*versions, *LIBRARIES]
    ours, refusals = {"Python": "{}.{}".format(*sys.version_info)} | installed_versions(names), []
    workers = client.scheduler_info(n_workers=-1)["workers"]
    for address, theirs in sorted(client.run(_surveyor(), names, on_error="return").items()):
        name = workers.get(address, {}).get("name", address)
        worker = f"the worker {address}" if name == address else f"the worker {name} at {address}"
        if isinstance(theirs, OSError):  # it has just gone
            continue
        if isinstance(theirs, BaseException):
            refusals.append(UNFIT_WORKER.at(None, f"{worker} cannot run the check: {theirs}", "give it this Python"))
            continue
        for package, version in theirs.items():
            if version == ours[package]:
                continue
            has = f"has {package} {version}" if version else f"lacks {package}"
            message, fix = f"{worker} {has}", f"install {package} {ours[package]} there, and restart it"
            if package in LIBRARIES and version:
                OTHER_LIBRARY.at(None, f"{message}, so its last digits may differ", fix).warn()
            else:
                refusals.append(UNFIT_WORKER.at(None, message, fix))
    if refusals:
        raise GdlError(*refusals)

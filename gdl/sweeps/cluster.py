"""Running cells on Dask distributed. The scheduler needs no gdl, and the workers no shared disk.

Dask is given only functions that travel by name. Any other travels as bytecode, which crashes another Python.
"""

from __future__ import annotations

import importlib.metadata
import logging
import operator
import pkgutil
import sysconfig
import warnings
from collections.abc import Iterator, Mapping, Sequence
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
        try:
            _check_workers(client, versions)
            yield from _run(client, study, cells)
        except Exception as error:
            if not _is_lost(client, error):
                raise
            fix = "start it again, then repeat the command"
            raise NO_CLUSTER.error(None, "the connection to the scheduler was lost", fix) from None


def _run(client: Any, study: bytes, cells: Sequence[bytes]) -> Iterator[tuple[int, Record]]:
    from distributed import as_completed

    # As a task's result, unlike scattered data, the study can be made again if its worker dies.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(bytes, study, pure=False)
    run_cell = client.submit(pkgutil.resolve_name, "gdl.sweeps.work:run_cell", pure=False)
    futures = client.map(operator.call, [run_cell] * len(cells), [shared] * len(cells), cells, pure=False)
    numbers = {future: number for number, future in enumerate(futures)}
    try:
        for future in as_completed(futures, loop=client.loop):
            yield numbers[future], _outcome(client, future)
    finally:
        for future in (shared, run_cell, *futures):
            future.release()


def _outcome(client: Any, future: Any) -> Record:
    from distributed import KilledWorker

    try:
        record: Record = future.result()
    except KilledWorker:
        return failure("its workers died", "if memory ran out, give them more")
    except Exception as error:
        if _is_lost(client, error):
            raise
        return failure(f"{type(error).__name__}: {error}")
    return record


def _is_lost(client: Any, error: Exception) -> bool:
    """Dask has many exceptions for a client that is closed under it."""
    return isinstance(error, CancelledError | OSError) or client.status != "running"


@contextmanager
def _client(cluster: Any) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError:
        raise NO_CLUSTER.error(None, "a cluster needs Dask", "pip install 'gdl-lang[cluster]'") from None
    if isinstance(cluster, Client):
        if cluster.status != "running":
            raise NO_CLUSTER.error(None, "the Dask client is closed", "make a new one, or give the scheduler's address")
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


def _check_workers(client: Any, versions: Mapping[str, str | None]) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        fix = f"start some with `dask worker {client.scheduler.address}`"
        raise NO_CLUSTER.error(None, f"the scheduler has had no workers for {WORKER_SECONDS} s", fix) from None
    ours = installed_versions([*versions, *LIBRARIES])
    workers = client.scheduler_info(n_workers=-1)["workers"]
    refusals = []
    for package, our_version in {"Python": sysconfig.get_python_version(), **ours}.items():
        question = [sysconfig.get_python_version] if package == "Python" else [importlib.metadata.version, package]
        for address, answer in sorted(client.run(*question, on_error="return").items()):
            if answer == our_version or isinstance(answer, OSError):  # it agrees, or has just gone
                continue
            name = workers.get(address, {}).get("name", address)
            worker = f"the worker {address}" if name == address else f"the worker {name} at {address}"
            fix = f"install {package} {our_version} there, and restart it"
            if isinstance(answer, BaseException):
                refusals.append(UNFIT_WORKER.at(None, f"{worker} lacks {package}", fix))
            elif package in LIBRARIES:
                OTHER_LIBRARY.at(None, f"{worker} has {package} {answer}, so its last digits may differ", fix).warn()
            else:
                refusals.append(UNFIT_WORKER.at(None, f"{worker} has {package} {answer}", fix))
    if refusals:
        raise GdlError(*refusals)

"""A real scheduler and real workers, each a process of its own, on the loopback interface only."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from distributed import Client

import gdl
from gdl.sweeps import cluster as cluster_module
from tests.sweeps.lab import eventually, install, python_path

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    """Its processes work in a folder of their own, so the user's relative paths mean nothing to them."""

    def __init__(self, folder):
        self.folder, self.processes = folder, {}

    def start(self):
        self._start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = self.folder / "scheduler.json"
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
        self.client = Client(self.address, set_as_default=False)

    def _start(self, name, *words, **environment):
        command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, stderr=subprocess.DEVNULL)
        self.processes[name] = process

    def workers(self):
        return {worker["name"] for worker in self.client.scheduler_info()["workers"].values()}

    def add(self, *names, **environment):
        for name in names:
            flags = ["--name", name, "--nthreads", "1", "--no-nanny", "--local-directory", "."]
            self._start(name, "worker", self.address, *flags, **environment)
        eventually(lambda: set(names) <= self.workers())

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        yield cluster
        cluster.client.close()
    finally:
        for name in reversed(list(cluster.processes)):
            cluster.kill(name)


def test_a_sweep_survives_a_killed_worker_and_equals_the_local_one(cluster, lab, examples, monkeypatch):
    cluster.add("one", "two")

    monkeypatch.chdir(lab.folder)
    (lab.folder / "t.csv").write_text("state,action,next,prob,reward\nA,stay,A,1,1\n")
    (lab.folder / "t.game").write_text('mdp\nparam gamma = 0\ndiscount gamma\ntable "t.csv"\n')
    table = gdl.sweep("t.game", "bellman", params={"gamma": [0.5, 0.75]}, cluster=cluster.client).table
    assert table["start_value"].to_list() == pytest.approx([2, 4])

    def learn(**where):
        settings = {"params": {"rounds": [2, 3]}, "episodes": 200, "runs": 10, "seed": 1}
        return gdl.sweep(examples / "centipede.game", "a-cpr", **settings, **where).table

    assert learn(jobs=1).equals(learn(cluster=cluster.address))

    (lab.folder / "hold3").touch()
    with ThreadPoolExecutor() as threads:
        sweeping = threads.submit(lab.sweep, range(1, 7), seed=1, cluster=cluster.address)
        try:
            pid = eventually(lambda: dict(lab.log()).get(3))
            [name] = [name for name, process in cluster.processes.items() if process.pid == pid]
            cluster.kill(name)
        finally:
            (lab.folder / "hold3").unlink()
    assert lab.started().count(3) == 2
    assert sweeping.result().failed == 0 and sweeping.result().table.equals(lab.sweep(range(1, 7), seed=1).table)


def test_a_sweep_on_a_cluster_resumes_after_sigkill(cluster, lab):
    cluster.add("one", "two")
    (lab.folder / "hold3").touch()
    with subprocess.Popen(lab.command("1..8", "--out", lab.out, "--cluster", cluster.address)) as sweeping:
        try:
            eventually(lambda: len(lab.saved()) >= 2 and 3 in lab.started())
        finally:
            sweeping.kill()
    saved = [json.loads(file.read_text())["cell"]["params"]["n"] for file in lab.saved()]
    (lab.folder / "hold3").unlink()
    resumed = lab.sweep(range(1, 9), out=lab.out, cluster=cluster.address)
    assert resumed.resumed == len(saved) and [lab.started().count(n) for n in saved] == [1] * len(saved)
    assert resumed.table.equals(lab.sweep(range(1, 9), seed=resumed.seed).table)


def test_a_lost_scheduler_is_an_error_that_loses_no_finished_cell(cluster, lab):
    cluster.add("one", "two")
    (lab.folder / "hold2").touch()
    command = lab.command("1..2", "--out", lab.out, "--cluster", cluster.address)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as sweeping:
        try:
            eventually(lambda: lab.saved() and 2 in lab.started())
            cluster.client.close()
            cluster.kill("scheduler")
            errors = sweeping.communicate(timeout=120)[1]
        finally:
            sweeping.kill()
            (lab.folder / "hold2").unlink()
    assert sweeping.returncode == 1 and "scheduler was lost" in errors and "Traceback" not in errors
    assert lab.sweep([1, 2], out=lab.out).resumed == 1


def test_unfit_workers_are_named_before_work_starts(cluster, lab, monkeypatch):
    install(lab.folder / "here", "gdl-probe", "1.0", "[gdl.learners]\nprobe = gdl_probe:Probe\n")
    lab.probe.rename(lab.folder / "here" / "gdl_probe.py")
    install(lab.folder / "old", "gdl-lang", "0.0.1")
    monkeypatch.syspath_prepend(lab.folder / "here")
    cluster.add("bare")
    cluster.add("dated", PYTHONPATH=python_path(lab.folder / "old", lab.folder / "here"))
    with pytest.raises(gdl.GdlError) as refusal:
        gdl.sweep(lab.model, "probe", options={"folder": str(lab.folder)}, cluster=cluster.address)
    words = sorted(diagnostic.message.split() for diagnostic in refusal.value.diagnostics)
    assert [(each[2], *each[5:]) for each in words] == [
        ("bare", "lacks", "gdl-probe"),
        ("dated", "has", "gdl-lang", "0.0.1"),
    ]
    assert lab.log() == []


def test_a_worker_with_another_python_is_named_and_is_sent_no_bytecode(cluster, lab):
    # Another Python would crash on the bytecode of a function; this one does so on purpose.
    (lab.folder / "sitecustomize.py").write_text(
        "import os, sysconfig, cloudpickle.cloudpickle as pickling\n"
        "def get_python_version(): return '3.99'\n"
        "sysconfig.get_python_version = get_python_version\n"
        "pickling._make_function = lambda *_: os._exit(1)\n"
    )
    cluster.add("other", PYTHONPATH=python_path(lab.folder))
    with pytest.raises(gdl.GdlError, match=r"the worker other at \S+ has Python 3\.99"):
        lab.sweep([1], cluster=cluster.address)
    # As if it had joined after the check.
    with patch.object(cluster_module, "_check_workers"), pytest.warns(gdl.GdlWarning, match="'Python': '3.99'"):
        assert lab.sweep([1], cluster=cluster.address).failed == 1
    assert cluster.workers() == {"other"}


def test_a_client_that_is_closed_during_a_sweep_or_before_it(cluster, lab):
    cluster.add("one")
    (lab.folder / "hold1").touch()
    with ThreadPoolExecutor() as threads:
        sweeping = threads.submit(lab.sweep, [1, 2], cluster=cluster.client)
        eventually(lambda: 1 in lab.started())
        cluster.client.close()
        with pytest.raises(gdl.GdlError, match="scheduler was lost"):
            sweeping.result(60)
    with pytest.raises(gdl.GdlError, match="client is closed"):
        lab.sweep([1], cluster=cluster.client)


def test_a_scheduler_with_no_workers(cluster, lab, monkeypatch):
    monkeypatch.setattr(cluster_module, "WORKER_SECONDS", 0.2)
    with pytest.raises(gdl.GdlError, match="no workers"):
        lab.sweep([1], cluster=cluster.address)


def test_no_scheduler(lab, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(gdl.GdlError, match="cannot reach a Dask scheduler"):
            lab.sweep([1], cluster=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}")

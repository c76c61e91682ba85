"""The command as a whole process: its standard streams, and Ctrl-C."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a POSIX shell")

GDL = [sys.executable, "-m", "gdl"]
COMMANDS = [
    "--help",
    "learners --json",
    "info a.game --list",
    "lint a.game",
    "fmt --diff a.game",
    "run a.game backward-induction",
    "convert a.game a.efg",
    "new-learner mine",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.game").write_text("game\nplayers A\nstart A{l->(1);r->(2)}")


def shell(command, **streams):
    words = ["sh", "-c", f'exec "$@" {command}', "sh", *GDL]
    return subprocess.run(words, text=True, timeout=120, stderr=subprocess.PIPE, **streams)


def with_no_reader(command):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing) as pipe:
        return shell(command, stdout=pipe)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_an_error(command):
    done = shell(f"{command} >/dev/full")
    assert (done.returncode, done.stderr.splitlines()[:-1]) == (
        1,
        ["error: cannot write to standard output: No space left on device"],
    )


@pytest.mark.parametrize("command", ["--version", "info a.game --json"])
def test_closed_output_is_an_error_and_a_reader_that_left_is_not(command):
    done = shell(f"{command} >&-")
    assert (done.returncode, done.stderr.splitlines()[0]) == (1, "error: cannot write to standard output: it is closed")
    done = with_no_reader(command)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("errors", ["2>&-", "2>/dev/full"])
def test_errors_that_cannot_be_shown_keep_their_status_and_stay_out_of_the_results(errors):
    done = shell(f"nonsense {errors}", stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (2, "")


def test_results_are_saved_though_nobody_reads_the_output(tmp_path):
    assert with_no_reader("run a.game backward-induction nash --out r.json").returncode == 141
    assert [each["learner"] for each in json.loads((tmp_path / "r.json").read_text())] == ["backward-induction", "nash"]


PRESS = "import signal\ndef press(): signal.raise_signal(signal.SIGINT)\n"
LIBRARIES = {
    "plain": "press()",
    "swallows": "try: press()\nexcept BaseException: pass",
    "converts": "try: press()\nexcept BaseException as error: raise ImportError('broken') from error",
    "hangs": "press()\npress()\nwhile True: pass",
}


@pytest.mark.parametrize(
    "learner",
    [*(f"import {name}" for name in LIBRARIES), PRESS + "class Litter:\n def __del__(self): press()\nLitter()"],
    ids=[*LIBRARIES, "finalizer"],
)
def test_ctrl_c_is_neither_a_traceback_nor_lost(tmp_path, learner):
    for name, text in LIBRARIES.items():
        (tmp_path / f"{name}.py").write_text(PRESS + text)
    (tmp_path / "mine.py").write_text(f"{learner}\nprint('went on')")
    done = shell("run a.game mine.py", stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout, done.stderr.strip()) == (130, "", "")


def test_ctrl_c_is_handled_before_any_library_is_imported():
    program = "import sys; old = set(sys.modules); import gdl.cli; print(*set(sys.modules) - old)"
    imported = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"gdl"}

"""What one process leaves in the cache for the next, and how a process meets its environment."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import gdl, helper

def made(offset):
    return gdl.kernel(lambda number: helper.step(number) + offset)

loop = made(10).compiled
print(loop(1), "plain" if not hasattr(loop, "stats") else "compiled" if loop.stats.cache_misses else "loaded")
"""
STEP = "def step(number):\n    return number + {}\n"


@pytest.fixture
def run_program(tmp_path):
    def run(helper=None, program=PROGRAM, **environment):
        (tmp_path / "program.py").write_text(program)
        (tmp_path / "helper.py").write_text(helper or STEP.format(1))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
        done = subprocess.run(
            [sys.executable, "-B", "program.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.strip()

    return run


ENUM_AND_UFUNC = """
import enum, numba

class Gain(enum.IntEnum):
    STEP = {}

@numba.vectorize
def boost(x):
    return x * {}

def step(number):
    return boost(number) + Gain.STEP.value
"""


def test_the_cache_serves_later_processes_until_something_in_another_file_changes(run_program):
    edits = [(1, 1), (1, 1), (2, 1), (2, 5)]
    printed = [run_program(ENUM_AND_UFUNC.format(*edit)) for edit in edits]
    assert printed == ["12 compiled", "12 loaded", "13 compiled", "17 compiled"]


def test_code_with_no_fingerprint_is_not_cached(run_program, tmp_path):
    helper = """
from numba.experimental import jitclass

@jitclass([])
class Adder:
    def __init__(self): pass
    def add(self, number): return number + 1

def step(number):
    return Adder().add(number)
"""
    assert run_program(helper) == "12 compiled"
    assert list(tmp_path.rglob("*.nbc")) == []


def test_a_callee_that_numba_compiled_with_an_old_constant_is_not_passed_on(run_program):
    helper = "import numba\nSTEP = {}\nstep = numba.njit(lambda number: number + STEP)\n{}"
    run_program(helper.format(1, "step(1); STEP = 2"))
    assert run_program(helper.format(2, "")) == "13 compiled"


def test_a_damaged_cache_costs_one_compilation(run_program, tmp_path):
    run_program()
    (file,) = (each for each in (tmp_path / "cache").rglob("*") if each.is_file())
    sound = file.read_bytes()
    # Zeros in the machine code leave the pickle around it readable.
    for damaged in (sound[:100], sound[:400] + bytes(400) + sound[800:]):
        file.write_bytes(damaged)
        assert run_program() == "12 compiled"
    assert run_program() == "12 loaded"


def test_it_works_where_no_cache_folder_is_writable(run_program, tmp_path):
    # A file in each folder's place stops root too.
    (blocked := tmp_path / "__pycache__").touch()
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    assert run_program(**places) == "12 compiled"
    assert list(tmp_path.rglob("*.nbc")) == []


def test_numba_can_be_switched_off(run_program):
    assert run_program(NUMBA_DISABLE_JIT="1") == "12 plain"


def test_ctrl_c_in_a_callback_of_the_compiler_is_not_lost(run_program):
    program = """
import ctypes, signal, gdl, helper
from numba.core import event

signal.signal(signal.SIGINT, signal.default_int_handler)
press = ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))

class Pressing(event.Listener):
    def on_start(self, _): press()
    def on_end(self, _): pass

event.register("numba:compile", Pressing())
try:
    gdl.kernel(helper.step).compiled(1)
except KeyboardInterrupt:
    print("interrupted", signal.getsignal(signal.SIGINT) is signal.default_int_handler)
"""
    assert run_program(program=program) == "interrupted True"

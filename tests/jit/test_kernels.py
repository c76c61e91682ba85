import math
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

import gdl
from gdl.jit import kernels
from gdl.jit.kernels import Kernel, fingerprint, reached

SCALE = 2


def scaled(number):
    return SCALE * number


def total(numbers):
    found = 0
    for number in numbers:
        found += scaled(number)
    return found


def total_of_a_copy(numbers):
    return total(numbers.copy())


def root_of_total(numbers):
    return math.sqrt(total(numbers))


def test_both_forms_agree_and_the_plain_one_takes_fractions():
    loop = gdl.kernel(total)
    assert loop.compiled(np.arange(5.0)) == loop(np.arange(5.0)) == 20
    assert loop.for_work(10**9, exact=True)([Fraction(1, 3)]) == Fraction(2, 3)


def test_small_jobs_stay_plain_until_they_add_up(monkeypatch):
    monkeypatch.setattr(kernels, "WORTH_LOADING", kernels.WORTH_COMPILING)
    loop = gdl.kernel(total)
    forms = [loop.for_work(kernels.WORTH_COMPILING * 0.4) for _ in range(3)]
    assert [form is total for form in forms] == [True, True, False]


def test_binding_replaces_a_name_in_a_copy():
    loop = gdl.kernel(total)
    negated = loop.bind(scaled=Kernel(scaled).bind(SCALE=-1))
    assert (loop.compiled(np.ones(3)), negated.compiled(np.ones(3)), negated(np.ones(3))) == (6, -3, -3)


def test_code_that_makes_arrays_still_compiles():
    assert gdl.kernel(total_of_a_copy).compiled_for(np.ones(3))(np.ones(3)) == 6


def test_callees_are_followed_but_not_into_libraries():
    assert reached(gdl.kernel(root_of_total)) == [root_of_total, total, scaled]


def test_the_fingerprint_follows_callees_constants_and_closures(monkeypatch):
    def times(factor):
        return lambda number: factor * number

    assert fingerprint(times(2)) == fingerprint(times(2)) != fingerprint(times(3))
    before = fingerprint(root_of_total)
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert fingerprint(root_of_total) != before


PROGRAM = """
import gdl, helper

def made(offset):
    return gdl.kernel(lambda number: helper.step(number) + offset)

loop = made(10).compiled
print(loop(1), "compiled" if loop.stats.cache_misses else "loaded")
"""


@pytest.fixture
def run_program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(step="number + 1", **environment):
        (tmp_path / "helper.py").write_text(f"def step(number):\n    return {step}\n")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
        done = subprocess.run(
            [sys.executable, "-B", "program.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.stderr == ""
        return done.stdout.strip()

    return run


def test_the_cache_serves_later_processes_until_a_callee_in_another_file_changes(run_program):
    assert [run_program(), run_program(), run_program("number + 2")] == ["12 compiled", "12 loaded", "13 compiled"]


def test_a_spoilt_cache_costs_only_a_compilation(run_program, tmp_path):
    run_program()
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(file.read_bytes()[:100])
    assert [run_program(), run_program()] == ["12 compiled", "12 loaded"]


def test_it_works_where_no_cache_folder_is_writable(run_program, tmp_path):
    # A file in each folder's place stops root too.
    (blocked := tmp_path / "__pycache__").touch()
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(blocked))
    assert run_program(**places) == "12 compiled"
    assert list(tmp_path.rglob("*.nbi")) == []

import math
from fractions import Fraction

import numpy as np

import gdl
from gdl.jit import kernels
from gdl.jit.kernels import Kernel, reached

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


def test_a_constant_that_changes_reaches_a_kernel_that_another_calls(monkeypatch):
    inner = gdl.kernel(scaled)
    assert gdl.kernel(total).bind(scaled=inner).compiled(np.ones(3)) == 6
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert gdl.kernel(total).bind(scaled=inner).compiled(np.ones(3)) == 9

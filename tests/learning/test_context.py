"""Threads and Ctrl-C, as every learner gets them."""

import threading
import time

import pytest

import gdl


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("meanwhile", [None, lambda: None])
def test_results_keep_their_order(jobs, meanwhile):
    assert gdl.Context(jobs=jobs).map(lambda item: item * item, range(50), meanwhile) == [n * n for n in range(50)]
    assert gdl.Context(jobs=jobs).map(str, [], meanwhile) == []


def test_jobs_run_at_once_except_under_debug():
    barrier = threading.Barrier(3, timeout=30)
    assert sorted(gdl.Context(jobs=3).map(lambda _: barrier.wait(), range(3))) == [0, 1, 2]
    used = gdl.Context(jobs=3, debug=True).map(lambda _: threading.get_ident(), range(9), lambda: None)
    assert set(used) == {threading.get_ident()}


def test_ctrl_c_stops_long_jobs_and_leaves_the_context_usable():
    context, running = gdl.Context(jobs=2), set()

    def job(item):
        running.add(item)
        while not context.stop[0]:
            time.sleep(0.001)
        running.remove(item)

    def press():
        raise KeyboardInterrupt

    with context.until_interrupted():
        context.map(job, range(100), press)
    assert context.interrupted and not running
    assert context.map(abs, [-1, -2]) == [1, 2]


def test_the_exception_of_a_job_is_raised():
    with pytest.raises(ZeroDivisionError):
        gdl.Context(jobs=2).map(lambda item: 1 / item, [1, 2, 0, 3])
    with pytest.raises(ZeroDivisionError):
        gdl.Context().aside(lambda: 1 / 0)
    assert gdl.Context().aside(lambda: 7) == 7

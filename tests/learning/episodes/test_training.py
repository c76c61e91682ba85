"""Seeds, threads, curves and Ctrl-C."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import gdl
from gdl.learning.episodes import strategies, training
from gdl.learning.episodes.curves import checkpoints, estimate
from gdl.learning.episodes.streams import new_runs

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")


def everything(result):
    return result.to_dict(), {name: array.tobytes() for name, array in result.each_run.items()}


@pytest.mark.parametrize(
    ("file", "learner", "episodes", "written_out"),
    [
        ("chain_store", "a-cpr", 10**6, 128),
        ("chain_store", "s-cpr", 10**6, 128),
        ("chain_store", "s-cpr", 20_000, 0),
        ("chain_store", "roth-erev", 20_000, 128),
        ("environment1", "sarsa", 2000, 128),
    ],
)
def test_threads_and_chunks_change_no_result(examples, monkeypatch, file, learner, episodes, written_out):
    monkeypatch.setattr(strategies, "SMALL_MENUS", written_out)
    model, settings = gdl.load(examples / f"{file}.game"), {"episodes": episodes, "runs": 70, "seed": 4}
    alone = everything(gdl.run(model, learner, jobs=1, **settings))
    assert everything(gdl.run(model, learner, jobs=2, **settings)) == alone
    monkeypatch.setattr(training, "ROUND", 1000)
    monkeypatch.setattr(training, "LEAST_BUDGET", 777)
    assert everything(gdl.run(model, learner, jobs=3, **settings)) == alone


@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr"])
def test_compiled_leaps_equal_interpreted_ones(chain_store, learner):
    compiled, plain = (gdl.run(chain_store, learner, episodes=20_000, runs=1, seed=1, debug=way) for way in (0, 1))
    assert everything(compiled) == everything(plain)


@pytest.mark.parametrize(
    ("file", "learner"), [("chain_store", "a-cpr"), ("chain_store", "s-cpr"), ("environment1", "monte-carlo")]
)
def test_the_loops_count_no_references(examples, monkeypatch, file, learner):
    """A loop that needs to is compiled again without a word, and is then several times slower."""
    loops, start = [], training.Training.__init__
    monkeypatch.setattr(training.Training, "__init__", lambda self, *given: loops.append(self) or start(self, *given))
    gdl.run(gdl.load(examples / f"{file}.game"), learner, episodes=1, runs=1)
    assert loops[0]._play.targetoptions["_nrt"] is False


def test_a_drawn_seed_is_reported_and_repeats_the_run(chain_store):
    first = gdl.run(chain_store, "a-cpr", episodes=100, runs=5)
    assert everything(gdl.run(chain_store, "a-cpr", episodes=100, runs=5, seed=first.seed)) == everything(first)


def test_curves_are_log_spaced_and_end_at_the_metrics(chain_store):
    result = gdl.run(chain_store, "a-cpr", episodes=300, runs=50, seed=1)
    curve, each = result.curves["spe_path_probability"], result.each_run["policy"]
    on_path = each[:, 1] * each[:, 3]
    assert curve["episodes"] == [1, 2, 5, 10, 20, 50, 100, 200, 300]
    assert result.metrics["spe_path_probability"] == pytest.approx({"mean": on_path.mean(), "se": stats.sem(on_path)})
    assert curve["mean"][-1] == result.metrics["spe_path_probability"]["mean"]
    assert result.path_probabilities.array == pytest.approx([on_path.mean(), each[:, 3].mean()])


def test_each_run_is_scored_by_its_own_policy(chain_store):
    result = gdl.run(chain_store, "a-cpr", episodes=30, runs=50, seed=1)
    out, enter, fight, share = result.each_run["policy"].T
    entrant, incumbent = 2 * out + enter * (fight + 3 * share), 5 * out + enter * (fight + 3 * share)
    gains = np.maximum(2, fight + 3 * share) - entrant + 5 * out + 3 * enter - incumbent
    assert result.start_value == pytest.approx([entrant.mean(), incumbent.mean()])
    assert result.each_run["nash_conv"] == pytest.approx(gains)


def test_dear_measurements_take_fewer_points():
    assert checkpoints(1000, affordable=9) == [1, 2, 5, 10, 20, 50, 100, 200, 500]
    assert checkpoints(1000, affordable=8) == [1, 10, 100]
    assert checkpoints(1000, affordable=0.7) == [10, 100]
    assert checkpoints(1000, affordable=0.1) == []


def test_every_point_of_a_curve_has_every_run(examples):
    model = gdl.load(examples / "environment1.game")
    long, short = (gdl.run(model, "q-learning", episodes=count, runs=1000, seed=1, max_steps=3) for count in (50, 2))
    curve, gaps = long.curves["optimality_gap"], short.each_run["optimality_gap"]
    assert curve["episodes"] == [1, 2, 5, 10, 20, 50]
    assert (curve["mean"][1], curve["se"][1]) == pytest.approx((gaps.mean(), stats.sem(gaps))) != (0, 0)


def test_the_loops_run_with_the_compiler_turned_off(examples):
    program = (
        "import sys, gdl\n"
        "for file, names in ('chain_store', 'a-cpr s-cpr pak'), ('environment1', 'sarsa rollout'):\n"
        "    model = gdl.load(f'{sys.argv[1]}/{file}.game')\n"
        "    for result in gdl.run(model, names.split(), episodes=99, runs=2, seed=1):\n"
        "        print(result.start_value)"
    )
    words = [sys.executable, "-c", program, examples]
    compiled, plain = (
        subprocess.run(words, env=os.environ | {"NUMBA_DISABLE_JIT": off}, capture_output=True, text=True, check=True)
        for off in "01"
    )
    assert compiled.stdout == plain.stdout


def test_estimates_leave_out_what_is_unknown():
    assert estimate(np.array([1, np.nan, 3])) == {"mean": 2, "se": 1}
    assert estimate(np.array([1.0])) == {"mean": 1, "se": None}


@gdl.kernel
def draw_uniforms(runs, found):
    for number in range(len(runs)):
        for place in range(found.shape[1]):
            found[number, place] = gdl.uniform(runs[number])


def test_draws_are_uniform_and_independent_within_and_between_runs():
    found = np.empty((400, 400))
    draw_uniforms.compiled(new_runs(0, len(found)), found)
    assert 0 <= found.min() < found.max() < 1
    for draws in found, found.T:
        cells = (draws[:, ::2] * 16).astype(int) * 16 + (draws[:, 1::2] * 16).astype(int)
        assert stats.chisquare(np.bincount(cells.ravel())).pvalue > 1e-4


@pytest.mark.parametrize("start", ["(1)", "chance { 1/2 -> (0); _ -> (2) }", "A { only -> (1) }"])
@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr", "epsilon-greedy", "pak", "roth-erev"])
def test_games_with_nothing_to_learn(start, learner):
    result = gdl.run(gdl.loads(f"game\nplayers A\nstart {start}"), learner, episodes=3, runs=2, debug=True)
    assert (result.start_value, result.episodes) == ([1], 3)


def test_requests_past_the_limits_are_refused(chain_store):
    with pytest.raises(gdl.GdlError, match="limit is 4 GB"):
        gdl.run(chain_store, "a-cpr", runs=1e9)
    with pytest.raises(gdl.UsageError, match="at most 1e15"):
        gdl.run(chain_store, "a-cpr", episodes=1e16)
    with pytest.raises(gdl.GdlError, match="limit is 32,767"):
        gdl.run(gdl.loads("game\nplayers P[40000]\nstart P[39999] { l -> end; r -> end }"), "epsilon-greedy")


@pytest.mark.parametrize(
    ("file", "learner", "written_out"),
    [("chain_store", "a-cpr", 128), ("chain_store", "s-cpr", 0), ("environment1", "sarsa", 128)],
)
def test_ctrl_c_reports_the_run_so_far(examples, monkeypatch, file, learner, written_out):
    def press(share):
        if share * 1e15 > 50_000:
            raise KeyboardInterrupt

    # One round is now the whole job, so only the signal to stop can end it.
    monkeypatch.setattr(training, "LEAST_BUDGET", 1 << 60)
    monkeypatch.setattr(strategies, "SMALL_MENUS", written_out)
    model = gdl.load(examples / f"{file}.game")
    result = gdl.run(model, learner, episodes=1e15, runs=3, seed=1, jobs=2, progress=press)
    assert result.interrupted
    assert 50_000 < result.episodes < 1e15
    assert result.episodes == pytest.approx(result.each_run["episodes"].mean(), abs=1)
    assert result.policy.array.sum() == pytest.approx(2)
    assert {curve["episodes"][-1] for curve in result.curves.values()} == {result.episodes}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_real_ctrl_c_stops_the_threads(examples):
    program = (
        "import signal, sys, gdl\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def tell(share): share > 1e-9 and print('going', flush=True)\n"
        "print(gdl.run(gdl.load(sys.argv[1]), 'roth-erev', episodes=1e15, runs=2, progress=tell).interrupted)"
    )
    words = [sys.executable, "-c", program, examples / "chain_store.game"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0].split()[-1] == "True"
        finally:
            process.kill()

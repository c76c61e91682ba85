"""The long-run average, judged by enumerating policies in fractions and by theory."""

import math
from fractions import Fraction
from random import Random

import attrs
import numpy as np
import pytest

import gdl
from benchmarks import mdps
from gdl import analysis
from tests.plugins.gdl_bellman import models
from tests.plugins.gdl_bellman.long_run import (
    averaged,
    best_bias,
    best_gain,
    bias_of,
    gain_of,
    matrix_of,
    recurrent_classes,
    structured_spec,
)
from tests.plugins.gdl_bellman.models import following, within

AVERAGE = gdl.Objective(average=True)


def check(spec, result, bias=True):
    """The gains are the best within the bound, the policy earns them, and the bias is that policy's."""
    chain, gains = following(spec, result.policy.array), result.values.array
    assert result.error_bound < 1e-9
    assert within(gains, best_gain(spec), result.error_bound), spec
    assert within(gains, gain_of(chain), result.error_bound), spec
    if bias:
        assert result.bias.array == pytest.approx(np.array(bias_of(chain), float), rel=1e-7, abs=1e-7), spec
    return chain


def is_periodic(moves, loop):
    """In a class of at most four states, some power of an aperiodic matrix up to the tenth is positive."""
    return len(loop) > 1 and not np.linalg.matrix_power(np.array(moves, float)[np.ix_(loop, loop)], 10).all()


@pytest.mark.parametrize("seed", range(4))
def test_gains_of_thousands_of_models_are_within_the_bound_and_earned(seed, floats_only):
    random, periodic, several = Random(seed), 0, 0
    for number in range(500):
        spec = structured_spec(random)
        result = gdl.run(averaged(spec).rounded(), "bellman")
        moves = matrix_of(check(spec, result, bias=number % 5 == 0))
        classes = recurrent_classes(moves)
        several += len(classes) > 1
        periodic += any(is_periodic(moves, loop) for loop in classes)
    assert periodic > 15
    assert several > 100


def test_fractions_give_the_best_gain_and_then_the_best_bias():
    random = Random(5)
    for _ in range(100):
        spec = structured_spec(random)
        result = gdl.run(averaged(spec), "bellman", exact=True)
        assert (list(result.values.array), result.error_bound) == (best_gain(spec), 0), spec
        assert list(result.bias.array) == best_bias(spec) == bias_of(following(spec, result.policy.array)), spec
        assert all(type(number) is Fraction for number in [*result.values.array, *result.bias.array])


@pytest.mark.parametrize("shape", [None, "wide", "thin", "broad"])
def test_shared_lotteries_and_the_methods_for_large_models(shape, as_large, never_flattened):
    if shape:
        as_large(shape)
    random = Random(6)
    for number in range(30):
        spec, lotteries = models.random_shared(random) if number % 2 else (structured_spec(random), ())
        check(models.written_out(spec, lotteries), gdl.run(averaged(spec, lotteries).rounded(), "bellman"))


@pytest.mark.parametrize("exact", [False, True])
def test_a_given_policy_has_its_own_gain_and_bias(exact):
    random = Random(7)
    for _ in range(40):
        spec, lotteries = models.random_shared(random)
        mdp = averaged(spec, lotteries)
        flat = models.written_out(spec, lotteries)
        chain = following(flat, mdp.uniform_policy())
        result = gdl.run(mdp if exact else mdp.rounded(), "bellman", policy="uniform")
        assert within(result.values.array, gain_of(chain), result.error_bound)
        assert result.bias.array.astype(float) == pytest.approx(np.array(bias_of(chain), float), rel=1e-7, abs=1e-7)
        assert result.gap == pytest.approx(best_gain(flat)[0] - gain_of(chain)[0], abs=1e-9)


def test_the_unit_of_reward_changes_nothing():
    random = Random(8)
    for _ in range(60):
        spec = structured_spec(random)
        plain = analysis.optimal_values(averaged(spec).rounded())
        for unit in Fraction(1, 10**30), Fraction(3 * 10**20):
            scaled = [[[(p, t, r * unit) for p, t, r in action] for action in state] for state in spec]
            other = analysis.optimal_values(averaged(scaled).rounded())
            assert (list(other.choices), list(other.optimal)) == (list(plain.choices), list(plain.optimal)), spec
            assert other.bias / float(unit) == pytest.approx(plain.bias, rel=1e-7, abs=1e-7)
            assert other.meets_tolerance


def test_a_prize_is_taken_though_waiting_has_the_same_gain(floats_only):
    rows = [["a", "a", "wait", 1, 0], ["a", "z", "take", 1, 5]]
    result = gdl.run(gdl.Mdp.from_rows(rows, average=True, terminal="z"), "bellman")
    assert result.policy["a"]["take"] == 1
    assert (result.start_value, result.bias["a"]) == ([0], pytest.approx(5))


@pytest.mark.parametrize("rarity", [10**6, 10**12, 10**30])
def test_a_rare_ruin_is_certain_in_the_long_run(rarity):
    rare = Fraction(1, rarity)
    spec = [[[(1 - rare, 0, 9), (rare, 2, 0)], [(1, 1, 0)]], [[(1, 1, 1)]], []]
    result = gdl.run(attrs.evolve(averaged(spec).rounded(), build_exact=lambda: averaged(spec)), "bellman")
    assert (result.start_value, result.policy["s0"]["a1"]) == ([pytest.approx(1)], 1)


def test_bertsekas_manufacturer():
    """An order comes with chance 1/2 and costs 1 a period. A batch costs 5. Filling at 2 orders averages 7/4."""
    rows = [[n, arrived, "fill", 0.5, 5] for n in range(11) for arrived in (0, 1)]
    rows += [[n, n + arrived, "wait", 0.5, n] for n in range(10) for arrived in (0, 1)]
    result = gdl.run(gdl.Mdp.from_rows(rows, average=True, minimize=True), "bellman", exact=True)
    assert result.start_value == [Fraction(7, 4)]
    assert [result.policy[n]["fill"] for n in range(4)] == [0, 0, 1, 1]
    assert result.bias[1] - result.bias[0] == Fraction(7, 2)


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_long_queue_keeps_its_digits(shuffle):
    """With up 0.3 and down 0.5 the length is geometric, with mean 3/2. The far end's bias is about 10⁹."""
    waiting = np.arange(20_000)[:, None, None]
    target = np.clip(waiting + np.array([-1, 0, 1]), 0, 19_999)
    mdp = mdps.assembled(target, np.array([[0.2, 0.5, 0.3], [0.5, 0.2, 0.3]]), -1.0 * waiting, 1)
    mdp = attrs.evolve(mdps.shuffled(mdp) if shuffle else mdp, objective=AVERAGE)
    result = gdl.run(mdp, "bellman")
    assert abs(result.start_value[0] + 1.5) <= result.error_bound < 1e-8
    # h(n) − h(0) = −5n(n + 1)/2, and n(n + 1) has the mean 15/2.
    assert result.bias.array[mdp.start_state[0]] == pytest.approx(18.75)


def test_at_discount_one_an_infinite_total_has_the_best_gain():
    random, found = Random(9), 0
    for _ in range(150):
        spec = structured_spec(random)
        totals = models.best_values(spec, 1)
        if totals and math.inf in map(abs, totals) and not (math.inf in totals and -math.inf in totals):
            result = gdl.run(models.mdp_of(spec, 1), "bellman")
            chain = following(spec, result.policy.array)
            assert within(models.chain_values(chain, 1), totals, result.error_bound), spec
            assert gain_of(chain) == best_gain(spec), spec
            assert "`average`" in result.notes[-1]
            found += 1
    assert found > 40


def permutations(random, states):
    """[state, 1, 4]: moves under which every state has the same long-run share."""
    return np.stack([random.permutation(states) for _ in range(4)], 1)[:, None]


def test_large_classes_that_mix_fast_keep_their_own_gains():
    """Each class earns the mean of its rewards. One more state may enter any of them."""
    random, size = np.random.default_rng(1), 3_000
    target = np.concatenate([part * size + permutations(random, size) for part in range(3)]).repeat(3, 1)
    target = np.concatenate([target, np.broadcast_to(size * np.arange(3)[:, None], (1, 3, 4))])
    reward = random.random((len(target), 1, 1))
    means = reward[:-1].reshape(3, size).mean(1)
    result = gdl.run(mdps.averaged(mdps.assembled(target, np.array(0.25), reward, 1)), "bellman")
    assert abs(result.values.array - np.append(means.repeat(size), means.max())).max() <= result.error_bound < 1e-8
    assert result.optimal_actions[3 * size] == [str(means.argmax())]
    assert result.bias.array[:-1].reshape(3, size).mean(1) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_lattice_is_swept_without_factors(shuffle, monkeypatch):
    """Two queues that do not touch, with up 0.1 and down 0.4, have the mean length 1/3 each."""
    monkeypatch.setattr(analysis, "policy_iteration", lambda *_, **__: pytest.fail("the sweeps gave up"))
    first, second = np.divmod(np.arange(80 * 80)[:, None, None], 80)
    target = np.clip(first + np.array([1, -1, 0, 0]), 0, 79) * 80 + np.clip(second + np.array([0, 0, 1, -1]), 0, 79)
    probability = np.array([[0.2, 0.3, 0.2, 0.3], [0.1, 0.4, 0.1, 0.4]])
    mdp = mdps.averaged(mdps.assembled(target, probability, -1.0 * (first + second), 1))
    mdp = mdps.shuffled(mdp) if shuffle else mdp
    result = gdl.run(mdp, "bellman")
    assert abs(result.start_value[0] + 2 / 3) <= result.error_bound < 1e-8
    # In each queue, h(n) − h(0) = −n(n + 1)/0.6, and n(n + 1) has the mean 8/9.
    assert result.bias.array[mdp.start_state[0]] == pytest.approx(2 * 8 / 9 / 0.6)


def test_lint_suggests_the_average_and_is_then_silent(tmp_path):
    text = "mdp\n{}\nstart a\nstate a = choose {{ stay -> reward 1 then a; rest -> a }}\n"
    (path := tmp_path / "loop.game").write_text(text.format("discount 1"))
    assert ["`average`" in each.fix for each in gdl.lint(path)] == [True, True]
    path.write_text(text.format("average"))
    assert not gdl.lint(path)


def test_a_written_model_keeps_its_objective(tmp_path):
    rows = [["a", "b", "on", 1, 1], ["b", "a", "on", 1, 2]]
    gdl.save(gdl.Mdp.from_rows(rows, average=True, minimize=True), tmp_path / "loop.game")
    result = gdl.run(gdl.load(tmp_path / "loop.game"), "bellman", exact=True)
    assert (result.start_value, dict(result.bias)) == ([Fraction(3, 2)], {"a": Fraction(-1, 4), "b": Fraction(1, 4)})

import math
from fractions import Fraction

import numpy as np
import pytest

from gdl.builder import limits
from gdl.builder.graph.explorer import Explorer
from tests.builder.building import WAYS, built, evaluating, refusal, table_of

HEAD = "mdp\ndiscount 0.9\n"
SAVING = (
    HEAD
    + """param top = 3
start home(0, 0)
state home(i, y) = choose {
  for k in 0..top {
    save(k) -> reward log(1 + i + y + k) then chance { for j in 0..3 { binomial(j, 3, (y + 1) / 5) -> home(k, j) } }
  }
}
"""
)


def test_a_small_model_shares_nothing():
    mdp = built(SAVING)
    assert (mdp.shared_lotteries, len(mdp.branch_target)) == (0, 16 * 4 * 4)


def test_a_small_model_shares_nothing_however_its_lotteries_nest():
    rules = "node n(k) = if k == 12 then end else uniform { a -> s(k + 1); b -> n(k + 1) }"
    assert built(f"{HEAD}start s(0)\nstate s(k) = choose {{ wait -> n(k) }}\n{rules}").shared_lotteries == 0


def test_a_lottery_is_stored_once_for_the_variables_that_it_uses_and_the_limit_counts_that():
    choices = 4 * 60 * 60
    mdp = built(SAVING, top=59, max_size=2 * choices)
    assert mdp.shared_lotteries == 4 * 60 and len(mdp.outcome_state) == 4 * choices
    expected = {f"home(7, {j})": math.comb(3, j) * 0.6**j * 0.4 ** (3 - j) for j in range(4)}
    assert mdp.transitions("home(50, 2)", "save(7)") == pytest.approx(expected)
    assert mdp.reward("home(50, 2)", "save(7)") == pytest.approx(math.log(60))


def test_rewards_inside_shared_lotteries_keep_their_law():
    dice = "node roll(n) = if n == 0 then a else uniform { for k in 1..6 { k -> reward k then roll(n - 1) } }"
    mdp = built(f"{HEAD}start a\nstate a = choose {{ go -> roll(12) }}\n{dice}")
    ways = np.polynomial.polynomial.polypow([0, 1, 1, 1, 1, 1, 1], 12)
    assert mdp.shared_lotteries
    assert table_of(mdp)["a"][0][1] == pytest.approx({("a", k): ways[k] / 6**12 for k in range(12, 73)})


def test_lotteries_that_nest_for_ever_count_their_calls_against_the_depth(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CALL_DEPTH", 3000)
    rules = "node f(n) = if n == top then a else uniform { out -> a; on -> f(n + 1) }"
    text = f"{HEAD}param top = 2900\nstart a\nstate a = choose {{ go -> f(0) }}\n{rules}"
    assert built(text).shared_lotteries
    assert refusal(text, top=5500).code == "X002"


def test_a_start_of_nested_lotteries_is_written_out():
    flips = "node flip(n, k) = if n == 0 then s(k) else uniform { h -> flip(n - 1, k + 1); t -> flip(n - 1, k) }"
    mdp = built(f"{HEAD}start flip(20, 0)\nstate s(k) = end\n{flips}").exact()
    start = {mdp.states[state]: p for state, p in zip(mdp.start_state, mdp.start_probability, strict=True)}
    assert start == {f"s({k})": Fraction(math.comb(20, k), 2**20) for k in range(21)} and not mdp.shared_lotteries


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("length", [1, 300])
def test_a_cycle_of_lotteries_is_an_error(way, length):
    spin = f"node spin(k) = uniform {{ out -> a; on -> spin((k + 1) % {length}) }}"
    with evaluating(way):
        assert refusal(f"{HEAD}start a\nstate a = choose {{ go -> spin(0) }}\n{spin}").code == "G004"


@pytest.mark.parametrize("way", WAYS)
def test_floating_point_numbers_do_not_depend_on_the_way_of_evaluating(way):
    step = "reward log(n + 1/3) * (n + 1)^0.3 then chance { exp(-n / 7) -> s(min(n + 1, 40)); _ -> s(0) }"
    with evaluating(way):
        mdp = built(f"{HEAD}start uniform {{ for n in 0..40 {{ n -> s(n) }} }}\nstate s(n) = choose {{ go -> {step} }}")
    assert mdp.transitions("s(0)", "go") == {"s(1)": 1}
    for n in range(1, 40):
        expected = {f"s({n + 1})": math.exp(-n / 7), "s(0)": 1 - math.exp(-n / 7)}
        assert mdp.transitions(f"s({n})", "go") == pytest.approx(expected, rel=1e-14)
        assert mdp.reward(f"s({n})", "go") == pytest.approx(math.log(n + 1 / 3) * (n + 1) ** 0.3, rel=1e-14)


def test_a_long_chain_of_lotteries_is_evaluated_on_columns(monkeypatch):
    singles, one = [], Explorer._one
    monkeypatch.setattr(Explorer, "_one", lambda *arguments: singles.append(one(*arguments)))
    rules = "node f(n) = if n == top then end else chance { 1/10000 -> a; _ -> reward 1 then f(n + 1) }"
    text = f"{HEAD}param top = 20000\nstart a\nstate a = choose {{ go -> f(0) }}\n{rules}"
    assert built(text).reward("a", "go") == pytest.approx(sum(0.9999**n for n in range(1, 20001)))
    assert refusal(text, top=-1).code == "X002"
    assert len(singles) < 1000

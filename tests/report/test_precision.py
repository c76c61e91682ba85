"""No digit is shown that is not known, and none that is needed is left out."""

from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl

MDP = "mdp\ndiscount 0.5\nstart s\nstate s = choose { a -> reward 1 then t; b -> reward -1 then t }\nstate t = end"


def solved(value, bound, q_values=None, **more):
    mdp = gdl.loads(MDP)
    return gdl.Result(
        model=mdp,
        policy=gdl.ByChoice(mdp, [1, 0]),
        start_value=value,
        values=gdl.ByPoint(mdp, [value, 0]),
        q_values=gdl.ByChoice(mdp, q_values or [value, -1]),
        error_bound=bound,
        **more,
    )


def shown(result):
    """The value of `s` in the table, the last lines, a plot and a drawing."""
    lines = [line.split() for line in repr(result).splitlines()]
    drawn = [text.get_text() for text in gdl.draw(result).axes[0].texts]
    return [
        next(words[1] for words in lines if words[:1] == ["s"]),
        next(words[2] for words in lines if words[:1] == ["start"]),
        gdl.plot(result).axes[0].texts[0].get_text(),
        next(text for text in drawn if text.startswith("V = "))[4:].replace("−", "-"),
    ]


@pytest.mark.parametrize(
    ("number", "within", "text"),
    [
        (61.18421, 1e-9, "61.1842"),
        (61.18421, 0.004, "61.18"),
        (61.18421, 0.006, "61.2"),
        (99.96, 0.3, "100"),
        (12345678.9, 30, "1.23457e+07"),
        (12345.0, 30, "1.23e+04"),
        (-1.8e-8, 1e-7, "0"),
        (6.19299e-11, 1e-20, "6.19299e-11"),
        (Fraction(1, 3), 0.001, "0.33"),
        (float("-inf"), 1, "-inf"),
        (5.0, float("inf"), "0"),
    ],
)
def test_a_number_stops_at_its_bound(number, within, text):
    assert gdl.show_number(number, within=within) == text


@given(st.floats(-1e12, 1e12), st.floats(1e-20, 1e9), st.floats(-1, 1))
def test_the_truth_is_within_one_unit_of_the_last_digit(number, within, error):
    text = Decimal(gdl.show_number(number, within=within))
    truth = Decimal(number) + Decimal(within) * Decimal(error)
    unit = Decimal(10) ** text.as_tuple().exponent if text else Decimal(20 * within)
    assert abs(text - truth) <= unit * Decimal("1.000001")


@pytest.mark.parametrize(
    ("value", "bound", "text"),
    [(0.61842, 0.004, "0.62"), (1.8e-8, 1e-7, "0"), (3.3e-16, None, "0"), (3.0, 100, "?"), (6.2e-11, None, "6.2e-11")],
)
def test_every_output_shows_the_same_known_digits(value, bound, text):
    assert shown(solved(value, bound)) == [text] * 4


def test_a_states_own_bound_keeps_the_digits_of_a_small_value():
    result = solved(6.19299e-11, 1e-13, error_bounds=gdl.ByPoint(gdl.loads(MDP), [1e-24, 0]))
    assert shown(result) == ["6.19299e-11", "6.19299e-11", "6.193e-11", "6.193e-11"]


@pytest.mark.parametrize(("bound", "text"), [(1e-12, "a 1000.00002, b 1000.00001"), (1e-4, "a 1000, b 1000")])
def test_the_best_action_is_told_from_the_next_if_the_bound_allows(bound, text):
    assert text in repr(solved(1000.00002, bound, [1000.00002, 1000.00001]))


def test_a_huge_penalty_makes_no_dust_of_other_values():
    game = gdl.loads("game\nplayers A\nstart A { safe -> (0.5); ruin -> (-1e30) }")
    assert "start value: A 0.5" in repr(gdl.run(game, "backward-induction"))


def test_payoffs_that_cancel_give_0():
    game = gdl.loads("game\nplayers A\nstart A { bet -> chance { 1/3 -> (0.1); 1/3 -> (0.7); 1/3 -> (-0.8) } }")
    assert "e-" not in repr(gdl.run(game, "backward-induction")) + game._repr_html_().partition("<img")[0]


def test_metrics_policies_and_tables_have_no_dust():
    mdp = gdl.loads(MDP)
    result = gdl.Result(
        model=mdp,
        policy=gdl.ByChoice(mdp, [1 - 1.8e-8, 1.8e-8]),
        metrics={"regret": {"mean": 3.3e-16, "se": 1e-17}, "share": {"mean": 0.5, "se": 1.8e-8}},
        curves={"gap": {"episodes": [1], "mean": [-2e-16]}},
        tables=[gdl.Table(["pair"], [[(1.0, 3.3e-16)]])],
    )
    assert "e-" not in repr(result) and "share: 0.5" in repr(result)


@pytest.mark.parametrize(
    ("mean", "error", "text"),
    [
        (0.28914, 0.011, "0.289 ± 0.011"),
        (1.8e-8, 0.02, "0 ± 0.02"),
        (12345.6, 230, "12346 ± 230"),
        (1431.23456, 0.0056, "1431.2346 ± 0.0056"),
    ],
)
def test_a_mean_stops_at_its_standard_error(mean, error, text):
    assert repr(gdl.Result(metrics={"score": {"mean": mean, "se": error}})).endswith(f"score: {text}")


def test_the_printed_bound_covers_the_printed_start_value():
    tiny = solved(8.25545e-35, 1e-14, error_bounds=gdl.ByPoint(gdl.loads(MDP), [1e-45, 0]))
    assert "start value: 8.25545e-35" in repr(tiny)
    assert "error bound: 1e-45 at the start, and 1e-14 in any state" in repr(tiny)
    assert repr(solved(2, 1e-14, error_bounds=tiny.error_bounds)).endswith("error bound: 1e-14")

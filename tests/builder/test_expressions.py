import math
from fractions import Fraction

import pytest

from gdl.builder import Expression, check_names, evaluate
from gdl.diagnostics import GdlError, Source, Span
from gdl.syntax.parser import parse
from tests.builder.building import built, refusal

PRIZE = "game\nplayers A\nparam prize = 1\nstart A { take -> (prize) }"


def value(text):
    return evaluate(Span(Source("<text>", text), 0, len(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1 + 0.2 == 0.3", True),
        ("-2^2 + 2^3^2 + 2^-1", Fraction(1017, 2)),
        ("2^64 + 1", 18446744073709551617),
        ("[-7 // 2, -7 % 2, 7.5 % 2]", [-4, 1, Fraction(3, 2)]),
        ("[round(2.5), round(-2.5), floor(-0.5), ceil(0.5), sign(-3)]", [3, -3, -1, 1, -1]),
        ("1 < 2 <= 2 != 3", True),
        ("sum(j for j in 1..3) <= 6 <= 10", True),
        ("sum(x * y for x in 1..2, y in [j + 1 for j in 1..2])", 15),
        ("true + true", 2),
        ("false and 1 / 0 == 1 or not 3 in 1..2", True),
        ("(5..1) + (5..1 by -2) + (0..1 by 0.5)", [5, 3, 1, 0, Fraction(1, 2), 1]),
        ("[a * b for [a, b] in [[1, 2], [3, 4], [5, 6]] if a > 1]", [12, 30]),
        ("sum(x * y for x in 1..3, y in 1..x)", 25),
        ('[len("héllo"), "abc"[1], "b" in "abc"]', [5, "b", True]),
        ("replace(sorted([3, 1, 2]), 0, product([]))", [1, 2, 3]),
        ("[comb(5, 2), binomial(1, 3, 1/3), clamp(7, 0, 5)]", [10, Fraction(4, 9), 5]),
        ("poisson(2, 3)", pytest.approx(4.5 / math.e**3)),
        ("normal_cdf(3, 1, 2)", pytest.approx(0.841344746068543)),
        ("4^0.5 + log(exp(1))", pytest.approx(3)),
    ],
)
def test_values(text, expected):
    assert value(text) == expected


@pytest.mark.parametrize(
    ("text", "code"),
    [("1 and true", "V002"), ('1 < "2"', "V003"), ("sqrt(-1)", "V004"), ("min([])", "V004"), ("[1][-1]", "V005")],
)
def test_errors(text, code):
    with pytest.raises(GdlError) as caught:
        value(text)
    assert caught.value.diagnostics[0].code == code


def test_a_python_float_is_the_decimal_that_it_prints_as():
    assert built(PRIZE, prize=0.1).exact().payoffs[-1, 0] == Fraction(1, 10)


def test_an_unknown_parameter_names_the_nearest():
    assert "`prize`" in refusal(PRIZE, prise=2).fix


def test_floating_point_is_refused_only_in_an_exact_model():
    game = built(PRIZE.replace("= 1", "= sqrt(2)"))
    assert game.payoffs[-1, 0] == math.sqrt(2)
    with pytest.raises(GdlError, match="floating-point"):
        game.exact()


def test_a_file_may_have_its_own_function_of_a_built_in_name():
    assert built("game\nplayers A\nlet normal_cdf(x) = 2 * x\nstart (normal_cdf(4))").payoffs[0, 0] == 8


def test_a_constant_may_bind_its_own_name():
    assert built("game\nplayers A\nlet k = sum(k for k in 1..3)\nstart (k)").payoffs[0, 0] == 6


@pytest.mark.parametrize(
    ("given", "expected"), [("tit-for-tat", "tit-for-tat"), ('"grim"', "grim"), ("usual", "nice"), ("3", 3)]
)
def test_a_string_parameter_can_be_set_without_quotes(given, expected):
    text = 'game\nplayers A\nlet usual = "nice"\nparam foe = "mean"\nstart (1)'
    assert built(text, foe=Expression(given)).params["foe"] == expected


def test_every_undefined_name_is_reported_but_few_are_searched_for():
    declared = "".join(f"let prize{k} = 1\n" for k in range(200))
    found = check_names(parse(Source("<text>", f"game\nplayers A\n{declared}start ({' + '.join(['prise1'] * 200)})")))
    assert len(found) == 200 and "`prize1`" in found[0].fix and "prize" not in found[-1].fix

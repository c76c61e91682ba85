"""Operations on columns give what Python gives row by row, and the common ones do not go row by row."""

import math
from fractions import Fraction

import numpy as np
import pytest

from gdl.builder.columns import rows
from tests.builder.building import WAYS, built, evaluating

COUNT = 600
HALF = Fraction(1, 2)


def utility(c):
    return math.log(c) if c > 0 else -99


def nearest(x):
    return math.floor(abs(Fraction(x)) + HALF) * (1 if x > 0 else -1)


CASES = {
    "u(n / 7 - 3)": lambda n: utility(n / 7 - 3),
    "u(n - 9) / 2 - n / 3 + u(20 - n) * u(n)": lambda n: utility(n - 9) / 2 - n / 3 + utility(20 - n) * utility(n),
    "u(n - 9) / 10 + 0.2 == -9.7": lambda n: n <= 9,
    "(if n < 9 then 0.1 else sqrt(n)) + 0.2 == 0.3": lambda n: n < 9,
    "max(0, log(n / 50)) + min(sqrt(n), 41/2)": lambda n: max(0, math.log(n / 50)) + min(math.sqrt(n), 20.5),
    "[0, log(2)][n % 2] * n + [sqrt(2), 1/3][n % 2]": lambda n: math.log(2) * n + 1 / 3 if n % 2 else math.sqrt(2),
    "clamp(sqrt(n), 3, 20)": lambda n: min(max(math.sqrt(n), 3), 20),
    "(n / 20)^(1 - 3) / (1 - 3)": lambda n: -200 / n**2,
    "(n / 20)^0.3 + n^2": lambda n: (n / 20) ** 0.3 + n**2,
    "if n > 5 then 1 / (5 - n) else -99": lambda n: 1 / (5 - n) if n > 5 else -99,
    "if n % 2 == 0 then 1 / n else log(n)": lambda n: math.log(n) if n % 2 else 1 / n,
    "1 / n - 1 / (n + 1) == 1 / (n * (n + 1))": lambda n: 1,
    "max(100 / n, n / (n + 1)) * sqrt(2)": lambda n: max(100 / n, n / (n + 1)) * math.sqrt(2),
    "floor(-900 / n) + 2 * ceil(-900 / n)": lambda n: -900 // n - 2 * (900 // n),
    "round((n - 300) / 2) + round(-450 / n)": lambda n: nearest(Fraction(n - 300, 2)) + nearest(Fraction(-450, n)),
    "round((n - 300) / sqrt(4))": lambda n: nearest((n - 300) / 2),
    "sign(n - 7) + 3 * sign(log(n / 9))": lambda n: np.sign(n - 7) + 3 * np.sign(n - 9),
    "[n % 7, n // 7] == [n // 9, 3]": lambda n: [n % 7, n // 7] == [n // 9, 3],
    "[n % 7, n // 7] != [3, 3]": lambda n: n != 24,
    "[n % 7, n // 7] < [3, 40, 0]": lambda n: [n % 7, n // 7] < [3, 40, 0],
    "[n % 7, [n // 7]] >= [3, [40]]": lambda n: [n % 7, [n // 7]] >= [3, [40]],
    "[n % 30, n // 30] in [[1, 2], [5, 0], [40, 1]]": lambda n: n in (61, 5),
    "n / 2 not in [1, 5/2, 900]": lambda n: n not in (2, 5),
}
ROW_BY_ROW = {
    '[n, "a"] < [0, 1]': lambda n: 0,
    "(1 / n)^8 * (1 / (n + 1))^8 * n^8 * (n + 1)^8": lambda n: 1,
    "[5, 6, 7][(n + n * n) / (n * n + n)]": lambda n: 6,
    "(2^59 / n + 2^59 / (n + 1)) % 7": lambda n: (Fraction(2**59, n) + Fraction(2**59, n + 1)) % 7,
}


@pytest.fixture
def rows_taken_singly(monkeypatch):
    counts, distinct = [], rows.distinct

    def counting(values):
        code, found = distinct(values)
        counts.append(len(found))
        return code, found

    monkeypatch.setattr(rows, "distinct", counting)
    return counts


@pytest.mark.parametrize("text", CASES | ROW_BY_ROW)
def test_an_expression_on_columns(text, rows_taken_singly):
    head = "mdp\ndiscount 0.9\nlet u(c) = if c > 0 then log(c) else -99\n"
    mdp = built(
        f"{head}start uniform {{ for n in 1..{COUNT} {{ n -> s(n) }} }}\nstate s(n) = choose {{ go -> ({text}) }}"
    )
    expected = (CASES | ROW_BY_ROW)[text]
    numbers = mdp.states.arguments()["n"][:COUNT]
    assert mdp.row_reward.tolist() == pytest.approx([float(expected(n)) for n in numbers], rel=1e-12, abs=1e-12)
    assert text in ROW_BY_ROW or sum(rows_taken_singly) < COUNT / 10


def test_ratios_stay_exact_as_arguments_probabilities_and_rewards():
    step = "chance { 1 / (n + 1) -> reward 1 / n then t(2 * n / (n + 2)); _ -> end }"
    rules = f"state s(n) = choose {{ go -> {step} }}\nstate t(x) = end"
    mdp = built(f"mdp\ndiscount 0.9\nstart uniform {{ for n in 1..200 {{ n -> s(n) }} }}\n{rules}").exact()
    assert mdp.transitions("s(88)", "go") == {"t(88/45)": Fraction(1, 89), "end": Fraction(88, 89)}
    assert mdp.reward("s(88)", "go") == Fraction(1, 88 * 89)


@pytest.mark.parametrize("way", WAYS)
def test_exact_rewards_add_up_exactly_beside_floating_point_ones(way):
    first = "A { for n in 1..40 { n -> reward (if n > 20 then sqrt(n) else 0.1) then turn(n) } }"
    with evaluating(way):
        game = built(f"game\nplayers A\nstart {first}\nnode turn(n) = A {{ stop -> (0.2) }}")
    assert game.payoffs[game.ends[:20], 0].tolist() == [0.3] * 20

"""The tables of `nash`, `correlated` and `evaluate`: short in print, and whole on request."""

import pickle
import re

import numpy as np
import pytest

import gdl

BARE = gdl.Style(title=False, caption=False)
MATCHING = "game\nplayers A, B\nstart together A, B pick 1..14 as [x, y] then if x == y then (1, 1) else (0, 0)"
HIDING = gdl.GameTree.from_arrays(np.eye(4), -np.eye(4))
TYPES = "game\nplayers A\nstart uniform { for t in 1..20 { t -> A { good -> (1); bad -> (0) } } }"
CHAIN = """game
players A
discount 0.5
start at(0)
state at(n) = A { good -> reward (1) then at((n + 1) % 20); bad -> at((n + 1) % 20) }"""


def table_of(result, title):
    return next(table for table in result.tables if table.title.startswith(title))


@pytest.mark.parametrize(
    ("game", "learner", "options", "title", "count"),
    [
        (gdl.loads(MATCHING), "nash", {"mixed": 0}, "Pure equilibria", 14),
        (gdl.GameTree.from_arrays(np.eye(5), np.eye(5)), "nash", {}, "Mixed equilibria", 2**5 - 1 - 5),
        (gdl.GameTree.from_arrays(np.arange(20)[:, None], np.zeros((20, 1))), "nash", {}, "Dominated", 19),
        (HIDING, "correlated", {}, "The mediator", 16),
        (HIDING, "evaluate", {"policy": "uniform"}, "Outcomes", 16),
    ],
)
def test_a_cut_table_counts_the_rest_and_can_be_lengthened(game, learner, options, title, count):
    result = gdl.run(game, learner, **options)
    table = table_of(result, title)
    assert table.rows[-1][:2] == ["…", f"{count - 12} more"]
    assert len(pickle.loads(pickle.dumps(table)).lengthened(1000).rows) == count
    assert "--all" in repr(result) and "…" not in result.to_string()
    assert "dots" not in gdl.to_latex(result)


@pytest.mark.parametrize("text", [TYPES, CHAIN])
def test_a_lengthened_table_has_every_change_of_a_best_response(text):
    table = gdl.run(gdl.loads(text), "evaluate", policy="uniform").tables[-1]
    assert "…" in table.rows[0][2] and table.lengthened(1).rows[0][2].count(": good") == 20


def test_latex_without_title_or_caption_shows_that_a_list_is_cut():
    result = gdl.run(gdl.GameTree.from_arrays(np.zeros((23, 23)), np.zeros((23, 23))), "evaluate", policy="uniform")
    assert re.search(rf"dots{{}} +& {23 * 23 - 500} more", gdl.to_latex(result, style=BARE))


def test_a_number_as_an_action_stands_apart_from_its_probability():
    game = gdl.loads(MATCHING.replace("1..14", "0..1"))
    assert table_of(gdl.run(game, "nash"), "Mixed").rows[0][1] == "1/2 (0) + 1/2 (1)"


def test_corners_that_play_alike_are_one_row_and_one_solution():
    talk = gdl.loads("""game
players Sender, Receiver
start uniform seen by Sender { for t in 0..1 { t -> Sender { lo -> act(t); hi -> act(t) } } }
node act(t) = Receiver { for a in [0, 1/2, 1] { a -> (-(a - t - 1/4)^2, -(a - t)^2) } }""")
    result = gdl.run(talk, "nash")
    rows = table_of(result, "Mixed").lengthened(1000).rows
    assert (
        len({str(row[1:]) for row in rows}) == len(rows) < result.extreme_count - 2
    )  # the two that separate have no row
    assert max(row[0] or 0 for row in rows) == len(result.solutions)
    assert re.search(r"0→\(1/4 lo \+ 3/4 hi\); 1→\(3/4 lo \+ 1/4 hi\)", repr(result))

import numpy as np
import pytest

import gdl
from gdl.builder import Expression
from gdl.sweeps.grid import as_grid, make_cells, split_values


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1, 0.2", ["0.1", "0.2"]),
        ("2..4,10", ["2", "3", "4", "10"]),
        ("0..0.3 by 0.1", ["0", "1/10", "1/5", "3/10"]),
        ("[1, 2],[3..5],min(1, 2)", ["[1, 2]", "[3..5]", "min(1, 2)"]),
        (r'"a,b","c\",..)",d', ['"a,b"', r'"c\",..)"', "d"]),
    ],
)
def test_values(text, values):
    assert split_values(text) == values


@pytest.mark.parametrize("text", ["1,,2", "1,", "5..1", "1..n", "1..", "1..200000"])
def test_bad_values(text):
    with pytest.raises(gdl.UsageError):
        split_values(text)


def test_python_values():
    settings = {"a": range(2), "b": np.array([0.5]), "c": "text", "d": [[1, 2]], "e": 3}
    assert as_grid(settings) == {"a": [0, 1], "b": [0.5], "c": ["text"], "d": [[1, 2]], "e": [3]}


def test_an_option_multiplies_only_the_learners_that_have_it():
    _, cells = make_cells(["a-cpr", "nash"], {"p": [1, 2]}, {"initial": [1, 10, "10"]}, [None])
    assert [(cell.params["p"], cell.name, cell.options.get("initial")) for cell in cells] == [
        (p, *rest) for p in (1, 2) for rest in [("a-cpr", 1), ("a-cpr", 10), ("nash", None)]
    ]


def test_a_cells_seed_depends_on_the_cell_alone_however_it_is_written():
    _, few = make_cells(["a-cpr"], {"p": [0.5]}, {}, [10])
    _, many = make_cells(["s-cpr", "a-cpr"], {"p": [1, Expression("1/2")]}, {}, [10])
    assert few[0].seed(1) == many[3].seed(1) != many[3].seed(2)
    assert len({cell.seed(1) for cell in many}) == 4


def test_a_huge_grid_is_refused():
    with pytest.raises(gdl.UsageError, match="1,000,000,000 cells"):
        make_cells(["nash"], dict.fromkeys("abc", range(1000)), {}, [None])

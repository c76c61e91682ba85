import csv
import io
from unittest import mock

import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.io.results.columns import BLANK, Column, write_csv
from gdl.io.results.saving import save_results


@given(st.lists(st.text(st.characters(codec="utf-8", min_codepoint=1)), min_size=2, max_size=2), st.floats())
def test_both_writers_give_every_text_and_number(texts, number):
    texts = [f"a{text}" for text in texts]
    first = {
        "text": Column([*texts, "=1+1", "-1/2"], str, np.array([1, 0, 2, 3])),
        "@number": Column.of(np.array([number, 2.5]), np.array([0, BLANK, 1, 1])),
    }
    second = {"text": Column([None], str), "flag": Column.of(np.array([True]))}
    for large in (1, 100):
        with mock.patch("gdl.io.results.columns.LARGE_TABLE", large):
            write_csv([first, second], file := io.BytesIO())
        text, numbers, flag = zip(*csv.reader(io.StringIO(file.getvalue().decode(), newline="")), strict=True)
        assert text == ("text", texts[1], texts[0], "'=1+1", "-1/2", "")
        assert flag == ("flag", "", "", "", "", "true")
        assert numbers[0] == "'@number"
        assert [cell and float(cell) for cell in numbers[1:]] == ["" if np.isnan(number) else number, "", 2.5, 2.5, ""]


@pytest.fixture
def game(examples):
    return gdl.load(examples / "chain_store.game")


@pytest.fixture
def saved(tmp_path):
    def rows(*results):
        save_results(results, tmp_path / "out.csv")
        return list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    return rows


def test_a_result_that_was_cut_short_says_so(game, saved):
    whole = gdl.Result(model=game, learner="first", policy=gdl.ByChoice(game, [1, 0, 1, 0]))
    cut = attrs.evolve(whole, learner="second", interrupted=True)
    assert "interrupted" not in saved(whole)[0]
    assert {(row["learner"], row["interrupted"]) for row in saved(whole, cut)} == {
        ("first", "false"),
        ("second", "true"),
    }


def test_a_plugin_names_its_columns_and_stages(game, saved):
    def by_point(number, **naming):
        return gdl.ByPoint(game, [number, number], **naming)

    extra = {
        "chance": by_point(1),
        "other": by_point(2, column="mine"),
        "noise_by_stage": [3],
        "later": gdl.ByStage("chance", [by_point(1), by_point(4)]),
    }
    rows = saved(gdl.Result(model=game, extra=extra))
    assert [(row["stage"], row["infoset_chance"], row["mine"]) for row in rows[::4]] == [
        ("0", "1", "2"),
        ("1", "4", ""),
    ]


def test_groups_of_runs_take_the_place_of_their_mean(game, saved):
    groups = [
        gdl.Group(share=0.5, policy=gdl.ByChoice(game, [1.0, 0, 1, 0])),
        gdl.Group(share=0.4, policy=gdl.ByChoice(game, [0.0, 1, 0, 1])),
        gdl.Group(share=0.1),
    ]
    rows = saved(gdl.Result(model=game, policy=gdl.ByChoice(game, [0.55, 0.45] * 2), groups=groups))
    shown = [(row["group"], row["share"], row["policy"]) for row in rows[::4]]
    assert (len(rows), shown) == (9, [("1", "0.5", "1.0"), ("2", "0.4", "0.0"), ("3", "0.1", "")])

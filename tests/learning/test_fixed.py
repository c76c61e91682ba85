"""A result says which policies were fixed, wherever it goes."""

import csv
import json

import pytest

import gdl

ROUND = "together A, B pick 0..1 as [a, b] then reward (2 * b - a, 2 * a - b) then"
POLICIES = "\npolicy kind { B -> 1 }\npolicy mean { A -> 0 }"
ONCE = f'game "Gifts"\nplayers A, B\nstart {ROUND} end{POLICIES}'
TWICE = f'game "Gifts"\nplayers A, B\nhorizon 2\nstart s\nstate s = {ROUND} s{POLICIES}'


@pytest.mark.parametrize("text", [ONCE, TWICE])
@pytest.mark.parametrize("exact", [False, True])
def test_a_result_records_the_fixed_policy(text, exact, tmp_path):
    game = gdl.loads(text)
    result = gdl.run(game.fix("kind"), "equilibrium", exact=exact)
    result.save(tmp_path / "r.json")
    result.save(tmp_path / "r.csv")
    assert '"fixed_policies": {' in (tmp_path / "r.json").read_text()
    assert json.loads(json.dumps(result.to_dict()))["fixed_policies"] == {"kind": ["B"]}
    assert {row["fixed_policies"] for row in csv.DictReader((tmp_path / "r.csv").read_text().splitlines())} == {"kind"}
    assert "`kind` is fixed for B" in repr(result)
    assert repr(result.model).startswith("Gifts (kind fixed): ")
    assert "fixed_policies" not in gdl.run(game, "equilibrium").to_dict()


@pytest.mark.parametrize("text", [ONCE, TWICE])
def test_fixed_policies_add_up(text):
    assert gdl.loads(text).fix("kind").fix("mean").exact().fixed == {"kind": ("B",), "mean": ("A",)}


def test_a_game_with_a_horizon_says_which_stage_is_shown(tmp_path):
    result = gdl.run(gdl.loads(TWICE).fix("kind"), "equilibrium")
    assert "shown for stage 0" in repr(result)
    gdl.draw(result, tmp_path / "d.dot")
    assert all(words in (tmp_path / "d.dot").read_text() for words in ("at stage 0", "(kind fixed)"))


def test_a_policy_with_nothing_left_to_fix_is_reported():
    game = gdl.loads(f"{TWICE}\npolicy cruel {{ B -> 0 }}").fix("kind").fix("cruel")
    assert "`cruel` had no effect" in repr(gdl.run(game, "equilibrium"))


def test_a_sweep_records_the_fixed_policy():
    assert gdl.sweep(gdl.loads(ONCE), "equilibrium", fix="kind", jobs=1).table["fixed_policies"].to_list() == ["kind"]

import csv
import json

import pytest

import gdl


def test_with_no_learner_named_those_that_suit_run(cli, examples):
    status, out, err = cli("run", examples / "chain_store.game", "--episodes", "1e2", "--json")
    assert status == 0
    assert [result["learner"] for result in json.loads(out)] == ["a-cpr", "s-cpr", "backward-induction"]
    assert "bellman" not in err


def test_when_none_suits_each_says_why(cli, tmp_path):
    file = tmp_path / "forgetful.game"
    file.write_text("game\nplayers A\nstart A knows (0) { l -> (-1); r -> A knows (0) { l -> (4); r -> (1) } }")
    status, out, err = cli("run", file)
    assert (status, out) == (1, "")
    assert "shift" in err and "perfect information" in err


def test_the_json_is_the_python_result(cli, examples):
    file = examples / "centipede.game"
    _, out, _ = cli("run", file, "a-cpr", "--set", "rounds=1+2", "--episodes", 50, "--seed", 4, "--json")
    assert json.loads(out) == [gdl.run(gdl.load(file, rounds=3), "a-cpr", episodes=50, seed=4).to_dict()]


def test_the_table_stays_short_for_a_large_model(cli, examples):
    status, out, _ = cli("run", examples / "slippery_grid.game", "--set", "size=40")
    assert status == 0
    assert len(out.splitlines()) < 30
    assert "1,584 more" in out


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["belman"], 2, "did you mean `bellman`"),
        (["-o", "tolerence=1"], 2, "did you mean `tolerance`"),
        (["--set", "gama=0.5"], 2, "`gamma`"),
        (["--set", "gamma"], 2, "gamma=VALUE"),
        (["--episodes", "many"], 2, "whole number"),
        (["--out", "values.xlsx"], 2, ".json, .csv or .parquet"),
        (["--out", "no/such/folder.csv"], 1, "cannot write"),
        (["a-cpr"], 1, "takes a game"),
    ],
)
def test_wrong_words_are_refused_before_any_work(cli, examples, words, status, said):
    ran = cli("run", examples / "environment1.game", *words)
    assert (ran.status, ran.out) == (status, "")
    assert said in ran.err


def written_rows(cli, tmp_path, *words):
    assert cli("run", *words, "--out", tmp_path / "out.csv").status == 0
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_csv_has_a_column_for_each_state_argument(cli, examples, tmp_path):
    rows = written_rows(cli, tmp_path, examples / "gambler.game", "--set", "goal=4")
    bold = next(row for row in rows if (row["c"], row["action"]) == ("2", "stake(2)"))
    assert (bold["state"], float(bold["value"]), bold["optimal"]) == ("capital(2)", pytest.approx(0.4), "true")
    assert [(row["action"], float(row["value"])) for row in rows if row["c"] == "4"] == [("", 0)]


def test_the_csv_has_every_stage(cli, tmp_path):
    model = tmp_path / "m.game"
    model.write_text("mdp\nhorizon 3\nstart a\nstate a = choose { work -> reward 1 then a; sell -> (5) }")
    rows = written_rows(cli, tmp_path, model)
    values = [(row["stage"], float(row["value"])) for row in rows if row["action"] == "work"]
    assert values == [("0", 7), ("1", 6), ("2", 5)]


def test_names_stay_text_in_a_spreadsheet(cli, tmp_path):
    model = tmp_path / "m.game"
    model.write_text('game\nplayers A\nstart A { "=1+1" -> (1); "-A1" -> (2); "@x" -> (3); -4 -> (4) }')
    rows = written_rows(cli, tmp_path, model, "backward-induction")
    assert [row["action"] for row in rows] == ["'=1+1", "'-A1", "'@x", "-4"]


def test_the_input_is_never_overwritten(cli, tmp_path):
    table = tmp_path / "m.csv"
    table.write_text(text := "s,a,next,p,r\nu,go,u,1,1\n")
    assert cli("run", table, "--set", "discount=0.5", "--out", table).status == 1
    assert table.read_text() == text


def test_the_csv_of_a_rollout_has_a_row_for_each_episode(cli, tmp_path):
    model = tmp_path / "m.game"
    model.write_text(
        "mdp\ndiscount 0.5\nstart a\nstate a = choose { go -> reward 2 then b }\nstate b = choose { go -> (6) }"
    )
    rows = written_rows(cli, tmp_path, model, "rollout", "--episodes", 3)
    assert [(row["sample"], float(row["return"])) for row in rows] == [("1", 5), ("2", 5), ("3", 5)]


def test_a_result_with_nothing_to_tabulate_says_so(cli, examples, tmp_path):
    ran = cli("run", examples / "kuhn.game", "nash", "--out", tmp_path / "out.csv")
    assert ran.status == 0 and "write it to a .json file" in ran.err

import json

import polars as pl
import pytest


def test_a_folder_gets_tables_and_a_plot_and_the_command_resumes(cli, examples, tmp_path):
    words = ["sweep", examples / "centipede.game", "a-cpr", "backward-induction", "--set", "rounds=2..3"]
    words += ["-o", "initial=1,10", "--episodes", "1e2", "--runs", 3, "--out", tmp_path / "out", "--jobs", 1]
    assert cli(*words).status == 0
    table = pl.read_csv(tmp_path / "out" / "table.csv")
    assert table.select("rounds", "initial").rows() == [
        (rounds, initial) for rounds in (2, 3) for initial in (1, 10, None)
    ]
    assert table.filter(learner="backward-induction")["start_value_Alice"].to_list() == [5, 5]  # she takes at once
    assert {"table.parquet", "plot.png"} < {path.name for path in (tmp_path / "out").iterdir()}
    assert "6 cells, 6 resumed" in cli(*words).out


def test_a_table_can_be_named_and_a_failed_cell_sets_the_status(cli, examples, tmp_path):
    words = ["--set", "gamma=0.8,2", "--out", tmp_path / "t.csv", "--json", "--keep", "values", "--jobs", 1]
    ran = cli("sweep", examples / "environment1.game", *words)
    good, bad = json.loads(ran.out)
    assert ran.status == 1 and "1 of 2 cells failed" in ran.err
    assert good["values[B]"] == pytest.approx(650 / 7) and "discount" in bad["error"]
    assert pl.read_csv(tmp_path / "t.csv").height == 2 and (tmp_path / "t.sweep" / "sweep.json").exists()


@pytest.mark.parametrize(
    "words", [["--set", "rounds=3..1"], ["--set", "rounds"], ["--plot", "a.gif"], ["--episodes", "x"], ["a-cp"]]
)
def test_wrong_usage(cli, examples, words):
    assert cli("sweep", examples / "centipede.game", "a-cpr", *words).status == 2

"""No command writes over what it reads."""

from pathlib import Path

import polars as pl
import pytest

from gdl.cli import main

FILES = {
    "robot.game": 'mdp\ndiscount 0.9\ntable "table.csv"\n',
    "table.csv": "s,a,next,p,r\nx,go,x,1,1\n",
    "mine.py": "raise SystemExit('the work has begun')\n",
}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("run robot.game bellman --out table.csv", "input file"),
        ("run table.csv bellman --set discount=0.9 --out ./table.csv", "input file"),
        ("run robot.game bellman --plot table.svg", "input file"),
        ("run robot.game mine.py:Mine --out mine.json", "input file"),
        ("run robot.game bellman --out new.json --plot new.svg", "are one file"),
        ("sweep robot.game bellman --out table.csv", "input file"),
        ("sweep robot.game bellman --out .", "input file"),
        ("sweep robot.game bellman --plot table.svg", "input file"),
        ("sweep robot.game mine.py --plot mine.svg", "input file"),
        ("draw robot.game --out table.svg", "input file"),
        ("draw robot.game --with mine.py --out mine.svg", "input file"),
        ("convert robot.game table.csv", "input file"),
        ("convert robot.game robot.game", "input file"),
    ],
)
def test_it_is_refused_before_the_work(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    links = {"table.svg": "table.csv", "mine.json": "mine.py", "mine.svg": "mine.py", "new.svg": "new.json"}
    for link, target in links.items():
        Path(link).symlink_to(target)
    status, out, err = cli(*words.split())
    assert (status, out) == (1, "") and cause in err
    assert {file.name: file.read_text() for file in Path().iterdir() if not file.is_symlink()} == FILES


def test_all_prints_every_row_and_out_writes_parquet(examples, tmp_path, capfd):
    assert main(["run", str(examples / "queue.game"), "--all", "--out", str(tmp_path / "queue.parquet")]) == 0
    printed = capfd.readouterr().out
    assert all(f"\n  inside({n}) " in printed for n in range(21))
    assert pl.read_parquet(tmp_path / "queue.parquet")["state"].n_unique() == 21


def test_learners_left_out_for_one_reason_share_a_line_and_a_solver_names_no_seed(examples, capfd):
    assert main(["run", str(examples / "kuhn.game"), "--seed", "1"]) == 0
    printed, errors = capfd.readouterr()
    [note] = errors.splitlines()
    assert "left out a-cpr and s-cpr" in note and "shift=auto" in note and "seed" not in printed

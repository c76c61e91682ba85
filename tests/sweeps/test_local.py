import subprocess
import sys
from fractions import Fraction

import attrs
import matplotlib.style
import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread

import gdl


def test_values_follow_the_grid(examples):
    done = gdl.sweep(
        examples / "gambler.game", "bellman", params={"goal": [4, 6], "heads": [0.5, 0.75]}, exact=True, jobs=1
    )
    # Gambler's ruin from half the goal: 1 / (1 + (q / p) ^ (goal / 2)).
    ruin = [1 / (1 + ratio ** (goal // 2)) for goal in (4, 6) for ratio in (Fraction(1), Fraction(1, 3))]
    assert done.table.select("goal", "heads").rows() == [(4, 0.5), (4, 0.75), (6, 0.5), (6, 0.75)]
    assert done.table["start_value_exact"].to_list() == [str(value) for value in ruin]
    assert done.table["start_value"].to_list() == [float(value) for value in ruin]
    assert [line.get_xydata().tolist() for line in done.plot().axes[0].lines] == [
        [[4, 0.5], [6, 0.5]],
        [[4, 9 / 10], [6, 27 / 28]],
    ]


def test_results_are_the_same_however_the_work_is_split_and_a_row_can_be_run_alone(examples):
    path = examples / "centipede.game"
    settings = {"episodes": 300, "runs": 20, "seed": 5, "keep": "policy[Alice]", "each_run": True}
    one, two = (gdl.sweep(path, "a-cpr", params={"rounds": [2, 3, 4]}, jobs=jobs, **settings) for jobs in (1, 2))
    threaded = gdl.sweep(path, "a-cpr", params={"rounds": 3}, jobs=2, **settings)
    assert one.table.equals(two.table) and one.each_run.equals(two.each_run)
    assert one.table[1].equals(threaded.table)
    row = one.table.row(1, named=True)
    alone = gdl.run(gdl.load(path, rounds=3), "a-cpr", episodes=300, runs=20, seed=row["seed"])
    assert (row["start_value_Bob"], row["policy[Alice][take]"]) == (alone.start_value[1], alone.policy["Alice"]["take"])
    runs = one.each_run.filter(rounds=3)["start_value_Bob"]
    assert runs.to_list() == alone.each_run["start_value"][:, 1].tolist()
    assert row["start_value_Bob_se"] == pytest.approx(runs.std() / 20**0.5)


def test_a_solver_gives_the_same_bits_whatever_its_worker_ran_before(examples):
    path = examples / "slippery_grid.game"
    after, alone = (gdl.sweep(path, "bellman", params={"size": sizes}, jobs=1).table for sizes in ([80, 5], [5]))
    assert after[1].equals(alone)


def test_failing_cells_are_recorded_and_the_others_go_on(lab):
    (lab.folder / "fail2").touch()
    (lab.folder / "die3").touch()
    with pytest.warns(gdl.GdlWarning, match="3 of 5 cells failed"):
        table = lab.sweep([0, 1, 2, 3, 4], out=lab.out).table
    assert table["start_value_A"].to_list() == [None, 1, None, None, 16]
    for error, cause in zip(table["error"].drop_nulls(), ["n is too small", "told to fail", "died"], strict=True):
        assert cause in error
    assert lab.started() == [1, 2, 3, 3, 4]

    # A crash may have been the machine's fault, so it is tried again. A refusal stands.
    for name in ("fail2", "die3", "log"):
        (lab.folder / name).unlink()
    with pytest.warns(gdl.GdlWarning, match="1 of 5 cells failed"):
        assert lab.sweep([0, 1, 2, 3, 4], out=lab.out).table["start_value_A"].to_list() == [None, 1, 4, 9, 16]
    assert lab.started() == [2, 3]


def test_a_script_with_its_own_rule_needs_no_main_guard_and_resumes(examples, tmp_path):
    (tmp_path / "script.py").write_text(f"""
import attrs, gdl

@attrs.frozen
class Adding(gdl.ActionLearner):
    rate: float = gdl.option(1, "Share of each payoff that is added")
    memory = {{"weight": 1.0}}

    @staticmethod
    def update(actions, chosen, payoff, opt):
        actions[chosen].weight += opt.rate * payoff

path = {str(examples / "chain_store.game")!r}
done = gdl.sweep(path, Adding, options={{"rate": [0, 1]}}, episodes=10, runs=2, out="out", jobs=1)
print(done.resumed, done.table["spe_path_probability"][0])
""")

    def run():
        return subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)

    assert (run().stdout, run().stdout) == ("0 0.25\n", "2 0.25\n")
    (tmp_path / "script.py").write_text((tmp_path / "script.py").read_text().replace("+=", "*="))
    assert "the code of Adding has changed" in run().stderr


def test_a_built_model_and_instances_of_a_local_class(tmp_path):
    @attrs.frozen
    class Fixed(gdl.Learner):
        seed: int = 1

        def run(self, model, context):
            return gdl.Result(start_value=self.seed * model.outcome_reward[0], extra={"run": 3})

    def mdp(reward):
        return gdl.Mdp.from_rows([[0, 0, 0, 1, reward]], discount=0.5)

    table = gdl.sweep(mdp(2), [Fixed(2), Fixed(3)], out=tmp_path, jobs=1).table
    assert table.select("option_seed", "start_value", "measure_run").rows() == [(2, 4, 3), (3, 6, 3)]
    with pytest.raises(gdl.GdlError, match="the model has changed"):
        gdl.sweep(mdp(3), [Fixed(2), Fixed(3)], out=tmp_path)
    with pytest.raises(gdl.UsageError, match="path"):
        gdl.sweep(mdp(2), Fixed, params={"p": [1]})


def test_files_hold_the_table_and_text_stays_text(tmp_path):
    (tmp_path / "m.game").write_text(
        'mdp\nparam tag = ""\ndiscount 1\nstart s\nstate s = choose { stay -> reward len(tag) then s }'
    )
    done = gdl.sweep(tmp_path / "m.game", "bellman", params={"tag": ["=1+1", "$^$", ""]}, jobs=1)
    done.save(tmp_path / "t.csv")
    done.save(tmp_path / "t.parquet")
    done.plot(tmp_path / "t.png")
    assert pl.read_parquet(tmp_path / "t.parquet").equals(done.table)
    assert pl.read_csv(tmp_path / "t.csv")["tag"][0] == "'=1+1"
    assert done.table["start_value"].to_list() == [float("inf"), float("inf"), 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"params": {"round": [1]}}, "did you mean `rounds`"),
        ({"params": {"rounds": []}}, "no values"),
        ({"options": {"initial": [1, -1]}}, "cannot be `-1`"),
        ({"episodes": [10, 0]}, "episodes"),
    ],
)
def test_mistakes_that_all_cells_would_share_are_refused_first(examples, tmp_path, settings, message):
    with pytest.raises(gdl.UsageError, match=message):
        gdl.sweep(examples / "centipede.game", "a-cpr", out=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_an_infinite_mean_has_no_standard_error_and_no_warning_from_numpy(capfd):
    endless = gdl.Mdp.from_rows([["a", "a", "stay", 1, 1]], 1)
    done = gdl.sweep(endless, "sarsa", episodes=1, runs=2, jobs=1)
    assert done.table.select("start_value", "start_value_se").rows() == [(float("inf"), None)]
    assert "RuntimeWarning" not in capfd.readouterr().err


def test_runs_that_end_in_different_places_are_printed_and_drawn_apart(examples):
    done = gdl.sweep(examples / "battle_of_the_sexes.game", "a-cpr", episodes=20_000, runs=40, seed=1, each_run=True)
    first, second = (name for name in done.each_run.columns if name.startswith("start_value"))
    row = done.table.row(0, named=True)
    # The two pure equilibria mirror each other.
    assert row[f"{first}_group1"] == pytest.approx(row[f"{second}_group2"], abs=0.1)
    assert abs(row[f"{first}_group1"] - row[f"{first}_group2"]) > 0.8
    alike = (done.each_run[first] - row[f"{first}_group1"]).abs() < 0.4
    assert row["share_group1"] == pytest.approx(alike.mean(), abs=0.1)
    assert f"{100 * row['share_group1']:g}%" in repr(done) and gdl.show_number(row[first], 4) not in repr(done)
    axes = done.plot().axes[0]
    assert np.isnan(axes.lines[0].get_ydata()).all()
    assert axes.collections[0].get_offsets()[0, 1] == row[f"{first}_group1"]


def test_only_known_digits_are_printed_and_looping_runs_spoil_no_standard_error():
    @attrs.frozen
    class Told(gdl.Learner):
        rough: bool = False

        def run(self, model, context):
            if self.rough:
                return gdl.Result(start_value=1.23456, error_bound=0.004)
            return gdl.Result(start_value=2, each_run={"start_value": np.array([[1], [3], [-np.inf]])})

    done = gdl.sweep(gdl.Mdp.from_rows([[0, 0, 0, 1, 1]], 0.5), Told, options={"rough": [True, False]}, jobs=1)
    assert [line.split(maxsplit=2)[2] for line in repr(done).splitlines()[-2:]] == ["1.23", "2 ± 1"]


@pytest.fixture(scope="module")
def of_a_table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    (folder / "t.csv").write_text("state,action,next,prob,reward\nA,stay,A,1,1\n")
    (folder / "t.game").write_text('mdp\nparam gamma = 0\ndiscount gamma\ntable "t.csv"\n')
    return folder, gdl.sweep(folder / "t.game", "bellman", params={"gamma": [0.5, 0.75]}, jobs=1)


def test_no_output_replaces_a_file_that_the_model_was_read_from(of_a_table):
    folder, done = of_a_table
    (folder / "link.png").symlink_to(folder / "t.game")
    before = [(folder / name).read_text() for name in ("t.csv", "t.game")]
    built = gdl.sweep(gdl.load(folder / "t.game"), "bellman", jobs=1)
    for write, name in [(done.save, "t.csv"), (done.plot, "link.png"), (built.save, "t.csv")]:
        with pytest.raises(gdl.GdlError, match="input file"):
            write(folder / name)
    assert [(folder / name).read_text() for name in ("t.csv", "t.game")] == before


def test_a_dark_style_does_not_change_the_plot(of_a_table):
    folder, done = of_a_table
    done.plot(folder / "plain.png")
    with matplotlib.style.context("dark_background"):
        done.plot(folder / "dark.png")
    assert np.array_equal(imread(folder / "plain.png"), imread(folder / "dark.png"))


@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
def test_a_kept_policy_is_given_for_each_place_in_which_runs_ended(examples):
    key = "policy[Ann][ballet]"
    done = gdl.sweep(examples / "battle_of_the_sexes.game", "a-cpr", episodes=20_000, runs=40, seed=1, keep=[key])
    row = done.table.row(0, named=True)
    own = [row[f"{key}_group{rank}"] for rank in (1, 2)]
    assert sorted(own) == pytest.approx([0, 1], abs=0.02)
    printed = [float(line.split()[-1]) for line in repr(done).splitlines()[-2:]]
    assert printed == pytest.approx(own, rel=1e-3)
    assert not np.isnan(done.plot().axes[-1].collections[0].get_offsets()).any()

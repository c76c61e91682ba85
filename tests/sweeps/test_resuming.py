import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl
import psutil
import pytest

import gdl
from tests.sweeps import own
from tests.sweeps.lab import Lab, eventually, install, python_path

STORED = Path(__file__).with_name("format_1")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_resumes_with_its_drawn_seed_and_redoes_no_cell(lab, how):
    (lab.folder / "hold3").touch()
    command = lab.command("1..5", "--out", lab.out, "--jobs", 2)
    # If the tests run as a shell's background job, their children inherit an ignored Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=listen) as sweeping:
        try:
            eventually(lambda: len(lab.saved()) == 4 and 3 in lab.started())
            sweeping.send_signal(how)
            assert sweeping.wait(60) == (130 if how == signal.SIGINT else -how)
            eventually(lambda: all(is_gone(pid) for _, pid in lab.log()))
        finally:
            sweeping.kill()
            (lab.folder / "hold3").unlink()

    resumed = lab.sweep(range(1, 6), out=lab.out)
    assert resumed.resumed == 4 and lab.started() == [1, 2, 3, 3, 4, 5]
    assert resumed.table.equals(lab.sweep(range(1, 6), seed=resumed.seed, jobs=1).table)


def test_ctrl_c_at_a_terminal_needs_no_other_program_and_leaves_no_partial_table(lab):
    (lab.folder / "hold2").touch()
    (lab.folder / "psutil.py").write_text("raise ImportError")
    bare = os.environ | {"PATH": "", "PYTHONPATH": python_path(lab.folder)}
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = lab.command("1..2", "--out", lab.out, "--jobs", 2)
    settings = {"env": bare, "stderr": subprocess.PIPE, "text": True, "preexec_fn": listen, "process_group": 0}
    with subprocess.Popen(command, **settings) as sweeping:
        try:
            eventually(lambda: lab.saved() and 2 in lab.started())
            os.killpg(sweeping.pid, signal.SIGINT)
            errors = sweeping.communicate(timeout=60)[1]
        finally:
            sweeping.kill()
    assert errors == f"stopped: the same command goes on from {lab.out}\n"
    assert sorted(path.name for path in lab.out.iterdir()) == ["cells", "sweep.json"]


def test_a_cell_that_was_cut_short_is_no_result(lab):
    (lab.folder / "stop2").touch()
    with pytest.warns(gdl.GdlWarning, match="stopped before its end"):
        assert lab.sweep([1, 2], out=lab.out, jobs=1).table["start_value_A"].to_list() == [1, None]
    (lab.folder / "stop2").unlink()
    assert lab.sweep([1, 2], out=lab.out).table["start_value_A"].to_list() == [1, 4]


SCORING = """
import enum, fractions, attrs, gdl, numpy as np

class Gain(enum.IntEnum):
    STEP = 1

@attrs.frozen
class Scoring(gdl.Learner):
    scale: float = gdl.option(2, "Multiplies the score")

    def run(self, model, context):
        return gdl.Result(start_value=float(Gain.STEP * self.scale))
"""


def test_an_edit_to_an_enum_or_an_options_default_is_refused(lab):
    def sweep(text):
        lab.probe.write_text(text)
        return gdl.sweep(lab.model, lab.probe, out=lab.out)

    assert [sweep(SCORING).resumed, sweep(SCORING + "# a comment").resumed] == [0, 1]
    for old, new in [("STEP = 1", "STEP = 2"), ("option(2", "option(3")]:
        with pytest.raises(gdl.GdlError, match="has changed"):
            sweep(SCORING.replace(old, new))


def test_code_with_no_fingerprint_runs_and_is_not_resumed(lab):
    lab.probe.write_text(SCORING.replace("self.scale", "DRAWS.random()") + "DRAWS = np.random.default_rng(1)")
    with pytest.warns(gdl.GdlWarning, match="cannot be resumed.*a Generator object"):
        assert gdl.sweep(lab.model, lab.probe, out=lab.out).failed == 0
    with pytest.raises(gdl.GdlError, match="cannot tell whether"):
        gdl.sweep(lab.model, lab.probe, out=lab.out)
    assert len(lab.saved()) == 1


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"))
    lab.sweep([1, 2], out=lab.out, seed=1, jobs=1)
    return lab


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([1, 2, 10], {}, "parameter n was 1, 2, and is now 1, 2, 10"),
        ([1, 2], {"seed": 2}, "seed was 1, and is now 2"),
        ([1, 2], {"runs": 7}, "runs was not set, and is now 7"),
        ([1, 2], {"episodes": 7}, "episodes was not set, and is now 7"),
        ([1, 2], {"options": {"folder": "other"}}, "folder was .*, and is now other"),
    ],
)
def test_changed_settings_are_refused(finished, values, settings, message):
    with pytest.raises(gdl.GdlError, match=message):
        finished.sweep(values, out=finished.out, **settings)
    assert finished.sweep([2, 1], out=finished.out).resumed == 2


@pytest.mark.parametrize(
    ("file", "old", "new"), [("m.game", "n * n", "n + n"), ("probe.py", "payoffs[0]", "payoffs[-1]")]
)
def test_a_changed_model_or_learner_is_refused(finished, file, old, new):
    text = (finished.folder / file).read_text()
    (finished.folder / file).write_text(text.replace(old, new))
    try:
        with pytest.raises(gdl.GdlError, match="has changed"):
            finished.sweep([1, 2], out=finished.out)
    finally:
        (finished.folder / file).write_text(text)


def test_an_edit_to_a_plugin_that_is_installed_editable_is_refused(lab):
    info = install(lab.folder, "gdl-probe", "1.0", "[gdl.learners]\nprobe = probe:Probe\n")
    (info / "direct_url.json").write_text(json.dumps({"url": lab.folder.as_uri(), "dir_info": {"editable": True}}))
    command = [word.replace(str(lab.probe), "probe") for word in lab.command("1", "--out", lab.out)]
    run = partial(
        subprocess.run, command, env=os.environ | {"PYTHONPATH": python_path(lab.folder)}, capture_output=True
    )
    assert run().returncode == 0
    lab.probe.write_text(lab.probe.read_text().replace("payoffs[0]", "payoffs[-1]"))
    assert b"the code of probe has changed" in run().stderr


def test_a_cell_left_empty_is_run_again(finished):
    before = finished.sweep([1, 2], out=finished.out).table
    finished.saved()[0].write_text("")
    after = finished.sweep([1, 2], out=finished.out)
    assert after.resumed == 1 and after.table.equals(before)


def test_a_sweep_in_which_nothing_worked_can_be_mended(lab):
    with pytest.warns(gdl.GdlWarning, match="n is too small"):
        lab.sweep([0], out=lab.out)
    assert lab.sweep([3], out=lab.out).table["start_value_A"].to_list() == [9]


def test_a_folder_of_other_files_is_left_alone(lab):
    with pytest.raises(gdl.GdlError, match="holds other files"):
        lab.sweep([1], out=lab.folder)
    assert sorted(path.name for path in lab.folder.iterdir()) == ["m.game", "probe.py"]


@pytest.fixture
def stored(tmp_path):
    """A sweep that the first release wrote. Never write it again: every later release must open it."""
    folder = shutil.copytree(STORED, tmp_path / "stored")
    settings = {"params": {"gamma": [0.5, 0.75]}, "options": {"tolerance": 1e-9}, "out": folder / "out"}
    return folder, lambda: gdl.sweep(folder / "loop.game", "bellman", **settings)


def edit_manifest(folder, **changes):
    file = folder / "out" / "sweep.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_format_1_folder_opens(stored):
    done = stored[1]()
    assert done.resumed == 2
    assert done.table["start_value"].to_list() == pytest.approx([2, 4])  # 1 / (1 - gamma)
    assert done.table["gamma"].dtype == pl.Float64


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the folder holds a hash of Python 3.11's bytecode")
def test_a_format_1_folder_of_a_built_model_and_own_code_opens_until_the_code_changes(stored, monkeypatch):
    done = own.sweep("scaled", stored[0])
    assert done.resumed == 1 and done.table["score"].to_list() == [6]
    monkeypatch.setattr(own, "SCALE", 4)
    with pytest.raises(gdl.GdlError, match="the code of Scaled has changed"):
        own.sweep("scaled", stored[0])


def test_a_format_1_folder_whose_code_cannot_be_checked_opens_and_takes_no_more_cells(stored):
    with pytest.warns(gdl.GdlWarning, match="cannot tell whether the code of Guessing"):
        assert own.sweep("guessing", stored[0]).resumed == 1
    cell = next(stored[0].glob("guessing/cells/*.json"))
    cell.rename(cell.with_stem("another"))
    with pytest.raises(gdl.GdlError, match="cannot tell whether"):
        own.sweep("guessing", stored[0])


def test_a_changed_table_is_a_changed_model(stored):
    folder, resume = stored
    (folder / "loop.csv").write_text("state,action,next,prob,reward\nA,stay,A,1,2\n")
    with pytest.raises(gdl.GdlError, match="the model has changed"):
        resume()


def test_another_release_may_read_a_sweep_but_not_add_to_it(stored):
    folder, resume = stored
    edit_manifest(folder, versions={"gdl-lang": "0.0.1"})
    assert resume().resumed == 2
    next(folder.glob("out/cells/*.json")).unlink()
    with pytest.raises(gdl.GdlError, match=r"begun with gdl-lang 0\.0\.1"):
        resume()


@pytest.mark.parametrize(("changes", "message"), [({"format": 2}, "has format 2"), ({"settings": 1}, "damaged")])
def test_an_unreadable_manifest_is_refused(stored, changes, message):
    edit_manifest(stored[0], **changes)
    with pytest.raises(gdl.GdlError, match=message):
        stored[1]()

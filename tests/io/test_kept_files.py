"""Nothing replaces a file that the model was read from."""

import os
from pathlib import Path

import pytest

import gdl

FILES = {"m.game": 'mdp\ndiscount 0.5\ntable "t.csv"\n', "t.csv": "state,action,next,prob,reward\na,go,a,1,1\n"}


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    yield gdl.load("m.game")
    assert {name: (tmp_path / name).read_text() for name in FILES} == FILES


def test_a_model_knows_its_files(model, tmp_path):
    files = tuple(tmp_path.resolve() / name for name in FILES)
    assert model.sources == model.exact().sources == model.exact().rounded().sources == files
    assert gdl.loads(FILES["m.game"]).sources == gdl.load("t.csv", discount=0.5).sources == files[1:]


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize("save", [gdl.save, lambda model, path: gdl.run(model, "bellman", exact=True).save(path)])
def test_a_table_is_kept_under_any_name_and_from_any_folder(model, link, save):
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    if link:
        link("../t.csv", "other.csv")
    with pytest.raises(gdl.GdlError, match="is the input file"):
        save(model, "other.csv" if link else "missing/../../t.csv")


def test_another_file_of_the_same_name_is_replaced(model):
    os.mkdir("out")
    Path("out/t.csv").write_text("old")
    gdl.run(model, "bellman").save("out/t.csv")
    assert Path("out/t.csv").read_text().startswith("learner,")


@pytest.mark.parametrize("by_path", [False, True])
def test_a_sweep_keeps_the_table(model, by_path):
    done = gdl.sweep("m.game" if by_path else model, "bellman", jobs=1)
    os.link("t.csv", "plot.png")
    with pytest.raises(gdl.GdlError, match="is the input file"):
        done.save("t.csv")
    with pytest.raises(gdl.GdlError, match="is the input file"):
        done.plot("plot.png")

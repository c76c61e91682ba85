"""`column` and `matrix`, series and frames as parameters, and the functions of distributions."""

import math
import pickle
from fractions import Fraction as F

import pytest

import gdl
from gdl.linting.paths import affected_files
from tests.builder.building import WAYS, built, evaluating, refusal

REST = "\ndiscount 1/2\nstart s\nstate s = choose { a -> (len(data)); b -> (0) }\n"
COLUMN, MATRIX = 'column("d.csv", "p")', 'matrix("d.csv")'


@pytest.fixture
def load(tmp_path):
    def load(call, text):
        (tmp_path / "d.csv").write_bytes(text.encode())
        (tmp_path / "m.game").write_text(f"mdp\nparam data = {call}{REST}")
        return gdl.load(tmp_path / "m.game")

    return load


def value(expression, **params):
    return built(f"mdp\nparam data = [{expression}]{REST}", **params).params["data"][0]


@pytest.mark.parametrize(
    "text",
    [
        "k,p\n0,0.1\n1,0.9\n",
        "\ufeffk; P \r\n0;0,1\r\n;\r\n1;0,9\r\n",
        "p\n\nk\tp\n0\t10%\n1\t90%",
        "p\n0,1\n0,9\n",
        '# from the survey\n"","p"\n"1",1/10\n"2",9e-1\n',
    ],
)
def test_a_column_as_people_save_it(load, text):
    assert load(COLUMN, text).params["data"] == [F(1, 10), F(9, 10)]


def test_a_column_of_words(load):
    assert load(COLUMN, "p,k\nOslo,1\nRome,2").params["data"] == ["Oslo", "Rome"]


@pytest.mark.parametrize(
    "text",
    [
        "0,2.5\n7,0\n",
        "a,b\n0,2.5\n7,0\n",
        ",a,b\na,0,2.5\nb,7,0\n",
        ",0,1\n0,0,2.5\n1,7,0\n",
        "Distances\n\ncity;a;b\na;0;2,5\nb;7;0\n",
        "city,1,2\n1,0,2.5\n2,7,0\n",
        "a,0,2.5\nb,7,0\n",
        "a; or A,0,2.5\nb,7,0\n",
        '"V1"\t"V2"\n"1"\t0\t2.5\n"2"\t7\t0\n',
        "Table 3,\n0,2.5\n7,0\n",
        ",,\n,0,2.5\n,7,0\n",
    ],
)
def test_a_matrix_with_or_without_headings(load, text):
    assert load(MATRIX, text).params["data"] == [[0, F(5, 2)], [7, 0]]


@pytest.mark.parametrize(
    ("call", "text", "words"),
    [
        (COLUMN, "k,q\n0,1\n", "no column `p`"),
        (COLUMN, "p,p\n0,1\n", "two columns"),
        (COLUMN, "k,p\n", "no rows"),
        (COLUMN, "", "no data"),
        (COLUMN, "k,p\n0,1\n1,\n2,3\n", "empty"),
        (COLUMN, "k,p\n0,1\n1,n/a\n", "not a number"),
        (COLUMN, "k,p\n0,0,5\n1,0,5\n", "3 cells"),
        (COLUMN, "k,p\n0,0.5\n1,0.5\nTotal,1\n", "summary"),
        (COLUMN, "k;p\n0;1,250\n", "decimals or thousands"),
        (MATRIX, "0,x\n7,0\n", "not a number"),
        (MATRIX, "x,1\n7,0\n", "not a number"),
        (MATRIX, "0,1\n7\n", "empty"),
        (MATRIX, ",5\n5,\n", "empty"),
        (MATRIX, "0,1\n5,6\n7,8\n", "may be the headings"),
    ],
)
def test_bad_data_is_refused(load, call, text, words):
    with pytest.raises(gdl.GdlError, match=words):
        load(call, text)


def test_the_file_is_part_of_the_model(load, tmp_path, monkeypatch):
    model = pickle.loads(pickle.dumps(load(COLUMN, "p\n0.1\n")))
    assert [path.name for path in model.sources] == ["m.game", "d.csv"]
    monkeypatch.chdir(tmp_path)
    assert [path.name for path in affected_files([tmp_path / "d.csv"])] == ["m.game"]
    (tmp_path / "d.csv").unlink()
    assert model.exact().params["data"] == [F(1, 10)]
    assert gdl.load("m.game", data=[1]).params["data"] == [1]


@pytest.mark.parametrize(
    "lines", ['let f(k) = matrix("d.csv")\nlet data = f(1)', 'let name = "d.csv"\nlet data = matrix(name)']
)
def test_a_file_is_named_in_full_at_the_top(lines):
    assert refusal(f"mdp\n{lines}{REST}").name == "misplaced-data"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_series_and_frames_as_parameters(library):
    module = pytest.importorskip(library)
    frame = module.DataFrame({"k": [2**60 + 1, 2], "p": [0.1, 0.9], "name": ["a", "b"]})
    text = f"mdp\nparam data = []{REST}"
    assert built(text, data=frame["p"]).exact().params["data"] == [F(1, 10), F(9, 10)]
    assert built(text, data=frame).params["data"] == [[2**60 + 1, F(1, 10), "a"], [2, F(9, 10), "b"]]
    assert "not a finite number" in refusal(text, data=module.Series([1.0, None])).message


def test_binomial_cdf_is_exact():
    for k in range(-1, 8):
        for p in F(0), F(2, 7), F(1):
            terms = (math.comb(6, j) * p**j * (1 - p) ** (6 - j) for j in range(min(k, 6) + 1))
            assert value(f"binomial_cdf({k}, 6, {p})") == sum(terms)
    assert value("binomial_cdf(1, 2, sqrt(1/4))") == pytest.approx(0.75)


def test_poisson_cdf():
    assert value("poisson_cdf(2.5, 3)") == pytest.approx(8.5 * math.exp(-3))
    assert value("poisson_cdf(-1, 3)") == 0
    total = sum(F(120**j, math.factorial(j)) for j in range(131))
    assert value("poisson_cdf(130, 120)") == pytest.approx(float(total) * math.exp(-120))


@pytest.mark.parametrize("way", WAYS)
def test_angles(way):
    text = "mdp\nhorizon 2\nstart s(0)\nstate s(k) = choose { for a in 0..20 { a -> reward %s then s(a) } }"
    with evaluating(way):
        mdp = built(text % "sin(k * pi / 6) + cos(a * pi)")
    assert mdp.reward("s(1)", 3) == pytest.approx(-0.5)
    with pytest.raises(gdl.GdlError, match="floating-point"):
        built(text % "pi").exact()


def test_the_files_own_names_win():
    assert built(f"mdp\nlet pi = 3\nlet matrix(x) = x + pi\nparam data = [matrix(1)]{REST}").params["data"] == [4]


def test_a_sweep_reads_the_data_and_notices_a_change(load, tmp_path):
    load(COLUMN, "p\n1\n2\n")
    assert gdl.sweep(tmp_path / "m.game", "bellman", out=tmp_path / "cells", jobs=1).table["start_value"][0] == 2
    load(COLUMN, "p\n1\n")
    with pytest.raises(gdl.GdlError, match="model"):
        gdl.sweep(tmp_path / "m.game", "bellman", out=tmp_path / "cells", jobs=1)


def test_the_hint_for_a_missing_number_does_not_speak_of_rewards(load):
    with pytest.raises(gdl.GdlError, match="`NaN` is not a number") as refusal:
        load(COLUMN, "k,p\n0,0.1\n1,NaN\n")
    assert "reward" not in str(refusal.value)

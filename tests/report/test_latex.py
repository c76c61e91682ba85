"""Trees, matrices and tables in LaTeX."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.cli import main
from gdl.report.latex.text import escaped, escaped_numbers

NAMES = ["#$%&_{}~^\\", '<a>|"b"', "a--b", "[x]", "*y", "!`", "βΓ ÷−≤∞", "Éçñő", r"\input{x}", "x₁₂²", "ą"]
BARE = gdl.Style(title=False, caption=False)


def drawn(tmp_path, model, **settings):
    gdl.draw(model, tmp_path / "a.tex", **settings)
    return (tmp_path / "a.tex").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("50% & a_b", r"50\% \& a\_b"),
        ("a--b", r"a-\kern0pt-b"),
        ("[*", "{[}{*}"),
        ("<|", r"\textless{}\textbar{}"),
        ("-1, a-1", "$-$1, a-1"),
        ("βΩ", r"$\beta$$\mathrm{\Omega}$"),
        ("e\u0301ç", r"\'{e}\c{c}"),
        ("Two₁₂", "Two$_{12}$"),
        ("a\nb", r"a\textbackslash{}nb"),
    ],
)
def test_text_is_escaped(text, latex):
    assert escaped(text) == latex


def test_numbers_are_typeset():
    assert escaped_numbers("(2e-07, -inf)") == r"(2$\times$10$^{-7}$, $-$$\infty$)"
    assert escaped_numbers("information") == "information"


@given(st.text("\\{}$%#&^_~a- é×"))
def test_no_text_leaves_its_group_or_starts_a_comment(text):
    bare = re.sub(r"\\.", "", escaped(text))
    depths = np.cumsum([0, *((each == "{") - (each == "}") for each in bare)])
    assert depths.min() == depths[-1] == 0 and bare.count("$") % 2 == 0 and not set(bare) & set("%#&^_~")


def test_a_tree_has_named_nodes_with_its_branches_between_them(examples, tmp_path):
    text = drawn(tmp_path, gdl.run(gdl.load(examples / "chain_store.game"), "backward-induction"))
    branches = re.findall(r"\\draw\[branch, (\w+).*?\] \((\S+)\) -- node.* \((\S+)\);", text)
    assert branches == [
        ("unplayed", "root", "S"),
        ("player1", "root", "C"),
        ("unplayed", "C", "C-S"),
        ("player2", "C", "C-C"),
    ]
    assert r"at (S) {2 \\ \textcolor{player2}{5}}" in text
    assert r"%   \usepackage{tikz}" in text and "documentclass" not in text
    assert text.rindex("/.style") < text.index(r"\node")


def test_information_sets_and_beliefs(examples, tmp_path):
    text = drawn(tmp_path, gdl.run(gdl.load(examples / "beer_quiche.game"), "equilibrium"))
    sets = re.findall(r"\\draw\[information set.*?\] \((\S+)\) .* \((\S+)\);", text)
    assert sorted(sets) == [("strong-beer", "weak-beer"), ("strong-quiche", "weak-quiche")]
    assert "Receiver {[}0.9{]}" in text


def test_a_matrix_marks_best_responses_and_equilibria(tmp_path):
    dilemma = gdl.GameTree.from_arrays([[3, 0], [5, 1]], [[3, 5], [0, 1]])
    text = drawn(tmp_path, dilemma, style=BARE)
    assert re.findall(r"underline\{(\d)", text) == ["5", "5", "1", "1"]
    assert text.count(r"\cellcolor") == 1 and "best response" not in text


def test_a_tree_too_large_for_tex_is_refused(tmp_path):
    wide = gdl.loads("game\nplayers A\nstart A { for i in 1..400 { i -> (i) } }")
    with pytest.raises(gdl.GdlError, match="more than TeX can measure"):
        drawn(tmp_path, wide, depth=1)
    assert not list(tmp_path.iterdir())


def test_a_table_sets_numbers_to_the_right():
    text = gdl.to_latex(gdl.Table(["name", "n"], [["a_b", -2]], "Counts"))
    assert r"\begin{tabular}{lr}" in text and r"a\_b & $-$2 \\" in text and "Counts" in text
    assert re.findall(r"usepackage\{(\w+)", text) == ["booktabs"]


def test_a_bare_style_leaves_a_result_its_tables_alone(examples):
    result = gdl.run(gdl.load(examples / "environment1.game"), "bellman")
    assert "start value" in gdl.to_latex(result)
    bare = gdl.to_latex(result, style=BARE)
    assert "61.1842" in bare and "start value" not in bare and "bellman" not in bare


def test_a_script_beyond_pdflatex_says_what_to_use():
    with pytest.warns(gdl.GdlWarning, match="lualatex"):
        assert "fontspec" in gdl.to_latex(gdl.Table(["Жук"], [[1]]))


def test_a_model_is_sent_to_draw(examples):
    with pytest.raises(gdl.GdlError, match=r"gdl\.draw"):
        gdl.to_latex(gdl.load(examples / "chicken.game"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pdflatex_compiles_every_kind_with_the_packages_that_it_names(examples, tmp_path):
    game = gdl.GameTree.from_arrays(np.eye(len(NAMES), 2), -np.eye(len(NAMES), 2), actions=[NAMES, NAMES[3:5]])
    result = gdl.run(game, "equilibrium")
    wide = gdl.Table(NAMES[:3], [[name, "many words " * 9, 1e-9] for name in NAMES])
    fragments = [
        drawn(tmp_path, result),
        drawn(tmp_path, result, sideways=True, style=gdl.Style(grey=True)),
        drawn(tmp_path, gdl.load(examples / "kuhn.game"), depth=2),
        drawn(tmp_path, gdl.load(examples / "environment1.game")),
        gdl.to_latex([result, wide, gdl.Table(NAMES[3:5], [[name, 1] for name in NAMES * 4], NAMES[0])]),
    ]
    preamble = dict.fromkeys(line for text in fragments for line in re.findall(r"^%   (.*)", text, re.MULTILINE))
    parts = [r"\documentclass{article}", *preamble, r"\begin{document}", *fragments, r"\end{document}"]
    (tmp_path / "all.tex").write_text("\n".join(parts), "utf-8")
    assert main(["draw", str(examples / "horse.game"), "--standalone", "--out", str(tmp_path / "whole.tex")]) == 0
    for name in ("all", "whole"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-800:]
        assert b"Missing character" not in (tmp_path / f"{name}.log").read_bytes()


@pytest.mark.parametrize("command", [["run"], ["sweep", "--set", "rounds=2,4", "--jobs", "1"]])
def test_commands_write_their_tables(examples, tmp_path, command):
    files = [str(examples / "centipede.game"), "backward-induction", "--out", str(tmp_path / "a.tex")]
    assert main([*command, *files, "--standalone"]) == 0
    text = (tmp_path / "a.tex").read_text("utf-8")
    assert r"\documentclass" in text and r"\toprule" in text and "Alice" in text


def test_a_sweep_has_the_cells_that_it_does_not_print(tmp_path):
    game = tmp_path / "a.game"
    game.write_text("game\nparam n = 1\nplayers A\nstart A { go -> (n) }")
    done = gdl.sweep(game, "backward-induction", params={"n": range(1, 43)}, jobs=1)
    assert "2 more rows" in repr(done) and gdl.to_latex(done).count("backward-induction") == 42


@pytest.mark.parametrize(("size", "rows"), [(100, 100), (6000, 16)])
def test_a_result_has_every_row_unless_it_is_too_large_for_print(size, rows):
    ring = gdl.loads(f"mdp\ndiscount 0.5\nstart at(0)\nstate at(n) = choose {{ go -> at((n + 1) % {size}) }}")
    assert len(re.findall(r"^  at\(", gdl.to_latex(gdl.run(ring, "bellman")), re.MULTILINE)) == rows


def test_action_values_that_would_fill_pages_are_left_out(examples):
    text = gdl.to_latex(gdl.run(gdl.load(examples / "gambler.game"), "bellman"))
    assert "capital(99)" in text and "& action values" not in text and "too many to show" in text


def test_keys_are_words_and_names_stay_as_they_are():
    game = gdl.GameTree.from_arrays(np.eye(2), -np.eye(2), players=["firm_1", "firm_2"])
    curve = {"iterations": [1], "mean": [0.5]}
    assert "gain from deviating (NashConv) " in gdl.to_latex(gdl.Result(model=game, curves={"nash_conv": curve}))
    text = gdl.to_latex(gdl.run(game, "nash"))
    assert "gain from deviating (NashConv): 0" in text and r"nash\_conv" not in text and r"& firm\_1 " in text


def test_a_result_saves_itself_as_latex(examples, tmp_path):
    gdl.run(gdl.load(examples / "chain_store.game"), "backward-induction").save(tmp_path / "a.tex")
    assert r"\toprule" in (tmp_path / "a.tex").read_text("utf-8")


def test_payoffs_stay_on_one_line_of_a_wide_table():
    assert r"\begin{tabular}{lllllllll}" in gdl.to_latex(gdl.Table(list("abcdefghi"), [[[-0.3125, -0.25]] * 9]))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_large_drawing_stays_on_the_page(tmp_path):
    game = gdl.loads("game\nplayers A\nstart A { for i in 1..50 { i -> (1000 * i) } }")
    figures = [rf"\noindent{drawn(tmp_path, game, sideways=sideways)}\par" for sideways in (False, True)]
    preamble = re.findall(r"^%   (.*)", figures[0], re.MULTILINE)
    parts = [r"\documentclass{article}", *preamble, r"\begin{document}", *figures, r"\end{document}"]
    (tmp_path / "all.tex").write_text("\n".join(parts), "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "all"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_a_sweep_has_words_for_headings_and_shows_that_measures_are_left_out(tmp_path):
    game = tmp_path / "a.game"
    game.write_text("game\nparam my_n = 1\nplayers P[12]\nstart P[0] { go -> ([my_n for i in 1..12]) }")
    text = gdl.to_latex(gdl.sweep(game, "backward-induction", params={"my_n": [1, 2]}, jobs=1), style=BARE)
    assert "start value of P" in text and r"my\_n" in text and re.search(r"dots\{\} \d+ more", text)

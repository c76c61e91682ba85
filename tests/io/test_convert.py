import shlex
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.cli import main
from gdl.syntax.literals import normal, write_string
from tests.random_games import games

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")

FRACTIONS = st.fractions(-3, 3, max_denominator=8)
NAMES = st.one_of(
    st.sampled_from(["if", "end", "_", "0.5", "1/2", "-1", "01", "f(1, 2)", "f(x)", "a b", "=1+1", "min", "start"]),
    st.sampled_from(["then", "else", "in", "knows", "hidden", "}", "#1", "part1", "P[0]", "a\nb"]),
    st.text("ab é李\"\\#{},|'", min_size=1, max_size=4).map(normal),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("converted")


def again(model, path, **params):
    gdl.save(model, path)
    return gdl.load(path, **params)


def essence(game):
    exact = game.exact()
    arrays = exact.child_start, exact.node_infoset, exact.infoset_player, exact.node_probability, exact.payoffs
    return game.players, [game.labels[label] for label in game.node_label[1:]], [array.tolist() for array in arrays]


@given(games(payoffs=FRACTIONS, forgetful=True), st.sampled_from([".game", ".efg"]))
def test_a_game_comes_back_the_same(folder, game, suffix):
    assert essence(again(game, folder / f"game{suffix}")) == essence(game)


@pytest.mark.parametrize("name", ["kuhn", "absent_minded", "repeated_dilemma", "public_goods"])
def test_examples_come_back_through_both_formats(folder, examples, name):
    game = gdl.load(examples / f"{name}.game")
    assert essence(again(again(game, folder / "game.efg"), folder / "game.game")) == essence(game)


def test_a_deep_game_is_cut_into_nodes(folder, examples):
    game = gdl.load(examples / "centipede.game", rounds=1200)
    assert essence(again(game, folder / "deep.game")) == essence(game)
    assert max(map(len, (folder / "deep.game").read_text().splitlines())) < 60


@given(st.lists(NAMES, min_size=2, max_size=2, unique=True))
def test_any_names_are_kept_in_a_game_file_and_stay_distinct_for_gambit(folder, names):
    import pyspiel

    a, b = map(write_string, names)
    game = gdl.loads(
        f"game {a}\nplayers {a}, {b}\n"
        f"start chance {{ {a}: 1/3 -> {b} {{ {a} -> (1, 2); {b} -> (3, 4) }}\n{b}: _ -> end }}"
    )
    assert essence(again(game, folder / "names.game")) == essence(game)
    assert essence(again(game, folder / "names.efg"))[2] == essence(game)[2]
    assert pyspiel.load_efg_game((folder / "names.efg").read_text("ascii")).num_players() == 2


@given(games(payoffs=FRACTIONS, players=(2, 3)))
def test_openspiel_reads_the_same_game(folder, game):
    import pyspiel

    gdl.save(game, folder / "game.efg")
    waiting, sets = [(pyspiel.load_efg_game((folder / "game.efg").read_text()).new_initial_state(), 0)], set()
    while waiting:
        state, node = waiting.pop()
        children = {game.labels[game.node_label[child]]: child for child in game.children(node)}
        theirs = {state.action_to_string(action): action for action in state.legal_actions()}
        assert theirs.keys() == children.keys()
        if state.is_terminal():
            assert state.returns() == game.payoffs[node].tolist()
        elif state.is_chance_node():
            odds = {theirs[label]: game.node_probability[child] for label, child in children.items()}
            assert dict(state.chance_outcomes()) == odds
        else:
            assert state.current_player() == game.infoset_player[game.node_infoset[node]]
            sets.add((state.information_state_string(), game.node_infoset[node]))
        waiting += [(state.child(theirs[label]), child) for label, child in children.items()]
    assert len(sets) == len({theirs for theirs, _ in sets}) == len(game.infosets)


def test_we_read_what_openspiel_writes(folder):
    import pyspiel
    from open_spiel.python.algorithms.gambit import export_gambit

    (folder / "theirs.efg").write_text(export_gambit(pyspiel.load_game("kuhn_poker")))
    game = gdl.load(folder / "theirs.efg")
    assert (game.node_count, len(game.infosets)) == (58, 12)
    assert gdl.analysis.expected_payoffs(game, game.uniform_policy()[None])[0] == pytest.approx([1 / 8, -1 / 8])


def test_irrational_probabilities_still_sum_to_one_for_gambit(folder):
    game = gdl.loads("game\nplayers A\nstart chance { a: exp(-1) -> (1); b: exp(-3) -> (sqrt(2)); c: _ -> (0) }")
    with pytest.warns(gdl.GdlWarning, match="not fractions"):
        gdl.save(game, folder / "game.efg")
    assert sum(map(Fraction, (folder / "game.efg").read_text().split("{")[2].split()[1:6:2])) == 1


def test_the_chain_stores_normal_form(folder, examples):
    with pytest.warns(gdl.GdlWarning, match="normal form only"):
        gdl.save(gdl.load(examples / "chain_store.game"), folder / "store.nfg")
    assert (folder / "store.nfg").read_text().splitlines()[-4:] == ["2 5", "1 1", "2 5", "3 3"]


@pytest.mark.filterwarnings("error::gdl.GdlWarning")
def test_a_payoff_table_loses_nothing(folder):
    (folder / "table.nfg").write_text('NFG 1 R "" { "A" "B" "C" } { 3 1 2 } ' + " ".join(f"{k}/7" for k in range(18)))
    game = gdl.load(folder / "table.nfg")
    assert essence(again(again(game, folder / "table.game"), folder / "back.nfg")) == essence(game)
    assert "start together A, B, C {" in (folder / "table.game").read_text()


@given(st.lists(NAMES, min_size=3, max_size=3, unique=True), FRACTIONS)
def test_an_mdp_comes_back_the_same(folder, names, reward):
    a, b, c = names
    rows = [[a, b, c, Fraction(1, 3), reward], [a, c, c, Fraction(2, 3), 0], [b, a, a, 1, 1]]
    mdp = gdl.Mdp.from_rows(rows, Fraction(6, 7), terminal=[c], start={a: 0.25, b: 0.75}, horizon=4, title=a)
    back = again(mdp, folder / "mdp.game").exact()
    assert (back.to_rows(), back.title) == (mdp.exact().to_rows(), a)
    assert (back.discount, back.horizon, back.start_probability.tolist()) == (Fraction(6, 7), 4, [0.25, 0.75])


def test_policies_come_back(folder, examples):
    for mdp in gdl.load(examples / "environment1.game"), gdl.load(examples / "gambler.game", goal=6):
        back = again(mdp, folder / "mdp.game")
        assert back.to_rows() == mdp.to_rows()
        assert {k: v.tolist() for k, v in back.policies.items()} == {k: v.tolist() for k, v in mdp.policies.items()}


def test_the_warning_says_how_to_read_a_csv_file_back(folder, examples, capsys):
    out = folder / "grid.csv"
    assert main(["convert", str(examples / "gambler.game"), str(out), "--set", "goal=4", "--set", "heads=1/3"]) == 0
    said = capsys.readouterr().err
    assert "policies (timid, bold)" in said and "`goal`, `heads`" in said
    words = shlex.split(said.split("read it with ")[1].splitlines()[0])
    assert main(["convert", str(out), str(folder / "back.game"), *words]) == 0
    original = gdl.load(examples / "gambler.game", goal=4, heads=Fraction(1, 3))
    assert gdl.load(folder / "back.game").exact().to_rows() == original.exact().to_rows()


def test_terminal_states_with_commas_in_their_names_are_read_back(folder, cli):
    mdp = gdl.Mdp.from_rows(
        [["u", "a, b", "go", 0.5, 1], ["u", "f(1, 2)", "go", 0.5, 2]], 1, terminal=["a, b", "f(1, 2)"]
    )
    with pytest.warns(gdl.GdlWarning) as said:
        gdl.save(mdp, folder / "ends.csv")
    words = shlex.split(str(said[0].message).split("read it with ")[1])
    assert cli("convert", folder / "ends.csv", folder / "ends.game", *words).status == 0
    assert gdl.load(folder / "ends.game").to_rows() == mdp.to_rows()


def test_many_terminal_states_become_loops_and_keep_their_values(folder, examples):
    bandit = gdl.load(examples / "bandit.game", pulls=5)
    with pytest.warns(gdl.GdlWarning, match="which 56 states are terminal"):
        back = again(bandit, folder / "bandit.csv", horizon=5)
    assert gdl.run(back, "bellman").start_value == pytest.approx(gdl.run(bandit, "bellman").start_value)


@pytest.mark.parametrize("name", ["inventory", "job_search", "secretary", "machine_replacement"])
def test_an_mdp_made_by_rules_keeps_its_exact_values_as_a_formatted_table(folder, examples, cli, name):
    mdp = gdl.load(examples / f"{name}.game")
    before, after = (gdl.run(model, "bellman", exact=True) for model in (mdp, again(mdp, folder / "mdp.game")))
    assert (dict(after.values), after.start_value) == (dict(before.values), before.start_value)
    assert cli("fmt", "--check", folder / "mdp.game").status == 0


@pytest.mark.parametrize(
    ("text", "out", "lacking"),
    [
        ('EFG 2 R "" { "A" } "By me" p "" 1 1 "" { "a" } 0 t "" 0', "out.efg", "description"),
        ('EFG 2 R "" { "A" } "" p "root" 1 1 "s" { "a" } 0 t "" 0', "out.efg", "names of nodes"),
        ('EFG 2 R "" { "A" } p "" 1 1 "s" { "a" } 0 t "" 0', "out.game", "names of information sets"),
        ('EFG 2 R "" { "A" } c "" 1 "coin" { "a" 1 } 0 t "" 0', "out.game", "names of chance moves"),
        ('EFG 2 R "" { "A" } t "" 1 "win" { 1 }', "out.game", "names of outcomes"),
        ('NFG 1 R "" { "A" } { 1 } { { "win" 1 } } 1', "out.nfg", "names of outcomes"),
    ],
)
def test_the_remarks_in_a_gambit_file_are_not_lost_in_silence(folder, cli, text, out, lacking):
    source = folder / f"in.{text[:3].lower()}"
    source.write_text(text)
    assert f"lacks the {lacking} in" in cli("convert", source, folder / out).err


def test_a_name_is_never_a_formula_in_a_csv_file(folder):
    mdp = gdl.Mdp.from_rows([["=A1", -1, "@sum", 1, -2], [-1, "=A1", "'+x", 1, 0]], 0.5)
    assert again(mdp, folder / "mdp.csv", discount=0.5).to_rows() == mdp.to_rows()
    assert (folder / "mdp.csv").read_text().splitlines()[1] == "'=A1,'@sum,-1,1,-2"


def test_names_that_a_csv_file_would_merge_are_refused(folder):
    mdp = gdl.Mdp.from_rows([["0.5", "1/2", "go", 1, 0], ["1/2", "0.5", "go", 1, 1]], 0.5)
    with pytest.raises(gdl.GdlError, match="stay distinct"):
        gdl.save(mdp, folder / "merged.csv")
    assert not (folder / "merged.csv").exists()


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        ("convert m.game m.efg", 1, "cannot hold an MDP"),
        ("convert m.game m.txt", 2, "cannot tell the format"),
        ("convert m.game m.game", 1, "is the input file"),
        ("convert m.game t.csv", 1, "is the input file"),
        ("convert t.xlsx t.game", 1, "save its sheet as CSV"),
        ("info t.txt", 1, "end its name in .csv"),
        ("info t.csv", 1, "--set discount=0.9"),
        ("info t.csv --set discount=1/2", 1, "--set terminal="),
        ("info t.csv --set discont=1/2", 2, "did you mean `discount`"),
        ("info t.csv --set discount=2 --set terminal=z", 1, "from 0 to 1"),
    ],
)
def test_refusals_change_no_file(tmp_path, monkeypatch, capsys, words, status, said):
    files = {"m.game": 'mdp\ndiscount 0.5\nterminal z\ntable "t.csv"\n', "t.csv": "s,a,next,p,r\nu,go,z,1,1+1\n"}
    files["t.txt"] = files["t.csv"]
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == status
    assert said in capsys.readouterr().err
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == files

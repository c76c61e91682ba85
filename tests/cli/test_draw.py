import pytest


def test_draw_with_a_learner_and_parameters(cli, examples, tmp_path):
    out = tmp_path / "tree.svg"
    ran = cli("draw", examples / "centipede.game", "--set", "rounds=3", "--with", "backward-induction", "--out", out)
    assert ran.status == 0
    assert out.read_text("utf-8").count(">take<") == 3 and "policy of backward-induction" in out.read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "words", "status", "message"),
    [
        ("tree.gif", [], 2, ".dot"),
        ("missing/tree.svg", [], 1, "cannot write"),
        ("tree.svg", ["--episodes", "10"], 2, "--with"),
        ("tree.svg", ["--with", "bellman"], 1, "takes an MDP"),
        ("tree.svg", ["--depth", "0"], 2, "depth"),
    ],
)
def test_bad_requests_write_nothing(cli, examples, tmp_path, name, words, status, message):
    ran = cli("draw", examples / "chain_store.game", "--out", tmp_path / name, *words)
    assert ran.status == status and message in ran.err
    assert list(tmp_path.iterdir()) == []


def test_a_result_without_a_policy_is_not_drawn(cli, examples, tmp_path):
    ran = cli("draw", examples / "kuhn.game", "--with", "nash", "--out", tmp_path / "tree.svg")  # no pure equilibrium
    assert ran.status == 2 and "no policy" in ran.err
    assert list(tmp_path.iterdir()) == []

import json

import gdl


def test_info_gives_size_and_properties(cli, examples):
    facts = json.loads(cli("info", examples / "chain_store.game", "--json").out)
    assert (facts["kind"], facts["nodes"], facts["infosets"]) == ("game", 5, 2)
    assert facts["random_play_value"] == [2, 3.5]
    assert (facts["properties"]["generic"], facts["properties"]["zero_sum"]) == (True, False)
    assert "the payoffs sum to 7 after S" in cli("info", examples / "chain_store.game").out


def test_one_information_set_shows_its_plays(cli, examples):
    out = cli("info", examples / "kuhn.game", "--list", "Two after card(1), check").out
    assert [line.strip() for line in out.splitlines()[1:]] == [
        "actions: check, bet",
        "play: card(2), card(1), check",
        "play: card(3), card(1), check",
    ]


def test_the_list_has_every_outcome(cli, examples):
    states = json.loads(cli("info", examples / "environment1.game", "--list", "--json").out)["list"]
    assert {state["name"]: len(state["outcomes"]) for state in states} == {"A": 3, "B": 3, "End": 0}


def test_a_learner_is_described_with_its_options(cli):
    out = cli("learners", "a-cpr").out
    assert all(word in out for word in ["initial", "shift", "Laslier", "gdl-lang"])
    assert "fitted by default: initial\n" in out


def test_the_version(cli):
    assert cli("--version") == (0, f"gdl {gdl.__version__}\n", "")

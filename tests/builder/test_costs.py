"""`cost`, `minimize` and `average`."""

import pytest

import gdl
from tests.builder.building import WAYS, built, evaluating, refusal, table_of

COMMUTE = """mdp
{head}
start home
state home = choose {{ bus -> cost 7 then end; walk -> cost 3 then chance {{ 1/2 -> home; _ -> end }}; taxi -> (20) }}
"""
TABLE = "mdp\n{head}\ndiscount 1/2\ntable {{\n  state action next prob {column}\n  u go u 1 3\n}}\n"


@pytest.mark.parametrize("way", WAYS)
def test_a_cost_is_a_negative_reward(way):
    text = "mdp\ndiscount 1/2\nstart s(0)\nstate s(k) = choose {{ for a in 0..9 {{ a -> {} then s(a) }} }}"
    with evaluating(way):
        assert table_of(built(text.format("cost a + k/3"))) == table_of(built(text.format("reward -(a + k/3)")))


def test_costs_in_a_game():
    game = built("game\nplayers A, B\nstart A { l -> cost (1, 2) then (5, 5); r -> cost (B: 3) then end }")
    assert (game.payoff("l"), game.payoff("r")) == ([4, 3], [0, -3])


def test_a_bare_payoff_is_a_cost_only_under_minimize():
    costs, rewards = (built(COMMUTE.format(head=head)) for head in ("minimize\ndiscount 1", "discount 1"))
    assert (costs.objective.minimize, rewards.objective.minimize) == (True, False)
    assert (table_of(costs)["home"][2][1], table_of(rewards)["home"][2][1]) == ({("end", -20): 1}, {("end", 20): 1})
    assert gdl.run(costs, "bellman").start_value == pytest.approx([6])  # walking: v = 3 + v/2


def test_a_state_that_only_costs_has_a_final_value():
    mdp = built("mdp\nhorizon 1\nstart a\nstate a = choose { go -> b }\nstate b = cost 4 then end")
    assert mdp.objective.final_values[mdp.state("b")] == -4


def test_minimize_needs_a_cost():
    text = "mdp\nminimize\ndiscount 1/2\nstart s\nstate s = choose { on -> reward 1 then s; off -> (%d) }"
    assert refusal(text % 0).name == "minimize-without-cost"
    assert built(text % 8).objective.minimize
    assert refusal(TABLE.format(head="minimize", column="reward")).name == "minimize-without-cost"


@pytest.mark.parametrize("head", ["minimize", ""])
def test_a_table_of_costs_is_minimised_if_the_file_says_so(head):
    mdp = built(TABLE.format(head=head, column="cost"))
    assert (mdp.objective.minimize, mdp.branch_reward.tolist()) == (bool(head), [-3])


def test_average_takes_the_place_of_a_discount():
    assert built(COMMUTE.format(head="average")).exact().objective.criterion == "average"
    for other in "discount 1", "horizon 3":
        assert "not both" in refusal(COMMUTE.format(head=f"average\n{other}")).message


@pytest.mark.parametrize("word", ["average", "minimize"])
def test_a_game_has_no_such_objective(word):
    assert refusal(f"game\nplayers A\n{word}\nstart A {{ l -> (1) }}").name == "wrong-kind"


def test_the_new_words_are_still_names():
    text = """mdp
    param average = 2
    let final = 1
    discount 1/2
    start minimize
    state minimize = choose { pick -> cost(average) }
    node cost(cost) = reward cost + final then minimize
    """
    assert table_of(built(text)) == {"minimize": [("pick", {("minimize", 3): 1})]}


def test_a_final_branch_for_a_state_that_ends_play_is_reported():
    text = "mdp\nhorizon 1\nstart a\nstate a = choose { go -> z }\nstate z = end\nfinal { z -> (5) }"
    with pytest.warns(gdl.GdlWarning, match="have a final value already"):
        gdl.loads(text)


def test_a_policy_is_told_what_to_do_in_a_state_that_only_pays():
    text = "mdp\nhorizon 2\nstart a\nstate a = choose { go -> z }\nstate z = (5)\npolicy p { _ -> go }"
    with pytest.raises(gdl.GdlError, match="without `choose` has the one action `next`"):
        gdl.loads(text)

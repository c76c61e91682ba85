from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import gdl
from gdl.builder.graph.explorer import Explorer
from gdl.builder.mdps.names import StateNames
from tests.builder.building import WAYS, built, evaluating, refusal

DUEL = "game\nplayers A, B\n"
HEAD = DUEL + "discount 0.9\n"
NIM = (
    DUEL
    + """param heaps = [1, 3, 5, 7]
start turn(heaps, A, B)
state turn(h, me, other) =
  if sum(h) == 0 then (me: -1, other: 1)
  else me { for i in 0..len(h) - 1, k in 1..h[i] { take(i, k) -> turn(replace(h, i, h[i] - k), other, me) } }
"""
)


@pytest.fixture(params=WAYS)
def _each_way(request):
    with evaluating(request.param):
        yield


def value_of_turns(game):
    """The payoffs at the start when each mover takes what is best for them."""

    @cache
    def worth(state):
        options = []
        for row in game.rows(state):
            outcomes = zip(*game.lottery(row), strict=True)
            options.append(sum(p * (reward + worth(after)) for after, p, reward in outcomes))
        movers = [game.point_player[point] for point in game.decisions(state)]
        return max(options, key=lambda each: each[movers].sum(), default=0)

    return worth(game.start_state[0]).tolist()


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize("heaps", [[1, 2, 3], [1, 2, 4], [2, 3, 3]])
def test_nim_is_won_where_the_heaps_do_not_cancel(heaps):
    game = built(NIM, heaps=heaps)
    assert isinstance(game, gdl.StochasticGame)
    assert value_of_turns(game) == ([1, -1] if np.bitwise_xor.reduce(heaps) else [-1, 1])


def test_a_finite_game_has_one_value_with_state_and_with_node():
    text = (
        DUEL
        + """start turn(5, A, B)
    state turn(left, me, other) = if left <= 0 then end else me {
      safe -> reward (me: 1) then turn(left - 1, other, me)
      bold -> chance { 1/3 -> reward (me: left, other: -1/2) then turn(left - 2, me, other); _ -> (other: 1) }
    }"""
    )
    tree = built(text.replace("state", "node")).exact()
    assert value_of_turns(built(text).exact()) == list(gdl.run(tree, "backward-induction").start_value)


def test_players_held_in_variables_stay_on_columns(monkeypatch):
    singles, one = [], Explorer._one
    monkeypatch.setattr(Explorer, "_one", lambda *arguments: singles.append(one(*arguments)))
    assert len(built(NIM).states) > 10 * len(singles)


@pytest.mark.usefixtures("_each_way")
def test_joint_actions_go_by_the_order_of_the_movers_however_they_are_written():
    cells = "r, d -> (1, 2); l, u -> (3, 4); l, d -> (5, 6); r, u -> (7, 8); m, u -> end; m, d -> end"
    game = built(f"{HEAD}start s(B, A)\nstate s(one, two) = together one, two {{ {cells} }}")
    assert game.movers("s(B, A)") == ["B", "A"] and game.actions("B at s(B, A)") == ["r", "l", "m"]
    assert game.row_reward.tolist() == [[1, 2], [7, 8], [5, 6], [3, 4], [0, 0], [0, 0]]


@pytest.mark.usefixtures("_each_way")
def test_outcomes_merge_only_if_they_pay_every_player_alike():
    lottery = "uniform { a -> reward (1, 2) then s; b -> reward (1, 3) then s; c -> reward (1, 2) then s }"
    game = built(f"{HEAD}start s\nstate s = A {{ go -> {lottery} }}").exact()
    outcomes = zip(game.outcome_reward.tolist(), game.outcome_probability, strict=True)
    assert sorted(outcomes) == [([1, 2], Fraction(2, 3)), ([1, 3], Fraction(1, 3))]


@pytest.mark.usefixtures("_each_way")
def test_a_state_that_only_pays_counts_at_the_horizon():
    rules = "state s(k) = if k == 2 then (3, 4) else together A, B { x, y -> s(k + 1); z, y -> s(k) }"
    game = built(f"{DUEL}horizon 2\nstart s(0)\n{rules}")
    assert dict(zip(game.states, game.objective.final_values.tolist(), strict=True)) == {
        "s(0)": [0, 0],
        "s(1)": [0, 0],
        "s(2)": [3, 4],
    }


def test_a_lottery_is_shared_among_joint_actions():
    demand = "uniform { for d in 0..9 { d -> reward (d, -d) then s(d) } }"
    rules = f"state s(k) = together A, B {{ for a in 1..20, b in 1..20 {{ a, b -> reward (a, k) then {demand} }} }}"
    game = built(f"{HEAD}start s(0)\n{rules}")
    assert game.shared_lotteries == 1
    assert game.reward("s(7)", 3, 4) == pytest.approx([7.5, 2.5])


def test_a_game_of_one_player_has_a_column_of_rewards():
    assert built("game\nplayers A\nstart s\nstate s = A { l -> (1); r -> (2) }").branch_reward.tolist() == [[1], [2]]


@pytest.mark.usefixtures("_each_way")
@pytest.mark.parametrize(
    ("rules", "code", "words"),
    [
        ("state s = A { l -> B { x -> s } }", "D002", "`state`"),
        ("state s = together A, B { l, x -> n }\nnode n = A { y -> s }", "D002", "taking `l, x`"),
        ("state s = A hidden { l -> s }", "N007", "`hidden`"),
        ("state s = A { l -> uniform seen by B { h -> s } }", "N007", "`seen by`"),
        ("state s = A knows (1) { l -> s }", "N007", "`knows`"),
        ("state s = A { l -> show news then s }", "N007", "`show`"),
        ("state s = choose { l -> s }", "N007", "`choose`"),
        ("state s = together A, B { u, l -> s; d, r -> s }", "G008", "u, r"),
        ("state s = together A, B { u, l -> s; u, l -> s }", "G002", "u, l"),
        ("state s = together A, A { u, l -> s }", "G006", "twice"),
        ("state s = A { l -> reward 1 then s }", "G007", "each player"),
        ("expect zero_sum\nstate s = A { l -> (1, 1) }", "N016", "sum to 2"),
        ("expect generic\nstate s = A { l -> (1, 1) }", "N012", "stochastic game"),
        (
            "state s = together B, A { u, l -> s; u, r -> t(0) }\nstate t(k) = A { l -> (1 / k, 0) }",
            "V004",
            "`u, r` at",
        ),
    ],
)
def test_errors(rules, code, words):
    error = refusal(f"{HEAD}start s\n{rules}")
    assert error.code == code and words in " ".join([error.message, error.fix, *(note.text for note in error.notes)])


def test_a_lottery_cannot_come_before_the_decision():
    assert "before this decision" in refusal(HEAD + "start s\nstate s = uniform { h -> A { l -> s } }").message


def test_play_that_need_not_end_is_shown_and_needs_a_discount_or_a_horizon():
    rules = "start s\nstate s = A { stop -> (1, 0); on -> t }\nstate t = B { stop -> (0, 1); back -> s }"
    error = refusal(DUEL + rules)
    assert (error.code, [note.text for note in error.notes]) == ("D020", ["at `s`: on", "at `t`: back"])
    assert "`discount`" in error.fix
    assert built(f"{DUEL}horizon 3\n{rules}").horizon == 3
    assert built(DUEL + rules.replace("back -> s", "back -> chance { 0.99 -> s; _ -> end }")).discount == 1


def test_a_tree_that_is_too_large_suggests_states_if_nothing_is_hidden():
    tree = NIM.replace("state", "node")
    error = refusal(tree)
    assert "516,124,195 nodes" in error.message and "`state`" in error.fix
    assert "`state`" not in refusal(tree.replace("else me", "else me hidden")).fix


def test_a_state_is_named_without_naming_the_others(monkeypatch):
    monkeypatch.delattr(StateNames, "tolist")
    assert built(NIM).states.name(0) == "turn([1, 3, 5, 7], A, B)"


@pytest.mark.parametrize(
    ("one", "other"), [('"1"', "1"), ('"-1/2"', "-1/2"), ('"true"', "true"), ('[""]', "[]"), ('["a, b"]', '["a", "b"]')]
)
def test_states_that_would_read_alike_are_kept_apart(one, other):
    states = built(f"{HEAD}start s(0)\nstate s(x) = A {{ l -> s({one}); r -> s({other}) }}").states
    assert len({states.name(state) for state in range(3)}) == 3

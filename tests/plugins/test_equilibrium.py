from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl
from tests import brute_force
from tests.random_games import games


def matrix_game(cells):
    """Row and Column move together; `cells[i][j]` is a pair of payoffs."""
    branches = (f"r{i}, c{j} -> ({a}, {b})" for i, row in enumerate(cells) for j, (a, b) in enumerate(row))
    return gdl.loads(f"game\nplayers Row, Column\nstart together Row, Column {{ {'; '.join(branches)} }}")


def test_backward_induction_on_the_chain_store(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "backward-induction")
    assert result.start_value == [3, 3]
    assert dict(result.values) == {"Entrant": [3, 3], "Incumbent after C": [3, 3]}
    assert dict(result.q_values) == {"Entrant": {"S": 2, "C": 3}, "Incumbent after C": {"S": 1, "C": 3}}
    assert result.metrics["nash_conv"]["mean"] == 0
    assert result.unique and not result.notes


def test_ties_are_reported_and_the_first_action_is_taken():
    game = gdl.loads("game\nplayers A, B\nstart A { out -> (1, 0); in -> B { x -> (0, 0); l -> (0, 2); r -> (3, 2) } }")
    result = gdl.run(game, "backward-induction")
    assert result.optimal_actions["B after in"] == ["l", "r"]
    assert result.start_value == [1, 0]
    assert "Other equilibria exist: B is indifferent at `B after in`." in result.notes[0]


@pytest.mark.parametrize("learner", ["backward-induction", "nash"])
def test_exact_answers_tell_apart_what_floats_cannot(learner):
    game = gdl.loads("game\nplayers A\nstart A { l -> (1/3); r -> uniform { x -> (2/3); y -> (1e-30) } }")
    assert gdl.run(game, learner).policy["A"] == {"l": 1, "r": 0}
    result = gdl.run(game, learner, exact=True).to_dict()
    assert result["policy"]["A"] == {"l": "0", "r": "1"}
    assert Fraction(result["start_value"][0]) == Fraction(1, 3) + Fraction(1, 2 * 10**30)
    assert result["metrics"]["nash_conv"]["mean"] == "0"


@pytest.mark.parametrize("learner", ["backward-induction", "nash"])
def test_a_game_with_no_decisions(learner):
    assert gdl.run(
        gdl.loads("game\nplayers A, B\nstart uniform { x -> (1, 2); y -> (3, 0) }"), learner
    ).start_value == [2, 1]


def test_nash_on_the_chain_store(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "nash")
    assert result.normal_form.tolist() == [[[2, 5], [2, 5]], [[1, 1], [3, 3]]]
    marks = ("strict", "subgame_perfect", "undominated")
    assert result.equilibria == [
        {"strategies": {"Entrant": "C", "Incumbent": "C"}, "payoffs": [3, 3], **dict.fromkeys(marks, True)},
        {"strategies": {"Entrant": "S", "Incumbent": "S"}, "payoffs": [2, 5], **dict.fromkeys(marks, False)},
    ]
    assert result.weakly_dominated == {"Entrant": {}, "Incumbent": {"S": "C"}}
    assert result.strictly_dominated == {"Entrant": {}, "Incumbent": {}}
    assert result.start_value == [3, 3]
    assert "C  (1, 1)  (3, 3)" in repr(result)


def test_no_pure_equilibrium_is_said():
    result = gdl.run(matrix_game([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]]), "nash")
    assert result.equilibria == [] and result.policy is None
    assert "There is no pure equilibrium" in repr(result)


def test_a_subgame_with_no_pure_equilibrium():
    game = gdl.loads("""game
        players A, B
        start A { out -> (5, 5); in -> pennies }
        node pennies = together A, B { h, h -> (1, 0); h, t -> (0, 1); t, h -> (0, 1); t, t -> (1, 0) }""")
    result = gdl.run(game, "nash")
    assert [each["subgame_perfect"] for each in result.equilibria] == [False] * 4
    assert "No pure equilibrium is subgame perfect" in repr(result)


def test_the_repeated_dilemma_has_one_subgame_perfect_equilibrium(examples):
    result = gdl.run(gdl.load(examples / "repeated_dilemma.game"), "nash")
    perfect = [each["strategies"] for each in result.equilibria if each["subgame_perfect"]]
    assert perfect == [{"Row": "D D D D D", "Column": "D D D D D"}]


def test_the_auction_is_answered_with_truthful_bids(examples):
    result = gdl.run(gdl.load(examples / "auction.game"), "nash")
    assert [result.policy[f"Ann after value({v})"][f"bid({v})"] for v in (1, 2, 3)] == [1, 1, 1]


def test_a_large_answer_prints_short_and_shows_every_player(examples):
    lines = repr(gdl.run(gdl.load(examples / "kuhn.game"), "nash")).splitlines()
    assert len(lines) < 40 and max(map(len, lines)) <= 120
    assert {line.split()[0] for line in lines if " weakly " in line} == {"One", "Two"}


def test_a_forgetful_player_is_told_that_randomising_may_pay(examples):
    result = gdl.run(gdl.load(examples / "absent_minded.game"), "nash")
    assert result.start_value == [1] and not result.metrics
    assert "randomises at a set may pay more" in result.notes[-1]


def test_a_long_chain_of_deletions():
    # Each wants to be just under the other, so the highest number left is always dominated.
    size = 70
    cells = [[(-abs(i - j + 1), -abs(j - i + 1)) for j in range(size)] for i in range(size)]
    result = gdl.run(matrix_game(cells), "nash")
    assert result.strictly_dominated["Row"] == {"r69": "r68"}
    assert result.survivors == {"Row": ["r0"], "Column": ["c0"]}
    assert "70 × 70 matrix is too large to print" in repr(result)


def test_more_players_than_numpy_has_axes():
    game = gdl.loads("game\nplayers P[70]\nstart P[69] { l -> (P[69]: 1); r -> (P[69]: 2) }")
    assert [each["strategies"]["P[69]"] for each in gdl.run(game, "nash").equilibria] == ["r"]


def test_refusals(examples):
    kuhn = gdl.load(examples / "kuhn.game")
    with pytest.raises(gdl.GdlError, match=r"(?s)4,096 strategy profiles.*-o limit=4096, or run cfr-plus"):
        gdl.run(kuhn, "nash", limit=4095)
    with pytest.raises(gdl.GdlError, match=r"(?s)about 10\^60 .*smaller, or run backward-induction"):
        gdl.run(gdl.load(examples / "centipede.game", rounds=200), "nash")
    with pytest.raises(gdl.GdlError, match=r"-o limit=2097152$"):  # cfr-plus promises nothing for three players
        gdl.run(gdl.load(examples / "public_goods.game"), "nash")
    with pytest.raises(gdl.GdlError, match="needs perfect information"):
        gdl.run(kuhn, "backward-induction")


tying = st.sampled_from(["0", "0.1", "0.2", "0.3", "-0.1"])
matrices = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(st.tuples(tying, tying), min_size=width, max_size=width), min_size=1, max_size=4)
)


@settings(max_examples=80)
@given(
    games(decisions=5, forgetful=True, payoffs=tying) | games(decisions=5) | matrices.map(matrix_game), st.booleans()
)
def test_nash_against_the_definitions(game, exact):
    result, truth = gdl.run(game, "nash", exact=exact), game.exact()
    pure = [brute_force.strategies(game, player) for player in range(len(game.players))]
    names = list(result.strategies.values())
    everything = [list(range(len(own))) for own in pure]

    def policy(profile):
        return brute_force.playing(game, truth.uniform_policy(), sum(map(list.__getitem__, pure, profile), ()))

    paid = {profile: brute_force.value(truth, policy(profile)) for profile in product(*everything)}

    def gain(profile, player, other):
        return paid[(*profile[:player], other, *profile[player + 1 :])][player] - paid[profile][player]

    def rivals(player, strategy, left, strictly):
        against = list(product(*left[:player], [strategy], *left[player + 1 :]))
        gains = {other: np.array([gain(each, player, other) for each in against]) for other in left[player]}
        return [
            names[player][b] for b, g in gains.items() if ((g > 0).all() if strictly else (g >= 0).all() and g.any())
        ]

    equilibria, subgames = [], brute_force.subgames(game)
    for profile in paid:
        gains = [gain(profile, i, other) for i, own in enumerate(everything) for other in own if other != profile[i]]
        if all(each <= 0 for each in gains):
            marks = (
                not any(any(brute_force.gains(truth, policy(profile), root)) for root in subgames),
                all(each < 0 for each in gains),
                not any(rivals(i, own, everything, False) for i, own in enumerate(profile)),
            )
            equilibria.append((list(map(list.__getitem__, names, profile)), marks))
    assert [
        (list(e["strategies"].values()), (e["subgame_perfect"], e["strict"], e["undominated"]))
        for e in result.equilibria
    ] == sorted(equilibria, key=lambda each: each[1], reverse=True)

    for player, name in enumerate(game.players):
        for strictly, found in enumerate([result.weakly_dominated[name], result.strictly_dominated[name]]):
            for strategy, label in enumerate(names[player]):
                assert found.get(label) in (rivals(player, strategy, everything, strictly) or [None])

    left, before = everything, None
    while left != before:
        before, left = left, [[s for s in own if not rivals(i, s, left, True)] for i, own in enumerate(left)]
    assert list(result.survivors.values()) == [[names[i][s] for s in own] for i, own in enumerate(left)]

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import gdl
from tests import brute_force
from tests.random_games import games


def matrix_game(cells):
    """Row and Column move together; `cells[i][j]` is a pair of payoffs."""
    branches = (f"r{i}, c{j} -> ({a}, {b})" for i, row in enumerate(cells) for j, (a, b) in enumerate(row))
    return gdl.loads(f"game\nplayers Row, Column\nstart together Row, Column {{ {'; '.join(branches)} }}")


def test_nash_on_the_chain_store(examples):
    result = gdl.run(gdl.load(examples / "chain_store.game"), "nash")
    assert result.normal_form.tolist() == [[[2, 5], [2, 5]], [[1, 1], [3, 3]]]
    marks = ("strict", "subgame_perfect", "perfect_bayesian", "undominated")
    assert result.equilibria == [
        {"strategies": {"Entrant": "C", "Incumbent": "C"}, "payoffs": [3, 3], **dict.fromkeys(marks, True)},
        {"strategies": {"Entrant": "S", "Incumbent": "S"}, "payoffs": [2, 5], **dict.fromkeys(marks, False)},
    ]
    assert result.weakly_dominated == {"Entrant": {}, "Incumbent": {"S": "C"}}
    assert result.strictly_dominated == {"Entrant": {}, "Incumbent": {}}
    assert result.start_value == [3, 3]
    assert "C  (1, 1)  (3, 3)" in repr(result)


def test_matching_pennies_prints_its_mixed_equilibrium():
    result = gdl.run(matrix_game([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]]), "nash")
    assert result.equilibria == [] and result.policy["Row"] == {"r0": 0.5, "r1": 0.5}
    assert "1  1/2 r0 + 1/2 r1  1/2 c0 + 1/2 c1  (0, 0)" in repr(result)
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
    assert len(lines) < 40 and max(map(len, lines)) <= 130
    assert {line.split()[0] for line in lines if " strictly " in line} == {"One", "Two"}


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
    with pytest.raises(gdl.GdlError, match=r"(?s)reduced.* 1,728 strategy .*-o limit=1728, or run `equilibrium`"):
        gdl.run(kuhn, "nash", limit=1727)
    with pytest.raises(gdl.GdlError, match=r"(?s)smaller, or run `backward-induction`"):
        gdl.run(gdl.load(examples / "centipede.game", rounds=20_000), "nash")
    with pytest.raises(gdl.GdlError, match="needs perfect information"):
        gdl.run(kuhn, "backward-induction")


def is_mixture_better(gains, strictly):
    gains = gains.astype(float)
    rows, columns = gains.shape
    if strictly:  # some multiple of it then gains 1 everywhere
        return linprog(np.zeros(rows), A_ub=-gains.T, b_ub=-np.ones(columns)).success
    return bool(linprog(-gains.sum(axis=1), A_ub=-gains.T, b_ub=np.zeros(columns), bounds=(0, 1)).fun < -1e-9)


@pytest.mark.parametrize("unit", ["1", "0.1", "1e-200", "1e200"])
@pytest.mark.parametrize(
    ("middle", "strictly", "weakly"), [("2", True, True), ("3", False, False), (None, False, True)]
)
def test_dominance_by_a_mixture_in_any_unit(unit, middle, strictly, weakly):
    # A third of r0 and two thirds of r1 pay (3, 3, 1); only a third of r0 pays 3 in the first two columns.
    last = [middle, middle, "0.5" if strictly else "1"] if middle else ["3", "3", "0.999999999"]
    rows = [["9", "0", "1"], ["0", "4.5", "1"], last]
    result = gdl.run(matrix_game([[(f"{a} * {unit}", 0) for a in row] for row in rows]), "nash")
    assert ("r2" in result.strictly_dominated["Row"]) == strictly == (result.survivors["Row"] == ["r0", "r1"])
    assert ("r2" in result.weakly_dominated["Row"]) == weakly
    assert strictly or not weakly or result.weakly_dominated["Row"]["r2"] == "1/3 r0 + 2/3 r1"


def test_a_mixture_starts_a_chain_of_deletions():
    result = gdl.run(matrix_game([[(5, 0), (0, 2)], [(0, 0), (5, 2)], [(2, 3), (2, 0)]]), "nash")
    assert result.strictly_dominated["Row"] == {"r2": "1/2 r0 + 1/2 r1"}
    assert result.survivors == {"Row": ["r1"], "Column": ["c1"]}
    assert "all survive" not in repr(result)


def test_the_components_of_beer_and_quiche(examples):
    result = gdl.run(gdl.load(examples / "beer_quiche.game"), "nash", exact=True)
    duels = [
        (e["component"], e["policy"]["Receiver after beer"]["duel"], e["policy"]["Receiver after quiche"]["duel"])
        for e in result.extreme_equilibria
    ]
    assert sorted(duels) == [(1, 0, Fraction(1, 2)), (1, 0, 1), (2, Fraction(1, 2), 0), (2, 1, 0)]
    assert "beer→retreat; quiche→(1/2 " in repr(result)
    assert [each.title.split()[0] for each in result.solutions] == ["pure", "pure", "mixed", "mixed"]


def test_one_outcome_of_many_profiles_is_one_row():
    threats = "for i in 1..6 { go(i) -> B { l -> (0, 0); r -> (-1, 0) } }"
    result = gdl.run(gdl.loads(f"game\nplayers A, B\nstart A {{ out -> (1, 1); {threats} }}"), "nash")
    assert result.outcomes == [{"actions": {"A": "out"}, "payoffs": [1, 1], "count": 64, "first": 0}]
    assert repr(result).count("(1, 1)") == 1 and "6: B after go(6)" in repr(result)


def test_a_long_centipede_is_reduced(examples):
    result = gdl.run(gdl.load(examples / "centipede.game", rounds=60), "nash")
    assert [len(own) for own in result.strategies.values()] == [31, 31]
    assert [each["subgame_perfect"] for each in result.equilibria] == [True]
    assert dict(result.policy) == dict(gdl.run(result.model, "backward-induction").policy)


def test_mixed_equilibria_past_the_size_are_left_out(examples):
    result = gdl.run(gdl.load(examples / "battle_of_the_sexes.game"), "nash", mixed=1)
    assert "extreme_equilibria" not in result.extra and "limit of 1 × 1" in result.notes[-1]


def test_ctrl_c_keeps_the_pure_equilibria(examples):
    def stop(share):
        if share > 0.4:
            raise KeyboardInterrupt

    result = gdl.run(gdl.load(examples / "battle_of_the_sexes.game"), "nash", progress=stop)
    assert result.interrupted and len(result.equilibria) == 2 and "extreme_equilibria" not in result.extra


@settings(max_examples=30)
@given(games(players=(2, 2), decisions=5))
def test_every_extreme_policy_is_an_equilibrium(game):
    result = gdl.run(game, "nash", exact=True)
    for each in result.extra.get("extreme_equilibria", ())[:6]:
        assert brute_force.gains(game.exact(), each["policy"].array) == [0, 0]
        assert brute_force.value(game.exact(), each["policy"].array) == each["payoffs"]


@settings(max_examples=50)
@given(games(players=(2, 3), decisions=6, payoffs=st.integers(0, 2)))
def test_a_reduced_equilibrium_has_the_marks_of_its_best_completion(game):
    full = gdl.run(game, "nash", mixed=0)
    reduced = gdl.run(game, "nash", mixed=0, limit=int(np.prod(gdl.analysis.strategy_counts(game, reduced=True))))
    for each, solution in list(zip(full.equilibria, full.solutions, strict=True))[:10]:
        policy = list(map(Fraction, solution.policy.array))
        assert each["perfect_bayesian"] == brute_force.is_perfect_bayesian(game.exact(), policy)

    def completes(one, other):
        words = (" ".join(each["strategies"].values()).split() for each in (one, other))
        return all(short in ("*", long) for long, short in zip(*words, strict=True))

    covered = 0
    for each in reduced.equilibria:
        completions = [one for one in full.equilibria if completes(one, each)]
        covered += len(completions)
        for mark in "subgame_perfect", "perfect_bayesian":
            assert each[mark] == any(one[mark] for one in completions)
    assert covered == len(full.equilibria) and len(reduced.outcomes) == len(full.outcomes)


tying = st.sampled_from(["0", "0.1", "0.2", "0.3", "-0.1"])
matrices = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(st.tuples(tying, tying), min_size=width, max_size=width), min_size=1, max_size=4)
)


@settings(max_examples=50)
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

    def dominators(player, strategy, left, strictly):
        """The pure ones, or else whether there is a mixed one."""
        against = list(product(*left[:player], [strategy], *left[player + 1 :]))
        gains = np.array([[gain(each, player, other) for each in against] for other in left[player]])
        wins = (gains > 0).all(axis=1) if strictly else (gains >= 0).all(axis=1) & (gains > 0).any(axis=1)
        return [names[player][left[player][each]] for each in np.flatnonzero(wins)] or is_mixture_better(
            gains, strictly
        )

    equilibria, subgames = [], brute_force.subgames(game)
    for profile in paid:
        gains = [gain(profile, i, other) for i, own in enumerate(everything) for other in own if other != profile[i]]
        if all(each <= 0 for each in gains):
            marks = (
                not any(any(brute_force.gains(truth, policy(profile), root)) for root in subgames),
                all(each < 0 for each in gains),
                not any(dominators(i, own, everything, False) for i, own in enumerate(profile)),
            )
            equilibria.append((list(map(list.__getitem__, names, profile)), marks))
    marks = [(e["subgame_perfect"], e["perfect_bayesian"], e["strict"], e["undominated"]) for e in result.equilibria]
    assert marks == sorted(marks, key=lambda each: list(map(bool, each)), reverse=True)
    found = [(list(e["strategies"].values()), (m[0], *m[2:])) for e, m in zip(result.equilibria, marks, strict=True)]
    assert sorted(found) == sorted(equilibria)

    for player, name in enumerate(game.players):
        for strictly, found in enumerate([result.weakly_dominated[name], result.strictly_dominated[name]]):
            for strategy, label in enumerate(names[player]):
                expected = dominators(player, strategy, everything, strictly)
                assert found.get(label) in expected if isinstance(expected, list) else (label in found) == expected

    left, before = everything, None
    while left != before:
        before, left = left, [[s for s in own if not dominators(i, s, left, True)] for i, own in enumerate(left)]
    assert list(result.survivors.values()) == [[names[i][s] for s in own] for i, own in enumerate(left)]


def test_a_sweep_prints_the_count_with_many_players(examples):
    printed = repr(gdl.sweep(examples / "minimum_effort.game", "nash", params={"n": [4, 5]}, jobs=1))
    header, *rows = (line.split() for line in printed.splitlines()[2:5])
    assert [row[header.index("equilibrium_count")] for row in rows] == ["7", "7"]


def test_a_caption_has_room_for_every_mark(examples, tmp_path):
    game = gdl.load(examples / "battle_of_the_sexes.game")
    gdl.draw(gdl.run(game, "nash"), tmp_path / "game.dot", matrix=False, solution=1)
    assert "perfect Bayesian, strict, undominated" in (tmp_path / "game.dot").read_text(encoding="utf-8")

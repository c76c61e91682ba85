"""Populations, and a rule for each player, against plain Python."""

from collections import Counter, defaultdict
from itertools import permutations, product

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdl

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")

TWICE = """game
players A, B
start A { out -> (2, 1); enter -> B { l -> (1, 3); r -> luck } }
node luck = chance { 1/4 -> (0, 2); 3/4 -> A { x -> (5, 1); y -> (1, 4) } }
"""


@pytest.fixture
def twice():
    return gdl.loads(TWICE)


@pytest.fixture
def sexes(examples):
    return gdl.load(examples / "battle_of_the_sexes.game")


def logged(result):
    """Each play's session, its moves as (subject, player, choice), and its payoffs; from the table alone."""
    game, rows = result.model, defaultdict(list)
    for row in result.plays.to_frame().iter_rows(named=True):
        rows[int(row["session"]) - 1, row["round"], row["group"]].append(row)
    for (session, _, _), play in rows.items():
        actions = [row["action"] for row in play]
        moves = [
            (int(row["subject"]) - 1, game.players.index(row["player"]), game.node_choice[game.node(*actions[:made])])
            for made, row in enumerate(play, 1)
            if row["player"] != "chance"
        ]
        yield session, moves, game.payoff(*actions)


def weights_by_hand(result, subjects, forgetting):
    """Runs × subjects × choices, where each player's weights start at 1 and fade by that player's share."""
    game = result.model
    weights = np.ones((result.runs, subjects, len(game.choice_label)))
    for session, moves, payoffs in logged(result):
        for subject, player, choice in moves:
            own = weights[session, subject - player * subjects]
            own[game.choices(game.choice_point[choice])] *= 1 - forgetting[player]
            own[choice] += payoffs[player]
    return weights


@pytest.mark.parametrize("subjects", [2, 21])
def test_each_subject_learns_by_their_own_rule_from_their_own_plays(twice, subjects):
    options = {"initial": 1, "forgetting": 0.25, "experimentation": 0}
    rules = {"A": "a-cpr", "B": "roth-erev"}
    result = gdl.run(twice, rules, subjects=subjects, episodes=12, runs=5, seed=1, log=True, **options)
    weights, of_a = weights_by_hand(result, subjects, [0, 0.25]), twice.infoset_player[twice.choice_point] == 0
    assert np.allclose(result.each_run["A.weight"][..., of_a], weights[..., of_a])
    assert np.allclose(result.each_run["B.weight"][..., ~of_a], weights[..., ~of_a])
    assert result.counts.keys() == {twice.points[0], twice.points[2]}
    assert (result.runs, result.episodes, result.subjects, result.learner) == (5, 12, subjects, "A=a-cpr B=roth-erev")


def test_a_pooled_policy_earns_what_a_random_pair_of_subjects_does(twice):
    result = gdl.run(twice, "a-cpr", subjects=4, episodes=6, runs=3, seed=2, log=True, initial=1)
    for run, weights in enumerate(weights_by_hand(result, 4, [0, 0])):
        goes_in, right, x = (
            weights[:, one] / (weights[:, one] + weights[:, other]) for one, other in [(1, 0), (3, 2), (4, 5)]
        )
        earned = [
            2 * (1 - goes_in[a]) + goes_in[a] * (1 - right[b] + right[b] * 0.75 * (5 * x[a] + 1 - x[a]))
            for a, b in product(range(4), repeat=2)
        ]
        assert result.each_run["start_value"][run, 0] == pytest.approx(np.mean(earned))
        assert result.each_run["policy"][run, 4] == pytest.approx(np.average(x, weights=goes_in))


def test_every_matching_is_as_likely_as_the_next_in_every_round(sexes):
    plays = gdl.run(sexes, "a-cpr", subjects=3, episodes=2, runs=3600, seed=1, log=True).plays
    seats = plays.seats.reshape(3600, 2, 3, 2) % 3
    assert (np.sort(seats, axis=2) == np.arange(3)[:, None]).all()
    counts = Counter(tuple(map(tuple, rounds)) for rounds in seats[..., 1].tolist())
    assert counts.keys() == set(product(permutations(range(3)), repeat=2))
    assert sum((count - 100) ** 2 / 100 for count in counts.values()) < 67  # χ² with 35 degrees of freedom, at 0.1%


def test_fixed_groups_stay_together_and_are_not_pooled(sexes):
    result = gdl.run(sexes, "roth-erev", subjects=40, matching="fixed", episodes=2000, runs=2, seed=1, log=True)
    assert (result.plays.seats[:, 1] - result.plays.seats[:, 0] == 40).all()
    assert sorted(round(group.start_value[0]) for group in result.groups) == [1, 2]
    assert result.runs == 2


def test_a_rule_over_strategies_meets_one_over_actions(twice):
    """A's reduced strategies are out, in-x and in-y, and start at 2, 1 and 1. B's actions start at 1."""

    def outcomes(a, b):
        for strategy, action, (chance, luck) in product(range(3), range(2), enumerate([0.25, 0.75])):
            paid = (
                (2, 1) if not strategy else (1, 3) if not action else [(0, 2), [(5, 1), (1, 4)][strategy - 1]][chance]
            )
            after_a, after_b = list(a), list(b)
            after_a[strategy] += paid[0]
            after_b[action] += paid[1] * (strategy > 0)
            yield a[strategy] / sum(a) * b[action] / sum(b) * luck, after_a, after_b

    def expected(a, b, episodes):
        if not episodes:
            return np.array([a[0] / sum(a), a[1] / (a[1] + a[2]), b[0] / sum(b)])
        return sum(probability * expected(*after, episodes - 1) for probability, *after in outcomes(a, b))

    result = gdl.run(twice, {"A": "s-cpr", "B": "a-cpr"}, initial=1, episodes=3, runs=40_000, seed=1)
    assert result.policy.array[[0, 4, 2]] == pytest.approx(expected([2, 1, 1], [1, 1], 3), abs=0.004)


def test_a_room_depends_on_neither_threads_nor_stops_nor_compiling(twice, monkeypatch):
    def weights(**settings):
        result = gdl.run(twice, {"A": "s-cpr", "B": "a-cpr"}, subjects=5, episodes=6, runs=15, seed=3, **settings)
        return result.each_run["A.weight"].tolist(), result.each_run["B.weight"].tolist()

    usual = weights(jobs=1)
    assert weights(debug=True, every=4, log=True) == usual
    for name, small in {"BRIEF": 0, "ROUND": 1, "LEAST_BUDGET": 1}.items():
        monkeypatch.setattr(f"gdl.learning.episodes.training.{name}", small)
    assert weights(jobs=2) == usual


@attrs.frozen
class Counting(gdl.ActionLearner):
    """Counts its moves, and the rounds before each, and is done after `enough` moves."""

    enough: int = gdl.option(10**6, "")
    memory = {"weight": 1.0, "others": 0.0}
    run_memory = {"moves": 0, "rounds": 0}

    @staticmethod
    def update(actions, chosen, payoff, opt, run, memory):
        run.moves, run.rounds = run.moves + 1, run.rounds + run.played
        run.done = run.moves >= opt.enough
        for record in memory:
            record.others += 1


@pytest.mark.parametrize("debug", [False, True])
def test_each_subject_has_a_run_memory_and_a_memory_of_their_own(sexes, debug):
    result = gdl.run(sexes, Counting, subjects=20, episodes=5, runs=2, debug=debug)
    for player in sexes.players:
        assert (result.each_run[f"{player}.moves"] == 5).all()
        assert (result.each_run[f"{player}.rounds"] == 0 + 1 + 2 + 3 + 4).all()
        assert (result.each_run[f"{player}.others"] == 5).all()


def test_a_run_ends_once_all_its_subjects_are_done(sexes):
    options = {"enough": 3, f"{sexes.players[1]}.enough": 7}
    result = gdl.run(sexes, Counting, subjects=3, episodes=100, runs=2, debug=True, log=True, options=options)
    assert result.episodes == 7
    assert len(result.plays) == 2 * 7 * 3


def test_forgone_payoffs_are_those_against_the_subject_who_was_met(sexes):
    one, other = sexes.players
    options = {"phi": 1, "rho": 0, "delta": 1, "precision": 0.1}
    result = gdl.run(
        sexes, {one: "ewa", other: "a-cpr"}, subjects=3, episodes=8, runs=1, log=True, debug=True, **options
    )
    attractions = np.zeros((3, 2))
    for _, [(subject, _, _), (_, _, met)], _ in logged(result):
        attractions[subject] += [sexes.payoff(own, sexes.action_name(met))[0] for own in sexes.actions(sexes.points[0])]
    logit = np.exp(0.1 * attractions[:, 0]) / np.exp(0.1 * attractions).sum(axis=1)
    assert result.policy.array[0] == pytest.approx(logit.mean())


def test_a_fault_is_put_down_to_the_rule_that_has_it(chain_store, rule_file):
    rules = {"Entrant": "a-cpr", "Incumbent": rule_file("actions[chosen].weight = -5.0")}
    with pytest.raises(gdl.GdlError, match=r"`Incumbent after C` include a negative one .* of run 1") as caught:
        gdl.run(chain_store, rules, subjects=9, episodes=50, seed=1, debug=True)
    assert caught.value.diagnostics[0].notes[0].span.source.name.endswith("mine.py")
    with pytest.raises(gdl.GdlError, match="ZeroDivisionError") as caught:
        gdl.run(chain_store, rules | {"Incumbent": rule_file("1 // 0")}, episodes=50, seed=1, debug=True)
    assert caught.value.diagnostics[0].span.source.name.endswith("mine.py")


def test_a_population_that_is_too_large_is_refused(chain_store):
    with pytest.raises(gdl.GdlError, match="1,000,000,000 subjects in each role need"):
        gdl.run(chain_store, "roth-erev", subjects=1e9)


def test_strategies_in_a_room_need_perfect_recall(examples):
    with pytest.raises(gdl.GdlError, match="only with perfect recall"):
        gdl.run(gdl.load(examples / "absent_minded.game"), "s-cpr", subjects=2)


TURNS = """game
players A, B
discount 1/2
start a
state a = A { on -> reward (1, 0) then b }
state b = B { on -> reward (0, 8) then a }
"""


@pytest.mark.parametrize("debug", [False, True])
def test_players_of_a_stochastic_game_have_their_own_rules_and_options(debug):
    """A's own step pays 1, B's pays 8, and each is discounted by 1/4. B learns nothing if their step size is tiny."""
    game, settings = gdl.loads(TURNS), {"step": 1, "step_halving": "never", "max_steps": 60, "episodes": 1, "runs": 1}
    rules = {"A": "q-learning", "B": "monte-carlo"}
    result = gdl.run(game, rules, debug=debug, **settings)
    assert result.action_values.array == pytest.approx([1 / 0.75, 8 / 0.75])
    result = gdl.run(game, rules, debug=debug, options={"B.step": 1e-12}, **settings)
    assert result.action_values.array == pytest.approx([1 / 0.75, 0], abs=1e-6)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 70), st.integers(1, 3), st.sampled_from(["random", "fixed"]), st.integers(0, 99))
def test_everyone_plays_once_a_round_and_learns_from_just_that(subjects, runs, matching, seed):
    room = {"subjects": subjects, "matching": matching, "runs": runs, "seed": seed}
    result = gdl.run(gdl.loads(TWICE), "a-cpr", episodes=3, initial=1, log=True, debug=True, **room)
    assert np.bincount(result.plays.seats.ravel()).tolist() == [3] * (2 * subjects * runs)
    assert np.allclose(result.each_run["weight"].ravel(), weights_by_hand(result, subjects, [0, 0]).ravel())

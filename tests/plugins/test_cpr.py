from fractions import Fraction

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import stats

import gdl
from gdl.learning.episodes import strategies
from gdl.learning.episodes.streams import new_runs
from gdl_cpr import ActionCpr, StrategyCpr
from gdl_cpr.draws import binomial
from gdl_cpr.leaps import skipping
from gdl_cpr.learners import credit_action, credit_strategy
from tests.plugins.cpr_law import action_law, p_value, strategy_law
from tests.random_games import games

pytestmark = pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
UNLIKELY = 1e-4


def game(start, players="A, B"):
    return gdl.loads(f"game\nplayers {players}\nstart {start}")


CHAIN_STORE = "A { S -> (2, 5); C -> B { S -> (1, 1); C -> (3, 3) } }"
SHAPES = {
    "chain store": CHAIN_STORE,
    "zeros and two own moves": "A { s -> (1, 0); g -> B { s -> (0, 2); g -> A { l -> (4, 1); r -> (0, 0) } } }",
    "simultaneous": "together A, B { l, l -> (3, 1); l, r -> (0, 0); r, l -> (1, 0); r, r -> (1, 3) }",
    "chance": "A { s -> (2, 1); m -> (1, 1); g -> chance { 1/3 -> (5, 0); _ -> B { l -> (0, 3); r -> (2, 1) } } }",
    "a set met twice": 'A knows ("road") { exit -> (1, 1); on -> A knows ("road") { exit -> (4, 1); on -> (2, 1) } }',
}


@attrs.frozen
class SteppingActions(ActionCpr):
    leap = None


@attrs.frozen
class LeapingActions(ActionCpr):
    leap = staticmethod(skipping(credit_action, eager=7))


@attrs.frozen
class SteppingStrategies(StrategyCpr):
    leap = None


@attrs.frozen
class LeapingStrategies(StrategyCpr):
    leap = staticmethod(skipping(credit_strategy, eager=5))


@pytest.mark.parametrize(
    ("law", "episodes", "known"),
    [
        (action_law, 1, Fraction(1001, 3600)),
        (strategy_law, 1, Fraction(1001, 3600)),
        (action_law, 2, Fraction(135419, 453600)),
        (strategy_law, 2, Fraction(941723, 3175200)),
    ],
)
def test_the_reference_gives_the_known_fractions(law, episodes, known):
    mean = sum(mass * policy[1] * policy[3] for policy, mass in law(game(CHAIN_STORE), 1, episodes).items())
    assert mean == pytest.approx(float(known), abs=1e-10)


@pytest.mark.parametrize(
    ("initial", "episodes", "runs", "known", "their_error"),
    [
        (1, 1, 100_000, (1001 / 3600, 1001 / 3600), 0),
        (1, 2, 100_000, (135419 / 453600, 941723 / 3175200), 0),
        (1, 10, 100_000, (0.375575, 0.356992), 0),
        (1, 1000, 10_000, (0.598, 0.505), 0.001),
        (None, 10**4, 5000, (0.799, 0.618), 0.002),
        (None, 10**6, 500, (0.937, 0.733), 0.01),
    ],
)
def test_the_chain_store_has_its_known_path_probabilities(initial, episodes, runs, known, their_error):
    results = gdl.run(game(CHAIN_STORE), ["a-cpr", "s-cpr"], initial=initial, episodes=episodes, runs=runs, seed=1)
    for result, expected in zip(results, known, strict=True):
        found = result.metrics["spe_path_probability"]
        assert abs(found["mean"] - expected) < 4 * np.hypot(found["se"], their_error)


@pytest.mark.parametrize("initial", [1, 20])
@pytest.mark.parametrize("shape", SHAPES)
def test_action_cpr_has_the_exact_law_by_steps_and_by_leaps(shape, initial):
    model = game(SHAPES[shape])
    law = action_law(model, initial, 10)
    for learner in ActionCpr, LeapingActions:
        result = gdl.run(model, learner, initial=initial, episodes=10, runs=50_000, seed=2)
        assert p_value(law, result.each_run["policy"]) > UNLIKELY


@pytest.mark.parametrize("shape", list(SHAPES)[:-1])
def test_reduced_strategies_have_the_exact_law_of_full_ones_on_every_path(shape, monkeypatch):
    model = game(SHAPES[shape])
    law = strategy_law(model, 3, 5)
    ways = [(learner, 128, urns) for learner in (StrategyCpr, LeapingStrategies) for urns in (0, 128)]
    for learner, written_out, fewest_for_urns in [*ways, (StrategyCpr, 0, 0)]:
        monkeypatch.setattr(strategies, "SMALL_MENUS", written_out)
        monkeypatch.setattr("gdl.learning.episodes.games.FEWEST_FOR_URNS", fewest_for_urns)
        result = gdl.run(model, learner, initial=3, episodes=5, runs=50_000, seed=3)
        assert p_value(law, result.each_run["policy"]) > UNLIKELY


@pytest.mark.parametrize("initial", [1e-9, 4, 30])
@pytest.mark.parametrize(
    "start",
    [
        "A { a -> (3, 1); b -> (0, 1); c -> (1, 1) }",
        "A { s -> (1, 1); g -> B { s -> (0, 2); g -> A { l -> (4, 0); r -> (0, 3) } } }",
    ],
)
def test_blocks_with_many_breaks_have_the_exact_law(start, initial):
    model = game(start)
    found = gdl.run(model, LeapingActions, initial=initial, episodes=17, runs=100_000, seed=4).each_run["policy"]
    law = action_law(model, initial, 17)
    if initial < 1:  # the first choices are all but final, and Pearson's test needs more than a few cells
        mean = np.array(list(law.values())) @ np.array(list(law))
        assert found.mean(axis=0) == pytest.approx(mean, abs=0.008)
    else:
        assert p_value(law, found) > UNLIKELY


def test_a_leap_reports_indices_that_overflow():
    with pytest.raises(gdl.GdlError, match="overflow"):
        gdl.run(game(CHAIN_STORE.replace("3)", "1e307)")), LeapingActions, initial=1, episodes=10**4, runs=5, seed=1)


def test_only_a_job_above_the_default_size_leaps():
    def counts(learner, runs):
        return gdl.run(game(CHAIN_STORE), learner, runs=runs, seed=1).each_run["count"]

    assert (counts("a-cpr", 100) == counts(SteppingActions, 100)).all()
    assert (counts("a-cpr", 101) != counts(SteppingActions, 101)).any()


def test_leaps_do_not_depend_on_the_threads():
    each = {"episodes": 3e6, "runs": 5, "seed": 1}
    one, other = (gdl.run(game(SHAPES["chance"]), "a-cpr", jobs=jobs, **each).each_run for jobs in (1, 3))
    assert (one["weight"] == other["weight"]).all()


def test_strategies_drawn_in_groups_have_the_exact_law(monkeypatch):
    monkeypatch.setattr(strategies, "SMALL_MENUS", 0)
    monkeypatch.setattr("gdl.learning.episodes.urns.MOST_UNGROUPED", 2)
    monkeypatch.setattr("gdl.learning.episodes.urns.GROUP", 2)
    model = game(SHAPES["chance"])
    result = gdl.run(model, "s-cpr", initial=3, episodes=5, runs=50_000, seed=3)
    assert p_value(strategy_law(model, 3, 5), result.each_run["policy"]) > UNLIKELY


def test_the_test_of_a_law_can_fail():
    model = game(CHAIN_STORE)
    result = gdl.run(model, "a-cpr", initial=1, episodes=4, runs=50_000, seed=1)
    law = action_law(model, 1, 4)
    tilted = {policy: mass * (1 + policy[0] / 5) for policy, mass in law.items()}
    tilted = {policy: mass / sum(tilted.values()) for policy, mass in tilted.items()}
    assert p_value(tilted, result.each_run["policy"]) < UNLIKELY < p_value(law, result.each_run["policy"])


@pytest.mark.parametrize("shape", ["zeros and two own moves", "chance", "simultaneous"])
@pytest.mark.parametrize("learners", [(ActionCpr, SteppingActions), (StrategyCpr, SteppingStrategies)])
def test_long_leaps_agree_with_plain_stepping(learners, shape):
    # A high first index keeps the runs close together, so that a small bias shows.
    leaping, stepping = (
        gdl.run(game(SHAPES[shape]), learner, initial=500, episodes=20_000, runs=1000, seed=seed).each_run["count"]
        for seed, learner in enumerate(learners)
    )
    for one, other in zip(leaping.T, stepping.T, strict=True):
        assert stats.ks_2samp(one, other, method="asymp").pvalue > UNLIKELY


def test_a_very_long_run_counts_every_episode_and_finds_the_equilibrium_values():
    result = gdl.run(game(CHAIN_STORE), "a-cpr", episodes=1e10, runs=4, seed=1)
    counts = result.each_run["count"]
    assert (counts[:, :2].sum(axis=1) == 10**10).all()
    assert (counts[:, 2:].sum(axis=1) == counts[:, 1]).all()
    assert result.action_values.array == pytest.approx([2, 3, 1, 3], abs=1e-3)


@gdl.kernel
def draw_binomials(trials, weight, rest, runs, found):
    for number in range(len(runs)):
        found[number] = binomial(trials, weight, rest, runs[number])


@pytest.mark.parametrize(
    ("trials", "chance"), [(1, 0.3), (7, 0.9), (39, 0.5), (41, 0.5), (500, 0.05), (4 * 10**6, 1e-7), (4 * 10**6, 0.7)]
)
def test_binomial_draws(trials, chance):
    found = np.zeros(200_000, np.int64)
    draw_binomials.compiled(trials, chance, 1 - chance, new_runs(1, len(found)), found)
    law = stats.binom(trials, chance)
    tops = np.unique([*law.ppf([0.0005, *np.linspace(0.01, 0.99, 50), 0.9995]), trials])
    expected = np.diff(law.cdf(tops), prepend=0) * len(found)
    observed = np.bincount(np.searchsorted(tops, found), minlength=len(tops))
    assert stats.chisquare(observed, expected).pvalue > UNLIKELY


@settings(max_examples=40)
@given(games(forgetful=True, decisions=6))
def test_the_books_balance_in_any_game(model):
    """Plain Python, since each shape of game would be compiled anew."""
    each = {"shift": "auto", "episodes": 20, "runs": 1, "seed": 1, "debug": True}
    over_strategies, over_actions = (gdl.run(model, kind, **each) for kind in (LeapingStrategies, LeapingActions))
    assert over_strategies.each_run["count"].sum() == 20 * len(model.players)
    if model.node_infoset[0] >= 0:
        assert over_actions.counts.array[model.choices(0)].sum() >= 20
    payoffs, movers = model.payoffs[model.ends], model.infoset_player[model.choice_point]
    for result in over_strategies, over_actions:
        used, values = result.counts.array > 0, result.action_values.array
        assert (np.isnan(values) == ~used).all()
        assert (values >= payoffs.min(axis=0)[movers] - 1e-9)[used].all()
        assert (values <= payoffs.max(axis=0)[movers] + 1e-9)[used].all()


@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr"])
def test_the_unit_of_money_changes_nothing(learner):
    dear = "A { S -> (256, 640); C -> B { S -> (128, 128); C -> (384, 384) } }"
    one, other = (gdl.run(game(text), learner, episodes=5000, runs=20, seed=1) for text in (CHAIN_STORE, dear))
    assert one.policy.array == pytest.approx(other.policy.array)


def test_only_strategy_cpr_credits_a_player_who_never_moved():
    model = game("A { out -> (1e9, 5); in -> B { l -> (0, 1); r -> (0, 2) } }")
    over_actions, over_strategies = gdl.run(model, ["a-cpr", "s-cpr"], initial=1e-3, episodes=50, runs=200, seed=1)
    stayed_out = over_actions.each_run["count"][:, 1] == 0
    assert stayed_out.any()
    assert (over_actions.each_run["weight"][stayed_out, 2:] == 1e-3).all()
    assert (over_strategies.each_run["count"][:, 2:].sum(axis=1) == 50).all()


def test_values_survive_indices_that_stand_for_very_many_strategies():
    model = game("turn(1)\nnode turn(k) = if k > 70 then (1) else A { stop -> (k + 1); go -> turn(k + 1) }", "A")
    result = gdl.run(model, "s-cpr", episodes=100, runs=2, seed=1)
    assert result.action_values["A"]["stop"] == 2


def test_a_negative_payoff_is_refused_until_it_is_shifted():
    model = game("A { l -> (-3); r -> (1) }", "A")
    for options in {}, {"shift": 2}:
        with pytest.raises(gdl.GdlError, match=r"(?s)gets -3 after l.*shift=3"):
            gdl.run(model, "a-cpr", **options)
    result = gdl.run(model, "a-cpr", shift="auto", episodes=100, runs=20, seed=1)
    assert result.action_values["A"] == pytest.approx({"l": -3, "r": 1})
    assert result.each_run["weight"] == pytest.approx(5 + result.each_run["count"] * [1, 5])


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (SHAPES["simultaneous"], "perfect information"),
        ("A { l -> (1, 2); r -> (1, 3) }", "generic"),
        ("A { l -> (0, 2); r -> (1, 3) }", "above 0"),
        (CHAIN_STORE, None),
    ],
)
def test_one_line_says_when_the_theorem_does_not_apply(start, words):
    warnings = gdl.run(game(start), "a-cpr", episodes=1, runs=1).warnings
    assert [words in each.message and "does not apply" in each.message for each in warnings] == [True] * bool(words)


def test_too_many_strategies_are_refused_with_their_count():
    model = game("uniform { for c in 1..20 { card(c) -> A { l -> (1); r -> (2) } } }", "A")
    with pytest.raises(gdl.GdlError, match="1,048,576 reduced strategies"):
        gdl.run(model, "s-cpr")


def test_a_subclass_with_its_own_rule_does_not_leap_by_the_old_one():
    @attrs.frozen
    class Idle(LeapingActions):
        @staticmethod
        def update(actions, chosen, payoff, opt):
            actions[chosen].count += 1

    result = gdl.run(game(CHAIN_STORE), Idle, episodes=20, runs=1, seed=1, debug=True)
    assert result.policy.array.tolist() == [0.5] * 4


@pytest.mark.parametrize("learner", ["a-cpr", "s-cpr", "roth-erev"])
def test_the_shift_and_the_first_weights_are_reported(learner):
    result = gdl.run(game("A { l -> (-3, 2); r -> (1, 9) }"), learner, shift="auto", episodes=1, debug=True)
    assert (result.shift, result.initial) == ({"A": 4, "B": -1}, {"A": 5, "B": 8})
    assert "shift: A 4, B -1\n  initial: A 5, B 8" in repr(result)

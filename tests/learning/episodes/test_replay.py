import math
from collections import defaultdict

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

import gdl
from gdl.learning.episodes.replay import Replay
from gdl.model.plays import Plays
from gdl_reinforcement import Ewa, FictitiousPlay, RegretMatching
from tests.forgone import forgone_by_definition
from tests.random_games import games

CROSSED = """game
param tempt = 3
players A, B
start together A, B { c, d -> (0, tempt); c, c -> (2, 2); d, d -> (1, 1); d, c -> (tempt, 0) }"""


def plays_of(games, ends, seats, treatment=None, groups=1, **others):
    zeros, subjects = [0] * len(ends), [str(number) for number in range(np.max(seats) + 1)]
    rounds = 1 + np.arange(len(ends)) // groups
    by_play = {"treatment": treatment or zeros, "session": zeros, "round": rounds, "end": ends, "seats": seats}
    return Plays(games=tuple(games), subjects=subjects, **by_play, **others)


def random_plays(game, rounds=12):
    """Two groups a round, from two subjects for each role."""
    generator, roles = np.random.default_rng(1), range(len(game.players))
    seats = np.hstack([2 * role + generator.permuted([[0, 1]] * rounds, axis=1).reshape(-1, 1) for role in roles])
    return plays_of([game], generator.choice(game.ends, 2 * rounds), seats, groups=2)


def learner(name, **options):
    return gdl.learners()[name].learner(**options)


def logit(values, precision):
    weights = [math.exp(precision * (value - max(values))) for value in values]
    return [weight / sum(weights) for weight in weights]


def ewa(history, width, phi=0.8, rho=0.6, delta=0.3, precision=0.7, experience=2):
    attractions = [0.0] * width
    for chosen, paid in history:
        weighed = [0 if math.isnan(p) else (delta + (1 - delta) * (j == chosen)) * p for j, p in enumerate(paid)]
        attractions = [
            (phi * experience * a + w) / (rho * experience + 1) for a, w in zip(attractions, weighed, strict=True)
        ]
        experience = rho * experience + 1
    return logit(attractions, precision)


def means(history, width, discount):
    known = [[paid[j] for _, paid in history if not math.isnan(paid[j])] for j in range(width)]
    found = [np.average(each, weights=discount ** np.arange(len(each))[::-1]) if each else None for each in known]
    best = max((mean for mean in found if mean is not None), default=0)
    return [best if mean is None else mean for mean in found]


def best_reply(history, width):
    values = means(history, width, 1)
    best = [value > max(values) - 1e-9 for value in values]
    return [each / sum(best) for each in best]


def regret_matching(history, width):
    regrets = [max(0, np.nansum([paid[j] - paid[chosen] for chosen, paid in history])) for j in range(width)]
    return [regret / sum(regrets) if sum(regrets) > 1e-9 else 1 / width for regret in regrets]


def by_hand(plays, rule):
    """The probabilities at each move, from the subject's whole history at that set."""
    (game,), histories, found = plays.games, defaultdict(list), []
    for end, seats in zip(plays.end, plays.seats, strict=True):
        moves = []
        for node, paid in forgone_by_definition(game, end).items():
            infoset = game.node_infoset[node]
            chosen = next(place for place, child in enumerate(game.children(node)) if child in game.path(end))
            history = histories[seats[game.infoset_player[infoset]], infoset]
            found.append((chosen, rule(history, len(paid))))
            moves.append((history, chosen, paid))
        for history, chosen, paid in moves:
            history.append((chosen, paid))
    return found


RULES = {
    "ewa": (Ewa(phi=0.8, rho=0.6, delta=0.3, precision=0.7, experience=2), ewa),
    "logit": (FictitiousPlay(discount=0.7, precision=2), lambda history, width: logit(means(history, width, 0.7), 2)),
    "best reply": (FictitiousPlay(), best_reply),
    "regrets": (RegretMatching(), regret_matching),
}


@pytest.mark.parametrize("name", RULES)
@settings(max_examples=20, deadline=None, derandomize=True)
@given(game=games(forgetful=True, depth=3))
def test_the_rules_agree_with_their_definitions_on_random_games(name, game):
    (instance, rule), plays = RULES[name], random_plays(game)
    replay, expected = Replay(instance, plays), by_hand(plays, rule)
    assert np.exp(replay.log_probabilities(instance)) == pytest.approx([row[chosen] for chosen, row in expected])
    start, flat = replay.probabilities(instance)
    assert np.diff(start).tolist() == [len(row) for _, row in expected]
    assert flat == pytest.approx([each for _, row in expected for each in row])


@pytest.mark.parametrize("debug", [False, True])
def test_a_subject_keeps_one_memory_over_seats_and_treatments(debug):
    mild, strong = gdl.loads(CROSSED), gdl.loads(CROSSED, tempt=7)
    ends = [mild.node("c", "d"), strong.node("c", "c"), mild.node("d", "c")]
    plays = plays_of([mild, strong], ends, [[0, 1], [1, 0], [0, 1]], [0, 1, 0], symmetric=True)
    rule = Ewa(phi=1, rho=0, delta=1, precision=1)  # attractions are sums of payoffs
    replay = Replay(rule, plays, debug)
    # What d has paid more than c: 1 to both after the first round, and then 7 - 2 more.
    c_then, c_last = 1 / (1 + math.exp(1)), 1 / (1 + math.exp(6))
    assert np.exp(replay.log_probabilities(rule)) == pytest.approx([0.5, 0.5, c_then, c_then, 1 - c_last, c_last])
    assert replay.probabilities(rule)[1][-4:] == pytest.approx([c_last, 1 - c_last, 1 - c_last, c_last])


@pytest.mark.parametrize("name", ["a-cpr", "s-cpr"])
def test_options_may_change_the_first_memory_and_the_payoffs(name):
    game = gdl.loads(CROSSED)
    replay = Replay(learner(name), plays_of([game], [game.node("d", "c")] * 2, [[0, 1]] * 2))
    for initial, shift in (1, 0), (2, 0), (2, 5), (1, 0):
        expected = [0.5, 0.5, *((initial + paid + shift) / (2 * initial + paid + shift) for paid in (3, 0))]
        assert np.exp(replay.log_probabilities(learner(name, initial=initial, shift=shift))) == pytest.approx(expected)
    assert len(replay._compiled) == 1


def test_a_logit_choice_has_a_finite_logarithm_however_unlikely():
    game = gdl.loads("game\nplayers A\nstart A { low -> (0); high -> (1e6) }")
    rule, plays = Ewa(rho=0, phi=0, delta=1, precision=1), plays_of([game], [1, 1, 2], [[0]] * 3)
    assert Replay(rule, plays).log_probabilities(rule).tolist() == [math.log(0.5), -1e6, 0]
    assert Replay(FictitiousPlay(), plays).log_probabilities(FictitiousPlay())[1] == -math.inf


def test_weights_that_allow_no_choice_give_nan():
    game = gdl.loads("game\nplayers A\nstart A { low -> (-2); high -> (9) }")
    rule = learner("a-cpr", initial=1)
    assert np.isnan(Replay(rule, plays_of([game], [1, 2], [[0]] * 2)).log_probabilities(rule)).tolist() == [False, True]


@attrs.frozen
class Fading(gdl.ActionLearner):
    """Plays its first action less and less."""

    memory = {"unused": 0.0}
    run_memory = {"updates": 2.0}

    @staticmethod
    def choose(actions, run, opt):
        return int(gdl.uniform(run) * (run.played + run.updates) > 1)

    @staticmethod
    def probabilities(actions, into, opt, run):
        into[0] = 1 / (run.played + run.updates)
        into[1] = 1 - into[0]

    @staticmethod
    def update(actions, chosen, payoff, opt, run):
        run.updates += 1


def test_stated_probabilities_are_replayed_with_each_subjects_own_run():
    game = gdl.loads("game\nplayers A\nstart A { first -> (0); second -> (0) }")
    plays = plays_of([game], [1, 1, 1, 1], [[0], [0], [1], [0]])
    assert np.exp(Replay(Fading(), plays).log_probabilities(Fading())) == pytest.approx([1 / 2, 1 / 4, 1 / 4, 1 / 7])
    assert gdl.run(game, Fading, episodes=4, runs=2).policy.array == pytest.approx([0.1, 0.9])


@attrs.frozen
class Noisy(gdl.ActionLearner):
    @staticmethod
    def update(actions, chosen, payoff, opt, run):
        actions[chosen].weight += gdl.uniform(run)


@attrs.frozen
class Stubborn(Fading):
    @staticmethod
    def choose(actions, run, opt):
        return 0


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (learner("pak"), "does not state its probabilities"),
        (Stubborn(), "does not state its probabilities"),
        (Noisy(), "`update` draws random numbers"),
        (learner("s-cpr"), "shows only a part"),
        (learner("q-learning"), "no rule that learns by playing a game tree"),
    ],
)
def test_what_cannot_be_replayed_is_refused_with_the_cause(chain_store, rule, cause):
    with pytest.raises(gdl.GdlError, match=cause):
        Replay(rule, random_plays(chain_store))


def test_an_exception_is_blamed_on_the_rule(chain_store):
    @attrs.frozen
    class Careless(gdl.ActionLearner):
        @staticmethod
        def update(actions, chosen, payoff, opt):
            actions[chosen + 2].weight = 1

    with pytest.raises(gdl.GdlError, match="the rule raised IndexError"):
        Replay(Careless(), random_plays(chain_store)).log_probabilities(Careless())

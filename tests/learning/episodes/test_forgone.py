import math

import attrs
import numpy as np
import pytest
from hypothesis import given, settings

import gdl
from gdl.learning.episodes import forgone
from gdl.learning.episodes.action_loop import tree_of
from gdl.learning.episodes.rules import interpreted
from tests.forgone import forgone_by_definition
from tests.random_games import games

NAN = math.nan


def note(actions, chosen, payoff, opt, forgone):
    for position, action in enumerate(actions):
        action.told, action.chosen = forgone[position], position == chosen


@attrs.frozen
class Noting(gdl.ActionLearner):
    memory = {"weight": 1.0, "told": -99.0, "chosen": 0.0}
    update = staticmethod(note)


@attrs.frozen
class NotingStrategies(gdl.StrategyLearner):
    memory = Noting.memory
    update = staticmethod(note)


def prepared(game, room=forgone.ROOM):
    tree = tree_of(game, game.payoffs)
    kept = forgone.new_forgone(tree, forgone.moves_of(tree, game), room)
    at = interpreted(forgone.forgone_at)
    return lambda end, node: at(tree, kept, int(end), int(node), len(game.children(node))).tolist()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(games(forgetful=True))
def test_every_play_of_a_random_game_gets_what_the_definition_says(game):
    told = prepared(game, room=20)
    for end in [*game.ends, *game.ends[::-1]]:
        for node, expected in forgone_by_definition(game, end).items():
            assert told(end, node) == pytest.approx(expected, nan_ok=True)


RAIN = "chance {{ rain: {} -> ({}); dry: _ -> ({}) }}".format
TOSS = "chance {{ heads: 1/2 -> {}; tails: _ -> {} }}".format


@pytest.mark.parametrize(
    ("walk", "drive", "play", "expected"),
    [
        (RAIN("1/4", 0, 8), RAIN("1/4", 2, 6), ["rain"], [0, 2]),
        (RAIN("1/4", 0, 8), RAIN("1/2", 2, 6), ["rain"], [0, 4]),
        ("(1)", RAIN("1/4", 2, 6), [], [1, 5]),
        ("chance { 1/2 -> (0); _ -> (8) }", "chance { 1/2 -> (2); _ -> (6) }", [1], [0, 4]),
        (TOSS("(0)", "(8)"), TOSS(TOSS("(1)", "(2)"), "(9)"), ["heads"], [0, 1.5]),
        (TOSS(TOSS("(0)", "(3)"), "(8)"), TOSS(TOSS("(1)", "(2)"), "(9)"), ["heads", "tails"], [3, 2]),
        ("(1)", TOSS("(0)", "A { on -> (1); back -> (2) }"), [], [1, NAN]),
    ],
)
def test_a_lottery_is_kept_where_it_is_the_same_move(walk, drive, play, expected):
    game = gdl.loads(f"game\nplayers A\nstart A {{ walk -> {walk}; drive -> {drive} }}")
    assert prepared(game)(game.node("walk", *play), 0) == pytest.approx(expected, nan_ok=True)


def test_a_fixed_players_move_is_kept():
    text = "game\nplayers A, B\nstart together A, B { u, l -> (3, 0); u, r -> (0, 3); d, l -> (1, 2); d, r -> (2, 0) }"
    game = gdl.loads(text + "\npolicy even { B -> chance { 1/2 -> l; _ -> r } }").fix("even")
    assert prepared(game)(game.node("u", "r"), 0) == [0, 2]


def test_lotteries_that_nothing_shares_are_averaged_beforehand():
    lottery = "uniform {{ for k in 1..50 {{ {}(k) -> (k) }} }}".format
    game = gdl.loads(f"game\nplayers A\nstart A {{ a -> {lottery('x')}; b -> {lottery('y')} }}")
    moves = forgone.moves_of(tree_of(game, game.payoffs), game)
    assert (moves.move[1:] == forgone.SETTLED).all() and moves.worth[1, 0] == pytest.approx(25.5)


@pytest.mark.parametrize("debug", [False, True])
def test_a_rule_is_told_in_the_chain_store(chain_store, debug):
    told = gdl.run(chain_store, Noting, episodes=1, runs=40, seed=1, debug=debug).each_run["told"]
    assert {tuple(row) for row in np.nan_to_num(told, nan=-1)} == {(2, -1, -99, -99), (2, 1, 1, 3), (2, 3, 1, 3)}


@pytest.mark.parametrize("rule", [Noting, NotingStrategies])
def test_a_matrix_game_gives_the_others_column_and_row(rule):
    first, second = np.random.default_rng(1).integers(0, 99, (2, 9, 11))
    each = gdl.run(gdl.GameTree.from_arrays(first, second), rule, episodes=5, runs=40, seed=1).each_run
    for told, chosen in zip(each["told"], each["chosen"], strict=True):
        assert told.tolist() == [*first[:, chosen[9:].argmax()], *second[chosen[:9].argmax()]]


def test_strategies_are_told_of_sets_that_were_not_reached(chain_store):
    told = gdl.run(chain_store, NotingStrategies, episodes=1, runs=40, seed=1).each_run["told"]
    assert {tuple(row) for row in told} == {(2, 1, 5, 5), (2, 3, 5, 5), (2, 1, 1, 3), (2, 3, 1, 3)}


def test_strategies_are_refused_where_there_is_chance(examples):
    with pytest.raises(gdl.GdlError, match=r"(?s)L035.*has chance moves.*ActionLearner"):
        gdl.run(gdl.load(examples / "kuhn.game"), NotingStrategies)


def test_a_rule_cannot_change_them(chain_store):
    @attrs.frozen
    class Scribbler(gdl.ActionLearner):
        @staticmethod
        def update(actions, chosen, payoff, opt, forgone):
            forgone[chosen] = 0

    for debug in False, True:
        with pytest.raises(gdl.GdlError, match=r"forgone\[chosen\] = 0"):
            gdl.run(chain_store, Scribbler, episodes=1, runs=1, debug=debug)

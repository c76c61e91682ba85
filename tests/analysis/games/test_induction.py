import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl import analysis
from gdl.model.names import ListedNames
from tests import brute_force
from tests.random_games import games, policies


@given(games(hidden=False, decisions=6))
def test_no_player_gains_in_any_subgame(game):
    exact = game.exact()
    equilibrium = analysis.subgame_perfect(exact)
    for node in range(game.node_count):
        assert list(equilibrium.values[node]) == brute_force.value(exact, equilibrium.policy, node)
        assert not any(brute_force.gains(exact, equilibrium.policy, node))


@given(games(hidden=False, payoffs=st.sampled_from(["0.1", "0.2", "0.3", "-0.1", "0", "1/3", "1e9", "-1e9", "1e-9"])))
def test_an_exact_tie_is_never_missed(game):
    rounded, exact = analysis.subgame_perfect(game), analysis.subgame_perfect(game.exact())
    assert exact.unique or not rounded.unique


@pytest.mark.parametrize("unit", ["1e-300", "1e-12", "1", "1e12", "1e300"])
@pytest.mark.parametrize(("extra", "optimal"), [("0", [True, True]), ("1e-12", [False, True])])
def test_ties_do_not_depend_on_the_unit(unit, extra, optimal):
    game = gdl.loads(f"""game
        players A
        let u = {unit}
        start A {{ sure -> (0.3 * u); risk -> uniform {{ a -> (0.2 * u); b -> ((0.4 + {extra}) * u) }} }}""")
    assert list(analysis.subgame_perfect(game).optimal) == optimal


def test_a_large_payoff_elsewhere_makes_no_tie():
    game = gdl.loads("game\nplayers A\nstart A { ruin -> (-1e30); small -> (1e-30); more -> (2e-30) }")
    assert list(analysis.subgame_perfect(game).optimal) == [False, False, True]


def test_a_lottery_that_cancels_ties_with_zero():
    game = gdl.loads(
        "game\nplayers A\nstart A { no -> (0); yes -> uniform { a -> (1e9 + 0.1); b -> (0.2); c -> (-1e9 - 0.3) } }"
    )
    assert list(analysis.subgame_perfect(game).optimal) == [True, True]


def test_a_tie_off_the_path_is_not_unique_but_a_forced_move_is():
    text = "game\nplayers A, B\nstart A {{ out -> (5, 5); in -> B {{ {} }} }}"
    assert not analysis.subgame_perfect(gdl.loads(text.format("l -> (1, 0); r -> (2, 0)"))).unique
    assert analysis.subgame_perfect(gdl.loads(text.format("l -> (1, 0)"))).unique


@given(games(hidden=False), st.data())
def test_path_probabilities(game, data):
    policy, exact = data.draw(policies(game)), game.exact()
    equilibrium = analysis.subgame_perfect(exact)
    agreeing = equilibrium.policy * policy

    def follows(node):
        if game.node_infoset[node] == game.END:
            return 1
        return sum(p * follows(child) for child, p in brute_force.branches(exact, node, agreeing))

    assert list(analysis.path_probabilities(exact, equilibrium, policy)) == list(map(follows, game.infoset_node))
    assert analysis.spe_path_probability(game, equilibrium, [policy]) == pytest.approx([follows(0)])


def test_a_million_levels():
    depth = 10**6
    nodes = np.arange(2 * depth + 1)
    decides = (nodes % 2 == 0) & (nodes < 2 * depth)
    game = gdl.GameTree(
        players=("A",),
        points=ListedNames(range(depth)),
        labels=("stop", "go"),
        choice_start=nodes[::2],
        choice_label=nodes[:-1] % 2,
        infoset_player=np.zeros(depth),
        child_start=np.cumsum(np.append(1, 2 * decides)),
        node_infoset=np.where(decides, nodes // 2, gdl.GameTree.END),
        node_label=np.append(-1, nodes[:-1] % 2),
        node_probability=np.ones(len(nodes)),
        payoffs=(nodes * ~decides)[:, None],
    )
    equilibrium = analysis.subgame_perfect(game)
    assert equilibrium.values[0] == [2 * depth]
    assert analysis.spe_path_probability(game, equilibrium, equilibrium.policy) == 1
    # Stopping at level k, with chance 2^-(k+1), pays 2k + 1, which is 3 on average.
    assert analysis.nash_conv(game, game.uniform_policy()) == pytest.approx(2 * depth - 3, abs=1e-6)
    assert list(analysis.subgame_roots(game)[-3:]) == list(nodes[-3:])


def test_hidden_moves_are_refused(examples):
    with pytest.raises(gdl.GdlError, match="needs perfect information"):
        analysis.subgame_perfect(gdl.load(examples / "kuhn.game"))

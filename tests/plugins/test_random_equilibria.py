"""`equilibrium` on thousands of random games, confirmed from the definitions by code that shares nothing with it."""

import random
from collections import defaultdict
from fractions import Fraction

import attrs
import numpy as np
import pytest

import gdl
from gdl.model.names import ListedNames

END, CHANCE = gdl.GameTree.END, gdl.GameTree.CHANCE


def tree(players, describe):
    """`describe(history)` gives payoffs as a tuple, chance's probabilities as a list, or a dict for a decision."""
    histories, sets, child_start, infosets, labels, probabilities, payoffs = [()], {}, [], [], [-1], [1], []
    for history in histories:
        step = describe(history)
        child_start.append(len(histories))
        payoffs.append(step if isinstance(step, tuple) else (0,) * players)
        if isinstance(step, dict):
            infosets.append(sets.setdefault((step["mover"], step["width"], step["knows"]), len(sets)))
            branches = [1] * step["width"]
        else:
            infosets.append(END if isinstance(step, tuple) else CHANCE)
            branches = [] if isinstance(step, tuple) else step
        histories += [(*history, branch) for branch in range(len(branches))]
        labels += range(len(branches))
        probabilities += branches
    return gdl.GameTree(
        players=tuple("ABCDE"[:players]),
        points=ListedNames([f"set {number}" for number in range(len(sets))]),
        labels=tuple(map(str, range(max(labels) + 1))),
        choice_start=np.cumsum([0, *(width for _, width, _ in sets)]),
        choice_label=[action for _, width, _ in sets for action in range(width)],
        infoset_player=[mover for mover, _, _ in sets],
        child_start=[*child_start, len(histories)],
        node_infoset=infosets,
        node_label=labels,
        node_probability=np.array([Fraction(each) for each in probabilities]),
        payoffs=np.array([[Fraction(each) for each in row] for row in payoffs]),
    )


def hidden_moves(rng, players, payoff, depth):
    seen, widths = {(): [()] * players}, {}

    def describe(history):
        if len(history) == depth or (len(history) > 1 and rng.random() < 0.2):
            return tuple(payoff() for _ in range(players))
        mover, known = (CHANCE if rng.random() < 0.15 else movers[len(history)]), seen[history]
        if mover == CHANCE:
            weights = [rng.randint(1, 3), rng.randint(0, 3)]
            step, width = [Fraction(weight, sum(weights)) for weight in weights], 2
        else:
            mover = mover if rng.random() < 0.85 else rng.randrange(players)
            width = widths.setdefault((mover, known[mover]), rng.choice([2, 2, 2, 3]))
            step = {"mover": mover, "width": width, "knows": known[mover]}
        for branch in range(width):
            watchers = [player == mover or rng.random() < 0.2 for player in range(players)]
            seen[*history, branch] = [
                (*old, (mover, branch)) if w else old for old, w in zip(known, watchers, strict=True)
            ]
        return step

    movers = [level % players for level in range(depth)]
    return tree(players, describe)


def one_shot(widths, payoffs):
    def describe(history):
        mover = len(history)
        return tuple(payoffs(history)) if mover == len(widths) else {"mover": mover, "width": widths[mover], "knows": 0}

    return tree(len(widths), describe)


def symmetric(rng, players, payoff):
    """Half have private types, so that the symmetric game is no one-shot game."""
    table, width = defaultdict(payoff), rng.choice([2, 3]) if players < 4 else 2
    types = 2 if players == 2 and rng.random() < 0.5 else 1

    def describe(history):
        dealt, moves = history[:players], history[players:]
        if len(dealt) < players:
            return [Fraction(1, types)] * types
        if len(moves) < players:
            return {"mover": len(moves), "width": width, "knows": dealt[len(moves)]}
        pairs = list(zip(dealt, moves, strict=True))
        return tuple(table[own, *sorted(pairs)] for own in pairs)

    return tree(players, describe)


def random_game(seed, players=None):
    """An exact game."""
    rng = random.Random(seed)
    players, most = players or rng.randint(2, 4), rng.choice([1, 2, 4, 1000])
    unit, offset = Fraction(10) ** rng.randint(-9, 9), rng.choice([0, 0, -1, 1000])

    def payoff():
        return (rng.randint(0, most) + offset) * unit

    match rng.choice(["tree", "tree", "tree", "one shot", "symmetric"]):
        case "tree":
            return hidden_moves(rng, players, payoff, rng.choice([3, 4, 4, 5]))
        case "one shot":
            widths = [rng.randint(2, 7 - players) for _ in range(players)]
            return one_shot(widths, lambda _: [payoff() for _ in widths])
    return symmetric(rng, players, payoff)


def confirm(game, result, tolerance=1e-9):
    """Bayes' rule under tiny trembles gives the beliefs, and under them no change of plan pays at any set."""
    policy, beliefs = result.policy.array.tolist(), result.beliefs.array.tolist()
    orders, weights = result.tremble_orders.array.tolist(), result.tremble_weights.array.tolist()
    infoset, chance, payoffs = game.node_infoset.tolist(), game.node_probability.tolist(), game.payoffs.tolist()
    children = [game.children(node) for node in range(game.node_count)]
    choices = [game.choices(each) for each in range(len(game.points))]
    movers = game.infoset_player.tolist()

    # A node's probability is coefficient · ε^order, after some branches of chance that have probability 0.
    members, terms = defaultdict(list), {0: ((0, 0), 1)}
    for node in range(game.node_count):
        members[infoset[node]].append(node)
        (impossible, order), coefficient = terms[node]
        for position, child in enumerate(children[node]):
            if infoset[node] == CHANCE:
                terms[child] = (impossible + (not chance[child]), order), coefficient * (chance[child] or 1)
            elif policy[choice := choices[infoset[node]][position]]:
                terms[child] = (impossible, order), coefficient * policy[choice]
            else:
                assert orders[choice] >= 1 and weights[choice] > 0
                terms[child] = (impossible, order + orders[choice]), coefficient * weights[choice]

    def earned(player, weighted, free):
        """From those nodes on; with the player's best plan if `free`."""
        total, own = 0, defaultdict(list)
        while weighted:
            node, weight = weighted.pop()
            if infoset[node] == END:
                total += weight * payoffs[node][player]
            elif infoset[node] == CHANCE:
                weighted += [(child, weight * chance[child]) for child in children[node]]
            elif free and movers[infoset[node]] == player:
                own[infoset[node]].append((node, weight))
            else:
                branches = zip(children[node], choices[infoset[node]], strict=True)
                weighted += [(child, weight * policy[choice]) for child, choice in branches if policy[choice]]
        for each, nodes in own.items():
            actions = range(len(choices[each]))
            total += max(earned(player, [(children[n][action], w) for n, w in nodes], free) for action in actions)
        return total

    assert result.sequential
    paid = [[payoffs[end][player] for end in members[END]] for player in range(len(game.players))]
    slack = [tolerance * (max(own) - min(own) + 1e-5 * abs(own[0])) for own in paid]
    for each, player in enumerate(movers):
        probabilities = [policy[choice] for choice in choices[each]]
        assert abs(sum(probabilities) - 1) <= tolerance and all(p == 0 or p > 1e-9 for p in probabilities)
        lowest = min(terms[node][0] for node in members[each])
        limits = {node: terms[node][1] * (terms[node][0] == lowest) for node in members[each]}
        total = sum(limits.values())
        assert all(abs(beliefs[node] - limit / total) <= tolerance for node, limit in limits.items())
        believed = [(node, beliefs[node]) for node in members[each] if beliefs[node]]
        assert earned(player, believed.copy(), True) - earned(player, believed, False) <= slack[player]
    for player, value in enumerate(result.start_value):
        assert abs(earned(player, [(0, 1)], False) - value) <= slack[player]
        assert earned(player, [(0, 1)], True) - value <= slack[player]


@pytest.mark.parametrize("first", range(0, 4000, 1000))
def test_every_random_game_gets_a_sequential_equilibrium(first):
    for seed in range(first, first + 1000):
        game = random_game(seed).rounded()
        confirm(game, gdl.run(game, "equilibrium"))


def test_two_players_always_get_one_in_fractions():
    for seed in range(150):
        game = random_game(seed, players=2)
        result = gdl.run(game, "equilibrium", exact=True)
        assert all(isinstance(each, Fraction) for each in [*result.policy.array, *result.beliefs.array])
        confirm(game, result, tolerance=0)


def test_the_confirmation_can_fail():
    game = one_shot([2, 2], lambda moves: [moves[0] == moves[1], moves[0] != moves[1]]).rounded()
    result = gdl.run(game, "equilibrium")
    with pytest.raises(AssertionError):
        confirm(game, attrs.evolve(result, policy=gdl.ByChoice(game, [0.5, 0.5, 0.501, 0.499])))


@pytest.mark.parametrize("seed", [316, 332])  # their paths pass equilibria with probabilities of 8e-5 and 7e-7
def test_a_stray_probability_is_not_the_answer(seed):
    rng = random.Random(seed)
    most = rng.choice([2, 9, 1000])
    game = hidden_moves(rng, rng.randint(2, 4), lambda: rng.randint(0, most), rng.choice([6, 7])).rounded()
    result = gdl.run(game, "equilibrium")
    confirm(game, result)
    assert all(each == 0 or each > 1e-3 for each in result.policy.array)

"""The law of CPR after a few episodes, by following every history. It shares no code with the episode loop."""

from collections import Counter, defaultdict
from itertools import product
from math import prod

import numpy as np
from scipy import stats


def _plays(game, odds_of, node=0, moves=()):
    """Each end that can be reached from a node, with its probability and the (player, choice) pairs on the way."""
    infoset = game.node_infoset[node]
    if infoset == game.END:
        yield 1.0, node, moves
    for position, child in enumerate(game.children(node)):
        if infoset == game.CHANCE:
            odds, made = game.node_probability[child], moves
        else:
            choice = game.choices(infoset)[position]
            odds, made = odds_of(infoset, choice), (*moves, (game.infoset_player[infoset], choice))
        if odds:
            yield from ((odds * later, end, path) for later, end, path in _plays(game, odds_of, child, made))


def _evolve(first, successors, episodes):
    law = {tuple(first): 1.0}
    for _ in range(episodes):
        following = defaultdict(float)
        for indices, mass in law.items():
            for odds, credits in successors(indices):
                credited = list(indices)
                for item, payoff in credits:
                    credited[item] += payoff
                following[tuple(credited)] += mass * odds
        law = following
    return law


def _as_policies(game, law, by_choice):
    policies = defaultdict(float)
    for indices, mass in law.items():
        weights = by_choice(indices)
        policies[_key(weights / np.bincount(game.choice_point, weights)[game.choice_point])] += mass
    return policies


def _key(policy):
    return tuple(np.round(policy, 11).tolist())


def action_law(game, initial, episodes):
    """Policy → probability."""

    def successors(indices):
        def odds_of(infoset, choice):
            return indices[choice] / sum(indices[each] for each in game.choices(infoset))

        for odds, end, moves in _plays(game, odds_of):
            yield odds, [(choice, game.payoffs[end, player]) for player, choice in moves]

    return _as_policies(game, _evolve([initial] * len(game.choice_label), successors, episodes), np.array)


def strategy_law(game, initial, episodes):
    """Policy → probability, over full strategies: an action at every set, reachable or not."""
    own_sets = [np.flatnonzero(game.infoset_player == player) for player in range(len(game.players))]
    strategies = [(player, set(s)) for player, sets in enumerate(own_sets) for s in product(*map(game.choices, sets))]
    menus = [[n for n, (owner, _) in enumerate(strategies) if owner == player] for player in range(len(own_sets))]
    ends = {}
    for profile in product(*menus):
        chosen = set().union(*(strategies[number][1] for number in profile))
        ends[profile] = list(_plays(game, lambda _, choice, chosen=chosen: choice in chosen))

    def successors(indices):
        totals = prod(sum(indices[number] for number in menu) for menu in menus)
        for profile, reached in ends.items():
            drawn = prod(indices[number] for number in profile) / totals
            for odds, end, _ in reached:
                yield drawn * odds, zip(profile, game.payoffs[end], strict=True)

    # A strategy counts for a choice if it also makes the player's own earlier moves.
    plays = np.zeros((len(strategies), len(game.choice_label)))
    for _, _, moves in _plays(game, lambda *_: 1):
        for length, (player, choice) in enumerate(moves, 1):
            needed = {each for mover, each in moves[:length] if mover == player}
            plays[:, choice] = [needed <= choices for _, choices in strategies]
    return _as_policies(game, _evolve([initial] * len(strategies), successors, episodes), lambda x: x @ plays)


def p_value(law, policies):
    """Pearson's test of sampled policies against a law, with the rare ones pooled. An impossible one gives 0."""
    rows, times = np.unique(np.round(policies, 11), axis=0, return_counts=True)
    seen = Counter(dict(zip(map(_key, rows), times, strict=True)))
    if not seen.keys() <= law.keys():
        return 0.0
    common = [policy for policy, mass in law.items() if mass * len(policies) >= 20]
    observed, expected = [seen[policy] for policy in common], [law[policy] * len(policies) for policy in common]
    if len(common) < len(law):
        observed.append(len(policies) - sum(observed))
        expected.append(len(policies) - sum(expected))
    return stats.chisquare(observed, expected).pvalue

"""Small MDPs of every chain structure, and their long run by enumerating policies in fractions.

Specs are as in `models`. Nothing here uses gdl's analysis.
"""

from fractions import Fraction
from itertools import product

import attrs

import gdl
from tests.plugins.gdl_bellman.models import REWARDS, exact_mdp, gauss


def structured_spec(random):
    """Moves are often sure, or never lead back, so that periods and several recurrent classes are common."""
    states, rewards = random.randint(1, 4), random.choice(REWARDS)
    ends, onwards = random.choice([0, 0, 1]), random.choice([0, 0.5, 1])

    def action(state):
        weights = [random.choice([1, 1, 2, 3, 97]) for _ in range(random.choice([1, 1, 1, 2, 3]))]
        low = state if random.random() < onwards else 0
        targets = [random.randrange(low, states + ends) for _ in weights]
        return [
            (Fraction(weight, sum(weights)), target, Fraction(random.choice(rewards)))
            for weight, target in zip(weights, targets, strict=True)
        ]

    return [[action(state) for _ in range(random.choice([1, 2, 2, 3]))] for state in range(states)] + [[]] * ends


def averaged(spec, lotteries=()):
    """In fractions. `.rounded()` gives floats."""
    return attrs.evolve(exact_mdp(spec, 1, lotteries=lotteries), objective=gdl.Objective(average=True).with_fractions())


def matrix_of(chain):
    """A terminal state stays where it is."""
    moves = [[Fraction(0)] * len(chain) for _ in chain]
    for state, action in enumerate(chain):
        for p, target, _ in action or [(1, state, 0)]:
            moves[state][target] += p
    return moves


def recurrent_classes(moves):
    states = range(len(moves))
    reach = [{state} | {target for target in states if moves[state][target]} for state in states]
    for middle, state in product(states, states):
        if middle in reach[state]:
            reach[state] |= reach[middle]
    return {tuple(sorted(reach[s])) for s in states if all(s in reach[t] for t in reach[s])}


def long_run_mean(moves, pays):
    """P* r: by the balance equations in each recurrent class, and from there backwards."""
    means = {}
    for loop in recurrent_classes(moves):
        balance = [[moves[s][t] - (s == t) for s in loop] for t in loop[1:]]
        shares = gauss([[1] * len(loop), *balance], [1] + [0] * len(balance))
        means |= dict.fromkeys(loop, sum(share * pays[state] for share, state in zip(shares, loop, strict=True)))
    free = [state for state in range(len(moves)) if state not in means]
    known = [sum(moves[s][t] * mean for t, mean in means.items()) for s in free]
    means |= dict(zip(free, gauss([[(s == t) - moves[s][t] for t in free] for s in free], known), strict=True))
    return [means[state] for state in range(len(moves))]


def limiting_matrix(moves):
    states = range(len(moves))
    return list(zip(*(long_run_mean(moves, [int(s == t) for s in states]) for t in states), strict=True))


def _pays(chain):
    return [sum(p * reward for p, _, reward in action) for action in chain]


def gain_of(chain):
    return long_run_mean(matrix_of(chain), _pays(chain))


def bias_of(chain):
    """(I − P + P*)⁻¹ (r − g)."""
    moves, states = matrix_of(chain), range(len(chain))
    limit = limiting_matrix(moves)
    matrix = [[(s == t) - moves[s][t] + limit[s][t] for t in states] for s in states]
    return gauss(matrix, [pay - gain for pay, gain in zip(_pays(chain), gain_of(chain), strict=True)])


def chains_of(spec):
    return product(*(state or [[]] for state in spec))


def best_gain(spec):
    return [max(gains) for gains in zip(*map(gain_of, chains_of(spec)), strict=True)]


def best_bias(spec):
    gain = best_gain(spec)
    biases = [bias_of(chain) for chain in chains_of(spec) if gain_of(chain) == gain]
    return [max(each) for each in zip(*biases, strict=True)]

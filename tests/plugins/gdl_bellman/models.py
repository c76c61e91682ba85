"""MDPs for tests, and their values by enumerating policies in fractions.

A spec lists, for each state, its actions; each action is a list of (probability, next state, reward).
"""

import math
from fractions import Fraction
from functools import partial
from itertools import accumulate, product

import attrs
import numpy as np

import gdl
from gdl.model.names import ListedNames

REWARDS = [
    [0, 0, 1],
    [0, 0, -1],
    [-1, -2],
    [0, 1, -1],
    [0, 0, 1, -2, -3],
    ["1/10", "1/5", "3/10", "-3/10", 0],
    [7, -1000],
]


def random_spec(random, most_states=4):
    states, rewards = random.randint(1, most_states), random.choice(REWARDS)
    ends = random.choice([0, 1, 1, 1])

    def action():
        weights = [random.choice([1, 1, 2, 3, 997]) for _ in range(random.choice([1, 1, 2, 2, 3]))]
        shared = random.choice([None, random.choice(rewards)])
        return [
            (
                Fraction(weight, sum(weights)),
                random.randrange(states + ends),
                Fraction(random.choice(rewards) if shared is None else shared),
            )
            for weight in weights
        ]

    return [[action() for _ in range(random.randint(1, 3))] for _ in range(states)] + [[]] * ends


def exact_mdp(spec, discount, horizon=None, lotteries=(), final=None, **settings):
    actions = [action for state in spec for action in state] + list(lotteries)
    final = None if final is None else np.array([Fraction(value) for value in final], object)
    outcomes = [outcome for action in actions for outcome in action]
    return gdl.Mdp(
        points=ListedNames([f"s{state}" for state in range(len(spec))]),
        labels=tuple(f"a{action}" for action in range(max(map(len, spec)))),
        choice_start=[0, *accumulate(map(len, spec))],
        choice_label=[action for state in spec for action in range(len(state))],
        objective=gdl.Objective(discount=Fraction(discount), horizon=horizon, final_values=final),
        start_state=[0],
        start_probability=np.array([Fraction(1)], object),
        branch_start=[0, *accumulate(map(len, actions))],
        branch_target=[target for _, target, _ in outcomes],
        branch_probability=np.array([Fraction(p) for p, _, _ in outcomes], object),
        branch_reward=np.array([Fraction(reward) for _, _, reward in outcomes], object),
        **settings,
    )


def mdp_of(spec, discount, **settings):
    exact = exact_mdp(spec, discount, **settings)
    return attrs.evolve(
        exact,
        objective=exact.objective.rounded(),
        start_probability=[1.0],
        branch_probability=exact.branch_probability.astype(float),
        branch_reward=exact.branch_reward.astype(float),
        build_exact=partial(exact_mdp, spec, discount, **settings),
    )


def gauss(matrix, known):
    rows = [[*row, value] for row, value in zip(matrix, known, strict=True)]
    for column in range(len(rows)):
        pivot = next(at for at in range(column, len(rows)) if rows[at][column])
        rows[column], rows[pivot] = rows[pivot], rows[column]
        lead = rows[column] = [Fraction(entry) / rows[column][column] for entry in rows[column]]
        for at, row in enumerate(rows):
            if at != column and row[column]:
                rows[at] = [entry - row[column] * other for entry, other in zip(row, lead, strict=True)]
    return [row[-1] for row in rows]


def chain_values(chain, discount):
    """The value of each state, given its one action or none. An undefined total is NaN."""
    states = range(len(chain))
    moves = [[sum(p for p, t, _ in action if t == target) for target in states] for action in chain]
    pays = [sum(p * reward for p, _, reward in action) for action in chain]
    fixed = {}
    if discount == 1:
        reach = [{state} | {target for _, target, _ in chain[state]} for state in states]
        for middle, state in product(states, states):
            if middle in reach[state]:
                reach[state] |= reach[middle]
        for loop in {tuple(sorted(reach[s])) for s in states if all(s in reach[t] for t in reach[s])}:
            fate = 0
            if any(pays[state] for state in loop):
                balance = [[moves[s][t] - (s == t) for s in loop] for t in loop[1:]]
                shares = gauss([[1] * len(loop), *balance], [1] + [0] * len(balance))
                gain = sum(share * pays[state] for share, state in zip(shares, loop, strict=True))
                fate = math.copysign(math.inf, gain) if gain else math.nan
            for state in states:
                if state in loop or (fate != 0 and loop[0] in reach[state]):
                    fixed[state] = fixed.get(state, 0) + fate
    free = [state for state in states if state not in fixed]
    matrix = [[(s == t) - discount * moves[s][t] for t in free] for s in free]
    values = fixed | dict(zip(free, gauss(matrix, [pays[state] for state in free]), strict=True))
    return [values[state] for state in states]


def best_values(spec, discount):
    """The most that any policy earns in each state, or None if that is undefined somewhere."""
    every = [chain_values(chain, discount) for chain in product(*(state or [[]] for state in spec))]
    best = []
    for values in zip(*every, strict=True):
        if math.inf not in values and any(value != value for value in values):
            return None
        best.append(max(value for value in values if value == value))
    return best


def q_values(spec, discount, values):
    return [sum(p * (r + discount * values[t]) for p, t, r in action) for state in spec for action in state]


def following(spec, weights):
    weights, chain = iter(weights), []
    for state in spec:
        shares = [(Fraction(next(weights)), action) for action in state]
        chain.append([(share * p, t, r) for share, action in shares if share for p, t, r in action])
    return chain


def within(found, true, bound):
    """Whether each number is within the bound of the true one, in exact arithmetic."""
    return all(
        abs(Fraction(x) - y) <= bound if math.isfinite(x) and math.isfinite(y) else str(x) == str(y)
        for x, y in zip(found, true, strict=True)
    )


def random_shared(random):
    """A spec whose targets past the last state are lotteries, and those lotteries, each leading to earlier nodes."""
    spec = random_spec(random)
    actions, lotteries = [action for state in spec for action in state], []

    def redirected(action):
        nodes = len(spec) + len(lotteries)
        return [(p, random.choice([target, random.randrange(nodes)]), reward) for p, target, reward in action]

    for _ in range(random.randint(1, 4)):
        lotteries.append(redirected(random.choice(actions)))
    return [[redirected(action) for action in state] for state in spec], lotteries


def written_out(spec, lotteries):
    """The same model with every way through the lotteries as one outcome."""

    def ways(action):
        for p, target, reward in action:
            onwards = ways(lotteries[target - len(spec)]) if target >= len(spec) else [(1, target, 0)]
            yield from ((p * q, state, reward + more) for q, state, more in onwards)

    return [[list(ways(action)) for action in state] for state in spec]

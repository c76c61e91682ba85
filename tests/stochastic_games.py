"""Stochastic games from plain dicts, and their values by plain dense algebra that shares nothing with gdl."""

from fractions import Fraction
from itertools import product

import numpy as np

import gdl
from gdl.model.arrays import starts_of
from gdl.model.names import ListedNames


def make_game(players, states, discount, horizon=None, final=None, shared=(), exact=False, policies=None):
    """`states` is name → None if terminal, else `(moves, step)`.

    `moves` is player → actions. `step(*actions)` lists `(probability, rewards, target)`, and so does each of `shared`.
    A target is a state's name or a position in `shared`. Play starts in the first state.
    """
    number, labels = {name: i for i, name in enumerate(states)}, {}
    movers, owners, counts, choices, row_counts, rows = [], [], [], [], [], []
    for entry in states.values():
        moves, step = entry or ({}, None)
        movers.append(len(moves))
        for player, actions in moves.items():
            owners.append(players.index(player))
            counts.append(len(actions))
            choices += [labels.setdefault(str(action), len(labels)) for action in actions]
        own = [step(*actions) for actions in product(*moves.values())] if step else []
        row_counts.append(len(own))
        rows += own
    rows += shared
    branches = [branch for row in rows for branch in row]

    def numbers(values):
        return np.vectorize(Fraction, [object])(np.array(values, object)) if exact else np.array(values, float)

    return gdl.StochasticGame(
        players=tuple(players),
        states=ListedNames(list(states)),
        labels=tuple(labels),
        point_start=starts_of(movers),
        point_player=owners,
        choice_start=starts_of(counts),
        choice_label=choices,
        row_start=starts_of(row_counts),
        objective=gdl.Objective(
            discount=Fraction(discount) if exact else float(discount),
            horizon=horizon,
            final_values=None if final is None else numbers(final),
        ),
        start_state=[0],
        start_probability=numbers([1]),
        branch_start=starts_of([len(row) for row in rows]),
        branch_target=[number[to] if isinstance(to, str) else len(states) + to for _, _, to in branches],
        branch_probability=numbers([p for p, _, _ in branches]),
        branch_reward=numbers([paid for _, paid, _ in branches]).reshape(-1, len(players)),
        policies={name: np.array(policy, float) for name, policy in (policies or {}).items()},
    )


def dilemma(patience=0.9, **settings):
    paid = {"CC": (3, 3), "CD": (0, 5), "DC": (5, 0), "DD": (1, 1)}
    state = ({"Row": "CD", "Column": "CD"}, lambda a, b: [(1, paid[a + b], f"last({a}, {b})")])
    nan = float("nan")
    policies = {
        "grim": [1, 0, 1, 0] + [0, 1, 0, 1] * 3,
        "tit_for_tat": [1, 0, 1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 0, 1],
        "column_is_grim": [nan, nan, 1, 0] + [nan, nan, 0, 1] * 3,
    }
    states = {f"last({a}, {b})": state for a, b in paid}
    return make_game(["Row", "Column"], states, patience, policies=policies, **settings)


class RandomGame:
    """`tables[s]` is the movers, rewards [actions…, player] and transitions [actions…, state]; None if terminal."""

    def __init__(self, seed, states=4, players=2, actions=3, discount=0.9, *, zero_sum=False, ties=False,
                 movers=None, acyclic=False, horizon=None):  # fmt: skip
        random = np.random.default_rng(seed)
        self.players, self.discount, self.horizon, self.tables = players, discount, horizon, []

        def amounts(*shape):
            drawn = random.integers(0, 3, (*shape, players)) * 1.0 if ties else random.normal(size=(*shape, players))
            drawn[..., -1] -= drawn.sum(axis=-1) * zero_sum
            return drawn

        for state in range(states):
            count = random.integers(0, players + 1) if movers is None else movers
            who = random.permutation(players)[:count].tolist()
            shape = tuple(random.integers(1 if movers is None else actions, actions + 1) for _ in who)
            weights = random.random((*shape, states + 1)) * (np.arange(states + 1) > state if acyclic else 1)
            weights *= weights >= weights.max(axis=-1, keepdims=True) * (1 if ties else random.random())
            weights[..., -1] += 0.1 * (discount == 1 and not acyclic)
            self.tables.append((who, amounts(*shape), weights / weights.sum(axis=-1, keepdims=True)))
        self.tables.append(None)
        self.final = np.vstack([amounts(states), np.zeros(players)]) if horizon else None

        def entry(who, paid, moves):
            def step(*joint):
                return [(p, paid[joint], f"s{to}") for to, p in enumerate(moves[joint]) if p > 0]

            return {f"P{each}": range(count) for each, count in zip(who, moves.shape, strict=False)}, step

        entries = {f"s{state}": table and entry(*table) for state, table in enumerate(self.tables)}
        self.game = make_game([f"P{each}" for each in range(players)], entries, discount, horizon, self.final)

    def _backed_up(self, policy, values):
        """Under a policy by name: the values of a step, and those if each player in turn takes their best action."""
        own, best = np.zeros_like(values), np.zeros_like(values)
        for state, (who, paid, moves) in enumerate(self.tables[:-1]):
            returns = paid + self.discount * moves @ values
            mixes = [np.array(list(policy[f"P{each} at s{state}"].values()), float) for each in who]
            own[state] = best[state] = _averaged(returns, mixes)
            for axis, each in enumerate(who):
                others = mixes[:axis] + mixes[axis + 1 :]
                best[state, each] = _averaged(np.moveaxis(returns[..., each], axis, -1), others).max()
        return own, best

    def values(self, policy):
        """States × players, by one dense solve."""
        paid, moves = np.zeros((len(self.tables), self.players)), np.zeros((len(self.tables),) * 2)
        for state, (who, rewards, transitions) in enumerate(self.tables[:-1]):
            mixes = [np.array(list(policy[f"P{each} at s{state}"].values()), float) for each in who]
            paid[state], moves[state] = _averaged(rewards, mixes), _averaged(transitions, mixes)
        return np.linalg.solve(np.eye(len(moves)) - self.discount * moves, paid)

    def best_values(self, policy, sweeps=400):
        values = self.values(policy)
        for _ in range(sweeps):
            values = self._backed_up(policy, values)[1]
        return values

    def one_shot_gain(self, policy):
        """The most that anyone gains in any state by changing one action. It is 0 just at a perfect equilibrium."""
        own, best = self._backed_up(policy, self.values(policy))
        return (best - own).max()

    def staged_values_and_gain(self, policies):
        values, gain = self.final, 0
        for policy in reversed(policies):
            values, best = self._backed_up(policy, values)
            gain = max(gain, (best - values).max())
        return values, gain


def _averaged(table, mixes):
    for mix in mixes:
        table = np.tensordot(mix, table, 1)
    return table

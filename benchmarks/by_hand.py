"""Programs that each know one model, written as its users would without gdl."""

import math
from itertools import product

import numpy as np


def car_rental(cap: int = 20, discount: float = 0.9) -> np.ndarray:
    """The value of each pair of stocks, by policy iteration. The two lots are independent, which it uses."""

    def capped(most: int, mean: float) -> np.ndarray:
        below = [mean**k / math.factorial(k) * math.exp(-mean) for k in range(most)]
        return np.array([*below, 1 - sum(below)])

    def lot(requests: float, returns: float) -> tuple[np.ndarray, np.ndarray]:
        renting, returning = np.zeros((2, cap + 1, cap + 1))
        for cars in range(cap + 1):
            renting[cars, : cars + 1] = capped(cars, requests)[::-1]
            returning[cars, cars:] = capped(cap - cars, returns)
        stock = np.arange(cap + 1)
        return renting @ returning, 10 * (stock - renting @ stock)

    (first, first_income), (second, second_income) = lot(3, 3), lot(4, 2)
    day, income = np.kron(first, second), np.add.outer(first_income, second_income).ravel()
    a, b = np.divmod(np.arange(len(day))[:, None], cap + 1)
    moved = np.arange(-5, 6)
    morning = np.clip(a - moved, 0, cap) * (cap + 1) + np.clip(b + moved, 0, cap)
    reward = np.where((moved <= a) & (-moved <= b), income[morning] - 2 * abs(moved), -np.inf)
    states, policy = np.arange(len(day)), np.full(len(day), 5)
    while True:
        values = np.linalg.solve(np.eye(len(day)) - discount * day[morning[states, policy]], reward[states, policy])
        better = (reward + discount * (day @ values)[morning]).argmax(axis=1)
        if np.array_equal(better, policy):
            return values.reshape(cap + 1, cap + 1)
        policy = better


def savings(points: int):
    """The rewards and the sparse transition matrix of each feasible choice, as QuantEcon's `DiscreteDP` takes them."""
    from scipy import sparse, special

    rho, sigma = 0.9, 0.1
    gap = sigma / math.sqrt(1 - rho**2)
    shock, assets = (np.arange(7) - 3) * gap, np.linspace(0, 20, points)
    below = special.ndtr((shock[:-1] + gap / 2 - rho * shock[:, None]) / sigma)
    income_chain = np.diff(below, prepend=0, append=1)
    eaten = 1.03 * assets[:, None, None] + np.exp(shock)[:, None] - assets
    held, income, saved = np.nonzero(eaten > 0)
    columns = (7 * saved[:, None] + np.arange(7)).ravel()
    matrix = sparse.csr_array((income_chain[income].ravel(), columns, 7 * np.arange(len(saved) + 1)))
    return np.log(eaten[held, income, saved]), matrix


def first_price(top: int) -> tuple[list[int], list[tuple[float, float]]]:
    """Each node's information set (-1 for chance, -2 for an end) and the payoffs at the ends, for two bidders."""
    sets: dict[tuple[int, int], int] = {}
    nodes, payoffs = [-1] * (1 + top), []
    for mine, theirs in product(range(1, top + 1), repeat=2):
        nodes.append(sets.setdefault((0, mine), len(sets)))
        for bid in range(mine):
            nodes.append(sets.setdefault((1, theirs), len(sets)))
            for other in range(theirs):
                share = 1 if bid > other else 0 if bid < other else 0.5
                nodes.append(-2)
                payoffs.append((share * (mine - bid), (1 - share) * (theirs - other)))
    return nodes, payoffs

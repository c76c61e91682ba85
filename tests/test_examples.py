"""Every example's known answer, from theory or from a plain computation of its own."""

from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.stats import poisson

import gdl
from gdl.analysis import expected_payoffs, nash_conv, normal_form


@pytest.fixture
def example(request, examples):
    """Loads the example that the test is named for."""
    return lambda **params: gdl.load(examples / f"{request.node.name.removeprefix('test_')}.game", **params)


def fixed_point(update, size, sweeps=3000):
    values = [0.0] * size
    for _ in range(sweeps):
        values = [update(values, state) for state in range(size)]
    return values


def pure(game, choose):
    """A batch of one policy, which takes the action that `choose` gives for each set's name."""
    return np.array([[a == choose(name) for name in game.infosets for a in game.actions(name)]], float)


def pure_equilibria(game):
    """Each one's profile and payoffs, by trying every deviation."""
    form = normal_form(game)
    table = form.payoffs.reshape(*form.counts, -1)
    best = [table[..., p] >= table[..., p].max(axis=p, keepdims=True) - 1e-12 for p in range(len(game.players))]
    return {
        tuple(form.names(player)[own] for player, own in enumerate(cell)): tuple(table[tuple(cell)].round(9))
        for cell in np.argwhere(np.all(best, axis=0))
    }


def is_saddle(result, state, paid):
    """Whether Shapley's equation holds there: each player's mixture is sure of the state's value in that matrix."""
    rows, columns = (list(result.policy[f"{player} at {state}"].values()) for player in result.model.players)
    return [np.dot(rows, paid).min(), np.dot(paid, columns).max()] == pytest.approx([result.values[state][0]] * 2)


def states_taking(result, action):
    return [state for state, best in result.optimal_actions.items() if action in best]


def test_each_example_is_documented_tested_and_clean(examples):
    index = (examples / "README.md").read_text("utf-8")
    for path in examples.glob("*.game"):
        assert "\n# Known answer: " in path.read_text("utf-8"), path.name
        assert f"({path.name})" in index and f"test_{path.stem}" in globals(), path.name
        assert not gdl.lint(path), path.name


def test_absent_minded(example):
    game, onward = example(), np.linspace(0, 1, 31)
    values = expected_payoffs(game, np.column_stack([1 - onward, onward]))[:, 0]
    assert (onward[values.argmax()], values.max()) == pytest.approx((2 / 3, 4 / 3))


def test_alternating_offers(example):
    for pie, patience in (100, 0.9), (60, 0.5):
        ann, bob = gdl.run(example(pie=pie, patience=patience), "equilibrium").start_value
        # Each answer is within a piece of indifference, and those errors add up over the rounds.
        assert (ann, bob) == pytest.approx(np.array([1, patience]) * pie / (1 + patience), abs=1 / (1 - patience**2))


def test_admission(example):
    def gain(limit):
        weights = [Fraction(5, 6) ** n for n in range(limit + 1)]
        return sum(weight * (50 * (n < limit) - n) for n, weight in enumerate(weights)) / sum(weights) / 11

    limit, result = max(range(40), key=gain), gdl.run(example(), "bellman")
    assert (limit, round(float(gain(limit)), 5)) == (14, 4.12246)
    assert abs(Fraction(result.start_value[0]) - gain(limit)) <= result.error_bound < 1e-10
    assert states_taking(result, "admit") == [f"queue({n})" for n in range(limit)]


def test_auction(example):
    game = example()
    truthful = pure(game, lambda name: name.split(" after ")[1].replace("value", "bid"))
    assert nash_conv(game, truthful) == pytest.approx([0])
    assert expected_payoffs(game, truthful)[0] == pytest.approx([4 / 9, 4 / 9])


def test_bandit(example):
    @cache
    def value(left, arms):
        def pull(arm):
            (wins, losses), other = arms[arm], arms[1 - arm]
            won, lost = value(left - 1, ((wins + 1, losses), other)), value(left - 1, ((wins, losses + 1), other))
            return (wins * (1 + won) + losses * lost) / Fraction(wins + losses)

        return max(pull(0), pull(1)) if left else 0

    ten = value(10, ((1, 1), (1, 1)))
    assert gdl.run(example(pulls=2), "bellman", exact=True).start_value == [Fraction(13, 12)]
    assert gdl.run(example(), "bellman").start_value == pytest.approx([float(ten)])
    assert round(float(ten), 5) == 6.02179


def test_bargaining(example):
    assert gdl.run(example(), "backward-induction").start_value == [6, 2]


def test_battle_of_the_sexes(example):
    game, mixed = example(), np.array([[2, 1, 1, 2]]) / 3
    assert pure_equilibria(game) == {("ballet", "ballet"): (2, 1), ("boxing", "boxing"): (1, 2)}
    assert [*nash_conv(game, mixed), *expected_payoffs(game, mixed)[0]] == pytest.approx([0, 2 / 3, 2 / 3])


def test_beer_quiche(example):
    found = {sender: payoffs for (sender, _), payoffs in pure_equilibria(example()).items()}
    assert found == {"beer beer": (2.9, 0.9), "quiche quiche": (2.1, 0.9)}


def test_big_match(example):
    result = gdl.run(example(), "equilibrium", exact=True)
    assert (result.start_value, result.policy["Row at open"]["fix"]) == ([5, -5], Fraction(1, 11))


def test_car_rental(example):
    """The two lots are independent, so each has one matrix from morning to evening, and one income."""

    def capped(mean, most):
        return [*poisson.pmf(range(most), mean), poisson.sf(most - 1, mean)]

    def lot(requests, returns):
        moves, income = np.zeros((21, 21)), np.zeros(21)
        for cars in range(21):
            for rented, p in enumerate(capped(requests, cars)):
                moves[cars, cars - rented :] += p * np.array(capped(returns, 20 - cars + rented))
                income[cars] += 10 * rented * p
        return moves, income

    (first, first_income), (second, second_income) = lot(3, 3), lot(4, 2)
    a, b, moved = np.ogrid[:21, :21, -5:6]
    cost = np.where((moved <= a) & (-moved <= b), 2 * abs(moved), np.inf)
    values = np.zeros((21, 21))
    for _ in range(300):
        morning = first_income[:, None] + second_income + 0.9 * first @ values @ second.T
        values = (morning[np.clip(a - moved, 0, 20), np.clip(b + moved, 0, 20)] - cost).max(axis=2)
    result = gdl.run(example(), "bellman")
    assert [result.values[f"lots({a}, {b})"] for a, b in np.ndindex(21, 21)] == pytest.approx(values.ravel())
    assert round(values[0, 0], 3) == 421.414


def test_centipede(example):
    for rounds in 1, 6, 25:
        assert gdl.run(example(rounds=rounds), "backward-induction").start_value == [5, 2]


def test_chain_store(example):
    assert gdl.run(example(), "backward-induction").start_value == [3, 3]
    assert pure_equilibria(example()) == {("S", "S"): (2, 5), ("C", "C"): (3, 3)}


def test_chicken(example):
    game = example()
    assert sorted(pure_equilibria(game).values()) == [(2, 7), (7, 2)]
    mixed = gdl.run(game, "qre", precision=1e7)
    assert mixed.policy["Row"]["dare"] == pytest.approx(1 / 3) and mixed.start_value == pytest.approx([14 / 3] * 2)


def test_cliff(example):
    assert gdl.run(example(), "bellman").start_value == pytest.approx([-(1 + 11 + 1)])


def test_connect_four(example):
    @cache
    def value(mine, theirs, goal):
        """Discs are bits, in columns of four with the top one empty, so that no line wraps round."""
        cells = [((mine | theirs) >> 4 * x & 7) + 1 << 4 * x for x in range(4) if (mine | theirs) >> 4 * x & 7 < 7]
        lines = [sum(1 << start + k * step for k in range(goal)) for start in range(16) for step in (1, 3, 4, 5)]
        wins = any((mine | cell) & line == line for cell in cells for line in lines)
        return 1 if wins else max((-value(theirs, mine | cell, goal) for cell in cells), default=0)

    for goal, known in (3, 1), (4, 0):
        assert gdl.run(example(goal=goal), "backward-induction").start_value[0] == value(0, 0, goal) == known


def test_dyna_maze(example):
    assert gdl.run(example(), "bellman").start_value == pytest.approx([0.95**13])


def test_endless_dilemma(example):
    for patience in 0.49, 0.5, 0.9:
        result = gdl.run(example(patience=patience), "evaluate", policy="grim")
        assert result.subgame_perfect == (patience >= 0.5)
        assert result.start_value == pytest.approx([3 / (1 - patience)] * 2)


def test_environment1(example):
    result = gdl.run(example(), "bellman", exact=True)
    assert (result.values["A"], result.values["B"]) == (Fraction(2325, 38), Fraction(650, 7))
    assert states_taking(result, "X") == ["A", "B"]


def test_first_price(example):
    # Against these bids, 0 wins with probability 1/6 and 1 with 2/3.
    worth = (Fraction(1, 6) * 1 + Fraction(2, 3) * 1 + Fraction(2, 3) * 2) / 3
    assert gdl.run(example(top=3), "equilibrium", exact=True).start_value == [worth] * 2 == [Fraction(13, 18)] * 2


def test_gambler(example):
    for policy in {}, {"policy": "bold"}:
        assert gdl.run(example(), "bellman", **policy).start_value == pytest.approx([0.4], abs=1e-6)


def test_inventory(example):
    result = gdl.run(example(), "bellman", exact=True)
    assert (result.start_value, result.optimal_actions["stock(0)"]) == ([Fraction(67, 16)], ["order(3)"])


def test_job_search(example):
    wage = Fraction(263, 37)
    worth = sum(max(wage, offer) for offer in range(1, 11)) / Fraction(10) / Fraction("0.1")
    assert wage / Fraction("0.1") == 2 + Fraction("0.9") * worth
    result = gdl.run(example(), "bellman", exact=True)
    assert (result.start_value, states_taking(result, "accept")) == ([worth], ["offer(8)", "offer(9)", "offer(10)"])


def test_kuhn(example):
    game = example()
    # Kuhn's equilibrium in which One never opens the betting: the chance of a bet or call with each card.
    odds = {"One": [0, 0, 0], "One check bet": [0, 1 / 3, 1], "Two check": [1 / 3, 0, 1], "Two bet": [0, 1 / 3, 1]}
    policy = []
    for name in game.infosets:
        player, _, card, *moves = name.replace(",", "").split()
        bold = odds[" ".join([player, *moves])][int(card[5]) - 1]
        policy += [1 - bold, bold]
    assert nash_conv(game, np.array([policy])) == pytest.approx([0])
    assert expected_payoffs(game, np.array([policy]))[0, 0] == pytest.approx(-1 / 18)


def test_kuhn3(example):
    assert gdl.run(example(), "equilibrium").start_value[1] == pytest.approx(-1 / 48)


def test_leduc(example):
    game = example()
    assert len(game.infosets) == 936
    assert gdl.run(game, "cfr-plus", episodes=500).start_value[0] == pytest.approx(-0.0856, abs=2e-4)


def test_machine_replacement(example):
    def operate(values, wear):
        return -wear + 0.95 * (0.4 * values[min(wear + 1, 10)] + 0.6 * values[wear])

    values = fixed_point(lambda values, wear: max(operate(values, wear), operate(values, 0) - 20), 11)
    result = gdl.run(example(), "bellman")
    assert list(result.values.values()) == pytest.approx(values)
    assert (states_taking(result, "keep"), round(values[0], 4)) == ([f"wear({w})" for w in range(4)], -58.1922)


def test_maximisation_bias(example):
    assert gdl.run(example(), "bellman", exact=True).q_values["A"] == {"left": Fraction(-1, 10), "right": 0}


def test_monty_hall(example):
    game = example()
    switching = pure(game, lambda name: "switch" if "open" in name else "pick(1)")
    assert [*expected_payoffs(game, switching)[0], *nash_conv(game, switching)] == pytest.approx([2 / 3, 0])


def test_nim(example):
    for heaps in [1, 3, 5, 7], [1, 2, 4], [2, 2]:
        first = 1 if np.bitwise_xor.reduce(heaps) else -1
        assert gdl.run(example(heaps=heaps), "backward-induction", exact=True).start_value == [first, -first]


def test_pricing(example):
    prices = np.linspace(1.472927 - 0.0452054, 1.924981 + 0.0452054, 15)
    appeal = np.exp((2 - prices) / 0.25)
    profit = ((prices - 1) * appeal)[:, None] / (appeal[:, None] + appeal + 1)
    result = gdl.run(example(), "equilibrium")
    (taken,) = set(result.policy.array.reshape(-1, 15).argmax(axis=1))
    assert profit[:, taken].argmax() == taken and abs(prices[taken] - 1.472927) < 0.04
    assert result.start_value == pytest.approx([profit[taken, taken] / 0.05] * 2)


def test_public_goods(example):
    game = example()
    keeping, giving = pure(game, lambda _: "keep"), pure(game, lambda _: "give")
    assert nash_conv(game, keeping) == pytest.approx([0])
    assert expected_payoffs(game, np.vstack([keeping, giving])) == pytest.approx(np.array([[2] * 3, [3.2] * 3]))


def test_pursuit(example):
    result = gdl.run(example(), "equilibrium")

    def landing(hunter, hare):
        hunter, hare = hunter % 12, hare % 12
        return 0.95 * result.values[f"spot({hunter}, {hare})"][0] - 0.1 * (hare % 5 == 0 and hunter != hare)

    for hunter, hare in product(range(12), repeat=2):
        paid = [
            [0.8 * landing(hunter + a, hare + b) + 0.2 * landing(hunter, hare + b) for b in (-1, 0, 1)]
            for a in range(-2, 3)
        ]
        state = f"spot({hunter}, {hare})"
        assert result.values[state] == [1, -1] if hunter == hare else is_saddle(result, state, paid)
    assert round(result.start_value[0], 6) == 0.433844


def test_queue(example):
    def update(values, n):
        arrival = max(0.99 * values[n], 12 + 0.99 * values[n + 1] if n < 20 else -np.inf)
        return -n + 0.45 * arrival + 0.55 * 0.99 * values[max(n - 1, 0)]

    values, result = fixed_point(update, 21), gdl.run(example(), "bellman")
    assert list(result.values.values()) == pytest.approx(values)
    assert (states_taking(result, "admit"), round(values[0], 4)) == ([f"inside({n})" for n in range(3)], 325.9997)


def test_random_walk(example):
    values = gdl.run(example(), "bellman", policy="random", exact=True).values
    assert [values[f"at({i})"] for i in range(1, 6)] == [Fraction(i, 6) for i in range(1, 6)]


def test_recycling_robot(example):
    # high = 2 + 0.9 (0.8 high + 0.2 low), and low = 0.9 high.
    result = gdl.run(example(), "bellman", exact=True)
    assert dict(result.values) == {"high": Fraction(1000, 59), "low": Fraction(900, 59)}
    assert dict(result.optimal_actions) == {"high": ["search"], "low": ["recharge"]}


def test_repeated_dilemma(example):
    assert set(pure_equilibria(example()).values()) == {(2, 2)}


def test_reputation(example):
    result = gdl.run(example(), "equilibrium", exact=True)
    assert result.start_value[0] == Fraction(3, 20) and result.policy["Entrant[0]"]["in"] == 1
    assert result.policy["Monopolist after weak, in"]["fight"] == Fraction(1, 3)
    assert result.beliefs["Entrant[1] after in, fight"]["tough, in, fight"] == Fraction(1, 4)


def test_secretary(example):
    chance = Fraction(3, 10) * sum(Fraction(1, k) for k in range(3, 10))
    result = gdl.run(example(), "bellman", exact=True)
    assert result.start_value == [chance] == [Fraction(3349, 8400)]
    assert states_taking(result, "wait") == ["leader(1)", "leader(2)", "leader(3)"]


def test_slippery_grid(example):
    values = np.zeros((10, 10))
    for _ in range(500):
        walled = np.pad(values, 1, "edge")
        east, west, north, south = walled[2:, 1:-1], walled[:-2, 1:-1], walled[1:-1, 2:], walled[1:-1, :-2]
        moves = [*product([east, west], [north + south]), *product([north, south], [east + west])]
        values = -1 + 0.999 * np.max([0.8 * ahead + 0.1 * sideways for ahead, sideways in moves], axis=0)
        values[-1, -1] = 0
    assert gdl.run(example(), "bellman").start_value == pytest.approx([values[0, 0]], abs=1e-6)
    assert round(values[0, 0], 6) == -21.661177


def test_horse(example):
    game = example()
    assert gdl.run(game, "equilibrium").start_value == pytest.approx([1, 1, 1])
    down, across = (gdl.run(game, "evaluate", policy=name).extra for name in ("down", "across"))
    assert (down["nash"], down["perfect_bayesian"]) == (True, False)
    assert (across["nash"], across["perfect_bayesian"]) == (True, True)


def test_minimum_effort(example):
    payoffs = sorted(pure_equilibria(example()).values())
    assert payoffs == [pytest.approx([0.6 + effort / 10] * 3) for effort in range(1, 8)]


def test_soccer(example):
    result, steps = gdl.run(example(), "equilibrium"), [1j, -1j, 1, -1, 0]
    cells = [complex(x, y) for x in range(5) for y in range(4)]

    def name(spots, ball):
        return f"field({[[int(spot.real), int(spot.imag)] for spot in spots]}, {ball})"

    def worth(spots, ball, moves):
        for who, step in moves:
            there = spots[who] + step
            if who == ball and there in (5 + 1j, 5 + 2j, -1 + 1j, -1 + 2j):
                return np.sign(there.real)
            if there == spots[1 - who]:
                ball = 1 - who
            elif there in cells:
                spots = (there, spots[1]) if who == 0 else (spots[0], there)
        return 0.9 * values[name(spots, ball)][0]

    values = dict(result.values)
    for *spots, ball in product(cells, cells, (0, 1)):
        if spots[0] != spots[1]:
            both = [
                [worth(spots, ball, [(0, a), (1, b)]) + worth(spots, ball, [(1, b), (0, a)]) for b in steps]
                for a in steps
            ]
            assert is_saddle(result, name(spots, ball), np.divide(both, 2))
    assert round(values["field([[1, 2], [3, 1]], 0)"][0], 6) == 0.218484
    assert (result.policy.array % 1).any()


def test_stock_costs(example):
    def cost(stock, months):
        if not months:
            return Fraction(-3 * stock)

        def after(held):
            return sum(cost(held - min(d, held), months - 1) - 8 * min(d, held) for d in (0, 1, 1, 2)) / 4

        return min((4 + 2 * order if order else 0) + stock + order + after(stock + order) for order in range(4 - stock))

    assert gdl.run(example(), "bellman", exact=True).start_value == [cost(0, 3)] == [Fraction(-189, 32)]


def test_spence(example):
    game = example()
    assert gdl.run(game, "equilibrium").start_value == pytest.approx([(4 - 1) / 4 + 2 * 3 / 4, 0])
    workers = {profile[0] for profile in pure_equilibria(game)}
    assert workers == {"study work", "work work"}


def test_tic_tac_toe(example):
    game = example()
    assert (len(game.ends), gdl.run(game, "backward-induction").start_value) == (255_168, [0, 0])


def test_trust(example):
    assert gdl.run(example(), "backward-induction").start_value == [10, 10]

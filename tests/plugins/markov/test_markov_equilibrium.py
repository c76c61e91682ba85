from fractions import Fraction

import numpy as np
import pytest

import gdl
from gdl_equilibrium.markov import solving
from gdl_equilibrium.markov.homotopy import Homotopy
from gdl_equilibrium.markov.linear import _by_iterating
from gdl_equilibrium.markov.matrix_games import minimax
from gdl_equilibrium.markov.parts import Part
from tests.stochastic_games import RandomGame, dilemma, make_game

KINDS = {
    "any movers": {},
    "one player": {"players": 1},
    "two at once": {"movers": 2, "actions": 4, "states": 6},
    "three at once": {"players": 3, "movers": 3},
    "ties": {"ties": True, "players": 3, "states": 6},
    "turns": {"ties": True, "players": 3, "movers": 1, "states": 10},
    "patient": {"discount": 0.999},
    "myopic": {"discount": 0, "movers": 2},
    "undiscounted": {"discount": 1, "players": 3},
    "acyclic": {"acyclic": True, "discount": 1, "players": 3, "states": 8},
    "zero-sum": {"zero_sum": True, "movers": 2, "discount": 0.99},
    "zero-sum with ties": {"zero_sum": True, "ties": True, "discount": 1},
}


@pytest.mark.parametrize("kind", KINDS)
def test_separate_code_confirms_the_equilibria_of_random_games(kind):
    for seed in range(30):
        drawn = RandomGame(seed, **KINDS[kind])
        result = gdl.run(drawn.game, "equilibrium")
        assert drawn.one_shot_gain(result.policy) < 1e-10, seed
        assert result.values.array == pytest.approx(drawn.values(result.policy), abs=1e-9), seed


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (18, {"players": 4, "states": 12, "discount": 0.9999}),
        (57, {"zero_sum": True, "movers": 2, "states": 30, "actions": 5, "discount": 0.99999}),
    ],
)
def test_very_patient_players_with_many_ties(seed, settings):
    drawn = RandomGame(seed, ties=True, **settings)
    assert drawn.one_shot_gain(gdl.run(drawn.game, "equilibrium").policy) < 1e-8


@pytest.mark.parametrize("seed", range(10))
def test_with_a_horizon_each_stage_is_an_equilibrium(seed):
    drawn = RandomGame(seed, players=2 + seed % 2, horizon=3, zero_sum=seed % 4 == 0)
    result = gdl.run(drawn.game, "equilibrium")
    # The result shows only the states that can be reached by each stage, but its arrays hold them all.
    values, gain = drawn.staged_values_and_gain([gdl.ByChoice(drawn.game, v.array) for v in result.policy_by_stage])
    assert gain < 1e-12
    assert result.start_value == pytest.approx(values[0])
    assert list(result.values) == ["s0"]


@pytest.mark.parametrize("kind", ["two at once", "three at once", "turns", "undiscounted"])
def test_the_logit_path_alone_finds_them_too(kind, monkeypatch):
    monkeypatch.setattr(solving, "GENERAL_SWEEPS", ())
    monkeypatch.setattr(solving, "RESTARTS", 0)
    for seed in range(5):
        drawn = RandomGame(seed, **KINDS[kind])
        assert drawn.one_shot_gain(gdl.run(drawn.game, "equilibrium").policy) < 1e-10, seed


@pytest.mark.parametrize(("pie", "patience"), [(100, 0.9), (37, 0.8)])
def test_bargainers_who_mirror_each_other_need_no_logit_path(examples, monkeypatch, pie, patience):
    monkeypatch.setattr(solving, "Homotopy", lambda *_: pytest.fail("the slow method was needed"))
    ann, bob = gdl.run(
        gdl.load(examples / "alternating_offers.game", pie=pie, patience=patience), "equilibrium"
    ).start_value
    assert ann + bob == pytest.approx(pie)
    assert ann == pytest.approx(pie / (1 + patience), abs=1 / (1 - patience**2))


@pytest.mark.parametrize("second", [[-1, -2, -4], [3, 0, 1]])
def test_an_iterative_solve_has_each_players_side(second):
    matrix, sides = np.array([[1, -0.5, 0], [0, 1, -0.9], [-0.2, 0, 1]]), np.array([[1, 2, 4.0], second]).T
    assert matrix @ _by_iterating(matrix, sides, 1e-10) == pytest.approx(sides, abs=1e-8)


def test_eliminating_the_blocks_solves_with_the_true_jacobian():
    game = RandomGame(3, players=3, states=5).game
    part, _ = Part.of(game).within(np.arange(5), np.zeros((6, 3)))
    system = Homotopy(part, gdl.Context())._system
    size = part.choices + len(part.point_player) + 15 + 1
    position, last_row, side = np.random.default_rng(0).random((3, size))
    columns = [(system(position + step)[0] - system(position - step)[0]) / 2e-6 for step in 1e-6 * np.eye(size)]
    expected = np.linalg.solve(np.vstack([np.column_stack(columns), last_row]), side)
    assert system(position)[1](last_row, side[:, None])[:, 0] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_matrix_game_in_fractions_has_no_duality_gap(seed):
    random = np.random.default_rng(seed)
    paid = random.integers(-2, 3, random.integers(2, 7, 2)).astype(object) + Fraction(0)
    rows, columns = (np.zeros(size, object) for size in paid.shape)
    assert minimax(paid, rows, columns, 0)
    assert (rows @ paid).min() == (paid @ columns).max()
    assert (rows.sum(), columns.sum()) == (1, 1) and min(*rows, *columns) >= 0


def test_a_wrong_guess_is_never_given_as_an_answer(monkeypatch):
    game = dilemma()
    monkeypatch.setattr(solving.Solver, "policies", lambda _: [game.policies["tit_for_tat"]])
    with pytest.raises(gdl.GdlError, match="no equilibrium was found"):
        gdl.run(game, "equilibrium")


def irrational_game():
    """Its value v solves v = (1 + v/2) / (2 + v/2), so it is √17 / 2 − 3/2."""
    steps = {"ul": [(1, (1, -1), "s")], "dr": [(1, (1, -1), "end")]}
    moves = {"A": "ud", "B": "lr"}
    return make_game("AB", {"s": (moves, lambda a, b: steps.get(a + b, [(1, (0, 0), "end")])), "end": None}, 0.5)


def test_the_bound_of_a_zero_sum_game_holds_the_true_value():
    result = gdl.run(irrational_game(), "equilibrium")
    assert abs(result.values["s"][0] - (17**0.5 - 3) / 2) <= result.error_bound < 1e-12
    assert gdl.run(dilemma(), "equilibrium").error_bound is None


def test_exact_says_when_the_answer_is_not_in_fractions():
    with pytest.warns(gdl.GdlWarning, match="floating point"):
        assert gdl.run(irrational_game(), "equilibrium", exact=True).start_value[0] == pytest.approx(0.5615528128)


def test_a_constant_sum_is_as_good_as_zero():
    pennies = ({"B": "ht", "A": "ht"}, lambda b, a: [(1, (3, 0) if a + b == "hh" else (a == b, 3 - (a == b)), "s")])
    result = gdl.run(make_game("AB", {"s": pennies}, 0.9), "equilibrium")
    assert result.start_value == pytest.approx([7.5, 22.5]) and result.error_bound < 1e-11


@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_the_unit_of_money_does_not_matter(scale, shift):
    paid = {"hh": (3, 0), "ht": (0, 1), "th": (0, 2), "tt": (1, 0)}

    def step(a, b):
        return [(1, np.multiply(paid[a + b], scale) + shift, "s" if a == "h" else "t")]

    game = make_game("AB", dict.fromkeys("st", ({"A": "ht", "B": "ht"}, step)), 0.9)
    policy = gdl.run(game, "equilibrium").policy
    assert (policy["A at t"]["h"], policy["B at s"]["h"]) == pytest.approx((2 / 3, 1 / 4))


def test_endless_play_without_a_discount_is_refused():
    with pytest.raises(gdl.GdlError, match="go on for ever"):
        gdl.run(dilemma(1), "equilibrium")


def test_a_game_in_which_nobody_moves():
    game = dilemma().fix("grim")
    for learner, options in [("equilibrium", {}), ("evaluate", {"policy": "uniform"})]:
        for exact in False, True:
            assert gdl.run(game, learner, exact=exact, **options).start_value == pytest.approx([30, 30])


def test_progress_rises_and_ctrl_c_gives_no_answer():
    game, shares = RandomGame(0, movers=2).game, []
    gdl.run(game, "equilibrium", progress=shares.append)
    assert shares == sorted(shares) and len(set(shares)) > 3 and 0 <= shares[0] < shares[-1] <= 1

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gdl.run(game, "equilibrium", progress=interrupt)


def test_a_long_chain_of_states_that_return_to_themselves():
    """In each, matching pennies is played until Row wins, and there are 2 rounds on average."""
    text = """game
    players Row, Column
    start round(3000)
    state round(left) = if left == 0 then end else together Row, Column {
      for a in 0..1, b in 0..1 { a, b -> reward (-1, 1) then round(left - (a == b)) }
    }
    discount 0.9999
    """
    passing = 0.9999 / 2 / (1 - 0.9999 / 2)
    value = -(1 - passing**3000) / (1 - 0.9999)
    assert gdl.run(gdl.loads(text), "equilibrium").start_value == pytest.approx([value, -value], 1e-10)


GAMES_OF_BOTH_KINDS = {
    "take away": """start turn(7, A, B)
        RULE turn(n, me, you) = if n == 0 then (you: 1, me: 0) else me {
          for k in 1..min(n, 2) { k -> chance { 2/3 -> turn(n - k, you, me); _ -> turn(n - 1, you, me) } }
        }""",
    "inspection": """start day(3, 1)
        RULE day(n, checks) = if checks == 0 then (-n, n) else if n == 0 then (0, 0) else together A, B {
          check, cheat -> (1, -1)
          check, wait -> day(n - 1, checks - 1)
          rest, cheat -> reward (-1, 1) then day(n - 1, checks)
          rest, wait -> day(n - 1, checks)
        }""",
    "shrinking pie": """start offer(3, A, B)
        RULE offer(n, me, you) = if n == 0 then (0, 0) else me { for x in 0..n { x -> answer(n, x, you, me) } }
        RULE answer(n, x, me, you) = me { yes -> (me: x + 1/10, you: n - x); no -> offer(n - 1, me, you) }""",
}


@pytest.mark.parametrize("name", GAMES_OF_BOTH_KINDS)
def test_a_finite_game_has_one_value_with_state_and_with_node(name):
    tree, graph = (
        gdl.loads(f"game\nplayers A, B\n{GAMES_OF_BOTH_KINDS[name].replace('RULE', rule)}")
        for rule in ("node", "state")
    )
    value = gdl.run(tree, "equilibrium", exact=True).start_value
    assert gdl.run(graph, "equilibrium", exact=True).start_value == value
    assert gdl.run(graph, "equilibrium").start_value == pytest.approx(value)
    if name != "inspection":
        assert gdl.run(graph, "backward-induction", exact=True).start_value == value

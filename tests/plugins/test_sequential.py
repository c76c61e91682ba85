from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import gdl
from gdl.analysis import Trembles, assess
from gdl.learning.runner import plan
from gdl_equilibrium import paths, search
from gdl_equilibrium.finish import Profile
from tests.plugins.test_random_equilibria import confirm

HORSE = """game
players One, Two, Three
start One seen by Two {
  C -> Two hidden { c -> (1, 1, 1); d -> Three { L -> (4, 4, 0); R -> (0, 0, 1) } }
  D -> Three { L -> (3, 3, 2); R -> (0, 0, 0) }
}"""


def test_the_horse_goes_across():
    result = gdl.run(gdl.loads(HORSE), "equilibrium", exact=True)
    assert result.start_value == [1, 1, 1] and result.sequential
    assert result.policy["Three"]["R"] >= Fraction(3, 4) and result.beliefs["Three"]["D"] <= Fraction(1, 3)


def test_an_assessment_finds_the_threat_that_nash_equilibrium_misses():
    game = gdl.loads(HORSE).exact()
    down = {"One": "D", "Two after C": "c", "Three": "L"}
    assessment = assess(game, down)
    assert gdl.analysis.nash_conv(game, down) == 0
    assert dict(gdl.ByPoint(game, assessment.regrets)) == {"One": 0, "Two after C": 3, "Three": 0}
    assert dict(gdl.ByPoint(game, assessment.on_path)) == {"One": True, "Two after C": False, "Three": True}


@pytest.mark.parametrize(("order", "weight", "belief"), [(1, 1, Fraction(1, 2)), (1, 3, Fraction(3, 4)), (2, 9, 0)])
def test_trembles_decide_beliefs_off_the_path(order, weight, belief):
    game = gdl.loads(HORSE).exact()
    trembles = Trembles(np.ones(6, int), np.full(6, Fraction(1)))
    trembles.order[game.choice("One", "D")], trembles.weight[game.choice("One", "D")] = order, weight
    across = {"One": "C", "Two after C": "c", "Three": "R"}
    assert assess(game, across, trembles).beliefs["Three"] == {"D": belief, "C, d": 1 - belief}
    with pytest.raises(gdl.GdlError, match="order of at least 1"):
        assess(game, across, trembles._replace(order=np.zeros(6, int)))


def test_kuhn_in_fractions(examples):
    result = gdl.run(gdl.load(examples / "kuhn.game"), "equilibrium", exact=True)
    assert result.start_value == [Fraction(-1, 18), Fraction(1, 18)] and result.metrics["nash_conv"]["mean"] == 0
    assert result.policy["One after card(3)"]["bet"] == 3 * result.policy["One after card(1)"]["bet"]
    assert result.to_dict()["beliefs"]["One after card(1)"] == {"card(1), card(2)": "1/2", "card(1), card(3)": "1/2"}


def test_a_large_zero_sum_game_says_what_is_undetermined(examples):
    game = gdl.load(examples / "leduc.game")
    result = gdl.run(game, "equilibrium")
    assert result.start_value[0] == pytest.approx(-0.0856064241, abs=1e-9) and not result.sequential
    reach = gdl.analysis.reach_probabilities(game, result)
    assert list(result.undetermined) == [name for name, each in zip(game.points, reach, strict=True) if not each] != []


def test_a_game_of_hundreds_of_actions_is_sequential(examples):
    game = gdl.load(examples / "reputation.game", markets=5)
    confirm(game, gdl.run(game, "equilibrium"))


@pytest.mark.parametrize("shape", [(40, 40), (2, 30), (4, 4, 4, 4)])
def test_one_shot_games(shape):
    for seed in range(12):
        game = gdl.GameTree.from_arrays(*np.random.default_rng(seed).random((len(shape), *shape)))
        confirm(game, gdl.run(game, "equilibrium"))


@pytest.mark.parametrize("penalty", [1e6, 1e12, 1e18])
def test_a_huge_penalty_does_not_hide_the_other_payoffs(penalty):
    game = gdl.loads(
        "game\nplayers A, B\nstart A { ruin -> (-big, -big); play -> pennies }\nparam big = 1\n"
        "node pennies = together A, B { h, h -> (2, 0); h, t -> (0, 1); t, h -> (0, 2); t, t -> (1, 0) }",
        big=penalty,
    )
    assert gdl.run(game, "equilibrium").start_value == pytest.approx([2 / 3, 2 / 3])


def test_a_small_probability_that_is_needed_is_kept():
    game = gdl.GameTree.from_arrays([[1e9, 0], [0, 1]])
    assert gdl.run(game, "equilibrium").policy.array[0] == pytest.approx(1 / (1e9 + 1), rel=1e-6, abs=0)


def test_an_irrational_equilibrium_comes_in_floats():
    """The game of Nau, Gomez Canovas and Hansen (2004), section 4, has one equilibrium."""
    first = [[(3, 0, 2), (0, 2, 0)], [(0, 1, 0), (1, 0, 0)]]
    second = [[(1, 0, 0), (0, 1, 0)], [(0, 3, 0), (2, 0, 3)]]
    game = gdl.GameTree.from_arrays(*np.transpose([first, second], (3, 1, 2, 0)))
    with pytest.warns(gdl.GdlWarning, match="floating point"):
        result = gdl.run(game, "equilibrium", exact=True)
    assert result.policy.array[2] == pytest.approx((-13 + 601**0.5) / 24)


def test_a_wrong_candidate_is_never_the_answer(examples, monkeypatch):
    game = gdl.load(examples / "kuhn.game")
    monkeypatch.setattr(search, "finish", lambda *_: (Profile.of(game.uniform_policy()), True))
    with pytest.raises(gdl.GdlError, match="the nearest had a regret of"):
        gdl.run(game, "equilibrium", starts=1)


def test_it_reports_progress_and_hears_ctrl_c(examples):
    def progress(share):
        if share > 0.05:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gdl.run(gdl.load(examples / "kuhn.game"), "equilibrium", progress=progress)


def bordered(matrix):
    return lambda row, sides: np.linalg.solve(np.vstack([matrix, row]), sides)


@pytest.mark.parametrize(
    ("form", "faithful"), [(np.array, False), (np.array, True), (sparse.coo_array, True), (bordered, False)]
)
def test_a_path_is_followed_through_its_turns(form, faithful):
    def cubic(position):
        x, t = position
        return np.array([x**3 - 3 * x - t]), form(np.array([[3 * x**2 - 3, -1]]))

    found = []
    for point in paths.follow(cubic, np.array([-3.0, -18]), accuracy=1e-9, longest=1, faithful=faithful):
        found.append(point.position)
        if point.position[0] > 3:
            break
    x, t = np.transpose(found)
    assert x[-1] > 3 and (np.diff(x) > 0).all() and (np.diff(t) < 0).any()
    assert t == pytest.approx(x**3 - 3 * x, abs=1e-8)


def test_a_path_is_followed_past_a_corner():
    def corner(position):
        x, t = position
        return np.array([x - max(t - 1, 0)]), np.array([[1, -float(t > 1)]])

    assert any(point.position[1] > 2 for point in paths.follow(corner, np.zeros(2)))


@pytest.mark.parametrize("unit", [1e-310, 8e307])
def test_payoffs_at_the_ends_of_the_range_of_floats(unit):
    game = gdl.GameTree.from_arrays(unit * np.array([[2, -1], [-1, 1]]))
    assert gdl.run(game, "equilibrium").policy.array == pytest.approx([0.4, 0.6, 0.4, 0.6])


@pytest.mark.filterwarnings("ignore::gdl.GdlWarning")
def test_a_bare_run_solves_every_example_of_perfect_recall(examples):
    for path in examples.glob("*.game"):
        if "\ngame" in path.read_text("utf-8") and isinstance(game := gdl.load(path), gdl.GameTree):
            solvers = [name for name, learner, _ in plan(game, [], {}) if not learner.random]
            assert len(solvers) == gdl.properties.perfect_recall.holds(game), path.name
            if solvers == ["equilibrium"] and len(game.choice_label) <= 1000:
                confirm(game, gdl.run(game, "equilibrium"))


def test_of_equal_sums_it_takes_the_fairest():
    quantities = np.arange(7)[:, None]  # Cournot on a grid: (3, 5) and (5, 3) are equilibria too
    profits = quantities * (12 - quantities - quantities.T)
    assert gdl.run(gdl.GameTree.from_arrays(profits, profits.T), "equilibrium").start_value == [16, 16]


def test_equal_beliefs_print_in_their_order():
    game = gdl.GameTree.from_arrays([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    assert "0.333 after 0; 0.333 after 1; …" in repr(gdl.run(game, "equilibrium"))

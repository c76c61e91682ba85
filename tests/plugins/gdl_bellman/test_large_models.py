"""Models past the size at which kernels take over, judged by a linear program and by the work they take."""

import attrs
import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.sparse.linalg import spsolve

import gdl
from benchmarks import mdps
from gdl.analysis import Work, optimal_values
from gdl.analysis.mdps import solve
from gdl_bellman import lattices
from gdl_bellman.methods import Fastest


def ring(discount):
    steps = np.arange(600)[:, None, None] + np.array([[1], [2]])
    return mdps.assembled(steps % 600, np.array(1.0), np.random.default_rng(1).random((600, 2, 1)), discount)


def periodic(discount):
    random, following = np.random.default_rng(1), (np.arange(600)[:, None, None] // 200 + 1) % 3
    target = 200 * following + random.integers(0, 200, (600, 3, 4))
    return mdps.assembled(target, np.array(0.25), random.random((600, 3, 1)), discount)


def costly(discount):
    mdp = mdps.scattered(600, discount, 3, 3, ends=5)
    return attrs.evolve(mdp, branch_reward=mdp.outcome_reward - 0.9)


def lake(size, holes):
    """The slippery grid with holes, which pays 1 for reaching the goal."""
    goal = size * size - 1
    target = mdps.grid(size, 1.0).outcome_state.reshape(goal, 4, 3)
    is_hole = np.random.default_rng(size).random(goal + 1) < holes
    is_hole[[0, goal]] = False
    fate = np.where(is_hole[target], goal + 1, target)
    return mdps.assembled(fate, np.array([0.8, 0.1, 0.1]), 1.0 * (target == goal), 1.0, ends=2)


ENDLESS = {
    "random": lambda discount: mdps.scattered(600, discount, 3, 3),
    "deterministic": lambda discount: mdps.scattered(600, discount, 3, 1),
    "queue": lambda discount: mdps.queue(600, discount),
    "inventory": lambda discount: mdps.inventory(120, discount),
    "shuffled queue": lambda discount: mdps.shuffled(mdps.queue(600, discount)),
    "ring": ring,
    "periodic": periodic,
}
ENDING = {
    "grid": lambda discount: mdps.grid(24, discount),
    "acyclic": lambda discount: mdps.acyclic(600, discount),
    "costly": costly,
    "chain": lambda discount: mdps.stopping_chain(900, discount, prize=2),
    "shuffled chain": lambda discount: mdps.shuffled(mdps.stopping_chain(900, discount, prize=2)),
}
CASES = [(name, discount) for name in ENDLESS | ENDING for discount in (0.9, 0.999)] + [(name, 1.0) for name in ENDING]


def system(mdp):
    """A and r, such that Av ≥ r says that no choice improves on v."""
    shape = len(mdp.choice_label), len(mdp.states)
    moves = sparse.csr_array((mdp.outcome_probability, mdp.outcome_state, mdp.outcome_start), shape, copy=True)
    own = sparse.csr_array((np.ones(shape[0]), mdp.choice_point, np.arange(shape[0] + 1)), shape)
    rewards = np.add.reduceat(mdp.outcome_probability * mdp.outcome_reward, mdp.outcome_start[:-1])
    return (own - mdp.discount * moves)[:, ~mdp.is_terminal], rewards


def earned(mdp, result):
    matrix, rewards = system(mdp)
    taken = result.policy.array > 0
    return spsolve(matrix[taken], rewards[taken])


@pytest.mark.parametrize(("name", "discount"), CASES)
def test_against_a_linear_program(name, discount):
    mdp = (ENDLESS | ENDING)[name](discount)
    result, (matrix, rewards) = gdl.run(mdp, "bellman"), system(mdp)
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    least = optimize.linprog(np.ones(matrix.shape[1]), -matrix, -rewards, bounds=(None, None), options=tight).x
    values = result.values.array[~mdp.is_terminal]
    assert result.error_bound <= 1e-8 * abs(values).max()
    assert abs(values - least).max() <= result.error_bound + 1e-7  # the program has its own error
    assert abs(values - earned(mdp, result)).max() <= result.error_bound + 1e-9


@pytest.mark.parametrize(("size", "holes"), [(20, 0.1), (30, 0.2)])
def test_a_lake_on_which_play_can_linger_for_ages(size, holes, floats_only):
    result = gdl.run(mdp := lake(size, holes), "bellman")
    values = result.values.array[~mdp.is_terminal]
    assert result.error_bound <= 1e-6
    assert abs(values - earned(mdp, result)).max() <= result.error_bound + 1e-9
    # With no reward below 0, a discount can only lower the values.
    hasty = gdl.run(attrs.evolve(mdp, objective=gdl.Objective(discount=1 - 1e-8)), "bellman", tolerance=1e-5)
    assert (hasty.values.array - result.values.array).max() <= result.error_bound + hasty.error_bound


def test_threads_do_not_change_the_answer():
    mdp = mdps.scattered(5_000, 0.99)
    one, three = (gdl.run(mdp, "bellman", jobs=jobs) for jobs in (1, 3))
    assert np.array_equal(one.q_values.array, three.q_values.array)


def sweeps_taken(mdp):
    work = Work()
    solution = optimal_values(mdp, method=Fastest(), work=work)
    assert solution.meets_tolerance
    return work.touched / len(mdp.branch_target), solution


@pytest.mark.parametrize(
    ("make", "size", "sweeps"),
    [(mdps.scattered, 3_000, 12), (mdps.grid, 60, 40), (mdps.queue, 5_000, 40), (mdps.acyclic, 5_000, 4)],
)
def test_a_high_discount_takes_few_sweeps_however_the_states_are_numbered(make, size, sweeps, monkeypatch):
    monkeypatch.setattr(solve, "MODEST", 0)
    ordered, in_order = sweeps_taken(mdp := make(size, 0.9999))
    shuffled, at_random = sweeps_taken(mdps.shuffled(mdp))
    assert ordered <= sweeps and shuffled <= 1.5 * sweeps
    assert in_order.start_value == pytest.approx(at_random.start_value, rel=2e-8)


@pytest.mark.parametrize("arrange", [lambda mdp: mdp, mdps.shuffled])
@pytest.mark.parametrize("prize", [100, 2])
def test_a_stopping_chain_takes_linear_work(arrange, prize):
    (short, _), (long, solution) = (sweeps_taken(arrange(mdps.stopping_chain(n, 1.0, prize))) for n in (4_000, 40_000))
    assert long <= 1.5 * short
    # With a drift of 0.2, the walk takes 5 steps a state, less 10 for the wall.
    assert abs(solution.start_value - max(0, (prize - 5) * 40_000 + 10)) <= solution.error_bound
    assert solution.values.max() == pytest.approx(prize * 40_000 - 5)


def engine(miles):
    """Run an engine at a cost that grows with its mileage, or replace it."""
    driven = np.arange(miles)[:, None, None] * np.array([[1], [0]])
    cost = np.where(np.array([[True], [False]]), driven / miles, miles / 20)
    target = np.minimum(driven + np.arange(3), miles - 1)
    return mdps.averaged(mdps.assembled(target, np.array([0.35, 0.6, 0.05]), -cost, 1))


JOB_SEARCH = """mdp "Job search"
discount 0.99
start offer(0)
node draw = uniform { for w in 0..999 { wage(w) -> offer(w) } }
state offer(w) = choose { accept -> employed(w); reject -> reward 0.3 then draw }
state employed(w) = choose { work -> reward w / 1000 then chance { 0.05 -> draw; _ -> employed(w) } }
"""


@pytest.mark.parametrize(
    ("make", "sweeps"),
    [
        (lambda: mdps.inventory(400, 0.99), 6),
        (lambda: mdps.scattered(10_000, 0.99), 9),
        (lambda: gdl.loads(JOB_SEARCH), 100),
        (lambda: mdps.refill_inventory(5_000), 45),
        (lambda: mdps.two_queues(60), 750),
        (lambda: mdps.shuffled(mdps.lot_inventory(5_000)), 60),
        (lambda: engine(5_000), 300),
    ],
    ids=["dense rows", "random", "job search", "refilled", "two queues", "shuffled lots", "engine"],
)
def test_textbook_shapes_take_few_sweeps(make, sweeps):
    assert sweeps_taken(make())[0] <= sweeps


def test_sweeps_that_diverge_go_on_without_overrelaxation(monkeypatch):
    usual, expected = sweeps_taken(mdp := mdps.two_queues(60))
    monkeypatch.setattr(lattices, "OVERRELAXATION", 1.5)
    taken, solution = sweeps_taken(mdp)
    assert taken <= 3 * usual
    assert abs(solution.start_value - expected.start_value) <= solution.error_bound + expected.error_bound


@pytest.mark.parametrize("endless", [False, True])
def test_extrapolation_cancels_a_few_slow_modes(endless):
    modes = np.random.default_rng(0).normal(size=(2, 50))
    rates = np.array([0.9, -0.95]) ** np.arange(7)[:, None]
    sweeps = 3 + rates @ modes + endless * np.arange(7)[:, None]
    limit = gdl.analysis.extrapolation(np.diff(sweeps, axis=0), endless=endless) @ sweeps[1:]
    assert np.ptp(limit) < np.ptp(sweeps[-1]) / 100
    assert endless or abs(limit - 3).max() < abs(sweeps[-1] - 3).max() / 100


def test_a_very_long_shuffled_chain_takes_no_more_sweeps_than_a_short_one():
    sizes = 40_000, 600_000
    short, long = (sweeps_taken(mdps.shuffled(mdps.stopping_chain(n, 1.0)))[0] for n in sizes)
    assert long <= 1.5 * short

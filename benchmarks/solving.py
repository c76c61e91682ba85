"""`bellman` to a proven 1e-6, beside the fastest method of QuantEcon and mdpsolver that is as accurate, and Storm.

Some peer methods would need hours on some models, so each runs in a process that can be ended. The method
likeliest to win goes first, and has two minutes. The others are stopped once they can no longer win.
Making a peer's model is never timed. Our tolerance is a share of the start value, so it is set to come to 1e-6.
"""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean

import attrs
import numpy as np
from scipy import sparse

import gdl
from benchmarks import mdps
from benchmarks.harness import Row, capped, race, seconds

TOLERANCE = 1e-6
PATIENCE = 120
MODIFIED = "QuantEcon, modified policy iteration, k = {}"
HOWARD = "QuantEcon, policy iteration"
WORK = [
    ("random, 10⁵ states", mdps.scattered, 100_000, (0.9, 0.99, 0.9999)),
    ("random, 5×10⁵ states", mdps.scattered, 500_000, (0.99,)),
    ("slippery grid 300²", mdps.grid, 300, (0.9, 0.999, 0.9999)),
    ("slippery grid 1000²", mdps.grid, 1000, (0.999,)),
    ("inventory of 800, dense rows", mdps.inventory, 800, (0.9, 0.99, 0.9999)),
    ("queue of 2×10⁵", mdps.queue, 200_000, (0.9, 0.999)),
    ("acyclic, 2×10⁵ states", mdps.acyclic, 200_000, (0.9, 0.999)),
]
SHUFFLED = [
    ("random, 10⁵ states", mdps.scattered, 100_000, (0.99,)),
    ("slippery grid 300²", mdps.grid, 300, (0.9, 0.999)),
    ("inventory of 800, dense rows", mdps.inventory, 800, (0.99,)),
    ("queue of 2×10⁵", mdps.queue, 200_000, (0.9, 0.999)),
    ("acyclic, 2×10⁵ states", mdps.acyclic, 200_000, (0.999,)),
]
PRISM_GRID = """mdp
const int n = SIZE - 1;
formula done = x = n & y = n;
module walker
  x : [0..n]; y : [0..n];
  [] !done -> 0.8 : (x' = min(x + 1, n)) + 0.1 : (y' = min(y + 1, n)) + 0.1 : (y' = max(y - 1, 0));
  [] !done -> 0.8 : (y' = min(y + 1, n)) + 0.1 : (x' = min(x + 1, n)) + 0.1 : (x' = max(x - 1, 0));
  [] !done -> 0.8 : (x' = max(x - 1, 0)) + 0.1 : (y' = min(y + 1, n)) + 0.1 : (y' = max(y - 1, 0));
  [] !done -> 0.8 : (y' = max(y - 1, 0)) + 0.1 : (x' = min(x + 1, n)) + 0.1 : (x' = max(x - 1, 0));
  [] done -> true;
endmodule
rewards !done : 1; endrewards
label "done" = done;
"""
Solve = Callable[[], np.ndarray]


def peers(mdp: gdl.Mdp) -> dict[str, Solve]:
    rewards, moves, _, states, actions = mdp.to_quantecon(sparse=True)
    moves = sparse.csr_matrix(moves)
    moves.sum_duplicates()
    return quantecon(rewards, moves, mdp.discount, states, actions) | mdpsolver(rewards, moves, mdp.discount, states)


def quantecon(*model: object) -> dict[str, Solve]:
    from quantecon.markov import DiscreteDP

    problem = DiscreteDP(*model)

    def solve(method: str, k: int = 0) -> np.ndarray:
        # Its values are within half of epsilon.
        return problem.solve(method, epsilon=2 * TOLERANCE, max_iter=10**7, k=k).v

    problem.solve("mpi", max_iter=1, k=1)  # compile its loops
    return {MODIFIED.format(k): partial(solve, "mpi", k) for k in (20, 5, 100)} | {HOWARD: partial(solve, "pi")}


def mdpsolver(rewards: np.ndarray, moves: sparse.csr_matrix, discount: float, states: np.ndarray) -> dict[str, Solve]:
    """It starts a second solve from its last answer, so these must only be called through `aside`."""
    import mdpsolver

    cuts = np.flatnonzero(np.diff(states, prepend=-1, append=-1)).tolist()

    def by_state(rows: list[object]) -> list[list[object]]:
        return [rows[first:last] for first, last in pairwise(cuts)]

    def by_row(entries: np.ndarray) -> list[object]:
        flat = entries.tolist()
        return [flat[first:last] for first, last in pairwise(moves.indptr.tolist())]

    model = mdpsolver.model()
    model.mdp(
        discount=discount,
        rewards=by_state(rewards.tolist()),
        tranMatProbs=by_state(by_row(moves.data)),
        tranMatColumns=by_state(by_row(moves.indices)),
    )

    def solve(update: str) -> np.ndarray:
        model.solve(algorithm="mpi", update=update, tolerance=TOLERANCE, makeFinalCheck=False)
        return np.array(model.getValueVector())

    return {
        "mdpsolver, modified policy iteration": partial(solve, "standard"),
        "mdpsolver, Gauss–Seidel": partial(solve, "gs"),
    }


def aside(solve: Solve, ours: gdl.Result, limit: float) -> float:
    """The time of one solve in a copy of this process; infinite if it is late, or its answer is not ours."""
    try:
        took, off = capped(lambda: solve, 1.1 * limit + 0.1, read=lambda values: abs(values - ours.values.array).max())
    except EOFError:  # it ran out of memory
        return np.inf
    return took if off is not None and off <= TOLERANCE + ours.error_bound else np.inf


def to_tolerance(mdp: gdl.Mdp) -> Callable[[], gdl.Result]:
    (start,) = gdl.run(mdp, "bellman").start_value
    return partial(gdl.run, mdp, "bellman", tolerance=TOLERANCE / abs(start))


def memory(mdp: gdl.Mdp) -> str:
    """The model's arrays and the most that a solve adds to them, as a multiple of those arrays."""
    held = sum(array.nbytes for array in attrs.astuple(mdp, recurse=False) if isinstance(array, np.ndarray))
    tracemalloc.start()
    gdl.run(mdp, "bellman")
    peak = 1 + tracemalloc.get_traced_memory()[1] / held
    tracemalloc.stop()
    return f"peak memory {peak:.2f}× the model's {held / 1e6:.0f} MB" + (", **over 2×**" if peak >= 2 else "")


def discounted(title: str, mdp: gdl.Mdp, likeliest: str) -> Row:
    solve = to_tolerance(mdp)
    result = solve()
    assert result.error_bound <= TOLERANCE
    (ours,), methods, remark = race(solve, rounds=3, budget=3), peers(mdp), memory(mdp)
    times = {likeliest: aside(methods[likeliest], result, PATIENCE)}
    for name in methods:
        if name != likeliest:
            times[name] = aside(methods[name], result, min(PATIENCE, *times.values()))
    peer = min(times, key=times.__getitem__)
    theirs = times[peer]
    assert theirs < np.inf, f"no peer gave our answer for {title}"
    if peer.startswith("QuantEcon"):
        ours, theirs = map(min, (ours, theirs), race(solve, methods[peer], budget=3))
    else:
        theirs = min(theirs, aside(methods[peer], result, theirs))
    return Row(f"{title}, discount {mdp.discount}", peer, ours, theirs, 2, remark)


def total_cost(size: int) -> Row:
    import stormpy

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "grid.nm")).write_text(PRISM_GRID.replace("SIZE", str(size)))
        program = stormpy.parse_prism_program(str(path))
    questions = stormpy.parse_properties('Rmin=? [F "done"]', program)
    model, found = stormpy.build_model(program, questions), []
    # Storm's own defaults. Left to itself, stormpy would ask for a sound method.
    check = partial(stormpy.model_checking, model, questions[0], environment=stormpy.Environment())
    theirs = seconds(lambda: found.append(check()))
    solve = to_tolerance(mdps.grid(size, 1.0))
    result = solve()
    off = abs(found[0].get_value(model.initial_states[0]) + result.start_value[0])
    assert result.error_bound <= TOLERANCE and off < -1e-3 * result.start_value[0]
    remark = f"Storm proves no bound, and is off by {off:.1g}"
    return Row(f"slippery grid {size}², discount 1", "Storm, default solve", *race(solve), theirs, 2, remark)


def stopping(length: int, arrange: Callable[[gdl.Mdp], gdl.Mdp], title: str) -> Row:
    """The walk needs 5 steps a state, less 10 in all for the wall at the start."""
    short, long = (partial(gdl.run, arrange(mdps.stopping_chain(n, 1.0)), "bellman") for n in (length // 5, length))
    result = long()
    assert abs(result.start_value[0] - (95 * length + 10)) <= result.error_bound < 1
    ours, fifth = race(long, short, rounds=3)
    return Row(
        f"{title} of {length:,} states, discount 1",
        "one a fifth as long, scaled up",
        ours,
        5 * fifth,
        0.7,
        "linear is 1",
    )


def first_peer(make: Callable[..., gdl.Mdp]) -> str:
    return HOWARD if make is mdps.queue else MODIFIED.format(20)


def rows() -> Iterator[Row]:
    done = []
    for title, make, size, discounts in WORK:
        for discount in discounts:
            done.append(discounted(title, make(size, discount), first_peer(make)))
            yield done[-1]
    ours, theirs = geometric_mean(row.ours for row in done), geometric_mean(row.theirs for row in done)
    yield Row("geometric mean of those", "the fastest peer of each", ours, theirs, 4)
    for title, make, size, discounts in SHUFFLED:
        for discount in discounts:
            yield discounted(f"{title}, shuffled", mdps.shuffled(make(size, discount)), first_peer(make))
    yield total_cost(1000)
    yield stopping(500_000, lambda mdp: mdp, "stopping chain")
    yield stopping(500_000, mdps.shuffled, "shuffled stopping chain")

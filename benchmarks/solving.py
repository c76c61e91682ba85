"""`bellman` to a proven 1e-6, beside the fastest method of QuantEcon and mdpsolver that is as accurate, and Storm."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean

import attrs
import numpy as np
from scipy import sparse

import gdl
from benchmarks import mdps
from benchmarks.harness import Row, peak_megabytes, race, seconds

TOLERANCE = 1e-6
WORK = [
    ("random, 10⁵ states", "scattered", 100_000, (0.9, 0.99, 0.9999)),
    ("random, 5×10⁵ states", "scattered", 500_000, (0.99,)),
    ("slippery grid 300²", "grid", 300, (0.9, 0.999, 0.9999)),
    ("slippery grid 1000²", "grid", 1000, (0.999,)),
    ("inventory of 800, dense rows", "inventory", 800, (0.99, 0.9999)),
    ("queue of 2×10⁵", "queue", 200_000, (0.9, 0.999)),
    ("acyclic, 2×10⁵ states", "acyclic", 200_000, (0.999,)),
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


def peer_arrays(mdp: gdl.Mdp) -> tuple[np.ndarray, sparse.csr_matrix, np.ndarray, np.ndarray]:
    """QuantEcon's sparse layout: rewards, transitions, and each row's state and action."""
    rewards, moves, _, states, actions = mdp.to_quantecon(sparse=True)
    moves = sparse.csr_matrix(moves)
    moves.sum_duplicates()
    return rewards, moves, states, actions


def quantecon(mdp: gdl.Mdp, method: str, **settings: int) -> Solve:
    from quantecon.markov import DiscreteDP

    rewards, moves, states, actions = peer_arrays(mdp)
    problem = DiscreteDP(rewards, moves, mdp.discount, states, actions)
    # Its values are within half of epsilon.
    return lambda: problem.solve(method, epsilon=2 * TOLERANCE, max_iter=10**7, **settings).v


def mdpsolver(mdp: gdl.Mdp, **settings: str) -> Solve:
    import mdpsolver

    rewards, moves, states, _ = peer_arrays(mdp)
    cuts = np.flatnonzero(np.diff(states, prepend=-1, append=-1)).tolist()

    def by_state(rows: list[object]) -> list[list[object]]:
        return [rows[first:last] for first, last in pairwise(cuts)]

    def by_row(entries: np.ndarray) -> list[object]:
        flat = entries.tolist()
        return [flat[first:last] for first, last in pairwise(moves.indptr.tolist())]

    model = mdpsolver.model()
    model.mdp(
        discount=mdp.discount,
        rewards=by_state(rewards.tolist()),
        tranMatProbs=by_state(by_row(moves.data)),
        tranMatColumns=by_state(by_row(moves.indices)),
    )

    def solve() -> np.ndarray:
        model.solve(tolerance=TOLERANCE, makeFinalCheck=False, **settings)
        return np.array(model.getValueVector())

    return solve


PEERS: dict[str, Callable[[gdl.Mdp], Solve]] = {
    "QuantEcon, modified policy iteration, k = 20": partial(quantecon, method="mpi", k=20),
    "QuantEcon, modified policy iteration, k = 5": partial(quantecon, method="mpi", k=5),
    "QuantEcon, modified policy iteration, k = 100": partial(quantecon, method="mpi", k=100),
    "QuantEcon, policy iteration": partial(quantecon, method="pi"),
    "mdpsolver, modified policy iteration": partial(mdpsolver, algorithm="mpi"),
    "mdpsolver, Gauss–Seidel": partial(mdpsolver, algorithm="mpi", update="gs"),
}


def _try_peer(name: str, family: str, size: int, discount: float, line: Connection) -> None:
    make = getattr(mdps, family)
    PEERS[name](make(20, discount))()
    solve, found = PEERS[name](make(size, discount)), []
    line.send("ready")
    line.send((seconds(lambda: found.append(solve())), found[0]))


def fastest_peer(family: str, size: int, discount: float, ours: gdl.Result) -> tuple[str, float]:
    """Each tries once, in a process that is ended when it can no longer win: some would need hours."""
    winner, best, context = "", 600.0, multiprocessing.get_context("spawn")
    for name in PEERS:
        line, far_end = context.Pipe(duplex=False)
        trial = context.Process(target=_try_peer, args=(name, family, size, discount, far_end))
        trial.start()
        far_end.close()
        with suppress(EOFError):  # it ran out of memory
            line.recv()
            if line.poll(best + 0.2):
                took, values = line.recv()
                if took < best and abs(values - ours.values.array).max() <= TOLERANCE + ours.error_bound:
                    winner, best = name, took
        trial.kill()
        trial.join()
    return winner, best


def memory(family: str, size: int, discount: float) -> str:
    """The model's arrays and all that the solve adds to them, as a multiple of those arrays."""
    setup = f"""
import gdl
from benchmarks.mdps import {family} as make
gdl.run(make({min(size, 3000 if family != "grid" else 100)} // 2, {discount}), "bellman")
mdp = make({size}, {discount})
open("/proc/self/clear_refs", "w").write("5")  # forget the peak so far
"""
    added = peak_megabytes(setup + "gdl.run(mdp, 'bellman')") - peak_megabytes(setup)
    arrays = attrs.astuple(getattr(mdps, family)(size, discount), recurse=False)
    held = sum(array.nbytes for array in arrays if isinstance(array, np.ndarray)) / 1e6
    return f"peak memory {1 + added / held:.2f}× the model's {held:.0f} MB"


def discounted(title: str, family: str, size: int, discount: float) -> Row:
    mdp = getattr(mdps, family)(size, discount)
    solve = partial(gdl.run, mdp, "bellman")
    result = solve()
    assert result.error_bound <= TOLERANCE
    peer, theirs = fastest_peer(family, size, discount, result)
    # mdpsolver starts a second solve from its last answer, so only its first counts.
    if theirs < 5 and peer.startswith("QuantEcon"):
        ours, again = race(solve, PEERS[peer](mdp))
        theirs = min(theirs, again)
    else:
        (ours,) = race(solve)
    return Row(f"{title}, discount {discount}", peer, ours, theirs, 2, memory(family, size, discount))


def total_cost(size: int) -> Row:
    import stormpy

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "grid.nm")).write_text(PRISM_GRID.replace("SIZE", str(size)))
        program = stormpy.parse_prism_program(str(path))
    questions = stormpy.parse_properties('Rmin=? [F "done"]', program)
    model, found = stormpy.build_model(program, questions), []
    theirs = seconds(lambda: found.append(stormpy.model_checking(model, questions[0])))
    solve = partial(gdl.run, mdps.grid(size, 1.0), "bellman")
    result = solve()
    off = abs(found[0].at(model.initial_states[0]) + result.start_value[0])
    assert result.error_bound <= TOLERANCE and off < -1e-3 * result.start_value[0]
    remark = f"Storm proves no bound, and is off by {off:.1g}"
    return Row(f"slippery grid {size}², discount 1", "Storm, default solve", *race(solve), theirs, 2, remark)


def rows() -> Iterator[Row]:
    done = []
    for title, family, size, discounts in WORK:
        for discount in discounts:
            done.append(discounted(title, family, size, discount))
            yield done[-1]
    ours, theirs = geometric_mean(row.ours for row in done), geometric_mean(row.theirs for row in done)
    yield Row("geometric mean of those", "the fastest peer of each", ours, theirs, 4)
    yield total_cost(1000)

"""`bellman` under `average`, to a proven 1e-6 of the gain, beside Storm and relative value iteration in SciPy.

Each peer runs in a process that is ended after `PATIENCE` times our own time, or a second if that is more. A peer that
is ended counts as having finished then, so the ratio is a lower bound. Making a peer's model is never timed.
"""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

import gdl
from benchmarks import mdps
from benchmarks.harness import Row, capped, race

TOLERANCE = 1e-6
PATIENCE = 3
MOST_FOR_STORM = 7_000_000
"""Transitions. Storm reads them as text, which for more would take longer than all the rest."""


def random(states: int) -> gdl.Mdp:
    return mdps.averaged(mdps.scattered(states, 1, actions=4 if states > 100_000 else 8))


def shuffled(make: Callable[[int], gdl.Mdp]) -> Callable[[int], gdl.Mdp]:
    return lambda size: mdps.shuffled(make(size))


WORK = [
    ("random", random, (10_000, 100_000, 1_000_000)),
    ("queue", mdps.holding_queue, (10_000, 1_000_000)),
    ("queue, shuffled", shuffled(mdps.holding_queue), (100_000,)),
    ("two queues", mdps.two_queues, (100, 300)),
    ("two queues, shuffled", shuffled(mdps.two_queues), (300,)),
    ("inventory in lots", mdps.lot_inventory, (10_000, 100_000)),
    ("inventory in lots, shuffled", shuffled(mdps.lot_inventory), (100_000,)),
    ("inventory refilled", mdps.refill_inventory, (10_000, 1_000_000)),
]
Solve = Callable[[], float]


def matrices(mdp: gdl.Mdp) -> tuple[sparse.csr_array, np.ndarray]:
    """A row of probabilities, and the expected reward, for each choice."""
    entries = mdp.branch_probability.copy(), mdp.branch_target.copy(), mdp.branch_start.copy()
    moves = sparse.csr_array(entries, (len(mdp.choice_label), len(mdp.states)))
    moves.sum_duplicates()
    return moves, np.add.reduceat(mdp.branch_probability * mdp.branch_reward, mdp.branch_start[:-1])


def relative_value_iteration(mdp: gdl.Mdp) -> Solve:
    """It stops when Odoni's bounds are as close as ours. Every state has the same number of actions."""
    (moves, rewards), states = matrices(mdp), len(mdp.states)
    by_action = np.arange(len(rewards)).reshape(states, -1).T.ravel()  # the greatest of long rows is found sooner
    moves, rewards = moves[by_action], rewards[by_action]

    def solve() -> float:
        values = np.zeros(states)
        while True:
            better = (rewards + moves @ values).reshape(-1, states).max(0)
            change = better - values
            low, high = change.min(), change.max()
            if high - low <= TOLERANCE * abs(high + low):
                return (low + high) / 2
            values = better - better[0]

    return solve


def drn_lines(mdp: gdl.Mdp, sign: int) -> Iterator[str]:
    """The model in Storm's explicit format, with each reward times the sign."""
    moves, rewards = matrices(mdp)
    starts, amounts = moves.indptr.tolist(), (sign * rewards + 0.0).tolist()
    entries = list(map("\t\t{} : {!r}\n".format, moves.indices.tolist(), moves.data.tolist()))
    yield "@type: MDP\n@value_type: double\n@parameters\n\n@reward_models\namount\n"
    yield f"@nr_states\n{len(mdp.states)}\n@nr_choices\n{len(rewards)}\n@model\n"
    for state in range(len(mdp.states)):
        yield f"state {state} [0]{' init' if state == mdp.start_state[0] else ''}\n"
        for action, choice in enumerate(mdp.choices(state)):
            yield f"\taction {action} [{amounts[choice]!r}]\n"
            yield from entries[starts[choice] : starts[choice + 1]]


def storm(mdp: gdl.Mdp) -> Solve:
    import stormpy

    sign, start = -1 if mdp.branch_reward.max() <= 0 else 1, int(mdp.start_state[0])
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.drn")).write_text("".join(drn_lines(mdp, sign)))
        model = stormpy.build_model_from_drn(str(path))
    (question,) = stormpy.parse_properties("Rmin=? [LRA]" if sign < 0 else "Rmax=? [LRA]")
    # Storm's own defaults. Left to itself, stormpy would ask for a sound method.
    return lambda: sign * stormpy.model_checking(model, question, environment=stormpy.Environment()).get_value(start)


def aside(prepare: Callable[[], Solve], gain: float, limit: float) -> float:
    """The best time of a peer, in a copy of this process; `limit` if it is later than that."""
    took, theirs = capped(prepare, limit, rounds=6)
    assert theirs is None or abs(theirs - gain) <= 1e-4 * abs(gain), f"a peer's gain is {theirs}, and ours is {gain}"
    return min(took, limit)


def compared(title: str, mdp: gdl.Mdp) -> Row:
    solve = partial(gdl.run, mdp, "bellman", tolerance=TOLERANCE)
    result = solve()
    (gain,), (ours,) = result.start_value, race(solve, budget=1)
    assert result.error_bound <= TOLERANCE * abs(gain)
    peers = {"relative value iteration in SciPy": relative_value_iteration}
    if len(mdp.branch_target) <= MOST_FOR_STORM:
        peers["Storm"] = storm
    limit = max(PATIENCE * ours, 1)
    times = {name: aside(partial(peer, mdp), gain, limit) for name, peer in peers.items()}
    peer = min(times, key=times.__getitem__)
    remarks = ["ended unfinished, so the ratio is higher"] if times[peer] == limit else []
    remarks += [] if "Storm" in peers else ["Storm was not tried"]
    beside = " and ".join(peers) if times[peer] == limit else peer
    return Row(f"{title}, {len(mdp.states):,} states", beside, ours, times[peer], 2, "; ".join(remarks))


def rows() -> Iterator[Row]:
    for title, make, sizes in WORK:
        for size in sizes:
            yield compared(title, make(size))

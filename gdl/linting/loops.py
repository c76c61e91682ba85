"""Finding a loop in which a policy can stay for ever, and be paid on average."""

import numpy as np

from gdl.jit.kernels import kernel
from gdl.model.arrays import Bools, Ints, Numbers, row_of_each
from gdl.model.mdp import Mdp

ROUNDING = 1e-9
LARGEST_PROGRAM = 20_000  # choices; past it, only loops without a loss are found


def paying_loop(mdp: Mdp) -> Ints:
    """The choices of such a loop, one that pays coming first; empty if there is none."""
    mdp = mdp.rounded()
    owner = row_of_each(mdp.outcome_start)
    terms = mdp.outcome_probability * mdp.outcome_reward
    reward = np.bincount(owner, terms, len(mdp.choice_label))
    reward[abs(reward) <= ROUNDING * np.bincount(owner, abs(terms), len(reward))] = 0
    lasting, _ = _end_components(mdp, owner, np.ones(len(reward), bool), reward > 0)
    if not lasting.any():
        return np.flatnonzero(lasting)
    safe, component = _end_components(mdp, owner, lasting & (reward >= 0), reward > 0)
    if safe.any():
        part = component[mdp.choice_point]
        loop: Ints = np.flatnonzero(safe & (part == part[np.argmax(safe & (reward > 0))]))
    else:
        loop = _best_flow(mdp, owner, np.flatnonzero(lasting), reward)
    return loop[np.argsort(reward[loop] <= 0, kind="stable")]


def _end_components(mdp: Mdp, owner: Ints, kept: Bools, wanted: Bools) -> tuple[Bools, Ints]:
    """Those kept choices that can recur for ever, and each state's component. None, unless a wanted one can."""
    source, target = mdp.choice_point[owner], mdp.outcome_state
    states = len(mdp.states)
    component = np.zeros(states, np.int64)
    leaks = mdp.is_terminal[target]
    while True:
        kept[owner[leaks]] = False
        if (kept & wanted).any():
            arrivals = np.concatenate([[0], np.cumsum(np.bincount(target, minlength=states))])
            left = np.bincount(mdp.choice_point[kept], minlength=states)
            _drop_dead_ends.for_work(len(target))(arrivals, owner[np.argsort(target)], mdp.choice_point, left, kept)
        if not (kept & wanted).any():
            return np.zeros_like(kept), component
        from scipy.sparse import csgraph, csr_array

        used = kept[owner]
        graph = csr_array((np.ones(used.sum(), bool), (source[used], target[used])), (states, states))
        component = csgraph.connected_components(graph, connection="strong")[1]
        leaks = used & (component[source] != component[target])
        if not leaks.any():
            return kept, component


@kernel
def _drop_dead_ends(arrivals: Ints, arriving: Ints, choice_state: Ints, left: Ints, kept: Bools) -> None:
    """Drop each choice that may lead to a state with no choice left."""
    dead = np.flatnonzero(left == 0)
    stack = np.empty(len(left), np.int64)
    height = len(dead)
    stack[:height] = dead
    while height:
        height -= 1
        state = stack[height]
        for choice in arriving[arrivals[state] : arrivals[state + 1]]:
            if kept[choice]:
                kept[choice] = False
                left[choice_state[choice]] -= 1
                if left[choice_state[choice]] == 0:
                    stack[height] = choice_state[choice]
                    height += 1


def _best_flow(mdp: Mdp, owner: Ints, choices: Ints, reward: Numbers) -> Ints:
    """The choices in the steady flow with the greatest mean reward, if that is positive."""
    if len(choices) > LARGEST_PROGRAM:
        return choices[:0]
    from scipy.optimize import linprog
    from scipy.sparse import csc_array, vstack

    shape = len(mdp.states), len(reward)
    inflow = csc_array((mdp.outcome_probability, (mdp.outcome_state, owner)), shape)
    outflow = csc_array((np.ones(len(reward)), (mdp.choice_point, np.arange(len(reward)))), shape)
    balance = vstack([(outflow - inflow)[:, choices], np.ones((1, len(choices)))])
    gains = reward[choices] / abs(reward[choices]).max()
    best = linprog(-gains, A_eq=balance, b_eq=np.append(np.zeros(shape[0]), 1))
    return choices[best.x > 0] if best.success and -best.fun > 1e-6 else choices[:0]

"""MDPs from and to the arrays of QuantEcon and pymdptoolbox.

Coming in, states and actions are named by their indices. Going out, state `i` is `mdp.states[i]`,
action `j` is `mdp.labels[j]`, and a terminal state loops at no reward.
"""

from __future__ import annotations

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse, vstack

from gdl.io import warned
from gdl.io.problems import BAD_DATA, NO_FINAL_VALUES, NOT_CARRIED, TOO_LARGE, WRONG_KIND
from gdl.io.settings import Settings
from gdl.model.arrays import Floats, Ints, row_of_each
from gdl.model.mdp import Mdp
from gdl.model.rows import Rows

MOST_DENSE_ENTRIES = 250_000_000
_QUANTECON = "give R[state, action] and Q[state, action, next]; or R[pair], Q[pair, next], s_indices and a_indices"
_TOOLBOX = "give P[action][state, next], and R[state], R[state, action] or R[action][state, next]"


def from_quantecon(R: Any, Q: Any, beta: Any, s_indices: Any, a_indices: Any, **settings: Any) -> Mdp:
    """A reward of -inf, or a cost of inf, marks an action that is not on offer."""
    given, reward = Settings(discount=beta, **settings), _dense(R, "R", _QUANTECON)
    transitions = Q if issparse(Q) else _dense(Q, "Q", _QUANTECON)
    shapes = f"R has shape {reward.shape} and Q has shape {transitions.shape}"
    if s_indices is None and a_indices is None:
        _require(reward.ndim == 2 and transitions.shape == (*reward.shape, len(reward)), shapes, _QUANTECON)
        state, action = np.indices(reward.shape).reshape(2, -1)
        reward, transitions = reward.ravel(), transitions.reshape((reward.size, len(reward)))
    else:
        _require(transitions.ndim == 2 and reward.shape == transitions.shape[:1], shapes, _QUANTECON)
        state = _indices(s_indices, "s_indices", len(reward), transitions.shape[1])
        action = _indices(a_indices, "a_indices", len(reward), 2**31)
        pairs = np.sort(state << 31 | action)
        _require(np.diff(pairs).all(), "a pair of state and action is listed twice", "list each pair once")
    offered = np.flatnonzero(reward != (np.inf if given.minimize else -np.inf))
    transitions = csr_matrix(transitions)[offered]
    return _mdp(
        state[offered], action[offered], transitions, np.repeat(reward[offered], np.diff(transitions.indptr)), given
    )


def from_mdptoolbox(P: Any, R: Any, discount: Any, **settings: Any) -> Mdp:
    given, matrices = Settings(discount=discount, **settings), _matrices(P, "P")
    actions, states = len(matrices), matrices[0].shape[0]
    action, state = np.indices((actions, states)).reshape(2, -1)
    transitions = vstack(matrices, "csr")
    pair = row_of_each(transitions.indptr)
    if not issparse(R) and np.iterable(R) and any(map(_is_matrix, islice(R, 1))):
        rewards = _matrices(R, "R")
        _require((len(rewards), rewards[0].shape[0]) == (actions, states), "R and P differ in shape", _TOOLBOX)
        reward = np.asarray(vstack(rewards, "csr")[pair, transitions.indices]).ravel()
    else:
        table = _dense(R, "R", _TOOLBOX)
        message = f"R has shape {table.shape}, but P has {states:,} states and {actions:,} actions"
        _require(table.shape in ((states,), (states, actions)), message, _TOOLBOX)
        reward = np.broadcast_to(table.reshape(states, -1), (states, actions)).T.ravel()[pair]
    return _mdp(state, action, transitions, reward, given)


def _is_matrix(rewards: Any) -> bool:
    return bool(issparse(rewards)) or _dense(rewards, "R", _TOOLBOX).ndim == 2


def _require(holds: object, message: str, fix: str) -> None:
    if not holds:
        raise BAD_DATA.error(None, message, fix)


def _dense(array: Any, name: str, fix: str) -> Floats:
    try:
        return np.asarray(array.toarray() if issparse(array) else array, float)
    except (TypeError, ValueError):
        raise BAD_DATA.error(None, f"{name} is not an array of numbers", fix) from None


def _indices(array: Any, name: str, count: int, limit: int) -> NDArray[np.int64]:
    values = _dense(array, name, _QUANTECON)
    valid = values.shape == (count,) and ((values >= 0) & (values < limit) & (values == values.round())).all()
    _require(valid, f"{name} is not {count:,} whole numbers from 0 to {limit - 1:,}", _QUANTECON)
    return values.astype(np.int64)


def _matrices(arrays: Any, name: str) -> list[Any]:
    message = f"{name} is not a square matrix for each action, all of one size"
    _require(np.iterable(arrays), message, _TOOLBOX)
    matrices = [each if issparse(each) else _dense(each, name, _TOOLBOX) for each in arrays]
    shapes = {matrix.shape for matrix in matrices}
    square = all(len(shape) == 2 and shape[0] == shape[1] > 0 for shape in shapes)
    _require(len(shapes) == 1 and square, message, _TOOLBOX)
    return [csr_matrix(matrix, dtype=float) for matrix in matrices]


def _mdp(state: Ints, action: Ints, transitions: Any, reward: Floats, given: Settings) -> Mdp:
    """From a row of `transitions` for each pair of state and action, and a reward for each of its stored entries."""
    states, pair = list(map(str, range(transitions.shape[1]))), row_of_each(transitions.indptr)
    _require(len(state), "there is no action at any state", "give at least one")
    is_terminal = np.fromiter(map(given.terminal.__contains__, states), bool, len(states))
    for bare in np.setdiff1d(np.flatnonzero(~is_terminal), state)[:1]:
        fix = (
            f"give it one; or, if play ends there, pass its value as terminal={{{bare}: VALUE}},"
            " which for ruin is a loss larger than any other"
        )
        raise BAD_DATA.error(None, f"state {bare} has no action with a finite reward", fix)
    faults = {
        "has no next state": np.flatnonzero((np.diff(transitions.indptr) == 0) & ~is_terminal[state]),
        "has a probability that is not finite": pair[~np.isfinite(transitions.data)],
        "has a reward that is not finite": pair[~np.isfinite(reward)],
    }
    for fault, pairs in faults.items():
        for at in pairs[:1]:
            fix = "give each action finite rewards, and probabilities that sum to 1"
            raise BAD_DATA.error(None, f"action {action[at]} at state {state[at]} {fault}", fix)
    labels, label = np.unique(action, return_inverse=True)
    rows = Rows(
        states=states,
        labels=list(map(str, labels)),
        state=state[pair],
        action=label[pair],
        next=transitions.indices,
        probability=transitions.data.astype(float, copy=False),
        reward=reward,
    )
    return warned(given.mdp(rows))


def to_quantecon(mdp: Mdp, sparse: bool, final_values: bool) -> tuple[Any, ...]:
    if mdp.objective.average:
        fix = "give `to_mdptoolbox()` to RelativeValueIteration, or give the model a discount"
        raise WRONG_KIND.error(None, "QuantEcon's DiscreteDP has no long-run average", fix)
    final = _final_values(mdp, final_values)
    state, action, transitions, reward = _pairs(mdp, sparse)
    if sparse:
        return reward, transitions, mdp.objective.rounded().discount, state, action, *final
    shape = len(mdp.states), max(len(mdp.labels), 1)
    R, Q = np.full(shape, -np.inf), np.zeros((*shape, shape[0]))
    pair = row_of_each(transitions.indptr)
    R[state, action], Q[state[pair], action[pair], transitions.indices] = reward, transitions.data
    return R, Q, mdp.objective.rounded().discount, *final


def to_mdptoolbox(mdp: Mdp, sparse: bool, final_values: bool) -> tuple[Any, ...]:
    """The layout offers every action everywhere, so a missing one is the state's first action made to pay less."""
    final = _final_values(mdp, final_values)
    state, action, transitions, reward = _pairs(mdp, sparse)
    first = np.searchsorted(state, np.arange(len(mdp.states)))
    pair = np.repeat(first[:, None], max(len(mdp.labels), 1), axis=1)
    R = reward[pair] - np.where(mdp.is_terminal[:, None], 0, 1 + abs(reward[pair]))
    R[state, action], pair[state, action] = reward, np.arange(len(state))
    P: Any = [transitions[column] for column in pair.T]
    if not sparse:
        P = np.array([matrix.toarray() for matrix in P])
    return (P, R) if mdp.objective.average else (P, R, mdp.objective.rounded().discount, *final)


def _final_values(mdp: Mdp, wanted: bool) -> list[Floats]:
    """What to add to the other library's arguments."""
    if mdp.objective.has_final_values and not wanted:
        fix = "pass final_values=True, and give the last item to the solver, as QuantEcon's v_term or pymdptoolbox's h"
        raise NO_FINAL_VALUES.error(None, "these arrays do not hold what states are worth at the horizon", fix)
    values = mdp.objective.final_values
    return [np.zeros(len(mdp.states)) if values is None else values.astype(float)] if wanted else []


def _pairs(mdp: Mdp, sparse: bool) -> tuple[Ints, Ints, Any, Floats]:
    """Each pair's state, action, row of probabilities and expected reward, in order of state and action."""
    mdp, count = mdp.rounded(), len(mdp.states)
    if not sparse and count**2 * len(mdp.labels) > MOST_DENSE_ENTRIES:
        message = f"dense arrays for {count:,} states need {count**2 * len(mdp.labels) * 8 / 1e9:,.0f} GB"
        raise TOO_LARGE.error(None, message, "pass sparse=True")
    if mdp.horizon is not None:
        NOT_CARRIED.at(None, "arrays do not hold the horizon", f"solve them for {mdp.horizon} steps").warn()
    if mdp.objective.minimize:
        NOT_CARRIED.at(None, "arrays hold rewards, so each cost is negated", "negate the values found").warn()
    outcomes, ends = mdp.compact_outcomes(), np.flatnonzero(mdp.is_terminal)
    state, action = np.append(mdp.choice_point, ends), np.append(mdp.choice_label, np.zeros_like(ends))
    reward = np.bincount(row_of_each(outcomes.start), outcomes.probability * outcomes.reward, len(state)).astype(float)
    starts = np.append(outcomes.start, outcomes.start[-1] + 1 + np.arange(len(ends)))
    entries = np.append(outcomes.probability, np.ones(len(ends))), np.append(outcomes.target, ends), starts
    transitions = csr_matrix(entries, (len(state), count))
    transitions.sum_duplicates()  # outcomes that differ only in their rewards
    order = np.lexsort((action, state))
    return state[order], action[order], transitions[order], reward[order]

"""MDPs from and to the arrays of QuantEcon and pymdptoolbox.

Coming in, states and actions are named by their indices. Going out, state `i` is `mdp.states[i]`,
action `j` is `mdp.labels[j]`, and a terminal state loops at no reward.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, issparse, vstack

from gdl.io import warned
from gdl.io.problems import BAD_DATA, NOT_CARRIED, TOO_LARGE
from gdl.io.settings import Settings
from gdl.model.arrays import Floats, Ints, row_of_each
from gdl.model.mdp import Mdp
from gdl.model.rows import Rows

MOST_DENSE_ENTRIES = 250_000_000
_QUANTECON = "give R[state, action] and Q[state, action, next]; or R[pair], Q[pair, next], s_indices and a_indices"
_TOOLBOX = "give P[action][state, next], and R[state], R[state, action] or R[action][state, next]"


def from_quantecon(R: Any, Q: Any, beta: Any, s_indices: Any, a_indices: Any, **settings: Any) -> Mdp:
    """A reward of -inf marks an action that is not on offer."""
    given, reward = Settings(discount=beta, **settings), _dense(R, "R", _QUANTECON)
    odds = Q if issparse(Q) else _dense(Q, "Q", _QUANTECON)
    shapes = f"R has shape {reward.shape} and Q has shape {odds.shape}"
    if s_indices is None and a_indices is None:
        _require(reward.ndim == 2 and odds.shape == (*reward.shape, len(reward)), shapes, _QUANTECON)
        state, action = np.indices(reward.shape).reshape(2, -1)
        reward, odds = reward.ravel(), odds.reshape((reward.size, len(reward)))
    else:
        _require(odds.ndim == 2 and reward.shape == odds.shape[:1], shapes, _QUANTECON)
        state = _indices(s_indices, "s_indices", len(reward), odds.shape[1])
        action = _indices(a_indices, "a_indices", len(reward), 2**31)
        pairs = np.sort(state << 31 | action)
        _require(np.diff(pairs).all(), "a pair of state and action is listed twice", "list each pair once")
    offered = np.flatnonzero(reward != -np.inf)
    odds = csr_matrix(odds)[offered]
    return _mdp(state[offered], action[offered], odds, np.repeat(reward[offered], np.diff(odds.indptr)), given)


def from_mdptoolbox(P: Any, R: Any, discount: Any, **settings: Any) -> Mdp:
    given, matrices = Settings(discount=discount, **settings), _matrices(P, "P")
    actions, states = len(matrices), matrices[0].shape[0]
    action, state = np.indices((actions, states)).reshape(2, -1)
    odds = vstack(matrices, "csr")
    pair = row_of_each(odds.indptr)
    if not issparse(R) and np.iterable(R) and any(map(_is_matrix, islice(R, 1))):
        rewards = _matrices(R, "R")
        _require((len(rewards), rewards[0].shape[0]) == (actions, states), "R and P differ in shape", _TOOLBOX)
        reward = np.asarray(vstack(rewards, "csr")[pair, odds.indices]).ravel()
    else:
        table = _dense(R, "R", _TOOLBOX)
        message = f"R has shape {table.shape}, but P has {states:,} states and {actions:,} actions"
        _require(table.shape in ((states,), (states, actions)), message, _TOOLBOX)
        reward = np.broadcast_to(table.reshape(states, -1), (states, actions)).T.ravel()[pair]
    return _mdp(state, action, odds, reward, given)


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


def _mdp(state: Ints, action: Ints, odds: Any, reward: Floats, given: Settings) -> Mdp:
    """From a row of `odds` for each pair of state and action, and a reward for each of its stored entries."""
    states, pair = list(map(str, range(odds.shape[1]))), row_of_each(odds.indptr)
    _require(len(state), "there is no action at any state", "give at least one")
    is_terminal = np.fromiter(map(given.terminal.__contains__, states), bool, len(states))
    for bare in np.setdiff1d(np.flatnonzero(~is_terminal), state)[:1]:
        raise BAD_DATA.error(None, f"state {bare} has no action", f"give it one, or pass terminal=[{bare}]")
    faults = {
        "has no next state": np.flatnonzero((np.diff(odds.indptr) == 0) & ~is_terminal[state]),
        "has a probability that is not finite": pair[~np.isfinite(odds.data)],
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
        next=odds.indices,
        probability=odds.data.astype(float, copy=False),
        reward=reward,
    )
    return warned(given.mdp(rows))


def to_quantecon(mdp: Mdp, sparse: bool) -> tuple[Any, ...]:
    state, action, odds, reward = _pairs(mdp, sparse)
    if sparse:
        return reward, odds, float(mdp.discount), state, action
    shape = len(mdp.states), max(len(mdp.labels), 1)
    R, Q = np.full(shape, -np.inf), np.zeros((*shape, shape[0]))
    pair = row_of_each(odds.indptr)
    R[state, action], Q[state[pair], action[pair], odds.indices] = reward, odds.data
    return R, Q, float(mdp.discount)


def to_mdptoolbox(mdp: Mdp, sparse: bool) -> tuple[Any, ...]:
    """The layout offers every action everywhere, so a missing one is the state's first action made to pay less."""
    state, action, odds, reward = _pairs(mdp, sparse)
    first = np.searchsorted(state, np.arange(len(mdp.states)))
    pair = np.repeat(first[:, None], max(len(mdp.labels), 1), axis=1)
    R = reward[pair] - np.where(mdp.is_terminal[:, None], 0, 1 + abs(reward[pair]))
    R[state, action], pair[state, action] = reward, np.arange(len(state))
    P: Sequence[Any] = [odds[column] for column in pair.T]
    return P if sparse else np.array([matrix.toarray() for matrix in P]), R, float(mdp.discount)


def _pairs(mdp: Mdp, sparse: bool) -> tuple[Ints, Ints, Any, Floats]:
    """Each pair's state, action, row of probabilities and expected reward, in order of state and action."""
    mdp, count = mdp.rounded(), len(mdp.states)
    if not sparse and count**2 * len(mdp.labels) > MOST_DENSE_ENTRIES:
        message = f"dense arrays for {count:,} states need {count**2 * len(mdp.labels) * 8 / 1e9:,.0f} GB"
        raise TOO_LARGE.error(None, message, "pass sparse=True")
    if mdp.horizon is not None:
        NOT_CARRIED.at(None, "arrays do not hold the horizon", f"solve them for {mdp.horizon} steps").warn()
    ends, choice = np.flatnonzero(mdp.is_terminal), row_of_each(mdp.outcome_start)
    state, action = np.append(mdp.choice_point, ends), np.append(mdp.choice_label, np.zeros_like(ends))
    reward = np.bincount(choice, mdp.outcome_probability * mdp.outcome_reward, len(state)).astype(float)
    places = np.append(choice, len(mdp.choice_label) + np.arange(len(ends))), np.append(mdp.outcome_state, ends)
    odds = csr_matrix((np.append(mdp.outcome_probability, np.ones(len(ends))), places), (len(state), count))
    order = np.lexsort((action, state))
    return state[order], action[order], odds[order], reward[order]

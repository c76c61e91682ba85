import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix

import gdl
from gdl import Mdp

# Environment 1 by index: states A, B, End and actions X, Y. Its values are 2325/38, 650/7 and 0.
P = np.array([[[0.3, 0.7, 0], [0, 0.2, 0.8], [0, 0, 1]], [[1, 0, 0], [1, 0, 0], [0, 0, 1]]])
PAID = np.array([[[5, -10, 0], [0, -10, 100], [0, 0, 0]], [[5, 0, 0], [5, 0, 0], [0, 0, 0]]])
R = (P * PAID).sum(axis=2).T
VALUES = [2325 / 38, 650 / 7, 0]
Q = P.transpose(1, 0, 2)


def solved(P, R, discount):
    P = np.array([each if isinstance(each, np.ndarray) else each.toarray() for each in P])
    values = np.zeros(len(R))
    for _ in range(300):
        q = R + discount * (P @ values).T
        values = q.max(axis=1)
    return values, q.argmax(axis=1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Mdp.from_mdptoolbox(P, R, 0.8),
        lambda: Mdp.from_mdptoolbox(P.tolist(), PAID.tolist(), 0.8),
        lambda: Mdp.from_mdptoolbox([csr_matrix(p) for p in P], [csr_array(r) for r in PAID], 0.8, terminal=[2]),
        lambda: Mdp.from_mdptoolbox(tuple(map(csr_array, P)), csr_matrix(R), 0.8),
        lambda: Mdp.from_quantecon(R, Q, 0.8),
        lambda: Mdp.from_quantecon(R.T.ravel(), csr_array(P.reshape(6, 3)), 0.8, [0, 1, 2] * 2, [0] * 3 + [1] * 3),
        lambda: Mdp.from_quantecon(R.ravel(), Q.reshape(6, 3), 0.8, [0, 0, 1, 1, 2, 2], [0, 1] * 3),
    ],
)
@pytest.mark.parametrize("sparse", [False, True])
def test_every_layout_gives_the_same_values(make, sparse):
    mdp = make()
    assert (mdp.transitions(1, 0), mdp.reward(1, 0)) == ({"1": 0.2, "2": 0.8}, pytest.approx(78))
    assert solved(*mdp.to_mdptoolbox(sparse=sparse))[0] == pytest.approx(VALUES)
    assert Mdp.from_quantecon(*mdp.to_quantecon(sparse=sparse)).reward(0, 0) == pytest.approx(-5.5)


def test_a_reward_for_each_state():
    assert Mdp.from_mdptoolbox(P, [1, 2, 3], 0.8).reward(1, 1) == 2


def test_actions_that_are_not_on_offer():
    rows = [["a", "b", "pay", 0.5, -4], ["a", "b", "pay", 0.5, -2], ["b", "z", "leave", 1, -1]]
    mdp = Mdp.from_rows(rows, 0.5, terminal=["z"])
    R, Q, beta = mdp.to_quantecon()
    assert R.tolist() == [[-3, -np.inf], [-np.inf, -1], [0, -np.inf]]
    assert Mdp.from_quantecon(R, Q, beta).actions(1) == ["1"]
    values, policy = solved(*mdp.to_mdptoolbox())
    assert (values.tolist(), policy[:2].tolist()) == ([-3.5, -1, 0], [0, 1])


@pytest.mark.parametrize("sparse", [False, True])
def test_quantecon_solves_what_it_is_given(examples, sparse):
    markov = pytest.importorskip("quantecon.markov")
    arguments = gdl.load(examples / "environment1.game").to_quantecon(sparse=sparse)
    assert markov.DiscreteDP(*arguments).solve().v == pytest.approx(VALUES)


def test_the_callers_arrays_are_left_alone():
    odds = csr_matrix([[0.3333333333, 0.6666666666], [0, 1]])
    Mdp.from_mdptoolbox([odds], [0, 1], 0.5)
    assert odds[0, 0] == 0.3333333333 and odds.data.flags.writeable


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Mdp.from_quantecon(R, P, 0.8), r"Q has shape \(2, 3, 3\)"),
        (lambda: Mdp.from_mdptoolbox(Q, R, 0.8), "square matrix"),
        (lambda: Mdp.from_mdptoolbox(P, R.T, 0.8), r"R has shape \(2, 3\)"),
        (lambda: Mdp.from_mdptoolbox(P / 2, R, 0.8), "sum to 0.5"),
        (lambda: Mdp.from_mdptoolbox(P * 0, R, 0.8), "no next state"),
        (lambda: Mdp.from_mdptoolbox(P, R * np.nan, 0.8), "not finite"),
        (lambda: Mdp.from_mdptoolbox(P, "rewards", 0.8), "not an array"),
        (lambda: Mdp.from_quantecon([0], [[0, 1]], 0.8, [0], [0]), "state 1 has no action"),
        (lambda: Mdp.from_quantecon([0, 0], [[1], [1]], 0.8, [0, 0], [0, 0]), "listed twice"),
        (lambda: Mdp.from_quantecon([0], [[1]], 0.8, [1], [0]), "s_indices"),
        (lambda: Mdp.from_rows([[s, s, "a", 1, 0] for s in range(20_000)], 0.5).to_quantecon(), "sparse=True"),
    ],
)
def test_bad_arrays_are_named(make, words):
    with pytest.raises(gdl.GdlError, match=words):
        make()

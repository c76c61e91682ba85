"""What the tests of the builder share."""

from contextlib import contextmanager
from unittest import mock

import pytest

import gdl
from gdl.builder.graph import explorer, lookahead, walk
from gdl.builder.mdps import walk as mdp_walk
from gdl.diagnostics import Source
from gdl.loading import read_model

NEVER = 10**9
SINGLE = [
    (explorer, "FEWEST_FOR_COLUMNS", NEVER),
    (lookahead, "PATIENCE", NEVER),
    (walk, "LONG_LOTTERY", NEVER),
    (walk, "LONG_DECISION", NEVER),
]
COLUMNS = [(explorer, "FEWEST_FOR_COLUMNS", 1), (mdp_walk, "BRANCHES_IN_A_FLUSH", 50)]
SHARED = [(mdp_walk, "WIDEST_SPREAD", 1), (mdp_walk, "FEW_LOTTERIES", 0)]
WAYS = {
    "single": SINGLE,
    "shared": [*SINGLE, *SHARED],
    "columns": COLUMNS,
    "shared columns": [*COLUMNS, *SHARED],
    "widened": [(walk, "LONG_LOTTERY", -NEVER), (walk, "LONG_DECISION", -NEVER)],
    "default": [],
}


@contextmanager
def evaluating(way):
    patches = [mock.patch.object(*setting) for setting in WAYS[way]]
    for patch in patches:
        patch.start()
    try:
        yield
    finally:
        for patch in patches:
            patch.stop()


def built(text, max_size=10**7, **params):
    """A model, with its warnings left in it."""
    return read_model(Source("<text>", text), params, max_size=max_size)


def refusal(text, **settings):
    with pytest.raises(gdl.GdlError) as caught:
        built(text, **settings)
    return caught.value.diagnostics[0]


def table_of(mdp):
    """For each state, its actions in order, each with the probability of every (next state, reward)."""
    names, shares, rewards = list(mdp.states), mdp.outcome_probability.tolist(), mdp.outcome_reward.tolist()
    targets = mdp.outcome_state.tolist()

    def outcomes(choice):
        found = {(names[targets[k]], rewards[k]): shares[k] for k in mdp.outcomes(choice)}
        assert len(found) == len(mdp.outcomes(choice)) or not mdp.is_exact
        return found

    assert len(set(names)) == len(names)
    return {name: [(mdp.action_name(c), outcomes(c)) for c in mdp.choices(state)] for state, name in enumerate(names)}

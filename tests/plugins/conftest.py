import attrs
import pytest

import gdl


@pytest.fixture
def two_coins(monkeypatch):
    """`high` pays 1, then 10 half the time, then 100 a quarter of the time: 31. `low` gets only the last: 25.

    The coins are shared lotteries, and may not be flattened.
    """
    plain = gdl.Mdp.from_rows([["s", "z", "high", 1, 0], ["s", "z", "low", 1, 0]], 0.5, terminal=["z"])
    monkeypatch.delattr(gdl.MarkovModel, "outcome_start")
    return attrs.evolve(
        plain,
        branch_start=[0, 1, 2, 4, 6],
        branch_target=[3, 2, 1, 1, 2, 2],
        branch_probability=[1, 1, 0.25, 0.75, 0.5, 0.5],
        branch_reward=[1, 0, 100, 0, 10, 0],
    )

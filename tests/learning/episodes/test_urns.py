import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gdl.learning.episodes import urns
from gdl.learning.episodes.rules import _with_attributes

WEIGHTS = st.lists(st.sampled_from([0, 1, 3, 1e-9, 1e200]) | st.floats(0, 10), min_size=1, max_size=40).filter(any)


@given(WEIGHTS)
def test_the_table_gives_each_strategy_its_share(weights):
    count, actions = len(weights), np.array([(weight,) for weight in weights], [("weight", float)])
    own = urns.new_urns(1, count)
    assert urns.fill(_with_attributes(own), 0, 0, _with_attributes(actions))
    keep = np.minimum(own.table["keep"], 1)
    odds = (keep + np.bincount(own.table["other"], 1 - keep, count)) / count
    assert np.allclose(odds, np.divide(weights, sum(weights)), rtol=0, atol=1e-14)
    assert not odds[np.equal(weights, 0)].any()

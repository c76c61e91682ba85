"""Other libraries get a view's numbers, not its names."""

import copy
import json
import pickle

import numpy as np
import polars as pl
import pytest

import gdl

MDP = "mdp\ndiscount 0.5\nstart a\nstate a = choose { x -> b; y -> b }\nstate b = choose { y -> c }\nstate c = end"


@pytest.fixture
def values():
    return gdl.ByPoint(gdl.loads(MDP), [1.5, 2.5, 0])


@pytest.fixture
def q_values():
    return gdl.ByChoice(gdl.loads(MDP), [1.0, 2.0, 3.0], title="worth")


def test_numpy_gets_the_numbers_in_the_order_of_the_names(values, q_values):
    assert np.array(values).tolist() == [1.5, 2.5, 0] and np.mean(q_values) == 2
    only_b = np.array([1])
    assert np.array(gdl.ByPoint(values.model, values.array, only_b)).tolist() == [2.5]
    assert np.array(gdl.ByChoice(values.model, q_values.array, only_b)).tolist() == [3]


def test_pandas_labels_them(values, q_values):
    pd = pytest.importorskip("pandas")
    assert pd.Series(values).to_dict() == {"a": 1.5, "b": 2.5, "c": 0}
    assert pd.DataFrame(q_values).fillna(-1).to_dict() == {"a": {"x": 1, "y": 2}, "b": {"x": -1, "y": 3}}
    assert pd.DataFrame.from_dict(q_values, orient="index").loc["a", "y"] == 2
    assert pd.DataFrame({"value": values}).loc["b", "value"] == 2.5


def test_polars_labels_them(values, q_values):
    assert pl.Series(values).to_list() == [1.5, 2.5, 0]
    assert pl.DataFrame(values).to_dicts() == [{"a": 1.5, "b": 2.5, "c": 0}]
    assert pl.DataFrame(q_values).to_dicts() == [{"a": {"x": 1, "y": 2}, "b": {"y": 3}}]


def test_json_does_not_take_a_view_for_an_empty_dict(values):
    with pytest.raises(TypeError):
        json.dumps(values)


@pytest.mark.parametrize("again", [copy.copy, copy.deepcopy, lambda view: pickle.loads(pickle.dumps(view))])
def test_copies_are_views(q_values, again):
    twin = again(q_values)
    assert type(twin) is gdl.ByChoice and twin.title == "worth" and twin == {"a": {"x": 1, "y": 2}, "b": {"y": 3}}


def test_completion_offers_a_views_own_names(values):
    assert {"at", "points", "array", "items"} <= set(dir(values)) and "pop" not in dir(values)

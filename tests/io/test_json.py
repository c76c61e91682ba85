import io
import json
from fractions import Fraction
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gdl
from gdl.io.results.json import plain, write_json
from gdl.model.names import ListedNames


def test_infinities_and_fractions_are_strings():
    values = [np.inf, -np.inf, np.nan, Fraction(650, 7), np.int32(3), np.array([0.5])]
    assert plain(values) == ["inf", "-inf", None, "650/7", 3, [0.5]]


@given(st.lists(st.text(), min_size=4, max_size=4, unique=True), st.lists(st.floats(), min_size=6, max_size=6))
def test_both_writers_give_valid_json_with_every_name_and_number(names, numbers):
    a, b, c, label = names
    mdp = gdl.Mdp(
        points=ListedNames([a, b, c]),
        labels=(label, label + "2"),
        choice_start=[0, 2, 2, 3],
        choice_label=[0, 1, 1],
        objective=gdl.Objective(discount=0.5),
        start_state=[0],
        start_probability=[1],
        branch_start=[0, 1, 2, 3],
        branch_target=[1, 1, 1],
        branch_probability=[1, 1, 1],
        branch_reward=[0, 0, 0],
    )
    views = [
        gdl.ByPoint(mdp, numbers[:3]),
        gdl.ByPoint(mdp, np.reshape(numbers, (3, 2)), np.array([1])),
        gdl.ByChoice(mdp, numbers[:3]),
        gdl.ActionSets(mdp, [True, True, False]),
        gdl.ByPoint(mdp, ["low", "high", "low"]),
    ]
    x, y, z, w = plain(numbers[:4])
    wanted = [
        {a: x, b: y, c: z},
        {b: [z, w]},
        {a: {label: x, label + "2": y}, c: {label + "2": z}},
        {a: [label, label + "2"], c: []},
        {a: "low", b: "high", c: "low"},
    ]
    for large in (1, 10):
        with (
            mock.patch("gdl.io.results.json.LARGE_VIEW", large),
            mock.patch("gdl.io.results.large_views.POINTS_AT_ONCE", 2),
        ):
            write_json(views, file := io.BytesIO())
        assert json.loads(file.getvalue()) == wanted

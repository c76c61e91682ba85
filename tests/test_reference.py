"""The reference page, which `make reference` writes."""

import gdl
from docs import reference


def test_every_public_name_has_a_docstring():
    assert [entry.name for entry in reference.entries() if not entry.doc] == []


def test_it_has_every_public_name_and_the_members_of_classes():
    names = {entry.name for entry in reference.entries()}
    assert {f"gdl.{name}" for name in gdl.__all__} <= names
    assert {"gdl.analysis.nash_conv", "gdl.testing.conformance", "gdl.properties.zero_sum"} <= names
    assert {"MarkovModel.branch_start", "Mdp.from_rows", "Model.choice_point", "View.array", "Result.groups"} <= names


def test_the_page_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run `make reference`"

import pytest

from gdl.syntax import nodes
from tests.syntax.snippets import readers

last, formatted, slip = readers("game")


@pytest.mark.parametrize(
    ("head", "who", "where"),
    [
        ("Row", None, ["Row"]),
        ("reply(card, _)", None, ["reply(card, _)"]),
        ("P[0]", "P[0]", []),
        ('Row, last("C", c)', "Row", ['last("C", c)']),
        ('P[n - 1], "Two after bet"', "P[n - 1]", ['"Two after bet"']),
        ('"Player 1", _', '"Player 1"', ["_"]),
    ],
)
def test_who_and_where(head, who, where):
    text = f"policy plan {{ {head} -> go }}\n"
    (branch,) = last(text).block
    assert (branch.who and branch.who.span.text) == who
    assert [label.span.text for label in branch.labels] == where
    assert formatted(text.replace(", ", " ,").replace("[", " [")) == text


def test_players_in_a_loop():
    (loop,) = last("policy plan { for i in 0..2 { P[i] -> go } }").block
    assert isinstance(loop.block[0].who, nodes.Index)


@pytest.mark.parametrize("head", ["last(a, b), Row", "Row, Column, last(a)"])
def test_too_many_parts(head):
    assert "with the player first" in slip(f"policy plan {{ {head} -> go }}")

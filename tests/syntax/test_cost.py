import pytest
from pygments import token

from gdl.diagnostics import Source
from gdl.syntax import nodes
from gdl.syntax.parser import parse
from tests.syntax.snippets import colour, readers

last, formatted, slip = readers("mdp")


@pytest.mark.parametrize(
    "amount",
    [
        "1",
        "x",
        "-x",
        "cost",
        "hidden",
        "(1)",
        "(1, 2)",
        "(A: 1)",
        "(a) + b",
        "[1, 2][i]",
        "(xs)[0] * 2",
        "if a then 1 else 2",
    ],
)
@pytest.mark.parametrize("gap", [" ", "\n  "])
def test_it_takes_what_reward_takes(amount, gap):
    cost, reward = (last(f"start {word} {amount}{gap}then s").step for word in ("cost", "reward"))
    assert isinstance(cost, nodes.Cost)
    assert cost.fields() == reward.fields()


@pytest.mark.parametrize(
    "text",
    [
        "start cost",
        "start cost(1)",
        "start cost (1, (2))\nnode cost(a, b) = end",
        "start if cost then cost else cost(cost)",
        "start if a then cost(1)\nelse cost",
        "start A { cost -> cost; b -> cost(1) }",
        "start A { a -> cost(1)\nthen -> cost\nb -> end }",
        "start cost { a -> end }",
        "start cost[0][1] hidden { a -> end }",
        "start cost hidden { a -> cost seen by cost { b -> cost knows (1) { c -> end } } }",
        "start reward cost then let cost = cost - 1; show cost(1) then (cost)",
    ],
)
def test_it_is_still_a_name(text):
    tree = parse(Source("a", f"mdp\n{text}"))
    other = parse(Source("a", f"mdp\n{text}".replace("cost", "cast")))
    assert [type(node) for node in nodes.walk(tree)] == [type(node) for node in nodes.walk(other)]


def test_formatting():
    assert (
        formatted("start cost(1)+x then\ncost - 1 then cost (2)") == "start cost (1) + x then\n  cost -1 then cost(2)\n"
    )


def test_a_missing_then():
    assert "`cost` needs a `then`" in slip("start cost 2 * x")


def test_colours():
    assert colour("cost", "start cost n / 2 then s") in token.Keyword
    assert colour("cost", "param cost = 2") not in token.Keyword
    assert colour("cost", "start reward cost then s") not in token.Keyword

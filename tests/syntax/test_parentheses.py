import pytest

from gdl.diagnostics import Source
from gdl.syntax import nodes
from gdl.syntax.parentheses import as_step
from gdl.syntax.parser import parse
from tests.syntax.snippets import readers

last, formatted, slip = readers("game")


@pytest.mark.parametrize(
    "step",
    [
        "A { l -> (1)\nr -> (reward 1 then end) }",
        "reward 1 then end",
        "reward (1) then (2)",
        "(1, 2)",
        "(A: 1)",
        "if a then (1, 2) else end",
        "if a then end\nelse chance { 1 -> end }",
        "let x = 1\n(x)",
        "show x then s(1)",
    ],
)
@pytest.mark.parametrize("around", ["({})", "(\n{}\n)", "((({})))"])
def test_parentheses_change_nothing(step, around):
    text = f"start if c then {around.format(step)} else end\nnode n = {around.format(step)}\n"
    plain = f"start if c then {step} else end\nnode n = {step}\n"
    assert parse(Source("a", "game\n" + text)) == parse(Source("a", "game\n" + plain))
    assert formatted(formatted(text)) == formatted(text)


@pytest.mark.parametrize(
    "text", ["(x)", "(end)", "(reward)", "(reward - 1)", "(reward(1))", "(if a then b else c)", "((1))"]
)
def test_a_payoff_stays_one(text):
    assert isinstance(last(f"start {text}").step, nodes.Pay)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("(end)", "end"),
        ("(s(1, x))", "s(1, x)"),
        ("(if a then s else if b then (x) else end)", "if a then s else if b then (x) else end"),
        ("(if a then s else if b then 1 else 2)", "if a then s else (if b then 1 else 2)"),
        ("(if s then x else f(s))", "(if s then x else f(s))"),
        ("(s, s)", "(s, s)"),
    ],
)
def test_names_can_make_a_payoff_a_step(written, meant):
    def leads_on(use):
        return getattr(use, "function", use).name in ("s", "end")

    assert as_step(last(f"start {written}").step, leads_on) == last(f"start {meant}").step


def test_formatting():
    assert (
        formatted("start (\nreward 1 then A {\nx -> end\n}\n)")
        == "start (\n  reward 1 then A {\n    x -> end\n  }\n)\n"
    )
    assert formatted("start ( reward 1 then end ; )") == "start (reward 1 then end)\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("(2 n)", "an operator such as `*`"),
        ("(reward 1 then end", "`(` is never closed"),
        ("(A { x (1) })", "has no `->`"),
        ("(" * 30 + "1 2" + ")" * 30, "an operator such as `*`"),
    ],
)
def test_the_error_is_that_of_the_reading_that_gets_further(text, words):
    assert words in slip(f"start {text}")

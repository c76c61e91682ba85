"""Each slip gets one message of its own, at its place, which `@` marks."""

import re

import pytest

from gdl.diagnostics import GdlError, Source, Span
from gdl.linting.linter import Linter
from gdl.syntax.parser import parse_expression, read
from tests.syntax.mutations import EXAMPLES, mutants, soups

IN_A_GAME = [
    ("start A { x -> @3 }", "bare-payoff", "write `(3)`"),
    ("let prize = 1\nstart A { x -> @prize }", "bare-payoff", "write `(prize)`"),
    ("start A { x -> @2 * 3 }", "payoff-without-parentheses", "write `(2 * 3)`"),
    ("start A { x -> @3, 1; y -> end }", "payoff-without-parentheses", "write `(3, 1)`"),
    ("start A { x -> @[3, 1] }", "payoff-without-parentheses", "write `(3, 1)`"),
    ("start A { x @(3); y -> end }", "missing-arrow", "write `->` before"),
    ("start uniform { for x in 0..2 { @cell(x, 0) } }", "missing-arrow", "`LABEL -> STEP`"),
    ("start A { x @end }", "missing-arrow", "write `->` before"),
    ("start A { x @A { y -> end } }", "missing-arrow", "write `->` before"),
    ("start A { x@: (3) }", "missing-arrow", "in place of `:`"),
    ("start A { x @- > (3) }", "missing-arrow", "in place of `- >`"),
    ("start A {\n  x @->\n  y -> end\n}", "incomplete-step", "no step after"),
    ("start A {\n  x -> A @{\n    y -> end\n  z -> end\n}", "unclosed-bracket", "add `}`"),
    ("start A @{\n  x -> n\nnode n = end", "unclosed-bracket", "add `}`"),
    ("start A {\n  x -> @(1\n  y -> (2)\n}", "unclosed-bracket", "add `)`"),
    ("start (max([1, 2@))", "unclosed-bracket", "write `]` first"),
    ("start A@\n  x -> end\n}", "unopened-bracket", "add `{`"),
    ("start A {\n  x -> A@\n    y -> end\n  }\n}", "unopened-bracket", "add `{`"),
    ("start A { x -> end }\n@}", "unopened-bracket", "closes nothing"),
    ("start A { x -> (1)@, y -> (2) }", "branch-separator", "commas do not"),
    ("start A {\n  x -> (1)@,\n  y -> (2)\n}", "branch-separator", "commas do not"),
    ("start A { x -> (1) @y -> (2) }", "branch-separator", "nothing separates"),
    ("start if true @{ (1) } else { (2) }", "if-with-braces", "then STEP else STEP"),
    ("start A { if true { x -> end } @else { y -> end } }", "if-with-braces", "if not"),
    ("start A { if true @then x -> end }", "if-with-braces", "no `then`"),
    ("start A\n@{\n  x -> end\n}", "brace-on-its-own-line", "line above"),
    ("start chance\n@{\n  1 -> end\n}", "brace-on-its-own-line", "line above"),
    ("start if 1 @= 2 then end else end", "assignment-in-condition", "write `==`"),
    ("start A { for i in 1..3 if i @= 2 { i -> end } }", "assignment-in-condition", "write `==`"),
    ("start A { @“stay out” -> end }", "wrong-quotes", "curly"),
    ("start A { @'stay out' -> end }", "wrong-quotes", "single"),
    ('start A {\n  @"stay out -> end\n}', "wrong-quotes", "not closed"),
    ('let k = "a"\nstart (k == @high)', "unquoted-string", 'write `"high"`'),
    ("let prize = 1\nstart (@prise)", "undefined-name", "did you mean `prize`?"),
    ("start @trun\nnode turn = end", "undefined-rule", "did you mean `turn`?"),
    ("start @(1, 2)", "payoff-count", "2 amounts"),
    ("start @f(1)\nnode f(a, b) = (a + b)", "argument-count", "takes 2 arguments"),
    ("start if false then (@nothing) else end", "undefined-name", "`nothing`"),
    ("start if false then (@abs(1, 2)) else end", "argument-count", "takes 1 argument"),
    ("start A { x @=> end }", "foreign-sign", "write `->`"),
    ("start A { x @→ end }", "foreign-sign", "write `->`"),
    ("let xs = [1, 2, @...., 5]\nstart (xs)", "foreign-sign", "write `..`"),
    ("let xs = 1@...5\nstart (xs)", "foreign-sign", "write `..`"),
    ("let xs = [1 @× 2,\n3]\nstart (xs)", "foreign-sign", "write `*`"),
    ("start (@−1)", "foreign-sign", "write `-`"),
    ("start (true @&& false)", "foreign-sign", "write `and`"),
    ("start (1 +@\u200b2)", "foreign-sign", "zero width space"),
    ("@// note\nstart end", "foreign-sign", "write `#`"),
    ("start chance { 100@% -> end }", "foreign-sign", "percentage"),
    ("start if true then end @elif true then end else end", "foreign-sign", "else if"),
    ("start @= end", "foreign-form", "takes no `=`"),
    ("param p@: 3\nstart (p)", "foreign-form", "write `=`"),
    ("start A { for i in 1..3@: i -> end }", "foreign-form", "colon"),
    ("start (1 @if true else 2)", "foreign-form", "condition comes first"),
    ("let n = 1@_000\nstart (n)", "foreign-form", "1e6"),
    ("let p = 0@,9\nstart (p)", "foreign-form", "`0.9`"),
    ("start A { @stay out -> end }", "label-needs-quotes", 'write `"stay out"`'),
    ("start A { @for -> end }", "label-needs-quotes", 'write `"for"`'),
    ("start A { x@: 1/2 -> end }", "bad-label", "only the branches of `chance`"),
    ("start A { @1/0 -> end }", "bad-label", "divides by zero"),
    ("start if true then end@", "incomplete-step", "needs an `else`"),
    ("start reward 1@", "incomplete-step", "then end"),
    ("@prize = 3\nstart (prize)", "unknown-declaration", "let prize ="),
    ("@strat end", "unknown-declaration", "`start`"),
    ("start (2 @n)", "unexpected-text", "an operator such as `*`"),
    ("start (1,@)", "unexpected-text", "delete the comma"),
]
WHOLE_FILES = [
    ("@", "missing-heading", "first line"),
    ("@Game\nplayers A\nstart end", "missing-heading", "write `game`"),
    ("@My notes\ngame\nplayers A\nstart end", "missing-heading", "only comments"),
    ("game @Chain store\nplayers A\nstart end", "label-needs-quotes", '"Chain store"'),
    ("game\nplayers A @B\nstart end", "unexpected-text", "put `,`"),
    ("mdp\ndiscount 1\ntable @{\n" + "s a next p r\n" * 500, "unclosed-bracket", "table is never closed"),
]


def lint(text):
    return Linter().lint_source(Source("a.game", text), build=False)


@pytest.mark.parametrize(
    ("marked", "name", "words"),
    [(f"game\nplayers A\n{text}", *rest) for text, *rest in IN_A_GAME] + WHOLE_FILES,
    ids=lambda value: value.removeprefix("game\nplayers A\n")[:40],
)
def test_a_slip_is_named_at_its_place(marked, name, words):
    (found,) = lint(marked.replace("@", ""))
    assert (found.name, found.span.start) == (name, marked.index("@"))
    assert words in f"{found.message} {found.fix}"


def test_a_block_under_a_broken_head_gives_only_its_own_errors():
    found = lint("game\nplayers A\nstart chance {\n  for i in 1 2 { 1/4 -> (i) }\n  for j 2 { 1/4 -> (k) }\n}")
    assert [each.span.text for each in found] == ["2", "2", "k"]


def test_a_slip_can_come_to_light_while_another_is_mended():
    errors = read(Source("a", "game\nstart 1/0 x -> end")).errors
    assert [error.name for error in errors] == ["unopened-bracket", "bad-label"]


def test_one_pass_finds_them_all():
    text = """game
players A, B
let prize = 3
start A {
  a (1, 2)
  b -> first, c -> second
  d -> (prise, 1)
}
node first = if prize = 3 then end else end
node second = B {
  x -> B {
    y -> (1, 2, 3)
  z -> end
}
node third = chance { heads: 0.5 -> frist; tails: 0.4 -> (1, 2, 3) }
"""
    assert [(found.span.line, found.name) for found in lint(text)] == [
        (5, "missing-arrow"),
        (6, "branch-separator"),
        (7, "undefined-name"),
        (9, "assignment-in-condition"),
        (11, "unclosed-bracket"),
        (15, "probability-sum"),
        (15, "undefined-rule"),
        (15, "payoff-count"),
    ]


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_one_missing_sign_is_one_error(path):
    text = path.read_text("utf-8")
    for sign in re.finditer(r'#.*|"[^"]*"|(->|[{})\]]|\bthen\b|\belse\b)', text):
        if sign[1]:
            found = lint(f"{text[: sign.start()]} {text[sign.end() :]}")
            assert len([each for each in found if each.severity == "error"]) == 1, "\n".join(map(str, found))


def test_no_text_gives_a_traceback():
    for text in [*mutants(1000, seed=3), *soups(3000, seed=3)]:
        file, errors, _ = read(Source("a", text))
        assert file or errors, text
        assert all(error.fix and error.span.end <= len(text) and str(error) for error in errors), text


def test_no_expression_gives_a_traceback():
    refused = 0
    for text in soups(2000, seed=4, openings=["", "(", "[1,", "1 +", "if a"]):
        source = Source("a", text)
        try:
            parse_expression(Span(source, 0, len(source.text)))
        except GdlError as error:
            refused += bool(error.diagnostics[0].fix)
    assert refused > 1500

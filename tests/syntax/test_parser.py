from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gdl.diagnostics import GdlError, Source, Span
from gdl.syntax import literals, nodes
from gdl.syntax.parser import MOST_ERRORS, parse, parse_expression, read

HEAD = "game\nplayers A\n"


def tree(text):
    return parse(Source("a.game", text))


def expression(text):
    source = Source("e", text)
    return parse_expression(Span(source, 0, len(text)))


def labels(branches):
    return [branch.labels[0].word for branch in tree(f"{HEAD}start {branches}").declarations[-1].step.block]


@pytest.mark.parametrize(
    ("plain", "bracketed"),
    [
        ("a or b and c", "a or (b and c)"),
        ("not a and b", "(not a) and b"),
        ("not a == b", "not (a == b)"),
        ("a in 1..n + 1", "a in (1..(n + 1))"),
        ("1..9 by 2 * k", "1..9 by (2 * k)"),
        ("a + b * c", "a + (b * c)"),
        ("-a * b", "(-a) * b"),
        ("-a ^ b", "-(a ^ b)"),
        ("a ^ -b ^ c", "a ^ (-(b ^ c))"),
        ("xs[0][1] ^ 2", "((xs[0])[1]) ^ 2"),
        ("if a then b else c or d", "if a then b else (c or d)"),
        ("sum(x for x in xs)", "sum([x for x in xs])"),
    ],
)
def test_precedence(plain, bracketed):
    assert expression(plain) == expression(bracketed)


def test_trees_differ_when_their_meanings_do():
    assert expression("a - (b - c)") != expression("a - b - c")
    assert expression("1") != expression("true")
    assert expression("a < b not in c").operators == ("<", "not in")


@pytest.mark.parametrize(
    ("broken", "whole"),
    [
        ("let x =\n 1 +\n 2", "let x = 1 + 2"),
        ("let x = [1\n, 2,\n]", "let x = [1, 2]"),
        ("let x = a and # why\n\n b", "let x = a and b"),
        ("start if a\n then\n (1)\n # or\n else\n end", "start if a then (1) else end"),
        ("start A {\n\n l ->\n (1)\n r -> end\n}", "start A { l -> (1); r -> end }"),
        ("start together A,\n B { u,\n l -> end }", "start together A, B { u, l -> end }"),
        ("start let x = 1\n (x)", "start let x = 1; (x)"),
        ("start A hidden knows (1) { l -> end }", "start A knows (1) hidden { l -> end }"),
    ],
)
def test_where_a_line_goes_on(broken, whole):
    assert tree(HEAD + broken) == tree(HEAD + whole)


@pytest.mark.parametrize("move", ["A {{ {} }}", "chance {{ {} }}"])
def test_a_keyword_is_reserved_only_where_it_could_be_meant(move):
    words = ["in", "out", "end", "start", "reward", "pass", "then", "else", "not", "true", "table", "by", "chance"]
    odds = ": 1" * ("chance" in move)
    assert labels(move.format("\n".join(f"{word}{odds} -> end" for word in words))) == words


def test_a_number_has_one_spelling():
    written = ["0.50", ".5", "1/2", "+2/4", "5e-1", "0.0", "-3", "01", '"0.50"']
    spelt = ["1/2"] * 5 + ["0", "-3", "01", "0.50"]
    assert labels(f"A {{ {'; '.join(f'{word} -> end' for word in written)} }}") == spelt
    assert labels(f"chance {{ {'; '.join(f'{word}: 1 -> end' for word in written)} }}") == spelt
    assert expression("0.1").value == Fraction(1, 10)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace("é", "e\u0301"),
        lambda text: "\n# first\n" + text.rstrip(),
    ],
)
def test_the_way_a_file_is_saved_means_nothing(saved):
    text = 'game "café"\nplayers René\nstart René {\n  thé -> (1)\n  日本 -> (2)\n}\n'
    assert tree(saved(text)) == tree(text)


def test_nodes_know_their_place():
    file = tree(HEAD + "start A {\n  é -> reward 1 +\n    xs[0][1] then end\n}")
    places = {(type(node).__name__, node.span.text, node.span.line, node.span.column) for node in nodes.walk(file)}
    assert {("Label", "é", 4, 3), ("Index", "xs[0]", 5, 5), ("Index", "xs[0][1]", 5, 5), ("End", "end", 5, 19)} < places


@given(st.text().map(literals.normal))
def test_any_label_can_be_written(word):
    assert labels(f"A {{ {literals.write_label(word)} -> end }}") == [word]


@pytest.mark.parametrize(
    ("opener", "closer"), [("A { x -> ", " }"), ("if a then end else ", ""), ("reward 1 then ", "")]
)
def test_deep_text_is_read_up_to_the_limit(opener, closer):
    def nested(depth):
        return Source("a", f"{HEAD}start {opener * depth}end{closer * depth}")

    assert parse(nested(10_000)) == parse(nested(10_000))
    assert [error.name for error in read(nested(10_100)).errors] == ["nested-too-deep"]


@pytest.mark.parametrize("number", ["1e999999999999", "9" * 100_000, "1e-40000"], ids=["power", "digits", "tiny"])
def test_a_huge_number_is_refused_before_it_is_made(number):
    with pytest.raises(GdlError, match="100,000 bits"):
        expression(number)


def test_a_text_that_is_no_game_gives_only_so_many_errors():
    assert len(read(Source("a", HEAD + "node ?\n" * 5000)).errors) == MOST_ERRORS

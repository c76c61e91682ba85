import pytest
from pygments import token

from gdl.syntax import nodes
from tests.syntax.snippets import colour, readers

last, formatted, slip = readers("game")


def test_the_parts():
    step = last("start together A, P[0] seen by B pick [0..2, 0..4] as [a, b] then (a, b)").step
    assert isinstance(step, nodes.Pick)
    parts = [*step.players, *step.seen_by, step.labels, step.pattern, step.step]
    assert [part.span.text for part in parts] == ["A", "P[0]", "B", "[0..2, 0..4]", "[a, b]", "(a, b)"]
    assert last("start together P hidden pick 1..7 by 2 as xs then end").step.seen_by == ()


def test_its_words_are_still_names():
    step = last("start together pick, as pick pick + as as as then pick(as)").step
    assert [player.name for player in step.players] == ["pick", "as"]
    assert (step.labels.span.text, step.pattern.name, step.step.target.word) == ("pick + as", "as", "pick")
    assert isinstance(last("start together pick, as { pick, as -> as }").step, nodes.Together)


def test_formatting():
    tidy = "start together P pick [0..2, 0..4] as [a, b] then\n  (a, b)\n"
    assert formatted("start together P  pick[0 .. 2,0..4]as[a,b]then\n(a,b)") == tidy


@pytest.mark.parametrize(
    ("text", "words"), [("pick 1..7 then end", "`pick` needs `as`"), ("pick 1..7 as xs (xs)", "`pick` needs a `then`")]
)
def test_slips(text, words):
    assert words in slip(f"start together P {text}")


@pytest.mark.parametrize("word", ["pick", "as"])
def test_colours(word):
    assert colour(word, "start together P pick 1..7 as xs then end") in token.Keyword
    assert colour(word, f"start A {{ {word} -> ({word}) }}") not in token.Keyword

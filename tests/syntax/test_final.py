import pytest
from pygments import token

from gdl.syntax import nodes
from tests.syntax.snippets import colour, readers

last, formatted, slip = readers("mdp")


def test_it_is_a_declaration():
    final = last("final { stock(s) -> reward 3 * s then end; _ -> (0) }")
    assert isinstance(final, nodes.Final)
    assert [branch.labels[0].word for branch in final.block] == ["stock", "_"]
    assert formatted("final{\nstock(s)->(s)\n}") == "final {\n  stock(s) -> (s)\n}\n"


def test_it_is_still_a_name():
    rule = last("node final(final) =\nfinal {\nfinal -> final(final)\n}")
    (branch,) = rule.step.block
    assert {rule.name.word, rule.step.player.name, branch.labels[0].word, branch.step.target.word} == {"final"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("finl { _ -> (1) }", "did you mean `final`"),
        ("final = { _ -> (1) }", "takes no `=`"),
        ("final { _ -> 2 * s }", "(2 * s)"),
    ],
)
def test_slips(text, words):
    assert words in slip(text)


def test_colours():
    assert colour("final", "final { _ -> (1) }") in token.Keyword
    assert colour("final", "let final = 1") not in token.Keyword

import pytest
from pygments import token

from gdl.syntax import nodes
from tests.syntax.snippets import colour, readers

last, formatted, slip = readers("mdp")


def test_it_is_a_declaration():
    assert isinstance(last("start s; average"), nodes.Average)
    assert formatted("  average  # why\nstart s") == "average  # why\nstart s\n"


def test_it_is_still_a_name():
    rule = last("let x =\naverage\nstate average(average) = choose {\naverage -> average(average)\n}")
    (branch,) = rule.step.block
    assert {rule.name.word, rule.parameters[0].name, branch.labels[0].word, branch.step.target.word} == {"average"}


@pytest.mark.parametrize(
    ("text", "words"), [("averae", "did you mean `average`"), ("average reward", "expected the end of the line")]
)
def test_slips(text, words):
    assert words in slip(text)


def test_colours():
    assert colour("average", "mdp\naverage\nstart s") in token.Keyword
    assert colour("average", "let average = 1") not in token.Keyword

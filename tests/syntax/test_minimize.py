import pytest
from pygments import token

from gdl.syntax import nodes
from tests.syntax.snippets import colour, readers

last, formatted, slip = readers("mdp")


def test_it_is_a_declaration():
    assert isinstance(last("start s; minimize"), nodes.Minimize)
    assert formatted("  minimize  # why\nstart s") == "minimize  # why\nstart s\n"


def test_it_is_still_a_name():
    rule = last("let x =\nminimize\nstate minimize(minimize) = choose {\nminimize -> minimize(minimize)\n}")
    (branch,) = rule.step.block
    assert {rule.name.word, rule.parameters[0].name, branch.labels[0].word, branch.step.target.word} == {"minimize"}


@pytest.mark.parametrize(
    ("text", "words"), [("minimie", "did you mean `minimize`"), ("minimize reward", "expected the end of the line")]
)
def test_slips(text, words):
    assert words in slip(text)


def test_colours():
    assert colour("minimize", "mdp\nminimize\nstart s") in token.Keyword
    assert colour("minimize", "let minimize = 1") not in token.Keyword

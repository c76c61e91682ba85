import pytest
from pygments import token

from gdl.diagnostics import Source
from gdl.syntax import nodes
from gdl.syntax.formatter import format_source
from gdl.syntax.highlight import GameLexer
from gdl.syntax.parser import parse, read


def last(text):
    return parse(Source("a", f"mdp\n{text}")).declarations[-1]


def formatted(text):
    return format_source(Source("a", f"mdp\n{text}")).removeprefix("mdp\n")


def colour(word, text):
    return next(kind for kind, each in GameLexer().get_tokens(text) if each == word)


def slip(text):
    (error,) = read(Source("a", f"mdp\n{text}")).errors
    return f"{error.name}: {error.message}; {error.fix}"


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

import json
import re

import pytest
from pygments import token
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename

from gdl.builder.operations import PARAMETERS
from gdl.syntax.grammar import grammar
from gdl.syntax.highlight import TEXTMATE, GameLexer
from tests.syntax.mutations import EXAMPLES


def colours(text):
    return {word: kind for kind, word in GameLexer().get_tokens(text)}


def test_pygments_finds_the_lexer():
    assert isinstance(get_lexer_by_name("game"), GameLexer)
    assert isinstance(get_lexer_for_filename("a.game"), GameLexer)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_no_text_is_lost_or_marked_wrong(path):
    text = path.read_text("utf-8")
    tokens = list(GameLexer().get_tokens(text))
    assert "".join(word for _, word in tokens) == text
    assert token.Error not in {kind for kind, _ in tokens}


def test_colours():
    found = colours('node thé(k) = A { in -> (max(k, 0.5)); "a # b" -> end }  # why\ntable { state next }')
    assert found["node"] in token.Keyword and found["end"] in token.Keyword
    assert (found["thé"], found["in"], found["max"]) == (token.Name.Function, token.Name.Label, token.Name.Builtin)
    assert found["0.5"] in token.Number and found['"a # b"'] in token.String and found["# why"] in token.Comment
    assert found["state"] == token.Name


def test_the_textmate_grammar_knows_every_keyword_sign_and_function():
    rules = json.loads(TEXTMATE.read_text("utf-8"))["repository"]
    words = {word for rule in rules.values() for word in re.findall(r"(?<!\\)[a-z]+", rule.get("match", ""))}
    plain = {word for word in grammar().literals if colours(word).get(word) in (None, token.Name, token.Text)}
    assert plain <= words  # these are keywords only in their place
    functions = rules["function"]["match"]
    assert set(re.findall(r"\w\w+", functions)) == set(PARAMETERS)

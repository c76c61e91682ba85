"""A Pygments lexer. It reads the TextMate grammar, so that the two always colour alike."""

import json
from typing import Any

from pygments import token
from pygments.lexer import RegexLexer, bygroups

from gdl.syntax.grammar import GRAMMAR

TEXTMATE = GRAMMAR.with_name("game.tmLanguage.json")
COLOURS = {
    "comment.line.number-sign": token.Comment.Single,
    "string.quoted.double": token.String.Double,
    "constant.numeric": token.Number,
    "constant.language": token.Keyword.Constant,
    "storage.type": token.Keyword.Declaration,
    "keyword.control": token.Keyword,
    "keyword.operator": token.Operator,
    "keyword.operator.word": token.Operator.Word,
    "entity.name.function": token.Name.Function,
    "entity.name.tag": token.Name.Label,
    "support.function": token.Name.Builtin,
    "variable.other": token.Name,
    "punctuation": token.Punctuation,
}


def _colour(rule: dict[str, Any], captures: str) -> Any:
    if captures in rule:
        return bygroups(*(_colour(group, "") for group in rule[captures].values()))
    return COLOURS[rule["name"].removesuffix(".game")] if "name" in rule else token.Whitespace


def _states() -> dict[str, list[tuple[Any, ...]]]:
    grammar = json.loads(TEXTMATE.read_text("utf-8"))
    states: dict[str, list[tuple[Any, ...]]] = {}

    def convert(state: str, patterns: list[dict[str, Any]], *first: tuple[Any, ...]) -> None:
        states[state] = rules = list(first)
        for pattern in patterns:
            name = pattern["include"].removeprefix("#")
            rule = grammar["repository"][name]
            if "begin" in rule:
                rules.append((rule["begin"], _colour(rule, "beginCaptures"), name))
                convert(name, rule["patterns"], (rule["end"], token.Punctuation, "#pop"))
            else:
                rules.append((rule["match"], _colour(rule, "captures")))
        rules += [(r"\s+", token.Whitespace), (".", token.Text)]

    convert("root", grammar["patterns"])
    return states


class GameLexer(RegexLexer):  # type: ignore[misc]
    name = "gdl"
    aliases = ["game", "gdl"]
    filenames = ["*.game"]
    mimetypes = ["text/x-game"]
    tokens = _states()

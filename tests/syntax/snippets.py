"""What the parser, formatter and highlighter make of a few lines under a file's first word."""

from gdl.diagnostics import Source
from gdl.syntax.formatter import format_source
from gdl.syntax.highlight import GameLexer
from gdl.syntax.parser import parse, read


def readers(kind):
    """The functions `last`, `formatted` and `slip`, for a file that starts with `mdp` or `game`."""

    def last(text):
        return parse(Source("a", f"{kind}\n{text}")).declarations[-1]

    def formatted(text):
        return format_source(Source("a", f"{kind}\n{text}")).removeprefix(f"{kind}\n")

    def slip(text):
        (error,) = read(Source("a", f"{kind}\n{text}")).errors
        return f"{error.name}: {error.message}; {error.fix}"

    return last, formatted, slip


def colour(word, text):
    return next(kind for kind, each in GameLexer().get_tokens(text) if each == word)

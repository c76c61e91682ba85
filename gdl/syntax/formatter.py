"""The one style. Lines break where the writer broke them; spaces, indentation and tables are set here."""

import re

from gdl.diagnostics import Problem, Source, Span
from gdl.syntax import nodes
from gdl.syntax.alignment import aligned, rows
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.indentation import CLOSERS, OPENERS, VALUE_ENDS, indented
from gdl.syntax.lexer import TABLE_BODY, Token
from gdl.syntax.parser import parse, read

INDENT = "  "
COMMENT = re.compile("#.*")

UNSAFE = Problem("S099", "unsafe-format", "Formatting would change what a file means, so the file is left alone.")


def format_source(source: Source) -> str:
    """The text in the one style. Raises a `GdlError` if it has syntax errors."""
    before = parse(source)
    text = _write(source, list(indented(source)))
    after, errors, _ = read(Source(source.name, text))
    if errors or not after or _meaning(before) != _meaning(after):
        raise UNSAFE.error(before.span, "formatting would change this file's meaning", "report this as a bug in gdl")
    return text


def _meaning(file: nodes.File) -> list[object]:
    parts = [rows(part.body) if isinstance(part, nodes.Table) else part for part in file.declarations]
    return [file.kind, file.title, *parts]


def _write(source: Source, placed: list[tuple[Token, int | None]]) -> str:
    kinds = [END] * 3 + [token.kind for token, _ in placed] + [END] * 2
    parts: list[str] = []
    before = Token(END, "", source, 0, 0)
    for number, (token, depth) in enumerate(placed):
        if token.kind == BREAK:
            continue
        around = kinds[number : number + 6]  # three kinds before this token's, and two after it
        dots_meet = before.text.endswith(".") and token.text.startswith(".")
        if depth is not None or token.kind == END:
            parts.append(_between_lines(source.text[before.end : token.start], before.kind, token.kind, depth or 0))
        elif around[2] == BREAK:
            if token.kind != ")":
                parts.append(" " if before.kind == "{" or token.kind == "}" else "; ")
        elif dots_meet or not _is_tight(around):
            parts.append(" ")
        is_table = token.kind == TABLE_BODY
        parts.append(aligned(Span(source, token.start + 1, token.end - 1), INDENT) if is_table else token.text)
        before = token
    return "".join(parts)


def _between_lines(gap: str, before: str, after: str, depth: int) -> str:
    """The comments and blank lines between two lines, and the second one's indentation."""
    comments = ["".join(COMMENT.findall(line)).rstrip() for line in gap.split("\n")]
    ending = ""
    if before != END:
        ending = f"  {comments.pop(0)}".rstrip() + "\n"
    margin = INDENT * (depth + 1 if after in CLOSERS else depth)
    text = "\n".join(margin + comment if comment else "" for comment in comments)
    # Keep one blank line of each run, and none just inside brackets or at either end of the file.
    text = re.sub(r"\A\n+", "" if before in (END, *OPENERS) else "\n", text)
    text = re.sub(r"\n\n\n+", "\n\n", text)
    if after in (END, *CLOSERS):
        text = text.rstrip("\n") + "\n" if text.strip() else ""
    return ending + text + INDENT * depth


def _is_tight(kinds: list[str]) -> bool:
    """Whether the middle two of six tokens have no space between them."""
    left, right = kinds[2:4]
    if left in ("+", "-"):
        return kinds[1] not in VALUE_ENDS  # a sign, not an operator
    if "/" in (left, right):
        around = kinds[:5] if left == "/" else kinds[1:]
        return around[1] == around[3] == "NUMBER" and "^" not in around  # a plain fraction
    is_applied = right in ("(", "[") and left in ("NAME", "STRING", ")", "]")
    return is_applied or left in ("(", "[", "^", "..") or right in (")", "]", ",", ":", "^", "..")

"""The one style. Lines break where the writer broke them; spaces, indentation and tables are set here."""

import re
from collections.abc import Iterator

from gdl.diagnostics import Problem, Source, Span
from gdl.syntax import nodes
from gdl.syntax.alignment import aligned, rows
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import TABLE_BODY, Token
from gdl.syntax.parser import parse, read
from gdl.syntax.reader import Reader

INDENT = "  "
OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
VALUE_ENDS = ("NAME", "NUMBER", "STRING", "true", "false", ")", "]")
STEP_WORDS = ("if", "then", "else", "reward", "show", "let", "}")
COMMENT = re.compile("#.*")

UNSAFE = Problem("S099", "unsafe-format", "Formatting would change what a file means, so the file is left alone.")


def format_source(source: Source) -> str:
    """The text in the one style. Raises a `GdlError` if it has syntax errors."""
    before = parse(source)
    text = _write(source, list(_indented(_tokens(source))))
    after, errors, _ = read(Source(source.name, text))
    if errors or not after or _meaning(before) != _meaning(after):
        raise UNSAFE.error(before.span, "formatting would change this file's meaning", "report this as a bug in gdl")
    return text


def _meaning(file: nodes.File) -> list[object]:
    parts = [rows(part.body) if isinstance(part, nodes.Table) else part for part in file.declarations]
    return [file.kind, file.title, *parts]


def _tokens(source: Source) -> Iterator[tuple[Token, bool]]:
    """Each token as the parser saw it, and whether it starts a line."""
    end = 0
    for token in Reader(source, "file").tokens(Span(source, 0, len(source.text))):
        yield token, token.kind != BREAK and (not end or source.text.find("\n", end, token.start) >= 0)
        end = end if token.kind == BREAK else token.end


def _indented(marked: Iterator[tuple[Token, bool]]) -> Iterator[tuple[Token, int | None]]:
    """Each token, with its depth if it starts a line."""
    brackets: list[tuple[str, int]] = []  # each open one, and the depth of its line
    waiting: list[tuple[str, int]] = []  # each `if`, `reward`, `show` and `let` whose step has more to come
    depth = next_depth = 0  # of this line, and of the next if this one ended here
    hanging = 1  # of a line that goes on with this one's expression
    leader, last, last_began_item = "", BREAK, True
    for token, starts_line in marked:
        kind = token.kind
        if starts_line:
            leader = kind
            depth = brackets[-1][1] if kind in CLOSERS else waiting[-1][1] if kind in ("then", "else") else next_depth
            hanging = next_depth if last not in (BREAK, "=", "->", "then", "else", "{") else depth + 1
        yield token, depth if starts_line else None
        if kind in OPENERS:
            if kind == "{" and waiting and waiting[-1][0] == "if":
                waiting.pop()
            brackets.append((kind, depth))
        elif kind in CLOSERS:
            depth = brackets.pop()[1]
            hanging = depth + 1
        inner, inside = (brackets[-1][0], brackets[-1][1] + 1) if brackets else ("{", 0)
        next_depth = inside if inner != "{" or kind in (BREAK, "{") else depth + 1 if kind in ("=", "->") else hanging
        is_item = kind in ("{", BREAK)
        if (
            kind in ("reward", "show")
            or (kind == "if" and last not in VALUE_ENDS)
            or (kind == "let" and not last_began_item)
        ):
            waiting.append((kind, depth + (leader not in STEP_WORDS)))
        elif kind in ("then", "else") or (kind == BREAK and waiting and waiting[-1][0] == "let"):
            word, level = waiting.pop()
            next_depth, is_item = level + (word in ("if", "then")), False
            if word == "if":
                waiting.append(("then", level))
        last, last_began_item = kind, is_item


def _write(source: Source, placed: list[tuple[Token, int | None]]) -> str:
    kinds = [END] * 3 + [token.kind for token, _ in placed] + [END] * 2
    parts: list[str] = []
    before = Token(END, "", source, 0, 0)
    for number, (token, depth) in enumerate(placed):
        if token.kind == BREAK:
            continue
        if depth is not None or token.kind == END:
            parts.append(_between_lines(source.text[before.end : token.start], before.kind, token.kind, depth or 0))
        elif kinds[number + 2] == BREAK:
            parts.append(" " if before.kind == "{" or token.kind == "}" else "; ")
        elif not _is_tight(kinds[number : number + 6]) or before.text[-1:] + token.text[:1] == "..":
            parts.append(" ")
        is_table = token.kind == TABLE_BODY
        parts.append(aligned(Span(source, token.start + 1, token.end - 1), INDENT) if is_table else token.text)
        before = token
    return "".join(parts)


def _between_lines(gap: str, before: str, after: str, depth: int) -> str:
    """The comments and blank lines between two lines, and the second one's indentation."""
    lines = ["".join(COMMENT.findall(line)).rstrip() for line in gap.split("\n")]
    ending = "" if before == END else ("  " + lines[0]).rstrip() + "\n"
    own = lines[before != END :]
    text = "\n".join(line and INDENT * (depth + (after in CLOSERS)) + line for line in own)
    text = re.sub(r"\n\n\n+", "\n\n", re.sub(r"\A\n+", "" if before in (END, *OPENERS) else "\n", text))
    if after in (END, *CLOSERS):
        text = text.rstrip("\n") + "\n" * bool(text.strip())
    return ending + text + INDENT * depth


def _is_tight(kinds: list[str]) -> bool:
    """Whether the middle two of six tokens have no space between them."""
    left, right = kinds[2:4]
    if left in ("+", "-"):
        return kinds[1] not in VALUE_ENDS
    if "/" in (left, right):
        around = kinds[:5] if left == "/" else kinds[1:]
        return around[1] == around[3] == "NUMBER" and "^" not in around
    is_applied = right in ("(", "[") and left in ("NAME", "STRING", ")", "]")
    return is_applied or left in ("(", "[", "^", "..") or right in (")", "]", ",", ":", "^", "..")

"""Going on after a syntax error, so that one pass finds them all and no slip is reported twice."""

import re

from gdl.diagnostics import Diagnostic, GdlError, Span
from gdl.syntax.errors.site import DECLARATION, DECLARATION_LINE, Site
from gdl.syntax.errors.slips import HEADING, Slip, lacks_brace
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import BRACKETS, GOES_ON, Token, scan
from gdl.syntax.problems import BRACED_IF, LONE_BRACE, UNCLOSED, UNOPENED
from gdl.syntax.reader import Reader

CONTINUATION = re.compile(r"(?:then|else|elif)\b|\{")
FRESH_START = re.compile(rf"{DECLARATION_LINE.pattern}|^let\b", re.MULTILINE)
TABLE_END = re.compile(r"\}|\n(?=[^\S\n]*policy\b)|\Z")


class Recovery:
    """Drops the item that went wrong. A block inside it is still parsed, under a made-up head."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.errors: list[Diagnostic] = []
        self.dropped: list[Span] = []
        self._made_up: set[int] = set()
        self._last_error: int | None = None
        self._brace_added = False

    def go_on(self, site: Site, slip: Slip) -> int:
        """Note a slip, mend the stack, and give the offset at which to parse on."""
        if not self._is_echo(site, slip):
            self.errors.append(slip.diagnostic)
        self._last_error = site.token.start
        if slip.diagnostic.code == UNOPENED.code and lacks_brace(site):
            self._brace_added = True
            try:
                self._make_up(site.token.start, "{")
            except GdlError as error:  # the player is a number that cannot be made
                self.errors += error.diagnostics
            else:
                return site.token.start
        home = site.file_home if slip.closes_all else site.home
        first = site.start_above(home or 1)
        self.reader.unwind(max(home - 1, 0))
        resume = slip.resume
        if not home and not (resume and HEADING.match(site.text, resume)):
            self._make_up(first, "game", BREAK)
        if resume is None:
            resume = self._skip(site, slip)
        self.dropped.append(site.span(first, resume))
        return resume

    def _is_echo(self, site: Site, slip: Slip) -> bool:
        """Whether this error only follows from the one before."""
        if self._last_error is None:
            return False
        if site.item_start in self._made_up and not site.at_item_start:
            return True
        later = FRESH_START.search(site.text, self._last_error)
        if later and later.start() <= site.start_above(site.file_home):
            self._brace_added = False
            return False
        if slip.closes_all:
            return self._brace_added or site.token.start == self._last_error
        if site.in_block or not site.at_item_start:
            return site.token.start == self._last_error
        # What is left of a broken block does not look like a misspelt declaration.
        start = site.token.start
        at_margin = site.indent(start) == 0 and site.line_start(start) == start
        could_declare = at_margin and site.token.kind == "NAME" and not site.arrow
        return not could_declare or start == self._last_error

    def _make_up(self, offset: int, *kinds: str) -> None:
        for kind in kinds:
            if not self.reader.take(Token(kind, kind, self.reader.source, offset, offset)):
                break

    def _skip(self, site: Site, slip: Slip) -> int:
        """The end of the item, or the next block in it."""
        in_block = site.in_block and not slip.closes_all
        code = slip.diagnostic.code
        if site.signs == ["table"] and not site.in_block and site.token.kind in ("{", BREAK):
            return next(TABLE_END.finditer(site.text, site.token.end)).end()
        # Braces that are themselves the mistake may hold anything, so they are skipped whole.
        opaque = code == BRACED_IF.code or (site.token.kind == "{" and code != LONE_BRACE.code)
        brackets = len(site.open_brackets) if code != UNCLOSED.code and site.brackets_close_later else 0
        braces, last, head = 0, "", max(site.item_start, site.step_start or 0)
        binds = site.step_start is not None and site.text.startswith("let", site.step_start)
        for token in scan(site.span(site.token.start, site.whole.end)):
            kind = token.kind
            if kind == END or (kind == "}" and in_block and not braces):
                break
            if kind == BREAK:
                joined = token.text[0] == "\n" and (brackets > 0 or last in GOES_ON)
                goes_on = joined or braces or binds or _continues(site, token)
                is_inside = braces and site.indent(token.end)
                if not goes_on or (DECLARATION.match(site.text, token.end) and not is_inside):
                    return token.end
                binds = False
                continue
            if kind == "{" and not opaque:
                self._open_block(site, in_block, site.text[head : token.start], token.start)
                break
            brackets = 0 if kind == "->" else brackets + BRACKETS.get(kind, 0)
            if kind == "{":
                braces += 1
            elif kind == "}" and braces:
                braces -= 1
            binds = binds or (token.text == "let" and last in ("->", "then", "else", "="))
            last = token.text
        return token.start

    def _open_block(self, site: Site, in_block: bool, head: str, brace: int) -> None:
        inherits = site.in_chance and head.startswith(("for", "if")) and "->" not in head
        is_lottery = inherits or "chance" in head or re.match(r"\{[^{}>]*:", site.text[brace : brace + 200])
        self._made_up.add(brace)
        opening = ["NAME", "->"] if in_block else ["start"]
        self._make_up(brace, *opening, "chance" if is_lottery else "choose")


def _continues(site: Site, line_break: Token) -> bool:
    """Whether the next line looks like more of the broken item."""
    is_deeper = "\n" in line_break.text and site.indent(line_break.end) > site.indent(site.item_start)
    is_entry = any(token.kind == "->" for token in site.scan(line_break.end))
    return bool(CONTINUATION.match(site.text, line_break.end)) or (is_deeper and not is_entry)

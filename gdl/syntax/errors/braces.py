"""Which brace is missing. Indentation means nothing to the parser, but it shows what the writer meant."""

from collections.abc import Iterator

from gdl.diagnostics import Span
from gdl.syntax.errors.site import DECLARATION_LINE, Site
from gdl.syntax.grammar import BREAK, END
from gdl.syntax.lexer import GOES_ON, Token, scan


def _lines(site: Site, start: int, end: int) -> Iterator[tuple[int, list[Token]]]:
    """Each line's indentation and tokens."""
    line: list[Token] = []
    for token in scan(site.span(start, end)):
        if token.kind == END or (token.kind == BREAK and "\n" in token.text):
            if line:
                yield site.indent(line[0].start), line
            line = []
        else:
            line.append(token)


def unclosed_brace(site: Site) -> Span:
    """The first `{` whose block the indentation leaves without a `}`, or else the last one still open."""
    opened: list[tuple[int, Token]] = []
    lines = list(_lines(site, site.start_above(site.file_home), site.token.start))
    is_indented = len({indent for indent, _ in lines}) > 1
    for indent, line in lines:
        if is_indented and opened:
            outer = opened[-1][0]
            is_closer = line[0].kind == "}"
            if indent < outer or (indent == outer and not is_closer):
                break
        for token in line:
            if token.kind == "{":
                opened.append((indent, token))
            elif token.kind == "}" and opened:
                opened.pop()
    return site.span(opened[-1][1].start, opened[-1][1].end) if opened else site.here


def unopened_brace(site: Site) -> Span | None:
    """The end of a line of this declaration that has branches under it, but no `{`."""
    declarations = [match.start() for match in DECLARATION_LINE.finditer(site.text, 0, site.item_start)]
    line_end = site.text.find("\n", site.item_start)
    if line_end < 0:
        line_end = len(site.text)
    above: tuple[int, list[Token]] | None = None
    for indent, line in _lines(site, declarations[-1] if declarations else 0, line_end):
        is_entry = line[0].text in ("for", "let", "if") or any(token.kind == "->" for token in line)
        if above and is_entry and indent > above[0]:
            last = above[1][-1]
            if last.text not in GOES_ON and last.kind not in ("{", "}", "(", "["):
                return site.span(last.end, last.end)
        above = indent, line
    return None

"""`# gdl: ignore[CODE]` for a line, and `# gdl: ignore-file[CODE]` for a file."""

import re

from gdl.diagnostics import Diagnostic, Source, Span
from gdl.linting.catalogue import matches, unknown
from gdl.linting.problems import UNKNOWN_CODE
from gdl.linting.rule import LintRule

DIRECTIVE = re.compile(r"#[^\S\n]*gdl:[^\S\n]*ignore(-file)?[^\S\n]*(?:\[([^\]\n]*)\])?")
CODE = re.compile(r'(?:[^"#\n]++|"(?:[^"\\\n]|\\.)*+"|")*+')
NO_CODE = re.compile(r"(?:\s++|#.*+)*+")


class Comments:
    """One after code is for that line. One alone on its line is for the next line of code."""

    def __init__(self, source: Source, rules: list[type[LintRule]]) -> None:
        self.source = source
        self.faults: list[Diagnostic] = []
        self._ignored: dict[int | None, list[str]] = {}
        self._fixes: dict[str, str | None] = {}
        self._next_code = 0
        for directive in DIRECTIVE.finditer(source.text):
            span = Span(source, *directive.span())
            line_start = span.start - span.column + 1
            code_end = _end_of(CODE, source.text, line_start)
            if code_end > span.start:
                continue  # it is inside a string
            is_for_file, selectors = directive[1], (directive[2] or "").replace(",", " ").split()
            line = None if is_for_file else self._line_meant(span, source.text[line_start:code_end])
            self._ignored.setdefault(line, []).extend(selectors)
            self._check(span, selectors, rules)

    def _line_meant(self, comment: Span, code_before: str) -> int:
        if code_before.strip():
            return comment.line
        if self._next_code <= comment.start:  # else this comment is in the same run as the last
            self._next_code = _end_of(NO_CODE, self.source.text, comment.start)
        return self.source.position(self._next_code)[0]

    def _check(self, comment: Span, selectors: list[str], rules: list[type[LintRule]]) -> None:
        if not selectors:
            fix = "name the rules, as in `# gdl: ignore[W101]`"
            self.faults.append(UNKNOWN_CODE.at(comment, "this comment does not say what to ignore", fix))
        for selector in selectors:
            if selector not in self._fixes:
                self._fixes[selector] = unknown(selector, rules)
            if near := self._fixes[selector]:
                self.faults.append(UNKNOWN_CODE.at(comment, f"no rule has the code or name `{selector}`", near))

    def ignores(self, found: Diagnostic) -> bool:
        if not self._ignored:
            return False
        line = found.span.line if found.span and found.span.source.name == self.source.name else None
        selectors = self._ignored.get(None, []) + self._ignored.get(line, [])
        return any(matches(selector, found.code, found.name) for selector in selectors)


def _end_of(run: re.Pattern[str], text: str, start: int) -> int:
    match = run.match(text, start)
    return match.end() if match else start

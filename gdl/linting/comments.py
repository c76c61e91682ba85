"""`# gdl: ignore[CODE]` for a line, and `# gdl: ignore-file[CODE]` for a file."""

import re

from gdl.diagnostics import Diagnostic, Source, Span
from gdl.linting.catalogue import matches, unknown
from gdl.linting.problems import UNKNOWN_CODE
from gdl.linting.rule import LintRule

DIRECTIVE = re.compile(r"#[^\S\n]*gdl:[^\S\n]*ignore(-file)?[^\S\n]*(?:\[([^\]\n]*)\])?")
CODE = re.compile(r'(?:[^"#\n]++|"(?:[^"\\\n]|\\.)*+"|")*+')
NEXT_CODE = re.compile(r"(?:\s++|#.*+)*+")


class Comments:
    """One after code is for that line. One alone on its line is for the next line of code."""

    def __init__(self, source: Source, rules: list[type[LintRule]]) -> None:
        self.source = source
        self.faults: list[Diagnostic] = []
        self._ignored: dict[int | None, list[str]] = {}
        text = source.text
        for match in DIRECTIVE.finditer(text):
            span = Span(source, *match.span())
            line_start = span.start - span.column + 1
            code = CODE.findall(text, line_start, text.find("\n", span.start) % (len(text) + 1))[0]
            if line_start + len(code) > span.start:
                continue  # it is inside a string
            target = span.start if code.strip() else next(NEXT_CODE.finditer(text, line_start)).end()
            selectors = (match[2] or "").replace(",", " ").split()
            self._ignored.setdefault(None if match[1] else source.position(target)[0], []).extend(selectors)
            if not selectors:
                fix = "name the rules, as in `# gdl: ignore[W101]`"
                self.faults.append(UNKNOWN_CODE.at(span, "this comment does not say what to ignore", fix))
            for selector in selectors:
                if near := unknown(selector, rules):
                    self.faults.append(UNKNOWN_CODE.at(span, f"no rule has the code or name `{selector}`", near))

    def ignores(self, found: Diagnostic) -> bool:
        if not self._ignored:
            return False
        line = found.span.line if found.span and found.span.source.name == self.source.name else None
        selectors = self._ignored.get(None, []) + self._ignored.get(line, [])
        return any(matches(selector, found.code, found.name) for selector in selectors)

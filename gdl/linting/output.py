"""Findings as people, programs and GitHub read them."""

import json
from collections import Counter
from pathlib import Path

from gdl.diagnostics import Diagnostic
from gdl.text import counted, printable

Findings = list[tuple[Path, Diagnostic]]


def full(findings: Findings) -> str:
    return "".join(f"{found}\n\n" for _, found in findings)


def concise(findings: Findings) -> str:
    return "".join(str(found).partition("\n")[0] + "\n" for _, found in findings)


def as_json(findings: Findings) -> str:
    rows = [found.to_dict() | ({} if found.span else {"file": str(path)}) for path, found in findings]
    return json.dumps(rows, indent=2) + "\n"


def github(findings: Findings) -> str:
    return "".join(_annotation(path, found) for path, found in findings)


def _annotation(path: Path, found: Diagnostic) -> str:
    fields: dict[str, object] = {"title": f"gdl {found.code} {found.name}", "file": path}
    if span := found.span:
        line, column = span.source.position(span.end)
        fields |= {"file": span.source.name, "line": span.line, "col": span.column}
        fields |= {"endColumn": column} if line == span.line else {"endLine": line}
    lines = [found.message, *found.advice()]
    properties = (
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in fields.items()
    )
    level = "notice" if found.severity == "note" else found.severity
    return f"::{level} {','.join(properties)}::{'%0A'.join(map(_escaped, lines))}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")


def summary(findings: Findings, files: int) -> str:
    counts = Counter(found.severity for _, found in findings)
    parts = [counted(counts[severity], severity) for severity in ("error", "warning", "note") if counts[severity]]
    return f"{', '.join(parts) or 'No problems'} in {counted(files, 'file')}"


FORMATS = {"full": full, "concise": concise, "json": as_json, "github": github}

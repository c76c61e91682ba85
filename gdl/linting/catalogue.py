"""Every kind of diagnostic, by code and by name: the one source of `--explain` and the manual's table."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from gdl.diagnostics import Problem, suggest, usage_error
from gdl.linting.rule import LintRule
from gdl.text import printable

WIDEST_EXAMPLE = 110


def problems(rules: Iterable[type[LintRule]] = (), *, of_learners: bool = False) -> list[Problem]:
    """Those of gdl itself and of these rules, in the order of their codes. Learners' are slow to load."""
    package = Path(__file__).parent.parent
    modules = []
    for file in package.rglob("*.py"):
        if b"Problem(" in file.read_bytes():
            name = ".".join(("gdl", *file.relative_to(package).with_suffix("").parts)).removesuffix(".__init__")
            with suppress(ImportError):  # it needs an extra that is not installed
                modules.append(import_module(name))
    if of_learners:
        from gdl.learning.registry import learners

        roots = {each.learner.__module__.partition(".")[0] for each in learners().values()}
        modules += [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in roots]
    found = [value for module in modules for value in vars(module).values() if isinstance(value, Problem)]
    return sorted({*found, *(rule.problem for rule in rules)}, key=lambda problem: (problem.code, problem.name))


def matches(selector: str, code: str, name: str) -> bool:
    """A selector is `ALL`, a name, a code, or a code's letters with some of its digits."""
    selector = selector.upper()
    is_prefix = code.startswith(selector) and not code[len(selector) :][:1].isalpha()
    return is_prefix or selector in ("ALL", name.upper())


def unknown(selector: str, rules: list[type[LintRule]]) -> str | None:
    """None if a selector matches something, else a fix."""
    known = [rule.problem for rule in rules]
    for of_learners in (None, False, True):
        known = known if of_learners is None else problems(rules, of_learners=of_learners)
        if any(matches(selector, problem.code, problem.name) for problem in known):
            return None
    return _suggest(selector, known)


def _suggest(word: str, known: list[Problem]) -> str:
    near = suggest(word, [each for problem in known for each in (problem.name, problem.code)])
    return near if near.startswith("did") else "`gdl lint --rules` lists them all"


def explain(word: str, rules: list[type[LintRule]]) -> str:
    known = problems(rules, of_learners=True)
    problem = next((each for each in known if word.upper() in (each.code, each.name.upper())), None)
    if not problem:
        raise usage_error(f"there is no rule `{word}`", _suggest(word, known))
    lines = [f"{problem.code} {problem.name} ({problem.severity})", "", problem.summary]
    for title, example in (("Bad", problem.bad), ("Good", problem.good)):
        if example:
            lines += ["", f"{title}:", *(f"    {_cut(line)}" for line in example.strip().split("\n"))]
    return "\n".join(map(printable, lines))


def listing(rules: list[type[LintRule]]) -> str:
    known = problems(rules, of_learners=True)
    return "\n".join(printable(f"{each.code:7} {each.severity:8} {each.name}: {each.summary}") for each in known)


def _cut(line: str) -> str:
    return line if len(line) <= WIDEST_EXAMPLE else f"{line[:40]} … {line[-20:]}"


def markdown_table(known: Iterable[Problem]) -> str:
    rows = [(each.code, each.name, each.severity, each.summary.replace("|", r"\|")) for each in known]
    return "\n".join(f"| {' | '.join(row)} |" for row in [("Code", "Name", "Severity", "Meaning"), ("---",) * 4, *rows])

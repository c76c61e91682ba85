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


def problems(rules: Iterable[type[LintRule]] = ()) -> list[Problem]:
    """Those of gdl, of the installed learners and of these rules, in the order of their codes. This loads them all."""
    from gdl.learning.registry import learners

    package = Path(__file__).parent.parent
    for file in package.rglob("*.py"):
        if b"Problem(" in file.read_bytes():
            with suppress(ImportError):  # it needs an extra that is not installed
                import_module(
                    ".".join(("gdl", *file.relative_to(package).with_suffix("").parts)).removesuffix(".__init__")
                )
    return _loaded({"gdl", *(each.learner.__module__.partition(".")[0] for each in learners().values())}, rules)


def _loaded(packages: set[str], rules: Iterable[type[LintRule]]) -> list[Problem]:
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in packages]
    found = [value for module in modules for value in vars(module).values() if isinstance(value, Problem)]
    return sorted({*found, *(rule.problem for rule in rules)}, key=lambda problem: (problem.code, problem.name))


def matches(selector: str, code: str, name: str) -> bool:
    """A selector is `ALL`, a name, a code, or a code's letters with some of its digits."""
    selector, code = selector.upper(), code.upper()
    is_prefix = code.startswith(selector) and not code[len(selector) :][:1].isalpha()
    return is_prefix or selector in ("ALL", name.upper())


def unknown(selector: str, rules: list[type[LintRule]]) -> str | None:
    """None if a selector matches something, else a fix."""

    def among(known: Iterable[Problem]) -> bool:
        return any(matches(selector, problem.code, problem.name) for problem in known)

    # The quicker searches come first.
    if among(rule.problem for rule in rules) or among(_loaded({"gdl"}, ())) or among(known := problems(rules)):
        return None
    return _suggest(selector, known)


def _suggest(word: str, known: list[Problem]) -> str:
    near = suggest(word, [each for problem in known for each in (problem.name, problem.code)])
    return near if near.startswith("did") else "`gdl lint --rules` lists them all"


def explain(word: str, rules: list[type[LintRule]]) -> str:
    known = problems(rules)
    meant = [each for each in known if word.upper() in (each.code.upper(), each.name.upper())]
    if not meant:
        raise usage_error(f"there is no rule `{word}`", _suggest(word, known))
    return "\n\n".join(map(_explanation, meant))


def _explanation(problem: Problem) -> str:
    lines = [f"{problem.code} {problem.name} ({problem.severity})", "", problem.summary]
    for title, example in (("Bad", problem.bad), ("Good", problem.good)):
        if example:
            lines += ["", f"{title}:", *(f"    {_cut(line)}" for line in example.strip().split("\n"))]
    return "\n".join(map(printable, lines))


def listing(rules: list[type[LintRule]]) -> str:
    known = problems(rules)
    return "\n".join(printable(f"{each.code:7} {each.severity:8} {each.name}: {each.summary}") for each in known)


def _cut(line: str) -> str:
    return line if len(line) <= WIDEST_EXAMPLE else f"{line[:40]} … {line[-20:]}"

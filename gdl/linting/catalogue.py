"""Every kind of diagnostic, by code and by name: the one source of `--explain` and the manual's table."""

import pkgutil
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module

import gdl
from gdl.diagnostics import Problem, suggest, usage_error
from gdl.linting.rule import LintRule
from gdl.text import printable

WIDEST_EXAMPLE = 110


def problems(rules: Iterable[type[LintRule]] = ()) -> list[Problem]:
    """Those of gdl, of the installed learners and of these rules, in the order of their codes. This loads them all."""
    found = {*_all_problems(tuple(sys.path)), *(rule.problem for rule in rules)}
    return sorted(found, key=lambda problem: (problem.code, problem.name))


@cache
def _all_problems(_path: tuple[str, ...]) -> set[Problem]:
    from gdl.learning.registry import learners

    for module in pkgutil.walk_packages(gdl.__path__, "gdl."):
        if module.name != "gdl.__main__":
            with suppress(ImportError):  # it needs an extra that is not installed
                import_module(module.name)
    return _imported({"gdl", *(each.learner.__module__.partition(".")[0] for each in learners().values())})


@cache
def _at_hand() -> set[Problem]:
    """Those that take no further import: all that a file itself can have."""
    return _imported({"gdl"})


def _imported(packages: set[str]) -> set[Problem]:
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in packages]
    return {value for module in modules for value in vars(module).values() if isinstance(value, Problem)}


def _search(fits: Callable[[Problem], bool], rules: list[type[LintRule]]) -> list[Problem]:
    """Some problems that fit, if any do. The rest of gdl is loaded only as a last resort."""
    near = {*_at_hand(), *(rule.problem for rule in rules)}
    return list(filter(fits, near)) or list(filter(fits, problems(rules)))


def matches(selector: str, code: str, name: str) -> bool:
    """A selector is `ALL`, a name, a code, or a code's letters with some of its digits."""
    selector, code = selector.upper(), code.upper()
    is_prefix = code.startswith(selector) and not code[len(selector) :][:1].isalpha()
    return is_prefix or selector in ("ALL", name.upper())


def unknown(selector: str, rules: list[type[LintRule]]) -> str | None:
    """None if a selector matches something, else a fix."""
    if _search(lambda problem: matches(selector, problem.code, problem.name), rules):
        return None
    return _suggest(selector, problems(rules))


def _suggest(word: str, known: list[Problem]) -> str:
    near = suggest(word, [each for problem in known for each in (problem.name, problem.code)])
    return near if near.startswith("did") else "`gdl lint --rules` lists them all"


def explain(word: str, rules: list[type[LintRule]]) -> str:
    meant = _search(lambda problem: word.upper() in (problem.code.upper(), problem.name.upper()), rules)
    if not meant:
        raise usage_error(f"there is no rule `{word}`", _suggest(word, problems(rules)))
    return "\n\n".join(sorted(map(_explanation, meant)))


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

"""Write `reference.md` from the docstrings of every public name: `make reference`.

The names are those that `gdl` and `gdl.analysis` export, and those that `gdl.testing` and `gdl.properties` define.
"""

import ast
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import gdl
from gdl.analysis import games, mdps, stochastic

PAGE = Path(__file__).with_suffix(".md")
INTRODUCTION = """# Reference

Every public name, from its docstring. `make reference` writes this page, so edit the source and not the page.

`Ints`, `Floats` and `Bools` are NumPy arrays. `Numbers` is an array of float64, or of `Fraction` objects in an exact
model, and a `Number` is one of those or an int. "Runs × players" is a shape.
"""


class Entry(NamedTuple):
    name: str
    declaration: str
    """What follows the name: a signature, a type or a value."""
    doc: str
    level: int
    """That of its heading, or 0 for a member of a class."""


class Definition(NamedTuple):
    node: ast.stmt
    doc: str


def definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    """The functions, classes and variables of a module or class. A variable's docstring is the string after it."""
    found = {}
    for node, following in pairwise([*body, None]):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = Definition(node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            has_doc = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
            doc = inspect.cleandoc(following.value.value) if has_doc else ""
            found[ast.unparse(target).removeprefix("self.")] = Definition(node, doc)
    return found


@cache
def syntax_of(module: str) -> ast.Module:
    """A stub, where there is one, says what a package exports."""
    file = Path(__import__(module, fromlist=["_"]).__file__)
    stub = file.with_suffix(".pyi")
    return ast.parse((stub if stub.exists() else file).read_text("utf-8"))


def find(module: str, name: str) -> Definition | None:
    """Where a name is defined, following imports."""
    tree = syntax_of(module)
    if found := definitions(tree.body).get(name):
        return found
    for node in reversed(tree.body):
        if isinstance(node, ast.ImportFrom) and node.module:
            origin = f"{module}.{node.module}" if node.level else node.module
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return find(origin, alias.name)
                if alias.name == "*" and name in sys.modules[origin].__all__:
                    return find(origin, name)
    return None


def declaration(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef):
        returns = ast.unparse(node.returns) if node.returns else ""
        if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
            return f": {returns}"
        parameters = ast.unparse(node.args).removeprefix("self").removeprefix("cls").removeprefix(", ")
        return f"({parameters})" + (f" -> {returns}" if returns not in ("", "None") else "")
    kind = f": {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
    return kind + (f" = {ast.unparse(node.value)}" if isinstance(node.value, ast.Constant | ast.UnaryOp) else "")


def members(kind: type) -> dict[str, Definition]:
    """What a class defines itself, with the attributes that its `__init__` sets."""
    own = definitions(find(kind.__module__, kind.__name__).node.body)
    if "__init__" not in own:
        return own
    body = own["__init__"].node.body
    assigned = {name: each for name, each in definitions(body).items() if ast.unparse(each.node).startswith("self.")}
    return assigned | own


def class_entries(name: str, kind: type, doc: str) -> Iterator[Entry]:
    """Members of a public base are listed there. Those of any other base are listed here."""
    exported = [getattr(gdl, each) for each in gdl.__all__]
    family = [base for base in kind.__mro__ if base.__module__.startswith("gdl.")]
    public = [base for base in family[1:] if any(base is each for each in exported)]
    inherited = {member for base in public for each in base.__mro__ if each in family for member in members(each)}
    listed: dict[str, Definition] = {}
    for base in reversed(family):
        if not any(issubclass(each, base) for each in public):
            for member, found in members(base).items():
                listed[member] = found if found.doc or member not in listed else found._replace(doc=listed[member].doc)
    constructor = declaration(listed["__init__"].node) if "__init__" in listed else ""
    extends = f"Extends `gdl.{public[0].__name__}`. " if public and doc else ""
    yield Entry(name, constructor, extends + doc, 3)
    for member, (node, text) in listed.items():
        if not member.startswith("_") and (text or member not in inherited):
            above = "Described above." if f"`{member}`" in doc else ""
            yield Entry(f"{kind.__name__}.{member}", declaration(node), text or option_help(node) or above, 0)


def option_help(node: ast.stmt) -> str:
    call = getattr(node, "value", None)
    is_option = isinstance(call, ast.Call) and ast.unparse(call.func) == "option"
    return f"An option: {ast.unparse(call.args[1])[1:-1]}." if is_option else ""


def public_names(module: ModuleType) -> list[str]:
    defined = [name for name in definitions(syntax_of(module.__name__).body) if not name.startswith("_")]
    return [name for name in getattr(module, "__all__", defined) if not inspect.ismodule(getattr(module, name))]


def entries() -> Iterator[Entry]:
    for prefix in "gdl", "gdl.analysis", "gdl.properties", "gdl.testing":
        module = getattr(gdl, prefix.partition(".")[2], gdl)
        packages = [module, games, mdps, stochastic] if module is gdl.analysis else [module]
        about = module.__doc__.partition("\n")[0] if module is gdl else "\n\n".join(map(inspect.getdoc, packages))
        yield Entry(prefix, "", about, 2)
        for name in sorted(public_names(module), key=str.lower):
            value, (node, doc) = getattr(module, name), find(module.__name__, name)
            if module is not gdl and name in gdl.__all__:
                continue  # it is listed there
            if isinstance(node, ast.ClassDef):
                yield from class_entries(f"{prefix}.{name}", value, doc)
            else:
                yield Entry(f"{prefix}.{name}", "" if isinstance(value, gdl.Property) else declaration(node), doc, 3)


def page() -> str:
    parts = [INTRODUCTION]
    for name, declared, doc, level in entries():
        if level:
            parts.append(
                f"\n{'#' * level} `{name}`\n\n" + (f"`{name}{declared}`\n\n" if declared else "") + f"{doc}\n\n"
            )
        else:
            text = "\n".join(f"  {line}".rstrip() for line in doc.splitlines())
            parts.append(f"- `{name.partition('.')[2]}{declared}`\\\n{text}\n")
    return "".join(parts).replace("\n\n\n", "\n\n").rstrip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")

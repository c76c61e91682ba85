"""What each name in a file refers to, and the scopes that decide it."""

from __future__ import annotations

from collections.abc import Iterable

from gdl.builder import problems
from gdl.builder.limits import Recursive
from gdl.builder.operations import CONSTANTS, PARAMETERS, READERS
from gdl.diagnostics import Diagnostic, Note, Problem, Span, near_matches, suggest
from gdl.syntax import nodes
from gdl.text import counted

Named = nodes.Name | nodes.Label
MOST_SUGGESTIONS = 50
FROM_ELSEWHERE = {
    "range": "write a range with both its ends, as in `0..n - 1`",
    "pow": "write a power as `a ^ b`",
    "mod": "write a remainder as `a % b`",
    "int": "use `floor`, `ceil` or `round`",
    "ln": "write `log`, which is the natural logarithm",
}


def word_of(node: Named) -> str:
    return node.name if isinstance(node, nodes.Name) else node.word


def names_in(pattern: nodes.Pattern) -> list[nodes.Name]:
    if isinstance(pattern, nodes.Name):
        return [pattern]
    return [node for node in nodes.walk(pattern) if isinstance(node, nodes.Name)]


class Resolution(Recursive):
    """A *definition* is the `Name` or `Label` node that introduces a name.

    `definition(use)` finds it, `references` lists each use with it, `declaration(definition)` is the declaration
    that a top-level definition belongs to, and `is_used(definition)` says whether anything refers to it.
    """

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.definitions: list[Named] = []
        self.references: list[tuple[Named, Named]] = []
        self.tables: list[nodes.Table | nodes.TableFile] = []
        self.files: dict[str, Span] = {}
        """The table and data files that are named, each with the first place that names it."""
        self.may_read = False
        """Whether what is being checked is a top-level `let` or `param`."""
        self.declared: dict[str, Named] = {}
        """Every top-level value and function, whether or not it is in scope yet."""
        self._definition: dict[int, Named] = {}
        self._declaration: dict[int, nodes.Declaration] = {}
        self._used: set[int] = set()
        self._scope: dict[str, list[Named]] = {}
        self._bound: list[str] = []

    def definition(self, use: nodes.Node) -> Named | None:
        return self._definition.get(id(use))

    def declaration(self, definition: Named) -> nodes.Declaration | None:
        """None for a local variable."""
        return self._declaration.get(id(definition))

    def is_used(self, definition: Named) -> bool:
        return id(definition) in self._used

    def report(self, problem: Problem, node: nodes.Node, message: str, fix: str = "", *notes: Note) -> None:
        self.diagnostics.append(problem.at(node.span, message, fix, notes))

    def report_twice(self, what: str, node: nodes.Node, first: nodes.Node) -> None:
        note = Note("it is first declared here", first.span)
        self.report(problems.DECLARED_TWICE, node, f"{what} is declared twice", "remove or rename one of them", note)

    def suggest(self, word: str, known: Iterable[str]) -> str:
        return suggest(word, known) if len(self.diagnostics) < MOST_SUGGESTIONS else ""

    def refer(self, use: Named, definition: Named) -> None:
        self._definition[id(use)] = definition
        self.references.append((use, definition))
        self._used.add(id(definition))

    def define(self, definition: Named, declaration: nodes.Declaration) -> None:
        self.definitions.append(definition)
        self._declaration[id(definition)] = declaration

    def publish(self, definition: Named) -> None:
        """Bring a top-level definition into scope for good."""
        if not self.visible(word := word_of(definition)):
            self._scope[word] = [definition]

    def visible(self, word: str) -> Named | None:
        stack = self._scope.get(word)
        return stack[-1] if stack else None

    def bind(self, names: Iterable[nodes.Name]) -> None:
        """Bring local variables into scope until `leave`."""
        seen: dict[str, nodes.Name] = {}
        for name in names:
            if name.name != "_":
                if seen.setdefault(name.name, name) is not name:
                    self.report_twice(f"`{name.name}`", name, seen[name.name])
                self.definitions.append(name)
                self._scope.setdefault(name.name, []).append(name)
                self._bound.append(name.name)

    def enter(self) -> int:
        return len(self._bound)

    def leave(self, entered: int) -> None:
        while len(self._bound) > entered:
            self._scope[self._bound.pop()].pop()

    def loops(self, loops: Iterable[nodes.Loop], condition: nodes.Expression | None) -> list[nodes.Name]:
        """Check the head of a `for`, and bind and return its variables."""
        variables = []
        for loop in loops:
            self.expression(loop.items)
            self.bind(names := names_in(loop.pattern))
            variables += names
        if condition:
            self.expression(condition)
        return variables

    def expression(self, node: nodes.Node, may_be_word: bool = False) -> None:
        if type(node) is nodes.Name:
            self._value(node, may_be_word)
        elif type(node) is not nodes.Constant:
            self.deeper(self._compound, node)

    def _compound(self, node: nodes.Node) -> None:
        if isinstance(node, nodes.Comprehension):
            entered = self.enter()
            self.loops(node.loops, node.condition)
            self.expression(node.item)
            self.leave(entered)
        elif isinstance(node, nodes.Call):
            self._call(node)
            for argument in node.arguments:
                self.expression(argument)
        else:
            for child in node.children():
                self.expression(child, isinstance(node, nodes.Comparison | nodes.List))

    def check_count(self, node: nodes.Node, word: str, given: int, parameters: Iterable[str]) -> None:
        wanted = list(parameters)
        if given != len(wanted):
            message = f"`{word}` takes {counted(len(wanted), 'argument')}, but is given {given}"
            form = f"{word}({', '.join(wanted)})" if wanted else word
            self.report(problems.ARGUMENT_COUNT, node, message, f"write `{form}`")

    def player(self, node: nodes.Expression, players: Iterable[str]) -> None:
        if isinstance(node, nodes.Name) and not self.visible(node.name):
            fix = self.suggest(node.name, players) or f"declare it, as in `players {node.name}`"
            self.report(problems.UNDEFINED_NAME, node, f"there is no player `{node.name}`", fix)
        else:
            self.expression(node)

    def _value(self, use: nodes.Name, may_be_word: bool) -> None:
        word, definition = use.name, self.visible(use.name)
        if definition:
            self.refer(use, definition)
        if isinstance(definition and self.declaration(definition), nodes.Function) or (
            not definition and word in PARAMETERS and word not in self.declared
        ):
            self.report(problems.NOT_A_VALUE, use, f"`{word}` is a function, not a value", f"call it: `{word}(…)`")
        elif not definition and (word not in CONSTANTS or word in self.declared):
            self._undefined(use, {"true", "false"} & {word.casefold()}, may_be_word)

    def function(self, word: str) -> nodes.Function | None:
        """The file's own function of that name, if it is in scope."""
        outermost = next(iter(self._scope.get(word, ())), None)
        declaration = outermost and self.declaration(outermost)
        return declaration if isinstance(declaration, nodes.Function) else None

    def _call(self, call: nodes.Call) -> None:
        use, word, given = call.function, call.function.name, len(call.arguments)
        if function := self.function(word):
            self.refer(use, function.name)
            self.check_count(call, word, given, map(word_of, function.parameters))
        elif word in PARAMETERS:
            self.check_count(call, word, given, PARAMETERS[word] or ["x"] * max(given, 1))
            if word in READERS and given:
                self._file(call)
        elif definition := self.visible(word):
            self.refer(use, definition)
            fix = f"index a list as `{word}[i]`, or multiply as `{word} * (…)`"
            self.report(problems.NOT_A_VALUE, use, f"`{word}` is a value, not a function", fix)
        else:
            self._undefined(use, PARAMETERS, False)

    def _file(self, call: nodes.Call) -> None:
        word, path = call.function.name, call.arguments[0]
        if not self.may_read:
            message = f"`{word}` reads a file, so it can stand only in a top-level `let` or `param`"
            self.report(problems.MISPLACED_DATA, call, message, f"name it above, as in `let data = {word}(…)`")
        elif isinstance(path, nodes.Constant) and isinstance(path.value, str):
            self.files.setdefault(path.value, path.span)
        else:
            message = "the file's name must be written out here"
            self.report(problems.MISPLACED_DATA, path, message, 'write a path in quotes, such as "data.csv"')

    def _undefined(self, use: nodes.Name, built_in: Iterable[str], may_be_word: bool) -> None:
        word = use.name
        if later := self.declared.get(word):
            self.refer(use, later)
            message = f"`{word}` is used before it is declared"
            fix = "declare it above; nothing can be defined in terms of itself"
            self.report(problems.UNDEFINED_NAME, use, message, fix, Note("it is declared here", later.span))
            return
        if word == "_":
            fix = "write the value out; `_` is what is left only as the whole of the last probability in `chance`"
            self.report(problems.UNDEFINED_NAME, use, "`_` has no value here", fix)
            return
        if word in FROM_ELSEWHERE:
            self.report(problems.UNDEFINED_NAME, use, f"`{word}` is not defined", FROM_ELSEWHERE[word])
            return
        searching = len(self.diagnostics) < MOST_SUGGESTIONS
        known = [*(name for name, stack in self._scope.items() if stack), *built_in] if searching else []
        near = near_matches(word, known)
        if near or not may_be_word:
            fix = self.suggest(word, known) if near else f"declare it, as in `let {word} = …`"
            self.report(problems.UNDEFINED_NAME, use, f"`{word}` is not defined", fix)
        else:
            fix = f'write `"{word}"` for the word itself, or declare it with `let`'
            self.report(problems.UNQUOTED_STRING, use, f"`{word}` is not defined", fix)

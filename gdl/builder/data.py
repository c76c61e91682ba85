"""The files that a model names: its table, and the data of `column` and `matrix`."""

from collections.abc import Callable

from gdl.builder.values import Value, from_python, spell
from gdl.diagnostics import Source, Span
from gdl.syntax import nodes

ReadFile = Callable[[str, Span], Source]


class DataFiles:
    """Reads each file once, when it is first needed."""

    def __init__(self, read_file: ReadFile) -> None:
        self._read_file = read_file
        self.sources: dict[str, Source] = {}

    def source(self, name: str, span: Span) -> Source:
        if name not in self.sources:
            self.sources[name] = self._read_file(name, span)
        return self.sources[name]

    def value(self, call: nodes.Call, name: str, *heading: Value) -> Value:
        """What a call of `column` or `matrix` gives."""
        from gdl.io.tables.data import read_column, read_matrix

        source = self.source(name, call.arguments[0].span)
        if heading:
            return from_python(read_column(source, spell(heading[0]), call.arguments[1].span))
        return from_python(read_matrix(source))

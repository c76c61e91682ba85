"""One version of an open file, and what an editor can ask about it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import attrs
from lsprotocol import types as lsp

from gdl.builder import Resolution, resolve
from gdl.builder.checking import definitions_in
from gdl.builder.operations import CONSTANTS, PARAMETERS
from gdl.builder.resolution import Named, word_of
from gdl.builder.values import spell
from gdl.diagnostics import Diagnostic, Source, Span
from gdl.lsp.client import Client
from gdl.model import properties
from gdl.syntax import nodes
from gdl.syntax.grammar import grammar
from gdl.syntax.literals import write_label
from gdl.syntax.parser import Reading, read

UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
KINDS: dict[type, tuple[lsp.SymbolKind, lsp.CompletionItemKind]] = {
    nodes.Players: (lsp.SymbolKind.EnumMember, lsp.CompletionItemKind.EnumMember),
    nodes.Param: (lsp.SymbolKind.Variable, lsp.CompletionItemKind.Variable),
    nodes.Let: (lsp.SymbolKind.Constant, lsp.CompletionItemKind.Constant),
    nodes.Function: (lsp.SymbolKind.Function, lsp.CompletionItemKind.Function),
    nodes.Rule: (lsp.SymbolKind.Class, lsp.CompletionItemKind.Class),
    nodes.Policy: (lsp.SymbolKind.Object, lsp.CompletionItemKind.Struct),
}
MARKUP = re.compile(r"[\\`*_\[\]<>#|!&~]")
WORD = re.compile(r"[^\W\d]\w*")


@attrs.frozen
class Document:
    uri: str
    source: Source
    client: Client = Client()

    @cached_property
    def reading(self) -> Reading:
        return read(self.source)

    @cached_property
    def names(self) -> Resolution:
        return resolve(self.reading.file) if self.reading.file else Resolution()

    @property
    def declarations(self) -> tuple[nodes.Declaration, ...]:
        return self.reading.file.declarations if self.reading.file else ()

    def position(self, offset: int) -> lsp.Position:
        line, column = self.source.position(offset)
        codec, size = UNITS[self.client.encoding]
        return lsp.Position(
            line - 1, len(self.source.text[offset - column + 1 : offset].encode(codec, "replace")) // size
        )

    def offset(self, position: lsp.Position) -> int:
        starts, text = self.source.line_starts, self.source.text
        if position.line >= len(starts):
            return len(text)
        start = starts[position.line]
        codec, size = UNITS[self.client.encoding]
        line = text[start : start + position.character].partition("\n")[0]
        return start + len(line.encode(codec, "replace")[: position.character * size].decode(codec, "ignore"))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span.start), self.position(span.end))

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        """One from elsewhere, such as a CSV file, is shown at the line that names that file."""
        span, lines = found.span, [found.message]
        if not self._holds(span):
            lines = [f"{span}: {found.message}"] if span else lines
            named = {str(Path(self.source.name).parent / name): place for name, place in self.names.files.items()}
            head = self.reading.file.span if self.reading.file else None
            span = named.get(span.source.name, head) if span else head
        lines += found.advice()
        related = [
            lsp.DiagnosticRelatedInformation(lsp.Location(self.uri, self.range(note.span)), note.text)
            for note in found.notes
            if self.client.links_notes and note.span and self._holds(note.span)
        ]
        is_unused = found.name.startswith("unused-")
        return lsp.Diagnostic(
            self.range(span or Span(self.source, 0, 0)),
            "\n".join(lines),
            SEVERITIES[found.severity],
            found.code,
            source="gdl",
            tags=[lsp.DiagnosticTag.Unnecessary] if self.client.fades_unused and is_unused else None,
            related_information=related or None,
        )

    def _holds(self, span: Span | None) -> bool:
        return span is not None and span.source.name == self.source.name

    def definition_at(self, offset: int) -> Named | None:
        """What the name under the cursor refers to, or is."""
        pairs = [*self.names.references, *((each, each) for each in self.names.definitions)]
        return next((meant for use, meant in pairs if use.span.start <= offset <= _word_end(use)), None)

    def is_constant_at(self, offset: int) -> bool:
        definition = self.definition_at(offset)
        return isinstance(definition and self.names.declaration(definition), nodes.Param | nodes.Let)

    def hover(self, offset: int, constants: Mapping[str, str]) -> str | None:
        """A constant's value, a rule's signature, and the comment above either."""
        code, prose = self._description(offset, constants)
        if self.client.reads_markdown:
            code = code and f"```game\n{code}\n```"
            prose = MARKUP.sub(r"\\\g<0>", prose)
        return f"{code}\n\n{prose}".strip() or None

    def _description(self, offset: int, constants: Mapping[str, str]) -> tuple[str, str]:
        """Code and prose. Either may be empty."""
        definition = self.definition_at(offset)
        if definition is None:
            return _built_in(self._word_at(offset))
        declaration, word = self.names.declaration(definition), word_of(definition)
        if declaration is None:
            return word, f"A local name, bound on line {definition.span.line}."
        value = f" = {constants[word]}" if word in constants else ""
        return _signature(definition, declaration) + value, self._comment_above(declaration)

    def _word_at(self, offset: int) -> str:
        words = WORD.finditer(self.source.text, max(0, offset - 40), offset + 40)
        return next((word[0] for word in words if word.start() <= offset <= word.end()), "")

    def _comment_above(self, declaration: nodes.Declaration) -> str:
        lines, starts = [], self.source.line_starts
        for number in range(declaration.span.line - 1, 0, -1):
            line = self.source.text[starts[number - 1] : starts[number]].strip()
            if not line.startswith("#"):
                break
            lines.append(line.lstrip("# "))
        return "\n".join(reversed(lines))

    def completions(self, offset: int) -> list[lsp.CompletionItem]:
        kinds = lsp.CompletionItemKind
        line = self.source.text[offset - self.source.position(offset)[1] + 1 : offset]
        if re.search('["#]', re.sub(r'"(?:[^"\\]|\\.)*"', "", line)):
            return []
        if line.split()[:1] == ["expect"]:
            return [
                lsp.CompletionItem(name, kind=kinds.Property, detail=p.meaning)
                for name, p in properties.BY_NAME.items()
            ]
        items = {word: lsp.CompletionItem(word, kind=kinds.Variable) for word in self._locals(offset)}
        items |= {word: lsp.CompletionItem(word, kind=kinds.Keyword) for word in grammar().literals if word.isalpha()}
        items |= {word: lsp.CompletionItem(word, kind=kinds.Function, detail=_function(word)) for word in PARAMETERS}
        items |= {word: lsp.CompletionItem(word, kind=kinds.Constant) for word in CONSTANTS}
        for name, declaration in self._declared():
            word = word_of(name) if isinstance(name, nodes.Name) else write_label(name.word)
            items[word] = lsp.CompletionItem(
                word, kind=KINDS[type(declaration)][1], detail=_signature(name, declaration)
            )
        return list(items.values())

    def _locals(self, offset: int) -> list[str]:
        """The names bound earlier in this declaration. While it is half written, any word of it may be one."""
        start = max((each.span.start for each in self.declarations if each.span.start <= offset), default=0)
        words = [word_of(each) for each in self.names.definitions if start <= each.span.start < each.span.end < offset]
        for span in self.reading.dropped:
            if start <= span.start <= offset:
                found = WORD.finditer(self.source.text, span.start, min(span.end, offset))
                words += [word[0] for word in found if word.end() < offset]
        return words

    def _declared(self) -> Iterator[tuple[Named, nodes.Declaration]]:
        for each in self.declarations:
            names = [each.name] if isinstance(each, nodes.Rule | nodes.Policy) else definitions_in(each)
            yield from ((name, each) for name in names)

    def outline(self) -> list[lsp.DocumentSymbol]:
        symbols = [
            lsp.DocumentSymbol(
                word_of(name).strip() or name.span.text,
                KINDS[type(declaration)][0],
                self.range(declaration.span),
                self.range(name.span),
                detail=_signature(name, declaration),
            )
            for name, declaration in self._declared()
        ]
        for each in self.declarations:
            if isinstance(each, nodes.Start | nodes.Final | nodes.Table | nodes.TableFile) and each.span.text[0] != "{":
                whole = self.range(each.span)
                symbols.append(lsp.DocumentSymbol(each.span.text[:5], lsp.SymbolKind.Module, whole, whole))
        return sorted(symbols, key=lambda symbol: symbol.selection_range.start)


def _word_end(name: Named) -> int:
    """Where a name ends, short of any arguments."""
    if isinstance(name, nodes.Label) and name.arguments:
        return name.span.source.text.rfind("(", name.span.start, name.arguments[0].span.start + 1)
    return name.span.end


def _signature(name: Named, declaration: nodes.Declaration) -> str:
    keyword = "player" if isinstance(declaration, nodes.Players) else WORD.findall(declaration.span.text[:8])[0]
    parameters = ", ".join(each.name for each in getattr(declaration, "parameters", ()))
    return f"{keyword} {name.span.text}" + (f"({parameters})" if parameters else "")


def _function(word: str) -> str:
    return f"{word}({', '.join(PARAMETERS[word] or ['…'])})"


def _built_in(word: str) -> tuple[str, str]:
    if word in properties.BY_NAME:
        return "", f"Expects {properties.BY_NAME[word].meaning}."
    if word in CONSTANTS:
        return f"{word} = {spell(CONSTANTS[word])}", ""
    return _function(word) if word in PARAMETERS else "", ""

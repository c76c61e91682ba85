"""What the editor says that it understands, and how it names files."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

import attrs
from lsprotocol import types as lsp
from pygls.uris import to_fs_path

FIRST_SYMBOL_KINDS = range(lsp.SymbolKind.File, lsp.SymbolKind.Array + 1)
FIRST_COMPLETION_KINDS = range(lsp.CompletionItemKind.Text, lsp.CompletionItemKind.Reference + 1)


@attrs.frozen(kw_only=True)
class Client:
    """The defaults are what the protocol lets a server assume. `encoding` is what columns are counted in."""

    encoding: str = "utf-16"
    reads_markdown: bool = False
    links_notes: bool = False
    fades_unused: bool = False
    nests_symbols: bool = False
    symbol_kinds: Collection[int] = FIRST_SYMBOL_KINDS
    completion_kinds: Collection[int] = FIRST_COMPLETION_KINDS

    @staticmethod
    def with_capabilities(capabilities: lsp.ClientCapabilities, encoding: str) -> Client:
        def claimed(path: str) -> Any:
            value: Any = capabilities.text_document
            for name in path.split("."):
                value = getattr(value, name, None)
            return value or ()

        return Client(
            encoding=encoding,
            reads_markdown=lsp.MarkupKind.Markdown in claimed("hover.content_format")[:1],  # its favourite is first
            links_notes=bool(claimed("publish_diagnostics.related_information")),
            fades_unused=lsp.DiagnosticTag.Unnecessary in claimed("publish_diagnostics.tag_support.value_set"),
            nests_symbols=bool(claimed("document_symbol.hierarchical_document_symbol_support")),
            symbol_kinds=claimed("document_symbol.symbol_kind.value_set") or FIRST_SYMBOL_KINDS,
            completion_kinds=claimed("completion.completion_item_kind.value_set") or FIRST_COMPLETION_KINDS,
        )

    def completions(self, items: list[lsp.CompletionItem]) -> list[lsp.CompletionItem]:
        return [item if item.kind in self.completion_kinds else attrs.evolve(item, kind=None) for item in items]

    def symbols(
        self, uri: str, symbols: list[lsp.DocumentSymbol]
    ) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
        plain = lsp.SymbolKind.Constant
        symbols = [each if each.kind in self.symbol_kinds else attrs.evolve(each, kind=plain) for each in symbols]
        if self.nests_symbols:
            return symbols
        return [lsp.SymbolInformation(lsp.Location(uri, each.range), each.name, each.kind) for each in symbols]


def path_of(uri: str) -> str | None:
    """The file that a URI names. One such as `git:` or `untitled:` names none."""
    parts = urlsplit(uri)
    if parts.scheme != "file":
        return None
    if parts.netloc.lower() == "localhost":  # this machine (RFC 8089), which pygls would take for a network share
        return to_fs_path(f"file://{parts.path}")
    return to_fs_path(uri)

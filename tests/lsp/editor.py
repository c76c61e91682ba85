"""pygls's client, talking to a real `gdl lsp` over its standard input and output."""

import asyncio
import sys
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

PATIENCE = 60  # seconds, so that a server that never answers fails the test
MODERN = lsp.TextDocumentClientCapabilities(
    hover=lsp.HoverClientCapabilities(content_format=[lsp.MarkupKind.Markdown, lsp.MarkupKind.PlainText]),
    publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities(
        related_information=True, tag_support=lsp.ClientDiagnosticsTagOptions([lsp.DiagnosticTag.Unnecessary])
    ),
    document_symbol=lsp.DocumentSymbolClientCapabilities(
        hierarchical_document_symbol_support=True, symbol_kind=lsp.ClientSymbolKindOptions(list(lsp.SymbolKind))
    ),
)


class Editor:
    """Has one file open. Its methods wait for the server's answer."""

    def __init__(self, file: Path, encoding="utf-16", options=None, env=None, abilities=MODERN):
        self.uri, self.version = file.as_uri(), 0
        self.file = lsp.TextDocumentIdentifier(self.uri)
        self.loop, self.published = asyncio.new_event_loop(), asyncio.Queue()
        self.client = LanguageClient("test", "1")
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        self.wait(self.client.start_io(str(Path(sys.executable).with_name("gdl")), "lsp", "--stdio", env=env))
        general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        capabilities = lsp.ClientCapabilities(general=general, text_document=abilities)
        hello = lsp.InitializeParams(capabilities, initialization_options=options)
        self.capabilities = self.wait(self.client.initialize_async(hello)).capabilities
        self.client.initialized(lsp.InitializedParams())

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()

    def wait(self, answer):
        return self.loop.run_until_complete(asyncio.wait_for(answer, PATIENCE))

    def open(self, uri, text):
        self.uri, self.version, self.file = uri, 0, lsp.TextDocumentIdentifier(uri)
        self.type(text)

    def type(self, text):
        self.version += 1
        if self.version == 1:
            item = lsp.TextDocumentItem(self.uri, "game", 1, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            file = lsp.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = lsp.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(file, [change]))

    def diagnostics(self, having=None):
        """The next ones for the newest text. A code waits past those that come while the model is being built."""
        while True:
            params = self.wait(self.published.get())
            if params.version in (None, self.version) and having in (None, *(each.code for each in params.diagnostics)):
                return list(params.diagnostics)

    def hover(self, line, column):
        params = lsp.HoverParams(self.file, lsp.Position(line, column))
        answer = self.wait(self.client.text_document_hover_async(params))
        return answer and answer.contents.value

    def definition(self, line, column):
        params = lsp.DefinitionParams(self.file, lsp.Position(line, column))
        return self.wait(self.client.text_document_definition_async(params))

    def completions(self, line, column):
        params = lsp.CompletionParams(self.file, lsp.Position(line, column))
        return {item.label for item in self.wait(self.client.text_document_completion_async(params)) or ()}

    def outline(self):
        return self.wait(self.client.text_document_document_symbol_async(lsp.DocumentSymbolParams(self.file)))

    def format(self):
        params = lsp.DocumentFormattingParams(self.file, lsp.FormattingOptions(4, True))
        return self.wait(self.client.text_document_formatting_async(params))

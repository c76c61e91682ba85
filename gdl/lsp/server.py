"""The protocol's requests, each passed to a `Document`."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from gdl.builder import problems
from gdl.diagnostics import Diagnostic, GdlError, Source, Span
from gdl.lsp.client import Client, path_of
from gdl.lsp.document import Document
from gdl.lsp.problems import NOT_FULLY_CHECKED
from gdl.lsp.worker import Worker, findings
from gdl.syntax.formatter import format_source
from gdl.version import __version__

BUDGET = {"maxSize": 1_000_000, "seconds": 5}
PATIENCE = 0.3  # seconds to wait for the model before showing what the text alone gives
UNSAVED = "untitled.game"
PAST_BUDGET = {problems.TOO_LARGE.code, problems.TOO_MUCH_WORK.code}


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls would split lines at characters, such as U+2028, where editors do not.
        super().__init__("gdl", __version__, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.client = Client()
        self.was_shut_down = False
        self.budget: dict[str, Any] = dict(BUDGET)
        self.documents: dict[str, Document] = {}
        self.checks: dict[str, asyncio.Task[None]] = {}
        self.worker = Worker()
        self.queue = ThreadPoolExecutor(1)

    def evaluate(self, job: str, document: Document) -> asyncio.Future[Any]:
        arguments = job, document.source, int(self.budget["maxSize"]), self.budget["seconds"]
        return asyncio.get_running_loop().run_in_executor(self.queue, self.worker.run, *arguments)

    def refresh(self, uri: str) -> None:
        """Read a file's new text, and drop the check of its old one."""
        opened = self.workspace.get_text_document(uri)
        # A space in place of a byte-order mark keeps the editor's columns.
        text = " " + opened.source[1:] if opened.source.startswith("\ufeff") else opened.source
        self.forget(uri)
        self.documents[uri] = document = Document(uri, Source(path_of(uri) or UNSAVED, text), self.client)
        self.checks[uri] = asyncio.ensure_future(self.check(document, opened.version))

    def forget(self, uri: str) -> None:
        self.documents.pop(uri, None)
        if check := self.checks.pop(uri, None):
            check.cancel()

    async def check(self, document: Document, version: int | None) -> None:
        def publish(found: list[Diagnostic]) -> None:
            shown = [document.diagnostic(each) for each in found]
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(document.uri, shown, version))

        await asyncio.sleep(0)  # a newer text that has already come cancels this here
        file = document.reading.file
        in_text = findings(document.source, int(self.budget["maxSize"]), build=False)
        if not file or any(found.severity == "error" for found in in_text):
            return publish(in_text)
        if not path_of(document.uri) and document.names.files:
            return publish(in_text)  # it is in no folder, so no table is beside it
        building = self.evaluate("findings", document)
        try:
            if not (await asyncio.wait([building], timeout=PATIENCE))[0]:
                publish(in_text)
            in_model = await building
        finally:
            building.cancel()
        if in_model is None or any(found.code in PAST_BUDGET for found in in_model):
            message = "this model is too large to check fully here, so only its text and names were checked"
            fix = "run `gdl lint` on it, or give its parameters smaller defaults"
            in_model = [*in_text, NOT_FULLY_CHECKED.at(file.span, message, fix)]
        return publish(in_model)


server = Server()


@server.feature(lsp.INITIALIZE)
def initialize(params: lsp.InitializeParams) -> None:
    options = params.initialization_options if isinstance(params.initialization_options, dict) else {}
    server.budget |= {
        key: options[key] for key in BUDGET if isinstance(options.get(key), int | float) and options[key] > 0
    }
    encoding = lsp.PositionEncodingKind(server.workspace.position_encoding).value
    server.client = Client.with_capabilities(params.capabilities, encoding)
    server.queue.submit(server.worker.start)


@server.feature(lsp.SHUTDOWN)
def shutdown(_params: None) -> None:
    server.was_shut_down = True


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(params: lsp.DidChangeTextDocumentParams) -> None:
    server.refresh(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def saved(params: lsp.DidSaveTextDocumentParams) -> None:
    """Its table or the project's settings may have changed on disk."""
    server.refresh(params.text_document.uri)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: lsp.DidCloseTextDocumentParams) -> None:
    server.forget(params.text_document.uri)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(params.text_document.uri, []))


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def formatting(params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    if not (document := server.documents.get(params.text_document.uri)):
        return None
    try:
        text = format_source(document.source)
    except GdlError:
        return None  # the diagnostics already say why
    whole = document.range(Span(document.source, 0, len(document.source.text)))
    return [] if text == document.source.text else [lsp.TextEdit(whole, text)]


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def definition(params: lsp.DefinitionParams) -> lsp.Location | None:
    document = server.documents.get(params.text_document.uri)
    if document and (name := document.definition_at(document.offset(params.position))):
        return lsp.Location(document.uri, document.range(name.span))
    return None


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    if not (document := server.documents.get(params.text_document.uri)):
        return None
    offset = document.offset(params.position)
    constants = await server.evaluate("constants", document) if document.is_constant_at(offset) else None
    text = document.hover(offset, constants or {})
    kind = lsp.MarkupKind.Markdown if server.client.reads_markdown else lsp.MarkupKind.PlainText
    return lsp.Hover(lsp.MarkupContent(kind, text)) if text else None


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION)
def completion(params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    document = server.documents.get(params.text_document.uri)
    return server.client.completions(document.completions(document.offset(params.position))) if document else []


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    document = server.documents.get(params.text_document.uri)
    return server.client.symbols(document.uri, document.outline()) if document else []


def serve() -> int:
    """Answer until the editor leaves. The protocol asks for the exit status 1 unless `shutdown` came first."""
    channel, sys.stdout = sys.stdout.buffer, sys.stderr  # what a plugin prints must not reach the editor as a message
    try:
        server.start_io(sys.stdin.buffer, channel)
    finally:
        server.queue.shutdown(wait=False, cancel_futures=True)
        server.worker.stop()
    return 0 if server.was_shut_down else 1

"""The protocol's messages, and the state that lasts between them."""

import asyncio
import os
import sys
from collections.abc import Sequence

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer

from fairspec import __version__
from fairspec.checker.report import FileReport
from fairspec.diagnostics import Diagnostic, SpecError, diagnose
from fairspec.language.loading import parse
from fairspec.language.syntax.formatter import format_text
from fairspec.lsp import navigation
from fairspec.lsp.diagnostics import Published
from fairspec.lsp.documents import Buffer, Sources, file_of, path_of
from fairspec.lsp.verdicts import Checks


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, because pygls places partial edits by Python's line ends, which are not the protocol's.
        super().__init__("fairspec", __version__, types.TextDocumentSyncKind.Full)
        self.buffers: dict[str, Buffer] = {}
        self.published: dict[str, Published] = {}
        self.verdicts = Checks(self._show_verdict)
        self.solving: asyncio.Task[None] | None = None
        self.was_shut_down = False

    def sources(self, uri: str) -> Sources:
        return Sources(self.buffers[uri], self.buffers.values(), self.workspace.position_codec)

    def fit_markup(self, content: object, formats: str) -> None:
        """Marks Markdown as plain text, for a client that does not list it among its `formats`."""
        listed = get_capability(self.client_capabilities, f"text_document.{formats}") or ()
        if isinstance(content, types.MarkupContent) and content.kind not in listed:
            content.kind = types.MarkupKind.PlainText

    def edited(self, buffer: Buffer) -> None:
        self.buffers[buffer.uri] = buffer
        self._recheck(buffer.uri, self._importers([buffer.uri]))

    def changed_on_disk(self, uris: Sequence[str]) -> None:
        for uri in self._importers([uri for uri in uris if uri not in self.buffers]):
            self._recheck(uri)

    def _importers(self, uris: Sequence[str]) -> list[str]:
        files = {file_of(path_of(uri)) for uri in uris}
        return [uri for uri, found in self.published.items() if uri not in uris and files & found.sources.asked_for]

    def _recheck(self, uri: str, importers: Sequence[str] = ()) -> None:
        """Errors are shown at once, for `uri` first. Its verdict is asked for last, so that it also comes first."""
        specs = {}
        for each in (uri, *importers):
            self.verdicts.cancel(each)
            sources = self.sources(each)
            try:
                specs[each] = parse(sources.own.text, sources.own.path, sources.read)
            except SpecError as failure:
                self._show(sources, failure.diagnostics)
            else:
                self._show(sources, ())
        for each, spec in reversed(specs.items()):
            self.verdicts.request(each, spec)

    def _show_verdict(self, uri: str, report: FileReport | None, is_last: bool) -> None:
        sources = self.published[uri].sources
        advice = "run `fairspec check` on it to see why"
        crash = diagnose("undecided", "the check of this spec stopped without a verdict", help=advice)
        self._show(sources, [crash] if report is None else report.diagnostics)
        heading = sources.own.path if is_last else f"{sources.own.path}, so far"
        verdict = "unknown" if report is None else report.verdict
        self.window_log_message(types.LogMessageParams(types.MessageType.Info, f"{heading}: {verdict}"))

    def _show(self, sources: Sources, diagnostics: Sequence[Diagnostic]) -> None:
        uri, _, version = sources.own
        found = self.published[uri] = Published(sources, diagnostics)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found.diagnostics, version))


_server = Server()


@_server.feature(types.INITIALIZED)
def _initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.solving = asyncio.create_task(ls.verdicts.run())
    workspace = ls.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*.fair")])
        watching = types.Registration("specs", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([watching]))


@_server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.edited(Buffer(document.uri, document.text, document.version))


@_server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.edited(Buffer(uri, ls.workspace.get_text_document(uri).source, params.text_document.version))


@_server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.verdicts.cancel(uri)
    ls.buffers.pop(uri, None)
    ls.published.pop(uri, None)
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
    ls.changed_on_disk([uri])


@_server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _files_changed(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    ls.changed_on_disk([change.uri for change in params.changes])


@_server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["(", "[", '"']))
def _complete(ls: Server, params: types.CompletionParams) -> list[types.CompletionItem]:
    items = navigation.complete(ls.sources(params.text_document.uri), params.position)
    for item in items:
        ls.fit_markup(item.documentation, "completion.completion_item.documentation_format")
    return items


@_server.feature(types.TEXT_DOCUMENT_HOVER)
def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if found := navigation.hover(ls.sources(params.text_document.uri), params.position):
        ls.fit_markup(found.contents, "hover.content_format")
    return found


@_server.feature(types.TEXT_DOCUMENT_DEFINITION)
def _definition(ls: Server, params: types.DefinitionParams) -> types.Location | None:
    return navigation.definition(ls.sources(params.text_document.uri), params.position)


@_server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
def _fixes(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    found, only = ls.published.get(params.text_document.uri), params.context.only
    return list(found.actions(params.range)) if found and (not only or types.CodeActionKind.QuickFix in only) else []


@_server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _format(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
    sources = ls.sources(params.text_document.uri)
    try:
        formatted = format_text(sources.own.text, sources.own.path)
    except SpecError as failure:
        ls.window_log_message(types.LogMessageParams(types.MessageType.Warning, f"not formatted: {failure}"))
        return None
    return [] if formatted == sources.own.text else [types.TextEdit(sources.whole(), formatted)]


@_server.feature(types.SHUTDOWN)
def _shut_down(ls: Server, params: None) -> None:
    ls.was_shut_down = True


def serve() -> int:
    """Gives the exit status that the protocol asks for, which pygls swallows."""
    # The protocol keeps the real output to itself. What a library or the worker prints goes to standard error.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    _server.start_io(stdout=protocol)
    return 0 if _server.was_shut_down else 1

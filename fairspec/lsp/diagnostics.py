"""Diagnostics and their fixes, in the protocol's terms."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from lsprotocol import types

from fairspec.diagnostics import Diagnostic, Fix, Span
from fairspec.diagnostics.wording import listing
from fairspec.language.loading import policies
from fairspec.lsp.documents import Outline, Sources, file_of

_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Information,
}


class Published:
    """What was found in one version of a document and its imports."""

    def __init__(self, sources: Sources, diagnostics: Sequence[Diagnostic]) -> None:
        self.sources = sources
        self._found = [(each, self._translated(each)) for each in diagnostics]

    @property
    def diagnostics(self) -> list[types.Diagnostic]:
        return [shown for _, shown in self._found]

    def actions(self, selection: types.Range) -> Iterator[types.CodeAction]:
        """The fixes for diagnostics on the selected lines. A conflict offers its fix on each of its lines."""
        for diagnostic, shown in self._found:
            spans = [label.span for label in diagnostic.labels if label.primary]
            spans += [fix.span for fix in diagnostic.fixes]
            ranges = [shown.range, *(self.sources.range(span) for span in spans if self._is_own(span.path))]
            if any(each.start.line <= selection.end.line and selection.start.line <= each.end.line for each in ranges):
                for fixes in _edits(diagnostic.fixes):
                    if not any(_is_shipped(fix.span.path) for fix in fixes):
                        yield self._action(fixes, shown)

    def _action(self, fixes: Sequence[Fix], shown: types.Diagnostic) -> types.CodeAction:
        changes: dict[str, list[types.TextEdit]] = {}
        for fix in fixes:
            edit = types.TextEdit(self.sources.range(fix.span), fix.replacement)
            changes.setdefault(self.sources.uri(fix.span.path), []).append(edit)
        title = listing(dict.fromkeys(fix.title for fix in fixes))
        if len(fixes) > 1:
            title += f" on {len(fixes)} lines"
        if others := dict.fromkeys(Path(fix.span.path).name for fix in fixes if not self._is_own(fix.span.path)):
            title += f" (edits {listing(others)})"
        return types.CodeAction(
            title=title[0].upper() + title[1:],
            kind=types.CodeActionKind.QuickFix,
            diagnostics=[shown],
            is_preferred=all(fix.safe for fix in fixes),
            edit=types.WorkspaceEdit(changes=changes),
        )

    def _translated(self, diagnostic: Diagnostic) -> types.Diagnostic:
        path, labels = diagnostic.path or self.sources.own.path, diagnostic.labels
        headline, details = diagnostic.message, []
        if not self._is_own(path):
            place = self._import_of(path)
            headline = f"in {Path(path).name}: {headline}"
        elif labels:
            place, details, labels = labels[0].span, [labels[0].text], labels[1:]
        else:
            place = self._opening()
        details += [*(f"why: {text}" for text in diagnostic.why), *(f"help: {text}" for text in diagnostic.help)]
        return types.Diagnostic(
            range=self.sources.range(place),
            message="\n".join(filter(None, [headline, *details])),
            severity=_SEVERITIES[diagnostic.severity],
            code=diagnostic.rule,
            source="fairspec",
            related_information=[
                types.DiagnosticRelatedInformation(self.sources.location(label.span), label.text or diagnostic.message)
                for label in labels
            ],
        )

    def _is_own(self, path: str) -> bool:
        return path == self.sources.own.path

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self.sources)

    def _import_of(self, path: str) -> Span:
        target = self._outline.imports.get(file_of(path))
        return target.span if target else self._opening()

    def _opening(self) -> Span:
        """Where a diagnostic about the whole spec is shown."""
        statements = self._outline.statements
        return statements[0][0].span if statements else Span(self.sources.own.path, 1, 1, 1, 1, "")


def _edits(fixes: Sequence[Fix]) -> list[Sequence[Fix]]:
    """Fixes in different places are the parts of one edit. Fixes in the same place are alternatives."""
    are_apart = len({fix.span for fix in fixes}) == len(fixes)
    return [fixes] if fixes and are_apart else [[fix] for fix in fixes]


def _is_shipped(path: str) -> bool:
    return file_of(path) in map(file_of, policies())

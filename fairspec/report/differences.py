"""What `diff` found."""

import difflib
from collections.abc import Iterator

from fairspec.checker.diff.report import Change, DiffReport, SpecDiff
from fairspec.checker.report import Statement
from fairspec.report.checking import witness_table
from fairspec.report.document import TONES, Badge, Block, Card, Document, Paragraph, Patch, Text, aside, code, message
from fairspec.report.markdown import as_markdown
from fairspec.report.terminal import Style
from fairspec.report.text import as_text
from fairspec.report.wording import PLAIN, TERSE, Wording, place

_MEANINGS = {
    "equivalent": "the same predictors pass, at any base rates",
    "stricter": "whatever passes now passed before",
    "changed": "no requirement was found weaker, but what they apply to has changed",
    "weaker": "something passes now that did not before",
    "incomparable": "it is weaker in one way and stricter in another",
    "unknown": "the work that --timeout allows ran out",
}
_MOST_GROUPS = 12


def render_diff(report: DiffReport, style: Style) -> str:
    return "\n\n".join(as_text(diff_document(file), style) for file in report.files) or "no spec to compare"


def diff_markdown(report: DiffReport) -> str:
    return f"## fairspec diff: {report.verdict}\n\n{as_markdown(map(diff_document, report.files))}".rstrip()


def diff_document(file: SpecDiff) -> Document:
    verdict = Badge(TONES[file.exit_code()], file.verdict)
    headline: Text = [code(_name(file)), ": ", verdict, f"; {_MEANINGS[file.verdict]}"]
    return Document(_name(file), verdict, headline, body=list(_cards(file, TERSE)))


def diff_page(file: SpecDiff) -> Document:
    verdict = Badge(TONES[file.exit_code()], file.verdict.capitalize())
    meaning = Paragraph(message(_MEANINGS[file.verdict]))
    return Document(_name(file), verdict, summary=[meaning], body=list(_cards(file, PLAIN)))


def _name(file: SpecDiff) -> str:
    if file.old is None or file.new is None:
        return f"{file.new} (added)" if file.new else f"{file.old} (deleted)"
    return file.new if file.old == file.new else f"{file.old} -> {file.new}"


def _cards(file: SpecDiff, wording: Wording) -> Iterator[Card]:
    def where(statement: Statement) -> Text:
        return aside(f"({place(statement.path, statement.line, file.old, file.new)})")

    def heading(title: str, statement: Statement) -> Text:
        return [f"{title}: ", code(statement.text), "  ", where(statement)]

    # A reviewer needs an example of what was lost. Of what was gained, the line says enough.
    for lost in file.lost:
        example: list[Block] = []
        if lost.predictor:
            table = witness_table(lost.predictor[:_MOST_GROUPS], wording)
            example = [Paragraph("This predictor passes now, and did not before:"), table]
        yield Card(heading("No longer required", lost.requirement), example)
    yield from (Card(heading("Required instead", each)) for each in file.instead)
    yield from (Card(heading("Newly required", each.requirement)) for each in file.gained)
    for change in file.changes:
        statement = change.new or change.old
        assert statement is not None
        note = f": {change.note}" if change.note else ":"
        yield Card(["Changed ", where(statement), note], [Patch(_changed_lines(change))])
    yield from (Card(heading("Not decided", each)) for each in file.undecided)


def _changed_lines(change: Change) -> list[str]:
    old, new = (each.text.split("\n") if each else [] for each in (change.old, change.new))
    if old == new or (change.note and not new):
        return [f"  {old[0]}"]
    # The first three lines name the files and the hunk.
    lines = list(difflib.unified_diff(old, new, lineterm="", n=len(old)))[3:]
    return [f"{line[0]} {line[1:]}" for line in lines]

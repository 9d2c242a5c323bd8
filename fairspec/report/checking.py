"""What `check` found."""

from collections import Counter
from collections.abc import Sequence

from fairspec.checker.report import FileReport, WitnessFigures
from fairspec.diagnostics.wording import counted, listing
from fairspec.report.document import (
    TONES,
    Badge,
    Block,
    Diagnostics,
    Document,
    Items,
    Section,
    Table,
    Text,
    message,
    strong,
)
from fairspec.report.wording import TERSE, Wording, place, plain_number


def check_document(report: FileReport, with_witness: bool = True) -> Document:
    verdict = Badge(TONES[report.exit_code()], report.verdict)
    return Document(
        report.path,
        verdict,
        preamble=[Diagnostics(report.diagnostics)],
        headline=[f"{report.path}: ", verdict, _remarks(report)],
        summary=[*proofs(report), *not_tested(report)],
        body=witness(report, TERSE) if with_witness else [],
    )


def tally(reports: Sequence[FileReport]) -> str:
    verdicts = Counter(report.verdict for report in reports)
    return f"{counted(len(reports), 'spec')}: {listing(f'{count} {verdict}' for verdict, count in verdicts.items())}"


def _remarks(report: FileReport) -> str:
    remarks = []
    if report.verdict == "degenerate" and not report.exit_code():
        remarks.append("waived")
    if warnings := sum(each.severity == "warning" for each in report.diagnostics):
        remarks.append(counted(warnings, "warning"))
    if report.skipped:
        remarks.append(f"{len(report.skipped)} skipped")
    return f" ({', '.join(remarks)})" if remarks else ""


def proofs(report: FileReport) -> list[Block]:
    lines = [
        f"{'proved' if each.is_proved else 'not proved, though no exception was found'}: {each.claim}"
        for each in report.proofs
    ]
    return [Section("What else holds", [Items([message(line) for line in lines], is_indented=True)])] if lines else []


def not_tested(report: FileReport) -> list[Block]:
    lines = [
        f"skipped {place(each.path, each.line, report.path)}, `{each.text}`: {each.reason}" for each in report.skipped
    ]
    if report.unfinished:
        lines.append(not_settled(report))
    items = Items([message(line) for line in lines], is_indented=True)
    return [Section("Not tested", [items], "The verdict says nothing about these.")] if lines else []


def not_settled(report: FileReport) -> str:
    return f"not settled: {'; '.join(report.unfinished)}"


def witness(report: FileReport, wording: Wording) -> list[Block]:
    figures, most = report.witness_figures, wording.most(24)
    if report.verdict != "satisfiable" or not any(row.metrics for row in figures):
        return []
    table = witness_table(figures[:most], wording)
    if not wording.is_plain:
        rounded = " (rounded: its exact figures are irrational)" if report.witness_is_rounded else ""
        table = table._replace(title=f"One predictor that meets the spec{rounded}:")
    if len(figures) > most:
        table = table._replace(note=message(f"and {len(figures) - most:,} more groups, which `--format json` lists"))
    explanation = "These made-up figures meet the requirements, before rounding. They describe no real system."
    return [Section("One way to meet them", [table], explanation)]


def witness_table(figures: Sequence[WitnessFigures], wording: Wording) -> Table:
    names = list(dict.fromkeys(name for row in figures for name in row.metrics))
    rows: list[list[Text]] = []
    for before, row in zip([None, *figures], figures, strict=False):
        if row.on and (before is None or before.on != row.on):
            rows.append([strong(", ".join(row.on))])
        if wording.is_plain:
            values = [plain_number(row.share, True), *(wording.figure(row.metrics.get(name), name) for name in names)]
        else:
            values = ["-" if value is None else f"{value:.3f}" for value in (row.share, *map(row.metrics.get, names))]
        rows.append([wording.group(row.group), *values])
    labels = ["Group", "Share of everyone"] if wording.is_plain else ["", "share"]
    return Table([*labels, *map(wording.metric, names)], rows)

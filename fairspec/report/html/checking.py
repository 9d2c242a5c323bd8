"""The section for one checked spec."""

from fairspec.checker.report import FileReport
from fairspec.model.spec import Spec
from fairspec.report.html.frontier import frontier_of_beliefs
from fairspec.report.html.page import Section, Tone, failure_section, section
from fairspec.report.html.premises import MOST_ROWS, Table, heading_of, premises_of
from fairspec.report.html.words import group_name, metric_words, number

_VERDICTS: dict[str, tuple[Tone, str]] = {
    "satisfiable": ("good", "Can be met"),
    "degenerate": ("bad", "In conflict"),
    "unsatisfiable": ("bad", "Cannot be met"),
    "invalid": ("bad", "Not a valid spec"),
    "unknown": ("doubt", "Undecided"),
}


def check_section(report: FileReport, spec: Spec | None, with_frontier: bool, strict: bool) -> Section:
    if report.exit_code() == 2:
        return failure_section(report.path, report.diagnostics)
    tone, verdict = _VERDICTS[report.verdict]
    if tone == "good" and report.exit_code():
        tone, verdict = "bad", "Has errors"
    elif tone == "good" and report.exit_code(strict):
        tone, verdict = "doubt", "Can be met, with doubts"
    return section(
        "check.html",
        report.path,
        tone,
        verdict,
        report=report,
        requirements=[(each, *heading_of(each)) for each in spec.requirements] if spec else [],
        conflict={(each.path, each.line) for each in report.conflict},
        untested={(each.path, each.line) for each in report.skipped},
        witness=_witness(report),
        frontier=frontier_of_beliefs(spec) if spec and with_frontier else None,
        premises=premises_of(spec) if spec else None,
    )


def _witness(report: FileReport) -> Table | None:
    figures = report.witness_figures
    if report.verdict != "satisfiable" or not any(row.metrics for row in figures):
        return None
    metrics = {name: metric_words(name) for name in figures[0].metrics}
    rows = [
        [group_name(row.group), number(row.share, True)]
        + [number(row.metrics.get(name), metric.is_rate) for name, metric in metrics.items()]
        for row in figures[:MOST_ROWS]
    ]
    note = f"These are the first {MOST_ROWS} of {len(figures):,} groups." if len(figures) > MOST_ROWS else ""
    return Table("", ["Group", "Share of everyone", *(each.title for each in metrics.values())], rows, note)

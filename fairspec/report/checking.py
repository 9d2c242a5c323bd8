"""What `check` found, for the terminal."""

from collections import Counter
from collections.abc import Sequence

from fairspec.checker.report import FileReport, WitnessFigures
from fairspec.diagnostics.wording import counted, listing
from fairspec.report.diagnostics import render_diagnostic
from fairspec.report.terminal import Style, grid, plain, scope_name

_MOST_ROWS = 24


def render_check(report: FileReport, style: Style, with_witness: bool = True) -> str:
    blocks = [render_diagnostic(diagnostic, style) for diagnostic in report.diagnostics]
    lines = [_headline(report, style)]
    for each in report.skipped:
        place = f"line {each.line}" if each.path == report.path else f"{each.path}:{each.line}"
        lines.append(plain(f"  skipped {place}, `{each.text}`: {each.reason}"))
    if report.unfinished:
        lines.append(plain(f"  not settled: {'; '.join(report.unfinished)}"))
    blocks.append("\n".join(lines))
    if with_witness and report.verdict == "satisfiable" and any(row.metrics for row in report.witness_figures):
        blocks.append(_witness(report, style))
    return "\n\n".join(blocks)


def render_summary(reports: Sequence[FileReport]) -> str:
    verdicts = Counter(report.verdict for report in reports)
    return f"{counted(len(reports), 'spec')}: {listing(f'{count} {verdict}' for verdict, count in verdicts.items())}"


def _headline(report: FileReport, style: Style) -> str:
    paint = {0: style.green, 3: style.yellow}.get(report.exit_code(), style.red)
    warnings = sum(diagnostic.severity == "warning" for diagnostic in report.diagnostics)
    remarks = ["waived"] * (report.verdict == "degenerate" and not report.exit_code())
    remarks += [counted(warnings, "warning")] * bool(warnings) + [f"{len(report.skipped)} skipped"] * bool(
        report.skipped
    )
    return f"{plain(report.path)}: {style.bold(paint(report.verdict))}" + (
        f" ({', '.join(remarks)})" if remarks else ""
    )


def witness_rows(figures: Sequence[WitnessFigures]) -> list[list[str]]:
    rows = [["", "share", *map(plain, figures[0].metrics)]]
    for row in figures:
        values = ("-" if value is None else f"{value:.3f}" for value in (row.share, *row.metrics.values()))
        rows.append([scope_name(row.group), *values])
    return rows


def _witness(report: FileReport, style: Style) -> str:
    figures = report.witness_figures
    header, *body = grid(witness_rows(figures[:_MOST_ROWS]))
    if len(figures) > _MOST_ROWS:
        body.append(f"and {len(figures) - _MOST_ROWS:,} more groups, which `--format json` lists")
    rounded = " (rounded: its exact figures are irrational)" if report.witness_is_rounded else ""
    return "\n  ".join([f"One predictor that meets the spec{rounded}:", style.dim(header), *body])

"""The section for one dataset."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from markupsafe import Markup

from fairspec.catalog.metrics import RATE
from fairspec.evaluator.evidence import FEWEST_PEOPLE, Evidence
from fairspec.evaluator.report import EvalReport, Figure, GroupFigures
from fairspec.report.html.cards import card_of
from fairspec.report.html.frontier import frontier_of_data
from fairspec.report.html.page import Section, Tone, section
from fairspec.report.html.plots import DRAWABLE, calibration_plot
from fairspec.report.html.premises import MOST_ROWS, Table, premises_of
from fairspec.report.html.svg import inline_svg
from fairspec.report.html.words import Metric, group_name, metric_words, number, size
from fairspec.report.ledger import ledger_lines

VERDICTS: dict[str, tuple[Tone, str]] = {
    "fail": ("bad", "Not met"),
    "inconclusive": ("doubt", "Undecided"),
    "pass": ("good", "Met"),
}
_REPORT_ONLY: tuple[Tone, str] = ("plain", "Report only")
MOST_PLOTTED = 12
MOST_CURVES = 8
_METRICS_IN_A_TABLE = 3


def evaluation_section(report: EvalReport, evidence: Evidence, with_frontier: bool) -> Section:
    spec, order = evidence.spec, list(VERDICTS)
    pairs = sorted(zip(spec.requirements, report.requirements, strict=True), key=lambda p: order.index(p[1].verdict))
    curves, group_count = _curves(evidence)
    judged = {(each.path, each.line) for each in report.requirements}
    tone, verdict = _REPORT_ONLY if report.is_report_only else VERDICTS[report.verdict]
    return section(
        "evaluation.html",
        report.data or "the data frame",
        tone,
        verdict,
        report=report,
        verdicts=VERDICTS,
        tally=Counter(each.verdict for each in report.requirements),
        cards=[card_of(*pair, report, at < MOST_PLOTTED) for at, pair in enumerate(pairs)],
        most_plotted=MOST_PLOTTED,
        ledger=list(ledger_lines(report.ledger, report.spec)),
        tables=list(_tables(report)),
        curves=curves,
        group_count=group_count,
        fewest_people=FEWEST_PEOPLE,
        frontier=frontier_of_data(evidence) if with_frontier else None,
        skipped=[each for each in report.skipped if (each.path, each.line) not in judged],
        findings=[each for each in report.diagnostics if each.rule != "noisy"],
        premises=premises_of(spec),
        data_hashes=evidence.file_hashes(),
        counts_hash=evidence.counts_hash(),
    )


def _curves(evidence: Evidence) -> tuple[list[tuple[str, Markup]], int]:
    curves, group_count = evidence.calibration(MOST_CURVES)
    scores = [point.score for curve in curves for point in curve.points]
    if not curves or not evidence.spec.score or max(map(abs, scores)) > DRAWABLE:
        return [], 0
    is_probability = evidence.spec.score.extent == RATE
    extent = (0.0, 1.0) if is_probability else (min(scores), max(scores))
    drawn = []
    for curve in curves[1:] or curves:
        name = ": ".join(curve.scope[0]) if curve.scope else "Everyone"
        draw = partial(calibration_plot, curve, curves[0], extent, is_probability)
        drawn.append((name, inline_svg(draw, f"How often the outcome followed each score, for {name}")))
    return drawn, group_count


def _tables(report: EvalReport) -> Iterator[Table]:
    everyone, *groups = report.groups
    breakdowns: dict[tuple[str, ...], list[GroupFigures]] = defaultdict(list)
    for entry in groups:
        breakdowns[tuple(entry.group)].append(entry)
    names = [name for name in everyone.metrics if name != "n"]
    for dimensions, entries in (breakdowns or {(): []}).items():
        kept, note = _kept(entries, report), ""
        if len(kept) < len(entries):
            note = f"Only {len(kept)} of {len(entries):,} groups are shown: those behind each requirement's result, "
            note += "then the highest and lowest on each figure. The JSON report has them all."
        for first in range(0, len(names) or 1, _METRICS_IN_A_TABLE):
            metrics = {name: metric_words(name) for name in names[first : first + _METRICS_IN_A_TABLE]}
            rows = [
                [
                    group_name(entry.group) + ("" if entry.judged else " (not judged)"),
                    size(entry.n),
                    *(cell for name, metric in metrics.items() for cell in _cells(entry.metrics[name], metric)),
                ]
                for entry in (everyone, *kept)
            ]
            header = ["Group", "People", *(title for metric in metrics.values() for title in (metric.title, "Ratio"))]
            if not dimensions:  # There is no group to compare with.
                header, *rows = (row[:2] + row[2::2] for row in (header, *rows))
            yield Table(f"By {' and '.join(dimensions)}" if dimensions else "Overall", header, rows, note)


def _cells(figure: Figure, metric: Metric) -> tuple[str, str]:
    if figure.least is not None and (figure.least != figure.most or figure.value is None):
        return f"{number(figure.least, metric.is_rate)} to {number(figure.most, metric.is_rate)}", ""
    return number(figure.value, metric.is_rate), "" if figure.ratio is None else number(figure.ratio, is_rate=False)


def _kept(entries: list[GroupFigures], report: EvalReport) -> list[GroupFigures]:
    if len(entries) <= MOST_ROWS:
        return entries
    worst = [each.group for result in report.requirements for each in result.worst]
    rankings = []
    for name in entries[0].metrics:
        values = {
            at: v for at, each in enumerate(entries) if each.judged and (v := each.metrics[name].value) is not None
        }
        if ranked := sorted(values, key=values.__getitem__):
            rankings += [ranked, ranked[::-1]]
    blamed = [at for at, each in enumerate(entries) if each.group in worst]
    places = dict.fromkeys(chain(blamed, *zip(*rankings, strict=False), range(MOST_ROWS)))
    return [entries[at] for at in sorted(islice(places, max(MOST_ROWS, len(blamed))))]

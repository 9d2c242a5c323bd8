"""What `tradeoff` found."""

from collections.abc import Iterator

from fairspec.optimize.report import Cutoff, GroupRule, Point, TradeoffReport
from fairspec.report.document import Block, Document, Items, Paragraph, Section, Table, message, strong
from fairspec.report.wording import TERSE, place

_MOST_BESIDE = 3
"""The thresholds of more groups than this are listed under the table, and only on request."""


def frontier_document(report: TradeoffReport, all_thresholds: bool = False) -> Document:
    source = f"thresholds on {report.data or 'the frame'}" if report.basis == "data" else "any predictor"
    notes = list(report.notes)
    if not all(point.proved for point in (*report.frontier, *report.single_threshold)):
        notes.insert(0, "A figure marked ? is the best that was found, and a better one may exist.")
    return Document(
        report.spec,
        None,
        headline=strong(f"{report.spec}: the best {report.maximize} for {source}"),
        summary=[Items(list(_statements(report)))],
        body=[
            *_tables(report, all_thresholds),
            Paragraph(today_words(report), "prose"),
            Section("", [Paragraph(message(note), "footnote") for note in notes]),
        ],
    )


def _statements(report: TradeoffReport) -> Iterator[str]:
    for word, statements in (("varied", report.varied), ("held", report.held), ("NOT HELD", report.skipped)):
        for each in statements:
            yield f"{word:10}{each.text}  ({place(each.path, each.line, report.spec)})"
            if each.reason:
                yield f"{'':10}{each.reason}"


def today_words(report: TradeoffReport) -> str:
    if (today := report.today) is None:
        return ""
    if today.tolerance is None or today.objective is None:
        return "Today's decision has no place on the frontier, because one of its figures is undefined."
    words = f"Today's decision has {report.maximize} {_number(today.objective)} at tolerance {today.tolerance:.4f}."
    if not today.meets_held:
        words += " It does not meet the held requirements."
    if today.dominated is None:
        return f"{words} Nothing was found that dominates it."
    if not today.dominated or today.reachable is None:
        return f"{words} It is not dominated by any thresholds on this score."
    if _number(today.reachable) == _number(today.objective):
        return f"{words} It is dominated: thresholds by group do slightly better, or as well with less unfairness."
    return f"{words} It is dominated: thresholds by group reach {_number(today.reachable)} with no more unfairness."


def _tables(report: TradeoffReport, all_thresholds: bool) -> Iterator[Block]:
    if report.basis == "beliefs":
        rows = [[f"{point.tolerance:g}", _objective(point)] for point in report.frontier]
        yield Table(["tolerance", report.maximize], rows, left=0)
        return
    sign = ">=" if report.selects == "high" else "<="
    groups = next((point.thresholds for point in report.frontier if point.thresholds), ())
    are_beside = len(groups) <= _MOST_BESIDE
    header = ["tolerance", "one threshold", f"score {sign}", "by group"]
    if are_beside:
        header += [f"{' * '.join(rule.group.values())} {sign}" for rule in groups]
    rows = []
    for single, point in zip(report.single_threshold, report.frontier, strict=True):
        shared = "".join(map(_rule, single.thresholds))
        own = map(_rule, point.thresholds if are_beside else ())
        rows.append([f"{point.tolerance:g}", _objective(single), shared, _objective(point), *own])
    yield Table(header, rows, left=0)

    if not are_beside and not all_thresholds:
        yield Paragraph(f"Name tolerances with --at to see the thresholds of the {len(groups):,} groups.")
        return
    for point in report.frontier:
        if point.thresholds and not are_beside:
            rows = [[TERSE.group(rule.group), f"{sign} {_rule(rule)}"] for rule in point.thresholds]
            yield Table((), rows, title=f"thresholds at tolerance {point.tolerance:g}", left=2)
    if any(len(rule.cutoffs) > 1 for point in report.frontier for rule in point.thresholds):
        yield Paragraph("A percentage is the chance that a person is held to that threshold.")


def _objective(point: Point) -> str:
    if point.objective is None:
        return "infeasible" if point.proved else "unknown"
    return _number(point.objective) + ("" if point.proved else "?")


def _number(value: float) -> str:
    return f"{value:z,.4f}" if abs(value) < 1000 else f"{value:,.1f}"


def _rule(rule: GroupRule) -> str:
    *drawn, last = sorted(rule.cutoffs, key=lambda cutoff: cutoff.chance)
    chances = ", ".join(f"{_score(each)} ({100 * each.chance:.2g}%)" for each in drawn)
    return f"{chances} else {_score(last)}" if drawn else _score(last)


def _score(cutoff: Cutoff) -> str:
    if cutoff.score is None:
        return "nobody"
    return cutoff.score if isinstance(cutoff.score, str) else f"{cutoff.score:.10g}"

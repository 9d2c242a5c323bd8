"""The frontier as a table."""

from collections.abc import Iterator
from textwrap import wrap

from fairspec.optimize.report import Cutoff, GroupRule, Point, Today, TradeoffReport
from fairspec.report.terminal import Style, grid, plain, scope_name

_MOST_BESIDE = 3
"""The thresholds of more groups than this are listed under the table, and only on request."""


def render_frontier(report: TradeoffReport, style: Style, all_thresholds: bool = False) -> str:
    source = f"thresholds on {report.data or 'the frame'}" if report.basis == "data" else "any predictor"
    lines = [style.bold(plain(f"{report.spec}: the best {report.maximize} for {source}"))]
    for word, statements in (("varied", report.varied), ("held", report.held), ("NOT HELD", report.skipped)):
        for each in statements:
            place = f"line {each.line}" if each.path == report.spec else f"{each.path}:{each.line}"
            lines.append(plain(f"{word:8}  {each.text}  ({place})"))
            lines += [f"{'':10}{plain(each.reason)}"] if each.reason else []
    lines += ["", *_table(report, all_thresholds), ""]
    if report.today:
        lines += [*wrap(plain(today_words(report.today, report.maximize)), 100), ""]
    notes = list(report.notes)
    if not all(point.proved for point in (*report.frontier, *report.single_threshold)):
        notes.insert(0, "A figure marked ? is the best that was found, and a better one may exist.")
    for note in notes:
        lines += map(style.dim, wrap(plain(note), 100, initial_indent="note: ", subsequent_indent="      "))
    return "\n".join(lines)


def today_words(today: Today, maximize: str) -> str:
    if today.tolerance is None or today.objective is None:
        return "Today's decision has no place on the frontier, because one of its figures is undefined."
    words = f"Today's decision has {maximize} {_number(today.objective)} at tolerance {today.tolerance:.4f}."
    if not today.meets_held:
        words += " It does not meet the held requirements."
    if today.dominated is None:
        return f"{words} Nothing was found that dominates it."
    if not today.dominated or today.reachable is None:
        return f"{words} It is not dominated by any thresholds on this score."
    if _number(today.reachable) == _number(today.objective):
        return f"{words} It is dominated: thresholds by group do slightly better, or as well with less unfairness."
    return f"{words} It is dominated: thresholds by group reach {_number(today.reachable)} with no more unfairness."


def _table(report: TradeoffReport, all_thresholds: bool) -> Iterator[str]:
    if report.basis == "beliefs":
        rows = [[f"{point.tolerance:g}", _objective(point)] for point in report.frontier]
        yield from grid([["tolerance", plain(report.maximize)], *rows], left=0)
        return
    sign = ">=" if report.selects == "high" else "<="
    groups = next((point.thresholds for point in report.frontier if point.thresholds), ())
    beside = groups if len(groups) <= _MOST_BESIDE else ()
    names = [plain(" * ".join(rule.group.values())) for rule in beside]
    rows = [["tolerance", "one threshold", f"score {sign}", "by group", *(f"{name} {sign}" for name in names)]]
    for single, point in zip(report.single_threshold, report.frontier, strict=True):
        own = map(_rule, point.thresholds if beside else ())
        shared = "".join(map(_rule, single.thresholds))
        rows.append([f"{point.tolerance:g}", _objective(single), shared, _objective(point), *own])
    yield from grid(rows, left=0)
    if groups and not beside and all_thresholds:
        for point in (point for point in report.frontier if point.thresholds):
            yield from ("", f"thresholds at tolerance {point.tolerance:g}")
            yield from grid([[f"  {scope_name(rule.group)}", f"{sign} {_rule(rule)}"] for rule in point.thresholds], 2)
    elif groups and not beside:
        yield from ("", f"Name tolerances with --at to see the thresholds of the {len(groups):,} groups.")
    if (beside or all_thresholds) and any(len(r.cutoffs) > 1 for p in report.frontier for r in p.thresholds):
        yield from ("", "A percentage is the chance that a person is held to that threshold.")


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
    return plain(cutoff.score) if isinstance(cutoff.score, str) else f"{cutoff.score:.10g}"

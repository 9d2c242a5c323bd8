"""An evaluation, for the terminal: the verdict, each requirement, the figures, then the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fairspec.diagnostics.wording import counted, listing
from fairspec.evaluator.report import Comparison, EvalReport, Figure, GroupFigures, RequirementResult
from fairspec.report.diagnostics import render_diagnostic
from fairspec.report.ledger import ledger_lines
from fairspec.report.terminal import REPORT_ONLY, Style, grid, plain, scope_name, width
from fairspec.table.judge import Verdict

WIDTH = 100
"""A wider table of figures continues below."""
_MOST_PARTS = 8
MOST_ROWS = 60
"""Groups shown in one table of figures. JSON has them all."""


def render_evaluation(report: EvalReport, style: Style) -> str:
    sections = [
        _headline(report, style),
        [line for result in report.requirements for line in _requirement(result, report, style)],
        _figures(report, style),
        [*map(plain, ledger_lines(report.ledger, report.spec)), *_skipped(report)],
        *([render_diagnostic(diagnostic, style).rstrip("\n")] for diagnostic in report.diagnostics),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _verdict(verdict: str, style: Style) -> str:
    return style.bold({"pass": style.green, "fail": style.red}.get(verdict, style.yellow)(verdict))


def _headline(report: EvalReport, style: Style) -> list[str]:
    tally, rows = Counter(result.verdict for result in report.requirements), report.rows
    words: dict[Verdict, str] = {"fail": "failed", "inconclusive": "inconclusive", "pass": "passed"}
    outcome = ", ".join(f"{tally[verdict]} {word}" for verdict, word in words.items() if verdict in tally)
    if report.verdict == "inconclusive" and "inconclusive" not in tally:
        outcome = ", ".join(filter(None, (outcome, "but part of the spec was skipped")))
    used = counted(rows.used, "row") if not rows.filtered else f"{rows.used:,} of {rows.read:,} rows kept by `where`"
    verdict = style.bold(REPORT_ONLY) if report.is_report_only else _verdict(report.verdict, style)
    outcome = outcome or "nothing was judged, as the spec has no `require`"
    return [
        f"{verdict}: {plain(report.data or 'the frame')} against {plain(report.spec)}",
        style.dim(f"{outcome}; {used}; {report.confidence * 100:.10g}% intervals"),
    ]


def _requirement(result: RequirementResult, report: EvalReport, style: Style) -> Iterator[str]:
    indent = max(len(each.verdict) for each in report.requirements) + 2
    text = plain(" ".join(result.text.split()) + (f" as {result.name}" if result.name else ""))
    place = style.dim(f"({_place(result.path, result.line, report)})")
    yield f"{_verdict(result.verdict, style)}{' ' * (indent - len(result.verdict))}{text}  {place}"
    yield from (" " * indent + line for line in finding_lines(result, style))
    yield from (" " * (indent + 2) + plain(part.words) for part in result.parts[:_MOST_PARTS])
    if len(result.parts) > _MOST_PARTS:
        yield " " * (indent + 2) + style.dim(f"{len(result.parts) - _MOST_PARTS:,} more in --format json")
    yield from (" " * indent + style.dim(plain(f"assumes: {words}")) for words in result.assumptions)


def finding_lines(result: RequirementResult, style: Style) -> Iterator[str]:
    """What was measured and why it is not settled. Each of several comparisons has a line, with its own verdict."""
    if len(result.comparisons) == 1:
        yield from _measured(result.comparisons[0], "")
        yield from _remarks(result.comparisons[0], [])
    elif result.comparisons:
        shown = sorted(result.comparisons, key=lambda each: ("fail", "inconclusive", "pass").index(each.verdict))
        # Every failure is named, however many there are.
        shown = shown[: max(_MOST_PARTS, sum(each.verdict == "fail" for each in shown))]
        indent = max(len(each.verdict) for each in shown) + 2
        are_across_several = len({each.across for each in result.comparisons}) > 1
        said: list[str] = []
        for each in (each for each in result.comparisons if any(each is other for other in shown)):
            across = f" across {plain(' * '.join(each.across))}" * (are_across_several and not each.worst)
            line = ": ".join(_measured(each, across)) or f"{plain(each.metric or 'value')}{across}"
            yield f"{_verdict(each.verdict, style)}{' ' * (indent - len(each.verdict))}{line}"
            yield from (" " * indent + remark for remark in _remarks(each, said))
        if len(shown) < len(result.comparisons):
            yield style.dim(f"{len(result.comparisons) - len(shown):,} more in --format json")
    if result.reason and result.reason not in (each.reason for each in result.comparisons):
        yield plain(result.reason)


def _measured(found: Comparison, across: str) -> Iterator[str]:
    if found.measure is None:
        return
    value, metric = found.value, plain(found.metric or "")
    name = (metric or "value") if found.measure == "value" else f"{metric} {found.measure}"
    # A near miss must not be rounded onto its limit.
    near_miss = value is not None and found.verdict == "fail" and round(value, 4) == round(value, 2) != value
    shown, interval = repr(value) if near_miss else _number(value), _interval(found.low, found.high, 4)
    whom = (
        f" for {scope_name(found.worst[0].group)}"
        if found.measure == "value" and found.worst and found.worst[0].group
        else ""
    )
    sides = "; ".join(f"{_number(side.value)} for {scope_name(side.group)}" for side in found.worst)
    past = ""
    if any(group not in (side.group for side in found.worst) for group in found.failing):
        names = (f"({scope_name(group)})" if len(group) > 1 else scope_name(group) for group in found.failing)
        past = f"; past the limit: {listing(names, most=MOST_ROWS)}"
    if found.least != found.most or found.least != value:
        ends = f"{_number(found.least)} to {_number(found.most)}"
        yield f"{name}{across} {ends} {interval}, whatever the missing outcomes were{past}"
        if value is not None:
            yield f"{shown}{whom} on the known ones" + f" ({sides})" * (found.measure != "value")
    elif found.measure == "value":
        yield f"{name} {shown} {interval}{whom}{past}"
    else:
        yield f"{name} {shown} {interval}" + (
            f"; Z = {found.z:.3f}, Fisher's p {_chance(found.p)}" if found.z is not None else ""
        )
        yield sides + past


def _remarks(found: Comparison, said: list[str]) -> Iterator[str]:
    """`said` has the reasons that earlier comparisons gave."""
    is_partial = found.coverage is not None and found.coverage < 1
    covered = f"covers {min(found.coverage or 0, 0.999):.1%} of the people whom it is about" if is_partial else None
    if (remark := found.reason or covered) and remark not in said:
        said.append(remark)
        yield plain(remark)


def _figures(report: EvalReport, style: Style) -> list[str]:
    """Each metric is a few columns, and as many metrics as fit stand side by side."""
    everyone, *groups = report.groups
    breakdowns: dict[tuple[str, ...], list[GroupFigures]] = defaultdict(list)
    for entry in groups:
        breakdowns[tuple(entry.group)].append(entry)
    lines: list[tuple[str, GroupFigures | None]] = [("everyone", everyone)]
    for dimensions, entries in breakdowns.items():
        lines.append((style.bold(plain(" * ".join(dimensions))), None))
        lines += [("  " + plain(" * ".join(entry.group.values())), entry) for entry in entries[:MOST_ROWS]]
        if len(entries) > MOST_ROWS:
            lines.append((style.dim(f"  {len(entries) - MOST_ROWS:,} more in --format json"), None))
    labels = [["", style.bold("n")], *([label, _size(entry, style)] for label, entry in lines)]

    tables = [labels]
    for name in _shown_metrics(report):
        columns = _columns(name, [entry.metrics[name] if entry else None for _, entry in lines], style)
        wider = [row + more for row, more in zip(tables[-1], columns, strict=True)]
        if tables[-1] is labels or max(map(width, grid(wider))) <= WIDTH:
            tables[-1] = wider
        else:
            tables.append([row + more for row, more in zip(labels, columns, strict=True)])
    return [line for table in tables for line in ("", *grid(table))][1:]


def _shown_metrics(report: EvalReport) -> list[str]:
    """A selection rate is not shown again under a second name."""
    names: list[str] = []
    for name in report.groups[0].metrics:
        is_tested = any(entry.metrics[name].p is not None for entry in report.groups)
        twins = (other for other in names if all(e.metrics[other] == e.metrics[name] for e in report.groups))
        if is_tested and (twin := next(twins, None)):
            names[names.index(twin)] = name
        elif name != "n":
            names.append(name)
    return names


def _size(entry: GroupFigures | None, style: Style) -> str:
    if entry is None:
        return ""
    size = f"{entry.n:,}" if isinstance(entry.n, int) else _number(entry.n, 1)
    return size if entry.judged else f"{style.dim('(not judged)' if entry.n else '(no rows)')} {size}"


def _columns(name: str, figures: list[Figure | None], style: Style) -> list[list[str]]:
    def cells(figure: Figure | None) -> list[str]:
        if figure and figure.least is not None and (figure.least != figure.most or figure.value is None):
            return [
                f"{_number(figure.least, 3)} to {_number(figure.most, 3)}",
                style.dim(_interval(figure.low, figure.high, 3)),
                "",
            ]
        if figure is None or figure.value is None:
            return ["undefined" if figure else "", "", ""]
        ratio = "" if figure.ratio is None else _number(figure.ratio, 3)
        return [_number(figure.value), style.dim(_interval(figure.low, figure.high, 3)), ratio]

    rows = [[style.bold(plain(name)), "", style.dim("ratio")], *map(cells, figures)]
    return rows if any(ratio for *_, ratio in rows[1:]) else [row[:-1] for row in rows]


def _interval(low: float | None, high: float | None, places: int) -> str:
    return f"[{'-inf' if low is None else _number(low, places)}, {'inf' if high is None else _number(high, places)}]"


def _chance(p: float | None) -> str:
    return f"= {p:.4f}" if p and p >= 0.0001 else "< 0.0001"


def _skipped(report: EvalReport) -> Iterator[str]:
    shown = {(result.path, result.line) for result in report.requirements}
    for each in report.skipped:
        if (each.path, each.line) not in shown:
            statement = plain(each.text.partition("{")[0].strip())
            yield f"skipped: {statement} ({_place(each.path, each.line, report)}); {plain(each.reason)}"


def _place(path: str, line: int, report: EvalReport) -> str:
    return f"line {line}" if path == report.spec else f"{plain(path)}:{line}"


def _number(value: float | None, places: int = 4) -> str:
    """Fixed decimals, unless they would hide a figure that is not zero."""
    if value is None:
        return "undefined"
    return f"{value:.2e}" if value and not 0.5 * 10**-places <= abs(value) < 1e12 else f"{value:,.{places}f}"

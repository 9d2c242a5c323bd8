"""An evaluation, for the terminal: the verdict, each requirement, the figures, then what was left out."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from fairspec.diagnostics.wording import counted, listing
from fairspec.evaluator.report import EvalReport, Figure, GroupFigures, LeftOut, RequirementResult
from fairspec.report.diagnostics import render_diagnostic
from fairspec.report.outcomes import REPORT_ONLY
from fairspec.report.terminal import Style, grid, plain, scope_name, width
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
        [*_left_out(report), *_skipped(report)],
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
    if result.measure and result.value is not None:
        yield from (" " * indent + line for line in measurement_lines(result, result.value))
    if result.reason:
        yield " " * indent + plain(result.reason)
    yield from (" " * (indent + 2) + plain(part.words) for part in result.parts[:_MOST_PARTS])
    if len(result.parts) > _MOST_PARTS:
        yield " " * (indent + 2) + style.dim(f"{len(result.parts) - _MOST_PARTS:,} more in --format json")
    yield from (" " * indent + style.dim(plain(f"assumes: {words}")) for words in result.assumptions)


def measurement_lines(result: RequirementResult, value: float) -> Iterator[str]:
    metric = plain(result.metric or "")
    # A near miss must not be rounded onto its limit.
    near_miss = result.verdict == "fail" and round(value, 4) == round(value, 2) != value
    shown = f"{repr(value) if near_miss else _number(value)} {_interval(result.low, result.high, 4)}"
    if result.measure == "value":
        (worst,) = result.worst
        yield f"{metric or 'value'} {shown}" + (f" for {scope_name(worst.group)}" if worst.group else "")
        return
    tests = f"; Z = {result.z:.3f}, Fisher's p {_chance(result.p)}" if result.z is not None else ""
    yield f"{metric} {result.measure} {shown}{tests}"
    yield "; ".join(f"{_number(side.value)} for {scope_name(side.group)}" for side in result.worst)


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


def _left_out(report: EvalReport) -> Iterator[str]:
    consequences = {
        "everything": "dropped by `where`",
        "groups": "counted for everyone, but in none of its groups",
        "outcomes": "not in the figures that need an outcome",
    }

    def by_group(total: LeftOut) -> str:
        parts = [each for each in report.left_out if each.group and each.of == total.of]
        return f" ({listing(f'{scope_name(each.group)}: {each.rows:,}' for each in parts)})" if parts else ""

    for each in report.left_out:
        if not each.group:
            weight = "" if each.people is None else f" of weight {each.people:,.10g}"
            lacking = f"{counted(each.rows, 'row')}{weight} with no `{plain(each.column)}`{by_group(each)}"
            yield f"left out: {lacking}; {consequences[each.of]}"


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

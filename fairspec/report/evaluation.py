"""What `eval` found: the verdict, each requirement, the figures, then the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from fairspec.diagnostics.wording import counted
from fairspec.evaluator.report import EvalReport, Figure, Funnel, GroupFigures, Passage, RequirementResult, Skipped
from fairspec.report.document import (
    Badge,
    Block,
    Diagnostics,
    Document,
    Items,
    Paragraph,
    Section,
    Table,
    Text,
    Verdicts,
    aside,
    code,
    message,
    strong,
)
from fairspec.report.ledger import ledger_lines
from fairspec.report.requirements import breakdown, findings, statement_of
from fairspec.report.terminal import Style
from fairspec.report.text import as_text
from fairspec.report.wording import REPORT_ONLY, TERSE, Wording, decimal, interval, one_line, place

_MOST_GROUPS = 60
"""Shown for one attribute or intersection. JSON has them all."""
_RATIOS = (
    "A ratio divides the figure on its left by that of the reference group or, if there is none, of the highest "
    "judged group. For a selection rate, it is the impact ratio."
)


def render_evaluation(report: EvalReport, style: Style) -> str:
    return as_text(evaluation_document(report), style)


def evaluation_document(report: EvalReport) -> Document:
    verdict, data = TERSE.verdict(verdict_of(report)), report.data or "the frame"
    requirements = Verdicts([_requirement(result, report) for result in report.requirements])
    return Document(
        data,
        verdict,
        headline=[verdict, f": {data} against {report.spec}"],
        summary=[Paragraph(_tally(report), "note")],
        body=[*overview(report, TERSE), requirements, *data_sections(report, TERSE), Diagnostics(report.diagnostics)],
    )


def data_sections(report: EvalReport, wording: Wording) -> list[Block]:
    """What every format says of the data after the requirements. A section that is added here shows in them all."""
    return [
        *(_funnel(each, wording) for each in report.funnels),
        *(
            Section(" on ".join(filter(None, ["The figures", ", ".join(on)])), [table], _RATIOS, is_folded=True)
            for on, table in _figures_by_subject(report, wording)
        ),
        Section("", [_ledger(report, wording), *_not_tested(report)]),
    ]


def overview(report: EvalReport, wording: Wording) -> list[Block]:
    """With several decisions, a row for each and a column for each requirement."""
    rows: dict[tuple[str, ...], dict[tuple[str, int], Text]] = defaultdict(dict)
    for result in (each for each in report.requirements if each.on):
        cells, title = rows[result.on], result.name or one_line(result.asks).removeprefix("require ")
        figure = "" if result.value is None else f" {decimal(result.value, 3)}"
        cells[title, sum(title == other for other, _ in cells)] = [wording.verdict(result.verdict), figure]
    if len(rows) < 2:
        return []
    columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
    body: list[list[Text]] = [[", ".join(on), *(own.get(each, "") for each in columns)] for on, own in rows.items()]
    groups = [range(at, at + 1) for at in range(1, len(columns) + 1)]
    table = Table(["", *(title for title, _ in columns)], body, left=len(columns) + 1, column_groups=groups)
    return [Section("Side by side", [table], "Beside each verdict is the worst gap, ratio or figure.")]


def _funnel(funnel: Funnel, wording: Wording) -> Section:
    header: list[Text] = ["Group", "People"] if wording.is_plain else ["", "n"]
    header += [title for name in funnel.stages for title in (name, "lost", "rate", "ratio")] + ["end to end", "ratio"]
    rows: list[list[Text]] = []
    for each in funnel.groups[: wording.most(_MOST_GROUPS)]:
        row: list[Text] = [wording.group(each.group) or "everyone", _count(each.end_to_end.reached)]
        for stage in each.stages:
            row += [_count(stage.passed), _count(stage.reached - stage.passed), *_rate_and_ratio(stage, wording)]
        rows.append(row + _rate_and_ratio(each.end_to_end, wording))
    if len(rows) < len(funnel.groups):
        rows.append([aside(wording.more(len(funnel.groups) - len(rows)))])
    groups = [range(at, min(at + 4, len(header))) for at in range(2, len(header), 4)]
    explanation = "Each stage's rate is among those who passed the stage before. " + _RATIOS.partition(" For a")[0]
    return Section(f"The funnel: {', '.join(funnel.stages)}", [Table(header, rows, column_groups=groups)], explanation)


def _rate_and_ratio(passage: Passage, wording: Wording) -> list[Text]:
    return [
        wording.figure(passage.rate, "selection_rate", 3),
        "" if passage.ratio is None else decimal(passage.ratio, 3),
    ]


def _count(people: int | float) -> str:
    return f"{people:,}" if isinstance(people, int) else decimal(people, 1)


def verdict_of(report: EvalReport) -> str:
    return REPORT_ONLY if report.is_report_only else report.verdict


def untested(report: EvalReport) -> list[Skipped]:
    """The skipped statements that have no result of their own, each without its table or graph."""
    judged = {(result.path, result.line) for result in report.requirements}
    return [
        each.model_copy(update={"text": each.text.partition("{")[0].strip()})
        for each in report.skipped
        if (each.path, each.line) not in judged
    ]


def _tally(report: EvalReport) -> str:
    counts, rows = Counter[str](result.verdict for result in report.requirements), report.rows
    words = {"fail": "failed", "inconclusive": "inconclusive", "pass": "passed"}
    parts = [f"{counts[verdict]} {word}" for verdict, word in words.items() if verdict in counts]
    if report.verdict == "inconclusive" and "inconclusive" not in counts:
        parts.append("but part of the spec was skipped")
    judged = ", ".join(parts) or "nothing was judged, as the spec has no `require`"
    used = f"{rows.used:,} of {rows.read:,} rows kept by `where`" if rows.filtered else counted(rows.used, "row")
    return f"{judged}; {used}; {report.confidence * 100:.10g}% intervals"


def _requirement(result: RequirementResult, report: EvalReport) -> tuple[Badge, Text, list[Block]]:
    heading: Text = [code(statement_of(result)), "  ", aside(f"({place(result.path, result.line, report.spec)})")]
    return TERSE.verdict(result.verdict), heading, [*findings(result, TERSE), *breakdown(result, TERSE)]


def _ledger(report: EvalReport, wording: Wording) -> Section:
    lines = list(ledger_lines(report.ledger, report.spec))
    if wording.is_plain and (unjudged := sum(not entry.judged for entry in report.groups)):
        lines.append(f"not judged, for being empty or smaller than the spec's minimum: {counted(unjudged, 'group')}")
    return Section("Whom this is about", [Items([message(line) for line in lines])])


def _not_tested(report: EvalReport) -> list[Section]:
    items = [
        message(f"skipped: {each.text} ({place(each.path, each.line, report.spec)}); {each.reason}")
        for each in untested(report)
    ]
    return [Section("Not tested", [Items(items)], "The verdict says nothing about these.")] if items else []


def _figures_by_subject(report: EvalReport, wording: Wording) -> Iterator[tuple[tuple[str, ...], Table]]:
    by_subject: dict[tuple[str, ...], list[GroupFigures]] = defaultdict(list)
    for entry in report.groups:
        by_subject[entry.on].append(entry)
    for on, entries in by_subject.items():
        yield on, _figures(report.model_copy(update={"groups": entries}), wording)


def _figures(report: EvalReport, wording: Wording) -> Table:
    """Of one subject. Each metric is a group of columns."""
    labelled = list(_labelled_groups(report, wording))
    entries = [entry for _, entry in labelled if entry]
    header: list[Text] = ["Group", "People"] if wording.is_plain else [strong(", ".join(entries[0].on)), "n"]
    cells: list[list[Text]] = [[_size(entry)] for entry in entries]
    column_groups = []
    for name in _shown_metrics(report, wording):
        figures = [entry.metrics[name] for entry in entries]
        columns = _columns(name, figures, wording)
        column_groups.append(range(len(header), len(header) + len(columns)))
        for title, column in columns:
            header.append(title)
            for row, cell in zip(cells, column, strict=True):
                row.append(cell)
    remaining = iter(cells)
    rows = [[label, *next(remaining)] if entry else [label] for label, entry in labelled]
    return Table(header, rows, column_groups=column_groups)


def _labelled_groups(report: EvalReport, wording: Wording) -> Iterator[tuple[Text, GroupFigures | None]]:
    """The table's rows. A heading or a remark has no figures."""
    everyone, *groups = report.groups
    by_dimensions: dict[tuple[str, ...], list[GroupFigures]] = defaultdict(list)
    for entry in groups:
        by_dimensions[tuple(entry.group)].append(entry)
    yield wording.group({}), everyone
    most = wording.most(_MOST_GROUPS)
    for dimensions, entries in by_dimensions.items():
        if wording.is_plain:
            shown = _most_telling(entries, report, most)
            yield strong(f"By {' and '.join(dimensions)}"), None
            yield from ((wording.group(entry.group), entry) for entry in shown)
            remark = (
                f"Only {len(shown)} of {len(entries):,} groups are shown: those behind each requirement's result, "
                "then the highest and lowest on each figure. The JSON report has them all."
            )
        else:
            shown = entries[:most]
            yield strong(" * ".join(dimensions)), None
            yield from ((f"  {' * '.join(entry.group.values())}", entry) for entry in shown)
            remark = f"  {wording.more(len(entries) - most)}"
        if len(shown) < len(entries):
            yield aside(remark), None


def _most_telling(entries: list[GroupFigures], report: EvalReport, most: int) -> list[GroupFigures]:
    """The groups behind each requirement's result, then the highest and lowest on each metric, in their own order."""
    if len(entries) <= most:
        return entries
    worst = [each.group for result in report.requirements for each in result.worst]
    blamed = [at for at, entry in enumerate(entries) if entry.group in worst]
    rankings = []
    for name in entries[0].metrics:
        values = ((entry.metrics[name].value, at) for at, entry in enumerate(entries) if entry.judged)
        if ranked := [at for _, at in sorted(pair for pair in values if pair[0] is not None)]:
            rankings += [ranked, ranked[::-1]]
    places = dict.fromkeys(chain(blamed, *zip(*rankings, strict=False), range(most)))
    return [entries[at] for at in sorted(islice(places, max(most, len(blamed))))]


def _shown_metrics(report: EvalReport, wording: Wording) -> list[str]:
    """A selection rate is not shown again under a second name, except to a reviewer who may look for either."""
    names: list[str] = []
    for name in report.groups[0].metrics:
        is_tested = any(entry.metrics[name].p is not None for entry in report.groups)
        twins = (other for other in names if all(e.metrics[other] == e.metrics[name] for e in report.groups))
        if is_tested and not wording.is_plain and (twin := next(twins, None)):
            names[names.index(twin)] = name
        elif name != "n":
            names.append(name)
    return names


def _size(entry: GroupFigures) -> Text:
    size = _count(entry.n)
    return size if entry.judged else [aside("(not judged)" if entry.n else "(no rows)"), f" {size}"]


def _columns(name: str, figures: list[Figure], wording: Wording) -> list[tuple[str, tuple[Text, ...]]]:
    """A metric's values, intervals and ratios, each under its title. A page shows intervals in its plots instead."""
    values, intervals, ratios = zip(*(_cells(figure, name, wording) for figure in figures), strict=True)
    columns = [(wording.metric(name), values)]
    if not wording.is_plain:
        columns.append(("", intervals))
    if any(ratios):
        columns.append(("Ratio" if wording.is_plain else "ratio", ratios))
    return columns


def _cells(figure: Figure, name: str, wording: Wording) -> tuple[Text, Text, Text]:
    chance = aside(interval(figure.low, figure.high, 3))
    if figure.least is not None and (figure.least != figure.most or figure.value is None):
        return f"{wording.figure(figure.least, name, 3)} to {wording.figure(figure.most, name, 3)}", chance, ""
    if figure.value is None:
        return "undefined", "", ""
    if figure.least not in (None, figure.value):
        return wording.figure(figure.least, name), chance, ""
    return wording.figure(figure.value, name), chance, "" if figure.ratio is None else decimal(figure.ratio, 3)

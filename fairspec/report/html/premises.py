"""What both kinds of page say of the spec itself: its terms, worldview, beliefs, graph and hashes."""

from functools import partial
from hashlib import sha256
from typing import NamedTuple

from markupsafe import Markup

from fairspec.catalog.criteria import CRITERIA
from fairspec.diagnostics import Span
from fairspec.model.spec import BeliefTable, Requirement, Spec
from fairspec.report.graph import picture_of
from fairspec.report.html.graph_plot import graph_plot
from fairspec.report.html.svg import inline_svg
from fairspec.report.html.words import group_name, number

MOST_ROWS = 40
MOST_BOXES = 24


class Table(NamedTuple):
    """`note` says what was cut."""

    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


class Graph(NamedTuple):
    drawing: Markup | None
    arrows: list[tuple[str, str, str]]


class Premises(NamedTuple):
    spec: Spec
    terms: list[tuple[str, str]]
    tables: list[Table]
    graph: Graph | None
    hashes: dict[str, str]


def premises_of(spec: Spec) -> Premises:
    terms = [("Groups", each.span) for each in spec.attributes]
    parts = {"Outcome": spec.outcome or spec.continuous_outcome, "Score": spec.score, "Decision": spec.decision}
    terms += [(name, each.span) for name, each in parts.items() if each]
    terms += [("Rows kept", each.span) for each in spec.filters]
    terms += [("No value" if each.are_missing else "Real values", each.span) for each in spec.missing]
    others = {
        "Weight of a row": spec.weight,
        "Smallest group judged": spec.min_group,
        "Least share of people compared": spec.min_coverage,
        "Outcomes that nobody knows": next(iter(spec.at_random), None),
    }
    terms += [(name, each.span) for name, each in others.items() if each]
    return Premises(
        spec,
        [(name, _quoted(span)) for name, span in terms],
        list(map(_belief_table, spec.tables)),
        _graph(spec) if spec.graph and spec.graph.nodes else None,
        {path: sha256(text.encode(errors="replace")).hexdigest() for path, text in spec.sources.items()},
    )


def heading_of(requirement: Requirement) -> tuple[str, str]:
    """A requirement's title, and what it means."""
    criterion = CRITERIA.get(requirement.criterion or "")
    if criterion is None or (criterion.kind == "parity" and criterion.arguments):
        return (requirement.name or requirement.text.removeprefix("require").strip()), ""
    return (requirement.name or criterion.name.capitalize()).replace("_", " "), criterion.meaning


def _quoted(span: Span) -> str:
    if span.end_line != span.line:
        return span.source_line[span.column - 1 :][:200] + " …"
    text = span.source_line[span.column - 1 : span.end_column - 1]
    return text if len(text) <= 200 else text[:200] + " …"


def _belief_table(table: BeliefTable) -> Table:
    entries, note = list(table.entries), ""
    if len(entries) > MOST_ROWS:
        entries.sort(key=lambda each: each.low + each.high)
        note = f"Of {len(entries):,} groups, these are the {MOST_ROWS // 2} lowest and highest. The spec has them all."
        entries = entries[: MOST_ROWS // 2] + entries[-MOST_ROWS // 2 :]
    rows = [
        [group_name(dict(each.scope)), " to ".join(number(float(end), True) for end in sorted({each.low, each.high}))]
        for each in entries
    ]
    title = (
        "Share of each group who have the outcome" if table.kind == "base_rates" else "Each group's share of everyone"
    )
    return Table(title, [", ".join(table.dimensions), "Believed"], rows, note)


def _graph(spec: Spec) -> Graph:
    picture = picture_of(spec)
    names = {box.key: box.name for box in picture.boxes}
    arrows = sorted(picture.arrows, key=lambda each: each.kind != "unfair")
    drawing = inline_svg(partial(graph_plot, picture), "The causal graph") if len(names) <= MOST_BOXES else None
    return Graph(drawing, [(names[each.start], names[each.end], each.kind) for each in arrows])

"""What both kinds of page add to a report: the frontier, and the spec's own graph, beliefs, terms and hashes."""

from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import sha256
from importlib.metadata import version
from typing import NamedTuple

from fairspec.catalog.criteria import CRITERIA
from fairspec.diagnostics import Diagnostic, Span
from fairspec.model.spec import BeliefTable, ErrorTable, Requirement, Spec, Worldview
from fairspec.model.variables import Located
from fairspec.optimize.report import TradeoffReport
from fairspec.report.document import (
    Badge,
    Block,
    Definitions,
    Document,
    Paragraph,
    Plot,
    Section,
    Table,
    Text,
    code,
    message,
    strong,
)
from fairspec.report.frontier import today_words
from fairspec.report.graph import Picture
from fairspec.report.plots import frontier_plot, graph_plot, inline_svg
from fairspec.report.wording import MOST_ON_A_PAGE, PLAIN, one_line, place, plain_number

_VERSION = version("fairspec-lang")
_MOST_BOXES = 24
_MOST_ARROWS = 80
_MOST_QUOTED = 200


class SpecFacts(NamedTuple):
    """What a page shows of the spec, beyond its report. `frontier` may be a message that says why it is not shown."""

    spec: Spec
    picture: Picture | None
    frontier: TradeoffReport | str | None


def failure_page(subject: str, diagnostics: Sequence[Diagnostic]) -> Document:
    """Errors in data quote its rows, so the page gives only their kind."""
    rules = ", ".join(dict.fromkeys(each.rule for each in diagnostics))
    summary = Paragraph(
        "The file could not be read, or is not what was expected, so nothing was judged. "
        f"The command printed the cause ({rules})."
    )
    return Document(subject, Badge("bad", "Could not run"), summary=[summary], body=[provenance(None)])


def introduce(requirement: Requirement, spec: Spec) -> tuple[str, list[Block]]:
    """A requirement's title; then what it means, why it is required and where."""
    blocks: list[Block] = []
    criterion = CRITERIA.get(requirement.criterion or "")
    if criterion is None or (criterion.kind == "parity" and criterion.arguments):
        title = requirement.name or requirement.asks.removeprefix("require").strip()
    else:
        title = (requirement.name or criterion.name.capitalize()).replace("_", " ")
        blocks.append(Paragraph(message(criterion.meaning)))
    if requirement.because:
        blocks.append(Paragraph(f"Required because “{requirement.because}”", "reason"))
    where = place(requirement.span.path, requirement.span.line, spec.path)
    return title, [*blocks, Paragraph([code(one_line(requirement.text)), f" {where}"], "note")]


def frontier_section(frontier: TradeoffReport | str | None) -> list[Block]:
    if frontier is None:
        return []
    blocks = [Paragraph(message(frontier))] if isinstance(frontier, str) else list(_frontier(frontier))
    return [Section("What fairness costs", blocks)]


def _frontier(report: TradeoffReport) -> Iterator[Block]:
    is_perfect = all(each.objective is not None and each.objective > 1 - 1e-6 for each in report.frontier)
    if report.basis == "beliefs" and report.maximize == "accuracy" and is_perfect:
        # A flat line at 100% would tell a reviewer that fairness is free.
        lead = "a system that never made a mistake would meet these requirements, so the spec alone sets no price"
        yield Paragraph(message(lead))
        notes = ["for a real system's price, run `fairspec tradeoff` on data with its scores"]
    else:
        way = "a threshold on the score" if report.basis == "data" else "any way of deciding, at the spec's beliefs,"
        lead = f"the plot shows the best `{report.maximize}` that {way} can reach"
        yield Paragraph(message(f"{lead}, as more difference between groups is allowed"))
        description = f"The best {report.maximize} at each tolerance"
        yield Plot(inline_svg(partial(frontier_plot, report), description), size="wide")
        notes = [
            *(f"relaxed: `{one_line(each.text)}`" for each in report.varied),
            *(f"left out: `{one_line(each.text)}`" for each in report.skipped),
            today_words(report),
            *report.notes,
        ]
    yield from (Paragraph(message(note), "footnote") for note in notes if note)


def spec_sections(facts: SpecFacts) -> Iterator[Block]:
    if facts.picture:
        caution = (
            "This graph is an assumption of the spec's authors. A result that rests on it is no better than it is."
        )
        yield Section("What is believed to cause what", [Paragraph(caution), *_graph(facts.picture)])
    yield Section("Worldview and beliefs", [*_beliefs(facts.spec), _terms(facts.spec)])


def _graph(picture: Picture) -> Iterator[Block]:
    if len(picture.boxes) > _MOST_BOXES:
        yield Paragraph("It is too large to draw, so its arrows are listed.")
    else:
        key = (
            "An arrow runs from a cause to its effect. A thick one is on a path that breaks a requirement; "
            "a dotted one marks a hidden common cause. A dashed box cannot be observed."
        )
        yield Plot(inline_svg(partial(graph_plot, picture), "The causal graph"), caption=key, size="single")
    names = {box.key: box.name for box in picture.boxes}
    arrows = sorted(picture.arrows, key=lambda arrow: arrow.kind != "unfair")[:_MOST_ARROWS]
    listed: list[Text] = []
    for arrow in arrows:
        listed.append(f"{names[arrow.start]} {'↔' if arrow.kind == 'confounded' else '→'} {names[arrow.end]}")
        if arrow.kind == "unfair":
            listed += [" ", strong("(unfair)")]
        listed.append("." if arrow is arrows[-1] else "; ")
    if len(picture.arrows) > len(arrows):
        listed.append(f" The spec has {len(picture.arrows) - len(arrows)} more.")
    yield Paragraph(listed, "note")


def _beliefs(spec: Spec) -> Iterator[Block]:
    yield from map(_worldview, spec.worldviews)
    if not spec.worldviews:
        yield Paragraph("The spec does not say how far it trusts the data to measure what matters.")
    for assumption in spec.assumptions:
        because = f" because “{assumption.because}”" if assumption.because else ""
        yield Paragraph(["It assumes ", code(one_line(assumption.text.removeprefix("assume"))), f"{because}."])
    for waiver in spec.waivers:
        yield Paragraph(["It waives findings of the kind ", code(waiver.rule), f" because “{waiver.because}”."])
    yield from map(_belief_table, spec.tables)
    yield from map(_belief_table, spec.errors)


def _worldview(worldview: Worldview) -> Paragraph:
    words: list[Text] = [f"For {', '.join(worldview.attributes)}: "] if worldview.attributes else []
    if worldview.measurement == "wysiwyg":
        words.append(strong("What you see is what you get."))
        words.append(" The spec takes the recorded outcome to measure what matters, alike in every group. ")
    else:
        words += [strong("Structural bias."), " The spec takes what is measured to be skewed by group. "]
    if worldview.all_equal:
        words += [strong("We're all equal."), " It takes the groups not to differ in what matters. "]
    return Paragraph([*words, "No data can settle this."])


def _belief_table(table: BeliefTable | ErrorTable) -> Table:
    entries, note, half = list(table.entries), "", MOST_ON_A_PAGE // 2
    if len(entries) > MOST_ON_A_PAGE:
        entries.sort(key=lambda each: each.low + each.high)
        note = f"Of {len(entries):,} groups, these are the {half} lowest and highest. The spec has them all."
        entries = entries[:half] + entries[-half:]
    rows = []
    for entry in entries:
        ends = (plain_number(float(end), is_percentage=True) for end in sorted({entry.low, entry.high}))
        rows.append([PLAIN.group(dict(entry.scope)), " to ".join(ends)])
    titles = {
        "base_rates": "Share of each group who have the outcome",
        "shares": "Each group's share of everyone",
        "missed": "Of those who have the construct, the share who lack the outcome",
        "spurious": "Of those who have the outcome, the share who lack the construct",
    }
    return Table([", ".join(table.dimensions), "Believed"], rows, titles[table.kind], note)


def _terms(spec: Spec) -> Definitions:
    statements: list[tuple[str, Located | None]] = [
        *(("Groups", each) for each in spec.attributes),
        *(("Strata", each) for each in spec.strata),
        *(("Outcome", each) for each in (*spec.outcomes, *spec.continuous_outcomes)),
        *(("What the outcome stands for", each) for each in spec.constructs),
        *(("Score", each) for each in spec.scores),
        *(("Rank", each) for each in spec.ranks),
        *(("Decision", each) for each in spec.decisions),
        *(("Rows kept", each) for each in spec.filters),
        *(("No value" if each.are_missing else "Real values", each) for each in spec.missing),
        ("Weight of a row", spec.weight),
        ("Smallest group judged", spec.min_group),
        ("Least share of people compared", spec.min_coverage),
        *(("Outcomes that nobody knows", each) for each in spec.unknowns),
    ]
    lines = dict.fromkeys((name, statement.span) for name, statement in statements if statement)
    terms = [(name, [code(_quoted(span))]) for name, span in lines]
    return Definitions("How the spec defines its terms", terms)


def _quoted(span: Span) -> str:
    text = span.first_line
    return text if span.end_line == span.line and len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]} …"


def provenance(spec: Spec | None, data_hashes: Sequence[tuple[str, str]] = ()) -> Section:
    terms: list[tuple[str, list[Text]]] = [("Tool", [f"fairspec {_VERSION}"])]
    for path, text in spec.sources.items() if spec else ():
        terms.append(("Spec", [path, code(sha256(text.encode(errors="replace")).hexdigest())]))
    terms += [("Data", [name, code(digest)]) for name, digest in data_hashes]
    explanation = "A SHA-256 hash identifies a file: any change to the file changes it."
    return Section("Where this report comes from", [Definitions("", terms)], explanation)

"""The page for one dataset: the sections of its report, with a card and plots for each requirement."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fairspec.catalog.expression import named_metrics
from fairspec.diagnostics.wording import counted
from fairspec.evaluator.evidence import FEWEST_PEOPLE, CalibrationCurve, ErrorCurve
from fairspec.evaluator.report import Comparison, EvalReport, GroupFigures, RequirementResult
from fairspec.model.spec import Requirement, Spec
from fairspec.report.beliefs import whose_errors
from fairspec.report.document import (
    Block,
    Card,
    Columns,
    Diagnostics,
    Document,
    Paragraph,
    Plot,
    Section,
    Text,
    Verdicts,
    aside,
    strong,
)
from fairspec.report.evaluation import data_sections, overview, untested, verdict_of
from fairspec.report.pages import SpecFacts, frontier_section, introduce, provenance, spec_sections
from fairspec.report.plots import DRAWABLE, Dot, calibration_plot, error_plot, group_plot, inline_svg, limit_plot
from fairspec.report.requirements import UNKNOWNS, breakdown, findings, in_words, scale_of
from fairspec.report.wording import MOST_ON_A_PAGE, PLAIN, WORST_FIRST, describe_metric, is_rate

_MOST_PLOTTED = 12
_MOST_METRICS = 4
"""Plotted for one requirement."""
_NOT_A_FILE = "It was not a file, or the file has since changed, so this is the hash of the totals that were judged."


class DataFacts(NamedTuple):
    """What a page shows of the data, beyond its report. `curves` has everyone's first, then some of the groups'."""

    curves: Sequence[CalibrationCurve]
    group_count: int
    score_is_probability: bool
    errors: Mapping[tuple[str, int, tuple[str, ...]], Sequence[ErrorCurve]]
    """By the path, line and `on` of each result."""
    file_hashes: dict[str, str]
    counts_hash: str


def evaluation_page(report: EvalReport, facts: SpecFacts, data: DataFacts) -> Document:
    spec = facts.spec
    judged = list(zip(spec.lines(spec.requirements), report.requirements, strict=True))
    judged.sort(key=lambda pair: WORST_FIRST.index(pair[1].verdict))
    cards = [_card(*pair, spec, report, data, with_plots=at < _MOST_PLOTTED) for at, pair in enumerate(judged)]
    verdicts = []
    for card, (_, result) in zip(cards, judged, strict=True):
        doubt = aside(" (could\N{NBSP}be\N{NBSP}chance)") if _could_be_chance(result) else ""
        heading: Text = [card.heading, doubt]
        verdicts.append((PLAIN.verdict(result.verdict), heading, ()))
    # A card says for itself that it could be chance.
    others = [each for each in report.diagnostics if each.rule != "noisy"]

    body = overview(report, PLAIN)
    if cards:
        body.append(Section("Requirements", cards, _key_to_plots(report)))
    if others:
        body.append(Section("Other findings", [Diagnostics(others)]))
    body += [
        *_calibration(data),
        *frontier_section(facts.frontier),
        *data_sections(report, PLAIN),
        *spec_sections(facts),
        provenance(spec, list(data.file_hashes.items()) or [(_NOT_A_FILE, data.counts_hash)]),
    ]
    summary: list[Block] = [Paragraph(" ".join(_summary(report, len(others)))), Verdicts(verdicts)]
    verdict = PLAIN.verdict(verdict_of(report))
    return Document(report.data or "the data frame", verdict, title=report.title, summary=summary, body=body)


def _summary(report: EvalReport, other_findings: int) -> Iterator[str]:
    tally = Counter(each.verdict for each in report.requirements)
    requirements = counted(len(report.requirements), "requirement")
    if not report.requirements:
        yield "The spec has no requirements, so nothing was judged. This report only describes the data."
    elif tally["fail"]:
        yield f"The system fails {tally['fail']} of {requirements}."
    else:
        yield f"On this data, the system meets {tally['pass']} of {requirements}."
    if tally["inconclusive"]:
        yield f"{tally['inconclusive']} could not be decided."
    if untested(report):
        yield "Part of the spec was not tested."
    if report.verdict == "inconclusive":
        yield "This is not a pass."
    if other_findings:
        yield f"See also {counted(other_findings, 'other finding')} below."


def _key_to_plots(report: EvalReport) -> str:
    key = (
        "In the plots, a dot is the figure in the data, and its line is the range that chance leaves open "
        f"({report.confidence * 100:.10g}% confidence). Diamonds mark the worst case."
    )
    if len(report.requirements) > _MOST_PLOTTED:
        key += f" Only the first {_MOST_PLOTTED} requirements have plots; those not met come first."
    return key


def _could_be_chance(result: RequirementResult) -> bool:
    return result.noisy and result.verdict != "inconclusive"


def _card(
    line: list[Requirement],
    result: RequirementResult,
    spec: Spec,
    report: EvalReport,
    data: DataFacts,
    with_plots: bool,
) -> Card:
    title, words = introduce(replace(line[0], written=result.text, unsaid=()), spec)
    title = f"{title}, on {', '.join(result.on)}" if result.on else title
    words += [*findings(result, PLAIN), *breakdown(result, PLAIN)]
    if _could_be_chance(result):
        why = " the data also fits a figure on the other side of the limit."
        words.append(Paragraph([strong("This could be chance:"), why]))
    if with_plots and (limit := _limit_plot(result)):
        on = _lead(result).on or spec.on(line[0].subject)
        groups = list(_group_plots(line[0], result, [each for each in report.groups if each.on == on]))
        words = [Columns([Section("", words), limit], "pair"), Columns(groups, "groups")]
    if with_plots and (curves := data.errors.get((result.path, result.line, result.on))):
        words.append(Columns([_error_plot(each, result) for each in curves], "groups"))
    return Card(title, words, PLAIN.verdict(result.verdict))


def _limit_plot(result: RequirementResult) -> Plot | None:
    value, limit, must_be = result.value, result.limit, result.must_be
    if value is None or limit is None or must_be is None or result.measure is None:
        return None
    if not max(abs(value), abs(limit)) < DRAWABLE:
        return None
    scale = scale_of(result)
    dot = Dot("", value, result.low, result.high, scale.say(value), is_worst=True)
    factor = 100 if scale.is_percentage else 1
    draw = partial(limit_plot, dot, limit, must_be, scale.demand, factor, from_zero=result.measure == "gap")
    low, high = ("no limit" if end is None else scale.say(end) for end in (result.low, result.high))
    unknown = f" and {UNKNOWNS[result.over].noun}" if result.least != result.most else ""
    caption = f"Allowing for chance{unknown}, it is between {low} and {high}. The hatched area fails."
    titles = {"gap": "The widest gap", "ratio": "The lowest ratio", "value": "The worst figure"}
    title = titles.get(result.measure, "How much worse it is")
    return Plot(inline_svg(draw, in_words(_lead(result))), f"{title}, against the limit", caption)


def _error_plot(curve: ErrorCurve, result: RequirementResult) -> Plot:
    assert result.believed is not None
    whom, what = (each.replace("`", "") for each in whose_errors(curve.belief, result.believed))
    title, scale = f"{describe_metric(curve.metric or 'The figure').title}, as more {whom} {what}", scale_of(result)
    draw = partial(error_plot, curve, 100 if scale.is_percentage else 1, result.measure or "value")
    caption = (
        "The band is the least and the most that it can be at each level of error, and does not allow for chance. "
        "The bar along the bottom is what the spec believes."
    )
    if curve.tipping is not None:
        caption += f" The verdict changes at {curve.tipping:.1%}."
    return Plot(inline_svg(draw, f"{title}. {caption}"), title, caption)


def _lead(result: RequirementResult) -> Comparison:
    return next(each for each in result.comparisons if (each.metric, each.worst) == (result.metric, result.worst))


def _group_plots(requirement: Requirement, result: RequirementResult, groups: list[GroupFigures]) -> Iterator[Plot]:
    """Each metric, among the groups that the worst finding compares."""
    worst = sorted((each.group for each in result.worst), key=len, reverse=True)
    compared = {name for grouping in requirement.across for name in grouping}
    stratum = {} if result.measure == "value" else {k: v for k, v in worst[0].items() if k not in compared}
    peers = [
        each
        for each in groups
        if each.judged and each.group.keys() == worst[0].keys() and stratum.items() <= each.group.items()
    ]
    if len(peers) < 2:
        return
    names = dict.fromkeys(each.name for claim in requirement.compared for each in named_metrics(claim.expression))
    for name in list(names)[:_MOST_METRICS]:
        metric = describe_metric(name)
        marked = worst if name == result.metric else []
        dots = [dot for each in peers if (dot := _dot(each, name, stratum, each.group in marked))]
        notes = [metric.meaning]
        if stratum:
            notes.append(f"Shown where the worst case lies: {', '.join(f'{k} {v}' for k, v in stratum.items())}.")
        if missing := len(peers) - len(dots):
            notes.append(f"It is undefined for {missing:,} of the groups.")
        if len(dots) > 8:
            dots.sort(key=lambda dot: dot.value)
        if len(dots) > MOST_ON_A_PAGE:
            notes.append(f"Of {len(dots):,} groups, only the lowest, the highest and the worst are shown.")
            half = MOST_ON_A_PAGE // 2
            dots = [dot for at, dot in enumerate(dots) if dot.is_worst or not half <= at < len(dots) - half]
        if dots:
            title = f"{metric.title}, by {' and '.join(key for key in worst[0] if key not in stratum)}"
            description = f"{title}: " + "; ".join(f"{dot.label} {dot.text}" for dot in dots)
            yield Plot(inline_svg(partial(group_plot, dots, is_rate(name)), description), title, " ".join(notes))


def _dot(entry: GroupFigures, name: str, stratum: dict[str, str], is_worst: bool) -> Dot | None:
    figure = entry.metrics[name]
    if figure.value is None or not abs(figure.value) < DRAWABLE:
        return None
    label = PLAIN.group({key: value for key, value in entry.group.items() if key not in stratum})
    return Dot(label, figure.value, figure.low, figure.high, PLAIN.figure(figure.value, name), is_worst)


def _calibration(data: DataFacts) -> list[Section]:
    scores = [point.score for curve in data.curves for point in curve.points]
    if not scores or max(map(abs, scores)) > DRAWABLE:
        return []
    everyone, *groups = data.curves
    extent = (0.0, 1.0) if data.score_is_probability else (min(scores), max(scores))
    plots = []
    for curve in groups or [everyone]:
        name = ": ".join(curve.scope[0]) if curve.scope else "Everyone"
        draw = partial(calibration_plot, curve, everyone, extent, data.score_is_probability)
        plots.append(Plot(inline_svg(draw, f"How often the outcome followed each score, for {name}"), name))
    key = (
        "Each curve shows how often the outcome followed, at each level of the score. The dashed line is the same for "
        "everyone together: a group far from it gets scores that mean something else."
    )
    if data.score_is_probability:
        key += " A score that is a true probability follows the dotted diagonal."
    key += f" A point for fewer than {FEWEST_PEOPLE} people is left out."
    if data.group_count > len(plots):
        key += f" Of {counted(data.group_count, 'group')}, these are the {len(plots)} furthest from everyone."
    return [Section("Does a score mean the same for everyone?", [Paragraph(key), Columns(plots, "panels")])]

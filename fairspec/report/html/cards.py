"""A requirement's card: what was asked, what was found, and the plots that show it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from fairspec.catalog.expression import named_metrics
from fairspec.diagnostics.wording import listing
from fairspec.evaluator.report import Comparison, EvalReport, GroupFigures, Measurement, RequirementResult
from fairspec.model.spec import Requirement
from fairspec.report.html.plots import DRAWABLE, Dot, group_plot, limit_plot
from fairspec.report.html.premises import MOST_ROWS, heading_of
from fairspec.report.html.svg import inline_svg
from fairspec.report.html.words import group_name, metric_words, number

_DEMANDS = {"<=": "at most", "<": "below", ">=": "at least", ">": "above", "==": "exactly"}


class Plot(NamedTuple):
    title: str
    caption: str
    drawing: Markup


class Card(NamedTuple):
    result: RequirementResult
    title: str
    meaning: str
    finding: str = ""
    limit: Plot | None = None
    groups: tuple[Plot, ...] = ()
    comparisons: tuple[tuple[str, str], ...] = ()
    """Where there are several, the verdict and the finding of each."""


def card_of(requirement: Requirement, result: RequirementResult, report: EvalReport, with_plots: bool) -> Card:
    card = Card(result, *heading_of(requirement))
    if len(result.comparisons) > 1:
        card = card._replace(comparisons=tuple((each.verdict, _finding(each)) for each in result.comparisons))
    elif result.comparisons and result.measure:
        card = card._replace(finding=_finding(result.comparisons[0]))
    value, limit, must_be = result.value, result.limit, result.must_be
    if value is None or limit is None or must_be is None or result.measure is None:
        return card
    if not with_plots or not max(abs(value), abs(limit)) < DRAWABLE:
        return card
    say, demand, is_rate = _scale(result)
    dot = Dot("", value, result.low, result.high, say(value), is_worst=True)
    draw = partial(limit_plot, dot, limit, must_be, demand, 100 if is_rate else 1, result.measure == "gap")
    ends = ["no limit" if end is None else say(end) for end in (result.low, result.high)]
    unknown = " and the missing outcomes" if result.least != result.most else ""
    caption = f"Allowing for chance{unknown}, it is between {ends[0]} and {ends[1]}. The hatched area fails."
    title = {"gap": "The widest gap", "ratio": "The lowest ratio"}.get(result.measure or "", "The worst figure")
    lead = next(each for each in result.comparisons if (each.metric, each.worst) == (result.metric, result.worst))
    against = Plot(f"{title}, against the limit", caption, inline_svg(draw, _finding(lead)))
    return card._replace(limit=against, groups=tuple(_group_plots(requirement, result, report)))


def _digits(found: Measurement, is_rate: bool) -> int:
    """A near miss must not be rounded onto its limit."""
    return next((at for at in range(1, 15) if number(found.value, is_rate, at) != number(found.limit, is_rate, at)), 1)


def _scale(found: Measurement) -> tuple[Callable[[float | None], str], str, bool]:
    """How to write its figure, words for its limit, and whether those are percentages."""
    is_rate = metric_words(found.metric or "the figure").is_rate and found.measure != "ratio"
    unit, digits = " points" if found.measure == "gap" else "%", _digits(found, is_rate)
    limit = (found.limit or 0) * (100 if is_rate else 1)
    demand = f"{_DEMANDS[found.must_be or '==']} {limit:.{digits + 5}g}{unit * is_rate}"
    return partial(number, is_rate=is_rate, digits=digits, unit=unit), demand, is_rate


def _finding(found: Comparison) -> str:
    metric = metric_words(found.metric or "the figure")
    by = f" by {' and '.join(found.across)}" if found.across else ""
    if found.measure is None:
        return f"{metric.title}{by} could not be judged."
    say, demand, is_rate = _scale(found)
    subject = "it" if found.measure == "value" else f"the {found.measure}"
    is_open, sentences = found.least != found.most or found.least != found.value, []
    if found.worst:
        places = _digits(found, is_rate) if found.measure == "value" else 1
        sides = " and ".join(
            f"{number(each.value, metric.is_rate, places)} for {_whom(each.group)}" for each in found.worst
        )
        compared = "" if found.measure == "value" else f", a {found.measure} of {say(found.value)}"
        sentences.append(f"{metric.title} is {sides}{compared}{', among those whose outcome is known' * is_open}.")
    else:
        sentences.append(f"{metric.title} is not known{by}.")
    if is_open:
        sentences.append(
            f"Whatever the missing outcomes were, {subject} is from {say(found.least)} to {say(found.most)}."
        )
    if found.limit is not None:
        sentences.append(f"{subject.capitalize()} must be {demand}.")
    if any(group not in (side.group for side in found.worst) for group in found.failing):
        sentences.append(f"Past the limit: {listing(map(_whom, found.failing), most=MOST_ROWS)}.")
    return " ".join(sentences)


def _whom(group: dict[str, str]) -> str:
    if len(group) > 1:
        return f"({', '.join(f'{name} {value}' for name, value in group.items())})"
    return group_name(group) if group else "everyone"


def _group_plots(requirement: Requirement, result: RequirementResult, report: EvalReport) -> Iterator[Plot]:
    """Each metric, among the groups that the worst finding compares."""
    worst = [each.group for each in result.worst]
    compared = {name for grouping in requirement.across for name in grouping}
    stratum = {} if result.measure == "value" else {k: v for k, v in worst[0].items() if k not in compared}
    peers = [
        each
        for each in report.groups
        if each.judged and each.group.keys() == worst[0].keys() and stratum.items() <= each.group.items()
    ]
    names = dict.fromkeys(each.name for claim in requirement.group_claims for each in named_metrics(claim.expression))
    for name in list(names)[:4] if len(peers) > 1 else ():
        metric = metric_words(name)
        marked = worst if name == result.metric else []
        dots = [dot for each in peers if (dot := _dot(each, name, stratum, each.group in marked))]
        notes = [metric.meaning]
        if stratum:
            notes.append(f"Shown where the worst case lies: {', '.join(f'{k} {v}' for k, v in stratum.items())}.")
        if missing := len(peers) - len(dots):
            notes.append(f"It is undefined for {missing:,} of the groups.")
        if len(dots) > 8:
            dots.sort(key=lambda dot: dot.value)
        if len(dots) > MOST_ROWS:
            notes.append(f"Of {len(dots):,} groups, only the lowest, the highest and the worst are shown.")
            half = MOST_ROWS // 2
            dots = [dot for at, dot in enumerate(dots) if dot.is_worst or not half <= at < len(dots) - half]
        if dots:
            title = f"{metric.title}, by {' and '.join(key for key in worst[0] if key not in stratum)}"
            described = f"{title}: " + "; ".join(f"{dot.label} {dot.text}" for dot in dots)
            yield Plot(title, " ".join(notes), inline_svg(partial(group_plot, dots, metric.is_rate), described))


def _dot(entry: GroupFigures, name: str, stratum: dict[str, str], is_worst: bool) -> Dot | None:
    figure = entry.metrics[name]
    if figure.value is None or not abs(figure.value) < DRAWABLE:
        return None
    label = group_name({key: value for key, value in entry.group.items() if key not in stratum})
    return Dot(label, figure.value, figure.low, figure.high, number(figure.value, metric_words(name).is_rate), is_worst)

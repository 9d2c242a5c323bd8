"""What limits on each stage of a funnel come to from end to end.

A group's rate from end to end is the product of its rates at the stages, so the ratios multiply. The same group can be
at the limit in every stage, so nothing better holds.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod

from fairspec.catalog.events import EVERYONE, NO, YES, Event
from fairspec.catalog.expression import unnamed
from fairspec.catalog.metrics import SELECTED, N
from fairspec.catalog.traits import is_about_treatment
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import code_listing, counted, exact
from fairspec.model.claims import Parity
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.model.values import backticked, grouping_words
from fairspec.model.variables import Indicator
from fairspec.table.rows import RowFinder


def compounding(spec: Spec) -> Iterator[Diagnostic]:
    """Funnels that are held to a limit at every stage, and to none as a whole."""
    for stages in spec.funnels:
        wholes = _wholes(spec, stages[-1])
        of_whole = [each for each in spec.requirements if each.subject.decision in wholes]
        on_whole = [each for each in of_whole if any(map(is_about_treatment, each.expressions))]
        for grouping in dict.fromkeys(grouping for each in spec.requirements for grouping in each.across):
            limits = [limit for stage in stages if (limit := _tightest(spec, stage, grouping))]
            is_loose = len(limits) == len(stages) and sum(bool(claim.tolerance) for _, claim in limits) > 1
            if is_loose and not any(grouping in each.across or each.across == ((),) for each in on_whole):
                yield _warning(stages, limits, grouping, wholes, spec)
                break


def _wholes(spec: Spec, last: Indicator) -> list[Indicator]:
    """The decisions about everyone that are a yes just when the last stage is."""
    candidates = [each for each in spec.decisions if not each.stage and set(each.columns) & set(last.columns)]
    rows = RowFinder(spec)

    def can_differ(other: Indicator) -> bool:
        ways = (Event({last.name: one, other.name: another}) for one, another in ((YES, NO), (NO, YES)))
        return any(rows.row(EVERYONE, way, {}) is not None for way in ways)

    return [each for each in candidates if not can_differ(each)]


def _tightest(spec: Spec, stage: Indicator, grouping: Grouping) -> tuple[Requirement, Parity] | None:
    limits = [
        (each, claim)
        for each in spec.requirements
        if each.subject.decision == stage and grouping in each.across
        for claim in each.group_claims
        if isinstance(claim, Parity) and unnamed(claim.metric) == SELECTED / N
    ]
    return min(limits, key=lambda limit: limit[1].tolerance, default=None)


def _warning(
    stages: Sequence[Indicator],
    limits: Sequence[tuple[Requirement, Parity]],
    grouping: Grouping,
    wholes: Sequence[Indicator],
    spec: Spec,
) -> Diagnostic:
    claims = [claim for _, claim in limits]
    kept = prod((max(1 - claim.tolerance, Fraction(0)) for claim in claims), start=Fraction(1))
    why = "a group that is a little behind at each stage may be far behind at the end"
    if all(claim.ratio is not None for claim in claims):
        why = f"ratios multiply, so these guarantee only {exact(round(kept, 4))} from end to end"
    elif all(claim.ratio is None for claim in claims):
        why = f"rates multiply, so these allow a gap of {exact(round(1 - kept, 4))} from end to end"
    taken = {each.name for each in spec.results}
    name = (
        wholes[0].name
        if wholes
        else next(n for size in range(len(taken) + 1) if (n := "overall" + "_" * size) not in taken)
    )
    polarity = f" {stages[-1].polarity}" if stages[-1].polarity else ""
    lines = (
        []
        if wholes
        else [f"decision {name} = {backticked(stages[-2].name)} and {backticked(stages[-1].name)}{polarity}"]
    )
    lines.append(f"{limits[-1][0].asks} on {backticked(name)}")
    return diagnose(
        "compounding",
        f"each of {counted(len(stages), 'stage')} is held to a limit across `{grouping_words(grouping)}`, "
        "and the whole funnel to none",
        also=[Label(span, primary=True) for span in dict.fromkeys(each.span for each, _ in limits)],
        path=spec.path,
        why=why,
        help=f"add {code_listing(lines)}"
        if wholes or limits[-1][0].written != limits[-1][0].asks
        else f"add `{lines[0]}`",
    )

"""Whether one decision's gaps are no worse than another's, on the same people."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

from fairspec.model.claims import NoWorse, Numeric, Parity
from fairspec.model.spec import Requirement
from fairspec.model.variables import Subject
from fairspec.stats.intervals import Intervals, Limits, Support
from fairspec.stats.paired import MOST_PAIRS, Pair, can_pair, worsening
from fairspec.table.judge import Finding, Verdict, judge
from fairspec.table.table import approximate


def changes(
    requirement: Requirement, intervals: Mapping[Subject, Intervals], sets: int
) -> tuple[list[Finding], list[Support]]:
    """Each finding is of a gap: how much worse the new decision's own gap or ratio is."""
    compared = list(_side_by_side(requirement, intervals))
    findings, supports = [], []
    for claim, as_gap, new, old in compared:
        findings.append(finding := _change(as_gap, claim.parity, new, old))
        if finding.value is not None or finding.ends:
            low, high = _limits(claim, new, old, intervals[requirement.subject], intervals, sets * len(compared))
            least, most = map(approximate, finding.ends or (finding.value or 0,) * 2)
            low, high, margin = min(low, least), max(high, most), approximate(claim.margin)
            supports.append(Support(finding, (low, high), (low - margin, high - margin)))
    return findings, supports


def _side_by_side(
    requirement: Requirement, intervals: Mapping[Subject, Intervals]
) -> Iterator[tuple[NoWorse, Parity, Finding, Finding]]:
    """Both decisions have the same people, so their findings come in the same order."""
    for claim in (each for each in requirement.claims if isinstance(each, NoWorse)):
        asked, as_gap = (
            replace(requirement, claims=(claim.parity,)),
            replace(claim.parity, ratio=None, within=claim.margin),
        )
        new, old = (
            sorted(
                map(own.worlds.judged, judge(asked, own.table)), key=lambda each: (each.grouping, sorted(each.groups))
            )
            for own in (intervals[requirement.subject], intervals[claim.old])
        )
        yield from ((claim, as_gap, *pair) for pair in zip(new, old, strict=True))


def _change(as_gap: Parity, parity: Parity, new: Finding, old: Finding) -> Finding:
    found = new._replace(claim=as_gap, value=None, excess=None, ends=None, most_excess=None, figures=None)
    for each in (new, old):
        if each.undefined or each.doubt not in (None, "unknown outcomes"):
            return found._replace(verdict="inconclusive", doubt=each.doubt or "undefined", undefined=each.undefined)
    if new.value is not None and old.value is not None:
        value = _shortfall(parity, new.value) - _shortfall(parity, old.value)
        found = found._replace(value=value, excess=value - as_gap.within, before=old.value, after=new.value)
    (new_least, new_most), (old_least, old_most) = (_shortfalls(parity, each) for each in (new, old))
    least, most = new_least - old_most, new_most - old_least
    if new.ends or old.ends:
        found = found._replace(ends=(least, most), most_excess=most - as_gap.within)
    verdict: Verdict = "pass" if most <= as_gap.within else "fail" if least > as_gap.within else "inconclusive"
    return found._replace(verdict=verdict, doubt="unknown outcomes" if verdict == "inconclusive" else None)


def _shortfalls(parity: Parity, finding: Finding) -> list[Fraction]:
    """The least and the most that its gap can be, or its ratio's distance below 1."""
    return sorted(_shortfall(parity, each) for each in finding.ends or (finding.value,) * 2)


def _shortfall(parity: Parity, measured: Numeric) -> Numeric:
    """Groups that are all ahead of their reference are not behind by less than nothing."""
    needed = parity.tolerance_for(measured)
    return max(needed, type(needed)(0))


def _limits(
    claim: NoWorse, new: Finding, old: Finding, own: Intervals, intervals: Mapping[Subject, Intervals], sets: int
) -> Limits:
    parity, both = claim.parity, intervals[claim.both].table
    if len(new.groups) ** 2 <= MOST_PAIRS and can_pair(parity, both):
        pairs: list[Pair] = [
            (low, high) for low, high in parity.pairs(new.groups, new.groups, new.reference) if low != high
        ]
        mirrored = 1 if parity.only_downwards and new.reference is not None else 2
        with suppress(ArithmeticError):
            return worsening(parity, pairs, both, own.tail(sets * math.ceil(len(pairs) ** 2 / mirrored)))
    # Two intervals that hold together bound their difference, however the decisions are related.
    (new_low, new_high), (old_low, old_high) = (
        sorted(_shortfall(parity, end) for end in each.supports([finding], sets=2 * sets)[0].limits)
        for each, finding in ((own, new), (intervals[claim.old], old))
    )
    return new_low - old_high, new_high - old_low

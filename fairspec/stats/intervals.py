"""The intervals of one dataset: for a figure by itself, and for all that one requirement compares."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache, partial
from heapq import nlargest
from typing import NamedTuple

from fairspec.catalog.events import Event, Scope
from fairspec.catalog.expression import COMPARISONS, Expression, Number, scopes_read, unnamed
from fairspec.catalog.metrics import METRICS, RATE, REJECTED, SELECTED, N
from fairspec.model.claims import Bound, Parity
from fairspec.stats.estimate import Coarse, Estimate, minus, over
from fairspec.stats.formulas import Method, method_for, reads_other_groups
from fairspec.stats.means import normal_above
from fairspec.stats.sampling import Sampling
from fairspec.stats.significance import Significance, significance
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding
from fairspec.table.table import CellTable, approximate
from fairspec.table.worlds import End, Worlds

DEFAULT_LEVEL = Fraction(95, 100)

Limits = tuple[float, float]
_CONTENDERS = 6


class Support(NamedTuple):
    """A finding's limits, and those of how far it is past what the claim allows."""

    finding: Finding
    limits: Limits
    excess: Limits

    @property
    def is_firm(self) -> bool:
        """Whether the whole interval has the finding's verdict."""
        claim, (least, most) = self.finding.claim, self.excess
        holds = COMPARISONS["<" if isinstance(claim, Bound) and claim.symbol in "<>" else "<="]
        if least == most:
            return True
        return bool(not holds(least, 0) if self.finding.verdict == "fail" else holds(most, 0))


class Intervals:
    def __init__(self, table: CountedTable, worlds: Worlds | None = None) -> None:
        self.table, self.sampling, self.worlds = table, Sampling(table), worlds or Worlds(table)
        self.level = table.spec.confidence.level if table.spec.confidence else DEFAULT_LEVEL
        self.method, self._ends = cache(self._method), cache(self._ends_of)

    def _method(self, expression: Expression) -> Method:
        """Where outcomes are missing, the limits lie round the figure's range."""
        ends = self._ends(expression)

        def method(scope: Scope, tail: float) -> Estimate:
            least, most = ends(scope, tail)
            return least if least is most else Estimate((least.value + most.value) / 2, least.low, most.high)

        return method

    def _ends_of(self, expression: Expression) -> Callable[[Scope, float], tuple[Estimate, Estimate]]:
        """Estimates in the world where the figure is least, and in that where it is most."""
        on = cache(lambda table: method_for(expression, Sampling(table)))
        in_world = cache(lambda scope, side: self._in_world(expression, scope, side))
        is_open, metric = self.worlds.are_open(expression), METRICS.get(getattr(expression, "name", ""))
        extent = (0, 1) if metric and metric.range == RATE and self.table.subject.construct else None

        def ends(scope: Scope, tail: float) -> tuple[Estimate, Estimate]:
            found = self.worlds.range(expression, scope) if is_open else None
            if found is None:
                only = on(self.table.view(expression, scope))(scope, tail)
                return only, only
            least, most = (_moved(in_world(scope, side)(scope, tail), end, tail) for side, end in enumerate(found[:2]))
            return (least, most) if extent is None else (least.within(*extent), most.within(*extent))

        return ends

    def _in_world(self, expression: Expression, scope: Scope, side: int) -> Method:
        table, found = self.worlds.view(expression, scope), self.worlds.range(expression, scope)
        assert found is not None
        world = (found.most if side else found.least).world
        scopes = scopes_read(expression, scope)
        scopes += [table.spec.reference_of(each) for each in scopes if reads_other_groups(expression)]
        cells = dict.fromkeys(cell for each in scopes for cell in table.members(each))
        return method_for(expression, Sampling(self.worlds.realised(table, world, cells)))

    def tail(self, count: int = 1) -> float:
        """The chance of missing on each side, for each of `count` intervals that must all hold (Bonferroni)."""
        return max(float(1 - self.level) / (2 * count), 1e-300)

    def supports(self, findings: Sequence[Finding], among: int = 0, sets: int = 1) -> list[Support]:
        """For the findings that have a value or a range, all at once.

        They may have been picked from `among` more, or be one of several `sets` whose limits must all hold.
        """
        measured = [finding for finding in findings if finding.value is not None or finding.ends]
        counts = (
            comparisons(len(each.figures or ()), each.reference is not None)
            for each in measured
            if isinstance(each.claim, Parity)
        )
        tail = self.tail(sets * max(sum(counts) + sum(isinstance(each.claim, Bound) for each in measured), among, 1))
        return [
            self._parity(each, each.claim, tail)
            if isinstance(each.claim, Parity)
            else self._bound(each, each.claim, tail)
            for each in measured
        ]

    def _parity(self, finding: Finding, claim: Parity, tail: float) -> Support:
        ends, scopes = self._ends(claim.metric), list(finding.figures or ())
        least, most = zip(*(ends(scope, tail) for scope in scopes), strict=True)
        low, high = -math.inf, math.inf
        if all(math.isfinite(each.value) for each in (*least, *most)):
            reference = None if finding.reference is None else scopes.index(finding.reference)
            limits = partial(
                worst_pair,
                claim,
                reference=reference,
                independent=not (reads_other_groups(claim.metric) or self._share_people(claim, scopes)),
            )
            worst = limits(least, most)
            best = limits(most, least) if finding.ends else worst
            low, high = (best[0], worst[1]) if claim.ratio is None else (worst[0], best[1])
        limit = approximate(claim.limit)
        excess = (low - limit, high - limit) if claim.ratio is None else (limit - high, limit - low)
        return Support(finding, _around(finding, low, high), excess)

    def _share_people(self, claim: Parity, scopes: Sequence[Scope]) -> bool:
        estimated = self.table.spec.estimated
        return self.worlds.are_tied(claim.metric, scopes) or bool(estimated and estimated.name in dict(scopes[0]))

    def _bound(self, finding: Finding, claim: Bound, tail: float) -> Support:
        (scope,) = finding.groups
        is_reversed = isinstance(claim.left, Number)
        shown, other = (claim.right, claim.left) if is_reversed else (claim.left, claim.right)
        _, low, high = self.method(shown)(scope, tail)
        if isinstance(other, Number):
            limit = approximate(other.value)
            least, most = (limit - high, limit - low) if is_reversed else (low - limit, high - limit)
        else:
            _, least, most = self.method(claim.expression)(scope, tail)
        if claim.symbol == "==":
            least, most = max(least, -most, 0), max(most, -least)
        elif ">" in claim.symbol:
            least, most = -most, -least
        return Support(finding, _around(finding, low, high), (least, most))

    def selection_test(self, metric: Expression) -> "SelectionTest | None":
        """Only for the share of a group that gets one decision, in a count of people."""
        counted = {each / N: each for each in (SELECTED, REJECTED)}.get(unnamed(metric))
        return SelectionTest(self.table, counted.event) if counted and not self.sampling.is_survey else None


class SelectionTest(NamedTuple):
    table: CellTable
    event: Event

    def between(self, scope: Scope, other: Scope) -> Significance:
        counts = []
        for each in (scope, other):
            classes = self.table.classes(each).items()
            counts += [sum([mass for event, mass in classes if self.event <= event]), self.table.size(each)]
        if set(other) < set(scope):  # A group is set against the rest of everyone.
            counts[2:] = counts[2] - counts[0], counts[3] - counts[1]
        elif set(scope) < set(other):
            counts[:2] = counts[0] - counts[2], counts[1] - counts[3]
        if scope == other or any(count.denominator != 1 or count > 10**100 for count in counts):
            return Significance()
        return significance(*map(int, counts))


def overall_limits(worst: Finding, supports: Sequence[Support]) -> Limits:
    """For the worst value of one claim. In truth the worst may be another group or stratum than it is here."""
    claim = worst.claim
    if isinstance(claim, Parity):
        return extreme(max if claim.ratio is None else min, [each.limits for each in supports])
    if claim.symbol == "==" or not any(isinstance(side, Number) for side in (claim.left, claim.right)):
        return next(each.limits for each in supports if each.finding is worst)
    is_ceiling = ("<" in claim.symbol) != isinstance(claim.left, Number)
    return extreme(max if is_ceiling else min, [each.limits for each in supports])


def finite(limit: float) -> float | None:
    """A limit as reports give it."""
    return limit + 0.0 if math.isfinite(limit) else None


def _around(finding: Finding, low: float, high: float) -> Limits:
    least, most = map(approximate, finding.ends or (finding.value or 0,) * 2)
    return min(low, least), max(high, most)


def _moved(estimate: Estimate, end: End, tail: float) -> Estimate:
    """A world that picks people by their score is taken, for its spread, as if it picked them at random.

    One that beliefs confine moves with the sample, and so may vary more than if it had been counted.
    """
    value, reach = approximate(end.value), end.deviation * normal_above(tail)
    if not math.isfinite(estimate.value):
        return Estimate(value)
    shift = 0 if math.isclose(value, estimate.value) else value - estimate.value
    return type(estimate)(value, min(estimate.low + shift, value - reach), max(estimate.high + shift, value + reach))


def comparisons(groups: int, has_reference: bool) -> int:
    return groups - 1 if has_reference else groups * (groups - 1) // 2


def worst_pair(
    claim: Parity, lower: Sequence[Estimate], higher: Sequence[Estimate], reference: int | None, independent: bool
) -> Limits:
    """Each group has an estimate for when it is the `lower` of a pair, and one for when it is the `higher`."""
    pairs, stand_ins = [], []
    if reference is None:
        (lows, lowest_rest), (highs, highest_rest) = _contenders(lower, -1), _contenders(higher, 1)
        pairs = [(lower[low], higher[high]) for low, high in claim.pairs(lows, highs, None) if low != high]
        stand_ins = [(low, high) for low in lowest_rest for high in (*(higher[i] for i in highs), *highest_rest)]
        stand_ins += [(lower[low], high) for low in lows for high in highest_rest]
    else:
        others = [place for place in range(len(lower)) if place != reference]
        pairs = [(lower[low], higher[high]) for low, high in claim.pairs(others, others, reference)]
    two_way = reference is None or not claim.only_downwards
    if claim.ratio is None:
        gaps = [minus(high, low, independent) for low, high in (*pairs, *stand_ins)]
        return max(0 if two_way else -math.inf, *(gap.low for gap in gaps[: len(pairs)])), max(g.high for g in gaps)
    ratios = [over(low, high, independent) for low, high in (*pairs, *stand_ins)]
    # Between two figures below 0 a quotient is not the ratio that is judged, which is then undefined.
    uppers = [ratio.high for ratio, (_, high) in zip(ratios, pairs, strict=False) if high.low >= 0]
    return min(ratio.low for ratio in ratios), min([1 if two_way else math.inf, *uppers])


def extreme(pick: Callable[[Iterable[float]], float], limits: Sequence[Limits]) -> Limits:
    """Limits for the largest, or the smallest, of figures whose own limits all hold."""
    return pick(low for low, _ in limits), pick(high for _, high in limits)


def _contenders(groups: Sequence[Estimate], sign: int) -> tuple[set[int], list[Estimate]]:
    """The groups that lead one way by their value or by either limit, and one that leads all the rest by each.

    A pair's limits move with those of its groups, so these stand for all the pairs, which are never visited.
    """
    places = range(len(groups))
    columns = [[sign * number for number in column] for column in zip(*groups, strict=True)]
    leaders = {place for column in columns for place in nlargest(_CONTENDERS, places, column.__getitem__)}
    if len(leaders) == len(groups):
        return leaders, []
    rest = [place for place in places if place not in leaders]
    kind = Coarse if any(isinstance(groups[place], Coarse) for place in rest) else Estimate
    return leaders, [kind(*(sign * max(map(column.__getitem__, rest)) for column in columns))]

"""The intervals of one dataset: for a figure by itself, and for all that one requirement compares."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from fairspec.catalog.expression import COMPARISONS, Expression, Named, Number, Scope
from fairspec.catalog.metrics import REJECTED, SELECTED, N
from fairspec.data.filling import Moments
from fairspec.evaluator.noise.comparing import Limits, comparisons, extreme, worst_pair
from fairspec.evaluator.noise.formulas import method_for, reads_other_groups
from fairspec.evaluator.noise.sampling import Sampling
from fairspec.evaluator.noise.significance import Significance, significance
from fairspec.evaluator.report import approximate
from fairspec.model.claims import Bound, Parity
from fairspec.table.judge import Finding
from fairspec.table.table import CellTable

DEFAULT_LEVEL = Fraction(95, 100)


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
    def __init__(self, table: CellTable, moments: Moments) -> None:
        self.table, self.sampling = table, Sampling(table, moments)
        self.level = table.spec.confidence.level if table.spec.confidence else DEFAULT_LEVEL
        self.method = cache(partial(method_for, sampling=self.sampling))

    def tail(self, count: int = 1) -> float:
        """The chance of missing on each side, for each of `count` intervals that must all hold (Bonferroni)."""
        return max(float(1 - self.level) / (2 * count), 1e-300)

    def supports(self, findings: Sequence[Finding]) -> list[Support]:
        """For the findings that have a value, all at once."""
        measured = [finding for finding in findings if finding.value is not None]
        counts = (
            comparisons(len(each.groups) - len(each.undefined), each.reference is not None)
            for each in measured
            if isinstance(each.claim, Parity)
        )
        tail = self.tail(sum(counts) + sum(isinstance(each.claim, Bound) for each in measured) or 1)
        return [
            self._parity(each, each.claim, tail)
            if isinstance(each.claim, Parity)
            else self._bound(each, each.claim, tail)
            for each in measured
        ]

    def _parity(self, finding: Finding, claim: Parity, tail: float) -> Support:
        method, undefined = self.method(claim.metric), set(finding.undefined)
        estimates = {scope: method(scope, tail) for scope in finding.groups if scope not in undefined}
        low, high = -math.inf, math.inf
        if all(math.isfinite(each.value) for each in estimates.values()):
            reference = None if finding.reference is None else estimates.pop(finding.reference)
            low, high = worst_pair(claim, list(estimates.values()), reference, not reads_other_groups(claim.metric))
        limit = approximate(claim.within if claim.ratio is None else claim.ratio)
        excess = (low - limit, high - limit) if claim.ratio is None else (limit - high, limit - low)
        return Support(finding, _around(finding, low, high), excess)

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
        while isinstance(metric, Named):
            metric = metric.operand
        if self.sampling.is_survey or metric not in (SELECTED / N, REJECTED / N):
            return None
        return SelectionTest(self.table, decision=metric == SELECTED / N)


class SelectionTest(NamedTuple):
    table: CellTable
    decision: bool

    def between(self, scope: Scope, other: Scope) -> Significance:
        counts = []
        for each in (scope, other):
            classes = self.table.classes(each).items()
            counts += [sum([sums["mass"] for kind, sums in classes if kind[1] is self.decision]), self.table.size(each)]
        if scope == other or any(count.denominator != 1 or count > 10**100 for count in counts):
            return Significance()
        return significance(*map(int, counts))


def overall_limits(worst: Finding, supports: Sequence[Support]) -> Limits:
    """For a requirement's value. In truth the worst may be another group, stratum or metric than it is here."""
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
    value = approximate(finding.value or 0)
    return min(low, value), max(high, value)

"""Whether a requirement holds on a table's point figures, compared exactly."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from fairspec.catalog.expression import BIN, COMPARISONS, EVERYONE, Number, Scope
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.spec import Grouping, Requirement
from fairspec.table.table import CellTable

Verdict = Literal["pass", "fail", "inconclusive"]
Doubt = Literal["undefined", "too few groups", "no reference group", "ratio undefined"]
Figures = dict[Scope, Fraction]


class Finding(NamedTuple):
    """One claim, among one set of groups."""

    claim: GroupClaim
    verdict: Verdict
    groups: tuple[Scope, ...]
    """The groups that were judged."""
    value: Fraction | None = None
    """The worst gap or ratio, or the bounded figure."""
    excess: Fraction | None = None
    """How far `value` is past its limit; negative when there is room."""
    worst: tuple[tuple[Scope, Fraction], ...] = ()
    """The groups behind `value`, lowest first, with their figures."""
    doubt: Doubt | None = None
    undefined: tuple[Scope, ...] = ()
    reference: Scope | None = None


def overall(verdicts: list[Verdict]) -> Verdict:
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass"


def is_judged(table: CellTable, scope: Scope) -> bool:
    least = table.spec.min_group
    if least is None or scope == EVERYONE:
        return True
    people = table.sample or table
    return people.size(scope) >= least.size * (people.size(EVERYONE) if least.is_share else 1)


def judge(requirement: Requirement, table: CellTable, judged: Callable[[Scope], bool] | None = None) -> list[Finding]:
    """A finding for each claim, grouping and stratum; never an empty list for a requirement on groups."""
    judged = judged or partial(is_judged, table)
    findings: list[Finding] = []
    for claim in requirement.group_claims:
        for grouping in requirement.across:
            if isinstance(claim, Parity):
                found = list(_parities(claim, grouping, requirement.given, table, judged))
            else:
                scopes = table.scopes(grouping + requirement.given)
                found = [judge_bound(claim, scope, table) for scope in scopes if judged(scope)]
            findings += found or [Finding(claim, "inconclusive", (), doubt="too few groups")]
    return findings


def judge_bound(claim: Bound, scope: Scope, table: CellTable) -> Finding:
    left, right = table.value(claim.left, scope), table.value(claim.right, scope)
    if left is None or right is None:
        return Finding(claim, "inconclusive", (scope,), doubt="undefined", undefined=(scope,))
    excess = abs(left - right) if claim.symbol == "==" else left - right if "<" in claim.symbol else right - left
    value = right if isinstance(claim.left, Number) else left
    verdict: Verdict = "pass" if COMPARISONS[claim.symbol](left, right) else "fail"
    return Finding(claim, verdict, (scope,), value, excess, ((scope, value),))


def _parities(
    claim: Parity, grouping: Grouping, given: tuple[str, ...], table: CellTable, judged: Callable[[Scope], bool]
) -> Iterator[Finding]:
    """A stratum in which one group stands alone has nothing to compare, and is passed over."""
    layers = (*given, BIN) if claim.in_each_bin else given
    strata: dict[Scope, list[Scope]] = defaultdict(list)
    for scope in table.scopes(grouping + layers):
        if judged(scope):
            strata[tuple(pair for pair in scope if pair[0] in layers)].append(scope)
    for groups in strata.values():
        if len(groups) > 1:
            reference = table.spec.reference_of(groups[0], grouping) if claim.versus_reference else None
            yield _parity(claim, tuple(groups), reference, table)


def _parity(claim: Parity, groups: tuple[Scope, ...], reference: Scope | None, table: CellTable) -> Finding:
    values = {scope: table.value(claim.metric, scope) for scope in groups}
    figures = {scope: value for scope, value in values.items() if value is not None}
    undefined = tuple(scope for scope in groups if scope not in figures)
    unsettled = Finding(claim, "inconclusive", groups, doubt="undefined", undefined=undefined, reference=reference)
    if reference is not None and reference not in groups:
        return unsettled._replace(doubt="no reference group")
    if len(figures) < 2 or reference in undefined:
        return unsettled

    measured = []
    pairs = _extreme_pairs(claim, figures, reference)
    for low, high in pairs:
        if claim.ratio is None:
            gap = figures[high] - figures[low]
            measured.append((gap - claim.within, gap, low, high))
        elif figures[high] > 0:
            ratio = figures[low] / figures[high]
            measured.append((claim.ratio - ratio, ratio, low, high))
    if not measured:
        return unsettled._replace(doubt="ratio undefined")

    excess, value, low, high = max(measured)
    finding = unsettled._replace(value=value, excess=excess, worst=((low, figures[low]), (high, figures[high])))
    if excess > 0:
        return finding._replace(verdict="fail", doubt=None)
    if undefined:
        return finding
    if len(measured) < len(pairs):
        return finding._replace(doubt="ratio undefined")
    return finding._replace(verdict="pass", doubt=None)


def _extreme_pairs(claim: Parity, figures: Figures, reference: Scope | None) -> list[tuple[Scope, Scope]]:
    """The (lower, higher) pairs among which the worst must be."""
    others = [(figure, scope) for scope, figure in figures.items() if scope != reference]
    ends = min(others)[1], max(others)[1]
    if reference is None:
        return [ends]
    if claim.only_downwards:
        return [(ends[0], reference)]
    return [(end, reference) if figures[end] <= figures[reference] else (reference, end) for end in ends]

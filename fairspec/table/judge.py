"""Whether a requirement holds on a table's point figures, compared exactly."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from typing import Literal, NamedTuple

from fairspec.catalog.events import BIN, EVERYONE, Scope, narrowed, projected, without_bin
from fairspec.catalog.expression import COMPARISONS, Amount
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.table.table import CellTable

Verdict = Literal["pass", "fail", "inconclusive"]
Doubt = Literal[
    "undefined", "too few groups", "no reference group", "ratio undefined", "unknown outcomes", "no world", "no bounds"
]
Figures = dict[Scope, Fraction]
Judged = Callable[[Scope, Scope], bool]
"""Whether a group is large enough, given its stratum."""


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
    grouping: Grouping = ()
    figures: Figures | None = None
    """Of a parity's groups. Where outcomes are missing, they are those of the world that suits it best."""
    ends: tuple[Fraction, Fraction] | None = None
    """Where outcomes are missing, the least and the most that `value` can be."""
    most_excess: Fraction | None = None
    """And the most that `excess` can be."""
    before: Fraction | None = None
    after: Fraction | None = None
    """For a `no worse than`, the old decision's gap or ratio, and the new one's."""


def overall(verdicts: list[Verdict]) -> Verdict:
    return "fail" if "fail" in verdicts else "inconclusive" if "inconclusive" in verdicts else "pass"


def is_large_enough(spec: Spec, size: Amount, stratum_size: Amount) -> bool:
    least = spec.min_group
    return least is None or size >= least.size * (stratum_size if least.is_share else 1)


def is_judged(table: CellTable, scope: Scope, stratum: Scope = EVERYONE) -> bool:
    if table.spec.min_group is None or scope == EVERYONE:
        return True
    people = table.sample or table
    if table.spec.min_group.is_share and BIN in dict(scope):
        # A score bin is a stratum too, in which only the groups that are judged outside it can be.
        in_bin, group = projected(scope, (BIN,)), without_bin(scope)
        if not is_judged(table, group, stratum):
            return False
        stratum = narrowed(stratum, in_bin)
    return is_large_enough(table.spec, people.size(scope), people.size(stratum))


def judge(requirement: Requirement, table: CellTable, judged: Judged | None = None) -> list[Finding]:
    """A finding for each claim, grouping and stratum; never an empty list for a requirement on groups."""
    judged, given = judged or partial(is_judged, table), requirement.given
    findings: list[Finding] = []
    for claim in requirement.group_claims:
        for grouping in requirement.across:
            if isinstance(claim, Parity):
                found = list(_parities(claim, grouping, given, table, judged))
            else:
                scopes = table.scopes(grouping + given)
                found = [judge_bound(claim, each, table) for each in scopes if judged(each, projected(each, given))]
            found = found or [Finding(claim, "inconclusive", (), doubt="too few groups")]
            findings += [finding._replace(grouping=grouping) for finding in found]
    return findings


def judge_bound(claim: Bound, scope: Scope, table: CellTable) -> Finding:
    left, right = table.value(claim.left, scope), table.value(claim.right, scope)
    if left is None or right is None:
        return Finding(claim, "inconclusive", (scope,), doubt="undefined", undefined=(scope,))
    value = left if claim.shown is claim.left else right
    verdict: Verdict = "pass" if COMPARISONS[claim.symbol](left, right) else "fail"
    return Finding(claim, verdict, (scope,), value, claim.excess(left - right), ((scope, value),))


def strata_of(claim: Parity, grouping: Grouping, given: Grouping, table: CellTable) -> list[list[Scope]]:
    """The groups that a parity would compare with each other, whatever their size."""
    layers = (*given, BIN) if claim.in_each_bin else given
    strata: dict[Scope, list[Scope]] = defaultdict(list)
    for scope in table.scopes(grouping + layers):
        strata[projected(scope, layers)].append(scope)
    return list(strata.values())


def _parities(
    claim: Parity, grouping: Grouping, given: Grouping, table: CellTable, judged: Judged
) -> Iterator[Finding]:
    """A stratum in which one group stands alone has nothing to compare, and is passed over."""
    for scopes in strata_of(claim, grouping, given, table):
        stratum = projected(scopes[0], given)
        if len(groups := tuple([scope for scope in scopes if judged(scope, stratum)])) > 1:
            reference = table.spec.compared_with(claim, groups[0], grouping)
            if claim.versus_everyone and reference is not None:
                groups += (reference,)
            yield judge_parity(claim, groups, reference, {scope: table.value(claim.metric, scope) for scope in groups})


def judge_parity(
    claim: Parity, groups: tuple[Scope, ...], reference: Scope | None, values: Mapping[Scope, Fraction | None]
) -> Finding:
    figures = {scope: value for scope, value in values.items() if value is not None}
    undefined = tuple(scope for scope in groups if scope not in figures)
    unsettled = Finding(
        claim, "inconclusive", groups, doubt="undefined", undefined=undefined, reference=reference, figures=figures
    )
    if reference is not None and reference not in groups:
        return unsettled._replace(doubt="no reference group")
    if len(figures) < 2 or reference in undefined:
        return unsettled

    others = [(figure, scope) for scope, figure in figures.items() if scope != reference]
    pairs = claim.pairs([min(others)[1]], [max(others)[1]], reference)
    measured = [(low, high) for low, high in pairs if _is_defined(claim, figures[high])]
    if not measured:
        return unsettled._replace(doubt="ratio undefined")
    low, high = max(measured, key=lambda pair: _excess(claim, figures[pair[0]], figures[pair[1]]))
    value, excess = claim.measure(figures[low], figures[high]), _excess(claim, figures[low], figures[high])
    finding = unsettled._replace(value=value, excess=excess, worst=((low, figures[low]), (high, figures[high])))
    if excess > 0:
        return finding._replace(verdict="fail", doubt=None)
    if undefined:
        return finding
    if len(measured) < len(pairs):
        return finding._replace(doubt="ratio undefined")
    return finding._replace(verdict="pass", doubt=None)


def groups_at_fault(finding: Finding) -> list[Scope]:
    """Those that are past the limit from the reference group, or else from the highest."""
    claim, figures = finding.claim, finding.figures
    if finding.verdict != "fail" or not (isinstance(claim, Parity) and figures):
        return list(finding.groups) if finding.verdict == "fail" and isinstance(claim, Bound) else []
    base = max(figures.values()) if finding.reference is None else figures[finding.reference]

    def is_at_fault(figure: Fraction) -> bool:
        pairs = claim.pairs([figure], [figure], base)
        return any(_is_defined(claim, high) and _excess(claim, low, high) > 0 for low, high in pairs)

    return [scope for scope, figure in figures.items() if is_at_fault(figure)]


def _is_defined(claim: Parity, higher: Fraction) -> bool:
    return claim.ratio is None or higher > 0


def _excess(claim: Parity, lower: Fraction, higher: Fraction) -> Fraction:
    needed: Fraction = claim.tolerance_for(claim.measure(lower, higher))
    return needed - claim.tolerance

"""One result for each requirement, from the findings on its groups."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from fairspec.catalog.events import DECISION, Scope
from fairspec.catalog.expression import Named, Number, Pick, named_metrics, needs, scopes_read
from fairspec.diagnostics.wording import exact, listing, people
from fairspec.evaluator.figures import group_dict, ordered
from fairspec.evaluator.report import Comparison, GroupValue, Measurement, RequirementResult
from fairspec.evaluator.unknown import Together, doubt_about_outcomes
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.model.values import scope_words
from fairspec.stats.intervals import Intervals, Support, finite, overall_limits
from fairspec.table.counted import CountedTable
from fairspec.table.coverage import Cause, Coverage, coverages
from fairspec.table.judge import Finding, Verdict, groups_at_fault, judge, overall
from fairspec.table.table import approximate


def unmeasured(requirement: Requirement, verdict: Verdict, reason: str | None) -> RequirementResult:
    span = requirement.span
    return RequirementResult(
        path=span.path,
        line=span.line,
        text=requirement.text,
        name=requirement.name,
        because=requirement.because,
        verdict=verdict,
        reason=reason,
    )


def only_decision(table: CountedTable) -> str | None:
    """The decision that everyone has, if there is just one."""
    decisions = {cell.get(DECISION) for cell, sums in table.cells.items() if sums["mass"]}
    return decisions.pop() if len(decisions) == 1 else None


def compares_decisions(claim: GroupClaim) -> bool:
    return isinstance(claim, Parity) and "decision" in needs(claim.metric)


def result_of(requirement: Requirement, intervals: Intervals, empty: list[Scope]) -> RequirementResult:
    """`empty` are the groups that the spec names and the data lacks."""
    findings = list(map(intervals.worlds.judged, judge(requirement, intervals.table)))
    supports = {id(each.finding): each for each in intervals.supports(findings)}
    parts: dict[tuple[int, Grouping], list[Finding]] = defaultdict(list)
    for finding in findings:
        parts[id(finding.claim), finding.grouping].append(finding)
    comparisons = {}
    for key, own in parts.items():
        supported = [supports[id(each)] for each in own if id(each) in supports]
        comparisons[key] = _comparison(requirement, own, supported, intervals, empty)

    verdict = overall([each.verdict for each in comparisons.values()])
    deciding = [each for each in comparisons.values() if each.verdict == verdict]
    reason = next((each.reason for each in deciding if each.reason), None)
    noisy = (all if verdict == "fail" else any)(each.noisy for each in deciding)
    together = Together(findings, requirement.given, intervals.worlds)
    if verdict == "inconclusive" and together.fail_in_every_world():
        reason = "whatever the missing outcomes were, one of these comparisons fails, though each could hold by itself"
        # No interval says how far sampling could move that.
        verdict, reason = (
            ("inconclusive", f"{reason}; chance is not allowed for")
            if intervals.table.spec.confidence
            else ("fail", reason)
        )
    shares = [each.coverage for each in comparisons.values() if each.coverage is not None]
    summary: dict[str, object] = {
        "verdict": verdict,
        "reason": reason,
        "noisy": noisy,
        "coverage": min(shares, default=None),
    }
    if supports:
        worst = _worst([each.finding for each in supports.values()])
        lead = comparisons[id(worst.claim), worst.grouping]
        summary = {name: getattr(lead, name) for name in Measurement.model_fields} | summary
        summary |= _range_of_all(worst, list(supports.values()), together)
    summary["comparisons"] = tuple(comparisons.values())
    return unmeasured(requirement, verdict, reason).model_copy(update=summary)


def _comparison(
    requirement: Requirement, findings: list[Finding], supports: list[Support], intervals: Intervals, empty: list[Scope]
) -> Comparison:
    table, claim, grouping = intervals.table, findings[0].claim, findings[0].grouping
    spec, verdict = table.spec, overall([finding.verdict for finding in findings])
    reason = next((_doubt(each, table) for each in findings if each.doubt), None) if verdict == "inconclusive" else None
    unseen = [scope for scope in empty if scope[0][0] in grouping]
    if unseen and verdict != "fail" and not (spec.min_group and spec.min_group.size):
        verdict, reason = "inconclusive", f"no rows for {listing(map(_name, unseen))}"

    compared = {scope for each in findings for scope in each.groups}
    has_bounds, in_each_bin = (
        intervals.worlds.has_bounds(claim.expression),
        isinstance(claim, Parity) and claim.in_each_bin,
    )
    covered = coverages(table, requirement, grouping, claim.expression, compared, has_bounds, in_each_bin)
    if verdict == "pass" and (reason := shortfall(covered, spec)):
        verdict = "inconclusive"
    if (
        verdict == "pass"
        and compares_decisions(claim)
        and only_decision(table) is not None
        and not spec.waives("degenerate")
    ):
        verdict, reason = "inconclusive", "everyone has the same decision, so the groups cannot differ"

    firm = [each.is_firm for each in supports if each.finding.verdict == verdict]
    noisy = {"pass": not all(firm), "fail": not any(firm)}.get(verdict, False)
    if noisy and spec.confidence:
        reason = f"the observed figures {verdict}, but the interval holds values that pass and values that fail"
        verdict = "inconclusive"
    failing = [scope for each in findings for scope in groups_at_fault(each)] if verdict == "fail" else []
    dimensions = tuple(dict.fromkeys((*requirement.given, *(name for name, _ in failing[0])))) if failing else ()
    comparison = Comparison(
        verdict=verdict,
        reason=reason,
        noisy=noisy,
        metric=_metric_of(claim),
        across=grouping,
        coverage=approximate(covered[0].share),
        failing=tuple(group_dict(scope, table.dimensions) for scope in ordered(failing, dimensions, table) if scope),
    )
    if not supports:
        return comparison
    worst = _worst([each.finding for each in supports])
    return comparison.model_copy(update=_measurement(worst, intervals) | _limits(worst, supports))


def _worst(findings: Sequence[Finding]) -> Finding:
    """On the known outcomes, or where those give no figure, in the worst world."""
    known = [each for each in findings if each.excess is not None]
    if known:
        return max(known, key=lambda each: (each.verdict == "fail", each.excess))
    return max(findings, key=lambda each: (each.verdict == "fail", each.most_excess))


def _limits(worst: Finding, supports: Sequence[Support]) -> dict[str, object]:
    """The range and the interval of the worst figure among these findings."""
    ranges = [each._replace(limits=tuple(map(approximate, _ends(each.finding)))) for each in supports]  # type: ignore[arg-type]
    least, most = overall_limits(worst, ranges)
    low, high = map(finite, overall_limits(worst, supports))
    return {"least": least, "most": most, "low": low, "high": high}


def _ends(finding: Finding) -> tuple[Fraction, Fraction]:
    return finding.ends or (finding.value or Fraction(0),) * 2


def _range_of_all(worst: Finding, supports: Sequence[Support], together: Together) -> dict[str, object]:
    """In another world the worst may be another comparison, so the interval must then lie round them all."""
    leasts, mosts = zip(*(_ends(each.finding) for each in supports), strict=True)
    if leasts == mosts:
        return {}
    limits, claim = _limits(worst, supports), worst.claim
    if isinstance(claim, Parity) and claim.ratio is None:
        limits["least"] = approximate(together.best(claim, max(leasts), max(mosts)))
    elif isinstance(claim, Parity):
        limits["most"] = approximate(together.best(claim, min(mosts), min(leasts)))
    return limits


def _metric_of(claim: GroupClaim) -> str | None:
    side = claim.metric if isinstance(claim, Parity) else claim.shown
    side = side.operand if isinstance(side, Pick) else side
    return side.name if isinstance(side, Named) else None


def _measurement(finding: Finding, intervals: Intervals) -> dict[str, object]:
    table, claim, z, p = intervals.table, finding.claim, None, None
    if isinstance(claim, Bound):
        is_reversed = isinstance(claim.left, Number)
        measure, must_be = "value", claim.symbol.translate(str.maketrans("<>", "><")) if is_reversed else claim.symbol
        limit = table.value(claim.left if is_reversed else claim.right, finding.groups[0])
    else:
        measure, must_be = ("gap", "<=") if claim.ratio is None else ("ratio", ">=")
        limit = claim.limit
        if finding.worst and (test := intervals.selection_test(claim.metric)):
            z, p = test.between(*(scope for scope, _ in finding.worst))
    return {
        "value": None if finding.value is None else approximate(finding.value),
        "limit": None if limit is None else approximate(limit),
        "must_be": must_be,
        "z": z,
        "p": p,
        "measure": measure,
        "worst": tuple(
            GroupValue(group=group_dict(scope, table.dimensions), value=approximate(value))
            for scope, value in finding.worst
        ),
    }


def _doubt(finding: Finding, table: CountedTable) -> str:
    metrics = listing(dict.fromkeys(metric.name for metric in named_metrics(finding.claim.expression)), "or")
    match finding.doubt:
        case "undefined":
            expression = finding.claim.expression
            read = dict.fromkeys(each for scope in finding.undefined for each in scopes_read(expression, scope))
            whom = listing(map(_name, read), "and" if tuple(read) == finding.undefined else "or", most=4)
            return f"{metrics or 'the figure'} {'may be' if finding.ends else 'is'} undefined for {whom or 'everyone'}"
        case "no reference group":
            return f"the reference group, {_name(finding.reference or ())}, is empty or too small"
        case "ratio undefined":
            verb = "may not be" if finding.ends else "is not"
            return f"{metrics} {verb} above 0 in the group compared with, so the ratio is undefined"
        case "unknown outcomes":
            return doubt_about_outcomes(finding, table)
    return "fewer than two groups are left to compare" if isinstance(finding.claim, Parity) else "no group is judged"


def _name(scope: Scope) -> str:
    return f"({scope_words(scope)})" if len(scope) > 1 else scope_words(scope)


def shortfall(found: Sequence[Coverage], spec: Spec) -> str | None:
    """`None` if everyone's coverage, and each group's, reaches the limit."""
    short = [each for each in found if each.share < spec.coverage_limit]
    if not short:
        return None
    lowest = min(short, key=lambda each: (each.share, each.scope))
    shown = lowest if short[0].scope else short[0]
    whom = f"those with {scope_words(shown.scope)}" if shown.scope else "the people whom this is about"
    causes = sorted(shown.causes.items(), key=lambda item: (-item[1], item[0]))
    why = listing(f"{people(mass)} {_cause_words(cause, spec)}" for cause, mass in causes)
    needed, accepted = exact(spec.coverage_limit * 100), _floored(lowest.share, 0)
    reason = f"only {_floored(shown.share, 1)}% of {whom} were compared, and {needed}% must be: {why}"
    if lowest.scope != shown.scope and accepted != _floored(shown.share, 0):
        reason += f"; for {scope_words(lowest.scope)} it is {_floored(lowest.share, 1)}%"
    return reason if accepted == "0" else f"{reason}; `min_coverage {accepted}%` would accept that"


def _floored(share: Fraction, places: int) -> str:
    return exact(Fraction(math.floor(share * 100 * 10**places), 10**places)) or "0"


def _cause_words(cause: Cause, spec: Spec) -> str:
    kind, dimension = cause
    return {
        "where": "had no value for `where` to compare",
        "group": f"had no `{spec.column_of(dimension)}`",
        "score": "had no score",
        "outcome": "had no outcome",
        "small": "fell under `min_group`",
        "alone": "had no other group to be compared with",
    }[kind]

"""One result for each requirement, from the findings on its groups."""

from fractions import Fraction

from fairspec.catalog.expression import Named, Number, Pick, Scope, named_metrics, scopes_read
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import listing
from fairspec.evaluator.figures import group_dict
from fairspec.evaluator.noise.intervals import Intervals, finite, overall_limits
from fairspec.evaluator.report import GroupValue, RequirementResult, approximate
from fairspec.model.claims import Parity
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.table.judge import Finding, Verdict, judge, overall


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


def result_of(requirement: Requirement, intervals: Intervals, empty: list[Scope]) -> RequirementResult:
    """`empty` are the groups that the spec names and the data lacks."""
    table = intervals.table
    spec, result = table.spec, unmeasured(requirement, "inconclusive", None)
    findings = judge(requirement, table)
    verdict = overall([finding.verdict for finding in findings])
    doubts = [_doubt(finding) for finding in findings if finding.doubt] if verdict == "inconclusive" else []
    unseen = [scope for scope in empty if any(scope[0][0] in grouping for grouping in requirement.across)]
    if unseen and verdict != "fail" and not (spec.min_group and spec.min_group.size):
        verdict, doubts = "inconclusive", [f"no rows for {listing(map(_name, unseen))}", *doubts]
    supports = intervals.supports(findings)
    firm = [each.is_firm for each in supports if each.finding.verdict == verdict]
    noisy = {"pass": not all(firm), "fail": not any(firm)}.get(verdict, False)
    if noisy and spec.confidence:
        doubts = [f"the observed figures {verdict}, but the interval holds values that pass and values that fail"]
        verdict = "inconclusive"
    result = result.model_copy(update={"verdict": verdict, "noisy": noisy, "reason": doubts[0] if doubts else None})
    if not supports:
        return result
    worst = max((each.finding for each in supports), key=lambda finding: (finding.verdict == "fail", finding.excess))
    low, high = map(finite, overall_limits(worst, supports))
    return result.model_copy(update={"low": low, "high": high, **_measurement(worst, intervals)})


def noise_warning(requirement: Requirement, result: RequirementResult) -> Diagnostic:
    is_equality = any(
        not claim.within and claim.ratio in (None, 1) if isinstance(claim, Parity) else claim.symbol == "=="
        for claim in requirement.group_claims
    )
    advice = "more rows would settle it; with `confidence 95%` such a verdict is inconclusive"
    return diagnose(
        "noisy",
        f"this {'pass' if result.verdict == 'pass' else 'failure'} could be chance",
        requirement.span,
        "its interval holds values that pass and values that fail",
        help="no sample can show exact equality, so allow a tolerance" if is_equality else advice,
    )


def _measurement(finding: Finding, intervals: Intervals) -> dict[str, object]:
    table, z, p = intervals.table, None, None
    claim = finding.claim
    if isinstance(claim, Parity):
        measure, metric = "gap" if claim.ratio is None else "ratio", claim.metric.name
        limit, must_be = (claim.within, "<=") if claim.ratio is None else (claim.ratio, ">=")
        if test := intervals.selection_test(claim.metric):
            z, p = test.between(*(scope for scope, _ in finding.worst))
    else:
        side, other, must_be = claim.left, claim.right, claim.symbol
        if isinstance(side, Number):
            side, other, must_be = other, side, must_be.translate(str.maketrans("<>", "><"))
        limit = table.value(other, finding.groups[0]) or Fraction(0)
        side = side.operand if isinstance(side, Pick) else side
        measure, metric = "value", side.name if isinstance(side, Named) else ""
    return {
        "value": approximate(finding.value or 0),
        "limit": approximate(limit),
        "must_be": must_be,
        "z": z,
        "p": p,
        "measure": measure,
        "metric": metric or None,
        "worst": tuple(
            GroupValue(group=group_dict(scope, table.dimensions), value=approximate(value))
            for scope, value in finding.worst
        ),
    }


def _doubt(finding: Finding) -> str:
    metrics = listing(dict.fromkeys(metric.name for metric in named_metrics(finding.claim.expression)), "or")
    match finding.doubt:
        case "undefined":
            expression = finding.claim.expression
            read = dict.fromkeys(each for scope in finding.undefined for each in scopes_read(expression, scope))
            whom = listing(map(_name, read), "and" if tuple(read) == finding.undefined else "or", most=4)
            return f"{metrics or 'the figure'} is undefined for {whom or 'everyone'}"
        case "no reference group":
            return f"the reference group, {_name(finding.reference or ())}, is empty or too small"
        case "ratio undefined":
            return f"{metrics} is not above 0 in the group compared with, so the ratio is undefined"
    return "fewer than two groups are left to compare" if isinstance(finding.claim, Parity) else "no group is judged"


def _name(scope: Scope) -> str:
    return f"({scope_words(scope)})" if len(scope) > 1 else scope_words(scope)

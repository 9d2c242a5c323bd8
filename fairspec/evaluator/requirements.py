"""One result for each requirement, from the findings on its groups."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TypeVar

from fairspec.catalog.events import DECISION, NO, Scope, projected
from fairspec.catalog.expression import Named, Number, Pick, named_metrics, needs, scopes_read
from fairspec.diagnostics.wording import exact, listing, people
from fairspec.evaluator.figures import group_dict, ordered
from fairspec.evaluator.no_worse import changes
from fairspec.evaluator.report import Believed, Comparison, GroupValue, Measurement, RequirementResult
from fairspec.evaluator.scenarios import Scenarios, errors_for_equality, independences_of
from fairspec.evaluator.unknown import Together, doubt_about_outcomes, together
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.model.values import scope_words
from fairspec.model.variables import Subject
from fairspec.stats.intervals import Intervals, Support, finite, overall_limits
from fairspec.table.believed import BelievedWorlds
from fairspec.table.counted import CountedTable
from fairspec.table.coverage import Cause, Coverage, coverages
from fairspec.table.judge import Finding, Verdict, groups_at_fault, judge, overall
from fairspec.table.table import approximate
from fairspec.table.worlds import End, Range, Worlds, parity_in_ranges

M = TypeVar("M", bound=Measurement)


def unmeasured(requirement: Requirement, verdict: Verdict, reason: str | None) -> RequirementResult:
    span = requirement.span
    return RequirementResult(
        path=span.path,
        line=span.line,
        text=requirement.text,
        asks=requirement.asks,
        name=requirement.name,
        because=requirement.because,
        verdict=verdict,
        reason=reason,
    )


def only_decision(table: CountedTable) -> str | None:
    """The decision that everyone has, if there is just one."""
    decisions = {cell.get(DECISION) for cell, sums in table.cells.items() if sums["mass"]}
    return decisions.pop() if len(decisions) == 1 else None


def is_degenerate(requirement: Requirement, claim: GroupClaim, table: CountedTable) -> bool:
    """Whether it compares decisions that are all the same. Among all the classes, one that nobody has is harmless."""
    decision, value = table.subject.decision, only_decision(table)
    if decision and decision.class_of and value == NO and decision in requirement.unsaid:
        return False
    return value is not None and isinstance(claim, Parity) and "decision" in needs(claim.metric)


def of_line(results: Sequence[RequirementResult], line: Sequence[Requirement], spec: Spec) -> RequirementResult:
    """One result for all the classes of a decision, of which the worst counts."""
    first, *others = line
    if not others:
        return results[0].model_copy(update={"on": spec.on(first.subject)})
    on = tuple(each.variable if each in first.unsaid else each.name for each in spec.chosen_by(first.subject))
    has_siblings = sum(each.span == first.span for each in spec.requirements) > len(line)
    comparisons = [
        each.model_copy(update={"on": spec.on(own.subject)})
        for own, result in zip(line, results, strict=True)
        for each in result.comparisons
    ]
    verdict = overall([each.verdict for each in results])
    deciding = [each for each in results if each.verdict == verdict]
    worst = min if results[0].must_be in (">", ">=") else max
    measured = [each for each in (deciding if verdict == "fail" else results) if each.value is not None]
    lead = worst(measured, key=lambda each: each.value or 0, default=deciding[0])
    summary: dict[str, object] = {
        "text": f"{first.asks} on {', '.join(on)}" if has_siblings else first.written,
        "on": on,
        "verdict": verdict,
        "reason": next((each.reason for each in deciding if each.reason), None),
        "noisy": (all if verdict == "fail" else any)(each.noisy for each in deciding),
        "coverage": min((each.coverage for each in results if each.coverage is not None), default=None),
        "comparisons": tuple(comparisons),
    }
    for name, unbounded in (("least", None), ("most", None), ("low", -math.inf), ("high", math.inf)):
        ends = (getattr(each, name) for each in results if each.measure)
        known = [end for end in (unbounded if end is None else end for end in ends) if end is not None]
        summary[name] = finite(worst(known)) if known else None
    return lead.model_copy(update=summary)


def result_of(
    requirement: Requirement, of_subjects: Mapping[Subject, Intervals], empty: list[Scope], sets: int = 1
) -> RequirementResult:
    """`empty` are the groups that it should have, and lacks. It is one of `sets` whose intervals must all hold."""
    intervals = of_subjects[requirement.subject]
    if requirement.group_claims:
        findings = list(map(intervals.worlds.judged, judge(requirement, intervals.table)))
        supported = intervals.supports(findings, sets=sets)
    else:
        findings, supported = changes(requirement, of_subjects, sets)
    supports = {id(each.finding): each for each in supported}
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
    jointly = together(findings if requirement.group_claims else [], requirement.given, intervals.worlds)
    shares = [each.coverage for each in comparisons.values() if each.coverage is not None]
    summary: dict[str, object] = {}
    fails_together = verdict == "inconclusive" and jointly.fail_in_every_world()
    if supports:
        worst = _worst([each.finding for each in supports.values()])
        summary = {
            name: getattr(comparisons[id(worst.claim), worst.grouping], name) for name in Measurement.model_fields
        }
        summary |= _range_of_all(worst, list(supports.values()), jointly)
    if fails_together or (verdict == "inconclusive" and jointly.is_best_past_limit):
        whatever = (
            "in every world" if isinstance(intervals.worlds, BelievedWorlds) else "whatever the missing outcomes were"
        )
        reason = f"{whatever}, one of these comparisons fails, though each could hold by itself"
        if intervals.table.spec.confidence:
            reason += "; chance is not allowed for"  # No interval says how far sampling could move that.
        else:
            verdict = "fail"
    summary |= {"verdict": verdict, "reason": reason, "noisy": noisy, "coverage": min(shares, default=None)}
    shown = list(comparisons.values())
    if len(shown) == 1 and supports:
        shown = [shown[0].model_copy(update={name: summary[name] for name in ("least", "most", "verdict", "reason")})]
    summary["comparisons"] = tuple(shown)
    worlds = intervals.worlds
    if isinstance(worlds, BelievedWorlds) and requirement.group_claims and any(each.ends for each in findings):
        summary |= _under_beliefs(requirement, findings, worlds, is_open=verdict == "inconclusive")
    return unmeasured(requirement, verdict, reason).model_copy(update=summary)


def _under_beliefs(
    requirement: Requirement, findings: list[Finding], worlds: BelievedWorlds, is_open: bool
) -> dict[str, object]:
    subject, scenarios, without_graph = requirement.subject, Scenarios(requirement, worlds), None
    assert subject.outcome and subject.recorded.outcome
    if (plainer := independences_of(worlds.table.spec, subject, with_graph=False)) != worlds.beliefs.independences:
        wider = [each for each in scenarios.findings(BelievedWorlds(worlds.table, plainer)) if each.ends]
        without_graph = (
            tuple(map(approximate, _ends(max(wider, key=lambda each: each.most_excess or 0)))) if wider else None
        )
    is_open = is_open and any(each.doubt == "unknown outcomes" for each in findings)
    tipping = scenarios.tipping_points()
    believed = Believed(
        truth=subject.outcome.name,
        outcome=subject.recorded.outcome.name,
        decision=subject.decision.name if subject.decision else None,
        worlds=tuple(scenarios.worlds_shown(findings)) if is_open else (),
        equal_at=tuple(errors_for_equality(worlds)),
        without_graph=without_graph,  # type: ignore[arg-type]
        is_tipping_sought=tipping is not None,
    )
    return {"believed": believed, "tipping": tipping or ()}


def of_estimates(weighted: RequirementResult, regressed: RequirementResult, doubt: str | None) -> RequirementResult:
    """One result from the two estimates for groups that are known only by their probabilities."""
    pairs = zip(weighted.comparisons, regressed.comparisons, strict=True)
    comparisons = tuple(_of_both(*pair, doubt) if pair[0] != pair[1] else pair[0] for pair in pairs)
    has_failure = any(each.verdict == "fail" for each in comparisons)
    merged = _of_both(weighted, regressed, None if has_failure else doubt)
    return merged.model_copy(update={"comparisons": comparisons, "tipping": (), "believed": None})


def doubt_between(requirement: Requirement, weighted: Worlds, regressed: Worlds) -> str | None:
    """Where both estimates agree, each group's figure may still lie anywhere between its own two."""
    verdicts = []
    for finding in judge(requirement, weighted.table):
        if isinstance(claim := finding.claim, Parity) and finding.groups:
            ranges = {scope: _spanning(claim.metric, scope, weighted, regressed) for scope in finding.groups}
            verdicts.append(parity_in_ranges(finding, claim, ranges).verdict)
    agreed = {
        overall([own.judged(each).verdict for each in judge(requirement, own.table)]) for own in (weighted, regressed)
    }
    if verdicts and len(agreed) == 1 and overall(verdicts) == "inconclusive" and agreed != {"inconclusive"}:
        return "the two estimates agree, but figures that lie between them would not"
    return None


def _spanning(metric: Named, scope: Scope, *both: Worlds) -> Range | None:
    ends: list[End] = []
    for worlds in both:
        if worlds.are_open(metric) and (found := worlds.range(metric, scope)):
            ends += found[:2]
        elif (value := worlds.table.value(metric, scope)) is not None:
            ends.append(End(value, {}))
    return Range(*(pick(ends, key=lambda end: end.value) for pick in (min, max))) if ends else None  # type: ignore[arg-type]


def _of_both(weighted: M, regressed: M, doubt: str | None) -> M:
    both = weighted, regressed
    verdict, reason = weighted.verdict, weighted.reason or regressed.reason
    if doubt or regressed.verdict != verdict:
        verdict = "inconclusive"
        passing = "weighted by the probabilities" if weighted.verdict == "pass" else "by regression"
        reason = doubt or reason or f"only the estimate {passing} passes"
    update: dict[str, object] = {"verdict": verdict, "reason": reason, "over": "estimates"}
    update["noisy"] = verdict != "inconclusive" and any(each.noisy for each in both)
    for pick, end, limit in ((min, "least", "low"), (max, "most", "high")):
        update[end] = pick((found for each in both if (found := getattr(each, end)) is not None), default=None)
        limits = [getattr(each, limit) for each in both]
        update[limit] = None if None in limits else pick(limits)
    return weighted.model_copy(update=update)


def _comparison(
    requirement: Requirement, findings: list[Finding], supports: list[Support], intervals: Intervals, empty: list[Scope]
) -> Comparison:
    table, claim, grouping = intervals.table, findings[0].claim, findings[0].grouping
    spec, verdict = table.spec, overall([finding.verdict for finding in findings])
    reason = next((_doubt(each, table) for each in findings if each.doubt), None) if verdict == "inconclusive" else None
    divided = set(grouping + requirement.given)
    unseen = [scope for scope in empty if scope == projected(scope, grouping) or dict(scope).keys() == divided]
    if unseen and verdict != "fail":
        stage = "".join(f" among `{name}`" for name in table.subject.among.values)
        verdict, reason = "inconclusive", f"no rows for {listing(map(_name, unseen))}{stage}"

    compared = {scope for each in findings for scope in each.groups}
    has_bounds, in_each_bin = (
        intervals.worlds.has_bounds(claim.expression),
        isinstance(claim, Parity) and claim.in_each_bin,
    )
    covered = coverages(table, requirement, grouping, claim.expression, compared, has_bounds, in_each_bin)
    if verdict == "pass" and (reason := shortfall(covered, spec)):
        verdict = "inconclusive"
    if verdict == "pass" and is_degenerate(requirement, claim, table) and not spec.waives("degenerate"):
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
    measured = _measurement(worst, intervals) | _limits(worst, supports)
    if any(each.finding.ends for each in supports):
        measured["over"] = "worlds" if isinstance(intervals.worlds, BelievedWorlds) else "missing outcomes"
    if not requirement.group_claims:
        before, after = (None if each is None else approximate(each) for each in (worst.before, worst.after))
        measure = "wider gap" if requirement.compared[0].ratio is None else "lower ratio"  # type: ignore[union-attr]
        measured |= {"measure": measure, "before": before, "after": after, "z": None, "p": None}
    return comparison.model_copy(update=measured)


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
        case "no world":
            return "no world fits both the data and the beliefs"
        case "no bounds":
            return f"{metrics} reads each person's score, and no belief about the construct bounds that"
        case "unknown outcomes":
            return doubt_about_outcomes(finding, table)
    return "fewer than two groups are left to compare" if isinstance(finding.claim, Parity) else "no group is judged"


def _name(scope: Scope) -> str:
    return f"({scope_words(scope)})" if len(scope) > 1 else scope_words(scope) or "everyone"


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

"""An audit of individuals as a requirement's result."""

from collections.abc import Iterator

from fairspec.catalog.metrics import SCORE, N
from fairspec.data.people import People
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import percent
from fairspec.evaluator.coverage import shortfall
from fairspec.evaluator.individuals.run import Audits, interval
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import unmeasured
from fairspec.model.claims import Individual
from fairspec.model.spec import Requirement, Spec
from fairspec.stats.intervals import Intervals
from fairspec.table.coverage import coverages
from fairspec.table.table import approximate

_FEWEST_NEIGHBOURS = 0.1


def audited(audits: Audits, requirement: Requirement, people: People, intervals: Intervals) -> RequirementResult:
    table, level = intervals.table, float(intervals.level)
    spec, finding = table.spec, audits.finding(requirement, people)
    low, high = interval(finding, people, spec, level) or (None, None)
    verdict, reason, limit = finding.verdict, finding.summary, finding.limit
    is_individual = isinstance(requirement.claims[0], Individual)
    read = SCORE if is_individual and spec.score else N
    covered = [coverages(table, requirement, grouping, read, None) for grouping in requirement.across]
    coverage = approximate(min(each[0].share for each in covered)) * (
        1 if finding.coverage is None else finding.coverage
    )
    doubts = [doubt for each in covered if (doubt := shortfall(each, spec))]
    if finding.coverage is not None and finding.coverage < min(_FEWEST_NEIGHBOURS, float(spec.coverage_limit)):
        doubts.append(f"only {percent(finding.coverage)} of people have a close neighbour to be compared with")
    if doubts and verdict == "pass":
        verdict, reason = "inconclusive", f"{reason}, but {doubts[0]}"
    if (
        spec.confidence
        and verdict != "inconclusive"
        and (low is None or high is None or limit is None or low <= limit < high)
    ):
        doubt = "at this confidence, the data cannot tell that from the limit"
        if finding.is_fitted:
            doubt = "`confidence` needs an interval, and a figure from fitted equations has none"
        verdict, reason = "inconclusive", f"{reason}; {doubt}"
    details = {"parts": finding.parts, "assumptions": finding.assumptions, "must_be": None if limit is None else "<="}
    figures = {"value": finding.value, "low": low, "high": high, "limit": limit, "coverage": coverage}
    return unmeasured(requirement, verdict, reason).model_copy(update=details | figures)


def few_neighbours(spec: Spec, requirement: Requirement, result: RequirementResult) -> Iterator[Diagnostic]:
    share = result.coverage if result.value is not None else None
    if isinstance(requirement.claims[0], Individual) and share is not None and share < spec.coverage_limit:
        yield diagnose(
            "few-neighbours",
            f"only {percent(share)} of people were compared with a close neighbour",
            requirement.span,
            help="check that none of these columns is a time or an identifier, or allow a wider `distance`",
        )

"""An audit of individuals as a requirement's result."""

from fairspec.audits.run import Audits, interval
from fairspec.data.people import People
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import unmeasured
from fairspec.model.spec import Requirement, Spec


def audited(audits: Audits, spec: Spec, requirement: Requirement, people: People, level: float) -> RequirementResult:
    finding = audits.finding(requirement, people)
    low, high = interval(finding, people, spec, level) or (None, None)
    verdict, reason, limit = finding.verdict, finding.summary, finding.limit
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
    figures = {"value": finding.value, "low": low, "high": high, "limit": limit}
    return unmeasured(requirement, verdict, reason).model_copy(update=details | figures)

"""What a spec says and `eval` does not test on the data."""

from collections.abc import Iterable, Iterator

from fairspec.evaluator.lints.beliefs import Comparison
from fairspec.evaluator.report import RequirementResult, Skipped
from fairspec.model.claims import Counterfactual, Unawareness
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Located


def is_for_rows(requirement: Requirement) -> bool:
    return not (requirement.group_claims or is_for_graph(requirement))


def is_for_graph(requirement: Requirement) -> bool:
    """Whether the causal graph decides it, whatever the data."""
    return all(
        isinstance(claim, Unawareness) or (isinstance(claim, Counterfactual) and claim.within is None)
        for claim in requirement.claims
    )


def skipped_in(spec: Spec, results: Iterable[RequirementResult], beliefs: Iterable[Comparison]) -> Iterator[Skipped]:
    for requirement, result in zip(spec.requirements, results, strict=True):
        if is_for_graph(requirement):
            yield _skipped(requirement, result.reason or "", blocking=result.verdict != "pass")
    for each in beliefs:
        if each.untested:
            yield _skipped(each.belief, each.untested, blocking=False)


def _skipped(statement: Located, reason: str, *, blocking: bool) -> Skipped:
    span = statement.span
    return Skipped(path=span.path, line=span.line, text=span.first_line.strip(), reason=reason, blocking=blocking)

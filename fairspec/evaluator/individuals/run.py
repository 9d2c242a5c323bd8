"""Runs the audits of individuals that a spec asks for, and gives each as a requirement's result."""

from collections.abc import Iterator

from fairspec.catalog.metrics import SCORE, N
from fairspec.data.people import People
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing, percent
from fairspec.evaluator.individuals.counterfactual import audit_counterfactuals
from fairspec.evaluator.individuals.model import Model, graph_inputs, lacks_inputs
from fairspec.evaluator.individuals.result import AuditResult
from fairspec.evaluator.individuals.sensitivity import audit_sensitivity
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import shortfall, unmeasured
from fairspec.model.claims import Counterfactual, Individual, Sensitivity
from fairspec.model.spec import Requirement, Spec
from fairspec.model.values import fold
from fairspec.stats.intervals import Intervals
from fairspec.table.coverage import coverages
from fairspec.table.table import approximate

_FEWEST_NEIGHBOURS = 0.1


class Audits:
    def __init__(self, spec: Spec, requirements: list[Requirement], model: Model | None) -> None:
        self._spec, self._model = spec, model
        self._claims = [each.claims[0] for each in requirements]
        audited = (each for each in requirements if not _why_unauditable(each, spec))
        self._of_model = [each.subject for each in audited if not isinstance(each.claims[0], Individual)]

    def columns(self) -> list[str]:
        """What the audits read from each row."""
        spec, graph = self._spec, self._spec.graph
        wanted = [column for claim in self._claims if isinstance(claim, Individual) for column in claim.columns]
        if self._of_model:
            if self._model:
                wanted += self._model.inputs
            if graph:
                wanted += [spec.column_behind(node) for node in graph.nodes if node not in graph.latents]
            wanted += [column for each in self._of_model for column in each.decision_columns]
        return list(dict.fromkeys(wanted))

    def run(self, requirement: Requirement, people: People) -> AuditResult:
        spec, task, claim, model = self._spec, requirement.subject, requirement.claims[0], self._model
        if reason := _why_unauditable(requirement, spec):
            return AuditResult("inconclusive", reason)
        if isinstance(claim, Individual):
            from fairspec.evaluator.individuals.individual import audit_individuals  # scipy.spatial is slow to load.

            return audit_individuals(spec, task, claim, people)
        if model is None and isinstance(claim, Sensitivity):
            model = Model.from_equation(spec, task)
        if model and (obstacle := self._obstacle(model, people, requirement)):
            return AuditResult("inconclusive", obstacle)
        if isinstance(claim, Sensitivity):
            return audit_sensitivity(spec, claim, requirement.across, people, model)
        assert isinstance(claim, Counterfactual)
        return audit_counterfactuals(spec, task, claim, requirement.across, people, model)

    def _obstacle(self, model: Model, people: People, requirement: Requirement) -> str | None:
        if not model.inputs:
            return "the model's inputs are not known: give them edges into the score or the decision in `causal { }`"
        if absent := [name for name in model.inputs if name in people.absent]:
            return lacks_inputs(absent)
        stated = set(map(fold, graph_inputs(self._spec, requirement.subject)))
        unstated = [name for name in model.inputs if fold(name) not in stated]
        if unstated and isinstance(requirement.claims[0], Counterfactual):
            return f"the model takes {code_listing(unstated)}, which the graph does not give it"
        return None

    def diagnostics(self, people: People) -> list[Diagnostic]:
        model = self._model
        if not (model and self._of_model and model.inputs and set(model.inputs).isdisjoint(people.absent)):
            return []
        if (difference := model.mismatch(people)) is None:
            return []
        advice = "the audits of individuals are about this model, and the group figures are about the data's"
        return [diagnose("model-mismatch", "the model does not reproduce the data", why=difference, help=advice)]


def _why_unauditable(requirement: Requirement, spec: Spec) -> str | None:
    claim, decision = requirement.claims[0], requirement.subject.decision
    if isinstance(claim, Individual):
        return None
    if requirement.subject.among or (decision and decision.class_of):
        return "a model is audited only for a score, or a yes or no, that everyone gets"
    compared = (each for each in spec.attributes if any(each.name in grouping for grouping in requirement.across))
    if isinstance(claim, Counterfactual) and (mixed := next((each for each in compared if each.conditions), None)):
        return f"`{mixed.name}` is read from several columns, so the spec does not say which of them to change"
    return None


def audited(audits: Audits, requirement: Requirement, people: People, intervals: Intervals) -> RequirementResult:
    table, spec = intervals.table, intervals.table.spec
    found = audits.run(requirement, people)
    low, high = found.interval(spec, people.weight, float(intervals.level)) or (None, None)
    verdict, reason, limit = found.verdict, found.summary, found.limit

    read = SCORE if isinstance(requirement.claims[0], Individual) and requirement.subject.score else N
    covered = [coverages(table, requirement, grouping, read, None) for grouping in requirement.across]
    coverage = approximate(min(each[0].share for each in covered))
    doubts = [doubt for each in covered if (doubt := shortfall(each, spec))]
    if found.coverage is not None:
        coverage *= found.coverage
        if found.coverage < min(_FEWEST_NEIGHBOURS, float(spec.coverage_limit)):
            doubts.append(f"only {percent(found.coverage)} of people have a close neighbour to be compared with")
    if doubts and verdict == "pass":
        verdict, reason = "inconclusive", f"{reason}, but {doubts[0]}"

    is_unsettled = low is None or high is None or limit is None or low <= limit < high
    if spec.confidence and verdict != "inconclusive" and is_unsettled:
        doubt = "at this confidence, the data cannot tell that from the limit"
        if found.is_fitted:
            doubt = "`confidence` needs an interval, and a figure from fitted equations has none"
        verdict, reason = "inconclusive", f"{reason}; {doubt}"
    details = {"parts": found.parts, "assumptions": found.assumptions, "must_be": None if limit is None else "<="}
    figures = {"value": found.value, "low": low, "high": high, "limit": limit, "coverage": coverage}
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

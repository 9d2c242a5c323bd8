"""Runs the audits that a spec asks for."""

import math
from importlib import import_module
from statistics import NormalDist
from typing import TYPE_CHECKING

from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.columns import effective_size
from fairspec.evaluator.individuals.finding import AuditFinding
from fairspec.evaluator.individuals.model import Model
from fairspec.model.claims import Counterfactual, Individual, Sensitivity
from fairspec.model.conditions import tests_in
from fairspec.model.spec import Requirement, Spec
from fairspec.model.values import fold

if TYPE_CHECKING:
    from fairspec.data.people import People

# Each is imported only if it is used: they need different libraries.
_MODULES = {Counterfactual: "counterfactual", Individual: "individual", Sensitivity: "sensitivity"}


class Audits:
    def __init__(self, spec: Spec, requirements: list[Requirement], model: Model | None) -> None:
        self._spec, self._claims = spec, [each.claims[0] for each in requirements]
        self._model = model
        self._uses_model = any(not isinstance(claim, Individual) for claim in self._claims)

    def columns(self) -> list[str]:
        """What the audits read from each row."""
        spec, graph = self._spec, self._spec.graph
        wanted = [column for claim in self._claims if isinstance(claim, Individual) for column in claim.columns]
        if self._uses_model:
            wanted += self._model.inputs if self._model else ()
            wanted += [spec.column_behind(node) for node in graph.nodes if node not in graph.latents] if graph else []
            wanted += [test.column for test in tests_in(spec.decision.condition)] if spec.decision else []
        return list(dict.fromkeys(wanted))

    def finding(self, requirement: Requirement, people: "People") -> AuditFinding:
        claim, model = requirement.claims[0], self._model
        if model is None and isinstance(claim, Sensitivity):
            model = Model.from_equations(self._spec)
        if model and not isinstance(claim, Individual) and (obstacle := self._obstacle(model, people, requirement)):
            return AuditFinding("inconclusive", obstacle)
        audit = import_module(f"fairspec.evaluator.individuals.{_MODULES[type(claim)]}").audit
        finding: AuditFinding = audit(self._spec, requirement, people, model)
        return finding

    def _obstacle(self, model: Model, people: "People", requirement: Requirement) -> str | None:
        if not model.inputs:
            return "the model's inputs are not known: give them edges into the score or the decision in `causal { }`"
        if absent := [name for name in model.inputs if name in people.absent]:
            return f"the model takes {code_listing(absent)}, which the data lacks"
        stated = set(map(fold, model.graph_inputs))
        unstated = [name for name in model.inputs if fold(name) not in stated]
        if unstated and isinstance(requirement.claims[0], Counterfactual):
            return f"the model takes {code_listing(unstated)}, which the graph does not give it"
        return None

    def diagnostics(self, people: "People") -> list[Diagnostic]:
        model = self._model
        if not (model and self._uses_model and model.inputs and set(model.inputs).isdisjoint(people.absent)):
            return []
        if (difference := model.mismatch(people)) is None:
            return []
        advice = "the audits of individuals are about this model, and the group figures are about the data's"
        return [diagnose("model-mismatch", "the model does not reproduce the data", why=difference, help=advice)]


def interval(finding: AuditFinding, people: "People", spec: Spec, level: float) -> tuple[float, float] | None:
    """Wilson's for a share, and the normal one for a mean. Both take the rows to be independent."""
    if finding.value is None or finding.is_fitted:
        return None
    z, value = NormalDist().inv_cdf((1 + level) / 2), finding.value
    if finding.standard_error is not None:
        return max(value - z * finding.standard_error, 0), value + z * finding.standard_error
    size = finding.size or effective_size(spec, people.weight)
    middle, reach = value + z * z / 2 / size, z * math.sqrt(max(value * (1 - value), 0) / size + (z / 2 / size) ** 2)
    return min(value, max((middle - reach) / (1 + z * z / size), 0)), min((middle + reach) / (1 + z * z / size), 1)

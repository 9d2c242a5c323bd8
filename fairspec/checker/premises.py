"""Sorts a spec's statements into what the solver is given, what the graph settles, and what is skipped."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING

from fairspec.checker.facts import Fact
from fairspec.checker.questions import why_data_only
from fairspec.checker.report import Skipped
from fairspec.diagnostics import Diagnostic, Span, SpecError, diagnose
from fairspec.model.claims import Counterfactual, Unawareness
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject

if TYPE_CHECKING:
    from fairspec.checker.causes import Causes


class Premises:
    """Raises `SpecError` if the graph contradicts the worldview."""

    def __init__(self, spec: Spec) -> None:
        self.requirements: list[Requirement] = []
        self.broken: list[tuple[Requirement, Diagnostic]] = []
        """The causal criteria that the graph breaks."""
        self.undecided: list[Diagnostic] = []
        self.skipped: list[Skipped] = []
        self._causes: Causes | None = None
        if spec.graph:
            from fairspec.checker import causes  # networkx is slow to load

            self._causes = causes.Causes(spec, spec.graph)
            if contradictions := list(self._causes.against_worldviews()):
                raise SpecError(*contradictions)
        self.assumptions = [each for each in spec.assumptions if self._is_for_solver(each)]
        for each in spec.requirements:
            if (
                self._holds_on_graph(each)
                if isinstance(each.claims[0], Unawareness | Counterfactual)
                else self._is_for_solver(each)
            ):
                self.requirements.append(each)
        self.facts = list(self._of_worldviews(spec))
        if self._causes:
            self.facts += self._causes.facts([*self.assumptions, *self.requirements])
            for equation in self._causes.unused_equations():
                self._skip(equation.span, f"{equation.node} := ...", "the verdict did not use this equation")
        self.skipped.sort(key=lambda each: (each.path == spec.path, each.path, each.line))

    def graph_compares(self, subject: Subject, attribute: str) -> bool:
        return self._causes is not None and self._causes.compares(subject, attribute)

    def _of_worldviews(self, spec: Spec) -> Iterator[Fact]:
        """Groups that are equal in a construct, which the outcome measures faithfully, have equal base rates."""
        for outcome, name in product((each.name for each in spec.outcomes), (each.name for each in spec.attributes)):
            worldview, is_skewed = (
                spec.worldview_of(name),
                self._causes and self._causes.is_skewed_by_where(outcome, name),
            )
            if worldview and worldview.all_equal and worldview.measurement == "wysiwyg" and not is_skewed:
                text = f"`wysiwyg + wae` makes the outcome independent of `{name}`"
                yield Fact(outcome, (name,), (), False, (worldview.span,), text, "equal groups, measured faithfully")

    def _is_for_solver(self, requirement: Requirement) -> bool:
        if reason := why_data_only(requirement):
            self._skip(requirement.span, requirement.text, reason)
        return reason is None

    def _holds_on_graph(self, requirement: Requirement) -> bool:
        assert self._causes is not None
        claim, finding = requirement.claims[0], self._causes.judge(requirement)
        if finding.holds:
            return True
        if isinstance(claim, Counterfactual) and claim.within is not None:
            self._skip(requirement.span, requirement.text, "only `eval` can measure how large the effect is")
        elif finding.holds is None or finding.diagnostic is None:
            self.undecided.append(diagnose("undecided", finding.summary, requirement.span))
        else:
            self.broken.append((requirement, finding.diagnostic))
        return False

    def _skip(self, span: Span, text: str, reason: str) -> None:
        self.skipped.append(Skipped(path=span.path, line=span.line, text=text, reason=reason))

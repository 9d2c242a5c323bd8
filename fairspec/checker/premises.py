"""Sorts a spec's statements into what the solver is given, what the graph settles, and what is skipped."""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from fairspec.catalog.expression import Number
from fairspec.checker.facts import Fact
from fairspec.checker.questions import Questions, why_data_only
from fairspec.checker.report import Skipped
from fairspec.checker.tiers import SELECTION_RATE
from fairspec.diagnostics import Diagnostic, Span, SpecError, diagnose
from fairspec.model.claims import Bound, Counterfactual, Unawareness
from fairspec.model.conditions import Top
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject
from fairspec.solve.budget import Budget
from fairspec.solve.population import Population

if TYPE_CHECKING:
    from fairspec.checker.causes import Causes


class Premises(NamedTuple):
    spec: Spec
    requirements: list[Requirement]
    """Those for the solver, and the causal criteria that the graph meets."""
    assumptions: list[Requirement]
    facts: list[Fact]
    broken: list[tuple[Requirement, Diagnostic]]
    """The causal criteria that the graph breaks."""
    undecided: list[Diagnostic]
    skipped: list[Skipped]
    equal_on_graph: set[tuple[Subject, str]]
    """Each subject and attribute whose groups the graph alone treats alike."""


def premises_of(spec: Spec) -> Premises:
    """Raises `SpecError` if the graph contradicts the worldview."""
    causes = _causes(spec)
    found = Premises(spec, [], [], list(_of_worldviews(spec, causes)), [], [], [], set())
    for stated, kept in ((spec.assumptions, found.assumptions), (spec.requirements, found.requirements)):
        for each in stated:
            if causes and isinstance(each.claims[0], Unawareness | Counterfactual):
                _settle_on_graph(each, causes, found)
            elif reason := why_data_only(each):
                found.skipped.append(_skipped(each.span, each.text, reason))
            else:
                kept.append(each)
    found.assumptions.extend(_of_tops(spec))
    if causes:
        found.facts.extend(causes.facts([*found.assumptions, *found.requirements]))
        for unused in causes.unused_equations():
            found.skipped.append(
                _skipped(unused.span, f"{unused.node} := ...", "the verdict did not use this equation")
            )
        pairs = product(spec.subjects, (each.name for each in spec.attributes if spec.worldview_of(each.name)))
        found.equal_on_graph.update(pair for pair in pairs if causes.compares(*pair))
    found.skipped.sort(key=lambda each: (each.path == spec.path, each.path, each.line))
    return found


def _causes(spec: Spec) -> "Causes | None":
    if spec.graph is None:
        return None
    from fairspec.checker.causes import Causes  # networkx is slow to load

    causes = Causes(spec, spec.graph)
    if contradictions := list(causes.against_worldviews()):
        raise SpecError(*contradictions)
    return causes


def _of_worldviews(spec: Spec, causes: "Causes | None") -> Iterator[Fact]:
    """Groups that are equal in a construct, which the outcome measures faithfully, have equal base rates."""
    asked = {each.subject.construct for each in spec.requirements}
    for construct, attribute in product((each for each in spec.constructs if each in asked), spec.attributes):
        if (worldview := spec.worldview_of(attribute.name)) and worldview.all_equal:
            text = f"`wae` makes `{construct.name}` independent of `{attribute.name}`"
            yield Fact(construct.name, (attribute.name,), (), False, (worldview.span,), text, "equal groups")
    for outcome, attribute in product(spec.outcomes, spec.attributes):
        name, worldview = attribute.name, spec.worldview_of(attribute.name)
        if not (worldview and worldview.all_equal and worldview.measurement == "wysiwyg"):
            continue
        if not (causes and causes.is_skewed_by_where(outcome.name, name)):
            text = f"`wysiwyg + wae` makes the outcome independent of `{name}`"
            yield Fact(outcome.name, (name,), (), False, (worldview.span,), text, "equal groups, measured faithfully")


def _of_tops(spec: Spec) -> Iterator[Requirement]:
    """The top tenth is at least a tenth of everyone. Ties can make it more, and a `where` can make it anything."""
    for decision in spec.decisions if not spec.filters else ():
        if isinstance(top := decision.own, Top) and top.is_share:
            subject = next(each for each in spec.subjects if each.decision == decision)
            at_least = Bound(SELECTION_RATE, ">=", Number(top.size))
            yield Requirement(decision.span, decision.span.first_line.strip(), subject, (at_least,), ((),))


def _settle_on_graph(requirement: Requirement, causes: "Causes", found: Premises) -> None:
    claim, finding = requirement.claims[0], causes.judge(requirement)
    if finding.holds:
        found.requirements.append(requirement)
    elif isinstance(claim, Counterfactual) and claim.within is not None:
        reason = "only `eval` can measure how large the effect is"
        found.skipped.append(_skipped(requirement.span, requirement.text, reason))
    elif finding.holds is None or finding.diagnostic is None:
        found.undecided.append(diagnose("undecided", finding.summary, requirement.span))
    else:
        found.broken.append((requirement, finding.diagnostic))


def _skipped(span: Span, text: str, reason: str) -> Skipped:
    return Skipped(path=span.path, line=span.line, text=text, reason=reason)


def questions_on(premises: Premises, budget: Budget) -> Questions:
    population = Population(premises.spec, premises.spec.tables)
    return Questions(population, budget, premises.assumptions, premises.facts)

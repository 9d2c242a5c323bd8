"""Whether some requirements imply another, whatever the base rates and shares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairspec.catalog.expression import Scope, scopes_read
from fairspec.checker.beliefs import minimal
from fairspec.checker.budget import Budget
from fairspec.checker.describing import line_words
from fairspec.checker.inquiry import PATIENCE, Inquiry, Tier, UnsettledError
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.model.spec import Requirement
from fairspec.solve.demands import Alike, Breach, Demand, InEach
from fairspec.solve.witness import Witness

_FEW = 3


def counterexample(
    unbound: Inquiry,
    premises: Sequence[Requirement],
    conclusion: Requirement,
    tier: Tier = "any",
    work: float = PATIENCE,
) -> Witness | None:
    """A predictor that meets the premises and breaks the conclusion. `unbound` holds no beliefs.

    With no beliefs, groups that no statement singles out are interchangeable, so a breach among a few will do.
    """
    special = {
        pair
        for requirement in (*premises, conclusion)
        for claim in requirement.group_claims
        for scope in scopes_read(claim.expression, ())
        for pair in scope
    }
    special |= {(each.name, each.reference) for each in unbound.spec.attributes if each.reference}
    special |= {
        (name, value)
        for tied in unbound.population.rows.entangled()
        for name in tied
        for value in unbound.population.values(name)
    }
    for demand in unbound.demands(conclusion):
        extra: list[Demand] = [Breach((_among_few(demand, special),)), *unbound.tier([*premises, conclusion], tier)]
        answer = unbound.ask(premises, "any", extra, work)
        if answer.status == "unknown":
            raise UnsettledError
        if answer.witness:
            return answer.witness
    return None


def _among_few(demand: InEach | Alike, special: set[tuple[str, str]]) -> InEach | Alike:
    ordinary: dict[str, list[str]] = {}
    kept: list[Scope] = []
    for scope in demand.scopes:
        for name, value in scope:
            values = ordinary.setdefault(name, [])
            if (name, value) not in special and value not in values and len(values) < 2:
                values.append(value)
        if all((name, value) in special or value in ordinary[name] for name, value in scope):
            kept.append(scope)
    return replace(demand, scopes=tuple(kept))


def idle_requirements(inquiry: Inquiry, requirements: Sequence[Requirement], budget: Budget) -> Iterator[Diagnostic]:
    """Of two lines that imply each other, only the later is reported."""
    unbound = inquiry.with_beliefs((), ())
    kept = list(requirements)
    found = []
    for requirement in reversed(requirements):
        others = [each for each in kept if each is not requirement]
        with budget.spending(f"whether {line_words([requirement], inquiry.spec.path)} is redundant"):
            if _breaks_as_declared(inquiry, others, requirement) or counterexample(unbound, others, requirement):
                continue
            kept = others
            found.append(_idle(unbound, requirement, others))
    return reversed(found)


def _breaks_as_declared(inquiry: Inquiry, others: list[Requirement], requirement: Requirement) -> bool:
    """At the declared base rates the question is mostly linear, so it is worth asking there first."""
    for demand in inquiry.demands(requirement)[:_FEW]:
        reference = [demand.reference] if isinstance(demand, Alike) and demand.reference else []
        few = tuple(dict.fromkeys([*inquiry.population.extremes(demand.scopes), *reference]))
        if inquiry.ask(others, "any", [Breach((replace(demand, scopes=few),))], work=50, roughly=True).status == "sat":
            return True
    return False


def _idle(unbound: Inquiry, requirement: Requirement, others: list[Requirement]) -> Diagnostic:
    premises = minimal(others, lambda some: counterexample(unbound, some, requirement) is None)
    if not premises:
        why = "" if unbound.demands(requirement) else "there are not two groups for it to compare"
        return diagnose(
            "vacuous",
            "no predictor can break this requirement",
            requirement.span,
            why=why,
            help="tighten it, or remove it",
        )
    return diagnose(
        "redundant",
        f"this requirement follows from {line_words(premises, requirement.span.path)}, at any base rates",
        requirement.span,
        "adds nothing",
        also=[Label(each.span, "implies it" if len(premises) == 1 else "") for each in premises],
        help="remove it, or tighten it if it was meant to ask for more",
    )

"""What is amiss in a spec that can be met."""

from collections.abc import Callable, Sequence

from fairspec.checker.beliefs import minimal
from fairspec.checker.budget import Budget
from fairspec.checker.describing import demand_words
from fairspec.checker.implication import idle_requirements
from fairspec.checker.inquiry import Inquiry, UnsettledError
from fairspec.checker.open_facts import OpenFacts
from fairspec.checker.repairs import least_tolerance
from fairspec.checker.verdict import Decision
from fairspec.checker.worldviews import Worldviews
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.model.spec import Requirement


def with_plausible_witness(
    inquiry: Inquiry, requirements: Sequence[Requirement], decision: Decision, budget: Budget
) -> tuple[Decision, list[Diagnostic]]:
    """The decision with a plausible witness if there is one, and otherwise the warning that there is none."""
    if decision.is_plausible:
        return decision, []
    with budget.spending("whether a plausible predictor exists"):
        inquiry.relax_plausibility(requirements)
        answer = inquiry.ask(requirements, "plausible")
        if answer.status == "unknown":
            raise UnsettledError
        if answer.witness:
            return decision._replace(witness=answer.witness, is_plausible=True), []
        return decision, [_narrow(inquiry, requirements, budget)]
    return decision, []


def _narrow(inquiry: Inquiry, requirements: Sequence[Requirement], budget: Budget) -> Diagnostic:
    def is_narrow(some: list[Requirement]) -> bool:
        return inquiry.ask(some, "plausible", work=200, roughly=True).status == "unsat"

    culprits, repair = list(requirements), None
    with budget.spending("the least tolerance"):
        culprits = minimal(culprits, is_narrow)
        repair = least_tolerance(inquiry, requirements, culprits)
    these = {0: "fits the spec's beliefs", 1: "meets this"}.get(len(culprits), "meets these together")
    return diagnose(
        "narrow",
        f"only an extreme predictor {these}",
        also=[Label(each.span, demand_words(each), primary=True) for each in culprits],
        path=inquiry.spec.path,
        why="in some group it must be almost flawless, select almost nobody or everybody, or barely beat chance",
        help=repair.help if repair else "",
        fixes=repair.fixes if repair else (),
    )


def warnings(
    inquiry: Inquiry,
    requirements: Sequence[Requirement],
    is_plausible: bool,
    graph_compares: Callable[[str], bool],
    budget: Budget,
) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    if requirements:
        facts = OpenFacts(inquiry, requirements, is_plausible)
        with budget.spending("whether the verdict leans on open base rates"):
            found += facts.base_rates()
        with budget.spending("whether the verdict leans on open shares"):
            found += facts.shares()
    found += idle_requirements(inquiry, [each for each in requirements if each.group_claims], budget)
    return found + Worldviews(inquiry, requirements, graph_compares, budget).review()

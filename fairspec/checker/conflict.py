"""The smallest set of requirements that has a bad verdict, explained."""

from collections.abc import Sequence
from typing import Literal

from fairspec.checker.beliefs import Belief, belief_labels, beliefs_behind, implied
from fairspec.checker.budget import Budget
from fairspec.checker.describing import demand_words
from fairspec.checker.independences import as_parities
from fairspec.checker.inquiry import Inquiry, Tier, UnsettledError
from fairspec.checker.leftovers import GENERAL, what_is_left
from fairspec.checker.repairs import least_tolerance, lines_to_drop
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import listing
from fairspec.model.spec import Requirement

Bad = Literal["degenerate", "unsatisfiable"]


def failing_tier(verdict: Bad) -> Tier:
    return "useful" if verdict == "degenerate" else "any"


def minimal_conflict(
    inquiry: Inquiry, requirements: Sequence[Requirement], verdict: Bad, budget: Budget
) -> list[Requirement]:
    """Whatever the budget, the result has the verdict by itself. Bounds go first, so that criteria are what is left."""
    conflict = list(requirements)
    with budget.spending("the smallest conflict"):
        unsettled = False
        for suspect in sorted(requirements, key=lambda each: (each.criterion is not None, each.text)):
            without = [each for each in conflict if each is not suspect]
            status = inquiry.ask(without, failing_tier(verdict)).status
            conflict = without if status == "unsat" else conflict
            unsettled |= status == "unknown"
        if unsettled:
            raise UnsettledError
    return conflict


def explain_conflict(
    inquiry: Inquiry, requirements: Sequence[Requirement], conflict: list[Requirement], verdict: Bad, budget: Budget
) -> Diagnostic:
    tier = failing_tier(verdict)
    beliefs: list[Belief] = [*inquiry.assumptions, *inquiry.population.tables]
    with budget.spending("the beliefs that the conflict rests on"):
        beliefs = beliefs_behind(
            inquiry, lambda other: other.ask(conflict, tier, work=100, roughly=True).status == "unsat"
        )

    held = [belief for belief in beliefs if isinstance(belief, Requirement)]
    assumed = [each for each in held if each.group_claims]
    unasked = "fits what the spec assumes" if assumed else "fits what the spec declares"
    these = {0: f"{unasked}, whatever it requires", 1: "meets this"}.get(len(conflict), "meets these together")
    message = f"no predictor {these}"
    if verdict == "degenerate":
        message = f"{GENERAL}, {these}"
        with budget.spending("which predictors are left"):
            left = what_is_left(inquiry, conflict)
            message = f"{left}{',' if left == GENERAL else ''} {these}"

    why, parities = [], []
    for fact, words in zip((each for each in held if not each.group_claims), implied(held), strict=True):
        parities += (own := as_parities(inquiry.proportions(fact)))
        equal = listing(dict.fromkeys(each.claim.metric.name for each in own))
        strata = listing(fact.given)
        why.append(words + (f", so the groups have equal {equal}{f' in each {strata}' * bool(strata)}" if own else ""))
    with budget.spending("the algebra"):
        from fairspec.checker.algebra.explain import reasons  # sympy is slow to load

        stated = sorted((*conflict, *assumed), key=lambda each: each.text)
        why += reasons(inquiry.population, [*parities, *(d for each in stated for d in inquiry.demands(each))])

    repairs = []
    with budget.spending("which line to drop"):
        repairs.append(lines_to_drop(inquiry, requirements, conflict))
    with budget.spending("the least tolerance"):
        inquiry.relax_plausibility(requirements)
        repairs.append(least_tolerance(inquiry, requirements, conflict))
    offered = [repair for repair in repairs if repair]

    labels = [Label(each.span, demand_words(each), primary=True) for each in conflict]
    return diagnose(
        verdict,
        message,
        also=[*labels, *dict.fromkeys(label for belief in beliefs for label in belief_labels(belief))],
        path=inquiry.spec.path,
        why=why,
        help=[("or " if place else "") + repair.help for place, repair in enumerate(offered)]
        or (["loosen or drop an `assume`"] if assumed else []),
        fixes=[fix for repair in offered for fix in repair.fixes],
    )

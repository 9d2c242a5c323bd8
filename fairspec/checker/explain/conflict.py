"""The smallest set of requirements that has a bad verdict, explained."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from fairspec.catalog.events import EVERYONE
from fairspec.checker.beliefs import belief_labels, beliefs_behind
from fairspec.checker.describing import demand_words
from fairspec.checker.explain.exceptions import GENERAL, what_is_left
from fairspec.checker.explain.repairs import least_tolerance, lines_to_drop
from fairspec.checker.facts import Fact, as_parities
from fairspec.checker.questions import Belief, Questions, Tier, UnsettledError
from fairspec.checker.unfinished import Unfinished
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import listing
from fairspec.model.spec import Filter, Requirement, Spec
from fairspec.solve.population import Population

Bad = Literal["degenerate", "unsatisfiable"]
_MANY = 3
"""More bounds than this are first dropped all at once."""


def failing_tier(verdict: Bad) -> Tier:
    return "useful" if verdict == "degenerate" else "any"


def minimal_conflict(
    questions: Questions, requirements: Sequence[Requirement], verdict: Bad, unfinished: Unfinished
) -> list[Requirement]:
    """The result always has the verdict by itself. Bounds are dropped first, so that criteria are what is left."""
    conflict = list(requirements)
    with unfinished.unless_settled("the smallest conflict"):
        unsettled = False
        criteria = [each for each in conflict if each.criterion]
        if len(conflict) > len(criteria) + _MANY and questions.ask(criteria, failing_tier(verdict)).status == "unsat":
            conflict = criteria
        for suspect in sorted(conflict, key=lambda each: (each.criterion is not None, each.text)):
            without = [each for each in conflict if each is not suspect]
            # The repairs ask this anyway, and a solution answers both.
            if questions.ask([each for each in requirements if each is not suspect], "useful", aim="find").witness:
                continue
            status = questions.ask(without, failing_tier(verdict)).status
            conflict = without if status == "unsat" else conflict
            unsettled |= status == "unknown"
        if unsettled:
            raise UnsettledError
    return conflict


def unexplained(questions: Questions, conflict: list[Requirement], verdict: Bad) -> Diagnostic:
    message = f"no {'useful ' * (verdict == 'degenerate')}predictor {_meets(conflict, 'fits what the spec declares')}"
    return diagnose(verdict, message, also=_labels(conflict), path=questions.spec.path)


def _beliefs_needed(questions: Questions, conflict: list[Requirement], tier: Tier) -> list[Belief]:
    """One is kept unless the conflict is quickly shown without it. Two groups will do, if they showed it before."""

    def is_shown(other: Questions, roughly: bool) -> bool:
        return other.ask(conflict, tier, work=50, aim="refute", roughly=roughly).status == "unsat"

    return beliefs_behind(questions, partial(is_shown, roughly=is_shown(questions, roughly=True)))


def _narrowing_filters(spec: Spec) -> list[Filter]:
    """Those that rule out some kind of person altogether."""

    def kinds(filters: tuple[Filter, ...]) -> int:
        return len(Population(spec.model_copy(update={"filters": filters}), ()).kinds(EVERYONE))

    return [each for each in spec.filters if kinds((each,)) < kinds(())]


def _meets(conflict: list[Requirement], unasked: str) -> str:
    return {0: f"{unasked}, whatever it requires", 1: "meets this"}.get(len(conflict), "meets these together")


def _labels(conflict: list[Requirement]) -> list[Label]:
    return [Label(each.span, demand_words(each), primary=True) for each in conflict]


def explain_conflict(
    questions: Questions,
    requirements: Sequence[Requirement],
    conflict: list[Requirement],
    verdict: Bad,
    unfinished: Unfinished,
) -> Diagnostic:
    tier = failing_tier(verdict)
    beliefs = questions.beliefs
    with unfinished.unless_settled("the beliefs that the conflict rests on"):
        beliefs = _beliefs_needed(questions, conflict, tier)

    assumed = [belief for belief in beliefs if isinstance(belief, Requirement)]
    these = _meets(conflict, "fits what the spec assumes" if assumed else "fits what the spec declares")
    message = f"no predictor {these}"
    if verdict == "degenerate":
        message = f"{GENERAL}, {these}"
        with unfinished.unless_settled("which predictors are left"):
            left = what_is_left(questions, conflict)
            message = f"{left}{',' if left == GENERAL else ''} {these}"

    why, parities = [], []
    for fact in (belief for belief in beliefs if isinstance(belief, Fact)):
        parities += (own := as_parities(questions.proportions(fact), questions.spec))
        equal = listing(dict.fromkeys(each.claim.metric.name for each in own))
        strata = listing(fact.strata(questions.spec))
        why.append(
            fact.text + (f", so the groups have equal {equal}{f' in each {strata}' * bool(strata)}" if own else "")
        )
    with unfinished.unless_settled("the algebra"):
        from fairspec.checker.explain.algebra.explain import reasons  # sympy is slow to load

        stated = sorted((*conflict, *assumed), key=lambda each: each.text)
        why += reasons(questions.population, [*parities, *(d for each in stated for d in questions.demands(each))])

    repairs = []
    with unfinished.unless_settled("which line to drop"):
        repairs.append(lines_to_drop(questions, requirements, conflict))
    with unfinished.unless_settled("the least tolerance"):
        questions.relax_plausibility(requirements)
        repairs.append(least_tolerance(questions, requirements, conflict))
    offered = [repair for repair in repairs if repair]

    advice = [("or " if place else "") + repair.help for place, repair in enumerate(offered)]
    advice = advice or ["loosen or drop an `assume`"] * bool(assumed)
    labels = _labels(conflict)
    if narrowing := _narrowing_filters(questions.spec):
        labels += [Label(each.span, "keeps people by their decision or outcome", not conflict) for each in narrowing]
        advice = advice or ["drop the `where`, so that the others are judged too; `ppv` is about the selected anyway"]
    return diagnose(
        verdict,
        message,
        also=[*labels, *dict.fromkeys(label for belief in beliefs for label in belief_labels(belief))],
        path=questions.spec.path,
        why=why,
        help=advice,
        fixes=[fix for repair in offered for fix in repair.fixes],
    )

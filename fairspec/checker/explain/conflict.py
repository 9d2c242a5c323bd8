"""The smallest set of requirements that has a bad verdict, explained."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from fairspec.catalog.events import EVERYONE
from fairspec.checker.beliefs import belief_labels, beliefs_behind
from fairspec.checker.describing import demand_words
from fairspec.checker.explain.exceptions import GENERAL, what_is_left
from fairspec.checker.explain.repairs import Repair, least_tolerance, lines_to_drop
from fairspec.checker.facts import Fact, as_parities
from fairspec.checker.questions import Belief, Questions, Tier, Unfinished, UnsettledError
from fairspec.checker.verdict import Findings
from fairspec.diagnostics import Label, Span, diagnose
from fairspec.diagnostics.wording import listing
from fairspec.model.spec import Filter, Requirement, Spec
from fairspec.solve.population import Population

_MANY = 3
"""More bounds than this are first dropped all at once."""


def with_conflict(found: Findings) -> Findings:
    """The conflict always has the verdict by itself. Bounds are dropped first, so that criteria are what is left."""
    questions, requirements, unfinished = found.questions, found.premises.requirements, Unfinished()
    conflict = list(requirements)
    with unfinished.unless_settled("the smallest conflict"):
        unsettled = False
        criteria = [each for each in conflict if each.criterion]
        if len(conflict) > len(criteria) + _MANY and questions.ask(criteria, found.tier).status == "unsat":
            conflict = criteria
        for suspect in sorted(conflict, key=lambda each: (each.criterion is not None, each.text)):
            without = [each for each in conflict if each is not suspect]
            # The repairs ask this anyway, and a solution answers both.
            if questions.ask([each for each in requirements if each is not suspect], "useful", aim="find").witness:
                continue
            status = questions.ask(without, found.tier).status
            conflict = without if status == "unsat" else conflict
            unsettled |= status == "unknown"
        if unsettled:
            raise UnsettledError
    return found._replace(conflict=tuple(conflict)).adding([], unfinished)


def stated_plainly(found: Findings) -> Findings:
    """For an editor to show while the explanation is worked out."""
    predictor = "useful predictor" if found.verdict == "degenerate" else "predictor"
    message = f"no {predictor} {_meets(found.conflict, 'fits what the spec declares')}"
    return found.adding([diagnose(found.verdict, message, also=_labels(found.conflict), path=found.premises.spec.path)])


def _beliefs_needed(questions: Questions, conflict: Sequence[Requirement], tier: Tier) -> list[Belief]:
    """One is kept unless the conflict is quickly shown without it. Two groups will do, if they showed it before."""

    def is_shown(other: Questions, roughly: bool) -> bool:
        return other.ask(conflict, tier, work=50, aim="refute", roughly=roughly).status == "unsat"

    return beliefs_behind(questions, partial(is_shown, roughly=is_shown(questions, roughly=True)))


def _narrowing_filters(spec: Spec) -> list[Filter]:
    """Those that rule out some kind of person altogether."""

    def kinds(filters: tuple[Filter, ...]) -> int:
        return len(Population(spec.model_copy(update={"filters": filters}), ()).kinds(EVERYONE))

    return [each for each in spec.filters if kinds((each,)) < kinds(())]


def _meets(conflict: Sequence[Requirement], unasked: str) -> str:
    return {0: f"{unasked}, whatever it requires", 1: "meets this"}.get(len(conflict), "meets these together")


def _labels(conflict: Sequence[Requirement]) -> list[Label]:
    words: dict[Span, list[str]] = defaultdict(list)
    for each in conflict:
        words[each.span].append(demand_words(each))
    return [Label(span, "; ".join(filter(None, own)), primary=True) for span, own in words.items()]


def explained(found: Findings) -> Findings:
    questions, conflict, unfinished = found.questions, found.conflict, Unfinished()
    beliefs = questions.beliefs
    with unfinished.unless_settled("the beliefs that the conflict rests on"):
        beliefs = _beliefs_needed(questions, conflict, found.tier)
    has_assumptions = any(isinstance(belief, Requirement) for belief in beliefs)

    predictors = "no predictor"
    if found.verdict == "degenerate":
        predictors = f"{GENERAL},"
        with unfinished.unless_settled("which predictors are left"):
            predictors = what_is_left(questions, conflict) or predictors
    unasked = "fits what the spec assumes" if has_assumptions else "fits what the spec declares"
    message = f"{predictors} {_meets(conflict, unasked)}"
    why = _reasons(questions, conflict, beliefs, unfinished)
    repairs = _repairs(found, unfinished)

    advice = [f"or {repair.help}" if place else repair.help for place, repair in enumerate(repairs)]
    if has_assumptions and not advice:
        advice = ["loosen or drop an `assume`"]
    labels = _labels(conflict)
    if narrowing := _narrowing_filters(questions.spec):
        labels += [Label(each.span, "keeps people by their decision or outcome", not conflict) for each in narrowing]
        advice = advice or ["drop the `where`, so that the others are judged too; `ppv` is about the selected anyway"]
    labels += dict.fromkeys(label for belief in beliefs for label in belief_labels(belief))
    fixes = [fix for repair in repairs for fix in repair.fixes]
    error = diagnose(found.verdict, message, also=labels, path=questions.spec.path, why=why, help=advice, fixes=fixes)
    return found.adding([error], unfinished)


def _reasons(
    questions: Questions, conflict: Sequence[Requirement], beliefs: list[Belief], unfinished: Unfinished
) -> list[str]:
    why, parities = [], []
    for fact in (belief for belief in beliefs if isinstance(belief, Fact)):
        own = as_parities(questions.proportions(fact), questions.spec)
        equal, strata = listing(dict.fromkeys(each.claim.metric.name for each in own)), fact.strata(questions.spec)
        where = f" in each {listing(strata)}" if strata else ""
        why.append(f"{fact.text}, so the groups have equal {equal}{where}" if own else fact.text)
        parities += own
    with unfinished.unless_settled("the algebra"):
        from fairspec.checker.explain.reasons import reasons  # sympy is slow to load

        assumed = (belief for belief in beliefs if isinstance(belief, Requirement))
        stated = sorted((*conflict, *assumed), key=lambda each: each.text)
        why += reasons(questions.population, [*parities, *(d for each in stated for d in questions.demands(each))])
    return why


def _repairs(found: Findings, unfinished: Unfinished) -> list[Repair]:
    questions, requirements, repairs = found.questions, found.premises.requirements, []
    with unfinished.unless_settled("which line to drop"):
        repairs.append(lines_to_drop(questions, requirements, found.conflict))
    with unfinished.unless_settled("the least tolerance"):
        questions.relax_plausibility(requirements)
        repairs.append(least_tolerance(questions, requirements, found.conflict))
    return [repair for repair in repairs if repair]

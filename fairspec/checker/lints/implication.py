"""Whether some requirements imply another, whatever the base rates and shares."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairspec.catalog.events import Scope
from fairspec.catalog.expression import Expression, Number, denominators, needs, picked_by, scopes_read
from fairspec.checker.describing import line_words
from fairspec.checker.questions import PATIENCE, Questions, Tier, Unfinished, is_sat, minimal, names_score
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.model.claims import Bound, Claim, Counterfactual, Individual, NoWorse, Parity, Sensitivity
from fairspec.model.spec import Graph, Requirement, Spec
from fairspec.solve.demands import Alike, Breach, Demand, InEach
from fairspec.solve.search import Aim
from fairspec.solve.witness import Witness

_FEW = 4


def follows(
    unbound: Questions, spec: Spec, premises: Sequence[Requirement], conclusion: Requirement, plainly: bool = False
) -> bool:
    """Whether no data can pass the premises under `spec`, and fail the conclusion. `unbound` holds no beliefs.

    Someone may lack a value, or be in a group that is not judged. So what holds of some groups is not taken to say
    anything of others that overlap them. `plainly` uses only what is asked of rates with the same denominators.
    """
    if is_restated(conclusion, premises):
        return True
    stated = [d for each in premises if _judges_as_many(spec, each, conclusion) for d in unbound.demands(each)]
    asked: list[list[Demand]] = []
    for breach in _breaches(unbound, premises, conclusion):
        own = breach.demands[0].claim.expression
        asked.append([*(d for d in stated if not plainly or _is_akin(d.claim.expression, own)), breach])
    if any(unbound.session.decide(each, PATIENCE, "find", roughly=True).witness for each in asked):
        return False
    return not any(is_sat(unbound.session.decide(each, PATIENCE, roughly=True)) for each in asked)


def _is_akin(premise: Expression, conclusion: Expression) -> bool:
    return denominators(premise) <= denominators(conclusion) and needs(premise) <= needs(conclusion)


def _judges_as_many(spec: Spec, premise: Requirement, conclusion: Requirement) -> bool:
    # Everyone has a decision, so whoever lacks a score that it does not rest on is judged on that alone.
    if (names_score(premise) or names_score(conclusion)) and _score_needed(premise) != _score_needed(conclusion):
        return False
    if spec.min_group is None:
        return True
    if premise.subject.among != conclusion.subject.among:
        return False
    if any(map(picked_by, (*premise.expressions, *conclusion.expressions))):
        return premise.across == ((),) and not premise.given
    return set(premise.given) == set(conclusion.given)


def _score_needed(requirement: Requirement) -> str | None:
    """The one without which somebody is not judged."""
    score, decision = requirement.subject.score, requirement.subject.decision
    return score.name if score and (names_score(requirement) or (decision and score.settles(decision))) else None


def counterexample(
    unbound: Questions,
    premises: Sequence[Requirement],
    conclusion: Requirement,
    tier: Tier = "any",
    work: float = math.inf,
    first_aim: Aim = "find",
) -> Witness | None:
    """A predictor that meets the premises and breaks the conclusion, where nobody lacks a value."""
    both = [*premises, conclusion]
    useful = unbound.tier(both, tier, unbound.directions(both)[0])
    asked: list[list[Demand]] = [[breach, *useful] for breach in _breaches(unbound, premises, conclusion)]
    # One way to break it may be easy to find, where another is hard to refute.
    found = (unbound.ask(premises, "any", each, work, first_aim).witness for each in asked)
    decided = (unbound.ask(premises, "any", each, work) for each in asked)
    return next(filter(None, found), None) or next((each.witness for each in decided if is_sat(each)), None)


def _breaches(unbound: Questions, premises: Sequence[Requirement], conclusion: Requirement) -> Iterator[Breach]:
    """With no beliefs, groups that no statement singles out are interchangeable, so a breach among a few will do."""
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
    for demand in (_among_few(each, special) for each in unbound.demands(conclusion)):
        if isinstance(demand, Alike) and len(demand.scopes) > _FEW and not demand.claim.versus_everyone:
            # Two groups are far quicker to try, and nearly always enough.
            others = [scope for scope in demand.scopes if scope != demand.reference][-2:]
            yield Breach((replace(demand, scopes=(*others, *filter(None, [demand.reference]))),))
        yield Breach((demand,))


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


def idle_requirements(
    questions: Questions, requirements: Sequence[Requirement], unfinished: Unfinished
) -> Iterator[Diagnostic]:
    """Of two lines that imply each other, only the later is reported."""
    unbound = questions.believing(())
    kept = list(requirements)
    found = []
    for requirement in reversed({each.span: each for each in requirements}.values()):
        line = [each for each in kept if each.span == requirement.span]
        others = [each for each in kept if each.span != requirement.span]
        with unfinished.unless_settled(f"whether {line_words([requirement], questions.spec.path)} is redundant"):
            if not questions.demands(requirement):
                why = "there are not two groups for it to compare" if requirement.criterion else "no group is judged"
                found.append(
                    _vacuous(requirement, f"{why}, so `eval` cannot pass it", "check `min_group` and the groups")
                )
            elif _all_follow(unbound, questions.spec, others, line):
                found.append(_idle(unbound, line, others))
            else:
                continue
            kept = others
    return reversed(found)


def _vacuous(requirement: Requirement, why: str, advice: str) -> Diagnostic:
    return diagnose("vacuous", "no predictor can break this requirement", requirement.span, why=why, help=advice)


def _all_follow(unbound: Questions, spec: Spec, premises: list[Requirement], line: list[Requirement]) -> bool:
    return all(follows(unbound, spec, premises, each, plainly=True) for each in line)


def _idle(unbound: Questions, line: list[Requirement], others: list[Requirement]) -> Diagnostic:
    requirement, needed = line[0], minimal(others, lambda some: _all_follow(unbound, unbound.spec, some, line))
    premises = list({each.span: each for each in needed}.values())
    if not premises:
        return _vacuous(requirement, "", "tighten it, or remove it")
    return diagnose(
        "redundant",
        f"this requirement follows from {line_words(premises, requirement.span.path)}, at any base rates",
        requirement.span,
        "adds nothing",
        also=[Label(each.span, "implies it" if len(premises) == 1 else "") for each in premises],
        help="remove it, or tighten it if it was meant to ask for more",
    )


def is_restated(conclusion: Requirement, premises: Sequence[Requirement]) -> bool:
    """Whether each of its claims, on each of its groupings, is made again with the same limits or tighter ones."""
    return all(
        any(
            premise.subject == conclusion.subject
            and set(premise.given) == set(conclusion.given)
            and set(grouping) in map(set, premise.across)
            and any(_is_as_tight(other, claim) for other in premise.claims)
            for premise in premises
        )
        for claim in conclusion.claims
        for grouping in conclusion.across
    )


def follows_on_graph(conclusion: Requirement, premises: Sequence[Requirement], graph: Graph | None) -> bool:
    """With no equations to cancel, allowing fewer nodes leaves more paths forbidden. No audit follows from that."""
    claim = conclusion.claims[0]
    if not isinstance(claim, Counterfactual) or claim.within is not None:
        return False
    if graph is None or graph.equations:
        return False
    return any(
        isinstance(own := each.claims[0], Counterfactual)
        and each.subject == conclusion.subject
        and own.within is None
        and set(own.allowing) <= set(claim.allowing)
        and set(conclusion.across) <= set(each.across)
        for each in premises
    )


def _is_as_tight(premise: Claim, conclusion: Claim) -> bool:
    match premise, conclusion:
        case Parity(ratio=None), Parity(ratio=None):
            return premise.within <= conclusion.within and replace(premise, within=conclusion.within) == conclusion
        case Parity(ratio=tight), Parity(ratio=loose) if tight and loose:
            return tight >= loose and replace(premise, ratio=loose) == conclusion
        case Bound(left, symbol, Number(tight)), Bound(_, _, Number(loose)) if symbol != "==":
            is_tighter = tight <= loose if "<" in symbol else tight >= loose
            return is_tighter and (left, symbol) == (conclusion.left, conclusion.symbol)
        case NoWorse(), NoWorse():
            return premise.margin <= conclusion.margin and replace(premise, margin=conclusion.margin) == conclusion
        case Counterfactual(), Counterfactual():
            if premise.within is None or conclusion.within is None:
                # With `within` the model is audited, and without it the graph is trusted. Neither implies the other.
                is_tighter = premise.within == conclusion.within
            else:
                is_tighter = premise.within <= conclusion.within
            # Holding one more node fixed can undo a cancellation, so neither list of allowed nodes is the stricter.
            return is_tighter and set(premise.allowing) == set(conclusion.allowing)
        case Individual(), Individual():
            reaches = set(premise.columns) == set(conclusion.columns) and premise.distance >= conclusion.distance
            return reaches and premise.within <= conclusion.within and premise.excepted <= conclusion.excepted
        case Sensitivity(), Sensitivity():
            return premise.within <= conclusion.within and premise.excepted <= conclusion.excepted
    return premise == conclusion

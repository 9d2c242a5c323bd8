"""Implication that can be read off two requirements, for those that the solver cannot take."""

from collections.abc import Sequence
from dataclasses import replace

from fairspec.catalog.expression import Number
from fairspec.model.claims import Bound, Claim, Counterfactual, Individual, Parity, Sensitivity
from fairspec.model.spec import Graph, Requirement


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

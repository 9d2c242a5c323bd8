"""Reads a formula as a sum over people, which is what tells a proportion from a mean."""

import math
from collections.abc import Mapping

from fairspec.catalog.expression import Expression, Named, Number, Operation, Quantity, Total
from fairspec.model.spec import Spec

Kind = tuple[bool | None, bool | None]
"""An outcome and a decision."""
Term = Mapping[Quantity, float]
"""What one person adds: a multiple of each of their quantities."""
Form = dict[Kind, Term]


def kinds_of(spec: Spec, needs_outcome: bool) -> list[Kind]:
    """The kinds of people who count towards a figure."""
    outcomes = (True, False) if needs_outcome else (True, False, None)
    return [(outcome, decision) for outcome in outcomes for decision in ((True, False) if spec.decision else (None,))]


def form_of(expression: Expression, kinds: list[Kind]) -> Form | None:
    """`None` unless `expression` is a sum over the people of one group."""
    match expression:
        case Named(_, operand):
            return form_of(operand, kinds)
        case Total(quantity, outcome, decision) if quantity != "ordered_pairs":
            return {k: {quantity: 1.0} for k in kinds if outcome in (None, k[0]) and decision in (None, k[1])}
        case Operation("*", Number(factor), other) | Operation("*", other, Number(factor)):
            return _combined({}, form_of(other, kinds), float(factor))
        case Operation("/", other, Number(divisor)) if divisor:
            return _combined({}, form_of(other, kinds), float(1 / divisor))
        case Operation("+" | "-" as symbol, left, right):
            return _combined(form_of(left, kinds), form_of(right, kinds), 1 if symbol == "+" else -1)
    return None


def _combined(first: Form | None, second: Form | None, factor: float) -> Form | None:
    if first is None or second is None:
        return None
    terms = {kind: dict(term) for kind, term in first.items()}
    for kind, term in second.items():
        into = terms.setdefault(kind, {})
        for quantity, multiple in term.items():
            into[quantity] = into.get(quantity, 0) + factor * multiple
    return {kind: kept for kind, term in terms.items() if (kept := {q: m for q, m in term.items() if m})}


def is_count(form: Form) -> bool:
    return all(term.keys() == {"mass"} for term in form.values())


def extent_of(term: Term, spec: Spec) -> tuple[float, float]:
    """The least and the most that one person can add."""
    least = most = term.get("mass", 0.0)
    linear, square = term.get("score", 0.0), term.get("squared_score", 0.0)
    if linear or square:
        if spec.score is None or spec.score.extent is None:
            return -math.inf, math.inf
        low, high = map(float, spec.score.extent)
        turn = min(max(-linear / (2 * square), low), high) if square else low
        added = [(linear + square * score) * score for score in (low, turn, high)]
        least, most = least + min(added), most + max(added)
    for quantity, (low, high) in _EXTENTS.items():
        if multiple := term.get(quantity):
            least, most = least + min(multiple * low, multiple * high), most + max(multiple * low, multiple * high)
    return least, most


_EXTENTS: dict[Quantity, tuple[float, float]] = {
    "above_median": (0, 1),
    "error": (-math.inf, math.inf),
    "absolute_error": (0, math.inf),
    "squared_error": (0, math.inf),
}

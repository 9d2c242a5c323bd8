"""Reads a formula as a sum over people, which is what tells a proportion from a mean."""

import math
from collections.abc import Mapping
from itertools import product

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Event
from fairspec.catalog.expression import Expression, Named, Number, Operation, Quantity, Total
from fairspec.model.variables import Score, Subject

Addend = Mapping[Quantity, float]
"""What one person adds: a multiple of each of their quantities."""

Form = dict[Event, Addend]
"""For each class of people, such as the false positives."""


def classes_of(subject: Subject, needs_outcome: bool) -> list[Event]:
    """The classes of people who count towards a figure."""
    outcomes = (YES, NO) if needs_outcome else (YES, NO, None)
    decisions = (YES, NO) if subject.decision else (None,)
    return [Event({OUTCOME: outcome, DECISION: decision}) for outcome, decision in product(outcomes, decisions)]


def form_of(expression: Expression, classes: list[Event]) -> Form | None:
    """`None` unless `expression` is a sum over the people of one group."""
    match expression:
        case Named(_, operand):
            return form_of(operand, classes)
        case Total(quantity, event) if quantity != "ordered_pairs":
            return {each: {quantity: 1.0} for each in classes if event <= each}
        case Operation("*", Number(factor), other) | Operation("*", other, Number(factor)):
            return _combined({}, form_of(other, classes), float(factor))
        case Operation("/", other, Number(divisor)) if divisor:
            return _combined({}, form_of(other, classes), float(1 / divisor))
        case Operation("+" | "-" as symbol, left, right):
            return _combined(form_of(left, classes), form_of(right, classes), 1 if symbol == "+" else -1)
    return None


def _combined(first: Form | None, second: Form | None, factor: float) -> Form | None:
    if first is None or second is None:
        return None
    terms = {event: dict(term) for event, term in first.items()}
    for event, term in second.items():
        into = terms.setdefault(event, {})
        for quantity, multiple in term.items():
            into[quantity] = into.get(quantity, 0) + factor * multiple
    return {event: kept for event, term in terms.items() if (kept := {q: m for q, m in term.items() if m})}


def is_count(form: Form) -> bool:
    return all(term.keys() == {"mass"} for term in form.values())


def extent_of(term: Addend, score: Score | None) -> tuple[float, float]:
    """The least and the most that one person can add."""
    least = most = term.get("mass", 0.0)
    linear, square = term.get("score", 0.0), term.get("squared_score", 0.0)
    if linear or square:
        if score is None or score.extent is None:
            return -math.inf, math.inf
        low, high = map(float, score.extent)
        turn = min(max(-linear / (2 * square), low), high) if square else low
        added = [(linear + square * each) * each for each in (low, turn, high)]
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

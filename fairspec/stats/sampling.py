"""A formula as a sum over people, and what the cells say of those people: their number, and how much they vary."""

import math
from collections.abc import Collection, Mapping
from itertools import product
from typing import NamedTuple

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Event, Scope
from fairspec.catalog.expression import Expression, Named, Number, Operation, Quantity, Total
from fairspec.model.variables import Score, Subject
from fairspec.stats.estimate import Estimate
from fairspec.stats.means import proportion
from fairspec.table.counted import CountedTable

Addend = Mapping[Quantity, float]
"""What one person adds: a multiple of each of their quantities."""

Addends = dict[Event, Addend]
"""For each class of people, such as the false positives."""

_ROUNDING = 1e-13
"""A variance this small beside the mean square is only what subtraction left."""


def classes_of(subject: Subject, needs_outcome: bool) -> list[Event]:
    """The classes of people who count towards a figure."""
    outcomes = (YES, NO) if needs_outcome else (YES, NO, None)
    decisions = (YES, NO) if subject.decision else (None,)
    return [Event({OUTCOME: outcome, DECISION: decision}) for outcome, decision in product(outcomes, decisions)]


def form_of(expression: Expression, classes: list[Event]) -> Addends | None:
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


def _combined(first: Addends | None, second: Addends | None, factor: float) -> Addends | None:
    if first is None or second is None:
        return None
    terms = {event: dict(term) for event, term in first.items()}
    for event, term in second.items():
        into = terms.setdefault(event, {})
        for quantity, multiple in term.items():
            into[quantity] = into.get(quantity, 0) + factor * multiple
    return {event: kept for event, term in terms.items() if (kept := {q: m for q, m in term.items() if m})}


def is_count(form: Addends) -> bool:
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
    "truth": (-math.inf, math.inf),
    "squared_truth": (0, math.inf),
    "loss_if_yes": (0, math.inf),
    "loss_if_no": (0, math.inf),
    "exposure": (0, 1),
}


class Summary(NamedTuple):
    """`size` is the effective number of people, and `variance / size` is the variance of their `mean`."""

    mass: float
    size: float
    mean: float
    variance: float


class Sampling:
    def __init__(self, table: CountedTable) -> None:
        self.table, self.is_survey, self._moments = table, table.has_unequal_weights, table.moments

    def mass(self, scope: Scope, classes: Collection[Event]) -> float:
        return float(sum([mass for event, mass in self.table.classes(scope).items() if event in classes]))

    def squared_weights(self, scope: Scope, classes: Collection[Event]) -> float:
        """A row that stands for several people is that many rows of weight 1."""
        if not self.is_survey:
            return self.mass(scope, classes)
        cells = (cell for cell in self.table.members(scope) if self.table.class_of[cell] in classes)
        return sum(float(self._moments[cell]["mass", "mass"]) for cell in cells)

    def size(self, scope: Scope, classes: Collection[Event]) -> float:
        """Kish's effective sample size."""
        mass = self.mass(scope, classes)
        return mass / self.squared_weights(scope, classes) * mass

    def share(self, scope: Scope, hits: Collection[Event], misses: Collection[Event], tail: float) -> Estimate:
        hit = missed = 0.0
        for event, mass in self.table.classes(scope).items():
            if event in hits:
                hit += mass
            elif event in misses:
                missed += mass
        if not self.is_survey:
            return proportion(hit, missed, tail)
        return weighted_share(hit, missed, self.squared_weights(scope, hits), self.squared_weights(scope, misses), tail)

    def summary(self, scope: Scope, form: Addends, classes: Collection[Event]) -> Summary:
        """Of what each person of these classes adds to `form`. The variance is infinite if the cells do not give it."""
        mass = total = weights = first = second = 0.0
        for cell in self.table.members(scope):
            if (event := self.table.class_of[cell]) not in classes:
                continue
            sums, moments, term = self.table.cells[cell], self._moments[cell], form.get(event, {})
            mass += float(sums["mass"])
            weights += float(moments["mass", "mass"])
            for quantity, multiple in term.items():
                total += multiple * float(sums.get(quantity, 0))
                first += multiple * float(moments.get(("mass", quantity), math.nan))
                for other, factor in term.items():
                    second += multiple * factor * float(moments.get((quantity, other), math.nan))
        mean = total / mass
        variance = (second - 2 * mean * first) / weights + mean**2
        variance = math.inf if math.isnan(variance) else variance if variance > _ROUNDING * second / weights else 0
        return Summary(mass, mass / weights * mass, mean, variance)


def weighted_share(hits: float, misses: float, squared_hits: float, squared_misses: float, tail: float) -> Estimate:
    """At Kish's effective size, or at the smaller one that the variance implies when heavy rows are the rare kind."""
    mass = hits + misses
    share, squared = hits / mass, squared_hits + squared_misses
    if hits and misses:
        squared = max(squared, squared_hits * misses / hits + squared_misses * hits / misses)
    size = mass / squared * mass
    return proportion(share * size, misses / mass * size, tail)

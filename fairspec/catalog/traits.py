"""What a metric responds to, found by trying it. So a user's own metric is classed like a built-in one."""

from fractions import Fraction
from functools import lru_cache
from itertools import product

from fairspec.catalog.events import BIN, DECISION, NO, OUTCOME, YES, Event, Scope
from fairspec.catalog.expression import Calculator, Expression, Total, names_outcome, needs, needs_data

_CELLS = [
    Event({OUTCOME: outcome, DECISION: decision, BIN: level})
    for outcome, decision, level in product((YES, NO), (YES, NO), ("low", "high"))
]
_MASSES = dict(zip(_CELLS, map(Fraction, (17, 29, 43, 11, 23, 7, 59, 31)), strict=True))
_SCORES = {"low": Fraction(2, 7), "high": Fraction(9, 11)}


class _Probe(Calculator[Fraction]):
    def __init__(self, masses: dict[Event, Fraction]) -> None:
        self.masses = masses

    def number(self, value: Fraction) -> Fraction:
        return value

    def total(self, total: Total, scope: Scope) -> Fraction:
        # Groups differ in size and in treatment, so that a difference between two of them does not vanish.
        tilt = 1 + sum(sum(value.encode()) for name, value in scope if name != BIN) % 97
        amount = Fraction(0)
        for cell, mass in self.masses.items():
            if total.event.where(BIN, dict(scope).get(BIN)) <= cell:
                people = mass * tilt if cell.get(DECISION) == YES else mass
                amount += people * _SCORES[cell.values[BIN]] if total.quantity == "score" else people
        return amount

    def bins(self) -> list[str]:
        return list(_SCORES)


@lru_cache(maxsize=256)
def reads_outcome(expression: Expression) -> bool:
    """`(tp + fp) / n` names the outcome, and does not depend on it."""
    if not names_outcome(expression):
        return False
    if needs_data(expression):
        return True
    moved = {cell: mass + (5 if cell.get(OUTCOME) == YES else -5) for cell, mass in _MASSES.items()}
    try:
        return _Probe(_MASSES).compute(expression, ()) != _Probe(moved).compute(expression, ())
    except ZeroDivisionError:
        return True


def is_about_treatment(expression: Expression) -> bool:
    """Whether it reads decisions, scores or ranks, whatever the outcome: a selection rate, or a mean score."""
    return not needs(expression).isdisjoint(("decision", "score", "rank")) and not reads_outcome(expression)

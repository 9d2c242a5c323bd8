"""Equations that tie metrics to each other and to the base rate, found by eliminating a group's cells."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, islice
from math import prod
from typing import Any

from sympy import QQ, field, ring

from fairspec.catalog.events import DECISION, EVERYONE, NO, OUTCOME, YES, Scope
from fairspec.catalog.expression import Apply, Calculator, Expression, Number, Pick, Total, degree, needs_data, walk

Polynomial = Any
MOST_TIED = 4
RING, P, *SLOTS = ring(["p", *(f"m{place}" for place in range(MOST_TIED))], QQ)
"""Identities are polynomials in the base rate and in one slot for each metric."""

_FIELD, _P, _TPR, _FPR, _HIGH, _LOW = field("p, tpr, fpr, high, low", QQ)
_COLUMNS = [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)]
_MOST_PARTS, _MOST_TOTALS, _MOST_BITS, _MOST_POWER = 40, 8, 32, 2


class _Group(Calculator[Any]):
    """One group of size 1, in terms of its base rate, its error rates and its two mean scores."""

    def number(self, value: Fraction) -> Any:
        return _FIELD(rational(value))

    def total(self, total: Total, scope: Scope) -> Any:
        result = _FIELD.zero
        for outcome, mass, selected, score in ((YES, _P, _TPR, _HIGH), (NO, 1 - _P, _FPR, _LOW)):
            if total.event.get(OUTCOME) in (None, outcome):
                share = {None: 1, YES: selected, NO: 1 - selected}[total.event.get(DECISION)]
                result += mass * (score if total.quantity == "score" else share)
        return result


def rational(value: Fraction) -> Any:
    return QQ(value.numerator, value.denominator)


def _is_small_rate(expression: Expression) -> bool:
    """sympy cannot be interrupted, so it is given only what is sure to be quick."""
    parts = list(islice(walk(expression), _MOST_PARTS + 1))
    totals = [part for part in parts if isinstance(part, Total)]
    numbers = [part.value for part in parts if isinstance(part, Number)]
    return (
        len(parts) <= _MOST_PARTS
        and len(totals) <= _MOST_TOTALS
        and all(max(abs(each.numerator), each.denominator).bit_length() <= _MOST_BITS for each in numbers)
        and not any(isinstance(part, Apply | Pick) for part in parts)
        and not any(total.quantity == "score" and total.event.get(DECISION) for total in totals)
        and not needs_data(expression)
        and degree(expression) == 0
    )


def quotient(expression: Expression) -> Any | None:
    """`expression` in a symbolic group, if at a fixed base rate it is one linear form over another."""
    if not _is_small_rate(expression):
        return None
    try:
        value = _Group().compute(expression, EVERYONE)
    except ZeroDivisionError:
        return None
    powers = [*value.numer, *value.denom]
    return value if all(each[0] <= _MOST_POWER and sum(each[1:]) <= 1 for each in powers) else None


def is_average(value: Any) -> bool:
    """Whether a quotient is linear in the cells, so that groups add up by their sizes."""
    return value.denom.is_ground and all(each[0] <= 1 for each in value.numer)


@cache
def identity(values: tuple[Any, ...]) -> Polynomial | None:
    """A polynomial in `P` and every one of these quotients that is 0 in any group, if there is one.

    Each quotient gives an equation that is linear in the cells. They have a common solution, which makes a
    determinant vanish; the factor that does so is then confirmed by substitution.
    """
    rows = [
        [_coefficient(value.numer, column) - slot * _coefficient(value.denom, column) for column in _COLUMNS]
        for value, slot in zip(values, SLOTS, strict=False)
    ]
    used = [column for column in zip(*rows, strict=True) if any(column)]
    minor = next(filter(None, map(_determinant, combinations(used, len(rows)))), None)
    if minor is None or not _vanishes(minor, values):
        return None
    for factor, _ in minor.factor_list()[1]:
        if all(factor.degree(slot) for slot in SLOTS[: len(values)]) and _vanishes(factor, values):
            return factor
    return None


def _coefficient(form: Polynomial, column: tuple[int, ...]) -> Polynomial:
    return sum((P ** powers[0] * number for powers, number in form.items() if powers[1:] == column), RING.zero)


def _determinant(rows: Sequence[Sequence[Polynomial]]) -> Polynomial:
    if not rows:
        return RING.one
    result = RING.zero
    for place, entry in enumerate(rows[0]):
        if entry:
            result += (-1) ** place * entry * _determinant([[*row[:place], *row[place + 1 :]] for row in rows[1:]])
    return result


def _vanishes(relation: Polynomial, values: Sequence[Any]) -> bool:
    """No slot has a power above 1, so each term takes either a quotient's top or its bottom."""
    return not sum(
        prod((v.numer if power else v.denom for v, power in zip(values, powers[1:], strict=False)), start=number)
        * _P.numer ** powers[0]
        for powers, number in relation.items()
    )

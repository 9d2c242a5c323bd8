"""Linear forms, and quotients of two. A metric takes this shape wherever some of its sums are unknown."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

Exact = int | Fraction
Coefficient = TypeVar("Coefficient", Exact, float)


@dataclass(eq=False, slots=True)
class Variable:
    """Variables are numbered in the order of their making. Some solution, if there is any, lies within their bounds."""

    number: int
    low: float = -math.inf
    high: float = math.inf
    is_mass: bool = False
    """A mass is a number of people, and must not be negative."""
    starts: tuple[float, ...] = ()
    """Of a mass: its value under each of a few kinds of predictor, the most ordinary first. Searches begin there."""
    meaning: Any = None
    """What it stands for. The value that suited a parameter in one problem is tried first in the next."""


ONE = Variable(-1, 1, 1)
Linear = dict[Variable, Exact]
"""Coefficients by variable; the constant is under `ONE`. No coefficient is zero."""
Values = dict[Variable, Fraction]


def constant(value: Exact) -> Linear:
    return {ONE: value} if value else {}


def value_if_constant(form: Linear) -> Exact | None:
    return form.get(ONE, 0) if len(form) == (ONE in form) else None


def scaled(form: dict[Variable, Coefficient], factor: Coefficient) -> dict[Variable, Coefficient]:
    if factor == 1 or not factor:
        return form if factor else {}
    # The cells of a sum mostly share one coefficient, and multiplying fractions is slow.
    result, last, product = {}, None, factor
    for each, weight in form.items():
        if weight is not last:
            last, product = weight, weight * factor
        result[each] = product
    return result


def added(
    form: dict[Variable, Coefficient], other: dict[Variable, Coefficient], factor: Coefficient = 1
) -> dict[Variable, Coefficient]:
    result = dict(form)
    for each, weight in scaled(other, factor).items():
        if each not in result:
            result[each] = weight
        elif total := result[each] + weight:
            result[each] = total
        else:
            del result[each]
    return result


def value_at(form: Linear, values: Mapping[Variable, Exact]) -> Fraction:
    """A variable that is left out is 0."""
    terms = (weight * values[each] for each, weight in form.items() if each in values)
    return Fraction(sum(terms, form.get(ONE, 0)))


UNIT: Linear = {ONE: 1}


class Quotient(NamedTuple):
    """A constant `bottom` is always `UNIT`."""

    top: Linear
    bottom: Linear = UNIT

    @property
    def constant(self) -> Exact | None:
        return value_if_constant(self.top) if self.bottom is UNIT else None

    def times(self, factor: Exact) -> "Quotient":
        return Quotient(scaled(self.top, factor), self.bottom)


def divided(top: Linear, bottom: Linear) -> Quotient:
    divisor = value_if_constant(bottom)
    return Quotient(top, bottom) if divisor is None else Quotient(scaled(top, 1 / Fraction(divisor)))


def combined(symbol: str, left: Quotient, right: Quotient) -> Quotient | None:
    """`None` where the result is not one linear form over another."""
    sign = -1 if symbol == "-" else 1
    match symbol:
        case "+" | "-" if left.bottom == right.bottom:
            return Quotient(added(left.top, right.top, sign), left.bottom)
        case "+" | "-" if right.constant is not None:
            return Quotient(added(left.top, left.bottom, right.constant * sign), left.bottom)
        case "+" | "-" if left.constant is not None:
            return Quotient(added(scaled(right.bottom, left.constant), right.top, sign), right.bottom)
        case "*" if left.constant is not None:
            return right.times(left.constant)
        case "*" if right.constant is not None:
            return left.times(right.constant)
        case "/" if right.constant is not None:
            return left.times(1 / Fraction(right.constant))
        case "/" if left.bottom == right.bottom:
            return divided(left.top, right.top)
    return None

"""The catalogue's formulas as ratios of linear forms.

Variable `3 * group + class` is the share of that class, in that finest group, that is selected.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple, NoReturn

from fairspec.catalog.expression import Expression, Scope, Total, compute, needs
from fairspec.optimize.curves import CLASSES, Curves

ONE = -1
Linear = dict[int, float]
"""The coefficient of each variable, and of `ONE`."""
_LEAST_SHARE = 1e-4


class NotLinearError(Exception):
    """A formula is not one linear form over another."""


def combined(*parts: tuple[float, Linear]) -> Linear:
    """A weighted sum, without the terms that cancel."""
    total: Linear = {}
    for factor, form in parts:
        for variable, coefficient in form.items():
            before, term = total.pop(variable, 0.0), factor * coefficient
            if not math.isclose(before, -term, rel_tol=1e-12):
                total[variable] = before + term
    return total


def extent(form: Linear) -> tuple[float, float]:
    constant, slopes = form.get(ONE, 0.0), [slope for variable, slope in form.items() if variable != ONE]
    return constant + sum(min(each, 0) for each in slopes), constant + sum(max(each, 0) for each in slopes)


def _multiple(form: Linear, of: Linear) -> float | None:
    variable, coefficient = next(iter(of.items()))
    factor = form.get(variable, 0.0) / coefficient
    return None if combined((1, form), (-factor, of)) else factor


@dataclass(frozen=True)
class Quotient:
    """`below` is never negative, and is 1 unless it varies."""

    above: Linear
    below: Linear

    @staticmethod
    def of(above: Linear, below: Linear) -> Quotient:
        if not below:
            raise ZeroDivisionError
        low, high = extent(below)
        if min(-low, high) > 1e-12 * (high - low):
            raise NotLinearError
        scale = 1 / max(low, high, key=abs)
        return Quotient(combined((scale, above)), combined((scale, below)))

    @property
    def is_linear(self) -> bool:
        return self.below.keys() == {ONE}

    @property
    def constant(self) -> float | None:
        return _multiple(self.above, self.below)

    @property
    def defined(self) -> list[Linear]:
        """Forms that may not be negative. A solver cannot ask for more than 0, so this asks for a little."""
        return [] if self.is_linear else [combined((1, self.below), (-_LEAST_SHARE, {ONE: 1}))]

    @property
    def reach(self) -> tuple[float, float]:
        """Limits on the value, where it is `defined`."""
        low, high = extent(self.above)
        return min(low, 0) / _LEAST_SHARE, max(high, 0) / _LEAST_SHARE

    def __add__(self, other: Quotient) -> Quotient:
        if (factor := _multiple(self.below, other.below)) is not None:
            return Quotient(combined((1, self.above), (factor, other.above)), self.below)
        for first, second in ((self, other), (other, self)):
            if second.is_linear and (number := second.constant) is not None:
                return Quotient(combined((1, first.above), (number, first.below)), first.below)
        raise NotLinearError

    def __sub__(self, other: Quotient) -> Quotient:
        return self + Quotient(combined((-1, other.above)), other.below)

    def __mul__(self, other: Quotient) -> Quotient:
        for first, second in ((self, other), (other, self)):
            if (number := second.constant) is not None:
                return Quotient(combined((number, first.above)), first.below)
            if (factor := _multiple(second.above, first.below)) is not None:
                return Quotient(combined((factor, first.above)), second.below)
        raise NotLinearError

    def __truediv__(self, other: Quotient) -> Quotient:
        return self * Quotient.of(other.below, other.above)

    def __abs__(self) -> Quotient:
        low, high = extent(self.above)
        if low < 0 < high:
            raise NotLinearError
        return self if low >= 0 else Quotient(combined((-1, self.above)), self.below)


def quotient_of(expression: Expression, curves: Curves, scope: Scope) -> Quotient:
    """Raises `NotLinearError`, or `ZeroDivisionError` where no threshold makes it defined."""
    return compute(expression, _Forms(curves, "outcome" in needs(expression)), scope)


class _Forms(NamedTuple):
    curves: Curves
    needs_outcome: bool

    def number(self, value: Fraction) -> Quotient:
        return Quotient({ONE: float(value)} if value else {}, {ONE: 1})

    def total(self, total: Total, scope: Scope) -> Quotient:
        if total.quantity != "mass":
            raise NotLinearError
        masses = {
            3 * group + place: mass
            for group in self.curves.within(scope)
            for place, (outcome, mass) in enumerate(zip(CLASSES, self.curves.each[group].masses, strict=True))
            if mass and total.outcome in (None, outcome) and not (outcome is None and self.needs_outcome)
        }
        everybody = {ONE: sum(masses.values())}
        slope = {True: 1, False: -1, None: 0}[total.decision]
        return Quotient(combined((slope, masses), (0 if total.decision else 1, everybody)), {ONE: 1})

    def bins(self) -> NoReturn:
        raise NotLinearError

    def sqrt(self, value: Quotient) -> NoReturn:
        raise NotLinearError

    def reference(self, scope: Scope) -> NoReturn:
        raise NotLinearError

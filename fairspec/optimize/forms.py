"""The catalogue's formulas as quotients of linear forms, in the shares of each group's classes that are selected."""

from fractions import Fraction
from typing import NamedTuple, NoReturn

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Scope
from fairspec.catalog.expression import Calculator, Expression, Total, needs
from fairspec.optimize.curves import OUTCOMES, Curves
from fairspec.table.linear import (
    ONE,
    UNIT,
    Coefficient,
    Linear,
    Quotient,
    Variable,
    added,
    combined,
    constant,
    divided,
    scaled,
)

Form = dict[Variable, float]
"""A linear form in floating point."""

_LEAST_SHARE = 1e-4


class NotLinearError(Exception):
    """A formula is not one linear form over another."""


class Ratio(NamedTuple):
    """A figure for the searches. `bottom` lies in 0..1, and is 1 unless it varies."""

    top: Form
    bottom: Form

    @property
    def is_linear(self) -> bool:
        return self.bottom == UNIT

    @property
    def defined(self) -> list[Form]:
        """Forms that may not be negative. A solver cannot ask for more than 0, so this asks for a little."""
        return [] if self.is_linear else [added(self.bottom, {ONE: -_LEAST_SHARE})]

    @property
    def reach(self) -> tuple[float, float]:
        """Limits on the value, where it is `defined`."""
        low, high = extent(self.top)
        return min(low, 0) / _LEAST_SHARE, max(high, 0) / _LEAST_SHARE


def ratio_of(expression: Expression, curves: Curves, scope: Scope) -> Ratio:
    """Raises `NotLinearError`, or `ZeroDivisionError` where no threshold makes it defined."""
    quotient = _Forms(curves, "outcome" in needs(expression)).compute(expression, scope)
    return Ratio(*({each: float(weight) for each, weight in form.items()} for form in quotient))


def extent(form: dict[Variable, Coefficient]) -> tuple[Coefficient, Coefficient]:
    offset, slopes = form.get(ONE, 0), [slope for each, slope in form.items() if each is not ONE]
    return offset + sum(slope for slope in slopes if slope < 0), offset + sum(slope for slope in slopes if slope > 0)


class _Forms(Calculator[Quotient]):
    def __init__(self, curves: Curves, needs_outcome: bool) -> None:
        self._curves, self._needs_outcome = curves, needs_outcome

    def number(self, value: Fraction) -> Quotient:
        return Quotient(constant(value))

    def total(self, total: Total, scope: Scope) -> Quotient:
        if total.quantity != "mass":
            raise NotLinearError
        outcomes = (YES, NO) if self._needs_outcome else OUTCOMES
        selected: Linear = {}
        for curve in self._curves.within(scope):
            for outcome, variable, mass in zip(OUTCOMES, curve.variables, curve.masses, strict=True):
                if mass and outcome in outcomes and total.event.get(OUTCOME) in (None, outcome):
                    selected[variable] = int(mass) if mass.is_integer() else Fraction(mass)
        everyone = constant(sum(selected.values()))
        forms = {YES: selected, NO: added(everyone, selected, -1), None: everyone}
        return Quotient(forms[total.event.get(DECISION)])

    def operate(self, symbol: str, left: Quotient, right: Quotient) -> Quotient:
        if result := combined(symbol, left, right):
            return _normalised(result)
        if symbol == "/":
            symbol, right = "*", _normalised(divided(right.bottom, right.top))
        for first, second in ((left, right), (right, left)) if symbol == "*" else ():
            # A sum cancels, as in `ppv * selection_rate`.
            if (factor := _multiple(second.top, first.bottom)) is not None:
                return Quotient(scaled(first.top, factor), second.bottom)
            if (factor := _multiple(second.top, second.bottom)) is not None:
                return first.times(factor)
        raise NotLinearError

    def absolute(self, value: Quotient) -> Quotient:
        low, high = extent(value.top)
        if low < 0 < high:
            raise NotLinearError
        return value if low >= 0 else value.times(-1)

    def sqrt(self, value: Quotient) -> NoReturn:
        raise NotLinearError

    def bins(self) -> NoReturn:
        raise NotLinearError

    def reference(self, scope: Scope) -> NoReturn:
        raise NotLinearError


def _normalised(quotient: Quotient) -> Quotient:
    """With a bottom whose greatest value is 1, so that two which are multiples of each other are equal."""
    if quotient.bottom is UNIT:
        return quotient
    low, high = extent(quotient.bottom)
    if low < 0 < high:
        raise NotLinearError
    scale = 1 / Fraction(high if high > 0 else low)
    return Quotient(scaled(quotient.top, scale), scaled(quotient.bottom, scale))


def _multiple(form: Linear, of: Linear) -> Fraction | None:
    variable, weight = next(iter(of.items()))
    factor = Fraction(form.get(variable, 0), weight)
    return None if added(form, of, -factor) else factor

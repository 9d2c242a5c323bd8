"""A figure with its limits, and arithmetic that carries the limits along.

Independent errors add in squares, by the method of variance estimates recovery (MOVER; Zou and Donner, 2008).
Errors that may be related are given their worst case.
"""

import math
from typing import NamedTuple

_MARGIN = 0.1
"""Every sum and ratio goes this part of the way to its worst case, since counts move in steps."""


class Estimate(NamedTuple):
    value: float
    low: float = -math.inf
    high: float = math.inf

    def within(self, least: float, most: float) -> "Estimate":
        """Cut back to what is possible, and still holding the value."""
        return Estimate(self.value, min(max(self.low, least), self.value), max(min(self.high, most), self.value))


class Coarse(Estimate):
    """Its error is lumpy, from few people, or one-sided, from a magnitude. Two such do not add in squares."""


def _adds_in_squares(a: Estimate, b: Estimate, independent: bool) -> bool:
    return independent and not (isinstance(a, Coarse) and isinstance(b, Coarse))


def certain(value: float) -> Estimate:
    return Estimate(value, value, value)


def negated(a: Estimate) -> Estimate:
    return type(a)(-a.value, -a.high, -a.low)


def magnitude(a: Estimate) -> Estimate:
    return Coarse(abs(a.value), max(a.low, -a.high, 0.0), max(a.high, -a.low))


def root(a: Estimate) -> Estimate:
    return Estimate(*(math.sqrt(max(each, 0)) for each in a))


def plus(a: Estimate, b: Estimate, independent: bool) -> Estimate:
    value = a.value + b.value
    if not _adds_in_squares(a, b, independent):
        return Estimate(value, a.low + b.low, a.high + b.high)
    below, above = (a.value - a.low, b.value - b.low), (a.high - a.value, b.high - b.value)
    return Estimate(value, value - _reach(below, above), value + _reach(above, below))


def _reach(sides: tuple[float, float], opposite: tuple[float, float]) -> float:
    """Squares fall short where both intervals are squeezed on this side, as for two rare events. So lean on skew."""
    skew = min(
        1 - 2 * side / (side + other) if other > side else 0 for side, other in zip(sides, opposite, strict=True)
    )
    lean = min(_MARGIN + skew, 1)
    return math.inf if math.inf in sides else (1 - lean) * math.hypot(*sides) + lean * sum(sides)


def minus(a: Estimate, b: Estimate, independent: bool) -> Estimate:
    return plus(a, negated(b), independent)


def times(a: Estimate, b: Estimate, independent: bool = False) -> Estimate:
    corners = [x * y if x and y else 0.0 for x in (a.low, a.high) for y in (b.low, b.high)]
    return Estimate(a.value * b.value, min(corners), max(corners))


def over(a: Estimate, b: Estimate, independent: bool) -> Estimate:
    """Where `b` is 0 the value means nothing, but the limits still do."""
    value = a.value / b.value if b.value else math.inf
    if a.low >= 0 and b.low >= 0:
        inverse = _least_ratio(b, a, independent)
        return Estimate(value, _least_ratio(a, b, independent), 1 / inverse if inverse else math.inf)
    if b.low <= 0 <= b.high:
        return Estimate(value)
    return times(a, Estimate(0, 1 / b.high, 1 / b.low))._replace(value=value)


def _least_ratio(a: Estimate, b: Estimate, independent: bool) -> float:
    """The r at which the lower limit of a - r * b is 0."""
    if not a.low or b.high == math.inf:
        return 0.0
    if not b.high:
        return math.inf
    if not _adds_in_squares(a, b, independent):
        return a.low / b.high
    # In units of a.value and b.high, so that no square overflows.
    top, middle = a.low / a.value * (2 - a.low / a.value), b.value / b.high
    least = a.value / b.high * top / (middle + math.sqrt(max(middle**2 - top * (2 * middle - 1), 0)))
    return (1 - _MARGIN) * least + _MARGIN * a.low / b.high


ARITHMETIC = {"+": plus, "-": minus, "*": times, "/": over}

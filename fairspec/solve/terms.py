"""A metric as a quotient of two linear forms. What does not fit that shape gets a variable and a product."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import BIN, Expression, Named, Scope, Total, compute
from fairspec.solve.layout import Layout
from fairspec.solve.problem import (
    IMPOSSIBLE,
    ONE,
    Choice,
    Exact,
    Linear,
    Piece,
    Product,
    Row,
    Rows,
    Variable,
    added,
    constant,
    is_not_negative,
    largest_size,
    relation,
    scaled,
    value_if_constant,
)

UNIT: Linear = {ONE: 1}


@dataclass(slots=True)
class Quotient:
    """`bottom` is `UNIT`, or a sum of masses that has been asserted positive and whose first coefficient is 1."""

    terms: Terms
    top: Linear
    bottom: Linear

    @property
    def constant(self) -> Exact | None:
        return value_if_constant(self.top) if self.bottom is UNIT else None

    def __add__(self, other: Quotient) -> Quotient:
        return self._plus(other, 1)

    def __sub__(self, other: Quotient) -> Quotient:
        return self._plus(other, -1)

    def _plus(self, other: Quotient, sign: int) -> Quotient:
        if self.bottom == other.bottom:
            return Quotient(self.terms, added(self.top, other.top, sign), self.bottom)
        if other.constant is not None:
            return Quotient(self.terms, added(self.top, self.bottom, other.constant * sign), self.bottom)
        if self.constant is not None:
            return Quotient(self.terms, added(scaled(other.bottom, self.constant), other.top, sign), other.bottom)
        return Quotient(self.terms, added(self.terms.linear(self), self.terms.linear(other), sign), UNIT)

    def __mul__(self, other: Quotient) -> Quotient:
        terms = self.terms
        for one, another in ((self, other), (other, self)):
            factor = value_if_constant(terms.layout.simplified(one.top)) if one.bottom is UNIT else None
            if factor is not None:
                return Quotient(terms, scaled(another.top, factor), another.bottom)
        return Quotient(terms, terms.times(terms.variable_for(self), other.top, {}), other.bottom)

    def __truediv__(self, other: Quotient) -> Quotient:
        if other.constant:
            return Quotient(self.terms, scaled(self.top, 1 / Fraction(other.constant)), self.bottom)
        if self.bottom == other.bottom:
            return self.terms.divided(self.top, other.top)
        return self.terms.divided(self.terms.linear(self), self.terms.linear(other))

    def __abs__(self) -> Quotient:
        return Quotient(self.terms, self.terms.absolute(self.top), self.bottom)


class _Helper(NamedTuple):
    """Ways to tie a helper variable to what it stands for. A limit on it needs only one side, which is far easier."""

    at_least: Piece
    at_most: Piece
    exact: Piece


class Terms:
    """Computes expressions over a layout, and puts the constraints that this takes into the current piece."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.piece = Piece()
        self._metrics: dict[tuple[int, Scope], tuple[Quotient, Piece, Named]] = {}
        self._helpers: dict[Variable, _Helper] = {}
        self._names: dict[tuple[frozenset[tuple[Variable, Exact]], ...], tuple[Variable, Piece]] = {}

    @contextmanager
    def building(self, note: str = "") -> Iterator[Piece]:
        outer, self.piece = self.piece, Piece(note=note)
        try:
            yield self.piece
        finally:
            self.piece = outer

    def fresh(self, low: float = -math.inf, high: float = math.inf) -> Variable:
        return self.layout.new_variable(self.piece, low, high)

    def require(self, *rows: Row) -> None:
        self.piece.rows += rows
        self._tie(rows)

    def choose(self, options: Iterable[Rows], usual: Rows | None = None) -> None:
        self.piece.choices.append(choice := Choice(tuple(options), usual))
        self._tie(row for option in choice.options for row in option)

    def _tie(self, rows: Iterable[Row]) -> None:
        for row in rows if self._helpers else ():
            for each in filter(self._helpers.__contains__, row.form):
                helper = self._helpers[each]
                self.piece.uses.append(helper.exact if row.symbol == "==" else helper[row.form[each] < 0])

    def of(self, expression: Expression, scope: Scope) -> Quotient:
        return compute(expression, self, scope)

    def metric(self, metric: Named, scope: Scope) -> Quotient:
        # By identity: a name can mean two things when two specs are compared, and hashing a formula is slow.
        key = (id(metric.operand), scope)
        if (known := self._metrics.get(key)) is None:
            with self.building() as piece:
                known = self._metrics[key] = compute(metric.operand, self, scope), piece, metric
        self.piece.uses.append(known[1])
        return known[0]

    def number(self, value: Fraction) -> Quotient:
        return Quotient(self, constant(value), UNIT)

    def total(self, total: Total, scope: Scope) -> Quotient:
        self.piece.uses.append(self.layout.piece(tuple(pair for pair in scope if pair[0] != BIN)))
        return Quotient(self, self.layout.total(total, scope), UNIT)

    def bins(self) -> list[str]:
        return [each.name for each in self.layout.population.spec.bins]

    def sqrt(self, value: Quotient) -> Quotient:
        raise TypeError("only a figure that needs data has a root")

    def reference(self, scope: Scope) -> Scope:
        return self.layout.population.spec.reference_of(scope)

    def divided(self, top: Linear, bottom: Linear) -> Quotient:
        """Also asserts that the quotient is defined."""
        bottom = self.layout.simplified(bottom)
        if (divisor := value_if_constant(bottom)) is not None:
            if not divisor:
                self.require(IMPOSSIBLE)
            return Quotient(self, scaled(top, 1 / Fraction(divisor or 1)), UNIT)
        if is_not_negative(bottom):
            self.require(relation(bottom, ">", {}))
            scale = _inverse(bottom[_first(bottom)])
            return Quotient(self, scaled(top, scale), scaled(bottom, scale))
        self.choose((relation(bottom, symbol, {}),) for symbol in "><")
        quotient = self.fresh()
        self.require(relation(self.times(quotient, bottom, top), "==", top))
        return Quotient(self, {quotient: 1}, UNIT)

    def times(self, parameter: Variable, factor: Linear, near: Linear) -> Linear:
        if (value := value_if_constant(factor)) is not None:
            return scaled({parameter: 1}, value)
        result = self.fresh()
        self.piece.products.append(Product(result, parameter, factor, near, self.layout.range_of(factor)))
        self.piece.uses += [self._helpers[each].exact for each in factor if each in self._helpers]
        return {result: 1}

    def absolute(self, form: Linear) -> Linear:
        if not form:
            return form
        variable, sides = self.fresh(0, largest_size(form)), (form, scaled(form, -1))
        size: Linear = {variable: 1}
        self.require(*(relation(side, "<=", size) for side in sides))
        with self.building() as exact:
            self.choose((relation(size, "<=", side),) for side in sides)
        self._helpers[variable] = _Helper(Piece(), exact, exact)
        return size

    def linear(self, quotient: Quotient) -> Linear:
        if quotient.bottom is UNIT:
            return quotient.top
        form, declaration = self._named(quotient)
        self.piece.uses.append(declaration)
        return form

    def variable_for(self, quotient: Quotient) -> Variable:
        variable = self.fresh(*extent(quotient))
        self.require(relation({variable: 1}, "==", self.linear(quotient)))
        return variable

    def _named(self, quotient: Quotient) -> tuple[Linear, Piece]:
        """The quotient in terms of a variable, and the piece that declares that.

        Quotients that move together, such as `tpr` and `fnr`, share a variable.
        """
        bottom = quotient.bottom
        offset = quotient.top.get(_first(bottom), 0)
        rest = added(quotient.top, bottom, -offset)
        if not rest:
            return constant(offset), Piece()
        scale = rest[_first(rest)]
        rest = scaled(rest, _inverse(scale))
        key = (frozenset(rest.items()), frozenset(bottom.items()))
        if key not in self._names:
            self._names[key] = self._name(rest, bottom)
        variable, declaration = self._names[key]
        return added(constant(offset), {variable: scale}), declaration

    def _name(self, top: Linear, bottom: Linear) -> tuple[Variable, Piece]:
        with self.building() as declaration:
            variable = self.fresh(*extent(Quotient(self, top, bottom)))
            declaration.uses += dict.fromkeys(self.layout.homes[each] for each in (*top, *bottom) if each is not ONE)
            product = self.times(variable, bottom, top)
        ties = []
        for symbol in (">=", "<=", "=="):
            with self.building() as tie:
                tie.uses.append(declaration)
                self.require(relation(product, symbol, top))
            ties.append(tie)
        self._helpers[variable] = _Helper(*ties)
        return variable, declaration


def _first(form: Linear) -> Variable:
    return min(form, key=lambda each: each.number)


def _inverse(number: Exact) -> Exact:
    return number if abs(number) == 1 else 1 / Fraction(number)


def extent(quotient: Quotient) -> tuple[float, float]:
    """Numbers that it lies between."""
    top, bottom = quotient.top, quotient.bottom
    if bottom is UNIT:
        return -largest_size(top), largest_size(top)
    if not (bottom and top.keys() <= bottom.keys() and is_not_negative(bottom)):
        return -math.inf, math.inf
    # It is a weighted mean of these.
    slopes = [Fraction(*pair) for pair in {(top.get(each, 0), weight) for each, weight in bottom.items()}]
    low, high = math.floor(min(slopes)), math.ceil(max(slopes))
    return (low, high) if max(-low, high) < 2**40 else (-math.inf, math.inf)

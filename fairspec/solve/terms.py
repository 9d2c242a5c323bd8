"""A metric as a quotient of two linear forms. What does not fit that shape gets a variable and a product."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.events import Scope, without_bin
from fairspec.catalog.expression import Calculator, Named, Total
from fairspec.model.variables import Subject
from fairspec.solve.layout import Layout
from fairspec.solve.problem import (
    IMPOSSIBLE,
    Choice,
    Constraint,
    Constraints,
    Piece,
    Product,
    is_not_negative,
    largest_size,
    relation,
)
from fairspec.table.linear import (
    ONE,
    UNIT,
    Exact,
    Linear,
    Quotient,
    Variable,
    added,
    combined,
    constant,
    scaled,
    value_if_constant,
)


class _Helper(NamedTuple):
    """Ways to tie a helper variable to what it stands for. A limit on it needs only one side, which is far easier."""

    at_least: Piece
    at_most: Piece
    exact: Piece


class Terms(Calculator[Quotient]):
    """Computes expressions over a layout, and puts the constraints that this takes into the current piece.

    The bottom of each quotient is `UNIT`, or a sum of masses that is required to be positive and starts with a 1.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.piece, self.subject = Piece(), Subject()
        self._metrics: dict[tuple[int, Scope, int], tuple[Quotient, Piece, object]] = {}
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

    def require(self, *rows: Constraint) -> None:
        self.piece.rows += rows
        self._tie(rows)

    def choose(self, options: Iterable[Constraints], usual: Constraints | None = None) -> None:
        self.piece.choices.append(choice := Choice(tuple(options), usual))
        self._tie(row for option in choice.options for row in option)

    def _tie(self, rows: Iterable[Constraint]) -> None:
        for row in rows if self._helpers else ():
            for each in filter(self._helpers.__contains__, row.form):
                helper = self._helpers[each]
                self.piece.uses.append(helper.exact if row.symbol == "==" else helper[row.form[each] < 0])

    def metric(self, metric: Named, scope: Scope) -> Quotient:
        # By identity: a name can mean two things when two specs are compared, and hashing a formula is slow.
        key = (id(metric.operand), scope, id(self.subject))
        if (known := self._metrics.get(key)) is None:
            with self.building() as piece:
                known = self._metrics[key] = self.compute(metric.operand, scope), piece, (metric, self.subject)
        self.piece.uses.append(known[1])
        return known[0]

    def number(self, value: Fraction) -> Quotient:
        return Quotient(constant(value))

    def total(self, total: Total, scope: Scope) -> Quotient:
        self.piece.uses.append(self.layout.piece(without_bin(scope)))
        score, treatment = self.subject.score, self.subject.treatment
        bound = Total(total.quantity, self.subject.bound(total.event))
        system = self.layout.population.system_of([*bound.event.values, treatment.name if treatment else None])
        return Quotient(self.layout.total(bound, scope, score.name if score else None, system))

    def bins(self) -> list[str]:
        return [each.name for each in self.subject.bins]

    def operate(self, symbol: str, left: Quotient, right: Quotient) -> Quotient:
        if symbol == "*":
            return self._product(left, right)
        if symbol == "/" and not right.constant:
            if left.bottom == right.bottom:
                return self.divided(left.top, right.top)
            return self.divided(self.linear(left), self.linear(right))
        sign = 1 if symbol == "+" else -1
        return combined(symbol, left, right) or Quotient(added(self.linear(left), self.linear(right), sign))

    def _product(self, left: Quotient, right: Quotient) -> Quotient:
        for one, another in ((left, right), (right, left)):
            if (factor := Quotient(self.layout.simplified(one.top), one.bottom).constant) is not None:
                return another.times(factor)
        return Quotient(self.times(self.variable_for(left), right.top, {}), right.bottom)

    def reference(self, scope: Scope) -> Scope:
        return self.layout.population.spec.reference_of(scope)

    def divided(self, top: Linear, bottom: Linear) -> Quotient:
        """Also asserts that the quotient is defined."""
        bottom = self.layout.simplified(bottom)
        if (divisor := value_if_constant(bottom)) is not None:
            if not divisor:
                self.require(IMPOSSIBLE)
            return Quotient(scaled(top, 1 / Fraction(divisor or 1)))
        if is_not_negative(bottom):
            self.require(relation(bottom, ">", {}))
            scale = _inverse(bottom[_first(bottom)])
            return Quotient(scaled(top, scale), scaled(bottom, scale))
        self.choose((relation(bottom, symbol, {}),) for symbol in "><")
        quotient = self.fresh()
        self.require(relation(self.times(quotient, bottom, top), "==", top))
        return Quotient({quotient: 1})

    def times(self, parameter: Variable, factor: Linear, near: Linear) -> Linear:
        if (value := value_if_constant(factor)) is not None:
            return scaled({parameter: 1}, value)
        result = self.fresh()
        self.piece.products.append(Product(result, parameter, factor, near, self.layout.range_of(factor)))
        self.piece.uses += [self._helpers[each].exact for each in factor if each in self._helpers]
        return {result: 1}

    def absolute(self, value: Quotient) -> Quotient:
        if not (form := value.top):
            return value
        variable, sides = self.fresh(0, largest_size(form)), (form, scaled(form, -1))
        size: Linear = {variable: 1}
        self.require(*(relation(side, "<=", size) for side in sides))
        with self.building() as exact:
            self.choose((relation(size, "<=", side),) for side in sides)
        self._helpers[variable] = _Helper(Piece(), exact, exact)
        return Quotient(size, value.bottom)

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
            variable = self.fresh(*extent(Quotient(top, bottom)))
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

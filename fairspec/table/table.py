"""A population as sums over cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fairspec.catalog.expression import BIN, Expression, Named, Operation, Quantity, Scope, Table, Total, compute, needs
from fairspec.model.spec import Spec
from fairspec.table.cell import Amount, Cell, Sums

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

_Classes = dict[tuple[bool | None, bool | None], dict[Quantity, Amount]]


class UndefinedError(ArithmeticError):
    """A figure cannot be known from these cells."""


class CellTable:
    """Under survey weights, `sample` has the same cells with each row counted once.

    `ranks` has the scores in each cell, when a metric needs their order.
    """

    def __init__(
        self,
        spec: Spec,
        dimensions: tuple[str, ...],
        cells: Mapping[Cell, Sums],
        sample: "CellTable | None" = None,
        ranks: "Ranks | None" = None,
    ) -> None:
        self.spec, self.dimensions, self.cells, self.sample, self.ranks = spec, dimensions, cells, sample, ranks
        self._members: dict[tuple[str, ...], dict[Scope, list[Cell]]] = {}
        self._classes: dict[Scope, _Classes] = {}
        self._sizes: dict[Scope, Amount] = {}
        self._pairs: dict[Scope, Fraction] = {}
        self._formulas: dict[int, tuple[Expression, Callable[[Scope], Fraction | None]]] = {}

    def scopes(self, dimensions: Iterable[str]) -> list[Scope]:
        """Each combination of these dimensions' values that somebody has."""
        return [scope for scope in self._margin(tuple(sorted(dimensions))) if self.size(scope)]

    def size(self, scope: Scope) -> Amount:
        if scope not in self._sizes:
            self._sizes[scope] = sum(sums["mass"] for sums in self.classes(scope).values())
        return self._sizes[scope]

    def members(self, scope: Scope) -> list[Cell]:
        """The cells that make up `scope`."""
        return self._margin(tuple([dimension for dimension, _ in scope])).get(scope, [])

    def classes(self, scope: Scope) -> _Classes:
        """The sums for `scope`, by outcome and decision."""
        classes = self._classes.get(scope)
        if classes is None:
            classes = self._classes[scope] = {}
            for cell in self.members(scope):
                into = classes.setdefault((cell.outcome, cell.decision), {})
                for quantity, amount in self.cells[cell].items():
                    into[quantity] = into[quantity] + amount if quantity in into else amount
        return classes

    def ordered_pairs(self, scope: Scope) -> Fraction:
        """The one quantity that is not a sum over cells."""
        if self.ranks is None:
            raise UndefinedError
        if scope not in self._pairs:
            self._pairs[scope] = self.ranks.ordered_pairs(self.members(scope))
        return self._pairs[scope]

    def value(self, expression: Expression, scope: Scope) -> Fraction | None:
        """An exact figure, from the people who have all that it needs; `None` where it is undefined."""
        # Kept by identity, since hashing an expression costs more than computing it.
        if id(expression) not in self._formulas:
            self._formulas[id(expression)] = expression, self._prepared(expression)
        return self._formulas[id(expression)][1](scope)

    def _prepared(self, expression: Expression) -> Callable[[Scope], Fraction | None]:
        exact = _Exact(self, not needs(expression).isdisjoint(("outcome", "continuous outcome")))
        figure: Callable[[Scope], Fraction] = partial(compute, expression, exact)
        match expression:
            case Named(_, Operation("/", Total() as part, Total() as whole)):
                # Most metrics are one sum over another, which takes a single fraction.
                def figure(scope: Scope) -> Fraction:
                    return Fraction(exact.amount(part, scope), exact.amount(whole, scope))

        def defined(scope: Scope) -> Fraction | None:
            try:
                return figure(scope)
            except (ZeroDivisionError, UndefinedError):
                return None

        return defined

    def exact(self) -> Table[Fraction]:
        """For computing on a table in which no outcome is missing."""
        return _Exact(self, needs_outcome=False)

    def _margin(self, dimensions: tuple[str, ...]) -> dict[Scope, list[Cell]]:
        if dimensions not in self._members:
            places = [(*self.dimensions, BIN).index(dimension) for dimension in dimensions]
            margin: dict[tuple[str | None, ...], list[Cell]] = defaultdict(list)
            for cell in self.cells:
                values = (*cell.values, cell.bin)
                margin[tuple([values[place] for place in places])].append(cell)
            self._members[dimensions] = {
                tuple(zip(dimensions, values, strict=True)): cells  # type: ignore[arg-type]
                for values, cells in margin.items()
                if None not in values
            }
        return self._members[dimensions]


class _Exact(NamedTuple):
    table: CellTable
    needs_outcome: bool

    def number(self, value: Fraction) -> Fraction:
        return value

    def total(self, total: Total, scope: Scope) -> Fraction:
        return Fraction(self.amount(total, scope))

    def amount(self, total: Total, scope: Scope) -> Amount:
        amount: Amount = 0
        for (outcome, decision), sums in self.table.classes(scope).items():
            if total.decision is not None and total.decision != decision:
                continue
            if outcome is None and self.needs_outcome:
                if sums["mass"] and not self._has_outcomes(scope, decision):
                    raise UndefinedError
            elif total.outcome is None or total.outcome == outcome:
                amount += sums.get(total.quantity, 0)
        return self.table.ordered_pairs(scope) if total.quantity == "ordered_pairs" else amount

    def _has_outcomes(self, scope: Scope, decision: bool | None) -> bool:
        """When nobody's outcome is known in a whole decision class, nothing stands in for that class."""
        classes = self.table.classes(tuple(pair for pair in scope if pair[0] != BIN))
        return any(classes.get((outcome, decision), {}).get("mass") for outcome in (True, False))

    def bins(self) -> list[str]:
        return [each.name for each in self.table.spec.bins]

    def sqrt(self, value: Fraction) -> Fraction:
        return square_root(value)

    def reference(self, scope: Scope) -> Scope:
        spec = self.table.spec
        if not any((attribute := spec.attribute(name)) and attribute.reference for name, _ in scope):
            raise UndefinedError
        return spec.reference_of(scope)


def square_root(value: Fraction) -> Fraction:
    """Exact where the root is rational, and good to 30 digits elsewhere."""
    if value < 0:
        raise UndefinedError
    scale = 10**30
    return Fraction(math.isqrt(value.numerator * value.denominator * scale**2), value.denominator * scale)


def approximate(number: Amount) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf

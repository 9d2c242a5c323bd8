"""A population as sums over cells."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from fairspec.catalog.events import BIN, OUTCOME, Cell, Event, Scope, dimensions_of, without_bin
from fairspec.catalog.expression import Amount, Calculator, Expression, Named, Operation, Quantity, Total, names_outcome
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.model.spec import Grouping, Spec
from fairspec.model.variables import Subject

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

Sums = Mapping[Quantity, Amount]


MOST_FIGURES = 500_000


class UndefinedError(ArithmeticError):
    """A figure cannot be known from these cells."""


class CellTable:
    """The cells' variables are the `dimensions`, the roles of the `subject`, and perhaps other decisions.

    Under survey weights, `sample` has the same cells with each row counted once.

    `ranks` has the scores in each cell, when a metric needs their order.
    """

    def __init__(
        self,
        spec: Spec,
        subject: Subject,
        dimensions: tuple[str, ...],
        cells: Mapping[Cell, Sums],
        sample: "CellTable | None" = None,
        ranks: "Ranks | None" = None,
    ) -> None:
        self.spec, self.subject, self.dimensions = spec, subject, dimensions
        self.cells, self.sample, self.ranks = cells, sample, ranks
        self._members: dict[tuple[str, ...], dict[Scope, list[Cell]]] = {}
        self._classes: dict[tuple[Scope, Quantity], dict[Event, Amount]] = {}
        self._sizes: dict[Scope, Amount] = {}
        self._pairs: dict[Scope, Fraction] = {}
        self._formulas: dict[int, tuple[Expression, Callable[[Scope], Fraction | None]]] = {}

    def scopes(self, dimensions: Iterable[str]) -> list[Scope]:
        """Each combination of these dimensions' values that somebody has."""
        return [scope for scope in self._margin(tuple(sorted(dimensions))) if self.size(scope)]

    def size(self, scope: Scope) -> Amount:
        if scope not in self._sizes:
            self._sizes[scope] = sum(self.classes(scope).values())
        return self._sizes[scope]

    def members(self, scope: Scope) -> list[Cell]:
        """The cells that make up `scope`."""
        return self._margin(dimensions_of(scope)).get(scope, [])

    @cached_property
    def class_of(self) -> dict[Cell, Event]:
        """What each cell says besides its group and its bin, such as that its people are false positives."""
        variables = sorted({variable for cell in self.cells for variable in cell.values} - {*self.dimensions, BIN})
        event_of = cache(lambda *values: Event(dict(zip(variables, values, strict=True))))
        return {cell: event_of(*map(cell.values.get, variables)) for cell in self.cells}

    def classes(self, scope: Scope, quantity: Quantity = "mass") -> Mapping[Event, Amount]:
        """One quantity's sums for `scope`, by the class of its cells."""
        sums = self._classes.get((scope, quantity))
        if sums is None:
            sums = self._classes[scope, quantity] = {}
            for cell in self.members(scope):
                event = self.class_of[cell]
                sums[event] = sums.get(event, 0) + self.cells[cell].get(quantity, 0)
        return sums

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
        exact = _Exact(self, names_outcome(expression))
        figure: Callable[[Scope], Fraction] = partial(exact.compute, expression)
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

    def exact(self) -> Calculator[Fraction]:
        """For computing on a table in which no outcome is missing."""
        return _Exact(self, needs_outcome=False)

    def _margin(self, dimensions: tuple[str, ...]) -> dict[Scope, list[Cell]]:
        if dimensions not in self._members:
            margin: dict[tuple[str | None, ...], list[Cell]] = defaultdict(list)
            for cell in self.cells:
                margin[tuple(map(cell.values.get, dimensions))].append(cell)
            self._members[dimensions] = {
                tuple(zip(dimensions, values, strict=True)): cells  # type: ignore[arg-type]
                for values, cells in margin.items()
                if None not in values
            }
        return self._members[dimensions]


class _Exact(Calculator[Fraction]):
    def __init__(self, table: CellTable, needs_outcome: bool) -> None:
        self.table, self.needs_outcome = table, needs_outcome

    def number(self, value: Fraction) -> Fraction:
        return value

    def total(self, total: Total, scope: Scope) -> Fraction:
        return Fraction(self.amount(total, scope))

    def amount(self, total: Total, scope: Scope) -> Amount:
        amount: Amount = 0
        for event, own in self.table.classes(scope, total.quantity).items():
            if self.needs_outcome and OUTCOME not in event.values:
                is_read = total.event.agrees_with(event) and self.table.classes(scope)[event]
                if is_read and not self._has_outcomes(scope, event):
                    raise UndefinedError
            elif total.event <= event:
                amount += own
        return self.table.ordered_pairs(scope) if total.quantity == "ordered_pairs" else amount

    def _has_outcomes(self, scope: Scope, unknown: Event) -> bool:
        """When nobody's outcome is known in a whole decision class, nothing stands in for that class."""
        classes = self.table.classes(without_bin(scope))
        return any(mass for event, mass in classes.items() if unknown < event)

    def bins(self) -> list[str]:
        return [each.name for each in self.table.subject.bins]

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


def too_many_figures(
    path: str | None, groups: Callable[[Grouping], int], asked: Iterable[tuple[Grouping, int]]
) -> Diagnostic | None:
    """`asked` has each set of groups, with the number of figures that each group in it needs."""
    groups, total = cache(groups), 0
    for dimensions, figures in asked:
        if (total := total + groups(dimensions) * figures) > MOST_FIGURES:
            message = f"the spec asks for more than {MOST_FIGURES:,} figures"
            why = "each metric counts once for each group, in each stratum and score bin that it is taken in"
            advice = "check that no attribute or `given` column is an identifier, or use fewer groups or `bins`"
            return diagnose("limit", message, path=path, why=why, help=advice)
    return None

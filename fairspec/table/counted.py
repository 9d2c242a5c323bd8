"""The table of a dataset, in which some people may lack an outcome or a score."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from fairspec.catalog.events import BIN, DECISION, OUTCOME, Cell, Scope
from fairspec.catalog.expression import Amount, Expression, Quantity, names_outcome, needs, picked_by
from fairspec.model.spec import Spec
from fairspec.model.variables import Subject
from fairspec.table.table import CellTable, Sums

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

Key = TypeVar("Key")
Moments = Mapping[Cell, Mapping[tuple[Quantity, Quantity], Amount]]
"""For quantities (a, b), in either order: the sum over the cell's rows of v * a * b.

`a` and `b` are a row's own values, so `mass` is 1. `v` is its weight, squared if it is a survey weight. These are
the covariances of the cell's sums when the number of people is Poisson. ("mass", "mass") is always there. So is,
when a metric reads the score, each pair within one family: mass, score and squared_score; mass and the three
errors; mass and above_median. Pairs across families are not summed.
"""


class CountedTable(CellTable):
    """`rows` has the rows behind each cell. `undecided` has the people and rows that a `where` could not judge.

    With a continuous outcome, a cell's outcome is yes where it is known. A cell with no score has no bin.
    """

    def __init__(
        self,
        spec: Spec,
        subject: Subject,
        dimensions: tuple[str, ...],
        cells: Mapping[Cell, Sums],
        rows: Mapping[Cell, int],
        moments: Moments,
        ranks: "Ranks | None" = None,
        undecided: Mapping[Cell, tuple[Amount, int]] | None = None,
    ) -> None:
        self.has_unequal_weights = is_survey = bool(spec.weight and spec.weight.sampling)
        """Whether a weight says how much a person counts, and not how many there are."""
        sample = None
        if is_survey:
            sample = CellTable(spec, subject, dimensions, {cell: {"mass": size} for cell, size in rows.items()})
        super().__init__(spec, subject, dimensions, cells, sample, ranks)
        self.rows, self.moments, self.undecided = rows, moments, undecided or {}
        self.is_at_random = spec.is_at_random(subject)
        self._is_view = False
        self._needs: dict[int, tuple[Expression, bool, bool, frozenset[str]]] = {}
        self._reweighted: dict[frozenset[str], CountedTable] = {}

    @cached_property
    def has_unknown_outcomes(self) -> bool:
        unknown = (sums["mass"] for cell, sums in self.cells.items() if OUTCOME not in cell.values)
        return OUTCOME in self.subject.roles and any(unknown)

    def value(self, expression: Expression, scope: Scope) -> Fraction | None:
        return CellTable.value(self.view(expression, scope), expression, scope)

    def view(self, expression: Expression, scope: Scope) -> "CountedTable":
        """The people that a figure is about: those with a score if it needs one, as `unknown` weighs them."""
        if self._is_view or (self._scored is self and not self.is_at_random):
            return self
        if id(expression) not in self._needs:
            picked = frozenset(picked_by(expression))
            self._needs[id(expression)] = expression, "score" in needs(expression), names_outcome(expression), picked
        _, needs_score, needs_outcome, picked = self._needs[id(expression)]
        table = self._scored if needs_score else self
        if not (needs_outcome and self.is_at_random and table.has_unknown_outcomes):
            return table
        alike = picked.union((name for name, _ in scope), (each.name for each in self.spec.attributes)) - {BIN}
        if alike not in table._reweighted:
            table._reweighted[alike] = table._standing_for_the_unknown(alike)
        return table._reweighted[alike]

    def part(self, cells: Mapping[Cell, Sums], moments: Moments, ranks: "Ranks | None" = None) -> "CountedTable":
        """A table of other cells, whose figures are taken on them as they are."""
        rows = {cell: self.rows.get(cell, 0) for cell in cells}
        part = CountedTable(self.spec, self.subject, self.dimensions, cells, rows, moments, ranks)
        part._is_view, part.has_unequal_weights = True, self.has_unequal_weights
        return part

    @cached_property
    def _scored(self) -> "CountedTable":
        cells = {cell: sums for cell, sums in self.cells.items() if BIN in cell.values or not self.subject.score}
        return self if len(cells) == len(self.cells) else self.part(cells, self.moments, self.ranks)

    def _standing_for_the_unknown(self, alike: frozenset[str]) -> "CountedTable":
        """Known outcomes stand for the rest who share these dimensions and the decision, where there are any."""
        shared = [DECISION, *alike]
        classes: dict[tuple[object, ...], list[Cell]] = defaultdict(list)
        for cell in self.cells:
            classes[tuple(map(cell.get, shared))].append(cell)
        factors: dict[Cell, Fraction] = {}
        for members in classes.values():
            known = [cell for cell in members if OUTCOME in cell.values]
            mass, everyone = (sum(self.cells[cell]["mass"] for cell in each) for each in (known, members))
            factors |= dict.fromkeys(known, Fraction(everyone, mass)) if mass else dict.fromkeys(members, Fraction(1))
        cells = {cell: scaled(self.cells[cell], factor) for cell, factor in factors.items()}
        moments = {cell: scaled(self.moments[cell], factor**2) for cell, factor in factors.items()}
        table = self.part(cells, moments, self.ranks and self.ranks.reweighted(factors))
        table.has_unequal_weights = True
        return table

    def __reduce__(self) -> tuple[type["CountedTable"], tuple[object, ...]]:
        """Caches hold functions, which cannot be pickled, and the ranks hold everyone's score."""
        sums = self.cells, self.rows, self.moments
        return CountedTable, (self.spec, self.subject, self.dimensions, *sums, None, self.undecided)


def scaled(sums: Mapping[Key, Amount], factor: Amount) -> dict[Key, Amount]:
    return {key: amount * factor for key, amount in sums.items()}

"""Tables for groups that are known only by each person's probabilities, as from BISG.

Each estimate gives every row a weight in every group: its probability, or what least squares makes of them all. So both
are linear in the probabilities, and come from their sums and the sums of their products (Elzayn et al., 2023).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain, product
from operator import mul
from typing import NamedTuple

from fairspec.catalog.events import Cell, Scope, projected
from fairspec.catalog.expression import Amount, Expression, Quantity, picked_by, totals_in
from fairspec.diagnostics.wording import listing
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.table.counted import CountedTable, scaled
from fairspec.table.judge import is_judged

ESTIMATED = "`estimated"
"""The group of everyone who has probabilities, until they are shared out."""
FEWEST_PEOPLE = 30
"""Regression must know as much of a group as this many people of known group would tell."""

Matrix = Sequence[Sequence[Amount]]


class Chances(NamedTuple):
    """Over a cell's people, for each group's probability p: the sums of p, of p times p, and of p times a score."""

    sums: Sequence[Amount]
    products: Matrix
    scores: Sequence[Amount]

    def plus(self, other: "Chances") -> "Chances":
        products = [_added(*rows) for rows in zip(self.products, other.products, strict=True)]
        return Chances(_added(self.sums, other.sums), products, _added(self.scores, other.scores))


def _added(first: Iterable[Amount], second: Iterable[Amount]) -> list[Amount]:
    return [one + another for one, another in zip(first, second, strict=True)]


class Weighted(CountedTable):
    """Each person is in each group by their probability. `whole` has them before they were shared out."""

    def __init__(
        self, whole: CountedTable, chances: Mapping[Cell, Chances], weights: Mapping[Cell, Matrix] | None = None
    ) -> None:
        """`weights` turn a cell's probabilities into its people's weights in each group."""
        attribute = whole.spec.estimated
        assert attribute is not None
        self.whole, self.chances, self.attribute = whole, chances, attribute
        places = range(len(attribute.groups))
        plain = [[int(row == column) for column in places] for row in places]
        cells = {cell: sums for cell, sums in whole.cells.items() if cell not in chances}
        rows, moments = {cell: whole.rows[cell] for cell in cells}, {cell: whole.moments[cell] for cell in cells}
        for (cell, own), (place, group) in product(chances.items(), enumerate(attribute.groups)):
            matrix, everyone = plain if weights is None else weights.get(cell), whole.cells[cell]["mass"]
            if not (matrix and everyone):
                continue
            row, into = matrix[place], cell.where(attribute.name, group.name)
            share = Fraction(_dot(row, own.sums), everyone)
            squared = Fraction(_dot(row, [_dot(row, each) for each in own.products]), everyone)
            sums: dict[Quantity, Amount] = scaled(whole.cells[cell], share)
            cells[into] = sums | ({"score": _dot(row, own.scores)} if own.scores else {})
            rows[into], moments[into] = whole.rows[cell] * share, scaled(whole.moments[cell], squared)  # type: ignore[assignment]
        undecided = {cell.where(attribute.name, None): own for cell, own in whole.undecided.items()}
        super().__init__(whole.spec, whole.subject, whole.dimensions, cells, rows, moments, None, undecided)
        self.has_unequal_weights = True

    def view(self, expression: Expression, scope: Scope) -> CountedTable:
        is_shared_out = self.attribute.name in (*dict(scope), *picked_by(expression))
        return self._shared_out(expression, scope) if is_shared_out else self.whole.view(expression, scope)

    def _shared_out(self, expression: Expression, scope: Scope) -> CountedTable:
        return CountedTable.view(self, expression, scope)

    def __reduce__(self) -> tuple[type["Weighted"], tuple[object, ...]]:
        return Weighted, (self.whole, self.chances)


class Regressed(Weighted):
    """Each figure is from a regression on the probabilities, among those who share the rest of its group."""

    def __init__(self, weighted: Weighted) -> None:
        super().__init__(weighted.whole, weighted.chances)
        self._fits: dict[tuple[str, ...], Weighted] = {}

    def _shared_out(self, expression: Expression, scope: Scope) -> CountedTable:
        return self._within((*dict(scope), *picked_by(expression))).view(expression, scope)

    def _within(self, names: Iterable[str]) -> Weighted:
        others = tuple(sorted(set(self.dimensions).intersection(names) - {self.attribute.name}))
        if others not in self._fits:
            strata: dict[tuple[str | None, ...], list[Cell]] = defaultdict(list)
            for cell in self.chances:
                strata[tuple(map(cell.get, others))].append(cell)
            fits = ((cells, _least_squares([self.chances[cell] for cell in cells])) for cells in strata.values())
            self._fits[others] = Weighted(
                self.whole, self.chances, {c: fit for cells, fit in fits if fit for c in cells}
            )
        return self._fits[others]

    def is_read_by(self, requirement: Requirement) -> bool:
        return self.attribute.name in (
            *requirement.given,
            *chain(*requirement.across),
            *chain(*map(picked_by, requirement.expressions)),
        )

    def doubt_about(self, requirement: Requirement) -> str | None:
        """Why its regression cannot be trusted, if it cannot."""
        picked = tuple(chain(*map(picked_by, requirement.expressions)))
        vague, impossible = [], []
        for names in ({*grouping, *requirement.given, *picked} for grouping in requirement.across):
            fit = self._within(names)
            for scope in self.scopes(names) if self.attribute.name in names else ():
                if not is_judged(self, scope, projected(scope, requirement.given)):
                    continue
                squared = sum(fit.moments[cell]["mass", "mass"] for cell in fit.members(scope))
                counted = sum(self.rows[cell] for cell in self.members(scope)) if self.sample else self.size(scope)
                if not squared or fit.size(scope) ** 2 / squared < min(FEWEST_PEOPLE, counted / 10):
                    vague.append(scope_words(scope))
                elif any(_is_impossible(fit, scope, each) for each in requirement.expressions):
                    impossible.append(scope_words(scope))
        if vague:
            return f"the probabilities say too little to tell {listing(vague, 'or', 4)} from the other groups"
        return f"regression gives a rate outside 0..1 for {listing(impossible, most=4)}" if impossible else None


def _is_impossible(table: CountedTable, scope: Scope, expression: Expression) -> bool:
    """Whether it has fewer than no people of a kind that the figure tells apart."""
    roles = {role for total in totals_in(expression) for role in total.event.values}
    kinds: dict[tuple[str | None, ...], Amount] = defaultdict(int)
    for event, mass in table.classes(scope).items():
        kinds[tuple(map(event.get, roles))] += mass
    return min(kinds.values(), default=0) < 0


def _least_squares(cells: Sequence[Chances]) -> Matrix | None:
    """Row g gives each person's weight in group g: its size, times that row of the inverse of the products' sums."""
    total = reduce(Chances.plus, cells)
    size = len(total.sums)
    # A group that nobody may be in is left out, by a 1 on the diagonal.
    rows = [
        [*map(Fraction, row), *(Fraction(place == at) for at in range(size))]
        for place, row in enumerate(total.products)
    ]
    for place, row in enumerate(rows):
        row[place] += not total.sums[place]
    for place in range(size):
        if not (pivot := rows[place][place]):
            return None  # The matrix is symmetric and never negative, so it is singular.
        rows[place] = own = [each / pivot for each in rows[place]]
        for at, row in enumerate(rows):
            rows[at] = own if at == place else [each - row[place] * other for each, other in zip(row, own, strict=True)]
    return [[people * each for each in row[size:]] for people, row in zip(total.sums, rows, strict=True)]


def _dot(first: Iterable[Amount], second: Iterable[Amount]) -> Amount:
    return sum(map(mul, first, second))  # type: ignore[no-any-return]

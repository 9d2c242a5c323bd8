"""A solution as one table of cells, which the evaluator's arithmetic can then judge."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain

from fairspec.catalog.expression import Quantity, Scope
from fairspec.solve.layout import Atom, Joint, Layout
from fairspec.solve.population import Kind
from fairspec.solve.problem import Solution
from fairspec.table.cell import Cell
from fairspec.table.table import CellTable

Crowd = tuple[Scope, Fraction, Fraction]
"""People of one kind in one group: their mass and their score total."""


class Witness:
    def __init__(self, layout: Layout, groups: Collection[Scope], solution: Solution) -> None:
        self._layout, self._groups, self._values = layout, groups, solution.values
        self.is_rounded = solution.is_rounded
        self.has_scores = bool(layout.segments)

    @cached_property
    def table(self) -> CellTable:
        """The masses add up to 1. Where scores were not asked about, each cell gets one that suits it."""
        layout = self._layout
        spec = layout.population.spec
        if isinstance(layout, Joint):
            blocks = [self._crowds((group, atoms, Fraction(1)) for group, atoms in b.items()) for b in layout.groups]
            dimensions = tuple(sorted(chain(*layout.blocks)))
        else:
            blocks = [self._crowds((scope, layout.atoms(scope), share) for scope, share in self._shares().items())]
            dimensions = tuple(sorted({name for group in self._groups for name, _ in group}))
        cells: dict[Cell, dict[Quantity, Fraction]] = {}
        for kind in blocks[0]:
            for scope, mass, score in _coupled([block[kind] for block in blocks]):
                bin_name = None
                if spec.score:
                    score = score if self.has_scores else mass * self._any_score(scope, kind)
                    bin_name = next((each.name for each in spec.bins if score / mass in each), None)
                cell = Cell(tuple(map(dict(scope).get, dimensions)), kind.outcome, kind.decision, bin_name)
                sums = cells.setdefault(cell, {"mass": Fraction(0), "score": Fraction(0)})
                sums["mass"] += mass
                sums["score"] += score
        return CellTable(spec, dimensions, cells)

    def _crowds(self, groups: Iterator[tuple[Scope, list[Atom], Fraction]]) -> dict[Kind, list[Crowd]]:
        crowds: dict[Kind, list[Crowd]] = defaultdict(list)
        for scope, atoms, share in groups:
            sums: dict[Kind, tuple[Fraction, Fraction]] = {}
            for atom in atoms:
                if amount := self._values.get(atom.variable):
                    mass, score = sums.get(atom.kind, (0, 0))
                    sums[atom.kind] = (amount * atom.mass + mass, amount * atom.score + score)
            for kind, (mass, score) in sums.items():
                crowds[kind].append((scope, mass * share, score * share))
        return crowds

    def _shares(self) -> dict[Scope, Fraction]:
        """Shares that fit the beliefs, for groups whose sizes made no difference."""
        population = self._layout.population
        ranges = {s: population.share(s) or (Fraction(0), Fraction(1)) for s in self._groups}
        least, most = sum(low for low, _ in ranges.values()), sum(high for _, high in ranges.values())
        reach = Fraction(1 - least, most - least) if most > least else 0
        shares = {scope: low + (high - low) * reach for scope, (low, high) in ranges.items()}
        # A few groups out of many, or groups that overlap, need not add up.
        return (
            shares if least <= 1 <= most and all(shares.values()) else dict.fromkeys(shares, Fraction(1, len(shares)))
        )

    def _any_score(self, scope: Scope, kind: Kind) -> Fraction:
        population = self._layout.population
        kinds = population.kinds(scope, population.spec.segments(population.spec.bins))
        segments = [each.segment for each in kinds if each[:2] == kind[:2] and each.segment]
        return segments[len(segments) // 2].middle


def _coupled(blocks: list[list[Crowd]]) -> list[Crowd]:
    """Crowds over the blocks' intersections, whose margins are the given crowds.

    Each crowd is first split between the lowest and the highest mean score, so that scores add up as masses do.
    """
    if len(blocks) == 1:
        return blocks[0]
    means = [score / mass for crowds in blocks for _, mass, score in crowds]
    low, high = min(means), max(means)
    joined: list[Crowd] = []
    for end in dict.fromkeys((low, high)):
        lists = [
            [
                (scope, abs(score - mass * (low + high - end)) / (high - low) if high > low else mass)
                for scope, mass, score in crowds
            ]
            for crowds in blocks
        ]
        paired = lists[0]
        for other in lists[1:]:
            paired = list(_paired(paired, other))
        joined += [(scope, mass, mass * end) for scope, mass in paired]
    return joined


def _paired(
    first: list[tuple[Scope, Fraction]], second: list[tuple[Scope, Fraction]]
) -> Iterator[tuple[Scope, Fraction]]:
    """Match two lists of masses off against each other, which gives few cells and keeps their numbers simple."""
    waiting = second[::-1]
    for scope, mass in first:
        while mass and waiting:
            other, other_mass = waiting.pop()
            taken = min(mass, other_mass)
            mass -= taken
            if other_mass > taken:
                waiting.append((other, other_mass - taken))
            if taken:
                yield tuple(sorted(scope + other)), taken

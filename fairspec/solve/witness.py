"""A solution as one table of cells, which the evaluator's arithmetic can then judge."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, cached_property, partial, reduce
from itertools import chain
from typing import NamedTuple, TypeVar

from fairspec.catalog.events import BIN, Cell, Event, Scope, dimensions_of
from fairspec.catalog.expression import Quantity
from fairspec.catalog.metrics import BASE_RATE
from fairspec.model.spec import Spec
from fairspec.model.variables import Subject
from fairspec.solve.layout import Atom, Joint, Layout
from fairspec.solve.population import Kind
from fairspec.solve.problem import Solution
from fairspec.table.table import CellTable

T = TypeVar("T")


class Crowd(NamedTuple):
    """People of one kind in one group, with the total of each of their scores."""

    scope: Scope
    mass: Fraction
    scores: dict[str, Fraction]


class Witness:
    def __init__(self, layout: Layout, groups: Collection[Scope], solution: Solution) -> None:
        self._layout, self._groups, self._values = layout, groups, solution.values
        self.spec, self.is_rounded = layout.population.spec, solution.is_rounded
        names = chain(*layout.blocks) if isinstance(layout, Joint) else chain(*map(dimensions_of, groups))
        self.dimensions = tuple(sorted(set(names)))
        self.table = cache(lambda subject: table_about(subject, self.spec, self.dimensions, self.people))

    @cached_property
    def people(self) -> list[tuple[Event, Crowd]]:
        """The masses add up to 1. Where scores were not asked about, each crowd gets one that suits it."""
        layout = self._layout
        if isinstance(layout, Joint):
            blocks = [self._crowds((group, atoms, Fraction(1)) for group, atoms in b.items()) for b in layout.groups]
        else:
            blocks = [self._crowds((scope, layout.atoms(scope), share) for scope, share in self._shares().items())]
        systems: list[list[tuple[Event, Crowd]]] = [[] for _ in layout.population.systems]
        for kind in blocks[0]:
            for crowd in _coupled([block[kind] for block in blocks]):
                systems[kind.system].append(
                    (kind.event, crowd if layout.segments else self._with_any_scores(kind, crowd))
                )
        return reduce(partial(_joined, [each.name for each in self.spec.truths]), systems)

    def figure(self, scope: Scope, outcome: str | None) -> Fraction | None:
        """What a table of beliefs would give: an outcome's base rate, or else the share."""
        table = self.table(self.spec.subject_of(outcome))
        return table.value(BASE_RATE, scope) if outcome else Fraction(table.size(scope))

    def _crowds(self, groups: Iterator[tuple[Scope, list[Atom], Fraction]]) -> dict[Kind, list[Crowd]]:
        crowds: dict[Kind, list[Crowd]] = defaultdict(list)
        for scope, atoms, share in groups:
            masses: dict[Kind, Fraction] = defaultdict(Fraction)
            scores: dict[Kind, dict[str, Fraction]] = defaultdict(dict)
            for atom in atoms:
                if value := self._values.get(atom.variable):
                    masses[atom.kind] += value * atom.mass
                    if atom.score:
                        own = scores[atom.kind]
                        own[atom.score] = own.get(atom.score, 0) + value * atom.amount * share
            for kind, mass in masses.items():
                crowds[kind].append(Crowd(scope, mass * share, scores[kind]))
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

    def _with_any_scores(self, unscored: Kind, crowd: Crowd) -> Crowd:
        if not self.spec.scores:
            return crowd
        segments = tuple((score.name, self.spec.segments(score, score.bins)) for score in self.spec.scores)
        kinds = [kind for kind in self._layout.population.kinds(crowd.scope, segments) if kind[:2] == unscored[:2]]
        middle = kinds[len(kinds) // 2]
        return crowd._replace(scores={name: crowd.mass * segment.middle for name, segment in middle.segments})


def table_about(
    subject: Subject, spec: Spec, dimensions: tuple[str, ...], people: Iterable[tuple[Event, Crowd]]
) -> CellTable:
    """Its cells have every outcome and decision under its own name, and those of `subject` under their roles too."""
    cells: dict[Cell, dict[Quantity, Fraction]] = {}
    for event, (scope, mass, scores) in people:
        if not subject.among <= event:
            continue
        roles = {role: event.get(name) for role, name in subject.roles.items()}
        score = scores.get(subject.score.name if subject.score else "", Fraction(0))
        bin_name = next((each.name for each in subject.bins if score / mass in each), None)
        cell = Cell({**dict(scope), **event.values, **roles, BIN: bin_name})
        sums = cells.setdefault(cell, {"mass": Fraction(0), "score": Fraction(0)})
        sums["mass"] += mass
        sums["score"] += score
    return CellTable(spec, subject, dimensions, cells)


def _coupled(blocks: list[list[Crowd]]) -> list[Crowd]:
    """Crowds over the blocks' intersections, whose margins are the given crowds.

    Each crowd is first split between the lowest and the highest mean score, so that scores add up as masses do.
    """
    if len(blocks) == 1:
        return blocks[0]
    score = next(iter(blocks[0][0].scores), None)
    means = [crowd.scores[score] / crowd.mass for crowds in blocks for crowd in crowds] if score else [Fraction(0)]
    low, high = min(means), max(means)

    def mass_at(end: Fraction, crowd: Crowd) -> Fraction:
        if not score or high == low:
            return crowd.mass
        return abs(crowd.scores[score] - crowd.mass * (low + high - end)) / (high - low)

    joined: list[Crowd] = []
    for end in dict.fromkeys((low, high)):
        paired, *others = ([(crowd.scope, mass_at(end, crowd)) for crowd in crowds] for crowds in blocks)
        for other in others:
            paired = [(tuple(sorted(one + another)), mass) for one, another, mass in _paired(paired, other)]
        joined += [Crowd(scope, mass, {score: mass * end} if score else {}) for scope, mass in paired]
    return joined


def _joined(
    outcomes: Sequence[str], first: list[tuple[Event, Crowd]], second: list[tuple[Event, Crowd]]
) -> list[tuple[Event, Crowd]]:
    """The people of two systems, matched where their groups and outcomes agree."""
    alike: dict[object, list[list[tuple[tuple[Event, Crowd], Fraction]]]] = defaultdict(lambda: [[], []])
    for side, people in enumerate((first, second)):
        for event, crowd in people:
            alike[crowd.scope, *map(event.get, outcomes)][side].append(((event, crowd), crowd.mass))
    joined = []
    for ours, theirs in alike.values():
        for (event, crowd), (other_event, other), mass in _paired(ours, theirs):
            scores = {name: total * mass / each.mass for each in (crowd, other) for name, total in each.scores.items()}
            joined.append((Event(event.values | other_event.values), Crowd(crowd.scope, mass, scores)))
    return joined


def _paired(first: list[tuple[T, Fraction]], second: list[tuple[T, Fraction]]) -> Iterator[tuple[T, T, Fraction]]:
    """Match two lists of masses off against each other, which gives few cells and keeps their numbers simple."""
    waiting = second[::-1]
    for one, mass in first:
        while mass and waiting:
            other, other_mass = waiting.pop()
            taken = min(mass, other_mass)
            mass -= taken
            if other_mass > taken:
                waiting.append((other, other_mass - taken))
            if taken:
                yield one, other, taken

"""The unknowns: how many people of each kind each group has.

A score costs only linear terms. The people of one kind are split between the two ends of their segment of the range,
which can give them any mean score inside it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from operator import add, truediv
from typing import NamedTuple

from fairspec.catalog.events import (
    BIN,
    EVERYONE,
    NO,
    YES,
    Event,
    Scope,
    dimensions_of,
    narrowed,
    projected,
    without_bin,
)
from fairspec.catalog.expression import Total
from fairspec.model.values import scope_words
from fairspec.model.variables import Bin
from fairspec.solve.budget import Budget
from fairspec.solve.population import Interval, Kind, Population, Segments, merged
from fairspec.solve.problem import IMPOSSIBLE, Choice, Constraint, Piece, relation
from fairspec.table.linear import Exact, Linear, Variable, constant, scaled

_PREDICTORS = (
    (0.8, 0.2),
    (0.94, 0.06),
    (0.998, 0.002),
    (0.4, 0.1),
    (0.9, 0.6),
    (0.52, 0.48),
    (0.01, 0.004),
    (0.996, 0.99),
)
"""The tpr and fpr from which searches start."""


class Atom(NamedTuple):
    """One unit of `variable` adds this much to the mass, and to the total of one `score`.

    With no mass, it stretches an unbounded segment, or its people are counted by the atoms of another score.
    """

    variable: Variable
    kind: Kind
    mass: int
    score: str | None
    amount: Exact


class Layout:
    """The part that the two layouts share."""

    def __init__(self, population: Population, segments: Segments, budget: Budget) -> None:
        self.population, self.segments, self.budget = population, segments, budget
        self.homes: dict[Variable, Piece] = {}
        """The piece that declares each variable."""
        self._indicators = {each.name: each for each in (*population.spec.truths, *population.spec.decisions)}
        self._bins = {score.name: score.bins for score in population.spec.scores}
        self._bin_of = {
            (score, each): next(bin.name for bin in self._bins[score] if each.middle in bin)
            for score, own in segments
            for each in own
        }
        self._heights = {(score, each): (at + 0.5) / len(own) for score, own in segments for at, each in enumerate(own)}
        self._known: dict[frozenset[Variable], Linear] = {}
        self._ranges: dict[frozenset[Variable], Interval] = {}
        self._sums: dict[tuple[object, Scope], Linear] = {}

    def new_variable(self, home: Piece, low: float = -math.inf, high: float = math.inf) -> Variable:
        home.variables.append(variable := Variable(len(self.homes), low, high))
        self.homes[variable] = home
        return variable

    def atoms(self, scope: Scope) -> list[Atom]:
        raise NotImplementedError

    def piece(self, scope: Scope) -> Piece:
        """The piece that declares the atoms of `scope`."""
        raise NotImplementedError

    def total(self, total: Total, scope: Scope, score: str | None = None, system: int = 0) -> Linear:
        """Its event is in the spec's own variables. `score` is the one that is summed, or whose bin `scope` names."""
        key = (total.quantity, total.event, score, system)
        if (key, scope) not in self._sums:
            group = without_bin(scope)
            forms: dict[str | None, Linear] = defaultdict(dict)
            for atom in self.atoms(group):
                weight = atom.mass if total.quantity == "mass" else atom.amount if atom.score == score else 0
                if weight and atom.kind.system == system and total.event <= atom.kind.event:
                    forms[self._bin_holding(atom.kind, score) if group != scope else None][atom.variable] = weight
            if group == scope:
                self._sums[key, scope] = forms[None]
            else:
                # One pass serves every bin.
                for each in self._bins[score or ""]:
                    self._sums[key, narrowed(group, [(BIN, each.name)])] = forms[each.name]
        return self._sums[key, scope]

    def having(self, variable: str, value: str, scope: Scope, system: int = 0) -> Linear:
        return self.total(Total("mass", Event({variable: value})), scope, system=system)

    def _bin_holding(self, kind: Kind, score: str | None) -> str | None:
        for segment in kind.segments:
            if segment[0] == score:
                return self._bin_of[segment]
        return None

    def simplified(self, form: Linear) -> Linear:
        """A sum of cells in terms of what is known of it. This is what keeps `tpr` linear at a known base rate."""
        known = self._known.get(frozenset(form))
        if known is None or len(weights := set(form.values())) != 1:
            return form
        return scaled(known, weights.pop())

    def range_of(self, form: Linear) -> Interval | None:
        """What the beliefs say of a sum of cells."""
        ends = self._ranges.get(frozenset(form))
        if ends is None or len(weights := set(form.values())) != 1 or (weight := weights.pop()) < 0:
            return None
        return ends[0] * weight, ends[1] * weight

    def _learn(self, scope: Scope, share: Interval | None) -> None:
        for system in range(len(self.population.systems)):
            self._learn_of(system, scope, share)

    def _learn_of(self, system: int, scope: Scope, share: Interval | None) -> None:
        everyone, (least, most) = self.total(Total(), scope, system=system), share or (Fraction(0), Fraction(1))
        whole = constant(least) if least == most else everyone
        self._known[frozenset(everyone)], self._ranges[frozenset(everyone)] = whole, (least, most)
        for outcome, rate in self._rates(scope):
            for value, (low, high) in ((YES, rate), (NO, (1 - rate[1], 1 - rate[0]))):
                cells = frozenset(self.having(outcome, value, scope, system))
                self._ranges.setdefault(cells, (least * low, most * high))
                if low == high:
                    self._known.setdefault(cells, scaled(whole, low))

    def _rates(self, scope: Scope) -> list[tuple[str, Interval]]:
        rates = ((each.name, self.population.rate(scope, each.name)) for each in self.population.spec.truths)
        return [(outcome, rate) for outcome, rate in rates if rate]

    def _new_atoms(self, scope: Scope, piece: Piece, size: float) -> list[Atom]:
        """`size` is a guess at the group's."""
        atoms, population = [], self.population
        kinds = population.kinds(scope, self.segments)
        rates = {each.name: population.likely_rate(scope, each.name) for each in population.spec.truths}
        for kind, starts in zip(kinds, self._all_starts(kinds, rates, size), strict=True):
            first, *others = kind.segments or [None]
            atoms += (counted := self._spread(kind, first, starts, piece))
            for segment in others:
                own = self._spread(kind, segment, starts, piece)
                piece.rows.append(relation(_mass_of(own), "==", _mass_of(counted)))
                atoms += [atom._replace(mass=0) for atom in own]
        self._link_systems(atoms, piece)
        self.budget.spend(len(atoms) / 70)
        return atoms

    def _link_systems(self, atoms: list[Atom], piece: Piece) -> None:
        """Each system counts the same people, with the same outcomes."""
        outcomes = [each.name for each in self.population.spec.truths]
        totals: dict[tuple[str | None, ...], dict[int, Linear]] = defaultdict(lambda: defaultdict(dict))
        for atom in atoms if len(self.population.systems) > 1 else ():
            totals[tuple(map(atom.kind.event.get, outcomes))][atom.kind.system].update(_mass_of([atom]))
        for own, system in product(totals.values(), range(1, len(self.population.systems))):
            piece.rows.append(relation(own[0], "==", own[system]))

    def _all_starts(self, kinds: Sequence[Kind], rates: Mapping[str, float], size: float) -> list[list[float]]:
        spec, alike = self.population.spec, Counter((kind.system, kind.event) for kind in kinds)
        starts = [self._starts(kind, rates, size / alike[kind.system, kind.event]) for kind in kinds]
        if len(spec.truths) < 2 and len(spec.decisions) < 2:
            return starts
        # Related variables rule kinds out, so the rest are scaled up to fill the group.
        sums: dict[int, list[float]] = defaultdict(lambda: [0] * len(_PREDICTORS))
        for kind, own in zip(kinds, starts, strict=True):
            sums[kind.system] = list(map(add, sums[kind.system], own))
        return [
            [size * each for each in map(truediv, own, sums[kind.system])]
            for kind, own in zip(kinds, starts, strict=True)
        ]

    def _spread(self, kind: Kind, segment: tuple[str, Bin] | None, starts: Sequence[float], piece: Piece) -> list[Atom]:
        """The people of one kind, at the ends of one score's segment."""
        score, ends = (segment[0], list(_ends(segment[1]))) if segment else (None, [(1, 0, True)])
        atoms = [Atom(self.new_variable(piece, 0, mass or math.inf), kind, mass, score, at) for mass, at, _ in ends]
        own_starts = tuple([each / len(ends) for each in starts])
        for atom, (_, _, can_stand_alone) in zip(atoms, ends, strict=True):
            atom.variable.is_mass, atom.variable.starts = True, own_starts
            if not can_stand_alone:
                own: Linear = {atom.variable: 1}
                company = _mass_of(other for other in atoms if other is not atom)
                options = (relation(company, ">", {}),), (relation(own, "<=", {}),)
                piece.choices.append(Choice(options, (relation(own, "<=", scaled(company, 100)),)))
        return atoms

    def _starts(self, kind: Kind, rates: Mapping[str, float], size: float) -> list[float]:
        """Scores and decisions are taken to predict the first outcome."""
        for name, rate in rates.items():
            if self._is_chosen(name, kind):
                size *= _chance_of(kind.event.get(name), min(max(rate, 0.01), 0.99))
        outcome = kind.event.get(next(iter(rates), ""))
        for segment in kind.segments if outcome else ():
            size *= 2 * _chance_of(outcome, self._heights[segment])
        starts = [size] * len(_PREDICTORS)
        selected = [tpr if outcome == YES else fpr if outcome else (tpr + fpr) / 2 for tpr, fpr in _PREDICTORS]
        for name, value in kind.event.values.items():
            if name not in rates and self._is_chosen(name, kind):
                starts = [start * _chance_of(value, rate) for start, rate in zip(starts, selected, strict=True)]
        return starts

    def _is_chosen(self, name: str, kind: Kind) -> bool:
        """Whether an indicator's value is a matter of chance, and does not follow from the others."""
        indicator = self._indicators[name]
        is_reached = indicator.among is None or kind.event.get(indicator.among) == YES
        return is_reached and (indicator.class_of is None or kind.event.get(name) == YES)

    def _errors_in(self, is_wanted: Callable[[Scope], bool]) -> Iterator[Constraint]:
        for table in self.population.errors:
            for entry in (each for each in table.entries if is_wanted(each.scope)):
                part, whole = (self.total(Total("mass", event), entry.scope) for event in table.events)
                yield from self._within(part, whole, entry.low, entry.high)

    def _within(self, part: Linear, whole: Linear, low: Fraction, high: Fraction) -> list[Constraint]:
        if low == high:
            return [relation(part, "==", scaled(whole, low))]
        return [relation(part, ">=", scaled(whole, low)), relation(part, "<=", scaled(whole, high))]


def _chance_of(value: str | None, chance_of_yes: float) -> float:
    return chance_of_yes if value == YES else 1 - chance_of_yes


def _mass_of(atoms: Iterable[Atom]) -> Linear:
    return {atom.variable: 1 for atom in atoms if atom.mass}


def _ends(segment: Bin) -> Iterator[tuple[int, Exact, bool]]:
    """Mass, score, and whether people can all stand there: they cannot at an open end."""
    start, end = segment.start, segment.end
    if start and end:
        yield 1, start[0], not start[1]
        if start[0] != end[0]:
            yield 1, end[0], end[1]
        return

    if start or end:
        edge, outwards, is_closed = (start[0], 1, not start[1]) if start else (end[0], -1, end[1])  # type: ignore[index]
        yield 1, edge, is_closed
        yield 1, edge + outwards, True
        yield 0, outwards, False
    else:
        yield from ((1, 0, True), (0, 1, False), (0, -1, False))


class Separate(Layout):
    """Every group has a table of its own, of size 1.

    This is the whole truth when the groups do not overlap and nothing weighs one against another. Otherwise it forgets
    how they overlap, so that what is impossible here is impossible in truth.
    """

    def __init__(self, population: Population, segments: Segments, budget: Budget) -> None:
        super().__init__(population, segments, budget)
        self._tables: dict[Scope, tuple[Piece, list[Atom]]] = {}

    def atoms(self, scope: Scope) -> list[Atom]:
        return self._table(scope)[1]

    def piece(self, scope: Scope) -> Piece:
        return self._table(scope)[0]

    def _table(self, scope: Scope) -> tuple[Piece, list[Atom]]:
        if scope not in self._tables:
            piece = Piece(note=f"the cells of {scope_words(scope)}")
            self._tables[scope] = piece, self._new_atoms(scope, piece, 1)
            piece.rows.append(relation(self.total(Total(), scope), "==", constant(1)))
            if not self.population.is_inhabited(scope):
                piece.rows.append(IMPOSSIBLE)
            for outcome, rate in self._rates(scope):
                piece.rows += self._within(self.having(outcome, YES, scope), constant(1), *rate)
            piece.rows += self._errors_in(lambda each: each == scope)
            self._learn(scope, (Fraction(1), Fraction(1)))
        return self._tables[scope]


class Joint(Layout):
    """One population. Dimensions that nothing relates need no cross product: a table each with equal totals does."""

    def __init__(
        self, population: Population, segments: Segments, budget: Budget, related: Iterable[Iterable[str]]
    ) -> None:
        super().__init__(population, segments, budget)
        sets = [frozenset(each) for each in (*related, *population.tabled)]
        used = frozenset[str]().union(*sets)
        # Equal totals join two tables only where there is one system, with at most one score.
        everything = used if len(segments) > 1 or len(population.systems) > 1 else frozenset()
        blocks = merged([*sets, everything, *(tied & used for tied in population.rows.entangled())])
        self.blocks = sorted(tuple(sorted(block)) for block in blocks) or [()]
        self._piece = piece = Piece(note="the cells, and the beliefs about them")
        self.groups = [
            {group: self._new_atoms(group, piece, population.likely_share(group)) for group in population.scopes(block)}
            for block in self.blocks
        ]
        self._margins: dict[tuple[str, ...], dict[Scope, list[Atom]]] = {}
        piece.rows.append(relation(self.total(Total(), EVERYONE), "==", constant(1)))
        self._link_blocks()
        for dimensions in dict.fromkeys(tuple(sorted(each)) for each in (*sets, *([name] for name in sorted(used)))):
            for scope in population.scopes(dimensions):
                piece.rows.append(relation(self.total(Total(), scope), ">", {}))
        for table in population.tables:
            for entry in table.entries:
                size = self.total(Total(), entry.scope)
                part, whole = (size, constant(1))
                if table.outcome:
                    part, whole = self.having(table.outcome, YES, entry.scope), size
                piece.rows += self._within(part, whole, entry.low, entry.high)
        piece.rows += self._errors_in(lambda _: True)

    def atoms(self, scope: Scope) -> list[Atom]:
        dimensions = dimensions_of(scope)
        if dimensions not in self._margins:
            block = next(place for place, names in enumerate(self.blocks) if set(dimensions) <= set(names))
            margin = self._margins[dimensions] = defaultdict(list)
            for group, atoms in self.groups[block].items():
                margin[projected(group, dimensions)] += atoms
            for each in list(margin):
                self._learn(each, self.population.share(each))
        return self._margins[dimensions].get(scope, [])

    def piece(self, scope: Scope) -> Piece:
        return self._piece

    def _link_blocks(self) -> None:
        first = self._totals(0)
        for block in range(1, len(self.blocks)):
            other = self._totals(block)
            for key in first | other:
                self._piece.rows.append(relation(first.get(key, {}), "==", other.get(key, {})))

    def _totals(self, block: int) -> dict[tuple[object, ...], Linear]:
        totals: dict[tuple[object, ...], Linear] = {}
        for atoms in self.groups[block].values():
            for variable, *role in atoms:
                totals.setdefault(tuple(role), {})[variable] = 1
        return totals

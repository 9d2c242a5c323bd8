"""The unknowns: how many people of each kind each group has.

A score costs only linear terms. The people of one kind are split between the two ends of their segment of the range,
which can give them any mean score inside it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import BIN, EVERYONE, Scope, Total, narrowed
from fairspec.model.bins import Bin
from fairspec.model.values import scope_words
from fairspec.solve.budget import Budget
from fairspec.solve.population import Interval, Kind, Population, dimensions_of, projected
from fairspec.solve.problem import IMPOSSIBLE, Choice, Exact, Linear, Piece, Row, Variable, constant, relation, scaled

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
    """One unit of `variable` adds this much mass and score. With no mass, it stretches an unbounded segment."""

    variable: Variable
    kind: Kind
    mass: int
    score: Exact


class Layout:
    """The part that the two layouts share."""

    def __init__(self, population: Population, segments: tuple[Bin, ...], budget: Budget) -> None:
        self.population, self.segments, self.budget = population, segments, budget
        self.homes: dict[Variable, Piece] = {}
        """The piece that declares each variable."""
        self._bin_of = {each.name: bin.name for each in segments for bin in population.spec.bins if each.middle in bin}
        self._places = {each.name: place for place, each in enumerate(segments)}
        self._known: dict[frozenset[Variable], Linear] = {}
        self._ranges: dict[frozenset[Variable], Interval] = {}
        self._totals_known: dict[tuple[object, Scope], Linear] = {}

    def new_variable(self, home: Piece, low: float = -math.inf, high: float = math.inf) -> Variable:
        home.variables.append(variable := Variable(len(self.homes), low, high))
        self.homes[variable] = home
        return variable

    def atoms(self, scope: Scope) -> list[Atom]:
        raise NotImplementedError

    def piece(self, scope: Scope) -> Piece:
        """The piece that declares the atoms of `scope`."""
        raise NotImplementedError

    def total(self, total: Total, scope: Scope) -> Linear:
        key = (total.quantity, total.outcome, total.decision)
        if (key, scope) not in self._totals_known:
            group = tuple(pair for pair in scope if pair[0] != BIN)
            forms: dict[str | None, Linear] = defaultdict(dict)
            for variable, (outcome, decision, segment), mass, score in self.atoms(group):
                weight = mass if total.quantity == "mass" else score
                if weight and total.outcome in (None, outcome) and total.decision in (None, decision):
                    forms[self._bin_of[segment.name] if segment and group != scope else None][variable] = weight
            # One pass serves every bin.
            for name in [each.name for each in self.population.spec.bins] if group != scope else [None]:
                self._totals_known[key, narrowed(group, [(BIN, name)]) if name else group] = forms[name]
        return self._totals_known[key, scope]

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
        everyone, (least, most) = self.total(Total(), scope), share or (Fraction(0), Fraction(1))
        whole = constant(least) if least == most else everyone
        self._known[frozenset(everyone)], self._ranges[frozenset(everyone)] = whole, (least, most)
        if rate := self.population.rate(scope):
            for outcome, (low, high) in ((True, rate), (False, (1 - rate[1], 1 - rate[0]))):
                cells = frozenset(self.total(Total(outcome=outcome), scope))
                self._ranges.setdefault(cells, (least * low, most * high))
                if low == high:
                    self._known.setdefault(cells, scaled(whole, low))

    def _new_atoms(self, scope: Scope, piece: Piece, size: float) -> list[Atom]:
        """`size` is a guess at the group's."""
        atoms, kinds = [], self.population.kinds(scope, self.segments)
        rate = min(max(self.population.likely_rate(scope), 0.01), 0.99)
        alike = Counter(kind[:2] for kind in kinds)
        for kind in kinds:
            ends = list(_ends(kind.segment))
            new = [Atom(self.new_variable(piece, 0, mass or math.inf), kind, mass, score) for mass, score, _ in ends]
            starts = self._starts(kind, rate, size / alike[kind[:2]] / len(ends))
            for atom, (_, _, can_stand_alone) in zip(new, ends, strict=True):
                atom.variable.is_mass, atom.variable.starts = True, starts
                if not can_stand_alone:
                    own: Linear = {atom.variable: 1}
                    company: Linear = {other.variable: 1 for other in new if other.mass and other is not atom}
                    options = (relation(company, ">", {}),), (relation(own, "<=", {}),)
                    piece.choices.append(Choice(options, (relation(own, "<=", scaled(company, 100)),)))
            atoms += new
        self.budget.spend(len(atoms) / 70)
        return atoms

    def _starts(self, kind: Kind, rate: float, size: float) -> tuple[float, ...]:
        size *= {True: rate, False: 1 - rate, None: 1}[kind.outcome]
        if kind.segment:
            # A higher score makes the outcome likelier.
            height = (self._places[kind.segment.name] + 0.5) / len(self.segments)
            size *= 2 * {True: height, False: 1 - height, None: 0.5}[kind.outcome]
        selected = ({True: tpr, False: fpr, None: (tpr + fpr) / 2}[kind.outcome] for tpr, fpr in _PREDICTORS)
        return tuple([size * {True: each, False: 1 - each, None: 1}[kind.decision] for each in selected])

    def _within(self, part: Linear, whole: Linear, low: Fraction, high: Fraction) -> list[Row]:
        if low == high:
            return [relation(part, "==", scaled(whole, low))]
        return [relation(part, ">=", scaled(whole, low)), relation(part, "<=", scaled(whole, high))]


def _ends(segment: Bin | None) -> Iterator[tuple[int, Exact, bool]]:
    """Mass, score, and whether people can all stand there: they cannot at an open end."""
    if segment is None:
        yield 1, 0, True
        return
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

    def __init__(self, population: Population, segments: tuple[Bin, ...], budget: Budget) -> None:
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
            if rate := self.population.rate(scope):
                piece.rows += self._within(self.total(Total(outcome=True), scope), constant(1), *rate)
            self._learn(scope, (Fraction(1), Fraction(1)))
        return self._tables[scope]


class Joint(Layout):
    """One population. Dimensions that nothing relates need no cross product: a table each with equal totals does."""

    def __init__(
        self, population: Population, segments: tuple[Bin, ...], budget: Budget, related: Iterable[Iterable[str]]
    ) -> None:
        super().__init__(population, segments, budget)
        sets = [frozenset(each) for each in (*related, *(table.dimensions for table in population.tables))]
        used = frozenset[str]().union(*sets)
        self.blocks = _merged([*sets, *(tied & used for tied in population.rows.entangled())]) or [()]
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
                if table.kind == "base_rates":
                    part, whole = self.total(Total(outcome=True), entry.scope), size
                piece.rows += self._within(part, whole, entry.low, entry.high)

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
            for variable, (outcome, decision, segment), mass, score in atoms:
                totals.setdefault((outcome, decision, segment and segment.name, mass, score), {})[variable] = 1
        return totals


def _merged(sets: list[frozenset[str]]) -> list[tuple[str, ...]]:
    blocks: list[frozenset[str]] = []
    for each in filter(None, sets):
        blocks = [*(block for block in blocks if not block & each), each.union(*(b for b in blocks if b & each))]
    return sorted(tuple(sorted(block)) for block in blocks)

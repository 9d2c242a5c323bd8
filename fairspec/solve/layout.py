"""The unknowns: how many people of each kind each group has.

A score costs only linear terms. The people of one kind are split between the two ends of their segment of the range,
which can give them any mean score inside it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import BIN, EVERYONE, Scope, Total
from fairspec.model.bins import Bin
from fairspec.model.values import scope_words
from fairspec.solve.linear import IMPOSSIBLE, Exact, Linear, Row, constant, relation, scaled
from fairspec.solve.pieces import Choice, Piece
from fairspec.solve.population import Kind, Population, dimensions_of, projected


class Atom(NamedTuple):
    """One unit of `variable` adds this much mass and score. With no mass, it stretches an unbounded segment."""

    variable: str
    kind: Kind
    mass: int
    score: Exact


class Layout:
    """The part that the two layouts share."""

    def __init__(self, population: Population, segments: tuple[Bin, ...]) -> None:
        self.population, self.segments = population, segments
        self.homes: dict[str, Piece] = {}
        """The piece that declares each variable."""
        self._bin_of = {each: bin.name for each in segments for bin in population.spec.bins if each.middle in bin}
        self._known: dict[frozenset[str], Linear] = {}

    def new_name(self, letter: str, home: Piece) -> str:
        self.homes[name := f"{letter}{len(self.homes)}"] = home
        return name

    def atoms(self, scope: Scope) -> list[Atom]:
        raise NotImplementedError

    def piece(self, scope: Scope) -> Piece:
        """The piece that declares the atoms of `scope`."""
        raise NotImplementedError

    def total(self, total: Total, scope: Scope) -> Linear:
        in_bin = dict(scope).get(BIN)
        atoms = self.atoms(tuple(pair for pair in scope if pair[0] != BIN) if in_bin else scope)
        form: Linear = {}
        for variable, (outcome, decision, segment), mass, score in atoms:
            matches = total.outcome in (None, outcome) and total.decision in (None, decision)
            if matches and (in_bin is None or (segment and self._bin_of[segment] == in_bin)):
                form[variable] = mass if total.quantity == "mass" else score
        return {variable: weight for variable, weight in form.items() if weight}

    def simplified(self, form: Linear) -> Linear:
        """A sum of cells in terms of what is known of it. This is what keeps `tpr` linear at a known base rate."""
        known = self._known.get(frozenset(form))
        if known is None or len(weights := set(form.values())) != 1:
            return form
        return scaled(known, weights.pop())

    def _learn(self, scope: Scope, size: Exact | None) -> None:
        everyone = self.total(Total(), scope)
        whole = everyone if size is None else constant(size)
        self._known[frozenset(everyone)] = whole
        rate = self.population.rate(scope)
        if rate and rate[0] == rate[1]:
            for outcome, share in ((True, rate[0]), (False, 1 - rate[0])):
                self._known.setdefault(frozenset(self.total(Total(outcome=outcome), scope)), scaled(whole, share))

    def _new_atoms(self, scope: Scope, piece: Piece) -> list[Atom]:
        atoms = []
        for kind in self.population.kinds(scope, self.segments):
            ends = list(_ends(kind.segment))
            new = [Atom(self.new_name("m", piece), kind, mass, score) for mass, score, _ in ends]
            piece.variables += [atom.variable for atom in new]
            for atom, (_, _, can_stand_alone) in zip(new, ends, strict=True):
                if not can_stand_alone:
                    company: Linear = {other.variable: 1 for other in new if other.mass and other != atom}
                    either = f"(or (<= {atom.variable} 0.0) {relation(company, '>', {})})"
                    piece.choices.append(Choice(either, (relation({atom.variable: 1}, "<=", scaled(company, 100)),)))
            atoms += new
        return atoms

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

    def __init__(self, population: Population, segments: tuple[Bin, ...]) -> None:
        super().__init__(population, segments)
        self._tables: dict[Scope, tuple[Piece, list[Atom]]] = {}

    def atoms(self, scope: Scope) -> list[Atom]:
        return self._table(scope)[1]

    def piece(self, scope: Scope) -> Piece:
        return self._table(scope)[0]

    def _table(self, scope: Scope) -> tuple[Piece, list[Atom]]:
        if scope not in self._tables:
            piece = Piece(note=f"the cells of {scope_words(scope)}")
            self._tables[scope] = piece, self._new_atoms(scope, piece)
            piece.rows.append(relation(self.total(Total(), scope), "==", constant(1)))
            if not self.population.is_inhabited(scope):
                piece.rows.append(IMPOSSIBLE)
            if rate := self.population.rate(scope):
                piece.rows += self._within(self.total(Total(outcome=True), scope), constant(1), *rate)
            self._learn(scope, 1)
        return self._tables[scope]


class Joint(Layout):
    """One population. Dimensions that nothing relates need no cross product: a table each with equal totals does."""

    def __init__(
        self,
        population: Population,
        segments: tuple[Bin, ...],
        related: Iterable[Iterable[str]],
        in_time: Callable[[list[Scope]], Iterable[Scope]],
    ) -> None:
        super().__init__(population, segments)
        sets = [frozenset(each) for each in (*related, *(table.dimensions for table in population.tables))]
        used = frozenset[str]().union(*sets)
        self.blocks = _merged([*sets, *(tied & used for tied in population.rows.entangled())]) or [()]
        self._piece = piece = Piece(note="the cells, and the beliefs about them")
        self.groups = [
            {group: self._new_atoms(group, piece) for group in in_time(population.scopes(b))} for b in self.blocks
        ]
        self._margins: dict[tuple[str, ...], dict[Scope, list[Atom]]] = {}
        piece.rows.append(relation(self.total(Total(), EVERYONE), "==", constant(1)))
        self._link_blocks()
        for dimensions in dict.fromkeys(tuple(sorted(each)) for each in (*sets, *([name] for name in sorted(used)))):
            for scope in in_time(population.scopes(dimensions)):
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
                share = self.population.share(each)
                self._learn(each, share[0] if share and share[0] == share[1] else None)
        return self._margins[dimensions].get(scope, [])

    def piece(self, scope: Scope) -> Piece:
        return self._piece

    def _link_blocks(self) -> None:
        first = self._totals(0)
        for block in range(1, len(self.blocks)):
            other = self._totals(block)
            for key in first | other:
                self._piece.rows.append(relation(first.get(key, {}), "==", other.get(key, {})))

    def _totals(self, block: int) -> dict[tuple[Kind, int, Exact], Linear]:
        totals: dict[tuple[Kind, int, Exact], Linear] = {}
        for atoms in self.groups[block].values():
            for atom in atoms:
                totals.setdefault((atom.kind, atom.mass, atom.score), {})[atom.variable] = 1
        return totals


def _merged(sets: list[frozenset[str]]) -> list[tuple[str, ...]]:
    blocks: list[frozenset[str]] = []
    for each in filter(None, sets):
        blocks = [*(block for block in blocks if not block & each), each.union(*(b for b in blocks if b & each))]
    return sorted(tuple(sorted(block)) for block in blocks)

"""Beliefs about who has a construct, or an outcome that is missing, as linear constraints on a table.

What is asked is how many of each cell's people have the truth: the construct, or else the outcome. Cells that the
beliefs cannot tell apart are one *pool*, and pools that a belief ties together are one *block*.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Literal, NamedTuple

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Cell, Scope, dimensions_of
from fairspec.table.counted import CountedTable
from fairspec.table.judge import is_judged
from fairspec.table.linear import ONE, Exact, Linear, Variable, added, scaled
from fairspec.table.polytope import Polytope, Row

Kind = Literal["missed", "spurious", "unknown"]
Belief = tuple[Kind, Scope]
Ends = tuple[Fraction, Fraction]

HAS, PEOPLE = "has", "people"
"""A variable means a cell or a pool, and one of these: those in it who have the truth, or all who are in it."""

_NUMBERS = count()


class Independences(NamedTuple):
    """What a worldview or a graph adds to the tables."""

    equal: tuple[str, ...] = ()
    """The attributes whose groups are equal in the construct."""
    given: Literal["construct", "outcome"] | None = None
    """Among those of a group who are alike in this, the other of the two does not depend on the decision."""


def variable(meaning: object = None) -> Variable:
    return Variable(next(_NUMBERS), meaning=meaning)


@dataclass(eq=False)
class Pool:
    """With no recorded outcome, `both` have it and the construct, and `only_outcome` have it without."""

    values: Cell
    is_open: bool
    mass: Exact = 0
    squared_weights: float = 0

    def __post_init__(self) -> None:
        self.has, self.people = variable((self, HAS)), variable((self, PEOPLE))
        self.both, self.only_outcome = variable(), variable()
        self.cells: list[Cell] = []

    @property
    def truth(self) -> Linear:
        return {self.has: 1} if self.is_open else {self.people: 1} if self.values.get(OUTCOME) == YES else {}


class Rule(NamedTuple):
    """`form` may not be negative, or is 0 if it `is_exact`, once `factor` times the people in `of` is taken off."""

    form: Linear
    is_exact: bool = False
    factor: Variable | None = None
    of: Linear = {}  # noqa: RUF012 - it is never changed


class Beliefs:
    def __init__(self, table: CountedTable, independences: Independences) -> None:
        spec, construct = table.spec, table.subject.construct
        self.table, self.independences, self._has_construct = table, independences, construct is not None
        self.ends: dict[Belief, Ends] = {
            (errors.kind, entry.scope): (entry.low, entry.high)
            for errors in spec.errors
            if errors.construct == construct
            for entry in errors.entries
        }
        self._kinds = {kind: dimensions_of(scope) for kind, scope in self.ends}
        attributes = tuple(sorted(each.name for each in spec.attributes))
        if (unknown := spec.unknown_of(table.subject)) and unknown.share:
            lacking = [cell for cell, sums in table.cells.items() if OUTCOME not in cell.values and sums["mass"]]
            self.ends |= {("unknown", _scope(cell, attributes)): unknown.share for cell in lacking}
            self._kinds |= {"unknown": attributes} if lacking else {}
        self._groups = sorted({name for kind, names in self._kinds.items() if kind != "unknown" for name in names})
        shared = set(attributes).intersection(*self._kinds.values()) if not independences.equal else set()
        named = {*independences.equal, *(name for names in self._kinds.values() for name in names)}

        pools: dict[Cell, Pool] = {}
        self.pool_of: dict[Cell, Pool] = {}
        for cell, sums in table.cells.items():
            key = Cell({name: cell.get(name) for name in (*named, OUTCOME, DECISION)})
            if key not in pools:
                may_err = {None: "", NO: "missed", YES: "spurious"}[key.get(OUTCOME)]
                pools[key] = Pool(key, not may_err or may_err in self._kinds)
            pool = self.pool_of[cell] = pools[key]
            pool.cells.append(cell)
            pool.mass += sums["mass"]
            pool.squared_weights += float(table.moments[cell]["mass", "mass"])
        self._shared = sorted(shared)
        self.blocks: dict[Scope, list[Pool]] = defaultdict(list)
        for pool in pools.values():
            self.blocks[self.block_of(pool.values)].append(pool)
        self._rules: dict[Scope, list[Rule]] = {}
        self.effort = Counter[str]()
        """Its copies share this count of the `rows` that have been solved."""

    def block_of(self, cell: Cell) -> Scope:
        return _scope(cell, self._shared)

    def with_ends(self, belief: Belief, ends: Ends) -> Beliefs:
        other, block = copy(self), self.block_of(Cell(dict(belief[1])))
        other.ends = self.ends | {belief: ends}
        other._rules = {each: rules for each, rules in self._rules.items() if each != block}
        return other

    def rules(self, block: Scope) -> list[Rule]:
        if block not in self._rules:
            self._rules[block] = list(self._rules_of(self.blocks[block]))
        return self._rules[block]

    def share(self, kind: Kind, pools: Iterable[Pool]) -> tuple[Linear, Linear]:
        """The part and the whole that a belief is about."""
        truth, outcome, both, people = (list[Linear]() for _ in range(4))
        for pool in pools:
            truth.append(pool.truth)
            people.append({pool.people: 1})
            if pool.values.get(OUTCOME) == YES:
                outcome.append(people[-1])
                both.append(pool.truth)
            elif pool.values.get(OUTCOME) is None:
                outcome.append({pool.both: 1, pool.only_outcome: 1} if self._has_construct else pool.truth)
                both.append({pool.both: 1})
        if kind == "unknown":
            return _sum(outcome), _sum(people)
        whole = _sum(truth if kind == "missed" else outcome)
        return added(whole, _sum(both), -1), whole

    def pools_in(self, scope: Scope) -> list[Pool]:
        event = Cell(dict(scope))
        return [pool for pool in self.blocks.get(self.block_of(event), ()) if event <= pool.values]

    def _rules_of(self, pools: list[Pool]) -> Iterator[Rule]:
        unknown = [pool for pool in pools if pool.values.get(OUTCOME) is None]
        for pool in unknown if self._has_construct else ():
            yield Rule({pool.has: 1, pool.both: -1}, "missed" not in self._kinds)
            yield Rule({pool.people: 1, pool.has: -1, pool.only_outcome: -1})
            if "spurious" not in self._kinds:
                yield Rule({pool.only_outcome: 1}, is_exact=True)
        for kind, names in self._kinds.items():
            parts = _by(unknown, (*names, DECISION)) if kind == "unknown" else _by(pools, names)
            for own in parts.values():
                if ends := self.ends.get((kind, _scope(own[0].values, names))):
                    part, whole = self.share(kind, own)
                    yield from [Rule(added(part, whole, -ends[0]))] if ends[0] else []
                    yield Rule(added(scaled(whole, ends[1]), part, -1))
        for name in self.independences.equal:
            rate = variable()
            for scope, own in _by(pools, (name,)).items():
                if scope and is_judged(self.table, scope):
                    yield Rule(_sum(pool.truth for pool in own), True, rate, _people(own))
        for own in _by(pools, self._groups).values() if self.independences.given else ():
            yield from self._unmoved_by_decision(own)

    def _unmoved_by_decision(self, pools: list[Pool]) -> Iterator[Rule]:
        """Errors of both kinds at once would make these rules nonlinear, so such a group gets none."""
        if any(pool.values.get(OUTCOME) is None for pool in pools):
            return
        sides = [
            {y: [p for p in own if p.values.get(OUTCOME) == y] for y in (YES, NO)}
            for own in _by(pools, (DECISION,)).values()
        ]
        scopes = {kind: _scope(pools[0].values, names) for kind, names in self._kinds.items() if kind != "unknown"}
        kinds = [kind for kind, scope in scopes.items() if self.ends.get((kind, scope), (0, 1))[1]]
        for kind in kinds if self.independences.given == "outcome" or len(kinds) == 1 else ():
            erring, others = (NO, YES) if kind == "missed" else (YES, NO)
            factor = variable()
            for side in sides:
                alike = side[erring if self.independences.given == "outcome" else others]
                yield Rule(self.share(kind, side[erring])[0], True, factor, _people(alike))


def _scope(cell: Cell, names: Iterable[str]) -> Scope:
    return tuple((name, value) for name in names if (value := cell.get(name)) is not None)


def _by(pools: Iterable[Pool], names: Sequence[str]) -> dict[Scope, list[Pool]]:
    found: dict[Scope, list[Pool]] = defaultdict(list)
    for pool in pools:
        found[_scope(pool.values, names)].append(pool)
    return found


def _people(pools: Iterable[Pool]) -> Linear:
    return {pool.people: 1 for pool in pools}


def _sum(forms: Iterable[Linear]) -> Linear:
    return {each: weight for form in forms for each, weight in form.items()}


@dataclass(eq=False)
class _Part:
    """Cells of one pool that some forms read alike. With no `cells`, it is the rest of the pool."""

    pool: Pool
    cells: list[Cell]
    mass: Exact
    squared_weights: float

    def __post_init__(self) -> None:
        self.has = variable()


World = dict[Cell | Pool, Fraction]
"""The share of each cell that has the truth. A cell that is left out has that of its pool."""


class Region:
    """The worlds that fit the beliefs, in as few variables as these forms need. `demanded` must hold too."""

    def __init__(
        self, beliefs: Beliefs, forms: Sequence[Linear], demanded: Sequence[Row] = (), blocks: Iterable[Scope] = ()
    ) -> None:
        table = beliefs.table
        roles: dict[Cell, list[tuple[int, str, Exact]]] = defaultdict(list)
        for place, form in enumerate((*forms, *(form for form, _ in demanded))):
            for each, weight in form.items():
                if each is not ONE and isinstance(each.meaning, tuple) and isinstance(each.meaning[0], Cell):
                    roles[each.meaning[0]].append((place, each.meaning[1], weight))
        alike: dict[tuple[Pool, frozenset[object]], list[Cell]] = defaultdict(list)
        for cell, role in roles.items():
            alike[beliefs.pool_of[cell], frozenset(role)].append(cell)
        self.blocks = dict.fromkeys([*(beliefs.block_of(pool.values) for pool, _ in alike), *blocks])
        self._parts: dict[Cell | Pool, list[_Part]] = {
            pool: [] for each in self.blocks for pool in beliefs.blocks[each]
        }
        pools = [pool for pool in self._parts if isinstance(pool, Pool)]
        for (pool, _), cells in alike.items():
            mass = sum(table.cells[cell]["mass"] for cell in cells)
            part = _Part(pool, cells, mass, sum(float(table.moments[cell]["mass", "mass"]) for cell in cells))
            self._parts[pool].append(part)
            self._parts[cells[0]] = [part]  # It stands for them all.
        for pool in pools:
            own = self._parts[pool]
            if rest := pool.mass - sum(part.mass for part in own):
                own.append(_Part(pool, [], rest, pool.squared_weights - sum(part.squared_weights for part in own)))
        self._all = [part for pool in pools for part in self._parts[pool]]
        self._rules = [rule for block in self.blocks for rule in beliefs.rules(block)]
        self.rows = [(self._row(rule), rule.is_exact) for rule in self._rules]
        self.rows += [(self.linear(form), is_exact) for form, is_exact in demanded]
        self.most: dict[Variable, Exact | None] = {part.has: part.mass for part in self._all if part.pool.is_open}
        self.most |= {each: None for form, _ in self.rows for each in form if each not in self.most and each is not ONE}
        beliefs.effort["rows"] += len(self.rows)
        self.polytope = Polytope(self.most, self.rows)

    def linear(self, form: Linear) -> Linear:
        """In this region's variables."""
        found: Linear = defaultdict(int)
        for each, weight in form.items():
            if each.meaning is None:
                found[each] += weight
                continue
            for part in self._parts.get(each.meaning[0], ()):
                if each.meaning[1] == HAS:
                    found[part.has] += weight
                else:
                    found[ONE] += weight * part.mass
        return {each: weight for each, weight in found.items() if weight}

    def _row(self, rule: Rule) -> Linear:
        people = self.linear(rule.of).get(ONE, 0)
        return self.linear(rule.form) | ({rule.factor: -people} if rule.factor and people else {})

    def limits(self) -> dict[Variable, Exact]:
        """The most that each variable can be. A share, or a multiple of a pool, is at most all the people there are."""
        masses = [part.pool.mass for part in self._all if part.pool.mass]
        roomy = sum(masses) / Fraction(min([1, *masses]))
        return {each: roomy if most is None else most for each, most in self.most.items()}

    def world(self, values: Mapping[Variable, Exact]) -> World:
        world: World = {}
        for part in (each for each in self._all if each.pool.is_open):
            share = Fraction(values[part.has], part.mass or 1)
            world.setdefault(part.pool, share)
            owners: Sequence[Cell | Pool] = part.cells or list[Cell | Pool]([part.pool])
            world |= dict.fromkeys(owners, share)
        return world

    def variance(self, form: Linear, values: Mapping[Variable, Exact]) -> float:
        """Of the greatest value of `form`, which was just found, when each count is Poisson (the delta method)."""
        slopes: dict[_Part, float] = defaultdict(float)

        def add(form: Linear, factor: Exact) -> None:
            for each, weight in form.items() if factor else ():
                if each.meaning and each.meaning[1] == PEOPLE:
                    for part in self._parts.get(each.meaning[0], ()):
                        slopes[part] += float(weight * factor)

        add(form, 1)
        for place, rule in enumerate(self._rules):
            add(rule.form, price := self.polytope.price(place))
            add(rule.of, -price * values.get(rule.factor, 0) if rule.factor else 0)
        gains = ((part, self.polytope.gain(part.has) if part.pool.is_open else 0) for part in self._all)
        return sum((slopes[part] + float(gain)) ** 2 * part.squared_weights for part, gain in gains)

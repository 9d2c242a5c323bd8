"""What a spec's beliefs and conditions say about who there is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from fairspec.catalog.events import ANYONE, EVERYONE, NO, YES, Event, Scope, dimensions_of, projected, without_bin
from fairspec.diagnostics import Span, SpecError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.spec import BeliefTable, Entry, ErrorTable, Grouping, Spec
from fairspec.model.variables import Bin
from fairspec.table.judge import is_large_enough
from fairspec.table.rows import DataRow, RowFinder

MOST_GROUPS = 5_000
MOST_KINDS = 5_000
Interval = tuple[Fraction, Fraction]


Segments = tuple[tuple[str, tuple[Bin, ...]], ...]
"""The stretches into which the range of each score is cut, by its name. A score that is left out is not modelled."""


class Kind(NamedTuple):
    """A kind of person in a group: their outcomes, and the decisions and segments of scores of one system."""

    system: int
    event: Event
    segments: tuple[tuple[str, Bin], ...]


def table_of(spec: Spec, outcome: str | None, dimensions: Grouping, figures: Mapping[Scope, Interval]) -> BeliefTable:
    """One that the spec does not state: of an outcome's base rates, or else of shares."""
    nowhere = Span(spec.path, 1, 1, 1, 1, "")
    entries = tuple(Entry(nowhere, scope, *ends) for scope, ends in figures.items())
    return BeliefTable(nowhere, outcome, dimensions, entries)


def merged(sets: Iterable[frozenset[str]]) -> list[frozenset[str]]:
    """With any that overlap joined."""
    blocks: list[frozenset[str]] = []
    for each in filter(None, sets):
        blocks = [*(block for block in blocks if not block & each), each.union(*(b for b in blocks if b & each))]
    return blocks


def _systems(spec: Spec, rows: RowFinder) -> list[frozenset[str]]:
    """Sets of decisions and scores that something relates. Those apart need share only their groups and outcomes."""
    names = [each.name for each in (*spec.decisions, *spec.scores)]
    related = [*rows.related(), *(frozenset(filter(None, (each.name, each.among))) for each in spec.scores)]
    related += [frozenset(each.name for each in (s.score, s.decision) if each) for s in spec.subjects]
    related.append(frozenset(name for name in names if spec.graph and spec.graph.node(name)))
    systems = merged(each.intersection(names) for each in related)
    return sorted(systems, key=lambda system: min(map(names.index, system))) or [frozenset()]


def is_exact(interval: Interval | None) -> bool:
    return interval is not None and interval[0] == interval[1]


class Population:
    """`tables` stands in for the spec's own, so that they can be reconciled, pinned or forgotten."""

    def __init__(
        self,
        spec: Spec,
        tables: Iterable[BeliefTable],
        rows: RowFinder | None = None,
        errors: Iterable[ErrorTable] | None = None,
    ) -> None:
        self.spec, self.tables, self.errors = spec, tuple(tables), spec.errors if errors is None else tuple(errors)
        self.tabled = [table.dimensions for table in self.tables] + [table.dimensions for table in self.errors]
        """The ways in which the beliefs divide people."""
        self.rows = rows or RowFinder(spec)
        self._entangled = frozenset[str]().union(*self.rows.entangled())
        self._rates = {(t.outcome, e.scope): (e.low, e.high) for t in self.tables if t.outcome for e in t.entries}
        self._rates = dict(self._rates_of_constructs()) | self._rates
        self._guide = next((name for name, _ in self._rates), None)
        """The outcome whose base rates guide the searches."""
        self._share_tables = [table for table in self.tables if table.kind == "shares"]
        self.systems = _systems(spec, self.rows)
        self.values = cache(self._values)
        self.extremes = cache(self._extremes)
        self._scopes = cache(self._find_scopes)
        self._inhabited = cache(lambda dimensions: frozenset(self._scopes(dimensions)))
        self._kinds = cache(self._find_kinds)
        self._shares = cache(self._sum_shares)
        self._common_rate = cache(self._middle_rate)
        self._derived_rates = cache(self._derive_rates)

    def system_of(self, variables: Iterable[str | None]) -> int:
        """That of the first decision or score among them."""
        return next((place for name in variables for place, own in enumerate(self.systems) if name in own), 0)

    def with_tables(self, tables: Iterable[BeliefTable], errors: Iterable[ErrorTable] | None = None) -> "Population":
        return Population(self.spec, tables, self.rows, self.errors if errors is None else errors)

    def _rates_of_constructs(self) -> Iterator[tuple[tuple[str, Scope], Interval]]:
        """A construct's rate is its outcome's, times 1 - spurious, over 1 - missed."""
        nothing, anything = (Fraction(0), Fraction(0)), (Fraction(0), Fraction(1))
        for construct in self.spec.constructs:
            declared = {each.kind for each in self.spec.errors if each.construct == construct}
            ends = {
                (t.kind, e.scope): (e.low, e.high) for t in self.errors if t.construct == construct for e in t.entries
            }
            for (outcome, scope), (low, high) in self._rates.items():
                missed, spurious = (
                    ends.get((kind, scope), anything) if kind in declared else nothing
                    for kind in ("missed", "spurious")
                )
                if construct.measure and outcome == construct.measure.name and missed[1] < 1:
                    least, most = low * (1 - spurious[1]) / (1 - missed[0]), high * (1 - spurious[0]) / (1 - missed[1])
                    yield (construct.name, scope), (min(least, Fraction(1)), min(most, Fraction(1)))

    def scopes(self, dimensions: Iterable[str]) -> list[Scope]:
        """The combinations of these dimensions' values that anybody may have."""
        return self._scopes(tuple(sorted(set(dimensions))))

    def is_inhabited(self, scope: Scope) -> bool:
        return scope in self._inhabited(dimensions_of(scope))

    def judged(self, grouping: Iterable[str], given: tuple[str, ...] = ()) -> list[Scope]:
        return [scope for scope in self.scopes((*grouping, *given)) if self.is_judged(scope, projected(scope, given))]

    def is_judged(self, scope: Scope, stratum: Scope) -> bool:
        """Unless the shares show that it is too small. No group is larger than one that it is part of."""
        least, group = self.spec.min_group, without_bin(scope)
        if least is None or not group:
            return True
        for table in self._share_tables:
            share, whole = self.share(projected(group, table.dimensions)), self.share(stratum)
            if share and least.is_share:
                size = share[1]
            elif share and table.people and not (self.spec.weight and self.spec.weight.sampling):
                size = share[1] * table.people
            else:
                continue
            if not is_large_enough(self.spec, size, whole[0] if whole else 0):
                return False
        return True

    def kinds(self, scope: Scope, segments: Segments = ()) -> tuple[Kind, ...]:
        """The kinds of people that the spec's conditions allow in `scope`."""
        return self._kinds(projected(scope, self._entangled), segments)

    def has_every_kind(self, scope: Scope) -> bool:
        return len(self.kinds(scope)) == len(self.kinds(EVERYONE))

    def share(self, scope: Scope) -> Interval | None:
        return (Fraction(1), Fraction(1)) if scope == EVERYONE else self._shares(dimensions_of(scope)).get(scope)

    def rate(self, scope: Scope, outcome: str) -> Interval | None:
        """The base rate, where a table gives it or tables of finer groups confine it."""
        declared = self._rates.get((outcome, scope))
        if declared and declared[0] == declared[1]:
            return declared
        derived = self._derived_rates(outcome, dimensions_of(scope)).get(scope)
        return derived if derived and (derived[0] == derived[1] or not declared) else declared

    def figure(self, scope: Scope, outcome: str | None) -> Interval | None:
        """What a table would give: an outcome's base rate, or else the share."""
        return self.rate(scope, outcome) if outcome else self.share(scope)

    def likely_share(self, scope: Scope) -> float:
        """A guess, in which attributes are unrelated unless a table relates them."""
        if share := self.share(scope):
            return float(sum(share)) / 2
        return prod(self.likely_share((pair,)) for pair in scope) if scope[1:] else 1 / len(self.values(scope[0][0]))

    def likely_rate(self, scope: Scope, outcome: str) -> float:
        """A guess, as near to the other groups' as the tables allow."""
        common = self._common_rate(outcome)
        if rate := self.rate(scope, outcome):
            return min(max(common, float(rate[0])), float(rate[1]))
        return common + sum(self.likely_rate((pair,), outcome) - common for pair in scope if scope[1:])

    def _middle_rate(self, outcome: str) -> float:
        rates = [rate for (name, _), rate in self._rates.items() if name == outcome]
        lows, highs = zip(*rates or [(Fraction(1, 2), Fraction(1, 2))], strict=True)
        return float(max(lows) + min(highs)) / 2

    def _extremes(self, scopes: tuple[Scope, ...], count: int = 2) -> list[Scope]:
        """The groups whose base rates are furthest apart, and then some between: those likeliest to show a conflict."""
        if len(scopes) <= count:
            return list(scopes)
        if count == 1:
            return [scopes[0]]
        rates = {scope: self.rate(scope, self._guide or "") or (Fraction(0), Fraction(1)) for scope in scopes}
        lowest = min(scopes, key=lambda scope: rates[scope][1])
        highest = max((scope for scope in scopes if scope != lowest), key=lambda scope: rates[scope][0])
        rest = sorted((scope for scope in scopes if scope not in (lowest, highest)), key=lambda s: sum(rates[s]))
        return [lowest, highest, *(rest[len(rest) * step // (count - 1)] for step in range(1, count - 1))]

    def is_open(self, dimension: str) -> bool:
        """Whether the spec leaves it to the data to say which values there are."""
        attribute = self.spec.divider(dimension)
        return not (attribute and attribute.groups) and all(dimension not in t.dimensions for t in self.spec.tables)

    def _values(self, dimension: str) -> list[str]:
        values = list(self.spec.named_values[dimension])
        if self.is_open(dimension):
            values = list(dict.fromkeys([*values, *self.rows.values_of(dimension)]))
        return [value for value in values if self.kinds(((dimension, value),))]

    def _find_scopes(self, dimensions: tuple[str, ...]) -> list[Scope]:
        pairs = [[(dimension, value) for value in self.values(dimension)] for dimension in dimensions]
        if (count := prod(map(len, pairs))) > MOST_GROUPS:
            message = (
                f"there are {count:,} groups of {code_listing(dimensions)}, and `check` takes at most {MOST_GROUPS:,}"
            )
            raise SpecError(diagnose("limit", message, path=self.spec.path))
        scopes: list[Scope] = list(product(*pairs))
        for table in self._share_tables:
            shared = tuple(dimension for dimension in dimensions if dimension in table.dimensions)
            inhabited = {projected(entry.scope, shared) for entry in table.entries if entry.high}
            scopes = [scope for scope in scopes if projected(scope, shared) in inhabited]
        return [scope for scope in scopes if self.kinds(scope)]

    def _find_kinds(self, scope: Scope, segments: Segments) -> tuple[Kind, ...]:
        return tuple(kind for system in range(len(self.systems)) for kind in self._kinds_in(system, scope, segments))

    def _kinds_in(self, system: int, scope: Scope, segments: Segments) -> list[Kind]:
        """One variable is settled at a time, so that combinations which cannot arise are never listed."""

        def are_possible(kinds: Iterable[Kind]) -> list[Kind]:
            if len(found := [kind for kind in kinds if self.row(scope, kind) is not None]) > MOST_KINDS:
                message = f"the outcomes and related decisions make more than {MOST_KINDS:,} kinds of person"
                raise SpecError(diagnose("limit", message, path=self.spec.path, help="split the spec"))
            return found

        kinds, spec, own = are_possible([Kind(system, ANYONE, ())]), self.spec, self.systems[system]
        for each in (*spec.truths, *(each for each in spec.decisions if each.name in own)):
            kinds = are_possible(
                k._replace(event=k.event.where(each.name, value)) for k in kinds for value in (YES, NO)
            )
        stages = {score.name: score.among for score in spec.scores}
        for name, bins in segments:
            if name in own:
                stage = stages[name]
                unscored = [kind for kind in kinds if stage and kind.event.get(stage) == NO]
                scored = (kind for kind in kinds if kind not in unscored)
                kinds = are_possible(k._replace(segments=(*k.segments, (name, each))) for k in scored for each in bins)
                kinds += unscored
        return kinds

    def row(self, scope: Scope, kind: Kind) -> DataRow | None:
        return self.rows.row(scope, kind.event, {name: segment.middle for name, segment in kind.segments})

    def _sum_shares(self, dimensions: tuple[str, ...]) -> dict[Scope, Interval]:
        covering = [table for table in self._share_tables if set(dimensions) <= set(table.dimensions)]
        covering.sort(key=lambda table: (any(e.low != e.high for e in table.entries), len(table.dimensions)))
        sums: dict[Scope, Interval] = {}
        for entry in covering[0].entries if covering else ():
            low, high = sums.get(scope := projected(entry.scope, dimensions), (0, 0))
            sums[scope] = (entry.low + low, entry.high + high)
        return sums

    def _derive_rates(self, outcome: str, dimensions: tuple[str, ...]) -> dict[Scope, Interval]:
        derived: dict[Scope, Interval] = {}
        for table in self.tables:
            if table.outcome != outcome or not set(dimensions) < set(table.dimensions):
                continue
            parts: dict[Scope, list[tuple[Interval | None, Interval | None]]] = defaultdict(list)
            for scope in self.scopes(table.dimensions):
                parts[projected(scope, dimensions)].append((self.share(scope), self._rates.get((outcome, scope))))
            for scope, pieces in parts.items():
                known = [(s[0], r[0]) for s, r in pieces if s and r and s[0] == s[1] and r[0] == r[1]]
                if len(known) == len(pieces):
                    rate = Fraction(sum(share * rate for share, rate in known), sum(share for share, _ in known))
                    derived[scope] = (rate, rate)
                elif len(rates := [rate for _, rate in pieces if rate]) == len(pieces):
                    derived.setdefault(scope, (min(low for low, _ in rates), max(high for _, high in rates)))
        return derived

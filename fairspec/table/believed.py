"""The least and the most that a figure can be, in the worlds that fit the data and the beliefs.

A ratio of sums has its ends at corners of those worlds, which linear programmes find exactly. The bounds are those of
Fogliato, G'Sell and Chouldechova (2020), for any metric and any of our beliefs.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from functools import cached_property
from heapq import heappop, heappush
from itertools import product

from fairspec.catalog.events import NO, OUTCOME, Cell, Scope
from fairspec.catalog.expression import ARITHMETIC, Expression, Total, names_outcome, needs
from fairspec.catalog.metrics import BASE_RATE
from fairspec.model.claims import Parity
from fairspec.table.beliefs import HAS, PEOPLE, Belief, Beliefs, Ends, Independences, Region, World
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding
from fairspec.table.linear import Linear, Quotient, added, combined, scaled, value_at
from fairspec.table.polytope import Row
from fairspec.table.table import UndefinedError
from fairspec.table.worlds import Bounds, End, NoBoundError, Open, Point, Range, Variables, Worlds

PRECISION = Fraction(1, 20_000)
_MOST_SLICES = 200


def worlds_of(table: CountedTable, independences: Independences) -> Worlds:
    unknown = table.spec.unknown_of(table.subject)
    has_beliefs = table.subject.construct or (unknown and unknown.share and table.has_unknown_outcomes)
    return BelievedWorlds(table, independences) if has_beliefs else Worlds(table)


class BelievedWorlds(Worlds):
    def __init__(self, table: CountedTable, independences: Independences) -> None:
        super().__init__(table)
        self.beliefs = Beliefs(table.view(BASE_RATE, tuple((name, "") for name in table.dimensions)), independences)
        self._figures: dict[tuple[int, Scope], Quotient | None] = {}
        self._blocks: dict[tuple[int, Scope], set[Scope]] = {}
        self._widest: dict[tuple[int, Scope, Scope], End] = {}
        self._is_trial = False
        """Whether only its verdicts are wanted."""

    def replayed(self, world: World) -> tuple[World, CountedTable]:
        """`world`, with any that fits the beliefs where it says nothing; and the table that it gives."""
        beliefs = self.beliefs
        unsaid = [block for block, pools in beliefs.blocks.items() if not any(pool in world for pool in pools)]
        for region in (Region(beliefs, (), blocks=[block]) for block in unsaid):
            world = world | region.world(region.polytope.best({}))
        return world, self.realised(beliefs.table, world, beliefs.table.cells)

    def with_ends(self, belief: Belief, ends: Ends) -> BelievedWorlds:
        """Under another range for one belief. What that cannot change is kept."""
        other, block = copy(self), self.beliefs.block_of(Cell(dict(belief[1])))
        other.beliefs, other._widest, other._is_trial = self.beliefs.with_ends(belief, ends), {}, True
        other._ranges = {
            key: found for key, found in self._ranges.items() if block not in self._blocks.get(key, {block})
        }
        other.__dict__["empty_blocks"] = [each for each in self.empty_blocks if each != block] + other._empty([block])
        return other

    @cached_property
    def empty_blocks(self) -> list[Scope]:
        """Those that no world fits."""
        return self._empty(self.beliefs.blocks)

    def _empty(self, blocks: Iterable[Scope]) -> list[Scope]:
        held = (each for each in blocks if each in self.beliefs.blocks)
        return [each for each in held if Region(self.beliefs, (), blocks=[each]).polytope.is_empty]

    def are_open(self, expression: Expression) -> bool:
        return names_outcome(expression)

    def _is_plain(self, expression: Expression) -> bool:
        """A figure of scores is bounded as if there were no belief about the missing outcomes, which is wider."""
        return "score" in needs(expression) and not self.table.subject.construct

    def view(self, expression: Expression, scope: Scope) -> CountedTable:
        return super().view(expression, scope) if self._is_plain(expression) else self.beliefs.table

    def _calculator(self, expression: Expression, scope: Scope) -> Bounds:
        if self._is_plain(expression):
            return super()._calculator(expression, scope)
        blocks = self._blocks.setdefault((id(expression), scope), set())
        return _BelievedBounds(self.beliefs, self._variables, blocks, not self._is_trial)

    def quotient(self, expression: Expression, scope: Scope) -> Quotient | None:
        if (key := (id(expression), scope)) not in self._figures:
            has_range = not self._is_plain(expression) and self.range(expression, scope)
            self._figures[key] = super().quotient(expression, scope) if has_range else None
        return self._figures[key]

    def share(self, world: World, cell: Cell) -> Fraction:
        pool = self.beliefs.pool_of.get(cell)
        if pool is None or not pool.is_open or (cell not in world and pool not in world):
            return super().share(world, cell)
        return world[cell if cell in world else pool]

    def are_tied(self, expression: Expression, scopes: Sequence[Scope]) -> bool:
        blocks = [block for scope in scopes for block in self._blocks.get((id(expression), scope), ())]
        return len(set(blocks)) < len(blocks)

    def judged(self, finding: Finding) -> Finding:
        claim = finding.claim
        if not (finding.groups and self.are_open(claim.expression)):
            return finding
        unmeasured = finding._replace(verdict="inconclusive", value=None, excess=None, worst=())
        if self.empty_blocks:
            return unmeasured._replace(doubt="no world")
        found = super().judged(finding)
        if self.table.subject.construct and not self.has_bounds(claim.expression):
            return unmeasured._replace(doubt="no bounds")
        if not (isinstance(claim, Parity) and found.ends and self.are_tied(claim.metric, found.groups)):
            return found
        if (self._is_trial and found.doubt != "unknown outcomes") or (worst := self.worst(found)) is None:
            return found
        best = min(found.ends, key=claim.tolerance_for)
        least, most = sorted((best, claim.tolerance_for(worst.value)))
        found = found._replace(ends=(least, most), most_excess=worst.value - claim.tolerance)
        is_pass = found.doubt == "unknown outcomes" and worst.value <= claim.tolerance
        return found._replace(verdict="pass", doubt=None) if is_pass else found

    def worst(self, finding: Finding) -> End | None:
        """The most tolerance that a parity needs in any world, and a world that needs it."""
        claim = finding.claim
        assert isinstance(claim, Parity)
        ranges = {scope: own for scope in finding.groups if (own := self.range(claim.metric, scope))}
        if finding.undefined or (claim.ratio is not None and min(each.least.value for each in ranges.values()) < 0):
            return None
        apart = [
            (_needed(claim, ranges[low].least.value, ranges[high].most.value), low, high)
            for low, high in claim.pairs(ranges, ranges, finding.reference)
            if low != high and (claim.ratio is None or ranges[high].most.value > 0)
        ]
        worst = None
        for bound, low, high in sorted(apart, reverse=True):
            if worst and worst.value >= bound:
                break
            found = End(bound, ranges[low].least.world | ranges[high].most.world)
            if self.are_tied(claim.metric, (low, high)):
                if (key := (id(claim), low, high)) not in self._widest:
                    self._widest[key] = self._furthest_apart(claim, low, high) or found
                found = self._widest[key]
            worst = found if worst is None or found.value > worst.value else worst
        return worst

    def _furthest_apart(self, claim: Parity, low: Scope, high: Scope) -> End | None:
        lower, higher = (self.quotient(claim.metric, scope) for scope in (low, high))
        ends = self.range(claim.metric, low)
        if not (lower and higher and ends):
            return None
        bounds = _BelievedBounds(self.beliefs, self._variables, set(), with_deviations=False)
        try:
            if whole := bounds.exactly(*(("-", higher, lower) if claim.ratio is None else ("/", lower, higher))):
                found = bounds.range(whole)
                end = found.most if claim.ratio is None else found.least
                return end._replace(value=claim.tolerance_for(end.value))
            return _by_slices(claim, lower, higher, ends, bounds, self._is_trial)
        except (ZeroDivisionError, UndefinedError):
            return None


def _needed(claim: Parity, lower: Fraction, higher: Fraction) -> Fraction:
    return Fraction(claim.tolerance_for(claim.measure(lower, higher)))


def _by_slices(
    claim: Parity, lower: Quotient, higher: Quotient, ends: Range, bounds: _BelievedBounds, is_trial: bool
) -> End:
    """Two ratios that share their errors are furthest apart inside the worlds, at a point that may be irrational.

    So the lower figure's range is cut finer where the worst may lie. The value errs on the side of more.
    """
    slices: list[tuple[Fraction, Fraction, Fraction]] = []
    reached = End(Fraction(-(10**30)), {})

    def try_slice(start: Fraction, end: Fraction) -> None:
        nonlocal reached
        inside = [
            (added(lower.top, lower.bottom, -start), False),
            (added(scaled(lower.bottom, end), lower.top, -1), False),
        ]
        most, figure = bounds.highest_beside(higher, lower, inside)
        if (needed := _needed(claim, figure, most.value)) > reached.value:
            reached = End(needed, most.world)
        heappush(slices, (-_needed(claim, start, most.value), start, end))

    try_slice(ends.least.value, ends.most.value)
    while -slices[0][0] - reached.value > PRECISION and len(slices) < _MOST_SLICES:
        if is_trial and not reached.value <= claim.tolerance < -slices[0][0]:
            break
        _, start, end = heappop(slices)
        middle = ((start + end) / 2).limit_denominator(10**9)
        try_slice(start, middle)
        try_slice(middle, end)
    return reached._replace(value=-slices[0][0])


class _BelievedBounds(Bounds):
    """Its forms have variables for a cell's people too, so that an end's standard error can be found."""

    def __init__(self, beliefs: Beliefs, variables: Variables, blocks: set[Scope], with_deviations: bool) -> None:
        super().__init__(beliefs.table, variables)
        self._beliefs, self._blocks, self._with_deviations = beliefs, blocks, with_deviations

    def total(self, total: Total, scope: Scope) -> Open:
        if total.quantity != "mass":
            raise NoBoundError
        truth, rest, form = total.event.get(OUTCOME), total.event.where(OUTCOME, None), {}
        for cell in (each for each in self._table.members(scope) if rest <= each and self._table.cells[each]["mass"]):
            is_open = truth and self._beliefs.pool_of[cell].is_open
            if truth == NO if is_open else truth in (None, cell.get(OUTCOME)):
                form[self._variables[cell, PEOPLE]] = 1
            if is_open:
                form[self._variables[cell, HAS]] = -1 if truth == NO else 1
        return Quotient(dict(form))

    def operate(self, symbol: str, left: Open, right: Open) -> Open:
        are_quotients = isinstance(left, Quotient) and isinstance(right, Quotient)
        if are_quotients and (whole := combined(symbol, left, right)):  # type: ignore[arg-type]
            return whole
        first, second = self.range(left), self.range(right)
        if symbol == "/" and second.least.value <= 0 <= second.most.value:
            raise UndefinedError
        ends = [_joined(symbol, one, another) for one, another in product(first[:2], second[:2])]
        least, most = (pick(ends, key=lambda end: end.value) for pick in (min, max))
        # Where the two share their errors, one world may not have both their ends. Some can still be found exactly.
        if are_quotients and least.world and (whole := self.exactly(symbol, left, right)):  # type: ignore[arg-type]
            exact = self.range(whole)
            least, most = exact.least._replace(deviation=least.deviation), exact.most._replace(deviation=most.deviation)
        return Range(least, most, first.is_always_defined and second.is_always_defined)

    def exactly(self, symbol: str, left: Quotient, right: Quotient) -> Quotient | None:
        """As one sum over another. That takes denominators which keep in proportion, as those of equal groups do."""
        if (whole := combined(symbol, left, right)) or symbol == "*" or not (left.bottom and right.bottom):
            return whole
        region = Region(self._beliefs, (left.bottom, right.bottom))
        first, second = region.linear(left.bottom), region.linear(right.bottom)
        if region.polytope.is_empty or not (size := value_at(second, point := region.polytope.best(second))):
            return None
        factor = value_at(first, point) / size
        for sign in (1, -1):
            difference = scaled(added(first, second, -factor), sign)
            if value_at(difference, region.polytope.best(difference)) or not factor:
                return None
        return combined(symbol, left, Quotient(scaled(right.top, factor), left.bottom))

    def range(self, figure: Open) -> Range:
        if isinstance(figure, Range) or figure.constant is not None:
            return super().range(figure)
        return self._range_of(*self._enter(figure))

    def highest_beside(self, figure: Quotient, other: Quotient, demanded: Sequence[Row]) -> tuple[End, Fraction]:
        """Its greatest value where these rows hold, and what `other` then is."""
        end = self._highest(*self._enter(figure, other, demanded))
        top, bottom = (value_at(self._region.linear(form), self._point) for form in other)
        return end, top / bottom

    def _enter(self, figure: Quotient, other: Sequence[Linear] = (), demanded: Sequence[Row] = ()) -> Quotient:
        self._figure, self._region = figure, Region(self._beliefs, (*figure, *other), demanded)
        self._blocks.update(self._region.blocks)
        if self._region.polytope.is_empty:
            raise UndefinedError
        self._own = Quotient(*map(self._region.linear, figure))
        return self._own

    def _best(self, form: Linear) -> Point:
        return self._region.polytope.best(form)

    def _end(self, ratio: Fraction, point: Point, top: Linear, bottom: Linear) -> End:
        self._point, deviation = point, 0.0
        if self._with_deviations:
            signs = (1 if form == own else -1 for form, own in zip((top, bottom), self._own, strict=True))
            above, below = map(scaled, self._figure, signs)
            variance = self._region.variance(added(above, below, -ratio), point)
            deviation = math.sqrt(max(variance, 0)) / float(value_at(bottom, point))
        return End(ratio, self._region.world(point), deviation)


def _joined(symbol: str, one: End, another: End) -> End:
    x, y = abs(float(one.value)), abs(float(another.value))
    weights = {"*": (y, x), "/": (1 / (y or 1), x / (y or 1) ** 2)}.get(symbol, (1, 1))
    parts = weights[0] * one.deviation, weights[1] * another.deviation
    deviation = sum(parts) if one.world.keys() & another.world.keys() else math.hypot(*parts)
    return End(ARITHMETIC[symbol](one.value, another.value), one.world | another.world, deviation)

"""The least and the most that a figure can be, whatever the missing outcomes were.

A world gives the outcome to some of the people who have none. A ratio of sums has its ends where each person has it or
lacks it outright, and Dinkelbach's method finds them exactly: give the outcome to everyone who would raise the best
ratio so far, until nobody would.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from heapq import nlargest, nsmallest
from itertools import permutations, product
from typing import NamedTuple

from fairspec.catalog.expression import ARITHMETIC, COMPARISONS, Expression, Scope, Total, compute, needs
from fairspec.model.claims import Bound, Parity
from fairspec.table.cell import Amount, Cell
from fairspec.table.counted import CountedTable, reads_outcomes
from fairspec.table.judge import Figures, Finding, Verdict, judge_parity
from fairspec.table.table import UndefinedError, square_root

World = dict[Cell, Fraction]
"""The share of each cell with no outcome that has it. A cell that makes no difference is left out."""


class End(NamedTuple):
    value: Fraction
    world: World


class Range(NamedTuple):
    least: End
    most: End
    is_always_defined: bool = True


class Linear(NamedTuple):
    """A sum over people. Each one in a cell of `gains` who has the outcome adds a + b * their score."""

    constant: Amount
    gains: Mapping[Cell, tuple[Amount, Amount]]

    def plus(self, other: Linear, factor: Amount = 1) -> Linear:
        gains = dict(self.gains)
        for cell, (each, per_score) in other.gains.items():
            own = gains.get(cell, (0, 0))
            gains[cell] = own[0] + factor * each, own[1] + factor * per_score
        return Linear(
            self.constant + factor * other.constant, {cell: gain for cell, gain in gains.items() if any(gain)}
        )

    def times(self, factor: Amount) -> Linear:
        return _ZERO.plus(self, factor)


_ZERO, _ONE = Linear(0, {}), Linear(1, {})


class Quotient(NamedTuple):
    top: Linear
    bottom: Linear = _ONE


class NoBoundError(Exception):
    """The figure's ends are not those of a linear programme."""


class Worlds:
    def __init__(self, table: CountedTable) -> None:
        self.table = table
        self._ranges: dict[tuple[int, Scope], tuple[Expression, Range | None]] = {}
        self._unbounded: dict[Expression, None] = {}

    def are_open(self, expression: Expression) -> bool:
        return self.table.has_unknown_outcomes and reads_outcomes(expression)

    def has_bounds(self, expression: Expression) -> bool:
        """False once its range has been asked for in vain."""
        return "continuous outcome" not in needs(expression) and expression not in self._unbounded

    def range(self, expression: Expression, scope: Scope) -> Range | None:
        """`None` where no world defines the figure, or where it has no bounds."""
        if (key := (id(expression), scope)) not in self._ranges:
            found = None
            try:
                found = self._figure(expression, scope).range()
            except (ZeroDivisionError, UndefinedError):
                pass
            except NoBoundError:
                self._unbounded[expression] = None
            self._ranges[key] = expression, found
        return self._ranges[key][1]

    def quotient(self, expression: Expression, scope: Scope) -> Quotient | None:
        """For a figure that has a range, if it is one sum over another."""
        form = self._figure(expression, scope).form
        return form if isinstance(form, Quotient) else None

    def _figure(self, expression: Expression, scope: Scope) -> _Figure:
        return compute(expression, _Sums(self.table.view(expression, scope)), scope)

    def judged(self, finding: Finding) -> Finding:
        """A finding on the known outcomes, with the verdict of every world. Without bounds, it is as it was."""
        claim = finding.claim
        if not finding.groups or finding.doubt == "no reference group":
            return finding
        expressions = [claim.metric] if isinstance(claim, Parity) else [claim.left, claim.right]
        if not any(map(self.are_open, expressions)):
            return finding
        if isinstance(claim, Bound):
            return self._bound(finding, claim)
        ranges = {scope: self.range(claim.metric, scope) for scope in finding.groups}
        return _parity(finding, claim, ranges) if self.has_bounds(claim.metric) else finding

    def _bound(self, finding: Finding, claim: Bound) -> Finding:
        (scope,), expression = finding.groups, claim.expression
        difference, shown = self.range(expression, scope), self.range(claim.shown, scope)
        if not self.has_bounds(expression):
            return finding
        if difference is None or shown is None or not difference.is_always_defined:
            return finding._replace(verdict="inconclusive", doubt="undefined", undefined=(scope,))
        low, high = difference.least.value, difference.most.value
        holds = [COMPARISONS[claim.symbol](each, 0) for each in (low, high, min(max(low, Fraction(0)), high))]
        verdict: Verdict = "pass" if all(holds) else "inconclusive" if any(holds) else "fail"
        return finding._replace(
            verdict=verdict,
            doubt="unknown outcomes" if verdict == "inconclusive" else None,
            undefined=(),
            ends=(shown.least.value, shown.most.value),
            most_excess=max(claim.excess(low), claim.excess(high)),
        )


def _parity(finding: Finding, claim: Parity, found: Mapping[Scope, Range | None]) -> Finding:
    """Groups share nobody, so each can be put anywhere in its range."""
    lows = {scope: each.least.value for scope, each in found.items() if each}
    highs = {scope: each.most.value for scope, each in found.items() if each}
    undefined = tuple(scope for scope, each in found.items() if not (each and each.is_always_defined))
    unsettled, reference = finding._replace(verdict="inconclusive", undefined=undefined), finding.reference

    def judged(figures: Figures) -> Finding:
        return judge_parity(claim, tuple(figures), reference, figures)

    def at_best(scopes: Collection[Scope]) -> Finding | None:
        if len(scopes) < 2 or reference not in (None, *scopes):
            return None
        return judged(_closest(claim, {scope: lows[scope] for scope in scopes}, highs, reference))

    if (best := at_best(lows)) is None or best.value is None:
        return unsettled._replace(doubt="ratio undefined" if best else "undefined")
    # The worst world puts one group at its least and another at its most.
    extremes = [
        *nsmallest(2, lows, lows.__getitem__),
        *nlargest(2, highs, highs.__getitem__),
        *filter(None, [reference]),
    ]
    pairs = (pair for pair in permutations(dict.fromkeys(extremes), 2) if reference in (None, *pair))
    worlds = [best, *(judged({low: lows[low], high: highs[high]}) for low, high in pairs)]
    worst = max((each for each in worlds if each.excess is not None), key=lambda each: each.excess or 0)
    least, most = sorted((best.value, worst.value or Fraction(0)))
    unsettled = unsettled._replace(ends=(least, most), most_excess=worst.excess, figures=best.figures)
    # A group whose figure may be undefined cannot be shown to fail in every world.
    sure = at_best([scope for scope in lows if scope not in undefined]) if undefined else best
    if sure and sure.verdict == "fail":
        return unsettled._replace(verdict="fail", doubt=None, figures=sure.figures)
    if undefined or worst.verdict == "fail":
        return unsettled._replace(doubt="undefined" if undefined else "unknown outcomes")
    if claim.ratio is not None and (lows[reference] if reference else max(lows.values())) <= 0:
        return unsettled._replace(doubt="ratio undefined")
    return unsettled._replace(verdict="pass", doubt=None)


def _closest(claim: Parity, lows: Figures, highs: Figures, reference: Scope | None) -> Figures:
    """The figures in the best world: each is as near to one target as it can be."""
    others = [scope for scope in lows if scope != reference]
    floor, ceiling = max(lows[scope] for scope in others), min(highs[scope] for scope in others)
    if reference is not None and claim.only_downwards:
        base = lows[reference] if lows[reference] > 0 else min(highs[reference], ceiling or highs[reference])
        return {scope: highs[scope] for scope in others} | {reference: base}
    target = square_root(floor * ceiling) if claim.ratio is not None and floor > ceiling > 0 else (floor + ceiling) / 2
    if reference is not None:
        target = min(max(target, lows[reference]), highs[reference])
    return {scope: min(max(target, lows[scope]), highs[scope]) for scope in lows}


class _Sums(NamedTuple):
    """Computes an expression as a `_Figure`."""

    table: CountedTable

    def number(self, value: Fraction) -> _Figure:
        return _Figure(self, Quotient(Linear(value, {})))

    def total(self, total: Total, scope: Scope) -> _Figure:
        cells, quantity = self.table.cells, total.quantity
        members = [cell for cell in self.table.members(scope) if total.decision in (None, cell.decision)]
        unknown = [cell for cell in members if cell.outcome is None and cells[cell]["mass"]]
        if quantity == "ordered_pairs" and not unknown:
            return self.number(self.table.ordered_pairs(scope))
        depends_on_them = total.outcome is not None or quantity == "ordered_pairs" or quantity.endswith("error")
        if unknown and depends_on_them and quantity not in ("mass", "score"):
            raise NoBoundError
        # The constant is the sum in the world where none of them has the outcome.
        constant = sum(cells[cell].get(quantity, 0) for cell in members if total.outcome in (None, bool(cell.outcome)))
        sign = {True: 1, False: -1, None: 0}[total.outcome]
        gain = (sign, 0) if quantity == "mass" else (0, sign)
        return _Figure(self, Quotient(Linear(constant, dict.fromkeys(unknown if sign else (), gain))))

    def bins(self) -> Iterable[str]:
        return self.table.exact().bins()

    def reference(self, scope: Scope) -> Scope:
        return self.table.exact().reference(scope)

    def sqrt(self, value: _Figure) -> _Figure:
        found = value.range()
        least, most = (End(square_root(end.value), end.world) for end in (found.least, found.most))
        return _Figure(self, Range(least, most, found.is_always_defined))

    def best_world(self, form: Linear) -> tuple[World, dict[Cell, tuple[Amount, Amount]]]:
        """The world in which a sum is greatest, and the people and the score that it gives the outcome in each cell."""
        world, chosen = {}, {}
        for cell, (each, per_score) in form.gains.items():
            sums = self.table.cells[cell]
            whole = sums["mass"], sums.get("score", 0)
            if not per_score:
                chosen[cell] = whole if each > 0 else (0, 0)
            elif self.table.ranks is None:
                raise NoBoundError
            else:
                above = self.table.ranks.sums_above(cell, Fraction(-each) / per_score, whole)
                chosen[cell] = above if per_score > 0 else (whole[0] - above[0], whole[1] - above[1])
            world[cell] = Fraction(chosen[cell][0], whole[0])
        return world, chosen


class _Figure:
    """A quotient of two sums for as long as it is one, and after that only its range."""

    def __init__(self, sums: _Sums, form: Quotient | Range) -> None:
        if isinstance(form, Quotient) and not form.bottom.gains and form.bottom.constant != 1:
            form = Quotient(form.top.times(1 / Fraction(form.bottom.constant)))
        self._sums, self.form = sums, form

    @property
    def _constant(self) -> Amount | None:
        form = self.form
        return form.top.constant if isinstance(form, Quotient) and not (form.top.gains or form.bottom.gains) else None

    def __add__(self, other: _Figure) -> _Figure:
        return self._plus(other, 1) or self._combined(other, "+")

    def __sub__(self, other: _Figure) -> _Figure:
        return self._plus(other, -1) or self._combined(other, "-")

    def _plus(self, other: _Figure, sign: int) -> _Figure | None:
        if not (isinstance(self.form, Quotient) and isinstance(other.form, Quotient)):
            return None
        (top, bottom), (other_top, other_bottom) = self.form, other.form
        if bottom == other_bottom:
            return _Figure(self._sums, Quotient(top.plus(other_top, sign), bottom))
        if other._constant is not None:
            return _Figure(self._sums, Quotient(top.plus(bottom, sign * other._constant), bottom))
        if self._constant is not None:
            return _Figure(self._sums, Quotient(other_bottom.times(self._constant).plus(other_top, sign), other_bottom))
        return None

    def __mul__(self, other: _Figure) -> _Figure:
        for one, another in ((self, other), (other, self)):
            if one._constant is not None and isinstance(another.form, Quotient):
                return _Figure(self._sums, Quotient(another.form.top.times(one._constant), another.form.bottom))
        return self._combined(other, "*")

    def __truediv__(self, other: _Figure) -> _Figure:
        if other._constant is not None:
            return self * self._sums.number(1 / Fraction(other._constant))
        if (
            isinstance(self.form, Quotient)
            and isinstance(other.form, Quotient)
            and self.form.bottom == other.form.bottom
        ):
            return _Figure(self._sums, Quotient(self.form.top, other.form.top))
        if other.range().least.value <= 0 <= other.range().most.value:
            raise UndefinedError
        return self._combined(other, "/")

    def __abs__(self) -> _Figure:
        least, most, is_always_defined = self.range()
        ends = sorted((End(abs(each.value), each.world) for each in (least, most)), key=lambda end: end.value)
        if least.value < 0 < most.value:
            share = -least.value / (most.value - least.value)
            ends[0] = End(Fraction(0), _mixed(least.world, most.world, share))
        return _Figure(self._sums, Range(ends[0], ends[1], is_always_defined))

    def _combined(self, other: _Figure, symbol: str) -> _Figure:
        """The ends of the two parts give an end of the whole only if one world has both."""
        first, second = self.range(), other.range()
        pairs = list(product((first.least, first.most), (second.least, second.most)))

        def end(pick: Callable[[Iterable[Fraction]], Fraction]) -> End:
            values = [ARITHMETIC[symbol](one.value, another.value) for one, another in pairs]
            for value, (one, another) in zip(values, pairs, strict=True):
                shared = one.world.keys() & another.world.keys()
                if value == pick(values) and all(one.world[cell] == another.world[cell] in (0, 1) for cell in shared):
                    return End(value, one.world | another.world)
            raise NoBoundError

        return _Figure(self._sums, Range(end(min), end(max), first.is_always_defined and second.is_always_defined))

    def range(self) -> Range:
        if isinstance(self.form, Range):
            return self.form
        top, bottom = self.form
        if (constant := self._constant) is not None:
            return Range(End(Fraction(constant), {}), End(Fraction(constant), {}))
        least_bottom, most_bottom = -self._greatest(bottom.times(-1)), self._greatest(bottom)
        if most_bottom < 0:
            return _Figure(self._sums, Quotient(top.times(-1), bottom.times(-1))).range()
        if least_bottom < 0 or not most_bottom:
            raise UndefinedError
        lowest = self._highest(top.times(-1), bottom)
        return Range(End(-lowest.value, lowest.world), self._highest(top, bottom), least_bottom > 0)

    def _greatest(self, form: Linear) -> Amount:
        return _total(form, self._sums.best_world(form)[1])

    def _highest(self, top: Linear, bottom: Linear) -> End:
        world, chosen = self._sums.best_world(bottom)
        while True:
            ratio = Fraction(_total(top, chosen), _total(bottom, chosen))
            surplus = top.plus(bottom, -ratio)
            next_world, next_chosen = self._sums.best_world(surplus)
            if _total(surplus, next_chosen) <= 0:
                # The last world found is as good, and leaves out the cells that make no difference.
                return End(ratio, next_world if _total(bottom, next_chosen) else world)
            if not _total(bottom, next_chosen):
                raise UndefinedError  # It grows without limit.
            world, chosen = next_world, next_chosen


def _total(form: Linear, chosen: Mapping[Cell, tuple[Amount, Amount]]) -> Amount:
    gains = ((form.gains[cell], amounts) for cell, amounts in chosen.items() if cell in form.gains)
    return form.constant + sum(each * people + per_score * score for (each, per_score), (people, score) in gains)


def _mixed(first: World, second: World, share: Fraction) -> World:
    zero = Fraction(0)
    return {cell: (1 - share) * first.get(cell, zero) + share * second.get(cell, zero) for cell in first | second}

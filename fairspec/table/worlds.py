"""The least and the most that a figure can be, whatever the missing outcomes were.

A world gives the outcome to some of the people who have none. A ratio of sums has its ends where each person has it or
lacks it outright, and Dinkelbach's method finds them exactly: give the outcome to everyone who would raise the best
ratio so far, until nobody would.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from heapq import nlargest, nsmallest
from itertools import product
from typing import NamedTuple, TypeVar

from fairspec.catalog.events import NO, OUTCOME, YES, Cell, Scope
from fairspec.catalog.expression import (
    ARITHMETIC,
    COMPARISONS,
    Amount,
    Calculator,
    Expression,
    Quantity,
    Total,
    names_outcome,
    needs,
)
from fairspec.model.claims import Bound, Parity
from fairspec.table.beliefs import World
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Figures, Finding, Verdict, judge_parity
from fairspec.table.linear import ONE, Linear, Quotient, Variable, added, combined, constant, scaled, value_at
from fairspec.table.table import UndefinedError, square_root

Key = TypeVar("Key")
Point = dict[Variable, Amount]


class End(NamedTuple):
    """A cell that makes no difference is left out of its `world`. Under beliefs, it has a standard error."""

    value: Fraction
    world: World
    deviation: float = 0


class Range(NamedTuple):
    least: End
    most: End
    is_always_defined: bool = True


class NoBoundError(Exception):
    """The figure's ends are not those of a linear programme."""


class Worlds:
    def __init__(self, table: CountedTable) -> None:
        self.table = table
        self._ranges: dict[tuple[int, Scope], tuple[Expression, Range | None]] = {}
        self._unbounded: dict[Expression, None] = {}
        self._variables = Variables()

    def are_open(self, expression: Expression) -> bool:
        return self.table.has_unknown_outcomes and names_outcome(expression)

    def are_tied(self, expression: Expression, scopes: Sequence[Scope]) -> bool:
        """Whether a belief keeps these groups' figures from moving apart from each other."""
        return False

    def has_bounds(self, expression: Expression) -> bool:
        """False once its range has been asked for in vain."""
        return "continuous outcome" not in needs(expression) and expression not in self._unbounded

    def range(self, expression: Expression, scope: Scope) -> Range | None:
        """`None` where no world defines the figure, or where it has no bounds."""
        if (key := (id(expression), scope)) not in self._ranges:
            found = None
            try:
                calculator = self._calculator(expression, scope)
                found = calculator.range(calculator.compute(expression, scope))
            except (ZeroDivisionError, UndefinedError):
                pass
            except NoBoundError:
                self._unbounded[expression] = None
            self._ranges[key] = expression, found
        return self._ranges[key][1]

    def quotient(self, expression: Expression, scope: Scope) -> Quotient | None:
        """For a figure that has a range, if it is one sum over another.

        Each variable means a cell and a quantity: how much of that belongs to those who are given the outcome.
        """
        figure = self._calculator(expression, scope).compute(expression, scope)
        return figure if isinstance(figure, Quotient) else None

    def _calculator(self, expression: Expression, scope: Scope) -> Bounds:
        return Bounds(self.view(expression, scope), self._variables)

    def view(self, expression: Expression, scope: Scope) -> CountedTable:
        """The table whose cells a figure's worlds are about."""
        return self.table.view(expression, scope)

    def share(self, world: World, cell: Cell) -> Fraction:
        """Of a cell's people, those who have the truth in this world."""
        return Fraction(cell.get(OUTCOME) == YES) if cell.get(OUTCOME) else world.get(cell, Fraction(0))

    def realised(self, table: CountedTable, world: World, cells: Iterable[Cell]) -> CountedTable:
        """These cells of `table`, as they would be counted if this world were known."""
        sums: dict[Cell, dict[Quantity, Amount]] = {}
        moments: dict[Cell, dict[tuple[Quantity, Quantity], Amount]] = {}
        for cell in cells:
            share = self.share(world, cell)
            for truth, part in ((YES, share), (NO, 1 - share)):
                into = cell.where(OUTCOME, truth)
                sums[into] = _plus(sums.get(into, {}), table.cells[cell], part)
                moments[into] = _plus(moments.get(into, {}), table.moments[cell], part)
        return table.part(sums, moments)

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
        return parity_in_ranges(finding, claim, ranges) if self.has_bounds(claim.metric) else finding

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


def _plus(sums: Mapping[Key, Amount], more: Mapping[Key, Amount], share: Fraction) -> dict[Key, Amount]:
    return {key: sums.get(key, 0) + amount * share for key, amount in more.items()}


def parity_in_ranges(finding: Finding, claim: Parity, found: Mapping[Scope, Range | None]) -> Finding:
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
    lowest, highest = nsmallest(2, lows, lows.__getitem__), nlargest(2, highs, highs.__getitem__)
    pairs = [(low, high) for low, high in claim.pairs(lowest, highest, reference) if low != high]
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


class Variables(dict[tuple[Cell, str], Variable]):
    def __missing__(self, meaning: tuple[Cell, str]) -> Variable:
        return self.setdefault(meaning, Variable(len(self), meaning=meaning))


Open = Quotient | Range
"""A figure that the data leaves open."""


class Bounds(Calculator[Open]):
    """Keeps a figure as a quotient of two sums for as long as it is one, and after that only its range."""

    def __init__(self, table: CountedTable, variables: Variables) -> None:
        self._table, self._variables = table, variables

    def number(self, value: Fraction) -> Open:
        return Quotient(constant(value))

    def total(self, total: Total, scope: Scope) -> Open:
        cells, quantity, outcome = self._table.cells, total.quantity, total.event.get(OUTCOME)
        rest = total.event.where(OUTCOME, None)
        members = [cell for cell in self._table.members(scope) if rest <= cell]
        unknown = [cell for cell in members if OUTCOME not in cell.values and cells[cell]["mass"]]
        if quantity == "ordered_pairs" and not unknown:
            return self.number(self._table.ordered_pairs(scope))
        if unknown and names_outcome(total) and quantity not in ("mass", "score"):
            raise NoBoundError
        # The constant is the sum in the world where none of them has the outcome.
        counted = (cell for cell in members if outcome in (None, cell.get(OUTCOME) or NO))
        form = constant(sum(cells[cell].get(quantity, 0) for cell in counted))
        if outcome:
            form |= {self._variables[cell, quantity]: 1 if outcome == YES else -1 for cell in unknown}
        return Quotient(form)

    def bins(self) -> Iterable[str]:
        return self._table.exact().bins()

    def reference(self, scope: Scope) -> Scope:
        return self._table.exact().reference(scope)

    def sqrt(self, value: Open) -> Open:
        found = self.range(value)
        least, most = (end._replace(value=square_root(end.value)) for end in (found.least, found.most))
        return Range(least, most, found.is_always_defined)

    def absolute(self, value: Open) -> Open:
        least, most, is_always_defined = self.range(value)
        ends = sorted((each._replace(value=abs(each.value)) for each in (least, most)), key=lambda end: end.value)
        if least.value < 0 < most.value:
            share = -least.value / (most.value - least.value)
            ends[0] = End(Fraction(0), _mixed(least.world, most.world, share), ends[0].deviation)
        return Range(ends[0], ends[1], is_always_defined)

    def operate(self, symbol: str, left: Open, right: Open) -> Open:
        if isinstance(left, Quotient) and isinstance(right, Quotient) and (result := combined(symbol, left, right)):
            return result
        first, second = self.range(left), self.range(right)
        if symbol == "/" and second.least.value <= 0 <= second.most.value:
            raise UndefinedError
        pairs = list(product((first.least, first.most), (second.least, second.most)))
        values = [ARITHMETIC[symbol](one.value, another.value) for one, another in pairs]

        def end(wanted: Fraction) -> End:
            """The ends of the two parts give an end of the whole only if one world has both."""
            for value, (one, another) in zip(values, pairs, strict=True):
                shared = one.world.keys() & another.world.keys()
                if value == wanted and all(one.world[cell] == another.world[cell] in (0, 1) for cell in shared):
                    return End(value, one.world | another.world)
            raise NoBoundError

        return Range(end(min(values)), end(max(values)), first.is_always_defined and second.is_always_defined)

    def range(self, figure: Open) -> Range:
        if isinstance(figure, Range):
            return figure
        if figure.constant is not None:
            return Range(End(Fraction(figure.constant), {}), End(Fraction(figure.constant), {}))
        return self._range_of(*figure)

    def _range_of(self, top: Linear, bottom: Linear) -> Range:
        least_bottom, most_bottom = -self._greatest(scaled(bottom, -1)), self._greatest(bottom)
        if most_bottom < 0:
            return self._range_of(scaled(top, -1), scaled(bottom, -1))
        if least_bottom < 0 or not most_bottom:
            raise UndefinedError
        lowest = self._highest(scaled(top, -1), bottom)
        return Range(lowest._replace(value=-lowest.value), self._highest(top, bottom), least_bottom > 0)

    def _greatest(self, form: Linear) -> Fraction:
        return value_at(form, self._best(form))

    def _highest(self, top: Linear, bottom: Linear) -> End:
        point = self._best(bottom)
        while True:
            ratio = value_at(top, point) / value_at(bottom, point)
            surplus = added(top, bottom, -ratio)
            better = self._best(surplus)
            if value_at(surplus, better) <= 0:
                # The last point found is as good, and leaves out the cells that make no difference.
                return self._end(ratio, better if value_at(bottom, better) else point, top, bottom)
            if not value_at(bottom, better):
                raise UndefinedError  # It grows without limit.
            point = better

    def _end(self, ratio: Fraction, point: Point, top: Linear, bottom: Linear) -> End:
        people = ((each.meaning[0], amount) for each, amount in point.items() if each.meaning[1] == "mass")
        return End(ratio, {cell: Fraction(amount, self._table.cells[cell]["mass"]) for cell, amount in people})

    def _best(self, form: Linear) -> Point:
        """The variables' values in the world where a sum is greatest."""
        point = {}
        for cell in dict.fromkeys(each.meaning[0] for each in form if each is not ONE):
            people, scores = self._variables[cell, "mass"], self._variables[cell, "score"]
            point[people], point[scores] = self._best_part(cell, form.get(people, 0), form.get(scores, 0))
        return point

    def _best_part(self, cell: Cell, gain: Amount, per_score: Amount) -> tuple[Amount, Amount]:
        """The mass and the score total of those for whom `gain + per_score * score` is above 0."""
        sums, ranks = self._table.cells[cell], self._table.ranks
        whole = sums["mass"], sums.get("score", 0)
        if not per_score:
            return whole if gain > 0 else (0, 0)
        if ranks is None:
            raise NoBoundError
        above = ranks.sums_above(cell, Fraction(-gain) / per_score, whole)
        return above if per_score > 0 else (whole[0] - above[0], whole[1] - above[1])


def _mixed(first: World, second: World, share: Fraction) -> World:
    zero = Fraction(0)
    return {cell: (1 - share) * first.get(cell, zero) + share * second.get(cell, zero) for cell in first | second}

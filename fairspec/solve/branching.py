"""Shows that there is no solution, by branching on the choices and on the two sides of each product.

With a parameter and a factor each between two ends, their product lies between linear terms (McCormick, 1976). A
branch whose linear programme has no solution is closed. Its dual multipliers are the proof, and are checked exactly.
"""

import math
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from itertools import accumulate, chain, product
from typing import NamedTuple

import numpy as np

from fairspec.solve.budget import Budget, Found, Search
from fairspec.solve.exact import is_contradiction, solution_near
from fairspec.solve.problem import Constraint, Problem, is_not_negative, largest_size
from fairspec.solve.programme import TINY, Programme, Vector
from fairspec.table.linear import Exact, Linear, added, constant, scaled

_FEW_NODES, _FEW_PRODUCTS = 30, 8
_MOST_DOUBTS = 30
"""Branches with almost no room. Many are a sign of a problem that fails only in the limit."""

Border = tuple[int, int]
"""The column of a parameter or a factor; and 1 for its lower end, or -1 for its upper."""


class _End(NamedTuple):
    """`depth` is that of the branching which set it, and 0 for an end that the problem has anyway."""

    value: Exact | float
    depth: int = 0


class _Edge(NamedTuple):
    """The distances from these ends are not negative, and so nor is their product. That is a row."""

    sides: tuple[Border, ...]
    product: int | None = None


class _StoppedError(Exception):
    def __init__(self, found: Found) -> None:
        self.found = found


def branching_search(problem: Problem, budget: Budget, leads: list[Vector], deepest: int = 150) -> Search:
    """It adds the parameters of narrow branches to `leads`."""
    tree = _Tree(problem, budget, leads, deepest)
    try:
        yield from tree.closed(1)
    except _StoppedError as stop:
        return stop.found
    for multipliers, ends in tree.proofs:
        if not tree.is_proof(multipliers, ends):
            return None
        yield
    return "unsat"


class _Tree:
    def __init__(self, problem: Problem, budget: Budget, leads: list[Vector], deepest: int) -> None:
        self._problem, self._budget, self._leads, self._deepest = problem, budget, leads, deepest
        options = [option for choice in problem.choices for option in choice.options]
        self._programme = lp = Programme(problem, [*problem.rows, *chain(*options)], budget)
        starts = accumulate(map(len, options), initial=len(problem.rows))
        self._options = [[range(at := next(starts), at + len(each)) for each in c.options] for c in problem.choices]
        self._chosen: dict[int, int] = {}
        """The depth at which each row of an option came to hold."""
        (self._margin,) = lp.add_columns(1, 1, -1)
        lp.add_entries(lp.strict, self._margin, 1)

        self._parameters, self._factors = lp.parameters.tolist(), lp.factors.tolist()
        self._members = [np.flatnonzero(lp.owners == at).tolist() for at in range(len(lp.parameters))]
        self._is_linear_too = [lp.rows_with(lp.parameters[at : at + 1]).size > 1 for at in range(len(lp.parameters))]
        self._forms: dict[int, Linear] = {
            at: {each: 1} for at, each in zip(self._parameters, problem.parameters, strict=True)
        }
        self._forms |= {at: each.factor for at, each in zip(self._factors, problem.products, strict=True)}
        self._ends = dict(self._first_ends())
        edges = [_Edge((side,)) for side in self._ends]
        for at, (owner, factor) in enumerate(zip(lp.owners.tolist(), self._factors, strict=True)):
            edges += [_Edge(((self._parameters[owner], a), (factor, b)), at) for a, b in product((1, -1), repeat=2)]
        self._edges = dict(zip(lp.add_rows(len(edges), -np.inf, np.inf).tolist(), edges, strict=True))
        self._rows_of: dict[Border, list[int]] = {side: [] for side in self._ends}
        self._sizes = lp.sizes.tolist()
        for row, edge in self._edges.items():
            entries, lp.ceilings[row] = self._in_floats(edge)
            for column, weight in entries:
                lp.add_entry(row, column, weight)
            for side in edge.sides:
                self._rows_of[side].append(row)
        optional = slice(len(problem.rows), len(lp.rows))
        self._limits = lp.floors.copy(), lp.ceilings.copy()
        lp.floors[optional], lp.ceilings[optional] = -np.inf, np.inf
        lp.load()
        lp.floors, lp.ceilings = self._limits

        self._activity = dict.fromkeys(self._parameters, 1.0)
        """How often each has lately been in a proof."""
        self._nodes = self._doubts = 0
        self.proofs: list[tuple[dict[int, float], dict[Border, _End]]] = []

    def closed(self, depth: int) -> Generator[None, None, set[int]]:
        """Closes the present branch, and returns the depths of the earlier branchings that this rests on."""
        point = self._programme.run()
        if point is None or point[self._margin] < 10 * TINY:
            if (used := self._noted(is_infeasible=point is None)) is not None:
                return used
            self._doubts += 1
        if point is None or depth > self._deepest or self._doubts > _MOST_DOUBTS:
            raise _StoppedError(None)
        used = set()
        for branch in self._branches(point, depth):
            yield
            with branch:
                own = yield from self.closed(depth + 1)
            if depth not in own:
                return own  # So the other branches are closed too.
            used |= own
        return used - {depth}

    def is_proof(self, multipliers: dict[int, float], ends: dict[Border, _End]) -> bool:
        lp, rows, amounts = self._programme, [], []
        for at, multiplier in multipliers.items():
            row, size = (lp.rows[at], lp.row_sizes[at]) if at < len(lp.rows) else self._exactly(self._edges[at], ends)
            if multiplier > 0 or row.symbol == "==":
                rows.append(row)
                amounts.append(float(multiplier / size))
        self._budget.spend(0.1 + sum(len(row.form) for row in rows) / 300)
        return is_contradiction(rows, amounts)

    def _first_ends(self) -> Iterator[tuple[Border, _End]]:
        ranges: list[tuple[Exact | float, Exact | float]] = [(each.low, each.high) for each in self._problem.parameters]
        for _, _, factor, _, known in self._problem.products:
            ranges.append(
                known or ((0, math.inf) if is_not_negative(factor) else (-largest_size(factor), largest_size(factor)))
            )
        for column, (low, high) in zip([*self._parameters, *self._factors], ranges, strict=True):
            yield from (((column, 1), _End(low)), ((column, -1), _End(high)))

    def _in_floats(self, edge: _Edge) -> tuple[list[tuple[int, float]], float]:
        """A row's entries and its ceiling, scaled as the programme is."""
        ends = [float(self._ends[side].value) / self._sizes[side[0]] for side in edge.sides]
        if not all(map(math.isfinite, ends)):
            return [], math.inf
        if edge.product is None:
            ((column, sign),) = edge.sides
            return [(column, -sign)], -sign * ends[0]
        (parameter, one), (factor, other) = edge.sides
        sign, result = one * other, int(self._programme.results[edge.product])
        return [(result, -sign), (parameter, sign * ends[1]), (factor, sign * ends[0])], sign * ends[0] * ends[1]

    def _exactly(self, edge: _Edge, ends: dict[Border, _End]) -> tuple[Constraint, float]:
        """The same row, and by how much it was scaled."""
        (column, sign), values = edge.sides[0], [Fraction(ends[side].value) for side in edge.sides]
        form = added(self._forms[column], constant(-values[0]))
        if edge.product is not None:
            (column, other), result = edge.sides[1], self._problem.products[edge.product].result
            form, sign = (
                added(added(scaled(form, -values[1]), {result: 1}), self._forms[column], -values[0]),
                sign * other,
            )
        return Constraint(scaled(form, -sign), "<="), self._sizes[column]

    def _branches(self, point: Vector, depth: int) -> list[AbstractContextManager[None]]:
        choice = self._broken_choice(point, usual=False)
        middles, widest, spread = self._widest_spread(point)
        if choice is None and widest is None:
            choice = self._broken_choice(point, usual=True)
        if choice is not None:
            return [self._choosing(option, depth) for option in self._options[choice]]
        if widest is None:
            raise _StoppedError(self._solution(point, middles))
        self._nodes += 1
        if self._nodes % 8 == 0:
            self._leads[:] = [middles]
        column, middle = self._parameters[widest], middles[widest]
        if self._nodes > _FEW_NODES and len(self._factors) <= _FEW_PRODUCTS:
            # Close to the boundary, narrow factors tighten the envelope far faster than narrow parameters alone.
            width, factor = max((self._width(self._factors[at]), self._factors[at]) for at in self._members[widest])
            if self._width(column) < width <= 1:
                column, middle, spread = factor, float(self._ends[factor, 1].value) + width / 2, width
        grain = 2.0 ** math.floor(math.log2(spread / 4))
        cut = round(middle / grain) * grain
        first = 1 if middle > cut else -1
        return [self._cutting((column, sign), _End(cut, depth)) for sign in (first, -first)]

    def _width(self, column: int) -> float:
        """A sum of masses is at most 1."""
        low, high = (float(self._ends[column, sign].value) for sign in (1, -1))
        return (1 if math.isinf(high) and column in self._factors else high) - low

    def _broken_choice(self, point: Vector, usual: bool) -> int | None:
        lp, choices = self._programme, self._problem.choices
        if not choices:
            return None
        slacks = lp.slacks(point).tolist()

        def holds(at: int) -> bool:
            symbol = lp.rows[at].symbol
            return slacks[at] > TINY if symbol == "<" else slacks[at] > -TINY and (symbol == "<=" or slacks[at] < TINY)

        self._budget.spend(len(choices) / 500)
        kind = (at for at, choice in enumerate(choices) if (choice.usual is not None) == usual)
        broken = (at for at in kind if not any(all(map(holds, option)) for option in self._options[at]))
        return next((at for at in broken if not any(each.start in self._chosen for each in self._options[at])), None)

    def _widest_spread(self, point: Vector) -> tuple[Vector, int | None, float]:
        """Each parameter's middle; the one whose products disagree most about its value; and by how much."""
        lp, middles = self._programme, point[self._programme.parameters]
        sizes, results = point[lp.factors].tolist(), point[lp.results].tolist()
        best, widest, spread = 0.0, None, 0.0
        for at, members in enumerate(self._members):
            values = [results[each] / sizes[each] for each in members if abs(sizes[each]) > TINY]
            if self._is_linear_too[at] or not values:
                values.append(middles[at])
            low, high = min(values), max(values)
            middles[at] = (low + high) / 2
            score = (high - low) / max(1, abs(low), abs(high)) * self._activity[self._parameters[at]]
            if high - low > 1e-8 and score > best:
                best, widest, spread = score, at, high - low
        return middles, widest, spread

    @contextmanager
    def _cutting(self, side: Border, end: _End) -> Iterator[None]:
        before = self._ends[side]
        self._move(side, end)
        yield
        self._move(side, before)

    def _move(self, side: Border, end: _End) -> None:
        highs, self._ends[side] = self._programme.highs, end
        for row in self._rows_of[side]:
            entries, ceiling = self._in_floats(self._edges[row])
            for column, weight in entries:
                highs.changeCoeff(row, column, weight)
            highs.changeRowBounds(row, -math.inf, ceiling)

    @contextmanager
    def _choosing(self, rows: range, depth: int) -> Iterator[None]:
        highs, (floors, ceilings) = self._programme.highs, self._limits
        for row in rows:
            highs.changeRowBounds(row, floors[row], ceilings[row])
            self._chosen[row] = depth
        yield
        for row in rows:
            highs.changeRowBounds(row, -math.inf, math.inf)
            del self._chosen[row]

    def _noted(self, is_infeasible: bool) -> set[int] | None:
        """`None` if there may be room, though too little to see."""
        lp = self._programme
        duals = -np.array(lp.highs.getDualRay()[2] if is_infeasible else lp.highs.getSolution().row_dual)
        large = np.flatnonzero(np.abs(duals) > np.abs(duals).max(initial=0) * 1e-11).tolist()
        multipliers = {row: duals[row] for row in large if self._holds(row)}
        ends = {side: self._ends[side] for row in multipliers if row in self._edges for side in self._edges[row].sides}
        if is_infeasible:
            self.proofs.append((multipliers, ends))
        elif not self.is_proof(multipliers, ends):
            return None
        cut = {column for (column, _), end in ends.items() if end.depth}
        self._activity = {column: 0.9 * each + 0.02 + 0.1 * (column in cut) for column, each in self._activity.items()}
        return {*(end.depth for end in ends.values()), *(self._chosen.get(row, 0) for row in multipliers)}

    def _holds(self, row: int) -> bool:
        """Whether it is a row of this branch. Only such a row may be in a proof."""
        if row in self._edges:
            return all(math.isfinite(self._ends[side].value) for side in self._edges[row].sides)
        return row < len(self._problem.rows) or row in self._chosen

    def _solution(self, point: Vector, middles: Vector) -> Found:
        lp, problem = self._programme, self._problem
        parameters = (Fraction(each).limit_denominator(10**5) for each in middles.tolist())
        tight = lp.tight(point, [*range(len(problem.rows)), *self._chosen])
        self._leads[:] = [middles]
        return solution_near(problem, lp.unscaled(point), dict(zip(problem.parameters, parameters, strict=True)), tight)

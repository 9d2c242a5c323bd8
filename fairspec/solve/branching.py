"""Shows that there is no solution, by branching on the parameters and the choices.

With a parameter between two cuts, its products lie between two linear terms. A branch whose linear programme has no
solution is closed, and its dual multipliers are the proof, which is checked exactly.
"""

import math
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import accumulate, chain, product
from typing import NamedTuple

import numpy as np

from fairspec.solve.budget import Budget, Found, Search
from fairspec.solve.exact import is_contradiction, solution_near
from fairspec.solve.problem import Exact, Problem, Row, added, constant, is_not_negative, largest_size, scaled
from fairspec.solve.programme import TINY, Programme, Vector


class _Cut(NamedTuple):
    """What made a row hold: the branch at this depth, which put a parameter above or below this value."""

    depth: int
    value: float = 0


class _Edge(NamedTuple):
    """`sign * (factor - end)` is not negative, and so keeps its sign when multiplied by a parameter's distance from a
    cut. With the product in place of `parameter * factor`, that is a row (McCormick, 1976).

    With no `product`, the factor is 0, and the row is the cut itself.
    """

    product: int | None
    sign: int
    end: Exact
    scaled_end: float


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
    for multipliers, cuts in tree.proofs:
        if not tree.is_proof(multipliers, cuts):
            return None
        yield
    return "unsat"


class _Tree:
    def __init__(self, problem: Problem, budget: Budget, leads: list[Vector], deepest: int) -> None:
        self._problem, self._budget, self._leads, self._deepest = problem, budget, leads, deepest
        options = [option for choice in problem.choices for option in choice.options]
        self._programme = lp = Programme(problem, [*problem.rows, *chain(*options)], budget)
        ends = accumulate(map(len, options), initial=len(problem.rows))
        starts = iter(list(ends))
        self._options = [[range(at := next(starts), at + len(each)) for each in c.options] for c in problem.choices]
        (self._margin,) = lp.add_columns(1, 1, -1)
        lp.add_entries(lp.strict, self._margin, 1)

        self._envelopes = [list(self._envelope(at)) for at in range(len(lp.parameters))]
        self._sides: dict[tuple[int, int], range] = {}
        self._meanings: dict[int, tuple[int, int, _Edge]] = {}
        for at, side in product(range(len(lp.parameters)), (0, 1)):
            edges, sign = self._envelopes[at], 2 * side - 1
            rows = self._sides[at, side] = range(start := len(lp.floors) + len(self._meanings), start + len(edges))
            self._meanings |= {row: (at, sign, edge) for row, edge in zip(rows, edges, strict=True)}
        lp.add_rows(len(self._meanings), -np.inf, np.inf)
        for row, (at, sign, edge) in self._meanings.items():
            if edge.product is not None:
                lp.add_entry(row, lp.results[edge.product], sign * edge.sign)
            if edge.scaled_end:
                lp.add_entry(row, lp.parameters[at], -sign * edge.sign * edge.scaled_end)
        self._members = [
            list(dict.fromkeys(e.product for e in edges if e.product is not None)) for edges in self._envelopes
        ]
        self._limits = lp.ceilings.copy()
        lp.floors[len(problem.rows) : len(lp.rows)], lp.ceilings[len(problem.rows) : len(lp.rows)] = -np.inf, np.inf
        lp.load()
        lp.ceilings = self._limits
        self._is_linear_too = [lp.rows_with(lp.parameters[at : at + 1]).size > 1 for at in range(len(lp.parameters))]

        self._cuts: dict[int, _Cut] = {}
        self._activity = np.ones(len(lp.parameters))
        self._nodes = 0
        self.proofs: list[tuple[dict[int, float], dict[int, _Cut]]] = []
        for at, parameter in enumerate(problem.parameters):
            for side, end in enumerate((parameter.low, parameter.high)):
                self._cut(at, side, _Cut(0, end) if np.isfinite(end) else None)

    def _envelope(self, parameter: int) -> Iterator[_Edge]:
        lp = self._programme
        for at in np.flatnonzero(lp.owners == parameter).tolist():
            factor, known = self._problem.products[at].factor, self._problem.products[at].factor_range
            most = largest_size(factor)
            low, high = known or ((0, math.inf) if is_not_negative(factor) else (-most, most))
            for sign, end in ((1, low), (-1, high)):
                if math.isfinite(end):
                    yield _Edge(at, sign, Fraction(end), float(end) / lp.sizes[lp.results[at]])
        yield _Edge(None, 1, -1, -1)

    def closed(self, depth: int) -> Generator[None, None, set[int]]:
        """Closes the present branch, and returns the depths of the earlier branchings that this rests on."""
        point = self._programme.run()
        if point is None or point[self._margin] < 10 * TINY:
            return self._noted(point is None)
        if depth > self._deepest:
            raise _StoppedError(None)
        used: set[int] = set()
        branches = self._branches(point, depth)
        for _ in branches:
            yield
            own = yield from self.closed(depth + 1)
            if depth not in own:
                branches.close()
                return own  # So the other branches are closed too.
            used |= own
        return used - {depth}

    def _branches(self, point: Vector, depth: int) -> Generator[None, None, None]:
        """Enters each in turn."""
        choice = self._broken_choice(point, usual=False)
        middles, widest, cut = self._widest_spread(point)
        if choice is None and widest is None:
            choice = self._broken_choice(point, usual=True)
        self._nodes += 1
        if choice is not None:
            for option in self._options[choice]:
                self._switch(option, _Cut(depth))
                try:
                    yield
                finally:
                    self._switch(option, None)
        elif widest is not None:
            if self._nodes % 8 == 0:
                self._leads[:] = [middles]
            for side in (0, 1) if middles[widest] > cut else (1, 0):
                before = self._cuts.get(self._sides[widest, side][-1])
                self._cut(widest, side, _Cut(depth, cut))
                try:
                    yield
                finally:
                    self._cut(widest, side, before)
        else:
            raise _StoppedError(self._solution(point, middles))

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
        return next((at for at in broken if not any(each.start in self._cuts for each in self._options[at])), None)

    def _widest_spread(self, point: Vector) -> tuple[Vector, int | None, float]:
        """Each parameter's middle; the one whose products disagree most about its value; and where to cut it."""
        lp, middles, best = self._programme, point[self._programme.parameters], (0.0, None, 0.0)
        sizes, results = point[lp.factors].tolist(), point[lp.results].tolist()
        for at, members in enumerate(self._members):
            values = [results[k] / sizes[k] for k in members if abs(sizes[k]) > TINY]
            values += [middles[at]] * (self._is_linear_too[at] or not values)
            low, high = min(values), max(values)
            middles[at], score = (low + high) / 2, (high - low) / max(1, abs(low), abs(high)) * self._activity[at]
            if high - low > 1e-8 and score > best[0]:
                grain = 2.0 ** np.floor(np.log2((high - low) / 4))
                best = (score, at, float(round(middles[at] / grain) * grain))  # type: ignore[assignment]
        return middles, best[1], best[2]

    def _cut(self, parameter: int, side: int, cut: _Cut | None) -> None:
        lp, sign = self._programme, 2 * side - 1
        for row in self._sides[parameter, side]:
            edge = self._meanings[row][2]
            if cut is None:
                self._cuts.pop(row, None)
                lp.highs.changeRowBounds(row, -np.inf, np.inf)
                continue
            self._cuts[row] = cut
            if edge.product is not None:
                lp.highs.changeCoeff(row, lp.factors[edge.product], -sign * edge.sign * cut.value)
            lp.highs.changeRowBounds(row, -np.inf, -sign * edge.sign * cut.value * edge.scaled_end)

    def _switch(self, rows: range, cut: _Cut | None) -> None:
        lp = self._programme
        for row in rows:
            floor = self._limits[row] if cut and lp.rows[row].symbol == "==" else -np.inf
            lp.highs.changeRowBounds(row, floor, self._limits[row] if cut else np.inf)
            if cut:
                self._cuts[row] = cut
            else:
                del self._cuts[row]

    def _noted(self, is_infeasible: bool) -> set[int]:
        lp = self._programme
        duals = -np.array(lp.highs.getDualRay()[2] if is_infeasible else lp.highs.getSolution().row_dual)
        large = np.flatnonzero(np.abs(duals) > np.abs(duals).max(initial=0) * 1e-11).tolist()
        multipliers = {row: duals[row] for row in large if row < len(self._problem.rows) or row in self._cuts}
        cuts = {row: self._cuts[row] for row in multipliers if row in self._cuts}
        self.proofs.append((multipliers, cuts))
        if not is_infeasible and not self.is_proof(*self.proofs.pop()):
            raise _StoppedError(None)  # There is room, though too little to see.
        self._activity = self._activity * 0.9 + 0.02
        self._activity[list({self._meanings[row][0] for row in cuts if row in self._meanings and cuts[row].depth})] += (
            0.1
        )
        return {cut.depth for cut in cuts.values()}

    def is_proof(self, multipliers: dict[int, float], cuts: dict[int, _Cut]) -> bool:
        lp, problem = self._programme, self._problem
        rows, amounts = [], []
        for at, multiplier in multipliers.items():
            if at < len(lp.rows):
                row, size = lp.rows[at], lp.row_sizes[at]
            else:
                parameter, sign, edge = self._meanings[at]
                cut = Fraction(cuts[at].value)
                form = scaled(added({problem.parameters[parameter]: 1}, constant(-cut)), -edge.end)
                size = 1
                if edge.product is not None:
                    result, _, factor, *_ = problem.products[edge.product]
                    form, size = added(added(form, {result: 1}), factor, -cut), lp.sizes[lp.results[edge.product]]
                row = Row(scaled(form, sign * edge.sign), "<=")
            if multiplier > 0 or row.symbol == "==":
                rows.append(row)
                amounts.append(float(multiplier / size))
        self._budget.spend(0.1 + sum(len(row.form) for row in rows) / 300)
        return is_contradiction(rows, amounts)

    def _solution(self, point: Vector, middles: Vector) -> Found:
        lp, problem = self._programme, self._problem
        parameters = (Fraction(each).limit_denominator(10**5) for each in middles.tolist())
        tight = lp.tight(point, [*range(len(problem.rows)), *(row for row in self._cuts if row < len(lp.rows))])
        self._leads[:] = [middles]
        return solution_near(problem, lp.unscaled(point), dict(zip(problem.parameters, parameters, strict=True)), tight)

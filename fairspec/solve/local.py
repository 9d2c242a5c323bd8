"""Finds solutions, by successive linear programmes. It can never show that there is none.

At fixed parameters the problem is linear, and its products may be missed at a price. To move the parameters, each
product is replaced by its tangent, and they stay near their last values.
"""

import random
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import count, product
from typing import NamedTuple

import numpy as np

from fairspec.solve.budget import Budget, Search
from fairspec.solve.exact import solution_near
from fairspec.solve.problem import Constraint, Problem, Solution, in_floats
from fairspec.solve.programme import TINY, Places, Programme, Vector
from fairspec.table.linear import Values

_MARGINS = (0.2, 0.02, 1e-3, 0.02, 0.02, 1e-3, 1e-4, 1e-4)
"""For each of a mass's `starts`: how far inside its limit a strict inequality must be."""
_LEAST_MARGIN = 1e-6
_STEPS = 20
_MOST_WAYS = 30
_PRICE = 100.0


class _Step(NamedTuple):
    point: Vector
    missed: float
    cost: float

    @property
    def is_feasible(self) -> bool:
        return self.missed < 3 * TINY


def local_search(problem: Problem, budget: Budget, tries: int, leads: list[Vector], centred: bool = False) -> Search:
    """`leads` are parameters that another search has found promising. A `centred` solution is far from every limit."""
    draw, searches = random.Random(0), {}
    open_choices = [choice for choice in problem.choices if choice.usual is None]
    usual = [row for choice in problem.choices for row in choice.usual or ()]
    if not all(choice.options for choice in open_choices):
        return None
    ways = max((len(choice.options) for choice in open_choices), default=1)
    ways = min(ways, _MOST_WAYS)
    for turn in range(ways * tries if problem.products or open_choices[1:] else ways):
        is_drawn = turn >= ways and len(open_choices) > 1
        sizes = (len(choice.options) for choice in open_choices)
        picks = tuple(draw.randrange(size) if is_drawn else turn % ways % size for size in sizes)
        if picks not in searches:
            picked = [row for choice, pick in zip(open_choices, picks, strict=True) for row in choice.options[pick]]
            searches[picks] = _Descent(problem, [*problem.rows, *picked], usual, budget, leads, centred)
        if solution := (yield from searches[picks].attempt()):
            return solution
        yield
    return None


def nearest_to_start(problem: Problem, wishes: list[Constraint], budget: Budget) -> Solution | None:
    """For a linear problem with no choices: the solution that moves the masses least from their ordinary values.

    Before that, it comes as near as it can to the equalities that are its `wishes`.
    """
    lp, count = Programme(problem, [*problem.rows, *wishes], budget), len(problem.variables)
    for sign in (1, -1):
        lp.add_entries(np.arange(len(problem.rows), len(lp.rows)), lp.add_columns(len(wishes), np.inf, 10**4), sign)
    distances = lp.add_rows(count, 1, 1)
    lp.add_entries(distances, np.arange(count), 1)
    # Each further stretch costs more, so that no one group takes the whole of a correction.
    for sign, (length, cost) in product((1, -1), ((0.2, 1), (0.3, 2), (np.inf, 4))):
        lp.add_entries(distances, lp.add_columns(count, length, cost), sign)
    lp.ceilings[lp.strict] -= 0.01
    lp.load()
    if (point := lp.run()) is None:
        return None
    return solution_near(problem, lp.unscaled(point), {}, lp.tight(point, range(len(lp.rows))), is_shown=True)


class _Descent:
    def __init__(
        self,
        problem: Problem,
        rows: list[Constraint],
        usual: list[Constraint],
        budget: Budget,
        leads: list[Vector],
        centred: bool,
    ) -> None:
        self._problem, self._budget, self._leads, self._centred = problem, budget, leads, centred
        self._programme = lp = Programme(problem, [*rows, *usual], budget)
        self._tangents = lp.add_rows(len(problem.products), 0, 0)
        lp.add_entries(self._tangents, lp.results, 1)
        self._misses = lp.add_columns(2 * len(problem.products), np.inf, _PRICE)
        lp.add_entries(self._tangents, self._misses[::2], 1)
        lp.add_entries(self._tangents, self._misses[1::2], -1)
        # Room in the inequalities lets a solution survive the rounding of its parameters.
        roomy = np.arange(len(rows)) if centred else lp.rows_with(lp.results)
        lp.add_entries(roomy[np.isinf(lp.floors[roomy])], lp.add_columns(1, 0.2 if centred else 1e-3, -1), 1)
        (self._margin,) = lp.add_columns(1, 0, 0)
        lp.add_entries(lp.strict, self._margin, 1)
        lp.load()
        self._low, self._high = lp.lower[lp.parameters], lp.upper[lp.parameters]
        self._widest_margin, self._starts = 1.0, self._each_start()

    def attempt(self) -> Generator[None, None, Solution | None]:
        at, margin = next(self._starts)
        if (first := self._first_step(at, margin)) is None:
            return None
        step = yield from self._descend(first, np.maximum(np.abs(at), 1) * 0.25)
        if not step.is_feasible:
            return None
        self._budget.hints[None] = margin
        found = self._at(step).tolist()
        self._budget.hints |= {p.meaning: x for p, x in zip(self._problem.parameters, found, strict=True) if p.meaning}
        return (yield from self._made_exact(step))

    def _each_start(self) -> Iterator[tuple[Vector, float]]:
        lp, parameters, hints = self._programme, self._problem.parameters, self._budget.hints
        masses = np.array([each.starts or (0,) * len(_MARGINS) for each in self._problem.variables])

        near = lp.sparse([in_floats(each.near) for each in self._problem.products])
        factors = lp.sparse([in_floats(each.factor) for each in self._problem.products])

        def total(forms: tuple[Places, Places, Vector, Vector], kind: int) -> Vector:
            which, columns, weights, _ = forms
            return np.bincount(lp.owners[which], weights * masses[columns, kind], len(parameters)).astype(float)

        def start(kind: int) -> Vector:
            if not parameters:
                return np.empty(0)
            top, bottom = total(near, kind), total(factors, kind)
            return np.where(top * bottom != 0, top / np.where(bottom != 0, bottom, 1), 0.5)

        if any(each.meaning in hints for each in parameters if each.meaning):
            known = [hints.get(each.meaning or "", usual) for each, usual in zip(parameters, start(0), strict=True)]
            yield np.array(known), hints[None]
        draw = random.Random(0)
        for turn in count():
            kind = turn % len(_MARGINS)
            if self._leads and turn > 2:
                yield self._leads.pop(), _MARGINS[2]
            shaken = [draw.uniform(-0.3, 0.3) if turn >= len(_MARGINS) else 0 for _ in parameters]
            yield start(kind) + shaken, _MARGINS[kind]

    def _first_step(self, at: Vector, margin: float) -> _Step | None:
        """With a smaller margin, or other parameters, where the rows without products leave no room for these."""
        at = np.clip(np.round(at, 3), self._low, self._high)
        margin = min(margin, self._widest_margin)
        while margin >= _LEAST_MARGIN:
            self._programme.highs.changeColBounds(self._margin, margin, margin)
            if step := self._solve(at, 0 * at):
                return step
            if len(at) and (anywhere := self._solve(at, np.full(len(at), np.inf))):
                return self._solve(self._at(anywhere), 0 * at)
            margin = self._widest_margin = margin / 20 if self._programme.strict.size else 0
        return None

    def _descend(self, best: _Step, reach: Vector) -> Generator[None, None, _Step]:
        """Once it is feasible, it goes on only to centre a solution."""
        for _ in range(_STEPS):
            if (best.is_feasible and not self._centred) or not reach.size or reach.max() < 1e-7:
                break
            yield
            hoped = self._solve(self._at(best), reach, best.point)
            if hoped is None or best.cost - hoped.cost < (1e-3 if best.is_feasible else 0.03 * _PRICE * best.missed):
                break
            actual = self._solve(self._at(hoped), 0 * reach)
            gain = (best.cost - actual.cost) / (best.cost - hoped.cost) if actual else 0
            moved = np.abs(self._at(hoped) - self._at(best)).max() / reach.max()
            if actual and (actual.is_feasible, gain) > (best.is_feasible, 0):
                best = actual
            reach = reach * (1.5 if gain > 0.6 else 0.3 * moved if gain < 0.25 else 1)
        return best

    def _made_exact(self, step: _Step) -> Generator[None, None, Solution | None]:
        at, parameters = self._at(step), self._problem.parameters
        for places in (2, 3, 5, 8) if self._centred else (3, 5, 8):
            values = [Fraction(round(each * 10**places), 10**places) for each in at.tolist()]
            if found := self._snapped(step, dict(zip(parameters, values, strict=True))):
                return found
            if not parameters:
                return None
        # Equalities tie some parameters to the others. Round those that are free, and let the rest follow.
        pinned: Values = {}
        reach = np.full(len(at), 0.02)
        for place, parameter in enumerate(parameters):
            reach[place] = 0
            for grain in (20, 1000):
                moved, value = self._at(step), Fraction(round(self._at(step)[place] * grain), grain)
                moved[place] = value
                start = self._solve(moved, 0 * reach)
                near = (yield from self._descend(start, reach)) if start else None
                if near and near.is_feasible:
                    pinned[parameter], step = value, near
                    break
            else:
                reach[place] = 0.02
        tied = (Fraction(each).limit_denominator(30_000) for each in self._at(step).tolist())
        if found := self._snapped(step, dict(zip(parameters, tied, strict=True)) | pinned):
            return found
        from fairspec.solve.smt import finished

        present = self._programme.unscaled(step.point)
        zeros = {each: Fraction(0) for each in self._problem.variables if each.is_mass and each not in present}
        return finished(self._problem, pinned | zeros, self._budget)

    def _snapped(self, near: _Step, parameters: Values) -> Solution | None:
        lp, at = self._programme, np.array([float(each) for each in parameters.values()])
        step = near if (at == self._at(near)).all() else self._solve(at, 0 * at)
        if step is None or not step.is_feasible:
            return None
        point, tight = lp.unscaled(step.point), lp.tight(step.point, range(len(lp.rows)))
        self._budget.spend(len(point) / 50 + len(lp.rows) / 100)
        return solution_near(self._problem, point, parameters, tight, is_shown=self._centred)

    def _at(self, step: _Step) -> Vector:
        return step.point[self._programme.parameters]

    def _solve(self, at: Vector, reach: Vector, near: Vector | None = None) -> _Step | None:
        """With the parameters within `reach` of `at`, and each product's tangent taken at the point `near`."""
        lp, highs = self._programme, self._programme.highs
        slopes, sizes = at[lp.owners], near[lp.factors] if near is not None else np.zeros(len(lp.factors))
        columns = (self._tangents, lp.factors, lp.parameters[lp.owners], slopes, sizes)
        for row, factor, parameter, slope, size in zip(*(each.tolist() for each in columns), strict=True):
            highs.changeCoeff(row, factor, -slope)
            highs.changeCoeff(row, parameter, -size)
            highs.changeRowBounds(row, -slope * size, -slope * size)
        low, high = np.clip(at - reach, self._low, self._high), np.clip(at + reach, self._low, self._high)
        highs.changeColsBounds(len(at), lp.parameters, low, high)
        self._budget.spend(len(slopes) / 100)
        if (point := lp.run()) is None:
            return None
        return _Step(point, float(point[self._misses].sum()), float((lp.costs * point).sum()))

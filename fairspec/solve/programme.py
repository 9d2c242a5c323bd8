"""A problem's rows as a linear programme for HiGHS, in floating point. Nothing here decides anything."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from fairspec.solve.budget import Budget
from fairspec.solve.problem import Constraint, Problem, SparseRow, in_floats
from fairspec.table.linear import Variable

Vector = NDArray[np.float64]
Places = NDArray[np.int64]

TINY = 1e-9
_OPTIONS = {"output_flag": False, "threads": 1, "presolve": "off", "primal_feasibility_tolerance": TINY}


class Programme:
    """Each variable and row is scaled to be about 1 in an ordinary solution, so that a small group counts too.

    The columns are the variables and then each product's factor. The rows are `rows`, and then those that define the
    factors. A search adds columns and rows of its own, and then calls `load`.
    """

    def __init__(self, problem: Problem, rows: Sequence[Constraint], budget: Budget) -> None:
        self.problem, self.rows, self.budget = problem, rows, budget
        variables, products = problem.variables, problem.products
        self._column = np.full(max((each.number for each in variables), default=0) + 2, -1)
        self._column[[each.number for each in variables]] = np.arange(len(variables))
        self.parameters, self.results = self.columns(problem.parameters), self.columns([p.result for p in products])
        self.factors = len(variables) + np.arange(len(products))
        place = {each: at for at, each in enumerate(problem.parameters)}
        self.owners = np.array([place[each.parameter] for each in products], dtype=int)
        """For each product, its parameter's place among the parameters."""

        which, columns, weights, constants = self.sparse(
            [*(row.floats for row in rows), *(in_floats(each.factor) for each in products)]
        )
        self.sizes = np.array([each.starts[0] if each.starts else 1 for each in variables] + [1] * len(products), float)
        of_factors = _sizes(which, weights * self.sizes[columns], len(constants))[len(rows) :]
        self.sizes[self.results] = self.sizes[self.factors] = of_factors
        self.row_sizes = _sizes(which, weights * self.sizes[columns], len(constants))
        self._entries = [(which, columns, weights * self.sizes[columns] / self.row_sizes[which])]
        self._single_entries: list[tuple[int, int, float]] = []
        self.add_entries(len(rows) + np.arange(len(products)), self.factors, -1)

        symbols = np.array([row.symbol for row in rows] + ["=="] * len(products), dtype=str)
        self.strict = np.flatnonzero(symbols == "<")
        self.ceilings = -constants / self.row_sizes
        self.floors = np.where(symbols == "==", self.ceilings, -np.inf)
        self.lower = np.array([each.low for each in variables] + [-np.inf] * len(products)) / self.sizes
        # The rows already keep the masses down, and a bound that is never reached only slows the simplex method.
        self.upper = (
            np.array([np.inf if each.is_mass else each.high for each in variables] + [np.inf] * len(products))
            / self.sizes
        )
        self.lower[self.results], self.upper[self.results] = -np.inf, np.inf
        self.costs = np.zeros(len(self.sizes))
        self.highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        self._terms = 0
        budget.spend(0.5 + len(weights) / 2500)

    def columns(self, variables: Sequence[Variable]) -> Places:
        return self._column[[each.number for each in variables]]

    def sparse(self, floats: Sequence[SparseRow]) -> tuple[Places, Places, Vector, Vector]:
        """The row, column and coefficient of each term, and each row's constant."""
        which = np.repeat(np.arange(len(floats)), np.array([len(numbers) for numbers, _ in floats], dtype=int))
        columns = self._column[np.fromiter(chain.from_iterable([numbers for numbers, _ in floats]), int)]
        weights = np.fromiter(chain.from_iterable([weights for _, weights in floats]), float)
        is_term = columns >= 0
        constants = np.bincount(which[~is_term], weights[~is_term], len(floats)).astype(float)
        return which[is_term], columns[is_term], weights[is_term], constants

    def rows_with(self, columns: Places) -> Places:
        """Those of `rows` that have a term in one of these columns."""
        which, own, _ = self._entries[0]
        is_wanted, found = np.zeros(len(self.sizes), dtype=bool), np.zeros(len(self.row_sizes), dtype=bool)
        is_wanted[columns] = True
        found[which[is_wanted[own]]] = True
        return np.flatnonzero(found[: len(self.rows)])

    def add_columns(self, count: int, high: float, cost: float) -> Places:
        new = len(self.costs) + np.arange(count)
        self.costs, self.upper = np.append(self.costs, [cost] * count), np.append(self.upper, [high] * count)
        self.lower = np.append(self.lower, np.zeros(count))
        return new

    def add_rows(self, count: int, floor: float, ceiling: float) -> Places:
        new = len(self.floors) + np.arange(count)
        self.floors, self.ceilings = (
            np.append(self.floors, [floor] * count),
            np.append(self.ceilings, [ceiling] * count),
        )
        return new

    def add_entries(self, rows: Places, columns: Places, weights: float | Vector) -> None:
        self._entries.append((rows, np.broadcast_to(columns, len(rows)), np.full(len(rows), weights, float)))

    def add_entry(self, row: int, column: int, weight: float) -> None:
        self._single_entries.append((row, column, weight))

    def load(self, options: Mapping[str, float] | None = None) -> None:
        if self._single_entries:
            self._entries.append(tuple(map(np.array, zip(*self._single_entries, strict=True))))  # type: ignore[arg-type]
        which, columns, weights = map(np.concatenate, zip(*self._entries, strict=True))
        order, height, width = np.argsort(which, kind="stable"), len(self.floors), len(self.costs)
        self._terms = len(order)
        for option, value in {**_OPTIONS, **(options or {})}.items():
            self.highs.setOptionValue(option, value)
        shape = (width, height, len(order), int(highspy.MatrixFormat.kRowwise), int(highspy.ObjSense.kMinimize), 0.0)
        matrix = np.searchsorted(which[order], np.arange(height)), columns[order], weights[order]
        bounds = self.lower, self.upper, self.floors, self.ceilings
        self.highs.passModel(*shape, self.costs, *bounds, *matrix, np.zeros(width))

    def require(self, forms: Sequence[Mapping[Variable, float]]) -> None:
        """After `load`: that none of these is negative, in place of those that were required before."""
        stale = np.arange(len(self.floors), self.highs.getNumRow(), dtype=np.int32)
        self.highs.deleteRows(len(stale), stale)
        which, columns, weights, constants = self.sparse([([v.number for v in f], list(f.values())) for f in forms])
        sizes = _sizes(which, weights, len(forms))
        matrix = np.searchsorted(which, np.arange(len(forms))), columns, weights / sizes[which]
        self.highs.addRows(len(forms), -constants / sizes, np.full(len(forms), np.inf), len(columns), *matrix)

    @property
    def is_infeasible(self) -> bool:
        return bool(self.highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible)

    def run(self) -> Vector | None:
        """The best point, scaled, if there is one."""
        highs = self.highs
        highs.setOptionValue("time_limit", highs.getRunTime() + self.budget.seconds_left())
        highs.run()
        status, steps = highs.getInfoValue("simplex_iteration_count")
        steps = max(steps, 0) if status == highspy.HighsStatus.kOk else 0
        self.budget.spend(0.12 + self._terms / 5000 + steps * (0.004 + self._terms / 300_000))
        is_solved = highs.getModelStatus() in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kModelEmpty)
        return np.array(highs.getSolution().col_value) if is_solved else None

    def unscaled(self, point: Vector) -> dict[Variable, float]:
        """The variables that are not 0."""
        variables = self.problem.variables
        values = (point[: len(self.sizes)] * self.sizes).tolist()
        return {
            variables[at]: values[at] for at in np.flatnonzero(np.abs(point[: len(variables)]) > TINY / 10).tolist()
        }

    def slacks(self, point: Vector) -> Vector:
        """How far each of `rows` is from its limit, scaled."""
        which, columns, weights = self._entries[0]
        totals = np.bincount(which, weights * point[columns], len(self.row_sizes))
        return (self.ceilings[: len(totals)] - totals)[: len(self.rows)]

    def tight(self, point: Vector, active: Sequence[int]) -> list[Constraint]:
        """Those of the `active` rows that the point meets with nothing to spare, equalities first."""
        slacks = self.slacks(point).tolist()
        found = [self.rows[at] for at in active if abs(slacks[at]) < 30 * TINY and self.rows[at].symbol != "<"]
        return sorted(found, key=lambda row: (row.symbol != "==", len(row.form)))


def _sizes(which: Places, terms: Vector, count: int) -> Vector:
    sizes = np.bincount(which, np.abs(terms), count)
    return np.where(sizes > 0, sizes, 1.0)

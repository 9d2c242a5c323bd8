"""The linear programme over mixtures of each group's thresholds (Hardt, Price and Srebro, 2016)."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import highspy
import numpy as np

from fairspec.optimize.curves import Curves, Mixture
from fairspec.optimize.forms import ONE, Linear, Quotient, combined
from fairspec.table.ranks import Floats

_OPTIONS: dict[str, bool | str | float] = {
    "output_flag": False,
    "presolve": "off",
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
_MOST_ROUNDS = 50


class Solution(NamedTuple):
    objective: float
    values: Floats

    def of(self, figure: Quotient) -> float:
        above, below = (
            sum(slope * (1 if variable == ONE else self.values[variable]) for variable, slope in form.items())
            for form in (figure.above, figure.below)
        )
        return float(above / below)


class Programme:
    """Its columns are the forms' variables, then `spare` free ones, then the chance of each threshold."""

    def __init__(self, curves: Curves, objective: Quotient, spare: int) -> None:
        self._objective = objective
        corners = [curve.corners() for curve in curves.each]
        self._thresholds = [thresholds for thresholds, _ in corners]
        self.partial = {3 * group + 2 for group, (_, is_whole) in enumerate(corners) if not is_whole}
        """The variables that the kept thresholds may not do justice to."""
        self.is_sure = True
        """Whether the solver has settled every programme since this was last set."""
        self.first_spare = 3 * len(curves.each)
        self._starts = list(accumulate(map(len, self._thresholds), initial=self.first_spare + spare))
        self._highs = highspy.Highs()  # type: ignore[no-untyped-call]
        for option, value in _OPTIONS.items():
            self._highs.setOptionValue(option, value)
        lower, upper = np.zeros(self._starts[-1]), np.ones(self._starts[-1])
        lower[self.first_spare : self._starts[0]], upper[self.first_spare : self._starts[0]] = -np.inf, np.inf
        self._highs.addVars(len(lower), lower, upper)
        rows: list[Linear] = []
        for group, (curve, thresholds) in enumerate(zip(curves.each, self._thresholds, strict=True)):
            columns = range(self._starts[group], self._starts[group + 1])
            rows.append({**dict.fromkeys(columns, 1.0), ONE: -1})
            for place, (selected, mass) in enumerate(zip(curve.selected(thresholds), curve.masses, strict=True)):
                if mass:
                    rows.append({**dict(zip(columns, (selected / mass).tolist(), strict=True)), 3 * group + place: -1})
        self._add(rows, are_equations=True)
        self._fixed = len(rows)

    def best(self, rows: Sequence[Linear]) -> Solution | None:
        """The best objective at which no row is negative. A ratio takes a few rounds, by Dinkelbach's method."""
        stale = np.arange(self._fixed, self._highs.getNumRow(), dtype=np.int32)
        self._highs.deleteRows(len(stale), stale)
        self._add([*rows, *self._objective.defined], are_equations=False)
        best: Solution | None = None
        for _ in range(_MOST_ROUNDS):
            level = best.objective if best else 0.0
            values = self._maximize(combined((1, self._objective.above), (-level, self._objective.below)))
            if values is None:
                return best
            found = Solution(Solution(0, values).of(self._objective), values)
            if self._objective.is_linear or (best and found.objective <= level + 1e-10 * max(1, abs(level))):
                return best or found
            best = found
        self.is_sure = False
        return best

    def mixtures(self, solution: Solution) -> list[Mixture]:
        mixtures = []
        for start, thresholds in zip(self._starts, self._thresholds, strict=False):
            chances = solution.values[start : start + len(thresholds)]
            used = chances > 1e-12
            shares = chances[used] / chances[used].sum()
            mixtures.append(list(zip(thresholds[used].tolist(), shares.tolist(), strict=True)))
        return mixtures

    def _maximize(self, form: Linear) -> Floats | None:
        costs = np.zeros(self.first_spare)
        for variable, slope in form.items():
            if variable != ONE:
                costs[variable] = -slope
        costs /= np.abs(costs).max() or 1
        self._highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        for _ in range(2):
            self._highs.run()
            status = self._highs.getModelStatus()
            if status == highspy.HighsModelStatus.kOptimal:
                return np.array(self._highs.getSolution().col_value)
            if status == highspy.HighsModelStatus.kInfeasible:
                return None
            self._highs.clearSolver()
        self.is_sure = False
        return None

    def _add(self, rows: Sequence[Linear], are_equations: bool) -> None:
        columns: list[int] = []
        starts, slopes, lower = [], [], []
        for row in rows:
            terms = {variable: slope for variable, slope in row.items() if variable != ONE}
            scale = max(map(abs, terms.values()), default=0) or 1
            starts.append(len(columns))
            columns += terms
            slopes += [slope / scale for slope in terms.values()]
            lower.append(-row.get(ONE, 0.0) / scale)
        upper = np.array(lower) if are_equations else np.full(len(rows), np.inf)
        matrix = np.array(starts, np.int32), np.array(columns, np.int32), np.array(slopes)
        self._highs.addRows(len(rows), np.array(lower), upper, len(columns), *matrix)

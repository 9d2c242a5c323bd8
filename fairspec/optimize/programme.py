"""The linear programme over mixtures of each group's thresholds (Hardt, Price and Srebro, 2016)."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fairspec.optimize.curves import Curves, Mixture
from fairspec.optimize.forms import Form, Ratio
from fairspec.solve.budget import Budget
from fairspec.solve.problem import Piece, Problem
from fairspec.solve.programme import Programme
from fairspec.table.linear import ONE, Variable, added
from fairspec.table.ranks import Floats

_FINE = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-9, "small_matrix_value": 1e-12}
_MOST_ROUNDS = 50


class Optimum(NamedTuple):
    objective: float
    values: Floats

    def of(self, figure: Ratio) -> float:
        top, bottom = (
            sum(slope * (1 if each is ONE else self.values[each.number]) for each, slope in form.items())
            for form in figure
        )
        return float(top / bottom)


class Mixing:
    """Its columns are the curves' variables, then the `anchors`, then the chance of each threshold."""

    def __init__(self, curves: Curves, objective: Ratio, bands: int) -> None:
        self._objective = objective
        corners = [curve.corners() for curve in curves.each]
        self._thresholds = [thresholds for thresholds, _ in corners]
        self.partial = {c.variables[2] for c, (_, is_whole) in zip(curves.each, corners, strict=True) if not is_whole}
        """The variables that the kept thresholds may not do justice to."""
        self.is_sure = True
        """Whether the solver has settled every programme since this was last set."""
        self._shares = [variable for curve in curves.each for variable in curve.variables]
        self.anchors = [Variable(len(self._shares) + place) for place in range(bands)]
        self._programme = lp = Programme(Problem([Piece([*self._shares, *self.anchors])]), [], Budget())
        starts = lp.add_columns(sum(map(len, self._thresholds)), 1, 0)
        self._chances = np.split(starts, list(accumulate(map(len, self._thresholds[:-1]))))
        sums, links = lp.add_rows(len(curves.each), 1, 1), lp.add_rows(len(self._shares), 0, 0)
        lp.add_entries(links, np.arange(len(self._shares)), -1)
        for row, curve, thresholds, chances in zip(sums, curves.each, self._thresholds, self._chances, strict=True):
            lp.add_entries(np.full(len(chances), row), chances, 1)
            for share, selected, mass in zip(curve.variables, curve.selected(thresholds), curve.masses, strict=True):
                lp.add_entries(np.full(len(chances), links[share.number]), chances, selected / (mass or 1))
        lp.load(_FINE)

    def best(self, rows: Sequence[Form]) -> Optimum | None:
        """The best objective at which no row is negative. A ratio takes a few rounds, by Dinkelbach's method."""
        self._programme.require([*rows, *self._objective.defined])
        best: Optimum | None = None
        for _ in range(_MOST_ROUNDS):
            level = best.objective if best else 0.0
            values = self._maximize(added(self._objective.top, self._objective.bottom, -level))
            if values is None:
                return best
            found = Optimum(Optimum(0, values).of(self._objective), values)
            if self._objective.is_linear or (best and found.objective <= level + 1e-10 * max(1, abs(level))):
                return best or found
            best = found
        self.is_sure = False
        return best

    def mixtures(self, solution: Optimum) -> list[Mixture]:
        mixtures = []
        for columns, thresholds in zip(self._chances, self._thresholds, strict=True):
            chances = solution.values[columns]
            used = chances > 1e-12
            shares = chances[used] / chances[used].sum()
            mixtures.append(list(zip(thresholds[used].tolist(), shares.tolist(), strict=True)))
        return mixtures

    def _maximize(self, form: Form) -> Floats | None:
        lp, costs = self._programme, np.zeros(len(self._shares))
        for variable, slope in form.items():
            if variable is not ONE:
                costs[variable.number] = -slope
        lp.highs.changeColsCost(len(costs), np.arange(len(costs)), costs / (np.abs(costs).max() or 1))
        for _ in range(2):
            if (point := lp.run()) is not None or lp.is_infeasible:
                return point
            lp.highs.clearSolver()
        self.is_sure = False
        return None

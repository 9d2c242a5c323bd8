"""The best randomised threshold for each group: a linear programme over mixtures (Hardt, Price and Srebro, 2016).

A parity whose denominators vary, such as that of ppv, is linear only once its anchor is fixed. Such anchors are
found by branch and bound: loosening the rows to cover a box of anchors gives a ceiling on all that is inside it.
"""

import heapq
import time
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fairspec.optimize.curves import Curves, Mixture
from fairspec.optimize.demands import BandedFigures, Floor, Form, Ratio, extent
from fairspec.solve.budget import Budget
from fairspec.solve.problem import Piece, Problem
from fairspec.solve.programme import Programme
from fairspec.table.linear import ONE, Variable, added, scaled
from fairspec.table.ranks import Floats

_FINE = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-9, "small_matrix_value": 1e-12}
_MOST_ROUNDS = 50

AnchorRanges = tuple[tuple[float, float], ...]
_CLOSE, _CLOSER = 5e-4, 2e-5
_QUICK = 150
"""A search aims `_CLOSER` to the best for this many boxes, and then settles for `_CLOSE`."""
_MARGIN = 1e-7
_LEAST_ANCHOR = 1e-4
"""A ratio is undefined when its larger figure is 0."""
_NARROWEST = 1e-9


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


class ByGroup:
    def __init__(self, curves: Curves, objective: Ratio, demands: Sequence[BandedFigures | Floor]) -> None:
        self._floors = [each for each in demands if isinstance(each, Floor)]
        bands = [each for each in demands if isinstance(each, BandedFigures)]
        self._linear = [band for band in bands if band.is_linear]
        self._searched = [band for band in bands if not band.is_linear]
        self._programme = Mixing(curves, objective, len(self._linear))
        figures = [objective, *(each.figure for each in self._floors), *(f for band in bands for f in band.figures)]
        self._is_whole = all(self._programme.partial.isdisjoint([*each.top, *each.bottom]) for each in figures)
        self._defined = [row for figure in figures[1:] for row in figure.defined]
        self._found: dict[float, Optimum] = {}
        self.is_exhaustive = self._is_whole and not self._searched

    def best(self, tolerance: float, seconds: float) -> tuple[list[Mixture] | None, bool]:
        """The thresholds, if any meet the demands, and whether it is proved that none do better."""
        self._programme.is_sure = True
        rows = [*self._defined, *self._linear_rows(tolerance)]
        if self._searched:
            solution, is_proved = self._search(rows, tolerance, time.monotonic() + seconds)
        else:
            solution, is_proved = self._programme.best(rows), True
        if solution:
            self._found[tolerance] = solution
        return solution and self._programme.mixtures(solution), is_proved and self._is_whole and self._programme.is_sure

    def _linear_rows(self, tolerance: float) -> Iterator[Form]:
        for figure, is_strict in self._floors:
            low, high = extent(figure.top)
            yield added(figure.top, {ONE: -_MARGIN * (high - low or 1)}) if is_strict else figure.top
        for anchor, band in zip(self._programme.anchors, self._linear, strict=True):
            if band.claim.ratio is not None:
                yield {anchor: 1, ONE: -_LEAST_ANCHOR}
                yield from self._someone_is_above_zero(band)
            for place, figure in enumerate(band.figures):
                for own, anchored, slack in band.sides(place, tolerance):
                    yield added({anchor: anchored, ONE: slack}, figure.top, own)

    @staticmethod
    def _someone_is_above_zero(band: BandedFigures) -> Iterator[Form]:
        """At a ratio of 0, nothing else ties the figures to their anchor."""
        if band.reference is None and all(extent(figure.top)[0] >= 0 for figure in band.figures):
            yield reduce(added, (figure.top for figure in band.figures), {ONE: -_LEAST_ANCHOR})

    def _boxed_rows(self, box: AnchorRanges, tolerance: float) -> Iterator[Form]:
        for band, (low, high) in zip(self._searched, box, strict=True):
            for place, figure in enumerate(band.figures):
                for own, anchored, slack in band.sides(place, tolerance):
                    yield added(scaled(figure.top, own), figure.bottom, max(anchored * low, anchored * high) + slack)

    def _search(self, rows: list[Form], tolerance: float, deadline: float) -> tuple[Optimum | None, bool]:
        tighter = [solution for earlier, solution in self._found.items() if earlier <= tolerance]
        best = max(tighter, key=lambda solution: solution.objective, default=None)
        pending: list[tuple[float, int, AnchorRanges]] = []
        boxes, is_proved = 0, True

        def solve(box: AnchorRanges) -> Optimum | None:
            return self._programme.best([*rows, *self._boxed_rows(box, tolerance)])

        def is_promising(ceiling: float) -> bool:
            gap = _CLOSER if boxes < _QUICK and time.monotonic() < deadline else _CLOSE
            return best is None or ceiling > best.objective + gap * max(1, abs(best.objective))

        def visit(box: AnchorRanges) -> None:
            nonlocal best, boxes
            boxes += 1
            if (loose := solve(box)) is None or not is_promising(loose.objective):
                return
            heapq.heappush(pending, (-loose.objective, boxes, box))
            for anchors in (self._anchors(loose), [(low + high) / 2 for low, high in box]):
                found = solve(tuple((anchor, anchor) for anchor in anchors))
                if found and (best is None or found.objective > best.objective):
                    best = found

        visit(tuple((max(band.reach[0], _least(band)), band.reach[1]) for band in self._searched))
        while pending and is_promising(-pending[0][0]):
            if time.monotonic() > deadline:
                return best, False
            *_, box = heapq.heappop(pending)
            place, (low, high) = max(enumerate(box), key=lambda side: side[1][1] - side[1][0])
            if high - low < _NARROWEST:
                is_proved = False
                continue
            for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
                visit((*box[:place], half, *box[place + 1 :]))
        return best, is_proved

    def _anchors(self, solution: Optimum) -> Iterator[float]:
        for band in self._searched:
            figures = band.figures if band.reference is None else [band.figures[band.reference]]
            yield max(_least(band), *map(solution.of, figures))


def _least(band: BandedFigures) -> float:
    return -float("inf") if band.claim.ratio is None else _LEAST_ANCHOR

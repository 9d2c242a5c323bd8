"""The best single threshold for everyone, by trying them all."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from fairspec.optimize.curves import NOBODY, Curves
from fairspec.optimize.demands import BandedFigures, Floor, Form, Ratio
from fairspec.table.linear import ONE
from fairspec.table.ranks import Floats

_ROUNDING = 1e-10


class SingleThreshold:
    """Keeps only the thresholds that beat all that need a smaller tolerance."""

    def __init__(self, curves: Curves, objective: Ratio, demands: Sequence[BandedFigures | Floor]) -> None:
        keys, self._variables, self._shares = curves.in_order()
        self._width = 3 * len(curves.each)
        self._ends = np.flatnonzero(np.append(keys[1:] != keys[:-1], True))
        thresholds = np.append(NOBODY, keys[self._ends])
        with np.errstate(divide="ignore", invalid="ignore"):
            objectives = self._along(objective)
            is_allowed, needed = ~np.isnan(objectives), np.zeros(len(thresholds))
            for demand in demands:
                if isinstance(demand, Floor):
                    is_allowed &= self._along(demand.figure) > (_ROUNDING if demand.is_strict else -_ROUNDING)
                elif demand.is_varied:
                    np.maximum(needed, self._needed(demand), out=needed)
                else:
                    is_allowed &= self._needed(demand) <= demand.tolerance(0) + _ROUNDING
        allowed = np.flatnonzero(is_allowed & ~np.isnan(needed))
        rising = allowed[np.argsort(needed[allowed])]
        records = np.maximum.accumulate(objectives[rising])
        kept = rising[np.diff(records, prepend=-np.inf) > 0]
        self._needs, self._thresholds = needed[kept], thresholds[kept]

    @property
    def slack(self) -> float:
        """The tolerance past which nothing is gained."""
        return float(self._needs[-1]) if len(self._needs) else 0.0

    def best(self, tolerance: float) -> float | None:
        met = int(np.searchsorted(self._needs, tolerance + _ROUNDING, side="right"))
        return float(self._thresholds[met - 1]) if met else None

    def _needed(self, band: BandedFigures) -> Floats:
        """The least tolerance at which each threshold meets the band; NaN where it is undefined."""
        others = (self._along(each) for place, each in enumerate(band.figures) if place != band.reference)
        low = next(others)
        high = low.copy()
        for figures in others:
            np.minimum(low, figures, out=low)
            np.maximum(high, figures, out=high)
        claim, reference = band.claim, None if band.reference is None else self._along(band.figures[band.reference])
        needs = []
        for lower, higher in claim.pairs([low], [high], reference):
            need = claim.tolerance_for(claim.measure(lower, higher))
            needs.append(need if claim.ratio is None else np.where(higher > _ROUNDING, need, np.nan))
        return reduce(np.maximum, needs)

    def _along(self, figure: Ratio) -> Floats:
        if figure.is_linear:
            return self._running(figure.top)
        below = self._running(figure.bottom)
        return np.where(below > _ROUNDING, self._running(figure.top) / below, np.nan)

    def _running(self, form: Form) -> Floats:
        slopes = np.zeros(self._width + 1)
        slopes[[each.number for each in form]] = list(form.values())
        steps = np.empty(len(self._shares) + 1)
        steps[0] = slopes[ONE.number]
        np.multiply(slopes[self._variables], self._shares, out=steps[1:])
        np.cumsum(steps, out=steps)
        return steps if len(self._ends) == len(self._shares) else np.append(steps[0], steps[1:][self._ends])

"""What the cells say about the people behind a figure: how many they are worth, and how much they vary."""

import math
from collections.abc import Collection
from typing import NamedTuple

from fairspec.catalog.events import Event, Scope
from fairspec.stats.estimate import Estimate
from fairspec.stats.forms import Form
from fairspec.stats.means import proportion
from fairspec.table.counted import CountedTable

_ROUNDING = 1e-13
"""A variance this small beside the mean square is only what subtraction left."""


class Summary(NamedTuple):
    """`size` is the effective number of people, and `variance / size` is the variance of their `mean`."""

    mass: float
    size: float
    mean: float
    variance: float


class Sampling:
    def __init__(self, table: CountedTable) -> None:
        self.table, self.is_survey, self._moments = table, table.has_unequal_weights, table.moments

    def mass(self, scope: Scope, classes: Collection[Event]) -> float:
        return float(sum([sums["mass"] for event, sums in self.table.classes(scope).items() if event in classes]))

    def squared_weights(self, scope: Scope, classes: Collection[Event]) -> float:
        """A row that stands for several people is that many rows of weight 1."""
        if not self.is_survey:
            return self.mass(scope, classes)
        cells = (cell for cell in self.table.members(scope) if self.table.class_of[cell] in classes)
        return sum(float(self._moments[cell]["mass", "mass"]) for cell in cells)

    def size(self, scope: Scope, classes: Collection[Event]) -> float:
        """Kish's effective sample size."""
        mass = self.mass(scope, classes)
        return mass / self.squared_weights(scope, classes) * mass

    def share(self, scope: Scope, hits: Collection[Event], misses: Collection[Event], tail: float) -> Estimate:
        hit = missed = 0.0
        for event, sums in self.table.classes(scope).items():
            if event in hits:
                hit += sums["mass"]
            elif event in misses:
                missed += sums["mass"]
        if not self.is_survey:
            return proportion(hit, missed, tail)
        return weighted_share(hit, missed, self.squared_weights(scope, hits), self.squared_weights(scope, misses), tail)

    def summary(self, scope: Scope, form: Form, classes: Collection[Event]) -> Summary:
        """Of what each person of these classes adds to `form`. The variance is infinite if the cells do not give it."""
        mass = total = weights = first = second = 0.0
        for cell in self.table.members(scope):
            if (event := self.table.class_of[cell]) not in classes:
                continue
            sums, moments, term = self.table.cells[cell], self._moments[cell], form.get(event, {})
            mass += float(sums["mass"])
            weights += float(moments["mass", "mass"])
            for quantity, multiple in term.items():
                total += multiple * float(sums.get(quantity, 0))
                first += multiple * float(moments.get(("mass", quantity), math.nan))
                for other, factor in term.items():
                    second += multiple * factor * float(moments.get((quantity, other), math.nan))
        mean = total / mass
        variance = (second - 2 * mean * first) / weights + mean**2
        variance = math.inf if math.isnan(variance) else variance if variance > _ROUNDING * second / weights else 0
        return Summary(mass, mass / weights * mass, mean, variance)


def weighted_share(hits: float, misses: float, squared_hits: float, squared_misses: float, tail: float) -> Estimate:
    """At Kish's effective size, or at the smaller one that the variance implies when heavy rows are the rare kind."""
    mass = hits + misses
    share, squared = hits / mass, squared_hits + squared_misses
    if hits and misses:
        squared = max(squared, squared_hits * misses / hits + squared_misses * hits / misses)
    size = mass / squared * mass
    return proportion(share * size, misses / mass * size, tail)

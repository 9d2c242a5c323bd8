"""Limits for how much wider one decision's gap is than another's, where both were made for the same people.

Each group's two figures are functions of how many of its people have each outcome and each pair of decisions. Their
covariance comes from their slopes in those counts (the delta method). Half a person is added to each count, as Agresti
and Min (2005) do for matched pairs, so that decisions which never differed are not taken to be sure to agree.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from fairspec.catalog.events import BASELINE, DECISION, NO, OUTCOME, YES, Event, Scope
from fairspec.catalog.expression import Calculator, Expression, Total, names_outcome, needs
from fairspec.model.claims import Parity
from fairspec.stats.formulas import reads_other_groups
from fairspec.stats.intervals import Limits
from fairspec.stats.means import normal_above
from fairspec.stats.sampling import Sampling
from fairspec.table.counted import CountedTable

MOST_PAIRS = 2500
_ADDED = 0.5
_STEP = 1e-6

Pair = tuple[Scope, Scope]
Slopes = dict[tuple[Scope, Event], float]
"""How far a figure moves when one count moves by its standard error."""


class _Figure(NamedTuple):
    value: float
    slopes: Slopes


def can_pair(claim: Parity, both: CountedTable) -> bool:
    """Whether counts of each group's own people settle the figure."""
    is_counted = needs(claim.metric) <= {"decision", "outcome"} and not claim.in_each_bin
    is_known = not (names_outcome(claim.metric) and both.has_unknown_outcomes)
    return is_counted and is_known and not (claim.versus_everyone or reads_other_groups(claim.metric))


def worsening(claim: Parity, pairs: Sequence[Pair], both: CountedTable, tail: float) -> Limits:
    """For the new decision's worst pair less the old one's. Raises `ArithmeticError` where a figure has no slope.

    `tail` must allow for every pair of pairs, since the data picks the worst.
    """
    new, old = (_shortfalls(claim, pairs, both, role) for role in (DECISION, BASELINE))
    if claim.only_downwards:  # No group is behind by less than nothing.
        new[(), ()] = old[(), ()] = _Figure(0, {})
        pairs = list(new)
    worst_new, worst_old = (max(pairs, key=lambda pair: each[pair].value) for each in (new, old))

    def limit(one: Pair, another: Pair, side: int) -> float:
        value, slopes = _combined((1, new[one]), (-1, old[another]))
        return value + side * normal_above(tail) * math.hypot(*slopes.values())

    # The old decision's worst is at least that of any one pair, and so is the new one's.
    high = max(min(limit(pair, pair, 1), limit(pair, worst_old, 1)) for pair in pairs)
    low = min(max(limit(pair, pair, -1), limit(worst_new, pair, -1)) for pair in pairs)
    return low, high


def _shortfalls(claim: Parity, pairs: Sequence[Pair], both: CountedTable, role: str) -> dict[Pair, _Figure]:
    """Each pair's gap, or how far its ratio is below 1."""
    figures = {scope: _figure(claim.metric, scope, both, role) for scope in {each for pair in pairs for each in pair}}
    found = {}
    for pair in pairs:
        lower, higher = (figures[scope] for scope in pair)
        weights = (-1.0, 1.0) if claim.ratio is None else (-1 / higher.value, lower.value / higher.value**2)
        slopes = _combined(*zip(weights, (lower, higher), strict=True)).slopes
        found[pair] = _Figure(claim.tolerance_for(claim.measure(lower.value, higher.value)), slopes)
    return found


def _combined(*terms: tuple[float, _Figure]) -> _Figure:
    slopes: Slopes = defaultdict(float)
    for weight, figure in terms:
        for count, slope in figure.slopes.items():
            slopes[count] += weight * slope
    return _Figure(sum(weight * figure.value for weight, figure in terms), slopes)


def _figure(metric: Expression, scope: Scope, both: CountedTable, role: str) -> _Figure:
    sampling, roles = Sampling(both), [DECISION, BASELINE, *([OUTCOME] if names_outcome(metric) else [])]
    held = list(both.classes(scope))
    weight = sampling.squared_weights(scope, held) / sampling.mass(scope, held)
    masses, variances = {}, {}
    for values in product((YES, NO), repeat=len(roles)):
        event = Event(dict(zip(roles, values, strict=True)))
        classes = [each for each in held if event <= each]
        masses[event] = sampling.mass(scope, classes) + _ADDED * weight
        variances[event] = sampling.squared_weights(scope, classes) + _ADDED * weight**2
    value, slopes = _OfCounts(masses, role).compute(metric, scope), {}
    for event, mass in masses.items():
        moved = _OfCounts(masses | {event: mass * (1 + _STEP)}, role).compute(metric, scope)
        slopes[scope, event] = (moved - value) / (mass * _STEP) * math.sqrt(variances[event])
    return _Figure(value, slopes)


class _OfCounts(Calculator[float]):
    """Computes a metric of the decision that plays `role`."""

    def __init__(self, masses: Mapping[Event, float], role: str) -> None:
        self._masses, self._role = masses, role

    def number(self, value: Fraction) -> float:
        return float(value)

    def total(self, total: Total, scope: Scope) -> float:
        wanted = Event({OUTCOME: total.event.get(OUTCOME), self._role: total.event.get(DECISION)})
        return sum(mass for event, mass in self._masses.items() if wanted <= event)

    def sqrt(self, value: float) -> float:
        if value < 0:
            raise ArithmeticError
        return math.sqrt(value)

    def bins(self) -> Iterable[str]:
        raise ArithmeticError

    def reference(self, scope: Scope) -> Scope:
        raise ArithmeticError

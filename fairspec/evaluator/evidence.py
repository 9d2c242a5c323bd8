"""What a page needs beyond the report. It is worked out only when a page is asked for."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.events import BIN, Scope, without_bin
from fairspec.catalog.metrics import BASE_RATE, METRICS
from fairspec.data.counting import Counts
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import Stamp, stamps_of
from fairspec.evaluator.report import BeliefValue, RequirementResult
from fairspec.evaluator.scenarios import Scenarios, independences_of
from fairspec.model.spec import Requirement, Spec
from fairspec.stats.intervals import Intervals
from fairspec.table.believed import BelievedWorlds
from fairspec.table.counted import CountedTable
from fairspec.table.judge import is_judged

_MOST_BELIEFS, _STEPS = 2, 40
FEWEST_PEOPLE = 5
"""In a point of a curve. Fewer would come close to showing one person's score and outcome."""


class CalibrationPoint(NamedTuple):
    """One bin of scores: where it lies, and the share of its people who have the outcome."""

    score: float
    rate: float
    low: float
    high: float


class CalibrationCurve(NamedTuple):
    """`departure` is how far the group's rates are from everyone's in the same bins, on average over its people."""

    scope: Scope
    points: list[CalibrationPoint]
    departure: float


class ErrorCurve(NamedTuple):
    """Each point is a level of error, with the least and the most that a requirement's worst figure can then be."""

    belief: BeliefValue
    declared: tuple[float, float]
    metric: str | None
    limit: float
    tipping: float | None
    points: list[tuple[float, float, float]]


@dataclass(frozen=True)
class Evidence:
    """Sums over cells, and no rows."""

    counts: Counts
    stamps: tuple[Stamp, ...]
    paths: tuple[str, ...]
    """As they were given, for reading the files again with `options`."""
    options: ReadOptions

    @property
    def spec(self) -> Spec:
        return self.counts.table.spec

    @property
    def can_reread(self) -> bool:
        return bool(self.stamps) and stamps_of(self.paths) == self.stamps

    def file_hashes(self) -> dict[str, str]:
        """None at all if a file has changed since it was judged."""
        return {each.name: each.sha256() for each in self.stamps} if self.can_reread else {}

    def counts_hash(self) -> str:
        cells = (cell for table in self.counts.tables.values() for cell in table.cells.items())
        sums = [(sorted(cell), sorted((name, str(amount)) for name, amount in of.items())) for cell, of in cells]
        return hashlib.sha256(ascii(sums).encode()).hexdigest()

    @property
    def scored(self) -> CountedTable | None:
        """The first table that has an outcome, and a score with bins."""
        return next((t for t in self.counts.tables.values() if t.subject.outcome and len(t.subject.bins) > 1), None)

    def calibration(self, most: int) -> tuple[list[CalibrationCurve], int]:
        """Everyone's curve, then the `most` groups that depart furthest from it; and how many groups there are."""
        spec, rate, table = self.spec, BASE_RATE, self.scored
        if table is None:
            return [], 0
        rates: dict[Scope, dict[str, float]] = defaultdict(dict)
        for dimensions in [(), *((each.name,) for each in spec.attributes)]:
            for scope in table.scopes((*dimensions, BIN)):
                group = without_bin(scope)
                is_shown = is_judged(table, group) and (table.sample or table).size(scope) >= FEWEST_PEOPLE
                if is_shown and (value := table.value(rate, scope)) is not None:
                    rates[group][dict(scope)[BIN]] = float(value)
        if not (overall := rates.pop((), None)):
            return [], 0

        def departure(group: Scope) -> float:
            gaps = (abs(v - overall.get(at, v)) * table.size(_in_bin(group, at)) for at, v in rates[group].items())
            return float(sum(gaps) / table.size(group))

        intervals, departures = Intervals(table), {group: departure(group) for group in rates}

        def curve(group: Scope, values: dict[str, float]) -> CalibrationCurve:
            points = []
            for each in (each for each in table.subject.bins if each.name in values):
                scope = _in_bin(group, each.name)
                _, low, high = intervals.method(rate)(scope, intervals.tail())
                mean = table.value(METRICS["mean_score"].named, scope)
                score = mean if mean is not None and mean in each else each.middle
                points.append(CalibrationPoint(float(score), values[each.name], max(low, 0), min(high, 1)))
            return CalibrationCurve(group, points, departures.get(group, 0))

        worst = sorted(rates, key=lambda group: (-departures[group], group))[:most]
        return [curve((), overall), *(curve(group, rates[group]) for group in worst)], len(rates)

    def error_curves(self, requirement: Requirement, result: RequirementResult) -> Iterator[ErrorCurve]:
        """For the beliefs whose tipping points are nearest, or else for the widest."""
        table = self.counts.tables.get(requirement.subject)
        if table is None or not (result.believed and result.believed.is_tipping_sought) or result.over != "worlds":
            return
        worlds = BelievedWorlds(table, independences_of(self.spec, table.subject))
        scenarios, ends = Scenarios(requirement, worlds), worlds.beliefs.ends
        nearest = sorted(result.tipping, key=lambda each: abs(each.value - each.declared))
        tips = {(each.belief, tuple(sorted(each.group.items()))): each.value for each in nearest}
        for belief in list(tips)[:_MOST_BELIEFS] or sorted(ends, key=lambda each: ends[each][0] - ends[each][1])[:1]:
            (low, high), tip = ends[belief], tips.get(belief)
            last = min(Fraction(round(130 * max(high, tip or 0, 0.1)), 100), Fraction(1))
            for metric, limit in {each.metric: each.limit for each in result.comparisons}.items():
                points = scenarios.curve(belief, [last * step / _STEPS for step in range(_STEPS + 1)], metric)
                if len(points) > 1 and limit is not None:
                    about = BeliefValue(belief=belief[0], group=dict(belief[1]), value=float(high))
                    yield ErrorCurve(about, (float(low), float(high)), metric, limit, tip, points)

    def __eq__(self, other: object) -> bool:
        """Results are equal when their reports are."""
        return isinstance(other, Evidence)

    def __hash__(self) -> int:
        return 0


def _in_bin(group: Scope, name: str) -> Scope:
    return tuple(sorted((*group, (BIN, name))))

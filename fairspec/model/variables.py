"""What a spec declares about each person: attributes, outcomes, scores and decisions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from fairspec.catalog.events import DECISION, OUTCOME, Event
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import exact
from fairspec.model.conditions import Condition, Group, OneOf, Ordered, columns_in, tests_in
from fairspec.model.values import Value, fold

Polarity = Literal["favorable", "adverse"]

Cut = tuple[Fraction, bool]
"""A place between numbers: just below this one or, if the flag is set, just above it."""


class Bin(NamedTuple):
    """The scores between two cuts; `None` is unbounded. A level of a rating is a bin that holds one number."""

    start: Cut | None
    end: Cut | None
    name: str

    def __hash__(self) -> int:
        """Hashing fractions is slow."""
        return hash(self.name)

    def __contains__(self, score: object) -> bool:
        assert isinstance(score, Fraction)
        return (self.start is None or self.start <= (score, False)) and (self.end is None or (score, True) <= self.end)

    @property
    def middle(self) -> Fraction:
        if self.start and self.end:
            return (self.start[0] + self.end[0]) / 2
        return self.start[0] + 1 if self.start else self.end[0] - 1 if self.end else Fraction(0)


def bins_between(cuts: Iterable[Cut], extent: tuple[Fraction, Fraction] | None) -> tuple[Bin, ...]:
    """The range `extent`, or all numbers, divided at `cuts`."""
    edges: list[Cut | None]
    if extent:
        first, last = (extent[0], False), (extent[1], True)
        edges = [first, *sorted({cut for cut in cuts if first < cut < last}), last]
    else:
        edges = [None, *sorted(set(cuts)), None]
    return tuple(Bin(start, end, _interval(start, end)) for start, end in pairwise(edges))


def _interval(start: Cut | None, end: Cut | None) -> str:
    opening = f"{'(' if start[1] else '['}{exact(start[0])}" if start else "(-inf"
    closing = f"{exact(end[0])}{']' if end[1] else ')'}" if end else "inf)"
    return f"{opening}, {closing}"


@dataclass(frozen=True)
class Located:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Declared(Located):
    name: str


@dataclass(frozen=True)
class Attribute(Declared):
    """Without a list of `groups`, they are the values that the data holds."""

    column: str
    groups: tuple[Group, ...]
    reference: str | None


@dataclass(frozen=True)
class Indicator(Declared):
    """A variable that is yes or no: an outcome, or a decision."""

    condition: Condition
    polarity: Polarity | None

    @property
    def columns(self) -> list[str]:
        return columns_in(self.condition)


@dataclass(frozen=True)
class ContinuousOutcome(Declared):
    column: str

    @property
    def columns(self) -> list[str]:
        return [self.column]


@dataclass(frozen=True)
class Score(Declared):
    """`extent` is `None` for `in any`. The `levels` of a rating score 1, 2, 3 and so on."""

    column: str
    extent: tuple[Fraction, Fraction] | None
    bin_count: int
    levels: tuple[Value, ...]
    is_in_percent: bool = field(default=False, compare=False)
    """Whether its range is written with `%`."""
    thresholds: tuple[Cut, ...] = field(default=(), compare=False)
    """Where the decisions cut it."""

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        """Bins of equal width, split at each threshold. An unbounded score is split there alone."""
        if self.levels:
            ranked = enumerate(self.levels, 1)
            return tuple(Bin((Fraction(rank), False), (Fraction(rank), True), level.text) for rank, level in ranked)
        cuts = list(self.thresholds)
        if self.extent:
            low, high = self.extent
            cuts += [(low + (high - low) * step / self.bin_count, False) for step in range(1, self.bin_count)]
        return bins_between(cuts, self.extent)

    def cuts_in(self, condition: Condition) -> list[Cut]:
        """The scores at which `condition` may change."""
        cuts: list[Cut] = []
        for test in tests_in(condition):
            if fold(test.column) != fold(self.column):
                continue
            if isinstance(test, Ordered) and test.limit.number is not None:
                cuts.append((test.limit.number, test.symbol in (">", "<=")))
            elif isinstance(test, OneOf):
                cuts += [(v.number, side) for v in test.values if v.number is not None for side in (False, True)]
        return cuts

    def settles(self, decision: Indicator) -> bool:
        """Whether the decision reads nothing but this score."""
        return set(map(fold, decision.columns)) == {fold(self.column)}


@dataclass(frozen=True)
class Subject:
    """What a statement is about: the variables that play the roles in which its formulas are written."""

    outcome: Indicator | None = None
    continuous_outcome: ContinuousOutcome | None = None
    score: Score | None = None
    decision: Indicator | None = None

    def __hash__(self) -> int:
        """Names tell a spec's subjects apart, and are far quicker to hash than conditions."""
        return hash((*self.roles.values(), self.score and self.score.name))

    @cached_property
    def roles(self) -> dict[str, str]:
        """The name of the variable in each role."""
        players = {OUTCOME: self.outcome or self.continuous_outcome, DECISION: self.decision}
        return {role: player.name for role, player in players.items() if player}

    @property
    def bins(self) -> tuple[Bin, ...]:
        return self.score.bins if self.score else ()

    @property
    def treatment(self) -> Indicator | Score | None:
        """What is done to people: the decision, or else the score."""
        return self.decision or self.score

    @property
    def decision_columns(self) -> list[str]:
        return self.decision.columns if self.decision else []

    def bound(self, event: Event) -> Event:
        """`event`, with the spec's variables in place of the roles."""
        if event not in self._bound:
            self._bound[event] = Event({self.roles.get(variable, variable): value for variable, value in event})
        return self._bound[event]

    @cached_property
    def _bound(self) -> dict[Event, Event]:
        return {}

"""What a spec declares about each person: attributes, outcomes, scores and decisions."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from fairspec.catalog.events import BASELINE, DECISION, OUTCOME, YES, Event
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import exact
from fairspec.model.conditions import Condition, Group, InGroups, Logic, OneOf, Ordered, Top, columns_in, tests_in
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

    @property
    def variable(self) -> str:
        """The name that was declared."""
        return self.name

    @property
    def columns(self) -> list[str]:
        raise NotImplementedError


@dataclass(frozen=True)
class Attribute(Declared):
    """A protected attribute, or a stratum. With no `groups` and no `period`, each value in the data is a group."""

    column: str
    groups: tuple[Group, ...]
    reference: str | None
    period: str | None = None
    probabilities: tuple[str, ...] = ()
    """Where groups are estimated: the column that holds each one's probability."""

    @property
    def conditions(self) -> list[Condition]:
        """Those by which its groups read other columns."""
        return [group.condition for group in self.groups if group.condition]

    @property
    def columns(self) -> list[str]:
        others = (column for each in self.conditions for column in columns_in(each))
        return list(dict.fromkeys([self.column, *self.probabilities, *others]))


@dataclass(frozen=True)
class Indicator(Declared):
    """A variable that is yes or no: an outcome, a decision, or one of their classes, such as `tier = high`."""

    own: Condition
    polarity: Polarity | None
    stage: Indicator | None = None
    """The decision that it is `among`. The others have no such decision, and count as a no."""
    class_of: tuple[str, str] | None = None
    """The name that was declared, and the class."""
    is_counted: bool = False
    """Whether its column holds how many of a row's people have a yes."""
    measure: Indicator | None = None
    """For a construct, which no data holds: the outcome that is recorded in its place."""

    @cached_property
    def condition(self) -> Condition:
        return Logic("and", (self.stage.condition, self.own)) if self.stage else self.own

    @property
    def columns(self) -> list[str]:
        return columns_in(self.condition)

    @property
    def variable(self) -> str:
        return self.class_of[0] if self.class_of else self.name

    @property
    def among(self) -> str | None:
        return self.stage.name if self.stage else None

    @property
    def stages(self) -> list[Indicator]:
        """The funnel that ends in it."""
        return [*(self.stage.stages if self.stage else ()), self]

    @property
    def is_of_one_person(self) -> bool:
        """Whether a row, taken by itself, is one answer."""
        is_ranked = any(isinstance(test, Top) for test in tests_in(self.condition))
        return not (is_ranked or any(each.is_counted for each in self.stages))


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
    polarity: Polarity | None = None
    among: str | None = None
    """The decision without whose yes nobody has this score."""
    is_rank: bool = False
    """A position in a ranking, which is read only for its exposure."""
    thresholds: tuple[Cut, ...] = field(default=(), compare=False)
    """Where the decisions cut it."""

    @property
    def columns(self) -> list[str]:
        return [self.column]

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
            if self.is_rank or fold(test.column) != fold(self.column):
                continue
            if isinstance(test, InGroups):
                cuts += [cut for group in test.groups for part in group.tests or () for cut in self.cuts_in(part)]
            elif isinstance(test, Ordered) and test.limit.number is not None:
                cuts.append((test.limit.number, test.symbol in (">", "<=")))
            elif isinstance(test, OneOf):
                cuts += [(v.number, side) for v in test.values if v.number is not None for side in (False, True)]
        return cuts

    def settles(self, decision: Indicator) -> bool:
        """Whether the decision reads nothing but this score."""
        return decision.is_of_one_person and set(map(fold, columns_in(decision.own))) == {fold(self.column)}


@dataclass(frozen=True)
class Subject:
    """What a statement is about: the variables that play the roles in which its formulas are written."""

    outcome: Indicator | None = None
    continuous_outcome: ContinuousOutcome | None = None
    score: Score | None = None
    decision: Indicator | None = None
    baseline: Indicator | None = None
    """The decision that `decision` is to be no worse than."""

    def __hash__(self) -> int:
        """Names tell a spec's subjects apart, and are far quicker to hash than conditions."""
        return hash((*self.roles.values(), self.score and self.score.name))

    @cached_property
    def roles(self) -> dict[str, str]:
        """The name of the variable in each role."""
        players = {OUTCOME: self.outcome or self.continuous_outcome, DECISION: self.decision, BASELINE: self.baseline}
        return {role: player.name for role, player in players.items() if player}

    @property
    def construct(self) -> Indicator | None:
        return self.outcome if self.outcome and self.outcome.measure else None

    @cached_property
    def recorded(self) -> Subject:
        """With the outcome in place of the construct that it measures."""
        return replace(self, outcome=self.construct.measure) if self.construct else self

    @property
    def bins(self) -> tuple[Bin, ...]:
        return self.score.bins if self.score else ()

    @property
    def treatment(self) -> Indicator | Score | None:
        """What is done to people: the decision, or else the score."""
        return self.decision or self.score

    @cached_property
    def among(self) -> Event:
        """The people whom it is about."""
        return Event({each.among: YES for each in (self.decision, self.score) if each and each.among})

    @property
    def decision_columns(self) -> list[str]:
        return self.decision.columns if self.decision else []

    def bound(self, event: Event) -> Event:
        """`event`, with the spec's variables in place of the roles, among the people whom this is about."""
        if event not in self._bound:
            self._bound[event] = Event(
                {self.roles.get(variable, variable): value for variable, value in (*self.among, *event)}
            )
        return self._bound[event]

    @cached_property
    def _bound(self) -> dict[Event, Event]:
        return {}

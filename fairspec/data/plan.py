"""Which columns a spec reads, and how finely it needs to tell their values apart."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

from fairspec.catalog.expression import Quantity, picked_by
from fairspec.data.summing import SERIES, Wanted, wanted_by
from fairspec.diagnostics import Span
from fairspec.model.conditions import ColumnPair, InGroups, IsMissing, OneOf, Ordered, Test, Top, columns_in, tests_in
from fairspec.model.missing import MissingRule, missing_rule
from fairspec.model.spec import Report, Requirement, Spec
from fairspec.model.values import Value
from fairspec.model.variables import ContinuousOutcome, Indicator, Score, Subject


@dataclass
class Column:
    """One column, under the spec's name for it, with all that is asked of it."""

    name: str
    span: Span | None
    missing: MissingRule
    verbatim: bool = False
    numeric: bool = False
    is_paired: bool = False
    """Whether it is compared with another column."""
    is_ordered_pair: bool = False
    is_a_label: bool = False
    """Whether it names the lists of a `top`, so that words and numbers may mix in it."""
    named: list[Value] = field(default_factory=list)
    limits: list[Value] = field(default_factory=list)
    edges: list[Fraction] = field(default_factory=list)
    periods: list[str] = field(default_factory=list)

    @property
    def dated(self) -> bool:
        return bool(self.periods) or any(value.date for value in (*self.limits, *self.named))

    @property
    def reads_numbers(self) -> bool:
        return self.numeric or self.is_paired

    @property
    def reads_days(self) -> bool:
        return self.dated or (self.is_ordered_pair and not self.numeric)

    @cached_property
    def grain(self) -> Literal["text", "number", "date", "presence"]:
        """Rows are counted by their text, by their place among the `cuts`, or by whether they have a value."""
        names_times = any(value.date not in (None, value.key) for value in (*self.named, *self.missing.codes))
        if self.verbatim or (self.dated and (self.numeric or names_times)):
            return "text"
        if self.dated:
            return "date"
        return "number" if self.reads_numbers else "text" if self.named else "presence"

    @property
    def cuts(self) -> list[Fraction]:
        """The numbers at which something may change. A day is the number YYYYMMDD."""
        values = (*self.limits, *self.named, *self.missing.codes)
        days = [Fraction(value.date.replace("-", "")) for value in values if value.date]
        numbers = [value.number for value in values if value.number is not None]
        if self.grain == "date":
            return days
        return self.edges + numbers + (days if self.reads_days else [])


class Measure(NamedTuple):
    """What is summed for the `subjects` that share a score. `truth` is their continuous outcome, if it is needed."""

    subjects: list[Subject]
    score: Score | None
    truth: ContinuousOutcome | None
    wanted: Wanted
    factors: tuple[str, str, str]
    """The names in SQL of the weight, the score and the error."""
    series: Quantity = "score"
    """What is summed in the score's place."""

    @property
    def column(self) -> str | None:
        """The one that the series is worked out from."""
        source = self.truth if self.series == "truth" else self.score
        return source.column if source else None


@dataclass(frozen=True)
class Plan:
    """`weight` names a column."""

    columns: dict[str, Column]
    dimensions: tuple[str, ...]
    weight: str | None
    measures: tuple[Measure, ...]
    pairs: tuple[tuple[str, str], ...]
    tops: tuple[Top, ...]
    """Each comes after any that it is among."""
    has_counts: bool
    """Whether a row may stand for several people, and so be the total of others."""
    probabilities: tuple[str, ...]


def plan_for(spec: Spec, weight: str | None, ranks: bool = False) -> Plan:
    columns: dict[str, Column] = {}
    pairs: dict[tuple[str, str], None] = {}
    tops: dict[Top, None] = {}

    def column(name: str, span: Span | None) -> Column:
        if name not in columns:
            columns[name] = Column(name, span, missing_rule(spec, name))
        return columns[name]

    def note(test: Test, span: Span) -> None:
        tested = column(test.column, span)
        match test:
            case InGroups(groups=groups):
                for part in (part for group in groups for part in group.tests or ()):
                    note(part, span)
            case OneOf(values=values, levels=()):
                tested.named += values
            case Ordered(limit=limit):
                tested.limits.append(limit)
                tested.numeric |= limit.date is None
            case ColumnPair(symbol=symbol, other=other):
                pairs[tested.name, other] = None
                for side in (tested, column(other, span)):
                    side.is_paired = True
                    side.is_ordered_pair |= symbol not in ("==", "!=")
            case Top(per=per):
                tops[test], tested.numeric = None, True
                for name in per:
                    column(name, span).is_a_label = True
            case IsMissing():
                pass
            case _:
                tested.verbatim = True

    dimensions = dict(_dimensions(spec))
    for dimension, span in dimensions.items():
        attribute = spec.divider(dimension)
        if attribute and attribute.probabilities:
            for name in attribute.probabilities:
                column(name, span).numeric = True
        elif attribute and attribute.period:
            column(attribute.column, span).periods.append(attribute.period)
        elif attribute and attribute.groups:
            note(InGroups(attribute.column, attribute.groups, ()), span)
        else:
            column(spec.column_of(dimension), span).verbatim = True
    for statement in spec.conditions:
        for test in tests_in(statement.condition):
            note(test, statement.span)
    for score in spec.scores:
        scored = column(score.column, score.span)
        scored.verbatim |= bool(score.levels)
        scored.numeric |= not score.levels
        scored.edges += [cut[0] for each in score.bins for cut in (each.start, each.end) if cut]
    for rank in spec.ranks:
        ranked = column(rank.column, rank.span)
        ranked.numeric = True
        ranked.edges.append(Fraction(1))
    if weight:
        weighted = column(weight, spec.weight.span if spec.weight else None)
        weighted.numeric = True
        weighted.edges.append(Fraction(0))
    for each in counted_decisions(spec):
        # Each row is split in Python, so its counts come back as they are.
        column(columns_in(each.own)[0], each.span).verbatim = column(weight or "", each.span).verbatim = True
    measures = tuple(_measures(spec, ranks))
    for measure in measures:
        if measure.truth:
            measured = column(measure.truth.column, measure.truth.span)
            measured.numeric = True
            measured.verbatim |= bool(measure.score and measure.score.levels)
    has_counts = bool(weight) and not measures[0].wanted.is_survey
    return Plan(
        columns,
        tuple(dimensions),
        weight,
        measures,
        tuple(pairs),
        tuple(tops),
        has_counts,
        spec.estimated.probabilities if spec.estimated else (),
    )


def _measures(spec: Spec, ranks: bool) -> Iterator[Measure]:
    sharing: dict[tuple[Score | None, ContinuousOutcome | None], list[Subject]] = defaultdict(list)
    for subject in spec.subjects:
        sharing[subject.score, subject.continuous_outcome].append(subject)
    for place, ((score, truth), subjects) in enumerate(sharing.items()):
        wanted = wanted_by(spec, subjects, ranks and score is not None and not score.is_rank)
        factors = ("weight", f"score{place}", f"error{place}")
        yield Measure(subjects, score, truth if wanted.has_errors else None, wanted, factors)
        plain = Wanted(frozenset(("mass", "score", "squared_score")), wanted.is_survey)
        for series in (each for each in SERIES if each in wanted.quantities):
            factors = ("weight", f"{series}{place}", "")
            yield Measure(subjects, score, truth if series == "truth" else None, plain, factors, series)


def counted_decisions(spec: Spec) -> list[Indicator]:
    return [each for each in spec.decisions if each.is_counted]


def _dimensions(spec: Spec) -> Iterator[tuple[str, Span]]:
    """The attributes, then the other columns that figures are broken down by."""
    yield from ((attribute.name, attribute.span) for attribute in spec.attributes)
    statements: list[Requirement | Report] = [*spec.requirements, *spec.reports]
    for each in statements:
        if each.expressions:
            names = (*each.given, *chain(*each.across), *chain(*map(picked_by, each.expressions)))
            yield from ((name, each.span) for name in names if not spec.attribute(name))

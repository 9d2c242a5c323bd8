"""Which columns a spec reads, and how finely it needs to tell their values apart."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Literal

from fairspec.catalog.expression import Expression, Pick, walk
from fairspec.data.terms import Wanted, wanted_by
from fairspec.diagnostics import Span
from fairspec.model.conditions import ColumnPair, InGroups, IsMissing, OneOf, Ordered, Test, tests_in
from fairspec.model.missing import MissingRule, missing_rule
from fairspec.model.spec import Spec
from fairspec.model.values import Value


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
    named: list[Value] = field(default_factory=list)
    limits: list[Value] = field(default_factory=list)
    edges: list[Fraction] = field(default_factory=list)

    @property
    def dated(self) -> bool:
        return any(value.date for value in (*self.limits, *self.named))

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
        return days if self.grain == "date" else self.edges + numbers + days * self.reads_days


@dataclass(frozen=True)
class Plan:
    """`weight` and `score` name the columns that are summed, and `truth` the continuous outcome if it is needed."""

    columns: dict[str, Column]
    dimensions: tuple[str, ...]
    weight: str | None
    score: str | None
    truth: str | None
    wanted: Wanted
    is_rating: bool
    pairs: tuple[tuple[str, str], ...]
    has_counts: bool
    """Whether a row may stand for several people, and so be the total of others."""


def plan_for(spec: Spec, weight: str | None, ranks: bool = False) -> Plan:
    columns: dict[str, Column] = {}
    pairs: dict[tuple[str, str], None] = {}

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
            case IsMissing():
                pass
            case _:
                tested.verbatim = True

    dimensions = dict(_dimensions(spec))
    for dimension, span in dimensions.items():
        attribute = spec.attribute(dimension)
        if attribute and attribute.groups:
            note(InGroups(attribute.column, attribute.groups, ()), span)
        else:
            column(spec.column_of(dimension), span).verbatim = True
    for statement in (spec.outcome, spec.decision, *spec.filters):
        if statement:
            for test in tests_in(statement.condition):
                note(test, statement.span)
    if spec.score:
        scored = column(spec.score.column, spec.score.span)
        scored.verbatim |= bool(spec.score.levels)
        scored.numeric |= not spec.score.levels
        scored.edges += [cut[0] for each in spec.bins for cut in (each.start, each.end) if cut]
    if weight:
        weighted = column(weight, spec.weight.span if spec.weight else None)
        weighted.numeric = True
        weighted.edges.append(Fraction(0))
    wanted, truth, is_rating = wanted_by(spec, ranks), None, bool(spec.score and spec.score.levels)
    if spec.continuous_outcome and wanted.has_errors:
        truth = spec.continuous_outcome.column
        measured = column(truth, spec.continuous_outcome.span)
        measured.numeric = True
        measured.verbatim |= is_rating
    score, has_counts = spec.score.column if spec.score else None, bool(weight) and not wanted.is_survey
    return Plan(columns, tuple(dimensions), weight, score, truth, wanted, is_rating, tuple(pairs), has_counts)


def _dimensions(spec: Spec) -> Iterator[tuple[str, Span]]:
    """The attributes, then the other columns that figures are broken down by."""
    yield from ((attribute.name, attribute.span) for attribute in spec.attributes)
    uses: list[tuple[Span, tuple[str, ...], list[Expression]]] = [
        (each.span, sum(each.across, each.given), [claim.expression for claim in each.group_claims])
        for each in spec.requirements
        if each.group_claims
    ]
    uses += [(each.span, sum(each.across, each.given), list(each.metrics)) for each in spec.reports]
    for span, names, expressions in uses:
        picks = (part for expression in expressions for part in walk(expression) if isinstance(part, Pick))
        for name in (*names, *(dimension for pick in picks for dimension, _ in pick.scope)):
            if not spec.attribute(name):
                yield name, span

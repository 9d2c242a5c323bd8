"""A spec with its names resolved and its imports merged. Equality compares meaning, and ignores places."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal

from fairspec.catalog.expression import Expression, Named, Scope
from fairspec.diagnostics import Record, Span
from fairspec.model.bins import Bin, Cut, bins_between
from fairspec.model.claims import Bound, Claim, GroupClaim, Parity
from fairspec.model.conditions import Condition, Group, InGroups, OneOf, Ordered, Test, tests_in, values_named_by
from fairspec.model.values import Value, fold, value_of

Polarity = Literal["favorable", "adverse"]
Grouping = tuple[str, ...]
"""Attributes whose intersections are the groups. With none, the one group is everyone."""

WITNESS_WEIGHT = "fairspec_weight"
"""The column that weights a witness file's rows when its spec has no `weight`."""

DEFAULT_COVERAGE = Fraction(80, 100)


@dataclass(frozen=True)
class Located:
    span: Span = field(compare=False, repr=False)


@dataclass(frozen=True)
class Attribute(Located):
    """Without a list of `groups`, they are the values that the data holds."""

    name: str
    column: str
    groups: tuple[Group, ...]
    reference: str | None


@dataclass(frozen=True)
class Label(Located):
    """A yes-or-no outcome, or the decision."""

    name: str
    condition: Condition
    polarity: Polarity | None


@dataclass(frozen=True)
class ContinuousOutcome(Located):
    name: str
    column: str


@dataclass(frozen=True)
class Score(Located):
    """`extent` is `None` for `in any`. The `levels` of a rating score 1, 2, 3 and so on."""

    name: str
    column: str
    extent: tuple[Fraction, Fraction] | None
    bin_count: int
    levels: tuple[Value, ...]
    is_in_percent: bool = field(default=False, compare=False)
    """Whether its range is written with `%`."""


@dataclass(frozen=True)
class Weight(Located):
    column: str
    sampling: bool


@dataclass(frozen=True)
class Filter(Located):
    condition: Condition


@dataclass(frozen=True)
class MissingValues(Located):
    """A `missing` or a `not missing`."""

    values: tuple[Value, ...]
    column: str | None
    are_missing: bool = True


@dataclass(frozen=True)
class MinGroup(Located):
    size: Fraction
    is_share: bool


@dataclass(frozen=True)
class MinCoverage(Located):
    share: Fraction


@dataclass(frozen=True)
class AtRandom(Located):
    """People with no outcome are like those with one who share their groups and their decision."""


@dataclass(frozen=True)
class Confidence(Located):
    level: Fraction


@dataclass(frozen=True)
class Entry(Located):
    scope: Scope
    low: Fraction
    high: Fraction


@dataclass(frozen=True)
class BeliefTable(Located):
    """Base rates, or shares of everyone. A group that a table of shares leaves out is empty."""

    kind: Literal["base_rates", "shares"]
    dimensions: Grouping
    entries: tuple[Entry, ...]
    people: Fraction | None = None
    """How many there are in all, if shares are given as counts."""


@dataclass(frozen=True)
class Worldview(Located):
    """With no `attributes`, it covers those that have no worldview of their own."""

    measurement: Literal["wysiwyg", "structural_bias"]
    all_equal: bool
    attributes: tuple[str, ...]


@dataclass(frozen=True)
class Waiver(Located):
    rule: str
    because: str


@dataclass(frozen=True)
class Requirement(Located):
    """A `require` or an `assume`. Its span and text stop short of a closing `as` or `because`."""

    text: str = field(compare=False)
    claims: tuple[Claim, ...]
    across: tuple[Grouping, ...]
    given: tuple[str, ...] = ()
    name: str | None = field(default=None, compare=False)
    because: str | None = field(default=None, compare=False)
    criterion: str | None = field(default=None, compare=False)
    tolerance_span: Span | None = field(default=None, compare=False, repr=False)

    @property
    def group_claims(self) -> tuple[GroupClaim, ...]:
        """The claims that a table of cells can settle."""
        return tuple(claim for claim in self.claims if isinstance(claim, Parity | Bound))


@dataclass(frozen=True)
class Report(Located):
    metrics: tuple[Named, ...]
    across: tuple[Grouping, ...]
    given: tuple[str, ...]


@dataclass(frozen=True)
class Edge(Located):
    cause: str
    effect: str


@dataclass(frozen=True)
class NodeValue(Expression):
    """A node in an equation. With a `group`, it is 1 for that group of an attribute and 0 for the others."""

    node: str
    group: str | None = None


@dataclass(frozen=True)
class Equation(Located):
    node: str
    expression: Expression


@dataclass(frozen=True)
class Graph(Located):
    """A node that is declared goes by its declared name. `edges` includes those that equations and thresholds imply."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    confounded: tuple[Edge, ...]
    latents: tuple[str, ...]
    construct: str | None
    equations: tuple[Equation, ...]
    aliases: tuple[tuple[str, str], ...] = field(compare=False, repr=False)

    def node(self, name: str) -> str | None:
        """The node that a declared name or a column stands for, if it is in the graph."""
        return dict(self.aliases).get(fold(name))


@dataclass(frozen=True)
class Definition(Located):
    """Where a metric of the user's is defined."""

    metric: Named


class Spec(Record):
    path: str
    sources: dict[str, str]
    """The text of this file and of every file that it imports, by path."""
    title: str | None = None
    attributes: tuple[Attribute, ...] = ()
    outcome: Label | None = None
    continuous_outcome: ContinuousOutcome | None = None
    score: Score | None = None
    decision: Label | None = None
    weight: Weight | None = None
    filters: tuple[Filter, ...] = ()
    missing: tuple[MissingValues, ...] = ()
    min_group: MinGroup | None = None
    min_coverage: MinCoverage | None = None
    confidence: Confidence | None = None
    at_random: AtRandom | None = None
    tables: tuple[BeliefTable, ...] = ()
    assumptions: tuple[Requirement, ...] = ()
    worldviews: tuple[Worldview, ...] = ()
    graph: Graph | None = None
    waivers: tuple[Waiver, ...] = ()
    definitions: tuple[Definition, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    reports: tuple[Report, ...] = ()
    named_values: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 - pydantic copies defaults
    """For each attribute, and each column in a `given`, table or pick: the values that the spec names, as spelt."""

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        """A notebook shows the spec as it was written."""
        printer.text(self.sources[self.path].strip())

    def attribute(self, name: str) -> Attribute | None:
        return next((attribute for attribute in self.attributes if attribute.name == name), None)

    def column_of(self, dimension: str) -> str:
        attribute = self.attribute(dimension)
        return attribute.column if attribute else dimension

    def column_behind(self, node: str) -> str:
        """The column that holds a node of the graph, which may also be the score or a continuous outcome."""
        bound = filter(None, (*self.attributes, self.score, self.continuous_outcome))
        return next((each.column for each in bound if each.name == node), node)

    def reference_of(self, scope: Scope, grouping: Grouping | None = None) -> Scope:
        """`scope`, with the reference group in place of each attribute (of `grouping`) that declares one."""
        references = {each.name: each.reference for each in self.attributes if not grouping or each.name in grouping}
        return tuple((dimension, references.get(dimension) or value) for dimension, value in scope)

    def missing_in(self, column: str) -> frozenset[Value]:
        """The spec's own spellings of "no value" in a column."""
        return frozenset(value for value, is_missing in self.stated_in(column).items() if is_missing)

    def stated_in(self, column: str) -> dict[Value, bool]:
        """Whether each value that a `missing` or `not missing` lists is missing. One that names the column wins."""
        general = [each for each in self.missing if each.column is None]
        own = [each for each in self.missing if each.column and fold(each.column) == fold(column)]
        return {value: each.are_missing for each in (*general, *own) for value in each.values}

    def named_in(self, column: str) -> dict[Value, Span]:
        """The values of a column that the spec names, each with a statement that does."""
        tests: list[tuple[Test, Span]] = [
            (InGroups(each.column, each.groups, ()), each.span) for each in self.attributes
        ]
        conditions = filter(None, (self.outcome, self.decision, *self.filters))
        named: dict[Value, Span] = {}
        for test, span in (*tests, *((test, each.span) for each in conditions for test in tests_in(each.condition))):
            if fold(test.column) == fold(column):
                named |= {value: span for value in values_named_by(test) if value not in named}
        if self.score and fold(self.score.column) == fold(column):
            named |= {level: self.score.span for level in self.score.levels if level not in named}
        for dimension, texts in self.named_values.items():
            attribute = self.attribute(dimension)
            if fold(self.column_of(dimension)) == fold(column) and not (attribute and attribute.groups):
                span = attribute.span if attribute else self._naming(dimension)
                named |= {value: span for value in map(value_of, texts) if value not in named}
        return named

    def _naming(self, dimension: str) -> Span:
        """The first statement that divides people by a column."""
        tables = [each.span for each in self.tables if dimension in each.dimensions]
        users: list[Requirement | Report] = [*self.requirements, *self.assumptions, *self.reports]
        spans = [*tables, *(each.span for each in users if dimension in each.given)]
        return spans[0] if spans else Span(self.path, 1, 1, 1, 1, "")

    @property
    def coverage_limit(self) -> Fraction:
        return self.min_coverage.share if self.min_coverage else DEFAULT_COVERAGE

    def waives(self, rule: str) -> bool:
        return any(waiver.rule == rule for waiver in self.waivers)

    def worldview_of(self, attribute: str) -> Worldview | None:
        own = [worldview for worldview in self.worldviews if attribute in worldview.attributes]
        return next(iter(own or [worldview for worldview in self.worldviews if not worldview.attributes]), None)

    def cuts_in(self, condition: Condition) -> list[Cut]:
        """The scores at which `condition` may change."""
        cuts: list[Cut] = []
        for test in tests_in(condition):
            if self.score is None or fold(test.column) != fold(self.score.column):
                continue
            if isinstance(test, Ordered) and test.limit.number is not None:
                cuts.append((test.limit.number, test.symbol in (">", "<=")))
            elif isinstance(test, OneOf):
                cuts += [(v.number, side) for v in test.values if v.number is not None for side in (False, True)]
        return cuts

    def segments(self, bins: tuple[Bin, ...]) -> tuple[Bin, ...]:
        """The score's range, cut at the edges of `bins` and wherever any condition in the spec may change."""
        if self.score is None or self.score.levels:
            return self.bins
        conditions = [each.condition for each in (self.outcome, self.decision, *self.filters) if each]
        conditions += [test for each in self.attributes for group in each.groups for test in group.tests or ()]
        cuts = [cut for condition in conditions for cut in self.cuts_in(condition)]
        return bins_between([*cuts, *(each.end for each in bins if each.end)], self.score.extent)

    @cached_property
    def bins(self) -> tuple[Bin, ...]:
        """Bins of equal width, split at the decision's threshold. An unbounded score is split there alone."""
        if self.score is None:
            return ()
        if self.score.levels:
            ranked = enumerate(self.score.levels, 1)
            return tuple(Bin((Fraction(rank), False), (Fraction(rank), True), level.text) for rank, level in ranked)
        cuts = self.cuts_in(self.decision.condition) if self.decision else []
        if self.score.extent:
            (low, high), count = self.score.extent, self.score.bin_count
            cuts += [(low + (high - low) * step / count, False) for step in range(1, count)]
        return bins_between(cuts, self.score.extent)

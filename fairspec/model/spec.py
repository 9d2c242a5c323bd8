"""A spec with its names resolved and its imports merged. Equality compares meaning, and ignores places."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import chain
from typing import Any, Literal

from fairspec.catalog.events import NO, OUTCOME, YES, Event, Scope
from fairspec.catalog.expression import Expression, Named
from fairspec.diagnostics import Record, Span
from fairspec.model.claims import Bound, Claim, GroupClaim, NoWorse, Parity
from fairspec.model.conditions import Condition, InGroups, OneOf, Test, columns_in, tests_in, values_named_by
from fairspec.model.values import Value, fold, value_of
from fairspec.model.variables import (
    Attribute,
    Bin,
    ContinuousOutcome,
    Declared,
    Indicator,
    Located,
    Score,
    Subject,
    bins_between,
)

Grouping = tuple[str, ...]
"""Attributes whose intersections are the groups. With none, the one group is everyone."""

WITNESS_WEIGHT = "fairspec_weight"
"""The column that weights a witness file's rows when its spec has no `weight`."""

DEFAULT_COVERAGE = Fraction(80, 100)
_MEASURING = ("requirements", "assumptions", "reports")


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
class UnknownOutcomes(Located):
    """Of those with no outcome, in each group and decision: the `share` that have it. With none, it is at random."""

    outcome: str
    share: tuple[Fraction, Fraction] | None = None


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
    """The base rates of an `outcome` or, with none, shares of everyone. A group that shares leave out is empty."""

    outcome: str | None
    dimensions: Grouping
    entries: tuple[Entry, ...]
    people: Fraction | None = None
    """How many there are in all, if shares are given as counts."""

    @property
    def kind(self) -> Literal["base_rates", "shares"]:
        return "base_rates" if self.outcome else "shares"


@dataclass(frozen=True)
class ErrorTable(Located):
    """How an outcome departs from the `construct` that it measures, in each group.

    `missed` is a share of those with the construct, who lack the outcome. `spurious` is a share of those with the
    outcome, who lack the construct.
    """

    kind: Literal["missed", "spurious"]
    construct: Indicator
    dimensions: Grouping
    entries: tuple[Entry, ...]

    @property
    def events(self) -> tuple[Event, Event]:
        """Its figures are the people in the first, as a share of those in the second."""
        assert self.construct.measure is not None
        names = self.construct.name, self.construct.measure.name
        having, lacking = names if self.kind == "missed" else names[::-1]
        return Event({having: YES, lacking: NO}), Event({having: YES})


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
    """A `require` or an `assume`. Its span stops short of a closing `as` or `because`.

    A line gives one for each decision, score or class that it is about.
    """

    written: str = field(compare=False)
    subject: Subject
    claims: tuple[Claim, ...]
    across: tuple[Grouping, ...]
    given: tuple[str, ...] = ()
    name: str | None = field(default=None, compare=False)
    because: str | None = field(default=None, compare=False)
    criterion: str | None = field(default=None, compare=False)
    tolerance_span: Span | None = field(default=None, compare=False, repr=False)
    asks: str = field(default="", compare=False)
    """What is written, without its `on`."""
    unsaid: tuple[Declared, ...] = field(default=(), compare=False)
    """What it is about, where the spec has a choice and the line leaves some of it unsaid."""

    @property
    def text(self) -> str:
        return f"{self.asks} on {', '.join(each.name for each in self.unsaid)}" if self.unsaid else self.written

    @property
    def group_claims(self) -> tuple[GroupClaim, ...]:
        """The claims that a table of cells can settle."""
        return tuple(claim for claim in self.claims if isinstance(claim, Parity | Bound))

    @property
    def compared(self) -> tuple[GroupClaim, ...]:
        """Those, and the parities that a `no worse than` measures."""
        return *self.group_claims, *(claim.parity for claim in self.claims if isinstance(claim, NoWorse))

    @property
    def subjects(self) -> list[Subject]:
        """Its own, and the one that it is to be no worse than."""
        return list(dict.fromkeys([self.subject, *(claim.old for claim in self.claims if isinstance(claim, NoWorse))]))

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return tuple(claim.expression for claim in self.compared)


@dataclass(frozen=True)
class Report(Located):
    subject: Subject
    metrics: tuple[Named, ...]
    across: tuple[Grouping, ...]
    given: tuple[str, ...]

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.metrics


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

    def model_nodes(self, subject: Subject) -> list[str]:
        """Those of the score and then of the decision, as far as it has them."""
        nodes = [self.node(each.name) for each in (subject.score, subject.decision) if each]
        return [node for node in nodes if node]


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
    strata: tuple[Attribute, ...] = ()
    outcomes: tuple[Indicator, ...] = ()
    continuous_outcomes: tuple[ContinuousOutcome, ...] = ()
    constructs: tuple[Indicator, ...] = ()
    scores: tuple[Score, ...] = ()
    ranks: tuple[Score, ...] = ()
    decisions: tuple[Indicator, ...] = ()
    subjects: tuple[Subject, ...] = (Subject(),)
    """One for each decision and score, and any other that a statement needs. The first is about everyone."""
    weight: Weight | None = None
    filters: tuple[Filter, ...] = ()
    missing: tuple[MissingValues, ...] = ()
    min_group: MinGroup | None = None
    min_coverage: MinCoverage | None = None
    confidence: Confidence | None = None
    unknowns: tuple[UnknownOutcomes, ...] = ()
    tables: tuple[BeliefTable, ...] = ()
    errors: tuple[ErrorTable, ...] = ()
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

    @property
    def indicators(self) -> tuple[Indicator, ...]:
        return *self.outcomes, *self.decisions

    @property
    def truths(self) -> tuple[Indicator, ...]:
        """What a decision can be right or wrong about."""
        return *self.outcomes, *self.constructs

    @property
    def estimated(self) -> Attribute | None:
        return next((each for each in self.attributes if each.probabilities), None)

    @property
    def results(self) -> tuple[Declared, ...]:
        """Every outcome, score and decision, in that order."""
        return *self.outcomes, *self.continuous_outcomes, *self.scores, *self.decisions

    @property
    def held_in_columns(self) -> tuple[Attribute | Score | ContinuousOutcome, ...]:
        """The variables that one column holds, perhaps under another name."""
        return *self.attributes, *self.scores, *self.continuous_outcomes

    @property
    def dividers(self) -> tuple[Attribute, ...]:
        """The dimensions that are declared."""
        return *self.attributes, *self.strata

    @property
    def conditions(self) -> tuple[Indicator | Filter, ...]:
        """The statements that test rows."""
        of_groups = (Filter(each.span, condition) for each in self.dividers for condition in each.conditions)
        return *self.indicators, *self.filters, *of_groups

    @property
    def judged_subjects(self) -> list[Subject]:
        """Those that a statement asks figures of; or all, where none does."""
        asked = {each.subject for each in self.measuring}
        asked |= {subject for each in self.requirements for subject in each.subjects}
        return [each for each in self.subjects if each in asked or not asked]

    def chosen_by(self, subject: Subject) -> tuple[Declared, ...]:
        """What an `on` would name to pick this subject. It is empty where the spec has no choice."""
        treatments = {each.treatment for each in self.subjects} - {None}
        outcome, chosen = subject.outcome or subject.continuous_outcome, []
        if subject.treatment and len(treatments) > 1:
            chosen.append(subject.treatment)
        if subject.score and subject.decision and subject not in self.subjects[: len(self.decisions)]:
            chosen += [subject.score] if len(self.scores) > 1 else []
        is_paired = subject.outcome and subject.outcome.class_of and subject.decision and subject.decision.class_of
        declared = {each.variable if is_paired else each.name for each in (*self.outcomes, *self.continuous_outcomes)}
        return (*chosen, outcome) if outcome and (len(declared) > 1 or subject.construct) else tuple(chosen)

    def on(self, subject: Subject) -> tuple[str, ...]:
        """How reports name a subject."""
        return tuple(each.name for each in self.chosen_by(subject))

    @property
    def funnels(self) -> list[list[Indicator]]:
        """Each chain of stages, from the first to one that no decision is `among`."""
        earlier = {each.among for each in self.decisions}
        return [each.stages for each in self.decisions if each.stage and not each.class_of and each.name not in earlier]

    def lines(self, requirements: Iterable[Requirement]) -> list[list[Requirement]]:
        """Those that have one result together: the classes of one decision, on one line."""
        together: dict[object, list[Requirement]] = defaultdict(list)
        for each in requirements:
            about = each.subject.outcome or each.subject.continuous_outcome, each.subject.treatment, each.subject.score
            together[each.span, *(declared and declared.variable for declared in about)].append(each)
        return list(together.values())

    @property
    def measuring(self) -> tuple[Requirement | Report, ...]:
        """The statements that ask for figures."""
        return *self.requirements, *self.assumptions, *self.reports

    def redeclared(self, changed: Mapping[str, Declared]) -> "Spec":
        """With these outcomes, scores or decisions, by name, in place of its own."""

        def swapped(declared: Any) -> Any:
            return declared and changed.get(declared.name, declared)

        subjects = {
            each: replace(
                each, outcome=swapped(each.outcome), score=swapped(each.score), decision=swapped(each.decision)
            )
            for each in self.subjects
        }
        update: dict[str, object] = {"subjects": tuple(subjects.values())}
        for name in ("outcomes", "scores", "decisions"):
            update[name] = tuple(map(swapped, getattr(self, name)))
        for name in _MEASURING:
            update[name] = tuple(replace(each, subject=subjects[each.subject]) for each in getattr(self, name))
        return self.model_copy(update=update)

    def attribute(self, name: str) -> Attribute | None:
        return next((attribute for attribute in self.attributes if attribute.name == name), None)

    def divider(self, name: str) -> Attribute | None:
        """The attribute or the stratum of this name."""
        return next((each for each in self.dividers if each.name == name), None)

    def column_of(self, dimension: str) -> str:
        attribute = self.divider(dimension)
        return attribute.column if attribute else dimension

    def column_behind(self, node: str) -> str:
        """The column that holds a node of the graph, which may also be a score or a continuous outcome."""
        classed = (columns_in(each.own)[0] for each in self.indicators if each.class_of and each.variable == node)
        return next(chain((each.column for each in self.held_in_columns if each.name == node), classed), node)

    def reference_of(self, scope: Scope, grouping: Grouping | None = None) -> Scope:
        """`scope`, with the reference group in place of each attribute (of `grouping`) that declares one."""
        references = {each.name: each.reference for each in self.attributes if not grouping or each.name in grouping}
        return tuple((dimension, references.get(dimension) or value) for dimension, value in scope)

    def compared_with(self, claim: Parity, scope: Scope, grouping: Grouping) -> Scope | None:
        """The reference of a parity's group, if it has one."""
        if claim.versus_everyone:
            return tuple(pair for pair in scope if pair[0] not in grouping)
        return self.reference_of(scope, grouping) if claim.versus_reference else None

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
        tests: list[tuple[Test, Span]] = [(InGroups(each.column, each.groups, ()), each.span) for each in self.dividers]
        tests += [(test, each.span) for each in self.conditions for test in tests_in(each.condition)]
        tests += [(OneOf(each.column, each.levels), each.span) for each in self.scores]
        named: dict[Value, Span] = {}
        for test, span in tests:
            if fold(test.column) == fold(column):
                named |= {value: span for value in values_named_by(test) if value not in named}
        for dimension, texts in self.named_values.items():
            attribute = self.divider(dimension)
            if fold(self.column_of(dimension)) == fold(column) and not (
                attribute and (attribute.groups or attribute.period)
            ):
                span = attribute.span if attribute else self._naming(dimension)
                named |= {value: span for value in map(value_of, texts) if value not in named}
        return named

    def _naming(self, dimension: str) -> Span:
        """The first statement that divides people by a column."""
        tables = [each.span for each in self.tables if dimension in each.dimensions]
        spans = [*tables, *(each.span for each in self.measuring if dimension in each.given)]
        return spans[0] if spans else Span(self.path, 1, 1, 1, 1, "")

    @property
    def coverage_limit(self) -> Fraction:
        return self.min_coverage.share if self.min_coverage else DEFAULT_COVERAGE

    def waives(self, rule: str) -> bool:
        return any(waiver.rule == rule for waiver in self.waivers)

    def worldview_of(self, attribute: str) -> Worldview | None:
        own = [worldview for worldview in self.worldviews if attribute in worldview.attributes]
        return next(iter(own or [worldview for worldview in self.worldviews if not worldview.attributes]), None)

    def about(self, subject: Subject) -> "Spec":
        """With only the requirements, assumptions and reports that are about `subject`."""
        own = {name: tuple(each for each in getattr(self, name) if each.subject == subject) for name in _MEASURING}
        return self.model_copy(update=own)

    def subject_of(self, outcome: str | None) -> Subject:
        """The one that is about an outcome's base rates, or else about everyone."""
        subjects = (*self.subjects, *map(Subject, self.truths))
        return next(each for each in subjects if outcome in (None, each.roles.get(OUTCOME)) and not each.among)

    def unknown_of(self, subject: Subject) -> UnknownOutcomes | None:
        outcome = subject.recorded.outcome or subject.continuous_outcome
        return next((each for each in self.unknowns if outcome and each.outcome == outcome.variable), None)

    def is_at_random(self, subject: Subject) -> bool:
        """Whether people with no outcome are believed to be like the rest."""
        return (belief := self.unknown_of(subject)) is not None and belief.share is None

    def segments(self, score: Score, bins: tuple[Bin, ...]) -> tuple[Bin, ...]:
        """The score's range, cut at the edges of `bins` and wherever any condition in the spec may change."""
        if score.levels:
            return score.bins
        conditions = [each.condition for each in self.conditions]
        conditions += [test for each in self.dividers for group in each.groups for test in group.tests or ()]
        cuts = [cut for condition in conditions for cut in score.cuts_in(condition)]
        return bins_between([*cuts, *(each.end for each in bins if each.end)], score.extent)

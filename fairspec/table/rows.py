"""Finds a row of data that lands in a given cell, or shows that none can.

This is how `check` learns which cells a spec's own conditions rule out, and how a witness becomes a dataset.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from fairspec.catalog.expression import Scope
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.claims import DECISION, OUTCOME, SCORE
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    Logic,
    OneOf,
    Ordered,
    Test,
    Truth,
    UnfitValueError,
    compare,
    group_of,
    holds,
    tests_in,
)
from fairspec.model.spec import Spec
from fairspec.model.values import Value, fold, number_value, value_of
from fairspec.table.stand_ins import stand_ins

Row = dict[str, Value | None]
"""By folded column name."""

_MOST_TRIES = 200_000


class _Rule(NamedTuple):
    """`result` must give what the cell has under `name`. A rule that the cell is silent on takes any answer."""

    name: str
    columns: frozenset[str]
    result: Callable[[Row], object]


_KEPT = "`kept"


class RowFinder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.columns: dict[str, str] = {}
        """Each column's spelling in the spec, by folded name."""
        self._mentioned: dict[str, dict[Value, None]] = {}
        self._pairs: list[tuple[str, str]] = []
        rules = [self._dimension_rule(dimension) for dimension in spec.named_values]
        if spec.score:
            column = self._column(spec.score.column)
            rules.append(_Rule(SCORE, frozenset([column]), lambda row: row[column]))
        for name, label in ((OUTCOME, spec.outcome), (DECISION, spec.decision)):
            if label:
                rules.append(self._condition_rule(name, label.condition))
        rules += [self._condition_rule(_KEPT, part) for each in spec.filters for part in _conjuncts(each.condition)]
        self._clusters = _clustered(rules)
        self._found: dict[tuple[int, tuple[object, ...]], Row | None] = {}

    def row(self, scope: Scope, outcome: bool | None, decision: bool | None, score: Fraction | None) -> Row | None:
        """A kept row with these properties; one that is `None` is left free."""
        wanted: dict[str, object] = {**dict(scope), OUTCOME: outcome, DECISION: decision, _KEPT: True}
        wanted[SCORE] = None if score is None else self._score_value(score)
        row: Row = {}
        for place, rules in enumerate(self._clusters):
            key = (place, tuple(wanted.get(rule.name) for rule in rules))
            if key not in self._found:
                self._found[key] = self._search(rules, wanted)
            if (part := self._found[key]) is None:
                return None
            row |= part
        return row

    def entangled(self) -> list[frozenset[str]]:
        """Sets of dimensions whose values the conditions tie together, or to the outcome, decision or score."""
        clusters = ([rule.name for rule in rules] for rules in self._clusters if len(rules) > 1)
        return [tied for names in clusters if (tied := frozenset(names).intersection(self.spec.named_values))]

    def candidates(self, column: str) -> list[Value]:
        """One value for each way in which the spec's tests can treat a column's values."""
        linked = self._linked(column)
        mentioned = list({value: None for each in linked for value in self._mentioned[each]})
        taken = {value for each in linked for value in self.spec.missing_in(each)}
        # Columns that are compared with each other may all need a value of their own in one gap.
        mentioned += stand_ins(mentioned, taken, room=len(linked))
        missing = self.spec.missing_in(column)
        return [value for value in dict.fromkeys(mentioned) if value not in missing]

    def _linked(self, column: str) -> list[str]:
        """`column`, and those that a chain of comparisons ties it to."""
        linked = [column]
        for each in linked:
            linked += sorted({other for pair in self._pairs if each in pair for other in pair} - set(linked))
        return linked

    def _score_value(self, score: Fraction) -> Value:
        assert self.spec.score is not None
        return self.spec.score.levels[int(score) - 1] if self.spec.score.levels else number_value(score)

    def _search(self, rules: list[_Rule], wanted: dict[str, object]) -> Row | None:
        columns = sorted(frozenset().union(*(rule.columns for rule in rules)))
        domains = []
        for column in columns:
            own = [rule for rule in rules if rule.columns == {column}]
            fitting = (value for value in self._domain(column, own, wanted) if _fits(own, {column: value}, wanted))
            domains.append(list(islice(fitting, 1 if len(columns) == 1 else None)))
        for tries, values in enumerate(product(*domains)):
            if _fits(rules, row := dict(zip(columns, values, strict=True)), wanted):
                return row
            if tries > _MOST_TRIES:
                message = f"the conditions tie {len(columns)} columns together, which is too many to reason about"
                advice = "compute the condition in the data, and name that one column in the spec"
                raise SpecError(diagnose("limit", message, path=self.spec.path, help=advice))
        return None

    def _domain(self, column: str, rules: list[_Rule], wanted: dict[str, object]) -> Iterator[Value | None]:
        for rule in rules:
            target = wanted.get(rule.name)
            if rule.name == SCORE:
                yield from [target] if isinstance(target, Value) else self._any_scores()
                return
            if isinstance(target, str):
                yield value_of(target)
        yield from self.candidates(column)
        yield None

    def _any_scores(self) -> list[Value]:
        return [self._score_value(each.middle) for each in self.spec.segments(self.spec.bins)]

    def _column(self, name: str) -> str:
        self.columns.setdefault(fold(name), name)
        self._mentioned.setdefault(fold(name), {})
        return fold(name)

    def _dimension_rule(self, dimension: str) -> _Rule:
        attribute = self.spec.attribute(dimension)
        groups = attribute.groups if attribute else ()
        column = self._column(self.spec.column_of(dimension))
        if groups:
            self._note(InGroups(column, groups, ()))
            return _Rule(dimension, frozenset([column]), lambda row: group_of(groups, row[column]))
        spellings = {value_of(text): text for text in self.spec.named_values[dimension]}
        self._mentioned[column].update(dict.fromkeys(spellings))

        def name(row: Row) -> str | None:
            value = row[column]
            return None if value is None else spellings.get(value, value.text)

        return _Rule(dimension, frozenset([column]), name)

    def _condition_rule(self, name: str, condition: Condition) -> _Rule:
        columns = frozenset(column for test in tests_in(condition) for column in self._note(test))
        return _Rule(name, columns, lambda row: holds(condition, partial(_result, row)))

    def _note(self, test: Test) -> list[str]:
        column = self._column(test.column)
        match test:
            case ColumnPair(other=other):
                self._pairs.append((column, self._column(other)))
                return list(self._pairs[-1])
            case InGroups(groups=groups):
                for inner in (inner for group in groups for inner in group.tests or ()):
                    self._note(inner)
            case OneOf(values=values, levels=levels):
                self._mentioned[column].update(dict.fromkeys(levels or values))
            case Ordered(limit=limit):
                self._mentioned[column][limit] = None
            case Truth():
                self._mentioned[column].update(dict.fromkeys(map(value_of, "10")))
        return [column]


def _result(row: Row, test: Test) -> bool | None:
    value = row[fold(test.column)]
    if not isinstance(test, ColumnPair):
        return test.test(value)
    other = row[fold(test.other)]
    return None if value is None or other is None else compare(value, test.symbol, other)


def _fits(rules: list[_Rule], row: Row, wanted: dict[str, object]) -> bool:
    try:
        results = ((rule.result(row), wanted.get(rule.name)) for rule in rules)
        return all(result is not None and target in (None, result) for result, target in results)
    except UnfitValueError:
        return False


def _conjuncts(condition: Condition) -> list[Condition]:
    if isinstance(condition, Logic) and condition.connective == "and":
        return [part for operand in condition.operands for part in _conjuncts(operand)]
    return [condition]


def _clustered(rules: list[_Rule]) -> list[list[_Rule]]:
    """Rules that share no column are searched apart."""
    clusters: list[list[_Rule]] = []
    for rule in rules:
        touching = [each for each in clusters if any(rule.columns & other.columns for other in each)]
        clusters = [each for each in clusters if each not in touching]
        clusters.append([*(other for each in touching for other in each), rule])
    return clusters

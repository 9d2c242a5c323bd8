"""Finds a row of data that lands in a given cell, or shows that none can.

This is how `check` learns which cells a spec's own conditions rule out, and how a witness becomes a dataset.
"""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import chain, count, islice, pairwise, product, takewhile
from operator import itemgetter
from typing import NamedTuple

from fairspec.catalog.events import YES, Event, Scope, yes_or_no
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    Logic,
    OneOf,
    Ordered,
    Test,
    Top,
    Truth,
    UnfitValueError,
    compare,
    group_of,
    holds,
    tests_in,
)
from fairspec.model.periods import first_day_of, period_of
from fairspec.model.spec import Spec
from fairspec.model.values import Value, fold, number_value, value_of
from fairspec.model.variables import Indicator, Score

DataRow = dict[str, Value | None]
"""By folded column name."""

MOST_TRIES = 200_000


class _Rule(NamedTuple):
    """`result` must give what the cell has under `name`. A rule that the cell is silent on takes any answer."""

    name: str
    columns: frozenset[str]
    result: Callable[[DataRow], object]


_KEPT = "`kept"


class RowFinder:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.columns: dict[str, str] = {}
        """Each column's spelling in the spec, by folded name."""
        self._mentioned: dict[str, dict[Value, None]] = {}
        self._pairs: list[tuple[str, str]] = []
        rules = [self._dimension_rule(dimension) for dimension in spec.named_values]
        self._scores = {score.name: score for score in spec.scores}
        for score in spec.scores:
            column = self._column(score.column)
            rules.append(_Rule(score.name, frozenset([column]), itemgetter(column)))
        rules += [self._condition_rule(each.name, each.condition) for each in (*spec.indicators, *spec.constructs)]
        rules += [self._condition_rule(_KEPT, rule) for each in spec.constructs for rule in _without_error(each, spec)]
        rules += [self._condition_rule(_KEPT, part) for each in spec.filters for part in _conjuncts(each.condition)]
        if not spec.waives("outside-stage"):
            rules += [self._condition_rule(_KEPT, rule) for each in spec.decisions if (rule := _in_order(each))]
        self._clusters = _clustered(rules)
        self._found: dict[tuple[int, tuple[object, ...]], DataRow | None] = {}

    def row(self, scope: Scope, event: Event, scores: Mapping[str, Fraction]) -> DataRow | None:
        """A kept row in this group and this event, with these scores. Other variables are left free."""
        wanted: dict[str, object] = {**dict(scope), **event.values, _KEPT: YES}
        wanted |= {name: _score_value(self._scores[name], number) for name, number in scores.items()}
        row: DataRow = {}
        for place, rules in enumerate(self._clusters):
            key = (place, tuple(wanted.get(rule.name) for rule in rules))
            if key not in self._found:
                self._found[key] = self._search(rules, wanted)
            if (part := self._found[key]) is None:
                return None
            row |= part
        return row

    def entangled(self) -> list[frozenset[str]]:
        """Sets of dimensions whose values the conditions tie together, or to an outcome, decision or score."""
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

    def _search(self, rules: list[_Rule], wanted: dict[str, object]) -> DataRow | None:
        columns = sorted(frozenset().union(*(rule.columns for rule in rules)))
        domains = []
        for column in columns:
            own = [rule for rule in rules if rule.columns == {column}]
            fitting = (value for value in self._domain(column, own, wanted) if _fits(own, {column: value}, wanted))
            domains.append(list(islice(fitting, 1 if len(columns) == 1 else None)))
        for tries, values in enumerate(product(*domains)):
            if _fits(rules, row := dict(zip(columns, values, strict=True)), wanted):
                return row
            if tries > MOST_TRIES:
                message = f"the conditions tie {len(columns)} columns together, which is too many to reason about"
                advice = "compute the condition in the data, and name that one column in the spec"
                raise SpecError(diagnose("limit", message, path=self.spec.path, help=advice))
        return None

    def _domain(self, column: str, rules: list[_Rule], wanted: dict[str, object]) -> Iterator[Value | None]:
        for rule in rules:
            target = wanted.get(rule.name)
            if score := self._scores.get(rule.name):
                middles = (_score_value(score, each.middle) for each in self.spec.segments(score, score.bins))
                yield from [target] if isinstance(target, Value) else middles
                return
            if isinstance(target, str) and rule.name in self.spec.named_values:
                yield value_of(target)
        yield from self.candidates(column)
        yield None

    def _column(self, name: str) -> str:
        self.columns.setdefault(fold(name), name)
        self._mentioned.setdefault(fold(name), {})
        return fold(name)

    def _dimension_rule(self, dimension: str) -> _Rule:
        attribute = self.spec.divider(dimension)
        is_estimated = bool(attribute and attribute.probabilities)
        column = self._column(f"`{dimension}" if is_estimated else self.spec.column_of(dimension))
        if attribute and attribute.period:
            return self._period_rule(dimension, column, attribute.period)
        if attribute and attribute.groups and not is_estimated:
            tests = [InGroups(column, attribute.groups, ()), *chain(*map(tests_in, attribute.conditions))]

            def group(row: DataRow) -> str | None:
                return group_of(
                    attribute.groups, row[column], lambda condition: holds(condition, partial(_result, row))
                )

            return _Rule(dimension, frozenset(each for test in tests for each in self._note(test)), group)
        spellings = {value_of(text): text for text in self.spec.named_values[dimension]}
        self._mentioned[column].update(dict.fromkeys(spellings))

        def name(row: DataRow) -> str | None:
            value = row[column]
            return None if value is None else spellings.get(value, value.text)

        return _Rule(dimension, frozenset([column]), name)

    def _period_rule(self, dimension: str, column: str, period: str) -> _Rule:
        days = [first_day_of(name, period) for name in self.spec.named_values[dimension]]
        self._mentioned[column].update(dict.fromkeys(map(value_of, days or ["2000-01-01"])))

        def name(row: DataRow) -> str | None:
            day = value.date if (value := row[column]) else None
            return period_of(day, period) if day else None

        return _Rule(dimension, frozenset([column]), name)

    def values_of(self, dimension: str) -> list[str]:
        """Stand-ins for those of a dimension whose values the spec does not list."""
        rule, column = self._dimension_rule(dimension), fold(self.spec.column_of(dimension))
        return [name for value in self.candidates(column) if isinstance(name := rule.result({column: value}), str)]

    def related(self) -> list[frozenset[str]]:
        """Sets of variables that the conditions tie together."""
        return [frozenset(rule.name for rule in rules) for rules in self._clusters]

    def _condition_rule(self, name: str, condition: Condition) -> _Rule:
        columns = frozenset(column for test in tests_in(condition) for column in self._note(test))
        return _Rule(name, columns, lambda row: yes_or_no(holds(condition, partial(_result, row))))

    def _note(self, test: Test) -> list[str]:
        if isinstance(test, Top):
            test = _as_column(test)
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


def _score_value(score: Score, number: Fraction) -> Value:
    return score.levels[int(number) - 1] if score.levels else number_value(number)


def _in_order(decision: Indicator) -> Condition | None:
    """`eval` refuses a yes in a stage's own column for someone who did not reach it."""
    if decision.stage and isinstance(decision.own, Truth):
        return Logic("or", (decision.stage.condition, Logic("not", (decision.own,))))
    return None


def _without_error(construct: Indicator, spec: Spec) -> Iterator[Condition]:
    """A kind of error that has no table never happens."""
    assert construct.measure is not None
    sides = construct.condition, construct.measure.condition
    for kind, (having, implied) in (("missed", sides), ("spurious", sides[::-1])):
        if not any(each.kind == kind and each.construct == construct for each in spec.errors):
            yield Logic("or", (Logic("not", (having,)), implied))


def _as_column(top: Top) -> Truth:
    """Ties can put anyone at the top, whatever their own row holds."""
    return Truth(f"`{top}")


def _result(row: DataRow, test: Test) -> bool | None:
    if isinstance(test, Top):
        test = _as_column(test)
    value = row[fold(test.column)]
    if not isinstance(test, ColumnPair):
        return test.test(value)
    other = row[fold(test.other)]
    return None if value is None or other is None else compare(value, test.symbol, other)


def _fits(rules: list[_Rule], row: DataRow, wanted: dict[str, object]) -> bool:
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


def stand_ins(mentioned: list[Value], taken: set[Value], room: int) -> list[Value]:
    """At least `room` values in each gap that the mentioned numbers and days leave, and texts. None is in `taken`."""

    def first(values: Iterable[Value], most: int) -> Iterator[Value]:
        return islice((value for value in values if value not in taken), most)

    found: list[Value] = []
    numbers = sorted({value.number for value in mentioned if value.number is not None})
    if numbers or room > 1:
        numbers = numbers or [Fraction(0)]
        found += map(number_value, numbers)
        for low, high in pairwise(numbers):
            found += first(map(number_value, _between(low, high)), room)
        for edge, step in ((numbers[0], -1), (numbers[-1], 1)):
            found += first(map(number_value, _onwards(edge, step)), max(room, 2))
    for value in mentioned:
        for step in (-1, 1):
            found += first(_days_from(value, step), room)
    return [*found, *first((value_of(f"other {number}") for number in count(1)), max(room, 2))]


def _onwards(start: Fraction, step: int) -> Iterator[Fraction]:
    return (start + distance for distance in count(step, step))


def _between(low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """Whole steps while they fit, which read best, and then halves."""
    yield from takewhile(lambda number: number < high, _onwards(low, 1))
    yield from (low + min(high - low, Fraction(1)) / 2**halvings for halvings in count(1))


def _days_from(value: Value, step: int) -> Iterator[Value]:
    try:
        day = datetime.date.fromisoformat(value.date or "")
        yield from (value_of(str(day + datetime.timedelta(days))) for days in count(step, step))
    except (ValueError, OverflowError):
        return

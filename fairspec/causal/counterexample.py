"""Looks for one person whose decision or score would change with their group. Finding none proves nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from random import Random
from typing import NamedTuple

from fairspec.causal.independence import where_clauses
from fairspec.causal.intervention import (
    UNNAMED,
    GroupChange,
    Intervention,
    Membership,
    arithmetic,
    boundary_values,
    indicator,
    work_out,
)
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    IsMissing,
    OneOf,
    Ordered,
    Test,
    Truth,
    UnfitValueError,
    columns_in,
    compare,
    holds,
    tests_in,
)
from fairspec.model.spec import NodeValue
from fairspec.model.values import Value, number_value, value_of
from fairspec.model.variables import Score, Subject

State = Fraction | str | Membership
Person = dict[str, tuple[State, State]]
"""For each node with no equation: its value, and the one that it takes if a cause of it changes."""

_MOST_STEPS, _MOST_PEOPLE, _MOST_BITS = 300_000, 300, 2_000
_SCALES = ((1, 1), (1, 10), (3, 1), (10, 1), (100, 1), (10_000, 1), (10**9, 1))
_YES_OR_NO: list[State] = [Fraction(0), Fraction(1)]


class Counterexample(NamedTuple):
    actual: dict[str, State]
    changed: dict[str, State]


def find_counterexample(
    change: Intervention, subject: Subject, promising: Sequence[GroupChange]
) -> Counterexample | None:
    """One whom `where` keeps, and whose score stays in its declared range if the search meets any such.

    `promising` are the changes of group that are worth trying, where the algebra knows them.
    """
    fallback = None
    for found in _Search(change, subject, promising).counterexamples():
        if _is_in_range(found, subject.score):
            return found
        fallback = fallback or found
    return fallback


def _is_in_range(found: Counterexample, score: Score | None) -> bool:
    if score is None or score.extent is None:
        return True
    low, high = score.extent
    scores = [world.get(score.name) for world in found]
    return all(low <= each <= high for each in scores if isinstance(each, Fraction))


def _decision_rule(change: Intervention, subject: Subject) -> Condition | None:
    """The decision's condition, if the target is the decision and that condition is all that makes it."""
    decision, graph = subject.decision, change.graph
    if (
        not (decision and decision.is_of_one_person)
        or change.target != decision.name
        or change.target in change.equations
    ):
        return None
    parents = set(change.structure.dag.pred[change.target]).intersection(graph.nodes)
    return decision.condition if parents == set(map(graph.node, subject.decision_columns)) else None


class _Search:
    def __init__(self, change: Intervention, subject: Subject, promising: Sequence[GroupChange]) -> None:
        self._change, self._random, self._steps = change, Random(0), 0
        self._labels = {label.name: label.condition for label in change.spec.indicators}
        self._rule = _decision_rule(change, subject)
        self._choices = {node: self._choices_of(node) for node in change.order}
        self._where = [clause for clause in where_clauses(change.spec) if all(map(self._can_tell, tests_in(clause)))]
        self._where_on: dict[str, list[Condition]] = {}
        """The clauses that read one node alone."""
        for clause in self._where:
            if len(columns := columns_in(clause)) == 1:
                self._where_on.setdefault(str(change.graph.node(columns[0])), []).append(clause)
        self._kept_states = {node: self._kept_states_of(node) for node in self._where_on}
        self._group_changes = [pair for pair in promising if all(map(self._is_possible, pair))]
        self._cost = len(change.order) + change.equation_size

    def _is_possible(self, groups: tuple[Membership, ...]) -> bool:
        return all(each in self._choices[source] for source, each in zip(self._change.sources, groups, strict=True))

    def counterexamples(self) -> Iterator[Counterexample]:
        if not all(self._choices[source] for source in self._change.sources):
            return
        for attempt in range(_MOST_PEOPLE):
            if self._steps > _MOST_STEPS:
                return
            with suppress(ArithmeticError, ValueError):
                person = self._draw(attempt)
                found = self._simulate(person)
                if self._rule and not self._differs(found):
                    found = self._near_threshold(person, found, self._draw(attempt + 3))
                if self._differs(found) and self._meets(self._where, found.actual):
                    yield found

    def _differs(self, found: Counterexample) -> bool:
        return found.actual[self._change.target] != found.changed[self._change.target]

    def _near_threshold(self, person: Person, found: Counterexample, other: Person) -> Counterexample:
        """Halve the way to someone who gets the other decision, since a small effect shows only near the line."""
        target = self._change.target
        other = other | {node: person[node] for node, choices in self._choices.items() if choices == _YES_OR_NO}
        side, far = found.actual[target], _between(person, other, Fraction(1))
        found = self._simulate(far)
        if found.actual[target] == side:
            return found
        for _ in range(90):
            middle = _between(person, far, Fraction(1, 2))
            found = self._simulate(middle)
            if self._differs(found) or self._steps > _MOST_STEPS:
                break
            if found.actual[target] == side:
                person = middle
            else:
                far = middle
        return found

    def _choices_of(self, node: str) -> list[State]:
        if node in self._change.attributes:
            return list(self._change.possible_memberships(node))
        in_rule = tests_in(self._rule) if self._rule else ()
        tests = [test for test in in_rule if self._change.graph.node(test.column) == node]
        values = [*boundary_values(tests), *map(value_of, self._change.mentioned.get(node, ()))]
        choices = list(map(_state_of, values))
        if any(isinstance(each, str) for each in choices):
            return [*choices, UNNAMED[0]]
        if node in self._labels or any(isinstance(test, Truth) for test in tests):
            return _YES_OR_NO
        return [*choices, *_YES_OR_NO] if choices else []

    def _can_tell(self, test: Test) -> bool:
        """Whether a person's states say how a test of `where` comes out. Any other clause is taken to keep them."""
        change = self._change
        for node in map(change.graph.node, columns_in(test)):
            if node not in self._choices or not isinstance(self._labels.get(node, Truth(node)), Truth):
                return False
            if any(each.groups for each in change.attributes.get(node, ())) and not isinstance(test, InGroups):
                return False
        is_date = isinstance(test, Ordered) and test.limit.number is None
        is_rating = isinstance(test, OneOf) and bool(test.levels)
        return not (is_date or is_rating or isinstance(test, IsMissing))

    def _kept_states_of(self, node: str) -> list[State]:
        """Some states that `where` lets the node have, since a random one is seldom among them."""
        clauses = self._where_on[node]
        values = boundary_values(test for clause in clauses for test in tests_in(clause))
        values += map(value_of, "01")
        states = list(map(_state_of, values))
        if attributes := self._change.attributes.get(node):
            names = [group.name for group in attributes[0].groups] or [value.text for value in values]
            states = [((attributes[0].name, name),) for name in names] if len(attributes) == 1 else []
        for candidates in (self._choices[node], states):
            if kept := [state for state in candidates if self._meets(clauses, {node: state})]:
                return kept
        return []

    def _meets(self, clauses: list[Condition], world: dict[str, State]) -> bool:
        try:
            return all(holds(clause, partial(self._passes, world)) for clause in clauses)
        except UnfitValueError:
            return False

    def _draw(self, attempt: int) -> Person:
        """Early people have small, round numbers, which are the easiest to read."""
        scale, parts = _SCALES[attempt % len(_SCALES)]
        person: Person = {}
        for node, choices in self._choices.items():
            if attempt and len(choices) > 1:
                first, second = self._random.sample(choices, 2)
            elif choices:
                first, second = choices[0], choices[-1]
            else:
                least = -scale * parts if attempt >= len(_SCALES) else 0
                first, second = (Fraction(self._random.randint(least, scale * parts), parts) for _ in range(2))
            if self._kept_states.get(node) and not self._meets(self._where_on[node], {node: first}):
                first = self._random.choice(self._kept_states[node])
            person[node] = first, second
        return person | self._one_change(person, attempt)

    def _one_change(self, person: Person, attempt: int) -> Person:
        """Groups of which only one changes, since changes of two attributes can undo each other."""
        sources = self._change.sources
        if self._group_changes and attempt % 2:
            before, after = self._random.sample(self._random.choice(self._group_changes), 2)
            return dict(zip(sources, zip(before, after, strict=True), strict=True))
        moving = sources[attempt // 2 % len(sources)]
        return {source: (person[source][0], person[source][0]) for source in sources if source != moving}

    def _simulate(self, person: Person) -> Counterexample:
        change = self._change
        self._steps += self._cost
        actual: dict[str, State] = {}
        changed: dict[str, State] = {}
        moved: set[str] = set()
        for node in change.order:
            if node in change.sources:
                actual[node], changed[node] = person[node]
            else:
                actual[node] = changed[node] = self._state(node, actual, person[node][0])
                if node in change.exposed and not moved.isdisjoint(change.structure.dag.pred[node]):
                    changed[node] = self._state(node, changed, person[node][1])
            if actual[node] != changed[node]:
                moved.add(node)
        return Counterexample(actual, changed)

    def _state(self, node: str, world: dict[str, State], drawn: State) -> State:
        if equation := self._change.equations.get(node):
            value = work_out(equation.expression, partial(_leaf, world), _apply)
            if node not in self._change.attributes:
                return value
            (attribute,) = self._change.attributes[node]
            if len(attribute.groups) != 2 or value not in (0, 1):
                raise ValueError(value)
            return ((attribute.name, attribute.groups[int(value)].name),)
        if self._rule and node == self._change.target:
            return Fraction(bool(holds(self._rule, partial(self._passes, world))))
        return drawn

    def _passes(self, world: dict[str, State], test: Test) -> bool | None:
        state = world[str(self._change.graph.node(test.column))]
        if isinstance(test, ColumnPair):
            return compare(_value(state), test.symbol, _value(world[str(self._change.graph.node(test.other))]))
        if isinstance(state, tuple) and isinstance(test, InGroups):
            owners = {each.name for each in self._change.spec.attributes if each.groups == test.groups}
            return any(name in owners and group in test.names for name, group in state)
        return test.test(_value(state))


def _state_of(value: Value) -> State:
    return value.text if value.number is None else value.number


def _value(state: State) -> Value:
    if isinstance(state, tuple):
        return value_of(state[0][1])
    return value_of(state) if isinstance(state, str) else number_value(state)


def _between(person: Person, other: Person, share: Fraction) -> Person:
    """`person`, with each number moved that share of the way to `other`'s, and kept whole while that is possible."""

    def moved(start: State, end: State) -> State:
        if not isinstance(start, Fraction) or not isinstance(end, Fraction):
            return start
        point = start + (end - start) * share
        return Fraction(round(point)) if abs(end - start) > 2 else point

    return {node: (moved(a, other[node][0]), moved(b, other[node][1])) for node, (a, b) in person.items()}


def _leaf(world: dict[str, State], part: NodeValue | Fraction) -> Fraction:
    if isinstance(part, Fraction):
        return part
    state = world[part.node]
    if part.group is not None:
        return Fraction(indicator(part) in state if isinstance(state, tuple) else _value(state) == value_of(part.group))
    if not isinstance(state, Fraction):
        raise ValueError(state)
    return state


def _apply(symbol: str, *operands: Fraction) -> Fraction:
    value: Fraction = arithmetic(symbol, *operands)
    if value.numerator.bit_length() + value.denominator.bit_length() > _MOST_BITS:
        raise OverflowError
    return value

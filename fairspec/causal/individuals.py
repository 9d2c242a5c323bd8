"""Looks for one person whose decision or score would change with their group. Finding none proves nothing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from random import Random
from typing import NamedTuple

from fairspec.catalog.expression import ARITHMETIC, walk
from fairspec.causal.selection import where_clauses
from fairspec.causal.worlds import UNNAMED, Intervention, Membership, Move, indicator, telling_values, work_out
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

State = Fraction | str | Membership
Person = dict[str, tuple[State, State]]
"""For each node with no equation: its value, and the one that it takes if a cause of it changes."""

_MOST_STEPS, _MOST_PEOPLE, _MOST_BITS = 300_000, 300, 2_000
_SCALES = ((1, 1), (1, 10), (3, 1), (10, 1), (100, 1), (10_000, 1), (10**9, 1))
_YES_OR_NO: list[State] = [Fraction(0), Fraction(1)]


class Individual(NamedTuple):
    actual: dict[str, State]
    changed: dict[str, State]


def find_individual(change: Intervention, moves: Sequence[Move]) -> Individual | None:
    """One whom `where` keeps, and whose score stays in its declared range if the search meets any such.

    `moves` are the changes of group that are worth trying, where the algebra knows them.
    """
    score, fallback = change.spec.score, None
    for found in _Search(change, moves).individuals():
        scores = [world.get(score.name) for world in found] if score else []
        low, high = score.extent if score and score.extent else (None, None)
        if low is None or high is None or all(low <= each <= high for each in scores if isinstance(each, Fraction)):
            return found
        fallback = fallback or found
    return fallback


class _Search:
    def __init__(self, change: Intervention, moves: Sequence[Move]) -> None:
        self._change, self._random, self._steps = change, Random(0), 0
        decision, graph = change.spec.decision, change.graph
        self._tests = list(tests_in(decision.condition)) if decision else []
        reads = {graph.node(test.column) for test in self._tests}
        reads |= {graph.node(test.other) for test in self._tests if isinstance(test, ColumnPair)}
        parents = set(change.structure.dag.pred[change.target]).intersection(graph.nodes)
        is_rule = decision and change.target == decision.name and reads == parents
        self._rule = decision.condition if decision and is_rule and change.target not in change.equations else None
        self._choices = {node: self._choices_of(node) for node in change.order}
        self._where = [clause for clause in where_clauses(change.spec) if all(map(self._can_tell, tests_in(clause)))]
        self._where_on: dict[str, list[Condition]] = {}
        """The clauses that read one node alone."""
        for clause in self._where:
            if len(columns := columns_in(clause)) == 1:
                self._where_on.setdefault(str(graph.node(columns[0])), []).append(clause)
        self._kept_states = {node: self._kept_states_of(node) for node in self._where_on}
        possible = [set(self._choices[source]) for source in change.sources]
        self._moves = [
            move
            for move in moves
            if all(groups in each for world in move for groups, each in zip(world, possible, strict=True))
        ]
        parts = sum(1 for each in change.equations.values() for _ in walk(each.expression))
        self._cost = len(change.order) + parts

    def individuals(self) -> Iterator[Individual]:
        if not all(self._choices[source] for source in self._change.sources):
            return
        for attempt in range(_MOST_PEOPLE):
            if self._steps > _MOST_STEPS:
                return
            with suppress(ArithmeticError, ValueError):
                person = self._draw(attempt)
                found = self._live(person)
                if self._rule and not self._differs(found):
                    found = self._near_threshold(person, found, self._draw(attempt + 3))
                if self._differs(found) and self._meets(self._where, found.actual):
                    yield found

    def _differs(self, found: Individual) -> bool:
        return found.actual[self._change.target] != found.changed[self._change.target]

    def _near_threshold(self, person: Person, found: Individual, other: Person) -> Individual:
        """Halve the way to someone who gets the other decision, since a small effect shows only near the line."""
        target = self._change.target
        other = other | {node: person[node] for node, choices in self._choices.items() if choices == _YES_OR_NO}
        side, far = found.actual[target], _between(person, other, Fraction(1))
        if (found := self._live(far)).actual[target] == side:
            return found
        for _ in range(90):
            middle = _between(person, far, Fraction(1, 2))
            if self._differs(found := self._live(middle)) or self._steps > _MOST_STEPS:
                break
            person, far = (middle, far) if found.actual[target] == side else (person, middle)
        return found

    def _choices_of(self, node: str) -> list[State]:
        if node in self._change.attributes:
            return list(self._change.possible_memberships(node))
        tests = [test for test in self._tests if self._rule and self._change.graph.node(test.column) == node]
        values = [value for test in tests for value in telling_values(test)]
        values += map(value_of, self._change.mentioned.get(node, ()))
        choices = list(map(_state_of, values))
        labels = [each.name for each in (self._change.spec.outcome, self._change.spec.decision) if each]
        if any(isinstance(each, str) for each in choices):
            return [*choices, UNNAMED[0]]
        if node in labels or any(isinstance(test, Truth) for test in tests):
            return _YES_OR_NO
        return [*choices, *_YES_OR_NO] if choices else []

    def _can_tell(self, test: Test) -> bool:
        """Whether a person's states say how a test of `where` comes out. Any other clause is taken to keep them."""
        change = self._change
        labels = {each.name: each.condition for each in (change.spec.outcome, change.spec.decision) if each}
        for node in map(change.graph.node, columns_in(test)):
            if node not in self._choices or not isinstance(labels.get(node, Truth(node)), Truth):
                return False
            if any(each.groups for each in change.attributes.get(node, ())) and not isinstance(test, InGroups):
                return False
        is_date = isinstance(test, Ordered) and test.limit.number is None
        is_rating = isinstance(test, OneOf) and bool(test.levels)
        return not (is_date or is_rating or isinstance(test, IsMissing))

    def _kept_states_of(self, node: str) -> list[State]:
        """Some states that `where` lets the node have, since a random one is seldom among them."""
        clauses = self._where_on[node]
        values = [value for clause in clauses for test in tests_in(clause) for value in telling_values(test)]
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
            if choices:
                first, second = (
                    self._random.sample(choices, 2) if attempt and choices[1:] else (choices[0], choices[-1])
                )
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
        if self._moves and attempt % 2:
            before, after = self._random.sample(self._random.choice(self._moves), 2)
            return dict(zip(sources, zip(before, after, strict=True), strict=True))
        moving = sources[attempt // 2 % len(sources)]
        return {source: (person[source][0], person[source][0]) for source in sources if source != moving}

    def _live(self, person: Person) -> Individual:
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
        return Individual(actual, changed)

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
    value: Fraction = abs(operands[0]) if symbol == "abs" else ARITHMETIC[symbol](*operands)
    if value.numerator.bit_length() + value.denominator.bit_length() > _MOST_BITS:
        raise OverflowError
    return value

"""Reads outcomes, decisions and conditions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from fairspec.catalog.expression import COMPARISONS
from fairspec.diagnostics.wording import exact
from fairspec.language.declarations import ordered_test
from fairspec.language.reading import Errors, error, name_of, refuse_blank, unknown, value_in
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    IsMissing,
    Logic,
    OneOf,
    Ordered,
    Truth,
    group_of,
    tests_in,
)
from fairspec.model.values import Value, fold, quoted, shortenings, value_of
from fairspec.model.variables import Attribute, ContinuousOutcome, Indicator, Polarity, Score


class Conditions:
    """Reads conditions. A declared name stands for what it declares, except inside its own declaration."""

    def __init__(self, attributes: list[Attribute], score: Score | None, labels: list[Node], errors: Errors) -> None:
        self._attributes = {fold(attribute.name): attribute for attribute in attributes}
        self._score = score
        self._labels = {fold(name_of(statement.names[0])): statement for statement in labels}
        self._errors = errors
        self._open: list[str] = []

    def indicator(self, statement: Node) -> Indicator:
        name = statement.names[0]
        definition = statement.node("definition")
        with self._inside(name):
            condition = self.read(definition.nodes()[0]) if definition else Truth(name_of(name))
        if definition and statement.kind == "decision":
            self._refuse_threshold_outside_range(condition, definition.nodes()[0])
        polarity = statement.node("polarity")
        return Indicator(statement.span, name_of(name), condition, cast(Polarity, polarity.text) if polarity else None)

    def _refuse_threshold_outside_range(self, condition: Condition, node: Node) -> None:
        score = self._score
        if not (score and score.extent and isinstance(condition, Ordered)):
            return
        (low, high), limit = score.extent, condition.limit.number
        if fold(condition.column) == fold(score.column) and limit is not None and not low <= limit <= high:
            message = f"this threshold is outside the range of `{score.name}`, which is {exact(low)}..{exact(high)}"
            advice = "everyone would get the same decision; give the `score` line its range, as in `in 1..10`"
            self._errors.add(error("out-of-range", message, node.span, help=advice))

    def continuous_outcome(self, statement: Node) -> ContinuousOutcome:
        definition = statement.node("definition")
        column = definition.nodes()[0] if definition else statement
        if definition and column.kind != "truth":
            raise error("misuse", "a continuous outcome is a column, not a condition", column.span)
        return ContinuousOutcome(statement.span, name_of(statement.names[0]), name_of(column.names[0]))

    @contextmanager
    def _inside(self, name: Token) -> Iterator[None]:
        self._open.append(fold(name_of(name)))
        try:
            yield
        finally:
            self._open.pop()

    def read(self, node: Node) -> Condition:
        match node.kind:
            case "nested":
                return self.read(node.nodes()[0])
            case "negation":
                return _negated(self.read(node.nodes()[0]))
            case "conjunction" | "disjunction":
                return Logic("and" if node.kind == "conjunction" else "or", tuple(map(self.read, node.nodes())))
        test: Condition = Truth("")
        with self._errors.collecting():
            test = self._test(node)
        return _negated(test) if node.has("not") or (node.has("!=") and node.nodes()) else test

    def _test(self, node: Node) -> Condition:
        refuse_blank(node.nodes(), "write `is missing` or `is not missing`")
        word = fold(name_of(node.names[0]))
        label = self._labels.get(word) if word not in self._open else None
        if label and not label.node("continuous") and self._means_label(node, declared := self.indicator(label)):
            return self._label_test(node, declared)
        column = self._column(node.names[0])
        if node.kind == "truth":
            return Truth(column)
        if node.kind == "is_missing":
            return IsMissing(column)
        symbol = node.tokens()[1].text if node.kind == "comparison" else "=="
        if not node.nodes():
            return ColumnPair(column, symbol, self._column(node.last))
        levels = self._score.levels if self._score and fold(column) == fold(self._score.column) else ()
        if levels:
            return _rating_test(column, levels, "==" if symbol == "!=" else symbol, node.nodes())
        if symbol not in ("==", "!="):
            return ordered_test(column, symbol, node.nodes()[0])
        if word in self._attributes and self._attributes[word].groups:
            return _group_test(self._attributes[word], node.nodes())
        return OneOf(column, tuple(map(value_in, node.nodes())))

    def _column(self, name: Token) -> str:
        word = fold(name_of(name))
        if word in self._attributes:
            return self._attributes[word].column
        if self._score and word == fold(self._score.name):
            return self._score.column
        if word in self._labels and self._labels[word].node("continuous"):
            return self.continuous_outcome(self._labels[word]).column
        return name_of(name)

    def _means_label(self, node: Node, label: Indicator) -> bool:
        """After `decision status = status == Hired`, `status != Withdrawn` is still about the column."""
        if node.kind == "truth" or all(fold(test.column) != fold(label.name) for test in tests_in(label.condition)):
            return True
        is_equality = node.kind == "membership" or node.has("==") or node.has("!=")
        truths = {value_in(value).truth for value in node.nodes()}
        return isinstance(label.condition, Truth) and is_equality and truths in ({True}, {False})

    def _label_test(self, node: Node, label: Indicator) -> Condition:
        if node.kind == "truth":
            return label.condition
        if node.kind == "is_missing":
            return Logic("is missing", (label.condition,))
        truths = {value_in(value).truth for value in node.nodes()}
        if len(truths) != 1 or None in truths or not (node.kind == "membership" or node.has("==") or node.has("!=")):
            advice = f"write `{label.name}` or `not {label.name}`"
            raise error("misuse", f"`{label.name}` is declared as yes or no", node.span, help=advice)
        return label.condition if truths == {True} else _negated(label.condition)


def _negated(condition: Condition) -> Condition:
    return Logic("not", (condition,))


def _rating_test(column: str, levels: tuple[Value, ...], symbol: str, values: list[Node]) -> OneOf:
    ranks = []
    for node in values:
        value = value_in(node)
        if value not in levels and (value.number is None or any(level.number is not None for level in levels)):
            raise unknown("level", value.text, node.span, (quoted(level.text) for level in levels))
        ranks.append(levels.index(value) + 1 if value in levels else value.number)
    taken = (level for rank, level in enumerate(levels, 1) if any(COMPARISONS[symbol](rank, r) for r in ranks))
    return OneOf(column, tuple(taken), levels)


def _group_test(attribute: Attribute, values: list[Node]) -> Condition:
    """A value that names a group means that group; any other is a value of the column."""
    names = {value_of(group.name): group.name for group in attribute.groups}
    chosen = tuple(names[value_in(node)] for node in values if value_in(node) in names)
    raw = tuple(value_in(node) for node in values if value_in(node) not in names)
    for node in values:
        if value_in(node) in raw and _is_slip(value_in(node), attribute):
            raise unknown("group", value_in(node).text, node.span, map(quoted, names.values()))
    tests: list[Condition] = [InGroups(attribute.column, attribute.groups, chosen)] if chosen else []
    tests += [OneOf(attribute.column, raw)] if raw else []
    return tests[0] if len(tests) == 1 else Logic("or", tuple(tests))


def _is_slip(value: Value, attribute: Attribute) -> bool:
    """A near miss of a group's name would otherwise drop that group's rows in silence."""
    listed = tuple(group for group in attribute.groups if group.tests and isinstance(group.tests[-1], OneOf))
    if value.number is not None or group_of(listed, value):
        return False
    names = [fold(group.name) for group in attribute.groups]
    return any(_one_slip_apart(fold(value.text), name) for name in names)


def _one_slip_apart(typed: str, name: str) -> bool:
    """Only in a name that is long enough for that to be no accident."""
    if len(name) < 4 or not name.isalpha():
        return False
    return not shortenings(typed).isdisjoint(shortenings(name))

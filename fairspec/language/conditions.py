"""Reads outcomes, decisions and conditions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from fairspec.catalog.expression import COMPARISONS
from fairspec.diagnostics import SpecError
from fairspec.diagnostics.wording import exact
from fairspec.language.declarations import ordered_test, polarity_of, read_groups
from fairspec.language.reading import (
    MOST_CLASSES,
    MOST_STAGES,
    Errors,
    error,
    name_of,
    number_of,
    refuse_blank,
    unknown,
    value_in,
)
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    IsMissing,
    Logic,
    OneOf,
    Ordered,
    Top,
    Truth,
    group_of,
    tests_in,
)
from fairspec.model.values import Value, backticked, fold, quoted, shortenings, value_of
from fairspec.model.variables import Attribute, ContinuousOutcome, Indicator, Score

_MOST_TESTS = 200_000
_MOST_DEPTH = 150


class Conditions:
    """Reads conditions. A declared name stands for what it declares, except inside its own declaration."""

    def __init__(
        self, dividers: Sequence[Attribute], scores: Sequence[Score], statements: list[Node], errors: Errors
    ) -> None:
        """`scores` include the ranks, and `statements` are those of the outcomes and decisions."""
        self._attributes = {fold(each.name): each for each in dividers}
        self._scores = scores
        self._statements = {fold(name_of(statement.names[0])): statement for statement in statements}
        self._errors = errors
        self._open: list[str] = []
        self._read: dict[str, tuple[Indicator, ...]] = {}

    def indicators(self, statement: Node) -> tuple[Indicator, ...]:
        """One for each class, if it has any."""
        word = fold(name_of(statement.names[0]))
        if word in self._read:
            return self._read[word]
        if len(self._open) > MOST_STAGES:
            raise _too_long(statement)
        with self._inside(statement.names[0]):
            indicators = tuple(self._indicators(statement))
        if len(indicators[0].stages) > MOST_STAGES or _is_too_large(indicators[0].condition):
            raise _too_long(statement)
        if not self._open:  # Inside another declaration, that one's name means its column.
            self._read[word] = indicators
        return indicators

    def _indicators(self, statement: Node) -> Iterator[Indicator]:
        name, stage = name_of(statement.names[0]), self.stage_of(statement)
        declared = Indicator(statement.span, name, Truth(name), polarity_of(statement), stage)
        if listed := statement.node("groups"):
            column = self._column_named(statement, "a list of classes")
            classes = read_groups(listed, column, _refuse_condition)
            if not 2 <= len(classes) <= MOST_CLASSES:
                raise error("out-of-range", f"a list of classes has between 2 and {MOST_CLASSES}", listed.span)
            for each in classes:
                own = InGroups(column, classes, (each.name,), are_classes=True)
                yield replace(declared, name=f"{name} = {quoted(each.name)}", own=own, class_of=(name, each.name))
        elif statement.node("counts"):
            yield replace(
                declared, own=Ordered(self._column_named(statement, "`counts`"), ">", value_of("0")), is_counted=True
            )
        elif top := statement.node("top"):
            yield replace(declared, own=self._top(top, stage))
        elif definition := statement.node("definition"):
            condition = self.read(definition.nodes()[0])
            if statement.kind == "decision":
                self._refuse_threshold_outside_range(condition, definition.nodes()[0])
            yield replace(declared, own=condition)
        else:
            yield declared

    def _column_named(self, statement: Node, who: str) -> str:
        definition = statement.node("definition")
        if definition and definition.nodes()[0].kind != "truth":
            raise error("misuse", f"{who} is about a column, not a condition", definition.nodes()[0].span)
        return self._column(definition.nodes()[0].first) if definition else name_of(statement.names[0])

    def _top(self, node: Node, stage: Indicator | None) -> Top:
        number, column, per = node.nodes()[0], self._column(node.names[0]), node.node("per")
        size = number_of(number)
        if not (0 < size < 1 if number.has("%") else size >= 1 and size.denominator == 1):
            advice = "write a number of people, such as `top 5`, or a share under 100%, such as `top 10%`"
            raise error("out-of-range", f"`{number.text}` is not a number of places", number.span, help=advice)
        if max(size.numerator, size.denominator) > 10**12:
            raise error("limit", "`top` takes a number of at most 12 digits", number.span)
        score = self._score_in(column)
        if score and score.levels:
            raise error("misuse", "`top` needs a column of numbers, not a rating", node.names[0].span)
        if stage and any(each.is_counted for each in stage.stages):
            raise error("misuse", "counts do not say which people there are to rank", node.span)
        lists = tuple(map(self._list_column, per.names if per else ()))
        return Top(
            column, lists, size, number.has("%"), bool(score and score.is_rank), stage.condition if stage else None
        )

    def _list_column(self, name: Token) -> str:
        divider = self._attributes.get(fold(name_of(name)))
        if divider and (
            divider.period or any(g.tests != (OneOf(divider.column, (value_of(g.name),)),) for g in divider.groups)
        ):
            advice = "give the data a column that names each row's list"
            raise error(
                "misuse", f"`per` takes a column as it is, and `{divider.name}` regroups one", name.span, help=advice
            )
        return self._column(name)

    def stage_of(self, statement: Node) -> Indicator | None:
        """The decision that a statement is `among`."""
        if (among := statement.node("among")) is None:
            return None
        chosen = among.nodes()[0]
        word, decisions = (
            fold(name_of(chosen.first)),
            {w: s for w, s in self._statements.items() if s.kind == "decision"},
        )
        if word not in decisions:
            known = (each.names[0].text for each in decisions.values() if each is not statement)
            failure = unknown(
                "decision", name_of(chosen.first), chosen.first.span, known, hint=f"add `decision {chosen.first.text}`"
            )
            raise self._errors.unless_explained(word, failure)
        if word in self._open:
            names = (name_of(self._statements[each].names[0]) for each in (*self._open[self._open.index(word) :], word))
            advice = "a stage is among the one before it, and the first is among nothing"
            raise error("misuse", "these stages run in a circle", among.span, why=" among ".join(names), help=advice)
        stage, *others = chosen_from(self.indicators(decisions[word]), chosen)
        if others:
            raise error(
                "misuse", f"`{stage.variable}` has classes", chosen.span, help=f"name one, as in `among {stage.name}`"
            )
        return stage

    def _score_in(self, column: str) -> Score | None:
        return next((each for each in self._scores if fold(each.column) == fold(column)), None)

    def _refuse_threshold_outside_range(self, condition: Condition, node: Node) -> None:
        score = self._score_in(condition.column) if isinstance(condition, Ordered) else None
        if not (score and score.extent and isinstance(condition, Ordered)):
            return
        (low, high), limit = score.extent, condition.limit.number
        if limit is not None and not low <= limit <= high:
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
        statement = self._statements.get(word) if word not in self._open else None
        if statement and not statement.node("continuous") and (test := self._of_indicator(node, statement)):
            return test
        divider = self._attributes.get(word)
        if divider and (divider.period or divider.conditions):
            if node.kind == "is_missing" and divider.conditions:
                return Logic("is missing", (_members(divider, [group.name for group in divider.groups]),))
            if node.kind != "is_missing" and divider.period:
                advice = f'compare its dates, as in `{backticked(divider.column)} >= "2026-01-01"`'
                raise error("misuse", f"a condition cannot test the period `{divider.name}`", node.span, help=advice)
        column = self._column(node.names[0])
        if node.kind == "truth":
            return Truth(column)
        if node.kind == "is_missing":
            return IsMissing(column)
        symbol = node.tokens()[1].text if node.kind == "comparison" else "=="
        if not node.nodes():
            return ColumnPair(column, symbol, self._column(node.last))
        if (score := self._score_in(column)) and score.levels:
            return _rating_test(column, score.levels, "==" if symbol == "!=" else symbol, node.nodes())
        if symbol not in ("==", "!="):
            return ordered_test(column, symbol, node.nodes()[0])
        if word in self._attributes and self._attributes[word].groups:
            return _group_test(self._attributes[word], node.nodes())
        return OneOf(column, tuple(map(value_in, node.nodes())))

    def _column(self, name: Token) -> str:
        word = fold(name_of(name))
        if word in self._attributes and self._attributes[word].probabilities:
            raise error("misuse", f"a condition cannot test `{name_of(name)}`, whose groups are estimated", name.span)
        if word in self._attributes:
            return self._attributes[word].column
        if score := next((each for each in self._scores if fold(each.name) == word), None):
            return score.column
        if word in self._statements and self._statements[word].node("continuous"):
            return self.continuous_outcome(self._statements[word]).column
        return name_of(name)

    def _of_indicator(self, node: Node, statement: Node) -> Condition | None:
        """`None` where the name stands for its column."""
        indicators = self.indicators(statement)
        first = indicators[0]
        if not first.class_of:
            return self._yes_or_no_test(node, first) if self._means_indicator(node, first) else None
        if node.kind == "is_missing":
            return Logic("is missing", (first.condition,))
        if (
            node.kind == "truth"
            or not node.nodes()
            or not (node.kind == "membership" or node.has("==") or node.has("!="))
        ):
            advice = f"name one, as in `{first.name.replace(' = ', ' == ', 1)}`"
            raise error("misuse", f"`{first.variable}` has classes", node.span, help=advice)
        return Logic("or", tuple(_class_named(indicators, value).condition for value in node.nodes()))

    def _means_indicator(self, node: Node, indicator: Indicator) -> bool:
        """After `decision status = status == Hired`, `status != Withdrawn` is still about the column."""
        if node.kind == "truth" or all(
            fold(test.column) != fold(indicator.name) for test in tests_in(indicator.condition)
        ):
            return True
        is_equality = node.kind == "membership" or node.has("==") or node.has("!=")
        truths = {value_in(value).truth for value in node.nodes()}
        return isinstance(indicator.condition, Truth) and is_equality and truths in ({True}, {False})

    def _yes_or_no_test(self, node: Node, indicator: Indicator) -> Condition:
        if node.kind == "truth":
            return indicator.condition
        if node.kind == "is_missing":
            return Logic("is missing", (indicator.condition,))
        truths = {value_in(value).truth for value in node.nodes()}
        if len(truths) != 1 or None in truths or not (node.kind == "membership" or node.has("==") or node.has("!=")):
            advice = f"write `{indicator.name}` or `not {indicator.name}`"
            raise error("misuse", f"`{indicator.name}` is declared as yes or no", node.span, help=advice)
        return indicator.condition if truths == {True} else _negated(indicator.condition)


def _is_too_large(condition: Condition) -> bool:
    """Names stand for whole conditions, so a few lines can multiply out to very many tests."""
    level, size = [condition], 0
    for _ in range(_MOST_DEPTH):
        level = [operand for each in level if isinstance(each, Logic) for operand in each.operands]
        if (size := size + len(level)) > _MOST_TESTS:
            break
    return bool(level)


def _too_long(statement: Node) -> SpecError:
    message = f"a decision may rest on a chain of at most {MOST_STAGES} others, and on {_MOST_TESTS:,} tests"
    return error("limit", message, statement.span)


def chosen_from(indicators: Sequence[Indicator], chosen: Node) -> Sequence[Indicator]:
    """Of one declaration's: the class that `tier = high` names, or else all."""
    if not chosen.nodes():
        return indicators
    if not indicators[0].class_of:
        raise error(
            "misuse", f"`{indicators[0].name}` has no classes", chosen.span, help=f"write `{chosen.first.text}`"
        )
    return [_class_named(indicators, chosen.nodes()[0])]


def _class_named(indicators: Sequence[Indicator], node: Node) -> Indicator:
    classes = {each.class_of[1]: each for each in indicators if each.class_of}
    for name, indicator in classes.items():
        if value_of(name) == value_in(node):
            return indicator
    raise unknown("class", value_in(node).text, node.span, map(quoted, classes))


def _refuse_condition(node: Node) -> Condition:
    raise error("misuse", "a class is a value of one column, and takes no `if`", node.span)


def _members(attribute: Attribute, names: Sequence[str]) -> Condition:
    """The first group that takes someone has them, whether it does so by its values or by its condition."""
    if not attribute.conditions:
        return InGroups(attribute.column, attribute.groups, tuple(names))
    result: Condition = InGroups(attribute.column, attribute.groups, tuple(names))
    for place, group in reversed(list(enumerate(attribute.groups))):
        if group.condition:
            sooner = tuple(each.name for each in attribute.groups[: place + 1] if each.tests != ())
            by_value = InGroups(attribute.column, attribute.groups, sooner)
            # Someone with no value in the column may still meet the condition.
            is_sooner = Logic("and", (_negated(Logic("is missing", (by_value,))), by_value))
            is_taken = Logic("and", (_negated(is_sooner), group.condition))
            result = (
                Logic("or", (is_taken, result)) if group.name in names else Logic("and", (_negated(is_taken), result))
            )
    return result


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
    tests: list[Condition] = [_members(attribute, chosen)] if chosen else []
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

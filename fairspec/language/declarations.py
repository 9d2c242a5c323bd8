"""Reads attributes and scores, and keeps the dimensions: the attributes and columns that divide people into groups."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import cast

from fairspec.diagnostics import Label, Span
from fairspec.language.reading import (
    MOST_BINS,
    MOST_ESTIMATED,
    Errors,
    error,
    name_of,
    number_of,
    refuse_blank,
    repeated,
    unknown,
    value_in,
)
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.conditions import (
    Condition,
    Group,
    IsMissing,
    OneOf,
    Ordered,
    columns_in,
)
from fairspec.model.periods import PERIODS, first_day_of, period_of
from fairspec.model.spec import Grouping
from fairspec.model.values import Value, backticked, fold, quoted, value_of
from fairspec.model.variables import Attribute, Polarity, Score


def column_bound(statement: Node) -> str:
    return name_of((statement.node("binding") or statement).names[0])


def read_attribute(statement: Node, from_tables: list[Value], condition: Callable[[Node], Condition]) -> Attribute:
    """With no list of its own, an attribute's groups are those that the tables give it."""
    if period := statement.node("period"):
        unit, dates = period.names
        if unit.text not in PERIODS:
            raise unknown("period", unit.text, unit.span, PERIODS)
        return Attribute(statement.span, name_of(statement.names[0]), name_of(dates), (), None, unit.text)
    column = column_bound(statement)
    listed = statement.node("groups")
    groups = tuple(Group(each.text, (OneOf(column, (each,)),)) for each in from_tables)
    if listed:
        groups = read_groups(listed, column, condition)
    probabilities: tuple[str, ...] = ()
    if estimated := statement.node("estimated"):
        groups, probabilities = _estimated(estimated)
        column = probabilities[0]
    if (first := next(iter(groups), None)) and first.condition and all(g.condition or g.tests is None for g in groups):
        # No group is chosen by the attribute's own column, so the data need not have one.
        column = columns_in(first.condition)[0]
        groups = tuple(replace(group, tests=()) if group.condition else group for group in groups)
    reference = None
    if chosen := statement.node("reference"):
        value = chosen.nodes()[0]
        reference = group_named(value_in(value), value.span, groups) if groups else value_in(value).text
    return Attribute(statement.span, name_of(statement.names[0]), column, groups, reference, None, probabilities)


def _estimated(listed: Node) -> tuple[tuple[Group, ...], tuple[str, ...]]:
    if not 2 <= len(listed.nodes()) <= MOST_ESTIMATED:
        raise error("out-of-range", f"an estimated attribute has between 2 and {MOST_ESTIMATED} groups", listed.span)
    columns: dict[Value, str] = {}
    for entry in listed.nodes():
        refuse_blank(entry.nodes("value"), "give the group a name")
        name, column = value_in(entry.nodes()[0]), name_of(entry.last)
        if name in columns or fold(column) in map(fold, columns.values()):
            raise error("duplicate", "each group has a name and a column of its own", entry.span)
        columns[name] = column
    return tuple(Group(name.text, ()) for name in columns), tuple(columns.values())


def group_named(value: Value, span: Span, groups: tuple[Group, ...]) -> str:
    for group in groups:
        if value_of(group.name) == value or group.name == value.text:
            return group.name
    raise unknown("group", value.text, span, (quoted(group.name) for group in groups))


def read_groups(listed: Node, column: str, condition: Callable[[Node], Condition]) -> tuple[Group, ...]:
    groups: dict[Value, tuple[Group, Span]] = {}
    for entry in listed.nodes():
        name, *matched = entry.nodes()
        refuse_blank(entry.nodes("value"), "take those rows with a group such as `Unknown = missing`")
        test = condition(matched.pop()) if entry.has("if") else None
        tests: list[OneOf | Ordered | IsMissing] = [IsMissing(column)] if entry.has("missing") else []
        if matched and not entry.has("="):
            tests.append(ordered_test(column, entry.tokens()[0].text, matched[0]))
        elif matched or not entry.has("="):
            tests.append(OneOf(column, tuple(value_in(value) for value in matched or [name])))
        if entry.has("*") and tests:
            raise error("misuse", "`*` stands alone", entry.span, help="give the other values a group of their own")
        value = value_in(name)
        if value in groups:
            raise repeated(f"the group `{value.text}`", name.span, groups[value][1])
        groups[value] = Group(value.text, None if entry.has("*") else tuple(tests), test), name.span
    _refuse_shadowed(list(groups.values()))
    return tuple(group for group, _ in groups.values())


def _refuse_shadowed(groups: list[tuple[Group, Span]]) -> None:
    """The first match wins, so a group that an earlier one covers would be empty, and its people judged as others."""
    takers: dict[Value, Span] = {}
    broad: list[tuple[Group, Span]] = []
    for group, span in groups:
        if group.condition:
            continue
        tests = group.tests or ()
        values = [value for test in tests if isinstance(test, OneOf) for value in test.values]
        earlier = [place for other, place in broad if _covers(other, group)]
        if len(tests) == 1 and values and all(value in takers for value in values):
            earlier.append(takers[values[0]])
        if earlier:
            advice = "the first match wins: give each value to one group, and put narrower groups first"
            message = f"an earlier group takes the values of `{group.name}`"
            raise error("misuse", message, span, also=[Label(earlier[0], "taken here")], help=advice)
        takers.update({value: span for value in values if value not in takers})
        if not values:
            # Bins in one direction only widen, so the latest stands for them all.
            broad = [(other, place) for other, place in broad if not _covers(group, other)] + [(group, span)]


def _covers(earlier: Group, later: Group) -> bool:
    match earlier.tests, later.tests:
        case None, tests:
            return not any(isinstance(test, IsMissing) for test in tests or ())
        case [IsMissing()], [IsMissing()]:
            return True
        case [Ordered() as first], [Ordered() as second] if first.symbol[0] == second.symbol[0]:
            if (first.limit.number is None) != (second.limit.number is None):
                return False
            return bool(first.test(second.limit)) or first == second
    return False


def ordered_test(column: str, symbol: str, limit: Node) -> Ordered:
    value = value_in(limit)
    if value.number is None and value.date != value.key:
        if limit.first.type == "DATE":
            raise error("out-of-range", f"`{value.text}` is not a date", limit.span, help="the order is year-month-day")
        advice = 'use a number, a date such as "2026-01-31", `in { ... }`, or a score declared as a rating'
        raise error("misuse", f"`{symbol}` cannot order text such as `{value.text}`", limit.span, help=advice)
    return Ordered(column, symbol, value)


def read_score(statement: Node) -> Score:
    extent: tuple[Fraction, Fraction] | None = (Fraction(0), Fraction(1))
    levels: list[Value] = []
    if rating := statement.node("levels"):
        for level in rating.nodes():
            if value_in(level) in levels:
                raise repeated(f"the level `{level.text}`", level.span, rating.span)
            levels.append(value_in(level))
        if not 2 <= len(levels) <= MOST_BINS:
            raise error("out-of-range", f"a rating has between 2 and {MOST_BINS} levels", rating.span)
        extent = (Fraction(1), Fraction(len(levels)))
    elif stated := statement.node("extent"):
        ends = [number_of(end) for end in stated.nodes()]
        if ends and ends[0] >= ends[1]:
            raise error("out-of-range", "a score's range runs from a lower number to a higher one", stated.span)
        extent = (ends[0], ends[1]) if ends else None
    count = Fraction(len(levels) or 10)
    if bins := statement.node("bins"):
        count = number_of(bins.nodes()[0])
        if extent is None or levels:
            raise error("misuse", "only a score with a range can choose its bins", bins.span)
        if count.denominator != 1 or not 1 <= count <= MOST_BINS:
            raise error("out-of-range", f"the number of bins is a whole number from 1 to {MOST_BINS}", bins.span)
    name, is_in_percent = name_of(statement.names[0]), any(token.text == "%" for token in statement.leaves())
    return Score(
        statement.span,
        name,
        column_bound(statement),
        extent,
        int(count),
        tuple(levels),
        is_in_percent,
        polarity_of(statement),
    )


def read_rank(statement: Node) -> Score:
    return Score(statement.span, name_of(statement.names[0]), column_bound(statement), None, 1, (), is_rank=True)


def polarity_of(statement: Node) -> Polarity | None:
    polarity = statement.node("polarity")
    return cast(Polarity, polarity.text) if polarity else None


class Dimensions:
    def __init__(
        self, attributes: Sequence[Attribute], strata: Sequence[Attribute], taken: dict[str, str], errors: Errors
    ) -> None:
        """`taken` maps the folded names of the outcome, score and decision to what each is."""
        self.attributes = {attribute.name: attribute for attribute in attributes}
        self.dividers = self.attributes | {stratum.name: stratum for stratum in strata}
        self._taken, self._errors = taken, errors
        self._names = {fold(each.column): each.name for each in attributes} | {fold(n): n for n in self.dividers}
        self._values: dict[str, dict[Value, str]] = {}
        self._tabled: set[str] = set()
        for attribute in self.dividers.values():
            named = [group.name for group in attribute.groups] or filter(None, [attribute.reference])
            self._values[attribute.name] = {value_of(name): name for name in named}

    @property
    def named_values(self) -> dict[str, tuple[str, ...]]:
        return {dimension: tuple(values.values()) for dimension, values in self._values.items()}

    def attribute(self, token: Token) -> str:
        name = self._names.get(fold(name_of(token)))
        if name not in self.attributes:
            known = map(backticked, self.attributes)
            failure = unknown("attribute", name_of(token), token.span, known, hint=f"add `protected {token.text}`")
            raise self._errors.unless_explained(name_of(token), failure)
        return name

    def groupings(self, across: Node) -> tuple[Grouping, ...]:
        found: dict[frozenset[str], Grouping] = {}
        for grouping in across.nodes():
            names = []
            for token in grouping.names:
                with self._errors.collecting():
                    names.append(self.attribute(token))
            if names:
                found.setdefault(frozenset(names), tuple(dict.fromkeys(names)))
        return tuple(found.values())

    def declare(self, token: Token) -> str:
        """The attribute that `token` names, or else a column."""
        word = fold(name_of(token))
        if word in self._taken and word not in self._names:
            advice = "`equalized_odds`, `sufficiency` and `test_fairness` compare groups given these"
            raise error("misuse", f"the {self._taken[word]} cannot divide people into groups", token.span, help=advice)
        name = self._names.setdefault(word, name_of(token))
        self._values.setdefault(name, {})
        return name

    def known(self, token: Token) -> str:
        if (name := self._names.get(fold(name_of(token)))) is None:
            hint = "pick by a protected attribute, or by a column that a `given` or a table names"
            failure = unknown("attribute", name_of(token), token.span, map(backticked, self._values), hint=hint)
            raise self._errors.unless_explained(name_of(token), failure)
        return name

    def value(self, dimension: str, value: Value, span: Span, in_table: bool = False) -> str:
        """A value in the spelling that the spec first gave it. Tables are read first, and fix a column's values."""
        attribute = self.dividers.get(dimension)
        if attribute and attribute.groups:
            return group_named(value, span, attribute.groups)
        if attribute and attribute.period:
            try:
                first_day_of(value.text, attribute.period)
            except ValueError:
                advice = f"write it as `{quoted(period_of('2026-01-31', attribute.period))}`"
                raise error("misuse", f"`{value.text}` is not a {attribute.period}", span, help=advice) from None
        values = self._values[dimension]
        if in_table:
            self._tabled.add(dimension)
        elif dimension in self._tabled and value not in values:
            raise unknown(f"value of `{dimension}`:", value.text, span, map(quoted, values.values()))
        return values.setdefault(value, value.text)

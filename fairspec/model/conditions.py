"""Conditions on one row, in three-valued logic: `None` is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from fairspec.catalog.expression import COMPARISONS
from fairspec.model.values import Value, backticked, quoted, value_of


class UnfitValueError(ValueError):
    """A value is not of the kind that a test needs."""

    def __init__(
        self, value: Value, wanted: Literal["a number", "an ISO date", "yes or no", "a rating", "a class"]
    ) -> None:
        super().__init__(value, wanted)
        self.value, self.wanted = value, wanted


@dataclass(frozen=True)
class Truth:
    """A bare column of yes and no."""

    column: str

    def test(self, value: Value | None) -> bool | None:
        if value is not None and value.truth is None:
            raise UnfitValueError(value, "yes or no")
        return None if value is None else value.truth


@dataclass(frozen=True)
class IsMissing:
    column: str

    def test(self, value: Value | None) -> bool | None:
        return value is None


@dataclass(frozen=True)
class OneOf:
    """`==` and `in`. A day takes every time on it. For a rating, `levels` has all that the column may hold."""

    column: str
    values: tuple[Value, ...]
    levels: tuple[Value, ...] = ()

    def test(self, value: Value | None) -> bool | None:
        if value is not None and self.levels and value not in self.levels:
            raise UnfitValueError(value, "a rating")
        if value is None:
            return None
        return value in self.values or (value.date is not None and value_of(value.date) in self.values)


@dataclass(frozen=True)
class Ordered:
    """`<`, `<=`, `>` or `>=`, against a number or an ISO date."""

    column: str
    symbol: str
    limit: Value

    def test(self, value: Value | None) -> bool | None:
        return None if value is None else compare(value, self.symbol, self.limit)


@dataclass(frozen=True)
class Group:
    """A named group. `tests` is `None` for `*`, which takes any value that is not missing.

    With a `condition` on other columns, it also takes whoever meets that.
    """

    name: str
    tests: tuple[OneOf | Ordered | IsMissing, ...] | None
    condition: Condition | None = None

    def takes(self, value: Value | None) -> bool:
        return value is not None if self.tests is None else any(test.test(value) for test in self.tests)


@dataclass(frozen=True)
class InGroups:
    """Membership of some of an attribute's groups. A value that no group takes is in none of them.

    For the classes of an outcome or a decision, such a value is unfit.
    """

    column: str
    groups: tuple[Group, ...]
    names: tuple[str, ...]
    are_classes: bool = False

    def test(self, value: Value | None) -> bool | None:
        name = group_of(self.groups, value)
        if self.are_classes and name is None and value is not None:
            raise UnfitValueError(value, "a class")
        return None if name is None and value is None else name in self.names


@dataclass(frozen=True)
class ColumnPair:
    """A comparison of two columns."""

    column: str
    symbol: str
    other: str


@dataclass(frozen=True)
class Top:
    """Whether fewer than `size` people, or than that share of them, are ahead of someone in their own list.

    Rows that agree in the columns `per` are one list, and it holds only those who are `among` an earlier decision.
    """

    column: str
    per: tuple[str, ...]
    size: Fraction
    is_share: bool
    is_lowest_first: bool
    among: Condition | None

    def test(self, value: Value | None) -> bool | None:
        raise TypeError("one value does not say who is at the top")


@dataclass(frozen=True)
class Logic:
    connective: Literal["and", "or", "not", "is missing"]
    operands: tuple[Condition, ...]


ValueTest = Truth | IsMissing | OneOf | Ordered | InGroups
Test = ValueTest | ColumnPair | Top
Condition = Test | Logic


def compare(value: Value, symbol: str, limit: Value) -> bool:
    if symbol in ("==", "!="):
        return (value == limit) == (symbol == "==")
    left, right = (value.date, limit.date) if limit.date else (value.number, limit.number)
    if left is None or right is None:
        raise UnfitValueError(value if left is None else limit, "an ISO date" if limit.date else "a number")
    return bool(COMPARISONS[symbol](left, right))


def group_of(
    groups: tuple[Group, ...], value: Value | None, meets: Callable[[Condition], bool | None] = lambda _: False
) -> str | None:
    """The first group that takes `value`, or whose condition the row `meets`. A doubt about one leaves no group."""
    for group in groups:
        is_met = meets(group.condition) if group.condition else False
        if is_met or group.takes(value):
            return group.name
        if is_met is None:
            break
    return None


def holds(condition: Condition, result: Callable[[Test], bool | None]) -> bool | None:
    """Combine the `result` of each test. It stops at the operand that settles it, so an early one guards a later."""
    if not isinstance(condition, Logic):
        return result(condition)
    if condition.connective == "is missing":
        return holds(condition.operands[0], result) is None
    if condition.connective == "not":
        inner = holds(condition.operands[0], result)
        return None if inner is None else not inner
    settling = condition.connective == "or"
    unsettled: bool | None = not settling
    for operand in condition.operands:
        inner = holds(operand, result)
        if inner is None:
            unsettled = None
        elif inner == settling:
            return settling
    return unsettled


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Logic):
        for operand in condition.operands:
            yield from tests_in(operand)
    else:
        yield condition


def columns_in(condition: Condition) -> list[str]:
    columns: list[str] = []
    for test in tests_in(condition):
        columns += [test.column, test.other] if isinstance(test, ColumnPair) else [test.column]
        columns += test.per if isinstance(test, Top) else ()
    return list(dict.fromkeys(columns))


def values_named_by(test: Test) -> tuple[Value, ...]:
    match test:
        case OneOf(values=values, levels=levels):
            return levels or values
        case InGroups(groups=groups):
            return tuple(value for group in groups for part in group.tests or () for value in values_named_by(part))
    return ()


def one_of(column: str, texts: Sequence[str]) -> str:
    """The test for these values, as a spec would write it."""
    listed = ", ".join(map(quoted, texts))
    return f"{backticked(column)} " + (f"in {{ {listed} }}" if len(texts) > 1 else f"== {listed}")

"""Arithmetic over sums of cells, and the one function that computes it."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, Literal, Protocol, TypeVar

Scope = tuple[tuple[str, str], ...]
"""Some of the people: (dimension, value) pairs, sorted. A dimension is an attribute, a column or `BIN`."""

EVERYONE: Scope = ()
BIN = "score bin`"  # No spec can write a name that holds a backtick.

Need = Literal["outcome", "decision", "score", "continuous outcome", "reference"]
Quantity = Literal[
    "mass",
    "score",
    "squared_score",
    "above_median",  # mass whose score is above the median of everyone
    "ordered_pairs",  # (positive, negative) pairs in which the positive scores higher; a tie is half
    "error",  # score minus continuous outcome
    "absolute_error",
    "squared_error",
]

ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class Expression:
    __slots__ = ()

    def __add__(self, other: Expression | int) -> Expression:
        return Operation("+", self, _lift(other))

    def __sub__(self, other: Expression | int) -> Expression:
        return Operation("-", self, _lift(other))

    def __mul__(self, other: Expression | int) -> Expression:
        return Operation("*", self, _lift(other))

    def __truediv__(self, other: Expression | int) -> Expression:
        return Operation("/", self, _lift(other))


def _lift(value: Expression | int) -> Expression:
    return value if isinstance(value, Expression) else Number(Fraction(value))


@dataclass(frozen=True)
class Number(Expression):
    value: Fraction


@dataclass(frozen=True)
class Total(Expression):
    """A quantity summed over the cells that have this outcome and this decision; `None` takes both."""

    quantity: Quantity = "mass"
    outcome: bool | None = None
    decision: bool | None = None


@dataclass(frozen=True)
class Operation(Expression):
    symbol: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Apply(Expression):
    function: Literal["abs", "sqrt", "sum_over_bins", "in_reference"]
    operand: Expression


@dataclass(frozen=True)
class Named(Expression):
    """A metric, built in or the user's own."""

    name: str
    operand: Expression


@dataclass(frozen=True)
class Pick(Expression):
    """`fpr[race = Black]`."""

    scope: Scope
    operand: Expression


T = TypeVar("T")


class Table(Protocol[T]):
    """Cells in some kind of number: exact fractions, solver terms, algebraic symbols or arrays of resamples.

    A table that also has `metric(named, scope)` is asked for each named metric, so that it can remember them.
    """

    def number(self, value: Fraction) -> T: ...

    def total(self, total: Total, scope: Scope) -> T: ...

    def bins(self) -> Iterable[str]: ...

    def sqrt(self, value: T) -> T: ...

    def reference(self, scope: Scope) -> Scope: ...


def compute(expression: Expression, table: Table[T], scope: Scope) -> T:
    """The value of `expression` among the people in `scope`."""
    match expression:
        case Total():
            return table.total(expression, scope)
        case Operation(symbol, left, right):
            result: T = ARITHMETIC[symbol](compute(left, table, scope), compute(right, table, scope))
            return result
        case Named(_, operand):
            remembered = getattr(table, "metric", None)
            return remembered(expression, scope) if remembered else compute(operand, table, scope)
        case Number(value):
            return table.number(value)
        case Pick(picked, operand):
            return compute(operand, table, narrowed(scope, picked))
        case Apply("abs", operand):
            return abs(compute(operand, table, scope))  # type: ignore[arg-type]
        case Apply("sqrt", operand):
            return table.sqrt(compute(operand, table, scope))
        case Apply("in_reference", operand):
            return compute(operand, table, table.reference(scope))
        case Apply("sum_over_bins", operand) if BIN in dict(scope):
            return compute(operand, table, scope)
        case Apply("sum_over_bins", operand):
            parts = (compute(operand, table, narrowed(scope, [(BIN, name)])) for name in table.bins())
            return reduce(ARITHMETIC["+"], parts)
    raise TypeError(expression)


def narrowed(scope: Scope, picked: Iterable[tuple[str, str]]) -> Scope:
    """`scope` with the picked values in place of its own."""
    return tuple(sorted({**dict(scope), **dict(picked)}.items()))


def walk(expression: Expression) -> Iterator[Expression]:
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        if isinstance(part, Operation):
            pending += (part.right, part.left)
        elif isinstance(part, Apply | Named | Pick):
            pending.append(part.operand)


def denominators(expression: Expression) -> set[Expression]:
    divisors = (part.right for part in walk(expression) if isinstance(part, Operation) and part.symbol == "/")
    return {each for each in divisors if not isinstance(each, Number)}


def named_metrics(expression: Expression) -> list[Named]:
    """The metrics that `expression` names itself, without those that they are made of."""
    match expression:
        case Named():
            return [expression]
        case Operation(_, left, right):
            return named_metrics(left) + named_metrics(right)
        case Apply(_, operand) | Pick(_, operand):
            return named_metrics(operand)
    return []


def scopes_read(expression: Expression, scope: Scope) -> list[Scope]:
    """Whose cells `expression` reads when it is computed for `scope`."""
    match expression:
        case Total():
            return [scope]
        case Pick(picked, operand):
            return scopes_read(operand, narrowed(scope, picked))
        case Operation(_, left, right):
            return list(dict.fromkeys(scopes_read(left, scope) + scopes_read(right, scope)))
        case Apply(_, operand) | Named(_, operand):
            return scopes_read(operand, scope)
    return []


def needs(expression: Expression) -> frozenset[Need]:
    """What a spec must declare before it can use `expression`."""
    found: set[Need] = set()
    for part in walk(expression):
        if isinstance(part, Total):
            if part.outcome is not None or part.quantity == "ordered_pairs":
                found.add("outcome")
            if part.decision is not None:
                found.add("decision")
            if part.quantity != "mass":
                found.add("score")
            if part.quantity.endswith("error"):
                found.add("continuous outcome")
        elif isinstance(part, Apply) and part.function == "in_reference":
            found.add("reference")
    return frozenset(found)


def needs_data(expression: Expression) -> bool:
    """Whether `expression` reads more than a mass and a score total from each cell."""
    return any(isinstance(part, Total) and part.quantity not in ("mass", "score") for part in walk(expression))


def degree(expression: Expression) -> int | None:
    """The power of the population's size in `expression`: 0 for a rate, 1 for a count, `None` for a mixture."""
    match expression:
        case Total():
            return 1
        case Apply(_, operand) | Named(_, operand) | Pick(_, operand):
            return degree(operand)
        case Operation("+" | "-", left, Number(0)) | Operation("+" | "-", Number(0), left):
            return degree(left)
        case Operation(symbol, left, right):
            first, second = degree(left), degree(right)
            if first is None or second is None:
                return None
            return {"*": first + second, "/": first - second}.get(symbol, first if first == second else None)
    return 0

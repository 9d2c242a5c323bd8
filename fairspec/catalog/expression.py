"""Arithmetic over sums of cells, and the one way to compute it."""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import Any, Generic, Literal, TypeVar

from fairspec.catalog.events import ANYONE, BIN, DECISION, OUTCOME, Event, Scope, narrowed

Need = Literal["outcome", "decision", "score", "continuous outcome", "reference", "rank"]
Amount = int | Fraction

Quantity = Literal[
    "mass",
    "score",
    "squared_score",
    "above_median",  # mass whose score is above the median of everyone
    "ordered_pairs",  # (positive, negative) pairs in which the positive scores higher; a tie is half
    "error",  # score minus continuous outcome
    "absolute_error",
    "squared_error",
    "truth",  # a continuous outcome
    "squared_truth",
    "loss_if_yes",  # minus the logarithm of the score
    "loss_if_no",  # and of 1 minus the score
    "exposure",  # 1 / log2(1 + rank)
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
    """A quantity summed over the people in an event."""

    quantity: Quantity = "mass"
    event: Event = ANYONE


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


class Calculator(ABC, Generic[T]):
    """Computes formulas in one kind of number: exact fractions, linear forms or algebraic symbols."""

    @abstractmethod
    def number(self, value: Fraction) -> T: ...

    @abstractmethod
    def total(self, total: Total, scope: Scope) -> T: ...

    def operate(self, symbol: str, left: T, right: T) -> T:
        result: T = ARITHMETIC[symbol](left, right)
        return result

    def absolute(self, value: T) -> T:
        return abs(value)  # type: ignore[arg-type]

    def metric(self, metric: Named, scope: Scope) -> T:
        return self.compute(metric.operand, scope)

    def sqrt(self, value: T) -> T:
        raise NotImplementedError

    def bins(self) -> Iterable[str]:
        raise NotImplementedError

    def reference(self, scope: Scope) -> Scope:
        raise NotImplementedError

    def compute(self, expression: Expression, scope: Scope) -> T:
        """The value of `expression` among the people in `scope`."""
        match expression:
            case Total():
                return self.total(expression, scope)
            case Operation(symbol, left, right):
                return self.operate(symbol, self.compute(left, scope), self.compute(right, scope))
            case Named():
                return self.metric(expression, scope)
            case Number(value):
                return self.number(value)
            case Pick(picked, operand):
                return self.compute(operand, narrowed(scope, picked))
            case Apply("abs", operand):
                return self.absolute(self.compute(operand, scope))
            case Apply("sqrt", operand):
                return self.sqrt(self.compute(operand, scope))
            case Apply("in_reference", operand):
                return self.compute(operand, self.reference(scope))
            case Apply("sum_over_bins", operand) if BIN in dict(scope):
                return self.compute(operand, scope)
            case Apply("sum_over_bins", operand):
                parts = (self.compute(operand, narrowed(scope, [(BIN, name)])) for name in self.bins())
                return reduce(partial(self.operate, "+"), parts)
        raise TypeError(expression)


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


def unnamed(expression: Expression) -> Expression:
    """The formula behind a metric's name."""
    while isinstance(expression, Named):
        expression = expression.operand
    return expression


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
            if part.event.get(OUTCOME) or part.quantity == "ordered_pairs":
                found.add("outcome")
            if part.event.get(DECISION):
                found.add("decision")
            if part.quantity != "mass":
                found.add("rank" if part.quantity == "exposure" else "score")
            if part.quantity.endswith(("error", "truth")):
                found.add("continuous outcome")
        elif isinstance(part, Apply) and part.function == "in_reference":
            found.add("reference")
    return frozenset(found)


def names_outcome(expression: Expression) -> bool:
    return not needs(expression).isdisjoint(("outcome", "continuous outcome"))


def picked_by(expression: Expression) -> tuple[str, ...]:
    """The dimensions of which `expression` picks a value, as `fpr[race = Black]` does of `race`."""
    return tuple(dict.fromkeys(name for scope in scopes_read(expression, ()) for name, _ in scope))


def totals_in(expression: Expression) -> list[Total]:
    return [part for part in walk(expression) if isinstance(part, Total)]


def needs_data(expression: Expression) -> bool:
    """Whether `expression` reads more than a mass and a score total from each cell."""
    return any(total.quantity not in ("mass", "score") for total in totals_in(expression))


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

"""The nodes of the graph for each row, and their equations: those that the spec states, and those that are fitted."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairspec.catalog.expression import Expression
from fairspec.causal.intervention import indicator, work_out
from fairspec.data.people import People
from fairspec.data.variables import UnusableColumnError
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.columns import computed, nodes_in, variable_in
from fairspec.model.spec import Equation, NodeValue, Spec
from fairspec.model.values import Value, value_of
from fairspec.table.ranks import Floats

Values: TypeAlias = "Floats | pd.Categorical[Any]"

MOST_TERMS = 500


class NotIdentifiedError(Exception):
    """The spec and the data do not determine the counterfactuals. The message is one line, and says why."""


class NodeValues(dict[str, Values]):
    """Values by node, or by attribute where two share a node. Each is worked out when it is first needed."""

    def __init__(self, find: Callable[[str], Values]) -> None:
        self._find = find

    def __missing__(self, node: str) -> Values:
        self[node] = self._find(node)
        return self[node]

    def among(self, rows: Any) -> NodeValues:
        return NodeValues(lambda node: self[node][rows])

    def numbers(self, node: str) -> Floats:
        values = self[node]
        if isinstance(values, pd.Categorical):
            raise NotIdentifiedError(f"`{node}` holds categories, where an equation needs a number")
        return values

    def term(self, part: NodeValue) -> Floats:
        if part.group is None:
            return self.numbers(part.node)
        name, group = indicator(part)
        values, wanted = self[name], value_of(group)
        if isinstance(values, pd.Categorical):
            return _by_level(values, lambda level: level == wanted)
        number = wanted.truth if wanted.number is None else wanted.number
        is_wanted = False if number is None else values == float(number)
        return np.where(np.isnan(values), np.nan, is_wanted)


def _by_level(values: pd.Categorical[Any], result: Callable[[Value], float]) -> Floats:
    results = np.array([*(result(value_of(str(each))) for each in values.categories), np.nan], dtype=float)
    return results.take(values.codes)


def observed(spec: Spec, people: People, node: str) -> Values:
    if node in people.groups:
        return people.groups[node]
    if node in people.values:
        return people.values[node]
    name = spec.column_behind(node)
    if name not in people.columns:
        raise NotIdentifiedError(f"the data has no column `{name}`")
    try:
        variable = variable_in(spec, name, people.columns[name])
    except UnusableColumnError as error:
        raise NotIdentifiedError(str(error)) from None
    if variable.numeric:
        return variable.values
    return pd.Categorical.from_codes(np.nan_to_num(variable.values, nan=-1).astype(int), pd.Index(variable.labels))


def right_side(equation: Equation, world: NodeValues, standing_in: Collection[str] = (), stand_in: float = 1) -> Floats:
    """NaN where it divides by zero."""

    def term(part: NodeValue) -> Floats:
        return np.array(float(stand_in)) if part.node in standing_in else world.term(part)

    with np.errstate(all="ignore"):
        return _finite(computed(equation.expression, term))


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


def recoveries(equations: Iterable[Equation], unknown: Collection[str]) -> dict[str, Equation]:
    """For each unknown that can be worked out, in an order that works, the equation to use."""
    found: dict[str, Equation] = {}
    pending = [(each, (nodes_in(each.expression) | {each.node}).intersection(unknown)) for each in equations]
    while True:
        count = len(found)
        for equation, nodes in pending:
            if len(left := nodes - found.keys()) == 1:
                (node,) = left
                if node == equation.node or _is_linear(equation.expression, node):
                    found[node] = equation
        if len(found) == count:
            return found


def recovered(node: str, equation: Equation, world: NodeValues) -> Floats:
    """NaN in rows where the equation does not depend on `node`."""
    if node == equation.node:
        return right_side(equation, world)
    at_zero, at_one = (right_side(equation, world, [node], value) for value in (0, 1))
    with np.errstate(all="ignore"):
        return _finite((world.numbers(equation.node) - at_zero) / (at_one - at_zero))


def _is_linear(expression: Expression, node: str) -> bool:
    """By its degree in `node`, where anything that is not a polynomial counts as 2 or more."""

    def leaf(part: NodeValue | Fraction) -> int:
        if not isinstance(part, NodeValue) or part.node != node:
            return 0
        return 1 if part.group is None else 2

    def degree(symbol: str, left: int, right: int = 0) -> int:
        return {"*": left + right, "/": left + 2 * right, "abs": 2 * left}.get(symbol, max(left, right))

    return work_out(expression, leaf, degree) == 1


class _Reliance(NamedTuple):
    hidden: bool
    changing: bool
    tangled: bool


def is_separable(expression: Expression, hidden: Collection[str], changing: Collection[str]) -> bool:
    """Whether what `changing` does to the expression is the same, whatever the `hidden` nodes are."""

    def leaf(part: NodeValue | Fraction) -> _Reliance:
        node = part.node if isinstance(part, NodeValue) else None
        return _Reliance(node in hidden, node in changing, False)

    def combined(symbol: str, left: _Reliance, right: _Reliance | None = None) -> _Reliance:
        right = right or left
        crossed = (left.hidden and right.changing) or (left.changing and right.hidden)
        tangled = (crossed and symbol not in "+-") or (symbol == "/" and right.hidden and right.changing)
        return _Reliance(
            left.hidden or right.hidden, left.changing or right.changing, left.tangled or right.tangled or tangled
        )

    return not work_out(expression, leaf, combined).tangled


class LinearFit:
    """An equation for a node that has none: linear in its parents, plus noise, by weighted least squares.

    It has a slope for each parent that is a number, and an offset for each level of one that is a category.
    """

    def __init__(self, node: str, parents: Sequence[str], changing: Collection[str], world: NodeValues, weight: Floats):
        self.node, self.parents = node, parents
        complete = weight > 0
        for name in (node, *parents):
            complete &= ~pd.isna(world[name])
        self.rows = int(complete.sum())
        if not complete.all():
            world, weight = world.among(complete), weight[complete]
        terms: list[tuple[str, int | None]] = []
        levels: dict[str, dict[int, Value]] = {}
        for name in parents:
            values = world[name]
            if isinstance(values, pd.Categorical):
                codes = np.flatnonzero(np.bincount(values.codes)).tolist()
                levels[name] = {code: value_of(str(values.categories[code])) for code in codes}
                terms += [(name, code) for code in codes[1:]]  # The first level is the base.
            else:
                terms.append((name, None))
        if len(terms) > MOST_TERMS:
            raise NotIdentifiedError(f"the parents of `{node}` have more than {MOST_TERMS} levels, too many to fit")
        if self.rows <= len(terms) + 1:
            raise NotIdentifiedError(f"too few rows have `{node}` and all its parents to fit its equation")
        means, covariance = _moments([*terms, (node, None)], world, weight)
        slopes = self._solved(covariance, np.array([name in changing for name, _ in terms], dtype=bool), changing)
        self.explained = float(slopes @ covariance[:-1, -1] / covariance[-1, -1]) if covariance[-1, -1] else 1.0
        self._constant = float(means[-1] - slopes @ means[:-1])
        found = dict(zip(terms, slopes.tolist(), strict=True))
        self._slopes = {name: found[name, None] for name in parents if name not in levels}
        self._offsets = {
            name: {level: found.get((name, code), 0.0) for code, level in levels[name].items()} for name in levels
        }

    def _solved(self, covariance: Floats, is_changing: np.ndarray, changing: Collection[str]) -> Floats:
        spread = np.sqrt(np.diag(covariance)[:-1])
        spread[spread == 0] = 1
        correlation = covariance[:-1, :-1] / np.outer(spread, spread)
        steady = correlation[np.ix_(~is_changing, ~is_changing)]
        if _rank(correlation) < _rank(steady) + is_changing.sum():
            names = code_listing(name for name in self.parents if name in changing)
            raise NotIdentifiedError(
                f"the data cannot tell the effect of {names} on `{self.node}` from its other causes"
            )
        inverse = np.linalg.pinv(correlation, 1e-12, hermitian=True)
        return np.asarray(inverse @ (covariance[:-1, -1] / spread) / spread, dtype=float)

    def term(self, parent: str, world: NodeValues) -> Floats:
        """NaN for a missing value, or a level that the fit never saw."""
        values = world[parent]
        if parent in self._slopes:
            return world.numbers(parent) * float(self._slopes[parent])
        return _by_level(pd.Categorical(values), lambda level: self._offsets[parent].get(level, np.nan))

    def noise(self, world: NodeValues) -> Floats:
        return world.numbers(self.node) - self._constant - sum(self.term(parent, world) for parent in self.parents)


def _rank(matrix: Floats) -> int:
    return int((np.linalg.eigvalsh(matrix) > 1e-9).sum())


class _Block(NamedTuple):
    """The terms of one variable. Each row puts its `amount` in the column of its code, of which some are `kept`."""

    kept: list[int]
    amounts: Floats | float = 1.0
    codes: NDArray[np.int64] | int = 0


def _moments(terms: Sequence[tuple[str, int | None]], world: NodeValues, weight: Floats) -> tuple[Floats, Floats]:
    """Weighted means and covariances. A category is counted by its codes, never spread into a column for each level."""
    blocks, origins = [], []
    for name in dict.fromkeys(name for name, _ in terms):
        values, kept = world[name], [code or 0 for each, code in terms if each == name]
        if isinstance(values, pd.Categorical):
            blocks.append(_Block(kept, codes=values.codes.astype(np.int64)))
            origins += [0.0] * len(kept)
        else:
            # Measuring from the first row keeps large values, such as dates, from swamping their spread.
            blocks.append(_Block(kept, amounts=values - values[0]))
            origins += [values[0]] * len(kept)

    def products(left: _Block, right: _Block) -> Floats:
        amounts = weight * left.amounts * right.amounts
        height, width = int(np.max(left.codes)) + 1, int(np.max(right.codes)) + 1
        if height == width == 1:
            sums = np.array([[amounts.sum()]])
        else:
            sums = np.bincount(left.codes * width + right.codes, amounts, height * width).reshape(height, width)
        return np.asarray(sums[np.ix_(left.kept, right.kept)], dtype=float)

    means = np.concatenate([products(each, _Block([0]))[:, 0] for each in blocks]) / weight.sum()
    second = np.block([[products(left, right) for right in blocks] for left in blocks]) / weight.sum()
    return means + np.array(origins), second - np.outer(means, means)

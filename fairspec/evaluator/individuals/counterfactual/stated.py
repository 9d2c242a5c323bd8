"""The spec's own equations: which latents they determine, and when a latent does not matter."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fairspec.catalog.expression import Expression, walk
from fairspec.causal.intervention import work_out
from fairspec.evaluator.individuals.columns import Floats, computed
from fairspec.evaluator.individuals.counterfactual.nodes import World
from fairspec.model.spec import Equation, NodeValue


def nodes_in(expression: Expression) -> set[str]:
    return {part.node for part in walk(expression) if isinstance(part, NodeValue)}


def right_side(equation: Equation, world: World, standing_in: Collection[str] = (), stand_in: float = 1) -> Floats:
    """NaN where it divides by zero."""

    def term(part: NodeValue) -> Floats:
        return np.array(float(stand_in)) if part.node in standing_in else world.term(part)

    with np.errstate(all="ignore"):
        return finite(computed(equation.expression, term))


def finite(values: Floats) -> Floats:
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


def recovered(node: str, equation: Equation, world: World) -> Floats:
    """NaN in rows where the equation does not depend on `node`."""
    if node == equation.node:
        return right_side(equation, world)
    at_zero, at_one = (right_side(equation, world, [node], value) for value in (0, 1))
    with np.errstate(all="ignore"):
        return finite((world.numbers(equation.node) - at_zero) / (at_one - at_zero))


def _is_linear(expression: Expression, node: str) -> bool:
    def leaf(part: NodeValue | Fraction) -> int:
        return (1 if part.group is None else 2) if isinstance(part, NodeValue) and part.node == node else 0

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

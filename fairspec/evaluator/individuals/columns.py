"""The spec's conditions and equations, on whole columns."""

from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from fairspec.catalog.expression import COMPARISONS, Expression, walk
from fairspec.causal.intervention import arithmetic, work_out
from fairspec.data.tally import text_of
from fairspec.data.variables import Observations, of_numbers, of_texts
from fairspec.model.conditions import ColumnPair, Condition, Logic, Ordered
from fairspec.model.missing import missing_rule
from fairspec.model.spec import NodeValue, Spec
from fairspec.model.values import Value, value_of
from fairspec.table.ranks import Floats


def variable_in(spec: Spec, name: str, column: "pd.Series[Any]") -> Observations:
    """A frame's column is read as a file of it would be. Raises `UnusableColumnError`."""
    rule, stored = missing_rule(spec, name), getattr(column.dtype, "numpy_dtype", column.dtype)
    if stored == np.float64:
        return of_numbers(column.to_numpy(float, na_value=np.nan), rule)
    places, distinct = pd.factorize(column.astype("float32") if stored == np.float16 else column)
    number_type = stored if isinstance(stored, np.dtype) and stored.kind in "iuf" else None
    own = np.asarray(distinct, number_type)
    if own.dtype.kind in "iuf":
        # By way of its shortest decimal, so that a 32-bit 0.3 is 0.3.
        widened = (own.astype(str) if own.dtype.kind == "f" else own).astype(float)
        return of_numbers(np.append(widened, np.nan)[places], rule)
    return of_texts(name, places, list(map(text_of, distinct.tolist())), rule)


def by_value(column: "pd.Series[Any]", result: Callable[[Value | None], float | None]) -> Floats:
    """`result` for each row, worked out once for each distinct value. `None` becomes NaN."""
    codes, distinct = pd.factorize(column)
    return np.array([*(result(value_of(str(each))) for each in distinct), result(None)], dtype=float)[codes]


def holds_in(condition: Condition, column: Callable[[str], "pd.Series[Any]"]) -> Floats:
    """1 where it holds, 0 where it does not, and 0.5 where a value is missing: then `and` is least and `or` most."""
    match condition:
        case Logic(connective, operands):
            first, *others = (holds_in(each, column) for each in operands)
            if connective == "and":
                return reduce(np.minimum, others, first)
            if connective == "or":
                return reduce(np.maximum, others, first)
            return 1 - first if connective == "not" else np.array(first == 0.5, dtype=float)
        case ColumnPair(name, symbol, other):
            left, right = column(name), column(other)
            return np.where(left.isna() | right.isna(), 0.5, COMPARISONS[symbol](left, right))
        case Ordered(name, symbol, limit) if limit.number is not None and column(name).dtype.kind == "f":
            numbers = column(name).to_numpy(dtype=float, na_value=np.nan)
            return np.where(np.isnan(numbers), 0.5, COMPARISONS[symbol](numbers, float(limit.number)))
    return np.nan_to_num(by_value(column(condition.column), condition.test), nan=0.5)


def computed(expression: Expression, node_value: Callable[[NodeValue], Floats]) -> Any:
    """The right-hand side of an equation."""
    return work_out(
        expression, lambda part: float(part) if isinstance(part, Fraction) else node_value(part), arithmetic
    )


def nodes_in(expression: Expression) -> set[str]:
    return {part.node for part in walk(expression) if isinstance(part, NodeValue)}

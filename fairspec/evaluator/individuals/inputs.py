"""The inputs of a model, for prediction sensitivity: the values that each is tried at, and how they reveal groups."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from fairspec.diagnostics import DataError, Record, diagnose
from fairspec.table.ranks import Floats

Array = NDArray[Any]

STEPS = np.array([-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf])
"""In standard deviations, and cut off at the range of the data. A tree is flat under any small step."""
MOST_CATEGORIES = 200
MOST_CODES = 16

RIDGE = 1.0
"""Keeps the coefficients finite when an input gives the group away."""
ROWS_AT_ONCE = 20_000


class Trials(NamedTuple):
    """For each row: its own value, what is tried in its place, and 1 over each distance."""

    own: Array
    tried: Array
    closeness: Floats


def unfit(message: str, help: str = "") -> DataError:
    return DataError(diagnose("unfit-value", message, help=help))


class NumericInput(Record):
    kind: Literal["number"] = "number"
    name: str
    mean: FiniteFloat
    deviation: Annotated[FiniteFloat, Field(gt=0)]
    low: FiniteFloat
    high: FiniteFloat
    whole: bool
    has_gaps: bool
    codes: tuple[FiniteFloat, ...]
    """Where it takes only a few whole values, those. A model may know no others, so only they are tried."""

    @property
    def term_count(self) -> int:
        return 3

    @cached_property
    def steps(self) -> Floats:
        steps = STEPS * self.deviation
        return np.array(np.sign(steps) * np.ceil(np.abs(steps)) if self.whole else steps)

    def encode(self, values: Array) -> Array:
        return numbers_in(self.name, values)

    def trials(self, own: Array) -> Trials:
        column, gaps = own[:, None], np.isnan(own)
        if self.codes:
            tried = np.tile(self.codes, (len(own), 1))
        else:
            start = np.where(gaps[:, None], round(self.mean) if self.whole else self.mean, column)
            tried = (start + self.steps).clip(np.minimum(start, self.low), np.maximum(start, self.high))
        distance = np.abs(tried - column) / self.deviation
        distance[gaps] = 1
        # A step that the range cuts short still counts as the shortest whole one, or a jump would look endless.
        closeness = 1 / np.maximum(distance, 0.5)
        if self.has_gaps:
            tried = np.column_stack([tried, np.full(len(own), np.nan)])
            closeness = np.column_stack([closeness, np.ones(len(own))])
        return Trials(own, tried, closeness)

    def terms(self, values: Array) -> Floats:
        """What predicts a group: a line that may bend at the mean, and whether the value is missing."""
        gaps = np.isnan(values)
        standard = np.where(gaps, 0, (values - self.mean) / self.deviation)
        return np.column_stack([standard, np.abs(standard), gaps])

    def log_odds(self, values: Array, coefficients: Floats) -> Floats:
        standard = (values[..., None] - self.mean) / self.deviation
        line = standard * coefficients[0] + np.abs(standard) * coefficients[1]
        odds: Floats = np.where(np.isnan(standard), coefficients[2], line)
        return odds

    def decode(self, values: Array, original: Array) -> Array:
        is_integer = original.dtype.kind in "iu" and self.whole and not self.has_gaps
        return values.astype(np.int64) if is_integer else values


class CategoricalInput(Record):
    """`None` among the `levels` is a missing value. A value that is not among them has a negative code."""

    kind: Literal["category"] = "category"
    name: str
    levels: Annotated[tuple[bool | int | FiniteFloat | str | None, ...], Field(min_length=1)]
    pandas_category: bool
    ordered: bool = False

    @property
    def term_count(self) -> int:
        return len(self.levels)

    @cached_property
    def codes(self) -> dict[object, int]:
        return {level: code for code, level in enumerate(self.levels)}

    @cached_property
    def values(self) -> Array:
        return _array([np.nan if level is None else level for level in self.levels])

    def encode(self, values: Array) -> Array:
        """A value that was never seen gets -1 for the first row, -2 for the second, and so on."""
        if self.values.dtype.kind in "if":
            values = numbers_in(self.name, values)
        known, plain = self.codes, np.where(pd.isna(values), np.array(None), values).tolist()
        return np.array([known.get(value, -1 - row) for row, value in enumerate(plain)], dtype=np.int64)

    def trials(self, own: Array) -> Trials:
        tried = np.broadcast_to(np.arange(len(self.levels)), (len(own), len(self.levels)))
        return Trials(own, tried, np.ones(tried.shape))

    def terms(self, values: Array) -> Floats:
        return np.equal.outer(values, np.arange(len(self.levels))).astype(float)

    def log_odds(self, values: Array, coefficients: Floats) -> Floats:
        return np.where(values[..., None] < 0, 0, coefficients[np.maximum(values, 0)])

    def decode(self, values: Array, original: Array) -> "Array | pd.Categorical[Any]":
        pool = self.values if values.min() >= 0 else _array([*self.values.tolist(), *original[::-1].tolist()])
        if not self.pandas_category:
            return pool[values]
        unseen = pd.unique(pool[values[values < 0]]).tolist()
        categories = [level for level in (*self.levels, *unseen) if not pd.isna(level)]
        return pd.Categorical(pool[values], categories=categories, ordered=self.ordered)


Input = Annotated[NumericInput | CategoricalInput, Field(discriminator="kind")]


def describe(name: str, column: "pd.Series[Any]", weight: Floats) -> NumericInput | CategoricalInput:
    """Text, a pandas category, and a number with at most two values are categories.

    This goes by how the column is stored, and not by what it means, since the model is called with the same types.
    """
    has_gaps, dtype = bool(column.isna().any()), column.dtype
    is_numeric = pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")
    if is_numeric and column.nunique() > 2:
        values = numbers_in(name, column.to_numpy())
        present = ~np.isnan(values)
        values, weight = values[present], weight[present]
        mean, distinct = np.average(values, weights=weight), np.unique(values)
        whole = bool((distinct == np.round(distinct)).all())
        return NumericInput(
            name=name,
            mean=mean,
            deviation=np.sqrt(np.average((values - mean) ** 2, weights=weight)),
            low=values.min(),
            high=values.max(),
            whole=whole,
            codes=distinct.tolist() if whole and len(distinct) <= MOST_CODES else (),
            has_gaps=has_gaps,
        )
    is_category = isinstance(dtype, pd.CategoricalDtype)
    found = column.cat.categories if is_category else pd.Index(column.dropna().unique()).sort_values(key=_as_text)
    levels = [level.item() if isinstance(level, np.generic) else level for level in found.tolist()]
    advice = "give the model this input as a number, or as fewer categories"
    if not all(isinstance(level, bool | int | float | str) for level in levels):
        raise unfit(f"input `{name}` holds neither numbers nor text", advice)
    if len(levels) > MOST_CATEGORIES:
        raise unfit(f"input `{name}` has {len(levels):,} categories, and at most {MOST_CATEGORIES} are tried", advice)
    return CategoricalInput(
        name=name,
        levels=(*levels, None) if has_gaps else tuple(levels),
        pandas_category=is_category,
        ordered=is_category and bool(column.cat.ordered),
    )


def _as_text(index: "pd.Index[Any]") -> "pd.Index[Any]":
    return index.astype(str)


def _array(values: Sequence[object]) -> Array:
    """Numbers as numbers and yes-or-no as such, without numpy's turning a mixture into text."""
    kinds = {type(value) for value in values}
    return np.array(values, dtype=None if kinds <= {int, float} or kinds == {bool} else object)


def numbers_in(name: str, values: Array) -> Floats:
    try:
        numbers = (np.where(pd.isna(values), np.nan, values) if values.dtype == object else values).astype(float)
    except (TypeError, ValueError):
        raise unfit(f"`{name}` holds a value that is not a number") from None
    if np.isinf(numbers).any():
        raise unfit(f"`{name}` holds an infinite value")
    return numbers


class GroupModel(Record):
    """Predicts a protected attribute from the inputs: logistic, each group against the rest.

    `coefficients` has, for each input, a row for each of its terms and a column for each group.

    Of two groups only one is predicted, since the other's gradient is the same. `own_inputs` are the inputs that hold
    the attribute itself. They stay out of the fit, where they would hide every proxy.
    """

    attribute: str
    own_inputs: tuple[str, ...]
    usual_log_odds: tuple[FiniteFloat, ...]
    """Of each group, among everyone."""
    intercepts: Annotated[tuple[FiniteFloat, ...], Field(min_length=1)]
    coefficients: tuple[tuple[tuple[FiniteFloat, ...], ...], ...]

    @cached_property
    def blocks(self) -> list[Floats]:
        return [np.array(block) for block in self.coefficients]


def logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_groups(
    attribute: str,
    own_inputs: Sequence[str],
    inputs: Sequence[NumericInput | CategoricalInput],
    encoded: Sequence[Array],
    group: Array,
    weight: Floats,
) -> GroupModel:
    """`group` numbers each row's group from 0, and is negative where it is missing."""
    known = np.flatnonzero(group >= 0)
    found = np.unique(group[known])
    targets = found[1:] if len(found) == 2 else found
    # The ridge must not outweigh the data when weights are shares, and not counts.
    weight = weight / min(1, weight[known].mean())
    edges = np.cumsum([1, *(each.term_count for each in inputs)])
    ridge = np.diag([1e-9, *[RIDGE] * (edges[-1] - 1)])
    fitted = np.zeros((edges[-1], len(targets)))

    def terms(rows: Array) -> Floats:
        blocks = [np.ones((len(rows), 1))]
        for each, own in zip(inputs, encoded, strict=True):
            block = each.terms(own[rows])
            blocks.append(np.zeros_like(block) if each.name in own_inputs else block)
        return np.hstack(blocks)

    for _ in range(100):
        slope, curvature = -ridge @ fitted, np.stack([ridge] * len(targets))
        for start in range(0, len(known), ROWS_AT_ONCE):
            rows = known[start : start + ROWS_AT_ONCE]
            design, weights = terms(rows), weight[rows, None]
            predicted = logistic(design @ fitted)
            slope += design.T @ (weights * (np.equal.outer(group[rows], targets) - predicted))
            for target, spread in enumerate((weights * predicted * (1 - predicted)).T):
                curvature[target] += (design.T * spread) @ design
        step = np.linalg.solve(curvature, slope.T[..., None])[..., 0].T
        # Newton's method overshoots where the groups barely overlap, so long steps are shortened.
        fitted += step / np.maximum(1, np.abs(step).max(axis=0) / 4)
        if np.abs(step).max() < 1e-4:
            break
    sizes = np.bincount(group[known], weight[known])
    return GroupModel(
        attribute=attribute,
        own_inputs=tuple(own_inputs),
        usual_log_odds=np.log(sizes[targets] / (sizes.sum() - sizes[targets])).tolist(),
        intercepts=fitted[0].tolist(),
        coefficients=tuple(block.tolist() for block in np.split(fitted, edges[:-1])[1:]),
    )

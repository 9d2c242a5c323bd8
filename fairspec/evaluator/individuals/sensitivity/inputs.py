"""The two kinds of input, and the other values at which each is tried."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat

from fairspec.diagnostics import DataError, Record, diagnose

Floats = NDArray[np.float64]
Array = NDArray[Any]

STEPS = np.array([-np.inf, -1.5, -0.5, 0.5, 1.5, np.inf])
"""In standard deviations, and cut off at the range of the data. A tree is flat under any small step."""
MOST_CATEGORIES = 200
MOST_CODES = 16


class Trials(NamedTuple):
    """For each row: its own value, what is tried in its place, and 1 over each distance."""

    own: Array
    tried: Array
    closeness: Floats


def unfit(message: str, help: str = "") -> DataError:
    return DataError(diagnose("unfit-value", message, help=help))


class Number(Record):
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
            tried = np.minimum(
                np.maximum(start + self.steps, np.minimum(start, self.low)), np.maximum(start, self.high)
            )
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


class Category(Record):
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


Input = Annotated[Number | Category, Field(discriminator="kind")]


def describe(name: str, column: "pd.Series[Any]", weight: Floats) -> Number | Category:
    """Text, a pandas category, and a number with at most two values are categories."""
    has_gaps, dtype = bool(column.isna().any()), column.dtype
    is_numeric = pd.api.types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")
    if is_numeric and column.nunique() > 2:
        values = numbers_in(name, column.to_numpy())
        present = ~np.isnan(values)
        values, weight = values[present], weight[present]
        mean, distinct = np.average(values, weights=weight), np.unique(values)
        whole = bool((distinct == np.round(distinct)).all())
        return Number(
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
    return Category(
        name=name,
        levels=(*levels, *[None] * has_gaps),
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

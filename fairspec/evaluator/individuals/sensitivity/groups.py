"""The model that predicts a protected attribute from the inputs: logistic, each group against the rest."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from fairspec.diagnostics import Record
from fairspec.evaluator.individuals.sensitivity.inputs import Array, Category, Floats, Number

RIDGE = 1.0
"""Keeps the coefficients finite when an input gives the group away."""
ROWS_AT_ONCE = 20_000


class GroupModel(Record):
    """`coefficients` has, for each input, a row for each of its terms and a column for each group.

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


def chance(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit_groups(
    attribute: str,
    own_inputs: Sequence[str],
    inputs: Sequence[Number | Category],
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
        blocks = (
            each.terms(own[rows]) * (each.name not in own_inputs) for each, own in zip(inputs, encoded, strict=True)
        )
        return np.column_stack([np.ones(len(rows)), *blocks])

    for _ in range(100):
        slope, curvature = -ridge @ fitted, np.stack([ridge] * len(targets))
        for start in range(0, len(known), ROWS_AT_ONCE):
            rows = known[start : start + ROWS_AT_ONCE]
            design, weights = terms(rows), weight[rows, None]
            predicted = chance(design @ fitted)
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

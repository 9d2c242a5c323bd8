"""Whether two variables are related once others are held fixed.

This is the generalised covariance measure (Shah and Peters, 2020): regress both on the others, and test whether
what is left is correlated. Its bias is the product of the two regressions' errors, so it survives a rough fit.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairspec.data.sample import Sample
from fairspec.data.variables import Floats, Variable
from fairspec.evaluator.adjustment import (
    LEAST_PEOPLE,
    MOST_LEVELS,
    UntestableError,
    crossed,
    indicators,
    mid_ranks,
    unexplained,
    whitened,
)


class Dependence(NamedTuple):
    """`strength` is the largest partial correlation, and `covariance` the same in units of the whole spreads."""

    p_value: float
    strength: float
    covariance: float
    incomplete: float
    """The share of people who lack one of the values."""


def dependence(sample: Sample, first: str, second: str, given: Sequence[str]) -> Dependence:
    variables = [sample.variables[node] for node in (first, second, *given)]
    complete = ~np.any([np.isnan(each.values) for each in variables], axis=0)
    total = sample.weights[complete].sum()
    weights, variances = sample.weights[complete] / total, sample.variances[complete] / total / total
    if not complete.any() or (people := 1 / variances.sum()) < LEAST_PEOPLE - 1e-6:
        raise UntestableError("too few rows have all the values")
    one, other, *held = (Variable(each.values[complete], each.numeric) for each in variables)

    left, right = _contrasts(one, weights), _contrasts(other, weights)
    residuals, leverage = unexplained(np.hstack([left, right]), [one, other], held, weights, variances)
    left, right = residuals[:, : left.shape[1]], residuals[:, left.shape[1] :]
    covariance = left.T @ (right * weights[:, None])
    left, right = whitened(left, weights), whitened(right, weights)
    if not left.size or not right.size:
        raise UntestableError("one of them does not vary" + (" once the others are fixed" if given else ""))

    products = crossed(left, right)
    correlations = weights @ products
    inflated = variances / np.maximum(1 - leverage, 0.05)
    robust = correlations @ np.linalg.pinv(products.T @ (products * inflated[:, None]), hermitian=True) @ correlations
    # The robust statistic overstates when rare values never meet, and the plain one when spreads are uneven.
    plain = correlations @ correlations * people
    return Dependence(
        p_value=chi_squared_tail(float(min(robust, plain)), len(correlations)),
        strength=float(np.linalg.norm(correlations.reshape(left.shape[1], -1), 2)),
        covariance=float(np.linalg.norm(covariance, 2)),
        incomplete=float(sample.weights[~complete].sum() / sample.weights.sum()),
    )


def chi_squared_tail(statistic: float, freedom: int) -> float:
    """The finite series for whole degrees of freedom (Abramowitz and Stegun, 26.4.4 and 26.4.5)."""
    half = max(statistic / 2, 1e-300)
    powers = (step + freedom % 2 / 2 for step in range(freedom // 2))
    series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(1.0, series + freedom % 2 * math.erfc(math.sqrt(half)))


def _contrasts(variable: Variable, weights: Floats) -> Floats:
    """A number's trend and bend, or a category's indicators; uncorrelated, and each with a variance of 1."""
    if variable.numeric:
        ranks = mid_ranks(variable.values, weights)
        terms = np.column_stack([ranks, ranks**2])
    else:
        terms = indicators(variable.values, weights, MOST_LEVELS)
    return whitened(terms - weights @ terms, weights)

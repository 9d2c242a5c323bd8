"""Whether two variables are related once others are held fixed.

This is the generalised covariance measure (Shah and Peters, 2020): regress both on the others, and test whether
what is left is correlated. Its bias is the product of the two regressions' errors, so it survives a rough fit.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairspec.data.sample import Sample
from fairspec.data.variables import FEW_VALUES, Observations
from fairspec.table.ranks import Floats

LEAST_PEOPLE = 30
MOST_LEVELS = 12
"""Categories of a tested variable that are told apart. The rarest are pooled."""

MOST_TERMS = 250
PEOPLE_PER_TERM = 4
MOST_PIECES = 24
LEAST_NEIGHBOURS = 3

_NOTABLE, _LEAST_MISFIT = 0.05, 2.0
"""A dependence with this p-value is not believed if the fits of both ends are poor by this many standard errors."""

Codes = NDArray[np.intp]


class UntestableError(Exception):
    """The message says why."""


class Dependence(NamedTuple):
    """`strength` is the largest partial correlation, and `covariance` the same in units of the whole spreads."""

    p_value: float
    strength: float
    covariance: float
    incomplete: float
    """The share of people who lack one of the values."""


def dependence(sample: Sample, first: str, second: str, given: Sequence[str]) -> Dependence:
    variables = [_as_tested(sample.variables[node]) for node in (first, second, *given)]
    complete = ~np.any([np.isnan(each.values) for each in variables], axis=0)
    total = sample.weights[complete].sum()
    weights, variances = sample.weights[complete] / total, sample.variances[complete] / total / total
    people = 1 / variances.sum() if complete.any() else 0
    if people < LEAST_PEOPLE - 1e-6:
        raise UntestableError("too few rows have all the values")
    one, other, *held = (Observations(each.values[complete], each.numeric) for each in variables)

    left, right = _contrasts(one, weights), _contrasts(other, weights)
    residuals, leverage, misfit = _residuals(np.hstack([left, right]), [one, other], held, weights, variances)
    left, right = np.split(residuals, [split := left.shape[1]], axis=1)
    covariance = left.T @ (right * weights[:, None])
    left, right = _whitened(left, weights), _whitened(right, weights)
    if not left.size or not right.size:
        raise UntestableError("one of them does not vary" + (" once the others are fixed" if given else ""))

    products = _crossed(left, right)
    correlations = weights @ products
    inflated = variances / np.maximum(1 - leverage, 0.05)
    robust = correlations @ np.linalg.pinv(products.T @ (products * inflated[:, None]), hermitian=True) @ correlations
    # The robust statistic overstates when rare values never meet, and the plain one when spreads are uneven.
    plain = correlations @ correlations * people
    p_value = chi_squared_tail(float(min(robust, plain)), len(correlations))
    if p_value < _NOTABLE and misfit and min(each.max() for each in np.split(misfit(), [split])) > _LEAST_MISFIT:
        raise UntestableError("the others act on both together, in a way that the fit does not follow")
    return Dependence(
        p_value=p_value,
        strength=float(np.linalg.norm(correlations.reshape(left.shape[1], -1), 2)),
        covariance=float(np.linalg.norm(covariance, 2)),
        incomplete=float(sample.weights[~complete].sum() / sample.weights.sum()),
    )


def _misfit(targets: Floats, curves: Floats, ranks: list[Floats], strata: Codes, weights: Floats) -> Floats:
    """For each target, in standard errors: how alike neighbours are once the curves are taken out (Moran's I)."""
    from scipy.spatial import KDTree

    curves = np.hstack([curves, *_interactions(ranks, strata, weights, min(MOST_TERMS, len(weights)) // 8)])
    left = _centred(targets, strata, weights)
    left -= _projected(left, _whitened(_centred(curves, strata, weights), weights), weights)
    places = np.column_stack([*ranks, strata * len(ranks)])
    nearest = KDTree(places).query(places, LEAST_NEIGHBOURS + 1, eps=0.5)[1]
    is_another = nearest != np.arange(len(places))[:, None]
    alike = weights[:, None] * left * (left[nearest] * is_another[:, :, None]).sum(axis=1)
    # Most pairs of neighbours are counted from both sides.
    return np.asarray(alike.sum(axis=0) / np.maximum(np.sqrt(2 * (alike**2).sum(axis=0)), 1e-300))


def chi_squared_tail(statistic: float, freedom: int) -> float:
    from scipy.special import chdtrc  # It is slow to load, and many graphs imply nothing to test.

    return float(chdtrc(freedom, max(statistic, 0)))


def _as_tested(variable: Observations) -> Observations:
    """No curve is fitted to a few numbers: each is a level, as a category's are. Levels go by first appearance."""
    distinct, first_rows, codes = np.unique(variable.values, return_index=True, return_inverse=True)
    if variable.numeric and np.count_nonzero(~np.isnan(distinct)) > FEW_VALUES:
        return variable
    return Observations(np.where(np.isnan(variable.values), np.nan, first_rows[codes]), numeric=False)


def _contrasts(variable: Observations, weights: Floats) -> Floats:
    """A number's trend and bend, or a category's _indicators; uncorrelated, and each with a variance of 1."""
    if variable.numeric:
        ranks = _mid_ranks(variable.values, weights)
        terms = np.column_stack([ranks, ranks**2])
    else:
        terms = _indicators(variable.values, weights, MOST_LEVELS)
    return _whitened(terms - weights @ terms, weights)


def _mid_ranks(values: Floats, weights: Floats) -> Floats:
    """Weighted mid-ranks in 0..1, so that neither outliers nor the scale matter."""
    codes = _codes(values)
    shares = np.bincount(codes, weights)
    return np.asarray((np.cumsum(shares) - shares / 2)[codes], dtype=float)


def _indicators(values: Floats, weights: Floats, most: int) -> Floats:
    """A column for each of the commonest values. The rest, and always the rarest, are the base."""
    codes = _codes(values)
    commonest = np.argsort(-np.bincount(codes, weights), kind="stable")
    return np.asarray(codes[:, None] == commonest[:-1][: most - 1], dtype=float)


def _whitened(terms: Floats, weights: Floats) -> Floats:
    """An orthonormal basis for the terms, under the weights."""
    spreads, axes = np.linalg.eigh(terms.T @ (terms * weights[:, None]))
    varying = spreads > 1e-10
    return np.asarray(terms @ (axes[:, varying] / np.sqrt(spreads[varying])))


def _projected(targets: Floats, basis: Floats, weights: Floats) -> Floats:
    """The weighted least-squares fit on a `_whitened` basis."""
    return basis @ (basis.T @ (targets * weights[:, None]))


def _residuals(
    targets: Floats, ends: list[Observations], held: list[Observations], weights: Floats, variances: Floats
) -> tuple[Floats, Floats, Callable[[], Floats] | None]:
    """What `held` leaves of `targets`, which are functions of `ends`, and roughly each row's leverage.

    Only pairs of numbers get a surface, so with more than two there is also a way to measure the `_misfit`.
    """
    people = 1 / variances.sum()
    # Numbers with few values are often codes, which no curve fits. Like categories, they are matched exactly.
    most_codes = min(100, people / 50)
    numbers, strata = [], np.zeros(len(weights), dtype=np.intp)
    for each in held:
        if each.numeric and len(np.unique(each.values)) > most_codes:
            numbers.append(each.values)
        else:
            strata = _codes(strata * len(weights) + _codes(each.values))
    ranks = [_stretched_ranks(values, weights) for values in numbers]
    leverage, budget = _leverage_and_budget(strata, weights, variances, len(numbers))
    if not numbers:
        return _centred(targets, strata, weights), leverage, None

    pieces = max(2, min(MOST_PIECES, budget // (2 * len(numbers) + 2)))
    curves = [_linear_splines(each, pieces) for each in ranks] + [_trimmed(each, weights)[:, None] for each in numbers]
    # Several causes often act through one sum, so each end's prediction is held fixed as well.
    sums = _predictions(ends, np.hstack(curves), strata, weights) if len(held) > 1 else []
    curves += [_linear_splines(each, pieces) for each in sums]
    smooth = [_linear_splines(each, min(pieces, 6)) for each in (*ranks, *sums)]
    near = _neighbourhoods(strata, sums + ranks, weights**2 / variances)
    leverage, budget = _leverage_and_budget(near, weights, variances, len(numbers))
    curves += _interactions(ranks, strata, weights, max(0, budget - sum(each.shape[1] for each in curves)))
    terms = _whitened(_centred(np.hstack(curves), near, weights), weights)
    residuals = _centred(targets, near, weights)
    residuals -= _projected(residuals, terms, weights)
    misfit = partial(_misfit, targets, np.hstack(smooth), ranks, strata, weights) if len(ranks) > 2 else None
    return residuals, leverage + np.einsum("ij,ij->i", terms, terms) * variances / weights, misfit


def _leverage_and_budget(strata: Codes, weights: Floats, variances: Floats, numbers: int) -> tuple[Floats, int]:
    """Each row's share of its stratum, and how many terms the people who are left can bear."""
    leverage = variances / weights / np.bincount(strata, weights)[strata]
    spare = (1 - weights @ leverage) / variances.sum()
    if spare < LEAST_PEOPLE / 2 + PEOPLE_PER_TERM * 5 * numbers:
        raise UntestableError("too few rows share the values that are held fixed")
    return leverage, int(min(MOST_TERMS, spare / PEOPLE_PER_TERM + 1e-6))


def _codes(values: Floats | Codes) -> Codes:
    return np.unique(values, return_inverse=True)[1]


def _centred(terms: Floats, strata: Codes, weights: Floats) -> Floats:
    shares = np.bincount(strata, weights)
    means = np.array([np.bincount(strata, column * weights) / shares for column in terms.T])
    return np.asarray(terms - means.reshape(-1, len(shares)).T[strata])


def _stretched_ranks(values: Floats, weights: Floats) -> Floats:
    """Ranks in 0..1 with the ends stretched, which puts more bends in the tails, where curves are steepest."""
    return np.asarray(np.arccos(np.clip(1 - 2 * _mid_ranks(values, weights), -1, 1)) / np.pi)


def _trimmed(values: Floats, weights: Floats) -> Floats:
    """The values on a standard scale, with wild ones drawn in."""
    low, high = np.quantile(values, [0.02, 0.98], weights=weights, method="inverted_cdf")
    return np.asarray(np.clip((values - low) / (high - low or 1), -1, 2))


def _linear_splines(ranks: Floats, pieces: int) -> Floats:
    """Terms whose sums are the broken lines with this many pieces."""
    return np.asarray(np.maximum(0, 1 - np.abs(ranks[:, None] * pieces - np.arange(1, pieces + 1))))


def _predictions(ends: list[Observations], curves: Floats, strata: Codes, weights: Floats) -> list[Floats]:
    """For each end, the ranks of its predictions, on whichever of its scales a sum of curves fits best."""
    terms = _whitened(_centred(curves, strata, weights), weights)
    found = []
    for end in ends:
        if end.numeric:
            scales = np.column_stack([_trimmed(end.values, weights), _stretched_ranks(end.values, weights)])
        else:
            scales = _indicators(end.values, weights, MOST_LEVELS)
        scales = _whitened(scales - weights @ scales, weights)
        if scales.size:
            left = _centred(scales, strata, weights)
            fitted = scales - left + _projected(left, terms, weights)
            best = np.linalg.eigh(fitted.T @ (fitted * weights[:, None]))[1][:, -1]
            found.append(_stretched_ranks((fitted @ best).round(9), weights))
    return found


def _neighbourhoods(strata: Codes, numbers: list[Floats], people: Floats) -> Codes:
    """Halves the strata by each number in turn. Comparing only near neighbours removes what the curves miss."""
    for step in range(int(np.log2(len(strata))) + len(numbers)):
        values = numbers[step % len(numbers)]
        sizes = np.bincount(strata, people)
        is_upper = values > (np.bincount(strata, people * values) / sizes)[strata] + 1e-9
        upper = np.bincount(strata, people * is_upper)
        may_split = np.minimum(upper, sizes - upper) > LEAST_NEIGHBOURS - 1e-6
        strata = _codes(2 * strata + (is_upper & may_split[strata]))
    return strata


def _interactions(ranks: list[Floats], strata: Codes, weights: Floats, budget: int) -> list[Floats]:
    """About `budget` terms: a surface for each pair of numbers, and a curve in each number for each stratum."""
    layers = _indicators(strata.astype(float), weights, 1 + budget // len(ranks))
    pairs = list(combinations(ranks, 2))[:budget]
    for pieces in range(8, 0, -1):
        if len(pairs) * pieces**2 + layers.shape[1] * len(ranks) * pieces <= budget:
            break
    surfaces = [_crossed(_linear_splines(one, pieces), _linear_splines(other, pieces)) for one, other in pairs]
    return surfaces + [_crossed(layers, _linear_splines(each, pieces)) for each in ranks]


def _crossed(left: Floats, right: Floats) -> Floats:
    """Each term of one, times each term of the other."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)

"""Takes out of some variables what others explain, whatever the shape of the relation."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fairspec.data.variables import Floats, Variable

LEAST_PEOPLE = 30
MOST_LEVELS = 12
"""Categories of a tested variable that are told apart. The rarest are pooled."""

MOST_TERMS = 250
PEOPLE_PER_TERM = 4
MOST_PIECES = 24
LEAST_NEIGHBOURS = 3

Codes = NDArray[np.intp]


class UntestableError(Exception):
    """The message says why."""


def mid_ranks(values: Floats, weights: Floats) -> Floats:
    """Weighted mid-ranks in 0..1, so that neither outliers nor the scale matter."""
    codes = _codes(values)
    shares = np.bincount(codes, weights)
    return np.asarray((np.cumsum(shares) - shares / 2)[codes], dtype=float)


def indicators(values: Floats, weights: Floats, most: int) -> Floats:
    codes = _codes(values)
    commonest = np.argsort(-np.bincount(codes, weights), kind="stable")
    return np.asarray(codes[:, None] == commonest[:-1][: most - 1], dtype=float)


def whitened(terms: Floats, weights: Floats) -> Floats:
    spreads, axes = np.linalg.eigh(terms.T @ (terms * weights[:, None]))
    varying = spreads > 1e-10
    return np.asarray(terms @ (axes[:, varying] / np.sqrt(spreads[varying])))


def unexplained(
    targets: Floats, ends: list[Variable], held: list[Variable], weights: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """What `held` leaves of `targets`, which are functions of `ends`, and roughly each row's leverage."""
    people = 1 / variances.sum()
    # Numbers with few values are often codes, which no curve fits. Like categories, they are matched exactly.
    most_codes = min(100, people / 50)
    numbers, strata = [], np.zeros(len(weights), dtype=np.intp)
    for each in held:
        if each.numeric and len(np.unique(each.values)) > most_codes:
            numbers.append(each.values)
        else:
            strata = _codes(strata * len(weights) + _codes(each.values))
    places = [_places(values, weights) for values in numbers]
    leverage, budget = _room(strata, weights, variances, len(numbers))
    if not numbers:
        return _centred(targets, strata, weights), leverage

    pieces = max(2, min(MOST_PIECES, budget // (2 * len(numbers) + 2)))
    curves = [_tents(each, pieces) for each in places] + [_trimmed(each, weights)[:, None] for each in numbers]
    # Several causes often act through one sum, so each end's prediction is held fixed as well.
    sums = _predictions(ends, np.hstack(curves), strata, weights) if len(held) > 1 else []
    curves += [_tents(each, pieces) for each in sums]
    near = _neighbourhoods(strata, sums + places, weights**2 / variances)
    leverage, budget = _room(near, weights, variances, len(numbers))
    curves += _interactions(places, strata, weights, max(0, budget - sum(each.shape[1] for each in curves)))
    terms = whitened(_centred(np.hstack(curves), near, weights), weights)
    residuals = _centred(targets, near, weights)
    residuals -= terms @ (terms.T @ (residuals * weights[:, None]))
    return residuals, leverage + np.einsum("ij,ij->i", terms, terms) * variances / weights


def _room(strata: Codes, weights: Floats, variances: Floats, numbers: int) -> tuple[Floats, int]:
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


def _places(values: Floats, weights: Floats) -> Floats:
    """Ranks in 0..1 with the ends stretched, which puts more bends in the tails, where curves are steepest."""
    return np.asarray(np.arccos(np.clip(1 - 2 * mid_ranks(values, weights), -1, 1)) / np.pi)


def _trimmed(values: Floats, weights: Floats) -> Floats:
    """The values on a standard scale, with wild ones drawn in."""
    low, high = np.quantile(values, [0.02, 0.98], weights=weights, method="inverted_cdf")
    return np.asarray(np.clip((values - low) / (high - low or 1), -1, 2))


def _tents(places: Floats, pieces: int) -> Floats:
    """Terms whose sums are the broken lines with this many pieces."""
    return np.asarray(np.maximum(0, 1 - np.abs(places[:, None] * pieces - np.arange(1, pieces + 1))))


def _predictions(ends: list[Variable], curves: Floats, strata: Codes, weights: Floats) -> list[Floats]:
    """For each end, the places of its predictions, on whichever of its scales a sum of curves fits best."""
    terms = whitened(_centred(curves, strata, weights), weights)
    found = []
    for values, numeric, *_ in ends:
        if numeric:
            scales = np.column_stack([_trimmed(values, weights), _places(values, weights)])
        else:
            scales = indicators(values, weights, MOST_LEVELS)
        if (scales := whitened(scales - weights @ scales, weights)).size:
            left = _centred(scales, strata, weights)
            fitted = scales - left + terms @ (terms.T @ (left * weights[:, None]))
            best = np.linalg.eigh(fitted.T @ (fitted * weights[:, None]))[1][:, -1]
            found.append(_places((fitted @ best).round(9), weights))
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


def _interactions(places: list[Floats], strata: Codes, weights: Floats, budget: int) -> list[Floats]:
    """About `budget` terms: a surface for each pair of numbers, and a curve in each number for each stratum."""
    layers = indicators(strata.astype(float), weights, 1 + budget // len(places))
    pairs = list(combinations(places, 2))[:budget]
    for pieces in range(8, 0, -1):
        if len(pairs) * pieces**2 + layers.shape[1] * len(places) * pieces <= budget:
            break
    surfaces = [crossed(_tents(one, pieces), _tents(other, pieces)) for one, other in pairs]
    return surfaces + [crossed(layers, _tents(each, pieces)) for each in places]


def crossed(left: Floats, right: Floats) -> Floats:
    """Each term of one, times each term of the other."""
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)

"""Which values of one column are close enough to each other. Each float stands for its shortest decimal."""

from bisect import bisect_right
from collections.abc import Callable
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

_ROUNDING = 4 * float(np.finfo(float).eps)


class Axis(NamedTuple):
    """Each row's `rank` among the distinct values. Rank r is close to those from `first[r]` to `last[r]`."""

    rank: Integers
    first: Integers
    last: Integers
    position: Floats
    """Where each rank lies, in units that other axes share. It shapes the index, and decides nothing."""


def equal_only(codes: Integers) -> Axis:
    ranks = np.arange(codes.max() + 1)
    return Axis(codes, ranks, ranks, ranks * 10.0)


def within_gap(values: Floats, gap: Fraction) -> Axis:
    distinct, rank = np.unique(values, return_inverse=True)
    scaled, exponent = _scaled(distinct)
    reach = float(min(gap / Fraction(2) ** exponent, Fraction(4)))
    return _axis(distinct, rank, scaled, reach, _ROUNDING * (1 + reach), lambda difference: difference <= gap)


def within_deviations(values: Floats, weights: Floats, deviations: Fraction) -> Axis:
    """The standard deviation is that of the weighted rows themselves, with no correction for sampling."""
    distinct, rank = np.unique(values, return_inverse=True)
    if len(distinct) == 1 or not deviations:
        return equal_only(rank)
    scaled, _ = _scaled(distinct)
    shares = weights / weights.sum()
    centred = scaled[rank] - (scaled[rank] * shares).sum()
    deviation, times = float(np.sqrt((centred**2 * shares).sum())), float(min(deviations, Fraction(10**100)))

    @cache
    def squared_reach() -> Fraction:
        mass, total, squares = (exact_sum(weights, *[values] * power) for power in range(3))
        return deviations**2 * (squares / mass - (total / mass) ** 2)

    reach = times * deviation
    doubt = _ROUNDING * (1 + times + 8 * reach)
    axis = _axis(distinct, rank, scaled, reach, doubt, lambda difference: difference**2 <= squared_reach())
    return axis._replace(position=(scaled - scaled[0]) / (deviation or 1))


def exact_sum(*factors: Floats) -> Fraction:
    """The sum of the rows' products. It is slow where they all differ, and so is kept for near ties."""
    order = np.lexsort(factors)
    rows = np.column_stack(factors)[order]
    starts = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)][: len(rows)])
    with localcontext(prec=MAX_PREC):
        products = np.diff(starts, append=len(rows)).astype(object)
        for column in rows[starts].T:
            products *= np.array([Decimal(repr(value)) for value in column.tolist()], dtype=object)
        return Fraction(products.sum())


def _scaled(distinct: Floats) -> tuple[Floats, int]:
    """Brought within 1 by a power of two, so that nothing overflows."""
    exponent = int(np.frexp(np.abs(distinct).max())[1])
    return np.ldexp(distinct, -exponent), exponent


def _axis(
    distinct: Floats, rank: Integers, scaled: Floats, reach: float, doubt: float, is_close: Callable[[Fraction], bool]
) -> Axis:
    """Floats settle each difference that is further than `doubt` from `reach`, and `is_close` the rest."""
    ranks = np.arange(len(distinct))
    sure, possible = (np.searchsorted(scaled, scaled + (reach + side), "right") for side in (-doubt, doubt))
    ends = np.maximum(sure, ranks + 1)

    def decimal(at: int) -> Fraction:
        return Fraction(Decimal(repr(float(distinct[at]))))

    def is_beyond(own: Fraction) -> Callable[[int], bool]:
        return lambda other: not is_close(decimal(other) - own)

    for at in np.flatnonzero(ends < possible).tolist():
        ends[at] = bisect_right(range(len(distinct)), False, ends[at], possible[at], key=is_beyond(decimal(at)))
    return Axis(rank, np.searchsorted(ends, ranks, "right"), ends - 1, scaled)

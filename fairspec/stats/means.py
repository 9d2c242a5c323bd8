"""Limits for a proportion or a mean. `tail` is the chance allowed for missing on each side."""

import math
from functools import lru_cache

from fairspec.stats.estimate import Coarse, Estimate, certain
from fairspec.stats.quantiles import beta_odds_below, gamma_limits, student_above

_FEW = 20
_UNSEEN = 5
"""An error's size is given the spread that it would have with one more person this many means from the mean."""
_DOUBT = 4
"""About the relative standard error of the variance of squared normal errors, times the root of their number."""


@lru_cache(maxsize=1 << 16)
def proportion(hits: float, misses: float, tail: float) -> Estimate:
    """Clopper and Pearson's exact interval."""
    low, low_of_misses = beta_odds_below(hits, misses + 1, tail), beta_odds_below(misses, hits + 1, tail)
    found = Estimate(hits / (hits + misses), low / (1 + low), 1 / (1 + low_of_misses)).within(0, 1)
    return Coarse(*found) if hits + misses < _FEW else found


def mean(value: float, variance: float, size: float, least: float, most: float, tail: float) -> Estimate:
    """For `size` people whose values lie from `least` to `most`. `variance` is theirs, with no correction."""
    if least == most:
        return certain(value)
    if math.isfinite(width := most - least):
        share, spread = min(max((value - least) / width, 0), 1), variance / width**2
        if share * (1 - share) < spread < math.inf and 0 < share < 1:  # Only survey weights can do this.
            size *= share * (1 - share) / spread
        low, high = _least_share(share, spread, size, tail), 1 - _least_share(1 - share, spread, size, tail)
        found = Estimate(value, least + width * low, least + width * high).within(least, most)
        return Coarse(*found) if size < _FEW else found
    # With no known range, values that are all alike say nothing of how far off the next could be.
    if size < 2 or not 0 < variance < math.inf:
        return Estimate(value).within(least, most)
    reach = student_above(size - 1, tail) * math.sqrt(variance / (size - 1))
    if least == -math.inf or value <= least:
        return Estimate(value, value - reach, value + reach).within(least, most)
    # Sizes of errors are skewed, and a sample that lacks the large ones looks both low and steady.
    spread = variance / (value - least) ** 2 * (1 + _DOUBT / math.sqrt(size)) + _UNSEEN**2 / size
    below, above = gamma_limits(size / spread, tail)
    high = least + (value - least) / below if below else math.inf
    return Estimate(value, least + (value - least) / above, high).within(least, most)


def deviation(value: float, freedom: float, tail: float) -> Estimate:
    """For the standard deviation of roughly normal values."""
    below, above = gamma_limits(freedom / 2, tail) if freedom > 0 else (0, math.inf)
    return Estimate(value, value / math.sqrt(above), value / math.sqrt(below) if below else math.inf)


def _least_share(share: float, variance: float, size: float, tail: float) -> float:
    """Gaffke's bound for values in 0..1: add one person at 0, and weigh everyone at random.

    The weighted mean is taken as the beta with its mean and variance. For values of 0 and 1 that is exact, and
    gives Clopper and Pearson's limit.
    """
    if share <= 0:
        return 0.0
    centre = share * size / (size + 1)
    spread = (min(variance, share * (1 - share)) + share**2 / (size + 1)) * size / (size + 1)
    rest = (1 + (1 - share) * size) / (size + 1)
    strength = centre * rest / spread * (size + 2) - 1
    odds = beta_odds_below(centre * strength, rest * strength, tail)
    return odds / (1 + odds)

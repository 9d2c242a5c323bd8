"""Limits for a proportion or a mean. `tail` is the chance allowed for missing on each side.

The quantiles are written out here, because loading scipy for them would take longer than a whole run.
"""

import math
from functools import lru_cache
from statistics import NormalDist

from fairspec.stats.estimate import Coarse, Estimate, certain

_FEW = 20
_UNSEEN = 5
"""An error's size is given the spread that it would have with one more person this many means from the mean."""
_DOUBT, _DOUBT_OF_TAIL, _SKEW = 4, 2.5, 3
"""Allowances that shrink with the root of the number of people. They are set so that lognormal values are covered.

The first is about the relative standard error of the variance of squared normal errors, and the second adds to that
in step with the variance seen. The third widens Student's t, for a skew that the sample may not show.
"""

_NEARLY_NORMAL = 40
"""With both shapes this large, Paulson's formula is off by under 1% of an interval's width, far less at 95%."""
_NEARLY_GAMMA = 1e7
"""Past this, the second shape only scales the distribution, and differences of `lgamma` lose their digits."""
_LOGIT_RANGE = 700.0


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
        reach *= 1 + _SKEW / math.sqrt(size)
        return Estimate(value, value - reach, value + reach).within(least, most)
    # Sizes of errors are skewed, and a sample that lacks the large ones looks both low and steady.
    seen = variance / (value - least) ** 2
    spread = seen * (1 + (_DOUBT + _DOUBT_OF_TAIL * seen) / math.sqrt(size)) + _UNSEEN**2 / size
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


@lru_cache(maxsize=256)
def normal_above(tail: float) -> float:
    """The value that a standard normal exceeds with probability `tail`."""
    return -NormalDist().inv_cdf(tail)


@lru_cache(maxsize=1 << 16)
def beta_odds_below(a: float, b: float, tail: float) -> float:
    """x / (1 - x), for the x with P(Beta(a, b) < x) = `tail`. Odds keep their digits at both ends."""
    if a <= 0 or b <= 0:
        return 0.0 if a <= 0 else math.inf
    guess = _paulson(a, b, normal_above(tail))
    if min(a, b) >= _NEARLY_NORMAL:
        return guess
    if max(a, b) > _NEARLY_GAMMA:
        capped_a, capped_b = min(a, _NEARLY_GAMMA), min(b, _NEARLY_GAMMA)
        return beta_odds_below(capped_a, capped_b, tail) * (a / capped_a) * (capped_b / b)
    # The log of the distribution function is concave in the logit, so Newton's method converges from anywhere.
    log_beta, target = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b), math.log(tail)
    logit = math.log(guess or a / b)
    for _ in range(60):
        log_below, log_density = _log_beta_tail(a, b, logit, log_beta)
        step = (log_below - target) * math.exp(min(log_below - log_density, _LOGIT_RANGE))
        logit = min(logit - step, _LOGIT_RANGE)
        if logit < -_LOGIT_RANGE:
            return 0.0
        if abs(step) < 1e-3:  # What is left is about the square of the step.
            break
    return math.exp(logit)


def student_above(freedom: float, tail: float) -> float:
    """The value that Student's t exceeds with probability `tail`."""
    if freedom > 1000:
        z = normal_above(tail)
        return z + (z**3 + z) / (4 * freedom)
    odds = beta_odds_below(freedom / 2, 0.5, 2 * tail)
    return math.sqrt(freedom / odds) if odds else math.inf


def gamma_limits(shape: float, tail: float) -> tuple[float, float]:
    """The two quantiles of a gamma distribution whose mean is 1."""
    huge = max(shape, 1) * 1e9
    above = beta_odds_below(huge, shape, tail)
    return beta_odds_below(shape, huge, tail) * huge / shape, huge / shape / above if above else math.inf


def _paulson(a: float, b: float, z: float) -> float:
    """Paulson (1942): the cube root of an F ratio is nearly normal. Gives 0 where that breaks down."""
    spread_a, spread_b = 1 / (9 * a), 1 / (9 * b)
    mean_a, mean_b = 1 - spread_a, 1 - spread_b
    room = mean_a**2 - z * z * spread_a
    if min(mean_a, mean_b, room) <= 0:
        return 0.0
    root = room / (mean_a * mean_b + z * math.sqrt(spread_b * room + spread_a * mean_b**2))
    return a / b * root**3


def _log_beta_tail(a: float, b: float, logit: float, log_beta: float) -> tuple[float, float]:
    """The logs of the distribution function, and of its slope in the logit."""
    odds = math.exp(logit)
    log_density = -a * math.log1p(1 / odds) - b * math.log1p(odds) - log_beta
    if odds < (a + 1) / (b + 1):
        return log_density + math.log(_continued_fraction(a, b, odds / (1 + odds)) / a), log_density
    above = math.exp(log_density) * _continued_fraction(b, a, 1 / (1 + odds)) / b
    return math.log(max(1 - above, 1e-300)), log_density


def _continued_fraction(a: float, b: float, x: float) -> float:
    """That of the incomplete beta function (DLMF 8.17.22), by Lentz's method."""
    upper = 1.0
    value = lower = 1 / (1 - (a + b) * x / (a + 1))
    for m in range(1, 500):
        middle = a + 2 * m
        even = m * (b - m) * x / ((middle - 1) * middle)
        lower, upper = 1 / (1 + even * lower), 1 + even / upper
        value *= lower * upper
        odd = -(a + m) * (a + b + m) * x / (middle * (middle + 1))
        lower, upper = 1 / (1 + odd * lower), 1 + odd / upper
        value *= lower * upper
        if abs(lower * upper - 1) < 1e-8:
            break
    return value

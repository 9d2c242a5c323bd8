"""The two tests of a difference in selection rates that employment audits quote."""

import math
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

_WIDEST_SUM = 2000
"""Past this standard deviation of the count, which takes 64 million people, the normal curve replaces the sum."""
_TIE = 1e-7
"""Tables whose chances differ by less than this share are equally likely, as in R's `fisher.test`."""


class Significance(NamedTuple):
    z: float | None = None
    p: float | None = None


@lru_cache(maxsize=1 << 14)
def significance(hits: int, size: int, other_hits: int, other_size: int) -> Significance:
    """The pooled Z of the first rate minus the second, and the two-sided p of Fisher's exact test."""
    everyone, selected = size + other_size, hits + other_hits
    if selected in (0, everyone):
        return Significance(None, 1.0)
    surplus = (hits * other_size - other_hits * size) / everyone
    deviation = math.sqrt(size * other_size * selected * (everyone - selected) / everyone**3)
    if deviation > _WIDEST_SUM:
        p = math.erfc(max(abs(surplus) - 0.5, 0) / deviation / math.sqrt(2))
    else:
        p = _fisher(hits, size, other_size, selected, deviation)
    return Significance(surplus / deviation, p)


def _fisher(hits: int, size: int, other_size: int, selected: int, deviation: float) -> float:
    """The chance of a table no likelier than this one: the two tails or, if that is shorter, 1 less the middle."""
    total = _log_choose(size + other_size, selected)

    def log_chance(count: int) -> float:
        return _log_choose(size, count) + _log_choose(other_size, selected - count) - total

    def chances(start: int, end: int, step: int) -> float:
        """Each is found from its neighbour's, until they are nothing beside the first."""
        chance = math.exp(log_chance(start)) if start != end else 0.0
        found, floor, spare = 0.0, chance * 1e-12, other_size - selected
        for count in range(start, end, step):
            if chance <= floor:
                break
            found += chance
            if step > 0:
                chance *= (size - count) * (selected - count) / ((count + 1) * (spare + count + 1))
            else:
                chance *= count * (spare + count) / ((size - count + 1) * (selected - count + 1))
        return found

    least, most = max(0, selected - other_size), min(size, selected)
    mode = (size + 1) * (selected + 1) // (size + other_size + 2)
    limit = log_chance(hits) + _TIE
    if log_chance(mode) <= limit:
        return 1.0
    # The tables from `low` up to, but without, `high` are likelier.
    low = least + bisect_right(range(least, mode), limit, key=log_chance)
    high = mode + bisect_left(range(mode, most + 1), -limit, key=lambda count: -log_chance(count))
    if high - low < 4 * deviation:
        return 1 - chances(low, high, 1)
    return chances(low - 1, least - 1, -1) + chances(high, most + 1, 1)


def _log_choose(size: int, chosen: int) -> float:
    return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)

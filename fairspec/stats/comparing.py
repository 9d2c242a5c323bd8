"""Limits for the widest gap and the lowest ratio among groups, from limits for pairs that all hold at once."""

import math
from collections.abc import Callable, Iterable, Sequence
from heapq import nlargest

from fairspec.model.claims import Parity
from fairspec.stats.estimate import Coarse, Estimate, minus, over

Limits = tuple[float, float]
_CONTENDERS = 6


def comparisons(groups: int, has_reference: bool) -> int:
    return groups - 1 if has_reference else groups * (groups - 1) // 2


def worst_pair(
    claim: Parity, lower: Sequence[Estimate], higher: Sequence[Estimate], reference: int | None, independent: bool
) -> Limits:
    """Each group has an estimate for when it is the `lower` of a pair, and one for when it is the `higher`."""
    pairs, stand_ins = [], []
    if reference is None:
        (lows, lowest_rest), (highs, highest_rest) = _contenders(lower, -1), _contenders(higher, 1)
        pairs = [(lower[low], higher[high]) for low, high in claim.pairs(lows, highs, None) if low != high]
        stand_ins = [(low, high) for low in lowest_rest for high in (*(higher[i] for i in highs), *highest_rest)]
        stand_ins += [(lower[low], high) for low in lows for high in highest_rest]
    else:
        others = [place for place in range(len(lower)) if place != reference]
        pairs = [(lower[low], higher[high]) for low, high in claim.pairs(others, others, reference)]
    two_way = reference is None or not claim.only_downwards
    if claim.ratio is None:
        gaps = [minus(high, low, independent) for low, high in (*pairs, *stand_ins)]
        return max(0 if two_way else -math.inf, *(gap.low for gap in gaps[: len(pairs)])), max(g.high for g in gaps)
    ratios = [over(low, high, independent) for low, high in (*pairs, *stand_ins)]
    # Between two figures below 0 a quotient is not the ratio that is judged, which is then undefined.
    uppers = [ratio.high for ratio, (_, high) in zip(ratios, pairs, strict=False) if high.low >= 0]
    return min(ratio.low for ratio in ratios), min([1 if two_way else math.inf, *uppers])


def extreme(pick: Callable[[Iterable[float]], float], limits: Sequence[Limits]) -> Limits:
    """Limits for the largest, or the smallest, of figures whose own limits all hold."""
    return pick(low for low, _ in limits), pick(high for _, high in limits)


def _contenders(groups: Sequence[Estimate], sign: int) -> tuple[set[int], list[Estimate]]:
    """The groups that lead one way by their value or by either limit, and one that leads all the rest by each.

    A pair's limits move with those of its groups, so these stand for all the pairs, which are never visited.
    """
    places = range(len(groups))
    columns = [[sign * number for number in column] for column in zip(*groups, strict=True)]
    leaders = {place for column in columns for place in nlargest(_CONTENDERS, places, column.__getitem__)}
    if len(leaders) == len(groups):
        return leaders, []
    rest = [place for place in places if place not in leaders]
    kind = Coarse if any(isinstance(groups[place], Coarse) for place in rest) else Estimate
    return leaders, [kind(*(sign * max(map(column.__getitem__, rest)) for column in columns))]

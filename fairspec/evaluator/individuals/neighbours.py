"""Which rows are close to each other, exactly. Each float stands for its shortest decimal.

Each column becomes an `Axis` of ranks, and a k-d tree over those finds, for each row, a close row of a higher level.
Each node knows its box and its highest row. So a search drops a node that is too far or too low, and ends at one
whose highest row is close: neighbours are never listed, however many there are.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from decimal import MAX_PREC, Decimal, localcontext
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fairspec.table.ranks import Floats

BATCH = 8192
"""Rows that are searched for at once."""

WIDEST_SEARCH = 1 << 13
"""Pairs of a row and a node, past which a search goes depth first."""

_WORD = 63
_NEVER = np.iinfo(np.int64).max

Indices = NDArray[np.int64]

_ROUNDING = 4 * float(np.finfo(float).eps)


class Axis(NamedTuple):
    """Each row's `rank` among the distinct values. Rank r is close to those from `first[r]` to `last[r]`."""

    rank: Indices
    first: Indices
    last: Indices
    position: Floats
    """Where each rank lies, in units that other axes share. It shapes the index, and decides nothing."""


def equal_only(codes: Indices) -> Axis:
    ranks = np.arange(codes.max() + 1)
    return Axis(codes, ranks, ranks, ranks * 10.0)


def within_gap(values: Floats, gap: Fraction) -> Axis:
    distinct, rank = np.unique(values, return_inverse=True)
    scaled, exponent = _scaled(distinct)
    radius = float(min(gap / Fraction(2) ** exponent, Fraction(4)))
    return _axis(distinct, rank, scaled, radius, _ROUNDING * (1 + radius), lambda difference: difference <= gap)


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
    def squared_radius() -> Fraction:
        mass, total, squares = exact_sum(weights), exact_sum(weights, values), exact_sum(weights, values, values)
        return deviations**2 * (squares / mass - (total / mass) ** 2)

    radius = times * deviation
    doubt = _ROUNDING * (1 + times + 8 * radius)
    axis = _axis(distinct, rank, scaled, radius, doubt, lambda difference: difference**2 <= squared_radius())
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
    distinct: Floats, rank: Indices, scaled: Floats, radius: float, doubt: float, is_close: Callable[[Fraction], bool]
) -> Axis:
    """Floats settle each difference that is further than `doubt` from `radius`, and `is_close` the rest."""
    ranks = np.arange(len(distinct))
    sure, possible = (np.searchsorted(scaled, scaled + (radius + side), "right") for side in (-doubt, doubt))
    ends = np.maximum(sure, ranks + 1)

    def decimal(at: int) -> Fraction:
        return Fraction(Decimal(repr(float(distinct[at]))))

    def is_beyond(own: Fraction) -> Callable[[int], bool]:
        return lambda other: not is_close(decimal(other) - own)

    for at in np.flatnonzero(ends < possible).tolist():
        ends[at] = bisect_right(range(len(distinct)), False, ends[at], possible[at], key=is_beyond(decimal(at)))
    return Axis(rank, np.searchsorted(ends, ranks, "right"), ends - 1, scaled)


class NeighbourTree:
    """Node 1 is the root, and node i has the children 2i and 2i + 1. A leaf is one row, or empty.

    Bounds are packed several to a word, each under a guard bit. Subtracting a box from a row's window then compares
    them all at once: the two overlap if every guard is still there. `benchmarks/neighbours.py` measures the gain.
    """

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.order = _spatial_order(axes)
        """Rows that are near in this order are near in space, and are quicker to search for together."""
        size = len(self.order)
        starts = np.array([0, size])
        while len(starts) <= size:
            starts = np.insert(starts, np.arange(1, len(starts)), starts[:-1] + np.diff(starts) // 2)
        # An empty leaf repeats its sibling, which widens no box.
        self._leaves = self.order[starts[:-1]]
        self._guards: list[int] = []
        self._boxes: list[Indices] = []
        self._windows: list[Indices] = []
        self._points: list[Indices] = []
        used = _WORD
        for axis in axes:
            top = len(axis.first) - 1
            for point, limit in ((axis.rank, axis.last[axis.rank]), (top - axis.rank, top - axis.first[axis.rank])):
                if used + top.bit_length() >= _WORD:
                    used = 0
                    self._guards.append(0)
                    self._boxes.append(np.zeros(2 * len(self._leaves), np.int64))
                    self._windows.append(np.zeros(size, np.int64))
                    self._points.append(np.zeros(size, np.int64))
                guard = 1 << (used + top.bit_length())
                self._guards[-1] |= guard
                self._boxes[-1] |= _over_nodes(point[self._leaves], np.minimum) << used
                self._windows[-1] |= (limit << used) | guard
                self._points[-1] |= point << used
                used = guard.bit_length()

    def peaks(self, level: Indices) -> tuple[Indices, Indices]:
        """Each node's highest level, and a row that has it."""
        size = len(level)
        return np.divmod(_over_nodes(level[self._leaves] * size + self._leaves, np.maximum), size)

    def has_neighbour(self, known: Indices) -> NDArray[np.bool_]:
        """Whether some other row is close to each. The `known` rows have one."""
        size = len(self.order)
        found, rank = np.zeros(size, bool), np.empty(size, np.int64)
        found[known], rank[self.order] = True, np.arange(size)
        for level in (rank, size - 1 - rank):
            alone = self.order[~found[self.order]]
            others = self.any_above(level, alone, level[alone] + 1)
            found[alone[others >= 0]] = found[others[others >= 0]] = True
        return found

    def any_above(self, level: Indices, rows: Indices, least: Indices) -> Indices:
        """For each of `rows`, some close row whose `level` is at least `least`, or -1."""
        if not len(rows):
            return rows
        peaks = self.peaks(level)
        pairs = zip(batches(rows), batches(least), strict=True)
        return np.concatenate([self.search(peaks, *pair, highest=False) for pair in pairs])

    def search(self, peaks: tuple[Indices, Indices], rows: Indices, least: Indices, highest: bool) -> Indices:
        """For each of `rows`, a close row whose level is at least `least`, or -1. With `highest`, the highest."""
        levels, summits = peaks
        least, found = least.copy(), np.full(len(rows), -1)
        windows = [window[rows] for window in self._windows]

        def overlap(asking: Indices, bounds: Iterable[Indices], at: Indices) -> Indices:
            is_met = np.ones(len(at), bool)
            for guard, window, bound in zip(self._guards, windows, bounds, strict=True):
                is_met &= (window.take(asking) - bound.take(at)) & guard == guard
            return np.flatnonzero(is_met)

        pending = [(np.arange(len(rows)), np.ones(len(rows), np.int64))]
        while pending:
            asking, nodes = pending.pop()
            kept = np.flatnonzero(levels.take(nodes) >= least.take(asking))
            asking, nodes = asking.take(kept), nodes.take(kept)
            kept = overlap(asking, self._boxes, nodes)
            asking, nodes = asking.take(kept), nodes.take(kept)
            if not len(nodes):
                continue
            hits = overlap(asking, self._points, summits.take(nodes))
            answered, by = asking[hits], nodes[hits]
            if highest:
                np.maximum.at(least, answered, levels[by] + 1)
                is_best = least[answered] == levels[by] + 1
                answered, by = answered[is_best], by[is_best]
            else:
                least[answered] = _NEVER
            found[answered] = summits[by]
            if nodes[0] < len(self._leaves):
                higher = 2 * nodes + (levels.take(2 * nodes + 1) > levels.take(2 * nodes))
                if len(nodes) > WIDEST_SEARCH:
                    # Going deep on the higher side first bounds memory, and often makes the other side needless.
                    pending += [(asking, higher ^ 1), (asking, higher)]
                else:
                    pending.append((np.tile(asking, 2), np.concatenate([higher, higher ^ 1])))
        return found


def batches(rows: Indices) -> list[Indices]:
    return np.split(rows, range(BATCH, len(rows), BATCH))


def _spatial_order(axes: Sequence[Axis]) -> Indices:
    """The order of a tree that halves at medians. A little noise lets it halve identical rows too."""
    points = np.column_stack([axis.position[axis.rank] for axis in axes])
    points += np.random.default_rng(0).random(points.shape) * 1e-6
    return np.asarray(KDTree(points, leafsize=2).indices, np.int64)


def _over_nodes(leaves: Indices, combine: np.ufunc) -> Indices:
    width = len(leaves)
    nodes = np.concatenate([np.zeros_like(leaves), leaves])
    while width > 1:
        combine(nodes[width : 2 * width : 2], nodes[width + 1 : 2 * width : 2], out=nodes[width // 2 : width])
        width //= 2
    return nodes

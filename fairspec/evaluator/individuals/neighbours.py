"""A k-d tree that finds, for each row, a close row of a higher level. It compares only whole numbers.

Each node knows its box and its highest row. So a search drops a node that is too far or too low, and ends at one
whose highest row is close: neighbours are never listed, however many there are.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fairspec.evaluator.individuals.reach import Axis, Integers

BATCH = 8192
"""Rows that are searched for at once."""

_PAIRS = 1 << 13
_WORD = 63
_NEVER = np.iinfo(np.int64).max


class Index:
    """Node 1 is the root, and node i has the children 2i and 2i + 1. A leaf is one row, or empty.

    Bounds are packed several to a word, each under a guard bit. Subtracting a box from a row's window then compares
    them all at once: the two overlap if every guard is still there.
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
        self._boxes: list[Integers] = []
        self._windows: list[Integers] = []
        self._points: list[Integers] = []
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

    def peaks(self, level: Integers) -> tuple[Integers, Integers]:
        """Each node's highest level, and a row that has it."""
        size = len(level)
        return np.divmod(_over_nodes(level[self._leaves] * size + self._leaves, np.maximum), size)

    def has_neighbour(self, known: Integers) -> NDArray[np.bool_]:
        """Whether some other row is close to each. The `known` rows have one."""
        size = len(self.order)
        found, rank = np.zeros(size, bool), np.empty(size, np.int64)
        found[known], rank[self.order] = True, np.arange(size)
        # Most rows are close to the next in the order, which spares them a search.
        rows, following = self.order[:-1], self.order[1:]
        is_close = np.ones(size - 1, bool)
        for guard, window, point in zip(self._guards, self._windows, self._points, strict=True):
            is_close &= (window[rows] - point[following]) & guard == guard
        found[rows[is_close]] = found[following[is_close]] = True
        for level in (rank, size - 1 - rank):
            alone = self.order[~found[self.order]]
            peaks = self.peaks(level) if len(alone) else (level, level)
            for batch in np.split(alone, range(BATCH, len(alone), BATCH)) if len(alone) else ():
                others = self.search(peaks, batch, level[batch] + 1, highest=False)
                found[batch[others >= 0]] = found[others[others >= 0]] = True
        return found

    def search(self, peaks: tuple[Integers, Integers], rows: Integers, least: Integers, highest: bool) -> Integers:
        """For each of `rows`, a close row whose level is at least `least`, or -1. With `highest`, the highest."""
        levels, summits = peaks
        least, found = least.copy(), np.full(len(rows), -1)
        windows = [window[rows] for window in self._windows]

        def overlap(asking: Integers, bounds: Iterable[Integers], at: Integers) -> Integers:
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
                if len(nodes) > _PAIRS:
                    # Going deep on the higher side first bounds memory, and often makes the other side needless.
                    pending += [(asking, higher ^ 1), (asking, higher)]
                else:
                    pending.append((np.tile(asking, 2), np.concatenate([higher, higher ^ 1])))
        return found


def _spatial_order(axes: Sequence[Axis]) -> Integers:
    """The order of a tree that halves at medians. A little noise lets it halve identical rows too."""
    points = np.column_stack([axis.position[axis.rank] for axis in axes])
    points += np.random.default_rng(0).random(points.shape) * 1e-6
    return np.asarray(KDTree(points, leafsize=2).indices, np.int64)


def _over_nodes(leaves: Integers, combine: np.ufunc) -> Integers:
    width = len(leaves)
    nodes = np.concatenate([np.zeros_like(leaves), leaves])
    while width > 1:
        combine(nodes[width : 2 * width : 2], nodes[width + 1 : 2 * width : 2], out=nodes[width // 2 : width])
        width //= 2
    return nodes

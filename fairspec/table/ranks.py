"""The order of the scores: the exact median, and exact counts of ordered pairs."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairspec.catalog.events import BIN, NO, OUTCOME, YES, Cell
from fairspec.catalog.expression import Amount

Floats = NDArray[np.float64]
Integers = NDArray[Any]
"""Of 64 bits, or of Python's own where sums could outgrow those."""

_CHUNK = 2**15
"""Scores that are worked on together, few enough to stay in the processor's cache."""


class Batch(NamedTuple):
    """Scores in any order. The mass at each is its count, or 1, times `unit`."""

    scores: Floats
    counts: Integers | None
    unit: Amount


class Ranks:
    """The mass at each score in each cell. `bins` are the names of the score's bins, from the lowest."""

    def __init__(self, batches: Mapping[Cell, Sequence[Batch]], bins: Sequence[str]) -> None:
        self._bins, self._batches = bins, batches
        self._unit: Amount = 1
        if any(batch.counts is not None or batch.unit != 1 for each in batches.values() for batch in each):
            self._batches, self._unit = _in_one_unit(batches)
        self._counts = {
            cell: sum([len(scores) if counts is None else int(counts.sum()) for scores, counts, _ in each])
            for cell, each in self._batches.items()
        }

    def distribution(self, cells: Iterable[Cell]) -> tuple[Floats, Floats]:
        """The distinct scores in these cells, rising, and the mass at each."""
        scores, counts = _sorted(*self._joined(cells))
        distinct, starts = np.unique(scores, return_index=True)
        if counts is None or not len(scores):
            return distinct, np.diff(starts, append=len(scores)).astype(float)
        return distinct, np.add.reduceat(counts, starts).astype(float) * float(self._unit)

    def lower_median(self) -> float:
        """A score is above the median just when it is above this: the least with half the mass at or below it."""
        rank = (sum(self._counts.values()) + 1) // 2
        for block in self._blocks(self._batches):
            if rank <= (count := self._count(block)):
                break
            rank -= count
        scores, counts = _sorted(*self._joined(block))
        return float(scores[rank - 1 if counts is None else np.searchsorted(np.cumsum(counts), rank)])

    def mass_above(self, cell: Cell, score: float, power: int = 1) -> Amount:
        """The sum of that power of the weights."""
        total = 0
        for scores, counts, _ in self._batches[cell]:
            if counts is None:
                total += int(np.count_nonzero(scores > score))
            else:
                above = counts[scores > score]
                total += int(above.sum() if power == 1 else (above.astype(object) ** power).sum())
        return total * self._unit**power

    def sums_above(self, cell: Cell, threshold: Fraction, whole: tuple[Amount, Amount]) -> tuple[Amount, Amount]:
        """The mass and the score total of those above a score. `whole` has both for everyone in the cell."""
        scores, counts = self._joined([cell])
        is_above = scores > float(threshold)
        if is_above.all() or not is_above.any():
            return whole if is_above.all() else (0, 0)
        weights = (np.ones(len(scores), np.int64) if counts is None else counts)[is_above].astype(object)
        # As in every sum, a score has 15 digits.
        power = 14 - math.floor(math.log10(np.abs(scores).max()))
        digits = np.rint(scores[is_above] * 10.0**power).astype(np.int64).astype(object)
        return int(weights.sum()) * self._unit, int(np.dot(weights, digits)) * self._unit / Fraction(10) ** power

    def reweighted(self, factors: Mapping[Cell, Fraction]) -> "Ranks":
        """Of the cells in `factors`."""
        kept = ((cell, each) for cell, each in self._batches.items() if cell in factors)
        return Ranks({cell: [b._replace(unit=b.unit * factors[cell]) for b in each] for cell, each in kept}, self._bins)

    def ordered_pairs(self, cells: Sequence[Cell]) -> Fraction:
        if sum([len(batch.scores) for cell in cells for batch in self._batches[cell]]) < _CHUNK:
            return self._pairs_among(cells) * self._unit**2
        blocks = self._blocks(cells)
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            pairs = sum(threads.map(self._pairs_among, blocks), Fraction(0))
        lower = 0
        for block in blocks:
            pairs += lower * self._count(cell for cell in block if cell.get(OUTCOME) == YES)
            lower += self._count(cell for cell in block if cell.get(OUTCOME) == NO)
        return pairs * self._unit**2

    def _blocks(self, cells: Iterable[Cell]) -> list[list[Cell]]:
        """The cells of each bin. Bins are already in order, so only the scores inside each need sorting."""
        blocks: dict[str | None, list[Cell]] = {name: [] for name in self._bins}
        for cell in cells:
            blocks[cell.get(BIN)].append(cell)
        return [block for block in blocks.values() if block]

    def _count(self, cells: Iterable[Cell]) -> int:
        return sum([self._counts[cell] for cell in cells])

    def _pairs_among(self, cells: Sequence[Cell]) -> Fraction:
        positive = [cell for cell in cells if cell.get(OUTCOME) == YES]
        negative = [cell for cell in cells if cell.get(OUTCOME) == NO]
        if not positive or not negative:
            return Fraction(0)
        size = sum(len(batch.scores) for cell in positive for batch in self._batches[cell])
        scores, counts = self._joined(positive + negative)
        if counts is None and scores.min() >= 0:
            return _pairs_by_one_sort(scores, size)
        positives, weights = _sorted(scores[:size], None if counts is None else counts[:size])
        negatives, others = _sorted(scores[size:], None if counts is None else counts[size:])
        below = np.searchsorted(negatives, positives)
        tied = np.flatnonzero(negatives.take(below, mode="clip") == positives)
        not_above = np.searchsorted(negatives, positives[tied], side="right")
        if weights is None or others is None:
            return int(below.sum()) + Fraction(int((not_above - below[tied]).sum()), 2)
        running = np.concatenate(([0], np.cumsum(others)))
        twice = 2 * running[below]
        twice[tied] += running[not_above] - running[below[tied]]
        if 2 * int(running[-1]) * int(weights.sum()) >= 2**63:
            weights = weights.astype(object)
        return Fraction(int(np.dot(weights, twice)), 2)

    def _joined(self, cells: Iterable[Cell]) -> tuple[Floats, Integers | None]:
        batches = [batch for cell in cells for batch in self._batches[cell]]
        counts = [batch.counts for batch in batches if batch.counts is not None]
        scores = np.concatenate([np.empty(0), *(batch.scores for batch in batches)])
        return scores, np.concatenate(counts) if counts else None


def _sorted(scores: Floats, counts: Integers | None) -> tuple[Floats, Integers | None]:
    if counts is None:
        scores.sort()
        return scores, None
    order = np.argsort(scores)
    return scores[order], counts[order]


def _pairs_by_one_sort(scores: Floats, positives: int) -> Fraction:
    """The positives come first. Doubles of 0 or more sort as their bits do, and leave one bit for the outcome."""
    keys = scores.view(np.uint64)
    keys <<= 1
    keys[:positives] |= 1
    keys.sort()
    not_below = tied = 0
    for start in range(0, len(keys), _CHUNK):
        chunk = keys[start : start + _CHUNK + 1]
        not_below += int(np.dot(chunk[:_CHUNK] & 1, np.arange(start, min(start + _CHUNK, len(keys)), dtype=np.uint64)))
        first_positive = np.flatnonzero(chunk[1:] ^ chunk[:-1] == 1) + start + 1
        before = first_positive - np.searchsorted(keys, keys[first_positive - 1])
        tied += int(np.dot(before, np.searchsorted(keys, keys[first_positive], side="right") - first_positive))
    return not_below - math.comb(positives, 2) - Fraction(tied, 2)


def _in_one_unit(batches: Mapping[Cell, Sequence[Batch]]) -> tuple[dict[Cell, list[Batch]], Fraction]:
    """With it, the largest unit of which every weight is a whole number."""
    reduced = []
    for cell, each in batches.items():
        for scores, given, unit in each:
            counts = np.ones(len(scores), np.int64) if given is None else given
            divisor = int(np.gcd.reduce(counts)) or 1
            reduced.append((cell, scores, counts // divisor, Fraction(unit * divisor)))
    units = {unit for *_, unit in reduced}
    common = Fraction(math.gcd(*(u.numerator for u in units)), math.lcm(*(u.denominator for u in units)))
    ceiling = sum(len(counts) * int(counts.max()) * int(unit / common) for *_, counts, unit in reduced)
    scaled: dict[Cell, list[Batch]] = {cell: [] for cell in batches}
    for cell, scores, counts, unit in reduced:
        wide = counts if ceiling < 2**62 else counts.astype(object)
        scaled[cell].append(Batch(scores, wide * int(unit / common), common))
    return scaled, common

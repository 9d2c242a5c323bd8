"""The stretches into which a score's range is cut."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from fairspec.diagnostics.wording import exact

Cut = tuple[Fraction, bool]
"""A place between numbers: just below this one or, if the flag is set, just above it."""


class Bin(NamedTuple):
    """The scores between two cuts; `None` is unbounded. A level of a rating is a bin that holds one number."""

    start: Cut | None
    end: Cut | None
    name: str

    def __contains__(self, score: object) -> bool:
        assert isinstance(score, Fraction)
        return (self.start is None or self.start <= (score, False)) and (self.end is None or (score, True) <= self.end)

    @property
    def middle(self) -> Fraction:
        if self.start and self.end:
            return (self.start[0] + self.end[0]) / 2
        return self.start[0] + 1 if self.start else self.end[0] - 1 if self.end else Fraction(0)


def bins_between(cuts: Iterable[Cut], extent: tuple[Fraction, Fraction] | None) -> tuple[Bin, ...]:
    """The range `extent`, or all numbers, divided at `cuts`."""
    edges: list[Cut | None]
    if extent:
        first, last = (extent[0], False), (extent[1], True)
        edges = [first, *sorted({cut for cut in cuts if first < cut < last}), last]
    else:
        edges = [None, *sorted(set(cuts)), None]
    return tuple(Bin(start, end, _interval(start, end)) for start, end in pairwise(edges))


def _interval(start: Cut | None, end: Cut | None) -> str:
    opening = f"{'(' if start[1] else '['}{exact(start[0])}" if start else "(-inf"
    closing = f"{exact(end[0])}{']' if end[1] else ')'}" if end else "inf)"
    return f"{opening}, {closing}"

"""What each threshold selects in each of the finest groups."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairspec.catalog.events import DECISION, EVERYONE, NO, OUTCOME, YES, Cell, Scope
from fairspec.catalog.expression import Total
from fairspec.catalog.metrics import NEGATIVES, POSITIVES, REJECTED, SELECTED
from fairspec.table.linear import Variable
from fairspec.table.ranks import Floats
from fairspec.table.table import CellTable, Sums

OUTCOMES = (YES, NO, None)
"""The classes of a group. `None` is missing."""

Mixture = list[tuple[float, float]]
"""Thresholds with their chances. A threshold selects the keys at or below it, and a key is a score or its negative."""
NOBODY = -np.inf
_FEW = 2000


class Curve:
    """One group. For each class, its `keys` rise, and `running[i]` is the mass of the first `i`."""

    def __init__(self, table: CellTable, cells: list[Cell], sign: int, place: int) -> None:
        assert table.ranks is not None
        self.variables = [Variable(3 * place + offset, 0, 1) for offset in range(3)]
        """The share of each class that is selected."""
        self.keys: list[Floats] = []
        self.running: list[Floats] = []
        for outcome in OUTCOMES:
            scores, masses = table.ranks.distribution(cell for cell in cells if cell.get(OUTCOME) == outcome)
            self.keys.append(scores[::sign] * sign)
            self.running.append(np.concatenate(([0.0], np.cumsum(masses[::sign]))))
        self.masses = [float(running[-1]) for running in self.running]

    def selected(self, thresholds: Floats) -> Floats:
        """The mass that each threshold selects, with a row for each class."""
        pairs = zip(self.keys, self.running, strict=True)
        return np.array([running[np.searchsorted(keys, thresholds, side="right")] for keys, running in pairs])

    def rate(self, mixture: Mixture) -> float:
        thresholds, chances = map(np.array, zip(*mixture, strict=True))
        return float(self.selected(thresholds).sum(axis=0) @ chances / sum(self.masses))

    def tidied(self, mixture: Mixture) -> Mixture:
        """With one class, only how many are selected matters, so neighbouring thresholds replace a lottery."""
        if sum(map(bool, self.masses)) > 1:
            return mixture
        place = int(np.argmax(self.masses))
        thresholds, running = np.append(NOBODY, self.keys[place]), self.running[place]
        whole, part = divmod(float(np.interp(self.rate(mixture) * running[-1], running, range(len(running)))), 1)
        pair = ((int(whole), 1 - part), (int(whole) + 1, part))
        return [(float(thresholds[step]), chance) for step, chance in pair if chance > 1e-9]

    def corners(self) -> tuple[Floats, bool]:
        """Thresholds to mix, and whether their mixtures reach all that those of every threshold do.

        Both sides of the ROC curve's hull are kept, since a parity may need a group to do worse than chance.
        """
        thresholds = np.unique(np.concatenate([[NOBODY], *self.keys]))
        positive, negative, unknown = self.selected(thresholds)
        if self.masses[2] and len(thresholds) <= _FEW:
            return thresholds, True
        kept = _hull(negative, positive)
        if self.masses[2]:
            kept |= _hull(unknown, positive) | _hull(unknown, negative) | _hull(unknown + negative, positive)
        return thresholds[sorted(kept)], not all(self.masses)


def _hull(across: Floats, up: Floats) -> set[int]:
    """The vertices of a path that never turns left or down, by quickhull."""
    last = len(across) - 1
    kept, pending = {0, last}, [(0, last, 1), (0, last, -1)]
    flat = 1e-13 * across[last] * up[last]
    while pending:
        start, end, side = pending.pop()
        run, rise = side * (across[end] - across[start]), side * (up[end] - up[start])
        heights = up[start : end + 1] * run - across[start : end + 1] * rise
        farthest = int(heights.argmax())
        if heights[farthest] - max(heights[0], heights[-1]) > flat:
            kept.add(start + farthest)
            pending += [(start, start + farthest, side), (start + farthest, end, side)]
    return kept


class Curves:
    """The finest groups that `dimensions` make. People who lack a value form groups of their own."""

    def __init__(self, table: CellTable, dimensions: Iterable[str]) -> None:
        self.table = table
        wanted = set(dimensions)
        self.dimensions = tuple(name for name in table.dimensions if name in wanted)
        members: dict[tuple[str | None, ...], list[Cell]] = defaultdict(list)
        for cell, sums in table.cells.items():
            if sums["mass"]:
                members[tuple(map(cell.get, self.dimensions))].append(cell)
        self.sign = -1 if _high_is_positive(table) else 1
        self.groups = list(members)
        self.each = [Curve(table, cells, self.sign, place) for place, cells in enumerate(members.values())]
        self._holding: dict[tuple[str, str | None], set[int]] = defaultdict(set)
        for place, values in enumerate(self.groups):
            for pair in zip(self.dimensions, values, strict=True):
                self._holding[pair].add(place)

    def within(self, scope: Scope) -> list[Curve]:
        if scope == EVERYONE:
            return self.each
        return [self.each[place] for place in sorted(set.intersection(*(self._holding[pair] for pair in scope)))]

    def decided(self, mixtures: Sequence[Mixture]) -> CellTable:
        """The cells that these thresholds would give, counted afresh from every score."""
        cells: dict[Cell, Sums] = {}
        for values, curve, mixture in zip(self.groups, self.each, mixtures, strict=True):
            thresholds, chances = map(np.array, zip(*mixture, strict=True))
            for outcome, mass, selected in zip(OUTCOMES, curve.masses, curve.selected(thresholds), strict=True):
                if mass:
                    known = dict(zip(self.dimensions, values, strict=True)) | {OUTCOME: outcome}
                    cells[Cell({**known, DECISION: YES})] = {"mass": Fraction(selected @ chances)}
                    cells[Cell({**known, DECISION: NO})] = {"mass": Fraction((mass - selected) @ chances)}
        return CellTable(self.table.spec, self.table.subject, self.dimensions, cells)

    def in_order(self) -> tuple[Floats, NDArray[Any], Floats]:
        """Every key, rising, with its variable and the share of that variable's class that it holds."""
        parts = [part for curve in self.each for part in zip(curve.keys, curve.running, strict=True)]
        keys = np.concatenate([keys for keys, _ in parts])
        variables = np.repeat(np.arange(len(parts)), [len(keys) for keys, _ in parts])
        shares = np.concatenate([np.diff(running) / (running[-1] or 1) for _, running in parts])
        order = np.argsort(keys, kind="stable")
        return keys[order], variables[order], shares[order]


def _high_is_positive(table: CellTable) -> bool:
    """A decision that cuts the score says which way it runs. Otherwise the outcomes do."""
    score, decision = table.subject.score, table.subject.decision
    by_decision, by_outcome = (SELECTED, REJECTED), (POSITIVES, NEGATIVES)
    is_cut = score and decision and score.cuts_in(decision.condition)
    for sides in (by_decision, by_outcome) if is_cut else (by_outcome, by_decision):
        yes, no = (table.value(Total("score", each.event) / each, EVERYONE) for each in sides)
        if yes is not None and no is not None and yes != no:
            return yes > no
    return True

"""An equation for a node that has none: linear in its parents, plus noise, by weighted least squares."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.columns import Floats
from fairspec.evaluator.individuals.counterfactual.nodes import NotIdentifiedError, World, by_level
from fairspec.model.values import Value, value_of

MOST_TERMS = 500


class Fit:
    """A slope for each parent that is a number, and an offset for each level of one that is a category."""

    def __init__(self, node: str, parents: Sequence[str], changing: Collection[str], world: World, weight: Floats):
        self.node, self.parents = node, parents
        complete = weight > 0
        for name in (node, *parents):
            complete &= ~pd.isna(world[name])
        self.rows = int(complete.sum())
        if not complete.all():
            world, weight = world.among(complete), weight[complete]
        # The first level of a category is the base, and has no term.
        levels = {
            name: np.flatnonzero(np.bincount(values.codes)).tolist()
            for name in parents
            if isinstance(values := world[name], pd.Categorical)
        }
        terms = [(name, code) for name in parents for code in (levels[name][1:] if name in levels else [None])]
        if len(terms) > MOST_TERMS:
            raise NotIdentifiedError(f"the parents of `{node}` have more than {MOST_TERMS} levels, too many to fit")
        if self.rows <= len(terms) + 1:
            raise NotIdentifiedError(f"too few rows have `{node}` and all its parents to fit its equation")
        means, covariance = _moments([*terms, (node, None)], world, weight)
        slopes = self._solved(covariance, np.array([name in changing for name, _ in terms], dtype=bool), changing)
        self.explained = float(slopes @ covariance[:-1, -1] / covariance[-1, -1]) if covariance[-1, -1] else 1.0
        self._constant = float(means[-1] - slopes @ means[:-1])
        found = dict(zip(terms, slopes.tolist(), strict=True))
        self._slopes = {name: found[name, None] for name in parents if name not in levels}
        self._offsets: dict[str, dict[Value, float]] = {
            name: {value_of(str(pd.Categorical(world[name]).categories[c])): found.get((name, c), 0.0) for c in codes}
            for name, codes in levels.items()
        }

    def _solved(self, covariance: Floats, is_changing: np.ndarray, changing: Collection[str]) -> Floats:
        spread = np.sqrt(np.diag(covariance)[:-1])
        spread[spread == 0] = 1
        correlation = covariance[:-1, :-1] / np.outer(spread, spread)
        steady = correlation[np.ix_(~is_changing, ~is_changing)]
        if _rank(correlation) < _rank(steady) + is_changing.sum():
            names = code_listing(name for name in self.parents if name in changing)
            raise NotIdentifiedError(
                f"the data cannot tell the effect of {names} on `{self.node}` from its other causes"
            )
        inverse = np.linalg.pinv(correlation, 1e-12, hermitian=True)
        return np.asarray(inverse @ (covariance[:-1, -1] / spread) / spread, dtype=float)

    def term(self, parent: str, world: World) -> Floats:
        """NaN for a missing value, or a level that the fit never saw."""
        values = world[parent]
        if parent in self._slopes:
            return world.numbers(parent) * float(self._slopes[parent])
        return by_level(pd.Categorical(values), lambda level: self._offsets[parent].get(level, np.nan))

    def noise(self, world: World) -> Floats:
        return world.numbers(self.node) - self._constant - sum(self.term(parent, world) for parent in self.parents)


def _rank(matrix: Floats) -> int:
    return int((np.linalg.eigvalsh(matrix) > 1e-9).sum())


def _moments(terms: Sequence[tuple[str, int | None]], world: World, weight: Floats) -> tuple[Floats, Floats]:
    """Weighted means and covariances. A category is counted by its codes, never spread into a column for each level."""
    columns: dict[str, tuple[np.ndarray | None, Floats, float]] = {}
    places: dict[str, list[int]] = {}
    for name, code in terms:
        places.setdefault(name, []).append(code or 0)
    for name in places:
        if isinstance(values := world[name], pd.Categorical):
            columns[name] = values.codes.astype(np.int64), np.ones(1), 0.0
        else:
            # Measuring from the first row keeps large values, such as dates, from swamping their spread.
            columns[name] = None, values - values[0], values[0]

    def products(first: str, second: str) -> Floats:
        (rows, left, _), (across, right, _) = columns[first], columns[second]
        height, width = (1 if codes is None else int(codes.max()) + 1 for codes in (rows, across))
        amounts = weight * left * right
        if rows is None and across is None:
            return np.array([[amounts.sum()]])
        cells = (0 if rows is None else rows * width) + (0 if across is None else across)
        sums = np.bincount(cells, amounts, height * width).reshape(height, width)
        return np.asarray(sums[np.ix_(places[first], places[second])], dtype=float)

    names = list(columns)
    columns[""], places[""] = (None, np.ones(1), 0.0), [0]
    means = np.concatenate([products(name, "")[:, 0] for name in names]) / weight.sum()
    second = np.block([[products(first, other) for other in names] for first in names]) / weight.sum()
    return means + np.array([columns[name][2] for name, _ in terms]), second - np.outer(means, means)

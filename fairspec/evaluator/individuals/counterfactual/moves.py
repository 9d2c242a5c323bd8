"""Moving people to each other group, as rows that a model can score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairspec.diagnostics.wording import code_listing, listing
from fairspec.evaluator.individuals.counterfactual.mechanisms import Mechanisms
from fairspec.evaluator.individuals.counterfactual.nodes import NotIdentifiedError, Values, World
from fairspec.model.values import fold, value_of

if TYPE_CHECKING:
    from fairspec.data.people import People

Places = NDArray[np.intp]
MOST_GROUPS = 200


class Moved(NamedTuple):
    """`places` are those of the rows asked for that are not in `group` already."""

    group: int
    places: Places
    frame: pd.DataFrame
    is_determined: NDArray[np.bool_]


class Moves:
    """`codes` has each row's place among the `groups`, or -1 if it has none. Frames hold the given `columns`."""

    def __init__(self, mechanisms: Mechanisms, people: People, columns: Sequence[str]) -> None:
        self.mechanisms, self._people = mechanisms, people
        spec, grouping = mechanisms.spec, mechanisms.grouping
        self.codes = np.zeros(len(people.weight), dtype=np.intp)
        self.groups: list[dict[str, str]] = [{}]
        for name in grouping:
            self._split_by(name, people.groups[name])
        if not 2 <= len(self.groups) <= MOST_GROUPS:
            count = "fewer than two" if len(self.groups) < 2 else f"more than {MOST_GROUPS}"
            raise NotIdentifiedError(f"the data has {count} groups of {code_listing(grouping)}")
        nodes = {fold(spec.column_behind(node)): node for node in (*mechanisms.sources, *mechanisms.exposed)}
        self._nodes = {name: nodes.get(fold(name)) for name in columns}
        self.notes: list[str] = []
        self._donors = {source: self._donors_of(source) for source in mechanisms.sources}

    def _split_by(self, name: str, values: pd.Categorical[str]) -> None:
        levels, known = values.categories, (self.codes >= 0) & (values.codes >= 0)
        places, pairs = pd.factorize((self.codes * len(levels) + values.codes)[known], sort=True)
        self.groups = [self.groups[pair // len(levels)] | {name: str(levels[pair % len(levels)])} for pair in pairs]
        self.codes = np.full(len(known), -1)
        self.codes[known] = places

    def _donors_of(self, source: str) -> list[int]:
        """For each group, a row that has its commonest value: the model knows the data's values, not the spec's."""
        column = self.mechanisms.spec.column_behind(source)
        codes, distinct = pd.factorize(self._people.columns[column], use_na_sentinel=False)
        donors, chosen = [], []
        for place, group in enumerate(self.groups):
            rows = np.flatnonzero(self.codes == place)
            people = np.bincount(codes[rows], self._people.weight[rows] + 1e-300)
            donors.append(int(rows[np.argmax(codes[rows] == people.argmax())]))
            if len({value_of(str(distinct[code])) for code in np.flatnonzero(people).tolist()}) > 1:
                chosen.append(f"`{distinct[int(people.argmax())]}` for {' * '.join(group.values())}")
        if chosen and source in self._nodes.values():
            self.notes.append(f"`{column}` is set to its commonest value in the new group: {listing(chosen)}")
        return donors

    def actual(self, rows: Places) -> pd.DataFrame:
        return self._frame(rows, self.mechanisms.actual.among(rows), None)

    def moved(self, rows: Places) -> Iterator[Moved]:
        mechanisms = self.mechanisms
        for group in range(len(self.groups)):
            places = np.flatnonzero(self.codes[rows] != group)
            if not len(places):
                continue
            groups: dict[str, Values] = {
                name: values[np.full(len(places), self._donors[node][group])]
                for name, values in self._people.groups.items()
                if (node := mechanisms.graph.node(name)) in self._donors
            }
            world = mechanisms.changed(mechanisms.actual.among(rows[places]), groups)
            yield Moved(group, places, self._frame(rows[places], world, group), self.is_whole(world, len(places)))

    def is_whole(self, world: World, count: int) -> NDArray[np.bool_]:
        """Which rows have a value in every column that the attributes reach."""
        is_whole = np.ones(count, dtype=bool)
        for node in set(self.mechanisms.exposed).intersection(self._nodes.values()):
            is_whole &= ~np.isnan(world.numbers(node))
        return is_whole

    def _frame(self, rows: Places, world: World, group: int | None) -> pd.DataFrame:
        def column(name: str, node: str | None) -> object:
            if node is not None and node not in self._donors:
                return world.numbers(node)
            places = rows if node is None or group is None else np.full(len(rows), self._donors[node][group])
            return self._people.columns[name].array.take(places)

        columns = {name: column(name, node) for name, node in self._nodes.items()}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), copy=False)

"""The nodes of the graph, as numbers or categories for each row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from fairspec.audits.columns import Floats
from fairspec.causal.worlds import indicator
from fairspec.model.spec import NodeValue, Spec
from fairspec.model.values import Value, value_of

if TYPE_CHECKING:
    from fairspec.data.people import People

Values: TypeAlias = "Floats | pd.Categorical[Any]"


class NotIdentifiedError(Exception):
    """The spec and the data do not determine the counterfactuals. The message is one line, and says why."""


class World(dict[str, Values]):
    """Values by node, or by attribute where two share a node. Each is worked out when it is first needed."""

    def __init__(self, find: Callable[[str], Values]) -> None:
        self._find = find

    def __missing__(self, node: str) -> Values:
        self[node] = self._find(node)
        return self[node]

    def among(self, rows: Any) -> World:
        return World(lambda node: self[node][rows])

    def numbers(self, node: str) -> Floats:
        values = self[node]
        if isinstance(values, pd.Categorical):
            raise NotIdentifiedError(f"`{node}` holds categories, where an equation needs a number")
        return values

    def term(self, part: NodeValue) -> Floats:
        if part.group is None:
            return self.numbers(part.node)
        name, group = indicator(part)
        values, wanted = self[name], value_of(group)
        if isinstance(values, pd.Categorical):
            return by_level(values, lambda level: level == wanted)
        number = wanted.truth if wanted.number is None else wanted.number
        return np.where(np.isnan(values), np.nan, values == (np.nan if number is None else float(number)))


def by_level(values: pd.Categorical[Any], result: Callable[[Value], float]) -> Floats:
    results = np.array([*(result(value_of(str(each))) for each in values.categories), np.nan], dtype=float)
    return results.take(values.codes)


def observed(spec: Spec, people: People, node: str) -> Values:
    if node in people.groups:
        return people.groups[node]
    for label, values in ((spec.outcome, people.outcome), (spec.decision, people.decision), (spec.score, people.score)):
        if label and label.name == node and values is not None:
            return values
    name = spec.column_behind(node)
    if name not in people.columns:
        raise NotIdentifiedError(f"the data has no column `{name}`")
    column, missing = people.columns[name], spec.missing_in(name)
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        codes = [float(each.number) for each in missing if each.number is not None and abs(each.number) < 1e300]
        return np.where(np.isfinite(numbers) & ~np.isin(numbers, codes), numbers, np.nan)
    return _from_text(name, column, missing | {value_of("")})


def _from_text(name: str, column: pd.Series[Any], missing: frozenset[Value]) -> Values:
    codes, distinct = pd.factorize(column)
    values = [None if (value := value_of(str(each))) in missing else value for each in distinct]
    levels = {value: place for place, value in enumerate(dict.fromkeys(filter(None, values)))}
    words = [value for value in levels if value.number is None]
    if not words or all(value.truth is not None for value in levels):
        return np.array([*(value and (value.truth if words else value.number) for value in values), None], float)[codes]
    if len(levels) > 20 * len(words):
        word = words[0].text[:80]
        raise NotIdentifiedError(f"column `{name}` holds `{word}` among its numbers, and no `missing` lists it")
    places = np.array([*(levels[value] if value else -1 for value in values), -1])
    return pd.Categorical.from_codes(places[codes], pd.Index([value.text for value in levels]))

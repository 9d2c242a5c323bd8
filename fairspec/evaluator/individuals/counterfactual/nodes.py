"""The nodes of the graph, as numbers or categories for each row."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from fairspec.causal.intervention import indicator
from fairspec.data.variables import UnusableColumnError
from fairspec.evaluator.individuals.columns import Floats, variable_in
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
    try:
        variable = variable_in(spec, name, people.columns[name])
    except UnusableColumnError as error:
        raise NotIdentifiedError(str(error)) from None
    if variable.numeric:
        return variable.values
    return pd.Categorical.from_codes(np.nan_to_num(variable.values, nan=-1).astype(int), pd.Index(variable.labels))

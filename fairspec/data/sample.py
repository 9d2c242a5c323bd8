"""A bounded sample of the rows in use, with a variable for each node of the causal graph.

This is priority sampling (Duffield, Lund and Thorup, 2007): heavy rows are always in, and the rest stand for those
that were passed over, so weighted sums stay unbiased.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import NamedTuple

import numpy as np

from fairspec.catalog.events import YES
from fairspec.data.cells import Census
from fairspec.data.classify import Classifier, Placed
from fairspec.data.limits import SAMPLE_ROWS
from fairspec.data.listing import RowListing
from fairspec.data.relation import places_of
from fairspec.data.variables import Observations, UnusableColumnError, of_numbers, of_texts
from fairspec.diagnostics import DataError
from fairspec.model.missing import missing_rule
from fairspec.model.spec import Spec
from fairspec.table.ranks import Floats


class Sample(NamedTuple):
    """`weights` are the people that each row stands for, and `variances` what it adds to the variance of a count."""

    variables: dict[str, Observations]
    weights: Floats
    variances: Floats
    is_whole: bool
    absent: list[str]
    """Nodes that are not latent, and that the data lacks."""
    unusable: dict[str, str]
    """Why a node's column could not be read."""


def draw(census: Census, choose: Callable[[tuple[str, ...]], Collection[str]]) -> Sample:
    spec = census.classifier.spec
    assert spec.graph is not None
    declared = _declared(census.classifier)
    stated = [node for node in spec.graph.nodes if node not in spec.graph.latents]
    columns = {node: spec.column_behind(node) for node in stated if node not in declared}
    found = {node: places_of(column, census.relation.names) for node, column in columns.items()}
    absent = [node for node, places in found.items() if not places]
    nodes = choose(tuple(node for node in stated if node not in absent))
    if any(each.is_counted for each in spec.decisions):
        return Sample({}, np.empty(0), np.empty(0), True, absent, dict.fromkeys(nodes, "its rows are counts"))
    if not nodes:
        return Sample({}, np.empty(0), np.empty(0), True, absent, {})

    rows = RowListing(census, [place for node in nodes for place in found.get(node, ())], is_sample=True)
    entries, priorities = rows.arrays["entry"][:SAMPLE_ROWS], rows.arrays["priority"]
    threshold = float(priorities[SAMPLE_ROWS]) if len(priorities) > SAMPLE_ROWS else 0.0
    variables, unusable = {}, {}
    for node in nodes:
        try:
            if node in declared:
                variables[node] = _categories(declared[node](rows.entries[at].placed) for at in entries.tolist())
            else:
                variables[node] = _read(spec, columns[node], found[node], rows)
        except UnusableColumnError as error:
            unusable[node] = str(error)
        except DataError as error:
            unusable[node] = error.diagnostics[0].message
    own = rows.arrays.get("weight", np.ones(len(entries)))[:SAMPLE_ROWS].astype(float)
    weights = np.maximum(own, threshold)
    is_survey = spec.weight is not None and spec.weight.sampling
    variances = weights**2 if is_survey else weights * (weights - own + 1)
    return Sample(variables, weights, variances, not threshold, absent, unusable)


def _declared(classifier: Classifier) -> dict[str, Callable[[Placed], Hashable]]:
    """The nodes whose values the spec defines, through a condition or a list of groups."""

    def group(place: int) -> Callable[[Placed], Hashable]:
        return lambda placed: placed.groups[place]

    def indicator(name: str) -> Callable[[Placed], Hashable]:
        names = [each.name for each in spec.indicators if each.variable == name]
        return lambda placed: next((each for each in names if placed.values[each] == YES), placed.values[names[0]])

    spec = classifier.spec
    readers = {each.name: group(classifier.plan.dimensions.index(each.name)) for each in spec.attributes if each.groups}
    return readers | {each.variable: indicator(each.variable) for each in spec.indicators}


def _categories(values: Iterable[Hashable]) -> Observations:
    codes: dict[Hashable, float] = {None: math.nan}
    return Observations(np.array([codes.setdefault(value, len(codes)) for value in values], dtype=float), numeric=False)


def _read(spec: Spec, column: str, places: list[int], rows: RowListing) -> Observations:
    rule, twins = missing_rule(spec, column), []
    for place in places:
        read = rows.column(column, place)
        twins.append(of_texts(column, *read, rule) if isinstance(read, tuple) else of_numbers(read, rule))
    first, *others = twins
    for each in others:
        if first.labels != each.labels or not np.array_equal(first.values, each.values, equal_nan=True):
            raise UnusableColumnError(f"two columns are called `{column}`, and they disagree")
    return first._replace(values=first.values[:SAMPLE_ROWS])

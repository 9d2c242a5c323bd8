"""A bounded sample of the rows in use, with a variable for each node of the causal graph.

This is priority sampling (Duffield, Lund and Thorup, 2007): heavy rows are always in, and the rest stand for those
that were passed over, so weighted sums stay unbiased.
"""

import math
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairspec.data.limits import SAMPLE_ROWS
from fairspec.data.meaning import Meaning, Placed
from fairspec.data.query import Marks, sampling_query
from fairspec.data.source import Row, Source, places_of
from fairspec.data.tally import check_marks, layout_of, text_of
from fairspec.diagnostics import DataError
from fairspec.model.spec import Spec
from fairspec.model.values import Value, value_of

Floats = NDArray[np.float64]

FEW_VALUES = 12
"""A column of numbers with no more values than this is read as categories."""


class Variable(NamedTuple):
    """Numbers, or codes for categories. NaN is missing."""

    values: Floats
    numeric: bool


class Sample(NamedTuple):
    """`weights` are the people that each row stands for, and `variances` what it adds to the variance of a count."""

    variables: dict[str, Variable]
    weights: Floats
    variances: Floats
    is_whole: bool
    absent: list[str]
    """Nodes that are not latent, and that the data lacks."""
    unusable: dict[str, str]
    """Why a node's column could not be read."""


class _UnusableError(Exception):
    pass


def draw(
    meaning: Meaning,
    source: Source,
    classes: Mapping[int, Placed | None],
    choose: Callable[[tuple[str, ...]], Collection[str]],
) -> Sample:
    """`classes` has `None` for the rows that `where` drops."""
    spec, plan = meaning.spec, meaning.plan
    assert spec.graph is not None
    declared = _declared(meaning)
    stated = [node for node in spec.graph.nodes if node not in spec.graph.latents]
    columns = {node: spec.column_behind(node) for node in stated if node not in declared}
    found = {node: places_of(column, source.names) for node, column in columns.items()}
    absent = [node for node, places in found.items() if not places]
    nodes = choose(tuple(node for node in stated if node not in absent))
    if not nodes:
        return Sample({}, np.empty(0), np.empty(0), True, absent, {})

    layout, places = layout_of(plan, source)
    fields: dict[str, list[str]] = {}
    for node in nodes:
        fields[node] = [f"c{len(places) + twin}" for twin in range(len(found.get(node, ())))]
        places += found.get(node, ())
    extra = [field for each in fields.values() for field in each]
    kept = {class_id: placed is not None for class_id, placed in classes.items()}
    rows = source.run(lambda relation: sampling_query(plan, layout, relation, source.dialect, extra, kept), places)
    threshold = rows.pop()["priority"] if len(rows) > SAMPLE_ROWS else 0.0

    variables, unusable = {}, {}
    placed = [each for row in rows if (each := classes[row["class_id"]])]
    for node in nodes:
        try:
            if node in declared:
                variables[node] = _categories(map(declared[node], placed))
            else:
                variables[node] = _read(spec, columns[node], fields[node], rows, source)
        except (_UnusableError, DataError) as error:
            unusable[node] = error.diagnostics[0].message if isinstance(error, DataError) else str(error)
    own = np.array([row["weight"] for row in rows], dtype=float)
    weights = np.maximum(own, threshold)
    is_survey = spec.weight is not None and spec.weight.sampling
    variances = weights**2 if is_survey else weights * (weights - own + 1)
    return Sample(variables, weights, variances, not threshold, absent, unusable)


def _declared(meaning: Meaning) -> dict[str, Callable[[Placed], Hashable]]:
    """The nodes whose values the spec defines, through a condition or a list of groups."""

    def group(place: int) -> Callable[[Placed], Hashable]:
        return lambda placed: placed.groups[place]

    spec = meaning.spec
    readers = {each.name: group(meaning.plan.dimensions.index(each.name)) for each in spec.attributes if each.groups}
    if spec.outcome:
        readers[spec.outcome.name] = lambda placed: placed.outcome
    if spec.decision:
        readers[spec.decision.name] = lambda placed: placed.decision
    return readers


def _categories(values: Iterable[Hashable]) -> Variable:
    codes: dict[Hashable, float] = {None: math.nan}
    return Variable(np.array([codes.setdefault(value, len(codes)) for value in values], dtype=float), numeric=False)


def _read(spec: Spec, column: str, fields: list[str], rows: list[Row], source: Source) -> Variable:
    missing = spec.missing_in(column)

    def value(raw: object) -> Value | None:
        text = text_of(raw, source.separator == ";")
        return None if text is None or value_of(text) in missing else value_of(text)

    field, *twins = fields
    raws = [row[f"raw_{field}"] for row in rows]
    for twin in twins:
        pairs = zip(raws, (row[f"raw_{twin}"] for row in rows), strict=True)
        if any(own != other and value(own) != value(other) for own, other in pairs):
            raise _UnusableError(f"two columns are called `{column}`, and they disagree")

    numbers = np.array([row[f"number_{field}"] for row in rows], dtype=float)
    codes = [float(each.number) for each in missing if each.number is not None and abs(each.number) < 1e300]
    is_number = np.isfinite(numbers)
    texts = {raws[place] for place in np.flatnonzero(~is_number)}
    words = sorted(word.text for word in map(value, texts) if word)
    numbers[~is_number | np.isin(numbers, codes)] = np.nan
    if len(np.unique(numbers[~np.isnan(numbers)])) <= max(FEW_VALUES, len(words)):
        values = {raw: value(raw) for raw in set(raws)}
        return _categories(values[raw] for raw in raws)
    if words:
        raise _UnusableError(f"column `{column}` holds `{words[0][:80]}` among its numbers, and no `missing` lists it")
    check_marks(column, Marks(reduce(or_, {row.get(f"marks_{field}", 0) for row in rows})), source)
    return Variable(numbers, numeric=True)

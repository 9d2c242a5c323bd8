"""The rows in use, one by one, for the audits of individuals. Their classes say what they mean, as in counting."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairspec.catalog.events import NO, YES
from fairspec.catalog.expression import Amount
from fairspec.data.cells import Census
from fairspec.data.classify import Placed
from fairspec.data.limits import MAX_SPARK_ROWS
from fairspec.data.listing import RowListing
from fairspec.data.relation import places_of
from fairspec.data.sources.frame import Frame
from fairspec.data.variables import of_numbers
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.missing import missing_rule
from fairspec.model.values import value_of
from fairspec.model.variables import Indicator
from fairspec.table.ranks import Floats


class People(NamedTuple):
    """Everything has one entry for each row that `where` keeps, in the data's order. NaN is missing."""

    columns: pd.DataFrame
    """Floats, or else text. From a pandas frame, its own columns as they are, since a model was fitted on those."""
    absent: list[str]
    """The columns that were asked for, and that the data lacks."""
    groups: dict[str, "pd.Categorical[Any]"]
    values: dict[str, Floats]
    """Of each outcome, decision and score, by name. A yes is 1, and a rating is its rank."""
    weight: Floats
    row: np.ndarray[Any, np.dtype[np.int64]]
    """Counted from 1, as in data errors."""


def list_people(census: Census, wanted: Sequence[str]) -> People:
    spec, plan, relation = census.classifier.spec, census.classifier.plan, census.relation
    size = sum(each.tally.rows for each in census.entries if all(each.filtered))
    if not relation.engine.is_local and size > MAX_SPARK_ROWS:
        message = f"an audit of individuals takes at most {MAX_SPARK_ROWS:,} rows from Spark"
        advice = "pass a sample, narrow the rows with `where`, or save them as Parquet and read that without Spark"
        raise DataError(diagnose("limit", message, help=advice, path=relation.path))
    found = {name: places_of(spec.column_behind(name), relation.names) for name in wanted}
    present = {name: places for name, places in found.items() if places}
    rows = RowListing(census, [] if isinstance(relation, Frame) else [at for each in present.values() for at in each])
    entry, row = rows.arrays["entry"], rows.arrays["row_place"].astype(np.int64)

    def by_class(value: Callable[[Placed], Any]) -> Floats:
        values: Floats = np.array([value(each.placed) for each in rows.entries], dtype=float).take(entry)
        return values

    def amount(factor: str, value: Callable[[Placed], Any]) -> Floats:
        """What SQL could not read is a class of its own, and so is a code for no value."""
        own, of_class = rows.arrays.get(factor, np.nan), by_class(value)
        return np.where(np.isfinite(own) & ~np.isnan(of_class), own, of_class)

    def group(attribute: str) -> "pd.Categorical[Any]":
        place = plan.dimensions.index(attribute)
        called = [each.groups[place] for each in rows.entries]
        declared = [each.name for each in getattr(spec.attribute(attribute), "groups", ())]
        seen = set(filter(None, called))
        ordered = [name for name in declared if name in seen] or sorted(seen)
        return pd.Categorical.from_codes(pd.Index(ordered).get_indexer(pd.Index(called))[entry], pd.Index(ordered))

    def column(name: str, place: int) -> "pd.Series[Any]":
        if isinstance(relation, Frame):
            return pd.Series(relation.column(place).array[row - 1])
        name = spec.column_behind(name)
        read, missing = rows.column(name, place), spec.missing_in(name) | {value_of("NaN")}
        if not isinstance(read, tuple):
            return pd.Series(of_numbers(read, missing_rule(spec, name)).values)
        # A model may have been fitted with `?` or `Unknown` as a category, so such words stay as they are.
        places, texts = read
        texts = [None if text is None or value_of(text) in missing else text for text in texts]
        return pd.Series(np.array(texts, dtype=object)[places], dtype=object if any(texts) else float)

    columns = {}
    for name, (place, *twins) in present.items():
        columns[name] = column(name, place)
        if not all(columns[name].equals(column(name, twin)) for twin in twins):
            message = f"two columns are called `{name}`, and they disagree"
            raise DataError(diagnose("twin-columns", message, help="rename or remove one", path=relation.path))
    values = {each.name: by_class(partial(_as_number, each)) for each in spec.indicators}
    for place, measure in enumerate(plan.measures):
        if measure.score and measure.series == "score":
            values[measure.score.name] = amount(measure.factors[1], partial(_score_of, place))
    return People(
        pd.DataFrame(columns, index=pd.RangeIndex(len(row)), copy=False),
        [name for name in found if name not in present],
        {attribute.name: group(attribute.name) for attribute in spec.attributes},
        values,
        amount("weight", lambda placed: placed.weight),
        row,
    )


def _as_number(indicator: Indicator, placed: Placed) -> int | None:
    is_decided = indicator.among is None or placed.values[indicator.among] == YES
    return {YES: 1, NO: 0, None: None}[placed.values[indicator.name]] if is_decided else None


def _score_of(place: int, placed: Placed) -> Amount | None:
    return placed.measured[place].score if placed.measured[place].bin else None

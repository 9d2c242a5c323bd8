"""The rows in use, one by one, for the audits of individuals. Their classes say what they mean, as in counting."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairspec.data.frame import Frame
from fairspec.data.limits import MAX_SPARK_ROWS
from fairspec.data.meaning import Meaning, Placed
from fairspec.data.query import Marks, listing_query
from fairspec.data.respelling import respell_place
from fairspec.data.sample import Floats
from fairspec.data.source import Arrays, Local, Source, places_of
from fairspec.data.tally import Tally, check_marks, layout_of, text_of
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.values import Value, value_of


class People(NamedTuple):
    """Everything has one entry for each row that `where` keeps, in the data's order. NaN is missing."""

    columns: pd.DataFrame
    """Floats, or else text. From a pandas frame, its own columns as they are, since a model was fitted on those."""
    absent: list[str]
    """The columns that were asked for, and that the data lacks."""
    groups: dict[str, "pd.Categorical[Any]"]
    decision: Floats | None
    outcome: Floats | None
    score: Floats | None
    """For a rating, its rank."""
    weight: Floats
    row: np.ndarray[Any, np.dtype[np.int64]]
    """Counted from 1, as in data errors."""


def list_people(
    meaning: Meaning,
    source: Source,
    used: Sequence[tuple[Tally, Placed]],
    names: Sequence[Mapping[str | Value | None, str | None]],
    wanted: Sequence[str],
) -> People:
    """`names` has, for each dimension, what its groups are called."""
    spec, plan = meaning.spec, meaning.plan
    if not isinstance(source, Local) and sum(tally.rows for tally, _ in used) > MAX_SPARK_ROWS:
        message = f"an audit of individuals takes at most {MAX_SPARK_ROWS:,} rows from Spark"
        advice = "pass a sample, narrow the rows with `where`, or save them as Parquet and read that without Spark"
        raise DataError(diagnose("limit", message, help=advice, path=source.path))
    found = {name: places_of(spec.column_behind(name), source.names) for name in wanted}
    present = {name: places for name, places in found.items() if places}
    classes = pd.Index([tally.class_id for tally, _ in used])

    def fetch(columns: Iterable[int], as_text: bool) -> Arrays:
        layout, places = layout_of(plan, source)
        fields = {str(at): f"c{len(places) + index}" for index, at in enumerate(dict.fromkeys(columns))}
        # Spark must not send the rows that are dropped. Here it is quicker to drop them afterwards.
        kept = None if isinstance(source, Local) else classes.tolist()
        arrays = source.arrays(
            lambda relation: listing_query(plan, layout, relation, source.dialect, fields, kept, as_text),
            [*places, *map(int, fields)],
        )
        arrays["class"] = classes.get_indexer(pd.Index(arrays.pop("class_id")))
        order = np.flatnonzero(arrays["class"] >= 0)
        order = order[np.argsort(arrays["row_place"][order], kind="stable")]
        return {name: values[order] for name, values in arrays.items()}

    def by_class(value: Callable[[Placed], Any]) -> Floats:
        return np.array([value(placed) for _, placed in used], dtype=float).take(np.asarray(rows["class"]))

    def amount(role: str, value: Callable[[Placed], Any]) -> Floats:
        """What SQL could not read is a class of its own."""
        own = rows.get(role, np.nan)
        return np.where(np.isfinite(own), own, by_class(value))

    def group(attribute: str) -> "pd.Categorical[Any]":
        place = plan.dimensions.index(attribute)
        called = [names[place][placed.groups[place]] for _, placed in used]
        declared = [each.name for each in getattr(spec.attribute(attribute), "groups", ())]
        seen = set(filter(None, called))
        ordered = [name for name in declared if name in seen] or sorted(seen)
        return pd.Categorical.from_codes(
            pd.Index(ordered).get_indexer(pd.Index(called))[rows["class"]], pd.Index(ordered)
        )

    def column(name: str, place: int) -> "pd.Series[Any]":
        if isinstance(source, Frame):
            return pd.Series(source.column(place).array[rows["row_place"] - 1])
        read = partial(_read, meaning, source, name, place, lambda: fetch([place], as_text=True))
        # Respelling a column that was counted would change its classes.
        may_respell = place not in layout_of(plan, source)[1] and _looks_punctuated(rows, place)
        if may_respell and isinstance(source, Local) and source.has_one_spelling and respell_place(source, place):
            respelt = read(fetch([place], as_text=False))
            del source.respelt[place]
            if respelt.dtype == float:
                return respelt
        return read(rows)

    rows = fetch([] if isinstance(source, Frame) else [at for each in present.values() for at in each], as_text=False)
    columns = {}
    for name, (place, *twins) in present.items():
        columns[name] = column(name, place)
        if not all(columns[name].equals(column(name, twin)) for twin in twins):
            message = f"two columns are called `{name}`, and they disagree"
            raise DataError(diagnose("twin-columns", message, help="rename or remove one", path=source.path))
    return People(
        pd.DataFrame(columns, index=pd.RangeIndex(len(rows["class"])), copy=False),
        [name for name in found if name not in present],
        {attribute.name: group(attribute.name) for attribute in spec.attributes},
        by_class(lambda placed: placed.decision) if spec.decision else None,
        by_class(lambda placed: placed.outcome) if spec.outcome else None,
        amount("score", lambda placed: placed.score) if spec.score else None,
        amount("weight", lambda placed: placed.weight),
        rows["row_place"].astype(np.int64),
    )


def _looks_punctuated(rows: Arrays, place: int) -> bool:
    """Whether the column may be numbers with thousands separators or a currency."""
    if np.any(rows.get(f"marks_{place}", 0) & int(Marks.COMMA_OR_THOUSANDS | Marks.POINT_OR_THOUSANDS)):
        return True
    texts = pd.unique(rows[f"text_{place}"][np.isnan(rows[f"number_{place}"])])
    return any(text and any(map(str.isdigit, text)) for text in texts)


def _read(
    meaning: Meaning, source: Source, name: str, place: int, as_text: Callable[[], Arrays], rows: Arrays
) -> "pd.Series[Any]":
    """Numbers, if every value is one. Otherwise text."""
    missing = meaning.spec.missing_in(meaning.spec.column_behind(name))

    def spelt(raws: Any) -> "pd.Series[Any]":
        codes, distinct = pd.factorize(raws)
        texts = [text_of(raw, source.separator == ";") for raw in distinct]
        if missing:
            texts = [None if text is None or value_of(text) in missing else text for text in texts]
        return pd.Series(np.array([*texts, None], dtype=object)[codes], dtype=object)

    numbers = rows[f"number_{place}"].astype(float)
    is_number = np.isfinite(numbers)
    words = spelt(rows[f"text_{place}"][~is_number])
    if words.notna().any():
        return spelt(as_text()[f"text_{place}"]) if is_number.any() else words
    if source.separator:
        check_marks(name, Marks(int(np.bitwise_or.reduce(rows[f"marks_{place}"]))), source)
    codes = [float(each.number) for each in missing if each.number is not None and abs(each.number) < 1e300]
    return pd.Series(np.where(is_number & ~np.isin(numbers, codes), numbers, np.nan))

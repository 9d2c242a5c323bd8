"""A pandas frame, a dict of arrays, or a statistics file. A column is converted only when a query reads it."""

import struct
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairspec.data.engines.duck import DuckDB
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Field, Relation, places_of, typed_field, unreadable

_FLOATS = {2: "HALF", 4: "FLOAT", 8: "DOUBLE"}

_STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


class Frame(Relation):
    engine: DuckDB

    def __init__(self, engine: DuckDB, frame: pd.DataFrame, wanted: Collection[str], path: str | None = None) -> None:
        self.engine, self._frame, self.path = engine, frame, path
        self._levels = [level for level in range(frame.index.nlevels) if _is_column(frame, level)]
        self.names = [*map(str, frame.columns), *(str(frame.index.names[level] or "") for level in self._levels)]
        self.most_rows = len(frame)
        self._wanted = {place for name in wanted for place in places_of(name, self.names)}
        self._converted: dict[int, tuple[Any, str]] = {}

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        self._converted |= {place: self._convert(place) for place in places if place not in self._converted}
        columns = {f"p{place}": self._converted[place][0] for place in places}
        view = self.engine.view_of(pd.DataFrame(columns or {"p": np.zeros(len(self._frame))}, copy=False))
        return [self._field(place) for place in places], view

    def _field(self, place: int) -> Field:
        _, sql_type = self._converted[place]
        return typed_field(f"p{place}", sql_type) if sql_type else Field(f"p{place}")

    def column(self, place: int) -> Any:
        frame, width = self._frame, len(self._frame.columns)
        return frame.iloc[:, place] if place < width else frame.index.get_level_values(self._levels[place - width])

    def _convert(self, place: int) -> tuple[Any, str]:
        """An array with its type in SQL, or else a categorical of text."""
        column = _without_number_categories(pd.Series(self.column(place), copy=False))
        stored = getattr(column.dtype, "numpy_dtype", column.dtype)
        if isinstance(stored, np.dtype) and stored.kind == "f" and stored.itemsize in _FLOATS:
            numbers = column.to_numpy(f"f{max(stored.itemsize, 4)}", na_value=np.nan)
            return np.ascontiguousarray(numbers), _FLOATS[stored.itemsize]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu":
            return np.ascontiguousarray(column.to_numpy(column.dtype.newbyteorder("="))), "BIGINT"
        if isinstance(column.dtype, np.dtype | pd.DatetimeTZDtype) and column.dtype.kind == "M":
            times = column.dt.tz_convert(None) if column.dt.tz else column
            return np.ascontiguousarray(times.to_numpy("datetime64[us]")), "TIMESTAMP"
        return self._as_text(column, place), ""

    def _as_text(self, column: "pd.Series[Any]", place: int) -> "pd.Categorical[Any]":
        try:
            codes, distinct = pd.factorize(column)
        except (TypeError, NotImplementedError):
            codes, distinct = pd.factorize(column.astype(object).map(str, na_action="ignore"))
            if place in self._wanted and any(map(pd.api.types.is_list_like, column.dropna()[:100])):
                message = f"column `{self.names[place]}` holds lists or other collections"
                raise unreadable(self.path, message, "give each row one value") from None
        values = distinct.tolist()
        try:
            spelt = [each if type(each) is str else self._spelt(each) for each in values]
            "".join(spelt).encode()  # DuckDB takes only valid Unicode.
        except UnicodeError:
            if place in self._wanted:
                message = f"column `{self.names[place]}` holds text that is not valid Unicode"
                raise unreadable(self.path, message, "read the data again with its real encoding") from None
            spelt = list(map(ascii, values))
        # Values that differ may be spelt alike, as 1 and "1" are. The last text stands for the code -1: no value.
        merged, texts = pd.factorize(np.array([*spelt, ""], dtype=object))
        return pd.Categorical.from_codes(merged[codes], pd.Index(texts, dtype=object))

    def _spelt(self, value: object) -> str:
        if isinstance(value, bytes):
            return value.decode()
        return str(value).replace(".", self.decimal) if pd.api.types.is_number(value) else str(value)


def _is_column(frame: pd.DataFrame, level: int) -> bool:
    """An index with no name is no column of the spec's, but it may be where a total has its label."""
    if name := frame.index.names[level]:
        return name not in frame.columns
    return frame.index.get_level_values(level).dtype.kind == "O"


def _without_number_categories(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Floats must keep their width, or a 32-bit 0.7 would be spelt as the double 0.699999988."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "f":
        return column.astype(dtype.categories.dtype)
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        return column.astype(pd.ArrowDtype(dtype.pyarrow_dtype.value_type))
    return column


def frame_of(arrays: Mapping[Any, Any]) -> pd.DataFrame:
    """Values are matched by position. pandas would match series by their index, and fill the gaps with NaN."""
    columns = {}
    for name, values in arrays.items():
        if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
            values = np.asarray(values)
            values = values[:, 0] if values.shape[1:] == (1,) else values
            if values.ndim != 1:
                raise unreadable(None, f"`{name}` is not a list of values, one for each row")
        columns[name] = pd.Series(values).reset_index(drop=True)
    if len({len(column) for column in columns.values()}) > 1:
        lengths = ", ".join(f"`{name}` has {len(column):,}" for name, column in columns.items())
        raise unreadable(None, "the arrays have different lengths", why=lengths)
    indexed = {name: values.index for name, values in arrays.items() if isinstance(values, pd.Series)}
    first = next(iter(indexed), None)
    for name, index in indexed.items():
        if not index.equals(indexed[first]):
            message = f"the series `{first}` and `{name}` have different indexes, so their rows may not match"
            raise unreadable(None, message, "join them in a frame, or pass `.to_numpy()` to match by position")
    return pd.DataFrame(columns, copy=False)


def read_statistics_file(file: Path, path: str, suffix: str, options: ReadOptions) -> pd.DataFrame:
    """From Stata, SPSS or SAS. A value that has a label is read as its label, which is what those programs show."""
    if suffix == ".dta":
        return _stata(file, path)
    try:
        import pyreadstat
    except ImportError:
        advice = "install the `stats` extra, or run `pip install pyreadstat`"
        raise unreadable(path, f"reading a `{suffix}` file needs pyreadstat", advice) from None
    # The file names its own encoding, though old ones may name it wrongly.
    encoding = {} if options.encoding == "utf-8" or suffix == ".por" else {"encoding": options.encoding}
    try:
        frame, details = getattr(pyreadstat, _STATISTICS_READERS[suffix])(str(file), **encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise unreadable(path, f"the file is not a `{suffix}` file, or is damaged", why=str(error)) from None
    labelled: pd.DataFrame = pyreadstat.set_value_labels(frame, details, formats_as_category=False)
    return labelled


def _stata(file: Path, path: str) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            return pd.read_stata(file, compression=None)
    except (ValueError, struct.error, StopIteration, LookupError) as error:
        cause = " ".join(str(error).split())[:300]
        raise unreadable(path, "the file is not a Stata file, or is damaged", why=cause) from None

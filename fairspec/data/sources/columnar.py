"""Polars, Arrow and DuckDB frames. The columns in use reach DuckDB as an Arrow stream, without a copy."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from fairspec.data.engines.duck import DuckDB
from fairspec.data.relation import Field, Relation, typed_field


class _Stream:
    """Hides a frame's type from DuckDB, which would import pyarrow, or refuse another connection's relation."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        self._frame = self._make()
        return self._frame.__arrow_c_stream__()


class Columnar(Relation):
    """`select` gives a frame of the columns at some places, in that order. Those at `halves` were 16-bit floats."""

    engine: DuckDB

    def __init__(
        self,
        engine: DuckDB,
        names: Sequence[str],
        select: Callable[[list[int]], Any],
        halves: Collection[int] = (),
        most_rows: int | None = None,
    ) -> None:
        self.engine, self.names, self._select, self._halves, self.most_rows = engine, names, select, halves, most_rows

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        distinct = sorted(set(places)) or [0]
        view = self.engine.view_of(_Stream(lambda: self._select(distinct)))
        types = dict(zip(distinct, self.engine.types_in(view), strict=True)) | dict.fromkeys(self._halves, "HALF")
        aliases = ", ".join(f"p{place}" for place in distinct)
        return [typed_field(f"p{place}", types[place]) for place in places], f"{view} AS stored({aliases})"


def from_polars(engine: DuckDB, frame: Any) -> Columnar:
    import polars as pl

    schema, collected = frame.collect_schema(), {}

    def plain(column: Any) -> Any:
        dtype = column.dtype
        if type(dtype).__name__ == "Extension":
            return pl.Series(column.name, _plain_arrow(column.to_arrow()))
        if dtype == pl.Object or dtype.is_nested():
            return pl.Series(column.name, [None if each is None else str(each) for each in column.to_list()], pl.String)
        if dtype.is_float():
            return column if dtype == pl.Float64 else column.cast(pl.Float32)
        is_plain = dtype in (pl.Int64, pl.Int32, pl.Int16, pl.Int8, pl.Datetime, pl.Duration, pl.Binary, pl.Decimal)
        return column if is_plain else column.cast(pl.String)

    def select(places: list[int]) -> Any:
        if tuple(places) not in collected:
            collected[tuple(places)] = pl.DataFrame(list(map(plain, frame.lazy().select(pl.nth(places)).collect())))
        return collected[tuple(places)]

    halves = [place for place, dtype in enumerate(schema.dtypes()) if str(dtype) == "Float16"]
    return Columnar(engine, schema.names(), select, halves, frame.height if isinstance(frame, pl.DataFrame) else None)


def from_arrow(engine: DuckDB, data: Any) -> Columnar:
    """A table, a batch, a dataset, or a reader, which can be read only once and so is kept."""
    import pyarrow as pa

    is_dataset = hasattr(data, "scanner")
    table = data if is_dataset else pa.table(data)
    names = table.schema.names

    def plain(batch: Any) -> Any:
        return pa.record_batch({f"p{index}": _plain_arrow(column) for index, column in enumerate(batch.columns)})

    def select(places: list[int]) -> Any:
        if is_dataset:
            batches = table.scanner(columns=[names[place] for place in places]).to_reader()
        else:
            batches = table.select(places).to_reader()
        empty = pa.record_batch([pa.nulls(0, each) for each in batches.schema.types], batches.schema.names)
        reader = pa.RecordBatchReader.from_batches(plain(empty).schema, map(plain, batches))
        return reader if is_dataset else reader.read_all()

    types = [each.value_type if pa.types.is_dictionary(each) else each for each in table.schema.types]
    halves = [place for place, each in enumerate(types) if each == pa.float16()]
    return Columnar(engine, names, select, halves, None if is_dataset else len(table))


def _plain_arrow(array: Any) -> Any:
    """The array in a type that DuckDB reads."""
    import pyarrow as pa

    if pa.types.is_dictionary(array.type) and array.type.value_type not in (pa.string(), pa.large_string()):
        return _plain_arrow(array.dictionary).take(array.indices)
    if isinstance(array.type, pa.BaseExtensionType):
        # pandas knows how to spell its own intervals and periods.
        values = array.to_pandas() if array.type.extension_name.startswith("pandas.") else array.to_pylist()
        pairs = zip(values, array.is_valid().to_pylist(), strict=True)
        return pa.array([str(value) if is_valid else None for value, is_valid in pairs], pa.string())
    if pa.types.is_decimal256(array.type):
        return array.cast(pa.string())
    return array.cast(pa.float32()) if array.type == pa.float16() else array


def from_duckdb(engine: DuckDB, relation: Any) -> Columnar:
    def select(places: list[int]) -> Any:
        return relation.project(", ".join(f"#{place + 1} AS p{place}" for place in places))

    return Columnar(engine, relation.columns, select)

"""DuckDB, which runs the queries on every file and on every frame but Spark's."""

import glob
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

import duckdb

from fairspec.data.engines import Arrays, Dialect, Engine, QueryError, ResultRow
from fairspec.data.options import Progress
from fairspec.diagnostics import DataError, diagnose

T = TypeVar("T")

_OF_THE_DATA = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ConversionException,
    duckdb.NotImplementedException,
)


class DuckDB(Engine):
    dialect = Dialect(regexp_test="regexp_matches", regexp_literal="'{}'", wide_integer="HUGEINT", hash="hash({})")

    def __init__(self) -> None:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
        self._connection = duckdb.connect(config=offline)  # type: ignore[arg-type]
        self._views = count()
        # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to touch the setting.
        with suppress(duckdb.InvalidInputException):
            self._connection.execute("SET enable_progress_bar = false")

    def view_of(self, frame: object) -> str:
        name = f"frame{next(self._views)}"
        with _translated():
            self._connection.register(name, frame)
        return name

    def types_in(self, table: str) -> list[str]:
        return [row["column_type"] for row in self.rows(f"DESCRIBE FROM {table}")]

    def rows(self, sql: str) -> list[ResultRow]:
        return self._run(sql, _rows_of)

    def arrays(self, sql: str) -> Arrays:
        import numpy as np

        found: Arrays = self._run(sql, duckdb.DuckDBPyConnection.fetchnumpy)
        return {
            name: np.where(values.mask, np.array(None), values.data) if np.ma.isMaskedArray(values) else values
            for name, values in found.items()
        }

    def progress(self) -> Progress:
        connection = self._connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")

        def share_done() -> float | None:
            percent = connection.query_progress()
            return percent / 100 if percent > 0 else None

        return share_done

    def close(self) -> None:
        self._connection.close()

    def _run(self, sql: str, fetch: Callable[[duckdb.DuckDBPyConnection], T]) -> T:
        """In a thread of its own: in the main one, DuckDB holds signals back, and swallows KeyboardInterrupt."""
        with _translated(), ThreadPoolExecutor(1) as thread:
            running = thread.submit(lambda: fetch(self._connection.execute(sql)))
            try:
                return running.result()
            finally:
                while not running.done():
                    self._connection.interrupt()
                    wait([running], timeout=0.05)


def _rows_of(result: duckdb.DuckDBPyConnection) -> list[ResultRow]:
    names = [description[0] for description in result.description]
    if any(str(description[1]).endswith("[]") for description in result.description):
        # A list with an entry for each row of the data is far too long for Python's own lists.
        columns = result.fetchnumpy()
        rows = list(zip(*(columns[name].tolist() for name in names), strict=True))
    else:
        rows = result.fetchall()
    return [dict(zip(names, row, strict=True)) for row in rows]


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except duckdb.OutOfMemoryException:
        advice = "check that no attribute or `given` column is an identifier"
        raise DataError(diagnose("limit", "there is not enough memory to count this data", help=advice)) from None
    except duckdb.Error as error:
        # A damaged Parquet file can raise the base class itself.
        if isinstance(error, _OF_THE_DATA) or type(error) is duckdb.Error:
            raise QueryError(str(error)) from error
        raise


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def file_literal(path: Path) -> str:
    """A path in SQL, naming that one file even if it looks like a pattern."""
    return text_literal(glob.escape(str(path.absolute())))

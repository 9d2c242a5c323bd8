"""What the counting query runs on, and how the spec's columns are found in it."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from fairspec.data.options import Gauge
from fairspec.data.plan import Column
from fairspec.data.query import Dialect
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.wording import closest, code_listing
from fairspec.model.values import fold

DUCKDB = Dialect(matches="regexp_matches({}, '{}')", wide_integer="HUGEINT", hash="hash({})")

_NOT_THE_DATA = (duckdb.OutOfMemoryException, duckdb.InterruptException, duckdb.ParserException, duckdb.BinderException)

T = TypeVar("T")
Row = dict[str, Any]
Arrays = dict[str, Any]
Query = Callable[[str], str]
"""Makes a query from the text of the relation that it reads."""


class Source(ABC):
    """A dataset. `path` is `None` for a frame, and `separator` is set where numbers are text as people write it."""

    dialect = DUCKDB
    path: str | None = None
    separator: str | None = None
    names: Sequence[str]

    @abstractmethod
    def run(self, query: Query, places: Sequence[int]) -> list[Row]:
        """Run `query` on the columns at `places`, as c0, c1, ..., with `row_place` counting rows from 1."""

    def arrays(self, query: Query, places: Sequence[int]) -> Arrays:
        """As `run`, for a long result that is not empty: a numpy array for each column. Only text may be null."""
        import numpy as np

        rows = self.run(query, places)
        kinds = {name: None if isinstance(first, int | float) else object for name, first in rows[0].items()}
        return {name: np.array([row[name] for row in rows], dtype=kind) for name, kind in kinds.items()}

    def without_empty_rows(self) -> bool:
        """Leave wholly empty rows out of later runs. False if that changes nothing."""
        return False

    def gauge(self) -> Gauge:
        return lambda: None

    @abstractmethod
    def close(self) -> None: ...


class Local(Source):
    """A dataset that DuckDB reads. `respelt` has, for a column's place, SQL that rewrites its text `{}`."""

    has_one_spelling = True

    def __init__(self) -> None:
        self.respelt: dict[int, str] = {}
        self.held = ExitStack()

    @abstractmethod
    def table(self, places: Sequence[int]) -> tuple[list[str], str]:
        """SQL for the columns at `places`, and for what they are selected from."""

    def recover(self, error: duckdb.Error, places: Sequence[int]) -> bool:
        """After DuckDB failed: raise a `DataError` if the data is at fault, or else say whether to try again."""
        return False

    def run(self, query: Query, places: Sequence[int]) -> list[Row]:
        return self._run(query, places, self.fetch)

    def arrays(self, query: Query, places: Sequence[int]) -> Arrays:
        import numpy as np

        found: Arrays = self._run(query, places, lambda sql: self.connection.execute(sql).fetchnumpy())
        return {
            name: np.where(values.mask, np.array(None), values.data) if np.ma.isMaskedArray(values) else values
            for name, values in found.items()
        }

    def _run(self, query: Query, places: Sequence[int], fetch: Callable[[str], T]) -> T:
        while True:
            try:
                fields, table = self.table(places)
                fields = [self.respelt.get(at, "{}").replace("{}", sql) for at, sql in zip(places, fields, strict=True)]
                return fetch(query(selection(fields, table, "row_number() OVER () AS row_place")))
            except duckdb.Error as error:
                if isinstance(error, _NOT_THE_DATA) or not self.recover(error, places):
                    raise

    def fetch(self, sql: str) -> list[Row]:
        result = self.connection.execute(sql)
        names = [description[0] for description in result.description]
        if any(str(description[1]).endswith("[]") for description in result.description):
            # A list with an entry for each row of the data is far too long for Python's own lists.
            columns = result.fetchnumpy()
            rows = list(zip(*(columns[name].tolist() for name in names), strict=True))
        else:
            rows = result.fetchall()
        return [dict(zip(names, row, strict=True)) for row in rows]

    @cached_property
    def connection(self) -> duckdb.DuckDBPyConnection:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
        connection = self.held.enter_context(duckdb.connect(config=offline))  # type: ignore[arg-type]
        # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to touch the setting.
        with suppress(duckdb.InvalidInputException):
            connection.execute("SET enable_progress_bar = false")
        return connection

    def gauge(self) -> Gauge:
        connection = self.connection.execute("SET enable_progress_bar_print = false; SET enable_progress_bar = true")
        return lambda: percent / 100 if (percent := connection.query_progress()) > 0 else None

    def close(self) -> None:
        self.held.close()


def selection(fields: Sequence[str], table: str, extra: str) -> str:
    renamed = [f"{field} AS c{index}" for index, field in enumerate(fields)]
    return f"SELECT {', '.join([*renamed, extra])} FROM {table}"


def typed_field(field: str, kind: str) -> str:
    """A typed column as the query reads it: as a number if it is one, and otherwise as a file would spell it."""
    if kind == "FLOAT":  # By way of its shortest decimal, so that a 32-bit 0.3 is 0.3.
        return f"CAST(CAST({field} AS STRING) AS DOUBLE)"
    if kind == "TIMESTAMP WITH TIME ZONE":  # The day must not depend on where the machine stands.
        return f"CAST(make_timestamp(epoch_us({field})) AS STRING)"
    return field if kind == "DOUBLE" or kind.endswith(("INT", "INTEGER")) else f"CAST({field} AS STRING)"


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def file_literal(path: Path) -> str:
    """A path in SQL, naming that one file even if it looks like a pattern."""
    return text_literal(glob.escape(str(path.absolute())))


def places_of(column: str, names: Sequence[str]) -> list[int]:
    """Where a column and its twins are. An exact name wins over a near one."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if fold(name) == fold(column)]


def missing_column(column: Column, source: Source) -> Diagnostic:
    names = [name.strip()[:60] for name in source.names if name.strip()]
    meant = closest(column.name, names)
    advice = "if the file has no header, name its columns with --columns" if source.separator else ""
    return diagnose(
        "missing-column",
        f"the data has no column `{column.name}`",
        column.span,
        why=f"{source.path or 'the frame'} has {code_listing(names, most=20) or 'no columns'}",
        help=f"did you mean `{meant}`?" if meant else advice,
        path=source.path,
    )


def first_match(column: str, pattern: str, source: Source) -> list[str]:
    """Words for the first value in a column of text that matches, with its row."""
    test = source.dialect.matches.format("c0", pattern)
    found = source.run(
        lambda rows: f"SELECT c0, row_place FROM ({rows}) AS source WHERE {test} ORDER BY row_place LIMIT 1",
        places_of(column, source.names)[:1],
    )
    return [f"data row {row['row_place']:,} holds `{row['c0'].strip()[:80]}`" for row in found]


def unreadable(path: str | None, message: str, help: str = "") -> DataError:
    return DataError(diagnose("unreadable", message, help=help, path=path))

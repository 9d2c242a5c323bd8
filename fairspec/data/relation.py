"""A dataset as counting sees it: named columns of numbers or text, on an engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from fairspec.data.engines import Arrays, Dialect, Engine, QueryError, ResultRow
from fairspec.diagnostics import DataError, Record, diagnose
from fairspec.model.values import fold

T = TypeVar("T")


class Field(NamedTuple):
    """SQL for one column. What is not a number is text, as a file would spell it."""

    sql: str
    is_number: bool = False


class Selected(NamedTuple):
    """A query for some columns, as c0, c1 and so on, and for `row_place`, which counts rows from 1 if asked to."""

    sql: str
    fields: Sequence[Field]
    dialect: Dialect


Query = Callable[[Selected], str]


class PassedOver(Record):
    """Lines or rows that are nobody.

    `first` is a line of the file for a title, or for what `--skip` skips, and otherwise a data row if it is known.
    """

    kind: Literal["skipped", "title", "header", "empty", "total", "footer"]
    rows: int
    first: int | None = None
    label: str | None = None
    """What marked a total."""


class Origin(Record):
    """A file or a frame that was read. A frame has no `path`."""

    path: str | None
    sheet: str | None = None
    unread_sheets: tuple[str, ...] = ()
    passed_over: tuple[PassedOver, ...] = ()


class Relation(ABC):
    engine: Engine
    names: Sequence[str]
    path: str | None = None
    is_text_file = False
    decimal = "."
    """The decimal mark that is likeliest in its text."""
    most_rows: int | None = None
    """A limit on its rows, where one is known without reading them."""

    @abstractmethod
    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        """The columns at `places`, and SQL for what they are selected from."""

    @property
    def origins(self) -> list[Origin]:
        return [Origin(path=self.path)]

    def row_place(self) -> str:
        return "row_number() OVER ()"

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        """Raise a `DataError` for a query that failed. A source that has another way to the same rows returns."""
        raise unreadable(self.path, "the data could not be read", why=str(error).partition("\n")[0][:300]) from error

    def rows(self, query: Query, places: Sequence[int], numbered: bool = False) -> list[ResultRow]:
        return self._run(query, places, numbered, self.engine.rows)

    def arrays(self, query: Query, places: Sequence[int]) -> Arrays:
        return self._run(query, places, True, self.engine.arrays)

    def _run(self, query: Query, places: Sequence[int], numbered: bool, fetch: Callable[[str], T]) -> T:
        while True:
            try:
                fields, table = self.table(places)
                sql = selection(fields, table, f"{self.row_place() if numbered else 0} AS row_place")
                renamed = [Field(f"c{index}", field.is_number) for index, field in enumerate(fields)]
                return fetch(query(Selected(sql, renamed, self.engine.dialect)))
            except QueryError as error:
                self.explain(error, places)


def selection(fields: Sequence[Field], table: str, extra: str) -> str:
    renamed = [f"{field.sql} AS c{index}" for index, field in enumerate(fields)]
    return f"SELECT {', '.join([*renamed, extra])} FROM {table}"


def typed_field(column: str, sql_type: str) -> Field:
    """A narrow float goes by way of its shortest decimal, so that a 32-bit or 16-bit 0.7 is 0.7."""
    if sql_type == "FLOAT":
        return Field(f"CAST(CAST({column} AS STRING) AS DOUBLE)", is_number=True)
    if sql_type == "HALF":
        return Field(_shortest_half(f"CAST({column} AS DOUBLE)"), is_number=True)
    if sql_type == "TIMESTAMP WITH TIME ZONE":  # The day must not depend on where the machine stands.
        return Field(f"CAST(make_timestamp(epoch_us({column})) AS STRING)")
    if sql_type == "DOUBLE" or sql_type.endswith(("INT", "INTEGER")):
        return Field(column, is_number=True)
    if sql_type.startswith("DECIMAL") and sql_type.endswith(")"):
        return Field(f"CAST({column} AS STRING)", is_number=True)
    return Field(f"CAST({column} AS STRING)")


def _shortest_half(number: str) -> str:
    """The decimal of fewest digits that is nearer to this 16-bit float than to the next. Five always do."""
    exponent = f"floor(log2(abs({number}) * (1 - 1e-9)))"  # Just below a power of two, floats are closer together.
    reach = f"power(2, greatest({exponent}, -14) - 11)"
    *shorter, longest = (f"CAST(printf('%.{digits}g', {number}) AS DOUBLE)" for digits in range(1, 6))
    tries = " ".join(f"WHEN abs({each} - {number}) < {reach} THEN {each}" for each in shorter)
    return f"CASE WHEN NOT isfinite({number}) OR {number} = floor({number}) THEN {number} {tries} ELSE {longest} END"


def places_of(column: str, names: Sequence[str]) -> list[int]:
    """Where a column and its twins are. An exact name wins over a near one."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if fold(name) == fold(column)]


def unreadable(path: str | None, message: str, help: str = "", why: str = "") -> DataError:
    return DataError(diagnose("unreadable", message, why=why, help=help, path=path))

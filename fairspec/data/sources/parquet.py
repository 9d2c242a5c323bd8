"""Parquet: one file, or the parts of one dataset."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from fairspec.data.engines import QueryError, ResultRow
from fairspec.data.engines.duck import DuckDB, file_literal, text_literal
from fairspec.data.relation import Field, Relation, typed_field, unreadable

_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Parquet(Relation):
    """Files of one schema. A folder such as `race=Black`, below `root`, gives its files a column."""

    engine: DuckDB

    def __init__(self, engine: DuckDB, files: Sequence[Path], path: str, root: Path | None = None) -> None:
        self.engine, self.path, self._files, self._root = engine, path, files, root
        listed = f"[{', '.join(map(file_literal, files))}]"
        self._table = f"read_parquet({listed}, hive_partitioning = false)"
        try:
            self._types = engine.types_in(self._table)
            elements = engine.rows(f"SELECT * FROM parquet_schema({listed})")
        except QueryError as error:
            self.explain(error, ())
        self._schemas: dict[str, list[ResultRow]] = defaultdict(list)
        for element in elements:
            self._schemas[element.pop("file_name")].append(element)
        columns = list(_top_level(next(iter(self._schemas.values()))[1:]))
        for place, column in enumerate(columns):
            if str(column["logical_type"]).startswith("Float16"):
                self._types[place] = "HALF"
        stored = [column["name"] for column in columns]
        self._partitions = [dict(_partitions(file, root)) if root else {} for file in files]
        self.names = [*stored, *dict.fromkeys(key for each in self._partitions for key in each if key not in stored)]

    def by_schema(self) -> list["Parquet"]:
        """DuckDB would cast every part to the types of the first, and so round a late 0.6 to 1."""
        alike: dict[tuple[object, ...], list[Path]] = defaultdict(list)
        for file, schema in self._schemas.items():
            alike[tuple(tuple(element.values()) for element in schema[1:])].append(Path(file))
        if len(alike) == 1:
            return [self]
        return [Parquet(self.engine, files, os.path.relpath(files[0]), self._root) for files in alike.values()]

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        aliases = ", ".join(f"p{place}" for place in range(len(self._types)))
        return list(map(self._field, places)), f"{self._table} AS stored({aliases})"

    def _field(self, place: int) -> Field:
        if place < len(self._types):
            return typed_field(f"p{place}", self._types[place])
        values = ", ".join(text_literal(each.get(self.names[place], "")) for each in self._partitions)
        return Field(f"[{values}][CAST(file_index AS BIGINT) + 1]")

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        culprit = next((f"`{file.name}`" for file in self._files if f"{file.absolute()}'" in str(error)), "a part")
        message = f"{'the file' if len(self._files) == 1 else culprit} is not Parquet, or is damaged"
        raise unreadable(self.path, message) from error


def _partitions(file: Path, root: Path) -> Iterator[tuple[str, str]]:
    for folder in file.absolute().relative_to(root.absolute()).parts[:-1]:
        key, equals, value = folder.partition("=")
        if equals:
            yield unquote(key), "" if value == _NO_PARTITION else unquote(value)


def _top_level(schema: list[ResultRow]) -> Iterator[ResultRow]:
    """The columns, with their names as the file has them. DuckDB's own are changed to keep twins apart."""
    nested = 0
    for element in schema:
        if nested:
            nested -= 1
        else:
            yield element
        nested += element["num_children"] or 0

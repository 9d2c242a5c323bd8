"""JSON Lines, or a JSON array of objects. Every value is read as text, and no type is guessed."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

from fairspec.data.engines import QueryError
from fairspec.data.engines.duck import DuckDB, file_literal, text_literal
from fairspec.data.relation import Field, Relation, unreadable
from fairspec.data.sources.staging import (
    BYTE_ORDER_MARK,
    decoding,
    end_of,
    excerpt,
    malformed,
    no_rows,
    start_of,
)
from fairspec.diagnostics import DataError
from fairspec.model.values import fold


class JsonObjects(Relation):
    path: str

    def __init__(self, engine: DuckDB, file: Path, path: str, wanted: Collection[str], held: ExitStack) -> None:
        if start_of(file).startswith(BYTE_ORDER_MARK):
            file = excerpt(file, len(BYTE_ORDER_MARK), file.stat().st_size, held)
        self.engine, self.path, self._file = engine, path, file
        self._is_array = start_of(file).lstrip().startswith(b"[")
        if self._is_array and not end_of(file).rstrip().endswith(b"]"):  # DuckDB would read as much as there is.
            raise malformed(path, "the JSON array has no closing `]`, so the file may be cut short", "export it again")
        shapes = self._shapes()
        if not shapes:
            raise no_rows(path)
        repeated = {key for keys in shapes for key, count in Counter(keys).items() if count > 1}
        if twice := [key for key in repeated if fold(key) in map(fold, wanted)]:
            raise unreadable(path, f"an object has the key `{min(twice)}` twice", "rename or remove one of them")
        self._keys = _columns(shapes)
        self.names = [keys[0] for keys in self._keys]

    def _shapes(self) -> list[list[str]]:
        """Each list of keys that some row has. Objects that span lines can only be read on one thread."""
        for layout in ("array",) if self._is_array else ("newline_delimited", "unstructured"):
            self._table = (
                f"read_json_objects({file_literal(self._file)}, format = '{layout}', compression = 'uncompressed', "
                "hive_partitioning = false)"
            )
            try:
                keys = "CASE WHEN starts_with(json, '{') THEN json_keys(json) END"
                sizes = f"SELECT {keys} AS names, count(*) AS size FROM {self._table} GROUP BY 1"
                found = self.engine.rows(f"SELECT CAST(to_json(names) AS STRING) AS names, size FROM ({sizes})")
            except QueryError:
                continue
            shapes = [json.loads(row["names"] or "null") for row in found]
            self.most_rows = sum(row["size"] for row in found)
            if None not in shapes:
                return sorted(filter(None, shapes), key=lambda keys: (-len(keys), keys))
        raise self._malformed()

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        keys = list(dict.fromkeys(key for place in places for key in self._keys[place]))
        pointers = ", ".join(text_literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys or ["-"])
        cell, shown = "cells[{0}]", f"json_extract_string(json, [{pointers}]) AS cells"
        if self.decimal == ",":  # JSON's own numbers have a point, whatever its text has.
            cell = "CASE WHEN types[{0}] = 'DOUBLE' THEN replace(cells[{0}], '.', ',') ELSE cells[{0}] END"
            shown += f", json_type(json, [{pointers}]) AS types"
        fields = [", ".join(cell.format(keys.index(key) + 1) for key in self._keys[place]) for place in places]
        return [Field(f"coalesce({field})") for field in fields], f"(SELECT {shown} FROM {self._table})"

    def _malformed(self) -> DataError:
        message = "the file is not a list of JSON objects"
        with decoding(self.path), self._file.open(encoding="utf-8") as text:
            for number, line in enumerate(text, 1):
                if not self._is_array and line.strip() and not _is_object(line):
                    message = f"line {number} is not a JSON object"
                    break
        advice = 'write one object a line, such as {"sex": "F", "hired": true}'
        return malformed(self.path, message, advice)


def _is_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _columns(shapes: list[list[str]]) -> list[list[str]]:
    """The keys of each column. `Sex` in one row and `sex` in another are one column, unless some row has both."""
    alike: dict[str, list[str]] = defaultdict(list)
    for key in dict.fromkeys(key for keys in shapes for key in keys):
        alike[fold(key)].append(key)
    columns = []
    for keys in alike.values():
        meet = len(keys) > 1 and any(len(set(keys).intersection(shape)) > 1 for shape in shapes)
        columns += [[key] for key in keys] if meet else [keys]
    return columns

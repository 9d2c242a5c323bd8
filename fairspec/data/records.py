"""JSON Lines, or a JSON array of objects. Every value is read as text, and no type is guessed."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import duckdb

from fairspec.data.source import Local, file_literal, text_literal, unreadable
from fairspec.data.staging import MARK, decoding, start_of, stretch
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.values import fold


class Records(Local):
    path: str

    def __init__(self, file: Path, path: str) -> None:
        super().__init__()
        if start_of(file).startswith(MARK):
            file = stretch(file, len(MARK), file.stat().st_size, self.held)
        self.path, self._file = path, file
        self._is_array = start_of(file).lstrip().startswith(b"[")
        shapes = self._shapes()
        if not shapes:
            raise DataError(diagnose("no-rows", "the file has no rows", path=path))
        self._repeated = {key for keys in shapes if len(set(keys)) < len(keys) for key in keys if keys.count(key) > 1}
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
                shapes = [
                    row[0] for row in self.connection.execute(f"SELECT DISTINCT {keys} FROM {self._table}").fetchall()
                ]
            except duckdb.InvalidInputException:
                continue
            if None not in shapes:
                return sorted(filter(None, shapes), key=lambda keys: (-len(keys), keys))
        raise self._malformed()

    def table(self, places: Sequence[int]) -> tuple[list[str], str]:
        keys = list(dict.fromkeys(key for place in places for key in self._keys[place]))
        for key in self._repeated.intersection(keys):
            raise unreadable(self.path, f"an object has the key `{key}` twice", "rename or remove one of them")
        pointers = ", ".join(text_literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys or ["-"])
        fields = [", ".join(f"cells[{keys.index(key) + 1}]" for key in self._keys[place]) for place in places]
        rows = f"SELECT json_extract_string(json, [{pointers}]) AS cells FROM {self._table} WHERE json <> '{{}}'"
        return [f"coalesce({field})" for field in fields], f"({rows})"

    def _malformed(self) -> DataError:
        message = "the file is not a list of JSON objects"
        with decoding(self.path), self._file.open(encoding="utf-8") as text:
            for number, line in enumerate(text, 1):
                if not self._is_array and line.strip() and not _is_object(line):
                    message = f"line {number} is not a JSON object"
                    break
        advice = 'write one object a line, such as {"sex": "F", "hired": true}'
        return DataError(diagnose("malformed-row", message, help=advice, path=self.path))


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

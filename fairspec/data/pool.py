"""Several files as one dataset. Their columns are matched by name."""

from collections.abc import Collection, Sequence

import duckdb

from fairspec.data.source import Local, places_of, selection, unreadable
from fairspec.model.values import fold


class Pool(Local):
    def __init__(self, members: Sequence[Local], path: str, wanted: Collection[str]) -> None:
        super().__init__()
        self.path, self._members = path, members
        separators = {member.separator for member in members}
        self.has_one_spelling = ";" not in separators or len(separators) == 1
        self.separator = separators.pop() if len(separators) == 1 else ","
        others = {fold(name): name for member in members for name in member.names}
        names = [*wanted, *(name for key, name in others.items() if key not in map(fold, wanted))]
        # A column is listed as often as some file has it, so that twins are still compared.
        self._columns = [
            (name, twin)
            for name in names
            for twin in range(max(len(places_of(name, member.names)) for member in members))
        ]
        self.names = [name for name, _ in self._columns]

    def table(self, places: Sequence[int]) -> tuple[list[str], str]:
        parts = []
        for member in self._members:
            fields, table = member.table(self._places_in(member, places))
            fields = [f"CAST({field} AS STRING)" for field in fields]
            if member.separator == ";" and not self.has_one_spelling:
                fields = list(map(_with_marks_swapped, fields))
            parts.append(selection(fields, table, "1 AS present"))
        return [f"c{index}" for index in range(len(places))], f"({' UNION ALL '.join(parts)})"

    def recover(self, error: duckdb.Error, places: Sequence[int]) -> bool:
        """Each file is read through by itself, so that the one at fault is mended or named."""
        before = self.table(places)
        for member in self._members:
            member.run(lambda rows: f"SELECT count(COLUMNS(*)) FROM ({rows})", self._places_in(member, places))
        return self.table(places) != before

    def without_empty_rows(self) -> bool:
        return True in [member.without_empty_rows() for member in self._members]

    def _places_in(self, member: Local, places: Sequence[int]) -> list[int]:
        found = []
        for name, twin in (self._columns[place] for place in places):
            own = places_of(name, member.names)
            if not own:
                raise unreadable(member.path, f"the file has no column `{name}`, which others pooled with it have")
            found.append(own[min(twin, len(own) - 1)])
        return found


def _with_marks_swapped(field: str) -> str:
    """A number between semicolons as it would stand between commas, where 1.234 leaves the doubt that 1,234 does."""
    marked = r"\s*[+-]?([0-9]*,[0-9]+([eE][+-]?[0-9]+)?|[1-9][0-9]{0,2}\.[0-9]{3})\s*"
    return f"CASE WHEN regexp_full_match({field}, '{marked}') THEN translate({field}, ',.', '.,') ELSE {field} END"

"""What stands around a table: the titles above its header, and the footer below its last row."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fairspec.data.captions import TOTAL, is_labelled, is_prose, starts_a_note
from fairspec.data.limits import MAX_TITLE_LINES
from fairspec.data.relation import places_of
from fairspec.data.sources.staging import end_of
from fairspec.model.values import fold, value_of

SEPARATORS = ",;\t|"
_FIGURE = re.compile(r"[\W\d]*")


class Header(NamedTuple):
    separator: str
    names: Sequence[str]
    lines: int
    """How many lines come before the data."""


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def lacking(wanted: Collection[str], row: Iterable[str]) -> int:
    return len(set(map(fold, wanted)) - set(map(fold, row)))


def header_in(
    head: Sequence[str], wanted: Collection[str], columns: Sequence[str] | None, separators: str = SEPARATORS
) -> Header | None:
    """The first line that holds the `wanted` columns or, failing that, the most of them. `None` if all are empty."""
    tables = [rows for separator in separators if (rows := list(_rows(head, separator)))]
    found = [row for rows in tables for row in rows]
    if not found:
        return None
    if columns:
        best = min(found, key=lambda row: (row.lines, abs(len(row.names) - len(columns))))
        return Header(best.separator, columns, 0)
    best = min(found, key=lambda row: (lacking(wanted, row.names), row.lines, -len(row.names)))
    likely = _likeliest(max(tables, key=_regularity))
    # A title may happen to hold a column's name, so the line that looks like a header wins a tie.
    is_as_good = lacking(wanted, likely.names) == lacking(wanted, best.names)
    header = likely if is_as_good and (not wanted or filled(likely.names) > filled(best.names)) else best
    return _with_row_names(header, head)


def _with_row_names(header: Header, head: Sequence[str]) -> Header:
    """R's `write.table` starts each row with a name, which has no place in the header."""
    rows = [row.names for row in _rows(head[header.lines :], header.separator)][:20]
    is_one_longer = all(len(row) == len(header.names) + 1 for row in rows)
    has_names = len({row[0] for row in rows}) == len(rows) > 1 and any(row[-1].strip() for row in rows)
    return header._replace(names=["", *header.names]) if is_one_longer and has_names else header


def _rows(lines: Iterable[str], separator: str) -> Iterator[Header]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        for row in reader:
            if filled(row):
                yield Header(separator, row, reader.line_num)


def _regularity(rows: list[Header]) -> tuple[int, int]:
    """How many rows have the commonest width above 1, if a fair share do, and that width."""
    widths = Counter(len(row.names) for row in rows if len(row.names) > 1)
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
    return (count, width) if count * 4 >= len(rows) else (0, 1)


def _likeliest(rows: list[Header]) -> Header:
    """Of the first rows that are as wide and nearly as full as the table, one of words alone."""
    width = _regularity(rows)[1]
    if len(rows[0].names) == width - 1 > 1 and all(len(row.names) == width for row in rows[1:]):
        first, second = rows[0].names, rows[1].names if len(rows) > 1 else [""]
        if second[0].isdigit() and not any(map(_FIGURE.fullmatch, first)):
            return rows[0]  # The rows have names, as from R.
    rows = [row for row in rows if not any(map(str.strip, row.names[width:])) and len(row.names) >= width] or rows
    most = max(filled(row.names) for row in rows)
    full = [row for row in rows if filled(row.names) + (not row.names[0].strip() and most > 2) >= most * 0.75]
    worded = (row for row in full[:3] if not any(cell.strip() and _FIGURE.fullmatch(cell) for cell in row.names))
    return next(worded, full[0])


class Body:
    """The first rows under a header, by which other lines are known to be rows too."""

    def __init__(self, header: Header, lines: Sequence[str], wanted: Collection[str]) -> None:
        self._header = header
        self._rows = [row.names for row in _rows(lines, header.separator) if len(row.names) == len(header.names)]
        places = [place for name in wanted for place in places_of(name, header.names)]
        self._values = [{_sort_of(row[place]) for row in self._rows} - {""} for place in places]

    def titles(self, lines: Sequence[str]) -> list[Header]:
        """The lines that are not empty."""
        return list(_rows(lines, self._header.separator))

    def has_row_like(self, cells: Sequence[str]) -> bool:
        """Whether it has a value of each column that the spec reads."""
        sorts, is_wide = set(map(_sort_of, cells)), filled(cells) >= max(2, len(self._header.names) / 2)
        return is_wide and bool(self._values) and all(sorts & values for values in self._values)

    def footer(self, file: Path, start: int) -> tuple[int, int]:
        """The offset at which the rows end, and the number of lines of notes after it.

        Only lines that do not fit the table's columns are cut here. They start with a gap or with prose, since a
        file that was cut short also ends in a short line.
        """
        end = cut = file.stat().st_size
        lines = end_of(file, start).splitlines(keepends=True)
        notes = cut_notes = 0
        for line in reversed(lines[1:][-MAX_TITLE_LINES:]):
            cells = next((row.names for row in _rows([line.decode(errors="replace")], self._header.separator)), [])
            if line.count(b'"') % 2 or (cells and not self._may_be_note(cells)):
                break
            end, notes = end - len(line), notes + bool(cells)
            first = next(filter(str.strip, cells), "")
            if notes and (not cells or is_prose(first) or is_labelled(first, TOTAL)):
                cut, cut_notes = end, notes
        return cut, cut_notes

    def _may_be_note(self, cells: Sequence[str]) -> bool:
        first = next(filter(str.strip, cells))
        if starts_a_note(first):
            return not self.has_row_like(cells)
        if len(cells) == len(self._header.names):
            return False
        is_short_row = any(_sort_of(first) == _sort_of(row[0]) for row in self._rows) or self.has_row_like(cells)
        return is_labelled(first, TOTAL) or not is_short_row


def _sort_of(cell: str) -> str:
    """All numbers are of one sort."""
    return "0" if value_of(cell).number is not None else fold(cell)

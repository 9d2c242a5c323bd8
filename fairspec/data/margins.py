"""What stands around a table: the titles above its header, and the empty rows and totals below its last row."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fairspec.data.staging import BLOCK
from fairspec.model.values import fold

SEPARATORS = ",;\t|"
TOTALS = re.compile(
    r"((grand|overall|sub)[ -]?)?(totals?|totale|totaal)( g[eé]n[eé]ral)?|sum|summe|gesamt(summe|ergebnis)?"
)
_FIGURE = re.compile(r"[\W\d]*")


class Header(NamedTuple):
    separator: str
    names: Sequence[str]
    lines: int
    """How many lines come before the data."""


def is_totals_label(text: str) -> bool:
    return TOTALS.fullmatch(fold(text).strip(":*. ")) is not None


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
    return likely if is_as_good and (not wanted or filled(likely.names) > filled(best.names)) else best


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
    rows = [row for row in rows if not any(map(str.strip, row.names[width:])) and len(row.names) >= width] or rows
    most = max(filled(row.names) for row in rows)
    full = [row for row in rows if filled(row.names) + (not row.names[0].strip() and most > 2) >= most * 0.75]
    worded = (row for row in full[:3] if not any(cell.strip() and _FIGURE.fullmatch(cell) for cell in row.names))
    return next(worded, full[0])


def _bottom(file: Path, start: int) -> bytes:
    with file.open("rb") as stream:
        stream.seek(max(start, file.stat().st_size - BLOCK))
        return stream.read()


def has_subtotals(file: Path, start: int, separator: str) -> bool:
    """Whether the first column holds identifiers and, between them, labels such as `Subtotal`."""
    text = _bottom(file, start).decode(errors="replace")
    if not re.search(f'[\r\n]"?({TOTALS.pattern})', text.lower()):
        return False
    firsts = [row.names[0] for row in _rows(text.splitlines(), separator)]
    others = [first for first in firsts if not is_totals_label(first)]
    return len(firsts) > len(others) == len(set(others)) > len(firsts) / 2


def end_of_rows(file: Path, start: int, separator: str, top: Sequence[str]) -> int:
    """The offset at which a file's rows end, short of the empty ones and the totals after them.

    A totals row has a label such as `Total` and otherwise only figures. Where other rows near the `top` or the
    bottom have the same word in that column, it is an ordinary value.
    """
    lines, end = _bottom(file, start).splitlines(keepends=True), file.stat().st_size
    while len(lines) > 1 and lines[-1].count(b'"') % 2 == 0:
        line = lines.pop()
        for _, row, _ in _rows([line.decode(errors="replace")], separator):
            words = [(place, cell) for place, cell in enumerate(row) if not _FIGURE.fullmatch(cell)]
            if len(words) != 1 or not is_totals_label(words[0][1]):
                return end
            place, label = words[0]
            nearby = [*top[: len(lines)], *(each.decode(errors="replace") for each in lines[-2000:])]
            if any(label in other.names[place : place + 1] for other in _rows(nearby, separator)):
                return end
        end -= len(line)
    return end

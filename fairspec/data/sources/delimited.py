"""Delimited text, and what stands around its table: titles above the header, and a footer below the last row.

DuckDB is told the file's shape, and never guesses it.
"""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from fairspec.data.captions import TOTAL, is_labelled, is_prose, starts_a_note
from fairspec.data.engines import QueryError
from fairspec.data.engines.duck import DuckDB, file_literal, text_literal
from fairspec.data.limits import MAX_FIELD, MAX_TITLE_LINES
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Field, Origin, PassedOver, Relation, places_of
from fairspec.data.sources.staging import (
    BLOCK,
    BYTE_ORDER_MARK,
    decoding,
    end_of,
    excerpt,
    malformed,
    no_rows,
    scratch,
    start_of,
)
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import counted
from fairspec.model.values import fold, value_of

_DUCKDB_LINE = 2_000_000
"""The bytes in a line that DuckDB makes room for by itself."""

SEPARATORS = ",;\t|"
_FIGURE = re.compile(r"[\W\d]*")


class Delimited(Relation):
    """DuckDB reads regular rows of UTF-8. Where it finds others, they are copied one by one into a regular file."""

    path: str
    is_text_file = True

    def __init__(
        self, engine: DuckDB, file: Path, origin: Origin, wanted: Collection[str], options: ReadOptions, held: ExitStack
    ) -> None:
        self.engine, self.path, self._file, self._held = engine, origin.path or "", file, held
        with self._open() as text:
            head = list(islice(text, options.skip + MAX_TITLE_LINES))
            if head and "\0" in head[0]:
                raise UnicodeError
            header = header_in(head[options.skip :], wanted, options.columns, options.separator or SEPARATORS)
            if header is None:
                raise no_rows(self.path)
            self._separator, self.names, lines = header
            self._above = self._skip = options.skip + lines
            above, body = head[: self._skip], _Body(header, head[self._skip :], wanted)
            titles = list(_rows(above[options.skip :], self._separator))[:-1]
            start = len("".join(above).encode())
            if start_of(file).startswith(BYTE_ORDER_MARK):
                start += len(BYTE_ORDER_MARK)
            end, notes = body.footer(file, start)
        for title in titles:
            if body.has_row_like(title.names):
                raise self._rows_above(options.skip + title.lines)
        passed_over = [
            PassedOver(kind="skipped", rows=options.skip, first=1),
            PassedOver(kind="title", rows=len(titles), first=options.skip + titles[0].lines if titles else None),
            PassedOver(kind="footer", rows=notes),
        ]
        self._origin = origin.model_copy(update={"passed_over": tuple(each for each in passed_over if each.rows)})
        self.decimal = decimal_beside(self._separator)
        self._is_regular = self._separator != " " and not any(f'{self._separator} "' in line for line in head)
        self._copied: tuple[str, list[int]] | None = None
        # DuckDB counts the lines of some titles in its own way, so those are cut off too.
        has_odd_titles = not all(map(str.strip, above)) or (len(above) > 1 and any('"' in line for line in above))
        if notes or has_odd_titles:
            self._file, self._skip = excerpt(file, start, end, held), 0
        if self._file.stat().st_size < 4 * BLOCK:
            self.most_rows = len(self._file.read_bytes().splitlines()) - self._skip

    @property
    def origins(self) -> list[Origin]:
        return [self._origin]

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        if self._is_regular:
            table = _read_csv(self._file, self._separator, len(self.names), self._skip)
            if len(self.names) == 1:
                table += " WHERE p0 IS NOT NULL"  # With one column, DuckDB takes a blank line for a row.
            return [Field(f"p{place}") for place in places], table
        copy, kept = self._regular_copy(places)
        return [Field(f"p{kept.index(place) + 1}") for place in places], copy

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        """Copying the rows either mends them, or names the line that is at fault."""
        if not self._is_regular:
            super().explain(error, places)
        self._is_regular = False

    def _regular_copy(self, places: Sequence[int]) -> tuple[str, list[int]]:
        """SQL for the copy, and the places of the columns that it has."""
        kept = self._copied[1] if self._copied else []
        if self._copied is None or not set(places) <= set(kept):
            copy, kept = scratch(self._held), sorted({*places, *kept})
            with copy.open("w", encoding="utf-8", newline="") as text:
                write = csv.writer(text).writerow
                longest = max((write(["-", *map(row.__getitem__, kept)]) for row in self._rows()), default=0)
            self._copied = _read_csv(copy, ",", len(kept) + 1, 0, line_bytes=4 * longest), kept
        return self._copied

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        previous_limit = csv.field_size_limit(MAX_FIELD)
        try:
            with decoding(self.path), self._file.open(encoding="utf-8-sig", newline="") as text:
                yield text
        finally:
            csv.field_size_limit(previous_limit)

    def _rows(self) -> Iterator[list[str]]:
        width = len(self.names)
        named = max((place + 1 for place, name in enumerate(self.names) if name.strip()), default=width)
        with self._open() as text:
            lines = islice(text, self._skip, None)
            reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
            line = self._above + 1
            try:
                for row in reader:
                    is_filled = any(map(str.strip, row))
                    if is_filled and len(row) != width and (len(row) < named or any(map(str.strip, row[width:]))):
                        raise self._malformed(f"line {line} has {counted(len(row), 'field')}, not {width}")
                    if is_filled or len(row) > 1:
                        yield row if len(row) >= width else row + [""] * (width - len(row))
                    line = self._above + reader.line_num + 1
            except csv.Error as error:
                if "field limit" not in str(error):
                    raise self._malformed(f"line {line} has a quote that is not closed where its field ends") from None
                message = f"line {line} starts a field of more than {MAX_FIELD:,} characters"
                advice = "shorten it; if no field is so long, a quote on that line is never closed"
                raise DataError(diagnose("limit", message, help=advice, path=self.path)) from None

    def _malformed(self, message: str) -> DataError:
        advice = "give every row a field for each column; a field that holds the separator goes in double quotes"
        return malformed(self.path, message, advice)

    def _rows_above(self, line: int) -> DataError:
        return malformed(
            self.path,
            f"line {line} looks like a row, but stands above the header on line {self._above}",
            "if two tables were joined, save each with its own header, and pass them all with --pool",
            f"if the lines above the header are nobody, pass them over with --skip {self._above - 1}",
        )


def _read_csv(file: Path, separator: str, width: int, skip: int, line_bytes: int = 0) -> str:
    columns = ", ".join(f"p{place}: 'VARCHAR'" for place in range(width))
    room = f"max_line_size = {line_bytes}, buffer_size = {2 * line_bytes}, " if line_bytes > _DUCKDB_LINE else ""
    return (
        f"read_csv({file_literal(file)}, auto_detect = false, header = false, skip = {skip}, {room}"
        f"delim = {text_literal(separator)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"hive_partitioning = false, compression = 'none', columns = {{{columns}}})"
    )


class Header(NamedTuple):
    separator: str
    names: Sequence[str]
    lines: int
    """How many lines come before the data."""


def _filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def decimal_beside(separator: str | None) -> str:
    """The likelier decimal mark."""
    return "," if separator == ";" else "."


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
    header = likely if is_as_good and (not wanted or _filled(likely.names) > _filled(best.names)) else best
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
            if _filled(row):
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
    most = max(_filled(row.names) for row in rows)

    def is_full(row: Header) -> bool:
        has_blank_corner = most > 2 and not row.names[0].strip()
        count = _filled(row.names) + 1 if has_blank_corner else _filled(row.names)
        return count >= most * 0.75

    full = [row for row in rows if is_full(row)]
    worded = (row for row in full[:3] if not any(cell.strip() and _FIGURE.fullmatch(cell) for cell in row.names))
    return next(worded, full[0])


class _Body:
    """The first rows under a header, by which other lines are known to be rows too."""

    def __init__(self, header: Header, lines: Sequence[str], wanted: Collection[str]) -> None:
        self._header = header
        self._rows = [row.names for row in _rows(lines, header.separator) if len(row.names) == len(header.names)]
        places = [place for name in wanted for place in places_of(name, header.names)]
        self._values = [{_sort_of(row[place]) for row in self._rows} - {""} for place in places]

    def has_row_like(self, cells: Sequence[str]) -> bool:
        """Whether it has a value of each column that the spec reads."""
        sorts, is_wide = set(map(_sort_of, cells)), _filled(cells) >= max(2, len(self._header.names) / 2)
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
            end -= len(line)
            if cells:
                notes += 1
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

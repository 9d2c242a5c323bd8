"""Delimited text. DuckDB is told the file's shape, and never guesses it."""

import csv
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from fairspec.data.engines import QueryError
from fairspec.data.engines.duck import DuckDB, file_literal, text_literal
from fairspec.data.limits import MAX_FIELD, MAX_TITLE_LINES
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Field, Origin, PassedOver, Relation
from fairspec.data.sources.staging import BLOCK, MARK, decoding, scratch, start_of, stretch
from fairspec.data.sources.titles import SEPARATORS, Body, header_in
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import counted

_DUCKDB_LINE = 2_000_000
"""The bytes in a line that DuckDB makes room for by itself."""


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
                raise DataError(diagnose("no-rows", "the file has no rows", path=self.path))
            self._separator, self.names, lines = header
            self._above = self._skip = options.skip + lines
            above, body = head[: self._skip], Body(header, head[self._skip :], wanted)
            titles = body.titles(above[options.skip :])[:-1]
            start = len("".join(above).encode()) + len(MARK) * start_of(file).startswith(MARK)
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
        self.decimal = options.decimal or ("," if self._separator == ";" else ".")
        self._is_regular = self._separator != " " and not any(f'{self._separator} "' in line for line in head)
        self._copied: tuple[str, list[int]] | None = None
        # DuckDB counts the lines of some titles in its own way, so those are cut off too.
        has_odd_titles = not all(map(str.strip, above)) or (len(above) > 1 and any('"' in line for line in above))
        if notes or has_odd_titles:
            self._file, self._skip = stretch(file, start, end, held), 0
        if self._file.stat().st_size < 4 * BLOCK:
            self.most_rows = len(self._file.read_bytes().splitlines()) - self._skip

    @property
    def origins(self) -> list[Origin]:
        return [self._origin]

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        if self._is_regular:
            table = _read_csv(self._file, self._separator, len(self.names), self._skip)
            # With one column, DuckDB takes a blank line for a row.
            return [Field(f"p{place}") for place in places], table + " WHERE p0 IS NOT NULL" * (len(self.names) == 1)
        copy, kept = self._regular_copy(places)
        return [Field(f"p{kept.index(place) + 1}") for place in places], copy

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        """Copying the rows either mends them, or names the line that is at fault."""
        if not self._is_regular:
            super().explain(error, places)
        self._is_regular = False

    def _regular_copy(self, places: Sequence[int]) -> tuple[str, list[int]]:
        if self._copied is None or not set(places) <= set(self._copied[1]):
            copy, kept = scratch(self._held), sorted({*places, *(self._copied[1] if self._copied else ())})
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
        return DataError(diagnose("malformed-row", message, help=advice, path=self.path))

    def _rows_above(self, line: int) -> DataError:
        message = f"line {line} looks like a row, but stands above the header on line {self._above}"
        advice = [
            "if two tables were joined, save each with its own header, and pass them all with --pool",
            f"if the lines above the header are nobody, pass them over with --skip {self._above - 1}",
        ]
        return DataError(diagnose("malformed-row", message, help=advice, path=self.path))


def _read_csv(file: Path, separator: str, width: int, skip: int, line_bytes: int = 0) -> str:
    columns = ", ".join(f"p{place}: 'VARCHAR'" for place in range(width))
    room = f"max_line_size = {line_bytes}, buffer_size = {2 * line_bytes}, " if line_bytes > _DUCKDB_LINE else ""
    return (
        f"read_csv({file_literal(file)}, auto_detect = false, header = false, skip = {skip}, {room}"
        f"delim = {text_literal(separator)}, quote = '\"', escape = '\"', strict_mode = true, "
        f"hive_partitioning = false, compression = 'none', columns = {{{columns}}})"
    )

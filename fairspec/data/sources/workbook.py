"""A sheet of a workbook, written out as delimited text so that titles, totals and numbers are read in one way."""

import csv
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring, iterparse

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fairspec.data.limits import MAX_EMPTY_CELLS, MAX_TITLE_LINES
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Origin, places_of, unreadable
from fairspec.data.sources.delimited import lacking
from fairspec.data.sources.staging import BLOCK
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.values import fold

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)


def write_sheet(file: Path, path: str, wanted: Collection[str], options: ReadOptions, target: Path) -> Origin:
    _refuse_far_cells(file, path, options.sheet)
    try:
        with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheet = _named(book, options.sheet, path) if options.sheet else _fittest(book, wanted, path)
            others = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    except CalamineError:
        raise unreadable(path, "the file is not a workbook, or is damaged or locked with a password") from None
    rows = sheet.to_python(skip_empty_area=False)
    # A label that is merged down a column belongs to each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    with target.open("w", encoding="utf-8", newline="") as text:
        spelt = partial(_spelt, decimal=options.decimal or ".")
        csv.writer(text).writerows(map(spelt, row) for row in rows)
    return Origin(path=path, sheet=sheet.name, unread_sheets=tuple(name for name in others if name != sheet.name))


def _spelt(cell: object, decimal: str = ".") -> object:
    """A spreadsheet shows and compares 15 digits, so its 0.7 - 0.2 is 0.5."""
    return f"{cell:.15g}".replace(".", decimal) if isinstance(cell, float) else cell


def _named(book: CalamineWorkbook, name: str, path: str) -> CalamineSheet:
    if places := places_of(name, book.sheet_names):
        return book.get_sheet_by_index(places[0], load_merged_cells=True)
    raise unreadable(path, f"the workbook has no sheet `{name}`", f"it has {code_listing(book.sheet_names, most=20)}")


def _fittest(book: CalamineWorkbook, wanted: Collection[str], path: str) -> CalamineSheet:
    """The one visible sheet that has the `wanted` columns or, failing that, the longest of those that have most."""
    sheets = [
        book.get_sheet_by_name(each.name, load_merged_cells=True)
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
    ]
    if not sheets:
        raise unreadable(path, "the workbook has no visible sheet", "name one with --sheet")
    lacks = {}
    for sheet in sheets:
        rows = ([str(_spelt(cell)) for cell in row] for row in sheet.to_python(nrows=MAX_TITLE_LINES))
        lacks[sheet.name] = min((lacking(wanted, row) for row in rows), default=len(wanted))
    whole = [name for name, count in lacks.items() if not count]
    if wanted and len(whole) > 1:
        message = f"sheets {code_listing(whole)} each have the spec's columns"
        raise unreadable(path, message, f'choose one, as in --sheet "{whole[0]}"')
    return min(sheets, key=lambda sheet: (lacks[sheet.name], -sheet.height))


class _Extent(NamedTuple):
    rows: int = 0
    columns: int = 0
    filled: int = 0

    def including(self, row: int, column: int, cells: int = 1) -> "_Extent":
        return _Extent(max(self.rows, row), max(self.columns, column), self.filled + cells)


def _refuse_far_cells(file: Path, path: str, chosen: str | None) -> None:
    """Where filled cells lie far apart, the reader would fill memory with the whole rectangle round them.

    An `.xls` sheet is too small for that to matter. A workbook that is damaged is left for the reader to refuse.
    """
    damage = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, RuntimeError, EOFError)
    with suppress(*damage), zipfile.ZipFile(file) as book:
        for name, (rows, columns, filled) in _extents(book, chosen):
            if rows * columns - filled > MAX_EMPTY_CELLS and rows * columns > 20 * filled:
                sheet = f"sheet `{name}`" if name else "a sheet"
                message = f"{sheet} reaches row {rows:,} and column {_letters(columns)}, but fills {filled:,} cells"
                why = f"a sheet that is nearly all empty may span at most {MAX_EMPTY_CELLS:,} empty cells"
                advice = "delete the stray cell, which may hold only a space; Ctrl+End goes to it"
                raise DataError(diagnose("limit", message, why=why, help=advice, path=path))


def _extents(book: zipfile.ZipFile, chosen: str | None) -> Iterator[tuple[str, _Extent]]:
    parts = book.namelist()
    if "content.xml" in parts:
        with book.open("content.xml") as stream:
            yield from _ods_extents(stream)  # All its sheets are loaded, whichever is chosen.
    elif "xl/workbook.xml" in parts:
        links = {each.get("Id"): each.get("Target", "") for each in fromstring(book.read("xl/_rels/workbook.xml.rels"))}
        for sheet in fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            name, link = sheet.attrib["name"], next(value for key, value in sheet.items() if key.endswith("}id"))
            is_visible = sheet.get("state", "visible") == "visible"
            may_be_read = fold(name) == fold(chosen) if chosen else is_visible
            if may_be_read:
                with book.open(str(PurePosixPath("/xl", links[link]).relative_to("/"))) as stream:
                    yield name, _xlsx_extent(stream)
    else:
        for part in parts:
            if re.fullmatch(r"xl/worksheets/\w+\.bin", part):
                yield "", _xlsb_extent(book.read(part))


def _xlsx_extent(stream: IO[bytes]) -> _Extent:
    """The size that a sheet declares is often wrong, so its cells are looked at."""
    extent, rest = _Extent(), b""
    while block := stream.read(BLOCK):
        whole, ending, rest = (rest + block).rpartition(b"row>")
        if cells := _FILLED_CELL.findall(whole + ending):
            letters = max({column for column, _ in cells}, key=lambda column: (len(column), column))
            column = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
            extent = extent.including(int(cells[-1][1]), column, len(cells))
    return extent


def _ods_extents(stream: IO[bytes]) -> Iterator[tuple[str, _Extent]]:
    extent, row = _Extent(), 0
    for _, element in iterparse(stream):
        if element.tag == f"{_ODS_TABLE}table-row":
            height = int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
            row, column = row + height, 0
            for cell in element:
                width = int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                column += width
                if any(key.endswith("}value-type") for key in cell.attrib):
                    extent = extent.including(row, column, width * height)
            element.clear()
        elif element.tag == f"{_ODS_TABLE}table":
            yield element.get(f"{_ODS_TABLE}name", ""), extent
            extent, row = _Extent(), 0


def _xlsb_extent(sheet: bytes) -> _Extent:
    """Each record has a type and a size, seven bits to a byte. That of a row or a cell then starts with its place."""
    extent, row, at = _Extent(), 0, 0
    while at < len(sheet):
        numbers = []
        for _ in ("type", "size"):
            end = next(place for place in range(at, at + 4) if sheet[place] < 0x80) + 1
            numbers.append(sum((byte & 0x7F) << 7 * index for index, byte in enumerate(sheet[at:end])))
            at = end
        kind, size = numbers
        place = int.from_bytes(sheet[at : at + 4], "little") + 1
        if kind == _XLSB_ROW:
            row = place
        elif kind in _XLSB_VALUES:
            extent = extent.including(row, place)
        at += size
    return extent


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""

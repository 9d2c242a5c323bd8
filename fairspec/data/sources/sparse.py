"""Refuses a sheet whose filled cells lie far apart. Its reader would fill memory with the whole rectangle round them.

An `.xls` sheet is too small for that to matter.
"""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError, fromstring, iterparse

from fairspec.data.limits import MAX_EMPTY_CELLS
from fairspec.data.sources.staging import BLOCK
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.values import fold

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>(?!</)')
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_XLSB_ROW, _XLSB_VALUES = 0, range(2, 12)


class _Extent(NamedTuple):
    rows: int = 0
    columns: int = 0
    filled: int = 0

    def including(self, row: int, column: int, cells: int = 1) -> "_Extent":
        return _Extent(max(self.rows, row), max(self.columns, column), self.filled + cells)


def refuse_far_cells(file: Path, path: str, chosen: str | None) -> None:
    """A workbook that is damaged is left for its reader to refuse."""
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
            if fold(name) == fold(chosen) if chosen else sheet.get("state", "visible") == "visible":
                with book.open(str(PurePosixPath("/xl", links[link]).relative_to("/"))) as stream:
                    yield name, _xlsx_extent(stream)
    else:
        yield from (
            ("", _xlsb_extent(book.read(part))) for part in parts if re.fullmatch(r"xl/worksheets/\w+\.bin", part)
        )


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
            row, column = row + (height := int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))), 0
            for cell in element:
                column += (width := int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1)))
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

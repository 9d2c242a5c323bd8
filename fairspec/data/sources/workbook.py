"""A sheet of a workbook, written out as delimited text so that titles, totals and numbers are read in one way."""

import csv
from collections.abc import Collection
from functools import partial
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from fairspec.data.limits import MAX_TITLE_LINES
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Origin, places_of, unreadable
from fairspec.data.sources.sparse import refuse_far_cells
from fairspec.data.sources.titles import lacking
from fairspec.diagnostics.wording import code_listing


def write_sheet(file: Path, path: str, wanted: Collection[str], options: ReadOptions, target: Path) -> Origin:
    refuse_far_cells(file, path, options.sheet)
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
    lacks = {
        sheet.name: min(
            (lacking(wanted, (str(_spelt(cell)) for cell in row)) for row in sheet.to_python(nrows=MAX_TITLE_LINES)),
            default=len(wanted),
        )
        for sheet in sheets
    }
    whole = [name for name, count in lacks.items() if not count]
    if wanted and len(whole) > 1:
        message = f"sheets {code_listing(whole)} each have the spec's columns"
        raise unreadable(path, message, f'choose one, as in --sheet "{whole[0]}"')
    return min(sheets, key=lambda sheet: (lacks[sheet.name], -sheet.height))

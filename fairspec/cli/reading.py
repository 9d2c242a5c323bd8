"""The options of every command that reads data."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from fairspec.data.options import ReadOptions

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}
_DECIMALS = {"point": ".", "comma": ","}
_OPTIONS = (
    click.option("--skip", type=click.IntRange(0, 10**9), default=0, metavar="N", help="Ignore the first N lines."),
    click.option("--columns", metavar="A,B,...", help="Name the columns of a file that has no header."),
    click.option("--encoding", default="utf-8", metavar="NAME", help="The encoding of a text file, if not UTF-8."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several would do."),
    click.option("--separator", metavar="CHAR", help="What parts a text file's fields, such as ' ' or tab."),
    click.option("--decimal", metavar="MARK", help="point or comma, where a number such as 1,710 could have either."),
)


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them as one argument, `reading`."""

    @wraps(command)
    def gathered(
        skip: int,
        columns: str | None,
        encoding: str,
        sheet: str | None,
        separator: str | None,
        decimal: str | None,
        **others: Any,
    ) -> None:
        names = tuple(name.strip() for name in columns.split(",")) if columns else None
        separator, decimal = _SEPARATORS.get(separator or "", separator), _DECIMALS.get(decimal or "", decimal)
        try:
            reading = ReadOptions(skip, names, encoding, sheet, separator, decimal)
        except ValueError as failure:
            raise click.UsageError(str(failure)) from None
        command(reading=reading, **others)

    for option in reversed(_OPTIONS):
        gathered = option(gathered)
    return gathered

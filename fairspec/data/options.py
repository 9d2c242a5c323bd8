"""What a data file cannot say about itself."""

from collections.abc import Callable
from dataclasses import dataclass

Progress = Callable[[], float | None]
"""The share of the running query that is done, if that is known. Any thread may ask."""


@dataclass(frozen=True)
class ReadOptions:
    """Lines to `skip`, the `columns` of a file with no header, the `encoding` of text and the `sheet` of a workbook.

    `separator` stands between fields, and `decimal` is the decimal mark of numbers that are written as text. Each is
    otherwise worked out.

    With `spark`, a master's address, Spark reads the data. `watch` is handed the source's progress once it is open.
    """

    skip: int = 0
    columns: tuple[str, ...] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    spark: str | None = None
    watch: Callable[[Progress], None] | None = None

    def __post_init__(self) -> None:
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n\0'):
            raise ValueError("the separator is one character, and not a double quote or a line end")
        if self.decimal not in (None, ".", ","):
            raise ValueError("the decimal mark is `.` or `,`")

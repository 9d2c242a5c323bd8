"""What the commands that read data share: their options, and a line that shows a long read going on."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any

import click

from fairspec.data.options import Progress, ReadOptions

_PATIENCE = 1.0
_CLEAR = "\r\x1b[K"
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


@contextmanager
def progress(label: str) -> Iterator[Callable[[Progress], None] | None]:
    """Gives the function that takes a source's progress, or `None` where standard error is not a terminal."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return
    sources: list[Progress] = [lambda: None]
    done, started = threading.Event(), time.monotonic()
    label = "".join(filter(str.isprintable, label))

    def show() -> None:
        if done.wait(_PATIENCE):
            return
        while not done.is_set():
            share = None
            with suppress(Exception):  # The source may be closed by now.
                share = sources[-1]()
            line = f"{time.monotonic() - started:3.0f}s {'' if share is None else f'{share:4.0%} '}reading {label}"
            sys.stderr.write(_CLEAR + line[: shutil.get_terminal_size().columns - 1])
            sys.stderr.flush()
            done.wait(0.2)
        sys.stderr.write(_CLEAR)
        sys.stderr.flush()

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield sources.append
    finally:
        done.set()
        thread.join()

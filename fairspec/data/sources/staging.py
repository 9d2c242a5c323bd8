"""What the readers of files share: their errors, and private copies of what DuckDB cannot read in place.

Each copy is made once, and removed when the source is closed.
"""

import codecs
import gzip
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

from fairspec.data.relation import unreadable
from fairspec.diagnostics import DataError, diagnose

BLOCK = 1 << 20
BYTE_ORDER_MARK = codecs.BOM_UTF8


def no_rows(path: str) -> DataError:
    return DataError(diagnose("no-rows", "the file has no rows", path=path))


def malformed(path: str, message: str, *advice: str) -> DataError:
    return DataError(diagnose("malformed-row", message, help=advice, path=path))


def unknown_encoding(path: str, encoding: str) -> DataError:
    return unreadable(path, f"unknown encoding `{encoding}`", "try --encoding cp1252 or utf-16")


def suffix_of(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def scratch(held: ExitStack) -> Path:
    """Where the system allows, the file has no name in any folder, so no way of ending the process leaves it behind."""
    descriptors = Path("/proc/self/fd")
    if descriptors.is_dir() and sys.platform == "linux":
        return descriptors / str(held.enter_context(TemporaryFile(prefix="fairspec-")).fileno())
    return Path(held.enter_context(TemporaryDirectory(prefix="fairspec-")), "data")


def seekable(path: str, held: ExitStack) -> Path:
    """The bytes of a file, a pipe or standard input (`-`), unpacked if they are gzipped."""
    file = Path(path)
    if path == "-":
        file = _copy(sys.stdin.buffer, held)
    elif not file.is_file():
        with file.open("rb") as pipe:
            file = _copy(pipe, held)
    if not start_of(file).startswith(b"\x1f\x8b"):
        return file
    try:
        with gzip.open(file) as packed:
            return _copy(packed, held)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise unreadable(path, "the gzipped file is damaged or cut short") from None


def as_utf8(file: Path, path: str, encoding: str, held: ExitStack) -> Path:
    try:
        if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
            return file
        copy = scratch(held)
        with (
            decoding(path, encoding),
            file.open(encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", newline="") as recoded,
        ):
            shutil.copyfileobj(text, recoded, BLOCK)
    except LookupError:
        raise unknown_encoding(path, encoding) from None
    return copy


@contextmanager
def decoding(path: str, encoding: str = "utf-8") -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        advice = "name its encoding, such as --encoding cp1252 (Excel on Windows) or --encoding utf-16"
        raise unreadable(path, f"the file is not {encoding} text", advice) from None


def excerpt(file: Path, start: int, end: int, held: ExitStack) -> Path:
    with file.open("rb") as stream:
        stream.seek(start)
        copy = _copy(stream, held)
    with copy.open("r+b") as stream:
        stream.truncate(max(end - start, 0))
    return copy


def start_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(4096)


def end_of(file: Path, start: int = 0) -> bytes:
    """The last block, or what there is from `start`."""
    with file.open("rb") as stream:
        stream.seek(max(start, file.stat().st_size - BLOCK))
        return stream.read()


def _copy(stream: BinaryIO | gzip.GzipFile, held: ExitStack) -> Path:
    copy = scratch(held)
    with copy.open("wb") as target:
        shutil.copyfileobj(stream, target, BLOCK)
    return copy

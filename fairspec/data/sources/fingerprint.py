"""Which files a dataset was read from, so that a report can later give their hashes."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from fairspec.data.sources.opening import parquet_parts
from fairspec.diagnostics import DataError


class Stamp(NamedTuple):
    """A file as it stood at one time."""

    name: str
    file: Path
    size: int
    changed: int

    @classmethod
    def of(cls, file: Path) -> "Stamp":
        status = file.stat()
        return cls(str(file), file.absolute(), status.st_size, status.st_mtime_ns)

    def sha256(self) -> str:
        with self.file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()


def stamps_of(data: object) -> tuple[Stamp, ...]:
    """Empty unless all the data is in files that can be read again, as a frame or a pipe cannot."""
    files: list[Path] = []
    try:
        for each in data if isinstance(data, list | tuple) else [data]:
            if not isinstance(each, str | os.PathLike) or each == "-":
                return ()
            path = Path(each)
            if path.exists() and not (path.is_file() or path.is_dir()):
                return ()
            files += [path] if path.is_file() else parquet_parts(os.fspath(each))[0]
        return tuple(map(Stamp.of, files))
    except (DataError, OSError, ValueError):
        return ()

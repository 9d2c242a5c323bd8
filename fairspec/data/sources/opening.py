"""From what a user hands over to a relation, and to the files that it is read from."""

import glob
import hashlib
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from fairspec.data.engines.duck import DuckDB
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Origin, Relation, unreadable
from fairspec.data.sources import columnar
from fairspec.data.sources.delimited import Delimited
from fairspec.data.sources.json_objects import JsonObjects
from fairspec.data.sources.parquet import Parquet
from fairspec.data.sources.pool import Pool
from fairspec.data.sources.staging import (
    BYTE_ORDER_MARK,
    as_utf8,
    scratch,
    seekable,
    start_of,
    suffix_of,
)
from fairspec.diagnostics import DataError

_SUFFIXES = {
    "Parquet": (".parquet", ".pq", ".parq"),
    "a workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "a statistics file": (".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"),
}
_STARTS = {"Parquet": (b"PAR1",), "a workbook": (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), "JSON": (b"{", b"[{")}
_NOT_READ = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar", ".feather", ".arrow", ".orc", ".rds", ".rdata")
_TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


@contextmanager
def opened(data: object, wanted: Iterable[str], options: ReadOptions) -> Iterator[Relation]:
    """`data` is a frame, a path, or a list of paths to pool. `wanted` are the columns by which a header is known."""
    given: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    with ExitStack() as held:
        if given and all(isinstance(each, str | os.PathLike) for each in given):
            relation = _open_paths([os.fspath(each) for each in given], list(wanted), options, held)
        else:
            _refuse_options(None, "a frame", options)
            relation = _open_frame(data, list(wanted), held)
        relation.decimal = options.decimal or relation.decimal
        if options.watch:
            options.watch(relation.engine.progress())
        yield relation


def _open_frame(data: Any, wanted: Collection[str], held: ExitStack) -> Relation:
    def is_a(module: str, *kinds: str) -> bool:
        return module in sys.modules and isinstance(data, tuple(getattr(sys.modules[module], kind) for kind in kinds))

    if is_a("pyspark.sql", "DataFrame"):
        from fairspec.data.sources.spark import SparkFrame

        return SparkFrame(data, held)
    engine = held.enter_context(closing(DuckDB()))
    if is_a("pandas", "DataFrame") or isinstance(data, Mapping):
        from fairspec.data.sources.frame import Frame, frame_of

        return Frame(engine, frame_of(data) if isinstance(data, Mapping) else data, wanted)
    if is_a("polars", "DataFrame", "LazyFrame"):
        return columnar.from_polars(engine, data)
    if is_a("duckdb", "DuckDBPyRelation"):
        return columnar.from_duckdb(engine, data)
    if is_a("pyarrow", "Table", "RecordBatch", "RecordBatchReader") or is_a("pyarrow.dataset", "Dataset"):
        return columnar.from_arrow(engine, data)
    kind = f"{type(data).__module__.partition('.')[0]}.{type(data).__name__}".removeprefix("builtins.")
    advice = "pass a path, a list of paths, a dict of arrays, or a pandas, polars, Arrow, DuckDB or Spark frame"
    raise unreadable(None, f"cannot read a `{kind}` as data", advice)


def _open_paths(paths: Sequence[str], wanted: Collection[str], options: ReadOptions, held: ExitStack) -> Relation:
    if len({os.path.realpath(path) for path in paths}) < len(paths):
        raise unreadable(None, "a file is listed twice, so its rows would count twice")
    if options.spark:
        from fairspec.data.sources.spark import read_with_spark

        if options.skip or options.sheet:
            raise unreadable(paths[0], "--skip and --sheet do not work with --spark")
        return read_with_spark(paths, options.spark, wanted, options, held)
    engine, members = held.enter_context(closing(DuckDB())), []
    for path in paths:
        try:
            members += _open_path(engine, path, wanted, options, held)
        except OSError as error:
            raise unreadable(path, f"cannot read the file: {(error.strerror or 'unknown cause').lower()}") from None
    for member in members:
        member.decimal = options.decimal or member.decimal
    return members[0] if len(members) == 1 else Pool(members, " + ".join(paths), wanted)


def _open_path(
    engine: DuckDB, path: str, wanted: Collection[str], options: ReadOptions, held: ExitStack
) -> list[Relation]:
    if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
        files, root = _parquet_parts(path)
        _refuse_options(path, "Parquet", options)
        return [*Parquet(engine, files, path, root).by_schema()]
    suffix = suffix_of(path)
    if suffix in _NOT_READ:
        raise unreadable(path, f"cannot read `{suffix}` files", "save the data as CSV, Parquet, JSON Lines or Excel")
    file = seekable(path, held)
    kind = _kind_of(file, suffix)
    _refuse_options(path, kind, options)
    if kind == "Parquet":
        return [Parquet(engine, [file], path)]
    if kind == "a statistics file":
        from fairspec.data.sources.frame import Frame, read_statistics_file

        return [Frame(engine, read_statistics_file(file, path, suffix, options), wanted, path)]
    if kind == "a workbook":
        from fairspec.data.sources.workbook import write_sheet

        text = scratch(held)
        origin = write_sheet(file, path, () if options.columns else wanted, options, text)
        return [Delimited(engine, text, origin, wanted, replace(options, separator=","), held)]
    file = as_utf8(file, path, options.encoding, held)
    if kind == "JSON":
        return [JsonObjects(engine, file, path, wanted, held)]
    return [Delimited(engine, file, Origin(path=path), wanted, options, held)]


def _kind_of(file: Path, suffix: str) -> str:
    if suffix:
        kinds = [kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes]
    else:
        start = b"".join(start_of(file).removeprefix(BYTE_ORDER_MARK).split())
        kinds = [kind for kind, starts in _STARTS.items() if start.startswith(starts)]
    return kinds[0] if kinds else "delimited text"


def _parquet_parts(path: str) -> tuple[list[Path], Path]:
    """The Parquet files of a folder or a pattern, and the folder that they are all under."""
    if Path(path).is_dir():
        root, matches = Path(path), [Path(path)]
    else:
        root = Path(*takewhile(lambda part: glob.escape(part) == part, Path(path).parts))
        matches = [Path(match) for match in glob.glob(path, recursive=True)]  # noqa: PTH207
    if not matches:
        raise unreadable(path, "there is no such file")
    if any(next(root.glob(log), None) for log in _TABLE_LOGS):
        message = "the folder is a table with a log, and may still hold deleted rows"
        raise unreadable(path, message, "read it as a table with Spark, or export it")
    inside: set[Path] = set()
    for match in matches:
        inside.update(match.rglob("*") if match.is_dir() else [match])
    files = sorted(file for file in inside if file.is_file() and not any(map(_is_hidden, file.relative_to(root).parts)))
    parts = [file for file in files if file.suffix.lower() in _SUFFIXES["Parquet"] or start_of(file)[:4] == b"PAR1"]
    if not parts:
        raise unreadable(path, "there are no Parquet files here", "list other files one by one; --pool joins them")
    return parts, root


def _is_hidden(name: str) -> bool:
    """Writers keep their markers and unfinished parts under such names."""
    return name.startswith((".", "_")) and "=" not in name


def _refuse_options(path: str | None, kind: str, options: ReadOptions) -> None:
    if (options.skip or options.columns) and kind not in ("delimited text", "a workbook"):
        raise unreadable(path, f"--skip and --columns do not apply to {kind}")
    if options.sheet and kind != "a workbook":
        raise unreadable(path, f"--sheet does not apply to {kind}")
    if options.separator and kind != "delimited text":
        raise unreadable(path, f"--separator does not apply to {kind}")


class Stamp(NamedTuple):
    """A file as it stood at one time, so that a report can later give its hash."""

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
            files += [path] if path.is_file() else _parquet_parts(os.fspath(each))[0]
        return tuple(map(Stamp.of, files))
    except (DataError, OSError, ValueError):
        return ()

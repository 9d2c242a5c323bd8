"""A Spark frame, and the paths and tables that Spark reads."""

import codecs
import os
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import cached_property, partial, reduce
from itertools import accumulate
from pathlib import PurePath
from typing import Any
from uuid import uuid4

from fairspec.data.engines import QueryError
from fairspec.data.engines.spark import Spark, start_session, translated
from fairspec.data.options import ReadOptions
from fairspec.data.relation import Field, Relation, typed_field, unreadable
from fairspec.data.sources.delimited import SEPARATORS, decimal_beside, header_in
from fairspec.data.sources.staging import suffix_of, unknown_encoding
from fairspec.diagnostics import DataError
from fairspec.model.values import fold

_ROWS_IN_PARTITION = 1 << 33


class SparkFrame(Relation):
    def __init__(self, frame: Any, held: ExitStack, path: str | None = None) -> None:
        self.engine, self.path, self.names = Spark(frame.sparkSession), path, frame.columns
        self._view = f"fairspec_{uuid4().hex}"
        self._frame = frame.toDF(*(f"p{place}" for place in range(len(self.names))))
        self._types = [sql_type.upper() for _, sql_type in self._frame.dtypes]
        # The extra column keeps the view apart from the user's frame, which dropping it would otherwise uncache.
        self._frame.selectExpr("*", "0 AS apart").createTempView(self._view)
        held.callback(frame.sparkSession.catalog.dropTempView, self._view)

    def table(self, places: Sequence[int]) -> tuple[list[Field], str]:
        return [_field(f"p{place}", self._types[place]) for place in places], self._view

    def row_place(self) -> str:
        """Rows are numbered inside their partitions, since a window would bring them all to one machine."""
        start = f"array({', '.join(f'{start}L' for start in self._starts)})[spark_partition_id()]"
        return f"{start} + monotonically_increasing_id() % {_ROWS_IN_PARTITION}"

    @cached_property
    def _starts(self) -> list[int]:
        with translated():
            sizes = dict(self._frame.selectExpr("spark_partition_id() AS part").groupBy("part").count().collect())
        return list(accumulate((sizes.get(part, 0) for part in range(max(sizes, default=0))), initial=1))

    def explain(self, error: QueryError, places: Sequence[int]) -> None:
        raise _failure(self.path, error) from error


def _field(name: str, sql_type: str) -> Field:
    if sql_type == "TIMESTAMP":  # With its offset, so that its day does not depend on the session's zone.
        return Field(f"date_format({name}, 'yyyy-MM-dd HH:mm:ss.SSSSSSxxx')")
    if sql_type != "STRING":
        return typed_field(name, sql_type)
    # Java reads `30d` as the number 30. It does not with a no-break space after it, which values ignore.
    return Field(f"regexp_replace({name}, '^( *[-+.,0-9][-+.,0-9eE]*[dDfF] *)$', '$1\u00a0')")


def read_with_spark(
    paths: Sequence[str], master: str, wanted: Collection[str], options: ReadOptions, held: ExitStack
) -> SparkFrame:
    """Each of `paths` is a table's name, a file or a folder."""
    label = " + ".join(paths)
    try:
        with translated():
            session = start_session(master)
            frames, separators = zip(*(_read(session, path, wanted, options) for path in paths), strict=True)
            if len(set(separators)) > 1:
                raise unreadable(label, "Spark pools only files of one format and separator")
            relation = SparkFrame(reduce(lambda first, second: first.unionByName(second), frames), held, label)
            relation.decimal = decimal_beside(separators[0])
            return relation
    except ImportError:
        raise unreadable(label, "--spark needs pyspark", "install the `spark` extra, and Java 17") from None
    except QueryError as error:
        raise _failure(label, error) from error


def _read(session: Any, path: str, wanted: Collection[str], options: ReadOptions) -> tuple[Any, str | None]:
    suffix = suffix_of(path)
    settings = {"mode": "FAILFAST", "encoding": _java_name(options.encoding, path)}
    # Spark takes every path for a pattern, so `a[1].csv` would read `a1.csv`.
    literal = re.sub(r"[][{}*?]", r"\\\g<0>", path) if os.path.lexists(path) else path
    if suffix in (".json", ".jsonl", ".ndjson"):
        if options.decimal == ",":
            raise unreadable(path, "Spark cannot tell JSON's numbers from its text", "read the file without --spark")
        return session.read.options(**settings).json(literal, primitivesAsString=True), None
    if suffix in (".csv", ".tsv", ".txt") or options.separator:
        lines = session.read.options(**settings).csv(literal, "line STRING", sep="\1", quote="\2", multiLine=True)
        head = [(row[0] or "").removeprefix("\ufeff") for row in lines.take(20)]
        header = header_in(head, wanted, options.columns, options.separator or SEPARATORS)
        if header is None or header.lines > 1:
            raise unreadable(path, "Spark needs the header on the first line", "read the file without --spark")
        schema = ", ".join(f"p{place} STRING" for place in range(len(header.names)))
        reader = session.read.options(**settings, escape='"', multiLine=True, ignoreLeadingWhiteSpace=True)
        read = partial(reader.csv, literal, schema, sep=header.separator)
        frame = read(header=bool(header.lines))
        if header.lines and len(frame.inputFiles()) > 1:
            _check_headers(read(header=False), path)
        # Spark puts U+FFFD in place of bytes that it cannot decode, which would merge groups.
        is_garbled = f"contains(concat_ws('', {', '.join(frame.columns)}), '\ufffd')"
        refusal = "raise_error('the text has another encoding; name it with --encoding')"
        return frame.where(f"CASE WHEN {is_garbled} THEN {refusal} ELSE true END").toDF(*header.names), header.separator
    if all(map(str.isidentifier, path.split("."))) and path.count(".") < 3 and session.catalog.tableExists(path):
        return session.table(path), None
    return session.read.parquet(literal, mergeSchema=True), None


def _java_name(encoding: str, path: str) -> str:
    """Python's own name for an encoding is one that Java knows, where other spellings are not."""
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig").replace("-le", "le").replace("-be", "be")
    except LookupError:
        raise unknown_encoding(path, encoding) from None


def _check_headers(lines: Any, path: str) -> None:
    """Spark reads each file of a folder by position, whatever its header says."""
    marked = lines.selectExpr("input_file_name() AS file", "array(*) AS names")
    firsts = marked.groupBy("file").agg({"names": "first"}).orderBy("file").collect()
    files = {tuple(fold((name or "").removeprefix("\ufeff")) for name in names): file for file, names in firsts}
    if len(files) > 1:
        one, other, *_ = (PurePath(file).name for file in files.values())
        advice = "give every file the same columns, in the same order"
        raise unreadable(path, f"`{one}` and `{other}` have different headers", advice)


def _failure(path: str | None, error: QueryError) -> DataError:
    return unreadable(path, "the data could not be read by Spark", f"Spark says: {error}")

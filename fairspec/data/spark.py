"""A Spark frame. Spark runs the query, and only its result comes back."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial, reduce
from itertools import accumulate
from pathlib import PurePath
from tempfile import gettempdir
from typing import Any
from uuid import uuid4

from fairspec.data.margins import TOTALS, header_in
from fairspec.data.options import ReadOptions
from fairspec.data.query import Dialect
from fairspec.data.source import Query, Row, Source, places_of, selection, typed_field, unreadable
from fairspec.model.values import fold

# Spark's hash skips nulls, so (null, 1) and (1, null) would be one class. Their JSON differs.
SPARK = Dialect(matches="regexp_like({}, r'{}')", wide_integer="DECIMAL(38, 0)", hash="xxhash64(to_json(struct({})))")

_ROWS_IN_PARTITION = 1 << 33


class Spark(Source):
    dialect = SPARK

    def __init__(self, frame: Any, path: str | None = None, separator: str | None = None) -> None:
        self.path, self.separator, self.names = path, separator, frame.columns
        self._frame = frame.toDF(*(f"p{place}" for place in range(len(self.names))))
        self._kinds = [kind.upper() for _, kind in self._frame.dtypes]

    def run(self, query: Query, places: Sequence[int]) -> list[Row]:
        session, view = self._frame.sparkSession, f"fairspec_{uuid4().hex}"
        fields = [_field(f"p{place}", self._kinds[place]) for place in places]
        with _failing(self.path):
            row_place = self._row_place if "row_place" in query("") else "0"
            # The extra column keeps the view apart from the user's frame, which dropping it would otherwise uncache.
            self._frame.selectExpr("*", f"{row_place} AS row_place").createTempView(view)
            try:
                return [row.asDict() for row in session.sql(query(selection(fields, view, "row_place"))).collect()]
            finally:
                session.catalog.dropTempView(view)

    @cached_property
    def _row_place(self) -> str:
        """Rows are numbered inside their partitions, since a window would bring them all to one machine."""
        sizes = dict(self._frame.selectExpr("spark_partition_id() AS part").groupBy("part").count().collect())
        starts = accumulate((sizes.get(part, 0) for part in range(max(sizes, default=0))), initial=1)
        start = f"array({', '.join(f'{start}L' for start in starts)})[spark_partition_id()]"
        return f"{start} + monotonically_increasing_id() % {_ROWS_IN_PARTITION}"

    def close(self) -> None:
        """The session is the user's, or ends with the process."""


def _field(name: str, kind: str) -> str:
    if kind != "STRING":
        return typed_field(name, kind)
    # Java reads `30d` as the number 30. It does not with a no-break space after it, which values ignore.
    return f"regexp_replace({name}, '^( *[-+.0-9][-+.0-9eE]*[dDfF] *)$', '$1\u00a0')"


def read_with_spark(paths: Sequence[str], master: str, wanted: Collection[str], options: ReadOptions) -> Spark:
    """Each of `paths` is a table's name, a file or a folder."""
    label = " + ".join(paths)
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise unreadable(label, "--spark needs pyspark", "install `fairspec-lang[spark]`, and Java 17") from None
    address = os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings: dict[str, Any] = {
        "spark.driver.bindAddress": address,
        "spark.driver.host": address,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "UTC",
        # Nothing is written, but looking up a table would create a warehouse in the working folder.
        "spark.sql.warehouse.dir": gettempdir(),
        # With pruning, a row that has too many fields is not noticed.
        "spark.sql.csv.parser.columnPruning.enabled": "false",
    }
    with _failing(label):
        session = SparkSession.builder.master(master).appName("fairspec").config(map=settings).getOrCreate()
        frames, separators = zip(*(_read(session, path, wanted, options) for path in paths), strict=True)
        if len(set(separators)) > 1:
            raise unreadable(label, "Spark pools only files of one format and separator")
        return Spark(reduce(lambda first, second: first.unionByName(second), frames), label, separators[0])


def _read(session: Any, path: str, wanted: Collection[str], options: ReadOptions) -> tuple[Any, str | None]:
    suffix = PurePath(path.lower().removesuffix(".gz")).suffix
    reader = session.read.options(mode="FAILFAST", encoding=options.encoding)
    # Spark takes every path for a pattern, so `a[1].csv` would read `a1.csv`.
    literal = re.sub(r"[][{}*?]", r"\\\g<0>", path) if os.path.lexists(path) else path
    if suffix in (".json", ".jsonl", ".ndjson"):
        return reader.json(literal, primitivesAsString=True), None
    if suffix in (".csv", ".tsv", ".txt"):
        head = [row[0].removeprefix("\ufeff") for row in session.read.text(literal).take(20)]
        header = header_in(head, wanted, options.columns)
        if header is None or header.lines > 1:
            raise unreadable(path, "Spark needs the header on the first line", "read the file without --spark")
        schema = ", ".join(f"p{place} STRING" for place in range(len(header.names)))
        read = partial(reader.csv, literal, schema, sep=header.separator, escape='"', multiLine=True)
        frame = read(header=bool(header.lines))
        if header.lines and len(frame.inputFiles()) > 1:
            _check_headers(read(header=False), path)
        # Spark puts U+FFFD in place of bytes that it cannot decode, which would merge groups.
        cells = f"concat_ws('', {', '.join(frame.columns)})"
        refusal = "raise_error('the text has another encoding; name it with --encoding')"
        is_kept = f"CASE WHEN contains({cells}, '\ufffd') THEN {refusal} "
        if not any(0 in places_of(name, header.names) for name in wanted):
            is_total = SPARK.matches.format(f"lower({cells})", rf"^ *({TOTALS.pattern})[^\p{{L}}]*$")
            is_kept += f"WHEN {is_total} THEN raise_error('a row looks like a total; remove it') "
        is_kept += f"ELSE trim({cells}) <> '' END"
        return frame.where(is_kept).toDF(*header.names), header.separator
    if all(map(str.isidentifier, path.split("."))) and path.count(".") < 3 and session.catalog.tableExists(path):
        return session.table(path), None
    return session.read.parquet(literal, mergeSchema=True), None


def _check_headers(lines: Any, path: str) -> None:
    """Spark reads each file of a folder by position, whatever its header says."""
    marked = lines.selectExpr("input_file_name() AS file", "array(*) AS names")
    firsts = marked.groupBy("file").agg({"names": "first"}).orderBy("file").collect()
    files = {tuple(fold((name or "").removeprefix("\ufeff")) for name in names): file for file, names in firsts}
    if len(files) > 1:
        one, other, *_ = (PurePath(file).name for file in files.values())
        advice = "give every file the same columns, in the same order"
        raise unreadable(path, f"`{one}` and `{other}` have different headers", advice)


@contextmanager
def _failing(path: str | None) -> Iterator[None]:
    """Spark's own words are all that is known of what went wrong on a cluster. The last cause is the plainest."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = str(error).strip().splitlines() or [""]
        causes = [line for line in lines if line.startswith(("Caused by: ", ": "))] or lines[:1]
        raise unreadable(path, "the data could not be read by Spark", f"Spark says: {causes[-1][:400]}") from error

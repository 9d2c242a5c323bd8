"""Spark, which runs the queries where the data is. Only their results come back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import gettempdir
from typing import Any

from fairspec.data.engines import Arrays, Dialect, Engine, QueryError, ResultRow


class Spark(Engine):
    # Spark's hash skips nulls, so (null, 1) and (1, null) would be one class. Their JSON differs.
    dialect = Dialect(
        regexp_test="regexp_like",
        regexp_literal="r'{}'",
        wide_integer="DECIMAL(38, 0)",
        hash="xxhash64(to_json(struct({})))",
    )
    is_local = False

    def __init__(self, session: Any) -> None:
        self.session = session

    def rows(self, sql: str) -> list[ResultRow]:
        with translated():
            return [row.asDict() for row in self.session.sql(sql).collect()]

    def arrays(self, sql: str) -> Arrays:
        import numpy as np

        rows = self.rows(sql)
        types = {name: None if isinstance(first, int | float) else object for name, first in rows[0].items()}
        return {name: np.array([row[name] for row in rows], dtype=dtype) for name, dtype in types.items()}


def start_session(master: str) -> Any:
    """It ends with the process."""
    from pyspark.sql import SparkSession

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
        # Without this, Spark knows only seven encodings, and not that of Excel on Windows.
        "spark.sql.legacy.javaCharsets": "true",
    }
    return SparkSession.builder.master(master).appName("fairspec").config(map=settings).getOrCreate()


@contextmanager
def translated() -> Iterator[None]:
    """Spark's own words are all that is known of what went wrong on a cluster. The last cause is the plainest."""
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    try:
        yield
    except (PySparkException, Py4JError) as error:
        lines = str(error).strip().splitlines() or [""]
        causes = [line for line in lines if line.startswith(("Caused by: ", ": "))] or lines[:1]
        raise QueryError(causes[-1][:400]) from error

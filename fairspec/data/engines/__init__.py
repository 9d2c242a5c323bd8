"""What runs SQL. An engine knows nothing of specs or files."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from fairspec.data.options import Progress

ResultRow = dict[str, Any]
Arrays = dict[str, Any]


class Dialect(NamedTuple):
    """All that differs between engines: regular expressions, an integer type of 38 digits, and a 64-bit hash."""

    regexp_test: str
    regexp_literal: str
    wide_integer: str
    hash: str

    def matches(self, text: str, pattern: str) -> str:
        return f"{self.regexp_test}({text}, {self.regexp_literal.format(pattern)})"

    def extract(self, text: str, pattern: str, group: int) -> str:
        return f"regexp_extract({text}, {self.regexp_literal.format(pattern)}, {group})"


class QueryError(Exception):
    """The engine could not read the data. The message is its own."""


class Engine(ABC):
    dialect: Dialect
    is_local = True
    """Whether rows can be listed without sending them anywhere."""

    @abstractmethod
    def rows(self, sql: str) -> list[ResultRow]: ...

    @abstractmethod
    def arrays(self, sql: str) -> Arrays:
        """For a long result that is not empty: a numpy array for each column. Only text may be null."""

    def progress(self) -> Progress:
        return lambda: None

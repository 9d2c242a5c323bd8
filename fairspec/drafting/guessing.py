"""Which column is which, guessed from names and from the first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fairspec.data.captions import TOTAL, is_labelled
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import opened
from fairspec.data.tally import text_of
from fairspec.data.unused_counts import is_named_like_a_count
from fairspec.data.values import ColumnValues
from fairspec.model.missing import MissingRule
from fairspec.model.values import Value, backticked, fold, quoted, value_of

_FIRST_ROWS = 5000
_MOST_GROUPS = 30

# Earlier words are stronger hints. A word matches the start of a word in a column's name.
_PROTECTED = "sex gender race ethnic nationality origin foreign religion disab veteran age"
_DECISION = (
    "decision predict pred hire select approv admit accept offer flag granted rejected denied status disposition"
)
_OUTCOME = "outcome actual truth label target two_year recid reoffen repaid default success good"
_SCORE = "score probab proba risk"
_POSITIVE = (
    "hire select approv admit accept offer grant advanced shortlist pass success repaid good pos high sí si oui ja"
)


class Column(NamedTuple):
    name: str
    values: tuple[Value, ...]
    """The distinct ones in the first rows, less those that stand for no value."""
    doubtful: tuple[Value, ...]
    """`NA` or `None` among words."""

    @property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(value.number is not None for value in self.values)

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.values) and all(value.truth is not None for value in self.values)

    def as_condition(self) -> str | None:
        """What to write after `=`: nothing for a yes-or-no column, and `None` if no value stands out as positive."""
        if self.is_yes_or_no:
            return ""
        positive = [
            value for value in self.values if _rank(value.text, _POSITIVE) is not None and not _is_negated(value)
        ]
        return f"{backticked(self.name)} == {quoted(positive[0].text)}" if len(positive) == 1 else None


def first_rows(data: object, options: ReadOptions) -> list[Column]:
    """The columns that a spec could name, each once."""
    with opened(data, (), options) as relation:
        names = [name.strip() for name in relation.names]
        rows = relation.rows(lambda selected: f"{selected.sql} LIMIT {_FIRST_ROWS}", range(len(names)))
    columns: dict[str, Column] = {}
    for place, name in enumerate(names):
        texts = Counter(filter(None, (text_of(row[f"c{place}"], relation.decimal) for row in rows)))
        if name.isprintable() and name and "`" not in name:
            read = ColumnValues(MissingRule({}), texts)
            values = (value for value in read.present.values() if not is_labelled(value.text, TOTAL))
            doubtful = map(value_of, sorted(read.doubtful))
            columns.setdefault(fold(name), Column(name, tuple(dict.fromkeys(values)), tuple(dict.fromkeys(doubtful))))
    return list(columns.values())


def guess_protected(columns: Sequence[Column]) -> list[Column]:
    """The best column for each kind of attribute."""
    fitting = [each for each in columns if 1 < len(each.values) <= _MOST_GROUPS or is_age(each)]
    best = (_best(fitting, word) for word in _PROTECTED.split())
    return list({column.name: column for column in best if column}.values())


def is_age(column: Column) -> bool:
    return column.is_numeric and _rank(column.name, "age") is not None and len(column.values) > 8


def guess_decision(columns: Sequence[Column]) -> Column | None:
    return _best([each for each in columns if len(each.values) <= 6 and each.as_condition() is not None], _DECISION)


def guess_outcome(columns: Sequence[Column]) -> Column | None:
    return _best([each for each in columns if len(each.values) == 2 and each.as_condition() is not None], _OUTCOME)


def guess_score(columns: Sequence[Column]) -> Column | None:
    return _best([each for each in columns if each.is_numeric and len(each.values) > 2], _SCORE)


def guess_weight(columns: Sequence[Column]) -> Column | None:
    """Only in a short table: among many rows, `weight` is as likely to be in kilograms."""
    return next(
        (each for each in columns if is_named_like_a_count(each.name) and each.is_numeric and len(columns) <= 6), None
    )


def _best(columns: Sequence[Column], hints: str) -> Column | None:
    ranked = [
        (rank, len(each.name), place)
        for place, each in enumerate(columns)
        if (rank := _rank(each.name, hints)) is not None
    ]
    return columns[min(ranked)[2]] if ranked else None


def _rank(name: str, hints: str) -> int | None:
    words = "_" + re.sub(r"\W+", "_", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))) + "_"
    # A short hint must be the whole word: `age` is not in `agent`.
    return next((rank for rank, hint in enumerate(hints.split()) if f"_{hint}{'_' * (len(hint) < 4)}" in words), None)


def _is_negated(value: Value) -> bool:
    return _rank(value.text, "not no non") is not None

"""Runs the counting query, and turns its rows into tallies of values."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache, partial, reduce
from operator import itemgetter, or_
from typing import Any, Literal, NamedTuple

from fairspec.catalog.expression import Amount
from fairspec.data.engines import ResultRow
from fairspec.data.limits import MAX_CELLS
from fairspec.data.plan import Column, Plan
from fairspec.data.query import ColumnReading, counting_query
from fairspec.data.relation import Relation
from fairspec.data.summing import Powers, sums_in, ten_to
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.conditions import Top

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?", re.ASCII)
SOME_WORD, SOME_FIGURE = "(a value)", "(#0)"
"""What stands for the values of a column of which the spec asks only whether there is one."""

Texts = dict[str, str | None]


class Tally(NamedTuple):
    """Rows that the spec cannot tell apart. Each text stands for all of theirs, and `None` is an empty cell.

    Where the rows all have the same weight or score, the query leaves that factor out of `sums`, and it is not
    among the `summed`. When the spec needs ranks, the rows' summed factors are also listed.
    """

    texts: Texts
    extents: dict[str, tuple[float, float]]
    """The least and greatest number or day, in each column whose text stands for several."""
    pairs: dict[tuple[str, str], tuple[str, str]]
    """For two columns that are compared and hold numbers or days, two numbers that compare as theirs do."""
    twins: list[tuple[str, str | None, str | None]]
    rows: int
    sums: list[dict[Powers, Amount]]
    """For each measure of the plan."""
    summed: list[str]
    class_id: int
    first_row: int
    last_row: int
    shape: Literal["empty", "note", "lone"] | None
    label: tuple[int, str] | None
    """The place and text of a cell that may label a total, in a column that the spec does not read."""
    lists: dict[str, Any]
    weight_unit: Amount
    words: list[tuple[str, str]]
    """Each is a column, and one of the words that `SOME_WORD` stands for there."""
    tops: dict[Top, tuple[bool, int]]
    """Whether the rows are at the top, and their class before that divided it."""
    chances: ResultRow | None
    """Where groups are estimated, the row of the result that has the sums of their probabilities."""


class Tallies(NamedTuple):
    each: list[Tally]
    marks: dict[str, int]
    """What each column's values show of its spelling."""
    has_label: bool
    """Whether a close reading would find the label of a total."""


def tallies(plan: Plan, relation: Relation, reading: ColumnReading, numbered: bool = False) -> Tallies:
    """With `numbered` or a close reading, which are slower, they have their first rows and are in that order."""
    columns, numbered = list(plan.columns.values()), numbered or reading.closely
    rows = relation.rows(partial(counting_query, plan, reading, numbered=numbered), reading.places, numbered)
    if len(rows) > MAX_CELLS:
        raise _too_many(columns, rows, relation)
    marks = {
        column.name: reduce(or_, (row[key] for row in rows))
        for place, column in enumerate(columns)
        if rows and (key := f"marks{place}") in rows[0]
    }
    if numbered:
        rows.sort(key=itemgetter("first_row"))
    return Tallies(list(_read(rows, plan, reading)), marks, any(row.get("has_label") for row in rows))


def _read(rows: list[ResultRow], plan: Plan, reading: ColumnReading) -> Iterator[Tally]:
    texts: list[Texts] = [{} for _ in rows]
    extents: list[dict[str, tuple[float, float]]] = [{} for _ in rows]
    twins = []
    for place, (name, column) in enumerate(plan.columns.items()):
        spelt = lru_cache(maxsize=None, typed=True)(partial(text_of, decimal=reading.spellings[name].decimal))
        raw, is_figure = f"raw{place}", f"is_figure{place}"
        for row, own in zip(rows, texts, strict=True):
            own[name] = spelt(row[raw])
            if column.grain == "presence" and row[raw] is None and row[is_figure] is not None:
                own[name] = SOME_FIGURE if row[is_figure] else SOME_WORD
        if column.grain in ("number", "date"):
            for index, text, extent in _stand_ins(rows, place, column):
                texts[index][name], extents[index][name] = text, extent
        twins += [(name, spelt, f"own{place}_{at}", f"twin{place}_{at}") for at in range(len(reading.own[name]) - 1)]
    measures = [(each.wanted.terms, each.factors) for each in plan.measures]
    factors = dict.fromkeys(factor for each in plan.measures for factor in each.factors)
    words = [(name, f"{end}_word{place}") for place, name in enumerate(plan.columns) for end in ("first", "last")]
    words = [(name, key) for name, key in words if rows and key in rows[0]]
    powers = [(each, f"{each}_power") for each in factors if rows and f"{each}_power" in rows[0]]
    lists = [(each, f"{each}_list") for each in factors if rows and f"{each}_list" in rows[0]]
    for row, own, extent_by_column in zip(rows, texts, extents, strict=True):
        summed = [factor for factor, power in powers if row[power] is not None]
        yield Tally(
            own,
            extent_by_column,
            dict(_pairs(row, plan)) if plan.pairs else {},
            [(name, spelt(row[first]), spelt(row[other])) for name, spelt, first, other in twins],
            row["row_count"],
            [sums_in(row, *each) for each in measures],
            summed,
            row["class_id"],
            row.get("first_row", 0),
            row.get("last_row", 0),
            row.get("shape"),
            (row["label_place"], row["label"]) if row.get("label") else None,
            {factor: row[key] for factor, key in lists if factor in summed},
            ten_to(row.get("weight_power") or 0),
            [(name, row[key]) for name, key in words if row[key] and own[name] == SOME_WORD],
            {top: (row[f"top{at}"], row[f"class_before{at}"]) for at, top in enumerate(plan.tops)},
            row if plan.probabilities else None,
        )


def _stand_ins(
    rows: list[ResultRow], place: int, column: Column
) -> Iterator[tuple[int, str | None, tuple[float, float]]]:
    """The spec cannot tell the numbers in a bucket apart, so the greatest of all stands for them, and is read once."""
    bucket, least, most, is_day = (f"{key}{place}" for key in ("bucket", "least", "most", "is_day"))
    texts: dict[tuple[int, bool], str | None] = {}
    bucketed = [index for index, row in enumerate(rows) if row[bucket] is not None]
    for index in sorted(bucketed, key=lambda index: -rows[index][most]):
        row = rows[index]
        key = row[bucket], column.grain == "date" or bool(row.get(is_day))
        if key not in texts:
            texts[key] = day_of(row[most]) if key[1] else text_of(row[most])
        yield index, texts[key], (row[least], row[most])


def _pairs(row: ResultRow, plan: Plan) -> Iterator[tuple[tuple[str, str], tuple[str, str]]]:
    for index, pair in enumerate(plan.pairs):
        if row[f"order{index}"] is not None:
            yield pair, (str(row[f"order{index}"]), "0")
        elif row[f"left{index}"] is not None:
            yield pair, (str(row[f"left{index}"]), str(row[f"right{index}"]))


def day_of(number: float) -> str:
    return f"{number // 10000:04.0f}-{number // 100 % 100:02.0f}-{number % 100:02.0f}"


def text_of(raw: object, decimal: str = ".") -> str | None:
    """What an engine gave for a cell, as text."""
    if raw is None or (isinstance(raw, float) and math.isnan(raw)):
        return None
    text = repr(raw).removesuffix(".0") if isinstance(raw, float) else str(raw).strip()
    if isinstance(raw, str) and raw.startswith("  ") and len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"').strip()  # DuckDB sees the quotes after one space, and no more.
    return (text.replace(",", ".") if decimal == "," and _DECIMAL_COMMA.fullmatch(text) else text) or None


def _too_many(columns: list[Column], rows: list[ResultRow], relation: Relation) -> DataError:
    widest = max(range(len(columns)), key=lambda place: len({row[f"raw{place}"] for row in rows}))
    name = columns[widest].name
    return DataError(
        diagnose(
            "limit",
            f"the columns that the spec uses have more than {MAX_CELLS:,} combinations of values",
            columns[widest].span,
            f"`{name}` has the most values",
            help="group a number into bands, as in `protected age { young < 25, older = * }`",
            path=relation.path,
        )
    )

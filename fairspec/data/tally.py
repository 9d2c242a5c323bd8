"""Runs the counting query, and turns its rows into tallies of values."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial, reduce
from itertools import count
from operator import itemgetter, or_
from typing import Any, NamedTuple

from fairspec.data.limits import MAX_CELLS
from fairspec.data.plan import Column, Plan
from fairspec.data.query import Layout, Marks, counting_query
from fairspec.data.source import Row, Source, first_match, missing_column, places_of
from fairspec.data.summing import sums_in, ten_to
from fairspec.data.terms import Term
from fairspec.diagnostics import DataError, diagnose
from fairspec.table.table import Amount

_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?", re.ASCII)
_NO_VALUE = ("", "NaN", "nan")
_SOME_VALUE = "(a value)"


class Tally(NamedTuple):
    """Rows that the spec cannot tell apart. Each text stands for all of theirs, and `None` is no value.

    Where the rows all have the same weight or score, the query leaves that factor out of `sums`, and it is not
    among the `summed`. When the spec needs ranks, the rows' summed factors are also listed.
    """

    texts: dict[str, str | None]
    twins: list[tuple[str, str | None, str | None]]
    rows: int
    sums: dict[Term, Amount]
    summed: list[str]
    unsummed: set[str]
    """The columns whose text is that of every row."""
    first_row: int
    class_id: int
    score_list: Any
    weight_list: Any
    weight_unit: Amount


def tallies(plan: Plan, source: Source, *, numbered: bool = False) -> list[Tally]:
    """With `numbered`, which is slower, they have their first rows and are in that order."""
    columns = list(plan.columns.values())
    layout, places = layout_of(plan, source)

    def run() -> list[Row]:
        return source.run(
            lambda relation: counting_query(plan, layout, relation, source.dialect, numbered=numbered),
            places,
        )

    rows = run()
    if len(rows) > MAX_CELLS:
        raise _too_many(columns, rows, source)
    if _some_are_empty(rows, len(columns)) and source.without_empty_rows():
        rows = run()
    for place, column in enumerate(columns):
        if rows and (marks := f"marks{place}") in rows[0]:
            check_marks(column.name, Marks(reduce(or_, (row[marks] for row in rows))), source)
    if not numbered:
        _share_stand_ins(rows, len(columns))
    result = list(_read(rows, plan, layout))
    return sorted(result, key=lambda tally: tally.first_row) if numbered else result


def layout_of(plan: Plan, source: Source) -> tuple[Layout, list[int]]:
    """With it, the places in the source of c0, c1 and so on."""
    found = {name: places_of(name, source.names) for name in plan.columns}
    if absent := [column for column in plan.columns.values() if not found[column.name]]:
        raise DataError(*(missing_column(column, source) for column in absent))
    index = count()
    layout = Layout({name: [f"c{next(index)}" for _ in places] for name, places in found.items()}, source.separator)
    return layout, [place for places in found.values() for place in places]


def _some_are_empty(rows: list[Row], width: int) -> bool:
    for place in range(width):
        raw, bucket, present = (f"{key}{place}" for key in ("raw", "bucket", "present"))
        rows = [
            row
            for row in rows
            if (row.get(bucket) is None and not row.get(present) if row[raw] is None else not str(row[raw]).strip())
        ]
    return bool(rows)


def _share_stand_ins(rows: list[Row], width: int) -> None:
    """The spec cannot tell the numbers in a bucket apart, so the least of all stands for them, and is read once."""
    for bucket, least in ((f"bucket{place}", f"least{place}") for place in range(width)):
        if rows and bucket in rows[0]:
            bucketed = sorted((row for row in rows if row[bucket] is not None), key=itemgetter(least))
            stand_ins: dict[int, float] = {}
            for row in bucketed:
                row[least] = stand_ins.setdefault(row[bucket], row[least])


def _read(rows: list[Row], plan: Plan, layout: Layout) -> Iterator[Tally]:
    terms, columns, pairs = plan.wanted.terms, [], []
    for place, (name, column) in enumerate(plan.columns.items()):
        commas = layout.separator == ";" or (column.numeric and layout.separator is not None)
        spelling = lru_cache(maxsize=None, typed=True)(partial(text_of, commas=commas))
        number: Callable[[float], str | None] = _day if column.grain == "date" else spelling
        columns.append((name, spelling, number, f"raw{place}", f"bucket{place}", f"least{place}", f"present{place}"))
        for twin in range(len(layout.fields[name]) - 1):
            pairs.append((name, spelling, f"own{place}_{twin}", f"twin{place}_{twin}"))
    powers = [(role, f"{role}_power") for role in Term._fields if rows and f"{role}_power" in rows[0]]

    for row in rows:
        texts: dict[str, str | None] = {}
        unsummed = set()
        for name, spelling, number, raw, bucket, least, present in columns:
            if row.get(bucket) is None:
                unsummed.add(name)
                texts[name] = _SOME_VALUE if row[raw] is None and row.get(present) else spelling(row[raw])
            else:
                texts[name] = number(row[least])
        summed = [role for role, power in powers if row[power] is not None]
        yield Tally(
            texts,
            [(name, spelling(row[own]), spelling(row[other])) for name, spelling, own, other in pairs],
            row["row_count"],
            sums_in(row, terms),
            summed,
            unsummed,
            row.get("first_row", 0),
            row["class_id"],
            row.get("score_list") if "score" in summed else None,
            row.get("weight_list") if "weight" in summed else None,
            ten_to(row.get("weight_power") or 0),
        )


def _day(number: float) -> str:
    return f"{number // 10000:04.0f}-{number // 100 % 100:02.0f}-{number % 100:02.0f}"


def text_of(raw: object, commas: bool) -> str | None:
    text = "" if raw is None else repr(raw).removesuffix(".0") if isinstance(raw, float) else str(raw).strip()
    if text in _NO_VALUE:
        return None
    return text.replace(",", ".") if commas and "," in text and _DECIMAL_COMMA.fullmatch(text) else text


def check_marks(column: str, marks: Marks, source: Source) -> None:
    """A comma or a point is a decimal mark, unless the column leaves room for it to separate thousands."""
    commas, points = marks & (Marks.COMMA | Marks.COMMA_OR_THOUSANDS), marks & (Marks.POINT | Marks.POINT_OR_THOUSANDS)
    if commas and points:
        message = f"column `{column}` has numbers with a comma and numbers with a point"
    elif commas == Marks.COMMA_OR_THOUSANDS and source.separator != ";":
        message = f"the commas in column `{column}` may mark decimals or thousands"
    elif points == Marks.POINT_OR_THOUSANDS and marks & Marks.WHOLE:
        message = f"the points in column `{column}` may mark decimals or thousands"
    else:
        return
    advice = "save the file with one decimal mark and no thousands separators"
    seen = [mark for mark, is_seen in ((",", commas), (".", points)) if is_seen]
    examples = [words for mark in seen for words in first_match(column, f"^[ +0-9-]*[{mark}][0-9]", source)]
    raise DataError(diagnose("unfit-value", message, why=examples, help=advice, path=source.path))


def _too_many(columns: list[Column], rows: list[Row], source: Source) -> DataError:
    widest = max(range(len(columns)), key=lambda place: len({row[f"raw{place}"] for row in rows}))
    name = columns[widest].name
    return DataError(
        diagnose(
            "limit",
            f"the columns that the spec uses have more than {MAX_CELLS:,} combinations of values",
            columns[widest].span,
            f"`{name}` has the most values",
            help="group a number into bands, as in `protected age { young < 25, older = * }`",
            path=source.path,
        )
    )

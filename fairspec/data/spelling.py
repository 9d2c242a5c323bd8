"""Numbers and dates as people write them, read in SQL.

A column is read on an assumption: its decimal mark, and whether days come before months. Each value also leaves a
mark of whether it bears that out, and `settled` then keeps the assumption, turns it round, or refuses the column.
"""

from collections import defaultdict
from enum import IntFlag
from typing import NamedTuple

from fairspec.data.engines import Dialect
from fairspec.data.relation import Field, Relation, Selected
from fairspec.diagnostics import DataError, diagnose
from fairspec.model.values import ISO_DATE

_CURRENCIES = "$€£¥₹"
_SPACES = " \u00a0\u202f"
_MINUS = "\u2212"
_MONTHS = " jan feb mar apr may jun jul aug sep oct nov dec"
_DAY = "^([0-9]{1,4}|[a-z]{3,9})[-./, ]+([0-9]{1,2}|[a-z]{3,9})[-./, ]+([0-9]{1,4})(?:$|[t ,]+[0-9]{1,2}:[0-9]{2})"
_ZONED = "[Tt ]([0-9]{2}):([0-9]{2})[0-9:.]* ?([+-])([0-9]{2}):?([0-9]{2})? *$"


class Spelling(NamedTuple):
    decimal: str
    is_stated: bool
    """Whether the user gave the decimal mark."""
    day_first: bool = True
    was_turned: bool = False


class Marks(IntFlag):
    """What the values of a column show of its spelling. The currencies have the bits above these."""

    DECIMAL_SURE = 1
    DECIMAL_OTHER = 2
    DECIMAL_DOUBT = 4
    """Such as 1,710, whose mark may be either."""
    ORDER_SURE = 8
    ORDER_OTHER = 16
    ORDER_DOUBT = 32
    PERCENT = 64
    ABOVE_ONE = 128
    """With no percent sign."""


_FIRST_CURRENCY = 8


class Steps:
    """Named expressions. Each step is a query of its own, or engines would work it out wherever it is used."""

    def __init__(self) -> None:
        self._steps: dict[int, dict[str, str]] = defaultdict(dict)

    def add(self, step: int, name: str, sql: str) -> str:
        self._steps[step][name] = sql
        return name

    def over(self, relation: str) -> str:
        for step in sorted(self._steps):
            relation = f"SELECT *, {named(self._steps[step])} FROM ({relation}) AS step{step}"
        return relation


def named(expressions: dict[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in expressions.items())


class Read(NamedTuple):
    """SQL for a column's plain text, for its number or its day as YYYYMMDD, and for its `Marks`."""

    text: str
    number: str = "CAST(NULL AS DOUBLE)"
    marks: str | None = None


LAST_STEP = 7
"""Of those that read a column."""


def read_number(field: Field, decimal: str, dialect: Dialect, steps: Steps) -> Read:
    name = text = field.sql
    if field.is_number:
        return Read(text, steps.add(0, f"{name}_number", f"CAST({text} AS DOUBLE)"))
    other = "," if decimal == "." else "."
    # DuckDB reads 1_000 as a number, and nothing else here does.
    is_bare = f"NOT contains({text}, '_')"
    if decimal == ",":
        is_bare += f" AND NOT contains({text}, '.')"
    pointed = text if decimal == "." else f"replace({text}, ',', '.')"
    quick = steps.add(0, f"{name}_quick", f"CASE WHEN {is_bare} THEN TRY_CAST({pointed} AS DOUBLE) END")
    is_other = (
        f"{dialect.matches(text, _amount(other))} OR {dialect.matches(text, '^ *[+-]?[0-9.]+[eE][+-]?[0-9]+ *$')}"
    )
    form = steps.add(
        1,
        f"{name}_form",
        f"CASE WHEN {quick} IS NOT NULL THEN 'quick' WHEN {dialect.matches(text, _amount(decimal))} THEN 'punctuated' "
        f"WHEN {is_other} THEN 'other' END",
    )
    digits = f"replace(translate({text}, '{_CURRENCIES}{_SPACES}%()+-{_MINUS}\u2019{other}' || chr(39), ''), ',', '.')"
    # Accountants write a negative number as (5) or 5-.
    sign = f"CASE WHEN {dialect.matches(text, f'[-({_MINUS}]')} THEN '-' ELSE '' END"
    bare = f"{sign} || {digits} || CASE WHEN contains({text}, '%') THEN 'e-2' ELSE '' END"
    # What has the other mark will be read again, so one text stands for it all.
    spelt = (
        f"CASE {form} WHEN 'quick' THEN {pointed} WHEN 'punctuated' THEN {bare} WHEN 'other' THEN '0' ELSE {text} END"
    )
    number = steps.add(
        2, f"{name}_number", f"CASE WHEN {form} = 'punctuated' THEN TRY_CAST({bare} AS DOUBLE) ELSE {quick} END"
    )

    size = f"abs({number})"
    could_be_thousands = f"{size} >= 1 AND {size} < 1000 AND substr(rtrim({text}), -4, 1) = '{decimal}'"
    is_sure = f"contains({text}, '{decimal}') AND NOT ({could_be_thousands})"
    is_doubt = dialect.matches(text, "^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,%]*$")
    is_marked = f"contains({text}, '.') OR contains({text}, ',')"
    currencies = (
        _flag(f"contains({text}, '{each}')", 1 << _FIRST_CURRENCY + at) for at, each in enumerate(_CURRENCIES)
    )
    above_one = _flag(f"{size} > 1", Marks.ABOVE_ONE)
    punctuated = [
        f"CASE WHEN {is_doubt} THEN {Marks.DECIMAL_DOUBT:d} ELSE {_flag(is_marked, Marks.DECIMAL_SURE)} END",
        f"CASE WHEN contains({text}, '%') THEN {Marks.PERCENT:d} ELSE {above_one} END",
        *currencies,
    ]
    marks = (
        f"CASE WHEN {quick} IS NOT NULL THEN {_flag(is_sure, Marks.DECIMAL_SURE)} + {above_one} "
        f"WHEN {form} = 'punctuated' THEN {' + '.join(punctuated)} "
        f"WHEN {form} = 'other' THEN {Marks.DECIMAL_OTHER:d} ELSE 0 END"
    )
    return Read(spelt, number, marks)


def _amount(decimal: str) -> str:
    """A number with this decimal mark, and perhaps thousands separators, a currency or a percent sign."""
    gap, currency = f"[{_SPACES}]*", f"[{_CURRENCIES}]"
    thousands = "[" + ("," if decimal == "." else ".") + _SPACES + "\\x27\u2019]"
    body = f"(?:(?:[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+|[0-9]+)(?:[{decimal}][0-9]+)?|[{decimal}][0-9]+)"
    before = f"(?:{currency}{gap})?"
    amount = f"{before}{body}(?:{gap}[%{_CURRENCIES}])?"
    return f"^{gap}{before}(?:[-+{_MINUS}]?{amount}|[(]{amount}[)]|{amount}-){gap}$"


def read_day(name: str, before: Read, day_first: bool, dialect: Dialect, steps: Steps) -> tuple[Read, str]:
    """Of what `before` found no number in. With it, SQL for the text in which a time keeps its time."""
    text = steps.add(3, f"{name}_text", f"trim(CAST({before.text} AS STRING))")
    is_iso = steps.add(4, f"{name}_is_iso", dialect.matches(text, "^" + ISO_DATE.pattern.replace(r"\d", "[0-9]")))
    is_other = f"NOT {is_iso} AND {before.number} IS NULL"
    first, second, third = (
        steps.add(5, f"{name}_{at}", f"CASE WHEN {is_other} THEN {dialect.extract(f'lower({text})', _DAY, at)} END")
        for at in (1, 2, 3)
    )
    one, two = (f"TRY_CAST({part} AS INTEGER)" for part in (first, second))

    def month(part: str) -> str:
        place = f"nullif(instr('{_MONTHS}', ' ' || substr({part}, 1, 3)), 0)"
        return f"coalesce(TRY_CAST({part} AS INTEGER), CAST(({place} + 3) / 4 AS INTEGER))"

    def day(year: str, month_part: str, day_part: str) -> str:
        return f"TRY_CAST({year} || '-' || CAST({month(month_part)} AS STRING) || '-' || {day_part} AS DATE)"

    # A year of two digits has no century.
    is_year_last = f"length({third}) = 4"
    if_either = f" OR {two} <= 12" if day_first else ""
    is_day_first = f"{one} IS NOT NULL AND ({two} IS NULL OR {one} > 12{if_either})"
    respelt = steps.add(
        6,
        f"{name}_respelt",
        f"CAST(CASE WHEN {first} = '' OR {first} IS NULL THEN NULL WHEN {one} > 999 THEN {day(first, second, third)} "
        f"WHEN {is_year_last} AND {is_day_first} THEN {day(third, second, first)} "
        f"WHEN {is_year_last} THEN {day(third, first, second)} END AS STRING)",
    )
    iso = f"CASE WHEN {dialect.matches(text, _ZONED)} THEN {_utc_day(text, dialect)} ELSE substr({text}, 1, 10) END"
    iso = f"CASE WHEN length({text}) = 10 THEN {text} ELSE {iso} END"
    plain = steps.add(LAST_STEP, f"{name}_day", f"CASE WHEN {is_iso} THEN {iso} ELSE {respelt} END")
    leading, trailing = (one, two) if day_first else (two, one)
    marks = (
        f"CASE WHEN {respelt} IS NULL OR NOT {is_year_last} OR {one} + {two} IS NULL OR {one} = {two} THEN 0 "
        f"WHEN {leading} > 12 THEN {Marks.ORDER_SURE:d} WHEN {trailing} > 12 THEN {Marks.ORDER_OTHER:d} "
        f"ELSE {Marks.ORDER_DOUBT:d} END"
    )
    number = f"CAST(replace({plain}, '-', '') AS DOUBLE)"
    read = Read(f"coalesce({plain}, {text})", number, f"{marks} + {before.marks or 0}")
    return read, f"coalesce({respelt}, {text})"


def _utc_day(text: str, dialect: Dialect) -> str:
    hour, minute, _, hours, minutes = (
        f"coalesce(TRY_CAST({dialect.extract(text, _ZONED, at)} AS INTEGER), 0)" for at in range(1, 6)
    )
    ahead = f"CASE WHEN {dialect.extract(text, _ZONED, 3)} = '+' THEN 1 ELSE -1 END * ({hours} * 60 + {minutes})"
    days = f"CAST(floor(({hour} * 60 + {minute} - {ahead}) / 1440) AS INTEGER)"
    return f"CAST(TRY_CAST(substr({text}, 1, 10) AS DATE) + {days} AS STRING)"


def _flag(test: str, flag: int) -> str:
    return f"CASE WHEN {test} THEN {flag:d} ELSE 0 END"


def settled(spelling: Spelling, marks: int, column: str, place: int, relation: Relation) -> Spelling:
    """The spelling that the values bear out. Raises `DataError` if they bear out both, or neither."""

    def refusal(message: str, shown: list[int], advice: list[str]) -> DataError:
        why = [words for flag in shown for words in _first_with(flag, spelling, place, relation)]
        return DataError(
            diagnose("unfit-value", f"column `{column}` {message}", why=why, help=advice, path=relation.path)
        )

    if marks & Marks.DECIMAL_OTHER:
        if spelling.is_stated:
            message = f"has a number whose decimal mark is not `{spelling.decimal}`"
            raise refusal(message, [Marks.DECIMAL_OTHER], ["check --decimal, or mend the number"])
        if spelling.was_turned or marks & Marks.DECIMAL_SURE:
            shown: list[int] = [Marks.DECIMAL_SURE, Marks.DECIMAL_OTHER]
            raise refusal("has numbers with a comma and numbers with a point", shown, ["use one decimal mark"])
        return spelling._replace(decimal="," if spelling.decimal == "." else ".", was_turned=True)
    if marks & Marks.DECIMAL_DOUBT and not (marks & Marks.DECIMAL_SURE or spelling.is_stated):
        advice = ["if 1,710 is a thousand and more, pass --decimal point", "if 1.710 is, pass --decimal comma"]
        raise refusal("has a mark that may be for decimals or thousands", [Marks.DECIMAL_DOUBT], advice)
    if (marks >> _FIRST_CURRENCY).bit_count() > 1:
        shown = [1 << at for at in range(_FIRST_CURRENCY, marks.bit_length()) if marks >> at & 1]
        raise refusal("has several currencies", shown, ["convert them to one"])
    if marks & Marks.PERCENT and marks & Marks.ABOVE_ONE:
        advice = ["write them all with `%`, or all without"]
        raise refusal("has percentages, and bare numbers above 1", [Marks.PERCENT, Marks.ABOVE_ONE], advice)
    advice = ["write dates as YYYY-MM-DD"]
    if marks & Marks.ORDER_OTHER:
        if marks & Marks.ORDER_SURE:
            message = "has dates with the day first and dates with the month first"
            raise refusal(message, [Marks.ORDER_SURE, Marks.ORDER_OTHER], advice)
        return spelling._replace(day_first=not spelling.day_first)
    if marks & Marks.ORDER_DOUBT and not marks & Marks.ORDER_SURE:
        raise refusal("has dates whose day may be first or second", [Marks.ORDER_DOUBT], advice)
    return spelling


def _first_with(flag: int, spelling: Spelling, place: int, relation: Relation) -> list[str]:
    """Words for the first value that left this mark, with its row."""

    def query(rows: Selected) -> str:
        steps = Steps()
        read = read_number(rows.fields[0], spelling.decimal, rows.dialect, steps)
        read, _ = read_day("c0", read, spelling.day_first, rows.dialect, steps)
        test = f"(({read.marks}) & {flag:d}) <> 0"
        return f"SELECT c0, row_place FROM ({steps.over(rows.sql)}) AS marked WHERE {test} ORDER BY row_place LIMIT 1"

    found = relation.rows(query, [place], numbered=True)
    return [f"data row {row['row_place']:,} holds `{str(row['c0']).strip()[:80]}`" for row in found]

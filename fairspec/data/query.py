"""The counting, sampling and listing queries. They only sort rows into classes; Python says what a class means.

Rounding to a double keeps order, so a number that rounds to one side of a cut is on that side. One that rounds onto
a cut, or that SQL cannot read, comes back as it was written, for exact arithmetic to settle.
"""

from collections.abc import Mapping, Sequence
from enum import IntFlag
from fractions import Fraction
from typing import NamedTuple

from fairspec.data.limits import MAX_CELLS, SAMPLE_ROWS
from fairspec.data.plan import Column, Plan
from fairspec.data.summing import DIGITS, LARGEST, digits_of, power_of, sums_of
from fairspec.model.values import ISO_DATE


class Dialect(NamedTuple):
    """All that differs between engines: a regular expression test, an integer type of 38 digits, and a 64-bit hash."""

    matches: str
    wide_integer: str
    hash: str


class Marks(IntFlag):
    """How the numbers in a column of text are punctuated."""

    WHOLE = 1
    POINT = 2
    POINT_OR_THOUSANDS = 4
    COMMA = 8
    COMMA_OR_THOUSANDS = 16


class Layout(NamedTuple):
    """The relation's columns (c0, c1, ...) for each of the spec's; any after the first are its twins."""

    fields: Mapping[str, Sequence[str]]
    separator: str | None


def counting_query(plan: Plan, layout: Layout, relation: str, dialect: Dialect, *, numbered: bool = False) -> str:
    """For column i of the plan, a result row has `raw{i}`, or else `bucket{i}` and its least number, `least{i}`."""
    keyed, keys, sums = _classified(plan, layout, relation, dialect)
    sums |= {"class_id": dialect.hash.format(keys)} | ({"first_row": "min(row_place)"} if numbered else {})
    return f"SELECT {keys}, {_named(sums)} FROM ({keyed}) AS keyed GROUP BY {keys} LIMIT {MAX_CELLS + 1}"


def sampling_query(
    plan: Plan, layout: Layout, relation: str, dialect: Dialect, fields: Sequence[str], kept: Mapping[int, bool]
) -> str:
    """The rows of the `kept` classes that have the highest priority: their weight over a repeatable random share."""
    keyed, keys, _ = _classified(plan, layout, relation, dialect)
    class_id = dialect.hash.format(keys)
    weight = f"x{list(plan.columns).index(plan.weight)}" if plan.weight else "1"
    share = f"(abs({dialect.hash.format('row_place')} % {2**40}) + 1) / {_literal(2.0**40)}"
    shown = {"class_id": class_id, "weight": weight, "priority": f"{weight} / ({share})"}
    parsed = ["*"]
    for field in fields:
        raw = f"raw_{field}"
        shown[raw], number = field, _number(raw, layout)
        parsed.append(f"{number} AS number_{field}")
        if layout.separator:
            parsed.append(f"{_marks(raw, number, layout, dialect)} AS marks_{field}")
    tests = [f"{weight} > 0"]
    if not all(kept.values()):
        are_few_kept = sum(kept.values()) * 2 < len(kept)
        listed = ", ".join(str(each) for each, keep in kept.items() if keep == are_few_kept)
        tests.append(f"{class_id} {'IN' if are_few_kept else 'NOT IN'} ({listed})")
    drawn = f"SELECT {_named(shown)} FROM ({keyed}) AS keyed WHERE {' AND '.join(tests)}"
    drawn += f" ORDER BY priority DESC LIMIT {SAMPLE_ROWS + 1}"
    return f"SELECT {', '.join(parsed)} FROM ({drawn}) AS drawn ORDER BY priority DESC"


def listing_query(
    plan: Plan,
    layout: Layout,
    relation: str,
    dialect: Dialect,
    fields: Mapping[str, str],
    kept: Sequence[int] | None,
    as_text: bool,
) -> str:
    """Each row's class and amounts. Each field comes as a number, and as text where it is none or with `as_text`."""
    keyed, keys, _ = _classified(plan, layout, relation, dialect)
    class_id, nan = dialect.hash.format(keys), "CAST('NaN' AS DOUBLE)"
    shown = {"class_id": class_id, "row_place": "row_place"}
    for role, name in (("weight", plan.weight), ("score", None if plan.is_rating else plan.score)):
        if name:
            shown[role] = f"coalesce(x{list(plan.columns).index(name)}, {nan})"
    for name, field in fields.items():
        number = f"read_{name}"
        keyed = f"SELECT *, {_number(field, layout)} AS {number} FROM ({keyed}) AS before_{name}"
        is_number = "false" if as_text else f"abs({number}) < CAST('Infinity' AS DOUBLE)"
        shown[f"number_{name}"] = f"coalesce({number}, {nan})"
        shown[f"text_{name}"] = f"CASE WHEN {is_number} THEN NULL ELSE {_text(field)} END"
        if layout.separator:
            shown[f"marks_{name}"] = _marks(field, number, layout, dialect)
    where = f" WHERE {class_id} IN ({', '.join(map(str, kept))})" if kept else ""
    return f"SELECT {_named(shown)} FROM ({keyed}) AS keyed{where}"


def _classified(plan: Plan, layout: Layout, relation: str, dialect: Dialect) -> tuple[str, str, dict[str, str]]:
    """The rows with their classes, the list of columns that name a class, and what to add up in each."""
    numbers: dict[str, str] = {}
    buckets: dict[str, str] = {}
    keys = {"everyone": "1"}
    sums = {"row_count": "count(*)"}
    summed: dict[str, int] = {}
    for index, column in enumerate(plan.columns.values()):
        field, *twins = layout.fields[column.name]
        for place, twin in enumerate(twins):
            differs = f"{_text(field)} IS DISTINCT FROM {_text(twin)}"
            keys[f"own{index}_{place}"] = f"CASE WHEN {differs} THEN {field} END"
            keys[f"twin{index}_{place}"] = f"CASE WHEN {differs} THEN {twin} END"
        number = _day(field, dialect) if column.grain == "date" else _number(field, layout)
        numbers[f"x{index}"] = number
        if column.numeric and layout.separator:
            sums[f"marks{index}"] = f"bit_or({_marks(field, f'x{index}', layout, dialect)})"
        if column.grain == "text":
            keys[f"raw{index}"] = field
            continue
        bucket = _bucket(f"x{index}", sorted({_double(cut) for cut in column.cuts}))
        if column.grain == "presence":
            keys[f"raw{index}"] = f"CASE WHEN {_may_be_missing(column, field, index, dialect)} THEN {field} END"
            keys[f"present{index}"] = f"{field} IS NOT NULL"
            continue
        if column.name == plan.weight:
            bucket = f"CASE WHEN x{index} < 1e{DIGITS} THEN {bucket} END"
        for role, name in (("weight", plan.weight), ("score", plan.score)):
            if column.name == name:
                summed[role] = index
        written = field
        if column.grain == "date":
            written = f"CASE WHEN x{index} IS NULL THEN {_text(field)} ELSE substr(trim({_text(field)}), 1, 10) END"
        buckets[f"bucket{index}"] = bucket
        keys[f"raw{index}"] = f"CASE WHEN bucket{index} IS NULL THEN {written} END"
        sums[f"least{index}"] = f"min(x{index})"

    digits, kinds = {}, {}
    for role, index in summed.items():
        keys[f"{role}_power"] = f"CASE WHEN bucket{index} IS NOT NULL THEN {power_of(f'x{index}')} END"
        digits[f"{role}_digits"] = digits_of(f"x{index}", f"{role}_power")
    if plan.score and plan.truth and not plan.is_rating:
        score, truth = (f"x{list(plan.columns).index(name)}" for name in (plan.score, plan.truth))
        # The last digit of a difference is no finer than that of its larger side.
        larger = power_of(f"greatest(abs({score}), abs({truth}))", DIGITS - 1)
        keys["error_power"] = f"CASE WHEN {score} - {truth} IS NOT NULL THEN {larger} END"
        digits["error_digits"] = digits_of(f"({score} - {truth})", "error_power")
        kinds = {"error_sign": "sign(error_digits)", "error_length": f"{power_of('error_digits', 1)} + 1"}
    totals = sums_of(plan.wanted.terms, [name.removesuffix("_digits") for name in digits], dialect.wide_integer)
    if plan.wanted.has_ranks:
        # Lists come back as arrays, among which a wide integer would lose digits.
        totals = {name: _text(total) for name, total in totals.items()}
        if "score" in summed:
            totals["score_list"] = f"array_agg(coalesce(x{summed['score']}, 0))"
        if "weight" in summed:
            totals["weight_list"] = "array_agg(weight_digits)"

    # Each step has a query of its own, or the engine would work it out again wherever it is used.
    for step, named in enumerate(filter(None, (numbers, buckets, keys, digits, kinds))):
        relation = f"SELECT *, {_named(named)} FROM ({relation}) AS step{step}"
    return relation, ", ".join([*buckets, *keys, *kinds]), sums | totals


def _named(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} AS {name}" for name, expression in expressions.items())


def _text(field: str) -> str:
    return f"CAST({field} AS STRING)"


def _double(cut: Fraction) -> float:
    return float(cut) if abs(cut) < LARGEST else LARGEST if cut > 0 else -LARGEST


def _literal(number: float) -> str:
    return f"CAST('{number!r}' AS DOUBLE)"


def _day(field: str, dialect: Dialect) -> str:
    day = f"substr(trim({_text(field)}), 1, 10)"
    is_day = dialect.matches.format(day, ISO_DATE.pattern.replace(r"\d", "[0-9]"))
    return f"CASE WHEN {is_day} THEN CAST(replace({day}, '-', '') AS DOUBLE) END"


def _number(field: str, layout: Layout) -> str:
    if layout.separator:
        # DuckDB reads 1_000 as a number, and nothing else here does.
        pointed = f"CASE WHEN contains({field}, ',') THEN replace({field}, ',', '.') ELSE {field} END"
        return f"CASE WHEN NOT contains({field}, '_') THEN TRY_CAST({pointed} AS DOUBLE) END"
    return f"TRY_CAST({field} AS DOUBLE)"


def _marks(field: str, number: str, layout: Layout, dialect: Dialect) -> str:
    def either(mark: str, unsure: Marks, sure: Marks) -> str:
        grouped = dialect.matches.format(field, f"^ *[+-]?[1-9][0-9]?[0-9]?[{mark}][0-9][0-9][0-9] *$")
        return f"CASE WHEN {grouped} THEN {unsure.value} ELSE {sure.value} END"

    comma = either(",", Marks.COMMA_OR_THOUSANDS, Marks.COMMA)
    point = either(".", Marks.POINT_OR_THOUSANDS, Marks.POINT) if layout.separator == ";" else Marks.POINT.value
    return (
        f"CASE WHEN {number} IS NULL THEN 0 WHEN contains({field}, ',') THEN {comma} "
        f"WHEN contains({field}, '.') THEN {point} ELSE {Marks.WHOLE.value} END"
    )


def _bucket(number: str, cuts: list[float]) -> str:
    """Which gap between `cuts` holds the number; null on a cut, or where a double cannot be trusted."""

    def search(start: int, end: int) -> str:
        if start == end:
            return str(start)
        middle = (start + end) // 2
        cut = _literal(cuts[middle])
        below, above = search(start, middle), search(middle + 1, end)
        return f"CASE WHEN {number} < {cut} THEN {below} WHEN {number} > {cut} THEN {above} END"

    return f"CASE WHEN abs({number}) BETWEEN {1 / LARGEST} AND {LARGEST} THEN {search(0, len(cuts))} END"


def _may_be_missing(column: Column, field: str, index: int, dialect: Dialect) -> str:
    """True of every spelling of "no value", and of few other texts. Spellings are compared in hexadecimal."""
    text = _text(field)
    words = sorted(value.key for value in column.missing if isinstance(value.key, str))
    spellings = ", ".join(f"'{word.encode().hex().upper()}'" for word in ("nan", *words))
    tests = [
        dialect.matches.format(text, "^[\\x00-\\x20\\x7f\u0085\u00a0\u1680\u2000-\u200a\u2028-\u202f\u205f\u3000]*$"),
        f"hex(lower(trim({text}))) IN ({spellings})",
        *(f"x{index} = {_literal(_double(cut))}" for cut in column.cuts),
    ]
    if words:
        tests.append(dialect.matches.format(text, "[^ -~]"))
    return " OR ".join(tests)

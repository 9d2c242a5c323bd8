"""The counting and listing queries. They only sort rows into classes; Python says what a class means.

Rounding to a double keeps order, so a number that rounds to one side of a cut is on that side. One that rounds onto
a cut, or that SQL cannot read, comes back as text, for exact arithmetic to settle.
"""

from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import Quantity
from fairspec.data import chances
from fairspec.data.captions import LONGEST_LABEL, NOTE, POSSIBLE_TOTAL, TOTAL
from fairspec.data.limits import MAX_CELLS, SAMPLE_ROWS
from fairspec.data.plan import Column, Plan
from fairspec.data.relation import Field, Selected
from fairspec.data.spelling import LAST_STEP, Read, Spelling, Steps, named, read_day, read_number
from fairspec.data.summing import DIGITS, LARGEST, digits_of, power_of, series_in_sql, sums_of
from fairspec.model.conditions import Top
from fairspec.model.missing import BLANKS, DOUBTFUL, FIGURE, NON_ANSWER

_MEASURES, _BUCKETS, _KEYS, _DIGITS, _SIGNS = range(LAST_STEP + 1, LAST_STEP + 6)
_SPACES = "\u0085\u00a0\u1680\u2000\u2002\u2003\u2007\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
_BLANK = rf"\x00-\x20\x7f{_SPACES}"
_NAN = "CAST('NaN' AS DOUBLE)"


class ColumnReading(NamedTuple):
    """How a relation's rows are read.

    `own` has, for each column of the plan, its place in the relation and then those of its twins. `others` are the
    columns that are searched for the label of a total. Read `closely`, rows are also classed by their shape and label.
    """

    own: Mapping[str, Sequence[int]]
    others: Sequence[int]
    spellings: Mapping[str, Spelling]
    closely: bool
    unranked: Mapping[Top, Collection[int]] = {}
    """The classes, as they are before each `Top` divides them, that take no place in its lists."""

    @property
    def places(self) -> list[int]:
        """Those of c0, c1 and so on."""
        return [*(place for places in self.own.values() for place in places), *self.others]


def counting_query(plan: Plan, reading: ColumnReading, rows: Selected, numbered: bool) -> str:
    """For column i of the plan, a result row has `raw{i}`, or else `bucket{i}` with `least{i}` and `most{i}`."""
    classes = _Classes(plan, reading, rows)
    sums = classes.sums | {"class_id": classes.id}
    if numbered:
        sums |= {"first_row": "min(row_place)", "last_row": "max(row_place)"}
    keys = ", ".join(classes.keys)
    return f"SELECT {keys}, {named(sums)} FROM ({classes.sql}) AS keyed GROUP BY {keys} LIMIT {MAX_CELLS + 1}"


class Listing(NamedTuple):
    """Which rows to list, and how to read the columns that are selected after those of the `ColumnReading`."""

    classes: Mapping[int, bool] | None
    """Whether each class is wanted. `None` lists them all."""
    decimals: Sequence[str]
    as_text: bool
    is_sample: bool


def listing_query(plan: Plan, reading: ColumnReading, rows: Selected, listing: Listing) -> str:
    """Each row's class and amounts. Column k comes as `number{k}`, and as `text{k}` where it is none or `as_text`.

    A sample has the rows of the highest priority, which is their weight over a repeatable random share.
    """
    classes, listed = _Classes(plan, reading, rows), rows.fields[len(reading.places) :]
    shown = {"class_id": classes.id, "row_place": "row_place"}
    amounts = {
        each.factors[1]: each.score.column
        for each in plan.measures
        if each.score and not each.score.levels and each.series == "score"
    }
    for factor, name in {"weight": plan.weight, **amounts}.items():
        if name:
            shown[factor] = f"coalesce({classes.number(name)}, {_NAN})"
    tests, ending = ["true"], ""
    if listing.classes and not all(listing.classes.values()):
        are_few_wanted = sum(listing.classes.values()) * 2 < len(listing.classes)
        ids = ", ".join(str(each) for each, is_wanted in listing.classes.items() if is_wanted == are_few_wanted)
        tests.append(f"{classes.id} {'IN' if are_few_wanted else 'NOT IN'} ({ids})")
    if listing.is_sample:
        weight = classes.number(plan.weight) if plan.weight else "1"
        share = f"(abs({rows.dialect.hash.format('row_place')} % {2**40}) + 1) / {_literal(2.0**40)}"
        shown["priority"], ending = f"{weight} / ({share})", f" ORDER BY priority DESC LIMIT {SAMPLE_ROWS + 1}"
        tests.append(f"{weight} > 0")
    chosen = named(shown | {field.sql: field.sql for field in listed})
    chosen = f"SELECT {chosen} FROM ({classes.sql}) AS keyed WHERE {' AND '.join(tests)}{ending}"

    steps, shown = Steps(), {name: name for name in shown}
    for index, (field, decimal) in enumerate(zip(listed, listing.decimals, strict=True)):
        read = read_number(field, decimal, rows.dialect, steps)
        is_number = "false" if listing.as_text else f"abs({read.number}) < CAST('Infinity' AS DOUBLE)"
        shown[f"number{index}"] = f"coalesce({read.number}, {_NAN})"
        shown[f"text{index}"] = f"CASE WHEN {is_number} THEN NULL ELSE {_text(field.sql)} END"
        shown[f"marks{index}"] = read.marks or "0"
    return f"SELECT {named(shown)} FROM ({steps.over(chosen)}) AS listed"


class _Classes:
    """The rows with their classes: the `keys` that name a class, and the `sums` to add up in each."""

    def __init__(self, plan: Plan, reading: ColumnReading, rows: Selected) -> None:
        self._plan, self._dialect, self._steps = plan, rows.dialect, Steps()
        self.keys: list[str] = []
        self.sums = {"row_count": "count(*)"}
        self._texts: dict[str, str] = {}
        self._key("everyone", "1")
        fields = iter(rows.fields)
        for index, (name, column) in enumerate(plan.columns.items()):
            field, *twins = (next(fields) for _ in reading.own[name])
            self._column(index, column, field, reading.spellings[name])
            for place, twin in enumerate(twins):
                differs = f"{_text(field.sql)} IS DISTINCT FROM {_text(twin.sql)}"
                self._key(f"own{index}_{place}", f"CASE WHEN {differs} THEN {field.sql} END")
                self._key(f"twin{index}_{place}", f"CASE WHEN {differs} THEN {twin.sql} END")
        for index, pair in enumerate(plan.pairs):
            self._pair(index, *pair)
        self._amounts()
        by_place = dict(zip(reading.places, rows.fields, strict=False))
        searched = {place: by_place[place].sql for place in reading.others if not by_place[place].is_number}
        if reading.closely:
            self._shape([by_place[place] for place in sorted(by_place)])
            self._label(searched)
        elif searched:
            self._has_label(searched)
        for index, top in enumerate(plan.tops):
            self._top(index, top, reading.unranked.get(top, ()))
        self.sql, self.id = self._steps.over(rows.sql), rows.dialect.hash.format(", ".join(self.keys))

    def number(self, column: str) -> str:
        return f"x{list(self._plan.columns).index(column)}"

    def _key(self, name: str, sql: str, step: int = _KEYS) -> str:
        self.keys.append(self._steps.add(step, name, sql))
        return name

    def _column(self, index: int, column: Column, field: Field, spelling: Spelling) -> None:
        read = Read(field.sql)
        if column.reads_numbers:
            read = read_number(field, spelling.decimal, self._dialect, self._steps)
        text, number = read.text, read.number
        if column.reads_days and not (field.is_number and column.reads_numbers):
            read, whole_text = read_day(field.sql, read, spelling.day_first, self._dialect, self._steps)
            text = whole_text if column.grain == "text" else read.text
            if column.grain != "date":
                self._key(f"is_day{index}", f"{read.number} IS NOT NULL")
            number = read.number if column.grain == "date" else f"coalesce({number}, {read.number})"
        self._texts[column.name], number = text, self._steps.add(_MEASURES, f"x{index}", number)
        for period in dict.fromkeys(column.periods):
            self._key(f"{period}{index}", _text(f"date_trunc('{period}', TRY_CAST({read.text} AS DATE))"))
        if read.marks:
            self.sums[f"marks{index}"] = f"bit_or({read.marks})"
        if column.grain == "text":
            self._key(f"raw{index}", text)
        elif column.grain == "presence":
            self._presence(index, column, field)
        else:
            bucket = _bucket(number, sorted({_double(cut) for cut in column.cuts}))
            if column.name == self._plan.weight:
                bucket = f"CASE WHEN {number} < 1e{DIGITS} THEN {bucket} END"
            self._key(f"bucket{index}", bucket, _BUCKETS)
            self._key(f"raw{index}", f"CASE WHEN bucket{index} IS NULL THEN {text} END")
            self.sums |= {f"least{index}": f"min({number})", f"most{index}": f"max({number})"}

    def _presence(self, index: int, column: Column, field: Field) -> None:
        """Every spelling of "no value" comes back, and few other texts do. They are compared in hexadecimal."""
        codes, matches = column.missing.codes, self._dialect.matches
        tests = [f"TRY_CAST({field.sql} AS DOUBLE) = {_literal(_double(cut))}" for cut in column.cuts]
        if field.is_number:
            tests.append(f"isnan(CAST({field.sql} AS DOUBLE))")
            is_figure = "true"
        else:
            trimmed = self._dialect.extract(field.sql, f"(?s)^[{_BLANK}]*(.*?)[{_BLANK}]*$", 1)
            is_odd = matches(field.sql, "[^ -~]")
            plain = f"lower(CASE WHEN {is_odd} THEN {trimmed} ELSE trim({field.sql}) END)"
            plain = self._steps.add(_MEASURES, f"plain{index}", plain)
            words = sorted({*BLANKS, *DOUBTFUL, *(value.key for value in codes if isinstance(value.key, str))})
            spellings = ", ".join(f"'{word.encode().hex().upper()}'" for word in words)
            tests.append(f"(length({plain}) <= {max(map(len, words))} AND hex({plain}) IN ({spellings}))")
            if any(isinstance(value.key, str) for value in codes):
                tests.append(is_odd)
            tests += [f"substr({plain}, 1, 10) = '{value.date}'" for value in codes if value.date]
            if column.missing.is_attribute:
                tests.append(matches(plain, f"^(?:{NON_ANSWER})[.]?$"))
            is_figure = matches(plain, f"^{FIGURE}$")
        self._key(f"raw{index}", f"CASE WHEN {' OR '.join(tests)} THEN {field.sql} END")
        self._key(f"is_figure{index}", f"CASE WHEN {field.sql} IS NOT NULL THEN {is_figure} END")
        if column.missing.is_indicator and not field.is_number:
            word = f"CASE WHEN NOT is_figure{index} AND NOT {matches(field.sql, '[0-9]')} THEN {field.sql} END"
            self.sums |= {f"first_word{index}": f"min({word})", f"last_word{index}": f"max({word})"}

    def _pair(self, index: int, first: str, second: str) -> None:
        """Equal doubles are equal numbers if each has at most 15 digits. Longer ones, and codes, come back as text."""
        left, right, texts = self.number(first), self.number(second), (self._texts[first], self._texts[second])
        short = "^ *[+-]?(?:0[.]|[1-9])[0-9.-]{0,14} *$"
        are_short = " AND ".join(self._dialect.matches(_text(text), short) for text in texts)
        is_same = f"{left} = {right} AND ({_text(texts[0])} = {_text(texts[1])} OR {are_short})"
        order = f"CASE WHEN {left} < {right} THEN -1 WHEN {left} > {right} THEN 1 WHEN {is_same} THEN 0 END"
        self._key(f"order{index}", order, _BUCKETS)
        for side, text in zip(("left", "right"), texts, strict=True):
            self._key(f"{side}{index}", f"CASE WHEN {left} = {right} AND order{index} IS NULL THEN {text} END")

    def _amounts(self) -> None:
        plan = self._plan
        totals: dict[str, str] = {}
        weights = self._factor("weight", plan.weight)
        for measure in plan.measures:
            _, score, error = measure.factors
            summed = weights + self._factor(
                score, measure.column if measure.wanted.quantities != {"mass"} else None, measure.series
            )
            if measure.score and measure.truth and not measure.score.levels and measure.series == "score":
                summed += self._error(error, self.number(measure.score.column), self.number(measure.truth.column))
            totals |= sums_of(measure.wanted.terms, measure.factors, summed, self._dialect.wide_integer)
            if measure.wanted.has_ranks and measure.score and score in summed:
                self.sums[f"{score}_list"] = f"array_agg(coalesce({self.number(measure.score.column)}, 0))"
        if numbers := list(map(self.number, plan.probabilities)):
            self._key("fitness", chances.fitness(numbers), _BUCKETS)
            for place, number in enumerate(numbers):
                self._steps.add(_DIGITS, f"chance{place}", chances.millionths(number, numbers))
            scores = [each.factors[1] for each in plan.measures if f"{each.factors[1]}_power" in self.keys]
            self.sums |= chances.chance_sums(len(numbers), bool(weights), scores, self._dialect.wide_integer)
        if any(measure.wanted.has_ranks for measure in plan.measures):
            # Lists come back as arrays, among which a wide integer would lose digits.
            totals = {name: _text(total) for name, total in totals.items()}
            if weights:
                totals["weight_list"] = "array_agg(weight_digits)"
        self.sums |= totals

    def _factor(self, factor: str, column: str | None, series: Quantity = "score") -> list[str]:
        """Its name, if SQL sums it."""
        if not column or self._plan.columns[column].grain != "number":
            return []
        bucket, number = f"bucket{self.number(column)[1:]}", series_in_sql(series, self.number(column))
        self._key(f"{factor}_power", f"CASE WHEN {bucket} IS NOT NULL THEN {power_of(number)} END")
        self._steps.add(_DIGITS, f"{factor}_digits", digits_of(number, f"{factor}_power"))
        return [factor]

    def _error(self, factor: str, score: str, truth: str) -> list[str]:
        # The last digit of a difference is no finer than that of its larger side.
        larger = power_of(f"greatest(abs({score}), abs({truth}))", DIGITS - 1)
        self._key(f"{factor}_power", f"CASE WHEN {score} - {truth} IS NOT NULL THEN {larger} END")
        self._steps.add(_DIGITS, f"{factor}_digits", digits_of(f"({score} - {truth})", f"{factor}_power"))
        self._key(f"{factor}_sign", f"sign({factor}_digits)", _SIGNS)
        self._key(f"{factor}_length", f"{power_of(f'{factor}_digits', 1)} + 1", _SIGNS)
        return [factor]

    def _top(self, index: int, top: Top, unranked: Collection[int]) -> None:
        """Weights are whole millionths, so that their running sum does not depend on the order of the rows."""
        plan, step = self._plan, _SIGNS + 1 + 2 * index
        before = self._steps.add(step, f"before{index}", self._dialect.hash.format(", ".join(self.keys)))
        lists = [f"lower(trim({_text(self._texts[name])}))" for name in top.per]
        lists += [f"({before} IN ({', '.join(map(str, sorted(unranked)))}))"] if unranked else []
        among = f"PARTITION BY {', '.join(lists)}" if lists else ""
        order = f"ORDER BY {self.number(top.column)} {'ASC' if top.is_lowest_first else 'DESC'} NULLS LAST"
        wide, unit = self._dialect.wide_integer, 1
        ahead, everyone = f"(rank() OVER ({among} {order}) - 1)", f"count(*) OVER ({among})"
        if plan.weight and (plan.has_counts or top.is_share):
            weight, unit = f"coalesce(TRY_CAST(round({self.number(plan.weight)} * 1e6) AS {wide}), 0)", 10**6
            tied = f"sum({weight}) OVER (PARTITION BY {', '.join([*lists, self.number(top.column)])})"
            ahead, everyone = f"(sum({weight}) OVER ({among} {order}) - {tied})", f"sum({weight}) OVER ({among})"
        places = f"CAST({everyone if top.is_share else unit} AS {wide}) * {top.size.numerator}"
        self._key(f"top{index}", f"CAST({ahead} AS {wide}) * {top.size.denominator} < {places}", step + 1)
        self.sums[f"class_before{index}"] = f"min({before})"

    def _shape(self, fields: Sequence[Field]) -> None:
        """Whether the row is empty, is a note, or has one cell of words and nothing else."""
        cells = [f"CASE WHEN {each.sql} IS NOT NULL THEN '0' END" if each.is_number else each.sql for each in fields]
        joined, matches = self._steps.add(_MEASURES, "cells", _joined(cells)), self._dialect.matches
        start, cell = f"^[{_BLANK}]*", r"[^\x1f]*"
        is_lone = matches(joined, f"{start}{cell}[a-z]{cell}[{_BLANK}]*$")
        is_prose = matches(joined, r": |(?:[^ \x1f]+ +){7}[^ \x1f]")
        self._key(
            "shape",
            f"CASE WHEN {matches(joined, f'^[{_BLANK}-]*$')} THEN 'empty' "
            f"WHEN {matches(joined, f'{start}(?:{NOTE})')} THEN 'note' "
            f"WHEN {is_lone} THEN CASE WHEN {is_prose} THEN 'note' ELSE 'lone' END END",
        )

    def _label(self, searched: Mapping[int, str]) -> None:
        """The first cell that may label a total, and which of the `searched` columns it is in."""
        if not searched:
            return
        joined = self._steps.add(
            _MEASURES, "searched", _joined([f"coalesce({each}, '')" for each in searched.values()])
        )
        labelled = rf"\x1f *({POSSIBLE_TOTAL})[ :*.]*\x1f"
        before, label = (self._dialect.extract(joined, f"(?s)^(.*?){labelled}", group) for group in (1, 2))
        is_short = f"CASE WHEN {self._dialect.matches(joined, labelled)} THEN length({label}) <= {LONGEST_LABEL} END"
        is_labelled = self._steps.add(_BUCKETS, "is_labelled", is_short)
        index = f"length({before}) - length(replace({before}, chr(31), ''))"
        places = " ".join(f"WHEN {at} THEN {place}" for at, place in enumerate(searched))
        self._key("label", f"CASE WHEN {is_labelled} THEN {label} END")
        self._key("label_place", f"CASE WHEN {is_labelled} THEN CASE {index} {places} END END")

    def _has_label(self, searched: Mapping[int, str]) -> None:
        """Quick tests spare nearly every row the regular expression."""
        tests = []
        for place, text in searched.items():
            quick = [f"contains({text}, '{part}')" for part in ("ota", "OTA", "esamt", "umme")]
            if self._plan.has_counts and not place:
                quick.append(f"length({text}) <= 7 AND {text} >= 'A'")
            pattern = f"^ *(?:{POSSIBLE_TOTAL if self._plan.has_counts else TOTAL})[ :*.]*$"
            is_label = self._dialect.matches(f"lower({text})", pattern)
            tests.append(f"WHEN {text} BETWEEN '0' AND ':' THEN false WHEN {' OR '.join(quick)} THEN {is_label}")
        self.sums["has_label"] = "bool_or(" + " OR ".join(f"CASE {test} ELSE false END" for test in tests) + ")"


def _joined(cells: Sequence[str]) -> str:
    """In lower case, with a unit separator round each."""
    return f"lower(concat_ws(chr(31), '', {', '.join(cells)}, ''))"


def _text(sql: str) -> str:
    return f"CAST({sql} AS STRING)"


def _double(cut: Fraction) -> float:
    return float(cut) if abs(cut) < LARGEST else LARGEST if cut > 0 else -LARGEST


def _literal(number: float) -> str:
    return f"CAST('{number!r}' AS DOUBLE)"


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

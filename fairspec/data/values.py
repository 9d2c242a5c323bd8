"""What the texts of one column mean, given the spec and all else that the column holds."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from fairspec.data.plan import Column, Plan
from fairspec.data.tally import Tally
from fairspec.model.missing import DOUBTFUL, MissingRule, is_figure
from fairspec.model.values import Value, value_of

_ONE, _ZERO = value_of("1"), value_of("0")


class DoubtfulValueError(Exception):
    """`NA` or `None`, where it may be a value or the lack of one."""


class ColumnValues:
    """`held` has the number of rows with each text."""

    def __init__(self, rule: MissingRule, held: Mapping[str, int], needs_figures: bool = False) -> None:
        self.held = held
        values = {text: value_of(text) for text in held}
        is_missing = {text: rule.is_missing(value, among_figures=False) for text, value in values.items()}
        self.present = {text: value for text, value in values.items() if is_missing[text] is False}
        self.doubtful = {text for text in held if is_missing[text] is None}
        if self.doubtful and (needs_figures or (self.present and all(map(is_figure, self.present.values())))):
            self.doubtful = {text for text in self.doubtful if values[text].key not in DOUBTFUL}
        self.is_yes_or_no = all(value.truth is not None for value in self.present.values())

    def read(self, text: str | None) -> Value | None:
        if text in self.doubtful:
            raise DoubtfulValueError
        return None if text is None else self.present.get(text)

    def as_spelt_in(self, named: Collection[Value], value: Value | None) -> Value | None:
        """In a column of yes and no, every yes is one value. It takes the spelling of a test, or else that of 1."""
        if value is None or not self.is_yes_or_no or value in named:
            return value
        return next((each for each in named if each.truth == value.truth), _ONE if value.truth else _ZERO)


def texts_held(name: str, found: Iterable[Tally]) -> Counter[str]:
    held: Counter[str] = Counter()
    for tally in found:
        if (text := tally.texts[name]) is not None:
            held[text] += tally.rows
    return held


def values_of(plan: Plan, found: Collection[Tally], dimension_columns: Collection[str]) -> dict[str, ColumnValues]:
    def of(name: str, column: Column) -> ColumnValues:
        values = ColumnValues(column.missing, texts_held(name, found), column.numeric or column.dated)
        if values.is_yes_or_no:
            # A stand-in of 1 may stand for 0.5 too, and groups F and N are not two ways to say no.
            stands_for_more = any(tally.extents.get(name, (1, 1)) != (1, 1) for tally in found)
            letters = {value.key for value in values.present.values()}
            are_names = name in dimension_columns and (letters >= {"f", "n"} or letters >= {"t", "y"})
            values.is_yes_or_no = not (stands_for_more or are_names)
        return values

    return {name: of(name, column) for name, column in plan.columns.items()}

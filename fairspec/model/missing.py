"""Which cells stand for no value. The patterns are for lower-case text, in Python and in SQL."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fairspec.model.spec import Spec
from fairspec.model.values import Value, fold
from fairspec.model.variables import Indicator

_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
BLANKS = frozenset({"", "nan", "null", "n/a", "<na>", "nat", "\\n", "?", ".", "-", "(blank)", *_SPREADSHEET_ERRORS})
DOUBTFUL = frozenset({"na", "none"})
"""These may also be North America, or no sanction."""
_NO_OUTCOME = frozenset({"unknown", "not known", "no data"})

_TELL = "say|answer|respond|state|specify|disclose|identify|self.?identify|provide|report|share|tell"
_TOLD = "specified|stated|disclosed|provided|reported|answered|given|known|recorded|available|collected|declared"
NON_ANSWER = (
    f"(?:i[ _-])?(?:declined?|declines|refused?|prefer(?:s|red)?[ _-]not|choose[ _-]not|chose[ _-]not|"
    f"(?:would[ _-])?rather[ _-]not|(?:do[ _-]not|don.?t|did[ _-]not)[ _-](?:wish|want))[ _-](?:to[ _-])?(?:{_TELL}).*|"
    f"declined?|refused|(?:[a-z]+ )?not[ _-](?:{_TOLD})|(?:information|info) not provided.*|"
    "un(?:known|specified|disclosed|reported|stated|recorded)|unknown ?/ ?(?:invalid|declined|not [a-z]+)|"
    "no[ _-](?:answer|response|data)|did not (?:answer|respond|disclose|say)|missing"
)
"""What a form records when someone's group was not given."""

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
FIGURE = rf"(?:[^a-z0-9]*{_MONTH})?[^a-z0-9]*[0-9](?:[^a-z]|[et][-+]?[0-9]|{_MONTH})*(?:z|utc|[ap]m)?"
"""A number or a date, however it is punctuated."""


def is_non_answer(value: Value) -> bool:
    return isinstance(value.key, str) and re.fullmatch(NON_ANSWER, value.key.removesuffix(".")) is not None


def is_figure(value: Value) -> bool:
    return value.number is not None or re.fullmatch(FIGURE, str(value.key)) is not None


class MissingRule(NamedTuple):
    """For one column. `stated` says, of each value that the spec lists or names, whether it is missing."""

    stated: dict[Value, bool]
    is_attribute: bool = False
    is_indicator: bool = False
    """Whether an outcome or a decision reads it."""
    is_outcome: bool = False

    def is_missing(self, value: Value, among_figures: bool) -> bool | None:
        """`None` where only the spec could say."""
        if value in self.stated:
            return self.stated[value]
        if not isinstance(value.key, str):
            return False
        if value.key in DOUBTFUL:
            return True if among_figures or (self.is_indicator and value.key == "na") else None
        if self.is_outcome and value.key in _NO_OUTCOME:
            return None
        return value.key in BLANKS or (self.is_attribute and is_non_answer(value))

    @property
    def codes(self) -> list[Value]:
        """What a `missing` statement lists."""
        return [value for value, is_missing in self.stated.items() if is_missing]


def missing_rule(spec: Spec, column: str) -> MissingRule:
    def is_read_by(indicators: Iterable[Indicator]) -> bool:
        return any(fold(name) == fold(column) for each in indicators for name in each.columns)

    return MissingRule(
        dict.fromkeys(spec.named_in(column), False) | spec.stated_in(column),
        is_attribute=any(fold(name) == fold(column) for each in spec.attributes for name in each.columns),
        is_indicator=is_read_by(spec.indicators),
        is_outcome=is_read_by(spec.outcomes),
    )

"""Values, in a spec or in data, and when two of them are the same."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction
from functools import lru_cache

from fairspec.catalog.events import BIN, Scope
from fairspec.diagnostics.wording import exact

_NUMBER = re.compile(r"[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})(e[+-]?\d{1,3})?", re.ASCII)
_CODE = re.compile(r"0\d+")
ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", re.ASCII)

_TIME = re.compile(r"(\d{4}-\d\d-\d\d[t ]\d\d:\d\d[\d:.]*) ?(?:utc|(z|[+-][\d:]{2,5}))?", re.ASCII)

RESERVED = frozenset({"not", "missing", "latent", "construct"})
"""Words that a spec cannot use as a bare name or value."""

_YES = ("1", "true", "yes", "y", "t")
_NO = ("0", "false", "no", "n", "f")


def fold(text: str) -> str:
    """Text without its letter case, surrounding spaces or Unicode normal form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


@dataclass(frozen=True, slots=True)
class Value:
    """Equal values match: `1` is `1.0`, `45%` is `0.45`, and `Female` is ` female`, but the code `01` is not `1`."""

    key: str | Fraction
    text: str = field(compare=False)
    number: Fraction | None = field(compare=False)

    @property
    def date(self) -> str | None:
        """The ISO day of a date or a time, in UTC if it has a zone. These sort as text."""
        day = ISO_DATE.match(self.key) if isinstance(self.key, str) else None
        return day[0] if day else None

    @property
    def truth(self) -> bool | None:
        return _TRUTHS.get(self)

    @property
    def is_percentage(self) -> bool:
        return self.number is not None and self.text.endswith("%")


@lru_cache(maxsize=1 << 16)
def value_of(text: str) -> Value:
    folded = fold(text)
    if _NUMBER.fullmatch(digits := folded.removesuffix("%").rstrip()):
        number = Fraction(digits) if digits == folded else Fraction(digits) / 100
        return Value(folded if _CODE.fullmatch(folded) else number, text.strip(), number)
    return Value(_in_utc(folded), text.strip(), None)


def _in_utc(folded: str) -> str:
    """One spelling for a time. Parquet keeps no zone but UTC, so only that gives one day in every container."""
    if (parts := _TIME.fullmatch(folded)) is None:
        return folded
    try:
        time = datetime.fromisoformat(f"{parts[1]}{parts[2] or ''}".upper())
        time = time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time
    except (ValueError, OverflowError):
        return folded
    return str(time).removesuffix(" 00:00:00")


def number_value(number: Fraction) -> Value:
    return Value(number, exact(number), number)


def canonical(value: Value) -> str:
    """The text of a value, where each container has its own: `1` for `1.0`, `true` for `True`, one form for a time."""
    if isinstance(value.key, Fraction):
        return value.text if value.is_percentage or len(text := exact(value.key)) > 40 else text
    is_time = value.date is not None and (value.date == value.key or _TIME.fullmatch(value.key) is not None)
    return value.key if is_time or value.key in ("true", "false") else value.text


def shortenings(word: str) -> set[str]:
    """Two words that share one of these are one slip apart: a letter dropped, added, changed or moved."""
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def quoted(text: str) -> str:
    """A value as a spec would write it."""
    if (text.isidentifier() and text not in RESERVED) or re.fullmatch(r"-?[0-9]+(\.[0-9]+)?%?", text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def backticked(column: str) -> str:
    """A column as a spec would write it."""
    return column if column.isidentifier() and column not in RESERVED else f"`{column}`"


_TRUTHS = {value_of(word): word in _YES for word in _YES + _NO}


def scope_words(scope: Scope) -> str:
    """`race = Black, sex = F`."""
    words = (f"score in {value}" if dimension == BIN else f"{dimension} = {value}" for dimension, value in scope)
    return ", ".join(words) or "everyone"


def grouping_words(names: Iterable[str]) -> str:
    """`race * sex`, as a spec would write it."""
    return " * ".join(map(backticked, names))


def group_words(scope: Scope) -> str:
    """`Black * F`."""
    return " * ".join(value for _, value in scope) or "everyone"

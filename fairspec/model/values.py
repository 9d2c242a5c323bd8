"""Values, in a spec or in data, and when two of them are the same."""

import re
import unicodedata
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from fairspec.catalog.expression import BIN, Scope
from fairspec.diagnostics.wording import exact

_NUMBER = re.compile(r"[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})(e[+-]?\d{1,3})?", re.ASCII)
_CODE = re.compile(r"0\d+")
ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])", re.ASCII)

RESERVED = frozenset({"not", "missing", "latent", "construct"})
"""Words that a spec cannot use as a bare name or value."""

YES = ("1", "true", "yes", "y", "t")
NO = ("0", "false", "no", "n", "f")


def fold(text: str) -> str:
    """Text without its letter case, surrounding spaces or Unicode normal form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


@dataclass(frozen=True, slots=True)
class Value:
    """Equal values match: `1` is `1.0`, and `Female` is ` female`, but the code `01` is not `1`."""

    key: str | Fraction
    text: str = field(compare=False)
    number: Fraction | None = field(compare=False)

    @property
    def date(self) -> str | None:
        """The ISO day that the value starts with. These sort as text."""
        day = ISO_DATE.match(self.key) if isinstance(self.key, str) else None
        return day[0] if day else None

    @property
    def truth(self) -> bool | None:
        return _TRUTHS.get(self)


@lru_cache(maxsize=1 << 16)
def value_of(text: str) -> Value:
    folded = fold(text)
    number = Fraction(folded) if _NUMBER.fullmatch(folded) else None
    return Value(folded if number is None or _CODE.fullmatch(folded) else number, text.strip(), number)


def number_value(number: Fraction) -> Value:
    return Value(number, exact(number), number)


def quoted(text: str) -> str:
    """A value as a spec would write it."""
    if (text.isidentifier() and text not in RESERVED) or re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return text
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def backticked(column: str) -> str:
    """A column as a spec would write it."""
    return column if column.isidentifier() and column not in RESERVED else f"`{column}`"


_TRUTHS = {value_of(word): word in YES for word in YES + NO}


def scope_words(scope: Scope) -> str:
    """`race = Black, sex = F`."""
    words = (f"score in {value}" if dimension == BIN else f"{dimension} = {value}" for dimension, value in scope)
    return ", ".join(words) or "everyone"

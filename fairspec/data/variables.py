"""Whether a column that the spec does not declare holds numbers or categories. Every audit and test asks here."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairspec.data.refusals import both_readings
from fairspec.data.values import ColumnValues
from fairspec.model.missing import MissingRule
from fairspec.model.values import backticked, quoted
from fairspec.table.ranks import Floats

FEW_VALUES = 12
"""So many numbers beside some words are categories, as in 1, 2 and 3+."""
_LARGEST = 1e300
_PUNCTUATED = re.compile(r"[-+(]?[$€£¥₹]? ?[0-9][0-9.,' ]*[$€£¥₹%)]?")


class Observations(NamedTuple):
    """Numbers, or else the places of categories among their `labels`. NaN is missing."""

    values: Floats
    numeric: bool
    labels: tuple[str, ...] = ()
    stray_word: str | None = None
    """One of the words, where the categories are numbers too."""


class UnusableColumnError(Exception):
    """The message says why, and what to do."""


def of_numbers(numbers: Floats, rule: MissingRule) -> Observations:
    codes = [float(each.number) for each in rule.codes if each.number is not None and abs(each.number) < _LARGEST]
    return Observations(np.where(np.isfinite(numbers) & ~np.isin(numbers, codes), numbers, np.nan), numeric=True)


def of_texts(name: str, places: NDArray[Any], texts: Sequence[str | None], rule: MissingRule) -> Observations:
    """Each row has the text at its place, or none at -1. Yes and no are the numbers 1 and 0."""
    column = ColumnValues(rule, Counter(filter(None, texts)))
    for text in sorted(column.doubtful):
        raise UnusableColumnError(f"column `{name}` holds `{text}`; {'; '.join(both_readings(text, name))}")
    values = [column.read(text) for text in texts]
    labels = {value: place for place, value in enumerate(dict.fromkeys(column.present.values()))}
    words = sorted(value.text for value in labels if value.number is None or abs(value.number) > _LARGEST)
    is_yes_or_no = column.is_yes_or_no and {value.truth for value in labels} == {True, False} and len(labels) == 2
    if not words or is_yes_or_no:
        numbers = [value and (value.truth if words else value.number) for value in values]
        return Observations(np.array([*numbers, None], dtype=float)[places], numeric=True)
    if len(labels) - len(words) > max(FEW_VALUES, len(words)) or all(map(_PUNCTUATED.fullmatch, words)):
        raise neither(name, words[0])
    codes = np.array([*(labels[value] if value else np.nan for value in values), np.nan])
    stray = words[0] if len(words) < len(labels) else None
    return Observations(codes[places], False, tuple(value.text for value in labels), stray)


def neither(name: str, word: str) -> UnusableColumnError:
    advice = "write plain numbers, or give every value of a category a letter"
    if not any(map(str.isdigit, word)):
        advice += f"; if it stands for no value, add `missing {quoted(word[:80])} in {backticked(name)}`"
    return UnusableColumnError(f"column `{name}` holds `{word[:80]}`, and is neither numbers nor words; {advice}")

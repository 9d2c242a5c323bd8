"""Figures, metrics and groups as a reader would say them."""

from collections.abc import Mapping
from typing import NamedTuple

from fairspec.catalog.metrics import METRICS, RATE


class Metric(NamedTuple):
    title: str
    meaning: str
    is_rate: bool


def metric_words(name: str) -> Metric:
    if name not in METRICS:
        return Metric(name, "", False)
    metric = METRICS[name]
    title, colon, meaning = metric.meaning.partition(": ")
    if not colon:
        title, meaning = name.replace("_", " "), metric.meaning
    return Metric(title[0].upper() + title[1:], meaning[0].upper() + meaning[1:], metric.range == RATE)


def number(value: float | None, is_rate: bool, digits: int = 1, unit: str = "%") -> str:
    """A rate is a percentage. What is not zero never reads as zero."""
    if value is None:
        return "undefined"
    scaled, places = (value * 100, digits) if is_rate else (value, digits + 2)
    text = f"{scaled:.2g}" if scaled and not 10**-places <= abs(scaled) < 1e12 else f"{scaled:,.{places}f}"
    return text + unit * is_rate


def size(people: float) -> str:
    return f"{people:,}" if isinstance(people, int) else f"{people:,.1f}"


def group_name(group: Mapping[str, str]) -> str:
    return ", ".join(group.values()) or "Everyone"


def shortened(text: str, most: int) -> str:
    """The middle goes, since long names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"

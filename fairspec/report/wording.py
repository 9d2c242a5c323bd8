"""How verdicts, figures, metrics and groups are said: tersely for an engineer, or plainly for a page's reader."""

from collections.abc import Mapping
from typing import NamedTuple

from fairspec.catalog.metrics import METRICS, RATE
from fairspec.model.values import scope_words
from fairspec.report.document import Badge

REPORT_ONLY = "report only"
"""What a reader sees in place of `pass` when the spec requires nothing."""
MOST_ON_A_PAGE = 40
"""Rows of a table or a plot, or items of a list."""

_PLAIN_VERDICTS = {
    "fail": Badge("bad", "Not met"),
    "inconclusive": Badge("doubt", "Undecided"),
    "pass": Badge("good", "Met"),
    REPORT_ONLY: Badge("plain", "Report only"),
}
WORST_FIRST = ("fail", "inconclusive", "pass")


class Wording(NamedTuple):
    """A section that takes one of these is written once, for a terminal, for Markdown and for a page."""

    is_plain: bool

    def verdict(self, verdict: str) -> Badge:
        badge = _PLAIN_VERDICTS[verdict]
        return badge if self.is_plain else Badge(badge.tone, verdict)

    def metric(self, name: str) -> str:
        return describe_metric(name).title if self.is_plain else name

    def group(self, group: Mapping[str, str]) -> str:
        if self.is_plain:
            return ", ".join(group.values()) or "Everyone"
        return scope_words(tuple(group.items()))

    def figure(self, value: float | None, metric: str, places: int = 4) -> str:
        return plain_number(value, is_rate(metric)) if self.is_plain else decimal(value, places)

    def more(self, count: int) -> str:
        return f"{count:,} more in {'the JSON report' if self.is_plain else '--format json'}"

    def most(self, in_a_terminal: int) -> int:
        """How many of something to show."""
        return MOST_ON_A_PAGE if self.is_plain else in_a_terminal


TERSE, PLAIN = Wording(is_plain=False), Wording(is_plain=True)


class MetricWords(NamedTuple):
    title: str
    meaning: str


def describe_metric(name: str) -> MetricWords:
    if name not in METRICS:
        return MetricWords(name, "")
    title, colon, meaning = METRICS[name].meaning.partition(": ")
    if not colon:
        title, meaning = name.replace("_", " "), METRICS[name].meaning
    return MetricWords(title[0].upper() + title[1:], meaning[0].upper() + meaning[1:])


def is_rate(metric: str | None) -> bool:
    return metric in METRICS and METRICS[metric].range == RATE


def decimal(value: float | None, places: int = 4) -> str:
    """Fixed decimals, unless they would hide a figure that is not zero."""
    if value is None:
        return "undefined"
    if value and not 0.5 * 10**-places <= abs(value) < 1e12:
        return f"{value:.2e}"
    return f"{value:,.{places}f}"


def plain_number(value: float | None, is_percentage: bool, digits: int = 1, unit: str = "%") -> str:
    """What is not zero never reads as zero."""
    if value is None:
        return "undefined"
    scaled, places = (value * 100, digits) if is_percentage else (value, digits + 2)
    text = f"{scaled:.2g}" if scaled and not 10**-places <= abs(scaled) < 1e12 else f"{scaled:,.{places}f}"
    return text + unit if is_percentage else text


def interval(low: float | None, high: float | None, places: int) -> str:
    return f"[{'-inf' if low is None else decimal(low, places)}, {'inf' if high is None else decimal(high, places)}]"


def place(path: str, line: int, *homes: str | None) -> str:
    """The file is named unless it is one that the report is about."""
    return f"line {line}" if path in homes else f"{path}:{line}"


def one_line(text: str) -> str:
    return " ".join(text.split())

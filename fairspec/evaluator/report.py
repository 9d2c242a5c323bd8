"""What `eval` found. It holds aggregates, never people's rows."""

import math
from fractions import Fraction
from typing import Literal

from fairspec.audits.finding import Part
from fairspec.diagnostics import Diagnostic, Record
from fairspec.table.judge import Verdict


class Rows(Record):
    read: int
    filtered: int
    used: int


class Figure(Record):
    """`None` is undefined. `ratio` is to the reference group if there is one, else to the highest judged group.

    `low` and `high` are for this figure by itself, and `None` where the data sets no limit. A selection rate also has
    the pooled `z` and Fisher's exact `p`, against the group that `ratio` is to.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    ratio: float | None = None
    z: float | None = None
    p: float | None = None


class GroupFigures(Record):
    """`n` is weighted. A group is not `judged` when it is empty, or smaller than `min_group`."""

    group: dict[str, str]
    n: int | float
    judged: bool
    metrics: dict[str, Figure]


class GroupValue(Record):
    group: dict[str, str]
    value: float


class RequirementResult(Record):
    """`value` is the worst gap, ratio or bounded figure, and `worst` has the groups behind it, lowest first.

    `low` and `high` allow for every group, stratum and metric at once, and are `None` where the data sets no limit.
    `z` and `p` compare the selection rates of the two `worst` groups.
    """

    path: str
    line: int
    text: str
    name: str | None
    because: str | None
    verdict: Verdict
    value: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    must_be: str | None = None
    """How `value` must compare with `limit`: `<`, `<=`, `==`, `>=` or `>`."""
    measure: Literal["gap", "ratio", "value"] | None = None
    metric: str | None = None
    worst: tuple[GroupValue, ...] = ()
    z: float | None = None
    p: float | None = None
    noisy: bool = False
    """Whether the interval holds both values that pass and values that fail."""
    reason: str | None = None
    """Why it is inconclusive, or what the causal graph or an audit of individuals showed."""
    parts: tuple[Part, ...] = ()
    assumptions: tuple[str, ...] = ()
    """An audit of individuals has these two, and no `measure`."""


class Skipped(Record):
    """A statement that was not tested on the data. One that is `blocking` keeps the run from passing."""

    path: str
    line: int
    text: str
    reason: str
    blocking: bool


class LeftOut(Record):
    """Rows with no value in `column`, and what they were therefore left out of."""

    column: str
    rows: int
    of: Literal["everything", "groups", "outcomes"]
    group: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    people: float | None = None
    """The weight of rows that lack a group, where rows are weighted."""


class EvalReport(Record):
    """`spec` and `data` are paths; a frame has none."""

    verdict: Verdict
    spec: str
    title: str | None
    data: str | None
    confidence: float
    """The level of every interval."""
    rows: Rows
    groups: tuple[GroupFigures, ...]
    requirements: tuple[RequirementResult, ...]
    left_out: tuple[LeftOut, ...]
    skipped: tuple[Skipped, ...]
    diagnostics: tuple[Diagnostic, ...]

    @property
    def is_report_only(self) -> bool:
        """The spec requires nothing, so `pass` says only that the figures were worked out."""
        return self.verdict == "pass" and not self.requirements

    def rows_for_frame(self) -> list[dict[str, object]]:
        """A row for each group: its values (`None` where it spans them all), `n`, `judged`, and each metric.

        `fpr` is followed by `fpr_low`, `fpr_high` and `fpr_ratio`, and a selection rate by its `_z` and `_p` too.
        """
        dimensions = dict.fromkeys(dimension for entry in self.groups for dimension in entry.group)
        metrics = self.groups[0].metrics
        tested = {name for entry in self.groups for name, figure in entry.metrics.items() if figure.p is not None}
        columns: dict[str, tuple[str, str]] = {}
        for name in metrics:
            columns[name] = name, "value"
            for part in ("low", "high", "ratio", *(("z", "p") if name in tested else ())):
                title = f"{name}_{part}"
                columns[f"{name}.{part}" if title in metrics else title] = name, part
        taken = {"n", "judged", *columns}
        return [
            {f"{name}_group" if name in taken else name: entry.group.get(name) for name in dimensions}
            | {"n": entry.n, "judged": entry.judged}
            | {title: getattr(entry.metrics[name], part) for title, (name, part) in columns.items()}
            for entry in self.groups
        ]


def approximate(number: Fraction | int) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf

"""What `eval` found. It holds aggregates, never people's rows."""

import math
import re
from collections.abc import Iterable
from itertools import chain, count
from typing import Literal

from fairspec.data.ledger import Ledger, LeftOut
from fairspec.diagnostics import Diagnostic, Record
from fairspec.table.judge import Verdict

_SPELT_OUT = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "%": "pct", "*": " by ", "+": " plus "}


class Rows(Record):
    read: int
    filtered: int
    used: int


class Figure(Record):
    """`None` is undefined. `ratio` is to the reference group if there is one, else to the highest judged group.

    `low` and `high` are for this figure by itself, and `None` where the data sets no limit. A selection rate also has
    the pooled `z` and Fisher's exact `p`, against the group that `ratio` is to.

    Where outcomes are missing, `value` is on the known ones, `least` and `most` are its ends whatever the rest were,
    and `low` and `high` lie round those.
    """

    value: float | None
    least: float | None = None
    most: float | None = None
    low: float | None = None
    high: float | None = None
    ratio: float | None = None
    z: float | None = None
    p: float | None = None


class GroupFigures(Record):
    """`n` is weighted. A group is not `judged` when it is empty, or smaller than `min_group`."""

    group: dict[str, str]
    on: tuple[str, ...] = ()
    """The decision, score or outcome that the figures are about, where the spec has a choice."""
    n: int | float
    judged: bool
    metrics: dict[str, Figure]


class GroupValue(Record):
    group: dict[str, str]
    value: float


class Measurement(Record):
    """`value` is the worst gap, ratio or bounded figure, and `worst` has the groups behind it, lowest first.

    Where outcomes are missing, it is on the known ones, and `least` and `most` are its ends whatever the rest were.
    `low` and `high` lie round those. They allow for all that the requirement compares at once, and are `None` where
    the data sets no limit. `z` and `p` compare the selection rates of the two `worst` groups.
    """

    verdict: Verdict
    value: float | None = None
    least: float | None = None
    most: float | None = None
    over: Literal["missing outcomes", "worlds", "estimates"] | None = None
    """What `least` and `most` range over: what is unknown about the people, and never chance.

    For the `worlds` that fit the beliefs, `value` is on the recorded outcomes. For estimated groups, it is the weighted
    estimate, and the other end is that by regression.
    """
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    must_be: str | None = None
    """How `value` must compare with `limit`: `<`, `<=`, `==`, `>=` or `>`."""
    measure: Literal["gap", "ratio", "value", "wider gap", "lower ratio"] | None = None
    before: float | None = None
    after: float | None = None
    """For a `no worse than`, the old decision's gap or ratio and the new one's. `value` is how much worse that is."""
    metric: str | None = None
    worst: tuple[GroupValue, ...] = ()
    z: float | None = None
    p: float | None = None
    coverage: float | None = None
    """The share of the people whom it is about who were in a comparison that was judged."""
    noisy: bool = False
    """Whether the interval holds both values that pass and values that fail."""
    reason: str | None = None
    """Why it is inconclusive, or what the causal graph or an audit of individuals showed."""

    def __bool__(self) -> bool:
        return self.verdict == "pass"


class Comparison(Measurement):
    """One metric of a requirement, across one attribute or intersection."""

    across: tuple[str, ...]
    on: tuple[str, ...] = ()
    """The class, where the requirement is about several."""
    failing: tuple[dict[str, str], ...] = ()
    """The groups that are past the limit: for a parity, from the reference group or else from the highest."""


class Part(Record):
    """One figure of a breakdown. `words` says what it is, in a whole line that includes the figure."""

    words: str
    value: float
    group: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    to: dict[str, str] = {}  # noqa: RUF012
    """The group that a counterfactual moves them to."""
    rows: tuple[int, ...] = ()
    """Row numbers, and never what the rows hold."""


class BeliefValue(Record):
    belief: Literal["missed", "spurious", "unknown"]
    group: dict[str, str]
    value: float


class TippingPoint(BeliefValue):
    """Were this end of the belief's range at `value`, with all else as declared, the worlds would give `verdict`."""

    declared: float
    verdict: Verdict


class WorldCell(Record):
    """Of these `people`, `having` have the construct, or the outcome if that is what is missing."""

    group: dict[str, str]
    decision: bool | None
    outcome: bool | None
    people: float
    having: float


class ShownWorld(Record):
    verdict: Verdict
    value: float | None
    cells: tuple[WorldCell, ...]


class Believed(Record):
    """What else there is to say of a verdict that rests on beliefs. None of it allows for chance."""

    truth: str
    outcome: str
    decision: str | None
    """The names of the construct or the missing outcome, of what is recorded, and of the decision."""
    worlds: tuple[ShownWorld, ...] = ()
    """Where it is open: one that passes, and one that fails."""
    equal_at: tuple[BeliefValue, ...] = ()
    """The errors at which the groups would be equal in the construct."""
    without_graph: tuple[float, float] | None = None
    """`least` and `most`, if the graph's independences were not believed."""
    is_tipping_sought: bool = True
    """It is not, where that would take too much work."""


class RequirementResult(Measurement):
    """Its figure and interval are those of its worst comparison. `least`, `most` and `coverage` are over them all."""

    path: str
    line: int
    text: str
    asks: str = ""
    """Its text without any `on`."""
    on: tuple[str, ...] = ()
    """The decision, score or outcome that it is about, where the spec has a choice."""
    name: str | None
    because: str | None
    comparisons: tuple[Comparison, ...] = ()
    tipping: tuple[TippingPoint, ...] = ()
    believed: Believed | None = None
    parts: tuple[Part, ...] = ()
    assumptions: tuple[str, ...] = ()
    """An audit of individuals has these two, and no `measure`."""


class Passage(Record):
    """How many of a group came to a stage, and how many passed it. `ratio` is as in a `Figure`."""

    reached: int | float
    passed: int | float
    rate: float | None
    ratio: float | None


class FunnelGroup(Record):
    group: dict[str, str]
    stages: tuple[Passage, ...]
    end_to_end: Passage


class Funnel(Record):
    """Decisions of which each is `among` the one before."""

    stages: tuple[str, ...]
    groups: tuple[FunnelGroup, ...]


class Skipped(Record):
    """A statement that was not tested on the data. One that is `blocking` keeps the run from passing."""

    path: str
    line: int
    text: str
    reason: str
    blocking: bool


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
    funnels: tuple[Funnel, ...] = ()
    ledger: Ledger
    left_out: tuple[LeftOut, ...]
    """In short, the ledger's `lacking`: only outcomes are given by group."""
    skipped: tuple[Skipped, ...]
    diagnostics: tuple[Diagnostic, ...]

    def __bool__(self) -> bool:
        """True only for a pass of something that was required."""
        return self.verdict == "pass" and not self.is_report_only

    @property
    def is_report_only(self) -> bool:
        """The spec requires nothing, so `pass` says only that the figures were worked out."""
        return self.verdict == "pass" and not self.requirements

    def metrics(self) -> dict[str, float]:
        """The results as numbers, for an experiment tracker. Keys do not depend on line numbers, or on the figures.

        `passed` is 1 or 0. A requirement has `NAME/passed`, `/value`, `/low` and `/high`, where NAME is its `as` name
        or else its text. A figure is `METRIC/ATTRIBUTE/GROUP`, after the decision's name if there are several.
        What is undefined is NaN.
        """
        named: list[tuple[Iterable[str], float | None]] = [(["passed"], bool(self))]
        for result in self.requirements:
            name = [result.name or result.asks.removeprefix("require "), *result.on]
            named.append(([*name, "passed"], bool(result)))
            named += [([*name, part], getattr(result, part)) for part in ("value", "low", "high")]
        for entry in self.groups:
            whom = [word for pair in entry.group.items() for word in pair]
            named += [([*entry.on, name, *whom], figure.value) for name, figure in entry.metrics.items()]
        found: dict[str, float] = {}
        for words, number in named:
            key = "/".join(map(_slug, words))
            key = next(each for each in chain([key], (f"{key}_{n}" for n in count(2))) if each not in found)
            found[key] = math.nan if number is None else float(number)
        return found

    def rows_for_frame(self) -> list[dict[str, object]]:
        """A row for each group: its values (`None` where it spans them all), `n`, `judged`, and each metric.

        `fpr` is followed by `fpr_low`, `fpr_high` and `fpr_ratio`, and a selection rate by its `_z` and `_p` too.
        A figure that missing outcomes leave open also has its `_least` and `_most`. With several decisions, each has
        its own rows, and `on` names it.
        """
        dimensions = dict.fromkeys(dimension for entry in self.groups for dimension in entry.group)
        metrics = dict.fromkeys(name for entry in self.groups for name in entry.metrics)
        has_choice, nothing = any(entry.on for entry in self.groups), Figure(value=None)
        tested = {name for entry in self.groups for name, figure in entry.metrics.items() if figure.p is not None}
        ranged = {name for entry in self.groups for name, each in entry.metrics.items() if each.least != each.most}
        columns: dict[str, tuple[str, str]] = {}
        for name in metrics:
            columns[name] = name, "value"
            parts = ["low", "high", "ratio"]
            parts += ["z", "p"] if name in tested else []
            parts += ["least", "most"] if name in ranged else []
            for part in parts:
                title = f"{name}_{part}"
                columns[f"{name}.{part}" if title in metrics else title] = name, part
        taken = {"n", "judged", *columns, *(["on"] if has_choice else [])}
        return [
            ({"on": ", ".join(entry.on)} if has_choice else {})
            | {f"{name}_group" if name in taken else name: entry.group.get(name) for name in dimensions}
            | {"n": entry.n, "judged": entry.judged}
            | {title: getattr(entry.metrics.get(name, nothing), part) for title, (name, part) in columns.items()}
            for entry in self.groups
        ]


def _slug(text: str) -> str:
    """Trackers allow few marks in a key."""
    for mark, word in _SPELT_OUT.items():
        text = text.replace(mark, word)
    return re.sub(r"[^\w.-]+", "_", text).strip("_.") or "_"

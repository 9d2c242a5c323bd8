"""What `tradeoff` found. It holds aggregates and thresholds, never people's rows."""

from typing import Literal

from fairspec.diagnostics import Record


class Cutoff(Record):
    """With this `chance`, the threshold is `score`, which is itself selected. `None` selects nobody."""

    score: float | str | None
    chance: float


class GroupRule(Record):
    """How one group is decided: each person draws one of the `cutoffs`. An empty `group` is everyone."""

    group: dict[str, str]
    cutoffs: tuple[Cutoff, ...]
    selection_rate: float


class Point(Record):
    """The best `objective` at one `tolerance`; `None` where nothing meets the requirements.

    A point that is not `proved` is the best that was found, and a better one may exist.
    """

    tolerance: float
    objective: float | None
    proved: bool = True
    thresholds: tuple[GroupRule, ...] = ()


class Today(Record):
    """The decision in the data. `tolerance` is the least at which it meets the varied requirements.

    `reachable` is the best that thresholds by group do at that tolerance, and `dominated` says that it is better.
    """

    tolerance: float | None
    objective: float | None
    meets_held: bool
    reachable: float | None
    dominated: bool | None


class Statement(Record):
    """A requirement, and for one that was left out, why."""

    path: str
    line: int
    text: str
    reason: str | None = None


class TradeoffReport(Record):
    """Without data, `frontier` is the limit for any predictor. With data, it is for a randomised threshold in each
    group, and `single_threshold` is for one threshold for everyone. `notes` belong wherever the figures are shown.
    """

    spec: str
    title: str | None
    data: str | None
    basis: Literal["beliefs", "data"]
    maximize: str
    selects: Literal["high", "low"] | None = None
    """Whether a threshold selects the scores from it upwards, or from it downwards."""
    frontier: tuple[Point, ...]
    single_threshold: tuple[Point, ...] = ()
    today: Today | None = None
    varied: tuple[Statement, ...]
    held: tuple[Statement, ...]
    skipped: tuple[Statement, ...]
    notes: tuple[str, ...]

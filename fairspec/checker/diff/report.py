"""What `diff` found. Its JSON is these models."""

from typing import Literal

from fairspec.checker.report import Statement, WitnessFigures
from fairspec.diagnostics import Record

Verdict = Literal["equivalent", "stricter", "changed", "weaker", "incomparable", "unknown"]
_EXIT_CODES = {"equivalent": 0, "stricter": 0, "unknown": 3}


class Difference(Record):
    """A requirement of one spec that the other does not imply."""

    requirement: Statement
    predictor: tuple[WitnessFigures, ...] = ()
    """One that meets the other spec and breaks this requirement. There is none where only data can tell."""


class Change(Record):
    """A data statement, belief or waiver that was added, removed or rewritten."""

    old: Statement | None = None
    new: Statement | None = None
    note: str | None = None


class SpecDiff(Record):
    """`old` or `new` is null for a spec that was added or deleted."""

    old: str | None
    new: str | None
    verdict: Verdict
    lost: tuple[Difference, ...] = ()
    """What the old spec demanded, and the new one does not."""
    instead: tuple[Statement, ...] = ()
    """Where something was lost, the newly written requirements that the old spec already implied."""
    gained: tuple[Difference, ...] = ()
    changes: tuple[Change, ...] = ()
    undecided: tuple[Statement, ...] = ()

    def __bool__(self) -> bool:
        """True only if nothing was given up or changed."""
        return not self.exit_code()

    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.verdict, 1)


class DiffReport(Record):
    """`verdict` is the most serious of the files' verdicts."""

    verdict: Verdict
    files: tuple[SpecDiff, ...]

    @classmethod
    def of(cls, files: list[SpecDiff]) -> "DiffReport":
        order: list[Verdict] = ["weaker", "incomparable", "changed", "unknown", "stricter", "equivalent"]
        return cls(
            verdict=min((each.verdict for each in files), key=order.index, default="equivalent"), files=tuple(files)
        )

    def exit_code(self) -> int:
        return _EXIT_CODES.get(self.verdict, 1)

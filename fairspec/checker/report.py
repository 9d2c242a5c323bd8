"""What `check` found. Its JSON is these models."""

from typing import Literal, Self

from fairspec.diagnostics import Diagnostic, Record
from fairspec.model.spec import Requirement

Verdict = Literal["satisfiable", "degenerate", "unsatisfiable", "invalid", "unknown"]


class Statement(Record):
    path: str
    line: int
    text: str

    @classmethod
    def of(cls, requirement: Requirement) -> Self:
        return cls(path=requirement.span.path, line=requirement.span.line, text=requirement.text)


class Skipped(Statement):
    """Something that the verdict says nothing about."""

    reason: str


class WitnessGroup(Record):
    """Exact shares of everyone, as fractions. A cell is null where the spec has no outcome or no decision."""

    group: dict[str, str]
    on: tuple[str, ...] = ()
    """The decision, score or outcome that these are about, where the spec has a choice."""
    n: str
    tp: str | None = None
    fp: str | None = None
    fn: str | None = None
    tn: str | None = None
    selected: str | None = None
    positives: str | None = None


class WitnessFigures(Record):
    """The witness's figures for a group that a requirement ranges over."""

    group: dict[str, str]
    on: tuple[str, ...] = ()
    share: float
    metrics: dict[str, float | None]


class Proof(Record):
    """Something that no warning denies. If it is not proved, it was tried only at some figures."""

    claim: str
    is_proved: bool


class FileReport(Record):
    path: str
    title: str | None = None
    verdict: Verdict
    conflict: tuple[Statement, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    witness: tuple[WitnessGroup, ...] = ()
    witness_figures: tuple[WitnessFigures, ...] = ()
    witness_is_rounded: bool = False
    """The only witness found is irrational."""
    proofs: tuple[Proof, ...] = ()
    unfinished: tuple[str, ...] = ()
    """The explanations and warnings that were not settled with the work allowed."""
    diagnostics: tuple[Diagnostic, ...] = ()

    def __bool__(self) -> bool:
        return not self.exit_code()

    def exit_code(self, strict: bool = False) -> int:
        """A waived `degenerate` keeps its verdict, and passes."""
        severities = {diagnostic.severity for diagnostic in self.diagnostics}
        if self.verdict == "unknown":
            return 3
        if "error" in severities or (strict and "warning" in severities):
            return 2 if any(diagnostic.rule == "unreadable" for diagnostic in self.diagnostics) else 1
        return 3 if strict and self.unfinished else 0


class CheckReport(Record):
    files: tuple[FileReport, ...]

"""The one record for everything that fairspec reports, its spans, and the exceptions that carry it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, computed_field

from fairspec.diagnostics.rules import RULES, Severity


class Record(BaseModel):
    """An immutable value. Its schema is built on first use, which keeps start-up short."""

    model_config = ConfigDict(frozen=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a spec. Lines and columns count from 1, in characters, and the end is exclusive."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    source_line: str = field(repr=False)

    @property
    def first_line(self) -> str:
        """Its text, as far as its first line goes."""
        return self.source_line[self.column - 1 : self.end_column - 1 if self.end_line == self.line else None]

    def to(self, last: "Span") -> "Span":
        return Span(self.path, self.line, self.column, last.end_line, last.end_column, self.source_line)


@dataclass(frozen=True, slots=True)
class Label:
    """Words under a stretch of source. What is not `primary` is context, such as a belief behind a conflict."""

    span: Span
    text: str = ""
    primary: bool = False


@dataclass(frozen=True, slots=True)
class Fix:
    """An edit that is offered and never applied unasked. One that is not `safe` changes what the spec demands."""

    title: str
    span: Span
    replacement: str
    safe: bool = True


class Diagnostic(Record):
    """One finding. Its place is that of its first label."""

    rule: str
    severity: Severity
    message: str
    path: str | None = None
    labels: tuple[Label, ...] = ()
    why: tuple[str, ...] = ()
    help: tuple[str, ...] = ()
    fixes: tuple[Fix, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def line(self) -> int | None:
        return self.labels[0].span.line if self.labels else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def column(self) -> int | None:
        return self.labels[0].span.column if self.labels else None


def diagnose(
    rule: str,
    message: str,
    span: Span | None = None,
    label: str = "",
    *,
    also: Iterable[Label] = (),
    why: Iterable[str] = (),
    help: Iterable[str] = (),
    fixes: Iterable[Fix] = (),
    path: str | None = None,
) -> Diagnostic:
    """A diagnostic with its rule's severity. `path` places one that has no span, such as a fault in a data file."""
    labels = (*([Label(span, label, primary=True)] if span else []), *also)
    return Diagnostic(
        rule=rule,
        severity=RULES[rule].severity,
        message=message,
        path=labels[0].span.path if labels else path,
        labels=labels,
        why=_sentences(why),
        help=_sentences(help),
        fixes=tuple(fixes),
    )


def _sentences(text: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, [text] if isinstance(text, str) else text))


class FairspecError(Exception):
    """fairspec could not do what was asked; `diagnostics` says why."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        lines = []
        for diagnostic in self.diagnostics:
            place = ":".join(str(part) for part in (diagnostic.path, diagnostic.line, diagnostic.column) if part)
            lines.append(f"{place}{': ' if place else ''}{diagnostic.message} [{diagnostic.rule}]")
            lines += [f"  why: {text}" for text in diagnostic.why]
            lines += [f"  help: {text}" for text in diagnostic.help]
        return "\n".join(lines)


class SpecError(FairspecError):
    """The spec is invalid."""


class DataError(FairspecError):
    """The data cannot be read, or does not conform to the spec."""


def cannot_read(path: str, failure: OSError | ValueError, imported_at: Span | None = None) -> Diagnostic:
    if isinstance(failure, UnicodeDecodeError):
        cause = "it is not UTF-8 text; save it as UTF-8"
    else:
        cause = (getattr(failure, "strerror", None) or str(failure)).lower()
    return diagnose("import" if imported_at else "unreadable", f"cannot read `{path}`: {cause}", imported_at, path=path)

"""Results of `check` and `eval` in the one shape that every CI format reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairspec.diagnostics import Diagnostic, FairspecError, Label, Span
from fairspec.diagnostics.rules import RULES
from fairspec.language.loading import POLICY_PREFIX
from fairspec.model.spec import Spec
from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.terminal import REPORT_ONLY, Style, plain

if TYPE_CHECKING:
    from fairspec.checker.report import FileReport
    from fairspec.evaluator.report import EvalReport

"""What a reader sees in place of `pass` when the spec requires nothing."""
_FOR_VERDICT = {"fail": RULES["unmet"], "inconclusive": RULES["inconclusive"], "skipped": RULES["skipped"]}


class Statement(NamedTuple):
    """A line of a spec with a verdict of its own: `pass`, `fail`, `inconclusive` or `skipped`."""

    verdict: str
    text: str
    detail: str
    span: Span


class Outcome(NamedTuple):
    """One spec, or one dataset against a spec. `text` is the report for a terminal, without colour."""

    spec: str
    data: str | None
    verdict: str
    exit_code: int
    text: str
    diagnostics: Sequence[Diagnostic]
    statements: Sequence[Statement] = ()
    ledger: Sequence[str] = ()
    """Lines that say whom a dataset's verdict is about."""

    @property
    def subject(self) -> str:
        return plain(f"{self.data} against {self.spec}" if self.data else self.spec)

    def findings(self) -> list[Diagnostic]:
        """All that deserves a mark. At least one is an error unless the exit code is 0."""
        return [*(_finding(each) for each in self.statements if each.verdict != "pass"), *self.diagnostics]

    def place_of(self, finding: Diagnostic) -> Span | None:
        """`None` stands for the spec as a whole, since a reviewer cannot open a shipped policy or the data."""
        return next((label.span for label in finding.labels if is_users_file(label.span)), None)

    def message_of(self, finding: Diagnostic) -> str:
        """A finding in lines of words, for where its source cannot be marked."""
        place = self.place_of(finding)
        lines = [finding.message]
        if self.data or (place and place.path != self.spec):
            lines[0] += f" ({self.subject})"
        for label in finding.labels:
            if label.span != place:
                where = f"{label.span.path}:{label.span.line}"
                lines.append(f"{where}: {label.text or label.span.source_line.strip()}")
            elif label.text:
                lines.append(label.text)
        lines += [*(f"why: {text}" for text in finding.why), *(f"help: {text}" for text in finding.help)]
        return "\n".join(map(plain, lines))


class Run(NamedTuple):
    """One command's results. Paths are written relative to `root`."""

    version: str
    command: str
    outcomes: Sequence[Outcome]
    exit_code: int
    root: Path

    def path(self, path: str) -> Path:
        """Absolute only for a file outside the root."""
        file = Path(path).absolute()
        file = file.parent.resolve() / file.name
        return file.relative_to(self.root) if file.is_relative_to(self.root) else file


def is_users_file(span: Span) -> bool:
    return not span.path.startswith(POLICY_PREFIX)


def not_run(spec: str, data: str | None, failure: FairspecError) -> Outcome:
    return Outcome(spec, data, "not run", 2, render_diagnostics(failure.diagnostics, Style()), failure.diagnostics)


def checked(report: "FileReport", strict: bool) -> Outcome:
    from fairspec.report.checking import render_check

    code = report.exit_code(strict)
    if code == 2:
        return not_run(report.path, None, FairspecError(*report.diagnostics))
    diagnostics = [
        each.model_copy(update={"severity": "error"}) if strict and each.severity == "warning" else each
        for each in report.diagnostics
    ]
    if report.unfinished:
        message = f"not settled: {'; '.join(report.unfinished)}"
        diagnostics.append(Diagnostic(rule="undecided", severity="error" if strict else "note", message=message))
    verdict: str = report.verdict
    if code != report.exit_code():
        verdict += ", but fails --strict"
    elif verdict == "degenerate" and not code:
        verdict += ", waived"
    skipped = [Statement("skipped", each.text, each.reason, _line(each.path, each.line)) for each in report.skipped]
    return Outcome(report.path, None, verdict, code, render_check(report, Style(), False), diagnostics, skipped)


def evaluated(report: "EvalReport", spec: Spec, exit_code: int) -> Outcome:
    from fairspec.report.evaluation import finding_lines, render_evaluation
    from fairspec.report.ledger import ledger_lines

    statements = []
    for requirement, result in zip(spec.requirements, report.requirements, strict=True):
        details = (" ".join(line.split()) for line in finding_lines(result, Style()))
        text = " ".join(result.text.split()) + (f" as {result.name}" if result.name else "")
        statements.append(Statement(result.verdict, text, "; ".join(details), requirement.span))
    judged = {(result.path, result.line): result.verdict for result in report.requirements}
    for each in report.skipped:
        own = judged.get((each.path, each.line))
        if own is None or (each.blocking and own == "pass"):
            text, verdict = each.text.partition("{")[0].strip(), "inconclusive" if each.blocking else "skipped"
            statements.append(Statement(verdict, text, each.reason, _line(each.path, each.line)))
    text = render_evaluation(report, Style())
    verdict = REPORT_ONLY if report.is_report_only else report.verdict
    ledger = list(map(plain, ledger_lines(report.ledger, report.spec)))
    return Outcome(report.spec, report.data, verdict, exit_code, text, report.diagnostics, statements, ledger)


def _line(path: str, line: int) -> Span:
    """An empty span, which stands for its whole line."""
    return Span(path, line, 1, line, 1, "")


def _finding(statement: Statement) -> Diagnostic:
    rule = _FOR_VERDICT[statement.verdict]
    message = f"`{statement.text}` is {rule.name}"
    labels = (Label(statement.span, statement.detail, primary=True),)
    return Diagnostic(rule=rule.name, severity=rule.severity, message=message, path=statement.span.path, labels=labels)

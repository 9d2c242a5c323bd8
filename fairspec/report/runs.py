"""Results of `check` and `eval` in the one shape that every CI format reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fairspec.diagnostics import Diagnostic, FairspecError, Label, Span
from fairspec.diagnostics.rules import RULES
from fairspec.language.loading import POLICY_PREFIX
from fairspec.model.spec import Spec
from fairspec.report.document import TONES, Badge, Diagnostics, Document, Table, Text, code
from fairspec.report.terminal import Style, plain
from fairspec.report.text import as_one_line, as_text
from fairspec.report.wording import REPORT_ONLY, TERSE

if TYPE_CHECKING:
    from fairspec.checker.report import FileReport
    from fairspec.evaluator.report import EvalReport

_HEADLINES = {0: "passed", 1: "failed", 2: "could not run", 3: "undecided"}
_FOR_VERDICT = {"fail": RULES["unmet"], "inconclusive": RULES["inconclusive"], "skipped": RULES["skipped"]}


class JudgedLine(NamedTuple):
    """A line of a spec with a verdict of its own: `pass`, `fail`, `inconclusive` or `skipped`."""

    verdict: str
    text: str
    detail: str
    span: Span


class Judgement(NamedTuple):
    """One spec, or one dataset against a spec."""

    spec: str
    data: str | None
    verdict: str
    exit_code: int
    document: Document
    diagnostics: Sequence[Diagnostic]
    statements: Sequence[JudgedLine] = ()
    ledger: Sequence[str] = ()
    """Lines that say whom a dataset's verdict is about."""

    @property
    def subject(self) -> str:
        return plain(f"{self.data} against {self.spec}" if self.data else self.spec)

    @property
    def text(self) -> str:
        return as_text(self.document, Style())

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
    judgements: Sequence[Judgement]
    exit_code: int
    root: Path

    @property
    def headline(self) -> str:
        is_report_only = {each.verdict for each in self.judgements} == {REPORT_ONLY}
        return f"fairspec {self.command}: {REPORT_ONLY if is_report_only else _HEADLINES[self.exit_code]}"

    def documents(self) -> list[Document]:
        """Several judgements open with a table of verdicts, and that is all that is said of one with no findings."""
        rows, documents = [], []
        for each in self.judgements:
            verdict = Badge(TONES[each.exit_code], each.verdict)
            subject: Text = [code(each.data), " against ", code(each.spec)] if each.data else code(each.spec)
            rows.append([verdict, subject])
            if len(self.judgements) == 1 or each.statements or each.diagnostics:
                documents.append(each.document._replace(headline=[verdict, ": ", subject]))
        if len(self.judgements) == 1:
            return documents
        return [Document("", None, body=[Table(["Verdict", "Of"], rows)]), *documents]

    def path(self, path: str) -> Path:
        """Absolute only for a file outside the root."""
        file = Path(path).absolute()
        file = file.parent.resolve() / file.name
        return file.relative_to(self.root) if file.is_relative_to(self.root) else file


def is_users_file(span: Span) -> bool:
    return not span.path.startswith(POLICY_PREFIX)


def not_run(spec: str, data: str | None, failure: FairspecError) -> Judgement:
    document = Document(data or spec, None, body=[Diagnostics(failure.diagnostics)])
    return Judgement(spec, data, "not run", 2, document, failure.diagnostics)


def checked(report: "FileReport", strict: bool) -> Judgement:
    from fairspec.report.checking import check_document, not_settled

    exit_code = report.exit_code(strict)
    if exit_code == 2:
        return not_run(report.path, None, FairspecError(*report.diagnostics))
    diagnostics = [
        each.model_copy(update={"severity": "error"}) if strict and each.severity == "warning" else each
        for each in report.diagnostics
    ]
    if report.unfinished:
        message = not_settled(report)
        diagnostics.append(Diagnostic(rule="undecided", severity="error" if strict else "note", message=message))
    verdict: str = report.verdict
    if exit_code != report.exit_code():
        verdict += ", but fails --strict"
    elif verdict == "degenerate" and not exit_code:
        verdict += ", waived"
    skipped = [JudgedLine("skipped", each.text, each.reason, _line(each.path, each.line)) for each in report.skipped]
    document = check_document(report, with_witness=False)
    return Judgement(report.path, None, verdict, exit_code, document, diagnostics, skipped)


def evaluated(report: "EvalReport", spec: Spec, exit_code: int) -> Judgement:
    from fairspec.report.evaluation import evaluation_document, untested, verdict_of
    from fairspec.report.ledger import ledger_lines
    from fairspec.report.requirements import findings, statement_of

    statements = [
        JudgedLine(result.verdict, statement_of(result), as_one_line(findings(result, TERSE)), line[0].span)
        for line, result in zip(spec.lines(spec.requirements), report.requirements, strict=True)
    ]
    for each in untested(report):
        verdict = "inconclusive" if each.blocking else "skipped"
        statements.append(JudgedLine(verdict, each.text, each.reason, _line(each.path, each.line)))
    document = evaluation_document(report)
    ledger = list(map(plain, ledger_lines(report.ledger, report.spec)))
    return Judgement(
        report.spec, report.data, verdict_of(report), exit_code, document, report.diagnostics, statements, ledger
    )


def _line(path: str, line: int) -> Span:
    """An empty span, which stands for its whole line."""
    return Span(path, line, 1, line, 1, "")


def _finding(statement: JudgedLine) -> Diagnostic:
    rule = _FOR_VERDICT[statement.verdict]
    message = f"`{statement.text}` is {rule.name}"
    labels = (Label(statement.span, statement.detail, primary=True),)
    return Diagnostic(rule=rule.name, severity=rule.severity, message=message, path=statement.span.path, labels=labels)

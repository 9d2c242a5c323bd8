"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from fairspec.diagnostics import Diagnostic
from fairspec.report.outcomes import Outcome, Run
from fairspec.report.terminal import plain

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run) -> str:
    lines = []
    for outcome in run.outcomes:
        lines += [_annotation(run, outcome, finding) for finding in outcome.findings()]
        # The runner also obeys `##[command]`, anywhere in a line that is not a command already.
        summary = [f"{outcome.verdict}: {outcome.subject}", *(f"- {line}" for line in outcome.ledger)]
        lines += [line.replace("##[", "## [") for line in summary]
    return "\n".join(lines)


def _annotation(run: Run, outcome: Outcome, finding: Diagnostic) -> str:
    span = outcome.place_of(finding)
    file = plain(run.path(span.path if span else outcome.spec).as_posix())
    properties: dict[str, object] = {"title": f"fairspec ({finding.rule})", "file": file}
    if span:
        properties |= {"line": span.line, "endLine": span.end_line}
        # GitHub takes columns only within one line, and includes the last.
        if span.line == span.end_line and span.column < span.end_column:
            properties |= {"col": span.column, "endColumn": span.end_column - 1}
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    # The log shows the message alone, so it repeats the place.
    message = f"{file}{f':{span.line}' if span else ''}: {outcome.message_of(finding)}"
    return f"::{_LEVELS[finding.severity]} {listed}::{message.translate(_IN_MESSAGE)}"

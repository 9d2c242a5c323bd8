"""Workflow commands, which GitHub Actions shows as annotations on a pull request."""

from fairspec.diagnostics import Diagnostic
from fairspec.report.runs import Judgement, Run
from fairspec.report.terminal import plain

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(run: Run) -> str:
    lines = []
    for judgement in run.judgements:
        lines += [_annotation(run, judgement, finding) for finding in judgement.findings()]
        # The runner also obeys `##[command]`, anywhere in a line that is not a command already.
        summary = [f"{judgement.verdict}: {judgement.subject}", *(f"- {line}" for line in judgement.ledger)]
        lines += [line.replace("##[", "## [") for line in summary]
    return "\n".join(lines)


def _annotation(run: Run, judgement: Judgement, finding: Diagnostic) -> str:
    span = judgement.place_of(finding)
    file = plain(run.path(span.path if span else judgement.spec).as_posix())
    properties: dict[str, object] = {"title": f"fairspec ({finding.rule})", "file": file}
    if span:
        properties |= {"line": span.line, "endLine": span.end_line}
        # GitHub takes columns only within one line, and includes the last.
        if span.line == span.end_line and span.column < span.end_column:
            properties |= {"col": span.column, "endColumn": span.end_column - 1}
    listed = ",".join(f"{name}={str(value).translate(_IN_PROPERTY)}" for name, value in properties.items())
    # The log shows the message alone, so it repeats the place.
    message = f"{file}{f':{span.line}' if span else ''}: {judgement.message_of(finding)}"
    return f"::{_LEVELS[finding.severity]} {listed}::{message.translate(_IN_MESSAGE)}"

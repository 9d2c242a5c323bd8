"""SARIF 2.1.0, for code scanning services."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from fairspec.diagnostics import Diagnostic, Fix, Span
from fairspec.diagnostics.rules import RULES, Rule
from fairspec.report.markdown import block
from fairspec.report.runs import Judgement, Run, is_users_file
from fairspec.report.terminal import plain

Json = dict[str, Any]

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(run: Run) -> str:
    findings = [(judgement, finding) for judgement in run.judgements for finding in judgement.findings()]
    rules = sorted({finding.rule for _, finding in findings})
    driver = {"name": "fairspec", "version": run.version, "rules": [_rule(RULES[name]) for name in rules]}
    results = [
        _result(run, judgement, finding) | {"ruleIndex": rules.index(finding.rule)} for judgement, finding in findings
    ]
    entry: Json = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": run.exit_code != 2, "exitCode": run.exit_code}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    if ledgers := {judgement.subject: list(judgement.ledger) for judgement in run.judgements if judgement.ledger}:
        entry["properties"] = {"ledgers": ledgers}
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [entry]}, indent=2)


def _rule(rule: Rule) -> Json:
    paragraphs = [rule.summary, rule.explanation]
    for title, spec in (("This spec draws the finding:", rule.bad), ("This one does not:", rule.good)):
        paragraphs += [title, "\n".join(block(spec))] if spec else []
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.explanation},
        "help": {"text": f"{rule.summary} {rule.explanation}", "markdown": "\n\n".join(paragraphs)},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(run: Run, judgement: Judgement, finding: Diagnostic) -> Json:
    place = judgement.place_of(finding)
    result = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(judgement.message_of(finding)),
        "locations": [_location(run, place.path if place else judgement.spec, place)],
    }
    if related := list(_related(run, finding, place)):
        result["relatedLocations"] = related
    # SARIF's fixes are alternatives, so the edits that share a title go together.
    repairs = _grouped(finding.fixes, lambda fix: fix.title).values()
    if fixes := [_fix(run, edits) for edits in repairs if all(is_users_file(edit.span) for edit in edits)]:
        result["fixes"] = fixes
    return result


def _related(run: Run, finding: Diagnostic, place: Span | None) -> Iterator[Json]:
    for number, label in enumerate(finding.labels):
        if label.span != place and is_users_file(label.span):
            words = _message(plain(label.text or label.span.source_line.strip()))
            yield {"id": number, **_location(run, label.span.path, label.span), "message": words}


def _fix(run: Run, edits: list[Fix]) -> Json:
    is_safe = all(edit.safe for edit in edits)
    changes = [
        {"artifactLocation": _artifact(run, path), "replacements": [_replacement(edit) for edit in in_file]}
        for path, in_file in _grouped(edits, lambda edit: edit.span.path).items()
    ]
    title = plain(edits[0].title) + ("" if is_safe else " (changes what the spec demands)")
    return {"description": _message(title), "artifactChanges": changes, "properties": {"safe": is_safe}}


def _replacement(edit: Fix) -> Json:
    return {"deletedRegion": _region(edit.span), "insertedContent": {"text": edit.replacement}}


def _grouped(edits: Iterable[Fix], key: Callable[[Fix], str]) -> dict[str, list[Fix]]:
    groups: dict[str, list[Fix]] = {}
    for edit in dict.fromkeys(edits):
        groups.setdefault(key(edit), []).append(edit)
    return groups


def _location(run: Run, path: str, span: Span | None) -> Json:
    """GitHub shows no result that lacks a line, so a whole file is marked at its first."""
    region = _region(span) if span and span.source_line else {"startLine": span.line if span else 1}
    return {"physicalLocation": {"artifactLocation": _artifact(run, path), "region": region}}


def _artifact(run: Run, path: str) -> Json:
    file = run.path(path)
    if file.is_absolute():
        return {"uri": file.as_uri()}
    return {"uri": quote(os.fsencode(file.as_posix())), "uriBaseId": "%SRCROOT%"}


def _region(span: Span) -> Json:
    return {"startLine": span.line, "startColumn": span.column, "endLine": span.end_line, "endColumn": span.end_column}


def _message(text: str) -> Json:
    """Braces would make a placeholder, and `[words](target)` a link (sections 3.11.5 and 3.11.6 of the standard)."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}

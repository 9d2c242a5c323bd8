"""`messages.txt` shows mistakes above their errors. To add one, write its input and run `make docs`."""

import os
import re
from pathlib import Path

import pytest

from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.terminal import Style

SNAPSHOT = Path(__file__).with_name("messages.txt")
INPUTS = re.findall(r"^=== input\n(.*?)^=== errors\n", SNAPSHOT.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
DECLARATIONS = "protected sex { F, M }\noutcome repaid\ndecision approved favorable\n"
"""These follow each input."""


def mended(text, fix):
    lines, span = text.split("\n"), fix.span
    lines[span.line - 1 : span.end_line] = [
        lines[span.line - 1][: span.column - 1] + fix.replacement + lines[span.end_line - 1][span.end_column - 1 :]
    ]
    return "\n".join(lines)


def test_errors_read_as_in_the_snapshot(errors_in):
    errors = [errors_in(text + DECLARATIONS) for text in INPUTS]
    assert [text for text, found in zip(INPUTS, errors, strict=True) if not found] == []
    real = "\n".join(
        f"=== input\n{text}=== errors\n{render_diagnostics(found, Style())}\n"
        for text, found in zip(INPUTS, errors, strict=True)
    )
    if os.environ.get("FAIRSPEC_REFRESH"):
        SNAPSHOT.write_text(real, encoding="utf-8")
    assert SNAPSHOT.read_text(encoding="utf-8") == real, "run `make docs`, and read the diff"


def test_every_safe_fix_mends_what_it_points_at(errors_in):
    applied = 0
    for text in (each + DECLARATIONS for each in INPUTS):
        for error in errors_in(text):
            for fix in (fix for fix in error.fixes if fix.safe):
                # A later slip on the line may surface, but nothing in or beside the new text.
                end = fix.span.column + len(fix.replacement)
                left = errors_in(mended(text, fix))
                assert [each.message for each in left if each.line == error.line and each.column <= end] == [], text
                applied += 1
    assert applied >= 20


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("require fpr =< 0.1", "require fpr <= 0.1"),
        ("where a&&b", "where a and b"),
        ("where !a", "where not a"),
        ("spec 'it's fair'", 'spec "it\'s fair"'),
        ("require sufficiency within .05", "require sufficiency within 0.05"),
    ],
)
def test_fix_writes_what_was_meant(errors_in, typed, meant):
    (error,) = errors_in(typed)
    assert mended(typed, error.fixes[0]) == meant


@pytest.mark.parametrize(
    "text", ["where income > 1,000", "require sufficiency ratio 1.25", "score s in 1...10", "where x == missing"]
)
def test_ambiguous_slip_has_no_safe_fix(errors_in, text):
    (error,) = errors_in(f"{text}\n{DECLARATIONS}")
    assert not any(fix.safe for fix in error.fixes)


def test_source_cannot_drive_the_terminal(errors_in):
    rendered = render_diagnostics(errors_in("require \x1b[2Jfair \u202e"), Style())
    assert "\\x1b" in rendered
    assert not {"\x1b", "\u202e"} & set(rendered)

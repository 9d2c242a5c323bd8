"""`fairspec explain`, and the reference pages that share its text."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from fairspec.catalog.criteria import CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.cli import command
from fairspec.diagnostics.rules import RULES
from fairspec.report.reference import STATEMENTS, entry, pages

ROOT = Path(__file__).parents[2]


def explain(*arguments):
    return CliRunner().invoke(command, ["explain", *arguments])


@pytest.mark.parametrize("name", pages())
def test_reference_page_is_fresh(name):
    path = ROOT / "docs/reference" / name
    if os.environ.get("FAIRSPEC_REFRESH"):
        path.write_text(pages()[name], encoding="utf-8")
    assert path.read_text(encoding="utf-8") == pages()[name], "run `make docs`"


def test_no_entry_hides_another():
    names = [*CRITERIA, *METRICS, *RULES]
    assert len(names) == len(set(names))
    assert entry("no_such_name") is None


def test_every_listed_name_is_explained():
    lines = explain("--format", "markdown").stdout.splitlines()
    listed = {name for line in lines if line and not line.startswith("#") for name in line.split(", ")}
    assert listed >= {*CRITERIA, *METRICS, *RULES, "fairspec:lending", "min_group", "wae", "inconclusive"}
    for name in listed:
        result = explain(name)
        assert result.exit_code == 0 and result.stdout.startswith(name), name
        assert "```" not in result.stdout and "**" not in result.stdout


def test_every_statement_of_the_full_example_is_explained():
    lines = (ROOT / "tests/language/everything.fair").read_text(encoding="utf-8").splitlines()
    assert {line.split()[0] for line in lines if line[:1].isalpha()} <= STATEMENTS.keys()


def test_markdown_is_the_text_of_the_page():
    assert explain("fpr", "--format", "markdown").stdout in pages()["metrics.md"]


def test_only_a_waivable_rule_offers_a_waiver():
    assert "allow narrow because" in entry("narrow")
    assert "allow" not in entry("unsatisfiable")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("recall", "tpr"),
        ("Disparate Impact", "four_fifths"),
        ("four-fifths", "four_fifths"),
        ("equalised_odds", "equalized_odds"),
        ("missing_worldview", "missing-worldview"),
        ("ll144", "fairspec:nyc_ll144"),
        ("fairspec:lendng", "fairspec:lending"),
    ],
)
def test_near_miss_is_pointed_to_its_name(typed, meant):
    result = explain(typed)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"did you mean `{meant}`?" in result.stderr


def test_no_heavy_library_is_loaded():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "fairspec", "explain", "degenerate"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "click" in loaded
    assert loaded.isdisjoint({"z3", "sympy", "pandas", "duckdb", "networkx"})

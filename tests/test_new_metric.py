"""A metric is one entry in the catalogue: with that entry alone, every part of the product knows it."""

import json
import subprocess
import sys

import pytest
from scipy.stats import binomtest

# The entry is added before anything else is imported, as if it stood in the file.
ENTRY = """
from fairspec.catalog.metrics import FN, FP, METRICS, TP, Metric
METRICS["threat_score"] = Metric(
    "threat_score", TP / (TP + FP + FN), "tp / (tp + fp + fn)", "Hits among hits and errors.", other_names=("jaccard",)
)
"""
COMMAND = "from fairspec.cli import main; main()"
HOVER = """
from lsprotocol.types import Position
from pygls.workspace import PositionCodec
from fairspec.lsp.navigation import hover
from fairspec.lsp.documents import Buffer, Sources
sources = Sources(Buffer("untitled:a", "report threat_score", 1), [], PositionCodec())
print(hover(sources, Position(0, 9)).contents.value)
"""
HEADER = "protected g\noutcome y\ndecision d\nbase_rates g { a: 0.5, b: 0.3 }\n"


@pytest.fixture
def run(tmp_path):
    def run(*arguments, program=COMMAND, **specs):
        for name, requirements in specs.items():
            (tmp_path / f"{name}.fair").write_text(HEADER + requirements)
        command = [sys.executable, "-c", ENTRY + program, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        return done.stdout + done.stderr

    return run


def test_check_knows_that_it_never_exceeds_the_true_positive_rate(run):
    specs = {
        name: f"require threat_score >= 0.6\nrequire tpr <= {most}" for name, most in (("wide", 0.7), ("tight", 0.5))
    }
    files = json.loads(run("check", "wide.fair", "tight.fair", "--format", "json", **specs))["files"]
    assert {each["path"]: each["verdict"] for each in files} == {
        "wide.fair": "satisfiable",
        "tight.fair": "unsatisfiable",
    }


def test_eval_measures_it_with_the_exact_interval_of_a_proportion(run, tmp_path):
    rows = ["a,1,1"] * 30 + ["a,0,1"] * 12 + ["b,1,0"] * 8 + ["b,0,0"] * 50
    (tmp_path / "data.csv").write_text("\n".join(["g,y,d", *rows]))
    report = json.loads(run("eval", "a.fair", "data.csv", "--format", "json", a="require threat_score >= 0.7"))
    [result] = report["requirements"]
    assert (result["verdict"], result["value"]) == ("fail", 0.6)
    assert (result["low"], result["high"]) == pytest.approx(binomtest(30, 50).proportion_ci(), abs=1e-4)


def test_diff_tells_a_looser_limit_from_a_stricter_one(run):
    specs = {"old": "require threat_score >= 0.6", "new": "require threat_score >= 0.5"}
    assert json.loads(run("diff", "old.fair", "new.fair", "--format", "json", **specs))["verdict"] == "weaker"
    assert json.loads(run("diff", "new.fair", "old.fair", "--format", "json"))["verdict"] == "stricter"


def test_tradeoff_maximises_it(run):
    options = "--maximize", "threat_score", "--at", "0,0.2", "--format", "json"
    spec = "shares g { a: 0.5, b: 0.5 }\nrequire demographic_parity"
    report = json.loads(run("tradeoff", "a.fair", *options, a=spec))
    # At parity it is best to select half of each group: all 0.4 of the positives, and 0.1 more.
    assert [each["objective"] for each in report["frontier"]] == pytest.approx([0.8, 1], abs=1e-4)


def test_explain_and_hover_describe_it(run):
    for text in (run("explain", "threat_score"), run(program=HOVER)):
        assert "Hits among hits and errors." in text and "tp / (tp + fp + fn)" in text


def test_its_other_name_leads_to_it(run):
    assert "`threat_score`" in run("check", "a.fair", a="require jaccard >= 0.5")

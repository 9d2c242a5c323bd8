import json

import pandas as pd
import pytest

from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse
from fairspec.report.evaluation import render_evaluation
from fairspec.report.terminal import Style

HEAD = "protected g\ndecision d favorable\nweight w\n"
EVEN = [("a", 1, 1), ("a", 0, 1), ("b", 1, 1), ("b", 0, 1)]


def run(text, rows, columns="g d w"):
    return evaluate(parse(text), pd.DataFrame(rows, columns=columns.split()))


@pytest.mark.parametrize(("selected", "verdict"), [(0.2, "pass"), (0.199999999999, "fail")])
def test_exactly_four_fifths_passes(selected, verdict):
    rows = [("a", 1, selected), ("a", 0, 0.1), ("b", 1, 0.5), ("b", 0, 0.1)]
    assert run(HEAD + "require four_fifths", rows).verdict == verdict


@pytest.mark.parametrize(("least", "verdict"), [("", "fail"), ("min_group 2", "pass"), ("min_group 21%", "pass")])
def test_min_group(least, verdict):
    report = run(f"{HEAD}require four_fifths\n{least}", [*EVEN, ("c", 0, 1)])
    assert (report.verdict, report.groups[-1].judged) == (verdict, not least)


def test_a_near_miss_is_not_shown_as_its_limit():
    report = run(HEAD + "require four_fifths", [("a", 1, 1), ("b", 1, 79999), ("b", 0, 20001)])
    assert "ratio 0.79999 [" in render_evaluation(report, Style())


def test_min_group_counts_rows_under_survey_weights():
    text = "protected g\ndecision d\nweight w sampling\nmin_group 2\nrequire demographic_parity"
    assert run(text, [*EVEN, ("c", 0, 0.1), ("c", 0, 0.1)]).verdict == "fail"


def test_an_undefined_pick_is_named():
    (result,) = run(HEAD + "require selection_rate[g = z] <= 1", EVEN).requirements
    assert (result.verdict, result.reason) == ("inconclusive", "selection_rate is undefined for g = z")


def test_given_judges_inside_each_stratum():
    rows = [("a", 1, 1, "x"), ("b", 0, 1, "x"), ("a", 0, 1, "y"), ("b", 1, 1, "y")]
    report = run(HEAD + "require demographic_parity\nrequire demographic_parity given k", rows, "g d w k")
    assert [(each.verdict, each.value) for each in report.requirements] == [("pass", 0), ("fail", 1)]


def test_reference_and_picks_match_any_spelling():
    text = "protected g reference B\ndecision d\nweight w\nrequire selection_rate[g = B] == 0.5\nreport selection_rate"
    report = run(text, [*EVEN, ("c", 1, 1)])
    ratios = {entry.group["g"]: entry.metrics["selection_rate"].ratio for entry in report.groups[1:]}
    assert (report.verdict, ratios) == ("pass", {"a": 1, "B": 1, "c": 2})


@pytest.mark.parametrize(
    ("more", "verdict", "shown"),
    [("", "inconclusive", True), ("min_group 1", "pass", True), ("where g in { a, b }", "pass", False)],
)
def test_a_listed_group_with_no_rows(more, verdict, shown):
    report = run(HEAD.replace("g\n", "g { a, b, c, rest = * }\n", 1) + f"require demographic_parity\n{more}", EVEN)
    assert report.verdict == verdict
    assert [entry.group for entry in report.groups if not entry.n] == [{"g": "c"}] * shown
    assert [each.rule for each in report.diagnostics if each.rule != "noisy"] == ["empty-group"] * shown


def test_what_needs_a_model_never_passes_without_one():
    report = run(f"{HEAD}score s = w\nrequire demographic_parity\nrequire prediction_sensitivity within 1", EVEN)
    assert (report.verdict, [each.verdict for each in report.requirements]) == (
        "inconclusive",
        ["pass", "inconclusive"],
    )


def test_outcomes_known_only_for_the_selected():
    rows = [("a", 1, 1, 1), ("a", 0, 1, None), ("b", 1, 1, 1), ("b", 0, 1, None), (None, 1, 1, 0)]
    report = run(HEAD + "outcome y\nrequire equal_opportunity\nrequire predictive_parity", rows, "g d w y")
    assert report.requirements[1].coverage == pytest.approx(2 / 3)
    report = run(
        HEAD + "outcome y\nmin_coverage 60%\nrequire equal_opportunity\nrequire predictive_parity", rows, "g d w y"
    )
    assert [each.verdict for each in report.requirements] == ["inconclusive", "pass"]
    left_out = [(each.column, each.group.get("g"), each.rows) for each in report.left_out]
    assert left_out == [("g", None, 1), ("y", None, 2), ("y", "a", 1), ("y", "b", 1)]
    assert "left out: 2 people with no `y`" in render_evaluation(report, Style())


def test_witness_weights_are_used_and_mentioned():
    report = run("protected g\ndecision d", [("a", 1, str(10**29 + 1)), ("a", 0, "1")], "g d fairspec_weight")
    row = report.rows_for_frame()[1]
    assert (row["g"], row["n"], row["judged"], row["selection_rate"]) == ("a", 10**29 + 2, True, 1)
    assert [each.rule for each in report.diagnostics] == ["witness-weight"]


def test_text_leads_with_the_verdict_and_keeps_data_inert():
    text = render_evaluation(run(HEAD + "require four_fifths", [*EVEN[:2], ("\x1b[2Jz", 1, 1)]), Style())
    assert text.startswith("fail")
    assert "favorable_rate ratio 0.5000 [" in text
    assert "\x1b" not in text


def test_command_judges_each_file(tmp_path, fairspec_command):
    spec, even, skewed = tmp_path / "spec.fair", tmp_path / "even.csv", tmp_path / "skewed.csv"
    spec.write_text("protected g\ndecision d\nrequire demographic_parity")
    even.write_text("g,d\na,1\nb,1\na,0\nb,0\n")
    skewed.write_text("g,d\na,1\nb,0\n")
    assert fairspec_command("eval", spec, even).exit_code == 0
    assert fairspec_command("eval", spec, even, skewed).exit_code == 1
    done = fairspec_command("eval", spec, even, tmp_path / "absent.csv", skewed, "--format", "json")
    assert [json.loads(line)["verdict"] for line in done.stdout.splitlines()] == ["pass", "fail"]
    assert (done.exit_code, "no such file" in done.stderr) == (2, True)

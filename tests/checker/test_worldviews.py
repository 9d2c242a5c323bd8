"""Each worldview rule, with figures worked out by hand for base rates of 0.5 and 0.3."""

import pytest

import fairspec
from fairspec.diagnostics.rules.checking import ABOUT_WORLDVIEWS

OPEN = "protected g { A, B }\noutcome y\ndecision d favorable\n"
RATES = OPEN + "base_rates g { A: 0.5, B: 0.3 }\n"
NAMES = {rule.name for rule in ABOUT_WORLDVIEWS}


def review(text):
    report = fairspec.check(fairspec.parse(text))
    assert (report.verdict, report.unfinished) == ("satisfiable", ())
    return [each for each in report.diagnostics if each.rule in NAMES], str(report)


def rules_of(text):
    return sorted(each.rule for each in review(text)[0])


@pytest.mark.parametrize("rule", [rule for rule in ABOUT_WORLDVIEWS if rule.bad], ids=lambda rule: rule.name)
def test_rule_fires_and_stays_quiet(rule):
    assert rule.name in rules_of(rule.bad)
    assert rule.name not in rules_of(rule.good)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        # The groups meet half way, or the smaller one moves the whole 20 points.
        ("require demographic_parity", "10.0% of the decisions in some group"),
        ("require demographic_parity\nshares g { A: 25%, B: 75% }", "5.0% of all decisions"),
        ("require demographic_parity within 0.1", "5.0% of the decisions in some group"),
        # 0.3 + e = 0.8 * (0.5 - e), so e = 1/18.
        ("require four_fifths", "5.6% of the decisions in some group"),
        ("metric picked = (tp + fp) / n\nrequire parity(picked)", "10.0% of the decisions in some group"),
    ],
)
def test_least_error_forced(lines, words):
    assert f"would get {words} wrong" in review(RATES + "worldview wysiwyg\n" + lines)[1]


@pytest.mark.parametrize(
    ("worldview", "requirement", "rules", "words"),
    [
        # With tpr = 0, A may have fpr = 0 and B fpr = 1, which selects the 70% of B who lack the outcome.
        ("wysiwyg", "equal_opportunity", ["amplification"], "differ by 20 points, and ... up to 70 points"),
        ("wysiwyg", "equalized_odds within 0.1", [], ""),
        ("wysiwyg", "demographic_parity within 0.2", [], ""),
        # The gap is (0.5 - 0.3) * (tpr - fpr).
        ("structural_bias", "equalized_odds", ["worldview-mismatch"], "up to 20 points"),
        # A: 0.5 * 1 + 0.5 * 0.1. B: 0.3 * 0.9.
        ("structural_bias", "equalized_odds within 0.1", ["worldview-mismatch"], "up to 28 points"),
        ("structural_bias", "individual_fairness(x) distance 1 within 0.1", ["worldview-mismatch"], "distances"),
        ("structural_bias", "accuracy >= 0.7", [], ""),
        ("structural_bias + wae", "demographic_parity within 0.01", ["widest-gap"], "is 1 point\n"),
        ("structural_bias + wae", "four_fifths", ["widest-gap"], "is 20 points"),
        ("structural_bias + wae", "equalized_odds", ["amplification", "worldview-mismatch"], "is 20 points"),
        ("structural_bias + wae", "demographic_parity given dept", ["amplification"], "is 100 points"),
    ],
)
def test_widest_gap_admitted(worldview, requirement, rules, words):
    found, shown = review(f"{RATES}worldview {worldview}\nrequire {requirement}")
    assert sorted(each.rule for each in found) == rules
    assert all(part in shown for part in words.split(" ... "))


@pytest.mark.parametrize(
    ("formula", "trusts"),
    [("(5 * fn + fp) / n", True), ("tpr - fpr", True), ("(tp + fp) / n", False), ("1 - (fn + tn) / n", False)],
)
def test_own_metric_is_classed_by_what_it_depends_on(formula, trusts):
    text = f"{RATES}worldview structural_bias\nmetric mine = {formula}\nrequire parity(mine) within 0.1"
    assert rules_of(text) == ["worldview-mismatch"] * trusts


def test_each_attribute_has_its_own_worldview():
    text = RATES + "protected h { C, D }\nworldview wysiwyg across g\nrequire equalized_odds across g\n"
    assert rules_of(text) == ["missing-worldview"] and "no worldview for `h`" in review(text)[1]
    text += "worldview structural_bias across h\n"
    assert rules_of(text + "require demographic_parity across h") == []
    (found,), _ = review(text + "require equalized_odds across h")
    assert (found.rule, found.line) == ("worldview-mismatch", 9)


def test_faithful_outcome_and_equal_groups_mean_equal_base_rates():
    text = "worldview wysiwyg + wae\nrequire equalized_odds\n"
    assert fairspec.check(fairspec.parse(RATES + text)).verdict == "invalid"
    assert rules_of(OPEN + text) == ["widest-gap"] and "is 0 points" in review(OPEN + text)[1]


def test_graph_closes_the_gap_for_an_attribute_that_no_line_uses():
    text = OPEN + "causal {\ng, x -> y\nx -> d\n}\nrequire accuracy >= 0.6\n"
    assert "is 0 points" in review(text + "worldview structural_bias + wae")[1]
    assert rules_of(text + "worldview wysiwyg") == []

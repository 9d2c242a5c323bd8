"""Whom a requirement compared, what is said of each of its metrics, and the doubts that go with a verdict."""

import pandas as pd
import pytest

import fairspec

HEAD = "protected g\ndecision d favorable\nweight n\n"


def evaluate(text, rows, columns="g d n"):
    return fairspec.evaluate(fairspec.parse(text), pd.DataFrame(rows, columns=columns.split()))


def even(*keys, size=100):
    return [(*key, d, size // 2) for key in keys for d in (0, 1)]


def rules(result):
    return [each.rule for each in result.diagnostics if each.rule != "noisy"]


@pytest.mark.parametrize(("unknown", "verdict"), [(50, "pass"), (51, "inconclusive")])
def test_the_limit_is_four_fifths(unknown, verdict):
    rows = [*even("a", "b"), (None, 0, unknown)]
    (found,) = evaluate(HEAD + "require four_fifths", rows).requirements
    assert (found.verdict, found.coverage) == (verdict, 200 / (200 + unknown))
    if found.reason:
        assert evaluate(f"{HEAD}require four_fifths\n{found.reason.split('`')[-2]}", rows).verdict == "pass"


def test_a_failure_stands_however_few_were_compared():
    assert evaluate(HEAD + "require four_fifths", [("a", 1, 5), ("b", 0, 5), (None, 0, 900)]).verdict == "fail"


def test_the_limit_holds_in_each_group():
    rows = [*even(("a", 1), ("b", 1), size=1000), *even(("c", 1), size=20), ("c", None, 0, 30)]
    (found,) = evaluate(HEAD + "where x > 0\nrequire four_fifths", rows, "g x d n").requirements
    assert (found.verdict, found.coverage) == ("inconclusive", 2020 / 2050)
    assert "40% of those with g = c" in found.reason
    assert evaluate(HEAD + "where x > 0\nmin_group 60\nrequire four_fifths", rows, "g x d n").verdict == "pass"
    assert evaluate(HEAD + "where x is not missing\nrequire four_fifths", rows, "g x d n").requirements[0].coverage == 1


def test_those_whom_a_metric_does_not_read_are_not_counted():
    rows = [*even(("a", 1), ("b", 1), ("a", 0), ("b", 0)), (None, 0, 0, 600)]
    text = HEAD + "outcome y\nrequire equal_opportunity\nrequire predictive_equality\nrequire predictive_parity"
    assert [each.coverage for each in evaluate(text, rows, "g y d n").requirements] == [1, 0.25, 1]


def test_a_row_with_no_score_is_left_out_of_only_the_figures_that_need_one():
    rows = [("a", 0.2, 1, 60), ("a", None, 0, 40), ("b", 0.4, 1, 50), ("b", 0.8, 0, 50)]
    result = evaluate(HEAD + "score s\nrequire four_fifths\nrequire parity(mean_score) within 1", rows, "g s d n")
    assert [(each.verdict, each.coverage) for each in result.requirements] == [("pass", 1), ("inconclusive", 0.8)]
    assert [each.metrics["mean_score"].value for each in result.groups] == pytest.approx([0.45, 0.2, 0.6])
    with pytest.raises(fairspec.DataError, match="where a decision is needed"):
        evaluate("protected g\nscore s\ndecision hired = s > 0.5\nweight n", rows, "g s d n")


def test_an_excused_group_that_misses_by_more_than_chance():
    text, large = HEAD + "min_group 2%\nrequire four_fifths", even("a", "b", size=5000)
    assert rules(evaluate(text, [*large, ("c", 0, 100)])) == ["excused-group"]
    assert rules(evaluate(text, [*large, ("c", 0, 2)])) == []


def test_one_decision_for_everyone():
    text, rows = HEAD + "require demographic_parity\n", [("a", 0, 500), ("b", 0, 500)]
    assert (evaluate(text, rows).verdict, rules(evaluate(text, rows))) == ("inconclusive", ["degenerate"])
    waived = text + 'allow degenerate because "a freeze"'
    assert (evaluate(waived, rows).verdict, rules(evaluate(waived, rows))) == ("pass", ["waived"])
    assert "unused-allow" not in rules(fairspec.check(fairspec.parse(waived)))


def test_dropping_the_unknown_draws_a_warning():
    text, rows = HEAD + "outcome y\nwhere y is not missing\nrequire four_fifths", even(("a", 1), ("b", 0))
    assert rules(evaluate(text, rows, "g y d n")) == []
    assert rules(evaluate(text, [*rows, ("a", None, 0, 9)], "g y d n")) == ["drops-unknown"]


def test_each_metric_and_attribute_has_its_own_finding():
    hired = {"a": (80, 5000), "b": (60, 5000), "c": (50, 6500)}
    rows = [
        (g, h, y, d, n if d else size - n)
        for g, counts in hired.items()
        for h in "xy"
        for y, n, size in zip((1, 0), counts, (100, 10_000), strict=True)
        for d in (0, 1)
    ]
    result = evaluate(HEAD + "protected h\noutcome y\nrequire equalized_odds within 0.1", rows, "g h y d n")
    (found,) = result.requirements
    assert [(each.metric, each.across, each.verdict, round(each.value, 6)) for each in found.comparisons] == [
        ("tpr", ("g",), "fail", 0.3),
        ("tpr", ("h",), "pass", 0),
        ("fpr", ("g",), "fail", 0.15),
        ("fpr", ("h",), "pass", 0),
    ]
    tpr, _, fpr, _ = found.comparisons
    assert (found.metric, found.low, found.high) == ("tpr", tpr.low, tpr.high)
    assert fpr.high - fpr.low < 0.04 < 0.2 < tpr.high - tpr.low
    assert (tpr.failing, fpr.failing) == (({"g": "b"}, {"g": "c"}), ({"g": "a"}, {"g": "b"}))
    assert "past the limit: g = b and g = c" in str(result) and "Past the limit" in result.to_html()


def test_the_worldview_warnings_of_check():
    spec = fairspec.parse(HEAD + "outcome y\nworldview structural_bias\nrequire equalized_odds within 0.1")
    frame = pd.DataFrame(even(("a", 1), ("b", 1), ("a", 0), ("b", 0)), columns=list("gydn"))
    expected = [each for each in fairspec.check(spec).diagnostics if each.rule == "worldview-mismatch"]
    assert expected == [each for each in fairspec.evaluate(spec, frame).diagnostics if each.rule != "noisy"] != []


def test_a_result_is_true_only_for_a_pass():
    text = HEAD + "require four_fifths\n"
    passed, failed = evaluate(text, even("a", "b")), evaluate(text, [("a", 1, 5), ("b", 0, 5)])
    assert [bool(each) for each in (passed, failed, evaluate(text, even("a")), evaluate(HEAD, even("a")))] == [
        1,
        0,
        0,
        0,
    ]
    assert passed.requirements[0] and not failed.requirements[0]
    old, new = fairspec.parse(text), fairspec.parse(text + "require selection_rate > 1/2\nrequire selection_rate < 1/4")
    assert fairspec.check(old) and not fairspec.check(new)
    assert fairspec.diff(old, old) and not fairspec.diff(old, fairspec.parse(HEAD))
    with pytest.raises(TypeError, match="no verdict"):
        bool(
            fairspec.tradeoff(
                fairspec.parse(text + "outcome y\nbase_rates g { a: 0.2, b: 0.4 }\nshares g { a: 1, b: 1 }"), at=0.1
            )
        )


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("", "min_coverage 60%", "weaker"),
        ("min_coverage 90%", "", "weaker"),
        ("min_coverage 60%", "min_coverage 0.7", "stricter"),
        ("", "min_coverage 80%", "equivalent"),
        ("", "unknown y at random", "changed"),
        ("missing NA", "not missing NA", "changed"),
    ],
)
def test_diff(old, new, verdict):
    before, after = (fairspec.parse(f"{HEAD}outcome y\nrequire four_fifths\n{line}") for line in (old, new))
    assert fairspec.diff(before, after).verdict == verdict


def test_check_judges_a_group_by_its_share_of_the_stratum():
    text = HEAD + "min_group 2%\nshares g * job { a * x: 500, b * x: 500, a * y: 10, b * y: 20 }\n"
    text += "require selection_rate[g = a, job = y] <= 0.1\nrequire selection_rate[g = b, job = y] >= 0.9\n"
    assert fairspec.check(fairspec.parse(text + "require four_fifths given job")).verdict == "unsatisfiable"

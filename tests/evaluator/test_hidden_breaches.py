"""Ordinary set-ups in which a breach could hide."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairspec

HIRES = "protected sex\ndecision hired = offer is not missing favorable\nrequire four_fifths\n"
CHOSEN = "protected sex\ndecision ok favorable\nrequire four_fifths\n"


def evaluate(text, data, **options):
    return fairspec.evaluate(fairspec.parse(text), data, **options)


def offered(text, data):
    with pytest.raises(fairspec.DataError) as refusal:
        evaluate(text, data)
    return [each.split("`")[1] for each in refusal.value.diagnostics[0].help]


def test_a_share_in_min_group_is_of_the_score_bin():
    rows = [(group, y, 0.05, 1000) for group in "abc" for y in (0, 1)]
    rows += [("a", 1, 0.95, 200), ("a", 0, 0.95, 10), ("c", 0, 0.95, 15)]
    text = "protected g\noutcome y\nscore s\nweight n\nmin_group 2%\nrequire test_fairness within 10%"
    (found,) = evaluate(text, pd.DataFrame(rows, columns=list("gysn"))).requirements
    assert (found.verdict, found.value) == ("fail", pytest.approx(200 / 210))


def test_a_group_that_is_thin_in_every_stratum_is_weighed_over_all_of_them():
    kinds = [("a", 1, 20), ("a", 0, 20), ("b", 1, 20), ("b", 0, 20), ("c", 0, 3)]
    frame = pd.DataFrame([(*kind, dept) for kind in kinds for dept in "uvwxyz"], columns=["g", "d", "n", "dept"])
    result = evaluate(
        "protected g\ndecision d favorable\nweight n\nmin_group 10\nrequire four_fifths given dept", frame
    )
    assert "excuses g = c," in next(each.message for each in result.diagnostics if each.rule == "excused-group")


@pytest.mark.parametrize("word", ["No offer", "--"])
def test_a_word_among_dates_has_two_readings(word):
    data = {"sex": ["F"] * 5 + ["M"] * 5, "offer": [word] * 4 + ["2025-01-06"] * 6}
    assert [evaluate(HIRES + line, data).requirements[0].value for line in offered(HIRES, data)] == [1, 0.2]


def test_a_column_of_names_is_only_filled_or_not():
    data = {"sex": ["F", "M"] * 3, "offer": ["Lee", "Kim", "Roy", None, None, "Day"]}
    assert evaluate(HIRES, data).requirements[0].value == 1


def test_an_unknown_outcome_has_two_readings():
    text = "protected sex\noutcome y = status == Paid\ndecision d\nrequire equal_opportunity within 5%\n"
    data = {"sex": list("FFMM"), "status": ["Paid", "Unknown", "Paid", "Default"], "d": [1, 0, 1, 0]}
    assert [evaluate(text + line, data).verdict for line in offered(text, data)] == ["pass", "inconclusive"]


def test_a_spelling_that_no_row_has_is_offered_the_one_that_they_do():
    text = 'protected sex\ndecision d = pay == ">50K"\nreport selection_rate\n'
    data = {"sex": list("FMM"), "pay": [">50K.", "<=50K.", "<=50K."]}
    spelling, waiver = offered(text, data)
    assert evaluate(text.replace('">50K"', spelling), data).groups[0].metrics["selection_rate"].value == 1 / 3
    assert evaluate(text + waiver, data).groups[0].metrics["selection_rate"].value == 0


def test_the_ledger_names_the_values_that_a_where_drops():
    data = {"sex": list("FMFF"), "ok": [1, 1, 0, 0], "dept": ["Sales", "Sales", "Slaes", "Slaes"]}
    assert evaluate(CHOSEN + "where dept == Sales", data).ledger.dropped[0].held[0].values == ("Slaes",)


def test_a_subtotal_for_all_of_something_and_a_row_of_dashes_are_nobody():
    rows = [("-", "-", "-", "-")] + [(dept, sex, ok, 5) for dept in "xy" for sex in "FM" for ok in (0, 1)]
    rows += [("All departments", sex, ok, 10) for sex in "FM" for ok in (0, 1)]
    frame = pd.DataFrame(rows, columns=["dept", "sex", "ok", "n"]).astype(str)
    assert evaluate(CHOSEN + "weight n", frame).ledger.read.people == 40


PEOPLE = pd.DataFrame({"sex": ["F", "M"] * 10, "x": [0.0, 1.0] * 8 + [1.0, 1.0] * 2})


@pytest.mark.parametrize("frame", [PEOPLE, PEOPLE.sample(frac=1, random_state=0), PEOPLE.set_axis(range(5, 25))])
def test_a_models_results_follow_their_labels(frame):
    assert evaluate(CHOSEN, frame, model=lambda rows: rows.sort_values("x").x > 0.5).requirements[0].value == 0.2


def test_results_whose_labels_have_two_readings_are_refused():
    with pytest.raises(fairspec.DataError, match="not labelled as its rows"):
        evaluate(CHOSEN, PEOPLE.sample(frac=1, random_state=0), model=lambda rows: pd.Series(rows.x.to_numpy()))


def test_an_input_that_some_people_lack_is_named():
    model = LogisticRegression().fit(PEOPLE[["x"]], PEOPLE.x > 0.5)
    with pytest.raises(fairspec.DataError, match="no decision for those who lack `x`"):
        evaluate(CHOSEN, PEOPLE.replace(0.0, np.nan), model=model)

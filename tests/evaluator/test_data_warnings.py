import subprocess
import sys

import pandas as pd
import pytest

import fairspec
from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse

HEAD = "protected g\noutcome y\ndecision d favorable\nweight w\n"
# ProPublica's COMPAS tables (2016), as tp, fp, fn and tn.
COMPAS = {"a": (1369, 805, 532, 990), "b": (505, 349, 461, 1139)}


def frame(groups):
    kinds = ((1, 1), (0, 1), (1, 0), (0, 0))
    rows = [(name, *kind, size) for name, sizes in groups.items() for kind, size in zip(kinds, sizes, strict=True)]
    return pd.DataFrame(rows, columns=["g", "y", "d", "w"])


def rules(text, groups=COMPAS):
    return [each.rule for each in evaluate(parse(HEAD + text), frame(groups)).diagnostics if each.rule != "noisy"]


@pytest.mark.parametrize(
    ("belief", "contradicted"),
    [
        ("base_rates g { a: 0.51, b: 0.39 }", False),
        ("base_rates g { a: 0.4..0.6, b: 0.3 }", True),
        ("shares g { a: 60%, b: 40% }", False),
        ("shares g { a: 1, b: 1 }", True),
        ("assume accuracy <= 0.65", False),
        ("assume accuracy <= 0.55", True),
        ("assume fpr <= 0.3 across g", True),
    ],
)
def test_beliefs_are_compared_with_the_data(belief, contradicted):
    assert rules(belief) == ["belief-contradicted"] * contradicted
    assert rules(belief, {"a": (2, 1, 1, 2), "b": (1, 1, 1, 1)}) == []


def test_rounding_is_no_contradiction_however_many_rows():
    huge = {name: [size * 10**6 for size in sizes] for name, sizes in COMPAS.items()}
    assert rules("base_rates g { a: 0.51, b: 0.39 }", huge) == []
    assert rules("base_rates g { a: 0.52, b: 0.39 }", huge) == ["belief-contradicted"]


def test_a_belief_that_cannot_be_compared_is_listed():
    report = evaluate(parse(HEAD + "base_rates g { a: 0.51, b: 0.39, c: 0.5 }"), frame(COMPAS))
    assert [(each.reason, each.blocking) for each in report.skipped] == [("the data gives no figure for g = c", False)]


@pytest.mark.parametrize(
    ("text", "unattainable"),
    [
        ("require equalized_odds\nrequire predictive_parity", True),
        ("require equalized_odds\nrequire demographic_parity", True),
        ("require demographic_parity within 0.01\nrequire accuracy >= 0.99", True),
        ("require parity(base_rate) within 0.05", True),
        ("require equalized_odds within 0.05\nrequire predictive_parity within 0.05", False),
        ("require equal_opportunity\nrequire predictive_parity", False),
    ],
)
def test_requirements_that_nothing_could_meet(text, unattainable):
    assert rules(text) == ["unattainable"] * unattainable


@pytest.mark.parametrize(("more", "unattainable"), [("", True), ("min_group 30", False)])
def test_only_judged_groups_make_a_spec_unattainable(more, unattainable):
    groups = {"a": (30, 10, 20, 40), "b": (20, 20, 30, 30), "c": (5, 1, 3, 1)}
    assert (
        rules(f"require equalized_odds\nrequire predictive_parity\n{more}", groups) == ["unattainable"] * unattainable
    )


def test_an_ordinary_failure_loads_neither_the_solver_nor_scipy(tmp_path):
    frame(COMPAS).to_csv(tmp_path / "data.csv", index=False)
    spec = HEAD + "require four_fifths\nrequire equalized_odds within 0.05"
    program = (
        f"import sys, fairspec; result = fairspec.evaluate(fairspec.parse({spec!r}), 'data.csv');"
        "print(result.verdict, {'z3', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "fail set()\n"


@pytest.mark.parametrize(("sizes", "warned"), [((20, 80, 80, 20), True), ((1, 2, 2, 1), False)])
def test_a_decision_that_predicts_the_opposite(sizes, warned):
    assert rules("", {"a": sizes}) == ["inverted-decision"] * warned


def test_a_waiver_of_a_data_rule_is_used_or_reported():
    assert rules('allow noisy because "a pilot"\nrequire predictive_parity within 0.05') == ["waived"]
    assert rules('allow noisy because "a pilot"\nrequire predictive_parity within 0.5') == ["unused-allow"]


def test_people_of_unknown_group_are_counted_by_weight():
    frame = pd.DataFrame({"g": ["a", "b", None, None], "d": [1, 0, 1, 0], "w": [5, 5, 7, 30]})
    result = fairspec.evaluate(fairspec.parse("protected g\ndecision d\nweight w"), frame)
    assert [(each.rows, each.people) for each in result.left_out] == [(2, 37)]
    assert "37 people in 2 rows with no `g`" in str(result)

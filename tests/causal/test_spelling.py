"""A misspelt node draws a warning, and honest near names do not."""

import pandas as pd
import pytest

import fairspec

HEAD = "protected sex { F, M }\ndecision approved favorable\nworldview structural_bias\n"


def spec_of(body, more=""):
    return fairspec.parse(f"{HEAD}causal {{\n{body}\n}}\n{more}".replace("; ", "\n"))


def warnings(report):
    return [each for each in report.diagnostics if each.rule == "misspelt-node"]


def advice(body, more=""):
    return [each.help[0] for each in warnings(fairspec.check(spec_of(body, more)))]


@pytest.mark.parametrize(
    "names",
    [
        *("incme income", "incomme income", "inocme income", "incone income", "ncome income", "dpet dept"),
        *("zipcode zip_code", "credit_scor credit_score", "creditScroe credit_score", "incme_2020 income_2020"),
    ],
)
def test_a_slip_on_either_side_of_the_cut_is_reported(names):
    for first, second in (names.split(), names.split()[::-1]):
        (only,) = advice(f"sex -> {first}; {second} -> approved", "require counterfactual_fairness")
        assert only.startswith("did you mean")


@pytest.mark.parametrize(
    "names",
    [
        *("x1 x2", "x1 x11", "x1_12 x11_2", "score_a score_b", "scoreA scoreB", "score score_a", "income income2"),
        *("income_2020 income_2021", "age wage", "dept debt", "height weight", "sat lsat", "a b", "u_m u_f"),
        *("min_pay max_pay", "employed unemployed", "male female", "年龄 年级"),
    ],
)
def test_honest_near_names_stay_quiet(names):
    first, second = names.split()
    assert advice(f"sex -> {first}; {second} -> approved", "require counterfactual_fairness") == []


@pytest.mark.parametrize(
    ("body", "more"),
    [
        ("sex -> employed; employed, employer -> approved", ""),
        ("sex -> employed; employer -> job; job -> employed, approved", ""),
        ("sex -> job; employed -> approved; employer -> approved", ""),
        ("sex -> employed; employer -> approved; latent employed; latent employer", ""),
        ("sex -> employed; employer -> approved", "where employed and employer != none"),
    ],
)
def test_near_names_that_are_plainly_two_things_or_cut_nothing_stay_quiet(body, more):
    assert advice(body, more) == []


@pytest.mark.parametrize(
    ("body", "more", "meant"),
    [
        ("sex -> incme; age -> income; income -> approved", "", "income"),
        ("sex -> income; income -> spending; incomme -> approved", "", "income"),
        ("sex -> income; sxe, income -> approved", "require unawareness", "sex"),
        ("race -> income; ethncity -> approved", "protected race = ethnicity", "race"),
        ("sex -> aproved; income -> approved", "require unawareness", "approved"),
        ("sex -> skil; latent skill; skill -> approved", "", "skill"),
        ("sex -> repiad; income -> approved", "outcome repaid", "repaid"),
        ("sex, skill -> aplied; skill -> approved", "where applied", "applied"),
    ],
)
def test_the_declared_or_commoner_spelling_is_offered(body, more, meant):
    assert advice(body, more) == [f"did you mean `{meant}`?"]


def test_the_waiver_that_is_offered_works():
    body = "sex -> employed; employer -> approved"
    (warning,) = warnings(fairspec.check(spec_of(body)))
    waived = fairspec.check(spec_of(body, warning.help[-1].split("`")[1]))
    assert [each.rule for each in waived.diagnostics] == ["waived"]


@pytest.mark.parametrize(
    ("first", "second", "columns", "found"),
    [
        ("incme", "income", ["income"], ["did you mean `income`?"]),
        ("dept", "debt", ["dept"], ["did you mean `dept`?"]),
        ("employed", "employer", ["employed", "employer"], []),
        ("x1", "x2", ["x2"], []),
        ("score_a", "score_b", ["score_b"], []),
    ],
)
def test_in_eval_the_columns_say_which_name_is_real(first, second, columns, found):
    data = pd.DataFrame({"sex": ["F", "M"], "approved": [0, 1], **dict.fromkeys(columns, 1)})
    spec = spec_of(f"sex -> {first}; {second} -> approved", "require counterfactual_fairness")
    assert [each.help[0] for each in warnings(fairspec.evaluate(spec, data))] == found

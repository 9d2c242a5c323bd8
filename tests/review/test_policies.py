"""Each shipped policy, imported by a team's own spec, against figures worked out with pandas."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairspec
from fairspec.language.loading import policies

COMPANY = Path(__file__).parents[2] / "examples/company_policy"
AUDITED = "protected sex = gender\nprotected race = ethnicity\n"
LENDER = "protected ethnicity reference White\nprotected gender reference M\nscore points in any\nmin_group 100\n"


@pytest.fixture(scope="module")
def people():
    random, size = np.random.default_rng(144), 6000
    races = ["White", "Black", "Hispanic", "Asian", "Pacific Islander", "Declined", None]
    frame = pd.DataFrame(
        {
            "ethnicity": random.choice(races, size, p=[0.42, 0.2, 0.2, 0.12, 0.01, 0.03, 0.02]),
            "gender": random.choice(["F", "M", None], size, p=[0.48, 0.49, 0.03]),
        }
    )
    # The smallest category does best, so that a ratio to it would show.
    shift = frame.ethnicity.map({"Black": -5, "Hispanic": -2, "Asian": 1, "Pacific Islander": 15}).fillna(0)
    frame["points"] = (random.normal(50, 10, size) + shift).round()
    frame["offer"] = frame.points >= 52
    frame["succeeded"] = random.random(size) < frame.points / 100
    return frame


def team(text, *names):
    return fairspec.parse("".join(f'import "fairspec:{name}"\n' for name in names) + text)


def evaluated(spec, people):
    assert fairspec.check(spec).verdict == "satisfiable"
    return fairspec.evaluate(spec, people)


@pytest.mark.parametrize("name", policies())
def test_policy_is_a_whole_spec_that_gives_its_source_and_its_limits(name):
    result = fairspec.check(name)
    assert (result.verdict, [each.rule for each in result.diagnostics]) == ("satisfiable", ["missing-worldview"])
    words = " ".join(policies()[name].read_text(encoding="utf-8").replace("#", "").split())
    assert "Source:" in words and "Caution:" in words and "not legal compliance" in words


@pytest.mark.parametrize(
    ("name", "binding", "metric"),
    [
        ("nyc_ll144", "decision selected = offer", "selection_rate"),
        ("nyc_ll144_scoring", "score score = points", "scoring_rate"),
    ],
)
def test_bias_audit(people, name, binding, metric):
    result = evaluated(team(AUDITED + binding, name), people)
    assert (result.verdict, list(result.requirements)) == ("pass", [])
    chosen = people.offer if name == "nyc_ll144" else people.points > people.points.median()
    known = pd.DataFrame({"sex": people.gender, "race": people.ethnicity.mask(people.ethnicity == "Declined")})
    for by in (["sex"], ["race"], ["race", "sex"]):
        table = known.assign(chosen=chosen).groupby(by, as_index=False).chosen.agg(["size", "mean"])
        table["judged"] = table["size"] >= 0.02 * len(people)
        table["ratio"] = table["mean"] / table["mean"][table.judged].max()
        assert table.judged.all() == (by == ["sex"])
        shown = {tuple(row.group.values()): row for row in result.groups if list(row.group) == by}
        assert len(shown) == len(table)
        for expected in table.to_dict("records"):
            row = shown[tuple(expected[column] for column in by)]
            assert (row.n, row.judged) == (expected["size"], expected["judged"])
            figure = row.metrics[metric]
            assert (figure.value, figure.ratio) == pytest.approx((expected["mean"], expected["ratio"]))
    unknown = {"gender": known.sex.isna().sum(), "ethnicity": known.race.isna().sum()}
    unknown["ethnicity * gender"] = (known.sex.isna() | known.race.isna()).sum()
    assert {each.column: each.rows for each in result.left_out} == unknown


@pytest.mark.parametrize("decision", ["decision offer favorable", "decision refused = not offer adverse"])
@pytest.mark.parametrize(("attribute", "verdict"), [("gender", "pass"), ("ethnicity", "fail")])
def test_four_fifths_takes_any_attribute_and_either_direction(people, decision, attribute, verdict):
    (result,) = evaluated(team(f"protected {attribute}\n{decision}", "four_fifths"), people).requirements
    rates = people.groupby(attribute).offer.mean()
    assert (result.verdict, result.value) == (verdict, pytest.approx(rates.min() / rates.max()))


def test_lending_compares_with_the_reference_group(people):
    ratio, gap = evaluated(team(LENDER + "decision offer favorable", "lending"), people).requirements
    black, white = (people[people.ethnicity == race] for race in ("Black", "White"))
    squares = sum((len(group) - 1) * group.points.var() for group in (black, white))
    cohens_d = (white.points.mean() - black.points.mean()) / (squares / (len(black) + len(white) - 2)) ** 0.5
    assert (ratio.verdict, ratio.value) == ("fail", pytest.approx(black.offer.mean() / white.offer.mean()))
    assert (gap.verdict, gap.value) == ("fail", pytest.approx(cohens_d))


def test_lending_passes_groups_that_are_alike(people):
    spec = team("protected gender reference M\nscore points in any\ndecision offer favorable", "lending")
    assert evaluated(spec, people).verdict == "pass"


def test_lending_needs_a_reference_for_every_attribute():
    with pytest.raises(fairspec.SpecError, match="reference group for `age`"):
        team(LENDER + "decision offer favorable\nprotected age", "lending")


def test_risk_score(people):
    text = "protected ethnicity\nmin_group 500\noutcome succeeded\nscore points in 0..100\ndecision flag = points >= 52"
    odds, value = evaluated(team(text, "risk_score"), people).requirements
    large = people[people.ethnicity.isin(["White", "Black", "Hispanic", "Asian"])]
    rates = large.pivot_table("offer", "ethnicity", "succeeded")
    precision = large[large.offer].groupby("ethnicity").succeeded.mean()
    assert (odds.verdict, odds.value) == ("fail", pytest.approx((rates.max() - rates.min()).max()))
    assert (value.verdict, value.value) == ("pass", pytest.approx(precision.max() - precision.min()))


@pytest.mark.parametrize(("inputs", "verdict"), [("points", "satisfiable"), ("points, school", "unsatisfiable")])
def test_counterfactual_is_decided_by_the_importers_graph(people, inputs, verdict):
    graph = f"causal {{\n  gender -> school\n  {inputs} -> offer\n}}"
    spec = team(f"protected gender\ndecision offer\n{graph}", "counterfactual")
    assert fairspec.check(spec).verdict == verdict
    result = fairspec.evaluate(spec, people.assign(school=people.gender))
    assert (result.verdict == "fail") == (verdict == "unsatisfiable")


def test_policies_can_be_imported_together():
    text = "outcome repaid\ncausal {\n  sex, race -> school\n  skill -> score -> selected\n}\n"
    others = ("four_fifths", "risk_score", "counterfactual")
    assert len(team(text, "nyc_ll144", "nyc_ll144_scoring", *others).requirements) == 4
    text += "protected sex reference M\nprotected race reference White\nscore score\ndecision selected favorable"
    assert len(team(text, "lending", *others).requirements) == 6


@pytest.mark.parametrize("name", ["nyc_ll144", "nyc_ll144_scoring"])
def test_impact_ratio_cannot_be_moved_onto_a_reference_group(name):
    with pytest.raises(fairspec.SpecError, match="would change the ratios"):
        team("protected race reference Black", name)


def test_report_keeps_the_reference_that_it_imports(tmp_path):
    (tmp_path / "policy.fair").write_text("protected sex reference M\ndecision hired")
    text = 'import "policy.fair"\nprotected sex = gender\nreport selection_rate'
    assert fairspec.parse(text, str(tmp_path / "team.fair")).attributes[0].reference == "M"


def test_audit_shows_a_listed_category_that_has_no_applicants(people):
    races = 'protected race = ethnicity { White, Black, Native = "Native American", Other = * }'
    result = evaluated(team(f"protected sex = gender\n{races}\ndecision selected = offer", "nyc_ll144"), people)
    sizes = {row.group["race"]: row.n for row in result.groups if list(row.group) == ["race"]}
    assert (result.verdict, sizes["Native"]) == ("pass", 0)
    assert sizes["Other"] == people.ethnicity.isin(["Hispanic", "Asian", "Pacific Islander"]).sum()


@pytest.mark.parametrize("left_out", ["protected race", "decision offer", "causal { race -> school, offer }"])
def test_unfilled_blank_is_one_error_at_the_import(left_out):
    text = "protected race\ndecision offer\ncausal { race -> school, offer }".replace(left_out, "")
    with pytest.raises(fairspec.SpecError) as failure:
        team(text, "counterfactual")
    assert [(each.rule, each.path, each.line) for each in failure.value.diagnostics] == [("import", "<spec>", 1)]


@pytest.mark.parametrize("change", ["decision accepted adverse", "protected sex { F }", "min_group 600"])
def test_blank_once_filled_is_fixed(change):
    with pytest.raises(fairspec.SpecError, match="already stated"):
        fairspec.parse(f'import "policy.fair"\n{change}', str(COMPANY / "team.fair"))


def test_graph_without_a_blank_cannot_be_replaced(tmp_path):
    (tmp_path / "policy.fair").write_text("protected race\ndecision offer\ncausal { race -> offer }")
    with pytest.raises(fairspec.SpecError, match="already stated"):
        fairspec.parse('import "policy.fair"\ncausal { skill -> offer }', str(tmp_path / "team.fair"))


def test_column_with_angle_brackets_is_kept_when_bound(tmp_path):
    (tmp_path / "policy.fair").write_text("protected youth = `<25>`")
    spec = fairspec.parse('import "policy.fair"\nprotected sex', str(tmp_path / "team.fair"))
    assert [each.name for each in spec.attributes] == ["youth", "sex"]


@pytest.mark.parametrize(
    ("name", "verdict", "ratio"),
    [("hiring", "fail", (116 / 550) / (449 / 1100)), ("credit", "pass", (1320 / 1900) / (1111 / 1500))],
)
def test_two_teams_bind_one_policy(name, verdict, ratio):
    result = fairspec.evaluate(COMPANY / f"{name}.fair", COMPANY / f"{name}.csv")
    assert (result.verdict, result.requirements[0].value) == (verdict, pytest.approx(ratio))

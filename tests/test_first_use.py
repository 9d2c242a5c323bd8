"""Three jobs as a newcomer does them: a hiring audit, a shared policy, and a model in a notebook."""

import json
import re

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fairspec

NYC = """import "fairspec:nyc_ll144"
protected sex = Gender
protected race = `Race/Ethnicity`
decision selected = Disposition == Advanced
"""
LOANS = """protected sex { F, M }
score p
decision approved = p >= 0.5 favorable
causal {
  sex -> income
  income, debt -> p
}
require counterfactual_fairness within 2%
require four_fifths
"""


@pytest.fixture
def flow(tmp_path, monkeypatch):
    """40% of women advance and 50% of men, and all of those who did not say."""
    monkeypatch.chdir(tmp_path)
    groups = [("Female", 40, 60), ("Male", 50, 50), ("Declined", 40, 0), ("I do not wish to answer", 40, 0)]
    rows = [
        (sex, race, disposition)
        for sex, advanced, rejected in groups
        for disposition in ["Advanced"] * advanced + ["Rejected"] * rejected
        for race in ("Asian", "White")
    ]
    pd.DataFrame(rows, columns=["Gender", "Race/Ethnicity", "Disposition"]).to_excel(
        "flow.xlsx", index=False, startrow=2
    )
    (tmp_path / "nyc.fair").write_text(NYC)
    return "flow.xlsx"


@pytest.fixture
def loans():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": draw.choice(["F", "M"], 600), "debt": draw.normal(size=600)})
    frame["income"] = (frame.sex == "M") + draw.normal(size=600)
    repaid = frame.income - frame.debt + draw.normal(size=600) > 0.5
    return frame, make_pipeline(StandardScaler(), LogisticRegression()).fit(frame[["income", "debt"]], repaid)


def test_those_who_did_not_answer_are_no_group_to_compare_with(flow, fairspec_command):
    for spec in (fairspec.parse(fairspec_command("init", flow).stdout), "nyc.fair"):
        groups = fairspec.evaluate(spec, flow).groups
        ratios = {" ".join(each.group.values()): each.metrics["selection_rate"].ratio for each in groups}
        assert (ratios["Female"], ratios["Male"]) == (0.8, 1)
        assert not {"Declined", "I do not wish to answer"} & ratios.keys()


def test_init_advises_in_terms_of_its_own_options(flow, fairspec_command):
    result = fairspec_command("init", flow, "--decision", "Race/Ethnicity", "--protected", "Gender")
    assert result.exit_code == 2
    assert "--decision '`Race/Ethnicity` == VALUE'" in result.stderr and "<draft>" not in result.stderr


@pytest.mark.parametrize("form", ["text", "markdown", "github", "junit"])
def test_a_spec_that_requires_nothing_is_never_said_to_pass(flow, fairspec_command, tmp_path, form):
    result = fairspec_command("eval", "nyc.fair", flow, "--format", form, "--html", "page.html")
    assert result.exit_code == 0
    assert "report only" in result.stdout and not re.search(r"\bpass", result.stdout)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Report only" in page and "✓" not in page


def test_a_test_cannot_pass_on_a_spec_that_requires_nothing(flow):
    with pytest.raises(fairspec.VerdictError, match="nothing was judged"):
        fairspec.evaluate("nyc.fair", flow).raise_for_verdict()


def test_the_page_has_the_impact_ratios(flow):
    assert "Female</th><td>200</td><td>40.0%</td><td>0.800</td>" in fairspec.evaluate("nyc.fair", flow).to_html()


def test_slips_are_named(flow, fairspec_command):
    assert "the spec comes first" in fairspec_command("eval", flow, "nyc.fair").stderr
    with pytest.raises(fairspec.SpecError, match="backticks: `Race/Ethnicity`"):
        fairspec.parse(NYC.replace("`", '"'))
    with pytest.raises(fairspec.SpecError, match=r"fairspec\.parse"):
        fairspec.evaluate(NYC, flow)


def test_a_policy_can_pass_on_the_blanks_of_another(tmp_path):
    policy, team = tmp_path / "policy.fair", tmp_path / "team.fair"
    policy.write_text('import "fairspec:lending"\nmin_group 50\n')
    team.write_text(
        'import "policy.fair"\nprotected sex { F, M } reference M\nscore fico in 300..850\ndecision ok favorable'
    )
    with pytest.raises(fairspec.SpecError, match="repeat the marked blank") as failure:
        fairspec.load(team)
    blanks = [label.span.source_line for each in failure.value.diagnostics for label in each.labels if label.text]
    policy.write_text(policy.read_text() + "\n".join(blanks))
    assert fairspec.check(team).verdict == "satisfiable"


def test_a_reviewer_sees_the_looser_line_too():
    text = "protected sex { F, M }\noutcome y\ndecision d\nrequire parity(fpr) within 0.1\nrequire parity(tpr) within "
    strict, loose = fairspec.parse(text + "0.05"), fairspec.parse(text + "0.15")
    change = fairspec.diff(strict, loose)
    assert [each.text for each in change.instead] == ["require parity(tpr) within 0.15"]
    assert "Required instead: require parity(tpr) within 0.15" in str(change)
    assert not fairspec.diff(loose, strict).instead


def test_the_model_supplies_the_scores(loans):
    frame, model = loans
    spec, before = fairspec.parse(LOANS), frame.copy()
    supplied = fairspec.evaluate(spec, frame, model=model)
    saved = fairspec.evaluate(spec, frame.assign(p=model.predict_proba(frame[["income", "debt"]])[:, 1]), model=model)
    assert (supplied.groups, supplied.requirements) == (saved.groups, saved.requirements)
    assert [each.rule for each in supplied.diagnostics if each not in saved.diagnostics] == ["model-scored"]
    assert frame.equals(before)


def test_the_page_of_a_causal_audit_is_tidy(loans):
    frame, model = loans
    page = fairspec.evaluate(fairspec.parse(LOANS.replace("require four_fifths", "")), frame, model=model).to_html()
    assert "<code>income</code> is taken to be linear" in page and ">Ratio<" not in page


def test_only_a_probability_supplies_a_decision(loans):
    frame, model = loans
    spec = fairspec.parse("protected sex\ndecision ok favorable\ncausal { income, debt -> ok }\nrequire four_fifths")
    rate = fairspec.evaluate(spec, frame, model=model).groups[0].metrics["selection_rate"].value
    assert rate == pytest.approx(model.predict(frame[["income", "debt"]]).mean())
    with pytest.raises(fairspec.DataError, match="neither decisions nor probabilities"):
        fairspec.evaluate(spec, frame, model=lambda rows: 600 + rows.income)


def test_a_file_without_scores_gets_advice(loans, tmp_path):
    frame, model = loans
    frame.to_csv(path := tmp_path / "loans.csv", index=False)
    with pytest.raises(fairspec.DataError, match="save the model's results"):
        fairspec.evaluate(fairspec.parse(LOANS), path, model=model)


def test_the_advice_on_a_latent_mediator_works(loans):
    frame, model = loans

    def audited(text):
        return fairspec.evaluate(fairspec.parse(text), frame, model=model).requirements[0]

    text = LOANS.replace("sex -> income", "latent job\n  sex -> job -> income")
    refused = audited(text)
    assert refused.verdict == "inconclusive" and "list it after `allowing`" in refused.reason
    assert audited(text.replace("within 2%", "allowing job within 2%")).verdict == "pass"
    assert audited(LOANS).verdict == "fail"


def test_fair_inputs_show_what_they_assume(loans):
    shown = repr(fairspec.fair_inputs(fairspec.parse(LOANS), loans[0]))
    assert "`income` and `debt`" in shown and "assumes: `income` is taken to be linear in `sex`" in shown


def test_in_a_real_notebook():
    cells = [
        'import fairspec, pandas\ntext = "protected sex { F, M }\\ndecision ok\\nrequire demographic_parity within "',
        'spec = fairspec.parse(text + "5%")\nspec',
        'fairspec.evaluate(spec, pandas.DataFrame({"sex": ["F", "M"], "ok": [0, 1]}))',
        'fairspec.diff(spec, fairspec.parse(text + "20%"))',
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, timeout=120).execute()
    spec, result, change = (json.dumps(cell.outputs[-1].data) for cell in notebook.cells[1:])
    assert "Spec(" not in spec and "within 5%" in spec
    assert "Not met" in result
    assert "Weaker</h1>" in change and "<table" in change


def test_a_frame_in_place_of_the_spec_is_explained():
    with pytest.raises(fairspec.SpecError, match="the spec comes first"):
        fairspec.evaluate(pd.DataFrame({"g": [1]}), "spec.fair")


@pytest.mark.parametrize("function", [fairspec.evaluate, fairspec.tradeoff])
@pytest.mark.parametrize("keyword", ["seperator", "spark"])
def test_an_unknown_keyword_is_refused(flow, function, keyword):
    with pytest.raises(TypeError, match=f"unexpected keyword argument '{keyword}'"):
        function("nyc.fair", flow, **{keyword: ";"})

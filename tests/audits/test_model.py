"""How a user's model is taken in, whatever the audit."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier

import fairspec
from fairspec.evaluator.individuals import model as model_module
from fairspec.evaluator.individuals.model import Model

HEAD = "protected sex { F, M }\ncausal {\n sex -> x -> s\n z -> s\n}\n"
AUDIT = "score s\ndecision d = s >= 0.5\nrequire counterfactual_fairness within 0.05\n"


@pytest.fixture
def people():
    draw = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": draw.choice(["F", "M"], 500), "z": draw.normal(size=500)})
    frame["x"] = (frame.sex == "M") + draw.normal(size=500)
    return frame.assign(s=logistic(frame))


def logistic(frame):
    return 1 / (1 + np.exp(-frame.x - frame.z))


def model_of(spec, predictor):
    return Model.of(spec, spec.subjects[0], predictor)


def rules(result):
    return {each.rule for each in result.diagnostics}


def test_an_estimator_gives_the_probability_of_the_positive_class(people):
    spec = fairspec.parse(HEAD + "score s\noutcome y = status == approved")
    fitted = LogisticRegression().fit(people[["z", "x"]], np.where(people.s > 0.5, "approved", "refused"))
    model = model_of(spec, fitted)
    assert model.inputs == ("z", "x")
    assert model.scores(people) == pytest.approx(fitted.predict_proba(people[["z", "x"]])[:, 0])


def test_a_regressor_gives_its_prediction_in_batches(people, monkeypatch):
    monkeypatch.setattr(model_module, "BATCH_ROWS", 64)
    fitted, sizes = LinearRegression().fit(people[["x", "z"]], people.s), []
    model = model_of(
        fairspec.parse(HEAD + "score s in any"), lambda frame: sizes.append(len(frame)) or fitted.predict(frame)
    )
    assert model.scores(people) == pytest.approx(fitted.predict(people[["x", "z"]]))
    assert max(sizes) == 64


def test_decisions_follow_the_whole_condition(people):
    model = model_of(fairspec.parse(HEAD + "score s\ndecision d = s < 0.3 or (s > 0.6 and not sex == F)"), logistic)
    expected = (people.s < 0.3) | ((people.s > 0.6) & (people.sex != "F"))
    assert list(model.decisions(people.s.to_numpy(), people)) == list(expected)


def test_a_model_that_is_not_the_datas_is_pointed_out(people):
    spec = fairspec.parse(HEAD + AUDIT)
    assert "model-mismatch" not in rules(fairspec.evaluate(spec, people.round({"s": 3}), model=logistic))
    assert "model-mismatch" in rules(fairspec.evaluate(spec, people, model=lambda frame: logistic(frame) / 2))


def test_an_input_that_the_graph_hides_is_not_passed(people):
    fitted = LogisticRegression().fit(people.assign(proxy=people.x)[["proxy"]], people.s > 0.5)
    result = fairspec.evaluate(fairspec.parse(HEAD + AUDIT), people.assign(proxy=people.x), model=fitted)
    assert result.verdict == "inconclusive"
    assert "`proxy`" in result.requirements[0].reason


@pytest.mark.parametrize(
    "model", [lambda frame: 1 / 0, lambda frame: frame, lambda frame: frame.x * np.nan, "model.pkl"]
)
def test_a_faulty_model_is_a_clear_error(people, model):
    with pytest.raises(fairspec.DataError) as failure:
        fairspec.evaluate(fairspec.parse(HEAD + AUDIT), people, model=model)
    assert failure.value.diagnostics[0].rule == "model"


@pytest.mark.parametrize(("name", "exit_code"), [("scoring_here:score", 1), ("model.pkl", 2), ("scoring_here:nope", 2)])
def test_the_command_imports_from_the_working_folder(people, fairspec_command, tmp_path, monkeypatch, name, exit_code):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    people.to_csv("data.csv", index=False)
    (tmp_path / "spec.fair").write_text(HEAD + AUDIT)
    (tmp_path / "scoring_here.py").write_text("import numpy\ndef score(f): return 1 / (1 + numpy.exp(-f.x - f.z))\n")
    assert fairspec_command("eval", "spec.fair", "data.csv", "--model", name).exit_code == exit_code


def test_a_figure_from_fitted_equations_claims_no_confidence(people):
    lenient = HEAD + AUDIT.replace("0.05", "0.9") + "confidence 95%\n"
    (fitted,) = fairspec.evaluate(fairspec.parse(lenient), people, model=logistic).requirements
    assert (fitted.verdict, fitted.low, fitted.high) == ("inconclusive", None, None)
    stated = lenient.replace(" z -> s\n", " z -> s\n latent u\n x := sex + u\n")
    (known,) = fairspec.evaluate(fairspec.parse(stated), people, model=logistic).requirements
    assert known.verdict == "pass"
    assert known.low < known.value < known.high


RECORDED = "protected sex\nrequire four_fifths\n"


@pytest.fixture
def fair_records():
    frame = pd.DataFrame({"sex": ["F", "M"] * 100, "s": [0.2, 0.2, 0.8, 0.8] * 50})
    return frame.assign(approved=(frame.s > 0.5).astype(int), male=(frame.sex == "M").astype(int))


def only_men(frame):
    return (frame.sex == "M") * 0.9


@pytest.mark.parametrize(
    "declared",
    [
        "score s\ndecision d = s >= 0.5 favorable",
        "decision approved favorable",
        "decision d = approved == 1 favorable",
        "decision d = s >= 0.5 favorable",
    ],
)
def test_the_model_that_was_handed_over_is_the_one_judged(fair_records, declared, tmp_path):
    spec = fairspec.parse(RECORDED + declared)
    fitted = LogisticRegression().fit(fair_records[["male"]], fair_records.male)
    fair_records.to_csv(path := tmp_path / "a.csv")
    assert fairspec.evaluate(spec, fair_records).verdict == "pass"
    for model in (only_men, fitted):
        result = fairspec.evaluate(spec, fair_records, model=model)
        assert (result.verdict, result.requirements[0].value, "model-mismatch" in rules(result)) == ("fail", 0, True)
        with pytest.raises(fairspec.DataError, match="another model"):
            fairspec.evaluate(spec, path, model=model)
    assert fairspec.evaluate(spec, path, model=lambda frame: frame.s).verdict == "pass"


@pytest.mark.parametrize("dropped", [[], ["s"]])
def test_a_recorded_decision_does_not_stand_for_the_models(fair_records, dropped):
    spec = fairspec.parse(RECORDED + "score s\ndecision approved favorable")
    with pytest.raises(fairspec.DataError, match="say how it decides"):
        fairspec.evaluate(spec, fair_records.drop(columns=dropped), model=only_men)


@pytest.mark.parametrize(("condition", "positive"), [("cls == 2", 2), ("cls == 1", 1), ("cls != 1", 2), ("cls < 2", 1)])
def test_the_spec_decides_which_class_is_positive(people, condition, positive):
    inputs, classes = people[["x", "z"]], np.where(people.s > 0.5, 2, 1)
    linear, forest = (
        LogisticRegression().fit(inputs, classes),
        RandomForestClassifier(9, random_state=0).fit(inputs, classes),
    )

    def scores(model, extent):
        return model_of(fairspec.parse(f"score p {extent}\noutcome y = {condition}"), model).scores(people)

    assert scores(linear, "") == pytest.approx(linear.predict_proba(inputs)[:, positive - 1])
    assert scores(linear, "in any") == pytest.approx(linear.decision_function(inputs) * (1 if positive == 2 else -1))
    assert scores(forest, "in any") == pytest.approx(forest.predict_proba(inputs)[:, positive - 1])
    with pytest.raises(fairspec.DataError, match="no score in the range"):
        scores(forest, "in 0..100")


def test_a_class_that_the_spec_does_not_name_is_not_guessed(people):
    fitted = LogisticRegression().fit(people[["x"]], np.where(people.s > 0.5, 2, 1))
    with pytest.raises(fairspec.DataError, match="which of the model's classes"):
        model_of(fairspec.parse("score p\noutcome y"), fitted)


def test_a_classifier_keeps_its_own_threshold(people):
    fitted = FixedThresholdClassifier(LogisticRegression(), threshold=0.9).fit(people[["x"]], people.s > 0.5)
    result = fairspec.evaluate(fairspec.parse("decision d\nreport selection_rate"), people, model=fitted)
    assert result.groups[0].metrics["selection_rate"].value == fitted.predict(people[["x"]]).mean()

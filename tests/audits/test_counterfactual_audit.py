"""The audit and its Python interface, against simulated worlds whose true counterfactuals are known."""

import numpy as np
import pandas as pd
import pytest

import fairspec

ROWS = 20_000
EFFECTS = {"a": 0.0, "b": 1.0, "c": -0.5}
CHAIN = "race -> x -> y\n race, z -> y\n x, y, z -> s"


def simulate(groups="ab", race=None, hold_x=False, rows=ROWS, seed=0):
    """The same seed gives the same people, whatever `race` they are given."""
    random = np.random.default_rng(seed)
    own = random.choice(list(groups), rows)
    z, x_noise, y_noise = random.normal(size=(3, rows))
    races = pd.Series(own if race is None else [race] * rows)
    x = pd.Series(own if hold_x else races).map(EFFECTS) + x_noise
    frame = pd.DataFrame({"race": races, "z": z, "x": x, "y": 0.5 * x - 2 * races.map(EFFECTS) + z + y_noise})
    return frame.assign(s=model(frame))


def model(frame):
    return frame.x + np.tanh(frame.y) + 0.3 * frame.z


def spec_of(graph=CHAIN, require="within 0.05", more="decision hired = s >= 0.5", protected="race"):
    return fairspec.parse(
        f"protected {protected}\nscore s in any\n{more}\ncausal {{\n{graph}\n}}\n"
        f"require counterfactual_fairness {require}"
    )


def judged(spec, data, model=model):
    return fairspec.evaluate(spec, data, model=model).requirements[0]


@pytest.mark.parametrize("groups", ["ab", "abc"])
@pytest.mark.parametrize("allowing", [False, True])
def test_flips_match_the_true_counterfactuals(groups, allowing):
    data = simulate(groups)
    flips = {to: (simulate(groups, to, allowing).s >= 0.5) != (data.s >= 0.5) for to in groups}
    result = judged(spec_of(require="within 0.05" + " allowing x" * allowing), data)
    assert result.verdict == "fail"
    assert result.value == pytest.approx(pd.DataFrame(flips).any(axis=1).mean(), abs=0.01)
    assert len(result.parts) == len(groups) * (len(groups) - 1)
    for part in result.parts:
        assert part.value == pytest.approx(flips[part.to["race"]][data.race == part.group["race"]].mean(), abs=0.015)
    assert any("`y` is taken to be linear" in each for each in result.assumptions)


def test_a_score_alone_is_judged_by_its_mean_change_and_batches_change_nothing(monkeypatch):
    data = simulate()
    true = sum((simulate(race=to).s - data.s).abs() for to in "ab").mean()
    whole = judged(spec_of(more=""), data)
    monkeypatch.setattr("fairspec.evaluator.individuals.counterfactual.BATCH_ROWS", 999)
    assert whole.value == pytest.approx(true, rel=0.04)
    assert judged(spec_of(more=""), data).value == pytest.approx(whole.value)


def test_counterfactual_rows_keep_their_labels():
    data = simulate("abc").drop(columns="s").set_axis(np.arange(ROWS)[::-1] * 2)
    rows = fairspec.counterfactuals(spec_of(), data)
    assert len(rows) == 2 * ROWS and (rows.race != data.race[rows.index]).all()
    for to in "abc":
        ours = rows[rows.race == to]
        true = simulate("abc", to).set_axis(data.index).loc[ours.index]
        np.testing.assert_allclose(ours[["x", "y", "z"]], true[["x", "y", "z"]], atol=0.06)


def test_stated_nonlinear_equations_are_exact():
    def world(is_b):
        x = (1 + is_b) * u + is_b * z
        return pd.DataFrame({"race": np.where(is_b, "b", "a"), "z": z, "x": x, "y": abs(x) * z + v + w})

    random = np.random.default_rng(1)
    (u, v, w, z), is_b = random.normal(size=(4, 500)), random.random(500) < 0.4
    graph = "latent u, v, w\n x := (1 + race) * u + race * z\n y := abs(x) * z + v + w\n x, y, z -> s"
    spec = spec_of(graph, protected="race { a, b }")
    rows = fairspec.counterfactuals(spec, world(is_b))
    np.testing.assert_allclose(rows[["x", "y"]], world(~is_b)[["x", "y"]], atol=1e-9)
    np.testing.assert_allclose(fairspec.fair_inputs(spec, world(is_b)).to_pandas().x, u)


@pytest.mark.parametrize(("formula", "change"), [("x * 3", 0.3), ("3 * (x - race / 10)", 0), ("u + race", 1), ("u", 0)])
def test_the_equation_of_the_score_stands_in_for_the_model(formula, change):
    random = np.random.default_rng(2)
    data = pd.DataFrame({"race": random.integers(2, size=300), "u": random.normal(size=300)}).eval("x = u + race / 10")
    data = data.assign(s=data.eval(formula)).drop(columns="u")
    spec = spec_of(f"latent u\n x := race / 10 + u\n s := {formula}", f"within {change}", "", "race { A = 0, B = 1 }")
    result = judged(spec, data, None)
    assert (result.verdict, result.value) == ("pass", change)
    assert "does not reproduce" in judged(spec, data.assign(s=data.s * 2), None).reason


def test_a_decision_that_the_spec_defines_needs_no_model():
    data = simulate()
    spec = "protected race\ndecision hired = x >= 1\ncausal { race -> x }\nrequire counterfactual_fairness within 1%"
    true = sum((simulate(race=to).x >= 1) != (data.x >= 1) for to in "ab").mean()
    assert judged(fairspec.parse(spec), data, None).value == pytest.approx(true, abs=0.01)


def test_a_threshold_for_each_group_flips_decisions():
    data = simulate().assign(s=lambda frame: frame.z)
    spec = spec_of("z -> s\n race -> x", more="decision hired = s >= 1 or (race == b and s >= 0)")
    assert judged(spec, data, lambda frame: frame.z).value == pytest.approx(data.z.between(0, 1).mean())


def test_a_model_of_the_fair_inputs_passes_on_new_rows():
    spec = spec_of(CHAIN + "\n race -> s", "within 0.03", "")
    fair = fairspec.fair_inputs(spec, simulate("abc", seed=1).drop(columns="s"))
    new = simulate("abc")
    assert list(fair.to_pandas()) == ["x", "y", "z"]
    np.testing.assert_allclose(fair.transform(new), fair.transform(simulate("abc", "b")), atol=0.06)
    pd.testing.assert_frame_equal(fair.transform(new.iloc[[7]]), fair.transform(new).iloc[[7]])
    assert judged(spec, new, lambda frame: model(fair.transform(frame)) / 2).verdict == "pass"
    assert judged(spec, new, lambda frame: model(frame) / 2).verdict == "fail"


def test_weights_count_as_repeated_rows():
    data = simulate(rows=400).assign(n=np.arange(400) % 4)
    weighted = judged(spec_of(more="weight n"), data)
    assert weighted.value == pytest.approx(judged(spec_of(more=""), data.loc[data.index.repeat(data.n)]).value)


def test_a_file_gives_what_a_frame_does(tmp_path):
    data = simulate(rows=500)
    data.rename(columns=str.upper).to_csv(tmp_path / "people.csv", index=False, sep=";", decimal=",")
    assert judged(spec_of(), tmp_path / "people.csv").value == judged(spec_of(), data).value


def test_the_model_sees_the_values_that_the_data_has():
    data = pd.DataFrame({"code": [1, 1, 2, 3, 3], "s": [1, 1, 2, 3, 3]})
    spec = spec_of("race -> s", more="", protected="race = code { A = 1, Other = * }")
    result = judged(spec, data, lambda frame: frame.code)
    assert result.value == pytest.approx((2 + 2 + 1 + 2 + 2) / 5)
    assert any("`3` for Other" in each for each in result.assumptions)


def test_intersections_change_together_and_attributes_one_by_one():
    data = pd.DataFrame({"race": [0, 0, 1, 1], "sex": [0, 1, 0, 1]}).eval("s = race + 2 * sex")
    for across, value in (("race", 1), ("race, sex", 2), ("race * sex", 2.5)):
        spec = spec_of("race, sex -> s", f"across {across} within 0", "protected sex")
        assert judged(spec, data, lambda frame: frame.race + 2 * frame.sex).value == value


def test_small_groups_are_reported_and_not_judged():
    data = pd.DataFrame({"race": [0] * 5 + [1] * 5 + [9]}).eval("s = race")
    result = judged(spec_of("race -> s", "within 1", "min_group 5"), data, lambda frame: frame.race)
    assert (result.verdict, result.value) == ("pass", 1)
    assert sum("not judged" in part.words for part in result.parts) == 4


def test_an_observed_confounder_is_adjusted_for():
    random = np.random.default_rng(3)
    z = random.normal(size=ROWS)
    race = (z + random.normal(size=ROWS) > 0).astype(int)
    data = pd.DataFrame({"race": race, "z": z, "x": race + 3 * z + random.normal(size=ROWS)}).eval("s = x")
    result = judged(spec_of("race <-> z\n race, z -> x\n x -> s", more=""), data, lambda frame: frame.x)
    assert result.value == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(("within", "verdict"), [("0.01", "fail"), ("0.4", "inconclusive"), ("0.9", "pass")])
def test_rows_with_no_counterfactual_could_go_either_way(within, verdict):
    data = simulate(rows=2000)
    data.loc[:999, "x"] = -99
    result = judged(spec_of(require=f"within {within}", more="decision hired = s >= 0.5\nmissing -99"), data)
    assert result.verdict == verdict and result.value < 0.4


@pytest.mark.parametrize(
    ("graph", "change", "words"),
    [
        (CHAIN, lambda data: data.assign(x=data.x > 0), "category"),
        (CHAIN, lambda data: data.assign(race="a"), "fewer than two"),
        (CHAIN, lambda data: data.assign(z=data.race == "a"), "cannot tell the effect"),
        (CHAIN + "\n race <-> x", None, "confounded"),
        (CHAIN + "\n latent k\n k -> x, y", None, "confounded"),
        (CHAIN + "\n latent m\n race -> m -> x", None, "is latent"),
        (CHAIN + "\n latent m\n race -> m -> s", None, "is latent"),
        (CHAIN + "\n race -> m -> x", None, "not in the data"),
        (CHAIN + "\n latent u, v\n x := (race == b) * u + v", None, "do not determine"),
        (CHAIN + "\n latent u\n x := abs(u + (race == b))", None, "do not determine"),
        (CHAIN + "\n z -> hired", None, "does not say how"),
    ],
)
def test_what_is_not_identified_is_inconclusive(graph, change, words):
    data = simulate(rows=300)
    result = judged(spec_of(graph, "within 1"), change(data) if change else data)
    assert result.verdict == "inconclusive" and words in result.reason


def test_without_a_model_it_is_inconclusive():
    result = judged(spec_of(require="within 1"), simulate(rows=100), None)
    assert result.verdict == "inconclusive" and "--model" in result.reason


def test_the_interface_refuses_what_it_cannot_do():
    data = simulate(rows=100)
    with pytest.raises(fairspec.DataError, match="category"):
        fairspec.fair_inputs(spec_of(), data.assign(x=np.where(data.x > 0, "red", "blue")))
    with pytest.raises(fairspec.DataError, match="no column `y`"):
        fairspec.fair_inputs(spec_of(), data).transform(data.drop(columns="y"))
    with pytest.raises(ValueError, match="`across` takes"):
        fairspec.counterfactuals(spec_of(), data, across="sex")
    with pytest.raises(fairspec.SpecError, match="inputs"):
        fairspec.counterfactuals(fairspec.parse("protected race\nscore s"), data)


@pytest.mark.parametrize("where", ["x > 0.5", "y > 0", "hired"])
def test_no_equation_is_fitted_on_rows_selected_by_its_result(where):
    result = judged(spec_of(more=f"decision hired = s >= 0.5\nwhere {where}"), simulate())
    assert (result.verdict, result.value) == ("inconclusive", None)
    assert "distorted by a `where`" in result.reason


def test_no_equation_is_fitted_across_a_collider_that_where_opens():
    spec = spec_of("latent u\n u -> x\n race, u -> z\n race -> x -> s", more="where z > 0")
    assert "confounded in the rows that `where` keeps" in judged(spec, simulate(), lambda rows: rows.x).reason


@pytest.mark.parametrize(
    ("graph", "where", "kept"),
    [
        (CHAIN, "z > 0", "z > 0"),
        (CHAIN, "y is not missing", "y == y"),
        ("latent u, v\n x := (race == b) + u\n y := x / 2 - 2 * (race == b) + z + v\n x, y, z -> s", "y > 0", "y > 0"),
    ],
)
def test_a_where_that_biases_no_fit_gives_the_true_change(graph, where, kept):
    data = simulate()
    true = sum((simulate(race=to).s - data.s).abs() for to in "ab")[data.eval(kept)].mean()
    assert judged(spec_of(graph, more=f"where {where}"), data).value == pytest.approx(true, rel=0.04)

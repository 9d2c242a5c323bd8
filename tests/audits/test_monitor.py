"""The monitor, against the definition, scikit-learn, and its own saved files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fairspec import DataError, Monitor

VERSION_1 = Path(__file__).with_name("monitor_version_1.json")
"""Every later release must open this file as it stands."""


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    group, (proxy, merit) = random.integers(2, size=4000), random.normal(size=(2, 4000))
    return pd.DataFrame({"proxy": 10 * proxy + 4 * group, "merit": merit, "sex": group})


def linear(rows):
    return 0.03 * rows.proxy - 0.1 * rows.merit


def mixed(rows):
    return linear(rows.fillna({"merit": 0})) + 0.2 * (rows.area == "north")


def test_it_is_the_dot_product_of_absolute_gradients(people):
    inputs = people[["proxy", "merit"]]
    standard = (inputs - inputs.mean()) / inputs.std()
    peer = LogisticRegression().fit(standard, people.sex)
    spread = peer.predict_proba(standard).prod(axis=1)
    expected = spread * (np.abs(peer.coef_[0]) @ ([0.03, 0.1] * inputs.std()))
    found = Monitor.fit(linear, people, "sex").check_batch(inputs).sensitivity
    # The steepest of several wide steps is a little above the slope at the point.
    assert 1 <= np.median(found / expected) < 1.2


def test_the_fit_agrees_with_scikit_learn(people, tmp_path):
    people["w"] = 1 + people.index % 3
    people.loc[people.merit > 1, "sex"] = 2 + people.index[people.merit > 1] % 2
    Monitor.fit(linear, people, "sex", weight="w").save(tmp_path / "m.json")
    gauge = json.loads((tmp_path / "m.json").read_text())["gauge"]
    standard = [(people[each["name"]] - each["mean"]) / each["deviation"] for each in gauge["inputs"]]
    terms = np.column_stack([term for each in standard for term in (each, each.abs(), each * 0)])
    found = np.concatenate(gauge["attributes"][0]["coefficients"])
    for place, group in enumerate(people.sex.unique()):
        peer = LogisticRegression(solver="newton-cholesky", tol=1e-9).fit(terms, people.sex == group, people.w)
        assert found[:, place] == pytest.approx(peer.coef_[0], abs=1e-3)


@pytest.mark.parametrize(("gradient", "factor"), [([0.06, -0.2], 2), ([0, 0], 1), ([np.nan, -0.1], 1)])
def test_a_given_gradient_is_used_unless_it_is_zero_or_missing(people, gradient, factor):
    given = Monitor.fit(linear, people, "sex", gradient=lambda rows: np.tile(gradient, (len(rows), 1)))
    assert given.threshold == pytest.approx(factor * Monitor.fit(linear, people, "sex").threshold)


def test_the_quantile_sets_the_share_of_alarms(people):
    found = Monitor.fit(linear, people, "sex", quantile=0.9).check_batch(people.drop(columns="sex"))
    assert found.alarm.sum() == 400
    assert {next(iter(each)) for each in found.features[found.alarm]} == {"proxy"}


def test_by_default_it_tells_a_fair_model_from_an_unfair_one(people):
    def share_of_alarms(frame):
        return Monitor.fit(linear, frame, "sex").check_batch(frame.drop(columns="sex")).alarm.mean()

    unrelated = people.assign(sex=np.random.default_rng(9).permutation(people.sex))
    assert share_of_alarms(unrelated) < 0.05 and share_of_alarms(people) > 0.5


def test_one_prediction_is_one_call_and_agrees_with_a_batch(people):
    calls = []
    monitor = Monitor.fit(lambda rows: calls.append(len(rows)) or linear(rows), people, "sex", threshold=0)
    expected = monitor.check_batch(people).iloc[7]
    for row in (people.iloc[7], people.iloc[[7]], people.iloc[7].to_dict()):
        calls.clear()
        reading = monitor.check(row)
        assert len(calls) == 1
        assert (reading.score, reading.sensitivity) == pytest.approx((linear(people)[7], expected.sensitivity))


def test_a_flat_score_raises_the_alarm(people):
    monitor = Monitor.fit(lambda rows: (rows.proxy > 0) & (rows.merit > 0), people, "sex")
    reading = monitor.check({"proxy": -5, "merit": -1})
    assert reading.alarm and np.isnan(reading.sensitivity)


def test_trees_with_categories_gaps_and_new_values_survive_saving(people, tmp_path):
    people["area"] = pd.Categorical(np.where(people.sex ^ (people.index % 9 == 0), "north", "south"))
    people["merit"] = people.merit.where(people.index % 7 > 0)
    people["years"], people["owner"] = people.index % 11, people.index % 2 == 0
    inputs = people.drop(columns="sex")
    model = HistGradientBoostingClassifier(max_iter=10).fit(inputs, mixed(people) > 0.1)
    monitor = Monitor.fit(model, people, "sex", threshold=0.05)
    monitor.save(tmp_path / "m.json")
    loaded = Monitor.load(tmp_path / "m.json", model)
    found = loaded.check_batch(inputs[:200])
    pd.testing.assert_frame_equal(found, monitor.check_batch(inputs[:200]))
    assert found.score.tolist() == pytest.approx(model.predict_proba(inputs[:200])[:, 1])
    assert "area" in loaded.check({"proxy": 0, "merit": None, "area": "east", "years": 3, "owner": True}).features
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]


def test_version_1_opens():
    reading = Monitor.load(VERSION_1, mixed).check({"proxy": 3, "merit": None, "area": "north"})
    assert (reading.score, reading.sensitivity) == pytest.approx((0.29, 0.15065), abs=1e-5)
    assert reading.alarm and next(iter(reading.features)) == "area"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace('"north",', ""), "damaged"),
        (lambda text: text.replace('"threshold": 0.05', '"threshold": NaN'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: "[]", "not a saved monitor"),
    ],
)
def test_a_bad_file_is_refused(change, message, tmp_path):
    (tmp_path / "m.json").write_text(change(VERSION_1.read_text()))
    with pytest.raises(DataError, match=message):
        Monitor.load(tmp_path / "m.json", mixed)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda monitor, people: monitor.check({"proxy": 1}), "no `merit`"),
        (lambda monitor, people: monitor.check({"proxy": "high", "merit": 1}), "`proxy` .* not a number"),
        (lambda monitor, people: monitor.check(people), "one row"),
        (lambda monitor, people: monitor.set_threshold(people, 99), "between 0 and 1"),
        (lambda monitor, people: Monitor.fit(linear, people[people.sex == 1], "sex"), "fewer than two groups"),
        (lambda monitor, people: Monitor.fit(linear, people.assign(id=people.index.map(str)), "sex"), "4,000 categ"),
        (lambda monitor, people: Monitor.fit(linear, people.assign(day=pd.Timestamp(0)), "sex"), "`day` holds neither"),
    ],
)
def test_misuse_is_named(people, use, message):
    with pytest.raises(DataError, match=message):
        use(Monitor.fit(linear, people, "sex"), people)

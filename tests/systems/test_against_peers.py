"""Classes, ranks, tops and periods, beside scikit-learn and pandas, in each engine."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import fairspec

CLASSES = ["bird", "cat", "dog"]


@pytest.fixture(scope="module")
def people():
    random, size = np.random.default_rng(15), 3000
    truth, chance, amount = random.choice(CLASSES, size), random.uniform(0.01, 0.99, size), random.normal(50, 9, size)
    return pd.DataFrame(
        {
            "g": random.choice(["a", "b", "c"], size, p=[0.5, 0.3, 0.2]),
            "truth": truth,
            "guess": np.where(random.random(size) < 0.6, truth, random.choice(CLASSES, size)),
            "p": chance,
            "y": (random.random(size) < chance).astype(int),
            "amount": amount,
            "estimate": amount + random.normal(0, 4, size),
            "position": random.integers(1, 200, size),
            "relevance": random.integers(0, 40, size),
            "query": random.integers(0, 25, size),
            "w": random.integers(1, 5, size),
            "day": (pd.Timestamp("2023-12-20") + pd.to_timedelta(random.integers(0, 400, size), "D")).astype(str),
        }
    )


@pytest.fixture(params=["frame", "csv", "spark"])
def figures(request, people, tmp_path):
    data = people
    if request.param != "frame":
        people.to_csv(data := tmp_path / "people.csv", index=False)
    if request.param == "spark":
        data = request.getfixturevalue("spark").read.csv(str(data), header=True, inferSchema=True).repartition(3)

    def of(text):
        groups = fairspec.evaluate(fairspec.parse(f"protected g\n{text}"), data).groups
        return {(*each.on, *each.group.values()): {k: f.value for k, f in each.metrics.items()} for each in groups}

    return of


def test_classes(people, figures):
    found = figures(
        "outcome truth { bird, cat, dog }\ndecision guess { dog, cat, bird }\nweight w\nreport ppv, tpr, f1"
    )
    for group, own in people.groupby("g"):
        expected = metrics.precision_recall_fscore_support(own.truth, own.guess, sample_weight=own.w, labels=CLASSES)
        for place, name in enumerate(CLASSES):
            got = found[f"guess = {name}", group]
            assert [got["ppv"], got["tpr"], got["f1"]] == pytest.approx([each[place] for each in expected[:3]])


def test_log_loss_r2_and_exposure(people, figures):
    found = figures(
        "outcome y\noutcome amount continuous\nscore p\nscore estimate in any\nrank position\nweight w\n"
        "report log_loss on p, y\nreport r2 on estimate, amount\nreport exposure"
    )
    for group, own in people.groupby("g"):
        assert found["p", "y", group]["log_loss"] == pytest.approx(metrics.log_loss(own.y, own.p, sample_weight=own.w))
        r2 = metrics.r2_score(own.amount, own.estimate, sample_weight=own.w)
        assert found["estimate", "amount", group]["r2"] == pytest.approx(r2)
        exposure = np.average(1 / np.log2(1 + own.position), weights=own.w)
        assert found["position", group]["exposure"] == pytest.approx(exposure)


def test_the_top_takes_all_who_tie(people, figures):
    found = figures(
        "decision five = top 5 by relevance per query\ndecision tenth = top 10% by relevance per query\n"
        "decision passed = p > 0.5\ndecision best = top 100 by relevance among passed\nreport selection_rate"
    )
    lists = people.groupby("query").relevance
    ahead = lists.rank(method="min", ascending=False) - 1
    passed = people[people.p > 0.5]
    expected = {
        "five": (ahead < 5).groupby(people.g).mean(),
        "tenth": (ahead * 10 < lists.transform("size")).groupby(people.g).mean(),
        "best": (passed.relevance.rank(method="min", ascending=False) <= 100).groupby(passed.g).mean(),
    }
    for name, rates in expected.items():
        assert {group: found[name, group]["selection_rate"] for group in "abc"} == pytest.approx(rates.to_dict())


@pytest.mark.parametrize(("period", "code"), [("year", "Y"), ("quarter", "Q"), ("month", "M"), ("week", "W")])
def test_periods(people, figures, period, code):
    found = figures(f"stratum t = {period}(day)\ndecision y\nreport selection_rate across g given t")
    expected = people.groupby(["g", pd.to_datetime(people.day).dt.to_period(code)]).y.mean()
    rates = [own["selection_rate"] for key, own in sorted(found.items()) if len(key) == 2]
    assert rates == pytest.approx(expected.tolist())


def test_a_table_of_counts_is_its_people(people):
    stages = people.assign(first=people.p > 0.3, second=(people.p > 0.3) & (people.y == 1))
    table = stages.groupby("g").agg(n=("g", "size"), first=("first", "sum"), second=("second", "sum")).reset_index()
    text = "protected g\ndecision first {0} favorable\ndecision second {0} favorable among first\nrequire four_fifths\n"
    text += "decision both = first and second favorable\n"
    counted = fairspec.evaluate(fairspec.parse(text.format("counts") + "weight n"), table)
    listed = fairspec.evaluate(fairspec.parse(text.format("")), stages)
    assert (counted.groups, counted.funnels) == (listed.groups, listed.funnels)
    assert counted.requirements == listed.requirements

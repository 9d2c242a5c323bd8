"""Metrics of scores and continuous outcomes, against scikit-learn, numpy and sums by hand."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sklearn

from fairspec.catalog.events import OUTCOME, YES
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError
from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse

WEIGHTS = ["", "weight people\n", "weight survey sampling\n"]


def random_table(seed):
    chance = np.random.default_rng(seed)
    size = chance.choice([120, 401])
    frame = pd.DataFrame(
        {
            "g": chance.choice(["a", "b", "c"], size),
            "site": chance.choice(["x", "y"], size),
            "y": chance.choice([0, 1, np.nan], size, p=[0.5, 0.4, 0.1]),
            "p": chance.random(size).round(chance.choice([1, 2, 17])),
            "people": chance.integers(0, 30, size),
            "survey": chance.lognormal(0, 3, size),
            "level": chance.choice(["Low", "Medium", "High"], size),
        }
    )
    frame["wide"] = (chance.normal(0, 40, size)).round(chance.choice([0, 3, 17]))
    frame["amount"] = np.where(chance.random(size) < 0.1, np.nan, (frame.wide + chance.normal(1, 3, size)).round())
    return frame


def weights_of(frame, weight):
    return frame[weight.split()[1]].astype(float) if weight else pd.Series(1.0, frame.index)


def figures(text, frame, tmp_path, seed):
    """Each reported group's rows and figures. Odd seeds go through a file."""
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    for entry in evaluate(parse(text), str(path) if seed % 2 else frame).groups:
        rows = frame
        for column, value in entry.group.items():
            rows = rows[rows[column] == value]
        yield rows, {name: figure.value for name, figure in entry.metrics.items()}


@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("score", ["p", "wide in any", "level { Low, Medium, High }"])
def test_ranks_and_spreads(tmp_path, seed, weight, score):
    frame = random_table(seed)
    column = frame[score.split()[0]]
    frame["s"] = column.map({"Low": 1, "Medium": 2, "High": 3}) if "level" in score else column
    frame["w"] = weights_of(frame, weight)
    listed = "auc, scoring_rate, mean_score, smd" + ", brier" * (score == "p")
    text = f"protected g reference a\noutcome y\nscore {score}\n{weight}report {listed}\n"
    text += "report auc across g given site\n"
    median = np.quantile(frame.s, 0.5, weights=frame.w, method="inverted_cdf") if weight else np.median(frame.s)
    found = list(figures(text, frame, tmp_path, seed))
    assert len(found) == 10
    for rows, got in found:
        known, mean = rows.dropna(subset="y"), np.average(rows.s, weights=rows.w)
        assert got["auc"] == pytest.approx(sklearn.roc_auc_score(known.y, known.s, sample_weight=known.w))
        assert got["scoring_rate"] == pytest.approx(np.average(rows.s > median, weights=rows.w))
        assert got["mean_score"] == pytest.approx(mean)
        if score == "p":
            assert got["brier"] == pytest.approx(sklearn.brier_score_loss(known.y, known.s, sample_weight=known.w))
        if len(rows) == len(frame):
            assert got["smd"] is None
            continue
        base = frame[(frame.g == "a") & frame.site.isin(rows.site)]
        spread = sum(np.cov(each.s, aweights=each.w, ddof=0) * each.w.sum() for each in (rows, base))
        people = rows.w.sum() + base.w.sum() - 2
        assert got["smd"] == pytest.approx((mean - np.average(base.s, weights=base.w)) / np.sqrt(spread / people))


@pytest.mark.parametrize("weight", WEIGHTS)
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("score", ["p", "wide in any", "level { Low, Medium, High }"])
def test_errors(tmp_path, seed, weight, score):
    frame = random_table(seed)
    column = frame[score.split()[0]]
    frame["s"] = column.map({"Low": 1, "Medium": 2, "High": 3}) if "level" in score else column
    frame["w"] = weights_of(frame, weight)
    text = f"protected g\noutcome amount continuous\nscore {score}\n{weight}report mae, rmse, mean_error, mean_score\n"
    found = list(figures(text, frame, tmp_path, seed))
    assert len(found) == 4
    for rows, got in found:
        known = rows.dropna(subset="amount")
        assert got == pytest.approx(
            {
                "mae": sklearn.mean_absolute_error(known.amount, known.s, sample_weight=known.w),
                "rmse": sklearn.root_mean_squared_error(known.amount, known.s, sample_weight=known.w),
                "mean_error": np.average(known.s - known.amount, weights=known.w),
                "mean_score": np.average(rows.s, weights=rows.w),
            }
        )
    assert evaluate(parse(text), frame).left_out[0].rows == frame.amount.isna().sum()


@pytest.mark.parametrize("weight", WEIGHTS)
def test_second_moments(weight):
    frame = random_table(1)
    text = f"protected g\noutcome amount continuous\nscore wide in any\n{weight}report rmse, scoring_rate\n"
    counts = count(parse(text), frame, ReadOptions())
    w, error = weights_of(frame, weight), (frame.wide - frame.amount).fillna(0)
    own = {"mass": 1, "score": frame.wide, "squared_score": frame.wide**2}
    own |= {"error": error, "absolute_error": error.abs(), "squared_error": error**2}
    own["above_median"] = frame.wide > np.quantile(frame.wide, 0.5, weights=w, method="inverted_cdf")
    for cell, moments in counts.table.moments.items():
        inside = (frame.g == cell.get("g")) & (frame.amount.notna() == (cell.get(OUTCOME) == YES))
        assert len(moments) == 27
        for (first, second), amount in moments.items():
            expected = (w ** (1 + ("sampling" in weight)) * own[first] * own[second])[inside].sum()
            assert float(amount) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("weight", WEIGHTS)
def test_mass_at_each_score(weight):
    frame = random_table(2).assign(p=lambda rows: rows.p.round(2))
    table = count(parse(f"protected g\noutcome y\nscore p\n{weight}report auc\n"), frame, ReadOptions()).table
    scores, masses = table.ranks.distribution(cell for cell in table.members((("g", "b"),)) if cell.get(OUTCOME) == YES)
    expected = weights_of(frame, weight)[(frame.g == "b") & (frame.y == 1)].groupby(frame.p).sum()
    assert list(scores) == list(expected.index)
    assert list(masses) == pytest.approx(list(expected))


@pytest.mark.parametrize("weight", WEIGHTS[:2])
@pytest.mark.parametrize("score", ["score s", "score s bins 1", "score t in any\ndecision d = t > -0.25"])
def test_many_rows_are_ranked_bin_by_bin(weight, score):
    chance, size = np.random.default_rng(0), 100_000
    frame = pd.DataFrame({"g": "a", "s": chance.random(size).round(4), "people": chance.integers(0, 4, size)})
    frame = frame.assign(y=chance.random(size) < frame.s, t=frame.s - 0.5)
    w = weights_of(frame, weight)
    got = evaluate(parse(f"protected g\noutcome y\n{score}\n{weight}report auc, scoring_rate\n"), frame).groups[0]
    median = np.median(np.repeat(frame.s, w.astype(int)))
    assert got.metrics["auc"].value == pytest.approx(sklearn.roc_auc_score(frame.y, frame.s, sample_weight=w), 1e-12)
    assert got.metrics["scoring_rate"].value == pytest.approx(np.average(frame.s > median, weights=w), 1e-12)


def test_limits_are_met_exactly():
    frame = pd.DataFrame({"g": ["a", "b"], "s": [0.33, 0.77], "y": [0, 1], "amount": [0.03, 0.87]})
    brier = (Fraction("0.33") ** 2 + Fraction("0.23") ** 2) / 2
    for text in (
        f"outcome y\nrequire brier == {brier}",
        "outcome amount continuous\nrequire mae == 0.2\nrequire mean_error == 0.1\nrequire rmse < 0.2237",
    ):
        assert evaluate(parse(f"protected g\nscore s\n{text}\n"), frame).verdict == "pass"


def test_smd_needs_a_reference_for_the_attribute():
    text = "protected g reference a\nprotected site\nscore p\nreport smd\n"
    for entry in evaluate(parse(text), random_table(0)).groups:
        assert (entry.metrics["smd"].value is None) == ("g" not in entry.group)


def test_auc_is_undefined_without_both_outcomes():
    frame = pd.DataFrame({"g": list("aabb"), "s": [0.25, 0.25, 0.35, 0.45], "y": [0, 1, 1, 1]})
    groups = evaluate(parse("protected g\noutcome y\nscore s\nreport auc\n"), frame).groups
    assert [entry.metrics["auc"].value for entry in groups] == [pytest.approx(5 / 6), 0.5, None]


def test_a_continuous_outcome_must_be_a_number():
    frame = pd.DataFrame({"g": ["a", "b"], "s": [0.25, 0.35], "amount": ["3", "lots"]})
    text = "protected g\noutcome amount continuous\nscore s\nreport mae\n"
    with pytest.raises(DataError) as caught:
        evaluate(parse(text), frame)
    assert caught.value.diagnostics[0].message == "column `amount` holds `lots`, not a number"
    assert evaluate(parse(text + "missing lots\n"), frame).groups[0].metrics["mae"].value == 2.75

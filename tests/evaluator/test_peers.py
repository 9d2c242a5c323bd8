"""Figures against Fairlearn's, and against ProPublica's."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics as sklearn

from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse

PEERS = {
    "selection_rate": fairlearn.selection_rate,
    "tpr": fairlearn.true_positive_rate,
    "fpr": fairlearn.false_positive_rate,
    "fnr": fairlearn.false_negative_rate,
    "tnr": fairlearn.true_negative_rate,
    "ppv": sklearn.precision_score,
    "accuracy": sklearn.accuracy_score,
    "f1": sklearn.f1_score,
}
SPEC = f"""protected g
outcome y
decision d favorable
weight w
require demographic_parity within 0.3
require four_fifths
require equalized_odds within 0.3
report {", ".join(PEERS)}
"""


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(20))
def test_random_tables_agree_with_fairlearn(tmp_path, seed):
    chance = np.random.default_rng(seed)
    size = chance.choice([8, 30, 200])
    frame = pd.DataFrame(
        {
            "g": np.resize(list("abcd")[: chance.integers(2, 5)], size),
            "y": chance.binomial(1, chance.uniform(0.2, 0.8), size),
            "d": chance.binomial(1, chance.uniform(0.2, 0.8), size),
            "w": chance.uniform(0.1, 5, size) if seed % 2 else 1,
        }
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    report = evaluate(parse(SPEC), frame)
    assert evaluate(parse(SPEC), tmp_path / "data.csv").groups == report.groups

    columns = {"y_true": frame.y, "y_pred": frame.d, "sensitive_features": frame.g}
    weights = {name: {"sample_weight": frame.w} for name in PEERS}
    theirs = fairlearn.MetricFrame(metrics=PEERS, sample_params=weights, **columns)
    for entry in report.groups:
        rows = frame[frame.g == entry.group["g"]] if entry.group else frame
        expected = theirs.by_group.loc[entry.group["g"]] if entry.group else theirs.overall
        bases = {"tpr": rows.y, "fnr": rows.y, "fpr": 1 - rows.y, "tnr": 1 - rows.y, "ppv": rows.d}
        bases["f1"] = rows.y + rows.d
        for name in PEERS:
            defined = name not in bases or bases[name].any()
            assert entry.metrics[name].value == (pytest.approx(expected[name]) if defined else None)

    gap, ratio, odds = report.requirements
    columns["sample_weight"] = frame.w
    assert gap.value == pytest.approx(fairlearn.demographic_parity_difference(**columns))
    if frame.d.any():
        assert ratio.value == pytest.approx(fairlearn.demographic_parity_ratio(**columns))
    if (frame.groupby("g").y.nunique() == 2).all():
        assert odds.value == pytest.approx(fairlearn.equalized_odds_difference(**columns))


def test_propublicas_false_positive_rates(public_data):
    spec = parse(
        'protected race { Black = "African-American", White = Caucasian }\n'
        "outcome two_year_recid\nscore decile_score in 1..10\ndecision high_risk = decile_score >= 5 adverse\n"
        "where race in { Black, White }\nrequire predictive_equality within 0.05"
    )
    report = evaluate(spec, public_data / "compas.csv")
    assert (report.verdict, report.rows.read, report.rows.used) == ("fail", 7214, 6150)
    assert [round(entry.metrics["fpr"].value, 4) for entry in report.groups[1:]] == [0.4485, 0.2345]

"""One library's audit by race, sex and both. Usage: peers.py LIBRARY PATH [--in-memory].

Each runs in its own environment, and reads only the columns that it needs. It prints the true positive rate of one
group, to show that all did the same job, and the seconds that the audit took once the frame was loaded.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd

COLUMNS = ["race", "sex", "repaid", "approved"]
WITNESS = "Black"


def aequitas():
    from aequitas.bias import Bias
    from aequitas.group import Group

    def audit(frame):
        frame = frame.rename(columns={"repaid": "label_value", "approved": "score"})
        frame["both"] = frame["race"] + " " + frame["sex"]
        table, _ = Group().get_crosstabs(frame, attr_cols=["race", "sex", "both"])
        references = {"race": "White", "sex": "M", "both": "White M"}
        table = Bias().get_disparity_predefined_groups(table, frame, references, check_significance=False)
        return table.set_index("attribute_value")["tpr"][WITNESS]

    return audit


def fairbench():
    import fairbench as fb

    def audit(frame):
        measures = [fb.measures.pr, fb.measures.tpr, fb.measures.tnr, fb.measures.ppv, fb.measures.acc]
        labels = {"predictions": frame["approved"].to_numpy(), "labels": frame["repaid"].to_numpy()}
        reports = [
            fb.reports.pairwise(sensitive=fb.Dimensions(fb.categories @ groups), measures=measures, **labels)
            for groups in (frame["race"], frame["sex"], frame["race"] + " " + frame["sex"])
        ]
        return float(reports[0]["min"]["tpr"][WITNESS])

    return audit


def fairlearn():
    from fairlearn import metrics
    from sklearn.metrics import accuracy_score, precision_score

    rates = {
        "selection_rate": metrics.selection_rate,
        "tpr": metrics.true_positive_rate,
        "fpr": metrics.false_positive_rate,
        "fnr": metrics.false_negative_rate,
        "tnr": metrics.true_negative_rate,
        "ppv": precision_score,
        "accuracy": accuracy_score,
    }

    def audit(frame):
        labels = {"y_true": frame["repaid"], "y_pred": frame["approved"]}
        tables = [
            metrics.MetricFrame(metrics=rates, sensitive_features=frame[groups], **labels).by_group
            for groups in (["race"], ["sex"], ["race", "sex"])
        ]
        return tables[0]["tpr"][WITNESS]

    return audit


def fairspec():
    from fairspec.evaluator.run import evaluate
    from fairspec.language.loading import parse

    def audit(frame):
        report = evaluate(parse(Path(__file__).with_name("audits").joinpath("plain.fair").read_text()), frame)
        return next(entry.metrics["tpr"].value for entry in report.groups if entry.group == {"race": WITNESS})

    return audit


if __name__ == "__main__":
    library, path, *in_memory = sys.argv[1:]
    audit = {each.__name__: each for each in (aequitas, fairbench, fairlearn, fairspec)}[library]()
    frame = pd.read_csv(path, usecols=COLUMNS) if path.endswith(".csv") else pd.read_parquet(path, columns=COLUMNS)
    if in_memory:
        audit(frame.head(1000))  # Loads whatever the library imports late.
    start = time.perf_counter()
    tpr = audit(frame)
    print(json.dumps({"tpr": float(tpr), "seconds": time.perf_counter() - start}))

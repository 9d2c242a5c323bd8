"""How often the 95% intervals hold the truth, in simulated datasets: python benchmarks/coverage.py [DATASETS]"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd

from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.language.loading import parse
from fairspec.stats.intervals import Intervals
from fairspec.table.judge import judge

DESIGNS = ((2, 10), (2, 300), (8, 10))
"""Groups, and people in each."""
DECISIONS = "outcome y\ndecision d\nmetric cost = (5 * fn + fp) / n"
SCORES, AMOUNTS = "outcome y\nscore s", "outcome y continuous\nscore s in any"


def decisions(random, shift):
    y = random.random(len(shift)) < 0.4
    return {"y": y, "d": random.random(len(shift)) < 0.25 + 0.35 * y + 0.2 * shift}


def survey(random, shift):
    people = decisions(random, shift)
    return people | {"w": np.ceil(random.lognormal(0.7 * people["d"], 0.7))}


def scores(random, shift):
    s = random.beta(1 + shift, 3).round(2)
    return {"s": s, "y": random.random(len(shift)) < s + 0.2 * shift}


def normal_errors(random, shift):
    return {"s": (0.5 * shift + random.normal(0, 1 + 0.5 * shift)).round(2), "y": np.zeros(len(shift))}


def skewed_errors(random, shift):
    return {"s": random.lognormal(0.5 * shift, 1).round(2), "y": np.zeros(len(shift))}


CASES = (
    ("", DECISIONS, decisions, ("selection_rate", "tpr", "f1", "fn_fp_ratio", "balanced_accuracy", "cost")),
    (", survey weights", DECISIONS + "\nweight w sampling", survey, ("selection_rate",)),
    ("", SCORES, scores, ("mean_score", "auc", "brier", "calibration_error")),
    (", normal", AMOUNTS, normal_errors, ("mean_error", "mae", "rmse", "smd")),
    (", lognormal", AMOUNTS, skewed_errors, ("mean_error", "mae", "rmse", "smd")),
)


def counted(head, metrics, people, shifts, size, datasets, random):
    """All the datasets go through `eval`'s own counting at once, as the values of one more attribute."""
    group = np.tile(np.repeat(np.arange(len(shifts)), size), datasets)
    columns = {"g": group, "trial": np.arange(len(group)) // (len(shifts) * size)}
    lines = [f"require parity({m}) across g given trial {kind}" for m in metrics for kind in ("within 1", "ratio 0.5")]
    spec = parse("\n".join(["protected g reference 0", head, *lines]))
    frame = pd.DataFrame(columns | people(random, np.array(shifts, float)[group]))
    counts = count(spec, frame, ReadOptions())
    return spec, Intervals(counts.table)


def true_figures(head, metrics, people, random):
    """For a shift of 0 and of 1, from 400,000 people each."""
    spec, intervals = counted(head, metrics, people, (0, 1), 400_000, 1, random)
    claims = (each.claims[0] for each in spec.requirements)
    return {c.metric.name: [float(intervals.table.value(c.metric, (("g", g),))) for g in "01"] for c in claims}


def coverage(head, metrics, people, truth, shifts, size, datasets, random):
    """By metric and kind of interval, the share that hold the truth, of those datasets that define the figure."""
    spec, intervals = counted(head, metrics, people, shifts, size, datasets, random)
    held = defaultdict(list)
    for requirement in spec.requirements:
        (claim,) = requirement.claims
        name = claim.metric.name
        for finding in judge(requirement, intervals.table):
            figures = {s: truth[name][shifts[int(dict(s)["g"])]] for s in finding.groups if s not in finding.undefined}
            if finding.value is None or (claim.ratio and name in ("mean_error", "smd")):
                continue
            least, most = min(figures.values()), max(figures.values())
            low, high = intervals.supports([finding])[0].limits
            held[name, "ratio" if claim.ratio else "gap"].append(
                low <= (least / most if claim.ratio else most - least) <= high
            )
            if not claim.ratio:
                scope = max(figures)
                _, low, high = intervals.method(claim.metric)(scope, intervals.tail())
                held[name, "figure"].append(low <= figures[scope] <= high)
    return {key: np.mean(values) for key, values in held.items()}


def main(datasets):
    random = np.random.default_rng(0)
    print("The lower of two runs: all groups alike, and every other group shifted. Each cell is figure / gap / ratio.")
    print("| Metric | " + " | ".join(f"{groups} groups of {size}" for groups, size in DESIGNS) + " |")
    print("| --- " * (len(DESIGNS) + 1) + "|")
    for label, head, people, metrics in CASES:
        truth, cells = true_figures(head, metrics, people, random), defaultdict(list)
        for groups, size in DESIGNS:
            shapes = ([0] * groups, [0, 1] * (groups // 2))
            runs = [coverage(head, metrics, people, truth, shifts, size, datasets, random) for shifts in shapes]
            for name in metrics:
                kinds = [kind for kind in ("figure", "gap", "ratio") if (name, kind) in runs[0]]
                cells[name].append(" / ".join(f"{100 * min(run[name, k] for run in runs):.1f}" for k in kinds))
        for name in metrics:
            print(f"| `{name}`{label} | {' | '.join(cells[name])} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)

"""Verdicts over every world of missing outcomes, against linear programmes and brute force."""

import random
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import fairspec

HEAD = "protected g\noutcome y\nscore s\ndecision d\nweight n\nmetric cost = (5 * fn + fp) / n\n"
# What one person adds above and below the line, from their outcome, decision and score.
RATIOS = {
    "tpr": lambda y, d, s: (y * d, y),
    "fpr": lambda y, d, s: ((1 - y) * d, 1 - y),
    "ppv": lambda y, d, s: (y * d, d),
    "npv": lambda y, d, s: ((1 - y) * (1 - d), 1 - d),
    "accuracy": lambda y, d, s: (y * d + (1 - y) * (1 - d), 1 + 0 * d),
    "f1": lambda y, d, s: (2 * y * d, y + d),
    "fn_fp_ratio": lambda y, d, s: (y * (1 - d), (1 - y) * d),
    "cost": lambda y, d, s: (5 * y * (1 - d) + (1 - y) * d, 1 + 0 * d),
    "mean_score_positive": lambda y, d, s: (y * s, y),
    "mean_score_negative": lambda y, d, s: ((1 - y) * s, 1 - y),
    "brier": lambda y, d, s: ((s - y) ** 2, 1 + 0 * d),
}


def people(seed, groups="abc", most_unknown=12):
    draw = random.Random(seed)
    kinds = [(g, y, d, draw.randint(5, 60)) for g in groups for y in (0, 1) for d in (0, 1)]
    kinds += [(g, None, draw.randint(0, 1), draw.randint(0, most_unknown)) for g in groups for _ in range(4)]
    return pd.DataFrame([(*kind, draw.randint(1, 99) / 100) for kind in kinds], columns=list("gydns"))


def evaluate(text, frame):
    return fairspec.evaluate(fairspec.parse(HEAD + text), frame)


def programme(ratio, rows):
    """Charnes and Cooper: t is 1 over the bottom, and each z is t times the people of a row who have the outcome."""
    known, unknown = rows[rows.y.notna()], rows[rows.y.isna()]
    fixed = [np.dot(part, known.n) for part in ratio(known.y, known.d, known.s)]
    without, having = (ratio(y + 0 * unknown.d, unknown.d, unknown.s) for y in (0, 1))
    top, bottom = (np.r_[having[i] - without[i], fixed[i] + np.dot(without[i], unknown.n)] for i in (0, 1))
    limits = np.c_[np.eye(len(unknown)), -unknown.n]
    return [sign * linprog(sign * top, limits, np.zeros(len(unknown)), [bottom], [1]).fun for sign in (1, -1)]


@pytest.mark.parametrize("seed", range(8))
def test_ends_equal_a_linear_programme(seed):
    frame = people(seed)
    result = evaluate("".join(f"require parity({name}) within 0.2\n" for name in RATIOS), frame)
    for (name, ratio), found in zip(RATIOS.items(), result.requirements, strict=True):
        ends = {g: programme(ratio, rows) for g, rows in frame.groupby("g")}
        for group in result.groups:
            figure = group.metrics[name]
            expected = ends[group.group["g"]] if group.group else programme(ratio, frame)
            assert [figure.least, figure.most] == pytest.approx(expected, abs=1e-7), name
            assert figure.low <= figure.least and (figure.high is None or figure.most <= figure.high)
        most = max(ends[a][1] - ends[b][0] for a, b in permutations(ends, 2))
        least = max(0, *(ends[a][0] - ends[b][1] for a, b in permutations(ends, 2)))
        assert (found.least, found.most) == pytest.approx((least, most), abs=1e-7), name
        assert found.verdict == ("pass" if most <= 0.2 else "fail" if least > 0.2 else "inconclusive")
        assert found.low <= found.least and (found.high is None or found.most <= found.high)


def grid_of_worlds(frame, steps):
    """Each group's tp, fp, fn and tn over a grid of the shares of its selected and its refused with the outcome."""
    shares = np.array(list(product(np.linspace(0, 1, steps), repeat=2))).T
    for _, rows in frame.groupby("g"):
        known = {(y, d): rows.n[(rows.y == y) & (rows.d == d)].sum() for y in (0, 1) for d in (0, 1)}
        refused, selected = (rows.n[rows.y.isna() & (rows.d == d)].sum() for d in (0, 1))
        moved = shares * [[selected], [refused]]
        yield (
            known[1, 1] + moved[0],
            known[0, 1] + selected - moved[0],
            known[1, 0] + moved[1],
            known[0, 0] + refused - moved[1],
        )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("line", "measure"),
    [
        ("parity(tpr) ratio 0.8", lambda a, b, c: np.minimum(np.minimum(a, b), c) / np.maximum(np.maximum(a, b), c)),
        ("parity(tpr) within 0.1 versus reference", lambda a, b, c: np.maximum(abs(b - a), abs(c - a))),
        (
            "parity(tpr) ratio 0.8 versus reference",
            lambda a, b, c: np.minimum(np.minimum(a / b, b / a), np.minimum(a / c, c / a)),
        ),
        ("abs(tpr[g = a] - tpr[g = b]) <= 0.1", lambda a, b, c: abs(a - b) + 0 * c),
        ("tpr >= 0.4 across g", lambda a, b, c: np.minimum(np.minimum(a, b), c)),
    ],
)
def test_every_kind_of_comparison_has_the_ends_of_a_fine_grid(seed, line, measure):
    frame = people(seed, most_unknown=5)
    rates = [tp / (tp + fn) for tp, _, fn, _ in grid_of_worlds(frame, 2)]
    figures = measure(*np.meshgrid(*(np.linspace(min(each), max(each), 101) for each in rates), sparse=True))
    spec = fairspec.parse(HEAD.replace("protected g", "protected g reference a") + f"require {line}")
    (found,) = fairspec.evaluate(spec, frame).requirements
    assert (found.least, found.most) == pytest.approx((figures.min(), figures.max()), abs=0.004)
    holds = figures >= found.limit if found.must_be == ">=" else figures <= found.limit
    assert found.verdict == ("pass" if holds.all() else "inconclusive" if holds.any() else "fail")


def test_two_metrics_fail_together_where_no_world_has_both():
    verdicts = set()
    for seed in range(40):
        frame = people(seed, "ab", most_unknown=25)
        first, second = ((tp / (tp + fn), fp / (fp + tn)) for tp, fp, fn, tn in grid_of_worlds(frame, 25))
        gaps = np.maximum(*(abs(one[:, None] - other) for one, other in zip(first, second, strict=True)))
        (found,) = evaluate("require equalized_odds within 0.05", frame).requirements
        if abs(gaps.min() - 0.05) > 0.01:
            assert found.verdict == ("fail" if gaps.min() > 0.05 else "inconclusive"), seed
            verdicts.add((found.verdict, "fail" in [each.verdict for each in found.comparisons]))
        assert (found.least, found.most) == pytest.approx((gaps.min(), gaps.max()), abs=0.012), seed
    assert ("fail", False) in verdicts and ("inconclusive", False) in verdicts


def test_a_sum_of_two_rates_and_a_sum_over_bins_have_exact_ends():
    frame = people(3, "a")
    ((tp, fp, fn, tn),) = grid_of_worlds(frame, 11)
    figures = evaluate("report balanced_accuracy, calibration_error", frame).groups[0].metrics
    balanced = (tp / (tp + fn) + tn / (tn + fp)) / 2
    assert figures["balanced_accuracy"].least == pytest.approx(balanced.min())
    assert figures["balanced_accuracy"].most == pytest.approx(balanced.max())
    bins = frame.assign(over=frame.n * (frame.s - frame.y.fillna(0)), free=frame.n * frame.y.isna())
    bins = bins.groupby((frame.s * 10 + 1e-9).astype(int))[["over", "free"]].sum()
    least = (bins.over - bins.over.clip(0, bins.free)).abs().sum()
    most = np.maximum(bins.over.abs(), (bins.over - bins.free).abs()).sum()
    found = figures["calibration_error"]
    assert (found.least, found.most) == pytest.approx((least / frame.n.sum(), most / frame.n.sum()))


def test_one_known_outcome_does_not_stand_for_thousands():
    rows = [(g, y, 1, 500, 0.5) for g in "ab" for y in (0, 1)] + [(g, 1, 0, 1, 0.5) for g in "ab"]
    frame = pd.DataFrame(rows + [(g, None, 0, 2999, 0.5) for g in "ab"], columns=list("gydns"))
    (found,) = evaluate("require equal_opportunity within 0.05", frame).requirements
    assert (found.verdict, found.value, found.least) == ("inconclusive", 0, 0)
    assert found.most == pytest.approx(500 / 501 - 500 / 3500)


def test_a_figure_with_no_bound_counts_the_unknown_against_coverage():
    frame = people(0, "ab").assign(n=100)
    (found,) = evaluate("require parity(auc) within 1", frame).requirements
    assert (found.verdict, found.coverage) == ("inconclusive", 0.5)
    assert evaluate("unknown y at random\nrequire parity(auc) within 1", frame).requirements[0].coverage == 1


@pytest.mark.parametrize("seed", range(3))
def test_at_random_weighs_the_known_by_the_inverse_of_their_share(seed):
    from sklearn.metrics import recall_score, roc_auc_score

    frame = people(seed, most_unknown=200)
    known = frame.dropna()
    weights = known.n * frame.groupby(["g", "d"]).n.transform("sum") / known.groupby(["g", "d"]).n.transform("sum")
    result = evaluate("unknown y at random\nreport tpr, auc", frame)
    plain = evaluate("report tpr", known.assign(n=weights.dropna().round()))
    for group, as_if_counted in zip(result.groups[1:], plain.groups[1:], strict=True):
        rows = known[known.g == group.group["g"]]
        tpr, own = group.metrics["tpr"], weights[rows.index]
        assert tpr.value == pytest.approx(recall_score(rows.y, rows.d, sample_weight=own))
        assert group.metrics["auc"].value == pytest.approx(roc_auc_score(rows.y, rows.s, sample_weight=own))
        # Reweighting adds nobody, so it must not narrow the interval as more people would.
        assert tpr.high - tpr.low > as_if_counted.metrics["tpr"].high - as_if_counted.metrics["tpr"].low


def test_at_random_says_nothing_where_nobody_has_an_outcome():
    rows = [(g, y, 1, 50, 0.5) for g in "ab" for y in (0, 1)] + [(g, None, 0, 50, 0.5) for g in "ab"]
    frame = pd.DataFrame(rows, columns=list("gydns"))
    (found,) = evaluate("unknown y at random\nrequire equal_opportunity within 0.05", frame).requirements
    assert (found.verdict, found.value, found.least, found.most) == ("inconclusive", None, 0, 0.5)

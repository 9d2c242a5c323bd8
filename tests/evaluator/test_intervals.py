import math
import random
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from fairspec.catalog.metrics import METRICS
from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse
from fairspec.model.claims import Parity
from fairspec.stats.estimate import minus, over
from fairspec.stats.intervals import comparisons, worst_pair
from fairspec.stats.means import mean, proportion, student_above
from fairspec.stats.significance import significance

GAP = Parity(METRICS["tpr"].named)
RATIO = Parity(METRICS["tpr"].named, ratio=1)
HEAD = "protected g\ndecision d favorable\nweight w\n"


def run(text, rows, columns="g d w"):
    return evaluate(parse(text), pd.DataFrame(rows, columns=columns.split()))


def selections(**groups):
    return [row for name, (hits, size) in groups.items() for row in ((name, 1, hits), (name, 0, size - hits))]


def exact_limits(hits, size, level=0.95):
    return tuple(stats.binomtest(hits, size).proportion_ci(level))


@pytest.mark.parametrize("tail", [0.025, 1e-4, 1e-9])
def test_proportions_are_clopper_and_pearsons(tail):
    for hits, misses in product((0, 0.3, 1, 2, 7, 39, 41, 500, 10**6, 10**9), repeat=2):
        if hits + misses:
            low = stats.beta.ppf(tail, hits, misses + 1) if hits else 0
            high = stats.beta.isf(tail, hits + 1, misses) if misses else 1
            assert proportion(hits, misses, tail)[1:] == pytest.approx((low, high), abs=0.01 * (high - low))


def test_students_t():
    for freedom, tail in product((1, 2, 9, 100, 5000), (0.025, 1e-5)):
        assert student_above(freedom, tail) == pytest.approx(stats.t.isf(tail, freedom), rel=1e-4)


@pytest.mark.parametrize("hits", [0, 3, 10])
def test_a_bounded_mean_of_two_values_is_a_proportion(hits):
    share = hits / 10
    assert mean(share, share * (1 - share), 10, 0, 1, 0.025)[1:] == pytest.approx(exact_limits(hits, 10), abs=1e-5)


@pytest.mark.parametrize("sizes", [(2, 2), (2, 10), (10, 10), (10, 20), (25, 25), (28, 28), (10, 60)])
def test_two_groups_are_covered_at_every_rate(sizes):
    """Sums the chance of every possible dataset, so no seed is involved."""
    first, second = ([proportion(hits, size - hits, 0.025) for hits in range(size + 1)] for size in sizes)
    rates = np.linspace(0.01, 0.99, 50)
    chances = [stats.binom.pmf(range(size + 1), size, rates[:, None]) for size in sizes]
    for claim in (GAP, RATIO):
        lows, highs = np.array([[worst_pair(claim, (a, b), (a, b), None, True) for a in first] for b in second]).T
        for (i, p), (j, q) in product(enumerate(rates), repeat=2):
            truth = abs(p - q) if claim is GAP else min(p, q) / max(p, q)
            assert chances[0][i] @ ((lows <= truth) & (truth <= highs)) @ chances[1][j] >= 0.95


@pytest.mark.parametrize(("groups", "size", "spread"), [(2, 5000, 0.1), (6, 10, 0), (6, 10, 0.4), (30, 5000, 0)])
def test_simulated_gaps_and_ratios_are_covered(groups, size, spread):
    rates = [0.3 + spread * (place % 2) for place in range(groups)]
    tail, held = 0.025 / comparisons(groups, False), {GAP: 0, RATIO: 0}
    for counts in stats.binom.rvs(size, rates, size=(400, groups), random_state=1).tolist():
        estimates = [proportion(hits, size - hits, tail) for hits in counts]
        for claim, truth in ((GAP, spread), (RATIO, 0.3 / max(rates))):
            low, high = worst_pair(claim, estimates, estimates, None, True)
            held[claim] += low <= truth <= high
    assert min(held.values()) / 400 >= 0.95


def test_many_groups_are_bounded_as_if_every_pair_were_visited():
    draw = random.Random(1)
    for _ in range(20):
        sizes = [draw.choice((3, 20, 200, 5000)) for _ in range(40)]
        groups = [proportion(hits := draw.randint(1, size - 1), size - hits, 1e-4) for size in sizes]
        for claim, combine, pick in ((GAP, minus, max), (RATIO, over, min)):
            pairs = [combine(a, b, True) for a, b in permutations(groups, 2)]
            low, high = pick(each.low for each in pairs), pick(each.high for each in pairs)
            found = worst_pair(claim, groups, groups, None, True)
            assert (found[0] <= low, found[1] >= high, found) == (True, True, pytest.approx((low, high), abs=0.02))


def test_z_and_fishers_p_match_scipy():
    draw = random.Random(2)
    tables = [(a, m, b, n) for m, n in ((1, 1), (4, 4), (3, 9)) for a in range(m + 1) for b in range(n + 1)]
    tables += [(draw.randint(0, 300), 300, draw.randint(0, 90), 90) for _ in range(40)]
    for hits, size, other, other_size in [*tables, (500_900, 10**6, 10**6, 2 * 10**6), (0, 10**5, 10**5, 10**5)]:
        table = [[hits, size - hits], [other, other_size - other]]
        z, p = significance(hits, size, other, other_size)
        assert p == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-6, abs=1e-290)
        assert z is None or z**2 == pytest.approx(stats.chi2_contingency(table, correction=False).statistic)


def test_an_audit_quotes_z_and_p():
    report = run(HEAD + "require four_fifths", selections(a=(2, 10), b=(15, 25)))
    (result,), figure = report.requirements, report.groups[1].metrics["selection_rate"]
    assert (round(result.z, 3), round(result.p, 4)) == (round(figure.z, 3), round(figure.p, 4)) == (-2.139, 0.0599)
    assert (figure.low, figure.high) == pytest.approx(exact_limits(2, 10), abs=1e-5)
    assert report.rows_for_frame()[1]["selection_rate_high"] == figure.high


@pytest.mark.parametrize(
    ("claim", "firm"),
    [
        ("four_fifths", "fail"),
        ("demographic_parity within 0.3", "pass"),
        ("demographic_parity within 0.1 versus reference", "fail"),
        ("demographic_parity ratio 0.5 versus reference", "pass"),
        ("selection_rate >= 0.35 across g", "pass"),
        ("0.5 >= selection_rate across g", "fail"),
        ("selection_rate[g = a] < selection_rate[g = b]", "pass"),
        ("abs(selection_rate[g = a] - selection_rate[g = b]) <= 0.1", "fail"),
        ("selection_rate[g = a] / selection_rate[g = b] == 1", "fail"),
    ],
)
def test_a_verdict_is_noisy_until_there_are_enough_rows(claim, firm):
    text = HEAD.replace("g\n", "g reference b\n", 1) + f"require {claim}\n"
    few, many = (selections(a=(2 * n, 5 * n), b=(3 * n, 5 * n)) for n in (1, 1000))
    seen = [run(text + more, rows) for more in ("", "confidence 95%") for rows in (few, many)]
    assert [each.verdict for each in seen] == [firm, firm, "inconclusive", firm]
    assert [[found.rule for found in each.diagnostics] for each in seen] == [["noisy"], [], [], []]
    assert all(result.low <= result.value for each in seen for result in each.requirements)


def test_a_group_size_is_not_noisy():
    assert run(HEAD + "confidence 99%\nrequire n >= 2 across g", selections(a=(1, 2), b=(0, 2))).verdict == "pass"


def test_a_bound_holds_in_all_groups_at_once():
    (result,) = run(HEAD + "require selection_rate <= 0.9 across g", selections(a=(50, 100), b=(0, 2))).requirements
    assert (result.low, result.high) == pytest.approx((exact_limits(50, 100, 0.975)[0], 1 - 0.0125**0.5), abs=1e-4)


def test_survey_weights_use_the_effective_size():
    rows = [("a", decision, weight) for decision in (0, 1) for weight in (1000, 1000, 4000)]
    figure = run("protected g\ndecision d\nweight w sampling", rows).groups[1].metrics["selection_rate"]
    assert (figure.low, figure.high, figure.p) == pytest.approx((*exact_limits(2, 4), None), abs=1e-5)


def test_f1_follows_from_an_exact_interval():
    rows = [("a", 1, 6, 1), ("a", 1, 1, 0), ("a", 0, 3, 1), ("a", 0, 50, 0)]
    figure = run(HEAD + "outcome y\nreport f1", rows, "g d w y").groups[0].metrics["f1"]
    assert [figure.low, figure.high] == pytest.approx([2 * p / (1 + p) for p in exact_limits(6, 10)], abs=1e-5)


def test_an_unbounded_mean_has_students_interval_or_none():
    values = [3, -1, 4, 1, 5.5]
    rows = [*(("a", value) for value in values), ("b", 0.1), ("b", 0.1), ("b", 0.1)]
    _, varied, alike = (
        each.metrics["mean_score"] for each in run("protected g\nscore s in any\nreport mean_score", rows, "g s").groups
    )
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert varied.high - varied.low == pytest.approx((high - low) * (1 + 3 / len(values) ** 0.5), rel=1e-4)
    assert (alike.low, alike.high) == (None, None)


@pytest.mark.parametrize("name", sorted(set(METRICS) - {"n"}))
def test_every_metric_has_limits_that_narrow_with_more_people(name):
    draw = random.Random(3)
    continuous = name in ("mae", "rmse", "mean_error", "r2")
    head = f"protected g reference b\noutcome y{' continuous' * continuous}\nscore s\ndecision d = s > 0.5 favorable\n"
    rows = [(draw.choice("ab"), draw.randint(0, 1), round(draw.random(), 2)) for _ in range(80)]
    widths = []
    for weight in (1, 10_000):
        report = run(
            f"{head}rank r\nweight w\nreport {name} across g",
            [(*row, weight, at) for at, row in enumerate(rows, 1)],
            "g y s w r",
        )
        figure = report.groups[1].metrics[name]
        assert figure.low < figure.value < figure.high < math.inf
        widths.append((figure.high - figure.low) / abs(figure.value))
    assert widths[1] < widths[0] / 30


@pytest.mark.parametrize(("size", "metric", "truth"), [(10, "mean_error", math.exp(0.5)), (300, "rmse", math.e)])
def test_skewed_errors_are_covered(size, metric, truth):
    draw = random.Random(7)
    rows = [(trial, 0, round(draw.lognormvariate(0, 1), 3)) for trial in range(400) for _ in range(size)]
    report = run(f"protected g\noutcome y continuous\nscore s in any\nreport {metric} across g", rows, "g y s")
    figures = [each.metrics[metric] for each in report.groups[1:]]
    assert sum(each.low <= truth <= each.high for each in figures) >= 0.93 * 400

"""`individual_fairness`, against every pair in exact arithmetic."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import fairspec
from fairspec.evaluator.individuals import neighbours


def judged(data, rule, head="score s"):
    spec = fairspec.parse(f"protected g\n{head}\nrequire individual_fairness{rule}\n")
    if isinstance(data, dict):
        data = pd.DataFrame(data).assign(g="one")
    return fairspec.evaluate(spec, data).requirements[0]


def brute_force(frame, distance, within):
    """The share of wronged rows, the gap in each close pair that has one, and the share with a neighbour."""
    a, b, s, w = ([Fraction(str(value)) for value in frame[name]] for name in "absw")
    kinds, reaches = list(frame["kind"]), []
    for column in (a, b):
        mean = sum(x * weight for x, weight in zip(column, w, strict=True)) / sum(w)
        reaches.append(
            distance**2 * sum((x - mean) ** 2 * weight for x, weight in zip(column, w, strict=True)) / sum(w)
        )
    close = {
        (i, j): abs(s[i] - s[j])
        for i, j in combinations(range(len(frame)), 2)
        if w[i] and w[j] and kinds[i] == kinds[j]
        if (a[i] - a[j]) ** 2 <= reaches[0] and (b[i] - b[j]) ** 2 <= reaches[1]
    }
    gaps = {pair: gap for pair, gap in close.items() if gap > within}
    wronged, compared = (sum(w[row] for row in set().union(*pairs)) / sum(w) for pairs in (gaps, close))
    return wronged, gaps, compared


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_every_pair(seed, monkeypatch, tmp_path):
    monkeypatch.setattr(neighbours, "BATCH", 16)
    monkeypatch.setattr(neighbours, "WIDEST_SEARCH", 32)
    random = np.random.default_rng(seed)
    size = int(random.integers(1, 130))
    frame = pd.DataFrame({name: random.normal(size=size).round(random.choice([0, 1, 12])) for name in "ab"}).assign(
        s=random.random(size).round(random.choice([1, 2, 12])),
        w=[1, *random.choice([0, 0.1, 1, 2.5], size - 1)],
        kind=random.choice(["x", "y", "z"][: seed % 3 + 1], size),
        g="one",
    )
    distance, within = random.choice(["0", "0.1", "0.5", "1", "9"]), random.choice(["0", "0.1", "0.3", "0.7"])
    share, gaps, compared = brute_force(frame, Fraction(distance), Fraction(within))
    frame.to_csv(tmp_path / "rows.csv", index=False)
    data = tmp_path / "rows.csv" if seed % 2 else frame
    result = judged(data, f"(a, kind, b) distance {distance} within {within} except 30%", "score s\nweight w")
    assert result.value == pytest.approx(float(share), abs=1e-12)
    assert result.verdict == ("fail" if share > Fraction(3, 10) else "pass" if compared >= 0.1 else "inconclusive")
    assert result.coverage == pytest.approx(float(compared), abs=1e-12)
    widest = {}
    for pair, gap in gaps.items():
        lower = min(pair, key=frame["s"].get)
        widest[lower] = max(gap, widest.get(lower, 0))
    assert [part.value for part in result.parts] == pytest.approx(sorted(map(float, widest.values()))[::-1][:5])
    for part in result.parts:
        assert part.value == pytest.approx(float(gaps[part.rows[0] - 1, part.rows[1] - 1]))


@pytest.mark.parametrize(("within", "verdict"), [("0.1", "pass"), ("0.09999999999999999999", "fail")])
def test_a_gap_of_exactly_the_tolerance_passes(within, verdict):
    assert judged({"a": [7, 7], "s": [0.3, 0.4]}, f"(a) distance 1 within {within}").verdict == verdict


@pytest.mark.parametrize("kind", ["float64", "float32", "Float32", "str", "category"])
@pytest.mark.parametrize(("distance", "verdict"), [("2", "fail"), ("1.99999999999999999999", "inconclusive")])
def test_rows_exactly_the_distance_apart_are_close(distance, verdict, kind):
    data = {"a": pd.Series([0.1, 0.7]).astype(kind), "s": [0, 1]}
    assert judged(data, f"(a) distance {distance} within 0").verdict == verdict


def test_a_share_of_exactly_the_exception_passes():
    data = {"a": ["x", "X ", "y"], "d": [0, 1, 1], "w": [0.1, 0.2, 0.7]}
    assert judged(data, "(a) distance 1 within 0 except 30%", "decision d\nweight w").verdict == "pass"
    assert judged(data, "(a) distance 1 within 0 except 29.99999999999999%", "decision d\nweight w").verdict == "fail"


@pytest.mark.parametrize("lacking", [None, "?", 99])
def test_a_missing_value_never_passes_until_it_is_left_out(lacking):
    data, rule, head = {"a": [1, 1, lacking], "s": [0.5, 0.5, 1]}, "(a) distance 1 within 0", 'score s\nmissing "?", 99'
    result = judged(data, rule, head)
    assert result.verdict == "inconclusive"
    assert judged(data, rule, f"{head}\n{result.reason.split('`')[-2]}").verdict == "pass"
    assert judged({"a": [1, 1, lacking], "s": [0, 1, 1]}, rule, head).verdict == "fail"


@pytest.mark.parametrize("values", [["1", "1.01", "unsure"], ["$100", "$101", "$9,000"], [1, 1.01, np.inf]])
def test_numbers_are_never_compared_as_text(values):
    result = judged({"a": values, "s": [0, 1, 1]}, "(a) distance 1 within 0")
    assert result.verdict == "inconclusive"
    assert "neither numbers nor words" in result.reason


def test_an_absent_column_never_passes():
    assert judged({"s": [0, 1]}, "(a) distance 1 within 0").reason == "the data has no column `a`"


def test_row_numbers_count_the_rows_that_are_filtered_out():
    data = {"a": [5, 5, 5], "s": [1, 0.25, 0.75], "keep": [0, 1, 1]}
    (part,) = judged(data, "(a) distance 1 within 0", "score s\nwhere keep == 1").parts
    assert (part.rows, part.value) == ((2, 3), 0.5)


def test_identical_rows_are_not_paired_off():
    result = judged({"a": np.zeros(100_000), "s": np.r_[np.full(99_999, 0.5), 1]}, "(a) distance 1 within 0.1")
    assert result.value == 1

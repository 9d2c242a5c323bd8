"""Groups that are known only by their probabilities, beside numpy and beside simulations."""

import numpy as np
import pandas as pd
import pytest

import fairspec

HEAD = "protected race estimated { A: a, B: b, C: c, D: e }\ndecision d favorable\n"
COLUMNS = ["a", "b", "c", "e"]


def simulated(size, by_group, by_place, seed=0):
    """Calibrated probabilities. Group A, and places where it is common, are approved less."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet([0.4] * 4, size)
    group = (random.random(size)[:, None] > chances.cumsum(axis=1)).sum(axis=1)
    decision = random.random(size) < 0.7 - by_group * (group == 0) - by_place * chances[:, 0]
    people = pd.DataFrame(chances, columns=COLUMNS).assign(d=decision.astype(int), w=random.integers(1, 9, size))
    people = people.assign(
        apr=(5 + (group == 0) + random.normal(size=size)).round(2), sex=random.choice(["F", "M"], size)
    )
    rates = people.d.groupby(group).mean()
    return people, rates.min() / rates.max()


@pytest.mark.parametrize("engine", ["frame", "csv", "spark"])
def test_both_estimates_agree_with_numpy(engine, request, tmp_path):
    people = data = simulated(3000, 0.2, 0.1)[0]
    if engine != "frame":
        people.to_csv(data := tmp_path / "a.csv", index=False)
    if engine == "spark":
        data = request.getfixturevalue("spark").read.csv(str(data), header=True, inferSchema=True)
    text = HEAD + "protected sex\nscore apr in any\nweight w\nreport selection_rate, mean_score across race, race * sex"
    for entry in fairspec.evaluate(fairspec.parse(text), data).groups[1:]:
        own = people[people.sex == entry.group["sex"]] if "sex" in entry.group else people
        chances, place, root = own[COLUMNS].to_numpy(), "ABCD".index(entry.group["race"]), np.sqrt(own.w.to_numpy())
        for name, values in (("selection_rate", own.d), ("mean_score", own.apr)):
            weighted = np.average(values, weights=own.w * chances[:, place])
            regressed = np.linalg.lstsq(chances * root[:, None], values * root, rcond=None)[0][place]
            figure = entry.metrics[name]
            assert [figure.value, figure.least, figure.most] == pytest.approx(
                [weighted, *sorted((weighted, regressed))], abs=1e-4
            )


@pytest.mark.parametrize(
    ("by_group", "by_place", "is_between"), [(0.16, 0, True), (0, 0.25, True), (0.1, 0.15, True), (0.25, -0.22, False)]
)
def test_the_truth_is_between_unless_group_and_place_pull_apart(by_group, by_place, is_between):
    people, truth = simulated(200_000, by_group, by_place)
    (result,) = fairspec.evaluate(fairspec.parse(HEAD + "require four_fifths"), people).requirements
    assert (result.least - 0.015 <= truth <= result.most + 0.015) == is_between
    assert result.verdict != "pass" or truth >= 0.8 or not is_between


def judged(rows, line="require four_fifths"):
    spec = fairspec.parse(f"protected race estimated {{ A: a, B: b }}\ndecision d favorable\nweight n\n{line}")
    return fairspec.evaluate(spec, pd.DataFrame(rows, columns=["a", "b", "d", "n"]))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([(0.5, 0.5, 1, 500), (0.5, 0.5, 0, 500)], "say too little"),
        ([(0.51, 0.49, 1, 500), (0.51, 0.49, 0, 500), (0.49, 0.51, 1, 500), (0.49, 0.51, 0, 500)], "say too little"),
        ([(0.7, 0.3, 1, 880), (0.7, 0.3, 0, 120), (0.3, 0.7, 1, 990), (0.3, 0.7, 0, 10)], "outside 0..1"),
    ],
)
def test_a_regression_that_cannot_be_trusted_never_passes(rows, words):
    (result,) = judged(rows, "require demographic_parity within 0.9").requirements
    assert result.verdict == "inconclusive" and words in result.reason


@pytest.mark.parametrize(
    ("row", "words"),
    [((0.6, 0.3), "do not add up to 1"), ((70, 30), "in 0..1"), ((-0.1, 1.1), "in 0..1"), ((None, 1), "a probability")],
)
def test_bad_probabilities_are_refused(row, words):
    with pytest.raises(fairspec.DataError, match=words):
        judged([(0.67, 0.34, 1, 5), (0, 1, 0, 5), (*row, 1, 5)])


def test_each_group_may_be_nearer_another_estimate():
    """A and B are both at 0.6 by one estimate and 0.4 by the other, and need not be at the same one."""
    rows = [
        (*p, d, n)
        for p, yes in (((0.5, 0, 0.5), 6000), ((0, 0.5, 0.5), 6000), ((0, 0, 1), 8000))
        for d, n in ((1, yes), (0, 10_000 - yes))
    ]
    text = "protected r estimated { A: a, B: b, C: c } reference A\ndecision d favorable\nweight n\n"
    text += "require four_fifths versus reference"
    (result,) = fairspec.evaluate(
        fairspec.parse(text), pd.DataFrame(rows, columns=["a", "b", "c", "d", "n"])
    ).requirements
    assert (result.least, result.verdict) == (1, "inconclusive")


def test_people_with_no_probabilities_count_against_coverage():
    rows = [(1, 0, 1, 50), (1, 0, 0, 50), (0, 1, 1, 50), (0, 1, 0, 50)]
    assert judged(rows).verdict == "pass"
    assert judged([*rows, (None, None, 0, 200)]).requirements[0].coverage == 0.5


@pytest.mark.parametrize(
    "line",
    [
        "where race == A",
        "require selection_rate[race = A] >= selection_rate[race = B]",
        "outcome y\nscore s\nrequire parity(auc)",
    ],
)
def test_what_needs_each_persons_group_is_refused(line):
    with pytest.raises(fairspec.SpecError, match="are estimated"):
        fairspec.parse(HEAD + line)

"""Ranges, verdicts and tipping points on a construct, beside the corners of the worlds and beside simulations."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import fairspec

HEAD = "protected g\noutcome y\nconstruct c measured by y\ndecision d\nweight n\nworldview structural_bias"
METRICS = {
    "tpr": lambda tp, fp, fn, tn: tp / (tp + fn),
    "fpr": lambda tp, fp, fn, tn: fp / (fp + tn),
    "ppv": lambda tp, fp, fn, tn: tp / (tp + fp),
    "accuracy": lambda tp, fp, fn, tn: (tp + tn) / (tp + fp + fn + tn),
}
COMPAS = {"Black": (1369, 805, 532, 990), "White": (505, 349, 461, 1139)}


def frame(counts):
    kinds = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = [(g, *kind, n) for g, own in counts.items() for kind, n in zip(kinds, own, strict=True)]
    return pd.DataFrame(rows, columns=["g", "y", "d", "n"])


def table(kind, ranges):
    return f"\n{kind} g {{ {', '.join(f'{g}: {low:.4f}..{high:.4f}' for g, (low, high) in ranges.items())} }}"


def judged(text, data):
    return fairspec.evaluate(fairspec.parse(text), data).requirements[0]


def corners(counts, missed, spurious):
    """Each corner's tp, fp, fn and tn. The unknowns are the missed and the spurious, with each decision."""
    tp, fp, fn, tn = counts
    rows = [*np.eye(4), *-np.eye(4)]
    limits = [fp, tn, tp, fn, 0, 0, 0, 0]
    for sign, m, s in ((-1, missed[0], spurious[0]), (1, missed[1], spurious[1])):
        rows += [sign * np.array([1 - m, 1 - m, m, m]), sign * np.array([0, 0, 1, 1])]
        limits += [sign * m * (tp + fn), sign * s * (tp + fn)]
    rows, limits = np.array(rows), np.array(limits)
    chosen = np.array(list(combinations(range(12), 4)))
    chosen = chosen[np.abs(np.linalg.det(rows[chosen])) > 1e-9]
    points = np.linalg.solve(rows[chosen], limits[chosen][..., None])[..., 0]
    a1, a0, b1, b0 = points[(points @ rows.T <= limits + 1e-7).all(axis=1)].T
    return tp + a1 - b1, fp - a1 + b1, fn + a0 - b0, tn - a0 + b0


def by_corners(metric, counts, missed, spurious, limit):
    ends = [(min(f), max(f)) for f in (METRICS[metric](*corners(counts[g], missed[g], spurious[g])) for g in counts)]
    most = max(one[1] - another[0] for i, one in enumerate(ends) for j, another in enumerate(ends) if i != j)
    least = max(0, max(low for low, _ in ends) - min(high for _, high in ends))
    return least, most, "pass" if most <= limit else "fail" if least > limit else "inconclusive"


@pytest.mark.parametrize("seed", range(24))
def test_ends_verdicts_and_tipping_points_are_those_of_the_corners(seed):
    random, groups, metric = np.random.default_rng(seed), "abc"[: 2 + seed % 2], list(METRICS)[seed % 4]
    counts = {g: tuple(random.integers(40, 120, 4).tolist()) for g in groups}
    beliefs = {kind: {g: sorted(random.integers(0, 9, 2) / 100) for g in groups} for kind in ("missed", "spurious")}
    limit = random.choice([0.05, 0.15, 0.35])
    text = HEAD + "".join(table(*each) for each in beliefs.items()) + f"\nrequire parity({metric}) on c within {limit}"
    result = judged(text, frame(counts))
    least, most, verdict = by_corners(metric, counts, *beliefs.values(), limit)
    assert (result.least, result.most, result.verdict) == (pytest.approx(least), pytest.approx(most), verdict)

    def verdict_at(kind, group, side, value):
        ends = [value, beliefs[kind][group][1]] if side == 0 else [beliefs[kind][group][0], value]
        return by_corners(metric, counts, *(beliefs | {kind: beliefs[kind] | {group: ends}}).values(), limit)[2]

    for point in result.tipping:
        kind, group, back = point.belief, point.group["g"], 1e-4 * np.sign(point.declared - point.value)
        is_outwards = verdict != "inconclusive"
        side = int((point.value > point.declared) == is_outwards)
        assert verdict_at(kind, group, side, point.value) == point.verdict != verdict
        assert verdict_at(kind, group, side, point.value + back) == verdict
    tipped = {(each.belief, each.group["g"]) for each in result.tipping}
    for kind, group in set(product(beliefs, groups)) - tipped if verdict != "inconclusive" else ():
        assert verdict_at(kind, group, 0, 0) == verdict_at(kind, group, 1, 0.5) == verdict
    if verdict == "inconclusive":
        assert [each.verdict for each in result.believed.worlds] == ["pass", "fail"]


def test_the_published_compas_figures():
    text = HEAD + table("missed", {"Black": (0, 0), "White": (0, 0.05)}) + "\nrequire {} on c within 5%"
    finding, defence = (
        judged(text.replace("{}", name), frame(COMPAS)) for name in ("predictive_equality", "predictive_parity")
    )
    figures = [each.value for each in (finding.tipping[1], defence.tipping[1], finding.believed.equal_at[0])]
    assert [round(each, 3) for each in figures] == [0.388, 0.072, 0.235]


def simulated(random, size, by_decision=0.0, rates=(0.4, 0.4)):
    g, h = random.choice(["a", "b"], size), random.choice(["F", "M"], size)
    c = random.random(size) < np.where(g == "a", *rates)
    d = random.random(size) < 0.2 + 0.4 * c + 0.1 * (g == "a") + 0.05 * (h == "F")
    y = c & (random.random(size) > np.where(g == "a", 0.05, 0.2) + by_decision * (d - 0.5))
    return pd.DataFrame({"g": g, "h": h, "c": c, "d": d, "y": y, "n": 1})


def gap(people, metric, by):
    def figure(own):
        return METRICS[metric](*((own.c.eq(c) & own.d.eq(d)).sum() for c, d in ((1, 1), (0, 1), (1, 0), (0, 0))))

    return np.ptp([figure(own) for _, own in people.groupby(by)])


@pytest.mark.parametrize(("metric", "by"), list(product(METRICS, ["g", "h"])))
def test_the_true_figure_is_inside_the_range_and_a_world_reaches_its_end(metric, by):
    people = simulated(np.random.default_rng(5), 1500, by_decision=0.1)
    missed = {g: 1 - own.y[own.c].mean() for g, own in people.groupby("g")}
    text = f"protected h\n{HEAD}" + table("missed", {g: (m - 0.01, m + 0.02) for g, m in missed.items()})
    line = f"\nrequire parity({metric}) on c across {by} within "
    result = judged(text + line + "1", people.drop(columns="c"))
    assert result.least <= gap(people, metric, by) <= result.most
    failing = judged(text + line + f"{result.most - 0.001:.4f}", people.drop(columns="c")).believed.worlds[-1]
    rows = [
        (*e.group.values(), e.decision, c, n)
        for e in failing.cells
        for c, n in ((1, e.having), (0, e.people - e.having))
    ]
    world = pd.DataFrame(rows, columns=["h", "g", "d", "y", "n"])
    replayed = judged(f"protected h\nprotected g\noutcome y\ndecision d\nweight n{line.replace(' on c', '')}1", world)
    assert failing.verdict == "fail" and replayed.value == pytest.approx(result.most, abs=2e-4)


def test_errors_that_ignore_the_decision_narrow_the_range():
    """Then the missed are like the caught, so a true positive rate is as recorded."""
    text = HEAD + table("missed", {"Black": (0, 0.1), "White": (0, 0.3)}) + "\nrequire equal_opportunity on c within 5%"
    result = judged(text + "\ncausal {\ng -> c, y, d\nc -> y, d\n}", frame(COMPAS))
    plain = judged(text, frame(COMPAS))
    assert result.least == result.most == pytest.approx(1369 / 1901 - 505 / 966)
    assert (result.verdict, plain.verdict, result.believed.without_graph) == (
        "fail",
        "inconclusive",
        (plain.least, plain.most),
    )
    assert judged(text + "\ncausal {\ng -> c, y, d\nc -> y, d\nd -> y\n}", frame(COMPAS)).most == plain.most


def test_equal_groups_move_together():
    """Equal rates leave one free number, so trying each value of it gives the range."""
    text = HEAD + " + wae" + table("missed", {"Black": (0, 0.2), "White": (0, 0.4)})
    result, gaps = judged(text + "\nrequire predictive_equality on c within 5%", frame(COMPAS)), []
    for rate in np.linspace(1901 / 3696, 1901 / 0.8 / 3696, 200):
        shares = {g: 1 - (own[0] + own[2]) / (rate * sum(own)) for g, own in COMPAS.items()}
        gaps.append(by_corners("fpr", COMPAS, {g: (m, m) for g, m in shares.items()}, dict.fromkeys(COMPAS, (0, 0)), 0))
    assert result.most == pytest.approx(max(each[1] for each in gaps), abs=1e-3)
    assert result.least == pytest.approx(min(each[0] for each in gaps), abs=1e-3)


def test_the_interval_covers_the_range_of_the_population():
    random, spec = np.random.default_rng(2), HEAD + table("missed", {"Black": (0, 0), "White": (0.1, 0.2)})
    spec, covered = fairspec.parse(spec + "\nreport ppv on c across g"), 0
    low, high = (pick(METRICS["ppv"](*corners(COMPAS["White"], (0.1, 0.2), (0, 0)))) for pick in (min, max))
    for _ in range(80):
        sample = {g: random.multinomial(800, np.array(own) / sum(own)) for g, own in COMPAS.items()}
        figure = fairspec.evaluate(spec, frame(sample)).groups[-1].metrics["ppv"]
        covered += figure.low <= low and high <= figure.high
    assert covered >= 74


def test_more_errors_than_people_is_no_pass():
    text = HEAD + table("missed", {"Black": (0.9, 1), "White": (0, 0)}) + "\nrequire accuracy >= 0 on c"
    result = fairspec.evaluate(fairspec.parse(text), frame(COMPAS))
    assert result.verdict == "inconclusive" and [each.rule for each in result.diagnostics] == ["belief-contradicted"]


def test_missing_outcomes_may_have_the_construct_too():
    data = pd.concat([frame(COMPAS), pd.DataFrame([("White", None, 1, 100)], columns=["g", "y", "d", "n"])])
    text = HEAD + table("missed", {"Black": (0, 0), "White": (0, 0.1)}) + "\n{}\nrequire ppv[g = White] >= 0.5 on c"
    for line, (least, most) in {"": (0, 100), "unknown y 20%..30%": (20, 30)}.items():
        result = judged(text.replace("{}", line), data)
        assert (result.least, result.most) == pytest.approx(
            ((505 + least) / 954, (505 + most + (966 + most) / 9) / 954)
        )


def test_the_page_plots_the_figure_against_the_error():
    text = HEAD + table("missed", {"Black": (0, 0), "White": (0, 0.2)}) + "\nrequire predictive_equality on c within 5%"
    assert "tips at 38.8%" in fairspec.evaluate(fairspec.parse(text), frame(COMPAS)).to_html()


@pytest.mark.parametrize(("old", "new"), [("0.2000", "0.1"), ("10%..90%", "40%..60%"), ("missed", "spurious")])
def test_a_narrower_belief_is_a_change(old, new):
    text = HEAD + table("missed", {"a": (0, 0), "b": (0, 0.2)}) + "\nunknown y 10%..90%\nrequire equalized_odds on c"
    assert fairspec.diff(fairspec.parse(text), fairspec.parse(text.replace(old, new))).verdict == "changed"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("require equalized_odds on c", "nothing says how far `y` departs from `c`"),
        ("missed g { a: 0, b: 0 }\nspurious g { a: 0 }", "leaves out `b`"),
        ("decision e among d\nmissed g { a: 0, b: 5% }\nrequire equalized_odds on e, c", "`among` a stage"),
        ("missed g { a: 20%..10% }", "lower end"),
        ("construct e measured by z", "unknown yes-or-no outcome `z`"),
        ("causal {\nconstruct other\nother -> y\n}", "one name"),
    ],
)
def test_bad_specs_are_refused(lines, words):
    with pytest.raises(fairspec.SpecError, match=words):
        fairspec.parse(f"{HEAD}\n{lines}")

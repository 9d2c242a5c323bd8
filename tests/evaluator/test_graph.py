import numpy as np
import pandas as pd
import pytest

import fairspec
from fairspec.data.counting import count
from fairspec.data.limits import SAMPLE_ROWS
from fairspec.data.options import ReadOptions
from fairspec.evaluator.dependence import chi_squared_tail, dependence

CHAIN = "protected a\ncausal {\n a -> z -> y\n}\n"
APART = "protected a\ncausal {\n latent l\n a -> l\n y -> l\n}\n"


def found(text, data, rule="graph-contradicted"):
    return [each for each in fairspec.evaluate(fairspec.parse(text), data).diagnostics if each.rule == rule]


def note(text, data):
    (only,) = found(text, data, "graph-tested")
    return " | ".join([only.message, *only.why])


def measured(text, data, *given):
    sample = count(fairspec.parse(text), data, ReadOptions(), lambda observed: observed).sample
    return dependence(sample, "a", "y", given)


def chain(rows, edge, seed=0):
    random = np.random.default_rng(seed)
    a = random.integers(2, size=rows)
    z = 2 * a + random.normal(size=rows)
    y = np.sin(2 * z) + z**2 / 4 + edge * a + random.normal(size=rows) / 2
    return pd.DataFrame({"a": np.array(["F", "M"])[a], "z": z, "y": y})


def two_by_two(*weights):
    return pd.DataFrame({"a": list("FFMM"), "y": [1, 0, 1, 0], "w": weights})


@pytest.mark.parametrize(("freedom", "point"), [(1, 3.841), (2, 5.991), (5, 11.070), (10, 18.307), (100, 124.342)])
def test_chi_squared_agrees_with_the_table(freedom, point):
    assert chi_squared_tail(point, freedom) == pytest.approx(0.05, abs=5e-5)


def test_false_alarms_and_power_on_a_curved_graph():
    assert sum(bool(found(CHAIN, chain(600, 0, seed))) for seed in range(40)) <= 5
    assert sum(bool(found(CHAIN, chain(600, 0.5, seed))) for seed in range(10)) == 10


def test_the_warning_names_the_edge():
    (warning,) = found(CHAIN, chain(2000, 1))
    assert warning.message == "`a` and `y` are related in the data given `z`"
    assert "`a -> y`" in warning.help[0]
    _, on_the_label = found(CHAIN + "decision d = y > 1", chain(2000, 1))
    assert "`d`" in on_the_label.message and "`a -> y`" in on_the_label.help[0]


def test_a_table_gives_phi_and_pearsons_test():
    result = measured(APART + "weight w", two_by_two(60, 40, 40, 60))
    assert result.strength == pytest.approx(0.2)
    assert result.p_value == pytest.approx(chi_squared_tail(8, 1), rel=0.05)


def test_a_weight_is_that_many_rows():
    frame = chain(300, 0.2).assign(w=np.arange(300) % 4)
    weighted, repeated = (
        measured(CHAIN + "weight w", frame, "z"),
        measured(CHAIN, frame.loc[frame.index.repeat(frame.w)], "z"),
    )
    assert weighted == pytest.approx(repeated)


def test_survey_weights_add_no_evidence():
    frame = chain(300, 0.2)
    assert measured(CHAIN + "weight w sampling", frame.assign(w=1000), "z") == pytest.approx(
        measured(CHAIN, frame, "z")
    )


def test_millions_of_people_do_not_flag_trivia():
    frame = two_by_two(1_010_000, 990_000, 990_000, 1_010_000)
    assert measured(APART + "weight w", frame).p_value < 1e-20
    assert not found(APART + "weight w", frame)


def test_rare_values_that_never_meet_are_no_evidence():
    assert measured(APART + "weight w", two_by_two(0, 30, 30, 2940)).p_value > 0.5


def test_a_sample_keeps_heavy_rows_and_the_total():
    frame = pd.concat([chain(3 * SAMPLE_ROWS, 0)[["a"]].assign(y=0, w=1), two_by_two(10**6, 0, 0, 10**6)])
    sample = count(fairspec.parse(APART + "weight w"), frame, ReadOptions(), lambda observed: observed).sample
    light = np.sort(sample.weights)[:-2]
    assert (len(sample.weights), sample.weights.max()) == (SAMPLE_ROWS, 10**6)
    assert light.sum() == pytest.approx(3 * SAMPLE_ROWS, rel=0.03)


def test_where_comes_before_the_sample():
    frame = pd.concat([chain(3 * SAMPLE_ROWS, 0).assign(year=2020), chain(500, 2).assign(year=2021)])
    assert note(CHAIN + "where year > 2020", frame) == "1 test of the graph on the data found 1 contradiction"
    assert not found(CHAIN + "where year <= 2020", frame)


def test_declared_nodes_use_their_groups_and_conditions():
    frame = pd.DataFrame({"a": list("pqr") * 100, "grade": ["A", "B", "A"] * 50 + ["C"] * 150})
    spec = APART.replace("y ->", "grade ->")
    assert found(spec, frame)
    assert "1 test of the graph on the data found no" in note(spec + "decision passed = grade in { A, B }", frame)
    assert "1 test of the graph on the data found no" in note(
        spec.replace("protected a", "protected a { pq = p | q, r }"),
        frame.assign(grade=["A", "B", "A", "A", "B", "B"] * 50),
    )


def test_an_exact_threshold_and_exact_equations_raise_no_alarm():
    frame = chain(5000, 0).assign(x=lambda rows: np.sin(3 * rows.z), y=lambda rows: rows.z**2)
    spec = "protected a\nscore z in any\ndecision d = z > 1\ncausal {\n a -> z -> x, y\n}"
    assert "3 tests of the graph on the data found no" in note(spec, frame)


def test_what_was_not_tested_is_reported():
    frame = chain(500, 1)
    assert "treated as latent: `z`" in note(CHAIN, frame.drop(columns="z"))
    assert "too few rows" in note(CHAIN, frame.head(10))
    assert "does not vary" in note(CHAIN, frame.assign(y=1))
    assert "too few rows share" in note(CHAIN, frame.assign(z=[f"id{row}" for row in frame.index]))
    assert "too few rows" in note(CHAIN, frame.assign(y=None))
    nodes = [f"x{index}" for index in range(16)]
    wide = frame.head(10).assign(**dict.fromkeys(nodes, 1))
    assert "20 pairs of nodes past the limit" in note(f"protected a\ncausal {{\n a -> {', '.join(nodes)}\n}}", wide)


def test_missing_values_are_left_out():
    frame = chain(1000, 1)
    holed = frame.astype(object)
    holed.loc[:49, "z"], holed.loc[50:99, "y"], holed.loc[100:149, "y"] = "unsure", -99, None
    assert "holds `unsure`, and is neither" in note(CHAIN, holed)
    result = measured(CHAIN + "missing unsure, -99", holed, "z")
    assert result == pytest.approx(measured(CHAIN, frame[150:], "z")._replace(incomplete=0.15))


def test_files_agree_with_the_frame(tmp_path):
    frame = chain(SAMPLE_ROWS + 500, 0.05)
    frame.to_csv(tmp_path / "plain.csv", index=False)
    frame.rename(columns=str.upper).to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",")
    frame[["a", "z", "y", "z"]].to_csv(tmp_path / "twins.csv", index=False)
    frame.to_parquet(tmp_path / "data.parquet")
    for path in tmp_path.iterdir():
        assert measured(CHAIN, path, "z") == pytest.approx(measured(CHAIN, frame, "z")), path.name


@pytest.mark.parametrize(
    ("criterion", "verdict", "words"),
    [
        ("unawareness", "pass", "cannot see `a`"),
        ("counterfactual_fairness", "fail", "a -> z -> d"),
        ("counterfactual_fairness allowing z", "pass", "except through `z`"),
    ],
)
def test_criteria_that_the_graph_decides(criterion, verdict, words):
    spec = f"protected a\ndecision d = z > 1\ncausal {{\n a -> z\n}}\nrequire {criterion}"
    result = fairspec.evaluate(fairspec.parse(spec), chain(100, 0))
    (skipped,) = result.skipped
    assert (result.verdict, skipped.line) == (verdict, 6)
    assert words in skipped.reason
    assert any(each.severity == "error" for each in result.diagnostics) == (verdict == "fail")


def test_two_curved_causes_raise_few_false_alarms():
    alarms = 0
    for seed in range(30):
        z, u, first, second = np.random.default_rng(seed).normal(size=(4, 300 if seed % 5 else 5000))
        curve = np.sin(2 * z) + u**2
        frame = pd.DataFrame({"z": z, "u": u, "a": curve + first / 2, "y": curve + second / 2})
        alarms += measured("causal {\n z, u -> a, y\n}", frame, "z", "u").p_value < 0.05
    assert alarms <= 4


def test_many_strong_causes_raise_few_false_alarms():
    alarms = 0
    for seed in range(20):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(500, 5)), columns=list("pqrst"))
        frame = frame.assign(**{end: frame.sum(axis=1) + random.normal(size=500) / 2 for end in "ay"})
        alarms += measured("causal {\n p, q, r, s, t -> a, y\n}", frame, *"pqrst").p_value < 0.05
    assert alarms <= 3


def test_where_on_a_collider_contradicts_nothing():
    a, y, noise = np.random.default_rng(0).normal(size=(3, 4000))
    frame = pd.DataFrame({"a": a > 0, "y": y, "z": 2 * (a > 0) + y + noise / 2})
    collider = "protected a\ncausal {\n a, y -> z\n}\n"
    assert found(collider, frame[frame.z > 1])
    assert "in the rows that `where` keeps" in note(collider + "where z > 1", frame)
    (warning,) = found(collider + "where applied", frame.assign(applied=frame.z > 1))
    assert "`where` selects on `applied`, which the graph leaves out" in warning.why[-1]


@pytest.mark.parametrize(("edge", "pairs"), [(0, []), (1, ["`a` and `y` are related in the data"])])
def test_where_that_pins_a_node_holds_it_fixed(edge, pairs):
    frame = chain(4000, 0).assign(z=lambda rows: rows.z.round())
    frame["y"] = frame.z + edge * (frame.a == "M") + np.random.default_rng(1).normal(size=4000)
    assert [each.message for each in found(CHAIN + "where z == 1", frame)] == pairs
    assert note(CHAIN + "where z == 1", frame).startswith("1 test")


@pytest.mark.parametrize("seed", range(3))
def test_a_joint_effect_that_the_fit_misses_is_untested_and_no_contradiction(seed):
    random = np.random.default_rng(seed)
    causes = random.normal(size=(3, 3000))
    x, y = 2 * np.sign(causes.prod(axis=0)) + random.normal(size=(2, 3000))
    frame = pd.DataFrame({"x": x, "y": y, "a": random.integers(2, size=3000), **dict(zip("uvw", causes, strict=True))})
    found = fairspec.evaluate(fairspec.parse("protected a\ncausal {\nu, v, w -> x, y\n}"), frame).diagnostics
    assert not [each for each in found if "`x` and `y`" in each.message]
    assert "not tested: `x` with `y`" in " ".join(found[-1].why)

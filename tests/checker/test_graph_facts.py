"""What `check` takes from a graph, against exact enumeration of causal models."""

import random
from fractions import Fraction
from itertools import product

import pytest
from causal_models import NODES, Model, is_independent, triples
from small_specs import checked

import fairspec
from fairspec.causal.independence import separations
from fairspec.causal.structure import Structure

SEEN = ["a", "b", "y", "d"]
CELLS = {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
LENDER = "protected g { A, B }\noutcome y\ndecision d\nbase_rates g { A: 0.6, B: 0.8 }\n"
GAP = "require selection_rate[g = A] - selection_rate[g = B] >= 0.1\n"


def graph(*entries):
    return "causal {\n" + "\n".join(entries) + "\n}\n"


@pytest.mark.parametrize("seed", range(8))
def test_each_derived_independence_holds_in_the_model(seed):
    chance, confirmed = random.Random(seed), 0
    for model in (Model(chance) for _ in range(10)):
        parsed = fairspec.parse(model.header()).graph
        kept = chance.sample(NODES, chance.randint(3, 5))
        for target, others, given in separations(parsed, Structure.of(parsed), kept, ()):
            assert is_independent(model.joint, NODES, [target], others, given), model.header()
            confirmed += 1
    assert confirmed


def test_witness_has_every_independence_of_the_model():
    confirmed = 0
    for model in (Model(random.Random(seed)) for seed in range(12)):
        report = checked(model.header() + "require selection_rate >= 0.1 across a * b\n")
        assert report.verdict not in ("invalid", "unknown"), model.header()
        if not report.witness or report.witness_is_rounded:
            continue
        witness = {
            (row.group["a"], row.group["b"], *labels): Fraction(getattr(row, cell))
            for row, (cell, labels) in product(report.witness, CELLS.items())
        }
        for triple in triples(SEEN):
            if Structure(NODES, model.edges, model.confounded).is_separated(*triple):
                assert is_independent(model.joint, NODES, *triple)
                assert is_independent(witness, SEEN, *triple), (model.header(), triple)
                confirmed += 1
    assert confirmed > 60


@pytest.mark.parametrize("seed", range(100, 116))
def test_spec_read_off_a_model_is_possible(seed):
    model = Model(random.Random(seed))
    groups = {f"A{a} * B{b}": {"a": a, "b": b} for a, b in product((0, 1), repeat=2)}
    shares = ", ".join(f"{name}: {model.mass(**group)}" for name, group in groups.items())
    rates = ", ".join(f"{name}: {model.mass(y=1, **group) / model.mass(**group)}" for name, group in groups.items())
    lines = [f"shares a * b {{ {shares} }}", f"base_rates a * b {{ {rates} }}"]
    for a, (metric, y) in product((0, 1), (("tpr", 1), ("fpr", 0))):
        lines.append(f"require {metric}[a = A{a}] == {model.mass(a=a, y=y, d=1) / model.mass(a=a, y=y)}")
    text = model.header() + "\n".join(lines)
    report = checked(text)
    assert report.verdict in ("satisfiable", "degenerate"), text
    assert "reconciled" not in {each.rule for each in report.diagnostics}
    if all(model.mass(a=a, y=1, d=1) / model.mass(a=a, y=1) > model.mass(a=a, d=1) / model.mass(a=a) for a in (0, 1)):
        assert report.verdict == "satisfiable", text


@pytest.mark.parametrize(
    ("hidden", "verdict"),
    [("", "degenerate"), ("g <-> x", "satisfiable"), ("g <-> d", "satisfiable"), ("u -> g, x", "satisfiable")],
)
def test_conflict_with_equalized_odds_is_not_claimed_when_confounded(hidden, verdict):
    text = LENDER + graph("g, x -> y", "x -> d", hidden) + "require counterfactual_fairness\nrequire equalized_odds"
    assert checked(text).verdict == verdict


@pytest.mark.parametrize(
    ("equation", "hidden", "verdict"),
    [
        ("d := car - g", "", "unsatisfiable"),
        ("d := car - g", "g <-> z", "unsatisfiable"),
        ("d := car - g", "g <-> x", "satisfiable"),
        ("d := car - g", "u -> g, x", "satisfiable"),
        ("d := car - g", "x -> g", "satisfiable"),
        ("d := car - g / 2", "", "satisfiable"),
    ],
)
def test_cancelling_equations_give_parity_only_when_unconfounded(equation, hidden, verdict):
    text = "protected g { A, B }\ndecision d\n" + graph("car := g + x", equation, hidden) + GAP
    assert checked(text).verdict == verdict


@pytest.mark.parametrize(
    ("entries", "metric"), [(["g -> y -> d"], "tpr"), (["g -> y -> d"], "fpr"), (["g -> d -> y"], "ppv")]
)
def test_separation_given_a_label_closes_that_gap(entries, metric):
    text = LENDER + f"require {metric}[g = A] - {metric}[g = B] >= 0.01\n"
    assert (checked(text).verdict, checked(text + graph(*entries)).verdict) == ("satisfiable", "unsatisfiable")


@pytest.mark.parametrize(
    ("entries", "verdict"),
    [
        (["car := g + h + x", "d := car - g - h"], "unsatisfiable"),
        (["car := g + x", "d := car - g", "h -> z"], "unsatisfiable"),
        (["car := g + x", "d := car - g", "h <-> x"], "satisfiable"),
        (["car := g + h + x", "d := car - g"], "satisfiable"),
    ],
)
def test_cancelling_covers_intersections(entries, verdict):
    text = "protected g { A, B }\nprotected h { C, D }\ndecision d\n" + graph(*entries)
    text += "require selection_rate[g = A, h = C] - selection_rate[g = A, h = D] >= 0.1"
    assert checked(text).verdict == verdict


def test_cancelling_in_the_score_carries_to_its_threshold():
    text = "protected g { A, B }\nscore s\ndecision d = s >= 0.5\n" + graph("car := g + x", "s := car - g") + GAP
    assert checked(text).verdict == "unsatisfiable"


def test_explanation_names_the_independence_and_its_edges():
    report = checked(LENDER + graph("g, x -> y", "x -> d", "d <-> z") + "require equalized_odds")
    (found,) = (each for each in report.diagnostics if each.rule == "degenerate")
    assert "`d` is independent of `g`" in str(report)
    assert "`d` depends only on `x` and a hidden cause" in str(report)
    assert 7 in {label.span.line for label in found.labels}


@pytest.mark.parametrize(
    ("groups", "verdict"), [("young, old", "unsatisfiable"), ("young < 25, old = *", "satisfiable")]
)
def test_holding_a_bin_fixed_blocks_no_path(groups, verdict):
    text = f"protected g {{ A, B }}\nprotected age {{ {groups} }}\ndecision d\n" + graph("g -> age -> d")
    text += "require selection_rate[g = A, age = old] - selection_rate[g = B, age = old] >= 0.1"
    assert checked(text).verdict == verdict


def test_too_many_variables_are_refused():
    names = [f"g{number}" for number in range(8)]
    text = "".join(f"protected {name} {{ A, B }}\n" for name in names) + "decision d\n"
    report = checked(text + graph(f"{', '.join(names)} -> d") + "require demographic_parity")
    assert (report.verdict, [each.rule for each in report.diagnostics]) == ("invalid", ["limit"])

"""The `why` lines of a conflict: what they say, and that it is true."""

import os
import random
import re
import subprocess
import sys
from fractions import Fraction
from itertools import combinations

import pytest

import fairspec
from fairspec.catalog.expression import Number
from fairspec.catalog.metrics import FN, FP, METRICS, TN, TP, N
from fairspec.checker.explain.identities import identity, quotient
from fairspec.checker.explain.printing import Example, Identity

HEAD = "protected group { A, B }\noutcome y\nworldview wysiwyg\n"
DIFFERENT = "base_rates group { A: 0.5, B: 0.3 }"
DECISION = "decision d favorable"


def conflict(*lines):
    report = fairspec.check(fairspec.parse(HEAD + "\n".join(lines)))
    (found,) = (each for each in report.diagnostics if each.rule in ("degenerate", "unsatisfiable"))
    return found


def by_hand(tp, fp, fn, tn):
    n = tp + fp + fn + tn
    return {
        "p": (tp + fn) / n,
        "selection_rate": (tp + fp) / n,
        "tpr": tp / (tp + fn),
        "fpr": fp / (fp + tn),
        "fnr": fn / (tp + fn),
        "ppv": tp / (tp + fp),
        "npv": tn / (tn + fn),
        "fdr": fp / (tp + fp),
        "accuracy": (tp + tn) / n,
        "balanced_accuracy": (tp / (tp + fn) + tn / (fp + tn)) / 2,
        "f1": 2 * tp / (2 * tp + fp + fn),
        "fn_fp_ratio": fn / fp,
    }


def value_of(text, figures):
    return eval(re.sub(r"(?<![\w.])[\d.]+", r"Fraction('\g<0>')", text), {"Fraction": Fraction}, figures)


def test_every_printed_identity_holds_exactly_on_random_tables():
    draw = random.Random(1)
    tables = [by_hand(*(Fraction(draw.randint(1, 999)) for _ in range(4))) for _ in range(3)]
    names = list(tables[0])[1:]
    found = 0
    for some in (*combinations(names, 2), *draw.sample(list(combinations(names, 3)), 60)):
        if (relation := identity(tuple(quotient(METRICS[name].named) for name in some))) is not None:
            left, right = Identity(relation, some, "p", []).formula.split(" = ")
            assert all(value_of(left, table) == value_of(right, table) for table in tables), (left, right)
            found += 1
    assert found > 45


def test_chouldechova():
    why = conflict(DECISION, DIFFERENT, "require equalized_odds", "require predictive_parity").why
    assert "fpr = p/(1-p) * (1-ppv)/ppv * tpr" in why[0]
    assert why[0].endswith("p/(1-p) is 0.4286 for B, 1 for A")
    assert why[1].endswith("only if fpr = 0 or ppv = 0")
    assert "Chouldechova" in why[2]


def test_kleinberg():
    required = (f"require {name}" for name in ("calibration", "balance_positive", "balance_negative"))
    found = conflict("score s", DIFFERENT, *required)
    assert "mean_score = p * mean_score_positive + (1-p) * mean_score_negative" in found.why[1]
    assert found.why[2].endswith("only if mean_score_negative = 0 and mean_score_positive = 1")
    assert "Kleinberg" in found.why[3]
    assert found.labels[0].text == "no calibration_error in each group"


def test_a_tolerance_gets_the_size_of_the_gap_and_no_theorem():
    why = conflict(
        DECISION,
        DIFFERENT,
        "require equalized_odds within 0.01",
        "require predictive_parity within 0.01",
        "require fpr >= 0.2 across group",
        "require tpr >= 0.5 across group",
    ).why
    assert why[1:] == ("so at equal ppv and tpr, fpr for A is 2.333 times that for B",)


def test_terms_are_not_split_needlessly():
    names = ("accuracy", "npv", "selection_rate")
    relation = identity(tuple(quotient(METRICS[name].named) for name in names))
    tie = Identity(relation, names, "p", [Example(name, (Fraction(n, 10),) * 2) for name, n in (("B", 3), ("A", 5))])
    assert len(re.split(" [-+] ", tie.formula)) == 3
    assert tie.if_others_equal().endswith("accuracy for A minus that for B is 0.2")


def test_equal_base_rates_get_no_theorem():
    why = conflict(
        DECISION,
        "base_rates group { A: 0.5, B: 0.5 }",
        "require equalized_odds",
        "require ppv[group = A] - ppv[group = B] >= 0.1",
    ).why
    assert why
    assert not any("theorem" in line or "different base rates" in line for line in why)


def test_a_metric_of_the_users_is_explained_even_if_called_p():
    why = conflict(DECISION, DIFFERENT, "metric p = (tp + fp) / n", "require parity(p)", "require equalized_odds").why
    assert why[0].startswith("in each group p = p' * tpr + (1-p') * fpr, where p' is the base rate")


def test_overall_accuracy_goes_through_the_shares():
    shares = "shares group { A: 3, B: 1 }"
    why = conflict(DECISION, DIFFERENT, shares, "require demographic_parity", "require accuracy >= 0.951").why
    assert why[0].endswith("accuracy = 0.75 * accuracy[group = A] + 0.25 * accuracy[group = B]")
    assert "at most selection_rate + (1-p) and at most p + (1-selection_rate)" in why[1]


def test_limits_on_two_groups_force_a_ratio():
    limits = "require selection_rate[group = A] >= 0.2", "require selection_rate[group = B] <= 0.1"
    assert conflict(DECISION, "require four_fifths", *limits).why == (
        "favorable_rate is at least 0.2 for A and at most 0.1 for B: a ratio of at most 0.5",
    )


def test_a_rating_with_two_levels_is_a_decision():
    score = "score r { Low, High }", "decision d = r >= High"
    why = conflict(*score, DIFFERENT, "require test_fairness", "require equalized_odds").why
    assert why[0].endswith("compares ppv and npv")
    assert "Chouldechova" in why[-1]


def test_an_assumption_alone_is_named_in_the_headline():
    found = conflict(DECISION, DIFFERENT, "assume fpr <= 0", "require demographic_parity")
    assert found.message.endswith("fits what the spec assumes, whatever it requires")


@pytest.mark.parametrize(
    "expression",
    [sum((TP / (FP * k + FN) for k in range(1, 300)), TN / N), TP * 10**500 / N, TP / (N - N), TP / N / Number(0)],
    ids=["long", "huge number", "zero total", "zero number"],
)
def test_sympy_is_spared_what_is_large_or_undefined(expression):
    assert quotient(expression) is None


def test_the_words_do_not_depend_on_hashing():
    text = f"{HEAD}{DECISION}\n{DIFFERENT}\nrequire equal_opportunity\nrequire sufficiency"
    code = f"import fairspec; print([d.why for d in fairspec.check(fairspec.parse({text!r})).diagnostics])"
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1
    assert b"in each group" in outputs.pop()

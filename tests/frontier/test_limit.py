"""The limit for any predictor, against values worked out by hand."""

from fractions import Fraction

import pytest

import fairspec
from fairspec.catalog.metrics import METRICS
from fairspec.checker.explain.repairs import with_tolerance
from fairspec.optimize.on_beliefs import best_possible

HEAD = "protected g { A, B }\noutcome y\ndecision d\nbase_rates g { A: 0.5, B: 0.3 }\nshares g { A: 3, B: 1 }\n"
TOLERANCES = [Fraction(step, 40) for step in range(10)]


def limits(lines, objective="accuracy", timeout=30):
    spec = fairspec.parse(HEAD + lines)
    trials = [[with_tolerance(each, tolerance) for each in spec.requirements] for tolerance in TOLERANCES]
    return best_possible(spec, spec.subjects[0], trials, METRICS[objective].named, timeout)


def test_demographic_parity_costs_the_smaller_group_the_gap_that_is_left():
    for tolerance, limit in zip(TOLERANCES, limits("require demographic_parity"), strict=True):
        best = 1 - max(Fraction(1, 5) - tolerance, 0) / 4
        assert limit.is_proved
        assert best - Fraction(1, 2000) <= limit.value <= best


def test_equalized_odds_with_parity_leaves_only_a_coin_flip_at_zero():
    # The best coin flip refuses everyone, and is right about those who lack the outcome.
    assert limits("require demographic_parity\nrequire equalized_odds")[0].value == pytest.approx(0.55, abs=5e-4)


def test_what_no_predictor_meets_is_proved_empty():
    assert limits("require demographic_parity\nrequire sufficiency")[0] == (None, True)


def test_running_out_of_time_proves_nothing():
    assert not any(limit.is_proved for limit in limits("require demographic_parity", timeout=1e-9))

"""A short, seeded run of the fuzzer, and what longer runs have found. FAIRSPEC_SEEDS=100 runs 100 times as many."""

import os
from fractions import Fraction
from pathlib import Path

import pytest
from fuzzing import exercise, pairs
from hypothesis import HealthCheck, given, settings

import fairspec
from fairspec.catalog.events import NO, YES, Event
from fairspec.checker.dataset import witness_csv
from fairspec.checker.diff.run import compare
from fairspec.solve.witness import Crowd

PLAIN = "outcome y\nscore s\ndecision d\n"


@settings(max_examples=40 * int(os.environ.get("FAIRSPEC_SEEDS", "1")), suppress_health_check=list(HealthCheck))
@given(pairs())
def test_no_spec_makes_anything_crash(pair):
    exercise(*pair, Path(), timeout=0.25)


def test_a_witness_has_the_group_that_is_compared_with_no_other():
    spec = "protected g { A }\nprotected h { F, M }\noutcome y\ndecision d = y == 1\nrequire equal_opportunity"
    result = fairspec.check(fairspec.parse(spec))
    assert result.verdict == "degenerate"
    assert [row.group for row in result.witness] == [{"g": "A", "h": "F"}, {"g": "A", "h": "M"}]


def test_a_range_of_shares_with_no_room_left_is_empty():
    spec = "protected g\nshares g { A: 0..1, B: 0.4, C: 0.6 }\nrequire equal_opportunity\n" + PLAIN
    witness = fairspec.check(fairspec.parse(spec)).witness
    assert {row.group["g"]: Fraction(row.n) for row in witness} == {"B": Fraction(2, 5), "C": Fraction(3, 5)}


def test_a_score_that_no_file_can_hold():
    result = fairspec.check(fairspec.parse("protected g\noutcome y\nscore s\ndecision d = s == 1/3"))
    with pytest.raises(fairspec.FairspecError, match="a score of 1/3, which no decimal can hold"):
        result.witness_csv()


def test_a_witness_that_rounding_would_break_is_not_written():
    spec = fairspec.parse("protected g { A, B }\noutcome y\nscore s bins 3\nrequire calibration")
    third = Fraction(1, 3)
    people = [
        (Event({"y": outcome}), Crowd((("g", group),), mass, {"s": mass * third}))
        for group in "AB"
        for outcome, mass in ((YES, third / 2), (NO, third))
    ]
    with pytest.raises(fairspec.FairspecError, match="rounding them breaks this requirement"):
        witness_csv(spec, ("g",), people)


def test_diff_drops_the_only_requirement_on_two_attributes():
    kept = "protected g { A, B }\nprotected h { F, M }\noutcome y\n"
    difference = compare(fairspec.parse(kept + "require parity(base_rate)"), fairspec.parse(kept), timeout=60)
    first, second = (row.metrics["base_rate"] for row in difference.lost[0].predictor)
    assert difference.verdict == "weaker" and first != second

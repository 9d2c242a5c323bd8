"""Users' own arithmetic, against tables drawn at random."""

import random
from fractions import Fraction

import pytest

import fairspec
from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Cell, yes_or_no
from fairspec.table.judge import judge
from fairspec.table.table import CellTable

HEAD = "protected g { A, B }\noutcome y\ndecision d\nbase_rates g { A: 0.5, B: 0.3 }\nshares g { A: 1, B: 1 }\n"
TERMS = ["tpr", "fpr", "ppv", "npv", "f1", "fn_fp_ratio", "0.5", "(abs(tp - fp) / (tp + fp))", "(fp / (tp - fn))"]


def expression(draw, depth):
    if depth == 0:
        term = draw.choice(TERMS)
        return term + f"[g = {draw.choice('AB')}]" * (term != "0.5" and draw.random() < 0.25)
    inner = f"({expression(draw, depth - 1)} {draw.choice('+-*/')} {expression(draw, draw.randrange(depth))})"
    return "abs" * (draw.random() < 0.25) + inner


def random_table(spec, draw):
    cells = {}
    for group, positives in (("A", 50), ("B", 30)):
        for outcome, size in ((True, positives), (False, 100 - positives)):
            selected = draw.randint(1, size - 1)
            cells[Cell({"g": group, OUTCOME: yes_or_no(outcome), DECISION: YES})] = {"mass": selected}
            cells[Cell({"g": group, OUTCOME: yes_or_no(outcome), DECISION: NO})] = {"mass": size - selected}
    return CellTable(spec, spec.subjects[0], ("g",), cells)


@pytest.mark.parametrize("seed", range(25))
def test_a_bound_that_some_table_meets_is_never_called_unsatisfiable(seed):
    draw = random.Random(seed)
    written = f"({expression(draw, 1)} - {expression(draw, 1)} + ppv)"
    probe = fairspec.parse(f"{HEAD}require {written} >= 0")
    tables = (random_table(probe, draw) for _ in range(20))
    values = [value for table in tables if (value := judge(probe.requirements[0], table)[0].value) is not None]
    symbol, limit = draw.choice([(">=", max(values, default=0)), ("<=", min(values, default=0))])
    limit = Fraction(round(limit * 100) + (-1 if symbol == ">=" else 1), 100)
    verdict = fairspec.check(fairspec.parse(f"{HEAD}require {written} + 0 {symbol} {limit}")).verdict
    assert verdict in (("satisfiable", "degenerate") if values else ("unsatisfiable", "degenerate", "satisfiable"))


@pytest.mark.parametrize(("limit", "verdict"), [("1.9", "satisfiable"), ("2.1", "unsatisfiable")])
def test_absolute_value_inside_a_quotient_that_is_added_to_another(limit, verdict):
    spec = fairspec.parse(f"{HEAD}require abs(tp - fp) / (tp + fp) + npv >= {limit} across g")
    assert fairspec.check(spec).verdict == verdict


@pytest.mark.parametrize(("floor", "verdict"), [("0.5", "satisfiable"), ("0.7", "unsatisfiable")])
def test_bounds_on_many_single_groups_all_bind(floor, verdict):
    groups = ", ".join(f"g{number}" for number in range(12))
    limits = [f"require selection_rate[g = g{number}] <= {0.5 if number == 5 else 0.9}" for number in range(12)]
    lines = [f"protected g {{ {groups} }}", "decision d", "require demographic_parity within 0.1", *limits]
    result = fairspec.check(fairspec.parse("\n".join([*lines, f"require selection_rate[g = g8] >= {floor}"])))
    assert result.verdict == verdict
    assert [each.line for each in result.conflict] == ([3, 9, 16] if verdict == "unsatisfiable" else [])


def test_limits_on_many_single_groups_hide_neither_a_conflict_nor_a_weakening():
    rates = ", ".join(f"g{number}: 0.{350 + 3 * number}" for number in range(50))
    text = f"protected g\noutcome y\ndecision d\nbase_rates g {{ {rates} }}\n"
    text += "".join(f"require accuracy[g = g{number}] >= 0.6\n" for number in range(36))
    result = fairspec.check(fairspec.parse(text + "require equalized_odds\nrequire predictive_parity"))
    assert (result.verdict, len(result.conflict), result.unfinished) == ("degenerate", 2, ())
    old, new = (fairspec.parse(f"{text}require predictive_parity within {most}") for most in (0.1, 0.2))
    assert fairspec.diff(old, new).verdict == "weaker"

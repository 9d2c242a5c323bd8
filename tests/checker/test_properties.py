import random
import re
import runpy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from small_specs import HEADER, METRICS, RANK, TOLERANCES, checked, figures, seeds, small_spec

import fairspec

direct_verdict = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/direct_encoding.py"))["direct_verdict"]


def test_verdicts_agree_with_the_direct_encoding():
    seen = set()
    for text in (str(small_spec(seed)) for seed in seeds(24)):
        if (expected := direct_verdict(text, 300, steps=100_000)) != "unknown":
            assert checked(text).verdict == expected, text
            seen.add(expected)
    assert seen == set(RANK)


def meets(spec, groups):
    for metric, symbol, limit in spec.bounds:
        sign = 1 if symbol == ">=" else -1
        if any(group[metric] is None or sign * (group[metric] - Fraction(limit)) < 0 for group in groups):
            return False
    for metric, tolerance in spec.parities:
        values = [group[metric] for group in groups]
        if None in values:
            return False
        kind, amount = (tolerance or "within 0").split()
        low, high, limit = min(values), max(values), Fraction(amount)
        if not (high - low <= limit if kind == "within" else high > 0 and low >= limit * high):
            return False
    return True


def is_useful(group):
    return 0 < group["fpr"] < group["tpr"] < 1


@pytest.mark.parametrize("seed", seeds(12))
def test_brute_force_finds_nothing_better_and_accepts_the_witness(seed):
    spec = small_spec(1000 + seed)
    spec.rates.pop("C", None)
    tables = [
        [
            figures(tp, fp, positives - tp, 10 - positives - fp)
            for tp in range(positives + 1)
            for fp in range(11 - positives)
        ]
        for positives in (int(rate * 10) for rate in spec.rates.values())
    ]
    best = min((int(not all(map(is_useful, groups))) for groups in product(*tables) if meets(spec, groups)), default=2)
    result = checked(str(spec))
    assert RANK[result.verdict] <= best, spec
    if result.witness and not result.witness_is_rounded:
        groups = [figures(*map(Fraction, (row.tp, row.fp, row.fn, row.tn))) for row in result.witness]
        assert meets(spec, groups) and all(map(is_useful, groups)) == (result.verdict == "satisfiable"), spec


@pytest.mark.parametrize("seed", seeds(8))
def test_data_that_passes_eval_is_never_called_impossible(seed, tmp_path):
    """Each tolerance is exactly the gap that the data shows, so there is no room to spare."""
    draw = random.Random(seed)
    counts = {
        group: (draw.randint(21, 60), draw.randint(1, 20), draw.randint(1, 20), draw.randint(21, 60))
        for group in "ABCD"[: draw.randint(2, 4)]
    }
    rates = ", ".join(f"{group}: {cells[0] + cells[2]}/{sum(cells)}" for group, cells in counts.items())
    shares = ", ".join(f"{group}: {sum(cells)}" for group, cells in counts.items())
    text = HEADER + f"weight w\nbase_rates g {{ {rates} }}\nshares g {{ {shares} }}\n"
    for metric in draw.sample(METRICS, 3):
        low, *_, high = sorted(figures(*cells)[metric] for cells in counts.values())
        text += f"require parity({metric}) {draw.choice([f'within {high - low}', f'ratio {low / high}'])}\n"
    text += f"require accuracy >= {figures(*map(sum, zip(*counts.values(), strict=True)))['accuracy']}\n"
    kinds = ("1,1", "0,1", "1,0", "0,0")
    rows = [f"{group},{kind},{n}\n" for group, cells in counts.items() for kind, n in zip(kinds, cells, strict=True)]
    (data := tmp_path / "data.csv").write_text("g,y,d,w\n" + "".join(rows))
    assert fairspec.evaluate(fairspec.parse(text), data).verdict == "pass"
    assert checked(text).verdict == "satisfiable", text


@pytest.mark.parametrize("seed", seeds(8))
def test_loosening_never_worsens_a_verdict(seed):
    spec = small_spec(2000 + seed)
    looser = [
        (
            metric,
            next(ladder for ladder in TOLERANCES[::-1] if tolerance in ladder)[-1] if place % 2 == 0 else tolerance,
        )
        for place, (metric, tolerance) in enumerate(spec.parities)
    ]
    assert RANK[checked(str(replace(spec, parities=looser))).verdict] <= RANK[checked(str(spec)).verdict], spec


@pytest.mark.parametrize("seed", seeds(8))
def test_order_and_names_change_nothing(seed):
    spec = small_spec(3000 + seed)
    renamed = replace(spec, rates=dict(zip(["Zoë", "m", "a1"], reversed(spec.rates.values()), strict=False)))
    lines = str(renamed).splitlines()
    random.Random(seed).shuffle(lines)
    first, second = checked(str(spec)), checked("\n".join(lines))
    assert first.verdict == second.verdict, spec
    assert first.unfinished == second.unfinished == (), spec
    assert {each.rule for each in first.diagnostics} == {each.rule for each in second.diagnostics}, spec


def conflicts(count):
    found = [(text, checked(text)) for text in (str(small_spec(4000 + seed)) for seed in seeds(count))]
    assert not any(result.unfinished or result.verdict == "unknown" for _, result in found)
    return [(text, result) for text, result in found if result.conflict]


@pytest.fixture(scope="module")
def conflicting():
    found = conflicts(14)
    assert len(found) >= 3
    return found


def test_conflicts_are_minimal(conflicting):
    for text, result in conflicting:
        beliefs, lines = re.sub(r"require .*\n", "", text), [each.text for each in result.conflict]
        assert checked(beliefs + "\n".join(lines)).verdict == result.verdict, text
        for dropped in lines:
            assert checked(beliefs + "\n".join(each for each in lines if each != dropped)).verdict != result.verdict, (
                text
            )


def test_repairs_work_when_applied(conflicting):
    repairs = [(text, each.fixes) for text, result in conflicting for each in result.diagnostics if each.fixes]
    assert repairs
    for text, fixes in repairs:
        lines = text.splitlines()
        for fix in fixes:
            line = lines[fix.span.line - 1]
            lines[fix.span.line - 1] = line[: fix.span.column - 1] + fix.replacement + line[fix.span.end_column - 1 :]
        mended = checked("\n".join(lines))
        assert mended.verdict == "satisfiable" and "narrow" not in {each.rule for each in mended.diagnostics}, text

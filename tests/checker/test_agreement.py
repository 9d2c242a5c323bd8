"""`check`, `diff` and `eval` agree on who is judged: with strata, filters, `min_group`, gaps and falling scores."""

import io
import math
import random
from itertools import product

import pandas as pd
import pytest
from small_specs import checked, seeds

import fairspec

CRITERIA = ["demographic_parity", "equal_opportunity", "equalized_odds", "predictive_parity", "balance_positive"]
SCOPES = ["across race", "across race * sex", "across race given sex", "across sex given race", "across race, sex"]


def head(draw, falls):
    lines = ["protected race { A, B, C }", "protected sex { F, M }", "outcome y", "score s bins 2", "weight n"]
    lines += [
        f"decision d = s {'<' if falls else '>='} 0.5 favorable" if draw.random() < 0.6 else "decision d favorable"
    ]
    lines += draw.sample(["where kept == 1", draw.choice(["min_group 2%", "min_group 100"])], draw.randint(0, 2))
    return "\n".join([*lines, ""])


def people(draw, falls, gaps=False):
    """C is sometimes tiny. The predictor is useful in every cell, and those whom `where` drops are like nobody."""
    rows, small = [], draw.choice([1, 40])
    for race, sex in product("ABC", ["F", "M", None][: 2 + gaps]):
        size = (small if race == "C" else 40) * (1 if sex else 0.4)
        for y, d in product((0, 1), repeat=2):
            count = draw.randint(7, 9) if y == d else draw.randint(2, 3)
            if sex is None:  # Among them, A is favoured and the others are not.
                count = (1 + (y == d)) * (12 if d == (race == "A") else 1)
            rows.append((race, sex, y, d, 0.8 if d != falls else 0.2, 1, math.ceil(count * size)))
    return pd.DataFrame(rows, columns=["race", "sex", "y", "d", "s", "kept", "n"])


def with_dropped(frame, text):
    return pd.concat([frame, frame.head(3).assign(kept=0, n=5000)]) if "where" in text else frame


def tables(frame, by):
    """Exactly the data's."""
    groups = {" * ".join(key): part for key, part in frame.groupby(by)}
    rates = ", ".join(f"{name}: {part.n[part.y == 1].sum()}/{part.n.sum()}" for name, part in groups.items())
    shares = ", ".join(f"{name}: {part.n.sum()}" for name, part in groups.items())
    return f"base_rates {' * '.join(by)} {{ {rates} }}\nshares {' * '.join(by)} {{ {shares} }}\n"


def just_met(text, lines, frame):
    """With the least tolerances, in thousandths, that the data meets."""
    found = fairspec.evaluate(fairspec.parse(text + "".join(f"require {line}\n" for line in lines)), frame).requirements
    gaps = (max(each.value for each in result.comparisons) for result in found)
    return "".join(
        f"require {line} within {math.ceil(gap * 1000 + 1e-6)}/1000\n" for line, gap in zip(lines, gaps, strict=True)
    )


def some_lines(draw, count):
    return [f"{criterion} {draw.choice(SCOPES)}" for criterion in draw.sample(CRITERIA, count)]


@pytest.mark.parametrize("seed", seeds(12))
def test_data_that_passes_is_never_called_impossible(seed):
    draw = random.Random(seed)
    falls, gaps = draw.random() < 0.5, draw.random() < 0.3
    text, frame = head(draw, falls), people(draw, falls, gaps)
    text += tables(frame, ["race"] if gaps or draw.random() < 0.3 else ["race", "sex"]) + "min_coverage 50%\n"
    lines = [f"{each} across race" for each in draw.sample(CRITERIA, 3)] if gaps else some_lines(draw, 3)
    frame = with_dropped(frame, text)
    text += just_met(text, lines, frame)
    assert fairspec.evaluate(fairspec.parse(text), frame).verdict == "pass", text
    assert checked(text).verdict == "satisfiable", text


@pytest.mark.parametrize("seed", seeds(16))
def test_every_witness_passes(seed):
    draw = random.Random(100 + seed)
    falls = draw.random() < 0.5
    text = head(draw, falls)
    text += draw.choice(["", tables(people(draw, falls), ["race"]), tables(people(draw, falls), ["race", "sex"])])
    for line in [*some_lines(draw, 2), *draw.sample(["test_fairness across race"], draw.randint(0, 1))]:
        text += f"require {line} within {draw.choice([0.05, 0.1, 0.2])}\n"
    result = checked(text)
    assert (result.verdict, result.unfinished) == ("satisfiable", ()), text
    rows = pd.read_csv(io.StringIO(result.witness_csv()), dtype=str)
    assert fairspec.evaluate(fairspec.parse(text), rows).verdict == "pass", text


def test_no_data_passes_a_new_spec_and_fails_the_old_when_diff_exits_with_0():
    seen = set()
    for seed in seeds(30):
        draw = random.Random(200 + seed)
        falls, criterion = draw.random() < 0.5, draw.choice(CRITERIA)
        text = head(draw, falls) + "min_coverage 50%\n"
        frame = with_dropped(people(draw, falls, gaps=True), text)
        new = text + just_met(text, [f"{criterion} {scope}" for scope in draw.sample(SCOPES, 2)], frame)
        widest = max(each.claims[0].within for each in fairspec.parse(new).requirements)
        old = text + f"require {criterion} {draw.choice(SCOPES)} within {min(widest * draw.choice([1, 2]), 1)}\n"
        specs = [fairspec.parse(each) for each in (old, new)]
        was, now = (fairspec.evaluate(spec, frame).verdict for spec in specs)
        change = fairspec.diff(*specs)
        assert now != "fail" and change.verdict != "unknown", (old, new)
        assert not (change and (was, now) == ("fail", "pass")), (old, new)
        seen.add((bool(change), was, now))
    assert {(True, "pass", "pass"), (False, "fail", "pass")} <= seen


def test_people_of_unknown_sex_can_break_what_holds_in_every_intersection():
    text = "protected race\nprotected sex\ndecision d favorable\nweight n\n"
    fine, coarse = "require four_fifths across race * sex\n", "require four_fifths across race\n"
    rows = [(race, sex, d, 50) for race in "AB" for sex in "FM" for d in (0, 1)] + [
        ("A", None, 1, 45),
        ("B", None, 0, 45),
    ]
    frame = pd.DataFrame(rows, columns=["race", "sex", "d", "n"])
    old, new = fairspec.parse(text + fine + coarse), fairspec.parse(text + fine)
    assert [fairspec.evaluate(spec, frame).verdict for spec in (old, new)] == ["fail", "pass"]
    assert (fairspec.diff(old, new).verdict, fairspec.diff(new, old).verdict) == ("changed", "stricter")
    assert "redundant" not in {each.rule for each in fairspec.check(old).diagnostics}
    complete = [fairspec.parse(f"min_coverage 100%\n{text}{lines}") for lines in (fine + coarse, fine)]
    assert fairspec.diff(*complete).verdict == "equivalent"

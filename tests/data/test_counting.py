"""The counting query, against row-by-row arithmetic in exact fractions."""

import random
from collections import Counter
from fractions import Fraction

import pandas as pd
import pytest

from fairspec.catalog.events import DECISION, YES
from fairspec.data import counting, limits
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError
from fairspec.language.loading import parse


def count(text, data):
    return counting.count(parse(text), data, ReadOptions())


@pytest.mark.parametrize("seed", range(5))
def test_sums_are_exact(tmp_path, seed):
    chance = random.Random(seed)

    def number(powers):
        return f"{chance.randrange(10 ** chance.randint(1, 15))}e{chance.choice(powers)}"

    weights = ["0", "0.1", "3", "9" * 30, *(number(range(-20, 3)) for _ in range(30))]
    scores = ["0.3", "0.30", "0.29999999999999999999", "-2.5", "1e-320", "1e300"]
    scores += [number(range(-40, 40)) for _ in range(60)]
    rows = [(chance.choice("ab"), chance.choice(weights), chance.choice(scores)) for _ in range(400)]
    (tmp_path / "data.csv").write_text("g,w,s\n" + "\n".join(map(",".join, rows)))
    masses, totals = Counter(), Counter()
    for group, weight, score in rows:
        key = (group,), Fraction(score) >= Fraction("0.3")
        masses[key] += Fraction(weight)
        totals[key] += Fraction(weight) * Fraction(score)

    table = count("protected g\nweight w\nscore s in any\ndecision d = s >= 0.3", tmp_path / "data.csv").table
    found = {
        ((cell.get("g"),), cell.get(DECISION) == YES): (sums["mass"], sums["score"])
        for cell, sums in table.cells.items()
    }
    assert found == {key: (masses[key], totals[key]) for key in masses}


@pytest.mark.parametrize(
    ("condition", "values", "kept"),
    [
        ("x is not missing", ["a", "", " ", "\u00a0", None, "NaN", "NULL\u00a0", "n/a", "-", "Nana"], 2),
        ("x is not missing\nnot missing Nan, NA", ["a", "Nan", "NA", "null"], 3),
        ("x is not missing", ["1", "2024-03-01", "3 Jan 2024", "NA", "None"], 3),
        ('x is not missing\nmissing Unknown, 99, "?"', ["a", " UNKNOWN", "99.0", "?", "099", "98"], 3),
        ('x >= "2024-03-01"', ["2024-02-29", "2024-03-01", "2024-03-01T10:00", "2025-01-01", None], 3),
        ("x > 0 and x != 1", ["01", "1", "1.0", "2", "0", "1e-400"], 3),
        ("not x < 5", [4, 5, None], 1),
        ("x > `y`", [1, 2, 3], 1),
    ],
)
def test_where(condition, values, kept):
    counts = count(f"protected y\nwhere {condition}", pd.DataFrame({"x": values, "y": 2}))
    assert sum(counts.table.rows.values()) == kept


def test_many_values_make_few_tallies(monkeypatch):
    monkeypatch.setattr("fairspec.data.tally.MAX_CELLS", 100)
    size = 5000
    days = pd.date_range("2020-01-01", periods=size, freq="h")
    frame = pd.DataFrame({"id": [f"id{n}" for n in range(size)], "s": [n / size for n in range(size)], "day": days})
    frame = frame.assign(other=frame.s[::-1].to_numpy(), later=days[::-1])
    text = 'score s\nmissing "?"\nwhere id is not missing and day > "2020-03-01"\nwhere s >= `other` or day < `later`'
    kept = (days >= "2020-03-02") & ((frame.s >= frame.other) | (frame.day.dt.date < frame.later.dt.date))
    assert count(text, frame).ledger.kept.rows == kept.sum()


@pytest.mark.parametrize("size", [limits.MAX_GROUPS + 1, limits.MAX_CELLS + 1])
def test_an_identifier_is_not_a_group(size):
    with pytest.raises(DataError, match=r"more than .*\[limit\]"):
        count("protected id", pd.DataFrame({"id": range(size)}))


@pytest.mark.parametrize(
    ("text", "values", "cause"),
    [
        ("protected x { F, M }", ["F", "M", "X"], r"(?s)`X`, which no group takes.*data row 3"),
        ("decision d = x", [1, 2], "decision d = x == 2"),
        ("decision d = x == Hired", ["Offer", "Declined"], "holds `Declined` and `Offer`"),
        ("decision d = x == 1", ["Offer", "Declined"], "no row has `1`"),
        ("decision d = x", [1, 0, None], "where x is not missing"),
        ("weight x", [1, -0.5], "`-0.5`, not a weight"),
        ("weight x", [0, 0], "weight of 0"),
        ("score x { Low, High }", ["low", "Mid"], "`Mid`, not a rating"),
        ("where x == a", ["b"], "keeps none"),
        ("protected x", [[1], [2]], "lists"),
        ("protected x", [b"\xff"], "not valid Unicode"),
    ],
)
def test_nonconforming_data(text, values, cause):
    with pytest.raises(DataError, match=cause):
        count(text, pd.DataFrame({"x": values}))


def test_rows_that_where_drops_need_not_conform():
    frame = pd.DataFrame({"x": ["F", "X"], "d": ["yes", "maybe"]})
    assert sum(count("protected x { F, M }\ndecision d\nwhere d != maybe", frame).table.rows.values()) == 1

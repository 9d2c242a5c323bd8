"""The rows that the audits of individuals get."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fairspec
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError

SPEC = """
protected sex { Women = f, Men = m }
score rating { Low, High }
decision flagged = rating == High
outcome y
weight w
missing "?", 99
where age >= 18
require demographic_parity
"""
FRAME = pd.DataFrame(
    {
        "sex": ["f", "m", "M", None],
        "rating": ["Low", "High", "High", "Low"],
        "y": [1, 0, None, 0],
        "w": [0.5, 1, 2, 0],
        "age": [18, 17, 40, 30],
        "Debt": [1.5, 2, 99, 4],
        "job": ["cook", "cook", "?", "7"],
    }
)
SAVE = {
    "rows.csv": lambda path: FRAME.to_csv(path, index=False),
    "commas.csv": lambda path: FRAME.to_csv(path, index=False, sep=";", decimal=","),
    "rows.parquet": FRAME.to_parquet,
    "rows.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "rows.xlsx": lambda path: FRAME.to_excel(path, index=False),
}


def people_of(data, columns=("debt", "job", "height"), spec=SPEC):
    return count(fairspec.parse(spec), data, ReadOptions(), columns=columns).people


@pytest.mark.parametrize("name", [*SAVE, "polars"])
def test_every_format_gives_the_same_people(name, tmp_path):
    if name in SAVE:
        SAVE[name](tmp_path / name)
    people = people_of(tmp_path / name if name in SAVE else pl.from_pandas(FRAME))
    assert people.row.tolist() == [1, 3, 4]
    assert people.absent == ["height"]
    assert people.groups["sex"].categories.tolist() == ["Women", "Men"]
    assert people.groups["sex"].codes.tolist() == [0, 1, -1]
    assert people.columns["job"].tolist() == ["cook", None, "7"]
    outcome, decision, score = people.values.values()
    np.testing.assert_array_equal(
        [people.columns["debt"], score, decision, outcome, people.weight],
        [[1.5, np.nan, 4], [1, 2, 1], [0, 1, 0], [1, np.nan, 0], [0.5, 2, 0]],
    )


def test_a_pandas_frame_keeps_its_own_columns():
    frame = FRAME.astype({"job": "category", "age": "int8"}).set_axis([9, 9, 2, 1])
    expected = frame[["job", "age"]].iloc[[0, 2, 3]].reset_index(drop=True)
    pd.testing.assert_frame_equal(people_of(frame, ["job", "age"]).columns, expected)


def test_money_is_read_as_numbers(tmp_path):
    FRAME.assign(pay=["$1,200.50", "$3", "$41,000.00", "$7"]).to_csv(tmp_path / "pay.csv", index=False)
    assert people_of(tmp_path / "pay.csv", ["pay"]).columns["pay"].tolist() == [1200.5, 41000, 7]


def test_twin_columns_must_agree():
    with pytest.raises(DataError, match="two columns are called `job`"):
        people_of(pd.concat([FRAME, FRAME["sex"].rename("job")], axis=1))

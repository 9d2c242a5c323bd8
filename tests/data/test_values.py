"""What a cell means, whatever holds it, and whether the advice for a doubtful one is safe to paste."""

import decimal
import re

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet
import pyreadstat
import pytest

import fairspec
from fairspec import DataError


def evaluate(text, data, **options):
    return fairspec.evaluate(fairspec.parse(text), data, **options)


def selected(condition, data, more="", **options):
    result = evaluate(f"decision d = {condition}\n{more}", {"x": data} if isinstance(data, list) else data, **options)
    return round(result.groups[0].metrics["selection_rate"].value * result.groups[0].n)


def groups(text, data):
    return {each.group["x"]: each.n for each in evaluate(text, data).groups[1:]}


def offered(text, data):
    """The spec with each line that the refusal offers, in place of the statement that it restates."""
    with pytest.raises(DataError) as refusal:
        evaluate(text, data)
    lines = [re.findall("`([^`]+)`", each)[-1] for each in refusal.value.diagnostics[0].help if "`" in each]
    return [re.sub(f"(?m)^{line.split()[0]} .*$", "", text) + f"\n{line}" for line in lines]


@pytest.mark.parametrize(
    "blank", ["nan", "Null", "N/A", "#n/a", "<NA>", "NaT", "\\N", "?", ".", "-", " ", "NA", "None"]
)
def test_no_start_date(blank):
    assert selected("x is not missing", {"x": ["2025-01-06", blank, blank], "other": [1, 2, 3]}) == 1


@pytest.mark.parametrize(
    "answer", ["Declined to self-identify", "Prefer not to say", "UNKNOWN", "Not specified", "I do not wish to answer"]
)
def test_a_non_answer_is_no_group_unless_the_spec_names_it(answer):
    data = {"x": ["a", answer], "y": [answer, answer]}
    assert groups("protected x { a, rest = * }", data) == {"a": 1}
    assert groups(f'protected x {{ a, "{answer}" }}', data) == {"a": 1, answer: 1}
    assert groups(f'protected x\nnot missing "{answer}"', data) == {"a": 1, answer: 1}
    assert selected("y is not missing", data) == 2


def test_na_among_words_has_two_readings():
    data = {"x": ["EU", "NA", "NA"], "other": [1, 2, 3]}
    assert [groups(each, data) for each in offered("protected x", data)] == [{"EU": 1, "NA": 2}, {"EU": 1}]
    assert groups("protected x", {"x": ["1", "NA", "None"], "other": [1, 2, 3]}) == {"1": 1}
    assert groups("protected x\nmissing NA\nnot missing NA in x", data) == {"EU": 1, "NA": 2}
    with pytest.raises(fairspec.SpecError, match="both missing and not missing"):
        fairspec.parse("missing NA in x\nnot missing na in x")


@pytest.mark.parametrize("condition", ["x == 1", "x == true", "x != no", "x in { y }", "x >= 1", "x", "x == `one`"])
def test_every_yes_is_one_value(condition):
    assert selected(condition, {"x": ["1", "True", "yes", "Y", "t", "0", "false", "N"], "one": [1] * 8}) == 5


def test_yes_and_no_as_groups():
    assert groups("protected x", {"x": ["yes", "yes", "1", "no"]}) == {"no": 1, "yes": 3}
    assert groups("protected x", {"x": ["F", "N", "T"]}) == {"F": 1, "N": 1, "T": 1}


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('decision d = x == "full time"', ["full time", "Full-time"]),
        ("decision d = x == PhD", ["PhD", "Ph.D."]),
        ("decision d = x == 1", ["1", "True", "maybe"]),
        ("decision d = x == 1000", ["1000", "1,000"]),
        ("decision d = x == 7", ["007", "8"]),
        ("protected x { Hispanic, rest = * }", ["Hispanc", "White"]),
        ("protected x", ["Non-binary", "non binary"]),
        ("protected g\nwhere x != Withdrawn", ["Withdrwan", "Hired"]),
    ],
)
def test_what_may_be_another_spelling_is_refused_until_waived(text, values):
    data = {"x": values, "g": ["a"] * len(values)}
    with pytest.raises(DataError, match="ambiguous-value"):
        evaluate(text, data)
    waived = evaluate(f'{text}\nallow ambiguous-value because "they differ"', data)
    assert "waived" in [each.rule for each in waived.diagnostics]


@pytest.mark.parametrize(
    ("named", "other"),
    [(">50K", "<=50K"), ("A", "A-"), ("1", "-1"), ("15", "1.5"), ("1-10", "11-0"), ("Hired", "Fired")],
)
def test_different_values_are_not_refused(named, other):
    assert selected(f'x == "{named}"', [named, other]) == 1


def test_a_slip_needs_five_letters_and_the_same_digits():
    for named, held in (("Mail", "Male"), ("Grade1", "Grade2")):
        assert evaluate(f"protected x\nwhere x != {named}", {"x": [held]}).rows.used == 1


def test_percentages():
    marks = ["45%", "50 %", "7.5%", "120%"]
    assert [selected(each, marks) for each in ("x >= 50%", "x >= 0.5", "x == 45%", "x > 110%")] == [2, 2, 1, 1]
    for text in ("decision d = x <= 43", "score x in 0..100", "score x in any\nrequire mean_score >= 40"):
        with pytest.raises(DataError, match=r"write `(43|100|40)%`"):
            evaluate(text, {"x": marks})
    with pytest.raises(DataError, match="bare numbers above 1"):
        selected("x >= 50%", ["45%", "55"])


def test_a_thousand_or_one(tmp_path):
    (path := tmp_path / "a.tsv").write_text("id\tx\n1\t1,710\n2\t950\n")
    with pytest.raises(DataError, match="--decimal"):
        selected("x > 1000", path)
    assert [selected("x > 1000", path, decimal=mark) for mark in ".,"] == [1, 0]
    assert selected("x > 1000", ["1.710", "950"], decimal=",") == 1
    assert selected("x > 1000", [1.710, "1.500"], decimal=",") == 1


def test_advice_shows_both_labels():
    data = {"sex": list("FFMM"), "hired": [1, -1, 1, 1]}
    specs = offered("protected sex\ndecision hired favorable", data)
    assert [evaluate(each, data).groups[0].metrics["selection_rate"].value for each in specs] == [0.75, 0.25]


def test_advice_never_drops_the_only_refusals():
    data = {"sex": list("FFMM"), "hired": ["yes", None, "yes", "yes"]}
    specs = offered("protected sex\ndecision hired favorable\nrequire four_fifths", data)
    assert [evaluate(each, data).verdict for each in specs] == ["fail", "inconclusive"]
    assert not any("where" in each for each in specs)


def test_advice_does_not_call_a_quantity_missing():
    assert offered("decision d = x > 50", {"x": ["45 kg", "60"]}) == []
    assert all("missing" not in each for each in offered("score x", {"x": [0.5, 45, 55]}))


def containers(table, folder):
    pyarrow.parquet.write_table(table, folder / "a.parquet")
    yield from (table, pyarrow.dataset.dataset(table), folder / "a.parquet")
    yield from (table.to_pandas(), table.to_pandas(types_mapper=pd.ArrowDtype))


def test_a_time_with_a_zone_counts_on_its_day_in_utc(tmp_path):
    times = pd.to_datetime(["2025-12-31 23:30", "2025-12-31 18:30", "2025-06-01 00:00"]).tz_localize("America/New_York")
    frame = pd.DataFrame({"x": times})
    frame.to_csv(tmp_path / "a.csv")
    others = [pl.from_pandas(frame), duckdb.from_df(frame), tmp_path / "a.csv", frame.astype("category")]
    for data in (*containers(pa.table(frame), tmp_path), *others):
        assert [selected(each, data) for each in ("x <= 2025-12-31", "x == 2025-12-31")] == [2, 1]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(np.array([0.7, 0.6], "float16")),
        pa.array(np.array([0.7, 0.6], "float32")).dictionary_encode(),
        pa.array([decimal.Decimal("0.7"), decimal.Decimal("0.6")], pa.decimal256(50, 10)),
    ],
    ids=["half", "categorical single", "decimal256"],
)
def test_narrow_and_wide_numbers_meet_their_threshold(column, tmp_path):
    table = pa.table({"x": column})
    for data in (*containers(table, tmp_path), *[pl.from_arrow(table) for _ in [0] if column.type == pa.float16()]):
        assert [selected(each, data) for each in ("x >= 0.7", "x > 0.7", "x > 0.6")] == [1, 0, 1]


def test_every_16_bit_fraction_is_its_shortest_decimal():
    halves = np.arange(1, 0x6400, 7, dtype="uint16").view("float16")
    assert selected("x == `spelt`", pd.DataFrame({"x": halves, "spelt": halves.astype(str).astype(float)})) == len(
        halves
    )


def test_a_group_has_one_name_in_every_container(tmp_path):
    frame = pd.DataFrame({"x": [1, 2, None], "flag": [True, False, True], "band": pd.cut([1, 5, 9], [0, 3, 10])})
    frame.to_csv(tmp_path / "a.csv")
    for data in (frame, tmp_path / "a.csv", pl.from_pandas(frame), pa.table(frame)):
        assert groups("protected x", data) == {"1": 1, "2": 1}
        assert groups("protected x = flag", data) == {"false": 1, "true": 2}
        assert groups("protected x = band", data) == {"(0, 3]": 1, "(3, 10]": 2}


def test_two_columns_are_compared_exactly():
    left = ["1", "1.0", "0.30000000000000000001", "01", "2", "1e-400"]
    right = ["1", "1", "0.3", "1", "10", "0"]
    data = {"x": left, "y": right}
    assert [selected(f"x {symbol} `y`", data) for symbol in ("==", ">", ">=", "<")] == [2, 2, 5, 1]


@pytest.mark.parametrize("suffix", ["sav", "xpt", "dta"])
def test_files_of_statistics_programs(tmp_path, suffix):
    frame, path = pd.DataFrame({"x": [1, 1, 2, None], "hired": [0, 1, 1, 0]}), tmp_path / f"a.{suffix}"
    labels = {} if suffix == "xpt" else {"variable_value_labels": {"x": {1: "Female", 2: "Male"}}}
    getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")(frame, str(path), **labels)
    assert groups("protected x\ndecision hired", path) == ({"Female": 2, "Male": 1} if labels else {"1": 2, "2": 1})
    path.write_bytes(b"not such a file" * 20)
    with pytest.raises(DataError, match="damaged"):
        groups("protected x", path)


def test_a_dict_of_arrays_is_matched_by_position():
    shuffled = pd.Series(["a", "b", "b"], index=[7, 3, 5])
    assert groups("protected x\nwhere y", {"x": shuffled, "y": np.array([[1], [1], [0]])}) == {"a": 1, "b": 1}
    for other, cause in (([1, 1], "different lengths"), (pd.Series([1, 1, 0]), "different indexes"), (1, "not a list")):
        with pytest.raises(DataError, match=cause):
            groups("protected x\nwhere y", {"x": shuffled, "y": other})

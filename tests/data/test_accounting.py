"""No way of hiding a breach gives a pass, in any container, and the ledger accounts for everyone."""

import random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fairspec

SPEC = """
protected sex
decision hired = status == "hired" favorable
weight n
where years >= 0
require four_fifths given site
"""


def saved(write, name):
    def container(frame, folder):
        write(frame, folder / name)
        return folder / name

    return container


CONTAINERS = {
    "pandas": lambda frame, _: frame,
    "dict": lambda frame, _: {name: frame[name].to_numpy() for name in frame},
    "polars": lambda frame, _: pl.from_pandas(frame),
    "Arrow": lambda frame, _: pa.table(frame),
    "DuckDB": lambda frame, _: duckdb.from_df(frame),
    "CSV": saved(lambda frame, path: frame.to_csv(path, index=False), "a.csv"),
    "Parquet": saved(lambda frame, path: frame.to_parquet(path), "a.parquet"),
    "JSON": saved(lambda frame, path: frame.to_json(path, orient="records", lines=True), "a.jsonl"),
    "Excel": saved(lambda frame, path: frame.to_excel(path, index=False), "a.xlsx"),
    "Stata": saved(lambda frame, path: frame.fillna("").to_stata(path, write_index=False, version=118), "a.dta"),
}
BLANKS = [None, "", "NULL", "n/a", "#N/A", "?", ".", "-", "\\N", "<NA>", "NaN"]


def failing(draw):
    """Two fair sites, and one at which women are hired far less often. Each row is some people."""
    rows = []
    for site in ("north", "south", "west"):
        for sex in ("F", "M"):
            size = 10 * draw.randint(3, 30)
            hired = size // 10 if (site, sex) == ("west", "F") else size // 2
            rows += [(sex, site, "hired", hired), (sex, site, "refused", size - hired)]
    rows = [(f"id{at}", *row, "3") for at, row in enumerate(rows)]
    return pd.DataFrame(rows, columns=["id", "sex", "site", "status", "n", "years"])


def evaluate(frame, container, folder, text=SPEC):
    return fairspec.evaluate(fairspec.parse(text), CONTAINERS[container](frame.reset_index(drop=True), folder))


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_total_or_another_spelling_never_changes_the_verdict(container, tmp_path):
    draw = random.Random(container)
    for trial in range(8):
        frame = failing(draw)
        expected = evaluate(frame, "pandas", tmp_path).requirements[0].value
        label = draw.choice(["Total", "TOTAL", "Subtotal", "Grand total", "All"])
        by, column = [(["sex", "site", "status"], "id"), (["sex", "status"], "site"), (["sex", "site"], "status")][
            trial % 3
        ]
        totals = frame.groupby(by, as_index=False).n.sum().assign(years="3", **{column: label})
        frame = pd.concat([frame, totals]).sample(frac=1, random_state=trial)
        for name in ("sex", "status", "site"):
            frame[name] = [draw.choice([each, each.upper(), f" {each.title()} "]) for each in frame[name]]
        frame["years"] = draw.choices(["3", "3.0", " 3", "$3"], k=len(frame))
        result = evaluate(frame, container, tmp_path)
        assert (result.verdict, result.requirements[0].value, result.rows.read) == ("fail", expected, 12)
        assert sum(each.rows for each in result.ledger.origins[0].passed_over) == len(totals)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_spelling_that_may_be_another_value_is_refused(container, tmp_path):
    frame = failing(random.Random(0))
    frame.loc[(frame.sex == "M") & (frame.site == "west") & (frame.status == "hired"), "status"] = "hired."
    with pytest.raises(fairspec.DataError, match=r"`hired\.`") as refusal:
        evaluate(frame, container, tmp_path)
    both = refusal.value.diagnostics[0].help[0].split("`")[1]
    assert evaluate(frame, container, tmp_path, SPEC.replace('status == "hired"', both)).verdict == "fail"


@pytest.mark.parametrize("container", CONTAINERS)
def test_no_pass_ignores_more_of_a_group_than_the_limit_allows(container, tmp_path):
    draw, verdicts = random.Random(container), set()
    for trial in range(12):
        frame = failing(draw)
        hidden, way = (frame.sex == "F") & (frame.site == "west"), ("sex", "site", "years", "thin")[trial % 4]
        frame.loc[hidden, "n"] //= draw.choice([1, 10])
        truth = frame.copy()
        if way == "thin":
            frame.loc[hidden, "site"] = "annex"
        else:
            frame.loc[hidden, way] = draw.choices(BLANKS + ["Prefer not to say"] * (way == "sex"), k=2)
        result = evaluate(frame, container, tmp_path)
        # The men of that site are left with nobody to be compared with.
        compared = truth.n.where(truth.site != "west", 0)
        known = truth[~hidden] if way == "sex" else truth
        shares = [compared.sum() / truth.n.sum(), *(compared.groupby(known.sex).sum() / known.groupby("sex").n.sum())]
        assert result.requirements[0].coverage == pytest.approx(shares[0])
        assert result.verdict == ("pass" if min(shares) >= 0.8 - 1e-12 else "inconclusive")
        verdicts.add(result.verdict)
    assert "inconclusive" in verdicts


@pytest.mark.parametrize("seed", range(20))
def test_the_ledger_adds_up(seed, tmp_path):
    draw, size = random.Random(seed), 300
    choices = {
        "race": ["a", "b", "c", "d", "Unknown", None],
        "age": [19, 30, 45, 70, None],
        "y": ["yes", "no", "NA"],
        "d": [0, 1],
        "s": [0.25, 0.5, None],
        "dept": ["x", "y", "z", "NULL"],
        "w": [0, 1, 2.5, 40],
    }
    frame = pd.DataFrame({name: draw.choices(values, k=size) for name, values in choices.items()})
    text = """protected race { a, b, rest = * }\nprotected age { young < 40, older = * }\noutcome y\nscore s
decision d\nweight w\nwhere dept != z\nwhere age > 20 or d\nreport tpr across race * age"""
    container = list(CONTAINERS)[seed % (len(CONTAINERS) - 1)]
    result = evaluate(frame, container, tmp_path, text)
    ledger, people = result.ledger, lambda rows: frame.w[rows].sum()
    for amount, everyone in (("people", frame.w.sum()), ("rows", size)):
        parts = (ledger.kept, ledger.undecided, *ledger.dropped)
        assert sum(getattr(each, amount) for each in parts) == getattr(ledger.read, amount) == everyone
    first, second = frame.dept == "z", (frame.dept != "z") & (frame.age <= 20) & (frame.d == 0)
    kept = frame.dept.isin(["x", "y"]) & ((frame.age > 20) | (frame.d == 1))
    assert [each.people for each in (*ledger.dropped, ledger.kept)] == [people(first), people(second), people(kept)]
    assert {each.group["race"]: each.people for each in ledger.dropped[0].groups if "race" in each.group} == {
        name: people(first & frame.race.isin(values))
        for name, values in (("a", ["a"]), ("b", ["b"]), ("rest", ["c", "d"]))
    }
    lacking = {
        each.of if each.of != "groups" else each.column: each.people for each in ledger.lacking if not each.group
    }
    no_race = frame.race.isna() | (frame.race == "Unknown")
    assert lacking["race"] == people(kept & no_race)
    assert lacking["intersections"] == people(kept & (no_race | frame.age.isna()))
    assert lacking["scores"] == people(kept & frame.s.isna())
    outcomes, decisions = (sum(each.people for each in ledger.sides if each.of == of) for of in ("outcome", "decision"))
    assert outcomes + lacking["outcomes"] == decisions == result.groups[0].n == ledger.kept.people
    assert sum(each.n for each in result.groups if len(each.group) == 2) + lacking["intersections"] == decisions
    bands = {each.group: (set(each.held.values), each.held.least, each.held.greatest) for each in ledger.bands}
    assert bands == {"rest": ({"c", "d"}, None, None), "young": (set(), 19, 30), "older": (set(), 45, 70)}


@pytest.mark.parametrize("container", ["pandas", "CSV", "Parquet"])
def test_a_subtotal_is_found_anywhere_in_a_long_table(container, tmp_path):
    size = 12_000
    frame = pd.DataFrame({"id": [f"p{n}" for n in range(size)], "sex": ["F", "M"] * (size // 2), "pay": 1})
    frame.loc[7, ["id", "pay"]] = "Subtotal", 6
    result = evaluate(frame, container, tmp_path, "protected sex\ndecision d = pay > 0\nreport selection_rate")
    assert (result.rows.read, result.ledger.origins[0].passed_over[0].first) == (size - 1, 8)


@pytest.mark.parametrize("container", ["pandas", "CSV", "Excel"])
def test_people_are_not_taken_for_totals_or_notes(container, tmp_path):
    names, sexes = ["Al", "Sum", "Bo", "All", "Cy", "Di"], ["M", "F", "M", "F", "F", "Two spirit"]
    frame = pd.DataFrame({"sex": sexes, "start": ["2025-01-06"] * 5 + [None], "name": [*names[:5], None]})
    text = "protected sex\ndecision hired = start is not missing\nreport selection_rate"
    assert evaluate(frame, container, tmp_path, text).rows.read == 6
    notes = pd.DataFrame({"sex": [None, "Confidential", "Source: the payroll"]})
    result = evaluate(pd.concat([frame, notes]), container, tmp_path, text)
    assert (result.rows.read, sum(each.rows for each in result.ledger.origins[0].passed_over)) == (6, 3)


def test_a_total_that_does_not_add_up_is_refused_with_both_readings():
    frame = pd.DataFrame({"dept": ["x", "y", "All"] * 2, "d": [1, 1, 1, 0, 0, 0], "n": [5, 6, 14, 7, 8, 15]})
    text = "decision d\nweight n\nreport selection_rate\n"
    with pytest.raises(fairspec.DataError, match="looks like a total") as refusal:
        fairspec.evaluate(fairspec.parse(text), frame)
    as_totals, as_people = (each.split("`")[1] for each in refusal.value.diagnostics[0].help)
    assert [fairspec.evaluate(fairspec.parse(text + each), frame).groups[0].n for each in (as_totals, as_people)] == [
        26,
        55,
    ]


def test_many_empty_rows_that_could_be_people_are_not_passed_over():
    frame = pd.DataFrame({"sex": ["F", "M"] * 5 + [None] * 50, "start": ["2025-01-06"] * 4 + [None] * 56})
    with pytest.raises(fairspec.DataError, match="wholly empty"):
        fairspec.evaluate(
            fairspec.parse("protected sex\ndecision d = start is not missing\nrequire demographic_parity"), frame
        )


def test_names_are_summed_up_and_never_listed():
    frame = pd.DataFrame(
        {"g": ["a"] * 5 + [f"Name{letter}" for letter in "bcdef"], "by": [f"Clerk{n}" for n in range(10)]}
    )
    result = fairspec.evaluate(fairspec.parse("protected g { a, rest = * }\ndecision d = by != Clerk0"), frame)
    assert "rest is 5 values" in str(result)
    assert not any(word in result.model_dump_json() for word in ("Nameb", "Clerk1"))

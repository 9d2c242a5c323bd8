"""Past a limit the refusal is quick and clear, and below one the work is bounded. `run` caps time and memory."""

import re
import zipfile
from importlib import import_module
from pathlib import Path

import duckdb
import openpyxl
import pytest
from processes import run

import fairspec

PLAIN = "protected g\noutcome y\ndecision d\n"
ALIKE = PLAIN + 'allow degenerate because "everyone is selected"\n'
BINNED = "protected g\noutcome y\nscore s bins 100\nrequire calibration\nrequire test_fairness\n"
CONSTANTS = {
    "Characters in a file": "language.syntax.parsing.MOST_CHARACTERS",
    "Files in a spec": "language.reading.MOST_FILES",
    "Statements in a spec": "language.reading.MOST_STATEMENTS",
    "Attributes and `given` columns": "language.reading.MOST_ATTRIBUTES",
    "Classes of an outcome or a decision": "language.reading.MOST_CLASSES",
    "Groups of an estimated attribute": "language.reading.MOST_ESTIMATED",
    "Stages of a funnel": "language.reading.MOST_STAGES",
    "Requirements": "language.reading.MOST_REQUIREMENTS",
    "Kinds of person": "solve.population.MOST_KINDS",
    "Depth of nesting": "language.syntax.parsing.MOST_NESTING",
    "Digits in a number": "language.syntax.parsing.MOST_DIGITS",
    "Digits in the common denominator of `shares`": "language.reading.MOST_COMMON_DIGITS",
    "Terms in an expression": "language.reading.MOST_TERMS",
    "Bins of a score": "language.reading.MOST_BINS",
    "Edges in a graph": "language.reading.MOST_EDGES",
    "Figures": "table.table.MOST_FIGURES",
    "Groups in one division of people": "solve.population.MOST_GROUPS",
    "Variables that a graph relates": "causal.independence.MOST_VARIABLES",
    "Combinations tried for conditions that share columns": "table.rows.MOST_TRIES",
    "Digits in a witness's count": "checker.dataset.MOST_DIGITS",
    "Rows of a witness": "checker.dataset.MOST_ROWS",
    "Values of an attribute or `given` column": "data.limits.MAX_GROUPS",
    "Cells": "data.limits.MAX_CELLS",
    "Lines searched for the header": "data.limits.MAX_TITLE_LINES",
    "Characters in a field": "data.limits.MAX_FIELD",
    "Empty cells among a sheet's filled ones": "data.limits.MAX_EMPTY_CELLS",
    "Rows brought back from Spark": "data.limits.MAX_SPARK_ROWS",
    "Groups in a counterfactual audit": "evaluator.individuals.mechanisms.MOST_GROUPS",
    "Terms in a fitted equation": "evaluator.individuals.equations.MOST_TERMS",
    "Categories of a model's input": "evaluator.individuals.inputs.MOST_CATEGORIES",
    "Groups with their own threshold": "optimize.on_data.MOST_GROUPS",
    "Tolerances": "optimize.question.MOST_TOLERANCES",
}


def each(pattern, count):
    return "".join(pattern.replace("@", str(at)) for at in range(count))


def rates(count):
    return f"base_rates g {{ {each('G@: 0.3@, ', count)} }}\n"


TOO_LARGE = {
    "1,000,000 characters": PLAIN + "#" * 5_000_000,
    "1,000 statements": PLAIN + each("require tpr >= 0.@\n", 5_000),
    "100 attributes": each("protected a@\n", 900),
    "40 deep": PLAIN + "require " + "(" * 50_000 + "tpr" + ")" * 50_000 + " >= 0",
    "50 digits": PLAIN + "require tpr >= 0." + "3" * 500_000,
    "200 digits": PLAIN + f"shares g {{ {each('G@: 1/1000000000@7, ', 2_000)} }}",
    "200 terms": PLAIN
    + "metric m = tpr\n"
    + "".join(f"metric m{'m' * n}m = m{'m' * n} * m{'m' * n}\n" for n in range(60)),
    "50 files": 'import "1.fair"',
    "at most 5,000": each("protected a@ { A, B }\n", 60)
    + f"decision d\nrequire demographic_parity across {each('a@ * ', 59)}a59",
    "500,000 figures": BINNED + rates(3_000),
}


def test_the_table_agrees_with_the_constants():
    page = (Path(__file__).parents[2] / "docs/limits.md").read_text(encoding="utf-8")
    stated = dict(re.findall(r"^\| [^|]* \| ([^|]+) \| ([\d,]+) \|", page.partition("\n## ")[0], flags=re.MULTILINE))
    places = {what: f"fairspec.{place}".rpartition(".") for what, place in CONSTANTS.items()}
    assert stated == {what: f"{getattr(import_module(module), name):,}" for what, (module, _, name) in places.items()}


def test_a_spec_past_a_limit_is_refused():
    for at in range(1, 60):
        Path(f"{at}.fair").write_text(f'protected a{at}\nimport "{at + 1}.fair"')
    names = [f"spec{at}.fair" for at in range(len(TOO_LARGE))]
    for name, text in zip(names, TOO_LARGE.values(), strict=True):
        Path(name).write_text(text)
    done = run("check", *names)
    assert done.returncode == 1 and len(done.stdout) < 20_000
    for limit, report in zip(TOO_LARGE, done.stdout.split(".fair: invalid"), strict=False):
        assert re.search(rf"error\[limit\]: .*{limit}", report), limit
    assert done.stdout.count(".fair: invalid") == len(TOO_LARGE)


def test_building_a_large_problem_stops_at_the_deadline():
    Path("many.fair").write_text(PLAIN + rates(1_000) + each("require tpr + @ * ppv >= 0.1 across g\n", 400))
    Path("fine.fair").write_text(BINNED + "require mean_score >= 0.1\n" + rates(2_000))
    done = run("check", "many.fair", "fine.fair", "--timeout", "0.5")
    assert done.returncode == 3 and done.stdout.count("was not decided") == 2


@pytest.mark.parametrize(
    ("groups", "spec", "exit_code", "words"),
    [
        (100_000, PLAIN + "require equalized_odds", 2, "check that it is not an identifier"),
        (2_000_000, PLAIN + "require equalized_odds", 2, "more than 500,000 combinations"),
        (2_000, PLAIN + each("require tpr >= 0.@ across g\n", 900), 2, "more than 500,000 figures"),
        (2_000, ALIKE + "require demographic_parity", 0, "1 passed"),
        (3, ALIKE + each("require demographic_parity within 0.@\n", 990), 0, "990 passed"),
    ],
    ids=["identifier", "cells", "figures", "many groups", "many requirements"],
)
def test_large_data(groups, spec, exit_code, words):
    Path("a.fair").write_text(spec)
    duckdb.sql(f"SELECT range AS g, 1 AS y, 1 AS d FROM range({groups})").write_parquet("d.parquet")
    done = run("eval", "a.fair", "d.parquet")
    assert done.returncode == exit_code and words in done.stdout + done.stderr


def test_a_figure_in_one_bin_reads_no_other():
    """Reading them all would make the figure wrong, and the work grow with the square of the bins."""
    Path("d.csv").write_text("g,y,s\nA,1,0.25\nA,0,0.75\nA,1,0.75\nB,0,0.25\n")
    groups = fairspec.evaluate(fairspec.parse(BINNED), "d.csv").groups
    errors = [each.metrics["calibration_error"].value for each in groups if "score bin" in each.group]
    assert errors == [0.75, 0.25, 0.25]


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xlsb"])
def test_one_space_in_a_far_cell(suffix):
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in (["g", "y", "d"], ["a", 1, 1]):
            book.active.append(row)
        book.active["XFD5000"] = " "
        book.save("d.xlsx")
    else:
        space = "urn:oasis:names:tc:opendocument:xmlns:"
        cells = '<t:table-cell t:number-columns-repeated="16383"/><t:table-cell o:value-type="string"/>'
        rows = f'<t:table-row t:number-rows-repeated="4999"/><t:table-row>{cells}</t:table-row>'
        ods = f'<o:body xmlns:o="{space}office:1.0" xmlns:t="{space}table:1.0"><t:table>{rows}</t:table></o:body>'
        xlsb = b"\x00\x04" + (4999).to_bytes(4, "little") + b"\x07\x04" + (16383).to_bytes(4, "little")
        with zipfile.ZipFile(f"d.{suffix}", "w") as book:
            book.writestr(*(("content.xml", ods) if suffix == "ods" else ("xl/worksheets/sheet1.bin", xlsb)))
    Path("a.fair").write_text(PLAIN)
    done = run("eval", "a.fair", f"d.{suffix}")
    assert done.returncode == 2 and "row 5,000 and column XFD" in done.stderr


def test_a_long_field_is_read_up_to_its_limit():
    for size, rows in ((3_000_000, 3), (21_000_000, None)):
        Path("d.csv").write_text(f'g,y,d,note\na,1,1,\nb,0,1,"{"x" * size}"\nb,0,0,\n')
        if rows:
            assert (
                fairspec.evaluate(fairspec.parse(PLAIN + "where note is not missing or y"), "d.csv").rows.read == rows
            )
        else:
            with pytest.raises(fairspec.DataError, match="line 3 starts a field of more than 20,000,000"):
                fairspec.evaluate(fairspec.parse(PLAIN), "d.csv")


def test_weighted_sums_of_many_rows_in_one_cell():
    """Each factor has 15 digits, none of them small, so 38 digits once held only 19 million such squares."""
    rows = "SELECT 9.99999999999999::DOUBLE AS w, 0.999999999999999::DOUBLE AS s, 1 AS y FROM range(21_000_000)"
    duckdb.sql(rows).write_parquet("d.parquet")
    (everyone,) = fairspec.evaluate(fairspec.parse("outcome y\nscore s\nweight w\nreport brier"), "d.parquet").groups
    assert (everyone.n, everyone.metrics["brier"].value) == (209_999_999.99999979, 1e-30)


def test_two_columns_of_distinct_numbers_need_few_cells():
    duckdb.sql("SELECT range / 7 AS a, (999_999 - range) / 7 AS b FROM range(1_000_000)").write_csv("d.csv")
    (everyone,) = fairspec.evaluate(fairspec.parse("decision d = a >= `b`\nreport selection_rate"), "d.csv").groups
    assert everyone.metrics["selection_rate"].value == 0.5

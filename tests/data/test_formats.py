"""Every format and every frame gives the report that the CSV file gives."""

import gzip
import json
import os
import subprocess
import sys

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import fairspec
from fairspec import DataError
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import opened

SPEC = "protected group\ndecision hired\nrequire demographic_parity"
CLEAN = "group,hired\na,1\na,1\nb,0\nb,1\n"
RATES = [(4, 0.75), (2, 1), (2, 0.5)]


def rates(data, spec=SPEC, **options):
    groups = fairspec.evaluate(fairspec.parse(spec), data, **options).groups
    return [(group.n, group.metrics["selection_rate"].value) for group in groups]


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


FRAMES = {
    "pandas": lambda table: table,
    "pandas on Arrow": lambda table: pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "lazy polars": lambda table: pl.from_pandas(table).lazy(),
    "Arrow": pa.table,
    "Arrow reader": lambda table: pa.table(table).to_reader(50),
    "Arrow dataset": lambda table: pyarrow.dataset.dataset(pa.table(table)),
    "DuckDB": lambda table: duckdb.from_df(table),
}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_frames(table, same_as_file, convert):
    same_as_file(convert(table))


def test_files(table, same_as_file, tmp_path):
    decimal = table.assign(risk=table.risk.astype(str).astype(float))
    table.to_csv(tmp_path / "a.tsv.gz", sep="\t")
    table.to_parquet(tmp_path / "a.parquet")
    decimal.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    decimal.to_json(tmp_path / "a.json", orient="records", indent=2, date_format="iso")
    decimal.to_excel(tmp_path / "a.xlsx", startrow=3, startcol=1, index=False)
    for name in ("a.tsv.gz", "a.parquet", "a.jsonl", "a.json", "a.xlsx"):
        same_as_file(tmp_path / name)


def test_parts_and_pools(table, same_as_file, tmp_path):
    folder = tmp_path / "age=99" / "it's [1]"
    table.astype({"race": "string"}).to_parquet(folder, partition_cols=["race"])
    saved(folder / "_temporary" / "unfinished.parquet", "PAR1")
    same_as_file(folder)
    table[:100].to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    table[100:200].iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "b.csv")
    table[200:].to_parquet(tmp_path / "c.parquet")
    table[:200].round({"guess": 1}).to_parquet(tmp_path / "ignored.pq")
    table[:200].iloc[:, ::-1].to_parquet(tmp_path / "d.parquet")
    same_as_file([tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "c.parquet"])
    same_as_file(tmp_path / "*.parquet")


def test_parts_keep_their_own_types(tmp_path):
    pd.DataFrame({"x": [0, 1]}).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"x": [0.6, 0.7]}).to_parquet(tmp_path / "b.parquet")
    assert rates(tmp_path, "decision d = x >= 1\nreport selection_rate") == [(4, 0.25)]
    pd.DataFrame({"y": [1]}).to_parquet(tmp_path / "c.parquet")
    with pytest.raises(DataError, match=r"c\.parquet.*no column `x`"):
        rates(tmp_path, "decision d = x >= 1\nreport selection_rate")
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(DataError, match="deleted rows"):
        rates(tmp_path)


def test_a_pool_mends_or_names_its_irregular_file(tmp_path):
    files = [saved(tmp_path / "a.csv", "group,hired\na,1\na,1\n"), saved(tmp_path / "b.csv", "group,hired\nb,0,,\nb,1")]
    assert rates(files) == RATES
    with pytest.raises(DataError, match=r"c\.csv.*line 6"):
        rates([*files, saved(tmp_path / "c.csv", CLEAN + "b,1,1\n")])
    with pytest.raises(DataError, match="twice"):
        rates(files * 2)


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Notes"])
    sheet = book.create_sheet("2025")
    for row in (["group", "x"], ["a", 0.7 - 0.2], [None, 1], ["b", 0.49999999999], ["b", "1"], ["Total", 3]):
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    book.save(path)
    spec = SPEC.replace("hired", "hired = x >= 0.5")
    assert rates(path, spec) == RATES
    book.copy_worksheet(sheet)
    book.save(path)
    assert rates(path, spec, sheet="2025") == RATES
    with pytest.raises(DataError, match="--sheet"):
        rates(path, spec)
    with pytest.raises(DataError, match="no sheet `2030`"):
        rates(path, spec, sheet="2030")


def test_json_keys_come_in_any_case_and_order(tmp_path):
    lines = '{"group": "a", "hired": 1}\n\n{"hired": "yes", "Group": "a"}\n{"group": "b", "hired": false}\n{}\n'
    assert rates(saved(tmp_path / "a.jsonl", "\ufeff" + lines + '{"group": "b", "hired": 1.0, "x": [1]}')) == RATES


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"group": "a", "hired": 1}\n{"group": \n', "line 2 is not"),
        ("a.jsonl", '{"group": "a", "hired": 1}\n[1]\n', "line 2 is not"),
        ("a.jsonl", '{"group": "a", "hired": 1, "hired": 0}\n', "twice"),
        ("a.jsonl", '{"group": "é", "hired": 1}\n'.encode("cp1252"), "--encoding"),
        ("a.xlsx", CLEAN, "not a workbook"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cut short"),
        ("a.csv", CLEAN.encode("utf-16-le"), "--encoding"),
    ],
)
def test_refusals(tmp_path, name, content, cause):
    with pytest.raises(DataError, match=cause):
        rates(saved(tmp_path / name, content))


def test_totals(tmp_path):
    spec = "protected group\ndecision hired = x > 0\nrequire demographic_parity"
    rows = "id,group,x\n1,a,5\n2,a,5\n3,b,0\n4,b,5\n"
    for ending in ("Total,,15\n", ",,\n,Grand total:,15\n\n"):
        assert rates(saved(tmp_path / "a.csv", rows + ending), spec) == RATES
    assert rates(saved(tmp_path / "a.csv", rows.replace("3,b", "Subtotal,a,10\n3,b") + "Subtotal,b,5"), spec) == RATES
    assert rates(saved(tmp_path / "a.csv", "loss,group,x\npart,a,5\ntotal,a,5\npart,b,0\ntotal,b,5"), spec) == RATES
    assert rates(saved(tmp_path / "a.csv", rows + ",b Total,5\n,Grand Total,15\n"), spec) == RATES
    joined = saved(tmp_path / "a.csv", rows.replace("3,b", "id,group,x\n3,b"))
    assert rates(joined, spec) == RATES
    path = saved(tmp_path / "a.csv", rows.replace("3,b", ",Total,10\n3,b"))
    with pytest.raises(DataError, match=r"(?s)looks like a total.*data row 3") as refusal:
        rates(path, spec)
    assert rates(path, f"{spec}\n{refusal.value.diagnostics[0].help[0].split('`')[1]}") == RATES
    firm = saved(tmp_path / "a.csv", CLEAN.replace("b", "Total"))
    assert rates(firm, SPEC.replace("group", "group { a, Total }")) == RATES


@pytest.mark.parametrize(
    ("limit", "values"),
    [
        ("0", ["1,500.00", "2", "(1,950.00)", "1"]),
        ("1500", ["1,500.00", "2,000,000", "950", "1,700"]),
        ("1500", ["1.500,00 €", "2.000,5 €", "950 €", "1.700 €"]),
        ("1500", ["1\u00a0500", "2 000", "-1 950,5", "1700"]),
        ('"2024-03-02"', ["02/03/2024", "13/03/2024 10:00", "03/02/2024", "2024-04-01"]),
        ('"2024-03-02"', ["3/2/2024", "3/13/2024", "2/3/2024", "April 1, 2024"]),
    ],
)
def test_other_spellings(tmp_path, limit, values):
    pd.DataFrame({"group": list("aabb"), "x": values}).to_csv(tmp_path / "a.csv")
    assert rates(tmp_path / "a.csv", SPEC.replace("hired", f"hired = x >= {limit}")) == RATES


@pytest.mark.parametrize(
    ("limit", "values"),
    [
        ("1500", ["1,500", "950"]),
        ("1500", ["$1500", "€950"]),
        ("1500", ["1,500.5", "1.500,5"]),
        ('"2024-03-02"', ["02/03/2024", "03/02/2024"]),
        ('"2024-03-02"', ["13/03/2024", "03/13/2024"]),
        ('"2024-03-02"', ["13/03/24", "14/03/24"]),
    ],
)
def test_doubtful_spellings(tmp_path, limit, values):
    pd.DataFrame({"group": list("ab"), "x": values}).to_csv(tmp_path / "a.csv")
    with pytest.raises(DataError, match=r"(?s)column `x`.*data row 1"):
        rates(tmp_path / "a.csv", SPEC.replace("hired", f"hired = x >= {limit}"))


def test_standard_input_and_pool(tmp_path, fairspec_command):
    spec, file = saved(tmp_path / "a.fair", SPEC), saved(tmp_path / "a.csv", CLEAN)
    frame = pd.read_csv(file)
    for content in (
        CLEAN,
        gzip.compress(CLEAN.encode()),
        frame.to_json(orient="records", lines=True),
        frame.to_parquet(),
    ):
        result = fairspec_command("eval", spec, "-", file, "--pool", "--format", "json", input=content)
        assert [group["n"] for group in json.loads(result.stdout)["groups"]] == [8, 4, 4]


@pytest.mark.parametrize("title", ["", "Hires\n\n", "Hires, 2026\n", "Hires;;\nMade by:;HR;\n;;\n", "sep=;\n"])
@pytest.mark.parametrize("rows", ["id;group;x\n1;a;0,5\n2;b;1,5\n3;b;2,5\n", "id;group;x\nk;a;y\nl;b;n\n"])
def test_header_when_no_columns_are_wanted(tmp_path, title, rows):
    with opened(saved(tmp_path / "a.csv", title + rows), (), ReadOptions()) as source:
        assert source.names == ["id", "group", "x"]


def test_copies_are_removed(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    assert rates(saved(tmp_path / "a.csv.gz", gzip.compress((CLEAN + ",\n").encode()))) == RATES
    with pytest.raises(DataError) as kept:
        rates(saved(tmp_path / "a.csv.gz", gzip.compress(b"\n")))
    assert kept.value and not list(scratch.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_on_a_terminal(tmp_path):
    screen, terminal = os.openpty()
    command = [
        sys.executable,
        "-c",
        "from fairspec.cli import main; main()",
        "eval",
        saved(tmp_path / "a.fair", SPEC),
        "-",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(command, env=os.environ | {"TERM": "xterm"}, **pipes) as process:
        os.close(terminal)
        assert b"reading -" in os.read(screen, 100)
        assert process.communicate(CLEAN.encode())[0].startswith(b"fail")
    os.close(screen)

"""Spark, for real, in local mode."""

import json

import pytest

import fairspec

pytestmark = pytest.mark.usefixtures("spark")
SPEC = "protected group\ndecision hired\nrequire demographic_parity"


def test_same_report_as_the_file(spark, table, same_as_file, tmp_path):
    table.to_parquet(tmp_path / "a.parquet", coerce_timestamps="us")
    frame = spark.read.parquet(str(tmp_path / "a.parquet")).repartition(3).cache()
    same_as_file(frame)
    assert frame.storageLevel.useMemory and not spark.catalog.listTables()


def test_errors_count_rows_across_partitions(spark):
    frame = spark.range(0, 100, 1, 4).selectExpr("id % 2 AS group", "IF(id = 70, 'maybe', 'yes') AS hired")
    with pytest.raises(fairspec.DataError, match=r"(?s)`maybe`.*data row 71 "):
        fairspec.evaluate(fairspec.parse(SPEC), frame)


def test_a_unit_is_not_read_as_a_type_suffix(spark):
    with pytest.raises(fairspec.DataError, match="`30d`, not a number"):
        fairspec.evaluate(fairspec.parse("decision d = x > 5\nreport selection_rate"), spark.sql("SELECT '30d' AS x"))


def test_a_graph_is_tested(spark):
    frame = spark.range(0, 600, 1, 3).selectExpr("id % 2 AS group", "id % 2 = 0 OR id % 5 = 0 AS hired", "id % 7 AS x")
    result = fairspec.evaluate(fairspec.parse(SPEC + "\ncausal {\nx -> hired\ngroup -> x\n}"), frame)
    assert "graph-contradicted" in [each.rule for each in result.diagnostics]


def test_command(spark, tmp_path, fairspec_command):
    (spec := tmp_path / "a.fair").write_text(SPEC)
    (good := tmp_path / "a.csv").write_text("\ufeffgroup;hired\na;1\n;\na;yes\nb;0\nb;1,0\n")
    frame = spark.sql("SELECT * FROM VALUES ('a', 1), ('a', 1), ('b', 0), ('b', 1) AS rows(group, hired)")
    frame.write.partitionBy("group").parquet(str(tmp_path / "parts"))
    frame.write.json(str(tmp_path / "a.jsonl"))
    frame.createTempView("hires")
    result = fairspec_command(
        "eval", spec, good, tmp_path / "parts", tmp_path / "a.jsonl", "hires", "--spark", "local[2]", "--format", "json"
    )
    spark.catalog.dropTempView("hires")
    reports = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(each["rows"]["read"], each["requirements"][0]["value"]) for each in reports] == [(4, 0.5)] * 4, (
        result.stderr
    )
    for content, cause in ((b"2,a,1,0\n", "a,1,0"), (b"2,\xe9,1\n", "--encoding")):
        (bad := tmp_path / "bad.csv").write_bytes(b"id,group,hired\n1,b,1\n" + content)
        result = fairspec_command("eval", spec, bad, "--spark", "local[2]")
        assert result.exit_code == 2 and cause in result.stderr, result.stderr


def test_individuals_are_audited_up_to_a_limit(spark, monkeypatch):
    columns = "id % 2 AS group", "id = 70 AS hired", "CAST(id DIV 2 AS STRING) AS pay", "IF(id < 4, NULL, 'a') AS job"
    frame = spark.range(0, 100, 1, 4).selectExpr(*columns)
    spec = fairspec.parse(f"{SPEC}\nwhere pay >= 2\nrequire individual_fairness(pay, job) distance 0.01 within 0")
    result = fairspec.evaluate(spec, frame).requirements[1]
    assert (result.value, result.parts[0].rows) == (2 / 96, (71, 72))
    monkeypatch.setattr("fairspec.data.people.MAX_SPARK_ROWS", 95)
    with pytest.raises(fairspec.DataError, match="at most 95 rows from Spark"):
        fairspec.evaluate(spec, frame)


def test_a_path_names_one_file_even_if_it_looks_like_a_pattern(spark, tmp_path, fairspec_command):
    (spec := tmp_path / "a.fair").write_text(SPEC)
    (tmp_path / "hires1.csv").write_text("group,hired\na,1\nb,1\n")
    (meant := tmp_path / "hires[1].csv").write_text("group,hired\na,1\nb,0\n")
    result = fairspec_command("eval", spec, meant, "--spark", "local[2]", "--format", "json")
    assert json.loads(result.stdout)["requirements"][0]["value"] == 1


def test_the_files_of_a_folder_must_have_one_header(spark, tmp_path, fairspec_command):
    (spec := tmp_path / "a.fair").write_text(SPEC)
    (folder := tmp_path / "parts.csv").mkdir()
    (folder / "1.csv").write_text("\ufeff,group,hired,asked\n0,a,1,0\n", encoding="utf-8")
    (folder / "2.csv").write_text(",Group,hired,asked\n0,b,0,1\n", encoding="utf-8")
    result = fairspec_command("eval", spec, folder, "--spark", "local[2]", "--format", "json")
    assert result.exit_code == 1 and json.loads(result.stdout)["requirements"][0]["value"] == 1, result.stderr
    (folder / "2.csv").write_text(",group,asked,hired\n0,b,1,0\n", encoding="utf-8")
    result = fairspec_command("eval", spec, folder, "--spark", "local[2]")
    assert result.exit_code == 2 and "different headers" in result.stderr, result.stdout + result.stderr


def test_text_is_read_as_it_is_without_spark(spark, tmp_path, fairspec_command):
    (spec := tmp_path / "a.fair").write_text(
        "protected `côte`\ndecision d = pay > 1000 and mark >= 50%\nwhere day <= 2025-12-31 and id is not missing\n"
        "require demographic_parity",
        encoding="utf-8",
    )
    rows = [
        '1, "é", "$1,200.50",55%,31/12/2025',
        "2,é,950,70%,2025-12-31T18:00:00-05:00",
        "3,é,2000,70%,2025-12-31T23:00:00-05:00",
        "NULL,b,2000,70%,2025-01-01",
        "Subtotal,é,4150,65%,",
        '5, "b",1500,45%,"Jan 2, 2025"',
        "6,Unknown,1500,90%,2025-01-01",
    ]
    (path := tmp_path / "a.csv").write_text("\n".join(["id,côte,pay,mark,day", *rows]), encoding="cp1252")
    arguments = ("eval", spec, path, "--encoding", "cp1252", "--format", "json")
    local, remote = (fairspec_command(*arguments, *more) for more in ((), ("--spark", "local[2]")))
    assert json.loads(remote.stdout or "null") == json.loads(local.stdout), remote.stderr
    assert [(each["group"], each["n"]) for each in json.loads(local.stdout)["groups"]] == [
        ({}, 4),
        ({"côte": "b"}, 1),
        ({"côte": "é"}, 2),
    ]


def test_a_time_counts_on_its_day_in_utc_whatever_the_session(spark):
    frame, zone = (
        spark.sql("SELECT TIMESTAMP '2025-12-31 23:30:00-05:00' AS day"),
        spark.conf.get("spark.sql.session.timeZone"),
    )
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    try:
        result = fairspec.evaluate(fairspec.parse("decision d = day > 2025-12-31\nreport selection_rate"), frame)
    finally:
        spark.conf.set("spark.sql.session.timeZone", zone)
    assert result.groups[0].metrics["selection_rate"].value == 1

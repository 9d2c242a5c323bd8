"""Whatever goes wrong around a run, it says so, exits as no verdict would, and leaves no part of a file."""

import json
import os
import signal
import subprocess
from pathlib import Path

import duckdb
import pytest
from processes import COMMAND, ENVIRONMENT, resource, run

SPEC = 'spec "é 女 😀"\nprotected sex\noutcome y\nscore s\ndecision d = s > 0.5\nrequire equalized_odds within 0.5\n'
ROWS = "".join(f"{'é女'[at % 2]},{at // 2 % 2},0.{at % 7 + 2}\n" for at in range(200))
ASCII = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
on_linux = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full, and file names of bytes")


@pytest.fixture(autouse=True)
def files(in_scratch_folder):
    Path("a.fair").write_text(SPEC, encoding="utf-8")
    Path("d.csv").write_text("sex,y,s\n" + ROWS, encoding="utf-8")


def test_a_closed_pipe_ends_the_run_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = run("check", "a.fair", stdout=writing)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, "")


@on_linux
@pytest.mark.parametrize("arguments", ["--version", "eval a.fair d.csv"])
def test_full_standard_output(arguments):
    with Path("/dev/full").open("w") as full:
        done = run(*arguments.split(), stdout=full)
    assert (done.returncode, done.stderr) == (2, "error: cannot write the output: no space left on device\n")


@on_linux
def test_full_standard_error_does_not_turn_a_failure_into_a_verdict():
    with Path("/dev/full").open("w") as full:
        assert run("check", "absent.fair", stderr=full).returncode == 2


def test_a_write_that_stops_halfway_keeps_the_old_file():
    Path("out.smt2").write_text("old")
    done = run("check", "a.fair", "--emit-smt", "out.smt2", caps={resource.RLIMIT_FSIZE: 100})
    assert done.returncode == 2 and "cannot write `out.smt2`: file too large" in done.stderr
    assert {path.name for path in Path().iterdir()} == {"a.fair", "d.csv", "out.smt2"}
    assert Path("out.smt2").read_text() == "old"


@pytest.mark.parametrize(
    "arguments",
    [
        "check a.fair --witness absent/out",
        "check a.fair --save sarif=absent/out",
        "eval a.fair d.csv --html absent/out",
        "init d.csv --protected sex --score s -o absent/out",
    ],
)
def test_unwritable_output(fairspec_command, arguments):
    done = fairspec_command(*arguments.split())
    assert done.exit_code == 2 and "cannot write `absent/out`: no such file or directory" in done.stderr


@pytest.mark.parametrize("command", ["eval a.fair", "tradeoff a.fair", "init -o new.fair"])
def test_truncated_parquet(fairspec_command, command):
    duckdb.sql("FROM 'd.csv'").write_parquet("d.parquet")
    os.truncate("d.parquet", Path("d.parquet").stat().st_size - 20)
    done = fairspec_command(*command.split(), "d.parquet")
    assert (done.exit_code, done.stdout) == (2, "") and "not Parquet, or is damaged" in done.stderr
    assert not Path("new.fair").exists()


@pytest.mark.parametrize("environment", [ASCII, {"PYTHONIOENCODING": "cp1252"}])
def test_json_is_utf8_in_any_locale(environment):
    report = json.loads(run("eval", "a.fair", "d.csv", "--format", "json", environment=environment).stdout)
    assert report["title"] == "é 女 😀" and report["groups"][-1]["group"] == {"sex": "女"}


@on_linux
@pytest.mark.parametrize(("path", "cause"), [(".", "is not ascii text"), ("a.fair", "file names here cannot hold")])
def test_file_name_that_the_locale_cannot_hold(path, cause):
    Path("a.fair").rename("é.fair").with_name("a.fair").write_text('import "é.fair"', encoding="utf-8")
    done = run("check", path, "--format", "json", environment=ASCII)
    assert done.returncode in (1, 2) and cause in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["check", "eval", "tradeoff"])
def test_ctrl_c(command):
    """The last input is a pipe that stays empty, so the run is certainly under way and cannot end by itself."""
    os.mkfifo("waiting")
    many = [str(Path("a.fair").with_stem(f"a{at}")) for at in range(25 * (command == "check"))]
    for name in many:
        Path(name).write_text(SPEC, encoding="utf-8")
    before = set(Path().iterdir())
    arguments = ["waiting", *many] if many else ["a.fair", "waiting"]
    arguments += ["--plot", "out.svg"] if command == "tradeoff" else ["--html", "out.html"]
    with subprocess.Popen(
        [*COMMAND, command, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=ENVIRONMENT | {"TMPDIR": str(Path.cwd())},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            with Path("waiting").open("w"):
                os.killpg(process.pid, signal.SIGINT)
                assert process.communicate(timeout=60)[1] == b"interrupted\n"
        finally:
            process.kill()
    assert process.returncode == 130 and set(Path().iterdir()) == before


SIGNALLED_IN_A_QUERY = """
import os, sys, threading
from fairspec.cli import main
from fairspec.data.engines.duck import DuckDB

def slow(self, sql, rows=DuckDB.rows):
    threading.Timer(0.3, os.kill, (os.getpid(), NUMBER)).start()
    return rows(self, "SELECT sum(hash(range)) FROM range(10_000_000_000)")

DuckDB.rows, sys.platform = slow, PLATFORM
main()
"""


@pytest.mark.parametrize(
    ("number", "platform", "exit_code"),
    [(signal.SIGINT, "linux", 130), (signal.SIGTERM, "other", 143), (signal.SIGHUP, "other", 129), (9, "linux", -9)],
)
@on_linux
def test_a_signal_in_a_query_leaves_no_rows_behind(number, platform, exit_code):
    Path("scratch").mkdir()
    program = SIGNALLED_IN_A_QUERY.replace("NUMBER", str(int(number))).replace("PLATFORM", repr(platform))
    done = subprocess.run(
        [COMMAND[0], "-c", program, "eval", "a.fair", "-"],
        input=Path("d.csv").read_bytes(),
        env=ENVIRONMENT | {"TMPDIR": str(Path("scratch").absolute())},
        preexec_fn=lambda: [signal.signal(each, signal.SIG_DFL) for each in (signal.SIGINT, signal.SIGHUP)],
        capture_output=True,
        timeout=120,
    )
    assert (done.returncode, b"bug" in done.stderr, list(Path("scratch").iterdir())) == (exit_code, False, [])


@pytest.mark.parametrize("name", ["other.csv", "other.json", "other.xml"])
def test_a_report_replaces_only_a_report(name):
    Path(name).write_text("sex,y,s\n")
    for output in ("junit", "sarif", "markdown", "github"):
        assert run("eval", "a.fair", "d.csv", "--save", f"{output}={name}").returncode == 2
    assert Path(name).read_text() == "sex,y,s\n"


@pytest.mark.parametrize("output", ["junit", "sarif", "markdown", "github"])
def test_a_report_replaces_an_earlier_one(output):
    assert [run("eval", "a.fair", "d.csv", "--save", f"{output}=report").returncode for _ in "12"] == [0, 0]


def test_a_witness_replaces_only_a_witness():
    before = Path("d.csv").read_bytes()
    assert run("check", "a.fair", "--witness", "d.csv").returncode == 2
    assert Path("d.csv").read_bytes() == before
    assert [run("check", "a.fair", "--witness", "w.csv").returncode for _ in "12"] == [0, 0]

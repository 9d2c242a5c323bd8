"""What only a real process can show."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from small_specs import HEADER

CASES = Path(__file__).parents[1] / "cases"
CLEAN = HEADER + "base_rates g { A: 0.5, B: 0.3 }\nrequire demographic_parity within 0.05\n"

# Makes every call into z3 a long one, by also asking it to fit 14 pigeons into 13 holes.
STUCK = """
import z3
from fairspec.cli import main
from fairspec.solve import search, smt

def stuck(solver, *assumptions, check=z3.Solver.check):
    pigeons = [[z3.Bool(f"pigeon{p}_{h}", solver.ctx) for h in range(13)] for p in range(14)]
    solver.add([z3.Or(holes) for holes in pigeons])
    solver.add([z3.Not(z3.And(a, b)) for p in range(14) for q in range(p) for a, b in zip(pigeons[p], pigeons[q])])
    print("solving", flush=True)
    return check(solver, *assumptions)

z3.Solver.check = stuck
search.race = lambda budget, entrants: entrants[-1].search
smt.STEPS_PER_WORK = 10**9
search.local_search = lambda *arguments, **options: iter(())
main()
"""


@pytest.fixture
def clean(tmp_path):
    (path := tmp_path / "clean.fair").write_text(CLEAN)
    return path


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=60)


def test_output_does_not_depend_on_the_hash_seed():
    names = ["decisions/margins_agree", "decisions/rounded_tables", "decisions/simpson_both", "scores/kleinberg"]
    arguments = ["-m", "fairspec", "check", "--format", "json", *(CASES / f"{name}.fair" for name in names)]
    first, second = (python(*arguments, PYTHONHASHSEED=seed).stdout for seed in ("1", "2"))
    assert len(json.loads(first)["files"]) == len(names) and first == second


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_works_inside_z3(clean):
    with subprocess.Popen(
        [sys.executable, "-c", STUCK, "check", "--timeout", "60", clean],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == "solving\n"
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=10) == ("", "interrupted\n")
            assert process.returncode == 130
        finally:
            process.kill()


def test_running_out_of_time_is_unknown(clean, fairspec_command):
    done = fairspec_command("check", clean, "--timeout", "0.000001", "--format", "json")
    (report,) = json.loads(done.stdout)["files"]
    assert (done.exit_code, report["verdict"], report["witness"]) == (3, "unknown", [])


def test_clean_spec_loads_no_heavy_library(clean):
    done = python("-X", "importtime", "-m", "fairspec", "check", clean)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "highspy" in loaded
    assert not loaded & {"z3", "pandas", "duckdb", "sympy", "networkx"}


def test_a_verdict_does_not_depend_on_how_z3_is_set_to_print(clean):
    program = "import sys, z3, fairspec; z3.set_param('pp.decimal', {}); print(fairspec.check(sys.argv[1]).witness)"
    exact, decimal = (python("-c", program.format(setting), clean).stdout for setting in (False, True))
    assert "WitnessGroup" in exact and decimal == exact

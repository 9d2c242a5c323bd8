"""How fast `fairspec check` is, as whole processes, beside the direct z3 encoding. See docs/benchmarks.md."""

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from random_specs import random_spec
from timing import FAIRSPEC, Run, main, report, run_once, timed

HERE = Path(__file__).parent
BARE_IMPORT = (sys.executable, "-c", "import lark, z3; from pydantic import BaseModel")
DIRECT = (sys.executable, HERE / "direct_encoding.py")
CHECK = (FAIRSPEC, "check", "--format", "json")
VERDICT_EXITS = (0, 1, 3)


def clean_specs(folder: str, count: int) -> list[Path]:
    """Each has its own base rates, so that no answer can be reused."""
    paths = [Path(folder, f"clean_{number:03}.fair") for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(
            "protected sex\noutcome repaid\ndecision approved favorable\nworldview wysiwyg\n"
            f"base_rates sex {{ F: 0.{400 + number}, M: 0.{350 + number} }}\n"
            "require equalized_odds within 0.05\nrequire predictive_parity within 0.05\n"
        )
    return paths


def file_report(run: Run) -> dict:
    return json.loads(run.output)["files"][0]


def startup(options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (spec,) = clean_specs(folder, 1)
        run_once(FAIRSPEC, "check", "--strict", spec)
        bare = timed(*BARE_IMPORT, repeats=options.repeats).seconds
        ours = timed(FAIRSPEC, "check", "--strict", spec, repeats=options.repeats).seconds
        direct = timed(*DIRECT, spec, repeats=options.repeats).seconds
    print(f"bare import {bare:.3f} s, fairspec {ours:.3f} s, direct encoding {direct:.3f} s")
    return report("one clean spec over the bare import", ours / bare, 2.5)


def batch(options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        specs = clean_specs(folder, 100)
        run_once(FAIRSPEC, "check", "--strict", specs[0])
        one = timed(FAIRSPEC, "check", "--strict", specs[0], repeats=options.repeats).seconds
        hundred = timed(FAIRSPEC, "check", "--strict", folder, repeats=options.repeats).seconds
    print(f"one spec {one:.3f} s, 100 specs {hundred:.3f} s")
    return report("100 clean specs over one", hundred / one, 10)


def scale(options: argparse.Namespace) -> bool:
    return whole_answers(options, "scale", with_baseline=not options.no_baseline)


def realistic(options: argparse.Namespace) -> bool:
    return whole_answers(options, "realistic", with_baseline=False)


def whole_answers(options: argparse.Namespace, folder: str, with_baseline: bool) -> bool:
    bare = timed(*BARE_IMPORT, repeats=options.repeats).seconds
    print(f"bare import {bare:.3f} s")
    runs, faults = [], 0
    for spec in sorted(HERE.glob(f"{folder}/*.fair"))[: options.limit]:
        runs.append(run := timed(*CHECK, spec, repeats=options.repeats, exits=VERDICT_EXITS))
        found = file_report(run)
        line = f"{spec.stem:24} {found['verdict']:13} {run.seconds:5.2f} s {run.seconds / bare:5.1f}x"
        line += f" {run.megabytes:4.0f} MB"
        if with_baseline:
            direct = run_once(*DIRECT, spec)
            line += f"   direct: {direct.output.strip():13} {direct.seconds:5.2f} s"
        is_expected = f"# expect: {found['verdict']}\n" in spec.read_text()
        is_repaired = all(each["help"] for each in found["diagnostics"] if each["severity"] == "error")
        problems = ["unexpected verdict"] * (not is_expected) + ["no repair"] * (not is_repaired)
        problems += [f"unfinished: {job}" for job in found["unfinished"]]
        faults += bool(problems)
        print(line, *problems, sep="   ", flush=True)
    goals = [
        report("slowest spec over the bare import", max(run.seconds for run in runs) / bare, 10),
        report("peak memory", max(run.megabytes for run in runs), 300, " MB"),
        report("specs not fully settled", faults, 0, ""),
    ]
    return all(goals)


def random(options: argparse.Namespace) -> bool:
    seconds, verdicts, unfinished = {}, Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "random.fair")
        for seed in range(options.first_seed, options.first_seed + (options.limit or 500)):
            spec.write_text(random_spec(seed))
            run = run_once(*CHECK, spec, exits=VERDICT_EXITS)
            found, seconds[seed] = file_report(run), run.seconds
            verdicts[found["verdict"]] += 1
            unfinished += bool(found["unfinished"])
            if found["verdict"] in ("unknown", "invalid") or found["unfinished"]:
                print(f"seed {seed}: {found['verdict']}", *found["unfinished"], sep="; ", flush=True)
    worst = max(seconds, key=seconds.get)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    print(f"{unfinished} with an explanation or warning unfinished")
    print(f"median {statistics.median(seconds.values()):.2f} s, worst {seconds[worst]:.2f} s (seed {worst})")
    return all([report("unknown verdicts", verdicts["unknown"], 0, ""), report("unfinished", unfinished, 5, "")])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="only this many specs in `scale` and `random`")
    parser.add_argument("--first-seed", type=int, default=0, help="where `random` starts")
    parser.add_argument("--no-baseline", action="store_true", help="leave the direct encoding out of `scale`")
    main(parser, {"startup": startup, "batch": batch, "scale": scale, "realistic": realistic, "random": random})

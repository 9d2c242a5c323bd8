"""How fast whole systems are judged and checked. See docs/benchmarks.md."""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb
from checker import BARE_IMPORT
from timing import FAIRSPEC, main, report, timed

HERE = Path(__file__).parent
VERDICTS = (0, 1, 3)
TABLE = """
SELECT ['White', 'Black', 'Asian', 'Hispanic'][1 + (hash(i, 1) % 4)::INT] AS race, (hash(i, 2) % 2)::INT AS repaid,
    {decisions}, (hash(i, 3) % 4)::INT AS truth, (hash(i, 3 + hash(i, 4) % 2) % 4)::INT AS guess,
    1 + (hash(i, 5) % 100)::INT AS position, (hash(i, 6) % 1000000) / 1e6 AS relevance
FROM range({rows}) AS people(i)
"""
CLASSES = "protected race\noutcome truth { 0, 1, 2, 3 }\ndecision guess { 0, 1, 2, 3 }\nreport tpr, ppv, accuracy\n"
RANKING = "protected race\noutcome repaid\ndecision shown = top 10% by relevance\nreport selection_rate, tpr, ppv\n"
FUNNEL = """protected race { A, B, C, D, E, F, G }
decision screened favorable
decision interviewed favorable among screened
decision offered favorable among interviewed
decision hired = screened and interviewed and offered favorable
shares race { A: 40%, B: 20%, C: 15%, D: 10%, E: 8%, F: 5%, G: 2% }
worldview structural_bias
require four_fifths
"""


def table(folder: str, rows: int, kind: str) -> Path:
    decisions = ", ".join(f"(hash(i, 1{n}) % 100 < 4{n})::INT AS d{n}" for n in range(5))
    path = Path(folder, f"{rows}.{kind}")
    duckdb.sql(f"COPY ({TABLE.format(decisions=decisions, rows=rows)}) TO '{path}'")
    return path


def evaluated(text: str, data: Path, repeats: int) -> float:
    (spec := data.with_name("spec.fair")).write_text(text)
    return timed(FAIRSPEC, "eval", spec, data, "--format", "json", repeats=repeats, exits=VERDICTS).seconds


def decisions(options: argparse.Namespace) -> bool:
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("csv", "parquet"):
            data, head = table(folder, 10_000_000, kind), "protected race\noutcome repaid\nrequire equalized_odds\n"
            one, five = (
                evaluated(head + "".join(f"decision d{n}\n" for n in range(count)), data, options.repeats)
                for count in (1, 5)
            )
            met.append(report(f"{kind}: five decisions ({five:.2f} s) against one", five / one, 2))
    return all(met)


def beside_fairbench(options: argparse.Namespace) -> bool:
    met = []
    with tempfile.TemporaryDirectory() as folder:
        for data in (table(folder, rows, "csv") for rows in (10_000, 2_000_000)):
            for job, text in (("classes", CLASSES), ("ranking", RANKING)):
                ours = evaluated(text, data, options.repeats)
                theirs = timed(options.fairbench, HERE / "fairbench_systems.py", job, data, repeats=options.repeats)
                met.append(report(f"{job}, {data.name} ({ours:.2f} s) against FairBench", ours / theirs.seconds, 0.5))
    return all(met)


def funnel(options: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        (spec := Path(folder, "funnel.fair")).write_text(FUNNEL)
        ours = timed(FAIRSPEC, "check", "--strict", spec, repeats=options.repeats).seconds
    return report(f"check ({ours:.2f} s) against the imports", ours / timed(*BARE_IMPORT, repeats=5).seconds, 10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fairbench", default=sys.executable, help="a Python that has FairBench and pandas")
    main(parser, {"decisions": decisions, "fairbench": beside_fairbench, "funnel": funnel})

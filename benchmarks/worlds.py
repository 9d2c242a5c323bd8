"""What beliefs, estimated groups and proofs over ranges cost. See docs/benchmarks.md."""

import argparse
import random
import tempfile
from pathlib import Path

import duckdb
from checker import BARE_IMPORT
from systems import evaluated
from timing import FAIRSPEC, main, report, timed

PEOPLE = """
SELECT 'G' || hash(i, 1) % 14 AS g, (hash(i, 2) % 100 < 40)::INT AS y, (hash(i, 3) % 100 < 25 + 40 * y)::INT AS d
FROM range({rows}) AS people(i)
"""
CHANCES = """
SELECT 'G' || hash(i, 1) % 4 AS race, (hash(i, 2) % 2)::INT AS y, (hash(i, 3) % 2)::INT AS d,
    (hash(i, 4) % 6000) / 1e4 AS a, (hash(i, 5) % 2000) / 1e4 AS b, (hash(i, 6) % 2000) / 1e4 AS c,
    round(1 - a - b - c, 4) AS e
FROM range(10000000) AS people(i)
"""


def written(query: str, path: Path) -> Path:
    duckdb.sql(f"COPY ({query}) TO '{path}'")
    return path


def bounds(options: argparse.Namespace) -> bool:
    head, met = "protected g\noutcome y\ndecision d\n", []
    beliefs = f"construct c measured by y\nmissed g {{ {', '.join(f'G{n}: 0..{n % 3 + 1}%' for n in range(14))} }}\n"
    with tempfile.TemporaryDirectory() as folder:
        for rows in (100_000, 10_000_000):
            data = written(PEOPLE.format(rows=rows), Path(folder, f"{rows}.csv"))
            for line in (
                "predictive_equality within 0.1",
                "predictive_parity within 0.02",
                "equalized_odds within 0.1",
            ):
                plain = evaluated(f"{head}require {line}", data, options.repeats)
                added = evaluated(f"{head}{beliefs}require {line} on c", data, options.repeats) - plain
                met.append(report(f"{rows:,} rows, {line}: adds {added:.2f} s", added / plain, 0.5))
    return all(met)


def estimated(options: argparse.Namespace) -> bool:
    tail, met = "\noutcome y\ndecision d\nrequire equalized_odds within 0.05\n", []
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("csv", "parquet"):
            data = written(CHANCES, Path(folder, f"people.{kind}"))
            plain = evaluated("protected race" + tail, data, options.repeats)
            ours = evaluated("protected race estimated { A: a, B: b, C: c, D: e }" + tail, data, options.repeats)
            met.append(report(f"{kind}: four estimated groups ({ours:.2f} s) against known ones", ours / plain, 3))
    return all(met)


def proof(options: argparse.Namespace) -> bool:
    lows = random.Random(16).sample(range(30, 45), 7)
    rates = ", ".join(f"G{place}: {low}%..{low + 5}%" for place, low in enumerate(lows))
    text = f"protected g\noutcome y\ndecision d\nworldview wysiwyg\nbase_rates g {{ {rates} }}\n"
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "ranges.fair")
        spec.write_text(text + "require equalized_odds within 0.05\nrequire predictive_parity within 0.05\n")
        run = timed(FAIRSPEC, "check", spec, repeats=options.repeats)
    assert "  proved: a useful predictor" in run.output
    return report(
        f"check ({run.seconds:.2f} s) against the imports", run.seconds / timed(*BARE_IMPORT, repeats=5).seconds, 10
    )


if __name__ == "__main__":
    main(argparse.ArgumentParser(description=__doc__), {"bounds": bounds, "estimated": estimated, "proof": proof})

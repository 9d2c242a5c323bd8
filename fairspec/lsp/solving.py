"""What runs in the worker process. Importing this loads all that a check may need."""

import gc
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import fairspec.checker.causes
import fairspec.checker.explain.algebra.explain
import fairspec.solve.smt  # noqa: F401
from fairspec.checker.report import FileReport
from fairspec.checker.run import Check, invalid
from fairspec.diagnostics import SpecError
from fairspec.language.loading import parse

# A first check builds the parser and the reports' schemas, which every worker then inherits.
Check(parse("protected a\ndecision b\nrequire demographic_parity")).run()
gc.freeze()


def answer(connection: Connection) -> None:
    """Check each spec that arrives, until the server goes away."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        while True:
            for report in _reports(*connection.recv()):
                connection.send(report)


def _reports(path: str, sources: dict[str, str]) -> Iterator[tuple[FileReport, bool]]:
    texts = {Path(name): text for name, text in sources.items()}
    try:
        yield from Check(parse(sources[path], path, texts.__getitem__), round_witness=False).reports()
    except SpecError as failure:
        yield invalid(path, failure.diagnostics), True

"""What runs in the worker process. Importing this loads all that a check may need."""

import gc
import signal
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import fairspec.checker.causes
import fairspec.checker.explain.reasons
import fairspec.solve.smt  # noqa: F401
from fairspec.checker.report import FileReport
from fairspec.checker.run import check, completed, first_findings, invalid, report_of
from fairspec.diagnostics import SpecError
from fairspec.language.loading import parse

# A first check builds the parser and the reports' schemas, which every worker then inherits.
report_of(check(parse("protected a\ndecision b\nrequire demographic_parity")))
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
        found = first_findings(parse(sources[path], path, texts.__getitem__))
        if found.has_conflict or found.is_satisfiable:
            yield report_of(found, is_complete=False), False
        yield report_of(completed(found, round_witness=False)), True
    except SpecError as failure:
        yield invalid(path, failure.diagnostics), True

"""What runs in the worker process. Importing this loads all that a check may need."""

import gc
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import fairspec.checker.algebra.explain
import fairspec.checker.causes
import fairspec.solve.guide  # noqa: F401
from fairspec.api.checking import check
from fairspec.checker.report import FileReport
from fairspec.language.loading import parse
from fairspec.language.syntax.grammar import parser

parser()
gc.freeze()


def answer(connection: Connection) -> None:
    """Check each spec that arrives, until the server goes away."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(_checked(*connection.recv()))


def _checked(path: str, sources: dict[str, str]) -> FileReport:
    texts = {Path(name): text for name, text in sources.items()}
    return check(parse(sources[path], path, texts.__getitem__), round_witness=False).report()

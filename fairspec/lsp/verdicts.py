"""Checks from a worker process. A solver cannot be stopped from within, so a stale run ends with its process."""

import asyncio
import multiprocessing
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from fairspec.checker.report import FileReport
from fairspec.model.spec import Spec

if sys.platform == "win32":
    _PROCESSES = multiprocessing.get_context("spawn")
else:
    # Each worker is a copy of a process that has loaded the libraries, so replacing one takes milliseconds.
    _PROCESSES = multiprocessing.get_context("forkserver")
    _PROCESSES.set_forkserver_preload(["fairspec.lsp.solving"])


def _work(connection: Connection) -> None:
    from fairspec.lsp.solving import answer

    answer(connection)


class _Worker:
    def __init__(self) -> None:
        # Python would otherwise import from the editor's folder, and so run code that lies beside a spec.
        os.environ["PYTHONSAFEPATH"] = "1"
        self._connection, theirs = _PROCESSES.Pipe()
        self.process = _PROCESSES.Process(target=_work, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()

    def start(self, spec: Spec) -> None:
        with suppress(OSError):
            self._connection.send((spec.path, spec.sources))

    def next_report(self) -> tuple[FileReport | None, bool]:
        """And whether it is the last."""
        try:
            found: tuple[FileReport, bool] = self._connection.recv()
        except (EOFError, OSError):
            return None, True
        return found


class Checks:
    """Checks one spec at a time, the latest first. The verdict comes first, and then the whole report.

    `deliver` gets each, with whether it is the last; and `None` for a check that crashed.
    """

    def __init__(self, deliver: Callable[[str, FileReport | None, bool], None]) -> None:
        self._deliver = deliver
        self._waiting: dict[str, Spec] = {}
        self._running: tuple[str, Spec] | None = None
        self._worker: _Worker | None = None
        self._wanted = asyncio.Event()

    def request(self, uri: str, spec: Spec) -> None:
        """A slow spec in another document gives way, and is checked again afterwards."""
        if self._running:
            self._waiting.setdefault(*self._running)
            self._interrupt()
        self.cancel(uri)
        self._waiting[uri] = spec
        self._wanted.set()

    def cancel(self, uri: str) -> None:
        self._waiting.pop(uri, None)
        if self._running and self._running[0] == uri:
            self._interrupt()

    async def run(self) -> None:
        try:
            while True:
                if self._worker is None or not self._worker.process.is_alive():
                    self._worker = await asyncio.to_thread(_Worker)
                if self._waiting:
                    await self._check_latest(self._worker)
                else:
                    self._wanted.clear()
                    await self._wanted.wait()
        finally:
            self._interrupt()

    async def _check_latest(self, worker: _Worker) -> None:
        uri, spec = self._running = self._waiting.popitem()
        await asyncio.to_thread(worker.start, spec)
        while self._running:
            report, is_last = await asyncio.to_thread(worker.next_report)
            if self._running:
                if is_last:
                    self._running = None
                if report is None:
                    self._interrupt()
                self._deliver(uri, report, is_last)

    def _interrupt(self) -> None:
        if self._worker:
            self._worker.process.kill()
        self._worker = self._running = None

"""Explanations and warnings that were not settled. They never change a verdict."""

from collections.abc import Iterator
from contextlib import contextmanager

from fairspec.checker.questions import UnsettledError
from fairspec.solve.budget import OutOfTimeError


class Unfinished(list[str]):
    @contextmanager
    def unless_settled(self, purpose: str) -> Iterator[None]:
        try:
            yield
        except (OutOfTimeError, UnsettledError):
            self.append(purpose)

"""Work, which is counted and not timed, so that a busy machine gives the same answers. The clock only aborts."""

import math
import time
from collections.abc import Generator, Hashable, Iterable
from typing import Any, Literal, NamedTuple

from fairspec.solve.problem import Solution

_WORK_PER_SECOND = 1000 / 6
"""A unit of work takes about a millisecond, so a machine can be six times slower and still finish in time."""


class OutOfTimeError(Exception):
    """The deadline passed before there was an answer."""


class Budget:
    """One for each spec, so that no spec's answers depend on another's."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.deadline, self.limit = time.monotonic() + seconds, seconds * _WORK_PER_SECOND
        self.spent = 0.0
        self.hints: dict[Hashable, float] = {}
        """The last value that worked for each kind of parameter."""
        self.z3: Any = None
        """Its context, once it is needed."""

    def spend(self, work: float) -> None:
        self.spent += work
        self.seconds_left()

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise OutOfTimeError
        return left


Found = Solution | Literal["unsat"] | None
"""A solution; that there is none; or `None`, if the search has given up."""
Search = Generator[None, None, Found]
"""Yields between bits of work."""


class Entrant(NamedTuple):
    """A relaxation can only show that there is no solution, and a narrowed form can only find one."""

    search: Search
    finds: bool = True
    refutes: bool = True
    delay: float = 0
    """The work that each other entrant gets before this one starts."""
    share: float = 1
    prime: float = math.inf
    """After this much work it has had its best chances, and its share falls to a fifth."""


def race(budget: Budget, entrants: Iterable[Entrant]) -> Search:
    """The entrant that has had the least work goes next, until one knows the answer."""
    spent = {entrant: entrant.delay for entrant in entrants}
    while spent:
        entrant, before = min(spent, key=spent.__getitem__), budget.spent
        is_tired = (spent[entrant] - entrant.delay) * entrant.share > entrant.prime
        try:
            next(entrant.search)
            spent[entrant] += (budget.spent - before) / entrant.share * (5 if is_tired else 1)
        except StopIteration as stop:
            found: Found = stop.value
            if found and (entrant.refutes if found == "unsat" else entrant.finds):
                return found
            del spent[entrant]
        yield
    return None


def all_of(searches: list[Search]) -> Search:
    """The solutions of independent problems, put together."""
    solutions: list[Solution | None] = []
    while searches:
        for each in list(searches):
            try:
                next(each)
            except StopIteration as stop:
                if stop.value == "unsat":
                    return "unsat"
                searches.remove(each)
                solutions.append(stop.value)
            yield
    found = [each for each in solutions if each]
    values = {variable: value for each in found for variable, value in each.values.items()}
    return Solution(values, any(each.is_rounded for each in found)) if len(found) == len(solutions) else None

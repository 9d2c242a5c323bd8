"""Three searches, run in turns on one problem. Floating point guides two of them, and only exact arithmetic answers."""

from typing import Literal

from fairspec.solve.branching import branching_search
from fairspec.solve.budget import Budget, Entrant, Search, race
from fairspec.solve.local import local_search
from fairspec.solve.problem import Problem
from fairspec.solve.programme import Vector

Aim = Literal["decide", "find", "centre", "refute", "relax"]
"""`find` makes a few tries at a solution, and so does `centre`, for one that is far from every limit.

`relax` refutes only what the rows without products do.
"""

_SMALL = 60
"""Variables. Past this, z3's nonlinear solver seldom finishes, and its steps miss its time."""


def search(problem: Problem, budget: Budget, aim: Aim = "decide") -> Search:
    leads: list[Vector] = []
    if aim in ("find", "centre"):
        return local_search(problem, budget, 3, leads, centred=aim == "centre")
    if aim == "relax":
        return branching_search(problem, budget, leads, deepest=0)
    size = len(problem.variables)
    entrants = [Entrant(local_search(problem, budget, 40, leads), prime=(2 if aim == "refute" else 10) + size)]
    entrants.append(Entrant(branching_search(problem, budget, leads), delay=-1 if aim == "refute" else 2 + size / 20))
    if size <= _SMALL or not problem.products:
        delay = 10 + size + 2 * len(problem.parameters) ** 2
        entrants.append(Entrant(_by_z3(problem, budget), delay=delay, prime=60, share=min(1, 20 / (size + 1))))
    return race(budget, entrants)


def _by_z3(problem: Problem, budget: Budget) -> Search:
    from fairspec.solve.smt import smt_search  # Most specs never need it.

    return (yield from smt_search(problem, budget))

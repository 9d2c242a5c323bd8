"""The two searches that floating point guides, against z3 on random problems."""

import random
from collections import Counter
from fractions import Fraction

import pytest
import z3
from small_specs import seeds

from fairspec.solve.branching import branching_search
from fairspec.solve.budget import Budget
from fairspec.solve.exact import is_contradiction
from fairspec.solve.local import local_search
from fairspec.solve.problem import Choice, Piece, Problem, Product, relation
from fairspec.solve.smt import smtlib
from fairspec.table.linear import Variable, constant


def random_problem(draw):
    """Small whole coefficients put many of them exactly on the boundary."""
    masses = [Variable(number, 0, 1, is_mass=True) for number in range(4)]
    parameter, *results = Variable(4, 0, 1), Variable(5), Variable(6)
    piece = Piece([*masses, parameter, *results], [relation(dict.fromkeys(masses, 1), "==", constant(1))])
    piece.rows += [relation({parameter: 1}, ">=", {}), relation({parameter: 1}, "<=", constant(1))]
    piece.products += [Product(each, parameter, dict.fromkeys(draw.sample(masses, 2), 1), {}) for each in results]

    def row():
        form = {each: draw.choice([-2, -1, 1, 2]) for each in draw.sample([*masses, *results], 3)}
        return relation(form, draw.choice(["<", "<=", "<=", "=="]), constant(Fraction(draw.randint(-2, 2), 4)))

    piece.rows += [row() for _ in range(draw.randint(2, 4))]
    piece.choices += [Choice(((row(),), (row(), row())))] * draw.randint(0, 1)
    return Problem([piece])


def finished(search):
    try:
        for _ in range(500):
            next(search)
    except StopIteration as stop:
        return stop.value
    return None


def test_neither_search_contradicts_z3():
    seen = Counter()
    for seed in seeds(200):
        problem, solver = random_problem(random.Random(seed)), z3.SolverFor("QF_NRA")
        solver.from_string(smtlib(problem))
        truth = str(solver.check())
        for search in (branching_search(problem, Budget(), []), local_search(problem, Budget(), 5, [])):
            if found := finished(search):
                assert ("unsat" if found == "unsat" else "sat") == truth, seed
                seen[truth] += 1
    assert min(seen["sat"], seen["unsat"]) > 60


@pytest.mark.parametrize(
    ("symbol", "gap", "holds"),
    [("<", 0, True), ("<=", 0, False), ("<", Fraction(1, 10**30), False), ("<=", Fraction(-1, 10**30), True)],
)
def test_a_proof_tells_apart_what_floating_point_cannot(symbol, gap, holds):
    x = Variable(0)
    rows = [relation({x: 3}, ">=", constant(1)), relation({x: 1}, symbol, constant(Fraction(1, 3) + gap))]
    assert is_contradiction(rows, [1 / 7, 3 / 7]) == holds

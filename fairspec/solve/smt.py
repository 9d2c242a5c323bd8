"""A problem as SMT-LIB, and every call into z3. It settles the small problems that fail or hold only in the limit."""

import re
from collections.abc import Iterable
from fractions import Fraction
from itertools import count
from typing import Literal

import z3

from fairspec.solve.budget import Budget, Found, Search
from fairspec.solve.problem import Constraint, Problem, Solution
from fairspec.table.linear import ONE, Exact, Linear, Values, Variable

Strategy = Literal["linear", "parameters first", "any order"]
_STEPS = re.compile(r":rlimit-count +([0-9]+)")
STEPS_PER_WORK = 1500
_MOST_WORK = 50
"""For one turn of the nonlinear solver. Further on, it sinks into arithmetic that its steps do not count."""


def smt_search(problem: Problem, budget: Budget) -> Search:
    """The nonlinear solver's time swings widely with the order of the variables, so each turn takes another."""
    for turn in count():
        method: Strategy = "linear" if not problem.products else "any order" if turn % 2 else "parameters first"
        work = min((12 if turn % 2 else 30) * 1.3**turn, _MOST_WORK if problem.products else 2**20)
        if found := _solved(problem, {}, budget, method, work, seed=turn):
            break
        yield
    return _made_rational(found, problem, budget) if isinstance(found, Solution) else found


def _made_rational(solution: Solution, problem: Problem, budget: Budget) -> Solution:
    """Move each parameter of an irrational solution to a rational nearby, where there is room."""
    pinned: Values = {}
    for parameter in problem.parameters:
        for largest in (100, 10**4, 10**8) if solution.is_rounded else ():
            trial = pinned | {parameter: solution.values[parameter].limit_denominator(largest)}
            if nearby := finished(problem, trial, budget):
                pinned, solution = trial, nearby
                break
    return solution


def finished(problem: Problem, fixed: Values, budget: Budget) -> Solution | None:
    """A solution with these values, if one is quick to find."""
    found = _solved(problem, fixed, budget, "any order", 30)
    return None if found == "unsat" else found


def _solved(problem: Problem, fixed: Values, budget: Budget, method: Strategy, work: float, seed: int = 0) -> Found:
    context = budget.z3 = budget.z3 or z3.Context()
    if method == "linear":
        solver = z3.SimpleSolver(ctx=context)
    elif method == "parameters first":
        nonlinear = z3.With(z3.Tactic("nlsat", context), reorder=False, seed=seed)
        solver = z3.Then("simplify", "tseitin-cnf", nonlinear, ctx=context).solver()
    else:
        solver = z3.With(z3.Tactic("qfnra-nlsat", context), seed=seed, shuffle_vars=seed > 1).solver()
    # It takes variables as it meets them. With the parameters settled, each group is linear and by itself.
    written = smtlib(problem, fixed, first=problem.parameters if method == "parameters first" else ())
    most_steps, before = int(min(work * STEPS_PER_WORK, 2**31)), _steps(solver)
    solver.set(ctrl_c=True, rlimit=most_steps, timeout=int(min(budget.seconds_left() * 1000 + 1, 2**31)))
    solver.from_string(written)
    result = solver.check()
    steps = (_steps(solver) - before) % 2**32
    budget.spend(1 + len(written) / 10_000 + min(steps, most_steps) / STEPS_PER_WORK)
    if result == z3.unknown:
        # It may say only "canceled", whatever stopped it. With steps and time to spare, that was Ctrl-C.
        reason = solver.reason_unknown()
        if "keyboard" in reason or (reason == "canceled" and steps + 1 < most_steps):
            raise KeyboardInterrupt
        return None
    if result == z3.unsat:
        return "unsat"
    model, values, is_rounded = solver.model(), dict(fixed), False
    for each in (each for each in problem.variables if each not in fixed):
        if (value := model[z3.Real(_name(each), context)]) is not None:
            is_rounded |= z3.is_algebraic_value(value)
            values[each] = (value.approx(30) if z3.is_algebraic_value(value) else value).as_fraction()
    return Solution({each: Fraction(0) for each in problem.parameters} | values, is_rounded)


def _steps(solver: z3.Solver) -> int:
    """The count runs on from one solver to the next."""
    return int(next(iter(_STEPS.findall(repr(solver.statistics()))), 0))


def smtlib(problem: Problem, fixed: Values | None = None, first: Iterable[Variable] = ()) -> str:
    """For any solver of nonlinear real arithmetic. The variables in `first` are mentioned before the others."""
    known = {each: _number(value) for each, value in (fixed or {}).items()}

    def term(each: Variable) -> str:
        return known.get(each) or _name(each)

    def form(linear: Linear) -> str:
        terms = (
            _number(weight) if each is ONE else term(each) if weight == 1 else f"(* {_number(weight)} {term(each)})"
            for each, weight in linear.items()
        )
        return _joined("+", terms, "0.0")

    def row(each: Constraint) -> str:
        return f"({'=' if each.symbol == '==' else each.symbol} {form(each.form)} 0.0)"

    for result, parameter, factor, *_ in problem.products:
        known[result] = f"(* {term(parameter)} {form(factor)})"
    lines = [f"(declare-const {_name(each)} Real)" for each in problem.variables if each not in known]
    lines += [f"(assert (>= (* {term(each)} {term(each)}) 0.0))" for each in first]
    for piece in problem.pieces:
        signs = (f"(>= {term(each)} 0.0)" for each in piece.variables if each.is_mass)
        options = ((_joined("and", map(row, rows), "true") for rows in choice.options) for choice in piece.choices)
        asserted = (*signs, *map(row, piece.rows), *(_joined("or", each, "false") for each in options))
        if piece.note:
            lines.append(f"; {piece.note!a}")
        lines += [f"(assert {each})" for each in asserted]
    return "\n".join([*lines, ""])


def _name(variable: Variable) -> str:
    return f"{'m' if variable.is_mass else 'x'}{variable.number}"


def _number(value: Exact) -> str:
    top, bottom = value.numerator, value.denominator
    text = f"{abs(top)}.0" if bottom == 1 else f"(/ {abs(top)}.0 {bottom}.0)"
    return f"(- {text})" if top < 0 else text


def _joined(operator: str, terms: Iterable[str], neutral: str) -> str:
    terms = list(terms)
    return f"({operator} {' '.join(terms)})" if len(terms) > 1 else terms[0] if terms else neutral

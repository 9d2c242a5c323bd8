"""Exact arithmetic on what floating point proposes. Every verdict that does not come from z3 is decided here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from fairspec.catalog.expression import COMPARISONS
from fairspec.solve.problem import Constraint, Problem, Solution, as_float
from fairspec.table.linear import ONE, Exact, Linear, Values, Variable, added, scaled, value_at

Approximation = Mapping[Variable, float]
_DIGITS = 9
_NOISE = 1e-9
_ROUND = 3 * 3 * 7 * 11 * 13 * 10**5
"""Most simple fractions are multiples of one over this."""


def solution_near(
    problem: Problem, point: Approximation, parameters: Values, tight: Iterable[Constraint], is_shown: bool = False
) -> Solution | None:
    """One with these `parameters`, in which the `tight` rows are equalities. `point` leaves out what is 0.

    One that `is_shown` to users has as few digits as will do.
    """
    known: dict[Variable, Linear] = {each: {ONE: value} if value else {} for each, value in parameters.items()}
    present = {*point, *known, *(each.result for each in problem.products), ONE}

    def plain(form: Linear) -> Linear:
        return _substituted({each: weight for each, weight in form.items() if each in present}, known)

    for result, parameter, factor, *_ in problem.products:
        known[result] = scaled(plain(factor), parameters[parameter])
    near = {each: amount for each, amount in point.items() if each not in known}
    pivots = _eliminated((plain(row.form) for row in tight), near)
    for digits in (2, 3, 5, _DIGITS) if is_shown else (_DIGITS,):
        values = _solved(pivots, near, digits)
        values |= {each: value_at(form, values) for each, form in known.items()}
        if is_solution(problem, values):
            return Solution(values)
    return None


def is_solution(problem: Problem, values: Values) -> bool:
    unit = math.lcm(*(value.denominator for value in values.values()))
    wholes = {each: value.numerator * (unit // value.denominator) for each, value in values.items() if value}
    wholes[ONE] = unit

    def total(form: Linear) -> tuple[int, int]:
        """As a numerator and a denominator, which is far quicker than adding fractions."""
        top, bottom = 0, 1
        for each, weight in form.items():
            if each in wholes:
                if bottom % weight.denominator:
                    top, bottom = top * weight.denominator, bottom * weight.denominator
                top += wholes[each] * weight.numerator * (bottom // weight.denominator)
        return top, bottom

    def holds(row: Constraint) -> bool:
        return bool(COMPARISONS[row.symbol](total(row.form)[0], 0))

    for result, parameter, factor, *_ in problem.products:
        top, bottom = total(factor)
        if wholes.get(result, 0) * bottom * unit != wholes.get(parameter, 0) * top:
            return False
    return (
        all(whole > 0 for each, whole in wholes.items() if each.is_mass)
        and all(map(holds, problem.rows))
        and all(any(all(map(holds, option)) for option in choice.options) for choice in problem.choices)
    )


def is_contradiction(rows: Sequence[Constraint], multipliers: Sequence[float]) -> bool:
    """Whether multiples of the rows, close to these, add up to something that cannot hold (Farkas's lemma)."""
    if _adds_up(rows, list(map(_rounded, multipliers))):
        return True
    # With no room to spare, what cancels in floating point must cancel exactly.
    near = {Variable(place): multiplier for place, multiplier in enumerate(multipliers)}
    columns: dict[Variable, Linear] = {ONE: {}}
    for unknown, row in zip(near, rows, strict=True):
        for each, weight in row.form.items():
            columns.setdefault(each, {})[unknown] = weight
    equations: list[Linear] = []
    least: Linear = {}
    for each, column in columns.items():
        if not (sign := _sign(column, near)) and each is not ONE:
            equations.append(column)
        elif math.isfinite(end := each.low if sign > 0 else each.high):
            least = added(least, column, Fraction(end))
    if not _sign(least, near):
        equations.append(least)
    found = _solved(_eliminated(equations, near), near)
    return _adds_up(rows, [found[each] for each in near])


def _sign(form: Linear, point: Approximation) -> int:
    terms = [as_float(weight) * point[each] for each, weight in form.items()]
    return 0 if abs(sum(terms)) <= 10 * _NOISE * sum(map(abs, terms)) else 1 if sum(terms) > 0 else -1


def _adds_up(rows: Sequence[Constraint], multipliers: Sequence[Fraction]) -> bool:
    used = [(row, multiplier) for row, multiplier in zip(rows, multipliers, strict=True) if multiplier]
    if any(multiplier < 0 and row.symbol != "==" for row, multiplier in used):
        return False
    unit = math.lcm(*{m.denominator * weight.denominator for row, m in used for weight in row.form.values()})
    total: dict[Variable, int] = {}
    for row, multiplier in used:
        times = multiplier.numerator * (unit // multiplier.denominator)
        for each, weight in row.form.items():
            total[each] = total.get(each, 0) + times // weight.denominator * weight.numerator
    least: Exact = 0
    for each, whole in total.items():
        end = each.low if whole > 0 else each.high
        if whole and end:
            if math.isinf(end):
                return False
            least += whole * (int(end) if end == int(end) else Fraction(end))
    return least > 0 or (least == 0 and any(row.symbol == "<" for row, _ in used))


def _eliminated(equations: Iterable[Linear], near: Approximation) -> dict[Variable, Linear]:
    """Each form, which is to be 0, solved for one variable. An equation that cannot be met is passed over."""
    pivots: dict[Variable, Linear] = {}
    order: dict[Variable, int] = {}
    for form in equations:
        while earlier := [each for each in form if each in pivots]:
            first = min(earlier, key=order.__getitem__)
            form = added(form, pivots[first], form[first])
        if unknowns := [each for each in form if each is not ONE]:
            # The largest term can absorb the correction without changing its sign.
            pivot = max(unknowns, key=lambda each: abs(as_float(form[each]) * near[each]))
            order[pivot], pivots[pivot] = len(order), scaled(form, Fraction(-1) / form[pivot])
    return pivots


def _solved(pivots: Mapping[Variable, Linear], near: Approximation, digits: int = _DIGITS) -> Values:
    values = {each: _rounded(amount, digits) for each, amount in near.items() if each not in pivots}
    for pivot, form in reversed(list(pivots.items())):
        values[pivot] = value_at(form, values)
    return values


def _rounded(amount: float, digits: int = _DIGITS) -> Fraction:
    if digits == _DIGITS and abs(amount * _ROUND - round(amount * _ROUND)) < 1e-13 * _ROUND * abs(amount):
        return Fraction(round(amount * _ROUND), _ROUND)
    places = 10 ** max(0, digits - math.ceil(math.log10(abs(amount)))) if amount else 1
    return Fraction(round(amount * places), places)


def _substituted(form: Linear, known: Mapping[Variable, Linear]) -> Linear:
    replaced = [each for each in form if each in known]
    result = {each: weight for each, weight in form.items() if each not in known} if replaced else form
    for each in replaced:
        result = added(result, known[each], form[each])
    return result

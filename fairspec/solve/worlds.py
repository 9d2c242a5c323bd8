"""Whether one world meets several comparisons at once, where each could be met by itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import count

from fairspec.catalog.expression import Scope
from fairspec.model.claims import Bound
from fairspec.solve.budget import Budget
from fairspec.solve.encoding import in_band
from fairspec.solve.problem import Linear, Piece, Problem, Product, Variable, added, constant, relation, scaled
from fairspec.solve.search import search
from fairspec.table import worlds
from fairspec.table.cell import Amount, Cell
from fairspec.table.judge import Finding

Asked = tuple[Finding, Mapping[Scope, worlds.Quotient]]
"""A comparison, with its groups' figures as quotients of counts."""


def some_world_meets(asked: Sequence[Asked], masses: Mapping[Cell, Amount], budget: Budget, work: float) -> bool | None:
    """`None` if it is not settled by the time that this much `work` has been spent in all."""
    forms = [form for _, quotients in asked for quotient in quotients.values() for form in quotient]
    # Cells that every figure reads alike are one variable: the share of their people who have the outcome.
    roles: dict[Cell, list[tuple[int, Amount]]] = defaultdict(list)
    for place, form in enumerate(forms):
        for cell, (each, _) in form.gains.items():
            roles[cell].append((place, each))
    numbers = count()
    variables = {
        role: Variable(next(numbers), 0, 1, is_mass=True) for role in dict.fromkeys(map(tuple, roles.values()))
    }
    people = Piece(variables=list(variables.values()))
    people.rows += [relation({each: 1}, "<=", constant(1)) for each in people.variables]

    def linear(form: worlds.Linear, unit: Amount) -> Linear:
        total = constant(form.constant)
        for cell, (each, _) in form.gains.items():
            total = added(total, {variables[tuple(roles[cell])]: each * masses[cell]})
        return scaled(total, 1 / Fraction(unit))

    pieces = [people]
    for finding, quotients in asked:
        claim, anchor = finding.claim, Variable(next(numbers))
        band = Piece(variables=[] if isinstance(claim, Bound) else [anchor], uses=[people])
        for scope, quotient in quotients.items():
            top, bottom = (linear(form, abs(Fraction(quotient.bottom.constant)) or 1) for form in quotient)
            if isinstance(claim, Bound):
                band.rows.append(relation(top, claim.symbol, {}))
                continue
            band.variables.append(product := Variable(next(numbers)))
            band.products.append(Product(product, anchor, bottom, top))
            band.rows += in_band(claim, scope == finding.reference, top, bottom, {product: 1})
        pieces.append(band)
    searching = search(Problem(pieces), budget)
    try:
        while budget.spent < work:
            next(searching)
    except StopIteration as stop:
        return None if stop.value is None else stop.value != "unsat"
    return None

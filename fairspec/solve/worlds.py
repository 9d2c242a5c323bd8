"""Whether one world meets several comparisons at once, where each could be met by itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import count

from fairspec.catalog.events import Scope
from fairspec.catalog.expression import Amount
from fairspec.model.claims import Bound
from fairspec.solve.budget import Budget
from fairspec.solve.encoding import in_band
from fairspec.solve.problem import Piece, Problem, Product, Solution, relation
from fairspec.solve.search import search
from fairspec.table.judge import Finding
from fairspec.table.linear import ONE, Linear, Quotient, Variable, added, constant, scaled
from fairspec.table.polytope import Row

Asked = tuple[Finding, Mapping[Scope, Quotient]]
"""A comparison, with its groups' figures as quotients of counts."""


def some_world_meets(
    asked: Sequence[Asked], masses: Mapping[Variable, Amount], budget: Budget, work: float, rows: Sequence[Row] = ()
) -> list[Fraction] | None:
    """The anchor of each comparison's band in such a world, or none if there is no such world.

    It is `None` if that is not settled by the time that this much `work` has been spent in all. `masses` has the most
    that each variable can be, and `rows` are the beliefs.
    """
    forms = [form for _, quotients in asked for quotient in quotients.values() for form in quotient]
    forms += [form for form, _ in rows]
    # Cells that every figure reads alike are one variable: the share of their people who have the outcome.
    roles: dict[Variable, list[tuple[int, Amount]]] = defaultdict(list)
    for place, form in enumerate(forms):
        for each, weight in form.items():
            if each is not ONE:
                roles[each].append((place, weight))
    numbers = count()
    variables = {
        role: Variable(next(numbers), 0, 1, is_mass=True) for role in dict.fromkeys(map(tuple, roles.values()))
    }
    people = Piece(variables=list(variables.values()))
    people.rows += [relation({each: 1}, "<=", constant(1)) for each in people.variables]

    def linear(form: Linear, unit: Amount) -> Linear:
        total = constant(form.get(ONE, 0))
        for each, weight in form.items():
            if each is not ONE:
                total = added(total, {variables[tuple(roles[each])]: weight * masses[each]})
        return scaled(total, 1 / Fraction(unit))

    for form, is_exact in rows:
        unit = max((abs(Fraction(weight * masses.get(each, 1))) for each, weight in form.items()), default=1)
        people.rows.append(relation(linear(form, unit or 1), "==" if is_exact else ">=", {}))
    pieces, anchors = [people], [Variable(next(numbers)) for _ in asked]
    for (finding, quotients), anchor in zip(asked, anchors, strict=True):
        claim = finding.claim
        band = Piece(variables=[] if isinstance(claim, Bound) else [anchor], uses=[people])
        for scope, quotient in quotients.items():
            size = sum(abs(Fraction(weight * masses.get(each, 1))) for each, weight in quotient.bottom.items())
            top, bottom = (linear(form, abs(Fraction(quotient.bottom.get(ONE, 0))) or size or 1) for form in quotient)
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
        if isinstance(stop.value, Solution):
            return [stop.value.values.get(each, Fraction(0)) for each in anchors]
        return None if stop.value is None else []
    return None

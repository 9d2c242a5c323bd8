"""What holds of a union of groups because it holds of each of them.

A ratio of two sums, such as `ppv`, lies for a union between its values for the parts. So a band or a limit that holds
for every region also holds for everyone. So that need not be asked, and a relaxation that forgets how groups overlap
can keep it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from fairspec.catalog.events import Scope, dimensions_of, projected
from fairspec.catalog.expression import Apply, Expression, Named, Number, Operation, Total, unnamed
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.variables import Subject
from fairspec.solve.demands import Alike, Demand, InEach
from fairspec.solve.population import Population, table_of


def with_unions(demand: Demand, unions: Iterable[Scope], population: Population) -> Demand:
    """`demand`, also asked of those of `unions` that are made up wholly of its own groups."""
    if not isinstance(demand, InEach | Alike) or not holds_for_unions(demand.claim):
        return demand
    added = _unions_of(demand.scopes, unions, population)
    return replace(demand, scopes=demand.scopes + added) if added else demand


def without_unions(demands: Sequence[Demand], population: Population) -> list[Demand]:
    """Without those that the same claim about finer groups implies."""
    alike: dict[tuple[Subject, GroupClaim], list[InEach | Alike]] = defaultdict(list)
    for demand in demands:
        if isinstance(demand, InEach) or (isinstance(demand, Alike) and demand.reference is None):
            alike[demand.subject, demand.claim].append(demand)
    implied: set[Demand] = set()
    for (_, claim), own in alike.items():
        finest = max(own, key=lambda demand: len(demand.scopes[0]))
        coarser = [demand for demand in own if len(demand.scopes[0]) < len(finest.scopes[0])]
        if coarser and holds_for_unions(claim):
            whole = set(_unions_of(finest.scopes, (scope for each in coarser for scope in each.scopes), population))
            implied.update(demand for demand in coarser if whole.issuperset(demand.scopes))
    return [demand for demand in demands if demand not in implied]


def extreme_parts(
    demands: Sequence[InEach | Alike], population: Population
) -> Iterator[tuple[Population, list[Demand]]]:
    """Relaxations, for demands on intersections where the base rates are known only of coarser groups.

    The lowest of those has a part that is as low, and the highest a part that is as high. Demands that treat all the
    parts alike hold of these two, whichever they are.
    """
    for dimensions in dict.fromkeys(dimensions_of(demand.scopes[0]) for demand in demands):
        parts = population.scopes(dimensions)
        tables = [t for t in population.tables if t.kind == "base_rates" and set(t.dimensions) < set(dimensions)]
        if not all(map(population.has_every_kind, parts)):
            continue
        for table in tables:
            if any(population.figure(part, table.outcome) for part in parts):
                continue
            entries = [entry for entry in table.entries if population.is_inhabited(entry.scope)]
            if not entries:
                continue
            low, high = min(entries, key=lambda entry: entry.high), max(entries, key=lambda entry: entry.low)
            if low.high >= high.low:
                continue
            below, above = (
                [part for part in parts if projected(part, table.dimensions) == e.scope] for e in (low, high)
            )
            alike = (d for d in demands if getattr(d, "reference", None) is None and {*below, *above} <= set(d.scopes))
            rates = {below[0]: (Fraction(0), low.high), above[0]: (high.low, Fraction(1))}
            two = population.with_tables([table_of(population.spec, table.outcome, dimensions, rates)])
            yield two, [replace(demand, scopes=tuple(rates)) for demand in alike]


def _unions_of(parts: Sequence[Scope], unions: Iterable[Scope], population: Population) -> tuple[Scope, ...]:
    if len(fine := set(map(dimensions_of, parts))) != 1:
        return ()
    (dimensions,) = fine
    candidates = [union for union in unions if set(dimensions_of(union)) < set(dimensions)]
    left_out = set(population.scopes(dimensions)).difference(parts)
    broken = {projected(scope, names) for scope in left_out for names in set(map(dimensions_of, candidates))}
    return tuple(union for union in candidates if union not in broken and population.is_inhabited(union))


def holds_for_unions(claim: GroupClaim) -> bool:
    expression = unnamed(claim.metric if isinstance(claim, Parity) else claim.left)
    if not (isinstance(expression, Operation) and expression.symbol == "/" and _is_sum(expression.right, ("mass",))):
        return False
    if isinstance(claim, Bound) and not isinstance(claim.right, Number):
        return False
    match expression.left:
        case Apply("sum_over_bins", Apply("abs", Operation("-", Total(), Total()))):
            # The parts' errors can only cancel.
            return isinstance(claim, Bound) and "<" in claim.symbol
    return _is_sum(expression.left, ("mass", "score"))


def _is_sum(expression: Expression, quantities: tuple[str, ...]) -> bool:
    """With positive weights."""
    match expression:
        case Total():
            return expression.quantity in quantities
        case Named(_, operand):
            return _is_sum(operand, quantities)
        case Operation("+", left, right):
            return _is_sum(left, quantities) and _is_sum(right, quantities)
        case Operation("*", Number(weight), part) | Operation("*", part, Number(weight)):
            return weight > 0 and _is_sum(part, quantities)
    return False

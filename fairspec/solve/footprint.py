"""What a demand reads, which decides how the problem is laid out."""

from typing import NamedTuple

from fairspec.catalog.expression import EVERYONE, Apply, Pick, Scope, degree, needs, scopes_read, walk
from fairspec.model.claims import GroupClaim, Parity
from fairspec.solve.demands import Alike, Breach, Demand, InEach, Proportional, Round
from fairspec.solve.population import dimensions_of

ALL_BINS = 2


class Footprint(NamedTuple):
    reads: tuple[Scope, ...]
    """The groups for which the demand is encoded, one piece each."""
    linked: tuple[Scope, ...]
    """Groups that one piece ties together, so that none can be solved by itself."""
    dimensions: frozenset[tuple[str, ...]]
    score_detail: int
    """0 if it ignores the score, 1 if it reads score totals, `ALL_BINS` if it reads bins."""
    is_local: bool
    """Whether the sizes of the groups make no difference to it."""
    is_tolerant: bool = False
    home: Scope | None = None
    """The one group that a bound such as `fpr[race = A] <= 0.1` is about."""


def footprint(demand: Demand) -> Footprint:
    if isinstance(demand, Breach):
        parts = [footprint(each) for each in demand.demands]
        linked = tuple(dict.fromkeys(scope for each in parts for scope in each.linked or each.reads))
        dimensions = frozenset[tuple[str, ...]]().union(*(each.dimensions for each in parts))
        detail = max((each.score_detail for each in parts), default=0)
        return Footprint(linked[:1] or (EVERYONE,), linked, dimensions, detail, all(each.is_local for each in parts))
    if isinstance(demand, Proportional):
        part = demand.pairs[0][0]
        read = tuple(each for scope in demand.scopes for each in scopes_read(part, scope))
        detail = ALL_BINS if demand.bin else int("score" in needs(part))
        return Footprint(demand.scopes, (), frozenset(map(dimensions_of, read)), detail, not isinstance(part, Pick))
    expression = demand.expression if isinstance(demand, Round) else demand.claim.expression
    picks = [part for part in walk(expression) if isinstance(part, Pick)]
    read = tuple(each for scope in demand.scopes for each in scopes_read(expression, scope)) if picks else demand.scopes
    is_parity = isinstance(demand, Alike)
    return Footprint(
        demand.scopes,
        tuple(dict.fromkeys([*read, *demand.scopes])) if picks else (),
        frozenset(map(dimensions_of, read)),
        ALL_BINS if not isinstance(demand, Round) and reads_bins(demand.claim) else int("score" in needs(expression)),
        all(degree(pick) == 0 for pick in picks) and (not is_parity or degree(expression) == 0),
        isinstance(demand, Alike) and (demand.claim.within > 0 or demand.claim.ratio not in (None, 1)),
        read[0] if picks and isinstance(demand, InEach) and len(demand.scopes) == len(set(read)) == 1 else None,
    )


def reads_bins(claim: GroupClaim) -> bool:
    summed = any(isinstance(part, Apply) and part.function == "sum_over_bins" for part in walk(claim.expression))
    return summed or (isinstance(claim, Parity) and claim.in_each_bin)

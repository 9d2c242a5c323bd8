"""What the solver can be asked for. Demands compare by identity, so that each is encoded only once."""

from dataclasses import dataclass
from typing import NamedTuple

from fairspec.catalog.events import BIN, EVERYONE, Scope, dimensions_of, narrowed
from fairspec.catalog.expression import Apply, Calculator, Expression, Pick, T, degree, needs, scopes_read, walk
from fairspec.model.claims import Bound, GroupClaim, Parity
from fairspec.model.variables import Subject

ALL_BINS = 2


@dataclass(frozen=True, eq=False)
class InEach:
    """A bound holds in each of these groups."""

    subject: Subject
    claim: Bound
    scopes: tuple[Scope, ...]


@dataclass(frozen=True, eq=False)
class Alike:
    """These groups, `reference` among them, meet a parity claim."""

    subject: Subject
    claim: Parity
    scopes: tuple[Scope, ...]
    reference: Scope | None = None


@dataclass(frozen=True, eq=False)
class Breach:
    """At least one of these demands fails, although all their figures are defined."""

    demands: tuple[InEach | Alike, ...]


@dataclass(frozen=True, eq=False)
class Proportional:
    """Each part (within `bin`, if one is named) is the same multiple of its whole, in all these groups.

    Unlike parity, it allows a whole to be zero.
    """

    subject: Subject
    pairs: tuple[tuple[Expression, Expression], ...]
    scopes: tuple[Scope, ...]
    bin: str | None = None

    def sides(self, calculator: Calculator[T], scope: Scope) -> list[tuple[T, T]]:
        inside = narrowed(scope, [(BIN, self.bin)]) if self.bin else scope
        return [(calculator.compute(part, inside), calculator.compute(whole, scope)) for part, whole in self.pairs]


Demand = InEach | Alike | Proportional | Breach


class Usage(NamedTuple):
    """What a demand reads, which decides how the problem is laid out."""

    groups: tuple[Scope, ...]
    """Those for which the demand is encoded, one piece each."""
    linked: tuple[Scope, ...]
    """Groups that one piece ties together, so that none can be solved by itself."""
    dimensions: frozenset[tuple[str, ...]]
    score_detail: int
    """0 if it ignores the score, 1 if it reads score totals, `ALL_BINS` if it reads bins."""
    is_local: bool
    """Whether the sizes of the groups make no difference to it."""
    only_group: Scope | None = None
    """The one group that a bound such as `fpr[race = A] <= 0.1` is about."""


def usage_of(demand: Demand) -> Usage:
    if isinstance(demand, Breach):
        parts = [usage_of(each) for each in demand.demands]
        linked = tuple(dict.fromkeys(scope for each in parts for scope in each.linked or each.groups))
        dimensions = frozenset[tuple[str, ...]]().union(*(each.dimensions for each in parts))
        detail = max((each.score_detail for each in parts), default=0)
        return Usage(linked[:1] or (EVERYONE,), linked, dimensions, detail, all(each.is_local for each in parts))
    if isinstance(demand, Proportional):
        part = demand.pairs[0][0]
        read = tuple(each for scope in demand.scopes for each in scopes_read(part, scope))
        detail = ALL_BINS if demand.bin else int("score" in needs(part))
        return Usage(demand.scopes, (), frozenset(map(dimensions_of, read)), detail, not isinstance(part, Pick))
    expression = demand.claim.expression
    picks = [part for part in walk(expression) if isinstance(part, Pick)]
    read = tuple(each for scope in demand.scopes for each in scopes_read(expression, scope)) if picks else demand.scopes
    return Usage(
        demand.scopes,
        tuple(dict.fromkeys([*read, *demand.scopes])) if picks else (),
        frozenset(map(dimensions_of, read)),
        ALL_BINS if reads_bins(demand.claim) else int("score" in needs(expression)),
        all(degree(pick) == 0 for pick in picks) and (isinstance(demand, InEach) or _ignores_sizes(demand.claim)),
        read[0] if picks and isinstance(demand, InEach) and len(demand.scopes) == len(set(read)) == 1 else None,
    )


def _ignores_sizes(claim: Parity) -> bool:
    return degree(claim.metric) == 0 and not claim.versus_everyone


def reads_bins(claim: GroupClaim) -> bool:
    summed = any(isinstance(part, Apply) and part.function == "sum_over_bins" for part in walk(claim.expression))
    return summed or (isinstance(claim, Parity) and claim.in_each_bin)

"""What the solver can be asked for. Demands compare by identity, so that each is encoded only once."""

from dataclasses import dataclass

from fairspec.catalog.expression import BIN, Expression, Scope, T, Table, compute, narrowed
from fairspec.model.claims import Bound, Parity


@dataclass(frozen=True, eq=False)
class InEach:
    """A bound holds in each of these groups."""

    claim: Bound
    scopes: tuple[Scope, ...]


@dataclass(frozen=True, eq=False)
class Alike:
    """These groups, `reference` among them, meet a parity claim."""

    claim: Parity
    scopes: tuple[Scope, ...]
    reference: Scope | None = None


@dataclass(frozen=True, eq=False)
class Breach:
    """At least one of these demands fails, although all their figures are defined."""

    demands: tuple[InEach | Alike, ...]


@dataclass(frozen=True, eq=False)
class Round:
    """A figure is a multiple of `1 / steps` in each of these groups, wherever that is cheap to ask."""

    expression: Expression
    steps: int
    scopes: tuple[Scope, ...]


@dataclass(frozen=True, eq=False)
class Proportional:
    """Each part (within `bin`, if one is named) is the same multiple of its whole, in all these groups.

    Unlike parity, it allows a whole to be zero.
    """

    pairs: tuple[tuple[Expression, Expression], ...]
    scopes: tuple[Scope, ...]
    bin: str | None = None

    def sides(self, table: Table[T], scope: Scope) -> list[tuple[T, T]]:
        inside = narrowed(scope, [(BIN, self.bin)]) if self.bin else scope
        return [(compute(part, table, inside), compute(whole, table, scope)) for part, whole in self.pairs]


Demand = InEach | Alike | Proportional | Breach | Round

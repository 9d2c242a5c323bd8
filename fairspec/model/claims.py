"""What a `require` or an `assume` says, once its criterion has been looked up."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from fairspec.catalog.expression import Expression, Named, Number
from fairspec.diagnostics import Span


@dataclass(frozen=True)
class Parity:
    """A metric is alike across groups: no two are more than `within` apart or, if it is set, further than `ratio`."""

    metric: Named
    within: Fraction = Fraction(0)
    ratio: Fraction | None = None
    versus_reference: bool = False
    only_downwards: bool = False
    in_each_bin: bool = False

    @property
    def expression(self) -> Expression:
        return self.metric


@dataclass(frozen=True)
class Bound:
    """A comparison that holds in each group."""

    left: Expression
    symbol: str
    right: Expression

    @cached_property
    def expression(self) -> Expression:
        return self.left - self.right

    @property
    def shown(self) -> Expression:
        """The side that is a figure, where the other is its limit."""
        return self.right if isinstance(self.left, Number) else self.left

    def excess(self, difference: Fraction) -> Fraction:
        """How far this value of left less right is past the limit; negative when there is room."""
        return abs(difference) if self.symbol == "==" else difference if "<" in self.symbol else -difference


@dataclass(frozen=True)
class Unawareness:
    pass


@dataclass(frozen=True)
class Counterfactual:
    allowing: tuple[str, ...]
    within: Fraction | None


@dataclass(frozen=True)
class Individual:
    columns: tuple[str, ...]
    distance: Fraction
    within: Fraction
    excepted: Fraction


@dataclass(frozen=True)
class Sensitivity:
    within: Fraction
    excepted: Fraction


OUTCOME, DECISION, SCORE = "`outcome", "`decision", "`score"


@dataclass(frozen=True)
class Independent:
    """What a graph or a worldview implies. Each variable is a dimension, `OUTCOME`, `DECISION` or `SCORE`."""

    target: str
    others: tuple[str, ...]
    given: tuple[str, ...]
    in_each_bin: bool
    """For the score: whether its bins matter, or only its mean."""
    spans: tuple[Span, ...] = field(compare=False)


GroupClaim = Parity | Bound
Claim = GroupClaim | Unawareness | Counterfactual | Individual | Sensitivity | Independent

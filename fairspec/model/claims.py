"""What a `require` or an `assume` says, once its criterion has been looked up."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from fairspec.catalog.expression import Expression, Named, Number


class Side(NamedTuple):
    """`own * figure + anchored * anchor + slack >= 0`."""

    own: Fraction
    anchored: Fraction
    slack: Fraction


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

    @property
    def is_exact(self) -> bool:
        """Whether it has no tolerance."""
        return not self.within and self.ratio in (None, 1)

    def band(self, is_reference: bool) -> list[Side]:
        """The parity holds when one anchor meets these for every group.

        The anchor is the reference group's figure, or else the highest. For a ratio it must be above 0.
        """
        one, zero = Fraction(1), Fraction(0)
        if is_reference:
            return [Side(one, -one, zero), Side(-one, one, zero)]
        ratio, slack = (one, self.within) if self.ratio is None else (self.ratio, zero)
        lower = Side(one, -ratio, slack)
        if not self.versus_reference:
            return [lower, Side(-one, one, zero)]
        return [lower] if self.only_downwards else [lower, Side(-ratio, one, slack)]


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


GroupClaim = Parity | Bound
Claim = GroupClaim | Unawareness | Counterfactual | Individual | Sensitivity

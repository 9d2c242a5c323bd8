"""What a `require` or an `assume` says, once its criterion has been looked up."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, TypeVar

from fairspec.catalog.expression import Expression, Named, Number
from fairspec.model.variables import Subject

T = TypeVar("T")

Numeric = Any
"""A number, or an array of them."""


class Inequality(NamedTuple):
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
    versus_everyone: bool = False
    """Whether the reference is everyone in the stratum."""

    @property
    def expression(self) -> Expression:
        return self.metric

    @property
    def limit(self) -> Fraction:
        return self.within if self.ratio is None else self.ratio

    @property
    def tolerance(self) -> Fraction:
        """The gap that is allowed, or how far the ratio may fall below 1."""
        return Fraction(self.tolerance_for(self.limit))

    def with_tolerance(self, tolerance: Fraction) -> "Parity":
        return replace(self, within=tolerance) if self.ratio is None else replace(self, ratio=1 - tolerance)

    def pairs(self, lower: Iterable[T], higher: Iterable[T], reference: T | None) -> list[tuple[T, T]]:
        """The (lower, higher) pairs that it compares, of the groups that are tried in each place."""
        if reference is None:
            return list(product(lower, higher))
        below = [(each, reference) for each in lower]
        return below if self.only_downwards else below + [(reference, each) for each in higher]

    def measure(self, lower: Numeric, higher: Numeric) -> Numeric:
        """A pair's gap or ratio. A ratio is defined only where the higher figure is above 0."""
        return higher - lower if self.ratio is None else lower / higher

    def tolerance_for(self, measured: Numeric) -> Numeric:
        """The least at which a pair with this gap or ratio passes."""
        return measured if self.ratio is None else 1 - measured

    @property
    def floor(self) -> tuple[Fraction, Fraction]:
        """The factor and the slack with which a pair passes when `lower >= factor * higher - slack`."""
        return (Fraction(1), self.within) if self.ratio is None else (self.ratio, Fraction(0))

    def band(self, is_reference: bool) -> list[Inequality]:
        """Every pair passes when one anchor meets these for every group, so no pair need be visited.

        The anchor is the reference group's figure, or else the highest. For a ratio it must be above 0.
        """
        (factor, slack), one, zero = self.floor, Fraction(1), Fraction(0)
        not_above, not_far_below = Inequality(-one, one, zero), Inequality(one, -factor, slack)
        if is_reference:
            return [Inequality(one, -one, zero), not_above]
        if not self.versus_reference:
            return [not_far_below, not_above]
        return [not_far_below] if self.only_downwards else [not_far_below, Inequality(-factor, one, slack)]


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

    @property
    def tolerance(self) -> Fraction:
        """Of a criterion that is a ceiling."""
        assert isinstance(self.right, Number)
        return self.right.value

    def with_tolerance(self, tolerance: Fraction) -> "Bound":
        return replace(self, right=Number(tolerance))

    def excess(self, difference: Fraction) -> Fraction:
        """How far this value of left less right is past the limit; negative when there is room."""
        return abs(difference) if self.symbol == "==" else difference if "<" in self.symbol else -difference


@dataclass(frozen=True)
class NoWorse:
    """A parity's gap, or its ratio, is at most `margin` worse than that of the `old` subject."""

    parity: Parity
    margin: Fraction
    old: Subject
    both: Subject
    """It has the old decision as its baseline, and so says how the two go together."""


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


GroupClaim = Parity | Bound
Claim = GroupClaim | NoWorse | Unawareness | Counterfactual | Individual | Sensitivity

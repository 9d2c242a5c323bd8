"""How far a figure can be pushed, found by bisection on exact answers."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from fairspec.catalog.expression import EVERYONE, Number, Scope
from fairspec.catalog.metrics import METRICS
from fairspec.checker.inquiry import Inquiry
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement
from fairspec.solve.demands import Alike, Breach, InEach

SELECTION_RATE, _ERROR_RATE = METRICS["selection_rate"].named, METRICS["error_rate"].named
_MOST_COMPARED = 6


def least_share(is_enough: Callable[[Fraction], bool], steps: int, known_short: Fraction | None = None) -> Fraction:
    """The least multiple of `1 / steps`, up to 1, that is enough."""
    low, high = -1 if known_short is None else int(known_short * steps), steps
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(Fraction(middle, steps)) else (middle, high)
    return Fraction(high, steps)


def gap_beyond(inquiry: Inquiry, groups: Sequence[Scope], limit: Fraction) -> Breach:
    """Two groups' selection rates differ by more than `limit`. Among many, the ends of the base rates stand for all."""
    some = tuple(groups if len(groups) <= _MOST_COMPARED else inquiry.population.extremes(tuple(groups)))
    return Breach((Alike(Parity(SELECTION_RATE, limit), some),))


def widest_gap(
    inquiry: Inquiry, requirements: Sequence[Requirement], groups: Sequence[Scope], beyond: Fraction | None = None
) -> Fraction:
    """The widest gap in selection rates that the requirements admit, rounded up to a whole point."""

    def is_enough(limit: Fraction) -> bool:
        return not inquiry.admits(requirements, "any", [gap_beyond(inquiry, groups, limit)], roughly=True)

    return least_share(is_enough, 100, beyond)


def least_error(inquiry: Inquiry, requirement: Requirement, groups: Sequence[Scope]) -> tuple[Fraction, bool]:
    """The error rate that a requirement forces, rounded up, and whether that is overall or in the worst group."""
    shares = [inquiry.population.share(group) for group in groups]
    is_overall = len(groups) <= _MOST_COMPARED and all(share and share[0] == share[1] for share in shares)

    def is_enough(limit: Fraction) -> bool:
        within = InEach(Bound(_ERROR_RATE, "<=", Number(limit)), (EVERYONE,) if is_overall else tuple(groups))
        return inquiry.admits([requirement], "any", [within], roughly=True)

    return Fraction(0) if is_enough(Fraction(0)) else least_share(is_enough, 1000, Fraction(0)), is_overall

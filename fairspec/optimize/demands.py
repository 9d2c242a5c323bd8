"""Requirements as conditions on linear forms."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from fairspec.catalog.events import Scope
from fairspec.catalog.expression import Apply, Expression, Named, Number, needs, scopes_read, unnamed
from fairspec.catalog.metrics import METRICS, POSITIVES
from fairspec.diagnostics import DataError, Span, diagnose
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.optimize.curves import Curves
from fairspec.optimize.forms import Ratio, ratio_of
from fairspec.table.judge import Finding, judge

_MIRRORED = {">": "<", ">=": "<="}


class Band(NamedTuple):
    """Figures that must lie near one anchor: the reference group's figure, or else an end of their range."""

    claim: Parity
    figures: list[Ratio]
    reference: int | None
    is_varied: bool

    @property
    def is_linear(self) -> bool:
        return all(figure.is_linear for figure in self.figures)

    @property
    def reach(self) -> tuple[float, float]:
        """Limits on the anchor."""
        lows, highs = zip(*(figure.reach for figure in self.figures), strict=True)
        metric = METRICS.get(self.claim.metric.name)
        low, high = metric.range if metric else (None, None)
        return min(lows) if low is None else float(low), max(highs) if high is None else float(high)

    def tolerance(self, varied: float) -> float:
        if self.is_varied:
            return varied if self.claim.ratio is None else min(varied, 1)
        return float(self.claim.tolerance)

    def sides(self, place: int, varied: float) -> list[tuple[float, ...]]:
        return _sides(self.claim, place == self.reference, self.tolerance(varied))


@lru_cache(maxsize=256)
def _sides(claim: Parity, is_reference: bool, tolerance: float) -> list[tuple[float, ...]]:
    return [tuple(map(float, side)) for side in claim.with_tolerance(Fraction(tolerance)).band(is_reference)]


class Floor(NamedTuple):
    """A figure that may not be negative, nor 0 if it `is_strict`."""

    figure: Ratio
    is_strict: bool


def demands_of(requirement: Requirement, curves: Curves, is_varied: bool) -> list[Band | Floor]:
    """Raises `NotLinearError`, or `DataError` if the data can never show that the requirement is met."""
    demands: list[Band | Floor] = []
    span = requirement.span
    for finding in judge(requirement, curves.table):
        _refuse_lack_of_groups(finding, span)
        if isinstance(claim := finding.claim, Parity):
            figures = [figure_of(claim.metric, curves, scope, span) for scope in finding.groups]
            reference = None if finding.reference is None else finding.groups.index(finding.reference)
            demands.append(Band(claim, figures, reference, is_varied))
            continue
        for lower, upper in _orderings(claim):
            for side in (upper, lower):
                figure_of(side, curves, finding.groups[0], span)  # An undefined side is refused by its name.
            demands.append(Floor(figure_of(upper - lower, curves, finding.groups[0], span), claim.symbol in ("<", ">")))
    return demands


def figure_of(expression: Expression, curves: Curves, scope: Scope, span: Span | None) -> Ratio:
    name = f"`{expression.name}`" if isinstance(expression, Named) else "a figure"
    for read in scopes_read(expression, scope) if "outcome" in needs(expression) else ():
        if curves.table.value(POSITIVES, read) is None:
            why = "outcomes are missing for a whole decision class, so nothing shows what another threshold would do"
            raise DataError(diagnose("misuse", f"{name} cannot be known for {scope_words(read)}", span, why=why))
    try:
        return ratio_of(expression, curves, scope)
    except ZeroDivisionError:
        message = f"{name} is undefined for {scope_words(scope)} at every threshold"
        advice = "check that each group is in the data, or leave small ones unjudged with `min_group`"
        raise DataError(diagnose("misuse", message, span, why="its denominator is 0", help=advice)) from None


def _refuse_lack_of_groups(finding: Finding, span: Span) -> None:
    if finding.doubt == "too few groups":
        message = "the data has too few groups to judge this"
    elif finding.doubt == "no reference group":
        message = f"there is no reference group to compare {scope_words(finding.groups[0])} with"
    else:
        return
    raise DataError(diagnose("misuse", message, span, help="check `min_group`, `where` and the groups' spellings"))


def _orderings(claim: Bound) -> Iterator[tuple[Expression, Expression]]:
    """(lower, upper) pairs. An upper limit on `abs( )` is two of them."""
    lower, upper = (claim.right, claim.left) if claim.symbol in _MIRRORED else (claim.left, claim.right)
    if claim.symbol == "==":
        yield from ((lower, upper), (upper, lower))
        return
    inner = unnamed(lower)
    if isinstance(inner, Apply) and inner.function == "abs":
        yield from ((inner.operand, upper), (Number(Fraction(0)) - inner.operand, upper))
    else:
        yield lower, upper

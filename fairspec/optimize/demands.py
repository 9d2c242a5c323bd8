"""Requirements as conditions on linear forms, in the shares of each group's classes that are selected."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, NoReturn

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Scope
from fairspec.catalog.expression import Apply, Calculator, Expression, Named, Number, Total, needs, scopes_read, unnamed
from fairspec.catalog.metrics import METRICS, POSITIVES
from fairspec.diagnostics import DataError, Span, diagnose
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.optimize.curves import OUTCOMES, Curves
from fairspec.table.judge import Finding, judge
from fairspec.table.linear import (
    ONE,
    UNIT,
    Coefficient,
    Linear,
    Quotient,
    Variable,
    added,
    combined,
    constant,
    divided,
    scaled,
)

Form = dict[Variable, float]
"""A linear form in floating point."""

_LEAST_SHARE = 1e-4

_MIRRORED = {">": "<", ">=": "<="}


class NotLinearError(Exception):
    """A formula is not one linear form over another."""


class Ratio(NamedTuple):
    """A figure for the searches. `bottom` lies in 0..1, and is 1 unless it varies."""

    top: Form
    bottom: Form

    @property
    def is_linear(self) -> bool:
        return self.bottom == UNIT

    @property
    def defined(self) -> list[Form]:
        """Forms that may not be negative. A solver cannot ask for more than 0, so this asks for a little."""
        return [] if self.is_linear else [added(self.bottom, {ONE: -_LEAST_SHARE})]

    @property
    def reach(self) -> tuple[float, float]:
        """Limits on the value, where it is `defined`."""
        low, high = extent(self.top)
        return min(low, 0) / _LEAST_SHARE, max(high, 0) / _LEAST_SHARE


def ratio_of(expression: Expression, curves: Curves, scope: Scope) -> Ratio:
    """Raises `NotLinearError`, or `ZeroDivisionError` where no threshold makes it defined."""
    quotient = _Forms(curves, "outcome" in needs(expression)).compute(expression, scope)
    return Ratio(*({each: float(weight) for each, weight in form.items()} for form in quotient))


def extent(form: dict[Variable, Coefficient]) -> tuple[Coefficient, Coefficient]:
    offset, slopes = form.get(ONE, 0), [slope for each, slope in form.items() if each is not ONE]
    return offset + sum(slope for slope in slopes if slope < 0), offset + sum(slope for slope in slopes if slope > 0)


class _Forms(Calculator[Quotient]):
    def __init__(self, curves: Curves, needs_outcome: bool) -> None:
        self._curves, self._needs_outcome = curves, needs_outcome

    def number(self, value: Fraction) -> Quotient:
        return Quotient(constant(value))

    def total(self, total: Total, scope: Scope) -> Quotient:
        if total.quantity != "mass":
            raise NotLinearError
        outcomes = (YES, NO) if self._needs_outcome else OUTCOMES
        selected: Linear = {}
        for curve in self._curves.within(scope):
            for outcome, variable, mass in zip(OUTCOMES, curve.variables, curve.masses, strict=True):
                if mass and outcome in outcomes and total.event.get(OUTCOME) in (None, outcome):
                    selected[variable] = int(mass) if mass.is_integer() else Fraction(mass)
        everyone = constant(sum(selected.values()))
        forms = {YES: selected, NO: added(everyone, selected, -1), None: everyone}
        return Quotient(forms[total.event.get(DECISION)])

    def operate(self, symbol: str, left: Quotient, right: Quotient) -> Quotient:
        if result := combined(symbol, left, right):
            return _normalised(result)
        if symbol == "/":
            symbol, right = "*", _normalised(divided(right.bottom, right.top))
        for first, second in ((left, right), (right, left)) if symbol == "*" else ():
            # A sum cancels, as in `ppv * selection_rate`.
            if (factor := _multiple(second.top, first.bottom)) is not None:
                return Quotient(scaled(first.top, factor), second.bottom)
            if (factor := _multiple(second.top, second.bottom)) is not None:
                return first.times(factor)
        raise NotLinearError

    def absolute(self, value: Quotient) -> Quotient:
        low, high = extent(value.top)
        if low < 0 < high:
            raise NotLinearError
        return value if low >= 0 else value.times(-1)

    def sqrt(self, value: Quotient) -> NoReturn:
        raise NotLinearError

    def bins(self) -> NoReturn:
        raise NotLinearError

    def reference(self, scope: Scope) -> NoReturn:
        raise NotLinearError


def _normalised(quotient: Quotient) -> Quotient:
    """With a bottom whose greatest value is 1, so that two which are multiples of each other are equal."""
    if quotient.bottom is UNIT:
        return quotient
    low, high = extent(quotient.bottom)
    if low < 0 < high:
        raise NotLinearError
    scale = 1 / Fraction(high if high > 0 else low)
    return Quotient(scaled(quotient.top, scale), scaled(quotient.bottom, scale))


def _multiple(form: Linear, of: Linear) -> Fraction | None:
    variable, weight = next(iter(of.items()))
    factor = Fraction(form.get(variable, 0), weight)
    return None if added(form, of, -factor) else factor


class BandedFigures(NamedTuple):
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


def demands_of(requirement: Requirement, curves: Curves, is_varied: bool) -> list[BandedFigures | Floor]:
    """Raises `NotLinearError`, or `DataError` if the data can never show that the requirement is met."""
    demands: list[BandedFigures | Floor] = []
    span = requirement.span
    for finding in judge(requirement, curves.table):
        _refuse_lack_of_groups(finding, span)
        if isinstance(claim := finding.claim, Parity):
            figures = [figure_of(claim.metric, curves, scope, span) for scope in finding.groups]
            reference = None if finding.reference is None else finding.groups.index(finding.reference)
            demands.append(BandedFigures(claim, figures, reference, is_varied))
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

"""A metric's interval: by the method that the catalogue names, or else from the parts of its formula."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

from fairspec.catalog.events import Event, Scope, narrowed
from fairspec.catalog.expression import Apply, Expression, Named, Number, Operation, Pick, names_outcome, needs, walk
from fairspec.catalog.metrics import METRICS, NEGATIVES, POSITIVES, Metric
from fairspec.stats import means
from fairspec.stats.estimate import ARITHMETIC, Coarse, Estimate, certain, magnitude, minus, over, root, times
from fairspec.stats.sampling import Addends, Sampling, classes_of, extent_of, form_of, is_count

Method = Callable[[Scope, float], Estimate]
"""From a group, and the chance of missing that is allowed on each side, to an estimate."""


class _Part(NamedTuple):
    """`reads` are the people whose chance variation moves it: the values picked, and a class."""

    method: Method
    reads: frozenset[tuple[Scope, Event]] = frozenset()

    def is_independent_of(self, other: "_Part") -> bool:
        return all(
            event != other_event or any(dict(picked).get(name, value) != value for name, value in other_picked)
            for (picked, event), (other_picked, other_event) in product(self.reads, other.reads)
        )


def method_for(expression: Expression, sampling: Sampling) -> Method:
    """Figures too large for floating point get no limits."""
    try:
        method = _Reader(expression, sampling).part(expression).method
    except OverflowError:
        return lambda scope, tail: Estimate(math.nan)

    def guarded(scope: Scope, tail: float) -> Estimate:
        try:
            found = method(scope, tail)
        except ArithmeticError:
            return Estimate(math.nan)
        return found if found.low <= found.high else Estimate(math.nan)

    return guarded


def reads_other_groups(expression: Expression) -> bool:
    return "reference" in needs(expression) or any(isinstance(part, Pick) for part in walk(expression))


class _Reader:
    def __init__(self, whole: Expression, sampling: Sampling) -> None:
        self.sampling, self.spec = sampling, sampling.table.spec
        self.subject = sampling.table.subject
        self.classes = classes_of(self.subject, names_outcome(whole))

    def part(self, expression: Expression) -> _Part:
        if (form := form_of(expression, self.classes)) is not None:
            return self._of(self.classes, partial(self._total, self._mean_of(form, self.classes)))
        match expression:
            case Number(value):
                constant = certain(float(value))
                return _Part(lambda scope, tail: constant)
            case Named(name, operand):
                metric = METRICS.get(name)
                return self._by_method(metric) if metric and metric.formula == operand else self.part(operand)
            case Pick(picked, operand):
                inner = self.part(operand)
                apart = () if "reference" in needs(operand) else picked  # All groups share the reference's people.
                reads = frozenset((narrowed(apart, own), event) for own, event in inner.reads)
                return _Part(lambda scope, tail: inner.method(narrowed(scope, picked), tail), reads)
            case Apply("abs" | "sqrt" as name, operand):
                inner, function = self.part(operand), magnitude if name == "abs" else root
                return _Part(lambda scope, tail: function(inner.method(scope, tail)), inner.reads)
            case Operation("/", top, bottom) if quotient := self._quotient(top, bottom):
                return quotient
            case Operation(symbol, left, right):
                first, second, combine = self.part(left), self.part(right), ARITHMETIC[symbol]
                independent = first.is_independent_of(second)
                return _Part(
                    lambda scope, tail: combine(first.method(scope, tail), second.method(scope, tail), independent),
                    first.reads | second.reads,
                )
        return self._of(self.classes, lambda scope, tail: Estimate(math.nan))

    def _by_method(self, metric: Metric) -> _Part:
        formula = metric.formula
        match metric.interval, formula:
            case "concordance", _:
                return self._of(self.classes, partial(self._concordance, formula))
            case "standardised", Operation("/", Operation("-", mean, _), deviation):
                return self._of(self.classes, partial(self._standardised, self.part(mean).method, deviation))
            case "binned", Operation("/", Apply(_, Apply(_, error)), _) if form := form_of(error, self.classes):
                return self._of(self.classes, partial(self._binned, formula, form))
            case "explained", Operation("-", _, Operation("/", errors, spread)):
                known = [each for each in self.classes if POSITIVES.event <= each]
                squared = self._mean_of(form_of(errors, known) or {}, known)
                return self._of(self.classes, partial(self._explained, squared, spread, known))
        return self.part(formula)

    def _of(self, classes: list[Event], method: Method) -> _Part:
        return _Part(method, frozenset(((), event) for event in classes))

    def _quotient(self, top: Expression, bottom: Expression) -> _Part | None:
        """A proportion, or a mean."""
        above, below = form_of(top, self.classes), form_of(bottom, self.classes)
        if above is None or not below or not is_count(below) or min(term["mass"] for term in below.values()) < 0:
            return None
        classes = list(above | below)
        if is_count(above):
            sorts: dict[tuple[float, float], list[Event]] = defaultdict(list)
            for event in classes:
                sorts[above.get(event, {}).get("mass", 0), below.get(event, {}).get("mass", 0)].append(event)
            if len(sorts) == 2:
                second, first = sorted(sorts.items())
                return self._of(classes, partial(self._two_sorts, first, second))
        if len(units := {below.get(event, {}).get("mass", 0) for event in classes}) > 1:
            return None
        unit = units.pop()
        scaled: Addends = {event: {q: multiple / unit for q, multiple in term.items()} for event, term in above.items()}
        return self._of(classes, self._mean_of(scaled, classes))

    def _two_sorts(
        self,
        first: tuple[tuple[float, float], list[Event]],
        second: tuple[tuple[float, float], list[Event]],
        scope: Scope,
        tail: float,
    ) -> Estimate:
        """With two sorts of people, a quotient of counts moves one way with the share of the first: it is exact."""
        ((top, bottom), hits), ((other_top, other_bottom), misses) = first, second
        share = self.sampling.share(scope, hits, misses, tail)
        if top == bottom == other_bottom and not other_top:
            return share

        def quotient(p: float) -> float:
            above, below = top * p + other_top * (1 - p), bottom * p + other_bottom * (1 - p)
            return above / below if below else math.copysign(math.inf, above)

        return type(share)(quotient(share.value), *sorted((quotient(share.low), quotient(share.high))))

    def _extent(self, form: Addends, classes: list[Event]) -> tuple[float, float]:
        extents = [extent_of(form.get(event, {}), self.subject.score) for event in classes]
        return min(low for low, _ in extents), max(high for _, high in extents)

    def _mean_of(self, form: Addends, classes: list[Event]) -> Method:
        least, most = self._extent(form, classes)

        def method(scope: Scope, tail: float) -> Estimate:
            _, size, mean, variance = self.sampling.summary(scope, form, classes)
            return means.mean(mean, variance, size, least, most, tail)

        return method

    def _total(self, mean: Method, scope: Scope, tail: float) -> Estimate:
        """The group's size is taken as fixed."""
        mass = self.sampling.mass(scope, self.classes)
        return times(certain(mass), mean(scope, tail)) if mass else certain(0)

    def _value(self, expression: Expression, scope: Scope) -> float:
        if (value := self.sampling.table.value(expression, scope)) is None:
            raise ArithmeticError
        return float(value)

    def _concordance(self, expression: Expression, scope: Scope, tail: float) -> Estimate:
        """It varies no more than a proportion among the rarer outcome (Birnbaum and Klose, 1957)."""
        value = self._value(expression, scope)
        size = min(
            self.sampling.size(scope, [each for each in self.classes if side.event <= each])
            for side in (POSITIVES, NEGATIVES)
        )
        return means.proportion(value * size, (1 - value) * size, tail)

    def _standardised(self, mean: Method, deviation: Expression, scope: Scope, tail: float) -> Estimate:
        if (reference := self.spec.reference_of(scope)) == scope:
            return certain(0)
        freedom = sum(self.sampling.size(each, self.classes) - 1 for each in (scope, reference))
        difference = minus(mean(scope, tail), mean(reference, tail), independent=True)
        return over(difference, means.deviation(self._value(deviation, scope), freedom, tail), independent=False)

    def _explained(self, error: Method, spread: Expression, known: list[Event], scope: Scope, tail: float) -> Estimate:
        """The mean squared error and the outcome's variance rise together, so taking them as apart errs wide."""
        variance = self._value(spread, scope) / self.sampling.mass(scope, known)
        deviation = means.deviation(math.sqrt(variance), self.sampling.size(scope, known) - 1, tail)
        unexplained = over(error(scope, tail), times(deviation, deviation), independent=True)
        return minus(certain(1), unexplained, independent=False)

    def _binned(self, expression: Expression, form: Addends, scope: Scope, tail: float) -> Estimate:
        """A sum of magnitudes is the largest of the means that choose a sign for each bin.

        Noise inflates it, so the lower limit must hold for every choice. The upper needs only the true one.
        """
        value = self._value(expression, scope)
        _, size, mean, variance = self.sampling.summary(scope, form, self.classes)
        reach, square = max(map(abs, self._extent(form, self.classes))), variance + mean**2
        high = means.mean(value, square, size, -reach, reach, tail).high
        low = means.mean(value, square, size, -reach, reach, max(tail * 0.5 ** len(self.subject.bins), 1e-300)).low
        return Coarse(*Estimate(value, low, high).within(0, reach))

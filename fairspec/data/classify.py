"""What the spec makes of one tally: whether it is kept, and which cell it belongs to."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple, TypeVar

from fairspec.catalog.events import YES, yes_or_no
from fairspec.catalog.expression import Amount
from fairspec.data.chances import FIT
from fairspec.data.plan import Measure, Plan, counted_decisions
from fairspec.data.summing import MASS, Powers, series_of
from fairspec.data.tally import Tally, day_of
from fairspec.data.values import DoubtfulValueError, values_of
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import exact
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    InGroups,
    Test,
    Top,
    Truth,
    UnfitValueError,
    columns_in,
    compare,
    group_of,
    holds,
    tests_in,
    values_named_by,
)
from fairspec.model.periods import period_of
from fairspec.model.spec import Spec
from fairspec.model.values import Value, value_of
from fairspec.model.variables import Attribute, Indicator, Score
from fairspec.table.estimated import ESTIMATED

T = TypeVar("T")


class Fault(NamedTuple):
    """One way in which a column can fail the spec. `wanted` says what its values should have been."""

    rule: str
    column: str
    wanted: str
    span: Span | None


class NonconformingError(Exception):
    def __init__(self, problem: Fault, text: str | None) -> None:
        self.problem, self.text = problem, text


class Amounts(NamedTuple):
    """What a tally adds to one measure. With no score, there is no `bin`."""

    bin: str | None
    sums: dict[Powers, Amount]
    score: Amount
    """The score of each row, unless the tally lists them."""


class Placed(NamedTuple):
    """A listed group goes by its name, and any other by its value."""

    groups: tuple[str | Value | None, ...]
    values: dict[str, str | None]
    """Of each outcome and decision. A continuous outcome is yes where it is known."""
    measured: list[Amounts]
    mass: Amount
    weight: Amount
    """The weight of each row, or the unit of those that the tally lists."""


class Classifier:
    """Each part of the spec is worked out once for each distinct value that it reads. `found` are all the people."""

    def __init__(self, spec: Spec, plan: Plan, found: Collection[Tally], needs_score: bool = False) -> None:
        self.spec, self.plan, self._needs_score = spec, plan, needs_score
        self.columns = values_of(plan, found, [spec.column_of(dimension) for dimension in plan.dimensions])
        self._stages: dict[Top, Callable[[Tally], bool | None]] = {}
        self._filters = [self._condition(each.condition, each.span) for each in spec.filters]
        self._indicators = {each.name: self._condition(each.condition, each.span) for each in spec.outcomes}
        self._indicators |= {each.name: self._required(each) for each in spec.decisions}
        self._groups = [self._dimension(dimension) for dimension in plan.dimensions]
        self._scores = {
            each.name: _memoised([each.column], partial(self._scored, each)) for each in (*spec.scores, *spec.ranks)
        }
        self._counted = counted_decisions(spec)

    def value(self, column: str, tally: Tally) -> Value | None:
        try:
            return self.columns[column].read(tally.texts[column])
        except DoubtfulValueError:
            problem = Fault("ambiguous-missing", column, "", self.plan.columns[column].span)
            raise NonconformingError(problem, tally.texts[column]) from None

    def lacks(self, column: str, tally: Tally) -> bool:
        text, values = tally.texts[column], self.columns[column]
        return text is None or (text not in values.present and text not in values.doubtful)

    def filtered(self, tally: Tally) -> list[bool | None]:
        """What each `where` says. Once one drops the rows, the others need not be able to read them."""
        for column, own, twin in tally.twins:
            if not self._agree(column, own, twin):
                problem = Fault("twin-columns", column, "", self.plan.columns[column].span)
                raise NonconformingError(problem, f"{own or ''}` against `{twin or ''}")
        results, failure = [], None
        for condition in self._filters:
            try:
                results.append(condition(tally))
            except NonconformingError as error:
                failure = failure or error
                results.append(None)
        if failure and False not in results:
            raise failure
        return results

    def place(self, tally: Tally) -> Placed:
        weight: Amount = self._weight(self.plan.weight, tally) if self.plan.weight else 1
        for decision in self._counted:
            self._check_count(decision, weight, tally)
        values: dict[str, str | None] = {}
        measured = []
        for measure, sums in zip(self.plan.measures, tally.sums, strict=True):
            score, score_bin = self._score(measure.score, tally)
            error: Amount = 1
            if measure.series != "score":
                score = self._series(measure, score if score_bin else None, tally)
            elif measure.truth:
                values[measure.truth.name], error = self._error(measure, score if score_bin else None, tally)
            score = 1 if measure.factors[1] in tally.summed else score
            if (weight, score, error) != (1, 1, 1):
                sums = {t: total * weight**t.weight * score**t.score * error**t.error for t, total in sums.items()}
            measured.append(Amounts(score_bin, sums, score))
        for name, indicator in self._indicators.items():
            values[name] = yes_or_no(indicator(tally))
        groups = tuple([group(tally) for group in self._groups])
        return Placed(groups, values, measured, measured[0].sums[MASS], weight * tally.weight_unit)

    def _score(self, score: Score | None, tally: Tally) -> tuple[Amount, str | None]:
        if score is None or (score.among and not self._indicators[score.among](tally)):
            return 1, None
        return self._scores[score.name](tally)

    def _series(self, measure: Measure, score: Amount | None, tally: Tally) -> Amount:
        number = score
        if measure.truth:
            value = self.value(measure.truth.column, tally)
            number = value.number if value else None
        return 0 if number is None else series_of(measure.series, Fraction(number))

    def _check_count(self, decision: Indicator, weight: Amount, tally: Tally) -> None:
        (column,), earlier = columns_in(decision.own), [each for each in decision.stages[:-1] if each.is_counted]
        value, limit = self.value(column, tally), columns_in(earlier[-1].own)[0] if earlier else self.plan.weight
        if value is None or limit is None:
            return
        number, most = value.number, self.value(limit, tally)
        # A rate would pass for a fraction of one person.
        if number is None or number < 0 or value.is_percentage or (number.denominator > 1 == weight.denominator):
            raise NonconformingError(Fault("unfit-value", column, "a number of people", decision.span), value.text)
        if most and most.number is not None and number > most.number:
            raise NonconformingError(Fault("too-many-selected", column, limit, decision.span), value.text)

    def takes_no_place(self, top: Top, tally: Tally) -> bool:
        """Whether the rows are outside its stage, or have nothing to be ranked by."""
        if top not in self._stages:
            self._stages[top] = self._condition(top.among, None) if top.among else lambda _: True
        return self.lacks(top.column, tally) or not _or_none(self._stages[top], tally)

    def place_roughly(self, tally: Tally) -> Placed:
        """For rows that are not judged, and so need not conform. What cannot be read is missing."""
        groups = tuple([_or_none(group, tally) for group in self._groups])
        values = {name: yes_or_no(_or_none(indicator, tally)) for name, indicator in self._indicators.items()}
        return Placed(groups, values, [], self.people(tally), 1)

    def people(self, tally: Tally) -> Amount:
        """A weight that cannot be read is 0."""
        if (column := self.plan.weight) is None:
            return tally.rows
        return tally.sums[0][MASS] * (_or_none(lambda each: self._weight(column, each), tally) or 0)

    def _agree(self, column: str, own: str | None, twin: str | None) -> bool:
        rule = self.plan.columns[column].missing
        first, second = (value_of(text or "") for text in (own, twin))
        if rule.is_missing(first, among_figures=True) and rule.is_missing(second, among_figures=True):
            return True
        return first == second

    def _error(self, measure: Measure, score: Amount | None, tally: Tally) -> tuple[str | None, Amount]:
        """Whether the continuous outcome is known, and the factor of the error that the query left out."""
        assert measure.truth and measure.score
        column = measure.truth.column
        value = self.value(column, tally)
        if value is None:
            return None, 0
        if value.number is not None:
            if score is None:
                return YES, 0
            if measure.factors[2] in tally.summed:
                return YES, 1
            if tally.extents.keys().isdisjoint((column, measure.score.column)):
                return YES, score - value.number
            column = measure.score.column if column in tally.extents else column
        problem = Fault("unfit-value", column, "a number", self.plan.columns[column].span)
        raise NonconformingError(problem, tally.texts[column])

    def _condition(self, condition: Condition, span: Span | None) -> Callable[[Tally], bool | None]:
        named = {id(test): values_named_by(test) for test in tests_in(condition)}

        def result(test: Test, tally: Tally) -> bool | None:
            if isinstance(test, ColumnPair):
                return self._compared(test, tally, span)
            value = self.value(test.column, tally)
            if isinstance(test, Top):
                if value and value.number is None:
                    raise _unfit(test.column, UnfitValueError(value, "a number"), tally, span)
                lists = [self.value(name, tally) for name in test.per]
                return tally.tops[test][0] if value and all(lists) else None
            if not isinstance(test, Truth):
                value = self.columns[test.column].as_spelt_in(named[id(test)], value)
            try:
                return test.test(value)
            except UnfitValueError as error:
                raise _unfit(test.column, error, tally, span) from None

        def outcome(tally: Tally) -> bool | None:
            return holds(condition, lambda test: result(test, tally))

        reads_more_than_texts = any(isinstance(test, ColumnPair | Top) for test in tests_in(condition))
        return outcome if reads_more_than_texts else _memoised(columns_in(condition), outcome)

    def _compared(self, test: ColumnPair, tally: Tally, span: Span | None) -> bool | None:
        sides = test.column, test.other
        left, right = (self.columns[side].as_spelt_in((), self.value(side, tally)) for side in sides)
        if left is None or right is None:
            return None
        are_numbers = left.number is not None and right.number is not None
        if sides in tally.pairs and (are_numbers or (left.date and right.date and test.symbol not in ("==", "!="))):
            left, right = map(value_of, tally.pairs[sides])
        try:
            return compare(left, test.symbol, right)
        except UnfitValueError as error:
            raise _unfit(test.other if error.value is right else test.column, error, tally, span) from None

    def _required(self, decision: Indicator) -> Callable[[Tally], bool]:
        condition = self._condition(decision.condition, decision.span)

        def decided(tally: Tally) -> bool:
            result = condition(tally)
            if result is None:
                column = next(
                    name for name in (*columns_in(decision.own), *decision.columns) if self.lacks(name, tally)
                )
                raise NonconformingError(Fault("missing-value", column, "decision", decision.span), tally.texts[column])
            return result

        return decided

    def _dimension(self, dimension: str) -> Callable[[Tally], str | Value | None]:
        attribute, column = self.spec.divider(dimension), self.spec.column_of(dimension)
        values = self.columns[column]
        if attribute and attribute.probabilities:
            return partial(self._estimated, attribute)
        if attribute and attribute.period:
            return partial(self._period, attribute, cache(partial(period_of, period=attribute.period)))
        if attribute and attribute.groups:
            named = dict.fromkeys(values_named_by(InGroups(column, attribute.groups, ())))
            tests = {id(each): self._condition(each, attribute.span) for each in attribute.conditions}
            group = partial(self._group, attribute, named, tests)
            return group if tests else _memoised([column], group)
        # Every yes takes the spec's spelling, or else the commonest.
        texts = sorted(values.present, key=lambda text: (-values.held[text], text)) if values.is_yes_or_no else []
        spellings = map(value_of, (*reversed(texts), *self.spec.named_values.get(dimension, ())))
        chosen = list({value.truth: value for value in spellings}.values()) if values.is_yes_or_no else []
        return _memoised([column], lambda tally: values.as_spelt_in(chosen, self.value(column, tally)))

    def _estimated(self, attribute: Attribute, tally: Tally) -> str | None:
        """Someone with no probabilities at all is in no group."""
        assert tally.chances is not None
        values = {column: self.value(column, tally) for column in attribute.probabilities}
        if not any(values.values()):
            return None
        for column, value in values.items():
            if value is None or value.number is None:
                raise NonconformingError(
                    Fault("unfit-value", column, "a probability", attribute.span), tally.texts[column]
                )
            ends = tally.extents.get(column, [value.number])
            if outside := [end for end in ends if not 0 <= end <= 1]:
                raise NonconformingError(
                    Fault("unfit-value", column, "a probability in 0..1", attribute.span), f"{float(outside[0]):g}"
                )
        if tally.chances["fitness"] != FIT:
            raise NonconformingError(
                Fault("unfit-probabilities", attribute.column, attribute.name, attribute.span), None
            )
        return ESTIMATED

    def _period(self, stratum: Attribute, period_of_day: Callable[[str], str], tally: Tally) -> str | None:
        """The query keeps periods apart, so any of the rows' days will do."""
        column = stratum.column
        if (value := self.value(column, tally)) is None:
            return None
        try:
            return period_of_day(
                day_of(tally.extents[column][1]) if value.date and column in tally.extents else value.date or ""
            )
        except ValueError:
            raise _unfit(column, UnfitValueError(value, "an ISO date"), tally, stratum.span) from None

    def _group(
        self,
        attribute: Attribute,
        named: Collection[Value],
        tests: Mapping[int, Callable[[Tally], bool | None]],
        tally: Tally,
    ) -> str | None:
        column = attribute.column
        value = self.columns[column].as_spelt_in(named, self.value(column, tally))
        try:
            name = group_of(attribute.groups, value, lambda condition: tests[id(condition)](tally))
        except UnfitValueError as error:
            raise _unfit(column, error, tally, attribute.span) from None
        if name is None and value is not None and None not in [test(tally) for test in tests.values()]:
            raise NonconformingError(
                Fault("undeclared-group", column, attribute.name, attribute.span), tally.texts[column]
            )
        return name

    def _weight(self, column: str, tally: Tally) -> Amount:
        """The factor that the query left out."""
        span, value = self.spec.weight.span if self.spec.weight else None, self.value(column, tally)
        if value is None:
            raise NonconformingError(Fault("missing-value", column, "weight", span), tally.texts[column])
        if value.number is None or value.number < 0:
            raise NonconformingError(Fault("unfit-value", column, "a weight of 0 or more", span), value.text)
        return 1 if "weight" in tally.summed else value.number

    def _scored(self, score: Score, tally: Tally) -> tuple[Fraction, str | None]:
        column = score.column
        value = self.columns[column].as_spelt_in(score.levels, self.value(column, tally))
        if value is None:
            if self._needs_score and not score.is_rank:
                raise NonconformingError(Fault("missing-value", column, "score", score.span), tally.texts[column])
            return Fraction(0), None
        number = value.number
        if score.levels:
            number = Fraction(score.levels.index(value) + 1) if value in score.levels else None
        if number is None:
            problem = Fault("unfit-value", column, "a rating" if score.levels else "a number", score.span)
            raise NonconformingError(problem, value.text)
        if score.is_rank and number < 1:
            raise NonconformingError(Fault("unfit-value", column, "a rank of 1 or more", score.span), value.text)
        for each in score.bins:
            if number in each:
                return number, each.name
        extent = "..".join(map(exact, score.extent or ()))
        raise NonconformingError(Fault("score-out-of-range", column, extent, score.span), value.text)


def _unfit(column: str, error: UnfitValueError, tally: Tally, span: Span | None) -> NonconformingError:
    return NonconformingError(Fault("unfit-value", column, error.wanted, span), tally.texts[column])


def _or_none(read: Callable[[Tally], T], tally: Tally) -> T | None:
    try:
        return read(tally)
    except NonconformingError:
        return None


def _memoised(columns: Iterable[str], function: Callable[[Tally], T]) -> Callable[[Tally], T]:
    known: dict[object, T] = {}
    key_of = itemgetter(*columns)

    def remembered(tally: Tally) -> T:
        key = key_of(tally.texts)
        if key not in known:
            known[key] = function(tally)
        return known[key]

    return remembered


def split_by_counts(tally: Tally, spec: Spec, plan: Plan) -> list[Tally]:
    """A row of counts as parts, in each of which everyone has the same decisions.

    Those with a yes come first in every column, so a stage lies inside the one before it. Counts that cannot be right
    are left as they are, to be refused.
    """
    columns = [columns_in(each.own)[0] for each in counted_decisions(spec)]
    if not (columns and plan.weight):
        return [tally]
    numbers = {name: _count_in(name, tally, plan) for name in (*columns, plan.weight)}
    people, counts = numbers[plan.weight], {name: number for name in columns if (number := numbers[name]) is not None}
    if not people or not all(0 <= count <= people for count in counts.values()):
        return [tally]
    if people.denominator == 1 and any(count.denominator > 1 for count in counts.values()):
        return [tally]
    parts = []
    for start, end in pairwise(sorted({Fraction(0), *counts.values(), people})):
        size = exact(end - start)
        texts = {name: size if end <= count else "0" for name, count in counts.items()} | {plan.weight: size}
        parts.append(tally._replace(texts=tally.texts | texts))
    return parts


def _count_in(column: str, tally: Tally, plan: Plan) -> Fraction | None:
    value = value_of(tally.texts[column] or "")
    return None if value.is_percentage or value in plan.columns[column].missing.codes else value.number

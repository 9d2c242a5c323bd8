"""What the spec makes of one tally: whether it is kept, and which cell it belongs to."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from operator import itemgetter
from typing import NamedTuple, TypeVar

from fairspec.data.plan import Plan
from fairspec.data.tally import Tally
from fairspec.data.terms import MASS, Term
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import exact
from fairspec.model.conditions import (
    ColumnPair,
    Condition,
    Test,
    UnfitValueError,
    compare,
    group_of,
    holds,
    tests_in,
)
from fairspec.model.spec import Attribute, Label, Score, Spec
from fairspec.model.values import Value, value_of
from fairspec.table.table import Amount

T = TypeVar("T")
Texts = dict[str, str | None]


class Problem(NamedTuple):
    """One way in which a column can fail the spec. `wanted` says what its values should have been."""

    rule: str
    column: str
    wanted: str
    span: Span | None


class NonconformingError(Exception):
    def __init__(self, problem: Problem, text: str | None) -> None:
        self.problem, self.text = problem, text


class Placed(NamedTuple):
    """A listed group goes by its name, and any other by its value."""

    groups: tuple[str | Value | None, ...]
    outcome: bool | None
    decision: bool | None
    bin: str | None
    sums: dict[Term, Amount]
    weight: Amount
    """The weight of each row, or the unit of those that the tally lists."""
    score: Amount
    """The score of each row, unless the tally lists them."""

    @property
    def mass(self) -> Amount:
        return self.sums[MASS]


class Meaning:
    """Each part of the spec is worked out once for each distinct value that it reads."""

    def __init__(self, spec: Spec, plan: Plan) -> None:
        self.spec, self.plan = spec, plan
        self._filters = [self._condition(each.condition, each.span) for each in spec.filters]
        self._outcome = self._condition(spec.outcome.condition, spec.outcome.span) if spec.outcome else None
        self._decision = self._required(spec.decision) if spec.decision else None
        self._groups = [self._dimension(dimension) for dimension in plan.dimensions]
        score = spec.score
        self._score = _memoised([score.column], lambda texts: self._scored(score, texts)) if score else None

    def value(self, column: str, text: str | None) -> Value | None:
        value = None if text is None else value_of(text)
        return None if value in self.plan.columns[column].missing else value

    def keeps(self, tally: Tally) -> bool | None:
        """`None` where a `where` cannot tell, for lack of a value."""
        for column, own, twin in tally.twins:
            if self.value(column, own) != self.value(column, twin):
                problem = Problem("twin-columns", column, "", self.plan.columns[column].span)
                raise NonconformingError(problem, f"{own or ''}` against `{twin or ''}")
        kept: bool | None = True
        for condition in self._filters:
            result = condition(tally.texts)
            if result is False:
                return False
            kept = kept and result
        return kept

    def place(self, tally: Tally) -> Placed:
        texts, sums, score_bin = tally.texts, tally.sums, None
        weight: Amount = 1
        score: Amount = 1
        error: Amount = 1
        if self.plan.weight:
            weight = self._weight(self.plan.weight, texts)
        if self._score:
            score, score_bin = self._score(texts)
        outcome = self._outcome(texts) if self._outcome else None
        if self.plan.truth:
            outcome, error = self._error(self.plan.truth, score, tally)
        weight, score = 1 if "weight" in tally.summed else weight, 1 if "score" in tally.summed else score
        if (weight, score, error) != (1, 1, 1):
            sums = {t: total * weight**t.weight * score**t.score * error**t.error for t, total in sums.items()}
        decision = self._decision(texts) if self._decision else None
        groups = tuple([group(texts) for group in self._groups])
        return Placed(groups, outcome, decision, score_bin, sums, weight * tally.weight_unit, score)

    def _error(self, column: str, score: Amount, tally: Tally) -> tuple[bool | None, Amount]:
        """Whether the continuous outcome is known, and the factor of the error that the query left out."""
        value = self.value(column, tally.texts[column])
        if value is None:
            return None, 0
        if value.number is not None and "error" in tally.summed:
            return True, 1
        if value.number is not None and {column, self.plan.score} <= tally.unsummed:
            return True, score - value.number
        if value.number is not None and column not in tally.unsummed:
            column = self.plan.score or column
        problem = Problem("unfit-value", column, "a number", self.plan.columns[column].span)
        raise NonconformingError(problem, tally.texts[column])

    def _condition(self, condition: Condition, span: Span) -> Callable[[Texts], bool | None]:
        def result(test: Test, texts: Texts) -> bool | None:
            value = self.value(test.column, texts[test.column])
            other = self.value(test.other, texts[test.other]) if isinstance(test, ColumnPair) else None
            try:
                if isinstance(test, ColumnPair):
                    return None if value is None or other is None else compare(value, test.symbol, other)
                return test.test(value)
            except UnfitValueError as error:
                column = test.other if isinstance(test, ColumnPair) and error.value is other else test.column
                raise NonconformingError(Problem("unfit-value", column, error.wanted, span), error.value.text) from None

        return _memoised(columns_in(condition), lambda texts: holds(condition, lambda test: result(test, texts)))

    def _required(self, decision: Label) -> Callable[[Texts], bool]:
        condition = self._condition(decision.condition, decision.span)

        def decided(texts: Texts) -> bool:
            result = condition(texts)
            if result is None:
                column = next(name for name in columns_in(decision.condition) if not self.value(name, texts[name]))
                raise NonconformingError(Problem("missing-value", column, "decision", decision.span), None)
            return result

        return decided

    def _dimension(self, dimension: str) -> Callable[[Texts], str | Value | None]:
        attribute, column = self.spec.attribute(dimension), self.spec.column_of(dimension)
        if attribute and attribute.groups:
            return _memoised([column], lambda texts: self._group(attribute, self.value(column, texts[column])))
        return _memoised([column], lambda texts: self.value(column, texts[column]))

    def _group(self, attribute: Attribute, value: Value | None) -> str | None:
        try:
            name = group_of(attribute.groups, value)
        except UnfitValueError as error:
            problem = Problem("unfit-value", attribute.column, error.wanted, attribute.span)
            raise NonconformingError(problem, error.value.text) from None
        if name is None and value is not None:
            raise NonconformingError(Problem("undeclared-group", attribute.column, "", attribute.span), value.text)
        return name

    def _present(self, column: str, role: str, texts: Texts, span: Span | None) -> Value:
        value = self.value(column, texts[column])
        if value is None:
            raise NonconformingError(Problem("missing-value", column, role, span), None)
        return value

    def _weight(self, column: str, texts: Texts) -> Fraction:
        span = self.spec.weight.span if self.spec.weight else None
        value = self._present(column, "weight", texts, span)
        if value.number is None or value.number < 0:
            raise NonconformingError(Problem("unfit-value", column, "a weight of 0 or more", span), value.text)
        return value.number

    def _scored(self, score: Score, texts: Texts) -> tuple[Fraction, str]:
        value = self._present(score.column, "score", texts, score.span)
        number = value.number
        if score.levels:
            number = Fraction(score.levels.index(value) + 1) if value in score.levels else None
        if number is None:
            problem = Problem("unfit-value", score.column, "a rating" if score.levels else "a number", score.span)
            raise NonconformingError(problem, value.text)
        for each in self.spec.bins:
            if number in each:
                return number, each.name
        extent = "..".join(map(exact, score.extent or ()))
        raise NonconformingError(Problem("score-out-of-range", score.column, extent, score.span), value.text)


def columns_in(condition: Condition) -> list[str]:
    pairs = (
        (test.column, test.other) if isinstance(test, ColumnPair) else (test.column,) for test in tests_in(condition)
    )
    return list(dict.fromkeys(column for pair in pairs for column in pair))


def _memoised(columns: Iterable[str], function: Callable[[Texts], T]) -> Callable[[Texts], T]:
    known: dict[object, T] = {}
    key_of = itemgetter(*columns)

    def remembered(texts: Texts) -> T:
        key = key_of(texts)
        if key not in known:
            known[key] = function(texts)
        return known[key]

    return remembered

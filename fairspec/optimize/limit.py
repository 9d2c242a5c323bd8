"""The best that any predictor could do at the declared beliefs, by bisection on exact answers."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import floor
from typing import NamedTuple

from fairspec.catalog.events import EVERYONE
from fairspec.catalog.expression import Expression, Number
from fairspec.checker.beliefs import reconciled
from fairspec.checker.premises import premises_of, questions_on
from fairspec.checker.questions import Questions, UnsettledError, why_data_only
from fairspec.checker.verdict import refuse_contradictory_beliefs
from fairspec.checker.witness import replay
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.demands import InEach

_STEP = Fraction(1, 2000)
_WORK = 250
_MOST_PROBES = 60


class Limit(NamedTuple):
    value: Fraction | None
    """A predictor reaches it. `None` if none was found that meets the requirements."""
    is_proved: bool
    """No predictor does better by more than 0.0005 (of the value, if that is above 1), or there is none at all."""


def best_possible(
    spec: Spec, subject: Subject, trials: Sequence[Sequence[Requirement]], objective: Expression, timeout: float
) -> list[Limit]:
    """A limit for each list of requirements. Counts in `objective` are shares of everyone.

    Raises `SpecError` if the beliefs contradict each other.
    """
    budget, premises = Budget(timeout), premises_of(spec)
    if premises.broken or premises.undecided:
        return [Limit(None, bool(premises.broken)) for _ in trials]
    most_work = budget.limit
    try:
        questions, _ = reconciled(questions_on(premises, budget))
        refuse_contradictory_beliefs(questions)
    except (OutOfTimeError, UnsettledError):
        return [Limit(None, False) for _ in trials]
    limits: list[Limit] = []
    for place, trial in enumerate(trials):
        budget.limit = budget.spent + (most_work - budget.spent) / min(4, len(trials) - place)
        climb = _Climb(questions, subject, [each for each in trial if not why_data_only(each)], objective)
        with suppress(OutOfTimeError):
            climb.run([limit.value for limit in limits[-2:] if limit.value is not None])
        limits.append(Limit(climb.best, climb.is_proved))
    return limits


class _Climb:
    def __init__(
        self, questions: Questions, subject: Subject, requirements: list[Requirement], objective: Expression
    ) -> None:
        self._questions, self._requirements, self._objective = questions, requirements, objective
        self._subject = subject
        self.best: Fraction | None = None
        self.is_proved = False

    def run(self, earlier: list[Fraction]) -> None:
        """Start where the earlier limits point, and stride out until a target is missed; then halve."""
        status = self._reach(Bound(self._objective, "==", self._objective), work=_WORK * 20)
        if self.best is None:
            self.is_proved = status == "unsat"
            return
        stride = _STEP * (2 if len(earlier) == 2 else 64)
        target = max(self.best + stride, 2 * earlier[-1] - earlier[0] if earlier else self.best)
        missed: Fraction | None = None
        for _ in range(_MOST_PROBES):
            step = _STEP * max(1, floor(abs(self.best)))
            if missed is not None and missed - self.best <= step:
                self.is_proved = status == "unsat"
                return
            target = max(floor(target / step), floor(self.best / step) + 1) * step
            answer = self._reach(Bound(self._objective, ">=", Number(target)), _WORK)
            if answer == "sat":
                target = self.best + stride
            else:
                missed, status, target = target, answer, target - stride
            stride *= 2
            if missed is not None and not self.best < target < missed:
                target = (self.best + missed) / 2

    def _reach(self, bound: Bound, work: float) -> str:
        answer = self._questions.ask(self._requirements, "any", [InEach(self._subject, bound, (EVERYONE,))], work)
        if answer.witness:
            replay(answer.witness, self._questions, self._requirements, "any")
            self.best = answer.witness.table(self._subject).value(self._objective, EVERYONE)
        return answer.status

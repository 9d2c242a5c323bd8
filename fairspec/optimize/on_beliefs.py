"""The frontier without data: the best that any predictor could do at the beliefs, by bisection on exact answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import floor, prod
from typing import NamedTuple

from fairspec.catalog.events import EVERYONE
from fairspec.catalog.expression import Expression, Number, degree, needs_data
from fairspec.checker.beliefs import reconciled
from fairspec.checker.explain.repairs import with_tolerance
from fairspec.checker.premises import premises_of, questions_on
from fairspec.checker.questions import Questions, UnsettledError, why_data_only
from fairspec.checker.verdict import refuse_contradictory_beliefs
from fairspec.checker.witness import replay
from fairspec.diagnostics import SpecError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject
from fairspec.optimize.question import Question, steps_to
from fairspec.optimize.report import Point, Statement, TradeoffReport
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.demands import InEach

_PROBES = [Fraction(1, parts) for parts in (20, 10, 5, 2, 1)]

_STEP = Fraction(1, 2000)
_WORK = 250
_MOST_PROBES = 60


def frontier_on_beliefs(question: Question, timeout: float) -> TradeoffReport:
    spec, premises = question.spec, premises_of(question.spec)
    power = degree(question.objective)
    if needs_data(question.objective) or power is None:
        message = f"`{question.maximize}` depends on individual scores or on the number of people"
        raise SpecError(diagnose("misuse", message, path=spec.path, help="give a dataset too, or maximize a rate"))
    skipped = [Statement(**dict(each)) for each in premises.skipped]
    kept = [*premises.requirements, *(each for each, _ in premises.broken)]
    varied, held = question.split(kept, skipped)

    def limits(tolerances: Sequence[Fraction], seconds: float) -> list[Limit]:
        trials = [[with_tolerance(e, at) if question.varies(e) else e for e in kept] for at in tolerances]
        return best_possible(spec, question.subject, trials, question.objective, seconds)

    tolerances = question.at
    if not tolerances:
        reached = [limit.value for limit in limits(_PROBES, timeout / 4)]
        best = max((value for value in reached if value is not None), default=None)
        are_slack = (best is not None and value is not None and best - value <= 0.001 for value in reached)
        slack = next((probe for probe, is_slack in zip(_PROBES, are_slack, strict=True) if is_slack), 1)
        tolerances, timeout = steps_to(float(slack)), timeout * 3 / 4
    points: list[Point] = []
    best = None
    for tolerance, limit in zip(tolerances, limits(tolerances, timeout), strict=True):
        # A predictor that meets one tolerance meets every wider one.
        best = max((value for value in (best, limit.value) if value is not None), default=None)
        objective = None if best is None else float(best)
        points.append(Point(tolerance=float(tolerance), objective=objective, proved=limit.is_proved))
    notes = ["This is the limit for any predictor that fits the beliefs; a real model may fall far short of it."]
    notes += _open_figures(spec, question.subject, kept)
    notes += [f"The causal graph breaks `{each.text}`, whatever the tolerance." for each, _ in premises.broken]
    notes += [f"Undecided: {each.message}." for each in premises.undecided]
    if power:
        notes.append("Without data, counts are shares of everyone.")
    return TradeoffReport(
        spec=spec.path,
        title=spec.title,
        data=None,
        basis="beliefs",
        maximize=question.maximize,
        frontier=tuple(points),
        notes=tuple(notes),
        varied=varied,
        held=held,
        skipped=tuple(skipped),
    )


def _open_figures(spec: Spec, subject: Subject, requirements: Sequence[Requirement]) -> Iterator[str]:
    groupings = dict.fromkeys(across + each.given for each in requirements for across in each.across if across)
    for kind in ("base_rates", "shares") if subject.outcome else ("shares",):
        fixed = [
            set(table.dimensions)
            for table in spec.tables
            if table.kind == kind
            and all(entry.low == entry.high for entry in table.entries)
            and (kind == "shares" or len(table.entries) == prod(len(spec.named_values[d]) for d in table.dimensions))
        ]
        if lacking := [" * ".join(each) for each in groupings if not any(set(each) <= known for known in fixed)]:
            yield (
                f"The spec does not fix the {kind.replace('_', ' ')} of {code_listing(lacking)}. "
                "Each point takes those that suit it best, so the limit is optimistic."
            )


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

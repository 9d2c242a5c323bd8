"""Changes that would mend a spec. The solver confirms each one on the whole spec before it is offered."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from fairspec.catalog.criteria import CRITERIA
from fairspec.checker.describing import line_words
from fairspec.checker.questions import Questions, UnsettledError, first_true
from fairspec.diagnostics import Fix
from fairspec.diagnostics.wording import exact, listing
from fairspec.language.criteria import is_rate
from fairspec.model.claims import Parity
from fairspec.model.spec import Requirement

_STEPS = 1000
_WORK = 300


class Repair(NamedTuple):
    help: str
    fixes: tuple[Fix, ...] = ()


def has_tolerance(requirement: Requirement) -> bool:
    criterion = CRITERIA.get(requirement.criterion or "")
    return criterion is not None and criterion.kind in ("parity", "ceiling") and criterion.ratio is None


def with_tolerance(requirement: Requirement, tolerance: Fraction) -> Requirement:
    """For a ratio, a tolerance of 0.1 is a ratio of 0.9."""
    return replace(requirement, claims=tuple(claim.with_tolerance(tolerance) for claim in requirement.group_claims))


def tolerance_of(requirement: Requirement) -> Fraction:
    return requirement.group_claims[0].tolerance


def least_tolerance(
    questions: Questions, requirements: Sequence[Requirement], suspects: Sequence[Requirement]
) -> Repair | None:
    """The least common tolerance that admits a plausible predictor: on the suspects if that will do, else on all."""
    lines = {each.span for each in suspects}
    suspects = [each for each in requirements if each.span in lines]
    choices = ([each for each in some if has_tolerance(each)] for some in (suspects, requirements))
    for loosened in {len(choice): choice for choice in choices if choice}.values():
        if found := _Bisection(questions, requirements, loosened).run():
            tolerance, is_least = found
            changed = [each for each in loosened if tolerance_of(each) < tolerance]
            fixes = tuple({each.span: _tolerance_fix(each, tolerance) for each in changed}.values())
            clauses = listing(dict.fromkeys(f"`{fix.replacement.strip()}`" for fix in fixes), "or")
            least = "the least that admits" if is_least else "which admits"
            return Repair(
                f"allow {clauses} on {line_words(changed, questions.spec.path)}, {least} a plausible predictor", fixes
            )
    return None


class _Bisection:
    """Tolerances are counted in steps."""

    def __init__(self, questions: Questions, requirements: Sequence[Requirement], loosened: list[Requirement]) -> None:
        self._questions, self._requirements, self._loosened = questions, requirements, loosened
        self._step = _widest(loosened) / _STEPS
        self._trial = cache(self._with_tolerance)

    def _with_tolerance(self, steps: int) -> list[Requirement]:
        tolerance = self._step * steps
        return [
            with_tolerance(each, tolerance) if each in self._loosened and tolerance_of(each) < tolerance else each
            for each in self._requirements
        ]

    def _is_found(self, steps: int, roughly: bool = False) -> bool:
        return bool(self._questions.ask(self._trial(steps), "plausible", aim="find", roughly=roughly).witness)

    def run(self) -> tuple[Fraction, bool] | None:
        """Search among two groups, then stride upwards among all, and then try to refute the step below."""
        short, most = int(min(map(tolerance_of, self._loosened)) / self._step), _STEPS - 1
        if short >= most or not self._is_found(most, roughly=True):
            return None
        enough = first_true(partial(self._is_found, roughly=True), short, most)
        budget, low, stride = self._questions.budget, enough - 1, 2
        end = budget.spent + _WORK
        while not self._is_found(enough):
            if enough == most:
                return None
            low, enough, stride = enough, min(enough + stride, most), stride * 4
        while enough - low > 1 and budget.spent < end:
            middle = (low + enough) // 2
            low, enough = (low, middle) if self._is_found(middle) else (middle, enough)
        while (
            below := self._questions.ask(self._trial(enough - 1), "plausible", work=_WORK / 2, aim="refute")
        ).witness:
            enough = first_true(self._is_found, short, enough - 1)
            if enough <= short + 1 or budget.spent > end:
                return self._step * enough, False
        return self._step * enough, below.status == "unsat"


def _widest(loosened: list[Requirement]) -> Fraction:
    """A power of ten that no gap is likely to need more than."""
    gaps = [claim for each in loosened for claim in each.claims if isinstance(claim, Parity)]
    are_rates = any(c.ratio or is_rate(c.metric) for c in gaps)
    extents = [each.subject.score.extent for each in loosened if each.subject.score and each.subject.score.extent]
    width = max((high - low for low, high in extents), default=Fraction(1))
    return Fraction(10 ** len(str(int(width))) if gaps and not are_rates and width > 1 else 1)


def _tolerance_fix(requirement: Requirement, tolerance: Fraction) -> Fix:
    claim = requirement.claims[0]
    is_ratio = isinstance(claim, Parity) and claim.ratio is not None
    clause = f"ratio {exact(1 - tolerance)}" if is_ratio else f"within {exact(tolerance)}"
    if requirement.tolerance_span:
        return Fix(f"allow `{clause}`", requirement.tolerance_span, clause, safe=False)
    span = requirement.span
    return Fix(f"allow `{clause}`", replace(span, line=span.end_line, column=span.end_column), f" {clause}", safe=False)


def lines_to_drop(
    questions: Questions, requirements: Sequence[Requirement], conflict: Sequence[Requirement]
) -> Repair | None:
    conflict = list({each.span: each for each in conflict}.values())
    enough = list(_droppable(questions, requirements, conflict))
    if enough:
        words = "either line" if len(enough) == len(conflict) == 2 else line_words(enough, questions.spec.path, "or")
        return Repair(f"drop {'any one of these lines' if len(enough) == len(conflict) > 2 else words}")
    kept: list[Requirement] = []
    for span in dict.fromkeys(each.span for each in requirements):
        line = [each for each in requirements if each.span == span]
        if questions.admits([*kept, *line], "useful"):
            kept += line
    dropped = [each for each in requirements if not any(each is other for other in kept)]
    if not kept:
        return None
    return Repair(f"there is more than one conflict: dropping {line_words(dropped, questions.spec.path)} ends them all")


def _droppable(
    questions: Questions, requirements: Sequence[Requirement], conflict: Sequence[Requirement]
) -> Iterator[Requirement]:
    for suspect in conflict:
        try:
            if questions.admits([each for each in requirements if each.span != suspect.span], "useful"):
                yield suspect
        except UnsettledError:
            continue

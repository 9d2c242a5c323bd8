"""How far a figure can be pushed. Quick tries at a solution find the place, and one refutation confirms it."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from fairspec.catalog.events import EVERYONE, Scope, dimensions_of
from fairspec.catalog.expression import Number, scopes_read
from fairspec.catalog.metrics import METRICS
from fairspec.checker.questions import PATIENCE, Questions, UnsettledError, first_true
from fairspec.checker.tiers import SELECTION_RATE
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement
from fairspec.model.variables import Subject
from fairspec.solve.demands import Alike, Breach, InEach
from fairspec.solve.population import is_exact
from fairspec.solve.search import Aim

_ERROR_RATE = METRICS["error_rate"].named
_MOST_COMPARED = 6
_WORK = 60


def gap_beyond(questions: Questions, subject: Subject, groups: Sequence[Scope], limit: Fraction) -> Breach:
    """Two groups' selection rates differ by more than `limit`.

    Those with the lowest and highest base rates stand for all, unless there are few and the spec singles some out.
    """
    claims = [claim for each in questions.spec.requirements for claim in each.group_claims]
    singles_out = any(getattr(c, "versus_reference", False) or scopes_read(c.expression, ()) != [()] for c in claims)
    some = groups if singles_out and len(groups) <= _MOST_COMPARED else questions.population.extremes(tuple(groups))
    return Breach((Alike(subject, Parity(SELECTION_RATE, limit), tuple(some)),))


def widest_gap(
    questions: Questions, subject: Subject, requirements: Sequence[Requirement], groups: Sequence[Scope]
) -> Fraction | None:
    """A whole number of points that the gap cannot pass, if a few groups quickly show one."""
    breach = cache(lambda points: gap_beyond(questions, subject, groups, Fraction(points, 100)))

    def status(points: int, aim: Aim) -> str:
        work = _WORK if points else PATIENCE  # No gap at all is a finding, and not only a figure.
        return questions.ask(requirements, "any", [breach(points)], work, aim, roughly=True).status

    widest = 100 if status(99, "find") == "sat" else first_true(lambda at: status(at, "find") != "sat", -1, 99)
    for points in (min(widest + more, 100) for more in (0, 1, 4)):
        if points == 100 or (answer := status(points, "refute")) == "unsat":
            return Fraction(points, 100)
        if answer == "unknown":
            break
    return None


def least_error(questions: Questions, requirement: Requirement, groups: Sequence[Scope]) -> tuple[Fraction, bool]:
    """The error rate that a requirement forces, rounded up, and whether that is overall or in the worst group."""
    shares = [questions.population.share(group) for group in groups]
    is_few = len(groups) <= _MOST_COMPARED and len(set(map(dimensions_of, groups))) == 1
    is_overall = is_few and all(map(is_exact, shares))

    def status(thousandths: int) -> str:
        limit = Bound(_ERROR_RATE, "<=", Number(Fraction(thousandths, 1000)))
        within = InEach(requirement.subject, limit, (EVERYONE,) if is_overall else tuple(groups))
        return questions.ask([requirement], "any", [within], roughly=not is_overall).status

    if (at_none := status(0)) == "unknown":
        raise UnsettledError
    if at_none == "sat":
        return Fraction(0), is_overall
    return Fraction(first_true(lambda at: status(at) != "unsat", 0, 1000), 1000), is_overall

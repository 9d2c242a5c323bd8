"""The verdict itself, before any explanation."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fairspec.catalog.events import dimensions_of
from fairspec.checker.beliefs import beliefs_behind, contradiction, reconciled
from fairspec.checker.premises import Premises, questions_on
from fairspec.checker.questions import Questions, Tier, UnsettledError, is_sat
from fairspec.checker.report import Proof
from fairspec.diagnostics import Diagnostic, SpecError, diagnose
from fairspec.model.spec import Requirement
from fairspec.model.values import grouping_words
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.population import is_exact
from fairspec.solve.session import Answer
from fairspec.solve.witness import Witness

_TURNS: dict[Tier, int] = {"useful": 300, "any": 100}


class Findings(NamedTuple):
    """What a check has found so far. Each stage takes these, and hands them on with its own added."""

    premises: Premises
    questions: Questions
    verdict: Literal["satisfiable", "degenerate", "unsatisfiable", "unknown"] = "unknown"
    """The solver's, which the graph may still overrule."""
    witness: Witness | None = None
    is_plausible: bool = False
    conflict: tuple[Requirement, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    unfinished: tuple[str, ...] = ()
    proofs: tuple[Proof, ...] = ()

    @property
    def has_conflict(self) -> bool:
        return self.verdict in ("degenerate", "unsatisfiable")

    @property
    def is_satisfiable(self) -> bool:
        """By the solver and by the graph."""
        return self.verdict == "satisfiable" and not (self.premises.broken or self.premises.undecided)

    @property
    def tier(self) -> Tier:
        """That of the question whose answer settled the verdict."""
        return "any" if self.verdict == "unsatisfiable" else "useful"

    def adding(self, diagnostics: Iterable[Diagnostic], unfinished: Iterable[str] = ()) -> "Findings":
        return self._replace(diagnostics=(*self.diagnostics, *diagnostics), unfinished=(*self.unfinished, *unfinished))


def decided(premises: Premises, timeout: float) -> Findings:
    """Raises `SpecError` if the beliefs contradict each other."""
    found = Findings(premises, questions_on(premises, Budget(timeout)))
    found.questions.refuse_too_many_figures([*premises.assumptions, *premises.requirements])
    try:
        questions, notes = reconciled(found.questions)
        found = found._replace(questions=questions).adding(notes)
        return _with_verdict(found)
    except (OutOfTimeError, UnsettledError):
        return found.adding([_undecided(found.questions, premises.requirements, timeout)])


def _with_verdict(found: Findings) -> Findings:
    questions, requirements = found.questions, found.premises.requirements
    if witness := questions.ask(requirements, "plausible", aim="find").witness:
        return found._replace(verdict="satisfiable", witness=witness, is_plausible=True)
    answers = dict.fromkeys(_TURNS, Answer("unknown"))
    # Either question may be far harder than the other, and not needed, so they take turns.
    before = -math.inf
    while answers["any"].status != "unsat":
        if questions.budget.spent < before + 1:
            raise UnsettledError
        before = questions.budget.spent
        for tier, work in _TURNS.items():
            if answers[tier].status == "unknown":
                answers[tier] = questions.ask(requirements, tier, work=work)
            if answers["useful"].witness:
                return found._replace(verdict="satisfiable", witness=answers["useful"].witness)
            if answers["useful"].status == "unsat" and answers["any"].witness:
                return found._replace(verdict="degenerate", witness=answers["any"].witness)
    refuse_contradictory_beliefs(questions)
    return found._replace(verdict="unsatisfiable")


def _undecided(questions: Questions, requirements: Sequence[Requirement], timeout: float) -> Diagnostic:
    """Its advice names only figures that the spec does leave open."""
    population, advice = questions.population, [f"raise `--timeout` above {timeout:g}, which allows more work"]
    groupings = sorted(
        {dimensions_of(group) for group in questions.groups(requirements) if group}, key=lambda g: (-len(g), g)
    )
    tables = [("base_rates", each.name) for each in questions.spec.outcomes]
    for keyword, outcome in [*tables, ("shares", None)] if len(groupings) > 1 else tables:
        for grouping in groupings:
            if not all(is_exact(population.figure(scope, outcome)) for scope in population.scopes(grouping)):
                advice.append(f"or narrow the search with exact `{keyword} {grouping_words(grouping)} {{ ... }}`")
                break
    advice.append("or move a tolerance: a spec that barely holds, or barely fails, takes longest")
    return diagnose("undecided", "the spec was not decided", path=questions.spec.path, help=advice)


def refuse_contradictory_beliefs(questions: Questions) -> None:
    if not is_sat(questions.ask((), "any", work=math.inf)):
        needed = beliefs_behind(questions, lambda other: other.ask((), "any").status == "unsat")
        failure = contradiction(needed, "" if needed else "the spec's conditions leave no row that could be kept")
        raise SpecError(failure.model_copy(update={"path": failure.path or questions.spec.path}))

"""The verdict itself, before any explanation."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fairspec.catalog.events import dimensions_of
from fairspec.checker.beliefs import beliefs_behind, contradiction
from fairspec.checker.questions import Questions, Tier, UnsettledError, is_sat
from fairspec.diagnostics import Diagnostic, SpecError, diagnose
from fairspec.model.spec import Requirement
from fairspec.model.values import grouping_words
from fairspec.solve.population import is_exact
from fairspec.solve.session import Answer
from fairspec.solve.witness import Witness

_TURNS: dict[Tier, int] = {"useful": 300, "any": 100}


class Decision(NamedTuple):
    verdict: Literal["satisfiable", "degenerate", "unsatisfiable"]
    witness: Witness | None = None
    is_plausible: bool = False


def decide(questions: Questions, requirements: Sequence[Requirement]) -> Decision:
    """Raises `UnsettledError` when the work runs out, and `SpecError` if the beliefs contradict each other."""
    if witness := questions.ask(requirements, "plausible", aim="find").witness:
        return Decision("satisfiable", witness, is_plausible=True)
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
                return Decision("satisfiable", answers["useful"].witness)
            if answers["useful"].status == "unsat" and answers["any"].witness:
                return Decision("degenerate", answers["any"].witness)
    refuse_contradictory_beliefs(questions)
    return Decision("unsatisfiable")


def undecided(questions: Questions, requirements: Sequence[Requirement], timeout: float) -> Diagnostic:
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

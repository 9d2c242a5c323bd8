"""The verdict itself, before any explanation."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fairspec.checker.beliefs import beliefs_behind, contradiction
from fairspec.checker.questions import Questions, Tier, UnsettledError, is_sat
from fairspec.diagnostics import Diagnostic, SpecError, diagnose
from fairspec.model.spec import Requirement
from fairspec.model.values import backticked
from fairspec.solve.population import dimensions_of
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
    for kind, figure in [("base_rates", population.rate)] * bool(questions.spec.outcome) + [
        ("shares", population.share)
    ]:
        open_ones = (g for g in groupings if not all((f := figure(s)) and f[0] == f[1] for s in population.scopes(g)))
        if (grouping := next(open_ones, None)) and (kind == "base_rates" or len(groupings) > 1):
            advice.append(f"or narrow the search with exact `{kind} {' * '.join(map(backticked, grouping))} {{ ... }}`")
    advice.append("or move a tolerance: a spec that barely holds, or barely fails, takes longest")
    return diagnose("undecided", "the spec was not decided", path=questions.spec.path, help=advice)


def refuse_contradictory_beliefs(questions: Questions) -> None:
    if not is_sat(questions.ask((), "any", work=math.inf)):
        needed = beliefs_behind(questions, lambda other: other.ask((), "any").status == "unsat")
        failure = contradiction(needed, "" if needed else "the spec's conditions leave no row that could be kept")
        raise SpecError(failure.model_copy(update={"path": failure.path or questions.spec.path}))

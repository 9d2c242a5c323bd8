"""The verdict itself, before any explanation."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, NamedTuple

from fairspec.checker.beliefs import beliefs_behind, contradiction
from fairspec.checker.inquiry import Inquiry, Tier
from fairspec.diagnostics import SpecError
from fairspec.model.spec import Requirement
from fairspec.solve.session import Answer
from fairspec.solve.witness import Witness

_PATIENCE: dict[Tier, int] = {"plausible": 500, "any": 200, "useful": 500}


class Decision(NamedTuple):
    verdict: Literal["satisfiable", "degenerate", "unsatisfiable"]
    witness: Witness | None = None
    is_plausible: bool = False


def decide(inquiry: Inquiry, requirements: Sequence[Requirement]) -> Decision:
    """Raises `OutOfTimeError` at the deadline, and `SpecError` if the beliefs contradict each other."""
    answers = dict.fromkeys(_PATIENCE, Answer("unknown"))
    # Any one of the three may be far harder than the others, and not needed, so they take turns.
    for tier, work in cycle(_PATIENCE.items()):
        if answers[tier].status == "unknown" and (tier != "plausible" or answers["useful"].status != "unsat"):
            answers[tier] = inquiry.ask(requirements, tier, work=work)
        if tier != "any" and answers[tier].witness:
            return Decision("satisfiable", answers[tier].witness, is_plausible=tier == "plausible")
        if answers["useful"].status == "unsat" and answers["any"].witness:
            return Decision("degenerate", answers["any"].witness)
        if answers["any"].status == "unsat":
            break
    refuse_contradictory_beliefs(inquiry)
    return Decision("unsatisfiable")


def refuse_contradictory_beliefs(inquiry: Inquiry) -> None:
    if inquiry.ask((), "any", work=math.inf).status == "unsat":
        needed = beliefs_behind(inquiry, lambda other: other.ask((), "any").status == "unsat")
        failure = contradiction(needed, "" if needed else "the spec's conditions leave no row that could be kept")
        raise SpecError(failure.model_copy(update={"path": failure.path or inquiry.spec.path}))

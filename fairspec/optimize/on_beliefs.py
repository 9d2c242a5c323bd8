"""The frontier without data: the limit for any predictor."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import prod

from fairspec.catalog.expression import degree, needs_data
from fairspec.checker.explain.repairs import with_tolerance
from fairspec.checker.premises import premises_of
from fairspec.diagnostics import SpecError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject
from fairspec.optimize.limit import Limit, best_possible
from fairspec.optimize.question import Question, steps_to
from fairspec.optimize.report import Point, Statement, TradeoffReport

_PROBES = [Fraction(1, parts) for parts in (20, 10, 5, 2, 1)]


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
    for kind, words in (("base_rates", "base rates"), ("shares", "shares"))[0 if subject.outcome else 1 :]:
        fixed = [
            set(table.dimensions)
            for table in spec.tables
            if table.kind == kind
            and all(entry.low == entry.high for entry in table.entries)
            and (kind == "shares" or len(table.entries) == prod(len(spec.named_values[d]) for d in table.dimensions))
        ]
        if lacking := [" * ".join(each) for each in groupings if not any(set(each) <= known for known in fixed)]:
            yield (
                f"The spec does not fix the {words} of {code_listing(lacking)}. "
                "Each point takes those that suit it best, so the limit is optimistic."
            )

"""A witness is not trusted until the evaluator's own arithmetic has passed it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fairspec.catalog.events import DECISION, OUTCOME, Scope, dimensions_of, projected
from fairspec.catalog.expression import Number, Pick, Total, named_metrics, scopes_read
from fairspec.catalog.metrics import BASE_RATE, FN, FP, POSITIVES, SELECTED, TN, TP, N
from fairspec.checker.questions import Questions, Tier
from fairspec.checker.report import WitnessFigures, WitnessGroup
from fairspec.checker.tiers import SELECTION_RATE
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Subject
from fairspec.solve.demands import InEach
from fairspec.solve.witness import Witness
from fairspec.table.judge import judge, judge_bound
from fairspec.table.table import CellTable

_ROUNDING = Fraction(1, 10**12)
_MOST_ROUNDED = 16
_WORK = 50
_CELLS = {"tp": TP, "fp": FP, "fn": FN, "tn": TN, "selected": SELECTED, "positives": POSITIVES}


class WitnessError(AssertionError):
    """The solver's answer did not survive its replay. This is a bug in fairspec, and no verdict is given."""


def replay(witness: Witness, questions: Questions, requirements: Sequence[Requirement], tier: Tier) -> None:
    slack = _ROUNDING if witness.is_rounded else 0
    for requirement in (*questions.assumptions, *requirements):
        for finding in judge(requirement, witness.table(requirement.subject), questions.population.is_judged):
            is_near = witness.is_rounded and finding.excess is not None and finding.excess <= slack
            if finding.verdict != "pass" and finding.doubt != "too few groups" and not is_near:
                raise WitnessError(f"the witness does not meet `{requirement.text}`")
    marks = (questions.tier(requirements, tier, falls) for falls in questions.directions(requirements))
    if not (witness.is_rounded or any(meets(witness, each) for each in marks)):
        raise WitnessError(f"the witness is not {tier}")
    for fact in questions.facts:
        for each in questions.proportions(fact):
            sides = [pair for scope in each.scopes for pair in each.sides(witness.table(each.subject).exact(), scope)]
            part, whole = (sum(side) for side in zip(*sides, strict=True))
            if any(abs(own_part * whole - part * own_whole) > slack for own_part, own_whole in sides):
                raise WitnessError(f"the witness does not fit the fact that {fact.text}")
    for errors in questions.population.errors:
        table = witness.table(witness.spec.subjects[0])
        for entry in errors.entries:
            part, whole = (table.exact().total(Total("mass", event), entry.scope) for event in errors.events)
            if not entry.low * whole - slack <= part <= entry.high * whole + slack:
                raise WitnessError(f"the witness does not fit `{errors.kind}`")
    for belief in questions.population.tables:
        for entry in belief.entries:
            value = witness.figure(entry.scope, belief.outcome)
            if value is not None and not entry.low - slack <= value <= entry.high + slack:
                raise WitnessError(f"the witness does not fit the {belief.kind}")


def meets(witness: Witness, demands: Sequence[InEach]) -> bool:
    findings = (judge_bound(d.claim, scope, witness.table(d.subject)) for d in demands for scope in d.scopes)
    return all(finding.verdict == "pass" for finding in findings)


def tidied(witness: Witness, questions: Questions, requirements: Sequence[Requirement], tier: Tier) -> Witness:
    """One whose groups are large enough for `eval` to judge and, if it is near at hand, one with round rates."""
    sizes = list(_large_enough(questions, requirements))
    if meets(witness, sizes):
        sizes = sizes if questions.session.weighs_groups(questions.question(requirements, tier)) else []
    else:
        witness = questions.ask(requirements, tier, sizes).witness or witness
    scales = questions.scales(requirements)
    if not scales or len(questions.groups(requirements)) > _MOST_ROUNDED:
        return witness
    witness = questions.ask(requirements, tier, sizes, _WORK, "centre").witness or witness
    figures = [
        (scale.subject, figure, group)
        for scale, groups in scales
        for figure in dict.fromkeys((scale.lower, scale.upper))
        for group in groups
    ]
    for steps in (20, 100) if len({dimensions_of(group) for *_, group in figures}) == 1 else ():
        pins = []
        for subject, figure, group in figures:
            rounded = Fraction(round((witness.table(subject).value(figure, group) or 0) * steps), steps)
            pins.append(InEach(subject, Bound(figure, "==", Number(rounded)), (group,)))
        if found := questions.ask(requirements, tier, [*sizes, *pins], _WORK, "find").witness:
            return found
    return witness


def _large_enough(questions: Questions, requirements: Sequence[Requirement]) -> Iterator[InEach]:
    least = questions.spec.min_group
    for each in requirements if least and least.is_share else ():
        for scope in dict.fromkeys(scope for demand in questions.demands(each) for scope in demand.scopes if scope):
            assert least is not None
            yield InEach(
                each.subject, Bound(Pick(scope, N), ">=", N * Number(least.size)), (projected(scope, each.given),)
            )


def witness_groups(witness: Witness) -> tuple[WitnessGroup, ...]:
    return tuple(each for subject in witness.spec.judged_subjects for each in _groups_about(subject, witness))


def _groups_about(subject: Subject, witness: Witness) -> tuple[WitnessGroup, ...]:
    table = witness.table(subject)
    declared = {OUTCOME: subject.outcome, DECISION: subject.decision}
    cells = {name: total for name, total in _CELLS.items() if all(declared[role] for role in total.event.values)}
    return tuple(
        WitnessGroup(
            group=dict(scope),
            on=table.spec.on(subject),
            n=str(table.size(scope)),
            **{name: str(table.value(total, scope)) for name, total in cells.items()},
        )
        for scope in _in_order(table.spec, table.scopes(table.dimensions))
    )


def witness_figures(
    witness: Witness, questions: Questions, requirements: Sequence[Requirement]
) -> tuple[WitnessFigures, ...]:
    subjects = dict.fromkeys([each.subject for each in requirements] or questions.spec.subjects[:1])
    about = {subject: [each for each in requirements if each.subject == subject] for subject in subjects}
    return tuple(each for subject, own in about.items() for each in _figures(witness.table(subject), questions, own))


def _figures(table: CellTable, questions: Questions, requirements: Sequence[Requirement]) -> tuple[WitnessFigures, ...]:
    always = {BASE_RATE: table.subject.outcome, SELECTION_RATE: table.subject.decision}
    metrics = [metric for metric, declared in always.items() if declared]
    scopes: dict[Scope, None] = {}
    for scale, groups in questions.scales(requirements):
        metrics += named_metrics(scale.upper) + named_metrics(scale.lower)
        scopes.update(dict.fromkeys(groups))
    for demand in (demand for requirement in requirements for demand in questions.demands(requirement)):
        metrics += named_metrics(demand.claim.expression)
        scopes.update((read, None) for scope in demand.scopes for read in scopes_read(demand.claim.expression, scope))
    distinct = {metric.name: metric for metric in metrics if scopes_read(metric, ()) == [()]}
    return tuple(
        WitnessFigures(
            group=dict(scope),
            on=table.spec.on(table.subject),
            share=float(table.size(scope)),
            metrics={name: _as_float(table.value(metric, scope)) for name, metric in distinct.items()},
        )
        for scope in _in_order(table.spec, list(scopes))
    )


def _as_float(value: Fraction | None) -> float | None:
    return None if value is None else float(value)


def _in_order(spec: Spec, scopes: list[Scope]) -> list[Scope]:
    """As the spec lists them, with everyone last."""
    ranks = {(name, value): rank for name, values in spec.named_values.items() for rank, value in enumerate(values)}
    return sorted(
        scopes, key=lambda s: (not s, len(s), [name for name, _ in s], [(ranks.get(p, len(ranks)), p) for p in s])
    )

"""A witness is not trusted until the evaluator's own arithmetic has passed it."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from fairspec.catalog.expression import Named, Number, Pick, Scope, named_metrics, scopes_read
from fairspec.catalog.metrics import BASE_RATE, FN, FP, METRICS, POSITIVES, SELECTED, TN, TP, N
from fairspec.checker.questions import Questions, Tier
from fairspec.checker.report import WitnessFigures, WitnessGroup
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement
from fairspec.solve.demands import InEach
from fairspec.solve.population import dimensions_of, projected
from fairspec.solve.witness import Witness
from fairspec.table.judge import judge, judge_bound

_ROUNDING = Fraction(1, 10**12)
_MOST_ROUNDED = 16
_WORK = 50


class WitnessError(AssertionError):
    """The solver's answer did not survive its replay. This is a bug in fairspec, and no verdict is given."""


def replay(witness: Witness, questions: Questions, requirements: Sequence[Requirement], tier: Tier) -> None:
    table, slack = witness.table, _ROUNDING if witness.is_rounded else 0
    for requirement in (*questions.assumptions, *requirements):
        for finding in judge(requirement, table, questions.population.is_judged):
            is_near = witness.is_rounded and finding.excess is not None and finding.excess <= slack
            if finding.verdict != "pass" and finding.doubt != "too few groups" and not is_near:
                raise WitnessError(f"the witness does not meet `{requirement.text}`")
    marks = (questions.tier(requirements, tier, falls) for falls in questions.directions(requirements))
    if not (witness.is_rounded or any(_meets(witness, each) for each in marks)):
        raise WitnessError(f"the witness is not {tier}")
    for fact in questions.facts:
        for each in questions.proportions(fact):
            sides = [pair for scope in each.scopes for pair in each.sides(table.exact(), scope)]
            part, whole = (sum(side) for side in zip(*sides, strict=True))
            if any(abs(own_part * whole - part * own_whole) > slack for own_part, own_whole in sides):
                raise WitnessError(f"the witness does not fit the fact that {fact.text}")
    for belief in questions.population.tables:
        for entry in belief.entries:
            value = table.size(entry.scope) if belief.kind == "shares" else table.value(BASE_RATE, entry.scope)
            if value is not None and not entry.low - slack <= value <= entry.high + slack:
                raise WitnessError(f"the witness does not fit the {belief.kind}")


def holds(witness: Witness, bound: Bound, scope: Scope) -> bool:
    return judge_bound(bound, scope, witness.table).verdict == "pass"


def _meets(witness: Witness, demands: Sequence[InEach]) -> bool:
    return all(holds(witness, demand.claim, scope) for demand in demands for scope in demand.scopes)


def tidied(witness: Witness, questions: Questions, requirements: Sequence[Requirement], tier: Tier) -> Witness:
    """One whose groups are large enough for `eval` to judge and, if it is near at hand, one with round rates."""
    sizes = list(_large_enough(questions, requirements))
    if _meets(witness, sizes):
        sizes = sizes if questions.session.weighs_groups(questions.question(requirements, tier)) else []
    else:
        witness = questions.ask(requirements, tier, sizes).witness or witness
    scales = questions.scales(requirements)
    if not scales or len(questions.groups(requirements)) > _MOST_ROUNDED:
        return witness
    witness = questions.ask(requirements, tier, sizes, _WORK, "centre").witness or witness
    figures = [(f, group) for scale, groups in scales for f in dict.fromkeys(scale[:2]) for group in groups]
    values = [witness.table.value(*each) or Fraction(0) for each in figures]
    for steps in (20, 100) if len({dimensions_of(group) for _, group in figures}) == 1 else ():
        rounded = (Number(Fraction(round(value * steps), steps)) for value in values)
        pins = [InEach(Bound(figure, "==", x), (group,)) for (figure, group), x in zip(figures, rounded, strict=True)]
        if found := questions.ask(requirements, tier, [*sizes, *pins], _WORK, "find").witness:
            return found
    return witness


def _large_enough(questions: Questions, requirements: Sequence[Requirement]) -> Iterator[InEach]:
    least = questions.spec.min_group
    for each in requirements if least and least.is_share else ():
        for scope in dict.fromkeys(scope for demand in questions.demands(each) for scope in demand.scopes if scope):
            assert least is not None
            yield InEach(Bound(Pick(scope, N), ">=", N * Number(least.size)), (projected(scope, each.given),))


def witness_groups(witness: Witness) -> tuple[WitnessGroup, ...]:
    table, spec = witness.table, witness.table.spec
    cells = {"tp": TP, "fp": FP, "fn": FN, "tn": TN} if spec.outcome and spec.decision else {}
    cells |= ({"selected": SELECTED} if spec.decision else {}) | ({"positives": POSITIVES} if spec.outcome else {})
    return tuple(
        WitnessGroup(
            group=dict(scope),
            n=str(table.size(scope)),
            **{name: str(table.value(total, scope)) for name, total in cells.items()},
        )
        for scope in _in_order(witness, table.scopes(table.dimensions))
    )


def witness_figures(
    witness: Witness, questions: Questions, requirements: Sequence[Requirement]
) -> tuple[WitnessFigures, ...]:
    spec, table = questions.spec, witness.table
    always = ["base_rate"] * bool(spec.outcome) + ["selection_rate"] * bool(spec.decision)
    metrics: list[Named] = [METRICS[name].named for name in always]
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
            share=float(table.size(scope)),
            metrics={name: _as_float(table.value(metric, scope)) for name, metric in distinct.items()},
        )
        for scope in _in_order(witness, list(scopes))
    )


def _as_float(value: Fraction | None) -> float | None:
    return None if value is None else float(value)


def _in_order(witness: Witness, scopes: list[Scope]) -> list[Scope]:
    """As the spec lists them, with everyone last."""
    named = witness.table.spec.named_values
    ranks = {(name, value): rank for name, values in named.items() for rank, value in enumerate(values)}
    return sorted(
        scopes, key=lambda s: (not s, len(s), [name for name, _ in s], [(ranks.get(p, len(ranks)), p) for p in s])
    )

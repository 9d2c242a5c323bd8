"""Whether failed requirements could have been met at all, at the base rates that the data has."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from fairspec.catalog.events import DECISION, EVERYONE, NO, OUTCOME, YES, Cell, Scope
from fairspec.catalog.expression import Quantity, needs, picked_by
from fairspec.catalog.metrics import BASE_RATE
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import percent
from fairspec.model.claims import Parity
from fairspec.model.spec import Grouping, Requirement
from fairspec.model.values import scope_words
from fairspec.table.counted import CountedTable
from fairspec.table.judge import is_judged, judge
from fairspec.table.table import CellTable

MOST_GROUPS = 50
_NEAR = Fraction(1, 10_000)
_SIMPLE_PREDICTORS = (
    (1 - _NEAR, _NEAR),
    (Fraction(1, 2) + _NEAR, Fraction(1, 2)),
    (1 - _NEAR, 1 - 2 * _NEAR),
    (Fraction(4, 5), Fraction(1, 5)),
)
"""Useful predictors, as the tpr and fpr of every group."""


def unattainable(table: CountedTable, failed: Sequence[Requirement]) -> Iterator[Diagnostic]:
    """Each way of dividing people is asked about by itself. What no predictor meets for one, none meets for all."""
    if not table.subject.outcome or not failed or (table.has_unknown_outcomes and not table.is_at_random):
        return
    requirements = [each for each in table.spec.about(table.subject).requirements if each.group_claims]
    for dimensions in dict.fromkeys(_dimensions(each, grouping) for each in requirements for grouping in each.across):
        asked = _confined(requirements, dimensions, table)
        scopes = table.scopes(dimensions)
        if len(scopes) > MOST_GROUPS or not any(each.span == other.span for each in asked for other in failed):
            continue
        rates = {s: rate for s in scopes if (rate := table.value(BASE_RATE, s)) is not None}
        if not rates or len(rates) < len(scopes) or _is_plainly_attainable(asked, dimensions, rates, table):
            continue
        from fairspec.evaluator.lints.observed import conflict_at  # It loads the solver.

        conflict = conflict_at(table, asked, rates)
        if any(each.span == other.span for each in conflict for other in failed):
            yield _diagnostic(conflict, {s: rate for s, rate in rates.items() if is_judged(table, s)} or rates)
            return


def _dimensions(requirement: Requirement, grouping: Grouping) -> Grouping:
    return tuple(sorted({*grouping, *requirement.given}.union(*map(picked_by, requirement.expressions))))


def _confined(requirements: list[Requirement], dimensions: Grouping, table: CellTable) -> list[Requirement]:
    """What is required of these groups, and of coarser ones if nobody lacks a value that would place them."""
    is_whole = sum(map(table.size, table.scopes(dimensions))) == table.size(EVERYONE)

    def fits(own: Grouping) -> bool:
        return set(own) <= set(dimensions) if is_whole else own == dimensions

    confined = (replace(r, across=tuple(g for g in r.across if fits(_dimensions(r, g)))) for r in requirements)
    return [each for each in confined if each.across]


def _is_plainly_attainable(
    requirements: list[Requirement], dimensions: Grouping, rates: dict[Scope, Fraction], table: CellTable
) -> bool:
    """Most failures are settled here, without the solver."""
    claims = [claim for each in requirements for claim in each.group_claims]
    if len(claims) == 1 and isinstance(claims[0], Parity) and needs(claims[0].metric) != {"outcome"}:
        return True  # One metric that the predictor moves can be levelled.
    if any("score" in needs(c.expression) or (isinstance(c, Parity) and c.in_each_bin) for c in claims):
        return False
    for tpr, fpr in _SIMPLE_PREDICTORS if table.subject.decision else ():
        cells: dict[Cell, dict[Quantity, Fraction]] = {}
        for scope, rate in rates.items():
            for outcome, share, selected in ((YES, rate, tpr), (NO, 1 - rate, fpr)):
                for decision, part in ((YES, selected), (NO, 1 - selected)):
                    cell = Cell({**dict(scope), OUTCOME: outcome, DECISION: decision})
                    cells[cell] = {"mass": table.size(scope) * share * part}
        simple = CellTable(table.spec, table.subject, dimensions, cells)
        findings = (f for each in requirements for f in judge(each, simple, partial(is_judged, table)))
        if all(finding.verdict != "fail" for finding in findings):
            return True
    return False


def _diagnostic(conflict: list[Requirement], rates: dict[Scope, Fraction]) -> Diagnostic:
    ends = dict.fromkeys(pick(rates, key=rates.__getitem__) for pick in (min, max))
    observed = " to ".join(f"{percent(rates[scope])} for {scope_words(scope) or 'everyone'}" for scope in ends)
    return diagnose(
        "unattainable",
        f"no useful predictor could meet {'these together' if conflict[1:] else 'this'} at the observed base rates",
        conflict[0].span,
        also=[Label(each.span, primary=True) for each in conflict[1:]],
        why=f"the base rate {'runs from' if len(ends) > 1 else 'is'} {observed}",
        help="a better model will not pass; declare these `base_rates`, and `fairspec check` shows what to loosen",
    )

"""The share of the people whom a requirement is about who were in a comparison that was judged."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple

from fairspec.catalog.events import BIN, DECISION, EVERYONE, OUTCOME, Cell, Event, Scope, projected
from fairspec.catalog.expression import Amount, Expression, names_outcome, needs, picked_by, totals_in
from fairspec.model.spec import Grouping, Requirement
from fairspec.table.counted import CountedTable
from fairspec.table.judge import is_judged, is_large_enough

Cause = tuple[Literal["where", "group", "score", "outcome", "small", "alone"], str]
"""Why some people were not compared. For `group`, it has the dimension that they lack."""


class Coverage(NamedTuple):
    """Of one group, or of everyone. `causes` has the people who were not compared."""

    scope: Scope
    people: Amount
    causes: dict[Cause, Amount]

    @property
    def share(self) -> Fraction:
        return 1 - Fraction(sum(self.causes.values()), self.people) if self.people else Fraction(1)


def coverages(
    table: CountedTable,
    requirement: Requirement,
    grouping: Grouping,
    expression: Expression,
    compared: Collection[Scope] | None,
    has_bounds: bool = True,
    in_each_bin: bool = False,
) -> list[Coverage]:
    """Everyone's, and then that of each known group in which somebody was not compared.

    `compared` are the groups, each in its stratum, that were judged; `None` is all that are large enough.
    """
    attributes = dict.fromkeys(name for each in requirement.across for name in each)
    attributes = attributes or dict.fromkeys(each.name for each in table.spec.attributes)
    groupings = dict.fromkeys([*((name,) for name in attributes), *filter(None, [tuple(sorted(grouping))])])
    people = list(_causes(table, requirement.given, grouping, expression, compared, has_bounds, in_each_bin))
    found = [_coverage(EVERYONE, [(mass, cause) for _, mass, cause in people])]
    for names in groupings if found[0].causes else ():
        members: dict[Scope | None, list[tuple[Amount, Cause | None]]] = defaultdict(list)
        for cell, mass, cause in people:
            members[_scope_of(cell, names)] += [] if cause == ("small", "") else [(mass, cause)]
        undecided: Counter[Scope | None] = Counter()
        for cell, (mass, rows) in table.undecided.items():
            undecided[_scope_of(cell, names)] += rows if table.sample else mass  # type: ignore[assignment]
        sizes = table.sample or table
        for scope, own in members.items():
            # Where there are strata, a group that is small overall may be large in one, and is then held to it.
            is_small = scope and not is_large_enough(
                table.spec, sizes.size(scope) + undecided[scope], sizes.size(EVERYONE)
            )
            if scope and any(cause for _, cause in own) and not (is_small and not requirement.given):
                found.append(_coverage(scope, own))
    return found


def _coverage(scope: Scope, people: Iterable[tuple[Amount, Cause | None]]) -> Coverage:
    sums: dict[Cause | None, Amount] = defaultdict(int)
    for mass, cause in people:
        sums[cause] += mass
    return Coverage(scope, sum(sums.values()), {cause: mass for cause, mass in sums.items() if cause and mass})


def _causes(
    table: CountedTable,
    given: Grouping,
    grouping: Grouping,
    expression: Expression,
    compared: Collection[Scope] | None,
    has_bounds: bool,
    in_each_bin: bool,
) -> Iterator[tuple[Cell, Amount, Cause | None]]:
    """Each cell that the expression reads or might, with its people and why they were not compared."""
    events = {total.event for total in totals_in(expression)}
    needs_score = in_each_bin or "score" in needs(expression)
    needs_outcome = names_outcome(expression) and not has_bounds
    dimensions = [name for name in table.dimensions if name in {*grouping, *given, *picked_by(expression)}]
    compared_by = sorted((*grouping, *given, BIN) if in_each_bin else (*grouping, *given))

    @cache
    def is_read(outcome: str | None, decision: str | None) -> bool:
        return any(map(Event({OUTCOME: outcome, DECISION: decision}).agrees_with, events))

    def cause_of(cell: Cell) -> Cause | None:
        for name in dimensions:
            if name not in cell.values:
                return "group", name
        if needs_score and BIN not in cell.values:
            return "score", ""
        scope = _scope_of(cell, compared_by) or EVERYONE
        if compared is None or scope not in compared:
            if not is_judged(table, scope, projected(scope, given)):
                return "small", ""
            if compared is not None:
                return "alone", ""
        return ("outcome", "") if needs_outcome and OUTCOME not in cell.values else None

    cells = list(table.view(expression, tuple((name, "") for name in (*given, *_estimated(table)))).cells.items())
    if "score" in needs(expression):
        cells += [(cell, sums) for cell, sums in table.cells.items() if BIN not in cell.values]
    for cell, sums in cells:
        if is_read(cell.get(OUTCOME), cell.get(DECISION)):
            yield cell, sums["mass"], cause_of(cell)
    for cell, (mass, _) in table.undecided.items():
        if is_read(cell.get(OUTCOME), cell.get(DECISION)):
            yield cell, mass, ("where", "")


def _estimated(table: CountedTable) -> list[str]:
    return [each.name for each in table.spec.attributes if each.probabilities]


def _scope_of(cell: Cell, dimensions: Iterable[str]) -> Scope | None:
    """`None` if the cell lacks one of them."""
    try:
        return tuple([(name, cell.values[name]) for name in dimensions])
    except KeyError:
        return None

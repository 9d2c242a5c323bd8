"""The share of the people whom a requirement is about who were in a comparison that was judged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple

from fairspec.catalog.expression import BIN, EVERYONE, Expression, Scope, Total, needs, scopes_read, walk
from fairspec.model.spec import Grouping, Requirement
from fairspec.table.cell import Amount, Cell
from fairspec.table.counted import CountedTable, reads_outcomes
from fairspec.table.judge import is_judged, is_large_enough, stratum_of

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
        scope_of = _scope_by(table, names)
        for cell, mass, cause in people:
            members[scope_of(cell)] += [] if cause == ("small", "") else [(mass, cause)]
        undecided: Counter[Scope | None] = Counter()
        for cell, (mass, rows) in table.undecided.items():
            undecided[scope_of(cell)] += rows if table.sample else mass  # type: ignore[assignment]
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
    totals = {(part.outcome, part.decision) for part in walk(expression) if isinstance(part, Total)}
    needs_score = in_each_bin or "score" in needs(expression)
    needs_outcome = reads_outcomes(expression) and not has_bounds
    picked = {name for scope in scopes_read(expression, EVERYONE) for name, _ in scope}
    places = [(name, at) for at, name in enumerate(table.dimensions) if name in {*grouping, *given, *picked}]
    scope_of = _scope_by(table, (*grouping, *given, *[BIN] * in_each_bin))

    @cache
    def is_read(*kind: bool | None) -> bool:
        return any(
            all(None in pair or pair[0] == pair[1] for pair in zip(total, kind, strict=True)) for total in totals
        )

    def cause_of(cell: Cell) -> Cause | None:
        if None in cell.values and (lacking := [name for name, at in places if cell.values[at] is None]):
            return "group", lacking[0]
        if needs_score and cell.bin is None:
            return "score", ""
        scope = scope_of(cell) or EVERYONE
        if compared is None or scope not in compared:
            if not is_judged(table, scope, stratum_of(scope, given)):
                return "small", ""
            if compared is not None:
                return "alone", ""
        return ("outcome", "") if needs_outcome and cell.outcome is None else None

    view = table.view(expression, tuple((name, "") for name in given))
    unscored = (
        {cell: sums for cell, sums in table.cells.items() if cell.bin is None} if "score" in needs(expression) else {}
    )
    for cell, sums in (*view.cells.items(), *unscored.items()):
        if is_read(cell.outcome, cell.decision):
            yield cell, sums["mass"], cause_of(cell)
    for cell, (mass, _) in table.undecided.items():
        if is_read(cell.outcome, cell.decision):
            yield cell, mass, ("where", "")


def _scope_by(table: CountedTable, names: Iterable[str]) -> Callable[[Cell], Scope | None]:
    places = [(name, (*table.dimensions, BIN).index(name)) for name in sorted(names)]

    def scope_of(cell: Cell) -> Scope | None:
        values = (*cell.values, cell.bin)
        scope = tuple([(name, values[place]) for name, place in places])
        return None if any(value is None for _, value in scope) else scope  # type: ignore[return-value]

    return scope_of

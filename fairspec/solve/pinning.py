"""One population out of all that fit the beliefs. With its shares and base rates known, most figures are linear."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Literal

from fairspec.catalog.events import EVERYONE, YES
from fairspec.catalog.metrics import N
from fairspec.model.spec import Grouping
from fairspec.solve.layout import Joint, Layout
from fairspec.solve.local import nearest_to_start
from fairspec.solve.population import Population, is_exact, table_of
from fairspec.solve.problem import Constraint, Problem, relation
from fairspec.solve.witness import Witness
from fairspec.table.linear import scaled

Pinning = Literal["ordinary", "even"]
"""`even` takes the shares that bring base rates closest together, however odd they are."""


def pinned(layout: Layout, groupings: Collection[Grouping], choice: Pinning) -> Population | None:
    """`None` if the beliefs leave nothing to choose."""
    population, spec = layout.population, layout.population.spec
    is_joint = isinstance(layout, Joint)
    partition = tuple(sorted(next(iter([*groupings, *population.tabled]), ())))
    outcomes = [each.name for each in spec.truths]
    open_ones = [
        (outcome, block)
        for outcome in ([None, *outcomes] if is_joint else outcomes)
        for block in (layout.blocks if isinstance(layout, Joint) else [partition])
        if not all(is_exact(population.figure(scope, outcome)) for scope in population.scopes(block))
    ]
    wishes = (
        [row for each in outcomes for row in _even_rates(layout, groupings, each)]
        if choice == "even" and is_joint
        else []
    )
    if not open_ones or (choice == "even" and not wishes):
        return None
    groups = [EVERYONE] if is_joint else population.scopes(partition)
    if (solution := nearest_to_start(Problem(map(layout.piece, groups)), wishes, layout.budget)) is None:
        return None
    witness, tables = Witness(layout, groups, solution), list(population.tables)
    for outcome, block in open_ones:
        values = {scope: x for scope in population.scopes(block) if (x := witness.figure(scope, outcome)) is not None}
        tables.append(table_of(spec, outcome, block, {scope: (x, x) for scope, x in values.items()}))
    return population.with_tables(tables)


def _even_rates(layout: Layout, groupings: Collection[Grouping], outcome: str) -> Iterator[Constraint]:
    population = layout.population
    rates = {
        scope: population.rate(scope, outcome)
        for each in sorted(groupings)
        if each
        for scope in population.scopes(each)
    }
    ranges = {scope: rate for scope, rate in rates.items() if rate and rate[0] < rate[1]}
    if not ranges:
        return
    lows, highs = zip(*ranges.values(), strict=True)
    common = round(Fraction(max(lows) + min(highs), 2), 4)
    for scope in ranges:
        yield relation(layout.having(outcome, YES, scope), "==", scaled(layout.total(N, scope), common))

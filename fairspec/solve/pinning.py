"""One population out of all that fit the beliefs. With its shares and base rates known, most figures are linear."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Literal

from fairspec.catalog.expression import EVERYONE
from fairspec.catalog.metrics import BASE_RATE, METRICS, POSITIVES, N
from fairspec.model.spec import Grouping
from fairspec.solve.layout import Joint, Layout
from fairspec.solve.local import nearest_to_start
from fairspec.solve.population import Population, table_of
from fairspec.solve.problem import Problem, Row, relation, scaled
from fairspec.solve.witness import Witness

Pinning = Literal["ordinary", "even"]
"""`even` takes the shares that bring base rates closest together, however odd they are."""


def pinned(layout: Layout, groupings: Collection[Grouping], choice: Pinning) -> Population | None:
    """`None` if the beliefs leave nothing to choose."""
    population, spec = layout.population, layout.population.spec
    is_joint = isinstance(layout, Joint)
    partition = tuple(sorted(next(iter([*groupings, *(table.dimensions for table in population.tables)]), ())))
    figures = {"shares": (population.share, METRICS["n"].named)} if is_joint else {}
    figures |= {"base_rates": (population.rate, BASE_RATE)} if spec.outcome else {}
    open_ones = [
        (kind, block, figure)
        for kind, (known, figure) in figures.items()
        for block in (layout.blocks if isinstance(layout, Joint) else [partition])
        if not all((ends := known(scope)) and ends[0] == ends[1] for scope in population.scopes(block))
    ]
    wishes = list(_even_rates(layout, groupings)) if choice == "even" and is_joint and spec.outcome else []
    if not open_ones or (choice == "even" and not wishes):
        return None
    groups = [EVERYONE] if is_joint else population.scopes(partition)
    if (solution := nearest_to_start(Problem(map(layout.piece, groups)), wishes, layout.budget)) is None:
        return None
    table, tables = Witness(layout, groups, solution).table, list(population.tables)
    for kind, block, figure in open_ones:
        values = {scope: x for scope in population.scopes(block) if (x := table.value(figure, scope)) is not None}
        tables.append(table_of(spec, kind, block, {scope: (x, x) for scope, x in values.items()}))
    return population.with_tables(tables)


def _even_rates(layout: Layout, groupings: Collection[Grouping]) -> Iterator[Row]:
    population = layout.population
    rates = {scope: population.rate(scope) for each in sorted(groupings) if each for scope in population.scopes(each)}
    ranges = {scope: rate for scope, rate in rates.items() if rate and rate[0] < rate[1]}
    if not ranges:
        return
    lows, highs = zip(*ranges.values(), strict=True)
    common = round(Fraction(max(lows) + min(highs), 2), 4)
    for scope in ranges:
        yield relation(layout.total(POSITIVES, scope), "==", scaled(layout.total(N, scope), common))

"""Simpson's reversal: a gap between two groups whose sign turns inside the strata."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations

from fairspec.catalog.events import Scope, projected
from fairspec.catalog.expression import Named
from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.model.claims import Parity
from fairspec.model.spec import Grouping, Report, Requirement
from fairspec.model.values import scope_words
from fairspec.table.judge import is_judged
from fairspec.table.table import CellTable, approximate

MOST_GROUPS = 20
"""Every pair among this many of the largest groups is compared."""


def reversals(table: CellTable) -> Iterator[Diagnostic]:
    spec = table.spec.about(table.subject)
    statements: list[Requirement | Report] = [*spec.requirements, *spec.reports]
    comparisons: dict[tuple[Named, Grouping, Grouping], Span] = {}
    for statement in statements:
        for metric in _compared(statement):
            for grouping in statement.across:
                if grouping and statement.given:
                    comparisons.setdefault((metric, grouping, statement.given), statement.span)
    for (metric, grouping, given), span in comparisons.items():
        if widest := max(_reversed_pairs(table, metric, grouping, given), default=None):
            overall, within, higher, lower = widest
            yield diagnose(
                "simpson",
                f"the gap in {metric.name} reverses within {code_listing(given)}",
                span,
                why=f"overall it is {approximate(overall):.4g} higher for {scope_words(higher)} than for "
                f"{scope_words(lower)}; within the strata, weighted by size, it is {approximate(-within):.4g} lower",
                help=f"judge within {code_listing(given)} only if that is a fair reason to treat people differently",
            )


def _compared(statement: Requirement | Report) -> tuple[Named, ...]:
    if isinstance(statement, Report):
        return statement.metrics
    return tuple(claim.metric for claim in statement.claims if isinstance(claim, Parity))


def _reversed_pairs(
    table: CellTable, metric: Named, grouping: Grouping, given: Grouping
) -> Iterator[tuple[Fraction, Fraction, Scope, Scope]]:
    """The overall gap, the mean gap in the strata where both groups are judged, and the two groups."""
    largest = sorted(table.scopes(grouping), key=lambda scope: (-table.size(scope), scope))[:MOST_GROUPS]
    overall = {group: value for group in largest if (value := table.value(metric, group)) is not None}
    inside: dict[Scope, dict[Scope, Fraction]] = defaultdict(dict)
    for scope in table.scopes(grouping + given):
        group = projected(scope, grouping)
        stratum = projected(scope, given)
        if group in overall and is_judged(table, scope, stratum) and (value := table.value(metric, scope)) is not None:
            inside[group][stratum] = value
    for higher, lower in permutations(inside, 2):
        if overall[higher] > overall[lower]:
            sizes = {stratum: table.size(stratum) for stratum in inside[higher] if stratum in inside[lower]}
            total = sum((size * (inside[higher][s] - inside[lower][s]) for s, size in sizes.items()), Fraction())
            if total < 0:
                yield overall[higher] - overall[lower], total / sum(sizes.values()), higher, lower

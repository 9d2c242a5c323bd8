"""How many figures a spec may ask for. Its requirements, groups and bins multiply, so no limit on each would do."""

from collections.abc import Callable, Iterable
from functools import cache

from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.model.spec import Grouping

MOST_FIGURES = 500_000


def too_many_figures(
    path: str | None, groups: Callable[[Grouping], int], asked: Iterable[tuple[Grouping, int]]
) -> Diagnostic | None:
    """`asked` has each set of groups, with the number of figures that each group in it needs."""
    groups, total = cache(groups), 0
    for dimensions, figures in asked:
        if (total := total + groups(dimensions) * figures) > MOST_FIGURES:
            message = f"the spec asks for more than {MOST_FIGURES:,} figures"
            why = "each metric counts once for each group, in each stratum and score bin that it is taken in"
            advice = "check that no attribute or `given` column is an identifier, or use fewer groups or `bins`"
            return diagnose("limit", message, path=path, why=why, help=advice)
    return None

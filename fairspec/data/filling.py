"""From the tallies of each cell to its sums, its second moments and its scores."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from fairspec.data.meaning import Placed
from fairspec.data.plan import Plan
from fairspec.data.tally import Tally
from fairspec.data.terms import Pair
from fairspec.model.spec import Spec
from fairspec.table.table import Amount, Cell, CellTable

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

Key = TypeVar("Key")
Members = Mapping[Cell, Sequence[tuple[Tally, Placed]]]

Moments = Mapping[Cell, Mapping[Pair, Amount]]
"""For quantities (a, b), in either order: the sum over the cell's rows of v * a * b.

`a` and `b` are a row's own values, so `mass` is 1. `v` is its weight, squared if it is a survey weight. These are
the covariances of the cell's sums when the number of people is Poisson. ("mass", "mass") is always there. So is,
when a metric reads the score, each pair within one family: mass, score and squared_score; mass and the three
errors; mass and above_median. Pairs across families are not summed.
"""


def filled(spec: Spec, plan: Plan, members: Members) -> tuple[CellTable, dict[Cell, int], Moments]:
    """The table, the number of rows behind each cell, and the moments."""
    wanted = plan.wanted
    read = wanted.reader()
    rows, sums, moments = {}, {}, {}
    for cell, ((tally, placed), *others) in members.items():
        rows[cell], (sums[cell], moments[cell]) = tally.rows, read(placed.sums)
        for tally, placed in others:
            more_sums, more_moments = read(placed.sums)
            rows[cell] += tally.rows
            _add(sums[cell], more_sums)
            _add(moments[cell], more_moments)
    ranks = _ranks(spec, members) if wanted.has_ranks else None
    if ranks and "above_median" in wanted.quantities:
        median = ranks.lower_median()
        for cell, own in moments.items():
            sums[cell]["above_median"] = above = ranks.mass_above(cell, median)
            above = ranks.mass_above(cell, median, power=2) if wanted.is_survey else above
            own["mass", "above_median"] = own["above_median", "mass"] = own["above_median", "above_median"] = above
    sample = None
    if wanted.is_survey:
        sample = CellTable(spec, plan.dimensions, {cell: {"mass": size} for cell, size in rows.items()})
    return CellTable(spec, plan.dimensions, sums, sample, ranks), rows, moments


def _add(total: dict[Key, Amount], part: dict[Key, Amount]) -> None:
    for key, amount in part.items():
        total[key] += amount


def _ranks(spec: Spec, members: Members) -> "Ranks":
    import numpy as np

    from fairspec.table.ranks import Batch, Ranks

    def batch(tally: Tally, placed: Placed) -> Batch:
        counts = None if tally.weight_list is None else np.asarray(tally.weight_list, np.int64)
        if tally.score_list is not None:
            return Batch(np.asarray(tally.score_list, float), counts, placed.weight)
        # A score too large for a double still ranks above every other.
        score = float(max(-(10**308), min(placed.score, 10**308)))
        return Batch(np.broadcast_to(score, tally.rows), counts, placed.weight)

    batches = {cell: [batch(*member) for member in each] for cell, each in members.items()}
    return Ranks(batches, [each.name for each in spec.bins])

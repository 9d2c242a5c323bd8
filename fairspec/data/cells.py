"""From the tallies of each cell to its sums, its second moments and its scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

from fairspec.data.ledger import Entry
from fairspec.data.plan import Plan
from fairspec.model.spec import Spec
from fairspec.table.cell import Amount, Cell
from fairspec.table.counted import CountedTable

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

Key = TypeVar("Key")
Members = Mapping[Cell, Sequence[Entry]]


def table_of(spec: Spec, plan: Plan, entries: Sequence[Entry]) -> CountedTable:
    members: dict[Cell, list[Entry]] = defaultdict(list)
    undecided: dict[Cell, tuple[Amount, int]] = {}
    for each in entries:
        if all(each.filtered):
            members[each.cell].append(each)
        elif False not in each.filtered:
            people, size = undecided.get(each.cell, (0, 0))
            undecided[each.cell] = people + each.placed.mass, size + each.tally.rows
    # The query returns its rows in any order, and results must not depend on it.
    members = {cell: members[cell] for cell in sorted(members, key=tuple.__repr__)}
    wanted = plan.wanted
    read = wanted.reader()
    rows, sums, moments = {}, {}, {}
    for cell, (first, *others) in members.items():
        rows[cell], (sums[cell], moments[cell]) = first.tally.rows, read(first.placed.sums)
        for each in others:
            more_sums, more_moments = read(each.placed.sums)
            rows[cell] += each.tally.rows
            _add(sums[cell], more_sums)
            _add(moments[cell], more_moments)
    scored = {cell: each for cell, each in members.items() if cell.bin is not None}
    ranks = _ranks(spec, scored) if wanted.has_ranks else None
    if ranks and "above_median" in wanted.quantities and any(sums[cell]["mass"] for cell in scored):
        median = ranks.lower_median()
        for cell in scored:
            sums[cell]["above_median"] = above = ranks.mass_above(cell, median)
            above = ranks.mass_above(cell, median, power=2) if wanted.is_survey else above
            own = moments[cell]
            own["mass", "above_median"] = own["above_median", "mass"] = own["above_median", "above_median"] = above
    return CountedTable(spec, plan.dimensions, sums, rows, moments, ranks, undecided)


def _add(total: dict[Key, Amount], part: dict[Key, Amount]) -> None:
    for key, amount in part.items():
        total[key] += amount


def _ranks(spec: Spec, members: Members) -> "Ranks":
    import numpy as np

    from fairspec.table.ranks import Batch, Ranks

    def batch(entry: Entry) -> Batch:
        tally, placed = entry.tally, entry.placed
        counts = None if tally.weight_list is None else np.asarray(tally.weight_list, np.int64)
        if tally.score_list is not None:
            return Batch(np.asarray(tally.score_list, float), counts, placed.weight)
        # A score too large for a double still ranks above every other.
        score = float(max(-(10**308), min(placed.score, 10**308)))
        return Batch(np.broadcast_to(score, tally.rows), counts, placed.weight)

    batches = {cell: list(map(batch, each)) for cell, each in members.items()}
    return Ranks(batches, [each.name for each in spec.bins])

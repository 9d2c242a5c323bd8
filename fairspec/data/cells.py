"""From rows that have been classed to tables: each cell's sums, its second moments and its scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, TypeVar

from fairspec.catalog.events import BIN, NO, Cell
from fairspec.catalog.expression import Amount, Quantity
from fairspec.data.chances import chances_in
from fairspec.data.classify import Classifier
from fairspec.data.ledger import Classified
from fairspec.data.plan import Measure, Plan
from fairspec.data.query import ColumnReading
from fairspec.data.relation import PassedOver, Relation
from fairspec.data.spelling import Spelling
from fairspec.data.summing import SERIES, QuantityPair, Wanted
from fairspec.diagnostics import Diagnostic
from fairspec.model.spec import Spec
from fairspec.model.variables import Subject
from fairspec.table.counted import CountedTable
from fairspec.table.estimated import Chances, Weighted

if TYPE_CHECKING:
    from fairspec.table.ranks import Ranks

Key = TypeVar("Key")
Members = Mapping[Cell, Sequence[Classified]]


@dataclass
class Census:
    """A relation whose every row has been classed."""

    relation: Relation
    reading: ColumnReading
    first_spelling: Spelling
    classifier: Classifier
    entries: list[Classified]
    classes: dict[int, bool]
    """Whether each class is of people whom `where` keeps."""
    passed_over: list[PassedOver]
    waived: list[Diagnostic]


def tables_of(spec: Spec, plan: Plan, entries: Sequence[Classified]) -> dict[Subject, CountedTable]:
    """A table for each subject, whose cells have only its own variables. Joining them all would multiply the cells."""
    return {subject: _table(spec, subject, plan, entries) for subject in spec.subjects}


def is_among(subject: Subject, entry: Classified) -> bool:
    """A row that a `where` could not judge may not say whether it is."""
    return all(entry.placed.values[stage] != NO for stage in subject.among.values)


def _table(spec: Spec, subject: Subject, plan: Plan, entries: Sequence[Classified]) -> CountedTable:
    place, *series = (place for place, measure in enumerate(plan.measures) if subject in measure.subjects)
    variables = (*plan.dimensions, *subject.roles, BIN)
    entries = [each for each in entries if is_among(subject, each)] if subject.among else entries
    kept: dict[tuple[str | None, ...], list[Classified]] = defaultdict(list)
    undecided: dict[Cell, tuple[Amount, int]] = {}
    for each in entries:
        values = (*each.groups, *map(each.placed.values.get, subject.recorded.roles.values()))
        if all(each.filtered):
            kept[*values, each.placed.measured[place].bin].append(each)
        elif False not in each.filtered:
            cell = Cell(dict(zip(variables, values, strict=False)))
            people, size = undecided.get(cell, (0, 0))
            undecided[cell] = people + each.placed.mass, size + each.tally.rows
    # The query returns its rows in any order, and results must not depend on it.
    members = {Cell(dict(zip(variables, values, strict=True))): kept[values] for values in sorted(kept, key=repr)}

    wanted = plan.measures[place].wanted
    rows = {cell: sum([each.tally.rows for each in own]) for cell, own in members.items()}
    sums, moments = _added_up(members, wanted, place)
    for other in series:
        quantity = plan.measures[other].series
        names: dict[Quantity, Quantity | None] = {"mass": "mass", "score": quantity, "squared_score": SERIES[quantity]}
        more_sums, more_moments = _added_up(members, plan.measures[other].wanted, other)
        for cell in members:
            sums[cell] |= {name: amount for key, amount in more_sums[cell].items() if (name := names[key])}
            for (first, second), amount in more_moments[cell].items():
                if (one := names[first]) and (another := names[second]):
                    moments[cell][one, another] = amount

    scored = {cell: each for cell, each in members.items() if BIN in cell.values}
    ranks = _ranks(subject, plan.measures[place], place, scored) if wanted.has_ranks else None
    if ranks and "above_median" in wanted.quantities and any(sums[cell]["mass"] for cell in scored):
        median = ranks.lower_median()
        for cell in scored:
            sums[cell]["above_median"] = above = ranks.mass_above(cell, median)
            above = ranks.mass_above(cell, median, power=2) if wanted.is_survey else above
            own = moments[cell]
            own["mass", "above_median"] = own["above_median", "mass"] = own["above_median", "above_median"] = above
    table = CountedTable(spec, subject, plan.dimensions, sums, rows, moments, ranks, undecided)
    if spec.estimated is None:
        return table

    def chances(entry: Classified) -> Chances:
        assert entry.tally.chances is not None
        score = plan.measures[place].factors[1] if "score" in wanted.quantities else None
        placed = entry.placed
        return chances_in(
            entry.tally.chances, len(plan.probabilities), placed.weight, score, placed.measured[place].score
        )

    estimated = (cell for cell in members if spec.estimated.name in cell.values)
    return Weighted(table, {cell: reduce(Chances.plus, map(chances, members[cell])) for cell in estimated})


def _added_up(
    members: Members, wanted: Wanted, place: int
) -> tuple[dict[Cell, dict[Quantity, Amount]], dict[Cell, dict[QuantityPair, Amount]]]:
    """Each cell's sums and moments, of the measure at `place`."""
    read, sums, moments = wanted.reader(), {}, {}
    for cell, (first, *others) in members.items():
        sums[cell], moments[cell] = read(first.placed.measured[place].sums)
        for each in others:
            more_sums, more_moments = read(each.placed.measured[place].sums)
            _add(sums[cell], more_sums)
            _add(moments[cell], more_moments)
    return sums, moments


def _add(total: dict[Key, Amount], part: dict[Key, Amount]) -> None:
    for key, amount in part.items():
        total[key] += amount


def _ranks(subject: Subject, measure: Measure, place: int, members: Members) -> "Ranks":
    import numpy as np

    from fairspec.table.ranks import Batch, Ranks

    def batch(entry: Classified) -> Batch:
        tally, placed = entry.tally, entry.placed
        weights, scores = map(tally.lists.get, measure.factors[:2])
        counts = None if weights is None else np.asarray(weights, np.int64)
        if scores is not None:
            return Batch(np.asarray(scores, float), counts, placed.weight)
        # A score too large for a double still ranks above every other.
        score = float(max(-(10**308), min(placed.measured[place].score, 10**308)))
        return Batch(np.broadcast_to(score, tally.rows), counts, placed.weight)

    batches = {cell: list(map(batch, each)) for cell, each in members.items()}
    return Ranks(batches, [each.name for each in subject.bins])

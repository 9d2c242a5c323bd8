"""From a file or a frame to the table of cells."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from fairspec.data.faults import faults_in, refuse_summary_rows, values_never_seen
from fairspec.data.filling import Moments, filled
from fairspec.data.limits import MAX_GROUPS
from fairspec.data.meaning import Meaning, NonconformingError, Placed, columns_in
from fairspec.data.opening import open_source
from fairspec.data.options import ReadOptions
from fairspec.data.plan import plan_for
from fairspec.data.respelling import respell
from fairspec.data.source import Source, places_of
from fairspec.data.tally import Tally, tallies
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import counted
from fairspec.model.spec import WITNESS_WEIGHT, Spec
from fairspec.model.values import Value, value_of
from fairspec.table.table import Cell, CellTable

if TYPE_CHECKING:
    from fairspec.data.people import People
    from fairspec.data.sample import Sample

Choice = Callable[[tuple[str, ...]], Collection[str]]
"""From the graph's nodes that the data has, those to sample."""


class Counts(NamedTuple):
    path: str | None
    table: CellTable
    rows: dict[Cell, int]
    """The rows behind each cell, whatever their weights."""
    read: int
    weight: str | None
    unfiltered: dict[str, int]
    """Rows that were dropped because a `where` met no value, by column."""
    moments: Moments
    continuous: str | None
    """The column of the continuous outcome, if a metric reads it. A cell's outcome is then true where it is known."""
    sample: "Sample | None" = None
    people: "People | None" = None


def count(
    spec: Spec,
    data: object,
    options: ReadOptions,
    choose: Choice | None = None,
    ranks: bool = False,
    columns: Sequence[str] | None = None,
) -> Counts:
    """With `ranks`, the table keeps the mass at each score, whether or not a metric needs it.

    With `columns`, the rows in use come back too, as `people`.
    """
    plan = plan_for(spec, spec.weight.column if spec.weight else None, ranks)
    with closing(open_source(data, plan.columns, options)) as source:
        if plan.weight is None and places_of(WITNESS_WEIGHT, source.names):
            plan = plan_for(spec, WITNESS_WEIGHT, ranks)
        meaning, path = Meaning(spec, plan), source.path
        try:
            found, kept, used = _placed(meaning, source)
        except DataError as failure:
            if not any(each.rule in ("unfit-value", "limit") for each in failure.diagnostics):
                raise
            if not respell(plan, source):
                raise
            found, kept, used = _placed(meaning, source)
        refuse_summary_rows([tally for tally, _ in used], meaning, source)
        read = sum(tally.rows for tally in found)
        if not any(placed.mass for _, placed in used):
            raise _no_rows(spec, read, bool(used), path)
        if unseen := list(values_never_seen(found, meaning, path)):
            raise DataError(*unseen)
        drawn = None
        if choose:
            from fairspec.data.sample import draw

            classes = dict.fromkeys(tally.class_id for tally in found) | {t.class_id: placed for t, placed in used}
            drawn = draw(meaning, source, classes, choose)
        names = [_names(meaning, place, used) for place in range(len(plan.dimensions))]
        people = None
        if columns is not None:
            from fairspec.data.people import list_people

            people = list_people(meaning, source, used, names, columns)

    members: dict[Cell, list[tuple[Tally, Placed]]] = {}
    for tally, placed in used:
        values = tuple([known[group] for known, group in zip(names, placed.groups, strict=True)])
        members.setdefault(Cell(values, placed.outcome, placed.decision, placed.bin), []).append((tally, placed))
    # The query returns its rows in any order, and results must not depend on it.
    table, rows, moments = filled(spec, plan, {cell: members[cell] for cell in sorted(members, key=tuple.__repr__)})
    undecided = [tally for tally, keep in zip(found, kept, strict=True) if keep is None]
    return Counts(
        path, table, rows, read, plan.weight, _lacking(undecided, meaning), moments, plan.truth, drawn, people
    )


def _placed(meaning: Meaning, source: Source) -> tuple[list[Tally], list[bool | None], list[tuple[Tally, Placed]]]:
    """The tallies, whether `where` keeps each, and the places of those that it does."""
    found = tallies(meaning.plan, source)
    try:
        kept = [meaning.keeps(tally) for tally in found]
        used = ((tally, meaning.place(tally)) for tally, keep in zip(found, kept, strict=True) if keep)
        return found, kept, list(_within_limits(used, meaning, source.path))
    except NonconformingError:
        raise DataError(*faults_in(tallies(meaning.plan, source, numbered=True), meaning, source.path)) from None


def _within_limits(
    used: Iterator[tuple[Tally, Placed]], meaning: Meaning, path: str | None
) -> Iterator[tuple[Tally, Placed]]:
    """An identifier is refused as soon as it shows, not once all its values have been read."""
    seen: dict[str, set[object]] = {dimension: {None} for dimension in meaning.plan.dimensions}
    for tally, placed in used:
        for (dimension, groups), group in zip(seen.items(), placed.groups, strict=True):
            groups.add(group)
            if len(groups) - 1 > MAX_GROUPS:
                column = meaning.plan.columns[meaning.spec.column_of(dimension)]
                message = f"column `{column.name}` has more than {MAX_GROUPS:,} values, too many to be groups"
                banded = "`protected age { young < 25, older = * }`"
                advice = f"check that it is not an identifier; band a number, as in {banded}"
                raise DataError(diagnose("limit", message, column.span, help=advice, path=path))
        yield tally, placed


def _names(meaning: Meaning, place: int, used: list[tuple[Tally, Placed]]) -> dict[str | Value | None, str | None]:
    """What each group of one dimension is called: as the spec spells it, else as most of its rows do."""
    dimension = meaning.plan.dimensions[place]
    names: dict[str | Value | None, str | None] = {}
    spellings: Counter[str] = Counter()
    for tally, placed in used:
        group = placed.groups[place]
        if isinstance(group, Value):
            spellings[group.text] += tally.rows
        else:
            names[group] = group
    if spellings:
        ranked = sorted(spellings, key=lambda text: (-spellings[text], text))
        for text in (*meaning.spec.named_values.get(dimension, ()), *ranked):
            names.setdefault(value_of(text), text)
    return names


def _lacking(undecided: list[Tally], meaning: Meaning) -> dict[str, int]:
    columns = dict.fromkeys(column for each in meaning.spec.filters for column in columns_in(each.condition))
    lacking = {
        column: sum(tally.rows for tally in undecided if meaning.value(column, tally.texts[column]) is None)
        for column in columns
    }
    return {column: rows for column, rows in lacking.items() if rows}


def _no_rows(spec: Spec, read: int, weightless: bool, path: str | None) -> DataError:
    if weightless:
        span = spec.weight.span if spec.weight else None
        return DataError(diagnose("no-rows", "every row has a weight of 0", span, path=path))
    if not read:
        return DataError(diagnose("no-rows", "the data has no rows", path=path))
    message = f"`where` keeps none of the {counted(read, 'row')} of {path or 'the frame'}"
    advice = "check that its values are spelt as in the data"
    return DataError(diagnose("no-rows", message, spec.filters[0].span, help=advice))

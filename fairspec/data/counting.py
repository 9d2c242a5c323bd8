"""From a file or a frame to the table of cells, and the ledger of everyone in it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from fairspec.catalog.events import OUTCOME
from fairspec.catalog.expression import totals_in
from fairspec.data import ambiguity, totals
from fairspec.data.ambiguity import unused_counts
from fairspec.data.cells import Census, tables_of
from fairspec.data.classify import Classifier, NonconformingError, Placed, split_by_counts
from fairspec.data.ledger import Classified, Ledger, ledger_of
from fairspec.data.limits import MAX_GROUPS, SMALL_TABLE
from fairspec.data.margins import overlapping_rows
from fairspec.data.options import ReadOptions
from fairspec.data.plan import Plan, counted_decisions, plan_for
from fairspec.data.query import ColumnReading
from fairspec.data.refusals import faults_in, missing_column
from fairspec.data.relation import Origin, PassedOver, Relation, places_of
from fairspec.data.sources.opening import opened
from fairspec.data.spelling import Spelling, settled
from fairspec.data.tally import Tallies, Tally, tallies
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.wording import counted
from fairspec.model.conditions import Top
from fairspec.model.spec import WITNESS_WEIGHT, Spec
from fairspec.model.values import Value, canonical, value_of
from fairspec.model.variables import Subject
from fairspec.table.counted import CountedTable

if TYPE_CHECKING:
    from fairspec.data.people import People
    from fairspec.data.sample import Sample

NodeChooser = Callable[[tuple[str, ...]], Collection[str]]
"""From the graph's nodes that the data has, those to sample."""


class Counts(NamedTuple):
    path: str | None
    tables: dict[Subject, CountedTable]
    ledger: Ledger
    weight: str | None
    waived: tuple[Diagnostic, ...]
    """Refusals that the spec waives."""
    sample: "Sample | None" = None
    people: "People | None" = None

    @property
    def table(self) -> CountedTable:
        """The first, which has everyone."""
        return next(iter(self.tables.values()))


def count(
    spec: Spec,
    data: object,
    options: ReadOptions,
    choose: NodeChooser | None = None,
    ranks: bool = False,
    columns: Sequence[str] | Callable[[Sequence[str]], Sequence[str] | None] | None = None,
) -> Counts:
    """With `ranks`, everyone needs a score, and the table keeps the mass at each.

    With `columns`, or a function that picks them from all the data's, the rows in use come back too, as `people`.
    """
    plan = plan_for(spec, spec.weight.column if spec.weight else None, ranks)
    with opened(data, plan.columns, options) as relation:
        if plan.weight is None and places_of(WITNESS_WEIGHT, relation.names):
            plan = plan_for(spec, WITNESS_WEIGHT, ranks)
        spelling = Spelling(relation.decimal, is_stated=options.decimal is not None)
        census = _census(spec, plan, relation, spelling, needs_score=ranks)
        if _needs_scores_of_unknown(spec, plan, census.entries):
            plan = plan_for(spec, plan.weight, ranks=True)
            census = _census(spec, plan, relation, spelling, needs_score=False)
        drawn = people = None
        if choose:
            from fairspec.data.sample import draw

            drawn = draw(census, choose)
        if (wanted := columns(relation.names) if callable(columns) else columns) is not None:
            from fairspec.data.people import list_people

            people = list_people(census, wanted)
        origins = _with_passed_over(relation, census.passed_over)
    ledger = ledger_of(census.classifier, census.entries, origins)
    tables = tables_of(spec, plan, census.entries)
    return Counts(relation.path, tables, ledger, plan.weight, tuple(census.waived), drawn, people)


def _census(spec: Spec, plan: Plan, relation: Relation, spelling: Spelling, needs_score: bool) -> Census:
    (reading, found), path = _read(plan, relation, spelling), relation.path
    while True:
        whole, passed_over, doubts = found.each, [], []
        if reading.closely:
            sorter = totals.Sorter(spec, plan, relation, whole)
            whole, passed_over, doubts = sorter.people, sorter.passed_over, sorter.doubts
            _refuse_unless_waived(spec, doubts)
        people = [part for tally in whole for part in split_by_counts(tally, spec, plan)]
        classifier = Classifier(spec, plan, [*whole, *people] if counted_decisions(spec) else people, needs_score)
        # SQL ranks the rows before Python has said which of them compete, so it may have to rank them again.
        unranked = _unranked(classifier, found.each, people)
        if unranked == reading.unranked:
            break
        reading = reading._replace(unranked=unranked)
        found = tallies(plan, relation, reading)
    if misread := list(ambiguity.misread_percentages(classifier, found.marks, path)):
        raise DataError(*misread)
    try:
        filtered = [(tally, classifier.filtered(tally)) for tally in people]
        for tally in whole if counted_decisions(spec) else ():
            if all(classifier.filtered(tally)):
                classifier.place(tally)  # Its parts would hide a stage that is larger than the one before.
        _refuse_identifiers(classifier, [tally for tally, results in filtered if all(results)], path)
        doubts += ambiguity.ambiguous_values(classifier, filtered)
        doubts += ambiguity.values_that_name_columns(classifier, relation.names)
        _refuse_unless_waived(spec, doubts)
        placed = [
            (classifier.place if all(results) else classifier.place_roughly)(tally) for tally, results in filtered
        ]
    except NonconformingError:
        ids = {tally.class_id for tally in people}
        numbered = whole if reading.closely else tallies(plan, relation, reading, numbered=True).each
        raise DataError(*faults_in((each for each in numbered if each.class_id in ids), classifier, path)) from None
    entries = list(_entries(classifier, filtered, placed))
    kept = [each for each in entries if all(each.filtered)]
    if not any(each.placed.mass for each in kept):
        raise _no_rows(spec, sum(tally.rows for tally in whole), bool(kept), path)
    strays = ambiguity.words_among_figures(classifier, [each.tally for each in kept], path)
    if faults := [*strays, *ambiguity.values_never_seen(classifier, path)]:
        raise DataError(*faults)
    doubts += ambiguity.outside_stages(classifier, kept)
    _refuse_unless_waived(spec, doubts)
    if plan.weight is None and plan.dimensions and sum(tally.rows for tally in found.each) <= SMALL_TABLE:
        doubts += unused_counts(relation, {place for places in reading.own.values() for place in places})
        _refuse_unless_waived(spec, doubts)
    if plan.has_counts and sum(tally.rows for tally in found.each) <= SMALL_TABLE:
        doubts += overlapping_rows(spec, plan, kept, relation)
        _refuse_unless_waived(spec, doubts)
    classes = dict.fromkeys((tally.class_id for tally in found.each), False) | {e.tally.class_id: True for e in kept}
    return Census(relation, reading, spelling, classifier, entries, classes, passed_over, doubts)


def _unranked(classifier: Classifier, found: Sequence[Tally], people: Sequence[Tally]) -> dict[Top, set[int]]:
    """Totals and notes take no place in a list, and nor do those who are outside it."""
    ids, unranked = {tally.class_id for tally in people}, {}
    for top in classifier.plan.tops:
        if own := {
            each.tops[top][1] for each in found if each.class_id not in ids or classifier.takes_no_place(top, each)
        }:
            unranked[top] = own
    return unranked


def _read(plan: Plan, relation: Relation, spelling: Spelling) -> tuple[ColumnReading, Tallies]:
    """Count on the likeliest reading, and again only where the counts call for another. Most data takes one pass."""
    own = {name: places_of(name, relation.names) for name in plan.columns}
    if absent := [column for column in plan.columns.values() if not own[column.name]]:
        raise DataError(*(missing_column(column, relation) for column in absent))
    # A column of which the spec asks only whether it has a value does not show its labels in the counts.
    shown = {place for name, places in own.items() if plan.columns[name].grain != "presence" for place in places}
    unread = [place for place in range(len(relation.names)) if place not in shown]
    spellings = dict.fromkeys(own, spelling)
    closely = relation.most_rows is not None and relation.most_rows <= SMALL_TABLE
    while True:
        others = unread if closely or plan.has_counts else [place for place in unread if not place]
        reading = ColumnReading(own, others, spellings, closely)
        found = tallies(plan, relation, reading)
        spellings = spellings | {
            name: settled(spellings[name], marks, name, own[name][0], relation) for name, marks in found.marks.items()
        }
        is_small = sum(tally.rows for tally in found.each) <= SMALL_TABLE
        closely = closely or is_small or found.has_label or totals.may_hold_nobody(plan, found.each)
        if (spellings, closely) == (reading.spellings, reading.closely):
            return reading, found


def _refuse_unless_waived(spec: Spec, doubts: Sequence[Diagnostic]) -> None:
    if refusals := [each for each in doubts if not spec.waives(each.rule)]:
        raise DataError(*refusals)


def _refuse_identifiers(classifier: Classifier, kept: Sequence[Tally], path: str | None) -> None:
    spec = classifier.spec
    for dimension in classifier.plan.dimensions:
        column, attribute = classifier.plan.columns[spec.column_of(dimension)], spec.divider(dimension)
        present = classifier.columns[column.name].present
        if len(present) <= MAX_GROUPS or (attribute and (attribute.groups or attribute.period)):
            continue
        if len({present.get(tally.texts[column.name] or "") for tally in kept} - {None}) > MAX_GROUPS:
            message = f"column `{column.name}` has more than {MAX_GROUPS:,} values, too many to be groups"
            advice = (
                "check that it is not an identifier; band a number, as in `protected age { young < 25, older = * }`"
            )
            raise DataError(diagnose("limit", message, column.span, help=advice, path=path))


def _entries(
    classifier: Classifier, filtered: Sequence[tuple[Tally, list[bool | None]]], places: Sequence[Placed]
) -> Iterator[Classified]:
    names = [_names(classifier, dimension) for dimension in classifier.plan.dimensions]
    for (tally, results), placed in zip(filtered, places, strict=True):
        values = [
            known[each] if type(each) is Value else each for known, each in zip(names, placed.groups, strict=True)
        ]
        yield Classified(tally, results, placed, tuple(values))  # type: ignore[arg-type]


def _names(classifier: Classifier, dimension: str) -> dict[Value, str]:
    """What each value of one dimension is called: as the spec spells it, else as most of its rows do."""
    column = classifier.columns[classifier.spec.column_of(dimension)]
    names = {value_of(text): text for text in classifier.spec.named_values.get(dimension, ())}
    for text in sorted(column.present, key=lambda text: (-column.held[text], text)):
        if (value := column.present[text]) not in names:
            names[value] = canonical(value)
    return names


def _needs_scores_of_unknown(spec: Spec, plan: Plan, entries: Sequence[Classified]) -> bool:
    """The ends of a mean score among the positives depend on the score of each person with no outcome."""
    unranked = [subject for each in plan.measures if not each.wanted.has_ranks for subject in each.subjects]
    outcomes = {
        each.subject.recorded.roles[OUTCOME]
        for each in spec.measuring
        for total in chain(*map(totals_in, each.expressions))
        if each.subject in unranked and total.quantity == "score" and total.event.get(OUTCOME)
    }
    return any(each.placed.values[name] is None for name in outcomes for each in entries if all(each.filtered))


def _with_passed_over(relation: Relation, rows: Sequence[PassedOver]) -> list[Origin]:
    """Pooled files have their rows numbered through, so what was passed over among those belongs to the pool."""
    origins = relation.origins
    if len(origins) > 1:
        return [*origins, Origin(path=relation.path, passed_over=tuple(rows))] if rows else origins
    return [origins[0].model_copy(update={"passed_over": (*origins[0].passed_over, *rows)})]


def _no_rows(spec: Spec, read: int, weightless: bool, path: str | None) -> DataError:
    if weightless:
        span = spec.weight.span if spec.weight else None
        return DataError(diagnose("no-rows", "every row has a weight of 0", span, path=path))
    if not read:
        return DataError(diagnose("no-rows", "the data has no rows", path=path))
    message = f"`where` keeps none of the {counted(read, 'row')} of {path or 'the frame'}"
    advice = "check that its values are spelt as in the data"
    return DataError(diagnose("no-rows", message, spec.filters[0].span, help=advice))

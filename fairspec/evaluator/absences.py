"""Who is not in the figures: rows that lack a value, and groups that lack rows."""

from collections import Counter
from collections.abc import Iterator

from fairspec.catalog.expression import Scope
from fairspec.data.counting import Counts
from fairspec.data.meaning import columns_in
from fairspec.evaluator.report import LeftOut, approximate
from fairspec.model.conditions import InGroups, IsMissing, OneOf, Test, holds
from fairspec.model.spec import Attribute, Spec
from fairspec.model.values import fold, value_of
from fairspec.table.table import CellTable


def left_out(counts: Counts) -> Iterator[LeftOut]:
    spec, dimensions = counts.table.spec, counts.table.dimensions
    for column, rows in counts.unfiltered.items():
        yield LeftOut(column=column, rows=rows, of="everything")
    for place, dimension in enumerate(dimensions):
        if rows := sum(rows for cell, rows in counts.rows.items() if cell.values[place] is None):
            mass = sum(sums["mass"] for cell, sums in counts.table.cells.items() if cell.values[place] is None)
            people = approximate(mass) if counts.weight else None
            yield LeftOut(column=spec.column_of(dimension), rows=rows, of="groups", people=people)
    unknown = {cell: rows for cell, rows in counts.rows.items() if cell.outcome is None}
    column = ", ".join(columns_in(spec.outcome.condition)) if spec.outcome else counts.continuous or ""
    if column and unknown:
        yield LeftOut(column=column, rows=sum(unknown.values()), of="outcomes")
        for attribute in spec.attributes:
            place = dimensions.index(attribute.name)
            by_group: Counter[str] = Counter()
            for cell, rows in unknown.items():
                if (group := cell.values[place]) is not None:
                    by_group[group] += rows
            for name, rows in sorted(by_group.items()):
                yield LeftOut(column=column, rows=rows, of="outcomes", group={attribute.name: name})


def empty_groups(table: CellTable) -> list[Scope]:
    """The groups that the spec expects and the data lacks."""
    spec = table.spec
    return [
        ((attribute.name, name),)
        for attribute in spec.attributes
        for name in _expected(attribute, spec)
        if not table.size(((attribute.name, name),))
    ]


def _expected(attribute: Attribute, spec: Spec) -> list[str]:
    """Its named groups, less those that only catch leftovers and those that `where` or `shares` rules out."""
    names = list(spec.named_values.get(attribute.name, ()))
    if attribute.groups:
        names = [g.name for g in attribute.groups if not all(isinstance(test, IsMissing) for test in g.tests or ())]
    for table in spec.tables:
        if table.kind == "shares" and attribute.name in table.dimensions:
            peopled = {dict(entry.scope)[attribute.name] for entry in table.entries if entry.high}
            names = [name for name in names if name in peopled]
    return [name for name in names if _may_be_kept(attribute, name, spec)]


def _may_be_kept(attribute: Attribute, name: str, spec: Spec) -> bool:
    def result(test: Test) -> bool | None:
        if fold(test.column) != fold(attribute.column):
            return None
        if isinstance(test, InGroups) and test.groups == attribute.groups:
            return name in test.names
        return value_of(name) in test.values if isinstance(test, OneOf) and not attribute.groups else None

    return all(holds(each.condition, result) is not False for each in spec.filters)

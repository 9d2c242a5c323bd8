"""The groups that a spec expects, and that have no rows."""

from fairspec.catalog.events import Scope
from fairspec.model.conditions import InGroups, IsMissing, OneOf, Test, holds
from fairspec.model.spec import Spec
from fairspec.model.values import fold, value_of
from fairspec.model.variables import Attribute
from fairspec.table.table import CellTable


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

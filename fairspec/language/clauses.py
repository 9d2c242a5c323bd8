"""Reads the clauses that follow a criterion, a bound or a report."""

from fractions import Fraction

from fairspec.catalog.criteria import CLAUSES
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import code_listing
from fairspec.language.dimensions import Dimensions
from fairspec.language.reading import error, number_of, repeated
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import Grouping

Clauses = dict[str, Node]
CLAUSE_KINDS = frozenset().union(*CLAUSES.values())


def clauses_of(statement: Node) -> Clauses:
    clauses: Clauses = {}
    for node in statement.nodes(*CLAUSE_KINDS):
        if node.kind in clauses:
            raise repeated(f"`{node.kind}`", node.span, clauses[node.kind].span)
        clauses[node.kind] = node
    return clauses


def refuse_other_clauses(clauses: Clauses, allowed: frozenset[str], who: str) -> None:
    for kind, node in clauses.items():
        if kind not in allowed:
            advice = f"it takes {code_listing(sorted(allowed))}"
            raise error("misuse", f"{who} does not take `{kind}`", node.span, help=advice)


def amount_of(clauses: Clauses, kind: str) -> Fraction | None:
    amount = number_of(clauses[kind].nodes()[0]) if kind in clauses else None
    if amount is not None and amount < 0:
        raise error("out-of-range", f"`{kind}` cannot be negative", clauses[kind].span)
    return amount


def has_reference(dimensions: Dimensions, grouping: Grouping) -> bool:
    attributes = dimensions.attributes
    return all(attributes[name].reference for name in grouping if name in attributes)


def require_reference(dimensions: Dimensions, across: tuple[Grouping, ...], span: Span, who: str) -> None:
    for grouping in across:
        if not grouping:
            advice = "add `across ATTRIBUTE`, for an attribute that has a `reference`"
            raise error("undeclared", f"{who} compares a group with its reference", span, help=advice)
        if lacking := [name for name in grouping if not has_reference(dimensions, (name,))]:
            advice = f"end `protected {lacking[0]}` with `reference GROUP`"
            raise error("undeclared", f"{who} needs a reference group for `{lacking[0]}`", span, help=advice)

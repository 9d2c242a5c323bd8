"""What `where` does to a graph. It selects on an effect of the columns that it reads (Berkson, 1946)."""

from collections.abc import Collection, Iterator

from fairspec.causal.structure import Pair, Structure
from fairspec.model.conditions import Condition, InGroups, IsMissing, Logic, OneOf, Truth, columns_in
from fairspec.model.spec import Spec
from fairspec.model.values import fold

_OUTSIDE = "`outside"
"""Stands for every column that the graph leaves out. They may be related to each other, but not to its nodes."""


def among_kept(spec: Spec, structure: Structure, missing_by_chance: Collection[str] = ()) -> Structure:
    """The structure of the rows that `where` keeps: each clause fixes the node that it pins, or else a new child.

    A clause that only asks for a value of one of the nodes `missing_by_chance` selects on nothing.
    """
    pinned: set[str] = set()
    edges: list[Pair] = []
    for clause in where_clauses(spec):
        parents = sorted({node for column in columns_in(clause) for node in _nodes_of(spec, column) or [_OUTSIDE]})
        if _asks_for_a_value(clause) and all(node in missing_by_chance for node in parents):
            continue
        if node := _pinned_node(spec, clause):
            pinned.add(node)
        elif parents != [_OUTSIDE]:
            child = "`where " + "`".join(parents)
            edges += [(parent, child) for parent in parents]
    if not (pinned or edges):
        return structure
    return Structure(structure.dag, [*structure.dag.edges, *edges], fixed=pinned.union(child for _, child in edges))


def columns_outside(spec: Spec) -> list[str]:
    """The columns that `where` reads, and of which the graph says nothing."""
    columns = (column for each in spec.filters for column in columns_in(each.condition))
    return [column for column in dict.fromkeys(columns) if not _nodes_of(spec, column)]


def where_clauses(spec: Spec) -> list[Condition]:
    """The parts that must all hold. Each selects by itself: `a and b` does not relate the two, as `a or b` does."""
    return [clause for each in spec.filters for clause in _clauses(each.condition)]


def _clauses(condition: Condition) -> Iterator[Condition]:
    match condition:
        case Logic("and", parts) | Logic("not", (Logic("not", parts),)):
            for part in parts:
                yield from _clauses(part)
        case Logic("not", (Logic("or", parts),)):
            for part in parts:
                yield from _clauses(Logic("not", (part,)))
        case _:
            yield condition


def _nodes_of(spec: Spec, column: str) -> list[str]:
    """The column's own node. If it has none, the outcome or decision that is made from it carries its causes."""
    assert spec.graph is not None
    if node := spec.graph.node(column):
        return [node]
    labels = (each for each in (spec.outcome, spec.decision) if each and spec.graph.node(each.name))
    return [label.name for label in labels if fold(column) in map(fold, columns_in(label.condition))]


def _asks_for_a_value(clause: Condition) -> bool:
    match clause:
        case Logic("not", (IsMissing() | Logic("is missing"),)):
            return True
    return False


def _pinned_node(spec: Spec, clause: Condition) -> str | None:
    """The node that has one value wherever the clause holds."""
    assert spec.graph is not None
    if not _leaves_one_value(clause):
        return None
    (column,) = columns_in(clause)
    node = spec.graph.node(column)
    # A label may take the name of one of the several columns that it reads.
    labels = (each for each in (spec.outcome, spec.decision) if each and each.name == node)
    return None if any(len(columns_in(label.condition)) > 1 for label in labels) else node


def _leaves_one_value(clause: Condition) -> bool:
    match clause:
        case Truth() | Logic("not", (Truth(),)):
            return True
        case OneOf(values=(value,)):
            return value.date is None  # A day takes every time on it.
        case InGroups(groups=groups, names=(name,)):
            tests = next(group.tests for group in groups if group.name == name)
            return tests is not None and len(tests) == 1 and _leaves_one_value(tests[0])
    return False

"""The independences that a graph implies, among the rows that `where` keeps.

`where` selects on an effect of the columns that it reads (Berkson, 1946), so it adds nodes that are held fixed.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import networkx as nx

from fairspec.causal.structure import Pair, Structure
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.conditions import Condition, InGroups, IsMissing, Logic, OneOf, Truth, columns_in
from fairspec.model.spec import Graph, Spec
from fairspec.model.values import fold

_OUTSIDE = "`outside"
"""Stands for every column that the graph leaves out. They may be related to each other, but not to its nodes."""

MOST_VARIABLES = 8


def among_kept(spec: Spec, structure: Structure, missing_by_chance: Collection[str] = ()) -> Structure:
    """The structure of the rows that `where` keeps: each clause fixes the node that it pins, or else a new child.

    A clause that only asks for a value of one of the nodes `missing_by_chance` selects on nothing.
    """
    pinned: set[str] = set()
    edges: list[Pair] = []
    for clause in where_clauses(spec):
        read: set[str] = set()
        for column in columns_in(clause):
            read.update(_nodes_of(spec, column) or [_OUTSIDE])
        parents = sorted(read)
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
    labels = (label for label in spec.indicators if spec.graph.node(label.name))
    return list(dict.fromkeys(label.variable for label in labels if fold(column) in map(fold, label.columns)))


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
    if any(each.name == node and len(each.columns) > 1 for each in (*spec.indicators, *spec.attributes)):
        return None
    return node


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


class Separation(NamedTuple):
    """`target` is independent of `others`, taken together, given `given`."""

    target: str
    others: frozenset[str]
    given: frozenset[str]

    def follows_from(self, other: "Separation") -> bool:
        """By decomposition and weak union."""
        within = self.others | self.given <= other.others | other.given
        return self != other and self.target == other.target and other.given <= self.given and within


def separations(graph: Graph, structure: Structure, nodes: list[str], never_given: Collection[str]) -> list[Separation]:
    """Statements from which every d-separation among `nodes` follows, the weakest first.

    Each target is compared only with the nodes before it in the list: the chain rule gives the rest. A statement about
    several others comes with its single cases, which make plainer explanations and smaller problems.
    """
    if len(nodes) > MOST_VARIABLES:
        message = (
            f"`check` relates at most {MOST_VARIABLES} attributes, columns, outcomes and decisions through a graph"
        )
        raise SpecError(diagnose("limit", message, graph.span))
    small = structure.projection(nodes)
    found = []
    for place, target in enumerate(nodes):
        for given in _subsets([node for node in nodes if node != target and node not in never_given]):
            earlier = [node for node in nodes[:place] if node not in given]
            if others := frozenset(node for node in earlier if small.is_separated([target], [node], given)):
                found.append(Separation(target, others, given))
    strongest = [each for each in found if not any(each.follows_from(other) for other in found)]
    singles = (each._replace(others=frozenset([node])) for each in strongest for node in each.others)
    return sorted(
        {*strongest, *singles},
        key=lambda each: (len(each.others), len(each.given), each.target, sorted(each.others), sorted(each.given)),
    )


def _subsets(nodes: list[str]) -> Iterator[frozenset[str]]:
    return map(frozenset, chain.from_iterable(combinations(nodes, size) for size in range(len(nodes) + 1)))


def is_unconfounded(structure: Structure, cause: str, effect: str) -> bool:
    """Whether `cause` is independent of all else that goes into `effect`, so that only its own effect ties the two.

    Each node is a function of its own noise and its ancestors'. Fixing a node ties all of those noises together.
    """
    fixed = structure.fixed

    def noises(node: str, constants: Collection[str]) -> set[str]:
        return structure.sources(node, constants).difference(constants) | {node}

    tied = noises(cause, fixed)
    loose = [noises(node, fixed) for node in fixed]
    while touching := [each for each in loose if each & tied]:
        loose = [each for each in loose if not each & tied]
        tied = tied.union(*touching)
    # A fixed node that `cause` reaches would have another value if `cause` had, so it is no constant here.
    return tied.isdisjoint(noises(effect, {cause, *(fixed - structure.effects(cause))}))


class Implication(NamedTuple):
    """`first` and `second` are independent at any values of `given`. An edge `first -> second` would make no cycle."""

    first: str
    second: str
    given: tuple[str, ...]


def implications(
    structure: Structure, observed: Sequence[str], foremost: Collection[str], most: int
) -> tuple[list[Implication], int]:
    """An independence for each edge that is left out between `observed` nodes.

    It looks at `most` pairs, those with `foremost` nodes first, and also says how many are left.
    """
    dag, seen = structure.dag, set(observed) - structure.fixed
    ordered = [node for node in nx.topological_sort(dag) if node in seen]
    pairs = [(first, second) for first, second in combinations(ordered, 2) if not dag.has_edge(first, second)]
    pairs.sort(key=lambda pair: -sum(node in foremost for node in pair))
    found = []
    for first, second in pairs[:most]:
        usable = (seen - {first, second}) | structure.fixed
        given = nx.find_minimal_d_separator(dag, first, second, included=set(structure.fixed), restricted=usable)
        if given is not None:
            found.append(Implication(first, second, tuple(node for node in observed if node in given and node in seen)))
    return found, len(pairs[most:])

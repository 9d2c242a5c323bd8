"""The independences that a graph implies among the nodes that can be seen: one for each edge that it leaves out."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import networkx as nx

from fairspec.causal.structure import Structure


class Implication(NamedTuple):
    """`first` and `second` are independent at any values of `given`. An edge `first -> second` would make no cycle."""

    first: str
    second: str
    given: tuple[str, ...]


def implications(
    structure: Structure, observed: Sequence[str], foremost: Collection[str], most: int
) -> tuple[list[Implication], int]:
    """Looks at `most` pairs with no edge, those with `foremost` nodes first, and also says how many are left."""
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

"""Paths and separation. Each question, and each path that is asked for, costs at most one pass over the edges."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import combinations, count, pairwise
from typing import NamedTuple

import networkx as nx

from fairspec.model.spec import Edge, Graph

Pair = tuple[str, str]


class _Trail(NamedTuple):
    """A path so far. Paths that begin alike share their beginning."""

    node: str
    before: _Trail | None = None

    def nodes(self) -> list[str]:
        found, trail = [self.node], self
        while trail.before:
            trail = trail.before
            found.append(trail.node)
        return found[::-1]


class Structure:
    """Directed edges, and pairs of nodes that share a hidden cause."""

    def __init__(
        self, nodes: Iterable[str], edges: Iterable[Pair], confounded: Iterable[Pair] = (), fixed: Iterable[str] = ()
    ) -> None:
        self.fixed = frozenset(fixed)
        """The nodes that have one value for everyone. Every separation is given these."""
        self.dag: nx.DiGraph[str] = nx.DiGraph()
        """Each hidden cause is a node of its own here, under a name that no spec can write."""
        self.dag.add_nodes_from(nodes)
        self.dag.add_edges_from(edges)
        self.dag.add_edges_from((f"`{first}`{second}", end) for first, second in confounded for end in (first, second))

    @classmethod
    def of(cls, graph: Graph) -> Structure:
        edges = [(edge.cause, edge.effect) for edge in graph.edges]
        return cls(graph.nodes, edges, [(edge.cause, edge.effect) for edge in graph.confounded])

    def is_separated(self, first: Collection[str], second: Collection[str], given: Collection[str] = ()) -> bool:
        """What is fixed is independent of everything."""
        return nx.is_d_separator(self.dag, set(first) - self.fixed, set(second) - self.fixed, {*given, *self.fixed})

    def path(self, source: str, target: str, avoiding: Collection[str] = ()) -> list[str] | None:
        """A shortest directed path that passes through none of `avoiding`."""
        try:
            return nx.shortest_path(nx.restricted_view(self.dag, set(avoiding) - {source, target}, []), source, target)
        except nx.NetworkXNoPath:
            return None

    def paths(self, sources: Sequence[str], target: str, through: Collection[str]) -> Iterator[list[str]]:
        """The directed paths whose inner nodes are all in `through`, shortest first. There may be very many.

        This is A* search. It knows exactly how far each node is from `target`, so it follows no dead end.
        """
        distances, inner = {target: 0}, [target]
        for node in inner:
            for cause in self.dag.pred[node]:
                if cause not in distances:
                    distances[cause] = distances[node] + 1
                    if cause in through:
                        inner.append(cause)
        onward = set(inner)
        # Among paths of one length the latest is taken first, so that one is finished before the next is begun.
        pending: list[tuple[int, int, _Trail]] = []
        latest = count(0, -1)
        for source in reversed(sources):
            if source in distances:
                heappush(pending, (distances[source], next(latest), _Trail(source)))
        while pending:
            length, _, trail = heappop(pending)
            if trail.node == target:
                yield trail.nodes()
                continue
            steps = length - distances[trail.node] + 1
            for effect in reversed([each for each in self.dag.succ[trail.node] if each in onward]):
                heappush(pending, (steps + distances[effect], next(latest), _Trail(effect, trail)))

    def sources(self, node: str, stopping_at: Collection[str] = ()) -> set[str]:
        """The ancestors of `node`, found without going back past any of `stopping_at`."""
        return _reachable(self.dag.pred, node, stopping_at)

    def effects(self, node: str, stopping_at: Collection[str] = ()) -> set[str]:
        return _reachable(self.dag.succ, node, stopping_at)

    def downstream(self, sources: Collection[str], held: Collection[str]) -> set[str]:
        """The other nodes that a change of the `sources` reaches, while the `held` nodes stay as they were."""
        reached = {node for source in sources for node in self.effects(source, held)}
        return reached.difference(sources, held)

    def projection(self, nodes: Collection[str]) -> Structure:
        """The graph among `nodes` and the fixed ones that has the same separations (Verma's latent projection)."""
        kept = list(dict.fromkeys([*nodes, *sorted(self.fixed)]))
        sources = {node: self.sources(node, kept) for node in kept}
        edges = [(cause, node) for node in kept for cause in kept if cause in sources[node]]
        confounded = [(a, b) for a, b in combinations(kept, 2) if (sources[a] & sources[b]).difference(kept)]
        return Structure(kept, edges, confounded, self.fixed)


def _reachable(neighbours: Mapping[str, Iterable[str]], node: str, stopping_at: Collection[str]) -> set[str]:
    found: set[str] = set()
    pending = [node]
    while pending:
        new = set(neighbours[pending.pop()]) - found
        found |= new
        pending += new.difference(stopping_at)
    return found


def edges_along(graph: Graph, *paths: list[str]) -> list[Edge]:
    pairs = dict.fromkeys(pair for path in paths for pair in pairwise(path))
    steps = {pair: place for place, pair in enumerate(pairs)}
    along = (edge for edge in graph.edges if (edge.cause, edge.effect) in steps)
    return sorted(along, key=lambda edge: steps[edge.cause, edge.effect])

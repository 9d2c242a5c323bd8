"""Nodes that are probably misspelt. Any new name makes a new node, so a slip cuts a path and the graph still parses."""

import re
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import islice, product

from fairspec.diagnostics import Diagnostic, Label, Span, diagnose
from fairspec.model.conditions import columns_in
from fairspec.model.spec import Graph, Spec
from fairspec.model.values import fold, shortenings
from fairspec.model.variables import Attribute, ContinuousOutcome, Score

MOST_WARNINGS = 10
_LONGEST_NAME = 100
_WAIVER = 'if they are different things, add `allow misspelt-node because "REASON"`'


def misspelt_nodes(spec: Spec, absent: Collection[str] | None = None) -> list[Diagnostic]:
    """`absent` has the nodes that the data lacks, if there is data."""
    if (graph := spec.graph) is None:
        return []
    named = _names_outside_graph(spec)
    nodes = {name: graph.node(name) for name in named} | {node: node for node in graph.nodes}
    # A name that the spec declares or the data holds is spelt as it was meant.
    vouched = {*graph.latents, *(node for name in named if (node := nodes[name]))}
    if absent is not None:
        vouched |= set(graph.nodes).difference(absent)
    slips = [
        (name, other)
        for name, other in _near_pairs([node for node in graph.nodes if node not in vouched], list(nodes))
        if _is_slip(name, other, is_doubted=absent is not None and nodes[other] in vouched)
    ]
    found = [_left_out(graph, name, other, named[other]) for name, other in slips if nodes[other] is None]
    pairs = [(name, node) for name, other in slips if (node := nodes[other])]
    found += islice(_cuts(spec, graph, pairs, vouched), MOST_WARNINGS)
    return found[:MOST_WARNINGS]


def _names_outside_graph(spec: Spec) -> dict[str, Span]:
    """What the other statements call the things that a graph could hold, each with one that does."""
    declared = (*spec.attributes, *spec.results)
    names = [(each.name, each.span) for each in declared]
    names += [(each.column, each.span) for each in declared if isinstance(each, Attribute | ContinuousOutcome | Score)]
    names += [(column, each.span) for each in spec.indicators for column in columns_in(each.condition)]
    names += [(column, each.span) for each in spec.filters for column in columns_in(each.condition)]
    names += [(name, each.span) for each in (*spec.requirements, *spec.assumptions) for name in each.given]
    return dict(reversed(names))


def _near_pairs(suspects: list[str], names: list[str]) -> Iterator[tuple[str, str]]:
    """Each suspect with the names that may be one slip from it. An index spares comparing every pair."""

    def keys(name: str) -> list[tuple[str, str]]:
        letters, digits = re.sub(r"[\W\d_]", "", fold(name)), re.sub(r"\D", "", name)
        return [(each, digits) for each in sorted(shortenings(letters))] if len(name) <= _LONGEST_NAME else []

    index: dict[tuple[str, str], list[str]] = {}
    for name in names:
        for key in keys(name):
            index.setdefault(key, []).append(name)
    for name in suspects:
        near = dict.fromkeys(other for key in keys(name) for other in index[key] if other != name)
        yield from ((name, other) for other in near)


def _is_slip(name: str, other: str, is_doubted: bool) -> bool:
    """Whether they differ by a separator, or by a slip in one word. `is_doubted` if the data has only `other`."""
    first, second = _words(name), _words(other)
    if "".join(first) == "".join(second):
        return _numbers(first) == _numbers(second)
    if len(first) != len(second):
        return False
    differing = [pair for pair in zip(first, second, strict=True) if pair[0] != pair[1]]
    if len(differing) != 1:
        return False
    short, long = sorted(differing[0], key=len)
    if len(long) < 3 or not long.isalpha():
        return False  # `score_a` and `score_b` are two of a series.
    if len(short) < len(long):
        # A letter in front of a short word makes another word: `age` and `wage`.
        return short in shortenings(long) and (is_doubted or short[0] == long[0] or len(long) >= 6)
    if sorted(short) == sorted(long):
        return True
    # So does a changed letter in a short word, or at the front: `dept` and `debt`, `height` and `weight`.
    is_one_letter = sum(a != b for a, b in zip(short, long, strict=True)) == 1
    return is_one_letter and (is_doubted or (len(long) >= 5 and short[0] == long[0]))


@lru_cache(maxsize=1 << 16)
def _words(name: str) -> list[str]:
    """`zipCode2` and `zip_code_2` are both `zip`, `code` and `2`."""
    return re.findall(r"\d+|[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _numbers(words: list[str]) -> list[str]:
    return [word for word in words if word.isdecimal()]


def _left_out(graph: Graph, name: str, meant: str, declared: Span) -> Diagnostic:
    return diagnose(
        "misspelt-node",
        f"the graph has `{name}`, and not `{meant}`",
        _lines_of(graph, name)[0],
        f"`{name}` is a node of its own",
        also=[Label(declared, f"the graph says nothing of this `{meant}`")],
        help=[f"did you mean `{meant}`?", _WAIVER],
    )


def _cuts(spec: Spec, graph: Graph, pairs: list[tuple[str, str]], vouched: Collection[str]) -> Iterator[Diagnostic]:
    """The pairs that, as one node, would complete a path from an attribute to what the spec judges."""
    if not pairs:
        return
    from fairspec.causal.structure import Structure  # networkx is slow to load

    structure = Structure.of(graph)
    causes = cache(lambda node: {node, *structure.sources(node)})
    effects = cache(lambda node: {node, *structure.effects(node)})
    lines = cache(lambda node: _lines_of(graph, node))
    judged = [each.name for each in reversed(spec.results)]
    targets = list(filter(None, (*map(graph.node, judged), graph.construct)))
    sources = list(filter(None, (graph.node(each.name) for each in spec.attributes)))

    def cut(end: str, start: str) -> tuple[str, str] | None:
        """An attribute that leads to `end`, and a target to which `start` leads."""
        for source, target in product(sources, targets):
            is_joined = end in effects(source) and start in causes(target)
            if is_joined and not (start in effects(source) and end in causes(target)):
                return source, target
        return None

    for first, second in {frozenset(pair): pair for pair in pairs}.values():
        if not (ends := cut(first, second) or cut(second, first)):
            continue
        # Whoever writes both on one line, or makes one a cause of the other, means two things.
        is_one_line = {span.line for span in lines(first)} & {span.line for span in lines(second)}
        if is_one_line or first in causes(second) or second in causes(first):
            continue
        name, other = sorted((first, second), key=lambda node: (node in vouched, len(lines(node)), len(node)))
        is_sure = other in vouched or len(lines(other)) > len(lines(name))
        yield diagnose(
            "misspelt-node",
            f"`{name}` and `{other}` are different nodes",
            lines(name)[0],
            f"`{name}` here",
            also=[Label(lines(other)[0], f"`{other}` here")],
            why=f"as one node, they would complete a path from `{ends[0]}` to `{ends[1]}`",
            help=[f"did you mean `{other}`?" if is_sure else "did you mean one node? if so, spell both alike", _WAIVER],
        )


def _lines_of(graph: Graph, node: str) -> list[Span]:
    """The entries that name a node."""
    spans = [edge.span for edge in (*graph.edges, *graph.confounded) if node in (edge.cause, edge.effect)]
    spans += [each.span for each in graph.equations if each.node == node]
    return list({span.line: span for span in spans}.values()) or [graph.span]

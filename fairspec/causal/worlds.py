"""The part of a causal model that a change of protected group can reach, and the changes to try."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import TypeVar

import networkx as nx

from fairspec.catalog.expression import Apply, Expression, Number, Operation, walk
from fairspec.causal.structure import Structure
from fairspec.language.graph import SecondAttribute
from fairspec.model.conditions import OneOf, Ordered, UnfitValueError, group_of
from fairspec.model.spec import NodeValue, Spec
from fairspec.model.values import Value, value_of
from fairspec.model.variables import Attribute

Membership = tuple[tuple[str, str], ...]
"""A group for each attribute on one node. A node has several attributes when they share a column."""

Move = tuple[tuple[Membership, ...], tuple[Membership, ...]]
"""The groups of each source of an intervention, before it and after it."""

UNNAMED = ("another group`", "one group`")  # No spec can write a name that holds a backtick.
T = TypeVar("T")


class Intervention:
    """Setting the `sources` to other groups, with the `held` nodes kept as they were."""

    def __init__(
        self, spec: Spec, structure: Structure, sources: Collection[str], target: str, held: Collection[str] = ()
    ) -> None:
        assert spec.graph is not None
        self.spec, self.graph, self.structure = spec, spec.graph, structure
        self.sources, self.target, self.held = tuple(dict.fromkeys(sources)), target, frozenset(held)
        self.upstream = structure.sources(target, self.sources) | {target}
        reached = {node for source in self.sources for node in structure.effects(source, self.held)}
        self.exposed = (reached & self.upstream) - self.held - set(self.sources)
        self.equations = {
            each.node: each for each in self.graph.equations if each.node in self.upstream and each.node not in sources
        }

    @cached_property
    def order(self) -> list[str]:
        """The target and its ancestors, causes first."""
        named = self.upstream.intersection(self.graph.nodes).union(self.sources)
        return [node for node in nx.topological_sort(self.structure.dag) if node in named]

    @cached_property
    def attributes(self) -> dict[str, list[Attribute]]:
        found: dict[str, list[Attribute]] = {}
        for attribute in self.spec.attributes:
            if node := self.graph.node(attribute.name):
                found.setdefault(node, []).append(attribute)
        return found

    @cached_property
    def mentioned(self) -> dict[str, dict[str, None]]:
        """The values that equations compare each attribute or node with."""
        found: dict[str, dict[str, None]] = {}
        for equation in self.equations.values():
            for part in walk(equation.expression):
                if isinstance(part, NodeValue) and part.group is not None:
                    found.setdefault(indicator(part)[0], {})[part.group] = None
        return found

    def memberships(self, node: str) -> list[Membership]:
        """Every case that the equations can tell apart, and never fewer than two."""
        return list(product(*(self._cases(attribute) for attribute in self.attributes[node])))

    def possible_memberships(self, node: str) -> list[Membership]:
        """Only cases that someone can be in: nobody is both under 25 and over 65."""
        attributes = self.attributes[node]
        if len(attributes) == 1:
            return self.memberships(node)
        found: dict[Membership, None] = {}
        tests = [test for each in attributes for group in each.groups for test in group.tests or ()]
        for value in (value for test in tests for value in telling_values(test)):
            try:
                groups = [group_of(each.groups, value) if each.groups else value.text for each in attributes]
            except UnfitValueError:
                continue
            if None not in groups:
                found[tuple((each.name, str(group)) for each, group in zip(attributes, groups, strict=True))] = None
        return list(found)

    def _cases(self, attribute: Attribute) -> list[tuple[str, str]]:
        mentioned = self.mentioned.get(attribute.name, {})
        names = [group.name for group in attribute.groups]
        if len(names) < 2:
            names = list(dict.fromkeys([*names, *mentioned, *(UNNAMED if mentioned else UNNAMED[::-1])]))
        others = [name for name in names if name not in mentioned][: 1 if mentioned else 2]
        return [(attribute.name, name) for name in names if name in mentioned or name in others]


def indicator(part: NodeValue) -> tuple[str, str]:
    """The attribute (else the node) and the group that `part` asks about."""
    return part.attribute if isinstance(part, SecondAttribute) else part.node, str(part.group)


def telling_values(test: object) -> Iterator[Value]:
    """Values on each side of a test."""
    values = (test.limit,) if isinstance(test, Ordered) else test.values if isinstance(test, OneOf) else ()
    for value in values:
        yield value
        if value.number is not None:
            yield from (value_of(str(int(value.number) + step)) for step in (-1, 1))


def work_out(expression: Expression, leaf: Callable[[NodeValue | Fraction], T], apply: Callable[..., T]) -> T:
    """An equation's value, where `apply` takes a sign or `abs`, and then the operands."""
    match expression:
        case Operation(symbol, left, right):
            return apply(symbol, work_out(left, leaf, apply), work_out(right, leaf, apply))
        case Apply(function, operand):
            return apply(function, work_out(operand, leaf, apply))
        case Number(value):
            return leaf(value)
        case NodeValue():
            return leaf(expression)
    raise TypeError(expression)

"""The part of a causal model that a change of protected group can reach, and proofs that its effects cancel.

A node with no equation is any function of its parents and its noise.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from functools import cached_property, partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any, TypeVar

import networkx as nx

from fairspec.catalog.expression import ARITHMETIC, Apply, Expression, Number, Operation, walk
from fairspec.causal.structure import Structure
from fairspec.language.graph import SecondAttribute
from fairspec.model.conditions import OneOf, Ordered, UnfitValueError, group_of
from fairspec.model.spec import Equation, NodeValue, Spec
from fairspec.model.values import Value, value_of
from fairspec.model.variables import Attribute

if TYPE_CHECKING:
    from fairspec.causal.algebra import RationalFunction

Membership = tuple[tuple[str, str], ...]
"""A group for each attribute on one node. A node has several attributes when they share a column."""

GroupChange = tuple[tuple[Membership, ...], tuple[Membership, ...]]
"""The groups of each source of an intervention, before it and after it."""

UNNAMED = ("another group`", "one group`")  # No spec can write a name that holds a backtick.
T = TypeVar("T")

_MOST_STEPS = 40_000


class Intervention:
    """Setting the `sources` to other groups, with the `held` nodes kept as they were."""

    def __init__(
        self, spec: Spec, structure: Structure, sources: Collection[str], target: str, held: Collection[str] = ()
    ) -> None:
        assert spec.graph is not None
        self.spec, self.graph, self.structure = spec, spec.graph, structure
        self.sources, self.target, self.held = tuple(dict.fromkeys(sources)), target, frozenset(held)
        self.upstream = structure.sources(target, self.sources) | {target}
        self.exposed = structure.downstream(self.sources, self.held) & self.upstream
        self.equations = {
            each.node: each for each in self.graph.equations if each.node in self.upstream and each.node not in sources
        }

    @cached_property
    def order(self) -> list[str]:
        """The target and its ancestors, causes first."""
        named = self.upstream.intersection(self.graph.nodes).union(self.sources)
        return [node for node in nx.topological_sort(self.structure.dag) if node in named]

    @property
    def equation_size(self) -> int:
        """The number of parts in all the equations."""
        return sum(len(list(walk(each.expression))) for each in self.equations.values())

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
        declared = [group for each in attributes for group in each.groups]
        for value in boundary_values(test for group in declared for test in group.tests or ()):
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
            unnamed = UNNAMED if mentioned else UNNAMED[::-1]
            names = list(dict.fromkeys([*names, *mentioned, *unnamed]))
        # The groups that no equation mentions are all alike, so one stands for them, or two if there is no other.
        unmentioned = [name for name in names if name not in mentioned]
        others = unmentioned[:1] if mentioned else unmentioned[:2]
        return [(attribute.name, name) for name in names if name in mentioned or name in others]


def indicator(part: NodeValue) -> tuple[str, str]:
    """The attribute (else the node) and the group that `part` asks about."""
    name = part.attribute if isinstance(part, SecondAttribute) else part.node
    return name, str(part.group)


def boundary_values(tests: Iterable[object]) -> list[Value]:
    """The values that the tests name, each number with one on either side of it."""
    named: list[Value] = []
    for test in tests:
        if isinstance(test, Ordered):
            named.append(test.limit)
        elif isinstance(test, OneOf):
            named += test.values
    values = []
    for value in named:
        values.append(value)
        if value.number is not None:
            values += [value_of(str(int(value.number) + step)) for step in (-1, 1)]
    return values


def arithmetic(symbol: str, *operands: Any) -> Any:
    """An `apply` for `work_out`, on numbers or on arrays of them."""
    return abs(*operands) if symbol == "abs" else ARITHMETIC[symbol](*operands)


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


def cancelling_equations(
    spec: Spec, attribute_name: str, target_node: str, structure: Structure
) -> tuple[Equation, ...] | None:
    """The equations which show that the attribute has no effect on the node; none are needed if there is no path."""
    source = spec.graph.node(attribute_name) if spec.graph else None
    if source is None or source == target_node:
        return None
    change = Intervention(spec, structure, [source], target_node)
    if target_node not in change.exposed:
        return ()
    expansion = None if open_path(change) else expand(change)
    return expansion.used if expansion and target_node not in expansion.varying else None


def open_path(change: Intervention) -> list[str] | None:
    """A path with no equation on it, which nothing can be shown to cancel."""
    if change.target in change.equations:
        return None
    paths = (change.structure.path(each, change.target, {*change.held, *change.equations}) for each in change.sources)
    return min(filter(None, paths), key=len, default=None)


def expand(change: Intervention) -> Expansion | None:
    """`None` if the equations are too many, or divide by zero in some group."""
    groups = prod(len(change.memberships(source)) for source in change.sources)
    size = len(change.upstream) + change.equation_size
    if groups * size > _MOST_STEPS:
        return None
    try:
        # Most proofs need only the equations on the paths, and are smaller without the rest.
        expansion = Expansion(change, change.exposed)
        if change.target in expansion.varying and not change.exposed.issuperset(change.equations):
            fuller = Expansion(change, change.upstream)
            return expansion if change.target in fuller.varying else fuller
    except ZeroDivisionError:
        return None
    return expansion


class Expansion:
    """One person's nodes as formulas, in each group that the person could be put in."""

    def __init__(self, change: Intervention, opened: set[str]) -> None:
        from fairspec.causal.algebra import Algebra

        self._change, self._algebra = change, Algebra()
        self._worlds = list(product(*map(change.memberships, change.sources)))
        self._terms: list[dict[str, RationalFunction]] = [{} for _ in self._worlds]
        self.varying = set(change.sources)
        """The nodes that are not proved to stay the same."""
        used = []
        for node in change.order:
            moving = [parent for parent in change.structure.dag.pred[node] if parent in self.varying]
            equation = change.equations.get(node) if node in opened else None
            if node in change.held and moving:
                # It keeps one person's value, which no single term describes if that depends on the group.
                equation, moving = None, []
            if equation:
                used.append(equation)
            for world, terms in zip(self._worlds, self._terms, strict=True):
                terms[node] = self._term(node, equation, moving, world, terms)
            if len({terms[node] for terms in self._terms}) > 1:
                self.varying.add(node)
        self.used = tuple(used)

    def group_changes(self, source: str) -> list[GroupChange]:
        """Changes of `source` alone, with the other sources held, that are not proved to leave the target as it was.

        Any change of several sources is a series of such steps, so one of them shows its effect.
        """
        place, found = self._change.sources.index(source), []
        starts: dict[tuple[Membership, ...], tuple[tuple[Membership, ...], RationalFunction]] = {}
        for world, terms in zip(self._worlds, self._terms, strict=True):
            others, term = world[:place] + world[place + 1 :], terms[self._change.target]
            start, start_term = starts.setdefault(others, (world, term))
            if term != start_term:
                found.append((start, world))
        return found

    def effect(self, node: str, before: Membership, after: Membership) -> str | None:
        """What a change of groups adds to `node`, if that can be written briefly."""
        terms = {frozenset(sum(world, ())): each[node] for world, each in zip(self._worlds, self._terms, strict=True)}
        first, second = terms.get(frozenset(before)), terms.get(frozenset(after))
        return self._algebra.text(self._algebra.apply("-", second, first)) if first and second else None

    def _term(
        self,
        node: str,
        equation: Equation | None,
        moving: list[str],
        world: tuple[Membership, ...],
        terms: dict[str, RationalFunction],
    ) -> RationalFunction:
        if node in self._change.sources:
            return self._algebra.unknown(("groups", world[self._change.sources.index(node)]))
        if equation:
            return work_out(equation.expression, partial(self._leaf, world, terms), self._algebra.apply)
        return self._algebra.unknown(("node", node, *(terms[each] for each in moving)), None if moving else node)

    def _leaf(
        self, world: tuple[Membership, ...], terms: dict[str, RationalFunction], part: NodeValue | Fraction
    ) -> RationalFunction:
        algebra = self._algebra
        if isinstance(part, Fraction):
            return algebra.number(part)
        if part.group is None:
            return terms[part.node]
        if part.node in self._change.sources:
            return algebra.number(int(any(indicator(part) in each for each in world)))
        name, group = indicator(part)

        def is_in(group: str) -> RationalFunction:
            label = None if part.node in self.varying else f"({name} == {group})"
            return algebra.unknown(("is", name, group, terms[part.node]), label)

        attribute = self._change.spec.attribute(name)
        if attribute and len(attribute.groups) > 1 and group == attribute.groups[0].name:
            rest = algebra.number(1)
            for other in attribute.groups[1:]:
                rest = algebra.apply("-", rest, is_in(other.name))
            return rest
        return is_in(group)

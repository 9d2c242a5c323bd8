"""Proofs that an attribute's effects cancel. A node with no equation is any function of its parents and its noise."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from fairspec.catalog.expression import walk
from fairspec.causal.structure import Structure
from fairspec.causal.worlds import Intervention, Membership, Move, indicator, work_out
from fairspec.model.spec import Equation, NodeValue, Spec

if TYPE_CHECKING:
    from fairspec.causal.algebra import Term

_MOST_STEPS = 40_000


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
    paths = (change.structure.path(each, change.target, {*change.held, *change.equations}) for each in change.sources)
    return None if change.target in change.equations else min(filter(None, paths), key=len, default=None)


def expand(change: Intervention) -> Expansion | None:
    """`None` if the equations are too many, or divide by zero in some group."""
    groups = prod(len(change.memberships(source)) for source in change.sources)
    size = len(change.upstream) + sum(1 for each in change.equations.values() for _ in walk(each.expression))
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
    """One person's nodes as terms, in each group that the person could be put in."""

    def __init__(self, change: Intervention, opened: set[str]) -> None:
        from fairspec.causal.algebra import Algebra

        self._change, self._algebra = change, Algebra()
        self._worlds = list(product(*map(change.memberships, change.sources)))
        self._terms: list[dict[str, Term]] = [{} for _ in self._worlds]
        self.varying = set(change.sources)
        """The nodes that are not proved to stay the same."""
        used = []
        for node in change.order:
            moving = [parent for parent in change.structure.dag.pred[node] if parent in self.varying]
            equation = change.equations.get(node) if node in opened else None
            if node in change.held:
                # It keeps one person's value, which no single term describes if that depends on the group.
                equation, moving = None if moving else equation, []
            used += [equation] if equation else []
            for world, terms in zip(self._worlds, self._terms, strict=True):
                terms[node] = self._term(node, equation, moving, world, terms)
            if len({terms[node] for terms in self._terms}) > 1:
                self.varying.add(node)
        self.used = tuple(used)

    def moves(self, source: str) -> list[Move]:
        """Changes of `source` alone, with the other sources held, that are not proved to leave the target as it was.

        Any change of several sources is a series of such steps, so one of them shows its effect.
        """
        place, found = self._change.sources.index(source), []
        starts: dict[tuple[Membership, ...], tuple[tuple[Membership, ...], Term]] = {}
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
        terms: dict[str, Term],
    ) -> Term:
        if node in self._change.sources:
            return self._algebra.unknown(("groups", world[self._change.sources.index(node)]))
        if equation:
            return work_out(equation.expression, partial(self._leaf, world, terms), self._algebra.apply)
        return self._algebra.unknown(("node", node, *(terms[each] for each in moving)), None if moving else node)

    def _leaf(self, world: tuple[Membership, ...], terms: dict[str, Term], part: NodeValue | Fraction) -> Term:
        algebra = self._algebra
        if isinstance(part, Fraction):
            return algebra.number(part)
        if part.group is None:
            return terms[part.node]
        if part.node in self._change.sources:
            return algebra.number(int(any(indicator(part) in each for each in world)))
        name, group = indicator(part)

        def is_in(group: str) -> Term:
            label = None if part.node in self.varying else f"({name} == {group})"
            return algebra.unknown(("is", name, group, terms[part.node]), label)

        attribute = self._change.spec.attribute(name)
        if attribute and len(attribute.groups) > 1 and group == attribute.groups[0].name:
            rest = algebra.number(1)
            for other in attribute.groups[1:]:
                rest = algebra.apply("-", rest, is_in(other.name))
            return rest
        return is_in(group)

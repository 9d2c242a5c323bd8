"""The independences that a graph implies among the things that a table of cells holds."""

from collections.abc import Collection, Iterator
from itertools import chain, combinations
from typing import NamedTuple

from fairspec.causal.structure import Structure
from fairspec.diagnostics import SpecError, diagnose
from fairspec.model.spec import Graph

MOST_VARIABLES = 8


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
            apart = (
                node for node in nodes[:place] if node not in given and small.is_separated([target], [node], given)
            )
            if others := frozenset(apart):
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

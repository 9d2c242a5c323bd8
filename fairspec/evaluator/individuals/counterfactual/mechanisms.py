"""How each node answers a change of group, with every row's own noise kept as it was."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np
import pandas as pd

from fairspec.causal.independence import among_kept
from fairspec.causal.structure import Structure
from fairspec.diagnostics.wording import code_listing, counted, percent
from fairspec.evaluator.individuals.columns import Floats
from fairspec.evaluator.individuals.counterfactual.fitted import Fit
from fairspec.evaluator.individuals.counterfactual.nodes import NotIdentifiedError, Values, World, observed
from fairspec.evaluator.individuals.counterfactual.stated import (
    is_separable,
    nodes_in,
    recovered,
    recoveries,
    right_side,
)
from fairspec.model.spec import Equation, Grouping, Spec

if TYPE_CHECKING:
    from fairspec.data.people import People

ROUNDING = 1e-9
"""A change smaller than this share of the values is the error of floating point, and is no change."""


class Mechanisms:
    """The equations between the attributes of `grouping` and the `outputs`, with the `held` nodes kept as they were."""

    is_fitted = False

    def __init__(
        self, spec: Spec, people: People, grouping: Grouping, outputs: Collection[str], held: Collection[str]
    ) -> None:
        assert spec.graph is not None
        self.spec, self.graph, self.grouping = spec, spec.graph, grouping
        self._structure = structure = Structure.of(spec.graph)
        self.sources = {str(spec.graph.node(name)): name for name in grouping}
        stops = {*self.sources, *held}
        self.reached = {node for source in self.sources for node in structure.effects(source, held)} - stops
        needed = set(outputs).union(*(structure.sources(node, stops) for node in outputs if node not in stops))
        # A row that lacks one of these has no counterfactual, whether or not a `where` drops it.
        self._kept = among_kept(spec, structure, missing_by_chance=needed)
        order = list(nx.topological_sort(structure.dag))
        self.exposed = [node for node in order if node in self.reached and node in needed]
        self._changing = {*self.sources, *self.exposed}

        labels = {each.name for each in (spec.outcome, spec.decision) if each}
        absent = {node for node in self.graph.nodes if node not in labels and spec.column_behind(node) in people.absent}
        self._hidden = absent.union(self.graph.latents)
        self._equations = {each.node: each for each in self.graph.equations if each.node not in self.sources}
        # New rows have no score or outcome yet, so their equations recover a latent only as a last resort.
        later = {each.name for each in (spec.score, spec.decision, spec.outcome, spec.continuous_outcome) if each}
        usable = (self._equations[n] for n in order if n in self._equations and (n in needed or n not in later))
        self._recoveries = recoveries(sorted(usable, key=lambda each: each.node in later), self._hidden)
        self._unknown = self._hidden - self._recoveries.keys()

        self.notes: list[str] = []
        self._fits: dict[str, Fit] = {}
        self._standing_in: dict[str, set[str]] = {}
        self.actual = self.world_of(people)
        for node in self.exposed:
            self._prepare(node, people.weight)
        for source in self.sources:
            if structure.dag.pred[source]:
                self.notes.append(f"`{source}` has causes of its own, which stay as they were when it is changed")

    def world_of(self, people: People) -> World:
        def find(node: str) -> Values:
            if node in self._recoveries:
                return recovered(node, self._recoveries[node], world) + np.zeros(len(people.weight))
            return observed(self.spec, people, node)

        world = World(find)
        return world

    def changed(self, actual: World, groups: dict[str, Values]) -> World:
        """`actual`, had the attributes been `groups`. NaN is a value that the row does not determine."""
        world = World(actual.__getitem__)
        world.update(groups)
        for node in self.exposed:
            if fit := self._fits.get(node):
                moved = (name for name in fit.parents if name in groups or name in self._changing)
                shift = sum(fit.term(name, world) - fit.term(name, actual) for name in moved)
            else:
                equation, standing_in = self._equations[node], self._standing_in[node]
                shift = right_side(equation, world, standing_in) - right_side(equation, actual, standing_in)
            world[node] = without_rounding(actual.numbers(node), actual.numbers(node) + shift)
        return world

    def noise(self, node: str, world: World) -> Floats:
        """What is left of an exposed node when its causes are taken out. No change of group moves it."""
        if node in self._fits:
            return self._fits[node].noise(world)
        equation = self._equations[node]
        for latent in nodes_in(equation.expression) - self.reached:
            if self._recoveries.get(latent) is equation:
                return world.numbers(latent)
        return world.numbers(node) - right_side(equation, world, self._standing_in[node])

    def misfit(self, node: str, weight: Floats) -> float:
        """How far the data departs from the node's equation, in standard deviations. It is 0 if that is not known."""
        equation = self._equations.get(node)
        if equation is None or nodes_in(equation.expression) & self._unknown:
            return 0
        return _misfit(self.actual.numbers(node), right_side(equation, self.actual), weight)

    def _prepare(self, node: str, weight: Floats) -> None:
        between = f"`{node}` lies between {code_listing(self.grouping)} and the model"
        if node in self._unknown:
            lack = "is latent" if node in self.graph.latents else "is not in the data"
            advice = (
                "give an observed effect of it an equation, list it after `allowing`, "
                "or leave it out and draw its causes straight to its effects"
            )
            raise NotIdentifiedError(f"{between}, but {lack}, and no equation determines it; {advice}")
        values = self.actual[node]
        if isinstance(values, pd.Categorical) or (node not in self._equations and _has_two_values(values)):
            advice = "code it as a number and give it an equation, or list it after `allowing`"
            raise NotIdentifiedError(f"{between}, and the counterfactual of a category is not identified; {advice}")
        if node in self._equations:
            self._prepare_stated(self._equations[node], weight)
        else:
            self._prepare_fitted(node, weight)
        if node in self._fits and not np.nan_to_num(values % 1).any():
            self.notes.append(f"the whole numbers in `{node}` are taken as amounts, not codes, and are not rounded")

    def _prepare_stated(self, equation: Equation, weight: Floats) -> None:
        node, used = equation.node, nodes_in(equation.expression)
        hidden, unknown = (used & self._hidden) - self._changing, used & self._unknown
        if not is_separable(equation.expression, unknown, self._changing):
            raise NotIdentifiedError(
                f"the effect on `{node}` depends on {code_listing(sorted(unknown))}, which equations do not determine"
            )
        self._standing_in[node] = hidden if is_separable(equation.expression, hidden, self._changing) else unknown
        found = sorted(used & self._recoveries.keys())
        self.notes.append(
            f"`{node}` follows its equation" + (f", with {code_listing(found)} recovered for each row" if found else "")
        )
        if misfit := self.misfit(node, weight):
            self.notes.append(
                f"the data departs from the equation of `{node}` by {percent(misfit)} of its standard deviation, "
                "which is kept as each row's noise"
            )

    def _prepare_fitted(self, node: str, weight: Floats) -> None:
        dag = self._structure.dag
        causes = [each for each in self.graph.nodes if dag.has_edge(each, node)]
        known = [each for each in causes if each not in self._unknown]
        changing = self._changing.intersection(known)
        if bias := self._bias(node, changing, set(known) - changing):
            raise NotIdentifiedError(
                f"the effect of {code_listing(sorted(changing))} on `{node}` is {bias}, so it cannot be fitted; "
                f"give `{node}` an equation"
            )
        parents = [self.sources.get(each, each) for each in known]
        fit = self._fits[node] = Fit(node, parents, {*changing, *self.grouping}, self.actual, weight)
        self.is_fitted = True
        self.notes.append(_fitted_words(fit, [each for each in causes if each in self._unknown]))

    def _bias(self, node: str, changing: set[str], steady: set[str]) -> str | None:
        """Why a fit on the kept rows would not find the effect of the `changing` parents."""
        kept = self._kept
        if kept.fixed & {node, *kept.effects(node)}:
            return f"distorted by a `where` that selects on `{node}` or on an effect of it"
        if _is_backdoor_blocked(kept, node, changing, steady):
            return None
        if _is_backdoor_blocked(self._structure, node, changing, steady):
            return "confounded in the rows that `where` keeps"
        return "confounded by something that is not in the data"


def _is_backdoor_blocked(structure: Structure, node: str, changing: set[str], steady: set[str]) -> bool:
    backdoors = structure.dag.copy()
    backdoors.remove_edges_from((each, node) for each in changing)
    return nx.is_d_separator(backdoors, changing, {node}, (steady | structure.fixed) - changing)


def without_rounding(before: Floats, after: Floats) -> Floats:
    sizes = np.abs(before[~np.isnan(before)])
    typical = np.median(sizes[:: len(sizes) // 1000 + 1]) if len(sizes) else 0
    return np.where(np.abs(after - before) <= ROUNDING * np.maximum(np.abs(before), typical), before, after)


def _has_two_values(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known)) and bool(((known == known.min()) | (known == known.max())).all())


def _misfit(values: Floats, expected: Floats, weight: Floats) -> float:
    """The root mean square of the difference, over the values' standard deviation. It is 0 below a thousandth."""
    error = values - expected
    known = ~np.isnan(error) & (weight > 0)
    if not known.any():
        return 0
    values, weight = values[known], weight[known]
    mean = np.average(values, weights=weight)
    variance = np.average((values - mean) ** 2, weights=weight) or mean**2 or 1
    share = float(np.sqrt(np.average(error[known] ** 2, weights=weight) / variance))
    return share if share >= 0.001 else 0


def _fitted_words(fit: Fit, unknown: Sequence[str]) -> str:
    noise = f"noise that includes {code_listing(unknown)}" if unknown else "noise"
    return (
        f"`{fit.node}` is taken to be linear in {code_listing(fit.parents)}, plus {noise} "
        f"(fitted on {counted(fit.rows, 'row')}, R² {fit.explained:.2f})"
    )

"""How each node answers a change of group, and the rows that this gives a model to score.

Every row's own noise is kept as it was.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairspec.causal.independence import among_kept
from fairspec.causal.structure import Structure
from fairspec.data.people import People
from fairspec.diagnostics.wording import code_listing, counted, listing, percent
from fairspec.evaluator.individuals.columns import nodes_in
from fairspec.evaluator.individuals.equations import (
    LinearFit,
    NodeValues,
    NotIdentifiedError,
    Values,
    is_separable,
    observed,
    recovered,
    recoveries,
    right_side,
)
from fairspec.model.spec import Equation, Grouping, Spec
from fairspec.model.values import fold, value_of
from fairspec.table.ranks import Floats

ROUNDING = 1e-9
"""A change smaller than this share of the values is the error of floating point, and is no change."""

Places = NDArray[np.intp]
MOST_GROUPS = 200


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
        self.reached = structure.downstream(self.sources, held)
        needed = set(outputs).union(*(structure.sources(node, stops) for node in outputs if node not in stops))
        # A row that lacks one of these has no counterfactual, whether or not a `where` drops it.
        self._kept = among_kept(spec, structure, missing_by_chance=needed)
        order = list(nx.topological_sort(structure.dag))
        self.exposed = [node for node in order if node in self.reached and node in needed]
        self._changing = {*self.sources, *self.exposed}

        labels = {each.name for each in spec.indicators if not each.class_of}
        absent = {node for node in self.graph.nodes if node not in labels and spec.column_behind(node) in people.absent}
        self._hidden = absent.union(self.graph.latents)
        self._equations = {each.node: each for each in self.graph.equations if each.node not in self.sources}
        # New rows have no score or outcome yet, so their equations recover a latent only as a last resort.
        later = {each.variable for each in spec.results}
        usable = (self._equations[n] for n in order if n in self._equations and (n in needed or n not in later))
        self._recoveries = recoveries(sorted(usable, key=lambda each: each.node in later), self._hidden)
        self._unknown = self._hidden - self._recoveries.keys()

        self.notes: list[str] = []
        self._fits: dict[str, LinearFit] = {}
        self._standing_in: dict[str, set[str]] = {}
        self.actual = self.world_of(people)
        for node in self.exposed:
            self._prepare(node, people.weight)
        for source in self.sources:
            if structure.dag.pred[source]:
                self.notes.append(f"`{source}` has causes of its own, which stay as they were when it is changed")

    def world_of(self, people: People) -> NodeValues:
        def find(node: str) -> Values:
            if node in self._recoveries:
                return recovered(node, self._recoveries[node], world) + np.zeros(len(people.weight))
            return observed(self.spec, people, node)

        world = NodeValues(find)
        return world

    def changed(self, actual: NodeValues, groups: dict[str, Values]) -> NodeValues:
        """`actual`, had the attributes been `groups`. NaN is a value that the row does not determine."""
        world = NodeValues(actual.__getitem__)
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

    def noise(self, node: str, world: NodeValues) -> Floats:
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
        fit = self._fits[node] = LinearFit(node, parents, {*changing, *self.grouping}, self.actual, weight)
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


def _fitted_words(fit: LinearFit, unknown: Sequence[str]) -> str:
    noise = f"noise that includes {code_listing(unknown)}" if unknown else "noise"
    return (
        f"`{fit.node}` is taken to be linear in {code_listing(fit.parents)}, plus {noise} "
        f"(fitted on {counted(fit.rows, 'row')}, R² {fit.explained:.2f})"
    )


class MovedRows(NamedTuple):
    """`places` are those of the rows asked for that are not in `group` already."""

    group: int
    places: Places
    frame: pd.DataFrame
    is_determined: NDArray[np.bool_]


class CounterfactualRows:
    """People as they would be in each other group, in frames of the given `columns`.

    `codes` has each row's place among the `groups`, or -1 if it has none.
    """

    def __init__(self, mechanisms: Mechanisms, people: People, columns: Sequence[str]) -> None:
        self.mechanisms, self._people = mechanisms, people
        spec, grouping = mechanisms.spec, mechanisms.grouping
        self.codes = np.zeros(len(people.weight), dtype=np.intp)
        self.groups: list[dict[str, str]] = [{}]
        for name in grouping:
            self._split_by(name, people.groups[name])
        if not 2 <= len(self.groups) <= MOST_GROUPS:
            count = "fewer than two" if len(self.groups) < 2 else f"more than {MOST_GROUPS}"
            raise NotIdentifiedError(f"the data has {count} groups of {code_listing(grouping)}")
        nodes = {fold(spec.column_behind(node)): node for node in (*mechanisms.sources, *mechanisms.exposed)}
        self._nodes = {name: nodes.get(fold(name)) for name in columns}
        self.notes: list[str] = []
        self._donors = {source: self._donors_of(source) for source in mechanisms.sources}

    def _split_by(self, name: str, values: pd.Categorical[str]) -> None:
        levels, known = values.categories, (self.codes >= 0) & (values.codes >= 0)
        places, pairs = pd.factorize((self.codes * len(levels) + values.codes)[known], sort=True)
        self.groups = [self.groups[pair // len(levels)] | {name: str(levels[pair % len(levels)])} for pair in pairs]
        self.codes = np.full(len(known), -1)
        self.codes[known] = places

    def _donors_of(self, source: str) -> list[int]:
        """For each group, a row that has its commonest value: the model knows the data's values, not the spec's."""
        column = self.mechanisms.spec.column_behind(source)
        codes, distinct = pd.factorize(self._people.columns[column], use_na_sentinel=False)
        donors, chosen = [], []
        for place, group in enumerate(self.groups):
            rows = np.flatnonzero(self.codes == place)
            people = np.bincount(codes[rows], self._people.weight[rows] + 1e-300)
            donors.append(int(rows[np.argmax(codes[rows] == people.argmax())]))
            if len({value_of(str(distinct[code])) for code in np.flatnonzero(people).tolist()}) > 1:
                chosen.append(f"`{distinct[int(people.argmax())]}` for {' * '.join(group.values())}")
        if chosen and source in self._nodes.values():
            self.notes.append(f"`{column}` is set to its commonest value in the new group: {listing(chosen)}")
        return donors

    def actual(self, rows: Places) -> pd.DataFrame:
        return self._frame(rows, self.mechanisms.actual.among(rows), None)

    def moved(self, rows: Places) -> Iterator[MovedRows]:
        mechanisms = self.mechanisms
        for group in range(len(self.groups)):
            places = np.flatnonzero(self.codes[rows] != group)
            if not len(places):
                continue
            groups: dict[str, Values] = {
                name: values[np.full(len(places), self._donors[node][group])]
                for name, values in self._people.groups.items()
                if (node := mechanisms.graph.node(name)) in self._donors
            }
            world = mechanisms.changed(mechanisms.actual.among(rows[places]), groups)
            yield MovedRows(group, places, self._frame(rows[places], world, group), self.is_whole(world, len(places)))

    def is_whole(self, world: NodeValues, count: int) -> NDArray[np.bool_]:
        """Which rows have a value in every column that the attributes reach."""
        is_whole = np.ones(count, dtype=bool)
        for node in set(self.mechanisms.exposed).intersection(self._nodes.values()):
            is_whole &= ~np.isnan(world.numbers(node))
        return is_whole

    def _frame(self, rows: Places, world: NodeValues, group: int | None) -> pd.DataFrame:
        def column(name: str, node: str | None) -> object:
            if node is not None and node not in self._donors:
                return world.numbers(node)
            if node is None or group is None:
                return self._people.columns[name].array.take(rows)
            return self._people.columns[name].array.take(np.full(len(rows), self._donors[node][group]))

        columns = {name: column(name, node) for name, node in self._nodes.items()}
        return pd.DataFrame(columns, index=pd.RangeIndex(len(rows)), copy=False)

"""The user's model, behind one interface. It is always handed over as an object: a spec never names code."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairspec.catalog.expression import walk
from fairspec.causal.intervention import indicator
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.classes import Function as Function
from fairspec.evaluator.individuals.classes import (
    classes_of,
    dividing,
    labelling_function,
    positive_classes,
    scoring_function,
)
from fairspec.evaluator.individuals.columns import Floats, by_value, computed, holds_in
from fairspec.model.conditions import Ordered, columns_in, group_of
from fairspec.model.spec import NodeValue, Spec
from fairspec.model.values import Value, fold, value_of

if TYPE_CHECKING:
    from fairspec.data.people import People

BATCH_ROWS = 100_000
_COMPARED_ROWS = 10_000


class Model:
    """A scikit-learn style estimator or pipeline, or a function from a frame of the inputs to scores.

    `gradient` takes the same frame, and gives for each row the slope of the score along each input.
    """

    def __init__(
        self, spec: Spec, model: object, gradient: Function | None = None, inputs: Sequence[str] | None = None
    ) -> None:
        self.spec, self.gradient = spec, gradient
        self.graph_inputs = graph_inputs(spec)
        self.inputs: tuple[str, ...] = tuple(map(str, inputs or getattr(model, "feature_names_in_", self.graph_inputs)))
        """The columns that the model takes, in its order: those it was fitted on, else its parents in the graph."""
        self._model, self._function, self._gives_booleans = model, scoring_function(model, spec), False

    @classmethod
    def from_equations(cls, spec: Spec) -> Model | None:
        """The model that the score's own equation defines, if it has one and that uses only data."""
        graph = spec.graph
        node = graph.node(spec.score.name) if graph and spec.score else None
        equation = next((each for each in graph.equations if each.node == node), None) if graph else None
        if graph is None or equation is None:
            return None
        if any(isinstance(part, NodeValue) and part.node in graph.latents for part in walk(equation.expression)):
            return None
        return cls(
            spec, lambda frame: computed(equation.expression, partial(_node_value, spec, frame)) + np.zeros(len(frame))
        )

    def scores(self, frame: pd.DataFrame) -> Floats:
        """One for each row. `frame` may hold other columns besides the inputs."""
        inputs = frame if tuple(frame.columns) == self.inputs else frame[list(self.inputs)]
        if len(inputs) <= BATCH_ROWS:
            return self._called(self._function, inputs)
        return np.concatenate(
            [
                self._called(self._function, inputs.iloc[at : at + BATCH_ROWS])
                for at in range(0, len(inputs), BATCH_ROWS)
            ]
        )

    def scores_where_possible(self, frame: pd.DataFrame) -> Floats:
        """NaN for the rows that lack an input, if the model cannot take those."""
        is_complete = frame[list(self.inputs)].notna().all(axis="columns").to_numpy()
        try:
            return self.scores(frame).copy()
        except DataError:
            if is_complete.all() or not is_complete.any():
                raise
        scores = np.full(len(frame), np.nan)
        scores[is_complete] = self.scores(frame[is_complete])
        return scores

    @property
    def decides_by_score(self) -> bool:
        score, decision = self.spec.score, self.spec.decision
        return bool(score and decision and fold(score.column) in map(fold, columns_in(decision.condition)))

    @property
    def reading(self) -> str:
        """Words for which classes are positive, where that does not go without saying."""
        classes = classes_of(self._model)
        if not classes or self._function == getattr(self._model, "predict", None):
            return ""
        positive = [
            str(each) for each, is_it in zip(classes, positive_classes(classes, self.spec), strict=True) if is_it
        ]
        is_plain = all(value_of(each).truth for each in positive)
        return "" if is_plain else f"by the spec, the positive class is {code_listing(positive, 'or')}"

    def decisions(self, scores: Floats, frame: pd.DataFrame) -> Floats:
        """1 or 0 for each row: the spec's condition on these scores or, if it has none, what the model predicts."""
        score, decision = self.spec.score, self.spec.decision
        if score and decision and self.decides_by_score:
            levels = {float(rank): level.text for rank, level in enumerate(score.levels, 1)}
            columns = {fold(str(name)): frame[name] for name in frame.columns}
            columns[fold(score.column)] = pd.Series(scores).map(levels) if levels else pd.Series(scores)
            return np.array(holds_in(decision.condition, lambda name: columns[fold(name)]) == 1, dtype=float)
        condition = decision.condition if decision and not score else None
        limit = condition.limit.number if isinstance(condition, Ordered) else None
        cuts_a_probability = limit is not None and 0 < limit < 1
        if hasattr(self._model, "predict") and classes_of(self._model) and not cuts_a_probability:
            return self._called(labelling_function(self._model, self.spec), frame[list(self.inputs)])
        if condition is None or self._gives_booleans:
            return np.array(scores > 0.5, dtype=float)
        return self._as_decision_column(scores, is_cut=limit is not None)

    def _as_decision_column(self, outputs: Floats, is_cut: bool) -> Floats:
        """With no score, what the model gives stands for the column that the decision reads, or is a probability."""
        decision, distinct = self.spec.decision, np.unique(outputs)
        assert decision is not None
        are_probabilities = bool(((outputs >= 0) & (outputs <= 1)).all())
        if is_cut and not (np.isin(distinct, (0, 1)).all() and not dividing(decision, (0, 1))):
            return np.array(holds_in(decision.condition, lambda _: pd.Series(outputs)) == 1, dtype=float)
        values = np.union1d(distinct, (0, 1)) if are_probabilities else distinct
        if not (are_probabilities and len(values) > 2) and (found := dividing(decision, values.tolist())):
            return np.array(found, dtype=float)[np.searchsorted(values, outputs)]
        if are_probabilities:
            return np.array(outputs > 0.5, dtype=float)
        advice = "add `score NAME in any`, and a threshold, as in `decision approved = NAME >= 600`"
        raise DataError(
            diagnose("model", "the model gives neither decisions nor probabilities", decision.span, help=advice)
        )

    @staticmethod
    def differs(scores: Floats, recorded: Floats) -> Any:
        """For each row, by more than rounding. Scores are often saved rounded."""
        known = recorded[~np.isnan(recorded)]
        return np.abs(scores - recorded) > max(0.00501, 0.01 * float(np.std(known)) if len(known) else 0)

    def mismatch(self, people: People, exactly: bool = False) -> str | None:
        """How the model fails to reproduce the data's own scores or decisions: in a sample, or in any row at all."""
        rows = np.arange(0, len(people.row), 1 if exactly else max(1, len(people.row) // _COMPARED_ROWS))
        if not people.columns[list(self.inputs)].notna().all(axis="columns").any() and not exactly:
            return None
        scores = self.scores_where_possible(people.columns.iloc[rows])
        rows, scores = rows[~np.isnan(scores)], scores[~np.isnan(scores)]
        checks = []
        if people.score is not None:
            checks.append(("scores", self.differs(scores, people.score[rows]), 0.001))
        # Where the scores are the model's, so is whatever was decided from them.
        if people.decision is not None and not (exactly and checks):
            differing = self.decisions(scores, people.columns.iloc[rows]) != people.decision[rows]
            checks.append(("decisions", differing, 0.01 if checks else 0.001))
        for what, differing, slack in checks:
            if np.mean(differing) > (0 if exactly else slack):
                return (
                    f"its {what} differ from the data's in {int(differing.sum()):,} of the {len(rows):,} rows compared"
                )
        return None

    def _called(self, function: Function, inputs: pd.DataFrame) -> Floats:
        try:
            given = np.asarray(_in_order(function(inputs), inputs.index)) if len(inputs) else np.empty(0)
            scores, self._gives_booleans = np.asarray(given, dtype=float), given.dtype == bool
        except DataError:
            raise
        except Exception as failure:
            why = [
                f"{type(failure).__name__}: {failure}",
                f"it was given the columns {code_listing(self.inputs, most=20)}",
            ]
            raise DataError(diagnose("model", "the model failed", why=why)) from failure
        if scores.shape not in ((len(inputs),), (len(inputs), 1)):
            message = f"the model gave an array of shape {scores.shape} for {len(inputs):,} rows"
            raise DataError(diagnose("model", message, help="return one score for each row"))
        if not np.isfinite(scores).all():
            raise DataError(diagnose("model", "the model gave a score that is missing or infinite"))
        return scores.ravel()


def _in_order(results: Any, index: pd.Index) -> Any:
    """A model may sort or regroup its rows, and label them. Results labelled 0, 1, 2 in turn are in the rows' order."""
    if not isinstance(results, pd.Series | pd.DataFrame) or results.index.equals(index) or len(results) != len(index):
        return results
    is_reordered, is_counted = results.index.isin(index).all(), results.index.equals(pd.RangeIndex(len(index)))
    if is_reordered and index.is_unique and results.index.is_unique and not isinstance(results.index, pd.RangeIndex):
        return results.loc[index]
    if is_counted and not is_reordered:
        return results
    message = "the model's results are not labelled as its rows were"
    raise DataError(diagnose("model", message, help="return them in the rows' order, as an array"))


def graph_inputs(spec: Spec) -> tuple[str, ...]:
    """The columns of the parents of the score, or else of the decision, that are not latent."""
    graph = spec.graph
    nodes = [graph.node(each.name) for each in (spec.score, spec.decision) if each] if graph else []
    target = next(filter(None, nodes), None)
    parents = (
        [edge.cause for edge in graph.edges if edge.effect == target and edge.cause not in graph.latents]
        if graph
        else []
    )
    return tuple(spec.column_behind(parent) for parent in parents)


def _node_value(spec: Spec, frame: pd.DataFrame, part: NodeValue) -> Floats:
    column = frame[spec.column_behind(part.node)]
    if part.group is None:
        return column.to_numpy(dtype=float, na_value=np.nan)
    name, group = indicator(part)
    attribute = spec.attribute(name)

    def is_in_group(value: Value | None) -> bool:
        return (
            group_of(attribute.groups, value) == group if attribute and attribute.groups else value == value_of(group)
        )

    return by_value(column, is_in_group)

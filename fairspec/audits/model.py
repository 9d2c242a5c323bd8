"""The user's model, behind one interface. It is always handed over as an object: a spec never names code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairspec.audits.columns import Floats, by_value, computed, holds_in
from fairspec.catalog.expression import walk
from fairspec.catalog.metrics import RATE
from fairspec.causal.worlds import indicator
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import code_listing, percent
from fairspec.model.conditions import OneOf, group_of, tests_in
from fairspec.model.spec import NodeValue, Spec
from fairspec.model.values import Value, fold, value_of

if TYPE_CHECKING:
    from fairspec.data.people import People

BATCH_ROWS = 100_000
_COMPARED_ROWS = 10_000
Function = Callable[[pd.DataFrame], Any]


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
        self._function = _scoring_function(model, spec)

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
            return self._called(inputs)
        return np.concatenate(
            [self._called(inputs.iloc[at : at + BATCH_ROWS]) for at in range(0, len(inputs), BATCH_ROWS)]
        )

    def decisions(self, scores: Floats, frame: pd.DataFrame) -> Floats:
        """1 or 0 for each row: the spec's condition on these scores or, if it has none, whether they exceed 0.5."""
        score, decision = self.spec.score, self.spec.decision
        if not (score and decision and any(fold(t.column) == fold(score.column) for t in tests_in(decision.condition))):
            return np.array(scores > 0.5, dtype=float)
        levels = {float(rank): level.text for rank, level in enumerate(score.levels, 1)}
        columns = {fold(str(name)): frame[name] for name in frame.columns}
        columns[fold(score.column)] = pd.Series(scores).map(levels) if levels else pd.Series(scores)
        return np.array(holds_in(decision.condition, lambda name: columns[fold(name)]) == 1, dtype=float)

    def mismatch(self, people: People) -> str | None:
        """How the model fails to reproduce the data's own scores or decisions, if it does."""
        frame = people.columns
        complete = np.flatnonzero(frame[list(self.inputs)].notna().all(axis="columns"))
        rows = complete[:: max(1, len(complete) // _COMPARED_ROWS)]
        if not len(rows):
            return None
        scores = self.scores(frame.iloc[rows])
        if people.score is not None:
            # Scores are often saved rounded.
            slack = max(0.00501, 0.01 * float(np.std(people.score)))
            if (share := float(np.mean(np.abs(scores - people.score[rows]) > slack))) > 0.001:
                return f"its scores differ from the data's in {percent(share)} of the rows compared"
        if people.decision is not None:
            share = float(np.mean(self.decisions(scores, frame.iloc[rows]) != people.decision[rows]))
            if share > (0.001 if people.score is None else 0.01):
                return f"its decisions differ from the data's in {percent(share)} of the rows compared"
        return None

    def _called(self, inputs: pd.DataFrame) -> Floats:
        try:
            scores = np.asarray(self._function(inputs), dtype=float) if len(inputs) else np.empty(0)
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


def _scoring_function(model: Any, spec: Spec) -> Function:
    is_probability = spec.score is None or spec.score.extent == RATE
    if hasattr(model, "predict_proba") and is_probability:
        place = _positive_class(list(getattr(model, "classes_", (0, 1))), spec)
        return lambda frame: np.asarray(model.predict_proba(frame))[:, place]
    if hasattr(model, "decision_function") and spec.score and spec.score.extent is None:
        return model.decision_function  # type: ignore[no-any-return]
    if callable(function := getattr(model, "predict", model)):
        return function  # type: ignore[no-any-return]
    message = f"a `{type(model).__name__}` is not a model"
    raise DataError(diagnose("model", message, help="pass a fitted estimator or pipeline, or a function of a frame"))


def _positive_class(classes: list[object], spec: Spec) -> int:
    values = [value_of(str(each)) for each in classes]
    positive = [place for place, value in enumerate(values) if value.truth]
    for label in filter(None, (spec.outcome, spec.decision)):
        if not positive and isinstance(label.condition, OneOf):
            positive = [place for place, value in enumerate(values) if value in label.condition.values]
    if len(positive) != 1 or (len(classes) > 2 and values[positive[0]].number is not None):
        message = f"cannot tell which of the model's classes is positive: {code_listing(map(str, classes), 'or')}"
        raise DataError(diagnose("model", message, help="pass a function that returns the probability of that class"))
    return positive[0]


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

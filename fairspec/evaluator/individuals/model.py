"""The user's model, behind one interface. It is always handed over as an object: a spec never names code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from fairspec.catalog.metrics import RATE
from fairspec.causal.intervention import indicator
from fairspec.data.people import People
from fairspec.diagnostics import DataError, Span, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.columns import by_value, computed, holds_in, nodes_in
from fairspec.model.claims import Counterfactual, Sensitivity
from fairspec.model.conditions import Ordered, Truth, UnfitValueError, columns_in, group_of
from fairspec.model.spec import Equation, Graph, NodeValue, Spec
from fairspec.model.values import Value, fold, value_of
from fairspec.model.variables import Indicator, Score, Subject
from fairspec.table.ranks import Floats

BATCH_ROWS = 100_000
_COMPARED_ROWS = 10_000

Function = Callable[[pd.DataFrame], Any]


class Model:
    """A scikit-learn style estimator or pipeline, or a function from a frame of the inputs to scores.

    `gradient` takes the same frame, and gives for each row the slope of the score along each input.
    """

    def __init__(
        self, subject: Subject, model: object, inputs: Sequence[str], gradient: Function | None = None
    ) -> None:
        self.subject, self.gradient = subject, gradient
        self.inputs = tuple(map(str, inputs))
        """The columns that the model takes, in its order."""
        self._model, self._function = model, _scoring_function(model, subject)
        self._gives_booleans = False

    @classmethod
    def of(cls, spec: Spec, subject: Subject, model: object, gradient: Function | None = None) -> Model:
        """Its inputs are those that it was fitted on, or else its parents in the graph."""
        return cls(subject, model, getattr(model, "feature_names_in_", graph_inputs(spec, subject)), gradient)

    @classmethod
    def from_equation(cls, spec: Spec, subject: Subject) -> Model | None:
        """The model that the score's own equation defines, if it has one and that uses only data."""
        equation = score_equation(spec.graph, subject) if spec.graph else None
        if spec.graph is None or equation is None or nodes_in(equation.expression).intersection(spec.graph.latents):
            return None

        def scores(frame: pd.DataFrame) -> Any:
            return computed(equation.expression, partial(_node_value, spec, frame)) + np.zeros(len(frame))

        return cls.of(spec, subject, scores)

    def scores(self, frame: pd.DataFrame) -> Floats:
        """One for each row. `frame` may hold other columns besides the inputs."""
        inputs = frame if tuple(frame.columns) == self.inputs else frame[list(self.inputs)]
        if len(inputs) <= BATCH_ROWS:
            return self._called(self._function, inputs)
        batches = (inputs.iloc[at : at + BATCH_ROWS] for at in range(0, len(inputs), BATCH_ROWS))
        return np.concatenate([self._called(self._function, batch) for batch in batches])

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
        score = self.subject.score
        return score is not None and fold(score.column) in map(fold, self.subject.decision_columns)

    @property
    def class_note(self) -> str:
        """Words for which classes are positive, where that does not go without saying."""
        if not _classes_of(self._model) or self._function == getattr(self._model, "predict", None):
            return ""
        positive = [str(each) for each in _positive_classes(self._model, self.subject)]
        if all(value_of(each).truth for each in positive):
            return ""
        return f"by the spec, the positive class is {code_listing(positive, 'or')}"

    def decisions(self, scores: Floats, frame: pd.DataFrame) -> Floats:
        """1 or 0 for each row: the spec's condition on these scores or, if it has none, what the model predicts."""
        score, decision = self.subject.score, self.subject.decision
        if score and decision and self.decides_by_score:
            levels = {float(rank): level.text for rank, level in enumerate(score.levels, 1)}
            columns = {fold(str(name)): frame[name] for name in frame.columns}
            columns[fold(score.column)] = pd.Series(scores).map(levels) if levels else pd.Series(scores)
            return np.array(holds_in(decision.condition, lambda name: columns[fold(name)]) == 1, dtype=float)
        condition = decision.condition if decision and not score else None
        limit = condition.limit.number if isinstance(condition, Ordered) else None
        cuts_a_probability = limit is not None and 0 < limit < 1
        if hasattr(self._model, "predict") and _classes_of(self._model) and not cuts_a_probability:
            return self._called(_labelling_function(self._model, self.subject), frame[list(self.inputs)])
        if condition is None or self._gives_booleans:
            return np.array(scores > 0.5, dtype=float)
        return self._as_decision_column(scores, is_cut=limit is not None)

    def predicted_classes(self, frame: pd.DataFrame) -> Any:
        inputs = frame[list(self.inputs)]
        try:
            return np.asarray(_in_order(getattr(self._model, "predict", self._model)(inputs), inputs.index))  # type: ignore[operator]
        except Exception as failure:  # The user's own code.
            raise model_error("the model failed", why=f"{type(failure).__name__}: {failure}") from failure

    def _as_decision_column(self, outputs: Floats, is_cut: bool) -> Floats:
        """With no score, what the model gives stands for the column that the decision reads, or is a probability."""
        decision, distinct = self.subject.decision, np.unique(outputs)
        assert decision is not None
        are_probabilities = bool(((outputs >= 0) & (outputs <= 1)).all())
        are_zero_or_one = np.isin(distinct, (0, 1)).all()
        if is_cut and (not are_zero_or_one or _divided_by(decision, (0, 1))):
            return np.array(holds_in(decision.condition, lambda _: pd.Series(outputs)) == 1, dtype=float)
        values = np.union1d(distinct, (0, 1)) if are_probabilities else distinct
        if not (are_probabilities and len(values) > 2) and (found := _divided_by(decision, values.tolist())):
            return np.array(found, dtype=float)[np.searchsorted(values, outputs)]
        if are_probabilities:
            return np.array(outputs > 0.5, dtype=float)
        advice = "add `score NAME in any`, and a threshold, as in `decision approved = NAME >= 600`"
        raise model_error("the model gives neither decisions nor probabilities", decision.span, help=advice)

    @staticmethod
    def differs(scores: Floats, recorded: Floats) -> Any:
        """For each row, by more than rounding. Scores are often saved rounded."""
        known = recorded[~np.isnan(recorded)]
        deviation = float(np.std(known)) if len(known) else 0
        return np.abs(scores - recorded) > max(0.00501, 0.01 * deviation)

    def mismatch(self, people: People, exactly: bool = False, of_scores: bool = True) -> str | None:
        """How the model fails to reproduce the data's own scores or decisions: in a sample, or in any row at all."""
        step = 1 if exactly else max(1, len(people.row) // _COMPARED_ROWS)
        rows = np.arange(0, len(people.row), step)
        if not people.columns[list(self.inputs)].notna().all(axis="columns").any() and not exactly:
            return None
        scores = self.scores_where_possible(people.columns.iloc[rows])
        rows, scores = rows[~np.isnan(scores)], scores[~np.isnan(scores)]
        checks = []
        score, decision = self.subject.score, self.subject.decision
        if score and of_scores:
            checks.append(("scores", self.differs(scores, people.values[score.name][rows]), 0.001))
        # Where the scores are the model's, so is whatever was decided from them.
        if decision and not (exactly and checks):
            differing = self.decisions(scores, people.columns.iloc[rows]) != people.values[decision.name][rows]
            checks.append(("decisions", differing, 0.01 if checks else 0.001))
        for what, differing, slack in checks:
            if np.mean(differing) > (0 if exactly else slack):
                count = int(differing.sum())
                return f"its {what} differ from the data's in {count:,} of the {len(rows):,} rows compared"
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
            raise model_error("the model failed", why=why) from failure
        if scores.shape not in ((len(inputs),), (len(inputs), 1)):
            message = f"the model gave an array of shape {scores.shape} for {len(inputs):,} rows"
            raise model_error(message, help="return one score for each row")
        if not np.isfinite(scores).all():
            raise model_error("the model gave a score that is missing or infinite")
        return scores.ravel()


def modelled(spec: Spec) -> Subject:
    """What a model that is handed over stands for: the score or decision that is audited, or else judged."""
    audited = [each for each in spec.requirements if isinstance(each.claims[0], Counterfactual | Sensitivity)]
    subjects = [each.subject for each in audited or spec.measuring] or spec.subjects
    if len(treatments := {each.treatment.variable: each for each in reversed(subjects) if each.treatment}) > 1:
        advice = "make every requirement about one of them, with `on`, or save every model's results in the data"
        raise model_error(f"one model cannot stand for {code_listing(reversed(treatments))}", help=advice)
    subject = next(iter(treatments.values()), subjects[0])
    score, decision = subject.score, subject.decision
    if score and score.is_rank:
        raise model_error(f"a model cannot stand for the rank `{score.name}`", score.span)
    if decision and not (score and fold(score.column) in map(fold, columns_in(decision.own))):
        is_in_funnel = any(decision in stages for stages in spec.funnels)
        if is_in_funnel or not decision.is_of_one_person:
            advice = "declare the model's `score`, and write the decision as a condition on that"
            raise model_error(f"a model cannot stand for `{decision.variable}`", decision.span, help=advice)
    return subject


def model_error(message: str, span: Span | None = None, **details: Any) -> DataError:
    return DataError(diagnose("model", message, span, **details))


def lacks_inputs(absent: Sequence[str]) -> str:
    return f"the model takes {code_listing(absent)}, which the data lacks"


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
    raise model_error(message, help="return them in the rows' order, as an array")


def graph_inputs(spec: Spec, subject: Subject) -> tuple[str, ...]:
    """The columns of the parents of the score, or else of the decision, that are not latent."""
    if (graph := spec.graph) is None:
        return ()
    parents = model_parents(graph, subject)
    return tuple(spec.column_behind(parent) for parent in parents if parent not in graph.latents)


def model_parents(graph: Graph, subject: Subject) -> list[str]:
    targets = graph.model_nodes(subject)[:1]
    return [edge.cause for edge in graph.edges if edge.effect in targets]


def score_equation(graph: Graph, subject: Subject) -> Equation | None:
    node = graph.node(subject.score.name) if subject.score else None
    return next((each for each in graph.equations if each.node == node), None)


def _node_value(spec: Spec, frame: pd.DataFrame, part: NodeValue) -> Floats:
    column = frame[spec.column_behind(part.node)]
    if part.group is None:
        return column.to_numpy(dtype=float, na_value=np.nan)
    name, group = indicator(part)
    attribute = spec.attribute(name)

    def is_in_group(value: Value | None) -> bool:
        if attribute and attribute.groups:
            return group_of(attribute.groups, value) == group
        return value == value_of(group)

    return by_value(column, is_in_group)


def _classes_of(model: Any) -> list[object]:
    """Empty unless it is a classifier."""
    return list(getattr(model, "classes_", (0, 1) if hasattr(model, "predict_proba") else ()))


def _divided_by(label: Indicator | None, values: Sequence[object]) -> list[bool] | None:
    """Whether the condition holds for each, if it reads one column and they could be that column's values."""
    if label is None or len(columns_in(label.condition)) != 1 or not label.is_of_one_person:
        return None
    try:
        results = holds_in(label.condition, lambda _: pd.Series(list(map(str, values)), dtype=object)).tolist()
    except UnfitValueError:
        return None
    return [each == 1 for each in results] if set(results) == {0, 1} else None


def _positive_classes(model: Any, subject: Subject) -> list[object]:
    classes = _classes_of(model)
    return list(compress(classes, _are_positive(classes, subject)))


def _are_positive(classes: Sequence[object], subject: Subject) -> list[bool]:
    """A score predicts the outcome. With no score, the model may have been fitted to the decision instead."""
    by_outcome, by_decision = _divided_by(subject.outcome, classes), _divided_by(subject.decision, classes)
    if subject.score and subject.score.column in subject.decision_columns:
        by_decision = None
    if by_outcome and by_decision and by_outcome != by_decision and not subject.score:
        # A bare column says only that yes is yes, which leaves the other condition to say what the classes are.
        if subject.outcome and isinstance(subject.outcome.condition, Truth):
            return by_decision
        raise _unclear(classes, "the outcome and the decision each take a different one")
    if named := by_outcome or by_decision:
        return named
    truths = [value_of(str(each)).truth for each in classes]
    if truths not in ([False, True], [True, False]):
        raise _unclear(classes, "neither the outcome nor the decision names one, and they are not yes and no")
    return list(map(bool, truths))


def _scoring_function(model: Any, subject: Subject) -> Function:
    classes, score = _classes_of(model), subject.score
    if not classes or _are_scores(classes, score):
        if callable(function := getattr(model, "predict", model)):
            return function  # type: ignore[no-any-return]
        advice = "pass a fitted estimator or pipeline, or a function of a frame"
        raise model_error(f"a `{type(model).__name__}` is not a model", help=advice)
    positive = np.array(_are_positive(classes, subject))
    is_open = score is not None and score.extent is None
    if is_open and hasattr(model, "decision_function") and positive.sum() == 1:
        if len(classes) == 2:  # It rises towards the second class.
            return lambda frame: np.asarray(model.decision_function(frame)) * (1 if positive[1] else -1)
        return lambda frame: np.asarray(model.decision_function(frame))[:, positive]
    if hasattr(model, "predict_proba") and (score is None or score.extent in (None, RATE)):
        return lambda frame: np.asarray(model.predict_proba(frame))[:, positive].sum(axis=1).clip(0, 1)
    if score is None:
        return _labelling_function(model, subject)
    advice = "declare the score `in any`, or pass a function that gives scores on its scale"
    raise model_error(f"the classifier gives no score in the range of `{score.name}`", score.span, help=advice)


def _labelling_function(model: Any, subject: Subject) -> Function:
    """Whether the classifier predicts a positive class. It may have a threshold of its own."""
    positive = np.array(_positive_classes(model, subject))
    return lambda frame: np.isin(np.asarray(model.predict(frame)), positive)


def _are_scores(classes: Sequence[object], score: Score | None) -> bool:
    """As for a classifier of deciles."""
    if score is None or score.extent is None or score.extent == RATE or len(classes) <= 2:
        return False
    low, high = score.extent
    numbers = [value_of(str(each)).number for each in classes]
    return all(each is not None and low <= each <= high for each in numbers)


def _unclear(classes: Sequence[object], why: str) -> DataError:
    message = f"cannot tell which of the model's classes is positive: {code_listing(map(str, classes), 'or')}"
    advice = "name it, as in `outcome y = COLUMN == CLASS`, or pass a function that gives the probability of that class"
    return model_error(message, why=why, help=advice)

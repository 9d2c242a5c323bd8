"""Which of a classifier's classes are positive, and how it scores them. The spec decides."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairspec.catalog.metrics import RATE
from fairspec.diagnostics import DataError, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.columns import holds_in
from fairspec.model.conditions import Truth, UnfitValueError, columns_in
from fairspec.model.spec import Spec
from fairspec.model.values import value_of
from fairspec.model.variables import Indicator

Function = Callable[[pd.DataFrame], Any]


def classes_of(model: Any) -> list[object]:
    """Empty unless it is a classifier."""
    return list(getattr(model, "classes_", (0, 1) if hasattr(model, "predict_proba") else ()))


def dividing(label: Indicator | None, values: Sequence[object]) -> list[bool] | None:
    """Whether the condition holds for each, if it reads one column and they could be that column's values."""
    if label is None or len(columns_in(label.condition)) != 1:
        return None
    try:
        results = holds_in(label.condition, lambda _: pd.Series(list(map(str, values)), dtype=object)).tolist()
    except UnfitValueError:
        return None
    return [each == 1 for each in results] if set(results) == {0, 1} else None


def positive_classes(classes: Sequence[object], spec: Spec) -> list[bool]:
    """A score predicts the outcome. With no score, the model may have been fitted to the decision instead."""
    by_outcome, by_decision = dividing(spec.outcome, classes), dividing(spec.decision, classes)
    if spec.score and spec.decision and spec.score.column in columns_in(spec.decision.condition):
        by_decision = None
    is_bare = spec.outcome and isinstance(spec.outcome.condition, Truth)
    if by_outcome and by_decision and by_outcome != by_decision and not spec.score:
        # A bare column says only that yes is yes, which leaves the other condition to say what the classes are.
        if not is_bare:
            raise _unclear(classes, "the outcome and the decision each take a different one")
        return by_decision
    truths = [value_of(str(each)).truth for each in classes]
    if (
        found := by_outcome
        or by_decision
        or (sorted(map(str, truths)) == ["False", "True"] and list(map(bool, truths)))
    ):
        return found
    raise _unclear(classes, "neither the outcome nor the decision names one, and they are not yes and no")


def scoring_function(model: Any, spec: Spec) -> Function:
    classes, score = classes_of(model), spec.score
    if not classes or _are_scores(classes, spec):
        if callable(function := getattr(model, "predict", model)):
            return function  # type: ignore[no-any-return]
        message = f"a `{type(model).__name__}` is not a model"
        raise DataError(
            diagnose("model", message, help="pass a fitted estimator or pipeline, or a function of a frame")
        )
    positive = np.array(positive_classes(classes, spec))
    is_open = score is not None and score.extent is None
    if is_open and hasattr(model, "decision_function") and positive.sum() == 1:
        if len(classes) == 2:  # It rises towards the second class.
            return lambda frame: np.asarray(model.decision_function(frame)) * (1 if positive[1] else -1)
        return lambda frame: np.asarray(model.decision_function(frame))[:, positive]
    if hasattr(model, "predict_proba") and (score is None or score.extent in (None, RATE)):
        return lambda frame: np.asarray(model.predict_proba(frame))[:, positive].sum(axis=1).clip(0, 1)
    if score is None:
        return labelling_function(model, spec)
    advice = "declare the score `in any`, or pass a function that gives scores on its scale"
    raise DataError(
        diagnose("model", f"the classifier gives no score in the range of `{score.name}`", score.span, help=advice)
    )


def labelling_function(model: Any, spec: Spec) -> Function:
    """Whether the classifier predicts a positive class. It may have a threshold of its own."""
    classes = classes_of(model)
    positive = [each for each, is_positive in zip(classes, positive_classes(classes, spec), strict=True) if is_positive]
    return lambda frame: np.isin(np.asarray(model.predict(frame)), np.array(positive))


def _are_scores(classes: Sequence[object], spec: Spec) -> bool:
    """As for a classifier of deciles."""
    extent, numbers = spec.score.extent if spec.score else None, [value_of(str(each)).number for each in classes]
    if extent is None or extent == RATE or len(classes) <= 2:
        return False
    return all(each is not None and extent[0] <= each <= extent[1] for each in numbers)


def _unclear(classes: Sequence[object], why: str) -> DataError:
    message = f"cannot tell which of the model's classes is positive: {code_listing(map(str, classes), 'or')}"
    advice = "name it, as in `outcome y = COLUMN == CLASS`, or pass a function that gives the probability of that class"
    return DataError(diagnose("model", message, why=why, help=advice))

"""Scores or decisions that the data lacks, and that the model can supply."""

import pandas as pd

from fairspec.audits.model import Model
from fairspec.data.source import places_of
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.model.conditions import Truth
from fairspec.model.spec import Spec


def with_predictions(spec: Spec, data: object, predictor: object) -> tuple[object, Diagnostic | None]:
    """The data with the column filled in, and a note that says so; or else the data as it came."""
    column = _predicted_column(spec)
    if column is None or not isinstance(data, pd.DataFrame):
        return data, None
    names = [str(name) for name in data.columns]
    if places_of(column, names):
        return data, None
    model = Model(spec, predictor)
    places = [places_of(name, names) for name in model.inputs]
    if not (places and all(places)):
        return data, None
    inputs = data.iloc[:, [place[0] for place in places]].set_axis(model.inputs, axis="columns")
    values, source = model.scores(inputs), "the model's scores"
    if spec.score is None:
        if ((values < 0) | (values > 1)).any():  # Only for a probability is 0.5 a threshold that goes without saying.
            return data, None
        values, source = model.decisions(values, inputs), "whether the model gives more than 0.5"
    filled = data.copy(deep=False)
    filled[column] = values
    return filled, diagnose(
        "model-scored", f"the data has no `{column}`, so it is taken to be {source}", path=spec.path
    )


def with_advice(failure: DataError, spec: Spec) -> DataError:
    """Where a score or decision is missing although there is a model, say how to get it."""
    columns = [spec.score.column if spec.score else None, _decision_column(spec)]
    endings = tuple(f"`{column}`" for column in columns if column)
    advice = (
        "save the model's results in this column; it fills in a score by itself only in a pandas frame that has its "
        "inputs, which are the columns that it was fitted on or the score's causes in `causal { }`"
    )
    if spec.score and columns[1]:
        advice += f"; a decision can follow from it, as in `decision {columns[1]} = {spec.score.name} >= 0.5`"
    return DataError(
        *(
            each.model_copy(update={"help": (*each.help, advice)})
            if each.rule == "missing-column" and each.message.endswith(endings)
            else each
            for each in failure.diagnostics
        )
    )


def _predicted_column(spec: Spec) -> str | None:
    if spec.score:
        return None if spec.score.levels else spec.score.column
    return _decision_column(spec)


def _decision_column(spec: Spec) -> str | None:
    return spec.decision.condition.column if spec.decision and isinstance(spec.decision.condition, Truth) else None

"""Prediction sensitivity in deployment, where nobody knows a person's group."""

import json
import math
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Final, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, FiniteFloat

from fairspec.diagnostics import DataError, Record, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.inputs import numbers_in, unfit
from fairspec.evaluator.individuals.model import Function, Model
from fairspec.evaluator.individuals.sensitivity import Measured, Protected, SensitivityModel
from fairspec.model.variables import Subject
from fairspec.table.ranks import Floats

_NOTABLE_SHARE = 0.1
_SHUFFLES, _ROWS_OF_A_SHUFFLE, _BY_CHANCE = 30, 500, 0.99

FORMAT: Final = "fairspec-monitor"
VERSION: Final = 1


@dataclass(frozen=True)
class Reading:
    """One prediction. If no input moves its score, `sensitivity` is NaN, and that raises the alarm too."""

    score: float
    sensitivity: float
    alarm: bool
    attribute: str | None
    """The protected attribute to which it is most sensitive."""
    features: dict[str, float]
    """For an alarm, the inputs responsible and the share of each: the largest, then any with a tenth or more."""

    def __bool__(self) -> bool:
        raise TypeError("a reading is neither true nor false; test its `alarm`")


class Monitor:
    """Flags predictions that lean on inputs which reveal a protected attribute. Make one with `fit` or `load`."""

    def __init__(
        self, model: object, fitted: SensitivityModel, threshold: float, gradient: Function | None = None
    ) -> None:
        self._fitted, self.threshold = fitted, threshold
        self.inputs = tuple(each.name for each in fitted.inputs)
        fitted_on = tuple(map(str, getattr(model, "feature_names_in_", self.inputs)))
        if fitted_on != self.inputs:
            why = f"the model takes {code_listing(fitted_on)}, and the monitor has {code_listing(self.inputs)}"
            raise _refusal("the model's inputs are not the monitor's", why=why, help="fit a monitor for this model")
        self._model = Model(Subject(), model, self.inputs, gradient)

    @property
    def threshold(self) -> float:
        """A sensitivity above this raises the alarm."""
        return self._threshold

    @threshold.setter
    def threshold(self, value: float) -> None:
        if not 0 <= value < math.inf:
            raise _refusal(f"a threshold is a number from 0 up, not {value}")
        self._threshold = float(value)

    @classmethod
    def fit(
        cls,
        model: object,
        data: pd.DataFrame,
        protected: str | Sequence[str],
        *,
        inputs: Sequence[str] | None = None,
        weight: str | None = None,
        gradient: Function | None = None,
        threshold: float | None = None,
        quantile: float | None = None,
    ) -> Self:
        """Learn from `data` how the inputs reveal each `protected` column, whose values are the groups.

        `model` and `gradient` are as in `evaluate`. The `inputs` are by default those that an estimator was fitted on,
        and for a function every column but `protected` and `weight`. With a `quantile`, the threshold is that of the
        sensitivities in `data`. With neither, it is what chance would pass in 1% of rows if no input revealed a group.
        """
        attributes = [protected] if isinstance(protected, str) else list(protected)
        if not attributes:
            raise _refusal("a monitor needs a protected attribute")
        data, weights = _weighted(data, attributes, weight)
        others = [name for name in data.columns if name not in (*attributes, weight)]
        names = list(getattr(model, "feature_names_in_", others) if inputs is None else inputs)
        if not names or not all(isinstance(name, str) for name in names):
            raise _refusal("a monitor needs inputs, in columns with names")
        _require(names, data.columns)
        groups = [Protected(name, (name,) if name in names else (), pd.factorize(data[name])[0]) for name in attributes]
        if obstacle := next(filter(None, (each.obstacle() for each in groups)), None):
            raise _refusal(obstacle)
        monitor = cls(model, SensitivityModel.fit(data[names], groups, weights), threshold or 0, gradient)
        if threshold is None and quantile is not None:
            monitor.set_threshold(data, quantile, weight=weight)
        elif threshold is None:
            monitor.threshold = monitor._reached_by_chance(data[names], groups, weights)
        return monitor

    def _reached_by_chance(self, inputs: pd.DataFrame, groups: Sequence[Protected], weights: Floats) -> float:
        """It is fitted again with the groups shuffled. That is seeded, so the same data gives the same monitor."""
        random, found, counted = np.random.default_rng(0), [], []
        for _ in range(_SHUFFLES):
            order = random.permutation(len(inputs))
            shuffled = SensitivityModel.fit(
                inputs, [Protected(each.name, (), each.group[order]) for each in groups], weights
            )
            found.append(self._sensitivities(shuffled, inputs.iloc[order[:_ROWS_OF_A_SHUFFLE]]))
            counted.append(weights[order[:_ROWS_OF_A_SHUFFLE]])
        return _quantile(np.concatenate(found), np.concatenate(counted), _BY_CHANCE)

    def _sensitivities(self, fitted: SensitivityModel, rows: pd.DataFrame) -> Floats:
        return np.concatenate([batch.worst().sum(axis=1) for batch in fitted.batches(self._model, rows)])

    def set_threshold(self, reference: pd.DataFrame, quantile: float = 0.99, *, weight: str | None = None) -> float:
        """Set it to a quantile of the sensitivities in `reference`, which needs only the inputs, and return it."""
        if not 0 <= quantile <= 1:
            raise _refusal(f"a quantile is between 0 and 1, not {quantile}")
        reference, weights = _weighted(reference, self.inputs, weight)
        self.threshold = _quantile(self._sensitivities(self._fitted, reference), weights, quantile)
        return self.threshold

    def check(self, row: "Mapping[str, Any] | pd.Series[Any] | pd.DataFrame") -> Reading:
        """One prediction, from one call of the model. `row` is a dict, a series or a frame of one row."""
        if isinstance(row, pd.DataFrame):
            if len(row) != 1:
                raise _refusal(f"`check` takes one row, not {len(row):,}", help="use `check_batch`")
            _require(self.inputs, row.columns)
            row = dict(zip(row.columns.tolist(), row.to_numpy(dtype=object)[0], strict=True))
        _require(self.inputs, row.keys())
        columns = {name: np.array([row[name]]) for name in self.inputs}
        if nested := [name for name, values in columns.items() if values.ndim > 1]:
            raise _refusal(f"`check` takes one value for `{nested[0]}`", help="pass a frame to `check_batch`")
        return self._readings(self._fitted.measure(self._model, columns))[0]

    def check_batch(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A row for each of `rows`, under the same index, with the fields of a `Reading` as columns."""
        rows = _frame(rows, self.inputs)
        found = [vars(each) for batch in self._fitted.batches(self._model, rows) for each in self._readings(batch)]
        table = pd.DataFrame(found, index=rows.index, columns=list(Reading.__annotations__))
        return table.astype({"score": float, "sensitivity": float, "alarm": bool})

    def save(self, path: str | PathLike[str]) -> None:
        """Write versioned JSON, which holds neither the model nor anyone's row."""
        has_gradient = self._model.gradient is not None
        saved = _Saved(
            format=FORMAT, version=VERSION, threshold=self.threshold, given_gradient=has_gradient, gauge=self._fitted
        )
        _write(Path(path), saved.model_dump_json(indent=1) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str], model: object, *, gradient: Function | None = None) -> Self:
        """Open what `save` wrote, for the same `model` and `gradient`."""
        content = _read(Path(path))
        if content.given_gradient != (gradient is not None):
            message = f"this monitor was fitted {'with' if content.given_gradient else 'without'} a gradient function"
            raise _refusal(message, Path(path), help="load it the same way, or its threshold would not apply")
        return cls(model, content.gauge, content.threshold, gradient)

    def __repr__(self) -> str:
        attributes = [each.attribute for each in self._fitted.attributes]
        return f"Monitor(protected={attributes}, inputs={list(self.inputs)}, threshold={self.threshold:.4g})"

    def _readings(self, measured: Measured) -> list[Reading]:
        parts, readings = measured.worst(), []
        rows = zip(measured.scores.tolist(), parts.sum(axis=1).tolist(), measured.worst_attribute(), strict=True)
        for row, (score, total, place) in enumerate(rows):
            features = self._responsible(parts[row] / total) if total > self._threshold else {}
            attribute = self._fitted.attributes[place].attribute if total > 0 else None
            readings.append(Reading(score, total, bool(features) or math.isnan(total), attribute, features))
        return readings

    def _responsible(self, shares: Floats) -> dict[str, float]:
        ranked = sorted(zip(self.inputs, shares.tolist(), strict=True), key=lambda pair: -pair[1])
        return {name: share for name, share in ranked if share >= min(_NOTABLE_SHARE, ranked[0][1])}


def _quantile(found: Floats, weights: Floats, quantile: float) -> float:
    known = ~np.isnan(found)
    if not known.any():
        raise _refusal("no input moves the model's score in any row", help="check that it returns scores")
    return float(np.quantile(found[known], quantile, weights=weights[known], method="inverted_cdf"))


def _require(needed: Iterable[str], present: Iterable[object]) -> None:
    names = list(present)
    if absent := [name for name in needed if name not in names]:
        raise DataError(diagnose("missing-column", f"the data has no {code_listing(absent, 'or')}"))
    if twins := [name for name in needed if names.count(name) > 1]:
        raise DataError(diagnose("twin-columns", f"two columns are called `{twins[0]}`", help="rename or remove one"))


def _frame(data: object, needed: Iterable[str]) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise _refusal(f"a monitor takes a pandas frame, not a `{type(data).__name__}`")
    _require(needed, data.columns)
    return data


def _weighted(data: object, needed: Sequence[str], weight: str | None) -> tuple[pd.DataFrame, Floats]:
    """The rows that count for something, and their weights."""
    frame = _frame(data, [*needed, weight] if weight else needed)
    weights = numbers_in(weight, frame[weight].to_numpy()) if weight else np.ones(len(frame))
    if not (weights >= 0).all():
        raise unfit(f"`{weight}` holds a weight that is missing or negative")
    if not weights.any():
        raise DataError(diagnose("no-rows", "no rows are left to learn from"))
    return frame[weights > 0], weights[weights > 0]


class _Saved(Record):
    """A monitor's file. It holds aggregates and coefficients, and never the model or anyone's row."""

    format: Literal["fairspec-monitor"]
    version: Literal[1]
    threshold: Annotated[FiniteFloat, Field(ge=0)]
    given_gradient: bool
    """Whether the threshold was set with the user's gradient function, whose slopes are not those of wide steps."""
    gauge: SensitivityModel


def _write(path: Path, text: str) -> None:
    """A reader sees the old file or the new one, and never half of either."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as failure:
        draft.unlink(missing_ok=True)
        raise _refusal("cannot write the monitor", path, why=failure.strerror or "") from failure


def _read(path: Path) -> _Saved:
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise _refusal("this file is not a saved monitor", path)
        if isinstance(version := content.get("version"), int) and version > VERSION:
            message = f"this monitor has format version {version}, and this fairspec reads up to {VERSION}"
            raise _refusal(message, path, help="upgrade fairspec")
        return _Saved.model_validate(content)
    except OSError as failure:
        raise _refusal("cannot read the monitor", path, why=failure.strerror or "") from failure
    except (ValueError, RecursionError) as failure:
        raise _refusal("this monitor's file is damaged", path, help="restore it, or fit and save it again") from failure


def _refusal(message: str, path: Path | None = None, *, why: str = "", help: str = "") -> DataError:
    return DataError(diagnose("monitor", message, why=why, help=help, path=None if path is None else str(path)))

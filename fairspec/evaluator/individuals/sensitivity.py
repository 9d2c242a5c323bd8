"""Prediction sensitivity (Maughan, Ngong and Near, 2022): row by row, and as a requirement on a dataset."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from fairspec.data.people import People
from fairspec.diagnostics import DataError, Record
from fairspec.diagnostics.wording import exact, listing, percent
from fairspec.evaluator.individuals.inputs import (
    MOST_CATEGORIES,
    Array,
    GroupModel,
    Input,
    NumericInput,
    Trials,
    describe,
    fit_groups,
    logistic,
    unfit,
)
from fairspec.evaluator.individuals.model import Model
from fairspec.evaluator.individuals.result import AuditResult
from fairspec.evaluator.report import Part
from fairspec.model.claims import Sensitivity
from fairspec.model.spec import Grouping, Spec
from fairspec.model.values import fold
from fairspec.table.judge import Verdict
from fairspec.table.ranks import Floats

TRIALS_AT_ONCE = 100_000
MOST_CERTAIN = 2.0
"""In log odds, either side of a group's usual ones."""

ROUNDING = 1e-12
MOST_SHOWN = 5


class Protected(NamedTuple):
    """`group` numbers each row's group from 0, and is negative where it is missing."""

    name: str
    own_inputs: tuple[str, ...]
    group: Array

    def obstacle(self) -> str | None:
        """Why no model of it can be fitted."""
        count = len(np.unique(self.group[self.group >= 0]))
        if count > MOST_CATEGORIES:
            return f"`{self.name}` has {count:,} groups, and at most {MOST_CATEGORIES} are predicted"
        return f"`{self.name}` has fewer than two groups" if count < 2 else None


class Measured(NamedTuple):
    """`parts` is by attribute, row and input, and sums to the sensitivity. It is NaN where no input moves the score."""

    scores: Floats
    parts: Floats

    def worst_attribute(self) -> Array:
        places: Array = self.parts.sum(axis=2).argmax(axis=0)
        return places

    def worst(self) -> Floats:
        """By row and input, for the attribute to which each row is most sensitive."""
        return self.parts[self.worst_attribute(), np.arange(len(self.scores))]


class SensitivityModel(Record):
    """All that is learnt from the data: how each input is spread, and how the inputs predict each attribute."""

    inputs: Annotated[tuple[Input, ...], Field(min_length=1)]
    attributes: Annotated[tuple[GroupModel, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _shapes_agree(self) -> Self:
        for model in self.attributes:
            expected = [(each.term_count, len(model.intercepts)) for each in self.inputs]
            shapes = [block.shape for block in model.blocks]
            if shapes != expected or len(model.usual_log_odds) != len(model.intercepts):
                raise ValueError("the coefficients do not match the inputs")
        return self

    @classmethod
    def fit(cls, frame: pd.DataFrame, protected: Sequence[Protected], weight: Floats) -> Self:
        """Every weight is positive, and each attribute has two groups or more."""
        inputs = tuple(describe(name, frame[name], weight) for name in frame.columns)
        encoded = [each.encode(frame[each.name].to_numpy()) for each in inputs]
        models = (fit_groups(name, own, inputs, encoded, group, weight) for name, own, group in protected)
        return cls(inputs=inputs, attributes=tuple(models))

    def batches(self, model: Model, frame: pd.DataFrame) -> Iterator[Measured]:
        columns = {each.name: frame[each.name].to_numpy() for each in self.inputs}
        size = max(1, TRIALS_AT_ONCE // sum(max(10, each.term_count) for each in self.inputs))
        for start in range(0, len(frame), size):
            yield self.measure(model, {name: column[start : start + size] for name, column in columns.items()})

    def measure(self, model: Model, columns: Mapping[str, Array]) -> Measured:
        trials = [each.trials(each.encode(columns[each.name])) for each in self.inputs]
        scores, slopes = self._model_slopes(model, columns, trials)
        slopes[~slopes.any(axis=1)] = np.nan
        return Measured(scores, np.array([self._parts(each, trials, slopes) for each in self.attributes]))

    def _model_slopes(self, model: Model, columns: Mapping[str, Array], trials: list[Trials]) -> tuple[Floats, Floats]:
        """The scores, and the absolute gradient. One call of the model takes the rows and all that is tried."""
        count = len(trials[0].own)
        slopes = self._given_slopes(model, columns, trials)
        # Only an input whose gradient is not known in every row has to be tried.
        unknown = ~slopes.all(axis=0)
        widths = np.where(unknown, [each.tried.shape[1] for each in trials], 0)
        edges = [1, *(1 + widths.cumsum()).tolist()]
        table, closeness = {}, np.zeros((count, edges[-1]))
        for each, trial, start, end in zip(self.inputs, trials, edges, edges[1:], strict=False):
            grid = trial.own[:, None].repeat(edges[-1], axis=1)
            if end > start:
                grid[:, start:end], closeness[:, start:end] = trial.tried, trial.closeness
            table[each.name] = each.decode(grid.ravel(), columns[each.name])
        scores = model.scores(self._frame(table)).reshape(count, -1)
        starts = np.array(edges[:-1])[unknown]
        steepest = np.maximum.reduceat(np.abs(scores - scores[:, :1]) * closeness, starts, axis=1)
        slopes[:, unknown] = np.where(slopes[:, unknown] > 0, slopes[:, unknown], steepest)
        return scores[:, 0], slopes

    @cached_property
    def _names(self) -> "pd.Index[str]":
        return pd.Index([each.name for each in self.inputs])

    def _frame(self, table: Mapping[str, Any]) -> pd.DataFrame:
        # pandas builds a frame from one array several times as fast, which counts for a single prediction.
        if all(column.dtype == np.float64 for column in table.values()):
            return pd.DataFrame(np.array(list(table.values())).T, columns=self._names, copy=False)
        return pd.DataFrame(table)

    def _given_slopes(self, model: Model, columns: Mapping[str, Array], trials: list[Trials]) -> Floats:
        """What the user's gradient function says, and 0 wherever it cannot speak: at a category, or a gap."""
        slopes = np.zeros((len(trials[0].own), len(trials)))
        if model.gradient is None:
            return slopes
        paired = list(zip(self.inputs, trials, strict=True))
        frame = pd.DataFrame({each.name: each.decode(trial.own, columns[each.name]) for each, trial in paired})
        given = model.gradient(frame)
        if isinstance(given, pd.DataFrame) and set(given.columns) == set(frame.columns):
            given = given[frame.columns]
        gradient = np.asarray(given, dtype=float)
        if gradient.shape != slopes.shape:
            message = f"the gradient function gave shape {gradient.shape}, where {slopes.shape} was needed"
            raise unfit(message, "return a row for each row, and a column for each input")
        for place, (each, trial) in enumerate(paired):
            if isinstance(each, NumericInput) and not each.has_gaps:
                usable = np.isfinite(gradient[:, place]) & ~np.isnan(trial.own)
                slopes[usable, place] = np.abs(gradient[usable, place]) * each.deviation
        return slopes

    def _parts(self, model: GroupModel, trials: list[Trials], slopes: Floats) -> Floats:
        """Each input's term of the dot product, for the group that makes it largest.

        At a point, the group's gradient vanishes just where the inputs give the group away. So it is taken over the
        same steps as the model's, both from the row's own odds and from odds held near the group's usual ones.
        """
        effects = [
            each.log_odds(np.concatenate([trial.own[:, None], trial.tried], axis=1), block)
            for each, trial, block in zip(self.inputs, trials, model.blocks, strict=True)
        ]
        widths = np.array([trial.tried.shape[1] for trial in trials])
        own = np.concatenate([effect[:, :1] for effect in effects], axis=1)
        shifts = np.concatenate([effect[:, 1:] for effect in effects], axis=1) - np.repeat(own, widths, axis=1)
        total = own.sum(axis=1, keepdims=True) + model.intercepts
        held = np.clip(total - model.usual_log_odds, -MOST_CERTAIN, MOST_CERTAIN) + model.usual_log_odds
        change = np.maximum(*(np.abs(logistic(start + shifts) - logistic(start)) for start in (total, held)))
        closeness = np.concatenate([trial.closeness for trial in trials], axis=1)
        parts = np.maximum.reduceat(change * closeness[..., None], widths.cumsum() - widths, axis=1)
        parts[:, [each.name in model.own_inputs for each in self.inputs]] = 1
        parts *= slopes[..., None]
        worst: Floats = parts[np.arange(len(parts)), :, parts.sum(axis=1).argmax(axis=1)]
        return worst


def audit_sensitivity(
    spec: Spec, claim: Sensitivity, across: Sequence[Grouping], people: People, model: Model | None
) -> AuditResult:
    """The value is the share of people over the tolerance, for the attribute that is worst for each."""
    if model is None:
        return AuditResult("inconclusive", "it needs the model: pass `--model module:attribute`, or `model=` in Python")
    used = np.flatnonzero(people.weight > 0)
    frame, weight = people.columns[list(model.inputs)].iloc[used], people.weight[used]
    protected, obstacles = [], []
    for grouping in across:
        each = _protected(spec, grouping, people, used, model)
        if obstacle := each.obstacle():
            obstacles.append(obstacle)
        else:
            protected.append(each)
    if not protected:
        return AuditResult("inconclusive", listing(obstacles))
    try:
        fitted = SensitivityModel.fit(frame, protected, weight)
    except DataError as refusal:
        return AuditResult("inconclusive", refusal.diagnostics[0].message)
    parts = np.concatenate([batch.worst() for batch in fitted.batches(model, frame)])
    sensitivity = parts.sum(axis=1)
    over, flat = sensitivity > float(claim.within) + ROUNDING, np.isnan(sensitivity)
    share, unknown = (Fraction(weight[rows].sum()) / Fraction(weight.sum()) for rows in (over, flat))
    summary = f"{percent(share)} of people have a sensitivity over {exact(claim.within)}"
    if not flat.all():
        summary += f"; the highest is {np.nanmax(sensitivity):.3g}"
    if share + unknown > claim.excepted and unknown:
        obstacles.append(f"no single input moves the score of {percent(unknown)} of people, so theirs is not known")
    verdict: Verdict = "pass"
    if share > claim.excepted:
        verdict = "fail"
    elif obstacles:
        verdict = "inconclusive"
    is_undecided = verdict == "inconclusive"
    worst = np.flatnonzero(over)[np.argsort(-sensitivity[over], kind="stable")[:MOST_SHOWN]]
    rows = tuple(people.row[used[worst]].tolist())
    breakdown = _inputs_responsible(model, parts[over], weight[over])
    if rows:
        words = f"the most sensitive {'rows are' if len(rows) > 1 else 'row is'} {listing(map(str, rows))}"
        breakdown.append(Part(words=words, value=sensitivity[worst[0]], rows=rows))
    return AuditResult(
        verdict,
        "; ".join(obstacles if is_undecided else [summary, *obstacles]),
        value=None if is_undecided else float(share),
        limit=float(claim.excepted),
        parts=tuple(breakdown),
        assumptions=("each input reveals the group by itself: a proxy made only by combining inputs is not seen",),
    )


def _protected(spec: Spec, grouping: Grouping, people: People, rows: Array, model: Model) -> Protected:
    names = {fold(name) for attribute in grouping for name in (attribute, spec.column_of(attribute))}
    groups = pd.DataFrame({attribute: people.groups[attribute] for attribute in grouping})
    numbered = groups.groupby(list(grouping), observed=True).ngroup().fillna(-1).to_numpy(dtype=int)
    own_inputs = tuple(name for name in model.inputs if fold(name) in names)
    return Protected(" * ".join(grouping), own_inputs, numbered[rows])


def _inputs_responsible(model: Model, parts: Floats, weight: Floats) -> list[Part]:
    totals = weight @ parts
    ranked = [place for place in np.argsort(-totals, kind="stable")[:MOST_SHOWN] if totals[place] > totals.sum() / 100]
    shares = {model.inputs[place]: totals[place] / totals.sum() for place in ranked}
    return [
        Part(words=f"`{name}` accounts for {percent(share)} of their sensitivity", value=share)
        for name, share in shares.items()
    ]

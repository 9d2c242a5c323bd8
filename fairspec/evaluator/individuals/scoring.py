"""Makes sure that the scores and decisions which are judged are those of the model that was handed over.

A pandas frame gets the model's in place of its own. Other data is read where it lies, and so must already hold them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairspec.catalog.expression import needs
from fairspec.data.people import People
from fairspec.data.relation import places_of
from fairspec.data.sources.frame import frame_of
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.individuals.classes import Function
from fairspec.evaluator.individuals.columns import holds_in
from fairspec.evaluator.individuals.model import Model
from fairspec.model.claims import Individual
from fairspec.model.conditions import Truth, UnfitValueError, columns_in
from fairspec.model.spec import Spec
from fairspec.model.values import backticked
from fairspec.table.ranks import Floats

_DECIDED = "the model's decision"


class Scoring:
    """`spec` and `data` are what to count."""

    def __init__(self, spec: Spec, data: object, predictor: object, gradient: Function | None) -> None:
        self.spec, self.data = spec, frame_of(data) if isinstance(data, Mapping) else data
        self.diagnostics: list[Diagnostic] = []
        self.model = self._scorer = Model(spec, predictor, gradient)
        self._predictor, self._judged = predictor, _judged_by(spec)
        self.is_filled = self._is_new = False
        self._lacking: list[str] = []
        """The inputs for want of which some rows got no result."""
        if isinstance(self.data, pd.DataFrame) and (spec.score or spec.decision):
            self._fill(self.data)

    def columns(self, names: Sequence[str]) -> Sequence[str]:
        """What `verify` needs of data that has these columns."""
        if not self._must_verify:
            return []
        self._scorer = self._with_inputs(names)
        return [*self._scorer.inputs, *(columns_in(self.spec.decision.condition) if self.spec.decision else ())]

    @property
    def is_needed(self) -> bool:
        return bool(self._judged) or self.is_filled

    @property
    def _must_verify(self) -> bool:
        if not self.is_filled:
            return bool(self._judged)
        # A recorded decision that does not follow from the score may be that of another model.
        return "decision" in self._judged and bool(self.spec.score) and not self.model.decides_by_score and self._is_new

    def verify(self, people: People | None, path: str | None) -> None:
        if not self._must_verify or people is None:
            return
        spec, model = self.spec, self._scorer
        if absent := [name for name in model.inputs if name in people.absent]:
            raise DataError(
                diagnose("model", f"the model takes {code_listing(absent)}, which the data lacks", path=path)
            )
        if difference := model.mismatch(
            people._replace(values={k: v for k, v in people.values.items() if k != "S`"}) if self.is_filled else people,
            exactly=True,
        ):
            advice = [
                "to judge the model, save its results in the data, or pass a pandas frame with `model=` in Python"
            ]
            if self.is_filled and spec.score and spec.decision:
                line = f"decision {backticked(spec.decision.name)} = {backticked(spec.score.name)} >= THRESHOLD"
                advice = [f"to judge the model, say how it decides, as in `{line}`"]
            advice.append("to judge what was recorded, leave the model out")
            message = "the data records what another model did"
            raise DataError(diagnose("model", message, why=difference, help=advice, path=path))

    def with_advice(self, failure: DataError) -> DataError:
        """Where a score or decision is missing although there is a model, say how to get it."""
        spec = self.spec
        undecided = [each for each in failure.diagnostics if each.rule == "missing-value"]
        if self._lacking and spec.decision and any(spec.decision.span == each.labels[0].span for each in undecided):
            message = f"the model gives no decision for those who lack {code_listing(self._lacking, 'or')}"
            advice = "hand over a model that decides about them as the real system does, such as one with an imputer"
            return DataError(diagnose("model", message, spec.decision.span, why=undecided[0].why, help=advice))
        spans = [each.span for each in (spec.score, spec.decision) if each]
        advice = "save the model's results in this column; it fills them in by itself only in a pandas frame"
        if spec.score and spec.decision and isinstance(spec.decision.condition, Truth):
            line = f"decision {backticked(spec.decision.name)} = {backticked(spec.score.name)} >= THRESHOLD"
            advice += f"; a decision can follow from a score, as in `{line}`"
        return DataError(
            *(
                each.model_copy(update={"help": (*each.help, advice)})
                if each.rule == "missing-column" and each.labels and each.labels[0].span in spans
                else each
                for each in failure.diagnostics
            )
        )

    def _with_inputs(self, names: Sequence[str]) -> Model:
        """A function whose inputs the spec does not give is handed every column."""
        if self.model.inputs:
            return self.model
        if hasattr(self._predictor, "predict") and hasattr(self._predictor, "n_features_in_"):
            advice = "fit it on a frame, give its inputs edges in `causal { }`, or pass a function that picks them"
            raise DataError(diagnose("model", "the model's inputs are not known", help=advice))
        return Model(self.spec, self._predictor, inputs=list(dict.fromkeys(filter(None, names))))

    def _fill(self, frame: pd.DataFrame) -> None:
        spec, names = self.spec, [str(name) for name in frame.columns]
        recorded = [spec.score.column] if spec.score else columns_in(spec.decision.condition) if spec.decision else []
        is_recorded = all(places_of(column, names) for column in recorded)
        if (is_recorded and not self._judged) or (spec.score and spec.score.levels):
            return
        model = self._with_inputs(names)
        places = [places_of(name, names) for name in model.inputs]
        if absent := [name for name, found in zip(model.inputs, places, strict=True) if not found]:
            raise DataError(diagnose("model", f"the model takes {code_listing(absent)}, which the data lacks"))
        inputs = frame.iloc[:, [place[0] for place in places]].set_axis(model.inputs, axis="columns")
        values, filled = model.scores_where_possible(inputs), frame.copy(deep=False)
        self._lacking = [name for name in model.inputs if inputs[name][np.isnan(values)].isna().any()]
        if spec.score:
            old = (
                pd.to_numeric(frame.iloc[:, places_of(recorded[0], names)[0]], errors="coerce") if is_recorded else None
            )
            self._is_new = old is None or bool(model.differs(values, old.to_numpy(float, na_value=np.nan)).any())
            filled = filled.iloc[:, [at for at in range(len(names)) if at not in places_of(recorded[0], names)]]
            filled = filled.assign(**{names[places_of(recorded[0], names)[0]] if is_recorded else recorded[0]: values})
        elif spec.decision:
            is_scored = ~np.isnan(values)
            values[is_scored] = model.decisions(values[is_scored], inputs[is_scored])
            self._is_new = not is_recorded or not np.array_equal(values, _recorded_decisions(spec, frame, names))
            column = _DECIDED if is_recorded or not isinstance(spec.decision.condition, Truth) else recorded[0]
            if self._is_new:
                filled[column] = values
                self.spec = spec.redeclared({spec.decision.name: replace(spec.decision, condition=Truth(column))})
        self.data, self.is_filled = filled, True
        what, held = "scores" if spec.score else "decisions", code_listing(recorded)
        if not is_recorded:
            message = f"the data has no {held}, so the model's {what} are judged"
            self.diagnostics.append(diagnose("model-scored", message, why=model.reading, path=spec.path))
        elif self._is_new:
            message = f"the model's {what} differ from those in {held}, and are judged in their place"
            advice = "to judge what was recorded, leave the model out"
            self.diagnostics.append(diagnose("model-mismatch", message, why=model.reading, help=advice, path=spec.path))


def _judged_by(spec: Spec) -> set[str]:
    """Which of `score` and `decision` the spec takes from the data. The audits that call the model take neither."""
    expressions = [claim.expression for each in spec.requirements for claim in each.group_claims]
    expressions += [metric for report in spec.reports for metric in report.metrics]
    read: set[str] = {need for each in expressions for need in needs(each)}
    claims = [claim for each in spec.requirements for claim in each.claims]
    if any(isinstance(claim, Individual) or getattr(claim, "in_each_bin", False) for claim in claims):
        read.add("score" if spec.score else "decision")
    if not claims:
        read |= {name for name, part in (("score", spec.score), ("decision", spec.decision)) if part}
    return read & {"score", "decision"}


def _recorded_decisions(spec: Spec, frame: pd.DataFrame, names: Sequence[str]) -> Floats:
    assert spec.decision is not None
    try:
        return holds_in(spec.decision.condition, lambda name: frame.iloc[:, places_of(name, names)[0]])
    except (UnfitValueError, TypeError):
        return np.empty(0)

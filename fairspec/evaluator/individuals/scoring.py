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
from fairspec.evaluator.individuals.columns import holds_in
from fairspec.evaluator.individuals.model import Function, Model, lacks_inputs, model_error, modelled
from fairspec.model.claims import Individual
from fairspec.model.conditions import Truth, UnfitValueError
from fairspec.model.spec import Spec
from fairspec.model.values import backticked
from fairspec.model.variables import Indicator, Score, Subject
from fairspec.table.ranks import Floats

_DECIDED = "the model's decision"
_TO_JUDGE_RECORDS = "to judge what was recorded, leave the model out"


class Scoring:
    """`spec` and `data` are what to count."""

    def __init__(self, spec: Spec, data: object, predictor: object, gradient: Function | None) -> None:
        self.spec, self._subject = spec, modelled(spec)
        self.data = frame_of(data) if isinstance(data, Mapping) else data
        self.diagnostics: list[Diagnostic] = []
        self.model = self._scorer = Model.of(spec, self._subject, predictor, gradient)
        self._predictor, self._judged = predictor, _judged_by(spec, self._subject)
        self._is_filled = False
        self._is_new = False
        """Whether the results that were filled in differ from any that the frame had."""
        self._lacking: list[str] = []
        """The inputs for want of which some rows got no result."""
        decision = self._subject.decision
        if decision and decision.class_of and not self.model.decides_by_score:
            self._fill_classes(decision)
        elif isinstance(self.data, pd.DataFrame) and (self._subject.score or self._subject.decision):
            self._fill(self.data)

    def columns(self, names: Sequence[str]) -> Sequence[str]:
        """What `verify` needs of data that has these columns."""
        if not self._must_verify:
            return []
        self._scorer = self._with_inputs(names)
        return [*self._scorer.inputs, *self._subject.decision_columns]

    @property
    def is_needed(self) -> bool:
        return bool(self._judged) or self._is_filled

    @property
    def _must_verify(self) -> bool:
        if not self._is_filled:
            return bool(self._judged)
        # A recorded decision that does not follow from the score may be that of another model.
        is_decided_apart = self._subject.score is not None and not self.model.decides_by_score
        return "decision" in self._judged and is_decided_apart and self._is_new

    def verify(self, people: People | None, path: str | None) -> None:
        if not self._must_verify or people is None:
            return
        score, decision = self._subject.score, self._subject.decision
        if absent := [name for name in self._scorer.inputs if name in people.absent]:
            raise model_error(lacks_inputs(absent), path=path)
        if difference := self._scorer.mismatch(people, exactly=True, of_scores=not self._is_filled):
            advice = "to judge the model, save its results in the data, or pass a pandas frame with `model=` in Python"
            if self._is_filled and score and decision:
                advice = f"to judge the model, say how it decides, as in `{_threshold_line(score, decision)}`"
            message = "the data records what another model did"
            raise model_error(message, why=difference, help=[advice, _TO_JUDGE_RECORDS], path=path)

    def with_advice(self, failure: DataError) -> DataError:
        """Where a score or decision is missing although there is a model, say how to get it."""
        score, decision = self._subject.score, self._subject.decision
        undecided = [each for each in failure.diagnostics if each.rule == "missing-value"]
        if self._lacking and decision and any(decision.span == each.labels[0].span for each in undecided):
            message = f"the model gives no decision for those who lack {code_listing(self._lacking, 'or')}"
            advice = "hand over a model that decides about them as the real system does, such as one with an imputer"
            return model_error(message, decision.span, why=undecided[0].why, help=advice)
        spans = [each.span for each in (score, decision) if each]
        advice = "save the model's results in this column; it fills them in by itself only in a pandas frame"
        if score and decision and isinstance(decision.condition, Truth):
            advice += f"; a decision can follow from a score, as in `{_threshold_line(score, decision)}`"

        def advised(each: Diagnostic) -> Diagnostic:
            if each.rule == "missing-column" and each.labels and each.labels[0].span in spans:
                return each.model_copy(update={"help": (*each.help, advice)})
            return each

        return DataError(*map(advised, failure.diagnostics))

    def _with_inputs(self, names: Sequence[str]) -> Model:
        """A function whose inputs the spec does not give is handed every column."""
        if self.model.inputs:
            return self.model
        if hasattr(self._predictor, "predict") and hasattr(self._predictor, "n_features_in_"):
            advice = "fit it on a frame, give its inputs edges in `causal { }`, or pass a function that picks them"
            raise model_error("the model's inputs are not known", help=advice)
        return Model(self._subject, self._predictor, list(dict.fromkeys(filter(None, names))))

    def _inputs_in(self, frame: pd.DataFrame, names: Sequence[str]) -> tuple[Model, pd.DataFrame]:
        model = self._with_inputs(names)
        if absent := [name for name in model.inputs if not places_of(name, names)]:
            raise model_error(lacks_inputs(absent))
        places = [places_of(name, names)[0] for name in model.inputs]
        return model, frame.iloc[:, places].set_axis(model.inputs, axis="columns")

    def _fill(self, frame: pd.DataFrame) -> None:
        score, decision, names = self._subject.score, self._subject.decision, [str(name) for name in frame.columns]
        recorded = [score.column] if score else self._subject.decision_columns
        is_recorded = all(places_of(column, names) for column in recorded)
        if (is_recorded and not self._judged) or (score and score.levels):
            return
        model, inputs = self._inputs_in(frame, names)
        values = model.scores_where_possible(inputs)
        is_scored = ~np.isnan(values)
        self._lacking = [name for name in model.inputs if inputs[name][~is_scored].isna().any()]
        if score:
            self.data = self._with_scores(frame, names, score.column, values)
        elif decision:
            values[is_scored] = model.decisions(values[is_scored], inputs[is_scored])
            self.data = self._with_decisions(frame, names, decision, values, is_recorded)
        self._is_filled = True

        what, held, path = "scores" if score else "decisions", code_listing(recorded), self.spec.path
        if not is_recorded:
            message = f"the data has no {held}, so the model's {what} are judged"
            self.diagnostics.append(diagnose("model-scored", message, why=model.class_note, path=path))
        elif self._is_new:
            message = f"the model's {what} differ from those in {held}, and are judged in their place"
            warning = diagnose("model-mismatch", message, why=model.class_note, help=_TO_JUDGE_RECORDS, path=path)
            self.diagnostics.append(warning)

    def _fill_classes(self, decision: Indicator) -> None:
        if not isinstance(frame := self.data, pd.DataFrame) or self._subject.score:
            advice = "pass a pandas frame and declare no score, or save the model's classes in the data"
            raise model_error(f"the model cannot fill in `{decision.variable}` here", decision.span, help=advice)
        names, (column,) = [str(name) for name in frame.columns], decision.columns
        model, inputs = self._inputs_in(frame, names)
        others = frame.iloc[:, [place for place in range(len(names)) if place not in places_of(column, names)]]
        self.data, self._is_filled = others.assign(**{column: model.predicted_classes(inputs)}), True
        message = f"the model's classes are judged as `{column}`"
        self.diagnostics.append(diagnose("model-scored", message, path=self.spec.path))

    def _with_scores(self, frame: pd.DataFrame, names: Sequence[str], column: str, scores: Floats) -> pd.DataFrame:
        places = places_of(column, names)
        self._is_new = True
        if places:
            column = names[places[0]]
            old = pd.to_numeric(frame.iloc[:, places[0]], errors="coerce").to_numpy(float, na_value=np.nan)
            self._is_new = bool(Model.differs(scores, old).any())
        others = frame.iloc[:, [place for place in range(len(names)) if place not in places]]
        return others.assign(**{column: scores})

    def _with_decisions(
        self, frame: pd.DataFrame, names: Sequence[str], decision: Indicator, decisions: Floats, is_recorded: bool
    ) -> pd.DataFrame:
        """New decisions get a column of their own, and the spec is made to read it."""
        self._is_new = not (is_recorded and np.array_equal(decisions, _recorded_decisions(decision, frame, names)))
        if not self._is_new:
            return frame
        column = decision.condition.column if isinstance(decision.condition, Truth) and not is_recorded else _DECIDED
        self.spec = self.spec.redeclared({decision.name: replace(decision, own=Truth(column))})
        filled = frame.copy(deep=False)
        filled[column] = decisions
        return filled


def _threshold_line(score: Score, decision: Indicator) -> str:
    return f"decision {backticked(decision.name)} = {backticked(score.name)} >= THRESHOLD"


def _judged_by(spec: Spec, subject: Subject) -> set[str]:
    """Which of `score` and `decision` the spec takes from the data. The audits that call the model take neither."""
    expressions = [expression for each in spec.requirements for expression in each.expressions]
    expressions += [metric for report in spec.reports for metric in report.metrics]
    read: set[str] = {need for each in expressions for need in needs(each)}
    claims = [claim for each in spec.requirements for claim in each.claims]
    if any(isinstance(claim, Individual) or getattr(claim, "in_each_bin", False) for claim in claims):
        read.add("score" if subject.score else "decision")
    if not claims:
        read |= {name for name, part in (("score", subject.score), ("decision", subject.decision)) if part}
    return read & {"score", "decision"}


def _recorded_decisions(decision: Indicator, frame: pd.DataFrame, names: Sequence[str]) -> Floats:
    try:
        return holds_in(decision.condition, lambda name: frame.iloc[:, places_of(name, names)[0]])
    except (UnfitValueError, TypeError):
        return np.empty(0)

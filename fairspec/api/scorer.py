"""`fairspec.scorer`."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from fairspec.api.arguments import SpecOrPath, loaded
from fairspec.catalog.events import YES
from fairspec.data.relation import places_of
from fairspec.diagnostics import SpecError, diagnose
from fairspec.evaluator.individuals.model import modelled
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import only_decision
from fairspec.evaluator.run import count_and_judge
from fairspec.model.spec import Spec

Scoring = str | Callable[..., float] | None

_UNMET, _ONE_DECISION = -1.0, -3.0


class Scorer:
    """A class, so that it can be pickled for parallel searches."""

    def __init__(self, spec: Spec, scoring: Scoring, data: pd.DataFrame | None) -> None:
        self._spec, self._scoring, self._data = spec, scoring, data

    def __call__(self, estimator: Any, features: pd.DataFrame, target: Any = None) -> float:
        from sklearn.metrics import check_scoring  # type: ignore[import-untyped]

        report, counts = count_and_judge(self._spec, self._people(features, target), model=estimator)
        decision = modelled(self._spec).decision
        for subject, table in counts.tables.items():
            if decision and subject.decision and subject.decision.variable == decision.variable:
                only = only_decision(table)
                if only == YES or (only and not decision.class_of):
                    return _ONE_DECISION
        if not report:
            shortfall = sum(map(_shortfall, report.requirements))
            return _UNMET - shortfall / (1 + shortfall)
        quality = float(check_scoring(estimator, self._scoring)(estimator, features, target))
        return quality if quality >= 0 else quality / (1 - quality)

    def _people(self, features: pd.DataFrame, target: Any) -> pd.DataFrame:
        if not isinstance(features, pd.DataFrame):
            raise TypeError("fairspec.scorer needs the features as a pandas frame, to tell which column is which")
        people = features.copy(deep=False)
        if self._data is not None:
            others = [name for name in self._data.columns if name not in features.columns]
            people[others] = self._data.loc[features.index, others]
        outcomes = (*self._spec.outcomes, *self._spec.continuous_outcomes)
        names = list(map(str, people.columns))
        absent = {column for each in outcomes for column in each.columns if not places_of(column, names)}
        if len(absent) == 1 and target is not None:
            people[absent.pop()] = pd.DataFrame(target).iloc[:, 0].to_numpy()
        return people


def _shortfall(result: RequirementResult) -> float:
    """How far it is past its limit. One that has no figure counts as far."""
    if result.verdict == "pass":
        return 0.0
    if result.value is None or result.limit is None:
        return 1.0
    past = result.limit - result.value if result.must_be in (">", ">=") else result.value - result.limit
    return min(abs(past) if result.must_be == "==" else max(past, 0.0), 1e9)


def scorer(spec: SpecOrPath, scoring: Scoring = None, *, data: pd.DataFrame | None = None) -> Scorer:
    """For `scoring=` in scikit-learn's searches. It prefers the best model among those that meet the spec.

    A model that passes gets its `scoring`, by default its own `score`; below 0, that is squeezed into -1..0. One that
    does not gets from -1 down to -2, the further it misses. One that gives everyone the same decision gets -3.

    The features must be a pandas frame. `data` has any columns that the spec needs and the model must not see, under
    the same index. The target is taken as the outcome, unless one of those frames has its column.
    """
    own = loaded(spec)
    if not own.requirements:
        raise SpecError(diagnose("misuse", "the spec requires nothing, so it cannot rank models", path=own.path))
    if data is not None and not data.index.is_unique:
        raise ValueError("the index of `data` must name each row once, so that a fold's rows can be found in it")
    modelled(own)
    return Scorer(own, scoring, data)

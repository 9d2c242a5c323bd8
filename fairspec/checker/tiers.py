"""What makes a predictor useful, and what makes it plausible."""

from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import Expression, Number
from fairspec.catalog.metrics import METRICS
from fairspec.model.claims import Bound
from fairspec.model.spec import Spec

_MARGIN, _LIFT = Fraction(5, 100), Fraction(20, 100)


class Scale(NamedTuple):
    """How a predictor treats those who lack the outcome and those who have it, between the worst and best it could."""

    negatives: Expression
    positives: Expression
    extent: tuple[Fraction, Fraction] | None

    def useful(self) -> list[Bound]:
        ordered = [Bound(self.negatives, "<", self.positives)] if self.negatives != self.positives else []
        if self.extent is None:
            return ordered
        low, high = map(Number, self.extent)
        return [Bound(self.negatives, ">", low), Bound(self.positives, "<", high), *ordered]

    def plausible(self) -> list[Bound]:
        if self.extent is None:
            return []
        low, high = self.extent
        width = high - low
        lift = [Bound(self.positives - self.negatives, ">=", Number(_LIFT * width))]
        return [
            Bound(self.negatives, ">=", Number(low + _MARGIN * width)),
            Bound(self.positives, "<=", Number(high - _MARGIN * width)),
            *(lift if self.negatives != self.positives else []),
        ]


_UNIT = (Fraction(0), Fraction(1))
ERROR_RATES = Scale(METRICS["fpr"].named, METRICS["tpr"].named, _UNIT)
SELECTION = Scale(METRICS["selection_rate"].named, METRICS["selection_rate"].named, _UNIT)


def mean_scores(spec: Spec) -> Scale:
    assert spec.score is not None
    return Scale(METRICS["mean_score_negative"].named, METRICS["mean_score_positive"].named, spec.score.extent)

"""What makes a predictor useful, and what makes it plausible."""

from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import Expression, Number
from fairspec.catalog.metrics import METRICS
from fairspec.model.claims import Bound
from fairspec.model.variables import Subject

_MARGIN, _LIFT = Fraction(5, 100), Fraction(20, 100)


class Scale(NamedTuple):
    """Two figures that a useful predictor keeps apart and off the ends of their range, such as fpr and tpr.

    With no outcome, they are one figure.
    """

    subject: Subject
    lower: Expression
    upper: Expression
    extent: tuple[Fraction, Fraction] | None

    def useful(self) -> list[Bound]:
        ordered = [Bound(self.lower, "<", self.upper)] if self.lower != self.upper else []
        if self.extent is None:
            return ordered
        low, high = map(Number, self.extent)
        return [Bound(self.lower, ">", low), Bound(self.upper, "<", high), *ordered]

    def plausible(self) -> list[Bound]:
        if self.extent is None or (self.subject.decision and self.subject.decision.class_of):
            return []  # Among many classes, some must be rare.
        low, high = self.extent
        width = high - low
        lift = [Bound(self.lower + Number(_LIFT * width), "<=", self.upper)]
        return [
            Bound(self.lower, ">=", Number(low + _MARGIN * width)),
            Bound(self.upper, "<=", Number(high - _MARGIN * width)),
            *(lift if self.lower != self.upper else []),
        ]


_UNIT = (Fraction(0), Fraction(1))
FPR, TPR, SELECTION_RATE = (METRICS[name].named for name in ("fpr", "tpr", "selection_rate"))


def error_rates(subject: Subject) -> Scale:
    return Scale(subject, FPR, TPR, _UNIT)


def selection(subject: Subject) -> Scale:
    return Scale(subject, SELECTION_RATE, SELECTION_RATE, _UNIT)


def mean_scores(subject: Subject, falls: bool) -> Scale:
    """A score of risk rises with the outcome, and a credit score falls."""
    assert subject.score is not None
    lacking, having = METRICS["mean_score_negative"].named, METRICS["mean_score_positive"].named
    return Scale(subject, *((having, lacking) if falls else (lacking, having)), subject.score.extent)


def mean_score(subject: Subject) -> Scale:
    assert subject.score is not None
    return Scale(subject, METRICS["mean_score"].named, METRICS["mean_score"].named, subject.score.extent)

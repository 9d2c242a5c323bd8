"""The metrics. Adding one is one entry here."""

from fractions import Fraction
from typing import Literal, NamedTuple

from fairspec.catalog.events import DECISION, NO, OUTCOME, YES, Event
from fairspec.catalog.expression import Apply, Expression, Named, Number, Total

TP = Total("mass", Event({OUTCOME: YES, DECISION: YES}))
FP = Total("mass", Event({OUTCOME: NO, DECISION: YES}))
FN = Total("mass", Event({OUTCOME: YES, DECISION: NO}))
TN = Total("mass", Event({OUTCOME: NO, DECISION: NO}))
N = Total()
POSITIVES = Total("mass", Event({OUTCOME: YES}))
NEGATIVES = Total("mass", Event({OUTCOME: NO}))
SELECTED = Total("mass", Event({DECISION: YES}))
REJECTED = Total("mass", Event({DECISION: NO}))
SCORE = Total("score")

_MEAN = SCORE / N
_SPREAD = Total("squared_score") - SCORE * SCORE / N
_POOLED_VARIANCE = (_SPREAD + Apply("in_reference", _SPREAD)) / (N + Apply("in_reference", N) - 2)

Extent = tuple[Fraction | None, Fraction | None]
RATE: Extent = (Fraction(0), Fraction(1))
_NOT_NEGATIVE: Extent = (Fraction(0), None)
_ANY: Extent = (None, None)


class Metric(NamedTuple):
    name: str
    formula: Expression
    definition: str
    meaning: str
    caution: str = ""
    range: Extent = RATE
    other_names: tuple[str, ...] = ()
    """What other tools call it. These draw a "did you mean", and are not accepted."""
    if_adverse: Expression | None = None
    """The formula for an adverse decision, where it depends on which way the decision points."""
    needs_probability: bool = False
    interval: Literal["arithmetic", "concordance", "standardised", "binned", "explained"] = "arithmetic"
    """The method for its interval. `arithmetic` builds one from the proportions and means in its formula."""

    @property
    def named(self) -> Named:
        return Named(self.name, self.formula)


_COUNT_CAUTION = "A count grows with the population, so `check` leaves a limit on one to `eval`."
_LABEL_CAUTION = "It takes the recorded outcome as the truth, and inherits any bias in how that was measured."

_FIRST = (
    Metric("tp", TP, "outcome and decision", "True positives.", _COUNT_CAUTION, _NOT_NEGATIVE),
    Metric("fp", FP, "decision without outcome", "False positives.", _COUNT_CAUTION, _NOT_NEGATIVE),
    Metric("fn", FN, "outcome without decision", "False negatives.", _COUNT_CAUTION, _NOT_NEGATIVE),
    Metric("tn", TN, "neither outcome nor decision", "True negatives.", _COUNT_CAUTION, _NOT_NEGATIVE),
    Metric("n", N, "tp + fp + fn + tn", "The number of people.", _COUNT_CAUTION, _NOT_NEGATIVE, ("count",)),
    Metric(
        "base_rate",
        POSITIVES / N,
        "(tp + fn) / n",
        "The share of people who have the outcome.",
        "No predictor can change it.",
        other_names=("prevalence",),
    ),
    Metric(
        "selection_rate",
        SELECTED / N,
        "(tp + fp) / n",
        "The share of people who get a positive decision.",
        "It says nothing about whether the right people were selected.",
        other_names=("positive_rate", "acceptance_rate", "approval_rate", "pprev"),
    ),
    Metric(
        "favorable_rate",
        SELECTED / N,
        "selection_rate, or 1 - selection_rate for an adverse decision",
        "The share of people who get the result that they would want.",
        "When nearly everyone does, ratios of this rate stay near 1 however unequal the refusals are.",
        if_adverse=REJECTED / N,
    ),
    Metric(
        "tpr",
        TP / POSITIVES,
        "tp / (tp + fn)",
        "True positive rate: of those who have the outcome, the share selected.",
        _LABEL_CAUTION,
        other_names=("recall", "sensitivity", "true_positive_rate"),
    ),
    Metric(
        "fpr",
        FP / NEGATIVES,
        "fp / (fp + tn)",
        "False positive rate: of those who lack the outcome, the share selected.",
        _LABEL_CAUTION,
        other_names=("false_positive_rate", "fallout"),
    ),
    Metric(
        "fnr",
        FN / POSITIVES,
        "fn / (tp + fn)",
        "False negative rate: of those who have the outcome, the share not selected.",
        _LABEL_CAUTION,
        other_names=("false_negative_rate", "miss_rate"),
    ),
    Metric(
        "tnr",
        TN / NEGATIVES,
        "tn / (fp + tn)",
        "True negative rate: of those who lack the outcome, the share not selected.",
        _LABEL_CAUTION,
        other_names=("specificity", "true_negative_rate"),
    ),
    Metric(
        "ppv",
        TP / SELECTED,
        "tp / (tp + fp)",
        "Positive predictive value: of those selected, the share who have the outcome.",
        "It rises with the base rate, even when the error rates stay the same.",
        other_names=("precision", "positive_predictive_value"),
    ),
    Metric(
        "npv",
        TN / REJECTED,
        "tn / (tn + fn)",
        "Negative predictive value: of those not selected, the share who lack the outcome.",
        "It needs the outcomes of those who were refused, which are often unknown.",
        other_names=("negative_predictive_value",),
    ),
    Metric(
        "fdr",
        FP / SELECTED,
        "fp / (tp + fp)",
        "False discovery rate: of those selected, the share who lack the outcome.",
        "It falls as the base rate rises, even when the error rates stay the same.",
        other_names=("false_discovery_rate",),
    ),
    Metric(
        "for",
        FN / REJECTED,
        "fn / (tn + fn)",
        "False omission rate: of those not selected, the share who have the outcome.",
        "It needs the outcomes of those who were refused, which are often unknown.",
        other_names=("false_omission_rate",),
    ),
    Metric(
        "accuracy",
        (TP + TN) / N,
        "(tp + tn) / n",
        "The share of decisions that match the outcome.",
        "When the outcome is rare, selecting nobody scores well.",
    ),
    Metric(
        "error_rate",
        (FP + FN) / N,
        "(fp + fn) / n",
        "The share of decisions that miss the outcome.",
        "It counts both kinds of error alike, though they seldom cost the same.",
    ),
    Metric(
        "balanced_accuracy",
        (TP / POSITIVES + TN / NEGATIVES) / 2,
        "(tpr + tnr) / 2",
        "Accuracy as if both outcomes were equally common.",
        "A gap in one error rate can hide an opposite gap in the other.",
    ),
    Metric(
        "f1",
        TP * 2 / (TP * 2 + FP + FN),
        "2 tp / (2 tp + fp + fn)",
        "The harmonic mean of tpr and ppv.",
        "It ignores true negatives.",
        other_names=("f1_score",),
    ),
    Metric(
        "fn_fp_ratio",
        FN / FP,
        "fn / fp",
        "False negatives for each false positive. Its parity is known as treatment equality.",
        "It swings widely when false positives are few.",
        _NOT_NEGATIVE,
    ),
    Metric("mean_score", _MEAN, "score total / n", "The mean score.", "Equal means can hide unequal tails.", _ANY),
    Metric(
        "mean_score_positive",
        Total("score", POSITIVES.event) / POSITIVES,
        "score total of the positives / (tp + fn)",
        "The mean score of those who have the outcome.",
        _LABEL_CAUTION,
        _ANY,
    ),
    Metric(
        "mean_score_negative",
        Total("score", NEGATIVES.event) / NEGATIVES,
        "score total of the negatives / (fp + tn)",
        "The mean score of those who lack the outcome.",
        _LABEL_CAUTION,
        _ANY,
    ),
    Metric(
        "calibration_error",
        Apply("sum_over_bins", Apply("abs", SCORE - POSITIVES)) / N,
        "sum over bins of |score total - positives| / n",
        "How far scores are from the share of people who then have the outcome.",
        "It depends on the bins, and sampling noise alone keeps it above 0 in a small group.",
        other_names=("ece", "expected_calibration_error"),
        interval="binned",
        needs_probability=True,
    ),
    Metric(
        "auc",
        Total("ordered_pairs") / (POSITIVES * NEGATIVES),
        "P(a positive scores above a negative), with ties as half",
        "How well the score ranks people.",
        "It compares people within a group, so it cannot see a whole group's scores being shifted.",
        other_names=("roc_auc", "auroc"),
        interval="concordance",
    ),
    Metric(
        "brier",
        (Total("squared_score") - Total("score", POSITIVES.event) * 2 + POSITIVES) / N,
        "mean of (score - outcome)^2",
        "The squared error of a probability.",
        "It is lower where the outcome is rare, whatever the model.",
        other_names=("brier_score",),
        needs_probability=True,
    ),
    Metric(
        "scoring_rate",
        Total("above_median") / N,
        "share with a score above the median of everyone",
        "The selection rate that New York City's Local Law 144 uses for tools that give scores.",
        "The median may be far from the cut-off that is really used.",
    ),
    Metric(
        "smd",
        (_MEAN - Apply("in_reference", _MEAN)) / Apply("sqrt", _POOLED_VARIANCE),
        "(mean score - the reference group's) / the two groups' pooled standard deviation",
        "Standardised mean difference: a gap in scores, in units of their spread.",
        "It has a sign, so bound `abs(smd)` to limit both directions.",
        _ANY,
        ("cohens_d", "standardized_mean_difference"),
        interval="standardised",
    ),
    Metric(
        "mae",
        Total("absolute_error") / N,
        "mean of |score - outcome|",
        "Mean absolute error, for a continuous outcome.",
        "It does not show which way the errors go.",
        _NOT_NEGATIVE,
        ("mean_absolute_error",),
    ),
    Metric(
        "rmse",
        Apply("sqrt", Total("squared_error") / N),
        "square root of the mean of (score - outcome)^2",
        "Root mean squared error, for a continuous outcome.",
        "A few large errors can dominate it.",
        _NOT_NEGATIVE,
        ("root_mean_squared_error",),
    ),
    Metric(
        "mean_error",
        Total("error") / N,
        "mean of (score - outcome)",
        "How far the score overshoots a continuous outcome, on average.",
        "Errors of opposite sign cancel.",
        _ANY,
        ("bias",),
    ),
)

RESERVED_NAMES = frozenset(metric.name for metric in _FIRST)
"""A spec's own `metric` wins over any other, so that adding one here breaks no spec."""

_TRUTH = Total("truth")

_LATER = (
    Metric(
        "log_loss",
        (Total("loss_if_yes", POSITIVES.event) + Total("loss_if_no", NEGATIVES.event)) / N,
        "mean of -ln(the probability given to what happened)",
        "The surprise at each outcome, for a score that is a probability.",
        "One confident mistake can dominate it. A probability of 0 counts as 2^-52.",
        _NOT_NEGATIVE,
        ("cross_entropy", "logloss"),
        needs_probability=True,
    ),
    Metric(
        "r2",
        Number(Fraction(1)) - Total("squared_error") / (Total("squared_truth") - _TRUTH * _TRUTH / N),
        "1 - sum of (score - outcome)^2 / sum of (outcome - the group's mean)^2",
        "The share of a continuous outcome's variance that the score explains.",
        "It is lower in a group whose outcomes vary less, even when the errors are the same.",
        (None, Fraction(1)),
        ("r2_score", "r_squared"),
        interval="explained",
    ),
    Metric(
        "exposure",
        Total("exposure") / N,
        "mean of 1 / log2(1 + position)",
        "How much attention a ranking gives each person, if attention falls with position.",
        "It takes no account of relevance, and real attention may fall faster.",
        _NOT_NEGATIVE,
        ("attention", "visibility"),
    ),
)

METRICS = {metric.name: metric for metric in (*_FIRST, *_LATER)}
BASE_RATE = METRICS["base_rate"].named
"""What a `base_rates` table states."""

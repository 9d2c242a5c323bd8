"""The criteria, and the theorems about them. A group criterion is some metrics and a way to compare them."""

from collections.abc import Set
from fractions import Fraction
from typing import Literal, NamedTuple

Family = Literal["parity", "ceiling", "unawareness", "counterfactual", "individual", "sensitivity"]
"""`parity` compares groups with each other, and `ceiling` compares each group with the tolerance."""

_COMMON = frozenset({"on", "across", "as", "because"})
CLAUSES: dict[Family, frozenset[str]] = {
    "parity": _COMMON | {"given", "within", "ratio", "versus", "no_worse"},
    "ceiling": _COMMON | {"given", "within"},
    "unawareness": _COMMON,
    "counterfactual": _COMMON | {"allowing", "within"},
    "individual": frozenset({"on", "as", "because", "distance", "within", "except"}),
    "sensitivity": _COMMON | {"within", "except"},
}


class Criterion(NamedTuple):
    name: str
    metrics: tuple[str, ...]
    meaning: str
    caution: str
    source: str = ""
    kind: Family = "parity"
    arguments: Literal["", "METRIC", "COLUMN, ..."] = ""
    ratio: Fraction | None = None
    only_downwards: bool = False
    """Against a reference group, doing better than it is no breach."""
    in_each_bin: bool = False
    other_names: tuple[str, ...] = ()


_CHOULDECHOVA = 'Chouldechova, "Fair prediction with disparate impact", 2017'
_DWORK = 'Dwork, Hardt, Pitassi, Reingold and Zemel, "Fairness through awareness", 2012'
_HARDT = 'Hardt, Price and Srebro, "Equality of opportunity in supervised learning", 2016'
_KUSNER = 'Kusner, Loftus, Russell and Silva, "Counterfactual fairness", 2017'
_KLEINBERG = (
    'Kleinberg, Mullainathan and Raghavan, "Inherent trade-offs in the fair determination of risk scores", 2016'
)
_TRUSTS_OUTCOME = "It takes the recorded outcome as the truth, so a biased outcome passes through it unseen."

_ALL = (
    Criterion(
        "parity",
        (),
        "The metric is equal across groups. It may be a `metric` of your own.",
        "Making every group equally badly off meets it, so pair it with a bound.",
        arguments="METRIC",
    ),
    Criterion(
        "demographic_parity",
        ("selection_rate",),
        "Every group is selected at the same rate.",
        "Where base rates differ, it forces errors even on a predictor that knows the outcome.",
        _DWORK,
        other_names=("statistical_parity", "independence", "group_fairness"),
    ),
    Criterion(
        "four_fifths",
        ("favorable_rate",),
        "Every group gets the favorable result at least 0.8 times as often as the best-treated group.",
        "It is a rule of thumb for when to look closer. Passing it is not legal compliance.",
        "US Uniform Guidelines on Employee Selection Procedures, 29 CFR 1607.4(D), 1978",
        ratio=Fraction(4, 5),
        only_downwards=True,
        other_names=("disparate_impact", "adverse_impact", "impact_ratio", "eighty_percent_rule"),
    ),
    Criterion(
        "equal_opportunity",
        ("tpr",),
        "People who have the outcome are selected at the same rate in every group.",
        _TRUSTS_OUTCOME,
        _HARDT,
    ),
    Criterion(
        "predictive_equality",
        ("fpr",),
        "People who lack the outcome are selected at the same rate in every group.",
        _TRUSTS_OUTCOME,
        'Corbett-Davies et al., "Algorithmic decision making and the cost of fairness", 2017',
    ),
    Criterion(
        "equalized_odds",
        ("tpr", "fpr"),
        "Both kinds of error fall on every group at the same rate.",
        _TRUSTS_OUTCOME,
        _HARDT,
        other_names=("equalised_odds", "separation", "error_rate_balance"),
    ),
    Criterion(
        "predictive_parity",
        ("ppv",),
        "A positive decision is right equally often in every group.",
        "Where base rates differ, it can hold while one group suffers far more false positives.",
        _CHOULDECHOVA,
    ),
    Criterion(
        "sufficiency",
        ("ppv", "npv"),
        "Each decision, positive or negative, is right equally often in every group.",
        "It tends to widen a gap in base rates into a larger gap in selection.",
        'Barocas, Hardt and Narayanan, "Fairness and machine learning", 2019',
        other_names=("conditional_use_accuracy_equality",),
    ),
    Criterion(
        "calibration",
        ("calibration_error",),
        "In every group, a score is the share of people with that score who have the outcome.",
        "Giving everyone their group's base rate meets it. On real data it needs a tolerance.",
        _KLEINBERG,
        kind="ceiling",
    ),
    Criterion(
        "balance_positive",
        ("mean_score_positive",),
        "People who have the outcome get the same mean score in every group.",
        _TRUSTS_OUTCOME,
        _KLEINBERG,
    ),
    Criterion(
        "balance_negative",
        ("mean_score_negative",),
        "People who lack the outcome get the same mean score in every group.",
        _TRUSTS_OUTCOME,
        _KLEINBERG,
    ),
    Criterion(
        "test_fairness",
        ("base_rate",),
        "In each score bin, every group has the outcome at the same rate.",
        "Bins with few people make it noisy, and wide bins hide differences inside them.",
        _CHOULDECHOVA,
        in_each_bin=True,
    ),
    Criterion(
        "unawareness",
        (),
        "No protected attribute is an input of the score or the decision.",
        "Other inputs can stand in for the attribute, and removing their effect may need the attribute itself.",
        _KUSNER,
        kind="unawareness",
        other_names=("fairness_through_unawareness", "blindness"),
    ),
    Criterion(
        "counterfactual_fairness",
        (),
        "A person's decision would be the same had they belonged to another group, apart from effects that pass "
        "through an `allowing` node.",
        "It is only as true as the causal graph, which data can contradict but never confirm.",
        f'{_KUSNER}; Kilbertus et al., "Avoiding discrimination through causal reasoning", 2017',
        kind="counterfactual",
    ),
    Criterion(
        "individual_fairness",
        (),
        "People who are close on the listed columns get close scores, or else the same decision.",
        "Any bias in the listed columns is taken as a real difference between people.",
        _DWORK,
        kind="individual",
        arguments="COLUMN, ...",
    ),
    Criterion(
        "prediction_sensitivity",
        (),
        "The model does not lean on the inputs that reveal a protected attribute.",
        "It is a screen for decisions worth a second look. Its size has no meaning outside one model and dataset.",
        'Maughan, Ngong and Near, "Prediction sensitivity", 2022',
        kind="sensitivity",
    ),
)

CRITERIA = {criterion.name: criterion for criterion in _ALL}


class Theorem(NamedTuple):
    name: str
    source: str
    equal: frozenset[str]


_BOOK = "Barocas, Hardt and Narayanan, Fairness and Machine Learning, 2019"

THEOREMS = (
    Theorem(
        "Chouldechova's impossibility theorem",
        "Fair prediction with disparate impact, 2017",
        frozenset({"tpr", "fpr", "ppv"}),
    ),
    Theorem(
        "the theorem of Kleinberg, Mullainathan and Raghavan",
        "Inherent trade-offs in the fair determination of risk scores, 2016",
        frozenset({"calibration_error", "mean_score_positive", "mean_score_negative"}),
    ),
    Theorem("the conflict of independence with separation", _BOOK, frozenset({"selection_rate", "tpr", "fpr"})),
    Theorem("the conflict of independence with sufficiency", _BOOK, frozenset({"selection_rate", "ppv", "npv"})),
)

_EQUAL_WITH = {"fnr": "tpr", "tnr": "fpr", "fdr": "ppv", "for": "npv", "favorable_rate": "selection_rate"}


def theorem_about(equal: Set[str]) -> Theorem | None:
    """The theorem about just these metrics. `calibration_error` counts only where it is 0."""
    names = {_EQUAL_WITH.get(name, name) for name in equal}
    return next((theorem for theorem in THEOREMS if theorem.equal == names), None)

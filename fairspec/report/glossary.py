"""The words that no registry explains: statements, worldviews and verdicts."""

STATEMENTS = {
    "spec": ('spec "title"', "A title for reports."),
    "import": ('import "path.fair"', 'Adds the statements of another file, or of a shipped `"fairspec:NAME"`.'),
    "protected": (
        "protected NAME [= COLUMN] [{ GROUPS }] [reference GROUP]",
        "An attribute whose groups are compared. Without a list, they are the values in the data.",
    ),
    "outcome": (
        "outcome NAME [= CONDITION] [favorable | adverse | continuous]",
        "What really happened: the thing that a positive decision predicts.",
    ),
    "score": ("score NAME [= COLUMN] [in A..B] [bins N]", "The model's score, by default in 0..1 with 10 bins."),
    "decision": (
        "decision NAME [= CONDITION] [favorable | adverse]",
        "What the model decided. It is positive when the condition holds.",
    ),
    "weight": ("weight COLUMN [sampling]", "Each row counts as that many people, or has that survey weight."),
    "where": ("where CONDITION", "Keeps only these rows. The rest of the spec describes the rows kept."),
    "missing": ("missing VALUE, ... [in COLUMN]", "More ways in which the data says that it has no value."),
    "not": (
        "not missing VALUE, ... [in COLUMN]",
        "These are real values, though words such as `NA`, `None` and `Unknown` often stand for no value.",
    ),
    "min_group": (
        "min_group 30\nmin_group 2%",
        "Smaller groups are shown and not judged. A percentage is of the stratum.",
    ),
    "min_coverage": (
        "min_coverage 60%",
        "A requirement passes on data only if this share of its people, and of each group, was compared. It is 80% "
        "unless stated.",
    ),
    "unknown": (
        "unknown OUTCOME at random",
        "People with no outcome are like those with one who share their groups and their decision. Without this, a "
        "verdict must hold whatever their outcomes were.",
    ),
    "confidence": ("confidence 95%", "A requirement passes or fails on data only when its whole interval does."),
    "base_rates": ("base_rates ATTRIBUTE { GROUP: RATE, ... }", "The share of each group that has the outcome."),
    "shares": ("shares ATTRIBUTE { GROUP: SIZE, ... }", "Group sizes, as percentages, fractions or counts."),
    "assume": ("assume accuracy <= 0.75", "A belief about what any model can reach."),
    "worldview": (
        "worldview (wysiwyg | structural_bias) [+ wae] [across ATTRIBUTE]",
        "How far you trust the measurements. It decides which criteria make sense.",
    ),
    "causal": ("causal { CAUSE -> EFFECT }", "What causes what. The parents of the decision are the model's inputs."),
    "allow": (
        'allow RULE because "reason"',
        "Waives a warning, `degenerate` or a doubt about the data, where reviewers can see it.",
    ),
    "require": (
        "require CRITERION [across GROUPS] [given COLUMN] [within X | ratio R] [versus reference]\n"
        "require EXPRESSION <= EXPRESSION [across GROUPS]",
        "A demand. `check` proves whether all of them can hold together, and `eval` tests each on data.",
    ),
    "report": ("report METRIC, ... [across GROUPS] [given COLUMN]", "Shows figures, and judges nothing."),
    "metric": ("metric NAME = EXPRESSION", "A metric of your own, made from the built-in ones."),
}

WORLDVIEWS = {
    "wysiwyg": "What you see is what you get: the outcome measures what matters alike in every group. It suits "
    "criteria that judge by the outcome, such as `equalized_odds`.",
    "structural_bias": "Measurement is skewed by group. It suits criteria that do not rely on the outcome, such as "
    "`demographic_parity` and `counterfactual_fairness`.",
    "wae": "We're all equal: the groups do not differ in what matters, so any gap in decisions is unearned. Add it to "
    "another worldview, as in `structural_bias + wae`.",
}

# `degenerate` and `unsatisfiable` are rules too, and are explained there.
VERDICTS = {
    "satisfiable": "`check` found a useful predictor that meets every requirement. That says nothing of your model.",
    "invalid": "The spec has an error, or its beliefs contradict each other, so nothing was decided.",
    "unknown": "The work allowed ran out before the solver decided. It never counts as a pass.",
    "pass": "The data meets the requirement as written. That is not a finding of legal compliance.",
    "fail": "The data breaks the requirement.",
    "inconclusive": "The data cannot settle the requirement: a figure is undefined, too few groups or people were "
    "compared, missing outcomes could turn it either way, or under `confidence` its interval holds both passing and "
    "failing values. It never counts as a pass.",
}

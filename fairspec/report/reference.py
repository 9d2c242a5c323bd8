"""Each rule, metric, criterion and keyword as Markdown: one text for `explain`, the editor and the reference pages."""

from collections.abc import Iterable

from fairspec.catalog.criteria import CLAUSES, CRITERIA, Criterion
from fairspec.catalog.expression import needs, needs_data
from fairspec.catalog.metrics import METRICS, Metric
from fairspec.diagnostics.rules import RULES, WAIVABLE, Rule
from fairspec.diagnostics.wording import code_listing, listing

# The words that no registry explains: statements, worldviews and verdicts.
STATEMENTS = {
    "spec": ('spec "title"', "A title for reports."),
    "import": ('import "path.fair"', 'Adds the statements of another file, or of a shipped `"fairspec:NAME"`.'),
    "protected": (
        "protected NAME ([= COLUMN] [{ GROUPS }] | estimated { GROUP: COLUMN, ... }) [reference GROUP]",
        "An attribute whose groups are compared. Without a list, they are the values in the data.",
    ),
    "outcome": (
        "outcome NAME [= CONDITION] [{ CLASSES }] [favorable | adverse | continuous]",
        "What really happened: the thing that a positive decision predicts.",
    ),
    "score": (
        "score NAME [= COLUMN] [in A..B] [bins N] [among DECISION]",
        "The model's score, by default in 0..1 with 10 bins.",
    ),
    "decision": (
        "decision NAME [= CONDITION | = top N by COLUMN] [{ CLASSES } | counts] [favorable | adverse] [among DECISION]",
        "What the model decided. It is positive when the condition holds.",
    ),
    "stratum": ("stratum NAME [= COLUMN { GROUPS } | = month(COLUMN)]", "Bands or periods, for use in `given`."),
    "rank": ("rank NAME [= COLUMN] [among DECISION]", "A position in a ranking, from 1. It gives `exposure`."),
    "construct": ("construct NAME measured by OUTCOME", "What an outcome stands for. Judge it with `on NAME`."),
    "missed": ("missed GROUPS { GROUP: A..B, ... }", "Of those with the construct, the share who lack the outcome."),
    "spurious": (
        "spurious GROUPS { GROUP: A..B, ... }",
        "Of those with the outcome, the share who lack the construct.",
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

_NEEDS = {
    "outcome": "an outcome",
    "continuous outcome": "a continuous outcome",
    "decision": "a decision",
    "score": "a score",
    "reference": "a reference group",
}


def entry(name: str) -> str | None:
    """The explanation of a rule, metric or criterion, under a heading. `None` for any other name."""
    if name in CRITERIA:
        return _criterion(CRITERIA[name])
    if name in METRICS:
        return _metric(METRICS[name])
    if name in RULES:
        return _rule(RULES[name])
    return None


def word_entry(word: str) -> str | None:
    """The explanation of a statement's keyword, a worldview or a verdict."""
    if word in STATEMENTS:
        usage, meaning = STATEMENTS[word]
        return _section(f"`{word}` (statement)", meaning, f"```text\n{usage}\n```")
    for kind, meanings in (("worldview", WORLDVIEWS), ("verdict", VERDICTS)):
        if word in meanings:
            return _section(f"`{word}` ({kind})", meanings[word])
    return None


def pages() -> dict[str, str]:
    """The pages of `docs/reference`, by file name."""
    return {
        "criteria.md": _page("Criteria", "What `require` can ask for by name.", CRITERIA),
        "metrics.md": _page("Metrics", "What `report`, `parity( )` and a bound can name.", METRICS),
        "rules.md": _page("Rules", "The name in brackets on each error, warning and note.", sorted(RULES)),
    }


def _page(title: str, purpose: str, names: Iterable[str]) -> str:
    opening = f"{purpose} `fairspec explain NAME` prints the same text, and `make docs` writes this page from it."
    # A page's `fair` blocks must be satisfiable, and half of these are meant not to be. The rules' own tests run them.
    entries = ((entry(name) or "").replace("```fair", "```text") for name in names)
    return _joined([f"# {title}", opening, *entries]) + "\n"


def _criterion(criterion: Criterion) -> str:
    written = f"{criterion.name}({criterion.arguments})" if criterion.arguments else criterion.name
    clauses = CLAUSES[criterion.kind] - ({"within", "ratio"} if criterion.ratio else set())
    compared = code_listing(criterion.metrics)
    return _section(
        f"`{written}` (criterion)",
        criterion.meaning,
        _facts(
            ("Limits" if criterion.kind == "ceiling" else "Compares", compared),
            ("Clauses", code_listing(sorted(clauses))),
            ("Caution", criterion.caution),
            ("Source", criterion.source),
            ("Elsewhere called", code_listing(criterion.other_names, "or")),
        ),
    )


def _metric(metric: Metric) -> str:
    needed = [phrase for need, phrase in _NEEDS.items() if need in needs(metric.formula)]
    if metric.needs_probability:
        needed[needed.index(_NEEDS["score"])] += " in 0..1"
    if metric.if_adverse:
        needed[needed.index(_NEEDS["decision"])] += " marked `favorable` or `adverse`"
    left_to_eval = ". Only `eval` judges it" if needs_data(metric.formula) else ""
    return _section(
        f"`{metric.name}` (metric)",
        metric.meaning,
        _facts(
            ("Definition", metric.definition),
            ("Needs", listing(needed) + left_to_eval),
            ("Caution", metric.caution),
            ("Used by", code_listing(name for name, each in CRITERIA.items() if metric.name in each.metrics)),
            ("Elsewhere called", code_listing(metric.other_names, "or")),
        ),
    )


def _rule(rule: Rule) -> str:
    return _section(
        f"`{rule.name}` ({rule.severity})",
        rule.summary,
        rule.explanation,
        rule.bad and f"This draws it:\n\n```fair\n{rule.bad}\n```",
        rule.good and f"This does not:\n\n```fair\n{rule.good}\n```",
        f'To accept it, add `allow {rule.name} because "..."`.' if rule.name in WAIVABLE else "",
    )


def _facts(*facts: tuple[str, str]) -> str:
    return "\n".join(f"- **{label}:** {text.removesuffix('.')}." for label, text in facts if text)


def _section(title: str, *paragraphs: str) -> str:
    return _joined([f"## {title}", *paragraphs])


def _joined(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(filter(None, paragraphs))

"""Each rule, metric and criterion as Markdown: one text for `explain`, the editor and the reference pages."""

from collections.abc import Iterable

from fairspec.catalog.criteria import CLAUSES, CRITERIA, Criterion
from fairspec.catalog.expression import needs, needs_data
from fairspec.catalog.metrics import METRICS, Metric
from fairspec.diagnostics.rules import RULES, WAIVABLE, Rule
from fairspec.diagnostics.wording import code_listing, listing
from fairspec.report.glossary import STATEMENTS, VERDICTS, WORLDVIEWS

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

"""Every rule that a diagnostic can name, with its explanation."""

from fairspec.diagnostics.rules import checking, data, language
from fairspec.diagnostics.rules.rule import Rule, Severity

RULES = {rule.name: rule for rule in (*language.RULES, *checking.RULES, *data.RULES)}
WAIVABLE_ERRORS = (
    "degenerate",
    "ambiguous-value",
    "ambiguous-row",
    "unused-counts",
    "overlapping-rows",
    "outside-stage",
)
WAIVABLE = (*WAIVABLE_ERRORS, *(rule.name for rule in RULES.values() if rule.severity == "warning"))

__all__ = ["RULES", "WAIVABLE", "WAIVABLE_ERRORS", "Rule", "Severity"]

"""Every rule that a diagnostic can name, with its explanation."""

from fairspec.diagnostics.rules import causes, checking, data, language, worldviews
from fairspec.diagnostics.rules.rule import Rule, Severity

RULES = {rule.name: rule for module in (language, checking, causes, worldviews, data) for rule in module.RULES}
WAIVABLE_ERRORS = ("degenerate", "ambiguous-value", "ambiguous-row", "unused-counts")
WAIVABLE = (*WAIVABLE_ERRORS, *(rule.name for rule in RULES.values() if rule.severity == "warning"))

__all__ = ["RULES", "WAIVABLE", "WAIVABLE_ERRORS", "Rule", "Severity"]

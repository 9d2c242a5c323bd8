"""Words for a requirement that compared too few of its people."""

import math
from collections.abc import Sequence
from fractions import Fraction

from fairspec.diagnostics.wording import exact, listing, people
from fairspec.model.spec import Spec
from fairspec.model.values import scope_words
from fairspec.table.coverage import Cause, Coverage


def shortfall(found: Sequence[Coverage], spec: Spec) -> str | None:
    """`None` if everyone's coverage, and each group's, reaches the limit."""
    short = [each for each in found if each.share < spec.coverage_limit]
    if not short:
        return None
    lowest = min(short, key=lambda each: (each.share, each.scope))
    shown = lowest if short[0].scope else short[0]
    whom = f"those with {scope_words(shown.scope)}" if shown.scope else "the people whom this is about"
    causes = sorted(shown.causes.items(), key=lambda item: (-item[1], item[0]))
    why = listing(f"{people(mass)} {_words(cause, spec)}" for cause, mass in causes)
    needed, accepted = exact(spec.coverage_limit * 100), _floored(lowest.share, 0)
    reason = f"only {_floored(shown.share, 1)}% of {whom} were compared, and {needed}% must be: {why}"
    if lowest.scope != shown.scope and accepted != _floored(shown.share, 0):
        reason += f"; for {scope_words(lowest.scope)} it is {_floored(lowest.share, 1)}%"
    return reason if accepted == "0" else f"{reason}; `min_coverage {accepted}%` would accept that"


def _floored(share: Fraction, places: int) -> str:
    return exact(Fraction(math.floor(share * 100 * 10**places), 10**places)) or "0"


def _words(cause: Cause, spec: Spec) -> str:
    kind, dimension = cause
    return {
        "where": "had no value for `where` to compare",
        "group": f"had no `{spec.column_of(dimension)}`",
        "score": "had no score",
        "outcome": "had no outcome",
        "small": "fell under `min_group`",
        "alone": "had no other group to be compared with",
    }[kind]

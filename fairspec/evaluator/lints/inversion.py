"""A decision that predicts the opposite of the outcome, which is nearly always a label read the wrong way round."""

from collections.abc import Iterator

from fairspec.catalog.events import EVERYONE
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import percent
from fairspec.stats.intervals import Intervals


def inversion(intervals: Intervals) -> Iterator[Diagnostic]:
    table, rates = intervals.table, [METRICS[name].named for name in ("tpr", "fpr")]
    outcome, decision = table.subject.outcome, table.subject.decision
    if outcome is None or decision is None:
        return
    having, lacking = (table.value(rate, EVERYONE) for rate in rates)
    if having is None or lacking is None or having >= lacking:
        return
    if intervals.method(rates[0] - rates[1])(EVERYONE, intervals.tail()).high < 0:
        yield diagnose(
            "inverted-decision",
            f"`{decision.name}` predicts the opposite of `{outcome.name}`",
            decision.span,
            also=[Label(outcome.span)],
            why=f"it holds for {percent(having)} of those who have the outcome, and {percent(lacking)} of the rest",
            help="the outcome is what a positive decision predicts; if one is the wrong way round, negate it",
        )

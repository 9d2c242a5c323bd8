"""Declared base rates, shares and assumptions, beside what the data shows."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from fairspec.catalog.expression import Pick, Total, walk
from fairspec.catalog.metrics import BASE_RATE
from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing, listing, percent
from fairspec.language.tables import ROUNDING
from fairspec.model.spec import BeliefTable, Entry, Requirement, Spec
from fairspec.model.values import scope_words
from fairspec.model.variables import Subject
from fairspec.stats.estimate import Estimate
from fairspec.stats.intervals import Intervals
from fairspec.stats.sampling import classes_of, weighted_share
from fairspec.table.judge import judge
from fairspec.table.table import approximate

_MOST_SHOWN = 4
_ADVICE = "what `check` proved from it may not hold for these people; correct it, or check that this is the right data"


class TestedBelief(NamedTuple):
    belief: BeliefTable | Requirement
    contradiction: Diagnostic | None = None
    untested: str | None = None
    """Why some or all of it could not be compared."""


def compare_beliefs(spec: Spec, intervals: Mapping[Subject, Intervals]) -> Iterator[TestedBelief]:
    yield from (_table(table, intervals[spec.subject_of(table.outcome)]) for table in spec.tables)
    yield from (_assumption(assumption, intervals[assumption.subject]) for assumption in spec.assumptions)


def _table(belief: BeliefTable, intervals: Intervals) -> TestedBelief:
    if unread := [name for name in belief.dimensions if name not in intervals.table.dimensions]:
        return TestedBelief(belief, untested=f"no requirement or report reads {code_listing(unread, 'or')}")
    is_shares = belief.kind == "shares"
    seen = list(_shares(belief, intervals) if is_shares else _base_rates(belief, intervals))
    compared = {entry.scope for entry, _ in seen}
    lacking = [scope_words(entry.scope) for entry in belief.entries if entry.scope not in compared]
    untested = f"the data gives no figure for {listing(lacking, 'or', _MOST_SHOWN)}" if lacking else None
    wrong = [(entry, found) for entry, found in seen if _distance(entry, found) > ROUNDING]
    if not wrong:
        return TestedBelief(belief, untested=untested)
    wrong.sort(key=lambda pair: -_distance(*pair))
    why = [
        f"{scope_words(entry.scope)} has {percent(found.value)} ({percent(found.low)} to {percent(found.high)}), "
        f"not {'..'.join(dict.fromkeys(map(percent, (entry.low, entry.high))))}"
        for entry, found in wrong[:_MOST_SHOWN]
    ]
    why += [f"{len(wrong) - _MOST_SHOWN:,} more differ too"] if len(wrong) > _MOST_SHOWN else []
    message = f"the data contradicts these {'shares' if is_shares else 'base rates'}"
    return TestedBelief(belief, diagnose("belief-contradicted", message, belief.span, why=why, help=_ADVICE), untested)


def _distance(entry: Entry, found: Estimate) -> float:
    return max(found.low - entry.high, entry.low - found.high)


def _base_rates(belief: BeliefTable, intervals: Intervals) -> Iterator[tuple[Entry, Estimate]]:
    metric, tail = BASE_RATE, intervals.tail(len(belief.entries) or 1)
    for entry in belief.entries:
        if intervals.table.value(metric, entry.scope) is not None:
            yield entry, intervals.method(metric)(entry.scope, tail)


def _shares(belief: BeliefTable, intervals: Intervals) -> Iterator[tuple[Entry, Estimate]]:
    """Among the people who have a value in each of its columns. A group that it leaves out is declared empty."""
    sampling, classes = intervals.sampling, classes_of(intervals.table.subject, needs_outcome=False)
    scopes = intervals.table.scopes(belief.dimensions)
    entries = {scope: Entry(belief.span, scope, 0 * ROUNDING, 0 * ROUNDING) for scope in scopes}
    entries |= {entry.scope: entry for entry in belief.entries}
    sums = {scope: (sampling.mass(scope, classes), sampling.squared_weights(scope, classes)) for scope in entries}
    everyone, all_squared = (sum(each[place] for each in sums.values()) for place in (0, 1))
    for scope, (mass, squared) in sums.items() if everyone else ():
        tail = intervals.tail(len(entries))
        yield entries[scope], weighted_share(mass, everyone - mass, squared, all_squared - squared, tail)


def _assumption(belief: Requirement, intervals: Intervals) -> TestedBelief:
    table = intervals.table
    parts = [part for claim in belief.group_claims for part in walk(claim.expression)]
    names = [*belief.given, *(name for part in parts if isinstance(part, Pick) for name, _ in part.scope)]
    counted = {*next(iter(table.cells.values())), *(["ordered_pairs"] if table.ranks else [])}
    if set(names) - set(table.dimensions) or {part.quantity for part in parts if isinstance(part, Total)} - counted:
        return TestedBelief(belief, untested="no requirement or report reads what it needs")
    findings = judge(belief, table)
    untested = "the data leaves a figure of it undefined" if any(each.doubt for each in findings) else None
    broken = [each for each in intervals.supports(findings) if each.excess[0] > ROUNDING]
    if not broken:
        return TestedBelief(belief, untested=untested)
    finding, (low, high), _ = max(broken, key=lambda each: each.excess[0])
    whom = listing(scope_words(scope) for scope, _ in finding.worst if scope)
    shown = f"the data has {approximate(finding.value or 0):.4g} ({low:.4g} to {high:.4g})" + (whom and f" for {whom}")
    message = "the data contradicts this assumption"
    return TestedBelief(belief, diagnose("belief-contradicted", message, belief.span, shown, help=_ADVICE), untested)

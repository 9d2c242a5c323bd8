"""Reasons to doubt a verdict, such as chance, people who were dropped or excused, and gaps that reverse in strata."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import permutations
from operator import itemgetter

from fairspec.catalog.events import EVERYONE, Scope, projected
from fairspec.catalog.expression import Amount, Named
from fairspec.catalog.metrics import METRICS
from fairspec.data.ledger import Ledger
from fairspec.diagnostics import Diagnostic, Label, Span, diagnose
from fairspec.diagnostics.wording import code_listing, listing, people, percent
from fairspec.evaluator.report import RequirementResult
from fairspec.evaluator.requirements import is_degenerate, only_decision
from fairspec.model.claims import NoWorse, Parity
from fairspec.model.conditions import Ordered
from fairspec.model.spec import Grouping, Report, Requirement, Spec
from fairspec.model.values import backticked, scope_words
from fairspec.model.variables import Indicator
from fairspec.stats.intervals import Intervals
from fairspec.table.counted import CountedTable
from fairspec.table.judge import Finding, is_judged, judge_bound, judge_parity, strata_of
from fairspec.table.table import CellTable, approximate

_MOST_PAIRED = 20
"""Every pair among this many of the largest groups is compared."""


def noise_warning(requirement: Requirement, result: RequirementResult) -> Diagnostic:
    is_equality = any(
        not claim.tolerance if isinstance(claim, Parity) else claim.symbol == "==" for claim in requirement.group_claims
    )
    is_equality |= any(not claim.margin for claim in requirement.claims if isinstance(claim, NoWorse))
    on = f" on {code_listing(result.on)}" if result.text != requirement.written else ""
    advice = "more rows would settle it; with `confidence 95%` such a verdict is inconclusive"
    return diagnose(
        "noisy",
        f"this {'pass' if result.verdict == 'pass' else 'failure'}{on} could be chance",
        requirement.span,
        "its interval holds values that pass and values that fail",
        help="no sample can show exact equality, so allow a tolerance" if is_equality else advice,
    )


def one_decision(table: CountedTable, unfailed: Sequence[Requirement]) -> Iterator[Diagnostic]:
    spec, decision, value = table.spec, table.subject.decision, only_decision(table)
    if decision and value and any(is_degenerate(each, claim, table) for each in unfailed for claim in each.compared):
        kept = f" among `{decision.among}`" if decision.among else " whom `where` keeps" if spec.filters else ""
        yield diagnose(
            "degenerate",
            f"`{decision.name}` is {value} for everyone{kept}",
            decision.span,
            why="groups that all get one decision are alike, however the system would treat them",
            help=[
                "check the decision's values and threshold"
                + (", and that `where` keeps the others" * bool(spec.filters)),
                *_counts_advice(decision, spec),
                'if that really was decided, add `allow degenerate because "..."`',
            ],
        )


def _counts_advice(decision: Indicator, spec: Spec) -> Iterator[str]:
    if spec.weight and isinstance(decision.own, Ordered) and not decision.is_counted:
        counted = f"decision {backticked(decision.own.column)} counts"
        yield f"if `{decision.own.column}` holds how many of each row's people got a yes, write `{counted}`"


def unknown_dropped(spec: Spec, ledger: Ledger) -> Iterator[Diagnostic]:
    for where, dropped in zip(spec.filters, ledger.dropped, strict=True):
        if dropped.lacking:
            yield diagnose(
                "drops-unknown",
                f"this drops people for having no {code_listing(dropped.lacking, 'or')}",
                where.span,
                f"drops {people(dropped.people)}",
                why="those who are left may not be like them, and no verdict allows for it",
                help="without this test, they count against coverage, or are given every outcome that they might have",
            )


def excused_groups(requirement: Requirement, intervals: Intervals) -> Iterator[Diagnostic]:
    """Each group under `min_group` is set beside the judged ones. The intervals allow for how many there are."""
    spec = intervals.table.spec
    tried = (
        {id(finding): (scope, finding) for scope, finding in _excused(requirement, intervals)} if spec.min_group else {}
    )
    failing = [finding for _, finding in tried.values() if finding.verdict == "fail"]
    firm = [each.finding for each in intervals.supports(failing, among=len(tried)) if each.is_firm]
    if firm and spec.min_group:
        firm.sort(key=lambda finding: -(finding.excess or 0))
        scopes = list(dict.fromkeys(tried[id(finding)][0] for finding in firm))
        sides = (f"{approximate(value):.4g} for {scope_words(each) or 'everyone'}" for each, value in firm[0].worst)
        figures = " against ".join(sides)
        names = listing((f"({scope_words(scope)})" if scope[1:] else scope_words(scope) for scope in scopes), most=4)
        yield diagnose(
            "excused-group",
            f"`min_group` excuses {names}, which {'miss' if scopes[1:] else 'misses'} the limit by more than chance",
            requirement.span,
            figures,
            help="lower `min_group` to judge them",
        )


def _excused(requirement: Requirement, intervals: Intervals) -> Iterator[tuple[Scope, Finding]]:
    table, given, judged = intervals.table, requirement.given, intervals.worlds.judged

    def is_excused(scope: Scope) -> bool:
        return not is_judged(table, scope, projected(scope, given))

    for claim, grouping in ((claim, grouping) for claim in requirement.group_claims for grouping in requirement.across):
        if not isinstance(claim, Parity):
            excused = filter(is_excused, table.scopes(grouping + given))
            yield from ((scope, judged(judge_bound(claim, scope, table))) for scope in excused)
            continue
        strata = [(scopes, list(filter(is_excused, scopes))) for scopes in strata_of(claim, grouping, given, table)]
        if given and not claim.in_each_bin:
            # A group that is spread thinly may show nothing in any one stratum, and much over all of them.
            spared: dict[Scope, Amount] = defaultdict(int)
            for scope in (scope for _, small in strata for scope in small):
                spared[projected(scope, grouping)] += table.size(scope)
            thin = [group for group, size in spared.items() if size * 2 > table.size(group)]
            strata.append((table.scopes(grouping), thin))
        for scopes, small in filter(itemgetter(1), strata):
            values = {scope: value for scope in scopes if (value := table.value(claim.metric, scope)) is not None}
            large = sorted(values.keys() - set(small), key=lambda scope: (values[scope], scope))
            reference = table.spec.compared_with(claim, scopes[0], grouping)
            if claim.versus_everyone and reference is not None:
                if (of_everyone := table.value(claim.metric, reference)) is None:
                    continue
                values[reference], large = of_everyone, [reference]
            others = {*large[:1], *large[-1:]} if reference is None else {reference} & {*large}
            for scope, other in (
                (scope, other) for scope in small if scope in values for other in sorted(others, key=large.index)
            ):
                pair = {each: values[each] for each in (scope, other)}
                yield scope, judged(judge_parity(claim, (scope, other), reference, pair))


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


def reversals(table: CellTable) -> Iterator[Diagnostic]:
    spec = table.spec.about(table.subject)
    statements: list[Requirement | Report] = [*spec.requirements, *spec.reports]
    comparisons: dict[tuple[Named, Grouping, Grouping], Span] = {}
    for statement in statements:
        for metric in _compared(statement):
            for grouping in statement.across:
                if grouping and statement.given:
                    comparisons.setdefault((metric, grouping, statement.given), statement.span)
    for (metric, grouping, given), span in comparisons.items():
        if widest := max(_reversed_pairs(table, metric, grouping, given), default=None):
            overall, within, higher, lower = widest
            yield diagnose(
                "simpson",
                f"the gap in {metric.name} reverses within {code_listing(given)}",
                span,
                why=f"overall it is {approximate(overall):.4g} higher for {scope_words(higher)} than for "
                f"{scope_words(lower)}; within the strata, weighted by size, it is {approximate(-within):.4g} lower",
                help=f"judge within {code_listing(given)} only if that is a fair reason to treat people differently",
            )


def _compared(statement: Requirement | Report) -> tuple[Named, ...]:
    if isinstance(statement, Report):
        return statement.metrics
    return tuple(claim.metric for claim in statement.claims if isinstance(claim, Parity))


def _reversed_pairs(
    table: CellTable, metric: Named, grouping: Grouping, given: Grouping
) -> Iterator[tuple[Fraction, Fraction, Scope, Scope]]:
    """The overall gap, the mean gap in the strata where both groups are judged, and the two groups."""
    largest = sorted(table.scopes(grouping), key=lambda scope: (-table.size(scope), scope))[:_MOST_PAIRED]
    overall = {group: value for group in largest if (value := table.value(metric, group)) is not None}
    inside: dict[Scope, dict[Scope, Fraction]] = defaultdict(dict)
    for scope in table.scopes(grouping + given):
        group = projected(scope, grouping)
        stratum = projected(scope, given)
        if group in overall and is_judged(table, scope, stratum) and (value := table.value(metric, scope)) is not None:
            inside[group][stratum] = value
    for higher, lower in permutations(inside, 2):
        if overall[higher] > overall[lower]:
            sizes = {stratum: table.size(stratum) for stratum in inside[higher] if stratum in inside[lower]}
            total = sum((size * (inside[higher][s] - inside[lower][s]) for s, size in sizes.items()), Fraction())
            if total < 0:
                yield overall[higher] - overall[lower], total / sum(sizes.values()), higher, lower

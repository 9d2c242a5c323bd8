"""Where a funnel loses each group, and each stage's ratio beside the ratio from end to end."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from fairspec.catalog.events import EVERYONE, Scope
from fairspec.catalog.metrics import SELECTED
from fairspec.evaluator.figures import as_count, group_dict, ordered
from fairspec.evaluator.report import Funnel, FunnelGroup, Passage
from fairspec.model.spec import Grouping, Spec
from fairspec.model.variables import Subject
from fairspec.table.counted import CountedTable
from fairspec.table.judge import is_judged
from fairspec.table.table import approximate


def funnels_in(spec: Spec, tables: Mapping[Subject, CountedTable]) -> Iterator[Funnel]:
    for stages in spec.funnels:
        own = [next(table for subject, table in tables.items() if subject.decision == each) for each in stages]
        asked = [grouping for each in spec.requirements if each.subject.decision in stages for grouping in each.across]
        groupings = dict.fromkeys([(), *(asked or ((each.name,) for each in spec.attributes))])
        groups = (each for grouping in groupings for each in _groups(own, grouping))
        yield Funnel(stages=tuple(each.name for each in stages), groups=tuple(groups))


def _groups(stages: Sequence[CountedTable], grouping: Grouping) -> Iterator[FunnelGroup]:
    scopes = ordered(stages[0].scopes(grouping), grouping, stages[0])
    each_stage = [_passages(table, table, scopes, grouping) for table in stages]
    whole = _passages(stages[0], stages[-1], scopes, grouping)
    for scope in scopes:
        own = tuple(each[scope] for each in each_stage)
        yield FunnelGroup(group=group_dict(scope, grouping), stages=own, end_to_end=whole[scope])


def _passages(first: CountedTable, last: CountedTable, scopes: list[Scope], grouping: Grouping) -> dict[Scope, Passage]:
    passed = {scope: last.value(SELECTED, scope) or Fraction(0) for scope in scopes}
    rates = {scope: passed[scope] / size for scope in scopes if (size := first.size(scope))}
    highest = max((rate for scope, rate in rates.items() if is_judged(first, scope)), default=None)
    has_reference = any(each.reference for each in first.spec.attributes if each.name in grouping)
    found = {}
    for scope in scopes:
        rate, base = rates.get(scope), rates.get(first.spec.reference_of(scope)) if has_reference else highest
        found[scope] = Passage(
            reached=as_count(first.size(scope)),
            passed=as_count(passed[scope]),
            rate=None if rate is None else approximate(rate),
            ratio=approximate(rate / base) if rate is not None and base and scope != EVERYONE else None,
        )
    return found

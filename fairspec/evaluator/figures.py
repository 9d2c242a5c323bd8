"""The table of figures: each metric that the spec names, for each group that it ranges over."""

from collections import defaultdict
from fractions import Fraction

from fairspec.catalog.events import BIN, EVERYONE, Scope, dimensions_of, projected, without_bin
from fairspec.catalog.expression import Amount, Named, named_metrics, scopes_read
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics import DataError
from fairspec.evaluator.report import Figure, GroupFigures
from fairspec.model.claims import GroupClaim, Parity
from fairspec.model.conditions import InGroups, IsMissing, OneOf, Test, holds
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.model.values import fold, value_of
from fairspec.model.variables import Attribute
from fairspec.stats.intervals import Intervals, finite
from fairspec.table.judge import is_judged
from fairspec.table.table import CellTable, approximate, too_many_figures


def refuse_too_many_figures(table: CellTable, path: str | None) -> None:
    """Those that are shown, and those that are judged."""
    spec, shown = _about(table), len(_metrics(table))
    asked = [(grouping + layers, shown) for grouping, layers in _breakdowns(spec)]
    for each in (*spec.requirements, *spec.assumptions):
        asked += [(grouping + _layers(each, claim), 1) for claim in each.compared for grouping in each.across]
    if refusal := too_many_figures(path, lambda dimensions: len(table.scopes(dimensions)), asked):
        raise DataError(refusal)


def group_figures(intervals: Intervals, empty: list[Scope]) -> tuple[GroupFigures, ...]:
    """Everyone comes first. `empty` are groups to show although they have no rows."""
    table = intervals.table
    metrics, on = _metrics(table), table.spec.on(table.subject)
    entries: dict[Scope, GroupFigures] = {}
    for grouping, given in _breakdowns(_about(table)):
        scopes = table.scopes(grouping + given)
        scopes += [scope for scope in empty if dimensions_of(scope) == tuple(sorted(grouping)) and not given]
        strata: dict[Scope, list[Scope]] = defaultdict(list)
        for scope in ordered(scopes, given + grouping, table):
            strata[projected(scope, given)].append(scope)
        for layer, peers in strata.items():
            stratum = without_bin(layer)
            judged = {scope for scope in peers if table.size(scope) and is_judged(table, scope, stratum)}
            figures = {metric.name: _figures(metric, peers, judged, grouping, intervals) for metric in metrics}
            for scope in peers:
                size = table.size(scope)
                entry = GroupFigures(
                    group=group_dict(scope, grouping + given),
                    on=on,
                    n=as_count(size),
                    judged=scope in judged,
                    metrics={name: by_scope[scope] for name, by_scope in figures.items()},
                )
                entries.setdefault(scope, entry)
    return tuple(entries.values())


def with_regression(weighted: GroupFigures, regressed: GroupFigures) -> GroupFigures:
    """Each figure's ends are its two estimates."""
    metrics = {}
    for name, figure in weighted.metrics.items():
        both = figure, regressed.metrics[name]
        ends = [
            end
            for each in both
            for end in ((each.value,) if each.least is None else (each.least, each.most))
            if end is not None
        ]
        lows, highs = [each.low for each in both], [each.high for each in both]
        limits = {"low": None if None in lows else min(lows), "high": None if None in highs else max(highs)}  # type: ignore[type-var]
        ranged = {"least": min(ends), "most": max(ends)} if ends and both[0] != both[1] else {}
        metrics[name] = figure.model_copy(update=limits | ranged)
    return weighted.model_copy(update={"metrics": metrics})


def group_dict(scope: Scope, order: Grouping) -> dict[str, str]:
    """A scope as reports show it, with its dimensions in `order`."""
    values = dict(scope)
    return {"score bin" if name == BIN else name: values[name] for name in (*order, *values) if name in values}


def as_count(size: Amount) -> int | float:
    return int(size) if size.denominator == 1 else approximate(size)


def _about(table: CellTable) -> Spec:
    """With the requirements that take its subject as the one to be no worse than."""
    requirements = tuple(each for each in table.spec.requirements if table.subject in each.subjects)
    return table.spec.about(table.subject).model_copy(update={"requirements": requirements})


def _metrics(table: CellTable) -> list[Named]:
    spec = _about(table)
    always = {"selection_rate": table.subject.decision, "base_rate": table.subject.outcome}
    metrics = [METRICS[name].named for name, declared in always.items() if declared]
    for requirement in spec.requirements:
        metrics += [metric for claim in requirement.compared for metric in named_metrics(claim.expression)]
    metrics += [metric for report in spec.reports for metric in report.metrics]
    return list({metric.name: metric for metric in metrics}.values())


def _breakdowns(spec: Spec) -> list[tuple[Grouping, Grouping]]:
    """(attributes, strata) for each set of groups to show. A spec that asks for none gets each attribute."""
    found: list[tuple[Grouping, Grouping]] = [((), ())]
    for requirement in spec.requirements:
        for claim in requirement.compared:
            layers = _layers(requirement, claim)
            for grouping in requirement.across:
                found.append((grouping, layers))
                for picked in scopes_read(claim.expression, EVERYONE):
                    more = tuple(name for name, _ in picked if name not in grouping + layers)
                    found.append((grouping + more, layers))
    found += [(grouping, report.given) for report in spec.reports for grouping in report.across]
    if not spec.requirements and not spec.reports:
        found += [((attribute.name,), ()) for attribute in spec.attributes]
    return list(dict.fromkeys(found))


def _layers(requirement: Requirement, claim: GroupClaim) -> Grouping:
    return requirement.given + ((BIN,) if isinstance(claim, Parity) and claim.in_each_bin else ())


def ordered(scopes: list[Scope], dimensions: Grouping, table: CellTable) -> list[Scope]:
    """Listed groups and bins keep the spec's order; then come numbers by size, and text by the alphabet."""
    listed = {each.name: [group.name for group in each.groups] for each in table.spec.dividers}
    listed[BIN] = [each.name for each in table.subject.bins]
    ranks = {(dimension, name): rank for dimension, names in listed.items() for rank, name in enumerate(names)}

    def place(pair: tuple[str, str]) -> tuple[int, Fraction | int, str]:
        if pair in ranks:
            return 0, ranks[pair], ""
        number = value_of(pair[1]).number
        return (2, 0, pair[1].casefold()) if number is None else (1, number, pair[1])

    return sorted(scopes, key=lambda scope: [place((name, dict(scope)[name])) for name in dimensions])


def _figures(
    metric: Named, peers: list[Scope], judged: set[Scope], grouping: Grouping, intervals: Intervals
) -> dict[Scope, Figure]:
    table, method, tail = intervals.table, intervals.method(metric), intervals.tail()
    values = {scope: exact for scope in peers if (exact := table.value(metric, scope)) is not None}
    rounded = {scope: approximate(exact) for scope, exact in values.items()}
    base = max((scope for scope in values if scope in judged), key=rounded.__getitem__, default=None)
    has_reference = any(each.reference for each in table.spec.attributes if each.name in grouping)
    test = intervals.selection_test(metric)
    figures = dict.fromkeys(peers, Figure(value=None))
    worlds, is_open = intervals.worlds, intervals.worlds.are_open(metric)
    ranges = {scope: found for scope in peers if is_open and (found := worlds.range(metric, scope))}
    for scope, exact in values.items():
        base = table.spec.reference_of(scope, grouping) if has_reference else base
        value, ratio, z, p = rounded[scope], None, None, None
        if grouping and base is not None and base in values:
            ratio = approximate(exact / values[base]) if values[base] else None
            z, p = test.between(scope, base) if test else (None, None)
        _, low, high = method(scope, tail)
        low, high = min(low, value), max(high, value)
        figures[scope] = Figure(value=value, low=finite(low), high=finite(high), ratio=ratio, z=z, p=p)
    if is_open and table.subject.construct:
        # What is recorded is not the construct's figure.
        figures = {scope: Figure(value=figures[scope].value if scope in ranges else None) for scope in peers}
    for scope, found in ranges.items():
        _, low, high = method(scope, tail)
        ends = {"least": approximate(found.least.value), "most": approximate(found.most.value)}
        figures[scope] = figures[scope].model_copy(update=ends | {"low": finite(low), "high": finite(high)})
    return figures


def empty_groups(table: CellTable) -> list[Scope]:
    """The groups that the spec expects and the data lacks."""
    spec = table.spec
    return [
        ((attribute.name, name),)
        for attribute in spec.attributes
        for name in _expected(attribute, spec)
        if not table.size(((attribute.name, name),))
    ]


def lost_before(stage: CellTable, everyone: CellTable) -> list[Scope]:
    """The groups that are large enough to judge, and of which nobody reached a stage that others did."""
    asked = _about(stage).requirements if stage.subject.among else ()
    lost = []
    for grouping, given in dict.fromkeys((grouping, each.given) for each in asked for grouping in each.across):
        for scope in (each for each in everyone.scopes(grouping + given) if not stage.size(each)):
            if stage.size(stratum := projected(scope, given)) and is_judged(everyone, scope, stratum):
                lost.append(scope)
    return list(dict.fromkeys(lost))


def _expected(attribute: Attribute, spec: Spec) -> list[str]:
    """Its named groups, less those that only catch leftovers and those that `where` or `shares` rules out."""
    names = list(spec.named_values.get(attribute.name, ()))
    if attribute.groups:
        named = (g for g in attribute.groups if g.condition or not all(isinstance(t, IsMissing) for t in g.tests or ()))
        names = [group.name for group in named]
    for table in spec.tables:
        if table.kind == "shares" and attribute.name in table.dimensions:
            peopled = {dict(entry.scope)[attribute.name] for entry in table.entries if entry.high}
            names = [name for name in names if name in peopled]
    return [name for name in names if _may_be_kept(attribute, name, spec)]


def _may_be_kept(attribute: Attribute, name: str, spec: Spec) -> bool:
    def result(test: Test) -> bool | None:
        if fold(test.column) != fold(attribute.column) or attribute.conditions:
            return None
        if isinstance(test, InGroups) and test.groups == attribute.groups:
            return name in test.names
        return value_of(name) in test.values if isinstance(test, OneOf) and not attribute.groups else None

    return all(holds(each.condition, result) is not False for each in spec.filters)

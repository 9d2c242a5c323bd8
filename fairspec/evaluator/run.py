"""Judge one dataset against a spec."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from fairspec.catalog.events import Scope
from fairspec.data.counting import Counts, count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.rules.data import RULES
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.figures import (
    empty_groups,
    group_figures,
    lost_before,
    refuse_too_many_figures,
    with_regression,
)
from fairspec.evaluator.funnels import funnels_in
from fairspec.evaluator.lints.attainable import unattainable
from fairspec.evaluator.lints.beliefs import TestedBelief, compare_beliefs
from fairspec.evaluator.lints.doubts import (
    excused_groups,
    inversion,
    noise_warning,
    one_decision,
    reversals,
    unknown_dropped,
)
from fairspec.evaluator.report import EvalReport, GroupFigures, RequirementResult, Rows, Skipped
from fairspec.evaluator.requirements import doubt_between, of_estimates, of_line, result_of
from fairspec.evaluator.scenarios import contradiction, independences_of
from fairspec.language.settings import apply_waivers
from fairspec.model.claims import Counterfactual, Unawareness
from fairspec.model.spec import Requirement, Spec
from fairspec.model.variables import Located, Subject
from fairspec.stats.intervals import Intervals
from fairspec.table.believed import BelievedWorlds, worlds_of
from fairspec.table.counted import CountedTable
from fairspec.table.estimated import Regressed, Weighted
from fairspec.table.funnels import compounding
from fairspec.table.judge import Verdict, overall

if TYPE_CHECKING:
    from fairspec.evaluator.graph import GraphAudit
    from fairspec.evaluator.individuals.run import Audits
    from fairspec.evaluator.individuals.scoring import Scoring


def evaluate(spec: Spec, data: object, options: ReadOptions | None = None) -> EvalReport:
    """`data` is a path or a pandas frame. Raises `DataError` if it is unreadable, or does not conform to the spec."""
    return count_and_judge(spec, data, options)[0]


def count_and_judge(
    spec: Spec,
    data: object,
    options: ReadOptions | None = None,
    model: object = None,
    gradient: Callable[..., Any] | None = None,
) -> tuple[EvalReport, Counts]:
    """The report, and the sums that it was made from."""
    scoring = graph = audits = None
    if model is not None:
        from fairspec.evaluator.individuals.scoring import Scoring

        scoring = Scoring(spec, data, model, gradient)
    if spec.graph:
        from fairspec.evaluator.graph import GraphAudit

        graph = GraphAudit(spec, spec.graph)
    if for_rows := list(filter(is_for_rows, spec.requirements)):
        from fairspec.evaluator.individuals.run import Audits, audited, few_neighbours

        audits = Audits(spec, for_rows, scoring.model if scoring else None)

    counts = _counted(spec, data, options or ReadOptions(), scoring, graph, audits)
    empty = empty_groups(counts.table)
    tables = dict(zip(spec.subjects, counts.tables.values(), strict=True))
    intervals = {subject: _intervals(table) for subject, table in tables.items()}
    regressed = {
        subject: _intervals(Regressed(table)) for subject, table in tables.items() if isinstance(table, Weighted)
    }
    lost = {subject: lost_before(table, counts.table) for subject, table in tables.items()}
    unexcused = [] if spec.min_group and spec.min_group.size else empty

    def figures(subject: Subject) -> Iterable[GroupFigures]:
        absent = list(dict.fromkeys(empty + lost[subject]))
        found = group_figures(intervals[subject], absent)
        return map(with_regression, found, group_figures(regressed[subject], absent)) if regressed else found

    def judged_alone(requirement: Requirement, classes: int) -> RequirementResult:
        if audits and counts.people and is_for_rows(requirement):
            return audited(audits, requirement, counts.people, intervals[requirement.subject])
        if graph and is_for_graph(requirement):
            return graph.result_of(requirement)
        absent = unexcused + lost[requirement.subject]
        result = result_of(requirement, intervals, absent, classes)
        table = (regressed or intervals)[requirement.subject].table
        if isinstance(table, Regressed) and table.is_read_by(requirement):
            both = (each[requirement.subject].worlds for each in (intervals, regressed))
            doubt = table.doubt_about(requirement) or doubt_between(requirement, *both)
            return of_estimates(result, result_of(requirement, regressed, absent, classes), doubt)
        return result

    lines = spec.lines(spec.requirements)
    results = [of_line([judged_alone(each, len(line)) for each in line], line, spec) for line in lines]
    judged = [(line[0], result) for line, result in zip(lines, results, strict=True)]
    failed = [each for line, result in zip(lines, results, strict=True) if result.verdict == "fail" for each in line]
    beliefs = list(compare_beliefs(spec, intervals))

    diagnostics = [*(scoring.diagnostics if scoring else ()), *counts.waived]
    diagnostics += _lints(spec, counts, intervals, empty, failed, beliefs)
    diagnostics += [noise_warning(each, result) for each, result in judged if result.noisy and not spec.confidence]
    if graph and counts.sample:
        diagnostics += graph.diagnostics(counts.sample)
    if audits and counts.people:
        diagnostics += [] if scoring and scoring.is_needed else audits.diagnostics(counts.people)
        diagnostics += [warning for each, result in judged for warning in few_neighbours(spec, each, result)]
    elif scoring and not scoring.is_needed:
        diagnostics.append(diagnose("model-unused", "no requirement of this spec needs the model", path=spec.path))
    looked_for = [rule.name for rule in RULES if model is not None or rule.name != "model-mismatch"]

    ledger, skipped = counts.ledger, tuple(skipped_in(judged, beliefs))
    verdicts: list[Verdict] = [result.verdict for result in results]
    verdicts += ["inconclusive" for each in skipped if each.blocking]
    report = EvalReport(
        verdict=overall(verdicts),
        spec=spec.path,
        title=spec.title,
        data=counts.path,
        confidence=float(intervals[spec.subjects[0]].level),
        rows=Rows(read=ledger.read.rows, filtered=ledger.read.rows - ledger.kept.rows, used=ledger.kept.rows),
        groups=tuple(entry for each in spec.judged_subjects for entry in figures(each)),
        requirements=tuple(results),
        funnels=tuple(funnels_in(spec, counts.tables)),
        ledger=ledger,
        left_out=tuple(each for each in ledger.lacking if not each.group or each.of == "outcomes"),
        skipped=skipped,
        diagnostics=tuple(apply_waivers(spec, diagnostics, looked_for)),
    )
    return report, counts._replace(sample=None, people=None)


def _intervals(table: CountedTable) -> Intervals:
    return Intervals(table, worlds_of(table, independences_of(table.spec, table.subject)))


def _counted(
    spec: Spec,
    data: object,
    options: ReadOptions,
    scoring: "Scoring | None",
    graph: "GraphAudit | None",
    audits: "Audits | None",
) -> Counts:
    """With the rows that the audits and the graph's tests need."""

    def columns(names: Sequence[str]) -> list[str] | None:
        wanted = [*(audits.columns() if audits else ()), *(scoring.columns(names) if scoring else ())]
        return list(dict.fromkeys(wanted)) if audits or wanted else None

    choose = graph.nodes_to_sample if graph else None
    if scoring:
        try:
            counts = count(scoring.spec, scoring.data, options, choose, columns=columns)
        except DataError as failure:
            raise scoring.with_advice(failure) from None
        scoring.verify(counts.people, counts.path)
    else:
        counts = count(spec, data, options, choose, columns=columns)
    for table in counts.tables.values():
        refuse_too_many_figures(table, counts.path)
    return counts


def _lints(
    spec: Spec,
    counts: Counts,
    intervals: Mapping[Subject, Intervals],
    empty: list[Scope],
    failed: Sequence[Requirement],
    beliefs: Sequence[TestedBelief],
) -> Iterator[Diagnostic]:
    for attribute in spec.attributes:
        if names := [name for ((dimension, name),) in empty if dimension == attribute.name]:
            message = f"no rows for {code_listing(names, 'or')} in `{attribute.name}`"
            yield diagnose("empty-group", message, attribute.span, help="check that it is spelt as in the data")
    if counts.weight and not spec.weight:
        yield diagnose("witness-weight", f"rows are weighted by column `{counts.weight}`", path=counts.path)
    for subject, own in intervals.items():
        yield from one_decision(own.table, [each for each in spec.about(subject).requirements if each not in failed])
    yield from unknown_dropped(spec, counts.ledger)
    for requirement in spec.requirements:
        yield from excused_groups(requirement, intervals[requirement.subject])
    if spec.worldviews and spec.requirements:
        from fairspec.checker.run import review_worldviews  # It loads the solver.

        # A pass on a criterion that does not suit the worldview says little.
        yield from (each for each in review_worldviews(spec) if each.severity == "warning")
    yield from compounding(spec)
    for subject, own in ((each, intervals[each]) for each in spec.judged_subjects):
        if isinstance(own.worlds, BelievedWorlds) and own.worlds.empty_blocks:
            yield contradiction(own.worlds)
        if not subject.construct:
            yield from inversion(own)
            yield from unattainable(own.table, [each for each in failed if each.subject == subject])
    yield from (each.contradiction for each in beliefs if each.contradiction)
    for own in intervals.values():
        yield from reversals(own.table)


def is_for_rows(requirement: Requirement) -> bool:
    return not (requirement.compared or is_for_graph(requirement))


def is_for_graph(requirement: Requirement) -> bool:
    """Whether the causal graph decides it, whatever the data."""
    return all(
        isinstance(claim, Unawareness) or (isinstance(claim, Counterfactual) and claim.within is None)
        for claim in requirement.claims
    )


def skipped_in(
    judged: Iterable[tuple[Requirement, RequirementResult]], beliefs: Iterable[TestedBelief]
) -> Iterator[Skipped]:
    for requirement, result in judged:
        if is_for_graph(requirement):
            yield _skipped(requirement, result.reason or "", blocking=result.verdict != "pass")
    for each in beliefs:
        if each.untested:
            yield _skipped(each.belief, each.untested, blocking=False)


def _skipped(statement: Located, reason: str, *, blocking: bool) -> Skipped:
    span = statement.span
    return Skipped(path=span.path, line=span.line, text=span.first_line.strip(), reason=reason, blocking=blocking)

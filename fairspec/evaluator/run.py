"""Judge one dataset against a spec."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fairspec.catalog.events import Scope
from fairspec.data.counting import Counts, count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.rules.data import RULES
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.empty_groups import empty_groups
from fairspec.evaluator.figures import group_figures, refuse_too_many_figures
from fairspec.evaluator.lints.attainable import unattainable
from fairspec.evaluator.lints.beliefs import compare_beliefs
from fairspec.evaluator.lints.doubts import excused_groups, noise_warning, one_decision, unknown_dropped
from fairspec.evaluator.lints.inversion import inversion
from fairspec.evaluator.lints.simpson import reversals
from fairspec.evaluator.lints.worldviews import worldview_warnings
from fairspec.evaluator.report import EvalReport, RequirementResult, Rows
from fairspec.evaluator.requirements import result_of
from fairspec.evaluator.skipped import is_for_graph, is_for_rows, skipped_in
from fairspec.language.waivers import apply_waivers
from fairspec.model.spec import Requirement, Spec
from fairspec.stats.intervals import Intervals
from fairspec.table.judge import Verdict, overall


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
    audit = audits = scoring = None
    if model is not None:
        from fairspec.evaluator.individuals.scoring import Scoring

        scoring = Scoring(spec, data, model, gradient)
    if spec.graph:
        from fairspec.evaluator.graph import GraphAudit

        audit = GraphAudit(spec, spec.graph)
    if for_rows := list(filter(is_for_rows, spec.requirements)):
        from fairspec.evaluator.individuals.run import Audits, audited, few_neighbours

        audits = Audits(spec, for_rows, scoring.model if scoring else None)

    def columns(names: Sequence[str]) -> list[str] | None:
        wanted = [*(audits.columns() if audits else ()), *(scoring.columns(names) if scoring else ())]
        return list(dict.fromkeys(wanted)) if audits or wanted else None

    choose, options = audit.nodes_to_sample if audit else None, options or ReadOptions()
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
    empty = empty_groups(counts.table)
    intervals = {subject: Intervals(table) for subject, table in counts.tables.items()}
    about = dict(zip(spec.subjects, intervals.values(), strict=True))

    def result(requirement: Requirement) -> RequirementResult:
        if audits and counts.people and is_for_rows(requirement):
            return audited(audits, requirement, counts.people, about[requirement.subject])
        return (
            audit.result_of(requirement)
            if audit and is_for_graph(requirement)
            else result_of(requirement, about[requirement.subject], empty)
        )

    results = tuple(map(result, spec.requirements))
    judged, beliefs = list(zip(spec.requirements, results, strict=True)), list(compare_beliefs(spec, about))
    skipped = tuple(skipped_in(spec, results, beliefs))
    verdicts: list[Verdict] = [result.verdict for result in results]
    verdicts += ["inconclusive" for each in skipped if each.blocking]
    unfailed = [each for each, result in judged if result.verdict != "fail"]
    diagnostics = [
        *(scoring.diagnostics if scoring else ()),
        *counts.waived,
        *_diagnostics(spec, counts, empty),
        *(d for s, each in about.items() for d in one_decision(each.table, [r for r in unfailed if r.subject == s])),
        *unknown_dropped(spec, counts.ledger),
        *(warning for each in spec.requirements for warning in excused_groups(each, about[each.subject])),
        *worldview_warnings(spec),
        *(d for each in about.values() for d in inversion(each)),
        *(
            d
            for t in counts.tables.values()
            for d in unattainable(t, [each for each, result in judged if result.verdict == "fail"])
        ),
        *(each.contradiction for each in beliefs if each.contradiction),
        *(d for t in counts.tables.values() for d in reversals(t)),
        *(noise_warning(each, result) for each, result in judged if result.noisy and not spec.confidence),
    ]
    if audit and counts.sample:
        diagnostics += audit.diagnostics(counts.sample)
    if audits and counts.people:
        diagnostics += [] if scoring and scoring.is_needed else audits.diagnostics(counts.people)
        diagnostics += [warning for each, result in judged for warning in few_neighbours(spec, each, result)]
    elif scoring and not scoring.is_needed:
        diagnostics.append(diagnose("model-unused", "no requirement of this spec needs the model", path=spec.path))
    ledger = counts.ledger
    report = EvalReport(
        verdict=overall(verdicts),
        spec=spec.path,
        title=spec.title,
        data=counts.path,
        confidence=float(about[spec.subjects[0]].level),
        rows=Rows(read=ledger.read.rows, filtered=ledger.read.rows - ledger.kept.rows, used=ledger.kept.rows),
        groups=tuple(g for each in about.values() for g in group_figures(each, empty)),
        requirements=results,
        ledger=ledger,
        left_out=tuple(each for each in ledger.lacking if not each.group or each.of == "outcomes"),
        skipped=skipped,
        diagnostics=tuple(
            apply_waivers(spec, diagnostics, [r.name for r in RULES if model is not None or r.name != "model-mismatch"])
        ),
    )
    return report, counts._replace(sample=None, people=None)


def _diagnostics(spec: Spec, counts: Counts, empty: list[Scope]) -> Iterator[Diagnostic]:
    for attribute in spec.attributes:
        if names := [name for ((dimension, name),) in empty if dimension == attribute.name]:
            message = f"no rows for {code_listing(names, 'or')} in `{attribute.name}`"
            yield diagnose("empty-group", message, attribute.span, help="check that it is spelt as in the data")
    if counts.weight and not spec.weight:
        yield diagnose("witness-weight", f"rows are weighted by column `{counts.weight}`", path=counts.path)

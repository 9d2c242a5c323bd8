"""Judge one dataset against a spec."""

from collections.abc import Callable, Iterator
from typing import Any

from fairspec.catalog.expression import Scope
from fairspec.data.counting import Counts, count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, Diagnostic, diagnose
from fairspec.diagnostics.rules.data import RULES
from fairspec.diagnostics.wording import code_listing
from fairspec.evaluator.absences import empty_groups, left_out
from fairspec.evaluator.figures import group_figures, refuse_too_many_figures
from fairspec.evaluator.lints.attainable import unattainable
from fairspec.evaluator.lints.beliefs import compare_beliefs
from fairspec.evaluator.lints.inversion import inversion
from fairspec.evaluator.lints.simpson import reversals
from fairspec.evaluator.noise.intervals import Intervals
from fairspec.evaluator.report import EvalReport, RequirementResult, Rows
from fairspec.evaluator.requirements import noise_warning, result_of
from fairspec.evaluator.skipped import is_for_graph, is_for_rows, skipped_in
from fairspec.language.waivers import apply_waivers
from fairspec.model.spec import Requirement, Spec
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
    audit = audits = supplied = None
    if model is not None:
        from fairspec.audits.scoring import with_advice, with_predictions

        data, supplied = with_predictions(spec, data, model)
    if spec.graph:
        from fairspec.evaluator.graph import GraphAudit

        audit = GraphAudit(spec, spec.graph)
    if for_rows := list(filter(is_for_rows, spec.requirements)):
        from fairspec.audits.run import Audits
        from fairspec.evaluator.individuals import audited

        audits = Audits(spec, for_rows, model, gradient)
    choose = audit.nodes_to_sample if audit else None
    try:
        counts = count(spec, data, options or ReadOptions(), choose, columns=audits.columns() if audits else None)
    except DataError as failure:
        if model is None:
            raise
        raise with_advice(failure, spec) from None
    refuse_too_many_figures(counts.table, counts.path)
    empty, intervals = empty_groups(counts.table), Intervals(counts.table, counts.moments)

    def result(requirement: Requirement) -> RequirementResult:
        if audits and counts.people and is_for_rows(requirement):
            return audited(audits, spec, requirement, counts.people, float(intervals.level))
        return (
            audit.result_of(requirement)
            if audit and is_for_graph(requirement)
            else result_of(requirement, intervals, empty)
        )

    results = tuple(map(result, spec.requirements))
    judged, beliefs = list(zip(spec.requirements, results, strict=True)), list(compare_beliefs(intervals))
    skipped = tuple(skipped_in(spec, results, beliefs))
    verdicts: list[Verdict] = [result.verdict for result in results]
    verdicts += ["inconclusive" for each in skipped if each.blocking]
    diagnostics = [
        *filter(None, [supplied]),
        *_diagnostics(spec, counts, empty),
        *inversion(intervals),
        *unattainable(counts.table, [each for each, result in judged if result.verdict == "fail"]),
        *(each.contradiction for each in beliefs if each.contradiction),
        *reversals(counts.table),
        *(noise_warning(each, result) for each, result in judged if result.noisy and not spec.confidence),
    ]
    if audit and counts.sample:
        diagnostics += audit.diagnostics(counts.sample)
    if audits and counts.people:
        diagnostics += audits.diagnostics(counts.people)
    elif model is not None and not supplied:
        diagnostics.append(diagnose("model-unused", "no requirement of this spec needs the model", path=spec.path))
    used = sum(counts.rows.values())
    report = EvalReport(
        verdict=overall(verdicts),
        spec=spec.path,
        title=spec.title,
        data=counts.path,
        confidence=float(intervals.level),
        rows=Rows(read=counts.read, filtered=counts.read - used, used=used),
        groups=group_figures(intervals, empty),
        requirements=results,
        left_out=tuple(left_out(counts)),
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

"""The frontier that thresholds on a score can reach."""

from collections.abc import Sequence

from fairspec.catalog.events import OUTCOME
from fairspec.catalog.expression import Named, needs, picked_by
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, SpecError, diagnose
from fairspec.diagnostics.wording import counted
from fairspec.model.spec import Report, Requirement
from fairspec.optimize.curves import Curves
from fairspec.optimize.demands import Band, Floor, demands_of
from fairspec.optimize.forms import NotLinearError
from fairspec.optimize.question import Question, statement
from fairspec.optimize.report import TradeoffReport
from fairspec.optimize.sweep import Sweep

MOST_GROUPS = 1000
_NOT_LINEAR = "it is not one sum of counts over another, so the search cannot hold it"
_NOTES = (
    "These figures are in-sample: the thresholds were fitted to this data, so expect less from them on new data.",
    "Thresholds that differ by group may be unlawful in some settings, such as hiring and lending in the US.",
)


def frontier_on_data(question: Question, data: object, options: ReadOptions, timeout: float) -> TradeoffReport:
    spec, subject = question.spec, question.subject
    if subject.score is None:
        advice = "add `score COLUMN`, or leave the data out to see the limit for any predictor"
        raise SpecError(diagnose("undeclared", "thresholds need a score", path=spec.path, help=advice))
    skipped = [statement(each, reason) for each in spec.requirements if (reason := _why_apart(each))]
    tried = [each for each in spec.requirements if not _why_apart(each)]
    question.split(tried, skipped)
    report = Report(subject.score.span, subject, (Named("objective", question.objective),), ((),), ())
    narrowed = spec.model_copy(update={"requirements": tuple(tried), "reports": (report,), "assumptions": ()})
    counts = count(narrowed, data, options, ranks=True)
    table, dimensions = counts.tables[subject], _dimensions(question, tried)
    if (groups := len(table.scopes(dimensions))) > MOST_GROUPS:
        message = f"the requirements make {groups:,} groups, and at most {MOST_GROUPS:,} can have thresholds"
        raise DataError(diagnose("limit", message, path=counts.path))
    curves = Curves(table, dimensions)
    kept: list[Requirement] = []
    demands: list[Band | Floor] = []
    for each in tried:
        try:
            demands += demands_of(each, curves, question.varies(each))
            kept.append(each)
        except NotLinearError:
            skipped.append(statement(each, _NOT_LINEAR))
    varied, held = question.split(kept, skipped)
    frontier, single, today = Sweep(question, curves, kept, demands).run(timeout)
    notes = list(_NOTES)
    if subject.outcome and (unknown := sum(rows for cell, rows in table.rows.items() if OUTCOME not in cell.values)):
        notes.append(f"Figures that need the outcome leave out {counted(unknown, 'row')} without one.")
    if ungrouped := sum(rows for cell, rows in table.rows.items() if None in map(cell.get, table.dimensions)):
        notes.append(f"A group is missing in {counted(ungrouped, 'row')}, which parities across it leave out.")
    if spec.min_group:
        notes.append("Groups under `min_group` are not judged, so their thresholds serve the objective alone.")
    if spec.confidence:
        notes.append("Requirements are met on the point figures, without regard to `confidence`.")
    return TradeoffReport(
        spec=spec.path,
        title=spec.title,
        data=counts.path,
        basis="data",
        maximize=question.maximize,
        selects="high" if curves.sign < 0 else "low",
        frontier=frontier,
        single_threshold=single,
        today=today,
        notes=tuple(notes),
        varied=varied,
        held=held,
        skipped=tuple(skipped),
    )


def _why_apart(requirement: Requirement) -> str | None:
    if not requirement.group_claims:
        return "it is about causes or individual rows, and thresholds by group may break it"
    if not any("decision" in needs(claim.expression) for claim in requirement.group_claims):
        return "it does not read the decision, so no threshold changes it"
    return None


def _dimensions(question: Question, requirements: Sequence[Requirement]) -> set[str]:
    expressions = [question.objective, *(expression for each in requirements for expression in each.expressions)]
    picked = {name for each in expressions for name in picked_by(each)}
    return picked.union(*(sum(each.across, each.given) for each in requirements))

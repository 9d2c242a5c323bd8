"""The frontier that thresholds on a score can reach. Each point is recounted and judged before it is reported."""

import time
from collections.abc import Sequence
from functools import partial

from fairspec.catalog.events import EVERYONE, OUTCOME
from fairspec.catalog.expression import Named, needs, picked_by
from fairspec.catalog.metrics import METRICS
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, SpecError, diagnose
from fairspec.diagnostics.wording import counted
from fairspec.model.claims import Parity
from fairspec.model.spec import Report, Requirement
from fairspec.model.variables import Subject
from fairspec.optimize.by_group import ByGroup
from fairspec.optimize.curves import NOBODY, Curves, Mixture
from fairspec.optimize.demands import BandedFigures, Floor, NotLinearError, demands_of, figure_of
from fairspec.optimize.question import Question, statement, steps_to
from fairspec.optimize.report import Cutoff, GroupRule, Point, Today, TradeoffReport
from fairspec.optimize.single_threshold import SingleThreshold
from fairspec.table.judge import Finding, is_judged, judge
from fairspec.table.table import CellTable

MOST_GROUPS = 1000
_NOT_LINEAR = "it is not one sum of counts over another, so the search cannot hold it"
_NOTES = (
    "These figures are in-sample: the thresholds were fitted to this data, so expect less from them on new data.",
    "Thresholds that differ by group may be unlawful in some settings, such as hiring and lending in the US.",
)

_ROUNDING = 1e-6
_WIDEST = 1e9


def frontier_on_data(question: Question, data: object, options: ReadOptions, timeout: float) -> TradeoffReport:
    spec, subject = question.spec, question.subject
    if subject.decision and (subject.decision.class_of or subject.decision.is_counted):
        message = "thresholds need a decision that is a yes or a no for each row"
        raise SpecError(
            diagnose(
                "misuse", message, subject.decision.span, help="leave the data out to see the limit for any predictor"
            )
        )
    if subject.construct or spec.estimated:
        message = "thresholds cannot be chosen for a construct or for estimated groups, which no row records"
        raise SpecError(
            diagnose("misuse", message, path=spec.path, help="leave the data out to see the limit for any predictor")
        )
    if subject.score is None:
        way = "write the decision as a condition on its score" if spec.scores else "add `score COLUMN`"
        advice = f"{way}, or leave the data out to see the limit for any predictor"
        raise SpecError(diagnose("undeclared", "thresholds need a score", path=spec.path, help=advice))
    skipped = [statement(each, reason) for each in spec.requirements if (reason := _why_apart(each, subject))]
    tried = [each for each in spec.requirements if not _why_apart(each, subject)]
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
    demands: list[BandedFigures | Floor] = []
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


def _why_apart(requirement: Requirement, subject: Subject) -> str | None:
    if requirement.subjects != [subject]:
        return "it is about another decision, score or outcome, and new thresholds may still change it"
    if not requirement.group_claims:
        return "it is about causes or individual rows, and thresholds by group may break it"
    if not any("decision" in needs(claim.expression) for claim in requirement.group_claims):
        return "it does not read the decision, so no threshold changes it"
    return None


def _dimensions(question: Question, requirements: Sequence[Requirement]) -> set[str]:
    expressions = [question.objective, *(expression for each in requirements for expression in each.expressions)]
    picked = {name for each in expressions for name in picked_by(each)}
    return picked.union(*(sum(each.across, each.given) for each in requirements))


class Sweep:
    def __init__(
        self, question: Question, curves: Curves, kept: list[Requirement], demands: list[BandedFigures | Floor]
    ) -> None:
        self._question, self._curves, self._kept = question, curves, kept
        try:
            objective = figure_of(question.objective, curves, EVERYONE, None)
        except NotLinearError:
            message = f"thresholds cannot be chosen to maximize `{question.maximize}`"
            advice = "maximize one sum of counts over another, such as `f1` or `(tp - 4 * fp) / n`"
            raise SpecError(diagnose("misuse", message, path=question.spec.path, help=advice)) from None
        self._by_group, self._shared = ByGroup(curves, objective, demands), SingleThreshold(curves, objective, demands)

    def run(self, timeout: float) -> tuple[tuple[Point, ...], tuple[Point, ...], Today]:
        end = time.monotonic() + timeout
        standing = self._standing(self._curves.table, 0)
        tolerances = [float(each) for each in self._question.at or steps_to(self._slack(standing[0], timeout / 10))]
        points = []
        for place, tolerance in enumerate(tolerances):
            seconds = (end - time.monotonic()) / min(4, len(tolerances) + 1 - place)
            points.append(self._grouped(tolerance, seconds))
        today = self._today(*standing, points, end - time.monotonic())
        return tuple(points), tuple(map(self._single, tolerances)), today

    def _slack(self, today: float | None, seconds: float) -> float:
        mixtures, _ = self._by_group.best(_WIDEST, seconds)
        free = self._standing(self._curves.decided(mixtures), _ROUNDING)[0] if mixtures else None
        return max(today or 0, self._shared.slack, 1 if free is None else free)

    def _today(self, needed: float | None, meets_held: bool, points: list[Point], seconds: float) -> Today:
        value = self._curves.table.value(self._question.objective, EVERYONE)
        objective = None if value is None else float(value)
        reachable, dominated = None, None
        if needed is not None and objective is not None:
            rival, noise = self._grouped(needed, seconds), 1e-9 * max(1, abs(objective))
            reachable = rival.objective
            fairer = [each.objective for each in points if each.tolerance < needed - _ROUNDING]
            is_matched = any(each is not None and each >= objective - noise for each in fairer)
            is_beaten = reachable is not None and reachable > objective + noise
            dominated = is_matched or is_beaten or (False if rival.proved else None)
        return Today(
            tolerance=needed, objective=objective, meets_held=meets_held, reachable=reachable, dominated=dominated
        )

    def _standing(self, table: CellTable, rounding: float) -> tuple[float | None, bool]:
        """The least tolerance at which the varied requirements are met, and whether the others are."""
        needs: list[float | None] = [0.0]
        meets_held = True
        for requirement in self._kept:
            findings = judge(requirement, table, partial(is_judged, self._curves.table))
            if self._question.varies(requirement):
                needs += map(_needed, findings)
            else:
                meets_held &= all(_is_met(finding, rounding) for finding in findings)
        return None if None in needs else max(filter(None, needs), default=0.0), meets_held

    def _grouped(self, tolerance: float, seconds: float) -> Point:
        mixtures, is_proved = self._by_group.best(tolerance, seconds)
        point = Point(tolerance=tolerance, objective=None, proved=is_proved)
        if mixtures:
            tidied = [curve.tidied(mixture) for curve, mixture in zip(self._curves.each, mixtures, strict=True)]
            point = self._point(tolerance, tidied, is_proved)
        # A search may stop just short of the single threshold, which is one of the choices by group.
        if not self._by_group.is_exhaustive and (threshold := self._shared.best(tolerance)) is not None:
            rival = self._point(
                tolerance, [[(threshold, 1.0)]] * len(self._curves.each), bool(mixtures) and point.proved
            )
            if rival.objective is not None and (point.objective is None or rival.objective > point.objective):
                return rival
        return point

    def _point(self, tolerance: float, mixtures: list[Mixture], is_proved: bool) -> Point:
        curves, rules = self._curves, []
        for values, curve, mixture in zip(curves.groups, curves.each, mixtures, strict=True):
            group = {name: value or "(missing)" for name, value in zip(curves.dimensions, values, strict=True)}
            rules.append(GroupRule(group=group, cutoffs=self._cutoffs(mixture), selection_rate=curve.rate(mixture)))
        return self._verified(tolerance, curves.decided(mixtures), is_proved, rules)

    def _single(self, tolerance: float) -> Point:
        if (threshold := self._shared.best(tolerance)) is None:
            return Point(tolerance=tolerance, objective=None)
        table = self._curves.decided([[(threshold, 1.0)]] * len(self._curves.each))
        rate = float(table.value(METRICS["selection_rate"].named, EVERYONE) or 0)
        rule = GroupRule(group={}, cutoffs=self._cutoffs([(threshold, 1.0)]), selection_rate=rate)
        return self._verified(tolerance, table, True, [rule])

    def _verified(self, tolerance: float, table: CellTable, is_proved: bool, rules: list[GroupRule]) -> Point:
        needed, meets_held = self._standing(table, _ROUNDING)
        objective = table.value(self._question.objective, EVERYONE)
        if needed is None or needed > tolerance + _ROUNDING * max(1, tolerance) or not meets_held or objective is None:
            return Point(tolerance=tolerance, objective=None, proved=False)
        return Point(tolerance=tolerance, objective=float(objective), proved=is_proved, thresholds=tuple(rules))

    def _cutoffs(self, mixture: Mixture) -> tuple[Cutoff, ...]:
        levels = self._question.subject.score.levels if self._question.subject.score else ()

        def score(key: float) -> float | str | None:
            number = key * self._curves.sign + 0.0
            return None if key == NOBODY else levels[int(number) - 1].text if levels else number

        return tuple(Cutoff(score=score(key), chance=chance) for key, chance in mixture)


def _needed(finding: Finding) -> float | None:
    if finding.value is None or finding.doubt or finding.undefined:
        return None
    claim = finding.claim
    return max(0.0, float(claim.tolerance_for(finding.value) if isinstance(claim, Parity) else finding.value))


def _is_met(finding: Finding, rounding: float) -> bool:
    if finding.verdict != "fail" or finding.undefined or finding.excess is None or finding.value is None:
        return finding.verdict == "pass"
    return finding.excess < rounding * max(1.0, abs(float(finding.value)))

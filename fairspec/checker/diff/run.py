"""Is the new spec equivalent to the old, stricter, weaker, or neither?"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fairspec.checker.diff.changes import changes_between, coverage_given_up
from fairspec.checker.diff.report import Change, Difference, SpecDiff, Verdict
from fairspec.checker.lints.implication import counterexample, follows, follows_on_graph, is_restated
from fairspec.checker.questions import PATIENCE, Questions, Tier, UnsettledError, why_data_only
from fairspec.checker.report import Statement
from fairspec.checker.witness import WitnessError, replay, witness_figures
from fairspec.model.conditions import Group, OneOf, Truth
from fairspec.model.spec import Requirement, Spec
from fairspec.model.values import value_of
from fairspec.model.variables import Attribute, Indicator, Subject
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.population import Population
from fairspec.solve.witness import Witness
from fairspec.table.judge import judge, overall

_UNSAFE = (
    "at best this now follows from requirements on other groups, and so not where some people lack a value "
    "or `min_group` excuses them"
)


def compare(old: Spec, new: Spec, timeout: float) -> SpecDiff:
    comparison = _Comparison(old, new, timeout)
    lost, is_loss_open = comparison.not_implied(old, new)
    changes = [
        *changes_between(old, new),
        *(Change(old=Statement.of(each), note=_UNSAFE) for each in comparison.unsafe),
    ]
    comparison.unsafe.clear()
    gained, is_gain_open = comparison.not_implied(new, old)
    gained += [Difference(requirement=Statement.of(each)) for each in comparison.unsafe]
    verdict: Verdict
    if lost:
        verdict = "incomparable" if gained else "weaker"
    elif is_loss_open or (is_gain_open and not gained and not changes):
        verdict = "unknown"
    else:
        verdict = "changed" if changes else "stricter" if gained else "equivalent"
    shown = [*(each.requirement for each in gained), *map(Statement.of, comparison.undecided)]
    before = [each.text.split() for each in map(Statement.of, old.requirements)]
    written = [each for each in map(Statement.of, new.requirements) if each.text.split() not in before]
    return SpecDiff(
        old=old.path,
        new=new.path,
        verdict=verdict,
        lost=tuple(lost),
        instead=tuple(each for each in written if lost and each not in shown),
        gained=tuple(gained),
        changes=tuple(changes),
        undecided=tuple(map(Statement.of, comparison.undecided)),
    )


def added_or_deleted(spec: Spec, is_added: bool) -> SpecDiff:
    """Having no spec demands nothing."""
    differences = tuple(Difference(requirement=Statement.of(each)) for each in spec.requirements)
    if is_added:
        return SpecDiff(
            old=None, new=spec.path, verdict="stricter" if differences else "equivalent", gained=differences
        )
    return SpecDiff(old=spec.path, new=None, verdict="weaker" if differences else "changed", lost=differences)


class _Comparison:
    def __init__(self, old: Spec, new: Spec, timeout: float) -> None:
        ground, self._subjects = common_ground(old, new)
        self._questions = Questions(Population(ground, ()), Budget(timeout))
        self.undecided: list[Requirement] = []
        self.unsafe: list[Requirement] = []
        """Implied only if nobody lacks a value, and every group is judged."""

    def not_implied(self, spec: Spec, other: Spec) -> tuple[list[Difference], bool]:
        """The requirements of `spec` that `other` does not imply, and whether any was left undecided."""
        stated, others = self._on_ground(spec), self._on_ground(other)
        premises = [each for each in others if not why_data_only(each) and self._is_on_ground(each.subject)]
        undecided_before, differences = len(self.undecided), coverage_given_up(spec, other)
        for each in stated:
            if is_restated(each, others) or follows_on_graph(each, others, other.graph):
                continue
            if why_data_only(each) or not self._is_on_ground(each.subject):
                differences.append(Difference(requirement=Statement.of(each)))
                continue
            try:
                self._questions.refuse_too_many_figures([*premises, each])
                differences += self._unless_implied(other, premises, each)
            except (OutOfTimeError, UnsettledError):
                self.undecided.append(each)
        return differences, len(self.undecided) > undecided_before

    def _is_on_ground(self, subject: Subject) -> bool:
        ground = self._questions.spec
        roles = (subject.outcome, ground.outcomes), (subject.score, ground.scores), (subject.decision, ground.decisions)
        return all(own is None or own in declared for own, declared in roles)

    def _on_ground(self, spec: Spec) -> list[Requirement]:
        return [replace(each, subject=self._subjects[each.subject]) for each in spec.requirements]

    def _unless_implied(self, spec: Spec, premises: list[Requirement], conclusion: Requirement) -> list[Difference]:
        may_leave_out = spec.coverage_limit < 1 or spec.min_group is not None
        try:
            if follows(self._questions, spec, premises, conclusion):
                return []
        except UnsettledError:
            if witness := counterexample(self._questions, premises, conclusion):
                return [self._difference(witness, premises, conclusion)]
            raise
        if not may_leave_out:
            witness = counterexample(self._questions, premises, conclusion)
            return [self._difference(witness, premises, conclusion)] if witness else []
        # Where people may be left out, it is no longer safe, whether or not complete data can break it.
        with suppress(UnsettledError):
            if witness := counterexample(self._questions, premises, conclusion, work=PATIENCE / 3):
                return [self._difference(witness, premises, conclusion)]
        self.unsafe.append(conclusion)
        return []

    def _difference(self, witness: Witness, premises: list[Requirement], broken: Requirement) -> Difference:
        """A plausible predictor is more telling than an extreme one, if one is quick to find."""
        tiers: tuple[Tier, ...] = ("plausible", "useful")
        for tier in tiers:
            with suppress(OutOfTimeError, UnsettledError):
                if better := counterexample(self._questions, premises, broken, tier, work=60, first_aim="centre"):
                    witness = better
                    break
        replay(witness, self._questions, premises, "any")
        # It breaks the requirement for one of its groupings, and may say nothing of the others.
        held = set(witness.dimensions)
        shown = replace(broken, across=tuple(grouping for grouping in broken.across if held.issuperset(grouping)))
        if (
            not witness.is_rounded
            and overall([each.verdict for each in judge(shown, witness.table(shown.subject))]) != "fail"
        ):
            raise WitnessError(f"the predictor does not break `{broken.text}`")
        figures = witness_figures(witness, self._questions, [shown, *premises])
        return Difference(requirement=Statement.of(broken), predictor=figures)


def common_ground(old: Spec, new: Spec) -> tuple[Spec, dict[Subject, Subject]]:
    """Every group of either, with no beliefs and no conditions. A change to those is reported by itself.

    With it, what each subject of either spec becomes there.
    """
    names = dict.fromkeys([*new.named_values, *old.named_values])
    values = {
        name: tuple(dict.fromkeys((*new.named_values.get(name, ()), *old.named_values.get(name, ())))) for name in names
    }
    attributes = (
        _attribute(name, values[name], old, new) for name in names if new.attribute(name) or old.attribute(name)
    )
    if all(len(spec.subjects) == 1 and not spec.ranks for spec in (old, new)):
        subjects = dict.fromkeys((*old.subjects, *new.subjects), _common_subject(old.subjects[0], new.subjects[0]))
        only = subjects[new.subjects[0]]
        outcomes, scores, decisions = ([each] if each else [] for each in (only.outcome, only.score, only.decision))
    else:
        outcomes, scores, decisions = (_by_name(old, new, role) for role in ("truths", "scores", "decisions"))
        subjects = {each: _among(each, outcomes, scores, decisions) for each in (*new.subjects, *old.subjects)}
    ground = Spec.model_construct(
        path=new.path,
        sources={},
        attributes=tuple(attributes),
        outcomes=tuple(outcomes),
        scores=tuple(scores),
        decisions=tuple(decisions),
        subjects=tuple(dict.fromkeys(subjects.values())),
        named_values=values,
    )
    return ground, subjects


def _by_name(old: Spec, new: Spec, role: str) -> list[Any]:
    """With several decisions, the conditions are kept, since they say how one stage follows from another."""
    own, taken = getattr(new, role), {each.name for each in (*new.results, *new.constructs)}
    return [*own, *(each for each in getattr(old, role) if each.name not in taken)]


def _among(subject: Subject, outcomes: list[Any], scores: list[Any], decisions: list[Any]) -> Subject:
    """A name that has moved to another role leaves its subject as it was, and so unlike any other."""

    def found(own: Any, declared: Sequence[Any]) -> Any:
        return next((each for each in declared if own and each.name == own.name), own)

    outcome, score = found(subject.outcome, outcomes), found(subject.score, scores)
    return replace(subject, outcome=outcome, score=score, decision=found(subject.decision, decisions))


def _common_subject(old: Subject, new: Subject) -> Subject:
    """A threshold that has not changed still ties its decision to the score."""
    score, decision = new.score or old.score, _free(new.decision or old.decision, "`decision")
    if (
        score
        and new.decision
        and (old.decision, old.score) == (new.decision, new.score)
        and score.settles(new.decision)
    ):
        decision = new.decision
    elif score:
        score = replace(score, thresholds=())
    return Subject(_free(new.outcome or old.outcome, "`outcome"), None, score, decision)


def _attribute(name: str, values: tuple[str, ...], old: Spec, new: Spec) -> Attribute:
    declared = [attribute for attribute in (new.attribute(name), old.attribute(name)) if attribute]
    column = f"`{name}"
    groups = (Group(text, (OneOf(column, (value_of(text),)),)) for text in values)
    return Attribute(
        declared[0].span,
        name,
        column,
        tuple(groups) if all(attribute.groups for attribute in declared) else (),
        next((attribute.reference for attribute in declared if attribute.reference), None),
    )


def _free(indicator: Indicator | None, column: str) -> Indicator | None:
    """Under a name of its own, since the other spec may use its name for something else."""
    return replace(indicator, name=column, own=Truth(column)) if indicator else None

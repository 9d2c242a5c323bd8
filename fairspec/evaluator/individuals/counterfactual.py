"""Counterfactual fairness on data (Kusner, Loftus, Russell and Silva, 2017).

It scores everyone again in each other group, and compares the change with the limit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fairspec.data.people import People
from fairspec.diagnostics.wording import code_listing, counted, percent
from fairspec.evaluator.individuals.columns import holds_in
from fairspec.evaluator.individuals.equations import NotIdentifiedError
from fairspec.evaluator.individuals.mechanisms import CounterfactualRows, Mechanisms, without_rounding
from fairspec.evaluator.individuals.model import BATCH_ROWS, Model, model_parents, score_equation
from fairspec.evaluator.individuals.result import AuditResult, effective_size
from fairspec.evaluator.report import Part
from fairspec.model.claims import Counterfactual
from fairspec.model.conditions import ColumnPair, tests_in
from fairspec.model.spec import Graph, Grouping, Spec
from fairspec.model.values import fold
from fairspec.model.variables import Indicator, Subject
from fairspec.table.judge import Verdict
from fairspec.table.ranks import Floats

_LARGEST_MISFIT = 0.05
"""Scores are often saved rounded. Beyond this share of their spread, an equation is not the model behind them."""


def audit_counterfactuals(
    spec: Spec, subject: Subject, claim: Counterfactual, across: Sequence[Grouping], people: People, model: Model | None
) -> AuditResult:
    """The worst result among the groupings, with the breakdown of them all."""
    results = []
    for grouping in across:
        try:
            results.append(_audit(spec, claim, grouping, people, _audited_model(spec, subject, model)))
        except NotIdentifiedError as error:
            results.append(AuditResult("inconclusive", str(error)))
    worst = min(results, key=lambda each: (("fail", "inconclusive", "pass").index(each.verdict), -(each.value or 0)))
    doubts = [each.summary for each in results if each.verdict == "inconclusive"]
    return worst._replace(
        summary="; ".join(dict.fromkeys([worst.summary, *doubts])),
        is_fitted=any(each.is_fitted for each in results),
        parts=tuple(sorted((part for each in results for part in each.parts), key=lambda part: -abs(part.value))),
        assumptions=tuple(dict.fromkeys(note for each in results for note in each.assumptions)),
    )


def _audit(
    spec: Spec, claim: Counterfactual, grouping: Grouping, people: People, audited: _AuditedModel
) -> AuditResult:
    assert spec.graph is not None
    outputs = [node for column in audited.columns if (node := spec.graph.node(column))]
    if absent := [name for name in audited.columns if name in people.absent or name not in people.columns]:
        raise NotIdentifiedError(f"the data has no column {code_listing(absent, 'or')}")
    mechanisms = Mechanisms(spec, people, grouping, outputs, claim.allowing)
    if moving := [node for node in audited.latents if node in mechanisms.reached]:
        raise NotIdentifiedError(
            f"the model's input {code_listing(moving)} changes with the group, but is latent; "
            "draw the model's edges from the columns that it really reads"
        )
    score = audited.model.subject.score
    score_name = score.name if score else ""
    if score_name in outputs and (misfit := mechanisms.misfit(score_name, people.weight)) > _LARGEST_MISFIT:
        raise NotIdentifiedError(
            f"the equation of `{score_name}` does not reproduce the data's scores: "
            f"it is off by {percent(misfit)} of their standard deviation"
        )
    counterfactuals = CounterfactualRows(mechanisms, people, audited.columns)
    changes = _Changes(spec, people, counterfactuals, audited.model)
    notes = [*mechanisms.notes, *counterfactuals.notes, *audited.notes]
    if claim.allowing:
        notes.append(f"held as in the data: {code_listing(claim.allowing)}")
    if audited.latents:
        notes.append(f"the model is taken to use only observed inputs, and not {code_listing(audited.latents)}")
    result = changes.judge(" * ".join(grouping), claim.within or Fraction(0))
    return result._replace(
        parts=tuple(changes.parts()), assumptions=(*notes, *result.assumptions), is_fitted=mechanisms.is_fitted
    )


def _large_enough(spec: Spec, codes: np.ndarray, weight: Floats) -> np.ndarray:
    """For each group, whether it meets `min_group`. In a survey, a count is one of rows."""
    least, is_grouped = spec.min_group, codes >= 0
    sizes = np.bincount(codes[is_grouped], weight[is_grouped])
    if least is None:
        return sizes > 0
    if least.is_share:
        return (sizes > 0) & (sizes >= float(least.size * Fraction(weight.sum())))
    counts = np.bincount(codes[is_grouped]) if spec.weight and spec.weight.sampling else sizes
    return (sizes > 0) & (counts >= float(least.size))


class _Changes:
    """What each change of group does to the decision or, without one, to the score."""

    def __init__(self, spec: Spec, people: People, counterfactuals: CounterfactualRows, model: Model) -> None:
        self._spec, self._subject, self._weight, self._counterfactuals = (
            spec,
            model.subject,
            people.weight,
            counterfactuals,
        )
        count, grouped = len(counterfactuals.groups), np.flatnonzero(counterfactuals.codes >= 0)
        self._is_judged = _large_enough(spec, counterfactuals.codes, people.weight)
        if self._is_judged.sum() < 2:
            raise NotIdentifiedError("fewer than two groups are large enough to judge")
        self._largest, self._is_open = np.zeros(len(people.weight)), np.zeros(len(people.weight), dtype=bool)
        self._people, self._ups, self._downs = np.zeros((3, count, count))
        for start in range(0, len(grouped), BATCH_ROWS):
            self._add(grouped[start : start + BATCH_ROWS], model)

    def _add(self, rows: np.ndarray, model: Model) -> None:
        # A row that lacks a value on the way to the model has no counterfactual, and the model may refuse it.
        is_whole = self._counterfactuals.is_whole(self._counterfactuals.mechanisms.actual.among(rows), len(rows))
        self._is_open[rows[~is_whole]] = True
        rows = rows[is_whole]
        actual = self._counterfactuals.actual(rows)
        scores = model.scores(actual)
        before = model.decisions(scores, actual) if self._subject.decision else scores
        for group, places, frame, is_determined in self._counterfactuals.moved(rows):
            if not is_determined.all():
                self._is_open[rows[places[~is_determined]]] |= self._is_judged[group]
                places, frame = places[is_determined], frame[is_determined].reset_index(drop=True)
            after = without_rounding(scores[places], model.scores(frame))
            if self._subject.decision:
                after = model.decisions(after, frame)
            change = after - before[places]
            at = rows[places]
            origins, weight = self._counterfactuals.codes[at], self._weight[at]
            for sums, amounts in ((self._people, 1), (self._ups, change.clip(0)), (self._downs, (-change).clip(0))):
                sums[:, group] += np.bincount(origins, weight * amounts, len(sums))
            if self._is_judged[group]:
                self._largest[at] = np.maximum(self._largest[at], np.abs(change))

    def judge(self, attribute: str, within: Fraction) -> AuditResult:
        """Rows whose counterfactual is open count both as changing by nothing, and by the most that they could."""
        codes = self._counterfactuals.codes
        weight = np.where((codes >= 0) & self._is_judged[codes], self._weight, 0)
        is_open = self._is_open & (weight > 0)
        known, open_share = np.where(is_open, 0, weight), weight[is_open].sum() / weight.sum()
        if not known.any():
            raise NotIdentifiedError("no row has all the values that its counterfactual needs")
        value, least = (float(np.average(self._largest, weights=each)) for each in (known, weight))
        most = value * (1 - open_share) + open_share * _widest_change(self._subject) if open_share else value
        limit = _rounded(float(within))
        verdict: Verdict = "inconclusive"
        if _rounded(least) > limit:
            verdict = "fail"
        elif _rounded(most) <= limit:
            verdict = "pass"
        error, notes, size = None, [], effective_size(self._spec, known)
        if self._subject.decision:
            summary = f"{percent(value)} of decisions would flip with another `{attribute}`"
        else:
            summary = f"the score would change by {value:.4g} on average with another `{attribute}`"
            error = float(np.sqrt(np.average((self._largest - value) ** 2, weights=known) / size))
        if is_open.any():
            lacking = f"a counterfactual is not determined for {counted(int(is_open.sum()), 'row')}"
            notes.append(f"{lacking}, left out of the figure; the verdict allows for any change in them")
            if verdict == "inconclusive":
                summary += f", but {lacking} with a missing or undefined value, which could turn the verdict"
        if self._is_judged.sum() > 2:
            notes.append(f"each row counts by the `{attribute}` that changes its result most")
        return AuditResult(verdict, summary, _rounded(value), limit, error, assumptions=tuple(notes), size=size)

    def parts(self) -> Iterator[Part]:
        """The largest changes come first."""
        groups, decision = self._counterfactuals.groups, self._subject.decision
        pairs = np.argwhere(self._people > 0)
        shares = np.array([sums[*pairs.T] for sums in (self._ups, self._downs)]) / self._people[*pairs.T]
        for place in np.argsort(-shares.sum(axis=0), kind="stable"):
            (origin, target), (up, down) = pairs[place], shares[:, place]
            change = " as ".join(" * ".join(groups[each].values()) for each in (origin, target))
            if decision:
                words = f"{percent(up + down)} flip ({percent(up)} to `{decision.name}`, {percent(down)} from it)"
            else:
                words = f"the score changes by {up + down:.4g} ({up:.4g} upwards, {down:.4g} downwards)"
            unjudged = "" if self._is_judged[origin] and self._is_judged[target] else ", not judged"
            yield Part(words=f"{change}: {words}{unjudged}", value=up + down, group=groups[origin], to=groups[target])


def _widest_change(subject: Subject) -> float:
    if subject.decision:
        return 1
    if subject.score and subject.score.extent:
        low, high = subject.score.extent
        return float(high - low)
    return np.inf


def _rounded(number: float) -> float:
    """Sums of floats are not exact, and a figure that is at the limit must pass."""
    return float(f"{number:.12g}")


class _AuditedModel(NamedTuple):
    """`columns` are those that the model and the decision read. `latents` are inputs that no model can be given."""

    model: Model
    columns: list[str]
    latents: list[str]
    notes: list[str]


def _audited_model(spec: Spec, subject: Subject, model: Model | None) -> _AuditedModel:
    """The user's model, or else the one that the spec itself defines."""
    graph, score, decision = spec.graph, subject.score, subject.decision
    assert graph is not None
    tests = list(tests_in(decision.condition)) if decision else []
    read = [test.column for test in tests] + [test.other for test in tests if isinstance(test, ColumnPair)]
    others = [name for name in read if not score or fold(name) != fold(score.column)]
    is_threshold = len(others) < len(read)
    scored = graph.node(score.name) if score else None
    if decision and scored and (not is_threshold or _causes(graph, decision) - set(map(graph.node, read))):
        raise NotIdentifiedError(
            f"the spec does not say how `{decision.name}` follows from `{scored}`; "
            "write the decision as a condition on the score and its other causes"
        )
    latents, notes = [], []
    if model is None:
        model = _own_model(graph, subject, read)
    else:
        latents = [node for node in model_parents(graph, subject) if node in graph.latents]
        if decision and not is_threshold:
            notes.append(f"`{decision.name}` is taken to hold where the model gives more than 0.5")
    columns = [*model.inputs, *others] if is_threshold else model.inputs
    return _AuditedModel(model, list(dict.fromkeys(columns)), latents, notes)


def _own_model(graph: Graph, subject: Subject, read: Sequence[str]) -> Model:
    score, decision = subject.score, subject.decision
    if score and not score.levels and score_equation(graph, subject):
        return Model(subject, lambda frame: frame[score.column], [score.column])
    if decision:
        causes = _causes(graph, decision)
        if causes == set(map(graph.node, read)) and not (score and graph.node(score.name) in causes):
            inputs = list(dict.fromkeys(read))
            return Model(subject, lambda frame: holds_in(decision.condition, frame.__getitem__) == 1, inputs)
    raise NotIdentifiedError("it needs the model: pass one with `--model` or `model=`, or give the score an equation")


def _causes(graph: Graph, decision: Indicator) -> set[str]:
    return {edge.cause for edge in graph.edges if edge.effect == graph.node(decision.name)}

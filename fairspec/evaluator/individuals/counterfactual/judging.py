"""Scores everyone again in each other group, and compares the change with the limit."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from fairspec.diagnostics.wording import code_listing, counted, percent
from fairspec.evaluator.individuals.columns import effective_size
from fairspec.evaluator.individuals.counterfactual.mechanisms import Mechanisms, without_rounding
from fairspec.evaluator.individuals.counterfactual.moves import Moves
from fairspec.evaluator.individuals.counterfactual.nodes import NotIdentifiedError
from fairspec.evaluator.individuals.counterfactual.subject import Subject, subject_of
from fairspec.evaluator.individuals.finding import AuditFinding
from fairspec.evaluator.individuals.model import BATCH_ROWS, Model
from fairspec.evaluator.report import Part
from fairspec.model.claims import Counterfactual
from fairspec.model.spec import Grouping, Requirement, Spec
from fairspec.table.judge import Verdict

if TYPE_CHECKING:
    from fairspec.data.people import People

_LARGEST_MISFIT = 0.05
"""Scores are often saved rounded. Beyond this share of their spread, an equation is not the model behind them."""


def audit(spec: Spec, requirement: Requirement, people: People, model: Model | None) -> AuditFinding:
    """The worst finding among the requirement's attributes, with the breakdown of them all."""
    (claim,) = requirement.claims
    assert isinstance(claim, Counterfactual)
    findings = []
    for grouping in requirement.across:
        try:
            findings.append(_audit(spec, claim, grouping, people, subject_of(spec, model)))
        except NotIdentifiedError as error:
            findings.append(AuditFinding("inconclusive", str(error)))
    worst = min(findings, key=lambda each: (("fail", "inconclusive", "pass").index(each.verdict), -(each.value or 0)))
    doubts = [each.summary for each in findings if each.verdict == "inconclusive"]
    return worst._replace(
        summary="; ".join(dict.fromkeys([worst.summary, *doubts])),
        is_fitted=any(each.is_fitted for each in findings),
        parts=tuple(sorted((part for each in findings for part in each.parts), key=lambda part: -abs(part.value))),
        assumptions=tuple(dict.fromkeys(note for each in findings for note in each.assumptions)),
    )


def _audit(spec: Spec, claim: Counterfactual, grouping: Grouping, people: People, subject: Subject) -> AuditFinding:
    assert spec.graph is not None
    outputs = [node for column in subject.columns if (node := spec.graph.node(column))]
    if absent := [name for name in subject.columns if name in people.absent or name not in people.columns]:
        raise NotIdentifiedError(f"the data has no column {code_listing(absent, 'or')}")
    mechanisms = Mechanisms(spec, people, grouping, outputs, claim.allowing)
    if moving := [node for node in subject.latents if node in mechanisms.reached]:
        raise NotIdentifiedError(
            f"the model's input {code_listing(moving)} changes with the group, but is latent; "
            "draw the model's edges from the columns that it really reads"
        )
    score = spec.score.name if spec.score else ""
    if score in outputs and (misfit := mechanisms.misfit(score, people.weight)) > _LARGEST_MISFIT:
        raise NotIdentifiedError(
            f"the equation of `{score}` does not reproduce the data's scores: "
            f"it is off by {percent(misfit)} of their standard deviation"
        )
    moves = Moves(mechanisms, people, subject.columns)
    changes = _Changes(spec, people, moves, subject.model)
    notes = [*mechanisms.notes, *moves.notes, *subject.notes]
    if claim.allowing:
        notes.append(f"held as in the data: {code_listing(claim.allowing)}")
    if subject.latents:
        notes.append(f"the model is taken to use only observed inputs, and not {code_listing(subject.latents)}")
    finding = changes.finding(" * ".join(grouping), claim.within or Fraction(0))
    return finding._replace(
        parts=tuple(changes.parts()), assumptions=(*notes, *finding.assumptions), is_fitted=mechanisms.is_fitted
    )


class _Changes:
    """What each move does to the decision or, without one, to the score."""

    def __init__(self, spec: Spec, people: People, moves: Moves, model: Model) -> None:
        self._spec, self._weight, self._moves = spec, people.weight, moves
        count, grouped = len(moves.groups), np.flatnonzero(moves.codes >= 0)
        sizes = np.bincount(moves.codes[grouped], people.weight[grouped], count)
        least = spec.min_group
        floor = float(least.size * (Fraction(people.weight.sum()) if least.is_share else 1)) if least else 0
        is_survey = spec.weight and spec.weight.sampling and least and not least.is_share
        self._is_judged = (sizes > 0) & ((np.bincount(moves.codes[grouped]) if is_survey else sizes) >= floor)
        if self._is_judged.sum() < 2:
            raise NotIdentifiedError("fewer than two groups are large enough to judge")
        self._largest, self._is_open = np.zeros(len(people.weight)), np.zeros(len(people.weight), dtype=bool)
        self._people, self._ups, self._downs = np.zeros((3, count, count))
        for start in range(0, len(grouped), BATCH_ROWS):
            self._add(grouped[start : start + BATCH_ROWS], model)

    def _add(self, rows: np.ndarray, model: Model) -> None:
        # A row that lacks a value on the way to the model has no counterfactual, and the model may refuse it.
        is_whole = self._moves.is_whole(self._moves.mechanisms.actual.among(rows), len(rows))
        self._is_open[rows[~is_whole]] = True
        rows = rows[is_whole]
        actual = self._moves.actual(rows)
        scores = model.scores(actual)
        before = model.decisions(scores, actual) if self._spec.decision else scores
        for group, places, frame, is_determined in self._moves.moved(rows):
            if not is_determined.all():
                self._is_open[rows[places[~is_determined]]] |= self._is_judged[group]
                places, frame = places[is_determined], frame[is_determined].reset_index(drop=True)
            after = without_rounding(scores[places], model.scores(frame))
            change = (model.decisions(after, frame) if self._spec.decision else after) - before[places]
            at = rows[places]
            origins, weight = self._moves.codes[at], self._weight[at]
            for sums, amounts in ((self._people, 1), (self._ups, change.clip(0)), (self._downs, (-change).clip(0))):
                sums[:, group] += np.bincount(origins, weight * amounts, len(sums))
            if self._is_judged[group]:
                self._largest[at] = np.maximum(self._largest[at], np.abs(change))

    def finding(self, attribute: str, within: Fraction) -> AuditFinding:
        """Rows whose counterfactual is open count both as changing by nothing, and by the most that they could."""
        spec, codes = self._spec, self._moves.codes
        weight = np.where((codes >= 0) & self._is_judged[codes], self._weight, 0)
        is_open = self._is_open & (weight > 0)
        known, open_share = np.where(is_open, 0, weight), weight[is_open].sum() / weight.sum()
        if not known.any():
            raise NotIdentifiedError("no row has all the values that its counterfactual needs")
        value, least = (float(np.average(self._largest, weights=each)) for each in (known, weight))
        extent = (0, 1) if spec.decision else spec.score.extent if spec.score else None
        widest = float(extent[1] - extent[0]) if extent else np.inf
        most = value * (1 - open_share) + open_share * widest if open_share else value
        limit = _rounded(float(within))
        verdict: Verdict = "fail" if _rounded(least) > limit else "pass" if _rounded(most) <= limit else "inconclusive"
        error, notes, size = None, [], effective_size(spec, known)
        if spec.decision:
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
        return AuditFinding(verdict, summary, _rounded(value), limit, error, assumptions=tuple(notes), size=size)

    def parts(self) -> Iterator[Part]:
        """The largest changes come first."""
        groups, decision = self._moves.groups, self._spec.decision
        pairs = np.argwhere(self._people > 0)
        shares = np.array([sums[*pairs.T] for sums in (self._ups, self._downs)]) / self._people[*pairs.T]
        for place in np.argsort(-shares.sum(axis=0), kind="stable"):
            (origin, target), (up, down) = pairs[place], shares[:, place]
            move = " as ".join(" * ".join(groups[each].values()) for each in (origin, target))
            if decision:
                words = f"{percent(up + down)} flip ({percent(up)} to `{decision.name}`, {percent(down)} from it)"
            else:
                words = f"the score changes by {up + down:.4g} ({up:.4g} upwards, {down:.4g} downwards)"
            unjudged = "" if self._is_judged[origin] and self._is_judged[target] else ", not judged"
            yield Part(words=f"{move}: {words}{unjudged}", value=up + down, group=groups[origin], to=groups[target])


def _rounded(number: float) -> float:
    """Sums of floats are not exact, and a figure that is at the limit must pass."""
    return float(f"{number:.12g}")

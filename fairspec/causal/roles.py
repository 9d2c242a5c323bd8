"""The outcome, score and decision of a spec. The causal criteria and the audits read them only through here."""

from __future__ import annotations

from typing import NamedTuple

from fairspec.model.conditions import columns_in
from fairspec.model.spec import ContinuousOutcome, Graph, Label, Score, Spec


class Task(NamedTuple):
    """What one requirement is about."""

    outcome: Label | None = None
    score: Score | None = None
    decision: Label | None = None

    @classmethod
    def of(cls, spec: Spec) -> Task:
        return cls(spec.outcome, spec.score, spec.decision)


def model_nodes(task: Task, graph: Graph) -> list[str]:
    """The nodes of the score and then of the decision, as far as the graph has them."""
    nodes = [graph.node(each.name) for each in (task.score, task.decision) if each]
    return [node for node in nodes if node]


def decision_columns(task: Task) -> list[str]:
    return columns_in(task.decision.condition) if task.decision else []


def outcomes_of(spec: Spec) -> list[Label | ContinuousOutcome]:
    return [each for each in (spec.outcome, spec.continuous_outcome) if each]


def results_of(spec: Spec) -> list[Label | ContinuousOutcome | Score]:
    """Every outcome, score and decision, in that order."""
    return [*outcomes_of(spec), *(each for each in (spec.score, spec.decision) if each)]


def labels_of(spec: Spec) -> list[Label]:
    """The outcomes and decisions that are conditions on columns."""
    return [each for each in results_of(spec) if isinstance(each, Label)]

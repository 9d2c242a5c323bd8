"""What is audited: the user's model, or else the one that the spec itself defines."""

from collections.abc import Sequence
from typing import NamedTuple

from fairspec.evaluator.individuals.columns import holds_in
from fairspec.evaluator.individuals.counterfactual.nodes import NotIdentifiedError
from fairspec.evaluator.individuals.model import Model
from fairspec.model.conditions import ColumnPair, tests_in
from fairspec.model.spec import Spec
from fairspec.model.values import fold


class Subject(NamedTuple):
    """`columns` are those that the model and the decision read. `latents` are inputs that no model can be given."""

    model: Model
    columns: list[str]
    latents: list[str]
    notes: list[str]


def subject_of(spec: Spec, model: Model | None) -> Subject:
    graph, score, decision = spec.graph, spec.score, spec.decision
    assert graph is not None
    scored = graph.node(score.name) if score else None
    tests = list(tests_in(decision.condition)) if decision else []
    read = [test.column for test in tests] + [test.other for test in tests if isinstance(test, ColumnPair)]
    others = [name for name in read if not score or fold(name) != fold(score.column)]
    is_threshold, notes = len(others) < len(read), []
    if decision and scored:
        causes = {edge.cause for edge in graph.edges if edge.effect == graph.node(decision.name)}
        if not is_threshold or causes - set(map(graph.node, read)):
            raise NotIdentifiedError(
                f"the spec does not say how `{decision.name}` follows from `{scored}`; "
                "write the decision as a condition on the score and its other causes"
            )
    targets = {scored or graph.node(decision.name if decision else "")}
    latents = [edge.cause for edge in graph.edges if edge.effect in targets and edge.cause in graph.latents]
    if model is None:
        model, latents = _own_model(spec, read), []
    elif decision and not is_threshold:
        notes.append(f"`{decision.name}` is taken to hold where the model gives more than 0.5")
    return Subject(model, list(dict.fromkeys([*model.inputs, *(others if is_threshold else ())])), latents, notes)


def _own_model(spec: Spec, read: Sequence[str]) -> Model:
    graph, score, decision = spec.graph, spec.score, spec.decision
    assert graph is not None
    if score and not score.levels and any(each.node == graph.node(score.name) for each in graph.equations):
        return Model(spec, lambda frame: frame[score.column], inputs=[score.column])
    if decision:
        causes = {edge.cause for edge in graph.edges if edge.effect == graph.node(decision.name)}
        if causes == set(map(graph.node, read)) and not (score and graph.node(score.name) in causes):
            inputs = list(dict.fromkeys(read))
            return Model(spec, lambda frame: holds_in(decision.condition, frame.__getitem__) == 1, inputs=inputs)
    raise NotIdentifiedError("it needs the model: pass one with `--model` or `model=`, or give the score an equation")

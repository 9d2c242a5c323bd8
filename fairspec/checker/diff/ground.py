"""One vocabulary in which the requirements of both specs can be put to the solver."""

from dataclasses import replace

from fairspec.model.conditions import Group, OneOf, Truth, tests_in
from fairspec.model.spec import Attribute, Label, Spec
from fairspec.model.values import fold, value_of


def common_ground(old: Spec, new: Spec) -> Spec:
    """Every group of either, with no beliefs and no conditions. A change to those is reported by itself."""
    names = dict.fromkeys([*new.named_values, *old.named_values])
    values = {
        name: tuple(dict.fromkeys((*new.named_values.get(name, ()), *old.named_values.get(name, ())))) for name in names
    }
    attributes = (
        _attribute(name, values[name], old, new) for name in names if new.attribute(name) or old.attribute(name)
    )
    score = new.score or old.score
    decision = _free(new.decision or old.decision, "`decision")
    if score and new.decision and (old.decision, old.score) == (new.decision, new.score):
        is_threshold = all(fold(test.column) == fold(score.column) for test in tests_in(new.decision.condition))
        decision = new.decision if is_threshold else decision
    outcome = _free(new.outcome or old.outcome, "`outcome")
    return Spec.model_construct(
        path=new.path,
        sources={},
        attributes=tuple(attributes),
        outcome=outcome,
        score=score,
        decision=decision,
        named_values=values,
    )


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


def _free(label: Label | None, column: str) -> Label | None:
    return replace(label, condition=Truth(column)) if label else None

"""One vocabulary in which the requirements of both specs can be put to the solver."""

from dataclasses import replace

from fairspec.model.conditions import Group, OneOf, Truth
from fairspec.model.spec import Spec
from fairspec.model.values import value_of
from fairspec.model.variables import Attribute, Indicator, Subject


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
    subject = _common_subject(old.subjects[0], new.subjects[0])
    ground = Spec.model_construct(
        path=new.path,
        sources={},
        attributes=tuple(attributes),
        outcomes=tuple(filter(None, [subject.outcome])),
        scores=tuple(filter(None, [subject.score])),
        decisions=tuple(filter(None, [subject.decision])),
        subjects=(subject,),
        named_values=values,
    )
    return ground, dict.fromkeys((*old.subjects, *new.subjects), subject)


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
    return replace(indicator, name=column, condition=Truth(column)) if indicator else None

"""The statements that stand by themselves: weights, missing values, thresholds, worldviews and waivers."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, cast

from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.rules import RULES, WAIVABLE, WAIVABLE_ERRORS
from fairspec.diagnostics.wording import code_listing
from fairspec.language.declarations import Dimensions
from fairspec.language.reading import Errors, error, name_of, number_of, refuse_blank, share_of, unknown, value_in
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import (
    Confidence,
    MinCoverage,
    MinGroup,
    MissingValues,
    Spec,
    UnknownOutcomes,
    Waiver,
    Weight,
    Worldview,
)
from fairspec.model.values import Value, backticked, fold

_MEASUREMENTS = ("wysiwyg", "structural_bias")


def read_weight(statement: Node) -> Weight:
    return Weight(statement.span, name_of(statement.names[0]), statement.has("sampling"))


def read_missing(statement: Node, declared: Spec) -> MissingValues:
    column = None
    if place := statement.node("in_column"):
        column = name_of(place.last)
        column = next(
            (
                each.column
                for each in (*declared.held_in_columns, *declared.strata, *declared.ranks)
                if fold(each.name) == fold(column or "")
            ),
            column,
        )
    if statement.has("not"):
        refuse_blank(statement.nodes("value"), "give those rows a group, as in `Unknown = missing`")
    return MissingValues(
        statement.span, tuple(map(value_in, statement.nodes("value"))), column, not statement.has("not")
    )


def refuse_both_readings(statements: Sequence[MissingValues], errors: Errors) -> None:
    first: dict[tuple[Value, str], MissingValues] = {}
    for statement in statements:
        for value in statement.values:
            other = first.setdefault((value, fold(statement.column or "")), statement)
            if other.are_missing != statement.are_missing:
                message = f"`{value.text}` is said to be both missing and not missing"
                also = [Label(other.span, "the other reading")]
                advice = "remove one, or say with `in COLUMN` where each holds"
                errors.add(error("misuse", message, statement.span, also=also, help=advice))


def read_unknown(statement: Node, declared: Spec, errors: Errors) -> UnknownOutcomes:
    name, outcomes = statement.names[0], [each.variable for each in (*declared.outcomes, *declared.continuous_outcomes)]
    if not outcomes:
        failure = error("undeclared", "`unknown` needs an outcome", statement.span, help=f"add `outcome {name.text}`")
        raise errors.unless_explained("outcome", failure)
    ends = [share_of(each, "a share") for each in statement.nodes("number")]
    if ends and ends[0] > ends[-1]:
        raise error("out-of-range", "a range runs from its lower end to its higher", statement.span)
    for outcome in (each for each in outcomes if fold(each) == fold(name_of(name))):
        if ends and outcome not in (each.name for each in declared.outcomes):
            raise error("misuse", f"a share needs a yes-or-no outcome, and `{outcome}` is not one", statement.span)
        return UnknownOutcomes(statement.span, outcome, (ends[0], ends[-1]) if ends else None)
    raise unknown("outcome", name_of(name), name.span, map(backticked, dict.fromkeys(outcomes)))


def read_min_coverage(statement: Node) -> MinCoverage:
    return MinCoverage(statement.span, share_of(statement.nodes()[0], "a share"))


def read_min_group(statement: Node) -> MinGroup:
    number = statement.nodes()[0]
    size = share_of(number, "a share") if number.has("%") else number_of(number)
    if not number.has("%") and (size < 0 or size.denominator != 1):
        advice = "write a number of people, such as `30`, or a percentage, such as `2%`"
        raise error("out-of-range", f"`{number.text}` is not a size of group", number.span, help=advice)
    return MinGroup(statement.span, size, number.has("%"))


def read_confidence(statement: Node) -> Confidence:
    number = statement.nodes()[0]
    level = share_of(number, "a confidence level")
    if not 50 <= level * 100 <= 99.999:
        message = "a confidence level lies between 50% and 99.999%"
        raise error("out-of-range", message, number.span, help="the usual level is `95%`")
    return Confidence(statement.span, level)


def read_worldview(statement: Node, dimensions: Dimensions) -> Worldview:
    measurement, *addition = statement.names
    if measurement.text == "wae":
        advice = "write `structural_bias + wae`, or `wysiwyg + wae`"
        raise error("misuse", "`wae` is added to a view of measurement", measurement.span, help=advice)
    if measurement.text not in _MEASUREMENTS:
        raise unknown("worldview", measurement.text, measurement.span, _MEASUREMENTS)
    if addition and addition[0].text != "wae":
        raise unknown("addition to a worldview", addition[0].text, addition[0].span, ["wae"])
    across = statement.node("across")
    for grouping in across.nodes() if across else ():
        if len(grouping.names) > 1:
            advice = "separate the attributes with `,`"
            raise error(
                "misuse", "a worldview is about attributes, not their intersections", grouping.span, help=advice
            )
    attributes = tuple(name for grouping in dimensions.groupings(across) for name in grouping) if across else ()
    kind = cast(Literal["wysiwyg", "structural_bias"], measurement.text)
    return Worldview(statement.span, kind, bool(addition), attributes)


def read_waiver(statement: Node) -> Waiver:
    rule, because = statement.nodes()
    name = rule.text.replace(" ", "")
    if name in RULES and name not in WAIVABLE:
        advice = f"only a warning can be, or {code_listing(WAIVABLE_ERRORS, 'or')}"
        raise error("misuse", f"`{name}` cannot be waived", rule.span, help=advice)
    if name not in RULES:
        raise unknown("rule", name, rule.span, WAIVABLE)
    if not because.last.content.strip():
        raise error("misuse", "a waiver gives its reason", because.span)
    return Waiver(statement.first.span.to(rule.span), name, because.last.content)


def apply_waivers(spec: Spec, diagnostics: Iterable[Diagnostic], looked_for: Collection[str]) -> list[Diagnostic]:
    """A waived finding becomes a note under `waived`. A waiver is idle only if its rule was `looked_for` in vain."""
    waivers = {waiver.rule: waiver for waiver in spec.waivers}
    found = list(diagnostics)
    drawn = {diagnostic.rule for diagnostic in found}
    for waiver in spec.waivers:
        # An imported policy's waiver may be idle here and needed by another importer.
        if waiver.rule in looked_for and waiver.rule not in drawn and waiver.span.path == spec.path:
            found.append(
                diagnose("unused-allow", f"there is no `{waiver.rule}` to waive", waiver.span, help="remove this line")
            )
    return [_waived(each, waivers[each.rule]) if each.rule in waivers else each for each in found]


def _waived(diagnostic: Diagnostic, waiver: Waiver) -> Diagnostic:
    return diagnose("waived", f"{diagnostic.rule}: {diagnostic.message}", waiver.span, why=waiver.because)

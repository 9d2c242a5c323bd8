"""Reads the statements that stand by themselves: weights, missing values, thresholds, worldviews and waivers."""

from typing import Literal, cast

from fairspec.diagnostics.rules import RULES, WAIVABLE
from fairspec.language.dimensions import Dimensions
from fairspec.language.reading import error, name_of, number_of, share_of, unknown, value_in
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import Confidence, MinGroup, MissingValues, Spec, Waiver, Weight, Worldview
from fairspec.model.values import fold

_MEASUREMENTS = ("wysiwyg", "structural_bias")


def read_weight(statement: Node) -> Weight:
    return Weight(statement.span, name_of(statement.names[0]), statement.has("sampling"))


def read_missing(statement: Node, declared: Spec) -> MissingValues:
    column = None
    if place := statement.node("in_column"):
        bound = filter(None, (*declared.attributes, declared.score, declared.continuous_outcome))
        column = name_of(place.last)
        column = next((each.column for each in bound if fold(each.name) == fold(column or "")), column)
    return MissingValues(statement.span, tuple(map(value_in, statement.nodes("value"))), column)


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
        raise error("misuse", f"`{name}` cannot be waived", rule.span, help="only a warning, or `degenerate`, can be")
    if name not in RULES:
        raise unknown("rule", name, rule.span, WAIVABLE)
    if not because.last.content.strip():
        raise error("misuse", "a waiver gives its reason", because.span)
    return Waiver(statement.first.span.to(rule.span), name, because.last.content)

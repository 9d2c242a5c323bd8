"""Reads a construct, and the tables that say how far its outcome departs from it."""

from itertools import product

from fairspec.diagnostics import Label
from fairspec.diagnostics.wording import code_listing
from fairspec.language.declarations import Dimensions
from fairspec.language.reading import Errors, error, name_of, unknown
from fairspec.language.syntax.tree import Node
from fairspec.model.conditions import Truth
from fairspec.model.spec import BeliefTable, ErrorTable, Spec
from fairspec.model.values import backticked, fold, group_words, grouping_words
from fairspec.model.variables import Indicator

ERROR_TABLES = ("missed", "spurious")


def read_construct(statement: Node, declared: Spec, errors: Errors) -> Indicator:
    name, measure = map(name_of, statement.names)
    outcomes = [each for each in declared.outcomes if not each.class_of]
    for outcome in (each for each in outcomes if fold(each.name) == fold(measure)):
        return Indicator(statement.span, name, Truth(f"`{name}"), outcome.polarity, measure=outcome)
    known, hint = (backticked(each.name) for each in outcomes), f"add `outcome {statement.names[1].text}`"
    raise errors.unless_explained(
        "outcome", unknown("yes-or-no outcome", measure, statement.names[1].span, known, hint=hint)
    )


def as_errors(
    statement: Node, table: BeliefTable, declared: Spec, dimensions: Dimensions, errors: Errors
) -> ErrorTable:
    kind, on = statement.first.text, statement.node("on")
    named = [fold(name_of(each.first)) for each in on.nodes()] if on else None
    constructs = [each for each in declared.constructs if named is None or [fold(each.name)] == named]
    if not declared.constructs:
        advice = "add `construct NAME measured by OUTCOME`"
        raise errors.unless_explained(
            "construct", error("undeclared", f"`{kind}` needs a construct", table.span, help=advice)
        )
    if len(constructs) != 1:
        advice = f"say which before the `{{`, as in `on {backticked(declared.constructs[0].name)}`"
        raise error("undeclared", f"`{kind}` is about one construct", table.span, help=advice)
    if others := [name for name in table.dimensions if name not in dimensions.attributes]:
        raise error("misuse", f"`{kind}` is by protected attribute, and `{others[0]}` is not one", table.span)
    every = product(*([(name, value) for value in dimensions.named_values[name]] for name in sorted(table.dimensions)))
    listed = {entry.scope for entry in table.entries}
    if forgotten := next((scope for scope in every if scope not in listed), None):
        advice = "give every group a share; write 0 for none, or 0..100% where you cannot say"
        raise error("undeclared", f"this table leaves out `{group_words(forgotten)}`", table.span, help=advice)
    return ErrorTable(
        table.span, "missed" if kind == "missed" else "spurious", constructs[0], table.dimensions, table.entries
    )


def refuse_unfit_worldviews(spec: Spec, errors: Errors) -> None:
    for table in spec.errors:
        worldviews = (spec.worldview_of(name) for name in table.dimensions)
        faithful = next((each for each in worldviews if each and each.measurement == "wysiwyg"), None)
        if faithful and (entry := next((each for each in table.entries if each.high), None)):
            errors.add(
                error(
                    "contradictory-beliefs",
                    f"`{table.kind}` says that the outcome errs, and `wysiwyg` that it is faithful",
                    entry.span,
                    also=[Label(faithful.span, "claims that the outcome measures what matters")],
                    help="an outcome that errs is what `worldview structural_bias` describes",
                )
            )
    for span, subject in {each.span: each.subject for each in spec.measuring if each.subject.among}.items():
        if any(table.construct == subject.construct for table in spec.errors):
            why = "the errors are shares of everyone, and any of them may fall in that stage"
            advice = f"use a decision without `among`, and `given {backticked(next(iter(subject.among.values)))}`"
            errors.add(error("misuse", "a construct cannot be judged `among` a stage", span, why=why, help=advice))
    worldviews = (spec.worldview_of(each.name) for each in spec.attributes)
    if spec.worldviews and all(each and each.measurement == "wysiwyg" for each in worldviews):
        return
    untabled = set(spec.constructs) - {table.construct for table in spec.errors}
    for span, construct in {
        e.span: e.subject.construct for e in spec.measuring if e.subject.construct in untabled
    }.items():
        assert construct and construct.measure
        by = grouping_words(tuple(each.name for each in spec.attributes[:1])) or "ATTRIBUTE"
        tables = code_listing((f"{kind} {by} {{ ... }}" for kind in ERROR_TABLES), "or")
        message = f"nothing says how far `{construct.measure.name}` departs from `{construct.name}`"
        errors.add(error("undeclared", message, span, help=f"add {tables}"))

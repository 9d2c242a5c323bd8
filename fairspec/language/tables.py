"""Reads tables of base rates and shares."""

from fractions import Fraction
from itertools import accumulate
from math import lcm

from fairspec.catalog.events import Scope
from fairspec.diagnostics import SpecError
from fairspec.diagnostics.wording import code_listing, percent
from fairspec.language.declarations import Dimensions
from fairspec.language.reading import (
    MOST_COMMON_DIGITS,
    Errors,
    error,
    name_of,
    number_of,
    repeated,
    share_of,
    unknown,
    value_in,
)
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import BeliefTable, Entry
from fairspec.model.values import Value, backticked, fold, quoted

ROUNDING = Fraction(5, 1000)
"""How far a typed figure may be from the true one."""


def values_tabled(statements: list[Node], *names: str) -> list[Value]:
    """The values that the tables give the dimension that goes by these names."""
    found: dict[Value, None] = {}
    for statement in statements:
        for place, token in enumerate(statement.nodes("grouping")[0].names):
            if fold(name_of(token)) in map(fold, names):
                keys = (entry.nodes("value") for entry in statement.nodes("entry"))
                found.update(dict.fromkeys(value_in(key[place]) for key in keys if place < len(key)))
    return list(found)


def read_table(statement: Node, dimensions: Dimensions, given: set[str], errors: Errors) -> BeliefTable:
    """`given` holds the folded names of the columns in `given` clauses."""
    tokens = statement.nodes("grouping")[0].names
    for token in tokens:
        _refuse_mistyped_attribute(statement, token.content, dimensions, given, errors)
    names = tuple(dimensions.declare(token) for token in tokens)
    header = statement.first.span.to(tokens[-1].span)
    if len(set(names)) < len(names):
        raise error("duplicate", "a table names each attribute or column once", header)
    is_shares = statement.first.text == "shares"
    entries: dict[Scope, Entry] = {}
    errors_before = len(errors.found)
    for node in statement.nodes("entry"):
        with errors.collecting():
            entry = _entry(node, names, dimensions, statement.first.text)
            if entry.scope in entries:
                raise repeated("this group", node.span, entries[entry.scope].span)
            entries[entry.scope] = entry
    if len(errors.found) > errors_before:
        raise SpecError
    if not is_shares:
        return BeliefTable(statement.span, None, names, tuple(entries.values()))
    _refuse_forgotten_groups(statement, names, list(entries), dimensions)
    return BeliefTable(statement.span, None, names, *_as_shares(statement, list(entries.values())))


def _refuse_mistyped_attribute(table: Node, name: str, dimensions: Dimensions, given: set[str], errors: Errors) -> None:
    """A table over a mistyped attribute would be a belief about some other column, and bind nothing."""
    attributes = dimensions.dividers.values()
    declared = given | {fold(word) for attribute in attributes for word in (attribute.name, attribute.column)}
    if fold(name) in declared:
        return
    tokens = table.nodes("grouping")[0].names
    token = next(token for token in tokens if token.content == name)
    hint = f"add `protected {token.text}`, or use it in a `given`"
    failure = unknown("attribute", name, token.span, map(backticked, dimensions.attributes), hint=hint)
    if len(tokens) == 1 or failure.diagnostics[0].fixes:
        raise errors.unless_explained("protected", failure)


def _entry(node: Node, names: tuple[str, ...], dimensions: Dimensions, kind: str) -> Entry:
    keys = node.nodes("value")
    if len(keys) != len(names):
        raise error("misuse", f"each entry of this table names a value of {code_listing(names)}", node.span)
    values = [dimensions.value(name, value_in(k), k.span, in_table=True) for name, k in zip(names, keys, strict=True)]
    ends = [
        number_of(end) if kind == "shares" else share_of(end, "a base rate" if kind == "base_rates" else "a share")
        for end in node.nodes("number")
    ]
    if ends[0] < 0:
        raise error("out-of-range", "a share cannot be negative", node.span)
    if ends[0] > ends[-1]:
        raise error("out-of-range", "a range runs from its lower end to its higher", node.span)
    return Entry(node.span, tuple(sorted(zip(names, values, strict=True))), ends[0], ends[-1])


def _refuse_forgotten_groups(table: Node, names: tuple[str, ...], scopes: list[Scope], dimensions: Dimensions) -> None:
    listed = {pair for scope in scopes for pair in scope}
    for name in names:
        groups = dimensions.dividers[name].groups if name in dimensions.dividers else ()
        if forgotten := [quoted(group.name) for group in groups if (name, group.name) not in listed]:
            advice = "give every group a share; write 0 for one that is empty"
            raise error("undeclared", f"these shares leave out {code_listing(forgotten)}", table.span, help=advice)


def _as_shares(table: Node, entries: list[Entry]) -> tuple[tuple[Entry, ...], Fraction | None]:
    """And the sum of counts, by which they are divided. Other shares must add up to 1, give or take rounding."""
    numbers = [number for entry in table.nodes("entry") for number in entry.nodes("number")]
    common = accumulate((end.denominator for entry in entries for end in (entry.low, entry.high)), lcm)
    if any(denominator >= 10**MOST_COMMON_DIGITS for denominator in common):
        message = f"the common denominator of these shares has more than {MOST_COMMON_DIGITS:,} digits"
        raise error("limit", message, table.span, help="write them as counts or percentages")
    least, most = sum(entry.low for entry in entries), sum(entry.high for entry in entries)
    is_plain = all(len(number.children) == 1 for number in numbers)
    are_counts = is_plain and (
        any(entry.high > 1 for entry in entries) or all(entry.high.denominator == 1 for entry in entries)
    )
    if are_counts and least != most and any(entry.high > 1 for entry in entries):
        raise error("misuse", "a range of shares is written in percentages or fractions, not counts", table.span)
    slack = ROUNDING * len(entries)
    if most == 0 or not (are_counts or least - slack <= 1 <= most + slack):
        total = percent(least if least > 1 else most)
        advice = "give every group's share of all the rows kept, or give counts"
        raise error("out-of-range", f"these shares add up to {total}, not 100%", table.span, help=advice)
    scale = least if least > 1 else min(most, Fraction(1))
    if least >= 1:
        # The others leave no room for a group that may be empty, so it is.
        entries = [entry if entry.low else Entry(entry.span, entry.scope, entry.low, entry.low) for entry in entries]
    shares = tuple(Entry(entry.span, entry.scope, entry.low / scale, entry.high / scale) for entry in entries)
    return shares, Fraction(scale) if are_counts and least == most > 1 else None

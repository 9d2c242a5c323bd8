"""One declaration out of the several that a file and its imports may make of the same thing."""

from collections.abc import Hashable, Mapping, Sequence, Set

from fairspec.diagnostics import Label
from fairspec.language.reading import Errors, error, name_of, number_of, repeated, value_in
from fairspec.language.syntax.tree import Node
from fairspec.model.values import fold

Reach = Mapping[str, Sequence[str]]

_SLOTS = {"continuous": "polarity", "levels": "extent"}
_PART_NAMES = {
    "binding": "the column",
    "definition": "the condition",
    "groups": "the list of groups",
    "reference": "the reference group",
    "polarity": "the direction",
    "extent": "the range",
    "bins": "the number of bins",
}


def imports(reach: Reach, importer: Node, imported: Node) -> bool:
    return imported.first.span.path in reach[importer.first.span.path][:-1]


def merged(statements: list[Node], what: str, reach: Reach, errors: Errors) -> Node:
    """The last statement, with the parts that only earlier ones state. Imports come first in `statements`."""
    parts: dict[str, Node] = {}
    accepted: list[Node] = []
    for statement in statements:
        name = fold(name_of(statement.names[0]))
        for earlier in accepted:
            if earlier.span.path == statement.span.path or fold(name_of(earlier.names[0])) != name:
                errors.add(repeated(what, statement.span, earlier.span))
                errors.doubt(statement.leaves())
                break
        else:
            accepted.append(statement)
            for part in statement.nodes():
                slot = _SLOTS.get(part.kind, part.kind)
                with errors.collecting():
                    if slot in parts and not _may_replace(part, parts[slot], reach):
                        raise repeated(f"{_PART_NAMES[slot]} of {what}", part.span, parts[slot].span)
                    parts[slot] = part
    last = accepted[-1]
    ordered = sorted(parts.values(), key=lambda part: (part.span.path == last.span.path, part.span.line))
    return Node(last.kind, [*last.tokens(), *ordered, last.last._replace(type="END", text="")])


def refuse_added_reference(statements: list[Node], only_reporting: Set[str], reach: Reach, errors: Errors) -> None:
    """A policy that only reports has nothing but its figures, and a reference group would change every ratio."""
    added = next(filter(None, (each.node("reference") for each in statements)), None)
    if added is None:
        return
    reporters = (each for each in statements if each.span.path in only_reporting)
    if plain := [each for each in reporters if added.span.path not in reach[each.span.path]]:
        message = f"a reference group would change the ratios that `{plain[0].span.path}` reports"
        also = [Label(plain[0].span, "its ratios are to the highest group")]
        advice = "remove `reference`, or import that policy in a spec of its own"
        errors.add(error("import", message, added.span, also=also, help=advice))


def _may_replace(part: Node, earlier: Node, reach: Reach) -> bool:
    if part.text == earlier.text:
        return True
    if part.kind in ("binding", "definition"):
        return imports(reach, part, earlier)
    if part.kind == "groups":
        return imports(reach, part, earlier) and _group_names(part) == _group_names(earlier)
    return _meaning(part) == _meaning(earlier)


def _group_names(groups: Node) -> set[Hashable]:
    return {value_in(group.nodes()[0]) for group in groups.nodes()}


def _meaning(part: Node) -> list[Hashable]:
    values = [value_in(node) if node.kind == "value" else number_of(node) for node in part.nodes()]
    return [part.first.text, *values]

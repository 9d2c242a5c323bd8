"""One set of declarations out of a file and its imports: blanks such as `<attribute>` filled in, and repeats merged."""

from collections.abc import Hashable, Mapping, Sequence, Set
from pathlib import PurePath

from fairspec.diagnostics import Label
from fairspec.language.reading import Errors, error, number_of, repeated, value_in
from fairspec.language.syntax.tree import Node, ParsedFile, Token

_WANTED = {
    "protected": ("the protected attributes", "`protected COLUMN` for each"),
    "outcome": ("the outcome", "`outcome COLUMN`"),
    "score": ("the score", "`score COLUMN in LOW..HIGH`"),
    "rank": ("the rank", "`rank COLUMN`"),
    "decision": ("the decision", "`decision COLUMN favorable`, or `adverse`"),
    "causal": ("the causal graph", "`causal { ... }`, with an edge from each input to the decision"),
}

Reach = Mapping[str, Sequence[str]]

_SLOTS = {
    "continuous": "polarity",
    "levels": "extent",
    "top": "definition",
    "period": "binding",
    "estimated": "binding",
}
_PART_NAMES = {
    "binding": "the column",
    "definition": "the condition",
    "groups": "the list of groups",
    "reference": "the reference group",
    "polarity": "the direction",
    "extent": "the range",
    "bins": "the number of bins",
    "estimated": "the column",
    "among": "the stage",
    "counts": "the kind of column",
}


def filled_in(documents: list[ParsedFile], errors: Errors) -> list[Node]:
    """Every statement but the imported blanks. The last document is the importer, and no blank may stay unfilled."""
    *imported, importer = documents
    statements = [statement for document in imported for statement in document.statements]
    kept = [*(statement for statement in statements if not _is_blank(statement)), *importer.statements]
    filled = {statement.kind for statement in kept}
    for blank in statements:
        if blank.kind not in filled:
            filled.add(blank.kind)
            what, line = _WANTED[blank.kind]
            message = f"`{blank.span.path}` leaves {what} for its importer to declare"
            place = _import_of(blank, importer)
            advice = [f"add {line}", "in a policy for others to import, repeat the marked blank to leave it to them"]
            failure = error("import", message, place.span, also=[Label(blank.span, "left blank")], help=advice)
            errors.add(errors.unless_explained(blank.kind, failure))
            errors.doubt(blank.leaves())
    return kept


def _import_of(blank: Node, importer: ParsedFile) -> Node:
    imports = [statement for statement in importer.statements if statement.kind == "import"]
    file_name = PurePath(blank.span.path).name
    return next((each for each in imports if each.last.content.endswith(file_name)), imports[0])


def _is_blank(statement: Node) -> bool:
    if statement.kind == "causal":
        return any(map(_is_placeholder, statement.leaves()))
    is_bound = statement.node("binding", "definition", "top") is not None
    return statement.kind in _WANTED and _is_placeholder(statement.names[0]) and not is_bound


def _is_placeholder(token: Token) -> bool:
    return token.type == "COLUMN" and token.content.startswith("<") and token.content.endswith(">")


def _is_imported_by(reach: Reach, importer: Node, imported: Node) -> bool:
    return imported.first.span.path in reach[importer.first.span.path][:-1]


def merged(statements: list[Node], what: str, reach: Reach, errors: Errors) -> Node:
    """The last statement, with the parts that only earlier ones state. Imports come first in `statements`."""
    parts: dict[str, Node] = {}
    accepted: list[Node] = []
    for statement in statements:
        for earlier in accepted:
            if earlier.span.path == statement.span.path:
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
    if part.kind in ("binding", "definition", "top"):
        return _is_imported_by(reach, part, earlier)
    if part.kind == "groups":
        return _is_imported_by(reach, part, earlier) and _group_names(part) == _group_names(earlier)
    return part.kind not in ("among", "period", "estimated") and _meaning(part) == _meaning(earlier)


def _group_names(groups: Node) -> set[Hashable]:
    return {value_in(group.nodes()[0]) for group in groups.nodes()}


def _meaning(part: Node) -> list[Hashable]:
    values = [value_in(node) if node.kind == "value" else number_of(node) for node in part.nodes()]
    return [part.first.text, *values]

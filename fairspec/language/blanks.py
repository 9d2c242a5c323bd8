"""What a policy leaves to its importer: a declaration or a graph that uses a name such as `<attribute>`."""

from pathlib import PurePath

from fairspec.diagnostics import Label
from fairspec.language.reading import Errors, error
from fairspec.language.syntax.tree import Document, Node, Token

_WANTED = {
    "protected": ("the protected attributes", "`protected COLUMN` for each"),
    "outcome": ("the outcome", "`outcome COLUMN`"),
    "score": ("the score", "`score COLUMN in LOW..HIGH`"),
    "decision": ("the decision", "`decision COLUMN favorable`, or `adverse`"),
    "causal": ("the causal graph", "`causal { ... }`, with an edge from each input to the decision"),
}


def filled_in(documents: list[Document], errors: Errors) -> list[Node]:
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


def _import_of(blank: Node, importer: Document) -> Node:
    imports = [statement for statement in importer.statements if statement.kind == "import"]
    file_name = PurePath(blank.span.path).name
    return next((each for each in imports if each.last.content.endswith(file_name)), imports[0])


def _is_blank(statement: Node) -> bool:
    if statement.kind == "causal":
        return any(map(_is_placeholder, statement.leaves()))
    is_bound = statement.node("binding", "definition") is not None
    return statement.kind in _WANTED and _is_placeholder(statement.names[0]) and not is_bound


def _is_placeholder(token: Token) -> bool:
    return token.type == "COLUMN" and token.content.startswith("<") and token.content.endswith(">")

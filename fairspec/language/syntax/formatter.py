"""A spec in its one layout, checked to say what it said before."""

from fairspec.diagnostics import SpecError, diagnose
from fairspec.language.syntax.layout import lay_out
from fairspec.language.syntax.limits import MOST_CHARACTERS
from fairspec.language.syntax.parsing import parse_document
from fairspec.language.syntax.spacing import without_separators
from fairspec.language.syntax.tree import Document, Node, Token

_BYTE_ORDER_MARK = "\ufeff"


def format_text(text: str, path: str) -> str:
    """Raises `SpecError` for syntax errors. A byte order mark is kept, and every line ends as the first one does."""
    document = parse_document(text, path)
    if document.errors:
        raise SpecError(*document.errors)
    formatted = lay_out(document)
    if len(formatted) > MOST_CHARACTERS:
        message = f"once formatted, this spec would have more than {MOST_CHARACTERS:,} characters"
        raise SpecError(diagnose("limit", message, path=path))
    if formatted != document.text and _content(parse_document(formatted, path)) != _content(document):
        message = "formatting would change what this spec says, so it is left as it is"
        raise SpecError(diagnose("syntax", message, path=path, help="this is a bug in fairspec; please report it"))
    line_end = "\r\n" if "\r\n" in text[: text.find("\n") + 1] else "\n"
    return (_BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else "") + formatted.replace("\n", line_end)


def _content(document: Document) -> object:
    comments = [comment.text.rstrip() for comment in document.comments]
    return document.errors, [_shape(statement) for statement in document.statements], comments


def _shape(part: Node | Token) -> object:
    if isinstance(part, Token):
        return part.type, part.text
    return part.kind, [_shape(child) for child in without_separators(part)]

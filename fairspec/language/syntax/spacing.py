"""A statement as the pieces that the formatter sets: where a space goes, and where a long line may break."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fairspec.language.syntax.tree import Node, Token

_TIGHT_NODES = frozenset({"number", "literal", "rule", "minus"})
_NO_SPACE_AFTER = frozenset({"(", "[", ".."})
_NO_SPACE_BEFORE = frozenset({")", "[", "]", ",", ":", ".."})
# Each of these carries on the line above, even inside braces, where a line end otherwise starts a new entry.
_BREAK_BEFORE = frozenset({"and", "or", "+", "-", "|", "->", "<->"})
_WITH_CLAUSES = frozenset({"require", "assume", "report"})
_TERMS = frozenset({"sum", "product", "literal", "word", "picked", "minus", "bracketed", "call"})


class Piece(NamedTuple):
    """A token, or the `{` of a list together with the rest of the list."""

    token: Token
    is_spaced: bool
    may_break: bool
    braces: Braces | None = None

    @property
    def flat(self) -> str:
        """Its text on one line, with the space before it."""
        text = self.token.text
        if self.braces:
            entries = ("".join(piece.flat for piece in entry).lstrip() for entry in self.braces.entries)
            text = f"{{ {', '.join(entries)} }}"
        return f" {text}" if self.is_spaced else text


class Braces(NamedTuple):
    entries: list[list[Piece]]
    closer: Token


def pieces_of(node: Node) -> list[Piece]:
    return list(_pieces(node, is_spaced=False, may_break=False))


def without_separators(node: Node) -> list[Node | Token]:
    """The children, less the commas and line ends between entries in braces, which are only layout."""
    if not node.has("{"):
        return node.children
    return [child for child in node.children if isinstance(child, Node) or child.type not in ("COMMA", "NEWLINE")]


def _pieces(node: Node, is_spaced: bool, may_break: bool) -> Iterator[Piece]:
    for place, child in enumerate(node.children):
        if place:
            is_spaced = _is_spaced(node, place)
            may_break = is_spaced and _may_break(node, place)
        if isinstance(child, Node):
            yield from _pieces(child, is_spaced, may_break)
        elif child.text == "{":
            entries = [pieces_of(entry) for entry in node.children[place:] if isinstance(entry, Node)]
            yield Piece(child, is_spaced, may_break, Braces(entries, node.last))
            return
        else:
            yield Piece(child, is_spaced, may_break)


def _is_spaced(node: Node, place: int) -> bool:
    before, sign = _sign(node.children[place - 1]), _sign(node.children[place])
    if node.kind in _TIGHT_NODES or before in _NO_SPACE_AFTER or sign in _NO_SPACE_BEFORE:
        return False
    if node.kind == "product" and place <= 2:
        # A fraction, such as `1/20`, reads as one number.
        return [_sign(each) or getattr(each, "kind", "") for each in node.children[:3]] != ["literal", "/", "literal"]
    return (node.kind, sign) != ("call", "(")


def _may_break(node: Node, place: int) -> bool:
    child = node.children[place]
    if _sign(node.children[place - 1]) == "," or _sign(child) in _BREAK_BEFORE:
        return True
    if node.kind not in _WITH_CLAUSES:
        return False
    return child.kind not in _TERMS if isinstance(child, Node) else child.text != ","


def _sign(child: Node | Token) -> str:
    return child.text if isinstance(child, Token) and child.type != "NAME" else ""

"""The syntax tree. It keeps every token, so that it can be written out again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fairspec.diagnostics import Diagnostic, Span

WORDS = ("NAME", "COLUMN")


class Token(NamedTuple):
    type: str
    text: str
    span: Span

    @property
    def content(self) -> str:
        """The text without its quotes or backticks."""
        if self.type == "STRING":
            return "\\".join(piece.replace('\\"', '"') for piece in self.text[1:-1].split("\\\\"))
        return self.text[1:-1] if self.type == "COLUMN" else self.text


class Node:
    """`kind` is the name of a rule in the grammar."""

    __slots__ = ("children", "kind")

    def __init__(self, kind: str, children: list[Node | Token]) -> None:
        self.kind, self.children = str(kind), children

    def __repr__(self) -> str:
        return f"{self.kind}({self.text})"

    def nodes(self, *kinds: str) -> list[Node]:
        return [child for child in self.children if isinstance(child, Node) and (not kinds or child.kind in kinds)]

    def node(self, *kinds: str) -> Node | None:
        return next(iter(self.nodes(*kinds)), None)

    def tokens(self, *types: str) -> list[Token]:
        return [child for child in self.children if isinstance(child, Token) and (not types or child.type in types)]

    def has(self, symbol: str) -> bool:
        """Whether this keyword or sign stands directly in the node."""
        return any(token.text == symbol and token.type != "NAME" for token in self.tokens())

    @property
    def names(self) -> list[Token]:
        return self.tokens(*WORDS)

    @property
    def spellings(self) -> list[str]:
        """The `names`, without their backticks."""
        return [token.content for token in self.names]

    def leaves(self) -> Iterator[Token]:
        for child in self.children:
            if isinstance(child, Node):
                yield from child.leaves()
            else:
                yield child

    @property
    def first(self) -> Token:
        child = self.children[0]
        return child.first if isinstance(child, Node) else child

    @property
    def last(self) -> Token:
        child = self.children[-1]
        return child.last if isinstance(child, Node) else child

    @property
    def span(self) -> Span:
        return self.first.span.to(self.last.span)

    @property
    def text(self) -> str:
        """The source on one line, without comments."""
        pieces, end = [], None
        for token in self.leaves():
            if token.type != "NEWLINE":
                pieces.append(token.text if end in (None, (token.span.line, token.span.column)) else f" {token.text}")
                end = (token.span.end_line, token.span.end_column)
        return "".join(pieces)


class ParsedFile(NamedTuple):
    path: str
    text: str
    statements: tuple[Node, ...]
    comments: tuple[Token, ...]
    errors: tuple[Diagnostic, ...]
    broken: tuple[tuple[Token, ...], ...]
    """The tokens of each statement that did not parse, so that names which it may declare draw no further errors."""

"""Long lists of nodes. A dense graph has a hundred thousand names, so a stretch of them is folded into one token.

`benchmarks/graphs.py` measures what this saves.
"""

import re
from collections.abc import Iterator
from functools import cached_property

from fairspec.diagnostics import Span
from fairspec.language.syntax.grammar import lex
from fairspec.language.syntax.tree import WORDS, Node, Token
from fairspec.model.values import RESERVED

_QUOTE = re.compile('["`#(]')
# Only between two commas, where a list can hold nothing but more of itself.
_STRETCH = re.compile(r", *((?:[A-Za-z_]\w*, *){3,}[A-Za-z_]\w*),", re.ASCII)
_PIECE = re.compile(r"\w+|,")


class NameList(Node):
    """A list that makes a token for each name of a stretch only when asked."""

    def __init__(self, node: Node) -> None:
        self.kind, self._folded = node.kind, node.tokens()

    @cached_property
    def children(self) -> list[Node | Token]:  # type: ignore[override]
        return [each for token in self._folded for each in _unfolded(token)]

    @property
    def spellings(self) -> list[str]:
        names = []
        for token in self._folded:
            if token.type in WORDS:
                names += _names(token.text) if _is_folded(token) else [token.content]
        return names

    @property
    def first(self) -> Token:
        return self._folded[0]

    @property
    def last(self) -> Token:
        return self._folded[-1]


def lex_folded(text: str, path: str) -> list[Token] | None:
    """Tokens in which each stretch in the causal block is one name. `None` if there is no stretch."""
    lines, folded = text.split("\n"), {}
    masked, is_inside = list(lines), False
    for index, line in enumerate(lines):
        code = _QUOTE.split(line, 1)[0]
        is_inside = (is_inside or line.startswith("causal")) and "}" not in code
        if is_inside:
            pieces, done = [], 0
            for stretch in _STRETCH.finditer(code):
                if RESERVED.isdisjoint(_names(stretch[1])):
                    start, end = stretch.span(1)
                    span = Span(path, index + 1, start + 1, index + 1, end + 1, line)
                    folded[span.line, span.column] = Token("NAME", stretch[1], span)
                    pieces += [line[done:start], "_".ljust(end - start)]
                    done = end
            masked[index] = "".join([*pieces, line[done:]])
    if not folded:
        return None
    return [folded.get((each.span.line, each.span.column), each) for each in lex("\n".join(masked), path, lines)]


def has_stray_fold(statements: tuple[Node, ...]) -> bool:
    """Whether a list of something other than nodes was taken for part of the causal block."""
    others = [each for each in statements if each.kind != "causal"]
    return any(_is_folded(token) for each in others for token in each.leaves())


def unfold_lazily(node: Node) -> Node:
    if any(map(_is_folded, node.tokens())):
        return NameList(node)
    node.children = [unfold_lazily(child) if isinstance(child, Node) else child for child in node.children]
    return node


def _is_folded(token: Token) -> bool:
    return token.type == "NAME" and "," in token.text


def _names(stretch: str) -> list[str]:
    return stretch.replace(" ", "").split(",")


def _unfolded(token: Token) -> Iterator[Token]:
    if not _is_folded(token):
        yield token
        return
    path, line, column = token.span.path, token.span.line, token.span.column
    for piece in _PIECE.finditer(token.text):
        span = Span(path, line, column + piece.start(), line, column + piece.end(), token.span.source_line)
        yield Token("COMMA" if piece[0] == "," else "NAME", piece[0], span)

"""Long lists of nodes. A dense graph has a hundred thousand names, so a run of them goes by the parser as one."""

import re
from collections.abc import Iterator
from functools import cached_property

from fairspec.diagnostics import Span
from fairspec.language.syntax.grammar import lex
from fairspec.language.syntax.tree import WORDS, Node, Token
from fairspec.model.values import RESERVED

_QUOTE = re.compile('["`#(]')
# Only between two commas, where a list can hold nothing but more of itself.
_RUN = re.compile(r", *((?:[A-Za-z_]\w*, *){3,}[A-Za-z_]\w*),", re.ASCII)
_PIECE = re.compile(r"\w+|,")


class NameList(Node):
    """A list that makes a token for each name of a run only when asked."""

    def __init__(self, node: Node) -> None:
        self.kind, self._folded = node.kind, node.tokens()

    @cached_property
    def children(self) -> list[Node | Token]:  # type: ignore[override]
        return [each for token in self._folded for each in (_unfolded(token) if _is_run(token) else [token])]

    @property
    def spellings(self) -> list[str]:
        names = (token for token in self._folded if token.type in WORDS)
        return [name for token in names for name in (_names(token.text) if _is_run(token) else [token.content])]

    @property
    def first(self) -> Token:
        return self._folded[0]

    @property
    def last(self) -> Token:
        return self._folded[-1]


def lex_with_runs(text: str, path: str) -> list[Token] | None:
    """Tokens in which each run in the causal block is one name. `None` if there is no run."""
    lines, runs = text.split("\n"), {}
    masked, is_inside = list(lines), False
    for index, line in enumerate(lines):
        code = _QUOTE.split(line, 1)[0]
        if is_inside := (is_inside or line.startswith("causal")) and "}" not in code:
            pieces, done = [], 0
            for run in _RUN.finditer(code):
                if RESERVED.isdisjoint(_names(run[1])):
                    start, end = run.span(1)
                    runs[index + 1, start + 1] = Token(
                        "NAME", run[1], Span(path, index + 1, start + 1, index + 1, end + 1, line)
                    )
                    pieces += [line[done:start], "_".ljust(end - start)]
                    done = end
            masked[index] = "".join([*pieces, line[done:]])
    if not runs:
        return None
    return [runs.get((each.span.line, each.span.column), each) for each in lex("\n".join(masked), path, lines)]


def has_stray_run(statements: tuple[Node, ...]) -> bool:
    """Whether a list of something other than nodes was taken for part of the causal block."""
    return any(_is_run(token) for each in statements if each.kind != "causal" for token in each.leaves())


def restore_runs(node: Node) -> Node:
    if any(map(_is_run, node.tokens())):
        return NameList(node)
    node.children = [restore_runs(child) if isinstance(child, Node) else child for child in node.children]
    return node


def _is_run(token: Token) -> bool:
    return token.type == "NAME" and "," in token.text


def _names(run: str) -> list[str]:
    return run.replace(" ", "").split(",")


def _unfolded(run: Token) -> Iterator[Token]:
    path, line, column = run.span.path, run.span.line, run.span.column
    for piece in _PIECE.finditer(run.text):
        span = Span(path, line, column + piece.start(), line, column + piece.end(), run.span.source_line)
        yield Token("COMMA" if piece[0] == "," else "NAME", piece[0], span)

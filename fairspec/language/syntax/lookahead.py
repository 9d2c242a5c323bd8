"""What could be written at a place in a text, however broken the rest of it is."""

from typing import NamedTuple

from fairspec.language.syntax.grammar import lex
from fairspec.language.syntax.parsing import StuckError, acceptable_after, feed
from fairspec.language.syntax.statements import split_statements
from fairspec.language.syntax.tree import Token

_CURSOR = "\0"


class Lookahead(NamedTuple):
    before: list[Token]
    """The statement so far. A keyword that is used as a name has the type `NAME`."""
    acceptable: set[str]


def statements_in(text: str, path: str) -> list[list[Token]]:
    """The tokens of each statement, whether or not it parses."""
    return list(split_statements([token for token in lex(text, path) if token.type != "COMMENT"]))


def look_ahead(lines: list[str], line: int, column: int) -> Lookahead:
    """Nothing is acceptable in a comment or a string, or after a mistake on the same line. Both count from 1."""
    marked = f"{lines[line - 1][: column - 1]}{_CURSOR}{lines[line - 1][column - 1 :]}"
    for statement in statements_in("\n".join([*lines[: line - 1], marked, *lines[line:]]), ""):
        for index, token in enumerate(statement):
            if (token.text, token.span.line, token.span.column) == (_CURSOR, line, column):
                return _up_to(statement[: index + 1])
    return Lookahead([], set())


def _up_to(tokens: list[Token]) -> Lookahead:
    """No rule takes the cursor, which is the last token, so the parser stops there or at an earlier mistake."""
    line = tokens[-1].span.line
    while True:
        try:
            feed(tokens)
        except StuckError as stuck:
            if stuck.index == len(tokens) - 1:
                return Lookahead(stuck.taken, acceptable_after(stuck.taken))
            faulty = tokens[stuck.index].span.line
            if faulty == line:
                return Lookahead([], set())
            if faulty == tokens[0].span.line:
                tokens = [token for token in tokens if token.span.line == line]
            else:
                tokens = [token for token in tokens if token.span.line != faulty]

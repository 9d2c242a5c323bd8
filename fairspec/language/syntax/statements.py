"""Where each statement ends."""

from collections.abc import Iterator

from fairspec.language.syntax.grammar import statement_keywords
from fairspec.language.syntax.tree import Token

CLOSERS = {"{": "}", "(": ")", "[": "]"}


def partners(tokens: list[Token]) -> dict[int, int]:
    """For each bracket that is closed, where."""
    found, opened = {}, []
    for index, token in enumerate(tokens):
        if token.text in CLOSERS:
            opened.append(index)
        elif opened and token.text == CLOSERS[tokens[opened[-1]].text]:
            found[opened.pop()] = index
    return found


def split_statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """A statement runs on inside brackets and on lines indented past its first. It keeps line ends only in braces."""
    closes = partners(tokens)
    statement: list[Token] = []
    inside: list[tuple[str, int]] = []
    unclosed = False
    line_end = None
    for index, token in enumerate(tokens):
        if token.type == "NEWLINE":
            line_end = line_end or token
            continue
        if line_end and statement:
            indented = token.span.column > statement[0].span.column
            if not (inside or indented or (unclosed and token.text not in statement_keywords())):
                yield statement
                statement, unclosed = [], False
            elif inside[-1][0] == "{" if inside else unclosed:
                statement.append(line_end)
        line_end = None
        statement.append(token)
        if index in closes:
            inside.append((token.text, closes[index]))
        elif inside and inside[-1][1] == index:
            inside.pop()
        elif token.text in CLOSERS:
            unclosed = True
    if statement:
        yield statement

"""A file's text as a `ParsedFile`, with every syntax error in it; and what could be written at a place in it."""

from collections.abc import Container
from typing import NamedTuple

from lark.exceptions import UnexpectedInput

from fairspec.diagnostics import Diagnostic, Span, diagnose
from fairspec.language.syntax.errors import explain_syntax
from fairspec.language.syntax.grammar import CLOSERS, keywords, lex, split_statements, start_parsing
from fairspec.language.syntax.name_lists import has_stray_fold, lex_folded, unfold_lazily
from fairspec.language.syntax.tree import Node, ParsedFile, Token
from fairspec.model.values import RESERVED

# How large a spec may be. Each limit is far above real use, and keeps a refusal quick.
MOST_CHARACTERS = 1_000_000
MOST_NESTING = 40
MOST_DIGITS = 50
MOST_ERRORS = 100

_CONTINUING = frozenset({",", "|", "=", ":", ":=", "->", "<->", "+", "*", "/"})

_CURSOR = "\0"


class _StuckError(Exception):
    def __init__(self, index: int, taken: list[Token]) -> None:
        self.index, self.taken = index, taken


def parse_document(text: str, path: str) -> ParsedFile:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MOST_CHARACTERS:
        too_long = diagnose("limit", f"a spec may have at most {MOST_CHARACTERS:,} characters", path=path)
        return ParsedFile(path, text, (), (), (too_long,), ())
    if tokens := lex_folded(text, path):
        document = _parse_tokens(tokens, text, path)
        # Errors are explained from ordinary tokens.
        if not document.errors and not has_stray_fold(document.statements):
            return document._replace(statements=tuple(map(unfold_lazily, document.statements)))
    return _parse_tokens(lex(text, path), text, path)


def _parse_tokens(tokens: list[Token], text: str, path: str) -> ParsedFile:
    statements, broken = [], []
    errors: list[Diagnostic] = []
    for statement in split_statements(tokens):
        if len(errors) >= MOST_ERRORS:
            errors.append(diagnose("limit", f"stopped after {MOST_ERRORS} syntax errors", statement[0].span))
            broken.append(tuple(tokens))
            break
        if node := _parse_statement(statement, errors):
            statements.append(node)
        else:
            broken.append(tuple(statement))
    comments = tuple(token for token in tokens if token.type == "COMMENT")
    return ParsedFile(path, text, tuple(statements), comments, tuple(errors), tuple(broken))


def _parse_statement(tokens: list[Token], errors: list[Diagnostic]) -> Node | None:
    if refusal := _past_limit(tokens):
        errors.append(refusal)
        return None
    errors_before = len(errors)
    while len(errors) < MOST_ERRORS:
        try:
            node = _feed(tokens)
        except _StuckError as stuck:
            if len(errors) > errors_before and tokens[stuck.index : stuck.index + 1] == tokens[-1:]:
                break  # Every entry has been taken out, which leaves empty braces.
            errors.append(explain_syntax(tokens, stuck.index, _acceptable_after(stuck.taken)))
            # In a block, go on without the faulty line, to find the faults in the other lines.
            line = tokens[min(stuck.index, len(tokens) - 1)].span.line
            faulty = [token for token in tokens if token.span.line == line]
            if tokens[-1].text != "}" or faulty[-1].type != "NEWLINE" or line == tokens[0].span.line:
                break
            tokens = [token for token in tokens if token.span.line != line]
        else:
            return node if len(errors) == errors_before else None
    return None


def _feed(tokens: list[Token]) -> Node:
    machine = start_parsing()
    continuing = _CONTINUING | {"-"} if tokens[0].text == "causal" else _CONTINUING
    taken: list[Token] = []
    index = 0
    try:
        for index, token in enumerate(tokens):
            if token.type == "NEWLINE":
                if "NEWLINE" not in machine.choices() or tokens[index + 1].text in continuing:
                    continue
            elif token.text in keywords() and not _is_keyword(token, tokens[index + 1 : index + 2], machine.choices()):
                token = token._replace(type="NAME")
            machine.feed_token(token)
            taken.append(token)
        index = len(tokens)
        node: Node = machine.feed_token(Token("$END", "", tokens[-1].span))
    except UnexpectedInput:
        raise _StuckError(index, taken) from None
    return node


def _is_keyword(token: Token, following: list[Token], expected: Container[str]) -> bool:
    """Where the grammar has no use for one, it is a name. So is `top`, except before a number."""
    if token.text == "top" and [each.type for each in following] != ["NUMBER"]:
        return False
    return token.text in RESERVED or token.type in expected


def _acceptable_after(taken: list[Token]) -> set[str]:
    """The token types that could follow. The parser's own table also lists some that would then fail."""
    machine = start_parsing()
    for token in taken:
        machine.feed_token(token)
    accepted: set[str] = machine.accepts()
    return accepted


def _past_limit(tokens: list[Token]) -> Diagnostic | None:
    depths = [0]
    prefixes = 0
    for token in tokens:
        if token.text in CLOSERS:
            depths.append(depths[-1] + prefixes + 1)
        elif token.text in CLOSERS.values() and len(depths) > 1:
            depths.pop()
        prefixes = prefixes + 1 if token.text in ("not", "-") else 0
        if depths[-1] + prefixes > MOST_NESTING:
            return _refusal(f"a statement may nest at most {MOST_NESTING} deep", token.span)
        if token.type == "NUMBER" and len(token.text) > MOST_DIGITS:
            return _refusal(f"a number may have at most {MOST_DIGITS} digits", token.span)
    return None


def _refusal(message: str, span: Span) -> Diagnostic:
    return diagnose("limit", message, span, "past the limit")


class Lookahead(NamedTuple):
    before: list[Token]
    """The statement so far. A keyword that is used as a name has the type `NAME`."""
    acceptable: set[str]


def statements_in(text: str, path: str) -> list[list[Token]]:
    """The tokens of each statement, whether or not it parses."""
    return list(split_statements(lex(text, path)))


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
            _feed(tokens)
        except _StuckError as stuck:
            if stuck.index == len(tokens) - 1:
                return Lookahead(stuck.taken, _acceptable_after(stuck.taken))
            faulty = tokens[stuck.index].span.line
            if faulty == line:
                return Lookahead([], set())
            if faulty == tokens[0].span.line:
                tokens = [token for token in tokens if token.span.line == line]
            else:
                tokens = [token for token in tokens if token.span.line != faulty]

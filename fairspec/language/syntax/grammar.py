"""The lark parser, its lexer's output as our own tokens, and where each statement ends."""

import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark
from lark.lexer import PatternStr
from platformdirs import user_cache_path

from fairspec.diagnostics import Span
from fairspec.language.syntax.tree import Node, Token
from fairspec.resources import shipped

CLOSERS = {"{": "}", "(": ")", "[": "]"}


@cache
def parser() -> Lark:
    grammar = (shipped("grammar") / "fairspec.lark").read_text(encoding="utf-8")
    return Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=["statement", "aside"],
        keep_all_tokens=True,
        maybe_placeholders=False,
        tree_class=Node,
        cache=_cache_file(),
    )


def _cache_file() -> str | bool:
    """Building the parser takes longer than most checks. The cache is a pickle, so only its user may write there."""
    try:
        folder = user_cache_path("fairspec")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except (OSError, RuntimeError):
        return False
    is_private = os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o077)
    return is_private and str(folder / "parser")


def start_parsing(text: str = "") -> Any:
    """A parser that takes one statement, a token at a time."""
    return parser().parse_interactive(text, start="statement")


@cache
def symbols() -> dict[str, str]:
    """The text of each keyword and sign, by token type."""
    return {each.name: each.pattern.value for each in parser().terminals if isinstance(each.pattern, PatternStr)}


@cache
def keywords() -> frozenset[str]:
    return frozenset(text for text in symbols().values() if text.isidentifier())


@cache
def statement_keywords() -> frozenset[str]:
    opening = start_parsing().choices()
    return frozenset(text for name, text in symbols().items() if name in opening)


def lex(text: str, path: str, lines: list[str] | None = None) -> list[Token]:
    """Never fails: a character that the language has no use for becomes a `STRAY` token.

    `lines` are the source to quote, if `text` is a masked copy of it.
    """
    lines = lines or text.split("\n")
    tokens = []
    # The parser's own `lex` builds a new lexer on every call.
    for token in start_parsing(text).lexer_thread.lex(None):
        line, column, word = token.line or 1, token.column or 1, token.value
        kind = "STRAY" if token.type == "NAME" and not word.isidentifier() else token.type
        tokens.append(Token(kind, word, Span(path, line, column, line, column + len(word), lines[line - 1])))
    return tokens


def partners(tokens: list[Token]) -> dict[int, int]:
    """For each bracket that is closed, where."""
    found, opened = {}, []
    for index, token in enumerate(tokens):
        if token.text in CLOSERS:
            opened.append(index)
        elif opened and token.text == CLOSERS[tokens[opened[-1]].text]:
            found[opened.pop()] = index
    return found


def is_inside(opener: str, before: list[Token]) -> bool:
    """Whether these tokens open more such brackets than they close."""
    texts = [token.text for token in before]
    return texts.count(opener) > texts.count(CLOSERS[opener])


def split_statements(tokens: list[Token]) -> Iterator[list[Token]]:
    """A statement runs on inside brackets and on lines indented past its first. It keeps line ends only in braces."""
    tokens = [token for token in tokens if token.type != "COMMENT"]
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
            is_in_braces = inside[-1][0] == "{" if inside else unclosed
            if not (inside or indented or (unclosed and token.text not in statement_keywords())):
                yield statement
                statement, unclosed = [], False
            elif is_in_braces:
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

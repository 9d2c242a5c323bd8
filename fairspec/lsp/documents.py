"""Specs as the editor sees them, saved or not: their text, their places in its units, and what they declare.

Declarations are read from tokens, because a spec being typed seldom parses.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from fairspec.diagnostics import Span, SpecError
from fairspec.language.loading import imported_path, policies, read_file, text_of
from fairspec.language.reading import MOST_FILES
from fairspec.language.syntax.parsing import MOST_CHARACTERS, statements_in
from fairspec.language.syntax.tree import Token
from fairspec.model.values import RESERVED, fold

# Unlike `str.splitlines`, the protocol and the parser know only these.
_LINE_END = re.compile(r"\r\n|\r|\n")
_BYTE_ORDER_MARK = "\ufeff"

DATA = ("protected", "stratum", "outcome", "score", "rank", "decision")
TABLES = ("base_rates", "shares", "missed", "spurious")
ENTRY_STARTS = ("{", ",", "\n")


class Buffer(NamedTuple):
    """An open document."""

    uri: str
    text: str
    version: int

    @property
    def path(self) -> str:
        return path_of(self.uri)


def path_of(uri: str) -> str:
    return to_fs_path(uri) or uri


def file_of(path: str) -> str:
    """The same for every spelling of one file."""
    return os.path.realpath(policies().get(path, path))


class Sources:
    """One moment's view of the files. Each is read once, so places agree with the text that they were found in."""

    def __init__(self, own: Buffer, buffers: Iterable[Buffer], codec: PositionCodec) -> None:
        self.own, self._codec = own, codec
        self._buffers = {file_of(buffer.path): buffer for buffer in (*buffers, own)}
        self._texts = {file: buffer.text for file, buffer in self._buffers.items()}
        self._lines: dict[str, list[str]] = {}
        self.asked_for: set[str] = set()
        """The files that were imported, including any that could not be read."""

    def read(self, path: Path) -> str:
        file = file_of(str(path))
        self.asked_for.add(file)
        if file not in self._texts:
            self._texts[file] = read_file(path)
        return self._texts[file]

    def lines(self, path: str) -> list[str]:
        """The lines as the parser counts them."""
        if path not in self._lines:
            try:
                text = self.own.text if path == self.own.path else text_of(path, self.read)
            except SpecError:
                text = ""
            self._lines[path] = _LINE_END.split(text.removeprefix(_BYTE_ORDER_MARK))
        return self._lines[path]

    def uri(self, path: str) -> str:
        buffer = self._buffers.get(file_of(path))
        return buffer.uri if buffer else Path(policies().get(path, path)).absolute().as_uri()

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri(span.path), self.range(span))

    def range(self, span: Span) -> types.Range:
        return types.Range(
            self.position(span.path, span.line, span.column), self.position(span.path, span.end_line, span.end_column)
        )

    def whole(self) -> types.Range:
        lines = self.lines(self.own.path)
        return types.Range(types.Position(0, 0), self.position(self.own.path, len(lines), len(lines[-1]) + 1))

    def position(self, path: str, line: int, column: int) -> types.Position:
        before = "".join(self.lines(path)[line - 1 : line])[: column - 1]
        return types.Position(line - 1, self._codec.client_num_units(self._unseen(path, line) + before))

    def place(self, position: types.Position) -> tuple[int, int]:
        """The line and column of a position in the document. One past the end stands for the end."""
        lines = self.lines(self.own.path)
        line = min(position.line + 1, len(lines))
        units = position.character - self._codec.client_num_units(self._unseen(self.own.path, line))
        within = types.Position(0, max(0, min(units, self._codec.client_num_units(lines[line - 1]))))
        return line, self._codec.position_from_client_units([lines[line - 1]], within).character + 1

    def _unseen(self, path: str, line: int) -> str:
        """A byte order mark that the editor counts and the parser does not."""
        buffer = self._buffers.get(file_of(path)) if line == 1 else None
        return _BYTE_ORDER_MARK if buffer and buffer.text.startswith(_BYTE_ORDER_MARK) else ""


class Declaration(NamedTuple):
    kind: str
    """The statement's keyword, or `group`, `node` or `column`."""
    token: Token
    shown: Span
    owner: str = ""
    """The attribute or column that a group belongs to."""

    @property
    def key(self) -> tuple[str, str, bool]:
        return fold(self.token.content), self.owner, self.kind == "metric"


class Outline:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._stated: list[Declaration] = []
        self._implied: list[Declaration] = []
        self.imports: dict[str, Token] = {}
        """For each file that is imported at any depth, the string in the document's `import` that leads to it."""
        self.statements = self._visit(sources.own.path, None)
        stated = {each.key for each in self._stated}
        first_mentions = {each.key: each for each in reversed(self._implied) if each.key not in stated}
        self.declarations = [*self._stated, *reversed(first_mentions.values())]
        """Those of an importer come before those that it binds."""

    def _visit(self, path: str, through: Token | None) -> list[list[Token]]:
        text = "\n".join(self._sources.lines(path))
        statements = statements_in(text, path) if len(text) <= MOST_CHARACTERS else []
        for tokens in statements:
            self._stated += _stated(tokens)
            self._implied += _implied(tokens)
        for tokens in statements:
            target = import_target(tokens)
            if target and len(self.imports) < MOST_FILES and file_of(target) not in self.imports:
                self.imports[file_of(target)] = through or tokens[1]
                self._visit(target, through or tokens[1])
        return statements


def import_target(tokens: list[Token]) -> str | None:
    if [token.type for token in tokens[:2]] == ["IMPORT", "STRING"]:
        with suppress(SpecError):
            return imported_path(tokens[1], tokens[1].span.path)
    return None


def is_name(token: Token) -> bool:
    return token.type == "COLUMN" or (token.text.isidentifier() and token.text not in RESERVED)


def table_dimensions(tokens: list[Token]) -> list[Token]:
    return [token for token in takewhile(lambda token: token.text != "{", tokens[1:]) if is_name(token)]


def _is_value(token: Token) -> bool:
    return is_name(token) or token.type in ("STRING", "NUMBER", "DATE")


def _stated(tokens: list[Token]) -> Iterator[Declaration]:
    keyword, whole = tokens[0].text, tokens[0].span.to(tokens[-1].span)
    if keyword in (*DATA, "construct", "metric") and len(tokens) > 1 and is_name(tokens[1]):
        yield Declaration(keyword, tokens[1], whole)
        for previous, token in pairwise(tokens):
            if previous.text in ENTRY_STARTS and _is_value(token) and _lists_groups(tokens):
                yield Declaration("group", token, whole, fold(tokens[1].content))
    elif keyword == "causal":
        is_hidden = False
        for previous, token in pairwise(tokens):
            is_hidden = previous.text in ("latent", "construct") or (is_hidden and previous.text != "\n")
            if is_hidden and is_name(token):
                yield Declaration("node", token, token.span)


def _lists_groups(tokens: list[Token]) -> bool:
    """The braces of `in { }` hold values of a condition."""
    opening = next((before for before, token in pairwise(tokens) if token.text == "{"), None)
    return tokens[0].text != "metric" and opening is not None and opening.text != "in"


def _implied(tokens: list[Token]) -> Iterator[Declaration]:
    """A table declares its groups, and a graph its nodes, by naming them."""
    if tokens[0].text == "causal":
        for previous, token, following in zip(tokens, tokens[1:], [*tokens[2:], tokens[0]], strict=False):
            if is_name(token) and previous.text != "==" and following.text != "(":
                yield Declaration("node", token, token.span)
    elif tokens[0].text in TABLES:
        dimensions = table_dimensions(tokens)
        yield from (Declaration("column", token, token.span) for token in dimensions)
        place = 0
        for previous, token in pairwise(dropwhile(lambda token: token.text != "{", tokens)):
            if previous.text in ENTRY_STARTS:
                place = 0
            elif previous.text == "*":
                place += 1
            if previous.text in (*ENTRY_STARTS, "*") and _is_value(token) and place < len(dimensions):
                yield Declaration("group", token, token.span, fold(dimensions[place].content))

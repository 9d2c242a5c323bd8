"""Specs as the editor sees them, saved or not, and their places in the editor's units."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from fairspec.diagnostics import Span, SpecError
from fairspec.language.loading import policies, read_file, text_of

# Unlike `str.splitlines`, the protocol and the parser know only these.
_LINE_END = re.compile(r"\r\n|\r|\n")
_BYTE_ORDER_MARK = "\ufeff"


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

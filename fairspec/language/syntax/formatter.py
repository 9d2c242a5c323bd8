"""A spec in its one layout, checked to say what it said before.

A statement is cut into chunks, which know where a space goes and where a line may break. `_Page` sets them in lines.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterator
from typing import NamedTuple

from fairspec.diagnostics import SpecError, diagnose
from fairspec.language.syntax.parsing import MOST_CHARACTERS, parse_document
from fairspec.language.syntax.tree import Node, ParsedFile, Token

_BYTE_ORDER_MARK = "\ufeff"

WIDTH = 100
INDENT = "  "

_TIGHT_NODES = frozenset({"number", "literal", "rule", "minus"})
_NO_SPACE_AFTER = frozenset({"(", "[", ".."})
_NO_SPACE_BEFORE = frozenset({")", "[", "]", ",", ":", ".."})
# Each of these carries on the line above, even inside braces, where a line end otherwise starts a new entry.
_BREAK_BEFORE = frozenset({"and", "or", "+", "-", "|", "->", "<->"})
_WITH_CLAUSES = frozenset({"require", "assume", "report"})
_TERMS = frozenset({"sum", "product", "literal", "word", "picked", "minus", "bracketed", "call"})


def format_text(text: str, path: str) -> str:
    """Raises `SpecError` for syntax errors. A byte order mark is kept, and every line ends as the first one does."""
    document = parse_document(text, path)
    if document.errors:
        raise SpecError(*document.errors)
    formatted = lay_out(document)
    if len(formatted) > MOST_CHARACTERS:
        message = f"once formatted, this spec would have more than {MOST_CHARACTERS:,} characters"
        raise SpecError(diagnose("limit", message, path=path))
    if formatted != document.text and _content(parse_document(formatted, path)) != _content(document):
        message = "formatting would change what this spec says, so it is left as it is"
        raise SpecError(diagnose("syntax", message, path=path, help="this is a bug in fairspec; please report it"))
    line_end = "\r\n" if "\r\n" in text[: text.find("\n") + 1] else "\n"
    return (_BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else "") + formatted.replace("\n", line_end)


def _content(document: ParsedFile) -> object:
    comments = [comment.text.rstrip() for comment in document.comments]
    return document.errors, [_shape(statement) for statement in document.statements], comments


def _shape(part: Node | Token) -> object:
    if isinstance(part, Token):
        return part.type, part.text
    return part.kind, [_shape(child) for child in _without_separators(part)]


def lay_out(document: ParsedFile) -> str:
    page = _Page(document)
    for statement in document.statements:
        page.add_statement(statement)
    return page.finish()


class _Page:
    def __init__(self, document: ParsedFile) -> None:
        self._source = document.text.split("\n")
        self._comments = deque(document.comments)
        self._lines: list[str] = []
        self._last_line = 0
        """Where the last token that was set stood in the source."""
        self._is_at_top = True
        """Whether the file or a block has just begun, where no blank line is kept."""

    def add_statement(self, statement: Node) -> None:
        chunks = _chunks_of(statement)
        self._add_entry(chunks, "", _reason_breaks(statement, chunks), is_causal=statement.kind == "causal")

    def finish(self) -> str:
        self._add_comments(len(self._source) + 1, "", keep_blanks=True)
        return "".join(f"{line}\n" for line in self._lines)

    def _add_entry(
        self, chunks: list[_Chunk], indent: str, breaks: Container[int] = (), is_causal: bool = False
    ) -> None:
        """A statement, or one entry in open braces."""
        self._start_line(chunks[0].token, indent, keep_blanks=True)
        margin, widths = indent, _unbroken_widths(chunks)
        for place, chunk in enumerate(chunks):
            overflows = len(self._lines[-1]) + widths[place] > WIDTH
            if place and (place in breaks or (chunk.may_break and overflows) or self._follows_comment(chunk.token)):
                margin = indent + INDENT
                self._start_line(chunk.token, margin, keep_blanks=False)
                width = widths[place] - 1 if chunk.is_spaced else widths[place]
                chunk, overflows = chunk._replace(is_spaced=False), len(margin) + width > WIDTH
            if chunk.braces and (is_causal or overflows or chunk.braces.closer.span.line > chunk.token.span.line):
                self._add_text(chunk._replace(braces=None).flat, chunk.token)
                self._add_block(chunk.braces, margin)
            else:
                self._add_text(chunk.flat, chunk.token)

    def _add_block(self, braces: _Braces, margin: str) -> None:
        self._is_at_top = True
        for entry in braces.entries:
            self._add_entry(entry, margin + INDENT)
        self._add_comments(braces.closer.span.line, margin + INDENT, keep_blanks=True)
        self._lines.append(margin)
        self._add_text("}", braces.closer)

    def _add_text(self, text: str, token: Token) -> None:
        self._lines[-1] += text
        self._last_line = token.span.line

    def _follows_comment(self, token: Token) -> bool:
        return bool(self._comments) and self._comments[0].span.line < token.span.line

    def _start_line(self, token: Token, indent: str, keep_blanks: bool) -> None:
        self._add_comments(token.span.line, indent, keep_blanks)
        self._add_line(indent, token.span.line, keep_blanks)

    def _add_comments(self, before_line: int, indent: str, keep_blanks: bool) -> None:
        while self._comments and self._comments[0].span.line < before_line:
            comment = self._comments.popleft()
            if comment.span.line == self._last_line:
                self._lines[-1] += f"  {comment.text.rstrip()}"
            else:
                self._add_line(indent + comment.text.rstrip(), comment.span.line, keep_blanks)

    def _add_line(self, text: str, source_line: int, keep_blanks: bool) -> None:
        is_new = source_line > self._last_line
        if keep_blanks and is_new and not self._is_at_top and not self._source[source_line - 2].strip():
            self._lines.append("")
        self._lines.append(text)
        self._is_at_top = False


def _reason_breaks(statement: Node, chunks: list[_Chunk]) -> tuple[int, ...]:
    """A reason has a line to itself if its author began one for it, or if the statement is too long."""
    reason = statement.node("because")
    if reason is None:
        return ()
    place = [chunk.token for chunk in chunks].index(reason.first)
    is_apart = reason.first.span.line > chunks[place - 1].token.span.line
    return (place, place + 2) if is_apart or sum(len(chunk.flat) for chunk in chunks) > WIDTH else ()


def _unbroken_widths(chunks: list[_Chunk]) -> list[int]:
    """For each chunk, the width from it to the next place where the line may break."""
    widths, rest = [], 0
    for chunk in reversed(chunks):
        widths.append(rest + len(chunk.flat))
        rest = 0 if chunk.may_break else widths[-1]
    return widths[::-1]


class _Chunk(NamedTuple):
    """A token, or the `{` of a list together with the rest of the list."""

    token: Token
    is_spaced: bool
    may_break: bool
    braces: _Braces | None = None

    @property
    def flat(self) -> str:
        """Its text on one line, with the space before it."""
        text = self.token.text
        if self.braces:
            entries = ("".join(chunk.flat for chunk in entry).lstrip() for entry in self.braces.entries)
            text = f"{{ {', '.join(entries)} }}"
        return f" {text}" if self.is_spaced else text


class _Braces(NamedTuple):
    entries: list[list[_Chunk]]
    closer: Token


def _chunks_of(node: Node) -> list[_Chunk]:
    return list(_chunks(node, is_spaced=False, may_break=False))


def _without_separators(node: Node) -> list[Node | Token]:
    """The children, less the commas and line ends between entries in braces, which are only layout."""
    if not node.has("{"):
        return node.children
    return [child for child in node.children if isinstance(child, Node) or child.type not in ("COMMA", "NEWLINE")]


def _chunks(node: Node, is_spaced: bool, may_break: bool) -> Iterator[_Chunk]:
    for place, child in enumerate(node.children):
        if place:
            is_spaced = _is_spaced(node, place)
            may_break = is_spaced and _may_break(node, place)
        if isinstance(child, Node):
            yield from _chunks(child, is_spaced, may_break)
        elif child.text == "{":
            entries = [_chunks_of(entry) for entry in node.children[place:] if isinstance(entry, Node)]
            yield _Chunk(child, is_spaced, may_break, _Braces(entries, node.last))
            return
        else:
            yield _Chunk(child, is_spaced, may_break)


def _is_spaced(node: Node, place: int) -> bool:
    before, sign = _sign(node.children[place - 1]), _sign(node.children[place])
    if node.kind in _TIGHT_NODES or before in _NO_SPACE_AFTER or sign in _NO_SPACE_BEFORE:
        return False
    if node.kind == "product" and place <= 2:
        # A fraction, such as `1/20`, reads as one number.
        return [_sign(each) or getattr(each, "kind", "") for each in node.children[:3]] != ["literal", "/", "literal"]
    return not (node.kind in ("call", "period") and sign == "(")


def _may_break(node: Node, place: int) -> bool:
    child = node.children[place]
    if _sign(node.children[place - 1]) == "," or _sign(child) in _BREAK_BEFORE:
        return True
    if node.kind not in _WITH_CLAUSES:
        return False
    return child.kind not in _TERMS if isinstance(child, Node) else child.text != ","


def _sign(child: Node | Token) -> str:
    return child.text if isinstance(child, Token) and child.type != "NAME" else ""

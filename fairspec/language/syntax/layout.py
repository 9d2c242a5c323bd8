"""A document's statements and comments, set in lines."""

from collections import deque
from collections.abc import Container

from fairspec.language.syntax.spacing import Braces, Piece, pieces_of
from fairspec.language.syntax.tree import Document, Node, Token

WIDTH = 100
INDENT = "  "


def lay_out(document: Document) -> str:
    page = _Page(document)
    for statement in document.statements:
        page.add_statement(statement)
    return page.finish()


class _Page:
    def __init__(self, document: Document) -> None:
        self._source = document.text.split("\n")
        self._comments = deque(document.comments)
        self._lines: list[str] = []
        self._last_line = 0
        """Where the last token that was set stood in the source."""
        self._is_at_top = True
        """Whether the file or a block has just begun, where no blank line is kept."""

    def add_statement(self, statement: Node) -> None:
        pieces = pieces_of(statement)
        self._add_entry(pieces, "", _reason_breaks(statement, pieces), is_causal=statement.kind == "causal")

    def finish(self) -> str:
        self._add_comments(len(self._source) + 1, "", keep_blanks=True)
        return "".join(f"{line}\n" for line in self._lines)

    def _add_entry(
        self, pieces: list[Piece], indent: str, breaks: Container[int] = (), is_causal: bool = False
    ) -> None:
        """A statement, or one entry in open braces."""
        self._start_line(pieces[0].token, indent, keep_blanks=True)
        margin, widths = indent, _unbroken_widths(pieces)
        for place, piece in enumerate(pieces):
            overflows = len(self._lines[-1]) + widths[place] > WIDTH
            if place and (place in breaks or (piece.may_break and overflows) or self._follows_comment(piece.token)):
                margin = indent + INDENT
                self._start_line(piece.token, margin, keep_blanks=False)
                piece = piece._replace(is_spaced=False)
                overflows = len(margin) + widths[place] - pieces[place].is_spaced > WIDTH
            if piece.braces and (is_causal or overflows or piece.braces.closer.span.line > piece.token.span.line):
                self._add_text(piece._replace(braces=None).flat, piece.token)
                self._add_block(piece.braces, margin)
            else:
                self._add_text(piece.flat, piece.token)

    def _add_block(self, braces: Braces, margin: str) -> None:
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


def _reason_breaks(statement: Node, pieces: list[Piece]) -> tuple[int, ...]:
    """A reason has a line to itself if its author began one for it, or if the statement is too long."""
    if not (reason := statement.node("because")):
        return ()
    place = [piece.token for piece in pieces].index(reason.first)
    is_apart = reason.first.span.line > pieces[place - 1].token.span.line
    return (place, place + 2) if is_apart or sum(len(piece.flat) for piece in pieces) > WIDTH else ()


def _unbroken_widths(pieces: list[Piece]) -> list[int]:
    """For each piece, the width from it to the next place where the line may break."""
    widths, rest = [], 0
    for piece in reversed(pieces):
        widths.append(rest + len(piece.flat))
        rest = 0 if piece.may_break else widths[-1]
    return widths[::-1]

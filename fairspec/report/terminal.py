"""What all terminal output shares: colour, safe text and aligned columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Control codes, line separators, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile("\x1b\\[[0-9]*m")


class Style(NamedTuple):
    colour: bool = False

    def _paint(self, code: int, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and text else text

    def bold(self, text: str) -> str:
        return self._paint(1, text)

    def dim(self, text: str) -> str:
        return self._paint(2, text)

    def red(self, text: str) -> str:
        return self._paint(31, text)

    def green(self, text: str) -> str:
        return self._paint(32, text)

    def yellow(self, text: str) -> str:
        return self._paint(33, text)

    def blue(self, text: str) -> str:
        return self._paint(34, text)


def plain(text: str) -> str:
    """A user's text, made unable to drive the terminal or to start a line of its own."""
    return _UNSAFE.sub(lambda code: "    " if code[0] == "\t" else ascii(code[0])[1:-1], text)


def width(text: str) -> int:
    """How many terminal columns `text` takes."""
    text = _COLOUR.sub("", text)
    if text.isascii():
        return len(text)
    visible = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in visible)


def grid(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Lines with aligned columns: the first `left` to the left, the rest to the right."""
    count = max(map(len, rows), default=0)
    widths = [max(width(row[place]) for row in rows if place < len(row)) for place in range(count)]

    def padded(row: Sequence[str]) -> Iterable[str]:
        for place, text in enumerate(row):
            gap = " " * (widths[place] - width(text))
            yield text + gap if place < left else gap + text

    return ["  ".join(padded(row)).rstrip() for row in rows]

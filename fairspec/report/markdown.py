"""GitHub-flavoured Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence

from fairspec.report.terminal import plain

_SIGNS = re.compile(r"[\\`*\[\]<>~&#$]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[-= ]|$)")
# GitHub links these and notifies people even when the sign is escaped, but never inside a code span.
_LINKED = re.compile(r"@\w|#\d|://|www\.", re.IGNORECASE)


def escaped(text: str) -> str:
    """One line that shows `text` as it is, in a paragraph, a heading or a table cell."""
    words = plain(text).strip().split(" ")
    line = " ".join(code(word) if _LINKED.search(word) else _SIGNS.sub(r"\\\g<0>", word) for word in words)
    return _LIST_MARK.sub(r"\1\\\2", line)


def code(text: str) -> str:
    """An inline code span. `table` escapes any bar in it, since only a table would take that escape away again."""
    text = plain(text)
    fence = "`" * (_longest_fence(text) + 1)
    gap = " " if text.strip() and {text[0], text[-1]} & {"`", " "} else ""
    return f"{fence}{gap}{text}{gap}{fence}" if text else ""


def block(text: str, language: str = "text") -> list[str]:
    """A fenced block that nothing in `text` can close."""
    fence = "`" * max(3, _longest_fence(text) + 1)
    return [f"{fence}{language}", *map(plain, text.split("\n")), fence]


def table(rows: Iterable[Sequence[str]]) -> list[str]:
    """The first row is the header. Cells are Markdown, from `escaped` or `code`."""
    header, *body = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    return [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body)]


def _longest_fence(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

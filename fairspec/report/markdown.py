"""Documents as GitHub-flavoured Markdown, in which a user's text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, assert_never

from fairspec.report import document as doc
from fairspec.report.diagnostics import render_diagnostic
from fairspec.report.terminal import Style, plain
from fairspec.report.text import as_one_line

if TYPE_CHECKING:
    from fairspec.report.runs import Run

_SIGNS = re.compile(r"[\\`*\[\]<>~&#$]|(?<![^\W_])_|_(?![^\W_])")
_LIST_MARK = re.compile(r"^(\d*)([-+=.)])(?=[-= ]|$)")
# GitHub links these and notifies people even when the sign is escaped, but never inside a code span.
_LINKED = re.compile(r"@\w|#\d|://|www\.", re.IGNORECASE)


def render(run: "Run") -> str:
    """For a pull request or a job's summary."""
    return f"### {run.headline}\n\n{as_markdown(run.documents())}".rstrip()


def as_markdown(documents: Iterable[doc.Document]) -> str:
    blocks: list[doc.Block] = []
    for each in documents:
        blocks += [doc.Paragraph(each.headline), *each.summary, *each.preamble, *each.body]
    return _joined(blocks)


def _joined(blocks: Iterable[doc.Block]) -> str:
    return "\n\n".join(passage for each in blocks for passage in _passages(each) if passage)


def _passages(content: doc.Block) -> Iterator[str]:
    match content:
        case doc.Paragraph(text):
            yield escaped(text)
        case doc.Items(items):
            yield "\n".join(f"- {escaped(item)}" for item in items)
        case doc.Definitions(title, terms):
            yield _joined([doc.Card(doc.strong(title), [doc.Card(term, [doc.Items(lines)]) for term, lines in terms])])
        case doc.Patch(lines):
            yield "\n".join(block("\n".join(lines), "diff"))
        case doc.Diagnostics(diagnostics):
            yield from ("\n".join(block(render_diagnostic(each, Style()))) for each in diagnostics)
        case doc.Table(title=title, note=note):
            yield escaped(title)
            for part in content.parts():
                rows = (part.header or [""] * len(part.rows[0]), *part.rows)
                yield "\n".join(table([escaped(cell) for cell in row] for row in rows))
            yield escaped(note)
        case doc.Card(heading, body, badge):
            yield from (escaped([badge, " ", heading] if badge else heading), _joined(body))
        case doc.Verdicts(verdicts):
            findings = [[badge, heading, as_one_line(body)] for badge, heading, body in verdicts]
            yield _joined([doc.Table(["Verdict", "Statement", "Finding"], findings)] if findings else [])
        case doc.Section(title, blocks, explanation, is_folded=True):
            yield f"<details><summary>{escaped(title)}</summary>"
            yield from (escaped(explanation), _joined(blocks), "</details>")
        case doc.Section(title, blocks, explanation):
            yield from (title and f"#### {escaped(title)}", escaped(explanation), _joined(blocks))
        case doc.Columns(blocks):
            yield _joined(blocks)
        case doc.Plot():
            pass
        case _:
            assert_never(content)


def escaped(text: doc.Text) -> str:
    """One line that shows `text` as it is, in a paragraph, a heading or a table cell."""
    return _LIST_MARK.sub(r"\1\\\2", _inline(text).strip())


def _inline(text: doc.Text) -> str:
    match text:
        case str():
            words = plain(text).split(" ")
            return " ".join(code(word) if _LINKED.search(word) else _SIGNS.sub(r"\\\g<0>", word) for word in words)
        case doc.Marked("code", words):
            return code(words)
        case doc.Marked("strong", words) | doc.Badge("bad" | "doubt", words):
            return f"**{_inline(words)}**"
        case doc.Marked(_, words) | doc.Badge(_, words):
            return _inline(words)
        case _:
            return "".join(map(_inline, text))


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

"""A document as text for a terminal."""

from collections.abc import Iterable, Iterator
from textwrap import wrap
from typing import assert_never

from fairspec.report import document as doc
from fairspec.report.diagnostics import render_diagnostics
from fairspec.report.terminal import Style, grid, plain, width

_WIDTH = 100
"""Prose is wrapped at this, and a wider table continues below."""


def as_text(document: doc.Document, style: Style) -> str:
    lead = doc.Section("", [doc.Paragraph(document.headline), *document.summary])
    passages = ("\n".join(_lines(block, style)) for block in (*document.preamble, lead, *document.body))
    return "\n\n".join(filter(None, passages))


def as_one_line(blocks: Iterable[doc.Block]) -> str:
    """For a table's cell, or a CI format's message."""
    return "; ".join(" ".join(line.split()) for line in _all_lines(blocks, Style()))


def _all_lines(blocks: Iterable[doc.Block], style: Style, indent: int = 0) -> Iterator[str]:
    return (" " * indent + line for block in blocks for line in _lines(block, style))


def _lines(block: doc.Block, style: Style) -> Iterator[str]:
    match block:
        case doc.Paragraph(text, "prose"):
            yield from wrap(_inline(text, Style()), _WIDTH)
        case doc.Paragraph(text, "footnote"):
            lines = wrap(_inline(text, Style()), _WIDTH, initial_indent="note: ", subsequent_indent="      ")
            yield from map(style.dim, lines)
        case doc.Paragraph(text, role):
            yield style.dim(_inline(text, style)) if role == "note" else _inline(text, style)
        case doc.Items(items, is_indented):
            yield from _all_lines(map(doc.Paragraph, items), style, 2 if is_indented else 0)
        case doc.Definitions(title, terms):
            yield from _lines(doc.Card(title, [doc.Card(term, [doc.Items(lines)]) for term, lines in terms]), style)
        case doc.Patch(lines):
            paints = {"-": style.red, "+": style.green}
            yield from (paints.get(line[0], str)(plain(line)) for line in lines)
        case doc.Diagnostics(diagnostics):
            yield from render_diagnostics(diagnostics, style).split("\n")
        case doc.Table() if block.title:
            yield from _lines(doc.Card(block.title, [block._replace(title="")]), style)
        case doc.Table():
            yield from _table(block, style)
        case doc.Card(heading, body, badge):
            yield _inline([badge, " ", heading] if badge else heading, style)
            yield from _all_lines(body, style, 2)
        case doc.Verdicts(rows):
            indent = max((len(badge.word) + 2 for badge, _, _ in rows), default=0)
            for badge, heading, body in rows:
                yield _inline([badge, " " * (indent - len(badge.word)), heading], style)
                yield from _all_lines(body, style, indent)
        case doc.Section() | doc.Columns():
            yield from _all_lines(block.blocks, style)
        case doc.Plot():
            pass
        case _:
            assert_never(block)


def _table(table: doc.Table, style: Style) -> Iterator[str]:
    """As many groups of columns as fit stand side by side."""
    parts: list[list[range]] = []
    for group in table.column_groups:
        if parts and max(map(width, _grid(table.part([*parts[-1], group]), style))) <= _WIDTH:
            parts[-1].append(group)
        else:
            parts.append([group])
    first, *others = [table.part(groups) for groups in parts] or [table]
    yield from _grid(first, style)
    for part in others:
        yield from ("", *_grid(part, style))
    if table.note:
        yield _inline(table.note, style)


def _grid(table: doc.Table, style: Style) -> list[str]:
    rows = [[_inline(cell, style) for cell in row] for row in table.rows]
    if table.header:
        rows.insert(0, [style.bold(_inline(cell, style)) for cell in table.header])
    return grid(rows, table.left)


def _inline(text: doc.Text, style: Style) -> str:
    match text:
        case str():
            return plain(text)
        case doc.Badge(tone, word):
            paints = {"bad": style.red, "doubt": style.yellow, "good": style.green}
            return style.bold(paints.get(tone, str)(plain(word)))
        case doc.Marked(mark, words):
            return {"strong": style.bold, "aside": style.dim}.get(mark, str)(plain(words))
        case _:
            return "".join(_inline(each, style) for each in text)

"""Every kind of block, in every format."""

from typing import get_args
from xml.etree import ElementTree

import cmarkgfm
import pytest

from fairspec.diagnostics import diagnose
from fairspec.report import document as doc
from fairspec.report.html import as_fragment
from fairspec.report.markdown import as_markdown
from fairspec.report.terminal import Style
from fairspec.report.text import as_text

ODD = "<i>*x*</i> | [a](b) &amp; \x1b"
SHOWN = ODD.replace("\x1b", "\\x1b")
LINE = doc.Paragraph(ODD)
BLOCKS = [
    *(doc.Paragraph(["a ", mark(ODD), " b"]) for mark in (doc.code, doc.strong, doc.aside, doc.message)),
    doc.Items([ODD]),
    doc.Definitions("Terms", [(ODD, ["meaning"])]),
    doc.Patch([f"+ {ODD}"]),
    doc.Diagnostics([diagnose("misuse", ODD)]),
    doc.Table(["a", ODD], [["b", "c"]]),
    doc.Table((), [["b", ODD]]),
    doc.Table(["a"], [["b"]], title=ODD),
    doc.Table(["a"], [["b"]], note=ODD),
    doc.Card(ODD, badge=doc.Badge("bad", "fail")),
    doc.Verdicts([(doc.Badge("good", "pass"), "heading", [LINE])]),
    doc.Columns([LINE, doc.Plot("<svg></svg>")], "pair"),
    doc.Section("Title", [LINE]),
    doc.Section("Title", [LINE], is_folded=True),
]


def formats(block):
    """As text, and as the trees that a browser would make of the Markdown and of the HTML."""
    document = doc.Document("subject", None, body=[block])
    github = cmarkgfm.github_flavored_markdown_to_html(as_markdown([document]), cmarkgfm.Options.CMARK_OPT_UNSAFE)
    trees = [ElementTree.fromstring(f"<page>{html}</page>") for html in (github, as_fragment([document]))]
    return as_text(document, Style()), trees


def test_no_kind_of_block_is_left_out():
    assert {type(block) for block in BLOCKS} | {doc.Plot} == set(get_args(doc.Block))


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: type(block).__name__)
def test_users_text_is_shown_as_text(block):
    text, trees = formats(block)
    assert SHOWN in text
    for tree in trees:
        assert SHOWN in "".join(tree.itertext())
        assert not {"i", "em", "a"} & {each.tag for each in tree.iter()}


def test_a_wide_table_is_split_and_repeats_its_labels():
    values = [letter * 25 for letter in "abcd"]
    groups = [range(at, at + 1) for at in range(1, 5)]
    text, trees = formats(doc.Table(["name", *"ABCD"], [["row", *values]], column_groups=groups))
    expected = [["row", *values[:3]], ["row", values[3]]]
    assert [line.split() for line in text.split("\n") if line.startswith("row")] == expected
    for tree in trees:
        assert [[cell.text for cell in row] for row in tree.iterfind(".//tbody/tr")] == expected

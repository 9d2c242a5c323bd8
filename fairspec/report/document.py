"""A report as blocks, which `text`, `markdown` and `html` each write out.

Every string in it is text as it should be read. Escaping it is the writer's job.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from fairspec.diagnostics import Diagnostic

Tone = Literal["bad", "doubt", "plain", "good"]
TONES: dict[int, Tone] = {0: "good", 1: "bad", 2: "bad", 3: "doubt"}
"""For each exit code."""


class Badge(NamedTuple):
    """A verdict, or another word that should catch the eye."""

    tone: Tone
    word: str


class Marked(NamedTuple):
    mark: Literal["code", "strong", "aside", "message"]
    text: str


Text = str | Badge | Marked | list["Text"]


def code(text: str) -> Marked:
    return Marked("code", text)


def strong(text: str) -> Marked:
    return Marked("strong", text)


def aside(text: str) -> Marked:
    return Marked("aside", text)


def message(text: str) -> Marked:
    """A line in a diagnostic's style: lower case, with code in backticks. A page makes a sentence of it."""
    return Marked("message", text)


class Paragraph(NamedTuple):
    """In a terminal it is one line, unless it is `prose` or a `footnote`, which are wrapped."""

    text: Text
    role: Literal["body", "prose", "finding", "reason", "note", "footnote"] = "body"


class Items(NamedTuple):
    items: Sequence[Text]
    is_indented: bool = False


class Definitions(NamedTuple):
    """Each term has one or more lines."""

    title: str
    terms: Sequence[tuple[str, Sequence[Text]]]


class Patch(NamedTuple):
    """Lines of a spec, each after `+`, `-` or a space."""

    lines: Sequence[str]


class Diagnostics(NamedTuple):
    """Each is shown with an excerpt of the spec."""

    diagnostics: Sequence[Diagnostic]


class Table(NamedTuple):
    """A row of one cell is a heading or a remark among the other rows.

    The first `left` columns are aligned to the left. A table that is too wide is split between its `column_groups`,
    and each part repeats the columns that come before them.
    """

    header: Sequence[Text]
    rows: Sequence[Sequence[Text]]
    title: str = ""
    note: Text = ""
    left: int = 1
    column_groups: Sequence[range] = ()

    def part(self, groups: Sequence[range]) -> "Table":
        kept = [*range(self.column_groups[0].start), *(column for group in groups for column in group)]
        header, *rows = ([row[at] for at in kept if at < len(row)] for row in (self.header, *self.rows))
        return self._replace(header=header, rows=rows, column_groups=())

    def parts(self) -> list["Table"]:
        """For a format that cannot measure its width: three groups of columns at a time."""
        groups = self.column_groups
        return [self.part(groups[start : start + 3]) for start in range(0, len(groups), 3)] or [self]


class Plot(NamedTuple):
    """Only a page shows it. `svg` is ours, and is the one string that is not escaped."""

    svg: str
    title: str = ""
    caption: str = ""
    size: Literal["fill", "single", "wide"] = "fill"


class Card(NamedTuple):
    """One thing that was found, and what there is to say about it."""

    heading: Text
    body: Sequence["Block"] = ()
    badge: Badge | None = None


class Verdicts(NamedTuple):
    """A compact list of things that each have a verdict."""

    rows: Sequence[tuple[Badge, Text, Sequence["Block"]]]


class Columns(NamedTuple):
    """Blocks that stand side by side on a page, if there is room."""

    blocks: Sequence["Block"]
    layout: Literal["pair", "groups", "panels"]


class Section(NamedTuple):
    """A terminal shows only its blocks, with no blank lines between them. If it `is_folded`, Markdown hides it."""

    title: str
    blocks: Sequence["Block"]
    explanation: str = ""
    is_folded: bool = False


Block = Paragraph | Items | Definitions | Patch | Diagnostics | Table | Plot | Card | Verdicts | Columns | Section


class Document(NamedTuple):
    """All that is said of one spec or one dataset.

    It leads with its `headline`, or on a page with a banner of its `subject`, `verdict` and `title`. The `summary`
    belongs to that lead. A terminal is read from the bottom, so there the `preamble` comes before it.
    """

    subject: str
    verdict: Badge | None
    headline: Text = ""
    title: str | None = None
    summary: Sequence[Block] = ()
    preamble: Sequence[Block] = ()
    body: Sequence[Block] = ()

"""Documents as one page, or as a piece of a notebook. Neither has a script or uses the network."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from typing import assert_never

from markupsafe import Markup

from fairspec.diagnostics import Diagnostic, Label
from fairspec.report import document as doc
from fairspec.report.terminal import plain
from fairspec.report.wording import MOST_ON_A_PAGE, PLAIN, place

_PAGE = Markup("""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>body {{ margin: 0; background: #fff }} body > .fairspec {{ margin: 0 auto }} @page {{ margin: 16mm }}</style>
</head>
<body>
{body}
</body>
</html>
""")
_CAVEAT = Markup(
    "The <em>spec</em> is the file in which this system's owners say what they mean by fair. A verdict is about that "
    "file and its inputs as given. It is not a finding of legal compliance."
)
_SIGNS: dict[doc.Tone, str] = {"bad": "✕", "doubt": "?", "plain": "\N{EN DASH}", "good": "✓"}
"""Worst first."""
_SEVERITIES: dict[str, doc.Tone] = {"error": "bad", "warning": "doubt", "note": "plain"}
_CLASSES = {"finding": "fs-finding", "reason": "fs-because", "note": "fs-note", "footnote": "fs-note"}
_MOST_LABELS = 12


def as_page(documents: Sequence[doc.Document]) -> str:
    title = f"Fairness report: {documents[0].subject}" if len(documents) == 1 else "Fairness report"
    return str(_PAGE.format(title=plain(title), body=Markup(as_fragment(documents))))


def as_fragment(documents: Sequence[doc.Document]) -> str:
    content = [_tag("article", *_article(documents[0]))] if len(documents) == 1 else _several(documents)
    style = _tag("style", Markup(files("fairspec.report").joinpath("style.css").read_text(encoding="utf-8")))
    # The last two classes keep a notebook from setting $x$ as mathematics.
    return str(_tag("div.fairspec tex2jax_ignore mathjax_ignore", style, *content))


def _tag(name: str, *content: str, **attributes: str) -> Markup:
    """`name` may end in a dot and its classes. All content is escaped, unless it is `Markup` already."""
    name, _, classes = name.partition(".")
    if classes:
        attributes["class"] = classes
    listed = Markup().join(Markup(' {}="{}"').format(key.replace("_", "-"), value) for key, value in attributes.items())
    inside = Markup().join(each if isinstance(each, Markup) else plain(each) for each in content)
    end = "" if name in ("a", "b", "code", "span", "td", "th") else "\n"
    return Markup(f"<{name}{listed}>{inside}</{name}>{end}")


def _several(documents: Sequence[doc.Document]) -> Iterator[Markup]:
    """They open with their verdicts, worst first."""
    judged = [(each.verdict, each) for each in documents if each.verdict]
    judged.sort(key=lambda pair: list(_SIGNS).index(pair[0].tone))
    tones = [verdict.tone for verdict, _ in judged]
    if not tones:
        heading = "Nothing was checked"
    elif troubled := tones.count("bad") + tones.count("doubt"):
        heading = f"{troubled} of {len(tones)} files did not pass outright"
    elif "plain" in tones:
        heading = f"Figures for {len(tones)} files, with nothing judged"
    else:
        heading = f"All {len(tones)} files passed"
    links, articles = [], []
    for number, (verdict, document) in enumerate(judged, 1):
        links.append(_tag("li", _inline(verdict), " ", _tag("a", document.subject, href=f"#file-{number}")))
        articles.append(_tag("article.fs-one-of-many", *_article(document), id=f"file-{number}"))
    yield _tag("header", _tag("p.fs-kicker", "Fairness report"), _tag("h1", heading), _tag("ul.fs-summary", *links))
    yield from articles


def _article(document: doc.Document) -> Iterator[Markup]:
    if verdict := document.verdict:
        title = _tag("span.fs-title", document.title) if document.title else ""
        heading = _tag("h1", _sign(verdict), f" {verdict.word}", title)
        banner = _tag(f"div.fs-verdict fs-{verdict.tone}", heading, _blocks(document.summary))
        kicker = _tag("p.fs-kicker", f"Fairness report · {document.subject}")
        yield _tag("header", kicker, banner, _tag("p.fs-note", _CAVEAT))
    yield _blocks([*document.preamble, *document.body])


def _blocks(blocks: Iterable[doc.Block]) -> Markup:
    return Markup().join(map(_block, blocks))


def _block(block: doc.Block) -> Markup:
    match block:
        case doc.Paragraph(text, role):
            return _optional(f"p.{_CLASSES.get(role, '')}", text)
        case doc.Items(items):
            return _tag("ul", *(_tag("li", _inline(item)) for item in items)) if items else Markup()
        case doc.Definitions(title, terms):
            entries = (_tag("dt", term) + _tag("dd", Markup("<br>").join(map(_inline, lines))) for term, lines in terms)
            return _optional("h3", title) + _tag("dl", *entries)
        case doc.Patch(lines):
            return _tag("p", Markup("<br>").join(_tag("code", line) for line in lines))
        case doc.Diagnostics(diagnostics):
            cut = len(diagnostics) - MOST_ON_A_PAGE
            cards = Markup().join(map(_diagnostic, diagnostics[:MOST_ON_A_PAGE]))
            return cards + _optional("p", doc.message(PLAIN.more(cut)) if cut > 0 else "")
        case doc.Table(title=title, note=note):
            return _optional("h3", title) + Markup().join(map(_table, block.parts())) + _optional("p.fs-note", note)
        case doc.Plot(svg, title, caption, size):
            return _tag(f"figure.fs-{size}", _optional("h4", title), Markup(svg), _optional("figcaption", caption))
        case doc.Card(heading, body, badge):
            return _tag("div.fs-card", _tag("h3", _inline([badge, " ", heading] if badge else heading)), _blocks(body))
        case doc.Verdicts(rows):
            return _tag("ul.fs-summary", *(_verdict_row(*row) for row in rows)) if rows else Markup()
        case doc.Columns(blocks, layout):
            return _tag(f"div.fs-{layout}", _blocks(blocks)) if blocks else Markup()
        case doc.Section(title, blocks, explanation):
            return _tag("section", _optional("h2", title), _optional("p.fs-note", explanation), _blocks(blocks))
        case _:
            assert_never(block)


def _optional(name: str, text: doc.Text) -> Markup:
    return _tag(name, _inline(text)) if text else Markup()


def _verdict_row(badge: doc.Badge, heading: doc.Text, body: Sequence[doc.Block]) -> Markup:
    return _tag("li", _inline(badge), " ", _tag("div", _inline(heading), _blocks(body)))


def _table(table: doc.Table) -> Markup:
    count = max(map(len, (table.header, *table.rows)))
    rows = []
    for label, *cells in table.rows:
        if cells:
            rows.append(_tag("tr", _tag("th", _inline(label), scope="row"), *(_tag("td", _inline(c)) for c in cells)))
        else:
            rows.append(_tag("tr.fs-between", _tag("th", _inline(label), colspan=str(count))))
    header = _tag("tr", *(_tag("th", _inline(cell), scope="col") for cell in table.header))
    content = _tag("table.fs-narrow" if count < 3 else "table", _tag("thead", header), _tag("tbody", *rows))
    hint = _optional("p.fs-note fs-on-phones", "Scroll the table sideways for more columns." if count > 4 else "")
    return hint + _tag("div.fs-scroll", content, tabindex="0")


def _diagnostic(diagnostic: Diagnostic) -> Markup:
    badge = doc.Badge(_SEVERITIES[diagnostic.severity], diagnostic.severity.capitalize())
    content = [_tag("h3", _inline([badge, " ", doc.message(diagnostic.message)]))]
    lines = [_label(label, diagnostic.path) for label in diagnostic.labels[:_MOST_LABELS]]
    if len(diagnostic.labels) > _MOST_LABELS:
        lines.append(_tag("li", f"And {len(diagnostic.labels) - _MOST_LABELS} more lines."))
    if lines:
        content.append(_tag("ul.fs-lines", *lines))
    for title, messages in (("Why.", diagnostic.why), ("What can be done.", diagnostic.help)):
        if messages:
            content.append(_tag("p", Markup(" ").join(map(_inline, [doc.strong(title), *map(doc.message, messages)]))))
    return _tag("div.fs-card", *content)


def _label(label: Label, home: str | None) -> Markup:
    source = label.span.source_line.strip()
    where = place(label.span.path, label.span.line, home)
    remark = _tag("span.fs-note", where, _with_code(f": {label.text}") if label.text else "")
    return _tag("li", _tag("code", source if len(source) <= 160 else f"{source[:157]}..."), " ", remark)


def _sign(badge: doc.Badge) -> Markup:
    return _tag("span", _SIGNS[badge.tone], aria_hidden="true")


def _inline(text: doc.Text) -> Markup:
    match text:
        case str():
            return Markup.escape(plain(text))
        case doc.Badge(tone, word):
            return _tag(f"span.fs-badge fs-{tone}", _sign(text), f" {word}")
        case doc.Marked("message", words):
            return _with_code(_sentence(words))
        case doc.Marked(mark, words):
            return _tag({"code": "code", "strong": "b", "aside": "span.fs-note"}[mark], words)
        case _:
            return Markup().join(map(_inline, text))


def _sentence(text: str) -> str:
    """With a full stop, and a capital unless its first word may be a name."""
    first = text.partition(" ")[0]
    if first.rstrip(":,").removesuffix("'s").isalpha():
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."


def _with_code(text: str) -> Markup:
    """What is between backticks is set as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        return _inline(text)
    return Markup().join(_tag("code", piece) if at % 2 else _inline(piece) for at, piece in enumerate(pieces))

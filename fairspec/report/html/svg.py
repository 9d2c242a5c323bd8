"""A matplotlib figure as SVG that can stand inside a page."""

import io
import re
import warnings
from collections.abc import Callable
from hashlib import sha256

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from fairspec.report.terminal import plain

INK, GREY, FAINT, RED = "#1c2430", "#5b6572", "#dfe3e8", "#b3261e"
WIDTH = 5.0
"""In inches: narrow enough that its text can be read on a phone."""

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairspec",
    "text.parse_math": False,
    "font.size": 11.5,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "hatch.linewidth": 0.6,
}


def inline_svg(draw: Callable[[], Figure], description: str) -> Markup:
    """The user's own matplotlib settings neither affect it nor are changed."""
    text = io.StringIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # The browser sets the text.
        draw().savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    opening, body = re.split(r"(?<=>)", text.getvalue()[text.getvalue().index("<svg") :], maxsplit=1)
    (box,) = re.findall(r'viewBox="([^"]*)"', opening)
    # Its style sheet would apply to the whole document, and its ids must differ from those of other figures.
    body = re.sub(r"<style.*?</style>", "", re.sub(r'<g id="[^"]*"', "<g", body), flags=re.DOTALL)
    prefix = "f" + sha256((description + body).encode(errors="replace")).hexdigest()[:8]
    body = re.sub(r"<[^>]*>", lambda tag: re.sub(r'( id="|href="#|url\(#)', rf"\1{prefix}", tag[0]), body)
    start = Markup('<svg viewBox="{}" role="img" aria-label="{}">').format(box, plain(description))
    return start + Markup(re.sub(r"\s*\n\s*", " ", body))

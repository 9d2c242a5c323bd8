"""What every part of the resolver shares: limits, literals, name look-up, and a place to put errors.

Each limit is far above real use, and keeps a refusal quick.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from fairspec.diagnostics import Diagnostic, Fix, Label, Span, SpecError, diagnose
from fairspec.diagnostics.wording import closest, code_listing
from fairspec.language.syntax.tree import Node, Token
from fairspec.model.values import Value, fold, number_value, value_of

MOST_FILES = 50
MOST_STATEMENTS = 1_000
"""In a spec and all that it imports."""
MOST_REQUIREMENTS = 5_000
"""Once each line has been written out for each of its subjects."""

MOST_ATTRIBUTES = 100
"""Protected attributes, with the columns that a `given` or a table names."""
MOST_TERMS = 200
"""In one expression, with the user's own metrics written out."""
MOST_BINS = 100

MOST_ESTIMATED = 12
MOST_CLASSES = 50

MOST_STAGES = 20
MOST_COMMON_DIGITS = 200
"""In the common denominator of a table of shares, which every sum over its groups carries."""
MOST_EDGES = 200_000


def error(rule: str, message: str, span: Span, label: str = "", **details: Any) -> SpecError:
    return SpecError(diagnose(rule, message, span, label, **details))


def unknown(
    what: str, word: str, span: Span, known: Iterable[str], other_names: Mapping[str, str] | None = None, hint: str = ""
) -> SpecError:
    """`known` holds each name as a spec would write it."""
    known = list(known)
    meant = closest(word, known, other_names)
    choices = f"choose from {code_listing(known, 'or', most=40)}" if known else ""
    return error(
        "unknown-name",
        f"unknown {what} `{word}`",
        span,
        help=f"did you mean `{meant}`?" if meant else hint or choices,
        fixes=[Fix(f"write `{meant}`", span, meant)] if meant else [],
    )


def repeated(what: str, span: Span, first: Span) -> SpecError:
    if span.path == first.path:
        return error("duplicate", f"{what} is stated twice", span, "again here", also=[Label(first, "first here")])
    return error(
        "import",
        f"{what} is already stated by an imported file",
        span,
        "restated here",
        also=[Label(first, "stated here")],
        help="an importer may bind columns and map values, but may not change what it imports",
    )


class Errors:
    """Collects errors, so that one run reports them all."""

    def __init__(self, broken: Iterable[Iterable[Token]] = (), incomplete: bool = False) -> None:
        self.found: list[Diagnostic] = []
        self._incomplete = incomplete
        self._in_doubt: set[str] = set()
        for tokens in broken:
            self.doubt(tokens)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except SpecError as failure:
            self.found += failure.diagnostics

    def add(self, failure: SpecError) -> None:
        self.found += failure.diagnostics

    def doubt(self, tokens: Iterable[Token]) -> None:
        """Note a statement that failed: what it would have declared is not missing in its own right."""
        words = [token.content for token in tokens]
        keyword = closest(words[0], _DECLARING)
        if keyword:
            self._in_doubt.update([keyword, *map(fold, words[1:])])

    def unless_explained(self, word: str, failure: SpecError) -> SpecError:
        """`failure`, or an empty error if an earlier one accounts for the lack of `word`."""
        return SpecError() if self._incomplete or fold(word) in self._in_doubt else failure


_DECLARING = (
    "protected",
    "stratum",
    "outcome",
    "score",
    "rank",
    "decision",
    "metric",
    "causal",
    "shares",
    "base_rates",
)


def name_of(token: Token) -> str:
    return unicodedata.normalize("NFC", token.content)


def number_of(node: Node) -> Fraction:
    """A `number` or a `literal`."""
    top, *bottom = (Fraction(token.text) for token in node.tokens("NUMBER"))
    if bottom == [0]:
        raise error("out-of-range", "division by zero", node.span)
    return top / (bottom[0] if bottom else 100 if node.has("%") else 1) * (-1 if node.has("-") else 1)


def share_of(node: Node, what: str) -> Fraction:
    """A number between 0 and 1."""
    number = number_of(node)
    if not 0 <= number <= 1:
        raise not_a_share(what, node)
    return number


def not_a_share(what: str, node: Node) -> SpecError:
    as_percent = len(node.children) == 1 and 1 < number_of(node) <= 100
    return error(
        "out-of-range",
        f"{what} lies between 0 and 1, and `{node.text}` does not",
        node.span,
        help=f"did you mean `{node.text}%`?" if as_percent else "",
        fixes=[Fix(f"write `{node.text}%`", node.span, f"{node.text}%", safe=False)] if as_percent else [],
    )


def refuse_blank(values: Iterable[Node], advice: str) -> None:
    for node in values:
        if not node.first.content.strip():
            raise error("misuse", "an empty value is missing, so no row can match it", node.span, help=advice)


def value_in(node: Node) -> Value:
    if (number := node.node("number")) is None:
        return value_of(name_of(node.first))
    if len(number.children) == 1 or number.has("%"):
        return value_of("".join(token.text for token in number.leaves()))
    return number_value(number_of(number))

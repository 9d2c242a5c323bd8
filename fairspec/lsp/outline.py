"""What a spec and its imports declare. It is read from tokens, because a spec being typed seldom parses."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple

from fairspec.diagnostics import Span, SpecError
from fairspec.language.limits import MOST_FILES
from fairspec.language.loading import imported_path
from fairspec.language.syntax.limits import MOST_CHARACTERS
from fairspec.language.syntax.lookahead import statements_in
from fairspec.language.syntax.tree import Token
from fairspec.lsp.sources import Sources, file_of
from fairspec.model.values import RESERVED, fold

DATA = ("protected", "outcome", "score", "decision")
TABLES = ("base_rates", "shares")
_ENTRY_STARTS = ("{", ",", "\n")


class Declaration(NamedTuple):
    kind: str
    """The statement's keyword, or `group`, `node` or `column`."""
    token: Token
    shown: Span
    owner: str = ""
    """The attribute or column that a group belongs to."""

    @property
    def key(self) -> tuple[str, str, bool]:
        return fold(self.token.content), self.owner, self.kind == "metric"


class Outline:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._stated: list[Declaration] = []
        self._implied: list[Declaration] = []
        self.imports: dict[str, Token] = {}
        """For each file that is imported at any depth, the string in the document's `import` that leads to it."""
        self.statements = self._visit(sources.own.path, None)
        stated = {each.key for each in self._stated}
        first_mentions = {each.key: each for each in reversed(self._implied) if each.key not in stated}
        self.declarations = [*self._stated, *reversed(first_mentions.values())]
        """Those of an importer come before those that it binds."""

    def _visit(self, path: str, through: Token | None) -> list[list[Token]]:
        text = "\n".join(self._sources.lines(path))
        statements = statements_in(text, path) if len(text) <= MOST_CHARACTERS else []
        for tokens in statements:
            self._stated += _stated(tokens)
            self._implied += _implied(tokens)
        for tokens in statements:
            target = import_target(tokens)
            if target and len(self.imports) < MOST_FILES and file_of(target) not in self.imports:
                self.imports[file_of(target)] = through or tokens[1]
                self._visit(target, through or tokens[1])
        return statements


def import_target(tokens: list[Token]) -> str | None:
    if [token.type for token in tokens[:2]] == ["IMPORT", "STRING"]:
        with suppress(SpecError):
            return imported_path(tokens[1], tokens[1].span.path)
    return None


def is_name(token: Token) -> bool:
    return token.type == "COLUMN" or (token.text.isidentifier() and token.text not in RESERVED)


def table_dimensions(tokens: list[Token]) -> list[Token]:
    return [token for token in takewhile(lambda token: token.text != "{", tokens[1:]) if is_name(token)]


def _is_value(token: Token) -> bool:
    return is_name(token) or token.type in ("STRING", "NUMBER", "DATE")


def _stated(tokens: list[Token]) -> Iterator[Declaration]:
    keyword, whole = tokens[0].text, tokens[0].span.to(tokens[-1].span)
    if keyword in (*DATA, "metric") and len(tokens) > 1 and is_name(tokens[1]):
        yield Declaration(keyword, tokens[1], whole)
        for previous, token in pairwise(tokens if keyword in ("protected", "score") else ()):
            if previous.text in _ENTRY_STARTS and _is_value(token):
                yield Declaration("group", token, whole, fold(tokens[1].content))
    elif keyword == "causal":
        is_hidden = False
        for previous, token in pairwise(tokens):
            is_hidden = previous.text in ("latent", "construct") or (is_hidden and previous.text != "\n")
            if is_hidden and is_name(token):
                yield Declaration("node", token, token.span)


def _implied(tokens: list[Token]) -> Iterator[Declaration]:
    """A table declares its groups, and a graph its nodes, by naming them."""
    if tokens[0].text == "causal":
        for previous, token, following in zip(tokens, tokens[1:], [*tokens[2:], tokens[0]], strict=False):
            if is_name(token) and previous.text != "==" and following.text != "(":
                yield Declaration("node", token, token.span)
    elif tokens[0].text in TABLES:
        dimensions = table_dimensions(tokens)
        yield from (Declaration("column", token, token.span) for token in dimensions)
        place = 0
        for previous, token in pairwise(dropwhile(lambda token: token.text != "{", tokens)):
            place = 0 if previous.text in _ENTRY_STARTS else place + (previous.text == "*")
            if previous.text in (*_ENTRY_STARTS, "*") and _is_value(token) and place < len(dimensions):
                yield Declaration("group", token, token.span, fold(dimensions[place].content))

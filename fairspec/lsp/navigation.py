"""Completion, hover and go to definition."""

import re
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from fairspec.diagnostics import Span
from fairspec.language.loading import policies
from fairspec.language.syntax.lookahead import look_ahead
from fairspec.language.syntax.tree import Token
from fairspec.lsp.outline import Declaration, Outline, import_target
from fairspec.lsp.sources import Sources
from fairspec.lsp.vocabulary import Word, words_at
from fairspec.model.values import fold
from fairspec.report.markdown import block
from fairspec.report.reference import entry

_Kind = types.CompletionItemKind
_KINDS = {
    "keyword": _Kind.Keyword,
    "criterion": _Kind.Class,
    "metric": _Kind.Function,
    "function": _Kind.Function,
    "group": _Kind.EnumMember,
    "rule": _Kind.Constant,
    "worldview": _Kind.Constant,
    "import": _Kind.File,
}
_OPEN_IMPORT = re.compile(r'\s*import\s+"([^"]*)')
_MOST_LINES_SHOWN = 12


def complete(sources: Sources, position: types.Position) -> list[types.CompletionItem]:
    path, (line, column) = sources.own.path, sources.place(position)
    typed = sources.lines(path)[line - 1][: column - 1]
    if importing := _OPEN_IMPORT.fullmatch(typed):
        start, words = importing.start(1) + 1, _importable(path, importing[1])
    else:
        outline = Outline(sources)
        found = _token_at(outline, line, column)
        start = found[1].span.column if found and _is_word(found[1]) else column
        words = words_at(look_ahead(sources.lines(path), line, start), outline)
        # The word being typed may declare itself, as a node does.
        words = [word for word in words if not (found and word.declaration and word.declaration.token == found[1])]
    replaced = sources.range(Span(path, line, start, line, column, ""))
    distinct: dict[str, Word] = {}
    for word in words:
        distinct.setdefault(word.text, word)
    return [
        types.CompletionItem(
            label=word.text,
            kind=_KINDS.get(word.kind, _Kind.Variable),
            detail=word.kind,
            documentation=_described(word, sources),
            sort_text=f"{rank:06}",
            text_edit=types.TextEdit(replaced, word.text),
        )
        for rank, word in enumerate(distinct.values())
    ]


def hover(sources: Sources, position: types.Position) -> types.Hover | None:
    outline = Outline(sources)
    if not (found := _token_at(outline, *sources.place(position))):
        return None
    meanings = _meanings(found[1], outline, sources)
    description = _described(meanings[0], sources) if meanings else None
    return types.Hover(description, sources.range(found[1].span)) if description else None


def definition(sources: Sources, position: types.Position) -> types.Location | None:
    """From a declaration that binds an imported one, this goes on to the imported one."""
    outline = Outline(sources)
    if not (found := _token_at(outline, *sources.place(position))):
        return None
    statement, token = found
    if (target := import_target(statement)) and any(sources.lines(target)):
        return sources.location(Span(target, 1, 1, 1, 1, ""))
    declared = [word.declaration.token for word in _meanings(token, outline, sources) if word.declaration]
    return sources.location(min(declared, key=lambda each: each == token).span) if declared else None


def _importable(path: str, typed: str) -> list[Word]:
    folder = typed[: typed.rfind("/") + 1]
    beside: list[Path] = []
    with suppress(OSError, ValueError):
        beside = [each for each in sorted((Path(path).parent / folder).glob("*.fair")) if each != Path(path)]
    return [Word(name, "import") for name in (*(folder + each.name for each in beside), *policies())]


def _is_word(token: Token) -> bool:
    return token.type in ("COLUMN", "STRING", "NUMBER", "RULE") or token.text.isidentifier()


def _token_at(outline: Outline, line: int, column: int) -> tuple[list[Token], Token] | None:
    """The token that a cursor touches, and its statement. Between a word and a sign, the word."""
    touching = [
        (statement, token)
        for statement in outline.statements
        for token in _with_whole_rule(statement)
        if token.span.line == line and token.span.column <= column <= token.span.end_column
    ]
    return max(touching, key=lambda found: _is_word(found[1]), default=None)


def _with_whole_rule(statement: list[Token]) -> list[Token]:
    """The lexer cuts a rule's name at its hyphens."""
    if statement[0].text != "allow" or len(statement) < 2:
        return statement
    first = statement[1].span
    if not (name := re.match(r"[\w-]+", first.source_line[first.column - 1 :])):
        return statement
    span = Span(first.path, first.line, first.column, first.line, first.column + len(name[0]), first.source_line)
    return [Token("RULE", name[0], span), *statement]


def _meanings(token: Token, outline: Outline, sources: Sources) -> list[Word]:
    if own := next((each for each in outline.declarations if each.token == token), None):
        return [Word(token.text, each.kind, each) for each in outline.declarations if each.key == own.key]
    ahead = look_ahead(sources.lines(token.span.path), token.span.line, token.span.column)
    return [
        word
        for word in words_at(ahead, outline)
        if (word.declaration.key[0] == fold(token.content) if word.declaration else word.text == token.text)
    ]


def _described(word: Word, sources: Sources) -> types.MarkupContent | None:
    if word.declaration:
        text: str | None = _quoted(word.declaration, sources)
    else:
        text = None if word.kind in ("keyword", "import") else entry(word.text)
    return types.MarkupContent(types.MarkupKind.Markdown, text) if text else None


def _quoted(declaration: Declaration, sources: Sources) -> str:
    """The declaration as written, in a fence that nothing in it can close."""
    span = declaration.shown
    lines = sources.lines(span.path)[span.line - 1 : min(span.end_line, span.line + _MOST_LINES_SHOWN)]
    if len(lines) > _MOST_LINES_SHOWN:
        lines[-1] = "  # ..."
    if span.path != sources.own.path:
        lines.insert(0, f"# {Path(span.path).name}, line {span.line}")
    return "\n".join(block("\n".join(line[:400] for line in lines).strip(), "fairspec"))

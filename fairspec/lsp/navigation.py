"""Completion, hover and go to definition.

Each starts from the words that make sense at a place: completion lists them, and the others look the written one up.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, get_args, get_type_hints

from lsprotocol import types
from lsprotocol.types import CompletionItemKind

from fairspec.catalog.criteria import CLAUSES, CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics import Span
from fairspec.diagnostics.rules import WAIVABLE
from fairspec.language.loading import policies
from fairspec.language.syntax.grammar import is_inside, symbols
from fairspec.language.syntax.parsing import Lookahead, look_ahead
from fairspec.language.syntax.tree import Token
from fairspec.lsp.documents import (
    DATA,
    ENTRY_STARTS,
    TABLES,
    Declaration,
    Outline,
    Sources,
    import_target,
    is_name,
    table_dimensions,
)
from fairspec.model.spec import Worldview
from fairspec.model.values import fold
from fairspec.report.markdown import block
from fairspec.report.reference import entry

_KINDS = {
    "keyword": CompletionItemKind.Keyword,
    "criterion": CompletionItemKind.Class,
    "metric": CompletionItemKind.Function,
    "function": CompletionItemKind.Function,
    "group": CompletionItemKind.EnumMember,
    "rule": CompletionItemKind.Constant,
    "worldview": CompletionItemKind.Constant,
    "import": CompletionItemKind.File,
}
_OPEN_IMPORT = re.compile(r'\s*import\s+"([^"]*)')
_MOST_LINES_SHOWN = 12

MEASUREMENTS: tuple[str, ...] = get_args(get_type_hints(Worldview)["measurement"])
_CLAUSE_WORDS = {family: frozenset(name.partition("_")[0] for name in names) for family, names in CLAUSES.items()}
_CLAUSES = frozenset[str]().union(*_CLAUSE_WORDS.values())
_COLUMNS = (*DATA, "node", "column")
_TESTS = ("=", "==", "!=", "<", "<=", ">", ">=", "in")


class Word(NamedTuple):
    text: str
    kind: str
    declaration: Declaration | None = None

    def is_written_as(self, token: Token) -> bool:
        if self.declaration:
            return fold(self.declaration.token.content) == fold(token.content)
        return self.text == token.text


def complete(sources: Sources, position: types.Position) -> list[types.CompletionItem]:
    path, (line, column) = sources.own.path, sources.place(position)
    typed = sources.lines(path)[line - 1][: column - 1]
    if importing := _OPEN_IMPORT.fullmatch(typed):
        start, words = importing.start(1) + 1, _importable(path, importing[1])
    else:
        outline = Outline(sources)
        found = _token_at(outline, line, column)
        start = found[1].span.column if found and _is_word(found[1]) else column
        words = _words_at(look_ahead(sources.lines(path), line, start), outline)
        # The word being typed may declare itself, as a node does.
        words = [word for word in words if not (found and word.declaration and word.declaration.token == found[1])]
    replaced = sources.range(Span(path, line, start, line, column, ""))
    distinct: dict[str, Word] = {}
    for word in words:
        distinct.setdefault(word.text, word)
    return [
        types.CompletionItem(
            label=word.text,
            kind=_KINDS.get(word.kind, CompletionItemKind.Variable),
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
    return [word for word in _words_at(ahead, outline) if word.is_written_as(token)]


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


def _words_at(ahead: Lookahead, outline: Outline) -> list[Word]:
    names = _names(ahead, outline) if "NAME" in ahead.acceptable else []
    keywords = {text for kind, text in symbols().items() if kind in ahead.acceptable and text.isidentifier()}
    opening = [token.text for token in ahead.before[:2]]
    if opening[:1] == ["require"] and opening[-1] in CRITERIA:
        keywords -= _CLAUSES - _CLAUSE_WORDS[CRITERIA[opening[-1]].kind]
    elif opening[:1] in (["require"], ["assume"]):
        keywords -= _CLAUSES - frozenset.intersection(*_CLAUSE_WORDS.values()) - {"across", "given"}
    if opening[:1] == ["allow"]:
        keywords.discard("missing")  # It only starts the names of rules.
    keywords -= _CLAUSES.intersection(token.text for token in ahead.before if token.type != "NAME")
    return [*names, *_built_in("keyword", sorted(keywords))]


def _names(ahead: Lookahead, outline: Outline) -> list[Word]:
    before = ahead.before
    statement, previous = before[0].text, before[-1].text
    clause = next((each.text for each in reversed(before) if each.type != "NAME" and each.text in _CLAUSES), None)
    if "STRING" in ahead.acceptable:
        owner = _owner(before)
        return [word for word in _declared(outline, "group") if word.declaration and word.declaration.owner == owner]
    if clause == "as" or (statement, len(before)) == ("metric", 1):
        return []
    if previous in ("among", "than"):
        return _declared(outline, "decision")
    if clause == "on":
        return _declared(outline, "decision", "score", "rank", "outcome", "construct")
    if clause == "across":
        return _declared(outline, "protected")
    if statement == "allow":
        return _built_in("rule", WAIVABLE)
    if statement == "worldview":
        return _built_in("worldview", ["wae"] if previous == "+" else MEASUREMENTS)
    if statement == "unknown" or (statement, previous) == ("construct", "by"):
        return _declared(outline, "outcome")
    if statement in DATA and len(before) == 1:
        # An importer repeats a declaration to bind it.
        return _declared(outline, statement)
    if clause or is_inside("[", before) or statement not in ("require", "assume", "report", "metric"):
        return _declared(outline, *_COLUMNS)
    criterion = CRITERIA.get(before[1].text) if len(before) > 1 else None
    if criterion and criterion.arguments.startswith("COLUMN"):
        return _declared(outline, *_COLUMNS)
    words = _built_in("criterion", CRITERIA) if (statement, len(before)) == ("require", 1) else []
    words += _declared(outline, "metric") + _built_in("metric", METRICS)
    if not criterion and statement != "report":
        words.append(Word("abs", "function"))
    return words


def _owner(before: list[Token]) -> str | None:
    """The attribute or column whose value comes next."""
    if before[0].text in TABLES:
        entry = takewhile(lambda token: token.text not in ENTRY_STARTS, reversed(before))
        names = table_dimensions(before)[sum(token.text == "*" for token in entry) :]
    elif before[0].text in ("protected", "stratum", "score"):
        names = before[1:2] if before[-1].text in (*ENTRY_STARTS, "reference") else []
    else:
        signs = [index for index, token in enumerate(before) if token.type != "NAME" and token.text in _TESTS]
        names = [token for token in reversed(before[: signs[-1]]) if is_name(token)] if signs else []
    return fold(names[0].content) if names else None


def _declared(outline: Outline, *kinds: str) -> list[Word]:
    return [Word(each.token.text, each.kind, each) for each in outline.declarations if each.kind in kinds]


def _built_in(kind: str, names: Iterable[str]) -> list[Word]:
    return [Word(name, kind) for name in names]

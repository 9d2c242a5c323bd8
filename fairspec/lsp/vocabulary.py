"""The words that make sense at a place. Completion lists them, and hover looks the written one up among them."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple, get_args, get_type_hints

from fairspec.catalog.criteria import CLAUSES, CRITERIA
from fairspec.catalog.metrics import METRICS
from fairspec.diagnostics.rules import WAIVABLE
from fairspec.language.syntax.grammar import symbols
from fairspec.language.syntax.lookahead import Lookahead
from fairspec.language.syntax.tree import Token
from fairspec.lsp.outline import DATA, TABLES, Declaration, Outline, is_name, table_dimensions
from fairspec.model.spec import Worldview
from fairspec.model.values import fold

MEASUREMENTS: tuple[str, ...] = get_args(get_type_hints(Worldview)["measurement"])
_CLAUSES = frozenset[str]().union(*CLAUSES.values())
_COLUMNS = (*DATA, "node", "column")
_TESTS = ("=", "==", "!=", "<", "<=", ">", ">=", "in")


class Word(NamedTuple):
    text: str
    kind: str
    declaration: Declaration | None = None


def words_at(ahead: Lookahead, outline: Outline) -> list[Word]:
    names = _names(ahead, outline) if "NAME" in ahead.acceptable else []
    keywords = {text for kind, text in symbols().items() if kind in ahead.acceptable and text.isidentifier()}
    opening = [token.text for token in ahead.before[:2]]
    if opening[:1] == ["require"] and opening[-1] in CRITERIA:
        keywords -= _CLAUSES - CLAUSES[CRITERIA[opening[-1]].kind]
    elif opening[:1] in (["require"], ["assume"]):
        keywords -= _CLAUSES - frozenset.intersection(*CLAUSES.values()) - {"across", "given"}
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
    if clause == "across":
        return _declared(outline, "protected")
    if statement == "allow":
        return _built_in("rule", WAIVABLE)
    if statement == "worldview":
        return _built_in("worldview", ["wae"] if previous == "+" else MEASUREMENTS)
    if statement == "unknown":
        return _declared(outline, "outcome")
    if statement in DATA and len(before) == 1:
        # An importer repeats a declaration to bind it.
        return _declared(outline, statement)
    is_picking = sum((token.text == "[") - (token.text == "]") for token in before) > 0
    if clause or is_picking or statement not in ("require", "assume", "report", "metric"):
        return _declared(outline, *_COLUMNS)
    criterion = CRITERIA.get(before[1].text) if len(before) > 1 else None
    if criterion and criterion.arguments.startswith("COLUMN"):
        return _declared(outline, *_COLUMNS)
    return [
        *_built_in("criterion", CRITERIA if (statement, len(before)) == ("require", 1) else ()),
        *_declared(outline, "metric"),
        *_built_in("metric", METRICS),
        *_built_in("function", [] if criterion or statement == "report" else ["abs"]),
    ]


def _owner(before: list[Token]) -> str | None:
    """The attribute or column whose value comes next."""
    if before[0].text in TABLES:
        entry = takewhile(lambda token: token.text not in ("{", ",", "\n"), reversed(before))
        names = table_dimensions(before)[sum(token.text == "*" for token in entry) :]
    elif before[0].text in ("protected", "score"):
        names = before[1:2] if before[-1].text in ("{", ",", "\n", "reference") else []
    else:
        signs = [index for index, token in enumerate(before) if token.type != "NAME" and token.text in _TESTS]
        names = [token for token in reversed(before[: signs[-1]]) if is_name(token)] if signs else []
    return fold(names[0].content) if names else None


def _declared(outline: Outline, *kinds: str) -> list[Word]:
    return [Word(each.token.text, each.kind, each) for each in outline.declarations if each.kind in kinds]


def _built_in(kind: str, names: Iterable[str]) -> list[Word]:
    return [Word(name, kind) for name in names]

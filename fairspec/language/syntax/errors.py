"""Syntax errors in the user's words, with what was probably meant. A fix that rests on a guess is not `safe`."""

import re
from dataclasses import replace

from fairspec.catalog.criteria import CRITERIA
from fairspec.diagnostics import Diagnostic, Fix, Span, diagnose
from fairspec.diagnostics.wording import closest, code_listing, listing
from fairspec.language.syntax.grammar import CLOSERS, is_inside, keywords, partners, statement_keywords, symbols
from fairspec.language.syntax.tree import Token
from fairspec.model.values import RESERVED

_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": 'a "string"',
    "NEWLINE": "the end of the line",
    "$END": "the end of the line",
}
_UNFINISHED = {
    "allow": 'a waiver is written `allow RULE because "reason"`',
    "assume": "an assumption is a bound, such as `assume accuracy <= 0.75`",
}

_QUOTES = "'\u201c\u201d\u201e\u2018\u2019"
# A quote that a letter follows is an apostrophe.
_FOREIGN_STRING = re.compile(f'[{_QUOTES}]([^"]*?)["{_QUOTES}](?!\\w)')
_BARE_VALUE = re.compile(r"[^,{}|:=*#\"\]\)]*[^,{}|:=*#\"\]\)\s]")

Advice = tuple[str, Fix | None]

# How people write things in other languages.
_OTHER_WORDS = {
    "favourable": "favorable",
    "unfavorable": "adverse",
    "unfavourable": "adverse",
    "null": "missing",
    "vs": "versus",
    "by": "across",
    "tolerance": "within",
    "sensitive": "protected",
    "label": "outcome",
    "target": "outcome",
    "prediction": "decision",
    "filter": "where",
    "include": "import",
    "title": "spec",
}
# Longer signs come first. Each maps to ours, in order of preference.
_OTHER_SIGNS = {
    "=<": ("<=",),
    "=>": (">=", "->"),
    "-->": ("->",),
    "&&": ("and",),
    "||": ("or",),
    "==": ("=",),
    "!=": (),
    ":=": ("=",),
    "=": ("==", ":=", ":"),
    "≤": ("<=",),
    "≥": (">=",),
    "≠": ("!=",),
    "→": ("->",),
    "&": ("and",),
    "|": ("or",),
    "!": ("not",),
    ":": ("=",),
}

_CONDITIONAL = "where|outcome|decision"
_ORDER = "(<|<=|>|>=)"
# The statements, what stands just before the unexpected token, what starts at it, and the advice.
# Tokens are matched with one space between them.
_COMMON_MISTAKES = (
    (
        "decision|score|rank",
        "among",
        "not ",
        "declare that first, as in `decision approved = not denied`, and name it here",
    ),
    (".*", r"^\w+", ":", "no colon follows a statement's first word"),
    (".*", "", ";", "put each on a line of its own"),
    ("require|report|assume", r"(across|given) \S+", "and ", "separate these with `,`"),
    ("require", r"^require \S+", "(,|and) ", "write one `require` for each criterion"),
    ("require|assume", rf"{_ORDER} .*", f"({_ORDER}|and) ", "write one statement for each limit"),
    (
        "require",
        "versus",
        "",
        "write `versus everyone`; or `versus reference`, and end the `protected` line with `reference GROUP`",
    ),
    ("require|assume|metric", r"\[ \S+", r"\]", "name the attribute too, as in `fpr[race = Black]`"),
    ("decision", "= top [0-9]+( %)?", "", "write `top 10 by COLUMN`, and then `per COLUMN` if there are several lists"),
    ("protected", r"^protected \S+", ", ", "write one `protected` for each attribute"),
    ("base_rates|shares", r"^\w+", "{", "name the attribute before the `{`"),
    ("base_rates|shares", r"[0-9] , [0-9]+", "[,}]", "write thousands with no separator, and decimals with `.`"),
    ("base_rates|shares", r": [-0-9./% ]+", r'[^\W\d]|"', "separate entries with commas or line ends"),
    ("base_rates|shares|score", "[0-9%]", "(-|to) ", "a range is written `LOW..HIGH`"),
    ("score", "in", r"[\[(]", "a range is written `LOW..HIGH`"),
    (_CONDITIONAL, "[=!]=", "missing", "write `is missing` or `is not missing`"),
    (_CONDITIONAL, " in", r"[\[(]", "list the values in `{ }`"),
    (_CONDITIONAL, " in", r"\S+ \.\.", "write a range as two comparisons, as in `age >= 18 and age <= 65`"),
    (_CONDITIONAL, "<", ">", "write `!=`"),
    (_CONDITIONAL, f"{_ORDER} [0-9]{{4}}", "- [0-9]+ -", "write a date in full, as in `2026-01-05`"),
    (
        _CONDITIONAL,
        "(^where| =| and| or)",
        rf"(\S+) ({_ORDER}|[=!]=)",
        "a comparison starts with its column, in backticks if it is not one word",
    ),
    ("causal", "", "< -", "arrows point from left to right, as in `cause -> effect`"),
)


def explain_syntax(tokens: list[Token], index: int, acceptable: set[str]) -> Diagnostic:
    """The error for a statement that went wrong at `tokens[index]`, or by ending too soon."""
    closed = partners(tokens)
    unclosed = [token for place, token in enumerate(tokens[:index]) if token.text in CLOSERS and place not in closed]
    if index == len(tokens) and unclosed:
        opener = unclosed[-1]
        help_text = f"add `{CLOSERS[opener.text]}`"
        return diagnose("syntax", f"this `{opener.text}` is never closed", opener.span, "opened here", help=help_text)
    expected = f"expected {_describe(acceptable)}"
    if index == len(tokens) or tokens[index].type == "NEWLINE":
        last = tokens[index - 1].span
        end = replace(last, column=last.end_column, end_column=last.end_column + 1)
        message = f"the line ends too soon, after `{tokens[index - 1].text}`"
        return diagnose("syntax", message, end, expected, help=_UNFINISHED.get(tokens[0].text, ""))

    token = tokens[index]
    shown = token.text[:40]
    advice, fix = _advise(tokens, index, acceptable)
    fixes = [fix] if fix else []
    if index == 0:
        advice = advice or f"a statement starts with {code_listing(sorted(statement_keywords()), 'or', most=30)}"
        return diagnose("syntax", f"`{shown}` does not start a statement", token.span, help=advice, fixes=fixes)
    return diagnose("syntax", f"unexpected `{shown}`", token.span, expected, help=advice, fixes=fixes)


def _describe(acceptable: set[str]) -> str:
    kinds = dict.fromkeys(words for kind, words in _DESCRIPTIONS.items() if kind in acceptable)
    signs = [text for kind, text in symbols().items() if kind in acceptable]
    if len(signs) > 8:
        # After a whole operand, arithmetic could always go on, and listing it buries the words.
        signs = [text for text in signs if text not in ("+", "-", "*", "/", "%", "(", "[")]
    signs.sort(key=lambda text: (not text.isidentifier(), text))
    return listing([*kinds, *(f"`{text}`" for text in signs)], "or", most=18)


def _advise(tokens: list[Token], index: int, acceptable: set[str]) -> Advice:
    """Help for the unexpected `tokens[index]`, where the token types in `acceptable` could have stood."""
    allowed = {text for kind, text in symbols().items() if kind in acceptable}
    return (
        _characters(tokens[index])
        or _layout(tokens, index)
        or _numbers(tokens, index)
        or _signs(tokens, index, allowed)
        or _common_mistake(tokens, index)
        or _wrong_quotes(tokens[index], acceptable)
        or _words(tokens, index, acceptable, allowed)
        or _missing_quotes(tokens, index)
        or ("", None)
    )


def _characters(token: Token) -> Advice | None:
    rest = _rest(token)
    if string := _FOREIGN_STRING.match(rest):
        return _rewrite(
            "text goes in straight double quotes: {}", _stretch(token.span, len(string[0])), f'"{string[1]}"'
        )
    if re.match(r"`\s*`", rest):
        return "put a column's name between the backticks", None
    if token.text in ('"', "`"):
        return f"close the {token.text} on the same line", None
    if rest.startswith("//"):
        return _rewrite("a comment starts with {}", _stretch(token.span, 2), "#")
    if rest.strip() == ";":
        return "the end of the line ends a statement: remove the `;`", Fix("remove `;`", token.span, "")
    if token.type != "STRING" and (unseen := [letter for letter in token.text if not letter.isprintable()]):
        fix = Fix("remove it", token.span, "".join(filter(str.isprintable, token.text)))
        return f"this holds the invisible character U+{ord(unseen[0]):04X}: remove it", fix
    return None


def _layout(tokens: list[Token], index: int) -> Advice | None:
    token = tokens[index]
    if index and token.text in statement_keywords() and tokens[index - 1].span.line < token.span.line:
        return "an indented line continues the statement above: remove the indent to start a new one", None
    if index == 0 and token.text in CRITERIA:
        return _rewrite("write {}", token.span, f"require {token.text}")
    if index == 0 and token.text in ("because", "within", "across", "given", "ratio", "versus", "as", "and", "or", "{"):
        return "indent this line to continue the statement above", None
    return None


def _numbers(tokens: list[Token], index: int) -> Advice | None:
    token, previous = tokens[index], tokens[index - 1]
    rest, is_joined = _rest(token), index > 0 and _touches(previous, token)
    if is_joined and previous.text == ".." and token.text == ".":
        return "a range has two dots and a digit on each side, as in `1..10` or `0..0.5`", None
    if is_joined and previous.type == "NUMBER":
        if re.match(r",[0-9]{3}(?![0-9])", rest) and previous.text != "0":
            return "write thousands with no separator, and decimals with `.`", None
        if re.match(r",[0-9]", rest):
            return _rewrite("decimals are written with {}", token.span, ".")
        if re.match(r"[eE][-+]?[0-9]|\.", rest):
            return "write the number as a plain decimal, such as `0.001`", None
    if decimal := re.match(r"\.[0-9]+", rest):
        span = _stretch(token.span, len(decimal[0]))
        return _rewrite("a decimal has digits on both sides of its point: {}", span, f"0{decimal[0]}")
    return None


def _signs(tokens: list[Token], index: int, allowed: set[str]) -> Advice | None:
    token, rest = tokens[index], _rest(tokens[index])
    typed = next(filter(rest.startswith, _OTHER_SIGNS), "")
    meant = next((each for each in _OTHER_SIGNS.get(typed, ()) if each in allowed), None)
    if meant is None:
        return None
    span = _stretch(token.span, len(typed))
    if not meant.isidentifier():
        return _rewrite("did you mean {}?", span, meant)
    # A word, unlike a sign, must be kept apart from its neighbours.
    before = " " if index > 0 and _touches(tokens[index - 1], token) else ""
    after = " " if rest[len(typed) :][:1].strip() else ""
    return f"did you mean `{meant}`?", Fix(f"write `{meant}`", span, before + meant + after)


def _common_mistake(tokens: list[Token], index: int) -> Advice | None:
    before = " ".join(token.text for token in tokens[max(0, index - 12) : index])[-200:]
    after = " ".join(token.text for token in tokens[index : index + 6])
    for statements, ending, start, advice in _COMMON_MISTAKES:
        if re.fullmatch(statements, tokens[0].text) and re.match(start, after) and re.search(f"{ending}$", before):
            return advice, None
    return None


def _wrong_quotes(token: Token, acceptable: set[str]) -> Advice | None:
    if acceptable == {"STRING"}:
        return "put the text in double quotes", None
    if token.type == "STRING" and "COLUMN" in acceptable and "STRING" not in acceptable:
        written = f"`{token.content}`"
        return f"a column goes in backticks: {written}", Fix("use backticks", token.span, written, safe=False)
    return None


def _words(tokens: list[Token], index: int, acceptable: set[str], allowed: set[str]) -> Advice | None:
    token = tokens[index]
    if token.text in RESERVED and "NAME" in acceptable:
        written = f'"{token.text}"' if "STRING" in acceptable else f"`{token.text}`"
        return f"`{token.text}` is reserved: write it as {written}", Fix(f"write {written}", token.span, written, False)
    if not token.text.isidentifier():
        return None
    if index and tokens[index - 1].span.line == token.span.line:
        joined = f"{tokens[index - 1].text}_{token.text}".lower()
        if joined in CRITERIA:
            return _rewrite("did you mean {}?", tokens[index - 1].span.to(token.span), joined)
    elif index == 0 and len(tokens) > 1 and (joined := f"{token.text}_{tokens[1].text}") in keywords():
        return _rewrite("did you mean {}?", token.span.to(tokens[1].span), joined)
    others = {word: meant for word, meant in _OTHER_WORDS.items() if meant in allowed}
    meant = closest(token.text, [word for word in allowed if word.isidentifier()], others)
    return _rewrite("did you mean {}?", token.span, meant) if meant else None


def _missing_quotes(tokens: list[Token], index: int) -> Advice | None:
    """Advice for a value such as `Asian-Pac-Islander`, or a column such as `hire date`, that lacks its quotes."""
    if index == 0 or tokens[0].text in ("causal", "metric", "worldview", "allow", "report"):
        return None
    start = index - 1 if tokens[index - 1].type in ("NAME", "NUMBER") else index
    before, first = tokens[start - 1].text, tokens[start].span
    value = _BARE_VALUE.match(first.source_line, first.column - 1)
    if value and is_inside("{", tokens[:start]) and before != ":" and tokens[index].text not in (",", "}", "="):
        span, is_one_word = _stretch(first, len(value[0])), " " not in value[0]
        advice, fix = _rewrite("if this is one value, quote it: {}", span, f'"{value[0]}"', safe=is_one_word)
        return (advice if is_one_word else f"{advice}; if it is two, put a comma between them"), fix
    if start == index or tokens[start].type != "NAME":
        return None
    end = index
    while end + 1 < len(tokens) and _touches(tokens[end], tokens[end + 1]):
        end += 1
    span = first.to(tokens[end].span)
    whole = first.source_line[first.column - 1 : span.end_column - 1]
    if span.end_line == span.line and before in ("==", "!="):
        return _rewrite("if this is one value, quote it: {}", span, f'"{whole}"', safe=False)
    if span.end_line == span.line and (start == 1 or before == "=") and tokens[0].text not in ("require", "assume"):
        fix = Fix("add backticks", span, f"`{whole}`", safe=False)
        return f"if this is one column, put it in backticks: `{whole}`", fix
    return None


def _touches(first: Token, second: Token) -> bool:
    return (first.span.end_line, first.span.end_column) == (second.span.line, second.span.column)


def _stretch(span: Span, length: int) -> Span:
    return replace(span, end_column=span.column + length)


def _rest(token: Token) -> str:
    return token.span.source_line[token.span.column - 1 :]


def _rewrite(sentence: str, span: Span, replacement: str, safe: bool = True) -> Advice:
    return sentence.format(f"`{replacement}`"), Fix(f"write `{replacement}`", span, replacement, safe)

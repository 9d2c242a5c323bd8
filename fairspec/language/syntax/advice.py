"""What a user probably meant by a statement that does not parse. A fix that rests on a guess is not `safe`."""

import re
from dataclasses import replace

from fairspec.catalog.criteria import CRITERIA
from fairspec.diagnostics import Fix, Span
from fairspec.diagnostics.wording import closest
from fairspec.language.syntax.grammar import keywords, statement_keywords, symbols
from fairspec.language.syntax.habits import OTHER_SIGNS, OTHER_WORDS, habit_behind
from fairspec.language.syntax.tree import Token
from fairspec.model.values import RESERVED

_QUOTES = "'\u201c\u201d\u201e\u2018\u2019"
# A quote that a letter follows is an apostrophe.
_FOREIGN_STRING = re.compile(f'[{_QUOTES}]([^"]*?)["{_QUOTES}](?!\\w)')
_BARE_VALUE = re.compile(r"[^,{}|:=*#\"\]\)]*[^,{}|:=*#\"\]\)\s]")

Advice = tuple[str, Fix | None]


def advise(tokens: list[Token], index: int, acceptable: set[str]) -> Advice:
    """Help for the unexpected `tokens[index]`, where the token types in `acceptable` could have stood."""
    allowed = {text for kind, text in symbols().items() if kind in acceptable}
    return (
        _characters(tokens[index])
        or _layout(tokens, index)
        or _numbers(tokens, index)
        or _signs(tokens, index, allowed)
        or _habits(tokens, index, acceptable)
        or _words(tokens, index, acceptable, allowed)
        or (_quoting(tokens, index) if index else None)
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
    token = tokens[index]
    for typed, meanings in OTHER_SIGNS.items():
        if _rest(token).startswith(typed):
            span = _stretch(token.span, len(typed))
            for meant in filter(allowed.__contains__, meanings):
                if not meant.isidentifier():
                    return _rewrite("did you mean {}?", span, meant)
                # A word, unlike a sign, must be kept apart from its neighbours.
                before = " " * (index > 0 and _touches(tokens[index - 1], token))
                after = " " * bool(_rest(token)[len(typed) :][:1].strip())
                return f"did you mean `{meant}`?", Fix(f"write `{meant}`", span, before + meant + after)
            return None
    return None


def _habits(tokens: list[Token], index: int, acceptable: set[str]) -> Advice | None:
    advice = habit_behind(tokens, index)
    if not advice and acceptable == {"STRING"}:
        advice = "put the text in double quotes"
    token = tokens[index]
    if not advice and token.type == "STRING" and "COLUMN" in acceptable and "STRING" not in acceptable:
        written = f"`{token.content}`"
        return f"a column goes in backticks: {written}", Fix("use backticks", token.span, written, safe=False)
    return (advice, None) if advice else None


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
    others = {word: meant for word, meant in OTHER_WORDS.items() if meant in allowed}
    meant = closest(token.text, [word for word in allowed if word.isidentifier()], others)
    return _rewrite("did you mean {}?", token.span, meant) if meant else None


def _quoting(tokens: list[Token], index: int) -> Advice | None:
    """Advice for a value such as `Asian-Pac-Islander`, or a column such as `hire date`, that lacks its quotes."""
    if tokens[0].text in ("causal", "metric", "worldview", "allow", "report"):
        return None
    start = index - 1 if tokens[index - 1].type in ("NAME", "NUMBER") else index
    before, first = tokens[start - 1].text, tokens[start].span
    in_braces = sum((each.text == "{") - (each.text == "}") for each in tokens[:start]) > 0
    if (
        in_braces
        and before != ":"
        and tokens[index].text not in (",", "}", "=")
        and (value := _BARE_VALUE.match(first.source_line, first.column - 1))
    ):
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
        return f"if this is one column, put it in backticks: `{whole}`", Fix(
            "add backticks", span, f"`{whole}`", safe=False
        )
    return None


def _touches(first: Token, second: Token) -> bool:
    return (first.span.end_line, first.span.end_column) == (second.span.line, second.span.column)


def _stretch(span: Span, length: int) -> Span:
    return replace(span, end_column=span.column + length)


def _rest(token: Token) -> str:
    return token.span.source_line[token.span.column - 1 :]


def _rewrite(sentence: str, span: Span, replacement: str, safe: bool = True) -> Advice:
    return sentence.format(f"`{replacement}`"), Fix(f"write `{replacement}`", span, replacement, safe)

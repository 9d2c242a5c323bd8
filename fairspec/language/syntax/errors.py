"""Syntax errors in the user's words."""

from dataclasses import replace

from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.diagnostics.wording import code_listing, listing
from fairspec.language.syntax.advice import advise
from fairspec.language.syntax.grammar import statement_keywords, symbols
from fairspec.language.syntax.statements import CLOSERS, partners
from fairspec.language.syntax.tree import Token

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


def explain_syntax(tokens: list[Token], index: int, acceptable: set[str]) -> Diagnostic:
    """The error for a statement that went wrong at `tokens[index]`, or by ending too soon."""
    closed = partners(tokens)
    unclosed = [token for place, token in enumerate(tokens[:index]) if token.text in CLOSERS and place not in closed]
    if index == len(tokens) and unclosed:
        opener = unclosed[-1]
        help_text = f"add `{CLOSERS[opener.text]}`"
        return diagnose("syntax", f"this `{opener.text}` is never closed", opener.span, "opened here", help=help_text)
    if index == len(tokens) or tokens[index].type == "NEWLINE":
        last = tokens[index - 1].span
        end = replace(last, column=last.end_column, end_column=last.end_column + 1)
        expected = f"expected {_describe(acceptable)}"
        advice = _UNFINISHED.get(tokens[0].text, "")
        return diagnose(
            "syntax", f"the line ends too soon, after `{tokens[index - 1].text}`", end, expected, help=advice
        )

    token = tokens[index]
    shown = token.text[:40]
    advice, fix = advise(tokens, index, acceptable)
    fixes = [fix] if fix else []
    if index == 0:
        advice = advice or f"a statement starts with {code_listing(sorted(statement_keywords()), 'or', most=30)}"
        return diagnose("syntax", f"`{shown}` does not start a statement", token.span, help=advice, fixes=fixes)
    expected = f"expected {_describe(acceptable)}"
    return diagnose("syntax", f"unexpected `{shown}`", token.span, expected, help=advice, fixes=fixes)


def _describe(acceptable: set[str]) -> str:
    kinds = dict.fromkeys(words for kind, words in _DESCRIPTIONS.items() if kind in acceptable)
    signs = [text for kind, text in symbols().items() if kind in acceptable]
    if len(signs) > 8:
        # After a whole operand, arithmetic could always go on, and listing it buries the words.
        signs = [text for text in signs if text not in ("+", "-", "*", "/", "%", "(", "[")]
    signs.sort(key=lambda text: (not text.isidentifier(), text))
    return listing([*kinds, *(f"`{text}`" for text in signs)], "or", most=18)

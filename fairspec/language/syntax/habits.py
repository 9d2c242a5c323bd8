"""How people write things in other languages, and what to tell them."""

import re

from fairspec.language.syntax.tree import Token

OTHER_WORDS = {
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
OTHER_SIGNS = {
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
_HABITS = (
    (".*", r"^\w+", ":", "no colon follows a statement's first word"),
    (".*", "", ";", "put each on a line of its own"),
    ("require|report|assume", r"(across|given) \S+", "and ", "separate these with `,`"),
    ("require", r"^require \S+", "(,|and) ", "write one `require` for each criterion"),
    ("require|assume", rf"{_ORDER} .*", f"({_ORDER}|and) ", "write one statement for each limit"),
    ("require", "versus", "", "write `versus reference`, and end the `protected` line with `reference GROUP`"),
    ("require|assume|metric", r"\[ \S+", r"\]", "name the attribute too, as in `fpr[race = Black]`"),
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


def habit_behind(tokens: list[Token], index: int) -> str:
    """Advice, if the unexpected `tokens[index]` is part of a known habit."""
    before = " ".join(token.text for token in tokens[max(0, index - 12) : index])
    after = " ".join(token.text for token in tokens[index : index + 6])
    for statements, ending, start, advice in _HABITS:
        if (
            re.fullmatch(statements, tokens[0].text)
            and re.match(start, after)
            and re.search(f"{ending}$", before[-200:])
        ):
            return advice
    return ""

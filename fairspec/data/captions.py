"""The words that mark a row as a total or a note. Each pattern is for lower-case text, in Python and in SQL."""

import re

from fairspec.model.values import fold

_TOTAL = "totals?|totale|totaal|gesamt(?:summe|ergebnis)?"

SUBTOTAL = "(?:grand|overall|sub)[ -]?totals?|total g[eé]n[eé]ral|zwischensumme"
"""Never the name of anything else."""
TOTAL = f"{SUBTOTAL}|{_TOTAL}"
"""Seldom that."""
_ALL = "all(?: [^o ][a-z]+| o[^t][a-z]+)?"  # `All sites`, but not `All others`.
POSSIBLE_TOTAL = (
    rf"{TOTAL}|sum|summe|{_ALL}|overall|both (?:sexes|genders)|[^\x1f]+ (?:sub)?total|(?:sub)?totals?[ :(][^\x1f]+"
)
"""Often that: Sum is a surname, and All may be a shift."""
LONGEST_LABEL = 70

NOTE = (
    r"(?:data )?sources? ?:|notes? ?:|footnotes?|quelle ?:|fuente ?:|[*†©] ?[a-z0-9]|# |\([0-9]+ rows?|"
    "(?:generated|exported|printed|prepared|downloaded|retrieved) (?:on|at|by|from)"
)
"""How a note under a table starts."""


def is_labelled(text: str, pattern: str) -> bool:
    return len(text) <= LONGEST_LABEL and re.fullmatch(pattern, fold(text).strip(":*. ")) is not None


def starts_a_note(text: str) -> bool:
    return re.match(NOTE, fold(text)) is not None


def is_prose(text: str) -> bool:
    """Whether a cell that stands alone under a table reads as a note, and not as someone's group or name."""
    return starts_a_note(text) or ": " in text or len(text.split()) > 7

"""Phrases that many messages share."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction


def listing(items: Iterable[str], last: str = "and", most: int = 8) -> str:
    """`a, b and c`, cut short after `most` items."""
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def code_listing(items: Iterable[str], last: str = "and", most: int = 8) -> str:
    return listing((f"`{item}`" for item in items), last, most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def people(count: Fraction | float) -> str:
    """A sum of weights, which need not be whole."""
    if count >= 10**15:
        return f"{Decimal(int(count)):.3e} people"
    return f"{float(count):,.{0 if count == int(count) or count >= 100 else 2}f} {'person' if count == 1 else 'people'}"


def closest(word: str, known: Iterable[str], other_names: Mapping[str, str] | None = None) -> str | None:
    """The known word that `word` was probably meant to be. `other_names` maps what people say to what we say."""
    from difflib import get_close_matches

    meanings = {name.casefold(): name for name in known} | dict(other_names or {})
    matches = get_close_matches(word.casefold(), meanings, n=1, cutoff=0.7)
    return meanings[matches[0]] if matches else None


def exact(number: Fraction) -> str:
    """A number as a spec would write it, with nothing lost: a decimal where one exists, else a fraction."""
    places = number.denominator.bit_length()
    digits, left = divmod(number.numerator * 10**places, number.denominator)
    if left:
        return str(number)
    return format(Decimal(f"{digits}e-{places}"), "f").rstrip("0").rstrip(".")


def percent(share: Fraction | float, places: int = 1) -> str:
    return f"{float(share):.{places}%}"

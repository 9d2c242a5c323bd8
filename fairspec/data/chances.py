"""Each row's probabilities of being in each group: the SQL that sums them, and how to read those sums back."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any

from fairspec.catalog.expression import Amount
from fairspec.table.estimated import Chances

UNIT = 10**6
"""A probability is summed as a whole number of millionths, so that the order of the rows does not matter."""
ROUNDING = 0.005
"""For each group, how far from 1 a row's probabilities may add up."""
FIT, UNREAD, OUT_OF_RANGE, NOT_WHOLE = range(4)


def fitness(numbers: Sequence[str]) -> str:
    total, inside = " + ".join(numbers), " AND ".join(f"{each} BETWEEN 0 AND 1" for each in numbers)
    return (
        f"CASE WHEN {total} IS NULL THEN {UNREAD} WHEN NOT ({inside}) THEN {OUT_OF_RANGE} "
        f"WHEN abs({total} - 1) > {ROUNDING * len(numbers) + 1e-9} THEN {NOT_WHOLE} ELSE {FIT} END"
    )


def millionths(number: str, numbers: Sequence[str]) -> str:
    """The row is first scaled to add up to 1."""
    share = f"{number} * {UNIT} / ({' + '.join(numbers)})"
    return f"CASE WHEN fitness = {FIT} THEN CAST(floor({share} + 0.5) AS BIGINT) ELSE 0 END"


def chance_sums(groups: int, is_weighted: bool, scores: Sequence[str], wide_integer: str) -> dict[str, str]:
    """Group g's millionths are in `chance{g}`. `scores` are the factors that have digits."""

    def total(term: str) -> str:
        weight = f" * CAST(weight_digits AS {wide_integer})" if is_weighted else ""
        return f"CAST(sum(CAST({term} AS {wide_integer}){weight}) AS STRING)"

    sums = {f"chances{g}": total(f"chance{g}") for g in range(groups)}
    sums |= {
        f"chances{g}_{h}": total(f"chance{g} * chance{h}") for g, h in combinations_with_replacement(range(groups), 2)
    }
    for score in scores:
        terms = (f"CAST(round(chance{g} / {UNIT}e0 * {score}_digits) AS BIGINT)" for g in range(groups))
        sums |= {f"chances{g}_{score}": total(term) for g, term in enumerate(terms)}
    return sums


def chances_in(row: Mapping[str, Any], groups: int, weight: Amount, score: str | None, fixed_score: Amount) -> Chances:
    """`weight` is the unit of the rows' weights. Where the query did not sum the score, they all have `fixed_score`."""
    places = range(groups)
    sums = [Fraction(int(row[f"chances{g}"]), UNIT) * weight for g in places]
    products = [
        [Fraction(int(row[f"chances{min(g, h)}_{max(g, h)}"]), UNIT**2) * weight for h in places] for g in places
    ]
    if score is None or (power := row.get(f"{score}_power")) is None:
        return Chances(sums, products, [each * fixed_score for each in sums] if score else [])
    return Chances(sums, products, [int(row[f"chances{g}_{score}"]) * Fraction(10) ** power * weight for g in places])

"""What is added up over rows, as sums in SQL that do not depend on their order, and how to read those back.

Each sum is of a product of powers of the weight, a score and its error. Each factor is an integer of `DIGITS` digits
times a power of ten, and rows with different powers are summed apart. A factor that comes back as text instead, to be
multiplied in later, counts as 1.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, NamedTuple, TypeVar

from fairspec.catalog.expression import Amount, Quantity, totals_in
from fairspec.model.spec import Spec
from fairspec.model.variables import Subject

Key = TypeVar("Key")
QuantityPair = tuple[Quantity, Quantity]

DIGITS = 15
LARGEST = 1e280
"""Past this size, or its inverse, a double is not trusted."""

_HALF = 10**8
"""Factors are split here, so that a product has at most 24 digits, and a sum of 38 has room for 10^13 rows."""
_ROUGH_DIGITS = 18


class Powers(NamedTuple):
    """The power of each factor."""

    weight: int
    score: int = 0
    error: int = 0

    @cache  # noqa: B019 - there are few terms
    def name(self, factors: tuple[str, ...]) -> str:
        """Of its column in SQL, where the weight, the score and the error go by these names."""
        return "_".join(["sum", *(f"{factor}_{power}" for factor, power in zip(factors, self, strict=True) if power)])

    @property
    def is_exact(self) -> bool:
        """The others only set the width of intervals, and are good to about 12 digits."""
        return self.weight == 1 and self.score + self.error <= 2


MASS = Powers(1)
ERROR = Powers(1, error=1)

_TERMS: dict[Quantity, Powers] = {
    "mass": MASS,
    "score": Powers(1, score=1),
    "squared_score": Powers(1, score=2),
    "error": ERROR,
    "absolute_error": ERROR,
    "squared_error": Powers(1, error=2),
}


class Wanted(NamedTuple):
    """The quantities that are needed of one score."""

    quantities: frozenset[Quantity]
    is_survey: bool

    @property
    def has_errors(self) -> bool:
        return "error" in self.quantities

    @property
    def has_ranks(self) -> bool:
        return not self.quantities.isdisjoint(("above_median", "ordered_pairs"))

    @property
    def terms(self) -> list[Powers]:
        sums, moments = _recipes(self)
        return sorted({term for _, term, _ in (*sums, *moments)})

    def reader(self) -> Callable[[Mapping[Powers, Amount]], tuple[dict[Quantity, Amount], dict[QuantityPair, Amount]]]:
        """Gives the sums and the moments, from the terms of rows whose errors have one sign."""
        sums, moments = _recipes(self)
        return lambda terms: (_read(sums, terms), _read(moments, terms))


def _read(recipes: list[tuple[Key, Powers, bool]], terms: Mapping[Powers, Amount]) -> dict[Key, Amount]:
    return {key: -terms[term] if unsigned and terms[ERROR] < 0 else terms[term] for key, term, unsigned in recipes}


SERIES: dict[Quantity, Quantity | None] = {
    "truth": "squared_truth",
    "loss_if_yes": None,
    "loss_if_no": None,
    "exposure": None,
}
"""Quantities that are summed as a score is, each with the name of its square."""

_LEAST_CHANCE = 2.0**-52


def series_of(quantity: Quantity, number: Fraction) -> Amount:
    """What one row adds, from its outcome, score or rank."""
    if quantity == "exposure":
        return Fraction(1 / math.log2(1 + min(number, Fraction(10**300))))
    if quantity in ("loss_if_yes", "loss_if_no"):
        chance = float(number if quantity == "loss_if_yes" else 1 - number)
        return Fraction(-math.log(max(chance, _LEAST_CHANCE)))
    return number


def series_in_sql(quantity: Quantity, number: str) -> str:
    """As `series_of`. A number that is out of its range is refused later, and must not stop the query."""
    if quantity == "exposure":
        return f"(1 / log2(1 + greatest({number}, 1)))"
    if quantity in ("loss_if_yes", "loss_if_no"):
        return f"(-ln(greatest({number if quantity == 'loss_if_yes' else f'1 - {number}'}, {_LEAST_CHANCE})))"
    return number


def quantities_read(spec: Spec, subjects: Collection[Subject]) -> set[Quantity]:
    asked = [(each.subject, each.expressions) for each in spec.measuring]
    asked += [(old, each.expressions) for each in spec.requirements for old in each.subjects[1:]]
    expressions = [expression for subject, own in asked if subject in subjects for expression in own]
    return {total.quantity for each in expressions for total in totals_in(each)}


def wanted_by(spec: Spec, subjects: Collection[Subject], ranks: bool) -> Wanted:
    """For subjects that share their score."""
    read = quantities_read(spec, subjects)
    quantities: set[Quantity] = {"mass", *read}
    if any(each.score and not each.score.is_rank for each in subjects):
        quantities.add("score")
    if ranks:
        quantities.add("ordered_pairs")
    if read - {"mass", *SERIES}:
        quantities.add("squared_score")
    errors = {name for name, term in _TERMS.items() if term.error}
    if errors & read:
        quantities |= errors
    return Wanted(frozenset(quantities), bool(spec.weight and spec.weight.sampling))


def _recipes(wanted: Wanted) -> tuple[list[tuple[Quantity, Powers, bool]], list[tuple[QuantityPair, Powers, bool]]]:
    """The term behind each sum and each moment, and whether the error's sign is to be taken out of it."""
    sums = [(name, term, name == "absolute_error") for name, term in _TERMS.items() if name in wanted.quantities]
    varying = sums if "squared_score" in wanted.quantities else sums[:1]
    moments = []
    for (first, one, unsigned), (second, other, also_unsigned) in product(varying, repeat=2):
        term = Powers(1 + wanted.is_survey, one.score + other.score, one.error + other.error)
        if not (term.score and term.error):
            moments.append(((first, second), term, unsigned != also_unsigned))
    return sums, moments


def power_of(number: str, digits: int = DIGITS) -> str:
    """The power of ten of the last digit that is kept."""
    power = f"CAST(floor(log10(abs({number}))) AS INTEGER) - {digits - 1}"
    return f"CASE WHEN abs({number}) BETWEEN {1 / LARGEST} AND {LARGEST} THEN {power} END"


def digits_of(number: str, power: str) -> str:
    return f"coalesce(CAST(round({number} * power(10, -{power})) AS BIGINT), 1)"


def sums_of(
    terms: Iterable[Powers], factors: tuple[str, ...], summed: Collection[str], wide_integer: str
) -> dict[str, str]:
    """`factors` name the weight, the score and the error. Those that are `summed` have a column `{factor}_digits`."""

    def total(*parts: str) -> str:
        return f"sum({' * '.join(f'CAST({part} AS {wide_integer})' for part in parts)})"

    sums = {}
    for term in terms:
        powers = {factor: power for factor, power in zip(factors, term, strict=True) if power and factor in summed}
        if not powers:
            continue
        if not term.is_exact:
            leading = [_leading(factor, factor == factors[2]) for factor, power in powers.items() for _ in range(power)]
            sums[term.name(factors)] = total(f"CAST(floor({' * '.join(leading)} * 1e{_ROUGH_DIGITS} + 0.5) AS BIGINT)")
        else:
            for place, products in _parts(powers).items():
                sums[f"{term.name(factors)}_part{place}"] = " + ".join(total(*parts) for parts in products)
    return sums


def _parts(powers: Mapping[str, int]) -> dict[int, list[list[str]]]:
    """A product of the factors, multiplied out: for each power of `_HALF`, the products that go with it."""

    def halves(role: str) -> list[str]:
        high = f"CAST(floor({role}_digits / {_HALF}) AS BIGINT)"
        return [f"({role}_digits - {high} * {_HALF})", high]

    factors = []
    for role, power in powers.items():
        if power == 2:
            low, high = halves(role)
            factors.append([f"{low} * {low}", f"2 * {high} * {low}", f"{high} * {high}"])
        else:
            factors.append(halves(role) if role == "weight" and len(powers) > 1 else [f"{role}_digits"])
    parts = defaultdict(list)
    for chosen in product(*map(enumerate, factors)):
        parts[sum(place for place, _ in chosen)].append([factor for _, factor in chosen])
    return parts


def _leading(factor: str, is_error: bool) -> str:
    """The factor as a double of at most 1."""
    scale = f"power(10, -coalesce({factor}_length, 0))" if is_error else f"1e-{DIGITS}"
    return f"CASE WHEN {factor}_power IS NULL THEN 1e0 ELSE {factor}_digits * {scale} END"


def sums_in(row: Mapping[str, Any], terms: Iterable[Powers], factors: tuple[str, ...]) -> dict[Powers, Amount]:
    """The sums in one row of the result, less the factors that have no power there."""
    sums: dict[Powers, Amount] = {}
    for term in terms:
        name = term.name(factors)
        if name in row:
            whole = int(row[name])
        elif f"{name}_part0" in row:
            whole = sum(int(row.get(f"{name}_part{place}", 0)) * _HALF**place for place in range(4))
        else:
            sums[term] = row["row_count"]
            continue
        exponent = 0 if term.is_exact else -_ROUGH_DIGITS
        for factor, times in zip(factors, term, strict=True):
            if times and (power := row.get(f"{factor}_power")) is not None:
                length = 0 if term.is_exact else row.get(f"{factor}_length", DIGITS) or 0
                exponent += times * (power + length)
        sums[term] = whole * ten_to(exponent) if exponent >= 0 else Fraction(whole, 10**-exponent)
    return sums


@cache
def ten_to(exponent: int) -> Amount:
    return int(10**exponent) if exponent >= 0 else Fraction(1, 10**-exponent)

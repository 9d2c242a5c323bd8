"""What is added up over rows. Each sum is of a product of powers of the weight, the score and the error."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from itertools import product
from typing import NamedTuple, TypeVar

from fairspec.catalog.expression import Quantity, totals_in
from fairspec.model.spec import Spec
from fairspec.model.variables import Subject
from fairspec.table.table import Amount

Key = TypeVar("Key")
Pair = tuple[Quantity, Quantity]


class Term(NamedTuple):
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


MASS = Term(1)
ERROR = Term(1, error=1)

_TERMS: dict[Quantity, Term] = {
    "mass": MASS,
    "score": Term(1, score=1),
    "squared_score": Term(1, score=2),
    "error": ERROR,
    "absolute_error": ERROR,
    "squared_error": Term(1, error=2),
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
    def terms(self) -> list[Term]:
        sums, moments = _recipes(self)
        return sorted({term for _, term, _ in (*sums, *moments)})

    def reader(self) -> Callable[[Mapping[Term, Amount]], tuple[dict[Quantity, Amount], dict[Pair, Amount]]]:
        """Gives the sums and the moments, from the terms of rows whose errors have one sign."""
        sums, moments = _recipes(self)
        return lambda terms: (_read(sums, terms), _read(moments, terms))


def _read(recipes: list[tuple[Key, Term, bool]], terms: Mapping[Term, Amount]) -> dict[Key, Amount]:
    return {key: -terms[term] if unsigned and terms[ERROR] < 0 else terms[term] for key, term, unsigned in recipes}


def wanted_by(spec: Spec, subjects: Collection[Subject], ranks: bool) -> Wanted:
    """For subjects that share their score."""
    expressions = [expression for each in spec.measuring if each.subject in subjects for expression in each.expressions]
    read = {total.quantity for each in expressions for total in totals_in(each)}
    quantities: set[Quantity] = {"mass", *read}
    if any(each.score for each in subjects):
        quantities.add("score")
    if ranks:
        quantities.add("ordered_pairs")
    if read - {"mass"}:
        quantities.add("squared_score")
    errors = {name for name, term in _TERMS.items() if term.error}
    if errors & read:
        quantities |= errors
    return Wanted(frozenset(quantities), bool(spec.weight and spec.weight.sampling))


def _recipes(wanted: Wanted) -> tuple[list[tuple[Quantity, Term, bool]], list[tuple[Pair, Term, bool]]]:
    """The term behind each sum and each moment, and whether the error's sign is to be taken out of it."""
    sums = [(name, term, name == "absolute_error") for name, term in _TERMS.items() if name in wanted.quantities]
    varying = sums if "squared_score" in wanted.quantities else sums[:1]
    moments = []
    for (first, one, unsigned), (second, other, also_unsigned) in product(varying, repeat=2):
        term = Term(1 + wanted.is_survey, one.score + other.score, one.error + other.error)
        if not (term.score and term.error):
            moments.append(((first, second), term, unsigned != also_unsigned))
    return sums, moments

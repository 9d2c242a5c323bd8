"""One kind of person, and the sums that are kept for it."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.expression import Quantity

Amount = int | Fraction
Sums = Mapping[Quantity, Amount]


class Cell(NamedTuple):
    """`values` has one entry for each of the table's dimensions. `None` is missing, or not declared."""

    values: tuple[str | None, ...]
    outcome: bool | None
    decision: bool | None
    bin: str | None

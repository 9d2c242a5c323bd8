"""A problem: linear rows with exact coefficients, products of a parameter and a linear form, and choices.

With each parameter fixed and each choice made, it is a linear programme.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from fairspec.table.linear import Exact, Linear, Variable, added


def is_not_negative(form: Linear) -> bool:
    return all(each.low >= 0 and weight > 0 for each, weight in form.items())


def largest_size(form: Linear) -> float:
    """A whole number that the form cannot pass, upwards or downwards."""
    size = sum([abs(as_float(weight)) * max(-each.low, each.high) for each, weight in form.items()])
    return math.ceil(2 * size) if size < 2**40 else math.inf


def as_float(number: Exact) -> float:
    """Never infinite, so that no sum of these is undefined."""
    try:
        return number.numerator / number.denominator
    except OverflowError:
        return 1e300 if number > 0 else -1e300


SparseRow = tuple[list[int], Sequence[float]]
"""The numbers of a form's variables, and their coefficients."""


def in_floats(form: Linear) -> SparseRow:
    weights = [each if type(each) is int and abs(each) < 2**53 else as_float(each) for each in form.values()]
    return [each.number for each in form], weights


class Constraint:
    """`form symbol 0`."""

    __slots__ = ("_floats", "form", "symbol")

    def __init__(self, form: Linear, symbol: Literal["<", "<=", "=="]) -> None:
        self.form, self.symbol = form, symbol
        self._floats: SparseRow | None = None

    @property
    def floats(self) -> SparseRow:
        if self._floats is None:
            self._floats = in_floats(self.form)
        return self._floats


def relation(left: Linear, symbol: str, right: Linear) -> Constraint:
    if ">" in symbol:
        left, right = right, left
    return Constraint(added(left, right, -1), "==" if symbol == "==" else "<=" if "=" in symbol else "<")


IMPOSSIBLE = Constraint({}, "<")
Constraints = tuple[Constraint, ...]


class Product(NamedTuple):
    """`result` is `parameter * factor`. It is expected to come out close to `near`, which only guides a search."""

    result: Variable
    parameter: Variable
    factor: Linear
    near: Linear
    factor_range: tuple[Exact, Exact] | None = None
    """What the beliefs say of the factor, if anything."""


class Choice(NamedTuple):
    """One of the `options` holds. A search that cannot branch asks for `usual` if there is one, which implies that."""

    options: tuple[Constraints, ...]
    usual: Constraints | None = None


@dataclass(eq=False)
class Piece:
    """Some constraints that are encoded once, and then used in many problems."""

    variables: list[Variable] = field(default_factory=list)
    rows: list[Constraint] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    products: list[Product] = field(default_factory=list)
    uses: list["Piece"] = field(default_factory=list)
    note: str = ""


class Problem:
    def __init__(self, pieces: Iterable[Piece]) -> None:
        self.pieces = _closure(pieces)
        self.variables = [each for piece in self.pieces for each in piece.variables]
        self.rows = [row for piece in self.pieces for row in piece.rows]
        self.choices = [choice for piece in self.pieces for choice in piece.choices]
        # In the order in which they were made, because one may be a factor of the next.
        self.products = sorted((each for p in self.pieces for each in p.products), key=lambda p: p.result.number)
        self.parameters = list(dict.fromkeys(each.parameter for each in self.products))
        for result, parameter, factor, *_ in self.products:
            size = (max(-parameter.low, parameter.high) or 1) * largest_size(factor)
            result.low, result.high = -size, size


class Solution(NamedTuple):
    """A variable that is left out is 0. It `is_rounded` if the exact values are irrational."""

    values: Mapping[Variable, Fraction]
    is_rounded: bool = False


def _closure(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces with all that they use, in a fixed order."""
    found: dict[Piece, None] = {}

    def visit(piece: Piece) -> None:
        found[piece] = None
        for used in piece.uses:
            if used not in found:
                visit(used)

    for piece in pieces:
        if piece not in found:
            visit(piece)
    return list(found)


def independent_parts(pieces: list[Piece]) -> list[Problem]:
    """Problems that share no variable. The linear ones are left together, since one programme settles them all."""
    leader: dict[Piece, Piece] = {}

    def find(piece: Piece) -> Piece:
        while (above := leader.setdefault(piece, piece)) is not piece:
            leader[piece] = leader[above]
            piece = above
        return piece

    everything = _closure(pieces)
    for piece in everything:
        for used in piece.uses:
            leader[find(used)] = find(piece)
    nonlinear = {find(piece) for piece in everything if piece.products}
    parts: dict[Piece | None, list[Piece]] = {}
    for piece in pieces:
        parts.setdefault(find(piece) if find(piece) in nonlinear else None, []).append(piece)
    return list(map(Problem, parts.values()))

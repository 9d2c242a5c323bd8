"""Exact algebra of bounded size. Equal forms are equal functions wherever both are defined; unequal ones may be too."""

from collections.abc import Hashable
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

_MOST_TERMS = 400
_MOST_BITS = 2_000
_MOST_WORK = 100_000
_PRODUCT_COST, _QUOTIENT_COST = 20, 500


class RationalFunction(NamedTuple):
    """A quotient of two expanded polynomials."""

    top: Any
    bottom: Any = sympy.S.One


class Algebra:
    """What is too large to expand becomes a new unknown, and the same one each time that it is met."""

    def __init__(self) -> None:
        self._known: dict[Hashable, RationalFunction] = {}
        self._names: dict[Any, str] = {}
        self._work = 0

    def number(self, value: Fraction | int) -> RationalFunction:
        return RationalFunction(sympy.Rational(value.numerator, value.denominator))

    def unknown(self, key: Hashable, name: str | None = None) -> RationalFunction:
        if key not in self._known:
            self._known[key] = RationalFunction(sympy.Symbol(f"x{len(self._known):07}"))
            if name:
                self._names[self._known[key].top] = name
        return self._known[key]

    def apply(self, symbol: str, *operands: RationalFunction) -> RationalFunction:
        if symbol == "/" and operands[1].top == 0:
            raise ZeroDivisionError
        key = (symbol, *operands)
        if key not in self._known:
            term = self._absolute(*operands) if symbol == "abs" else self._combine(symbol, *operands)
            self._known[key] = term or self.unknown(key)
        return self._known[key]

    def text(self, term: RationalFunction) -> str | None:
        """The term in the spec's own names, if it has a short form in them."""
        whole = term.top / term.bottom
        if not whole.free_symbols <= self._names.keys() or _size(term.top) + _size(term.bottom) > 7:
            return None
        named = whole.xreplace({each: sympy.Symbol(self._names[each]) for each in whole.free_symbols})
        text = str(named).replace("**", "^")
        return text if len(text) <= 200 else None

    def _absolute(self, term: RationalFunction) -> RationalFunction:
        factor, rest = term.top.as_content_primitive()
        if term.top.is_Rational and term.bottom == 1:
            return RationalFunction(abs(term.top))
        rest = RationalFunction(-rest if rest.could_extract_minus_sign() else rest, term.bottom)
        inside = self.text(rest)
        return RationalFunction(abs(factor) * self.unknown(("size of", rest), inside and f"abs({inside})").top)

    def _combine(self, symbol: str, left: RationalFunction, right: RationalFunction) -> RationalFunction | None:
        if symbol == "-" and left == right:
            return self.number(0)
        if symbol == "/":
            right = RationalFunction(right.bottom, right.top)
        elif symbol == "-":
            right = RationalFunction(-right.top, right.bottom)
        if symbol in "+-":
            tops = [self._product(left.top, right.bottom), self._product(right.top, left.bottom)]
        else:
            tops = [self._product(left.top, right.top)]
        bottom = self._product(left.bottom, right.bottom)
        if any(each is None for each in (*tops, bottom)):
            return None
        return self._reduced(sympy.Add(*tops), bottom)

    def _product(self, left: Any, right: Any) -> Any:
        size = _size(left) * _size(right)
        cost = size if 1 in (left, right) else size * _PRODUCT_COST
        if size > _MOST_TERMS or self._work + cost > _MOST_WORK or _bits(left) + _bits(right) > _MOST_BITS:
            return None
        self._work += cost
        if left == 1 or right == 1:
            return right if left == 1 else left
        return sympy.Add(*(a * b for a in sympy.Add.make_args(left) for b in sympy.Add.make_args(right)))

    def _reduced(self, top: Any, bottom: Any) -> RationalFunction:
        if bottom.is_Rational or top == 0:
            return RationalFunction(top / bottom)
        both = sympy.Tuple(top, bottom)
        is_small = _size(top) + _size(bottom) <= 24 and len(both.free_symbols) <= 6 and _bits(top) + _bits(bottom) < 200
        if is_small and self._work < _MOST_WORK and all(power.exp <= 4 for power in both.atoms(sympy.Pow)):
            self._work += _QUOTIENT_COST
            factor, top, bottom = sympy.cancel((top, bottom))
            top = factor * top
        leading = bottom.as_ordered_terms()[0].as_coeff_Mul()[0]
        return RationalFunction(top / leading, bottom / leading)


def _size(polynomial: Any) -> int:
    return len(sympy.Add.make_args(polynomial))


def _bits(polynomial: Any) -> int:
    coefficients = (term.as_coeff_Mul()[0] for term in sympy.Add.make_args(polynomial))
    return max(int(each.p).bit_length() + int(each.q).bit_length() for each in coefficients)

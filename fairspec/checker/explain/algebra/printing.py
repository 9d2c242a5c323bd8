"""Polynomials as people write them, with `1-x` kept whole where that is shorter."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

from fairspec.checker.explain.algebra.identities import RING, P, Polynomial
from fairspec.diagnostics.wording import exact

Term = tuple[Fraction, tuple[str, ...]]


def fraction(number: Any) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))


def figure(number: Fraction, digits: int = 4) -> str:
    return f"{float(number):.{digits}g}"


class Printer:
    """`names` are those of the base rate and of the slots. A `rounded` printer is for a spec's own figures."""

    def __init__(self, names: Sequence[str], rounded: bool = False) -> None:
        self._names, self._number = names, figure if rounded else exact
        self._terms = cache(self._shortest_terms)

    def sum(self, polynomial: Polynomial) -> str:
        return self._joined(self._terms(polynomial))

    def quotient(self, top: Polynomial, bottom: Polynomial) -> str:
        """Factored, with the factors in the same variables side by side and those in the base rate first."""
        scale = Fraction(1)
        sides: dict[tuple[bool, ...], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        if bottom.is_ground and len(top.factor_list()[1]) < 2:
            return self.sum(top.quo_ground(bottom.LC))
        for side, polynomial in enumerate((top, bottom)):
            number, factors = polynomial.factor_list()
            for factor, power in factors:
                if (len(self.sum(-factor)), self.sum(-factor)) < (len(self.sum(factor)), self.sum(factor)):
                    factor, number = -factor, number * (-1) ** power
                terms = self._terms(factor)
                text = self._joined(terms) if len(terms) == 1 and terms[0][0] == 1 else f"({self._joined(terms)})"
                sides[tuple(map(bool, factor.degrees()))][side].extend([text] * power)
            scale *= fraction(number) ** (-1 if side else 1)
        order = sorted(sides, key=lambda key: (not sides[key][0], sum(key), not key[0], not sides[key][1], key))
        text = "" if scale == 1 else self._number(scale)
        for above, below in map(sides.__getitem__, order):
            text = " * ".join(filter(None, [text, *above])) or "1"
            text += "".join(("/" if above and " " not in each else " / ") + each for each in below)
        return text

    def equation(self, polynomial: Polynomial) -> str:
        """That `polynomial` is 0, with no minus sign on either side."""
        terms = [(fraction(number), self._factors(powers)) for powers, number in polynomial.terms()]
        left, right = ([(abs(n), names) for n, names in terms if (n > 0) == side] for side in (True, False))
        return f"{self._joined(left)} = {self._joined(right)}"

    def _factors(self, powers: Sequence[int]) -> tuple[str, ...]:
        return tuple(name for name, power in zip(self._names, powers, strict=False) for _ in range(power))

    def _shortest_terms(self, polynomial: Polynomial) -> list[Term]:
        plain = [(fraction(number), self._factors(powers)) for powers, number in polynomial.terms()]
        options = [plain]
        for name, variable in zip(self._names, RING.gens, strict=False):
            if len(plain) > 1 and polynomial.degree(variable) == 1:
                at_one, at_zero = (self._terms(polynomial.subs(variable, end)) for end in (1, 0))
                shared = [term for term in at_one if term in at_zero]
                parts = ((name, at_one), (f"(1-{name})", at_zero))
                own = [(n, (weight, *rest)) for weight, terms in parts for n, rest in terms if (n, rest) not in shared]
                options.append(shared + own)
        return min(options, key=lambda terms: (len(terms), len(self._joined(terms))))

    def _joined(self, terms: Sequence[Term]) -> str:
        text = ""
        for number, names in sorted(terms, key=lambda term: (term[0] < 0, bool(term[1]))):
            sign = (" - " if text else "-") if number < 0 else (" + " if text else "")
            text += sign + " * ".join([*([self._number(abs(number))] if abs(number) != 1 or not names else []), *names])
        return text or "0"


def solved(relation: Polynomial, variable: Polynomial) -> tuple[Polynomial, Polynomial]:
    """The top and bottom of `variable`, in which `relation` is linear."""
    return -relation.subs(variable, 0), relation.diff(variable)


def base_rate_part(polynomial: Polynomial) -> Polynomial | None:
    """The factor in the base rate alone, if the rest is free of it."""
    part = RING.one
    for factor, power in polynomial.factor_list()[1]:
        if factor.degree(P):
            if any(factor.degrees()[1:]):
                return None
            part *= (factor if factor.subs(P, 0).LC + factor.subs(P, 1).LC > 0 else -factor) ** power
    return part

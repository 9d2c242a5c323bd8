"""Identities as people write them: `1-x` is kept whole where that is shorter, and base rates are put in."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

from fairspec.checker.explain.identities import RING, SLOTS, P, Polynomial, rational
from fairspec.diagnostics.wording import exact, listing
from fairspec.solve.population import Interval

Monomial = tuple[Fraction, tuple[str, ...]]

_LONGEST = 120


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

    def _shortest_terms(self, polynomial: Polynomial) -> list[Monomial]:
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

    def _joined(self, terms: Sequence[Monomial]) -> str:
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


class Example(NamedTuple):
    """A group whose base rate the spec gives."""

    name: str
    rate: Interval


def figures(examples: Sequence[Example]) -> str:
    """With enough digits to tell them apart."""
    for digits in range(4, 18):
        texts = ["..".join(dict.fromkeys(figure(end, digits) for end in each.rate)) for each in examples]
        if len(set(texts)) == len({each.rate for each in examples}):
            break
    return ", ".join(f"{text} for {each.name}" for text, each in zip(texts, examples, strict=True))


class Identity:
    """`relation`, solved for whichever of its metrics reads best."""

    def __init__(self, relation: Polynomial, names: Sequence[str], rate: str, examples: Sequence[Example]) -> None:
        self.relation, self._names, self._rate, self._examples = relation, [rate, *names], rate, examples
        self._printer = Printer(self._names)
        self._points = [each.rate[0] for each in examples if each.rate[0] == each.rate[1]]
        choices = [place for place, power in enumerate(relation.degrees()) if power == 1]
        self._place = min(choices, key=self._clumsiness)
        self._top, self._bottom = solved(relation, RING.gens[self._place])

    def _clumsiness(self, place: int) -> tuple[bool, bool, bool, int, str]:
        top, bottom = solved(self.relation, RING.gens[place])
        text = self._printer.quotient(top, bottom)
        return not bottom.is_ground, place == 0, " + " in text or " - " in text, len(text), self._names[place]

    @property
    def subject(self) -> str:
        return self._names[self._place]

    @property
    def formula(self) -> str:
        return f"{self.subject} = {self._printer.quotient(self._top, self._bottom)}"

    def statement(self) -> str:
        if len(formula := self.formula) > _LONGEST:
            return ""
        if not self.relation.degree(P):
            return f"in each group {formula}"
        text = f"in each group {formula}, where {self._rate} is the base rate"
        if odds := self._odds():
            values = [Example(each.name, (v, v)) for each, v in zip(self._examples, odds[1], strict=True)]
            return f"{text}; {odds[0]} is {figures(values)}"
        return f"{text}: {figures(self._examples)}" if self._examples else text

    def _odds(self) -> tuple[str, list[Fraction]] | None:
        """The one factor through which the base rate acts, and its value in each group."""
        top, bottom = base_rate_part(self._top), base_rate_part(self._bottom)
        if top is None or bottom is None or bottom.is_ground or not 0 < len(self._points) == len(self._examples):
            return None
        pairs = [[fraction(side.subs(P, rational(point)).LC) for side in (top, bottom)] for point in self._points]
        return (self._printer.quotient(top, bottom), [a / b for a, b in pairs]) if all(map(all, pairs)) else None

    def if_all_equal(self) -> str:
        """A line in the base rate that is 0 at two points is 0 everywhere, and so at both ends."""
        if self.relation.degree(P) != 1:
            return ""
        names = listing(name for name, slot in zip(self._names[1:], SLOTS, strict=False) if self.relation.degree(slot))
        slope = self.relation.diff(P)
        ends = [self.relation.subs(P, end) for end in (0, 1)]
        if any(each.is_ground and each for each in (slope, *ends)) or (self._place == 0 and self._bottom.is_ground):
            return f"so groups that have the same {names} must have the same base rate"
        cases = [[self._printer.equation(factor) for factor, _ in end.factor_list()[1]] for end in ends if end]
        if all(len(case) == 1 for case in cases):
            condition = listing(dict.fromkeys(case[0] for case in cases))
        else:
            condition = min((listing(sorted(case), "or") for case in cases), key=len)
        return f"so groups with different base rates can have the same {names} only if {condition}"

    def if_others_equal(self) -> str:
        """How far apart the base rates push one metric."""
        if len(set(self._points)) != 2 or not self.relation.degree(P):
            return ""
        (low, high), target = self._examples, self.subject
        others = listing(name for place, name in enumerate(self._names) if place not in (0, self._place))
        gap = figure(self._points[1] - self._points[0])
        if self._place == 0:
            return f"so gaps in {others} must make up the whole gap of {gap} in base rates"
        if odds := self._odds():
            times = figure(odds[1][1] / odds[1][0])
            return f"so at equal {others}, {target} for {high.name} is {times} times that for {low.name}"
        if not self._bottom.is_ground or self._top.degree(P) != 1:
            return ""
        slope = self._printer.quotient(self._top.diff(P), self._bottom)
        slope = f"({slope})" if " " in slope or slope.startswith("-") else slope
        size = gap if slope == "1" else f"{gap} * {slope}"
        return f"so at equal {others}, {target} for {high.name} minus that for {low.name} is {size}"

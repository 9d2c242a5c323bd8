"""An identity in words, with the base rates of two groups put in."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from fairspec.checker.explain.algebra.identities import RING, SLOTS, P, Polynomial, rational
from fairspec.checker.explain.algebra.printing import Printer, base_rate_part, figure, fraction, solved
from fairspec.diagnostics.wording import listing
from fairspec.solve.population import Interval

_LONGEST = 120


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

"""Small linear programmes in exact arithmetic, by the simplex method with bounded variables.

Each row is a variable too, whose bounds are the row's demand (Dutertre and de Moura, 2006). Taking the first variable
that will do, which is Bland's rule, prevents cycles. One objective starts where the last one ended.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from fairspec.table.linear import ONE, Exact, Linear, Variable

Row = tuple[Linear, bool]
"""A form that may not be negative, and whether it must be 0."""

_Form = dict[int, Exact]


class Polytope:
    def __init__(self, most: Mapping[Variable, Exact | None], rows: Sequence[Row]) -> None:
        """Each variable runs from 0 to its `most`, or has no upper end."""
        self._places = {each: place for place, each in enumerate(most)}
        self._low: list[Exact] = [*(0 for _ in most), *(-form.get(ONE, 0) for form, _ in rows)]
        self._high = [*most.values(), *(-form.get(ONE, 0) if is_exact else None for form, is_exact in rows)]
        self._values: list[Exact] = [0] * len(self._low)
        self._basic = {len(most) + place: self._numbered(form) for place, (form, _) in enumerate(rows)}
        self._gains: _Form = {}
        self.is_empty = not self._meet_rows()

    def best(self, form: Linear) -> dict[Variable, Exact]:
        """A point at which `form` is greatest."""
        gains = self._numbered(form)
        for place in [each for each in gains if each in self._basic]:
            _substitute(gains, place, self._basic[place])
        while (
            entering := min((e for e, gain in gains.items() if self._can_move(e, gain > 0)), default=None)
        ) is not None:
            sign = 1 if gains[entering] > 0 else -1
            rates = [
                (entering, sign),
                *((e, sign * row[entering]) for e, row in self._basic.items() if entering in row),
            ]
            step, leaving = min(
                (room if each == entering else room / abs(Fraction(rate)), each)
                for each, rate in rates
                if (room := self._room(each, rate > 0)) is not None
            )
            self._move(entering, sign * step)
            if leaving != entering:
                _substitute(gains, entering, self._pivot(leaving, entering))
        self._gains = gains
        return dict(zip(self._places, self._values, strict=False))

    def gain(self, variable: Variable) -> Exact:
        """How fast the last `best` would rise with a variable's upper end."""
        return max(self._gains.get(self._places[variable], 0), 0)

    def price(self, row: int) -> Exact:
        """And with a row's constant."""
        return -self._gains.get(len(self._places) + row, 0)

    def _numbered(self, form: Linear) -> _Form:
        return {self._places[each]: weight for each, weight in form.items() if each is not ONE}

    def _meet_rows(self) -> bool:
        while broken := [(each, gap) for each in sorted(self._basic) if (gap := self._way_back(each))]:
            leaving, gap = broken[0]
            row = self._basic[leaving]
            entering = min((e for e, rate in row.items() if self._can_move(e, (rate > 0) == (gap > 0))), default=None)
            if entering is None:
                return False
            self._move(entering, gap / Fraction(row[entering]))
            self._pivot(leaving, entering)
        return True

    def _way_back(self, place: int) -> Exact:
        value, low, high = self._values[place], self._low[place], self._high[place]
        return low - value if value < low else high - value if high is not None and value > high else 0

    def _can_move(self, place: int, upwards: bool) -> bool:
        return self._values[place] != (self._high if upwards else self._low)[place]

    def _room(self, place: int, upwards: bool) -> Exact | None:
        if not upwards:
            return self._values[place] - self._low[place]
        return None if (high := self._high[place]) is None else high - self._values[place]

    def _move(self, place: int, step: Exact) -> None:
        self._values[place] += step
        for each, row in self._basic.items() if step else ():
            if place in row:
                self._values[each] += row[place] * step

    def _pivot(self, leaving: int, entering: int) -> _Form:
        row = self._basic.pop(leaving)
        inverse = 1 / Fraction(row.pop(entering))
        solved: _Form = {each: -weight * inverse for each, weight in row.items()}
        solved[leaving] = inverse
        for other in self._basic.values():
            _substitute(other, entering, solved)
        self._basic[entering] = solved
        return solved


def _substitute(form: _Form, place: int, solved: _Form) -> None:
    factor = form.pop(place, 0)
    for each, weight in solved.items() if factor else ():
        if total := form.get(each, 0) + factor * weight:
            form[each] = total
        else:
            del form[each]

"""Values that stand for all those that a spec does not mention."""

import datetime
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count, islice, pairwise, takewhile

from fairspec.model.values import Value, number_value, value_of


def stand_ins(mentioned: list[Value], taken: set[Value], room: int) -> list[Value]:
    """At least `room` values in each gap that the mentioned numbers and days leave, and texts. None is in `taken`."""

    def first(values: Iterable[Value], most: int) -> Iterator[Value]:
        return islice((value for value in values if value not in taken), most)

    found: list[Value] = []
    numbers = sorted({value.number for value in mentioned if value.number is not None})
    if numbers or room > 1:
        numbers = numbers or [Fraction(0)]
        found += map(number_value, numbers)
        for low, high in pairwise(numbers):
            found += first(map(number_value, _between(low, high)), room)
        for edge, step in ((numbers[0], -1), (numbers[-1], 1)):
            found += first(map(number_value, _onwards(edge, step)), max(room, 2))
    for value in mentioned:
        for step in (-1, 1):
            found += first(_days_from(value, step), room)
    return [*found, *first((value_of(f"other {number}") for number in count(1)), max(room, 2))]


def _onwards(start: Fraction, step: int) -> Iterator[Fraction]:
    return (start + distance for distance in count(step, step))


def _between(low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """Whole steps while they fit, which read best, and then halves."""
    yield from takewhile(lambda number: number < high, _onwards(low, 1))
    yield from (low + min(high - low, Fraction(1)) / 2**halvings for halvings in count(1))


def _days_from(value: Value, step: int) -> Iterator[Value]:
    try:
        day = datetime.date.fromisoformat(value.date or "")
        yield from (value_of(str(day + datetime.timedelta(days))) for days in count(step, step))
    except (ValueError, OverflowError):
        return

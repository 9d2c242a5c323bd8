"""Events, which say who is counted: some variables, each with a value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

OUTCOME, DECISION, BASELINE, BIN = "outcome`", "decision`", "baseline`", "score bin`"
"""The roles that a formula is written in. No spec can write a name that holds a backtick."""

YES, NO = "yes", "no"
"""The values of an outcome or a decision."""

Scope = tuple[tuple[str, str], ...]
"""The event that makes a group, as sorted pairs. Its variables are attributes, `given` columns or `BIN`."""

EVERYONE: Scope = ()


class Event(frozenset[tuple[str, str]]):
    """A set of (variable, value) pairs, so `event <= cell` asks whether a cell's people are in the event."""

    __slots__ = ("values",)
    values: dict[str, str]

    def __new__(cls, values: Mapping[str, str | None] | None = None) -> Event:
        known = {variable: value for variable, value in (values or {}).items() if value is not None}
        event = super().__new__(cls, known.items())
        event.values = known
        return event

    def get(self, variable: str) -> str | None:
        return self.values.get(variable)

    def where(self, variable: str, value: str | None) -> Event:
        """With this value in place of its own. `None` leaves the variable out."""
        return Event({**self.values, variable: value})

    def agrees_with(self, other: Event) -> bool:
        """Whether someone could be in both."""
        return all(other.get(variable) in (None, value) for variable, value in self)

    def __repr__(self) -> str:
        return f"Event({dict(sorted(self))})"

    def __reduce__(self) -> tuple[type[Event], tuple[dict[str, str]]]:
        return Event, (self.values,)


ANYONE = Event()

Cell = Event
"""One kind of person: a value for each variable of the table. A value that they lack is left out."""


def yes_or_no(truth: bool | None) -> str | None:
    return None if truth is None else YES if truth else NO


def narrowed(scope: Scope, picked: Iterable[tuple[str, str]]) -> Scope:
    """`scope` with the picked values in place of its own."""
    return tuple(sorted({**dict(scope), **dict(picked)}.items()))


def projected(scope: Scope, dimensions: Iterable[str]) -> Scope:
    """The part of `scope` that is about these dimensions."""
    return tuple([pair for pair in scope if pair[0] in dimensions])


def without_bin(scope: Scope) -> Scope:
    return tuple([pair for pair in scope if pair[0] != BIN])


def dimensions_of(scope: Scope) -> tuple[str, ...]:
    return tuple([dimension for dimension, _ in scope])

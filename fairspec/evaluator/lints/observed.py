"""Puts the data's own base rates and shares to the checker."""

import time
from fractions import Fraction

from fairspec.catalog.expression import Scope
from fairspec.checker.beliefs import minimal
from fairspec.checker.inquiry import Inquiry, why_data_only
from fairspec.diagnostics import SpecError
from fairspec.model.spec import BeliefTable, Entry, Requirement
from fairspec.solve.backend import Backend, OutOfTimeError
from fairspec.solve.population import Population, dimensions_of
from fairspec.table.judge import is_judged
from fairspec.table.table import CellTable

_SECONDS = 1.0
_WORK = 300


class _Observed(Population):
    """Judges the groups that `eval` judged."""

    def __init__(self, table: CellTable, rates: dict[Scope, Fraction], asker: Requirement) -> None:
        self._table, spec, span = table, table.spec, asker.span
        dimensions, everyone = dimensions_of(next(iter(rates))), sum(map(table.size, rates))
        shares = {scope: Fraction(table.size(scope), everyone) for scope in rates}
        tables = (
            BeliefTable(span, "base_rates", dimensions, tuple(Entry(span, s, x, x) for s, x in rates.items())),
            BeliefTable(span, "shares", dimensions, tuple(Entry(span, s, x, x) for s, x in shares.items())),
        )
        values = {name: tuple(dict.fromkeys(dict(scope)[name] for scope in rates)) for name in dimensions}
        update = {"tables": tables, "named_values": spec.named_values | values}
        super().__init__(spec.model_copy(update=update), tables)

    def is_judged(self, scope: Scope, stratum: Scope) -> bool:
        return is_judged(self._table, scope, stratum)


def conflict_at(table: CellTable, requirements: list[Requirement], rates: dict[Scope, Fraction]) -> list[Requirement]:
    """The fewest of `requirements` that no useful predictor meets; none, unless that is proved in time."""
    backend = Backend()
    backend.deadline = time.monotonic() + _SECONDS
    decidable = [each for each in requirements if not why_data_only(each)]
    try:
        inquiry = Inquiry(_Observed(table, rates, requirements[0]), backend, ())

        def is_impossible(some: list[Requirement]) -> bool:
            return inquiry.ask(some, "useful", work=_WORK).status == "unsat"

        return minimal(decidable, is_impossible) if decidable and is_impossible(decidable) else []
    except (OutOfTimeError, SpecError):
        return []

"""Puts the data's own base rates and shares to the checker."""

from fractions import Fraction

from fairspec.catalog.events import OUTCOME, Scope, dimensions_of
from fairspec.checker.questions import DEFAULT_TIMEOUT, Questions, minimal, why_data_only
from fairspec.diagnostics import SpecError
from fairspec.model.spec import Requirement
from fairspec.solve.budget import Budget, OutOfTimeError
from fairspec.solve.population import Population, table_of
from fairspec.table.judge import is_judged
from fairspec.table.table import CellTable

_WORK = 300


class _Observed(Population):
    """Judges the groups that `eval` judged."""

    def __init__(self, table: CellTable, rates: dict[Scope, Fraction]) -> None:
        self._table, spec = table, table.spec
        dimensions, everyone = dimensions_of(next(iter(rates))), sum(map(table.size, rates))
        shares = {scope: Fraction(table.size(scope), everyone) for scope in rates}
        figures = {table.subject.roles[OUTCOME]: rates, None: shares}.items()
        tables = tuple(table_of(spec, name, dimensions, {s: (x, x) for s, x in own.items()}) for name, own in figures)
        values = {name: tuple(dict.fromkeys(dict(scope)[name] for scope in rates)) for name in dimensions}
        update = {"tables": tables, "named_values": spec.named_values | values}
        super().__init__(spec.model_copy(update=update), tables)

    def is_judged(self, scope: Scope, stratum: Scope) -> bool:
        return is_judged(self._table, scope, stratum)


def conflict_at(table: CellTable, requirements: list[Requirement], rates: dict[Scope, Fraction]) -> list[Requirement]:
    """The fewest of `requirements` that no useful predictor meets; none, unless that is quickly proved."""
    decidable = [each for each in requirements if not why_data_only(each)]
    try:
        questions = Questions(_Observed(table, rates), Budget(DEFAULT_TIMEOUT))

        def is_impossible(some: list[Requirement]) -> bool:
            return questions.ask(some, "useful", work=_WORK, aim="refute").status == "unsat"

        return minimal(decidable, is_impossible) if decidable and is_impossible(decidable) else []
    except (OutOfTimeError, SpecError):
        return []

"""Sweep the tolerance of some requirements, and find the best objective at each step."""

from collections.abc import Sequence
from fractions import Fraction

from fairspec.data.options import ReadOptions
from fairspec.model.spec import Spec
from fairspec.optimize.question import ask
from fairspec.optimize.report import TradeoffReport


def tradeoff(
    spec: Spec,
    data: object = None,
    options: ReadOptions | None = None,
    *,
    vary: Sequence[str | int] = (),
    maximize: str = "accuracy",
    at: Sequence[Fraction] = (),
    timeout: float = 30,
) -> TradeoffReport:
    """Raises `SpecError` if the spec has no frontier, and `DataError` if the data does not conform to it."""
    question = ask(spec, vary, maximize, at)
    # One path needs the solver and the other the data's engine, and both are slow to load.
    if data is None:
        from fairspec.optimize.on_beliefs import frontier_on_beliefs

        return frontier_on_beliefs(question, timeout)
    from fairspec.optimize.on_data import frontier_on_data

    return frontier_on_data(question, data, options or ReadOptions(), timeout)

"""`fairspec.tradeoff`."""

import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fairspec.data.options import ReadOptions
from fairspec.language.loading import load
from fairspec.model.spec import Spec
from fairspec.optimize import run
from fairspec.optimize.question import tolerances_in
from fairspec.optimize.report import TradeoffReport
from fairspec.report.frontier import render_frontier
from fairspec.report.terminal import Style

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class TradeoffResult(TradeoffReport):
    """The best objective at each tolerance. Printing it gives the table that the command prints."""

    def __str__(self) -> str:
        return render_frontier(self, Style())

    __repr__ = __str__

    def __bool__(self) -> bool:
        raise TypeError("a frontier has no verdict; test its points, or use `fairspec.evaluate`")

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each tolerance. With data, `single_threshold` is the objective under one threshold for all."""
        import pandas as pd

        frame = pd.DataFrame([point.model_dump(exclude={"thresholds"}) for point in self.frontier])
        if self.single_threshold:
            frame["single_threshold"] = pd.Series([point.objective for point in self.single_threshold], dtype=float)
        return frame.astype({"objective": float})

    def _repr_html_(self) -> str:
        from fairspec.report.html.frontier import frontier_fragment

        return frontier_fragment(self)

    def plot(self) -> "Figure":
        """A matplotlib figure of the frontier."""
        from fairspec.report.frontier_plot import frontier_figure

        return frontier_figure(self)


def tradeoff(
    spec: Spec | str | os.PathLike[str],
    data: object = None,
    *,
    vary: str | int | Sequence[str | int] = (),
    maximize: str = "accuracy",
    at: float | str | Iterable[float | str] = (),
    timeout: float = 30,
    skip: int = 0,
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> TradeoffResult:
    """Find the best value of `maximize` at each tolerance of the parity requirements, or of those in `vary`.

    `vary` holds `as` names, criteria or line numbers, and `at` the tolerances. Without `data`, the result is the limit
    for any predictor. `data` and the options for reading it are those of `evaluate`.
    """
    report = run.tradeoff(
        spec if isinstance(spec, Spec) else load(spec),
        data,
        ReadOptions(skip, tuple(columns) if columns else None, encoding, sheet, separator, decimal),
        vary=[vary] if isinstance(vary, str | int) else vary,
        maximize=maximize,
        at=tolerances_in(at if isinstance(at, Iterable) and not isinstance(at, str) else str(at).split(",")),
        timeout=timeout,
    )
    return TradeoffResult.model_construct(**dict(report))

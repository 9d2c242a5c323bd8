"""`fairspec.tradeoff`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

from fairspec.api.arguments import ReadKeywords, SpecOrPath, loaded, read_options
from fairspec.api.results import Result
from fairspec.optimize import run
from fairspec.optimize.question import tolerances_in
from fairspec.optimize.report import TradeoffReport
from fairspec.report.document import Document
from fairspec.report.frontier import frontier_document

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class TradeoffResult(Result, TradeoffReport):
    """The best objective at each tolerance. Printing it gives the table that the command prints."""

    def _document(self) -> Document:
        return frontier_document(self)

    def _display(self) -> Document:
        from fairspec.report.pages import frontier_section

        return Document(self.spec, None, body=frontier_section(self))

    def __bool__(self) -> bool:
        raise TypeError("a frontier has no verdict; test its points, or use `fairspec.evaluate`")

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each tolerance. With data, `single_threshold` is the objective under one threshold for all."""
        import pandas as pd

        frame = pd.DataFrame([point.model_dump(exclude={"thresholds"}) for point in self.frontier])
        if self.single_threshold:
            frame["single_threshold"] = pd.Series([point.objective for point in self.single_threshold], dtype=float)
        return frame.astype({"objective": float})

    def plot(self) -> "Figure":
        """A matplotlib figure of the frontier."""
        from fairspec.report.plots import frontier_figure

        return frontier_figure(self)


def tradeoff(
    spec: SpecOrPath,
    data: object = None,
    *,
    vary: str | int | Sequence[str | int] = (),
    maximize: str = "accuracy",
    at: float | str | Iterable[float | str] = (),
    timeout: float = 30,
    **reading: Unpack[ReadKeywords],
) -> TradeoffResult:
    """Find the best value of `maximize` at each tolerance of the parity requirements, or of those in `vary`.

    `vary` holds `as` names, criteria or line numbers, and `at` the tolerances. Without `data`, the result is the limit
    for any predictor. `data` and the options for reading it are those of `evaluate`.
    """
    report = run.tradeoff(
        loaded(spec),
        data,
        read_options("tradeoff", reading),
        vary=[vary] if isinstance(vary, str | int) else vary,
        maximize=maximize,
        at=tolerances_in(at if isinstance(at, Iterable) and not isinstance(at, str) else str(at).split(",")),
        timeout=timeout,
    )
    return TradeoffResult.model_construct(**dict(report))

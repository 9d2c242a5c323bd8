"""`fairspec.evaluate`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import PrivateAttr

from fairspec.api.verdict import VerdictError
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import stamps_of
from fairspec.evaluator import run
from fairspec.evaluator.evidence import Evidence
from fairspec.evaluator.report import EvalReport
from fairspec.language.loading import load
from fairspec.model.spec import Spec
from fairspec.report.evaluation import render_evaluation
from fairspec.report.terminal import Style

if TYPE_CHECKING:
    import pandas as pd

    from fairspec.report.html.page import Section


class EvalResult(EvalReport):
    """How a dataset fared against a spec. Printing it gives the report that the command prints."""

    _evidence: Evidence = PrivateAttr()

    def __str__(self) -> str:
        return render_evaluation(self, Style())

    __repr__ = __str__

    def raise_for_verdict(self) -> None:
        """Raise `VerdictError` unless the verdict is `pass`, and the spec requires something."""
        __tracebackhide__ = True
        if not self:
            raise VerdictError(str(self))

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from fairspec.report.html.page import page

        return page([self.section()])

    def _repr_html_(self) -> str:
        from fairspec.report.html.page import fragment

        return fragment([self.section(with_frontier=False)])

    def section(self, with_frontier: bool = True) -> "Section":
        """This result's part of a page."""
        from fairspec.report.html.evaluation import evaluation_section

        return evaluation_section(self, self._evidence, with_frontier)

    def to_pandas(self) -> "pd.DataFrame":
        """The figures, a row for each group."""
        import pandas as pd

        return pd.DataFrame(self.rows_for_frame())


def evaluate(
    spec: Spec | str | os.PathLike[str],
    data: object,
    *,
    model: object = None,
    gradient: Callable[["pd.DataFrame"], object] | None = None,
    skip: int = 0,
    columns: Sequence[str] | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> EvalResult:
    """Test data against a spec. Raises `DataError` if it does not conform.

    `data` is a path, a list of paths to pool, a dict of arrays, or a pandas, polars, Arrow, DuckDB or Spark frame.
    For a text file or a workbook, `skip` ignores its first lines, and `columns` names the columns when it has no
    header. `separator` stands between a text file's fields, and `decimal` is `.` or `,`.

    `model` is an estimator, a pipeline, or a function from a pandas frame of its inputs to scores. `gradient` may give
    its slope along each input, for `prediction_sensitivity`. A pandas frame gets the model's scores.

    The result is true only for a pass.
    """
    options = ReadOptions(skip, tuple(columns) if columns else None, encoding, sheet, separator, decimal)
    return evaluate_with(spec if isinstance(spec, Spec) else load(spec), data, options, model, gradient)


def evaluate_with(
    spec: Spec, data: object, options: ReadOptions, model: object = None, gradient: Callable[..., object] | None = None
) -> EvalResult:
    stamps = stamps_of(data)
    report, counts = run.count_and_judge(spec, data, options, model, gradient)
    result = EvalResult.model_construct(**dict(report))
    paths = tuple(map(os.fspath, data if isinstance(data, list | tuple) else [data])) if stamps else ()  # type: ignore[arg-type]
    result._evidence = Evidence(counts, stamps, paths, replace(options, watch=None))
    return result

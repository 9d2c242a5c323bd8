"""`fairspec.evaluate`."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from pydantic import PrivateAttr

from fairspec.api.arguments import ReadKeywords, SpecOrPath, loaded, read_options
from fairspec.api.results import Result, VerdictError
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import stamps_of
from fairspec.evaluator import run
from fairspec.evaluator.evidence import Evidence
from fairspec.evaluator.report import EvalReport
from fairspec.model.spec import Spec
from fairspec.report.document import Document
from fairspec.report.evaluation import evaluation_document

if TYPE_CHECKING:
    import pandas as pd


class EvalResult(Result, EvalReport):
    """How a dataset fared against a spec. Printing it gives the report that the command prints."""

    _evidence: Evidence = PrivateAttr()

    def _document(self) -> Document:
        return evaluation_document(self)

    def _display(self) -> Document:
        return self.page(with_frontier=False)

    def raise_for_verdict(self) -> None:
        """Raise `VerdictError` unless the verdict is `pass`, and the spec requires something."""
        __tracebackhide__ = True
        if not self:
            raise VerdictError(str(self))

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from fairspec.report.html import as_page

        return as_page([self.page()])

    def page(self, with_frontier: bool = True) -> Document:
        """This result's part of a page."""
        from fairspec.api.pages import data_facts, spec_facts
        from fairspec.report.evaluation_page import evaluation_page

        evidence = self._evidence
        return evaluation_page(self, spec_facts(evidence.spec, with_frontier, evidence), data_facts(evidence, self))

    def to_pandas(self) -> "pd.DataFrame":
        """The figures, a row for each group."""
        import pandas as pd

        return pd.DataFrame(self.rows_for_frame())


def evaluate(
    spec: SpecOrPath,
    data: object,
    *,
    model: object = None,
    gradient: Callable[["pd.DataFrame"], object] | None = None,
    **reading: Unpack[ReadKeywords],
) -> EvalResult:
    """Test data against a spec. Raises `DataError` if it does not conform.

    `data` is a path, a list of paths to pool, a dict of arrays, or a pandas, polars, Arrow, DuckDB or Spark frame.
    For a text file or a workbook, `skip` ignores its first lines, and `columns` names the columns when it has no
    header. `sheet` is a workbook's. A text file has an `encoding`, by default UTF-8, a `separator` between its fields
    and a `decimal` mark, `.` or `,`.

    `model` is an estimator, a pipeline, or a function from a pandas frame of its inputs to scores. `gradient` may give
    its slope along each input, for `prediction_sensitivity`. A pandas frame gets the model's scores.

    The result is true only for a pass.
    """
    options = read_options("evaluate", reading)
    return evaluate_with(loaded(spec), data, options, model, gradient)


def evaluate_with(
    spec: Spec, data: object, options: ReadOptions, model: object = None, gradient: Callable[..., object] | None = None
) -> EvalResult:
    stamps = stamps_of(data)
    report, counts = run.count_and_judge(spec, data, options, model, gradient)
    result = EvalResult.model_construct(**dict(report))
    paths = tuple(map(os.fspath, data if isinstance(data, list | tuple) else [data])) if stamps else ()  # type: ignore[arg-type]
    result._evidence = Evidence(counts, stamps, paths, replace(options, watch=None))
    return result

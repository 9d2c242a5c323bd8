"""`fairspec.check`."""

import os
from typing import TYPE_CHECKING

from pydantic import PrivateAttr

from fairspec.api.arguments import SpecOrPath, loaded
from fairspec.api.results import Result, VerdictError
from fairspec.checker import run
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.checker.report import FileReport
from fairspec.checker.verdict import Findings
from fairspec.diagnostics import FairspecError, SpecError, diagnose
from fairspec.model.spec import Spec
from fairspec.report.checking import check_document
from fairspec.report.document import Document
from fairspec.report.terminal import Style
from fairspec.report.text import as_text

if TYPE_CHECKING:
    import pandas as pd


class CheckResult(Result, FileReport):
    """Whether a spec can be met. Printing it gives the report that the command prints."""

    _findings: Findings | None = PrivateAttr(default=None)

    def _document(self) -> Document:
        return check_document(self)

    def _display(self) -> Document:
        return self.page(with_frontier=False)

    def raise_for_verdict(self, *, strict: bool = False) -> None:
        """Raise `VerdictError` wherever the command would not exit with 0. `strict` fails on warnings too."""
        __tracebackhide__ = True
        if self.exit_code(strict):
            report = as_text(check_document(self, with_witness=False), Style())
            raise VerdictError(f"{self.path} does not pass\n\n{report}")

    def report(self) -> FileReport:
        """The findings alone, without the solver's state."""
        return FileReport.model_construct(**dict(self))

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from fairspec.report.html import as_page

        return as_page([self.page()])

    def page(self, with_frontier: bool = True, strict: bool = False) -> Document:
        """This result's part of a page."""
        from fairspec.api.pages import spec_facts
        from fairspec.report.checking_page import check_page

        return check_page(
            self, spec_facts(self._findings.premises.spec, with_frontier) if self._findings else None, strict
        )

    def to_pandas(self) -> "pd.DataFrame":
        """The witness's figures, a row for each group. It is empty when there is no witness."""
        import pandas as pd

        groups = pd.DataFrame([row.group for row in self.witness_figures])
        figures = pd.DataFrame([{"share": row.share, **row.metrics} for row in self.witness_figures])
        return pd.concat([groups, figures], axis="columns")

    def witness_csv(self) -> str:
        """The witness as a weighted dataset that `evaluate` can read."""
        from fairspec.checker.dataset import witness_csv

        witness = self._findings.witness if self._findings and self.witness else None
        if witness is None:
            raise FairspecError(
                diagnose("misuse", f"the verdict is `{self.verdict}`, so there is no witness", path=self.path)
            )
        return witness_csv(witness.spec, witness.dimensions, witness.people)

    def smtlib(self) -> str:
        """The problem that settled the verdict, for any SMT solver of nonlinear real arithmetic."""
        if self._findings is None or self.verdict == "invalid":
            raise FairspecError(diagnose("misuse", "an invalid spec poses no problem to write out", path=self.path))
        return run.as_smtlib(self._findings)


def check(spec: SpecOrPath, *, timeout: float = DEFAULT_TIMEOUT, round_witness: bool = True) -> CheckResult:
    """Decide whether any predictor can meet a spec. Given a path, a spec with errors gets the verdict `invalid`.

    `timeout` is the most seconds that it may take, and sets the work allowed. `round_witness=False` saves the search
    for a witness with round numbers.
    """
    try:
        found = run.check(loaded(spec), timeout, round_witness)
        result = CheckResult.model_construct(**dict(run.report_of(found)))
    except SpecError as failure:
        path = spec.path if isinstance(spec, Spec) else os.fspath(spec)
        return CheckResult.model_construct(**dict(run.invalid(path, failure.diagnostics)))
    result._findings = found
    return result

"""`fairspec.check`."""

import os
from typing import TYPE_CHECKING

from pydantic import PrivateAttr

from fairspec.api.verdict import VerdictError
from fairspec.checker import run
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.checker.report import FileReport
from fairspec.checker.run import as_smtlib, invalid
from fairspec.checker.verdict import Findings
from fairspec.diagnostics import FairspecError, SpecError, diagnose
from fairspec.language.loading import load
from fairspec.model.spec import Spec
from fairspec.report.checking import render_check
from fairspec.report.terminal import Style

if TYPE_CHECKING:
    import pandas as pd

    from fairspec.report.html.page import Section


class CheckResult(FileReport):
    """Whether a spec can be met. Printing it gives the report that the command prints."""

    _check: Findings | None = PrivateAttr(default=None)

    def __str__(self) -> str:
        return render_check(self, Style())

    __repr__ = __str__

    def raise_for_verdict(self, *, strict: bool = False) -> None:
        """Raise `VerdictError` wherever the command would not exit with 0. `strict` fails on warnings too."""
        __tracebackhide__ = True
        if self.exit_code(strict):
            raise VerdictError(f"{self.path} does not pass\n\n{render_check(self, Style(), with_witness=False)}")

    def report(self) -> FileReport:
        """The findings alone, without the solver's state."""
        return FileReport.model_construct(**dict(self))

    def to_html(self) -> str:
        """The page that `--html` writes."""
        from fairspec.report.html.page import page

        return page([self.section()])

    def _repr_html_(self) -> str:
        from fairspec.report.html.page import fragment

        return fragment([self.section(with_frontier=False)])

    def section(self, with_frontier: bool = True, strict: bool = False) -> "Section":
        """This result's part of a page."""
        from fairspec.report.html.checking import check_section

        spec = self._check.premises.spec if self._check else None
        return check_section(self, spec, with_frontier, strict)

    def to_pandas(self) -> "pd.DataFrame":
        """The witness's figures, a row for each group. It is empty when there is no witness."""
        import pandas as pd

        groups = pd.DataFrame([row.group for row in self.witness_figures])
        figures = pd.DataFrame([{"share": row.share, **row.metrics} for row in self.witness_figures])
        return pd.concat([groups, figures], axis="columns")

    def witness_csv(self) -> str:
        """The witness as a weighted dataset that `evaluate` can read."""
        from fairspec.checker.dataset import witness_csv

        if self._check is None or self._check.witness is None or not self.witness:
            raise FairspecError(
                diagnose("misuse", f"the verdict is `{self.verdict}`, so there is no witness", path=self.path)
            )
        return witness_csv(self._check.premises.spec, self._check.witness.dimensions, self._check.witness.people)

    def smtlib(self) -> str:
        """The problem that settled the verdict, for any SMT solver of nonlinear real arithmetic."""
        if self._check is None or self.verdict == "invalid":
            raise FairspecError(diagnose("misuse", "an invalid spec poses no problem to write out", path=self.path))
        return as_smtlib(self._check)


def check(
    spec: Spec | str | os.PathLike[str], *, timeout: float = DEFAULT_TIMEOUT, round_witness: bool = True
) -> CheckResult:
    """Decide whether any predictor can meet a spec. Given a path, a spec with errors gets the verdict `invalid`.

    `timeout` is the most seconds that it may take, and sets the work allowed. `round_witness=False` saves the search
    for a witness with round numbers.
    """
    try:
        found = run.check(spec if isinstance(spec, Spec) else load(spec), timeout, round_witness)
        result = CheckResult.model_construct(**dict(run.report_of(found)))
    except SpecError as failure:
        path = spec.path if isinstance(spec, Spec) else os.fspath(spec)
        return CheckResult.model_construct(**dict(invalid(path, failure.diagnostics)))
    result._check = found
    return result

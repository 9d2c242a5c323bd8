"""`fairspec.diff`."""

import os

from fairspec.checker.diff.report import DiffReport, SpecDiff
from fairspec.checker.diff.run import compare
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.language.loading import load
from fairspec.model.spec import Spec
from fairspec.report.differences import render_diff
from fairspec.report.terminal import Style


class DiffResult(SpecDiff):
    """What a change to a spec means. Printing it gives the report that the command prints."""

    def __str__(self) -> str:
        return render_diff(DiffReport.of([self]), Style())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from fairspec.report.html.differences import diff_fragment

        return diff_fragment(self)


def diff(
    old: Spec | str | os.PathLike[str], new: Spec | str | os.PathLike[str], *, timeout: float = DEFAULT_TIMEOUT
) -> DiffResult:
    """Prove whether `new` is equivalent to `old`, stricter, weaker or neither. Raises `SpecError` on an invalid one."""
    before, after = (spec if isinstance(spec, Spec) else load(spec) for spec in (old, new))
    return DiffResult.model_construct(**dict(compare(before, after, timeout)))

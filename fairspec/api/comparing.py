"""`fairspec.diff`."""

from fairspec.api.arguments import SpecOrPath, loaded
from fairspec.api.results import Result
from fairspec.checker.diff.report import SpecDiff
from fairspec.checker.diff.run import compare
from fairspec.checker.questions import DEFAULT_TIMEOUT
from fairspec.report.differences import diff_document, diff_page
from fairspec.report.document import Document


class DiffResult(Result, SpecDiff):
    """What a change to a spec means. Printing it gives the report that the command prints."""

    def _document(self) -> Document:
        return diff_document(self)

    def _display(self) -> Document:
        return diff_page(self)


def diff(old: SpecOrPath, new: SpecOrPath, *, timeout: float = DEFAULT_TIMEOUT) -> DiffResult:
    """Prove whether `new` is equivalent to `old`, stricter, weaker or neither. Raises `SpecError` on an invalid one."""
    return DiffResult.model_construct(**dict(compare(loaded(old), loaded(new), timeout)))

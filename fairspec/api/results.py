"""What the results of the Python functions share."""

from abc import ABC, abstractmethod

from fairspec.report.document import Document
from fairspec.report.terminal import Style
from fairspec.report.text import as_text


class VerdictError(AssertionError):
    """A result did not pass. The message is its report, and test runners count it as a failed assertion."""

    __module__ = "fairspec"


class Result(ABC):
    """It prints as the command's report does, and has a display in a notebook."""

    @abstractmethod
    def _document(self) -> Document: ...

    @abstractmethod
    def _display(self) -> Document: ...

    def __str__(self) -> str:
        return as_text(self._document(), Style())

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from fairspec.report.html import as_fragment

        return as_fragment([self._display()])

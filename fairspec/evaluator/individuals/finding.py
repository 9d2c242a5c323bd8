"""What an audit of individuals comes to."""

from typing import NamedTuple

from fairspec.evaluator.report import Part
from fairspec.table.judge import Verdict


class AuditFinding(NamedTuple):
    """`verdict` is on the observed figure; `confidence` is applied afterwards."""

    verdict: Verdict
    summary: str
    """One lower-case line: what was found, or why nothing could be."""
    value: float | None = None
    limit: float | None = None
    """`value` must be at most this."""
    standard_error: float | None = None
    """Of a `value` that is a mean. Leave it out where `value` is a share of the rows."""
    parts: tuple[Part, ...] = ()
    assumptions: tuple[str, ...] = ()
    size: float | None = None
    """The effective number of people behind a share, if not everyone is."""
    coverage: float | None = None
    """Under individual fairness, the share of people who have a close neighbour."""
    is_fitted: bool = False
    """The figure rests on equations fitted to the data. Their error is not known, so it gets no interval."""

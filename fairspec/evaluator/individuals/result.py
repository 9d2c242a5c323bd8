"""What an audit of individuals comes to, and how sure that is."""

import math
from statistics import NormalDist
from typing import NamedTuple

from fairspec.evaluator.report import Part
from fairspec.model.spec import Spec
from fairspec.table.judge import Verdict
from fairspec.table.ranks import Floats


class AuditResult(NamedTuple):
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

    def interval(self, spec: Spec, weight: Floats, level: float) -> tuple[float, float] | None:
        """Wilson's for a share, and the normal one for a mean. Both take the rows to be independent."""
        if self.value is None or self.is_fitted:
            return None
        z, value = NormalDist().inv_cdf((1 + level) / 2), self.value
        if self.standard_error is not None:
            return max(value - z * self.standard_error, 0), value + z * self.standard_error
        size = self.size or effective_size(spec, weight)
        middle, scale = value + z * z / 2 / size, 1 + z * z / size
        margin = z * math.sqrt(max(value * (1 - value), 0) / size + (z / 2 / size) ** 2)
        return min(value, max((middle - margin) / scale, 0)), min((middle + margin) / scale, 1)


def effective_size(spec: Spec, weight: Floats) -> float:
    if spec.weight and spec.weight.sampling:
        return float(weight.sum() ** 2 / (weight**2).sum())
    return float(weight.sum())

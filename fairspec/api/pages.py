"""What a page shows beyond its report. It is worked out here, and only when a page is asked for."""

from typing import TYPE_CHECKING

from fairspec.catalog.metrics import RATE
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import FairspecError, SpecError
from fairspec.model.claims import Parity
from fairspec.model.spec import Spec
from fairspec.optimize import run
from fairspec.optimize.report import TradeoffReport
from fairspec.report.pages import SpecFacts

if TYPE_CHECKING:
    from fairspec.evaluator.evidence import Evidence
    from fairspec.evaluator.report import EvalReport
    from fairspec.report.evaluation_page import DataFacts

_SECONDS = 5
_TIMEOUT_WITHOUT_DATA = 30
"""The solver then counts its work, and this allows about `_SECONDS` of it."""
_MOST_GROUPS = 50
_MOST_CURVES = 8
_ELSEWHERE = "`fairspec tradeoff` works it out by itself"


def spec_facts(spec: Spec, with_frontier: bool, evidence: "Evidence | None" = None) -> SpecFacts:
    picture = None
    if spec.graph and spec.graph.nodes:
        from fairspec.api.graph import picture_of

        picture = picture_of(spec)
    return SpecFacts(spec, picture, _frontier(spec, evidence) if with_frontier else None)


def data_facts(evidence: "Evidence", report: "EvalReport") -> "DataFacts":
    from fairspec.report.evaluation_page import DataFacts

    curves, group_count = evidence.calibration(_MOST_CURVES)
    score = evidence.scored.subject.score if evidence.scored else None
    is_probability = score is not None and score.extent == RATE
    judged = zip(evidence.spec.lines(evidence.spec.requirements), report.requirements, strict=True)
    errors = {(each.path, each.line, each.on): list(evidence.error_curves(line[0], each)) for line, each in judged}
    return DataFacts(curves, group_count, is_probability, errors, evidence.file_hashes(), evidence.counts_hash())


def _frontier(spec: Spec, evidence: "Evidence | None") -> TradeoffReport | str | None:
    """The frontier, why it is not shown, or `None` if the spec has none. It is an extra, so its cost is bounded."""
    subject = next((each.subject for each in spec.requirements if isinstance(each.claims[0], Parity)), None)
    if not (subject and subject.outcome and subject.decision):
        return None
    if evidence is None or not subject.score:
        # There are no thresholds to try, and the limit at the spec's beliefs stands in.
        return _sweep(spec, None, None, _TIMEOUT_WITHOUT_DATA) if spec.tables else None
    if not evidence.can_reread:
        return f"this is not shown, because the data cannot be read a second time; {_ELSEWHERE}"
    table = evidence.counts.table
    if len({tuple(map(cell.get, table.dimensions)) for cell in table.cells}) > _MOST_GROUPS:
        return f"this is not shown for more than {_MOST_GROUPS} groups; {_ELSEWHERE}"
    return _sweep(spec, list(evidence.paths), evidence.options, _SECONDS)


def _sweep(spec: Spec, data: object, options: ReadOptions | None, timeout: float) -> TradeoffReport | str | None:
    try:
        return run.tradeoff(spec, data, options, timeout=timeout)
    except SpecError:  # The spec has no frontier.
        return None
    except FairspecError:  # This data has none.
        return "this could not be worked out here; `fairspec tradeoff` gives it, or says why not"
